"""The prior of a baseline's coefficients: wide for some, and a regularised horseshoe for the rest.

    coefficient ~ N(0, (local * shared * scale)^2),  local ~ C+(0, 1),  shared ~ C+(0, 1)

Each kind of column has one shared factor, so a break or a holiday spike enters only as far as the data call
for it (Carvalho et al. 2010). Every such density is multiplied by that of N(0, SLAB), which thins the far
tails and keeps the updates conjugate (Nishimura and Suchard 2023). The outcome has a standard deviation of
one.
"""

import numpy as np

from causal_dag.fitting.baseline import WIDE, Baseline
from causal_dag.numerics.arrays import Floats

SLAB = 9.0
WIDE_VARIANCE = 9.0
LEVEL_VARIANCE = 1e4  # The curves may account for any share of the outcome's mean.
_STEP = 1.0  # In the logarithm of a squared shared factor. It only affects how fast the chains mix.
_SMALLEST = 1e-12  # A variance this small is as good as none, and its inverse stays finite.


def wide_precisions(baseline: Baseline) -> Floats:
    """Each coefficient's prior precision before any shrinking."""
    precisions = np.where(baseline.group == WIDE, 1 / WIDE_VARIANCE, 1 / SLAB)
    precisions[0] = 1 / LEVEL_VARIANCE
    return precisions


class Horseshoe:
    """The squares of the factors, in each chain."""

    def __init__(self, baseline: Baseline, chains: int) -> None:
        self._is_shrunk = baseline.group != WIDE
        self._group = baseline.group[self._is_shrunk]
        self._membership = np.eye(len(baseline.scales))[self._group]
        self._squared_scales = baseline.scales[self._group] ** 2
        self._wide = wide_precisions(baseline)
        self._local = np.ones((chains, len(self._group)))
        # Wide at first, so that the baseline takes up a spike before the noise's tails do.
        self.shared = np.full((chains, len(baseline.scales)), 10.0)

    def precisions(self, shared: Floats) -> tuple[Floats, Floats]:
        """Each coefficient's prior precision, and the log prior of ``shared``, for a collapsed update.

        The latter is the density of the logarithms, times the factor by which the slab reweighs them.
        """
        variances = np.maximum(self._local * shared[:, self._group] * self._squared_scales, _SMALLEST)
        precisions = np.tile(self._wide, (len(shared), 1))
        precisions[:, self._is_shrunk] += 1 / variances
        half_cauchy = np.log(shared) / 2 - np.log1p(shared)
        return precisions, half_cauchy.sum(axis=1) - np.log1p(variances / SLAB).sum(axis=1) / 2

    def proposal(self, rng: np.random.Generator) -> Floats:
        """A random-walk step of the shared factors.

        Given the coefficients they can hardly move, so it is judged with those integrated out (Johndrow et
        al. 2020).
        """
        return np.asarray(self.shared * np.exp(_STEP * rng.standard_normal(self.shared.shape)))

    def update(self, coefficients: Floats, rng: np.random.Generator) -> None:
        """Gibbs steps, with a half-Cauchy as a mixture of inverse gammas (Makalic and Schmidt 2016)."""
        halves = coefficients[:, self._is_shrunk] ** 2 / self._squared_scales / 2
        exponentials = rng.standard_exponential((2, *self._local.shape))
        rate = exponentials[0] / (1 + 1 / self._local) + halves / self.shared[:, self._group]
        self._local = rate / exponentials[1]
        rate = rng.standard_exponential(self.shared.shape) / (1 + 1 / self.shared)
        rate += (halves / self._local) @ self._membership
        self.shared = rate / rng.standard_gamma((self._membership.sum(axis=0) + 1) / 2, rate.shape)
