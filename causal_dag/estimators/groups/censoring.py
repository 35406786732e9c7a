"""Inverse probability of censoring weights, for an outcome that is missing in some rows.

A row whose outcome is seen weighs 1 / π, where π is its chance of that, from a logistic regression on all the
rows (Robins, Rotnitzky and Zhao 1995). Arrays have shape (replications, rows), and a basis (replications,
columns, rows).
"""

from dataclasses import dataclass

import numpy as np

from causal_dag.learning.glm import GlmFit
from causal_dag.learning.propensity import logistic_propensity
from causal_dag.numerics.arrays import Floats, Mask, reciprocal


@dataclass(frozen=True)
class Censoring:
    basis: Floats
    observed: Mask
    model: GlmFit

    @classmethod
    def fit(cls, basis: Floats, observed: Mask, row_weights: Floats | Mask) -> "Censoring":
        return cls(basis, observed, logistic_propensity(basis, observed, row_weights))

    @property
    def weights(self) -> Floats:
        return reciprocal(self.model.mean, self.observed)

    @property
    def unrepresented(self) -> Mask:
        """The rows that had no chance of being seen, so that no other row can stand for them."""
        return self.model.separated & ~self.observed

    def influence(self, scores: Floats) -> Floats:
        """What fitting π adds to each row's term of the error, by the delta method.

        ``scores`` are the slopes of the estimate against the logarithms of the rows' weights.
        """
        gradient = np.matvec(self.basis, scores * (self.model.mean - 1))
        added = self.model.sensitivity(self.basis, gradient) * (self.observed - self.model.mean)
        return np.where(self.observed.all(axis=1, keepdims=True), 0, added)
