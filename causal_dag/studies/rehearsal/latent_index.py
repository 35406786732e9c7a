"""Columns that are 0 or 1, or that rest at zero between flights, as a normal index with a threshold."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from causal_dag.numerics.arrays import Floats, is_binary
from causal_dag.numerics.intervals import NORMAL

_SHARE_OF_ZEROS_IN_FLIGHTS = 0.05  # A judgement: fewer zeros are taken for chance.


def is_flighted(values: Floats) -> bool:
    return bool(values.min() == 0 and np.mean(values == 0) >= _SHARE_OF_ZEROS_IN_FLIGHTS)


@dataclass(frozen=True)
class LatentIndex:
    """The column is ``index > 0``, or ``max(0, index)``, with the same mean and variance."""

    is_binary: bool
    mean: float
    sd: float
    # A slope of the column times this is a slope of the index.
    gain: float

    @classmethod
    def of(cls, values: Floats, sd: float) -> "LatentIndex":
        """``sd`` is the column's, within units."""
        if is_binary(values):
            z = NORMAL.inv_cdf(float(values.mean()))
            return cls(True, z, 1.0, 1 / NORMAL.pdf(z))
        grid = np.linspace(4, -4, 801)
        share = ndtr(grid)
        mean = grid * share + np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi)
        censored_sd = np.sqrt(grid * mean + share - mean**2)
        at = min(int(np.searchsorted(censored_sd / mean, sd / values.mean())), len(grid) - 1)
        return cls(False, grid[at] * sd / censored_sd[at], sd / censored_sd[at], 1 / share[at])

    def persistence(self, rho: float) -> float:
        """The index's autocorrelation that gives the column ``rho``, from Plackett's identity."""
        z = self.mean / self.sd
        angles = np.linspace(0, np.pi / 2, 200)
        density = np.exp(-(z**2) / (1 + np.sin(angles))) / (2 * np.pi)
        covariance = (density.cumsum() - density[0]) * angles[1]
        if not self.is_binary:
            slope = (NORMAL.cdf(z) ** 2 + covariance) * np.cos(angles)
            covariance = slope.cumsum() - slope[0]
        index = np.interp(abs(rho), covariance / covariance[-1], np.sin(angles))
        return float(np.sign(rho) * min(index, 0.99))
