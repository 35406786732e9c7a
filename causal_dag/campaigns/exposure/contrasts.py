"""Weighted comparisons with the unexposed, and their covariance.

Each estimate is the exposed mean less a weighted mean of the unexposed. A ridge regression among the
unexposed corrects what imbalance the weights w leave, and that correction is itself a set of weights:

    w + (exposed mean of X - w X) (X'X + I)^-1 X'

So the estimates are linear in the same outcomes, and their covariance follows from the residuals, as in
Abadie and Imbens (2011). It counts the reuse of controls, which the spread between draws of controls does
not. Features have shape (people, features), and weights (estimates, controls), with rows that add up to 1.
"""

import numpy as np

from causal_dag.estimators.estimates import IntervalEstimate, interval_estimate
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.variances import from_variance

# Both are judgements, and benchmarks/exposure_coverage.py checks the intervals that they give.
_RIDGE = 1.0  # On standardised columns, so that a redundant or rare one does no harm.
_MOST_LEVERAGE = 0.9  # No residual is inflated more than tenfold.


class Contrast:
    """An outcome in one group against the controls."""

    def __init__(
        self, features: Floats, outcome: Floats, group: Mask, controls: Mask, visit: float = 1.0
    ) -> None:
        """``visit`` is what one adds to the outcome. Each group's variance allows for one more than it had.

        Otherwise a group with no visitor would seem to be known exactly.
        """
        own = outcome[group]
        centre = features[controls].mean(axis=0)
        own_columns = features[group] - centre
        self._group_size = len(own)
        self._group_mean = own.mean()
        self._target = own_columns.mean(axis=0)
        self._outcome = outcome[controls]
        self._columns = features[controls] - centre
        gram = self._columns.T @ self._columns + _RIDGE * np.eye(len(centre))
        self._projector = np.linalg.inv(gram) @ self._columns.T
        slopes = self._projector @ self._outcome
        count = len(self._outcome)
        leverage = np.einsum("nk,kn->n", self._columns, self._projector) + 1 / count
        residuals = self._outcome - self._outcome.mean() - self._columns @ slopes
        # HC3, since the weights were fitted too, and the few controls that carry them have most leverage.
        self._variances = (residuals / (1 - leverage.clip(max=_MOST_LEVERAGE))) ** 2 + visit**2 / count
        own_variance = float(np.var(own - own_columns @ slopes, ddof=1)) + visit**2 / len(own)
        self._variance_of_mean = own_variance / len(own)

    def bias_corrected(self, weights: Floats) -> Floats:
        return np.asarray(weights + (self._target - weights @ self._columns) @ self._projector)

    def values(self, weights: Floats) -> Floats:
        return np.asarray(self._group_mean - weights @ self._outcome)

    def covariance(self, weights: Floats) -> Floats:
        return np.asarray(self._variance_of_mean + (weights * self._variances) @ weights.T)

    def estimate(self, weights: Floats, level: float, added_variance: float = 0.0) -> IntervalEstimate:
        """For one row of weights. Satterthwaite's degrees of freedom fall where few controls count."""
        terms = weights**2 * self._variances
        variance = self._variance_of_mean + terms.sum()
        squares = self._variance_of_mean**2 / (self._group_size - 1) + terms @ terms
        df = variance**2 / squares if squares else np.inf
        return _t_interval(float(self.values(weights)), variance + added_variance, df, level)


def difference_in_means(outcome: Floats, group: Mask, level: float) -> IntervalEstimate:
    """A group against everyone else, with no weights."""
    own = outcome[group]
    others = outcome[~group]
    variance = own.var(ddof=1) / len(own) + others.var(ddof=1) / len(others)
    return _t_interval(float(own.mean() - others.mean()), variance, min(len(own), len(others)) - 1, level)


def _t_interval(value: float, variance: float, df: float, level: float) -> IntervalEstimate:
    return interval_estimate(value, from_variance(np.array([variance]), df), level)
