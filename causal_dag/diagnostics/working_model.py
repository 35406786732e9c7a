"""The regression on which the sensitivity formulas are exact, reduced to its sums of products.

Every fit is read off one Gram matrix, of shape (columns, columns): controls, then the treatment's terms, then
the outcome. Taking controls out is a Schur complement, by the theorem of Frisch, Waugh (1933) and Lovell.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.diagnostics.observed import ObservedData
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.rows import Rows
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import partial_out

_EXACT_FIT = 1e-12  # A share of the outcome's sum of squares that is only rounding.


@dataclass(frozen=True)
class SumsOfSquares:
    """A fit, and its residuals. Several treatment terms act as one column whose slope is their sum."""

    value: float
    treatment_rss: float
    outcome_rss: float


class WorkingModel:
    def __init__(self, observed: ObservedData, plan: Plan, lags: Sequence[Term], is_curved: bool) -> None:
        question = plan.question
        terms = (*plan.controls, *lags)
        self.is_curved = is_curved
        self.treatment_terms = len(question.treatment)
        self.design: Rows = observed.design([*question.treatment, *terms])
        self.controls = frozenset(term.name for term in plan.controls)
        if is_curved:
            regressors = observed.basis_expansion(self.design, terms, self.controls)
        else:
            regressors = observed.linear_terms(self.design, terms)
        self._owners = [each.nodes for each in regressors for _ in each.feature.names]
        ends = self.design.features(observed.dataset, (*question.treatment, Term(question.outcome)))
        self.matrix = self.design.stack(observed.dataset, [*(each.feature for each in regressors), *ends])
        gram, rank = self._partial(range(len(self._owners)), [])
        self.df = self.design.rows - self.design.effects.count - rank - self.treatment_terms
        self.full = _sums_of_squares(gram, self.treatment_terms)

    @property
    def has_residuals(self) -> bool:
        least = _EXACT_FIT * self.matrix.gram[0, -1, -1]
        return bool(self.df > 1 and self.full.treatment_rss > 0 and self.full.outcome_rss > least)

    def without(self, nodes: Collection[str]) -> SumsOfSquares:
        """The fit that leaves out every column made from these nodes."""
        kept = [at for at, owners in enumerate(self._owners) if owners.isdisjoint(nodes)]
        return _sums_of_squares(self._partial(kept, [])[0], self.treatment_terms)

    def without_controls(self) -> SumsOfSquares:
        return _sums_of_squares(self._partial([], [])[0], self.treatment_terms)

    def partial_gram(self, node: str) -> tuple[Floats, Floats]:
        """Sums of products of a node, treatment and outcome, given the rest; and the node's own squares."""
        own = [at for at, owners in enumerate(self._owners) if node in owners]
        others = [at for at, owners in enumerate(self._owners) if node not in owners]
        return self._partial(others, own)[0], self.matrix.gram[0].diagonal()[own]

    def _partial(self, removed: Collection[int], kept: list[int]) -> tuple[Floats, int]:
        order = np.array([*removed, *kept, *range(len(self._owners), self.matrix.width)])
        gram, rank = partial_out(
            self.matrix.gram[:, order[:, None], order], len(removed), self.matrix.noise[:, order]
        )
        return gram[0], int(rank[0])


def _sums_of_squares(gram: Floats, treatment_terms: int) -> SumsOfSquares:
    """From the sums of products of any regressors, then the treatment's terms, then the outcome."""
    contrast = np.arange(len(gram) - 1) >= len(gram) - 1 - treatment_terms
    try:
        slopes, direction = np.linalg.solve(gram[:-1, :-1], np.array([gram[:-1, -1], contrast]).T).T
    except np.linalg.LinAlgError:
        return SumsOfSquares(np.nan, 0.0, np.nan)
    outcome_rss = gram[-1, -1] - slopes @ gram[:-1, -1]
    return SumsOfSquares(float(contrast @ slopes), float(1 / (contrast @ direction)), float(outcome_rss))
