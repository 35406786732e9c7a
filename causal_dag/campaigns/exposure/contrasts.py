"""Weighted comparisons with the unexposed, their covariance, and the one ensemble of them.

Each estimate is the exposed mean less a weighted mean of the unexposed. A regression among the unexposed
corrects what imbalance the weights leave, and that correction is itself a set of weights. So the estimates
are linear in the same outcomes, and their covariance follows from the residuals, as in Abadie and Imbens
(2011). It counts the reuse of controls, which the spread between draws of controls does not.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import chdtrc

from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.variances import from_variance

_RIDGE = 1.0  # On standardised columns, so that a redundant or rare one does no harm.


@dataclass(frozen=True)
class Disagreement:
    spread: float  # The highest estimate less the lowest.
    p_value: float  # That chance alone sets them so far apart.
    added_std_error: float  # What the spread has beyond chance. The ensemble's error includes it.


class Contrast:
    """An outcome in one group against the controls. Weights have shape (estimates, controls) and sum to 1."""

    def __init__(
        self, features: Floats, outcome: Floats, group: Mask, controls: Mask, visit: float = 1.0
    ) -> None:
        """``visit`` is what one adds to the outcome. Each group's noise allows for one more than it had.

        Otherwise a group with no visitor would seem to be known exactly.
        """
        self._own = outcome[group]
        self._theirs = outcome[controls]
        centre = features[controls].mean(axis=0)
        self._columns = features[controls] - centre
        own_columns = features[group] - centre
        gram = self._columns.T @ self._columns + _RIDGE * np.eye(len(centre))
        self._projector = np.linalg.inv(gram) @ self._columns.T
        self._target = own_columns.mean(axis=0)
        slopes = self._projector @ self._theirs
        leverage = np.einsum("nk,kn->n", self._columns, self._projector) + 1 / len(self._theirs)
        residuals = self._theirs - self._theirs.mean() - self._columns @ slopes
        # HC3, since the weights were fitted too, and the few controls that carry them have most leverage.
        self._noise = (residuals / np.maximum(1 - leverage, 0.1)) ** 2 + visit**2 / len(self._theirs)
        own_noise = float(np.var(self._own - own_columns @ slopes, ddof=1)) + visit**2 / len(self._own)
        self._own_variance = own_noise / len(self._own)

    def corrected(self, weights: Floats) -> Floats:
        return np.asarray(weights + (self._target - weights @ self._columns) @ self._projector)

    def values(self, weights: Floats) -> Floats:
        return np.asarray(self._own.mean() - weights @ self._theirs)

    def covariance(self, weights: Floats) -> Floats:
        return np.asarray(self._own_variance + (weights * self._noise) @ weights.T)

    def part(self, weights: Floats, added_variance: float = 0.0) -> IntervalEstimate:
        """For one row of weights. Where a few controls carry the variance, the interval is wider."""
        terms = weights**2 * self._noise
        variance = self._own_variance + terms.sum()
        shakiness = self._own_variance**2 / (len(self._own) - 1) + terms @ terms
        df = variance**2 / shakiness if shakiness else np.inf
        spread = from_variance(np.array([variance + added_variance]), df)
        value = float(self.values(weights))
        margin = float(spread.margin()[0])
        return IntervalEstimate(value, float(spread.std_error[0]), (value - margin, value + margin))


def best_shares(weights: Floats, noise: Floats) -> Floats:
    """Halfway between equal shares and the non-negative mix of estimates with the least variance.

    The estimates are so alike that least variance alone would stake nearly all on one, for little gain.
    ``noise`` is each control's predicted variance. Its own residual would favour whichever estimate happens
    to give the visitors little weight, and so bias the mix.
    """
    root = np.linalg.qr((weights * np.sqrt(noise)).T, mode="r")
    shares = nnls(np.vstack([root / np.abs(root).max(), np.ones(len(weights))]), np.eye(len(root) + 1)[-1])[0]
    return np.asarray((shares / shares.sum() + 1 / len(weights)) / 2)


def disagreement(values: Floats, covariance: Floats) -> Disagreement:
    centring = np.eye(len(values)) - 1 / len(values)
    gaps = centring @ values
    chance = centring @ covariance @ centring
    statistic = gaps @ np.linalg.pinv(chance, rcond=1e-8, hermitian=True) @ gaps
    excess = max(0.0, gaps @ gaps - np.trace(chance)) / (len(values) - 1)
    return Disagreement(float(np.ptp(values)), float(chdtrc(len(values) - 1, statistic)), excess**0.5)
