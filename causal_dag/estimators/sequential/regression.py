"""Least squares on a sieve of some treatments and what came before them, for any target."""

from collections.abc import Sequence

import numpy as np

from causal_dag.estimators.sequential.regimes import Setting
from causal_dag.estimators.sequential.sample import Sample
from causal_dag.graph.notation import Term
from causal_dag.learning.sieve import Factors, Sieve
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import whiten

_REDUNDANT = 1e-9  # The share of a term that the earlier ones leave. Rounding can leave far more than 1e-16.


class StepRegression:
    """Least squares, with ``weights`` times the sample's own. A basis has the shape (terms, rows)."""

    def __init__(
        self,
        sample: Sample,
        treatments: Sequence[Term],
        predictors: Sequence[Term],
        degree: int,
        weights: Floats | float = 1.0,
    ) -> None:
        self._sample = sample
        self._weights = weights * sample.weights
        self._starts = {}
        columns: list[Factors] = []
        leading: list[int] = []
        favoured: list[int] = []
        for term in (*predictors, *treatments):
            self._starts[term] = len(columns)
            columns += sample.columns([term])
            if term in sample.treatments:
                leading += range(self._starts[term], len(columns))
            elif term in sample.mediators:
                favoured += range(self._starts[term], len(columns))
        self._sieve = Sieve(
            columns, leading, sample.outcome, degree, favoured=favoured, cluster=sample.cluster
        )
        self.basis = self._sieve.basis()
        scaled = self.basis * np.sqrt(self._weights)
        gram = (scaled @ scaled.T)[None]
        self._whitener = whiten(gram, _REDUNDANT * gram.diagonal(0, 1, 2))[0][0]
        self.rank = int(self._whitener.any(axis=1).sum())
        orthonormal = self._whitener @ scaled
        self.leverage: Floats = np.einsum("kn,kn->n", orthonormal, orthonormal)

    def basis_under(self, setting: Setting) -> Floats:
        """The basis with these values of the treatments."""
        changed = {
            position: column
            for term, values in setting.items()
            for position, column in enumerate(self._sample.as_columns(term, values), self._starts[term])
        }
        return self._sieve.basis(changed) if changed else self.basis

    def coefficients(self, target: Floats) -> Floats:
        return self._solve(self.basis @ (self._weights * target))

    def row_weights(self, combination: Floats) -> Floats:
        """The weight of each row's target in this combination of the coefficients."""
        return self._weights * (self._solve(combination) @ self.basis)

    def _solve(self, vector: Floats) -> Floats:
        return np.asarray(self._whitener @ vector @ self._whitener)
