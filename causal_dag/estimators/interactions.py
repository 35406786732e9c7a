"""Products of several treatments, so that their joint effect need not be the sum of separate ones.

Each product is made to add nothing to the joint effect, which thus stays the sum of the treatments' own
coefficients:

- Of 0/1 treatments, it is their product less their mean, which is 0 when all are off and when all are on.
- Of a pair with an amount, it is the product of their deviations from their means, whose average slope is 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.design import Design
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, is_binary
from causal_dag.numerics.least_squares import whiten
from causal_dag.numerics.matrix import Feature
from causal_dag.tables.dataset import Dataset

# These are judgements. tests/estimators/test_interactions.py checks the coverage that they lead to.
_MOST_FACTORS = 4
_MOST_PRODUCTS = 60
_ROWS_FOR_A_PRODUCT = 15
# The share of a product that the other columns leave. Amounts that seldom run together leave little.
_LEAST_OWN_SHARE = 0.02
_LEAST_OWN_SHARE_OF_SWITCHES = 1e-7


@dataclass(frozen=True)
class Products:
    note: Note
    feature: Feature  # The products, and then any lags of them.
    slopes: Callable[[str, slice], Floats]  # What each product gains for a unit of that treatment.


def treatment_products(design: Design, chunk: Dataset) -> Products | None:
    """Those that the table can show. They are zero in a replication that cannot."""
    if design.plan.question.horizon or len(design.treatment) < 2:
        return None
    switches = [term for term in design.treatment if is_binary(design.values(chunk, term))]
    sets = _affordable_sets(design, switches)
    if not sets:
        return None
    are_switches = [set(terms) <= set(switches) for terms in sets]
    means = {term: design.values(chunk, term).mean(axis=1, keepdims=True) for term in design.treatment}

    def columns(span: slice, lag: int = 0) -> Floats:
        values = {term: design.values(chunk, Term(term.name, term.lag + lag), span) for term in means}
        found = []
        for terms, is_of_switches in zip(sets, are_switches, strict=True):
            factors = np.array([values[term] - (0 if is_of_switches else means[term]) for term in terms])
            if is_of_switches:
                found.append(factors.prod(axis=0) - factors.mean(axis=0))
            else:
                found.append(factors.prod(axis=0))
        return np.stack(found, axis=1)

    # A product that the other columns fix, as where two campaigns never meet, would leave no effect to fit.
    names = ["*".join(term.name for term in terms) for terms in sets]
    others = design.features(chunk, (*design.controls, *design.treatment))
    matrix = design.stack(chunk, [*others, Feature(names, columns)])
    own_share = whiten(matrix.gram, matrix.noise)[1][:, -len(sets) :]
    shown = own_share > np.where(are_switches, _LEAST_OWN_SHARE_OF_SWITCHES, _LEAST_OWN_SHARE)
    # Last period's outcome carries last period's effect.
    has_lags = all(Term(term.name, term.lag + 1) in design.controls for term in design.treatment)
    lags = (0, 1) if has_lags else (0,)
    feature = Feature(
        [name + "[t-1]" * lag for lag in lags for name in names],
        lambda span: np.concatenate([columns(span, lag) * shown[..., None] for lag in lags], axis=1),
    )
    if not shown.any():
        return None

    def slopes(name: str, span: slice) -> Floats:
        found = np.zeros((*shown.shape, span.stop - span.start))
        for position, terms in enumerate(sets):
            if Term(name) in terms and not are_switches[position]:
                (other,) = set(terms) - {Term(name)}
                found[:, position] = design.values(chunk, other, span) - means[other]
        return found * shown[..., None]

    involved = {term.name for terms, used in zip(sets, shown[0], strict=True) if used for term in terms}
    note = Note("estimates.interactions", names=tuple(sorted(involved)))
    return Products(note, feature, slopes)


def _affordable_sets(design: Design, switches: list[Term]) -> list[tuple[Term, ...]]:
    """Pairs of 0/1 treatments, then other pairs, then larger 0/1 sets: each kind whole or not at all."""
    of_switches = list(combinations(switches, 2))
    kinds: list[list[tuple[Term, ...]]] = [
        [*of_switches],
        [pair for pair in combinations(design.treatment, 2) if pair not in of_switches],
        *(list(combinations(switches, size)) for size in range(3, _MOST_FACTORS + 1)),
    ]
    sets: list[tuple[Term, ...]] = []
    for kind in kinds:
        if len(sets) + len(kind) <= min(design.spare_rows / _ROWS_FOR_A_PRODUCT, _MOST_PRODUCTS):
            sets += kind
    return sets
