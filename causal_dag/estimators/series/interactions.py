"""Products of several same-period treatments, so that their joint effect need not be a sum of separate ones.

- Of 0/1 treatments, it is their product less their mean, which is 0 when all are off and when all are on. So
  it adds nothing to the joint effect. It is free.
- Of a pair with an amount, it is the product of their deviations from their means. It is shrunk like any
  other modifier, since channels that run in flights would otherwise leave little to learn from.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.design import Design
from causal_dag.estimators.series.columns import Shrunk
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, is_binary
from causal_dag.numerics.least_squares import whiten
from causal_dag.numerics.matrix import Feature
from causal_dag.tables.dataset import Dataset

# These are judgements. tests/estimators/test_interactions.py checks the coverage that they lead to.
_MOST_FACTORS = 4
_MOST_PRODUCTS = 60
_ROWS_FOR_A_PRODUCT = 15
_LEAST_OWN_SHARE = 1e-7  # Of a product, that the other columns leave.
_BY_OTHERS = 0.25  # By what share of itself all the other treatments plausibly move an effect.


def switch_products(design: Design, chunk: Dataset) -> tuple[list[Feature], list[Note]]:
    """Those that the table can show, and a note that names them. A replication that cannot has zeros."""
    sets = _affordable_sets(design, _switches(design, chunk))
    if not sets:
        return [], []

    def columns(span: slice, lag: int = 0) -> Floats:
        found = []
        for terms in sets:
            factors = np.array([design.values(chunk, Term(term.name, lag), span) for term in terms])
            found.append(factors.prod(axis=0) - factors.mean(axis=0))
        return np.stack(found, axis=1)

    # A product that the other columns fix, as where two campaigns never meet, would leave no effect to fit.
    names = [_name(terms) for terms in sets]
    others = design.features(chunk, (*design.controls, *design.treatment))
    matrix = design.stack(chunk, [*others, Feature(names, columns)])
    shown = whiten(matrix.gram, matrix.noise)[1][:, -len(sets) :] > _LEAST_OWN_SHARE
    # Last period's outcome carries last period's effect.
    has_lags = all(Term(term.name, 1) in design.controls for term in design.treatment)
    lags = (0, 1) if has_lags else (0,)
    feature = Feature(
        [name + "[t-1]" * lag for lag in lags for name in names],
        lambda span: np.concatenate([columns(span, lag) * shown[..., None] for lag in lags], axis=1),
    )
    involved = {term.name for terms, used in zip(sets, shown[0], strict=True) if used for term in terms}
    return [feature], [Note("estimates.interactions", names=tuple(sorted(involved)))] if involved else []


class AmountProducts:
    """``usual`` has the size of each treatment's plausible effect."""

    def __init__(self, design: Design, table: Dataset, usual: Sequence[Floats]) -> None:
        self._design = design
        self._table = table
        switches = set(_switches(design, table))
        pairs = [] if design.plan.question.horizon else list(combinations(design.treatment, 2))
        self._pairs = (
            [pair for pair in pairs if not switches >= set(pair)] if len(pairs) <= _MOST_PRODUCTS else []
        )
        self.shrunk = Shrunk([_name(pair) for pair in self._pairs], self._columns, range(len(self._pairs)))
        if not self._pairs:
            return
        values = {term: design.values(table, term) for term in design.treatment}
        self._means = {term: each.mean(axis=1, keepdims=True) for term, each in values.items()}
        ratios = {
            term: size / (values[term].std(axis=1) + 1e-150) for term, size in zip(values, usual, strict=True)
        }
        scales = np.sqrt([ratios[first] * ratios[second] for first, second in self._pairs])
        self._scales = _BY_OTHERS / np.sqrt(len(values) - 1) * scales.T[..., None]

    def slopes(self, name: str, span: slice) -> Floats:
        """What each product gains, row by row, for a unit of that treatment."""
        found = np.zeros((self._table.replications, len(self._pairs), span.stop - span.start))
        for position, pair in enumerate(self._pairs):
            if Term(name) in pair:
                (other,) = set(pair) - {Term(name)}
                found[:, position] = self._scales[:, position] * self._centred(other, span, 0)
        return found

    def _columns(self, span: slice, lag: int) -> Floats:
        found = np.empty((self._table.replications, len(self._pairs), span.stop - span.start))
        for position, (first, second) in enumerate(self._pairs):
            product = self._centred(first, span, lag) * self._centred(second, span, lag)
            found[:, position] = self._scales[:, position] * product
        return found

    def _centred(self, term: Term, span: slice, lag: int) -> Floats:
        return np.asarray(self._design.values(self._table, Term(term.name, lag), span) - self._means[term])


def _name(terms: Sequence[Term]) -> str:
    return "*".join(term.name for term in terms)


def _switches(design: Design, chunk: Dataset) -> list[Term]:
    if design.plan.question.horizon or len(design.treatment) < 2:
        return []
    return [term for term in design.treatment if is_binary(design.values(chunk, term))]


def _affordable_sets(design: Design, switches: list[Term]) -> list[tuple[Term, ...]]:
    """Pairs, and then larger sets: each size whole or not at all."""
    sets: list[tuple[Term, ...]] = []
    for size in range(2, _MOST_FACTORS + 1):
        of_size = list(combinations(switches, size))
        if len(sets) + len(of_size) <= min(design.spare_rows / _ROWS_FOR_A_PRODUCT, _MOST_PRODUCTS):
            sets += of_size
    return sets
