"""The regression on which the sensitivity formulas are exact, reduced to its sums of products."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.diagnostics.observed import Held, Observed
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.rows import Rows
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import partial_out


@dataclass(frozen=True)
class Reduced:
    """A fit, as sums of squares. Several treatment terms act as one column whose slope is their sum."""

    value: float
    treatment_left: float
    outcome_left: float


class WorkingModel:
    def __init__(self, observed: Observed, plan: Plan, lags: Sequence[Term], is_curved: bool) -> None:
        question = plan.question
        terms = (*plan.controls, *lags)
        self.is_curved = is_curved
        self.treatment_terms = len(question.treatment)
        self.design: Rows = observed.design([*question.treatment, *terms])
        self.controls = frozenset(term.name for term in plan.controls)
        shaped = observed.flexible(self.design, terms, self.controls) if is_curved else None
        held: list[Held] = observed.straight(self.design, terms) if shaped is None else shaped
        self._owners = [each.nodes for each in held for _ in each.feature.names]
        ends = self.design.features(observed.dataset, (*question.treatment, Term(question.outcome)))
        self.matrix = self.design.stack(observed.dataset, [*(each.feature for each in held), *ends])
        left, rank = self._partial(range(len(self._owners)), [])
        self.df = self.design.rows - self.design.effects.count - rank - self.treatment_terms
        self.whole = _reduce(left, self.treatment_terms)

    def without(self, nodes: Collection[str]) -> Reduced:
        """The fit that leaves out every column made from these nodes."""
        kept = [at for at, owners in enumerate(self._owners) if owners.isdisjoint(nodes)]
        return _reduce(self._partial(kept, [])[0], self.treatment_terms)

    def bare(self) -> Reduced:
        return _reduce(self._partial([], [])[0], self.treatment_terms)

    def around(self, node: str) -> tuple[Floats, Floats]:
        """Sums of products of a node, treatment and outcome, given the rest; and the node's own squares."""
        own = [at for at, owners in enumerate(self._owners) if node in owners]
        others = [at for at, owners in enumerate(self._owners) if node not in owners]
        return self._partial(others, own)[0], self.matrix.gram[0].diagonal()[own]

    def _partial(self, removed: Collection[int], kept: list[int]) -> tuple[Floats, int]:
        order = np.array([*removed, *kept, *range(len(self._owners), self.matrix.width)])
        left, rank = partial_out(
            self.matrix.gram[:, order[:, None], order], len(removed), self.matrix.noise[:, order]
        )
        return left[0], int(rank[0])


def _reduce(gram: Floats, treatment_terms: int) -> Reduced:
    """From the sums of products of any regressors, then the treatment's terms, then the outcome."""
    contrast = np.arange(len(gram) - 1) >= len(gram) - 1 - treatment_terms
    try:
        slopes, direction = np.linalg.solve(gram[:-1, :-1], np.array([gram[:-1, -1], contrast]).T).T
    except np.linalg.LinAlgError:
        return Reduced(np.nan, 0.0, np.nan)
    outcome_left = gram[-1, -1] - slopes @ gram[:-1, -1]
    return Reduced(float(contrast @ slopes), float(1 / (contrast @ direction)), float(outcome_left))
