"""Multiproposal preconditioned Crank-Nicolson (pCN) moves (Glatt-Holtz et al. 2024).

From the current point u, draw a centre a = c u + s z, and candidates c a + s z_j, with c^2 + s^2 = 1 and each
z standard normal. The current point and the candidates are then exchangeable under N(0, I). So choosing among
them in proportion to target / N(0, I) leaves the target invariant. A step s of one is importance resampling.

The constants here only affect how fast the chains mix.
"""

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask

_STEP_SPREAD = 0.5
_LONGEST_STEP = 2.0  # Typically. Such steps are mostly cut to one.
_WANTED_MOVES = 0.4  # The share of sweeps in which a point should change.
_ROOM = 1.2  # A fitted proposal has this many times the variance of the draws, and a share of the prior's.
_SHARE_OF_PRIOR = 0.2
_TAIL_DF = 8


def candidates(current: Floats, count: int, typical_step: Floats | float, rng: np.random.Generator) -> Floats:
    """From shape (..., dimensions) to (..., count, dimensions). The first is the current point.

    The step varies at random around the typical one, which may have the shape (...), and is at most one.
    """
    *shape, dimensions = current.shape
    step = np.minimum(typical_step * rng.lognormal(0, _STEP_SPREAD, shape), 1)[..., None, None]
    kept = np.sqrt(1 - step**2)
    points = step * rng.standard_normal((*shape, count, dimensions))
    points += kept * (kept * current[..., None, :] + points[..., :1, :])
    points[..., 0, :] = current
    return points


def choose(log_weights: Floats, rng: np.random.Generator) -> Integers:
    """A position on the last axis, drawn in proportion to the weights by the Gumbel-max trick."""
    return np.asarray((log_weights - np.log(rng.standard_exponential(log_weights.shape))).argmax(axis=-1))


class AdaptiveProposal:
    """Such moves around a Student-t distribution that is fitted to earlier draws, for several blocks at once.

    It is normal given a variance, which is drawn first (Nishihara et al. 2014). With thinner tails, a chain
    that is far out would stay there.
    Points have the shape (chains, blocks, dimensions), and are standard normal under the prior.
    """

    def __init__(self, blocks: int, dimensions: int) -> None:
        self._steps = np.ones(blocks)
        self._mean = np.zeros((blocks, dimensions))
        self._root: Floats = np.tile(np.eye(dimensions), (blocks, 1, 1))
        self._whitener = self._root

    def candidates(self, current: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The candidates, and minus their log density under the fitted distribution."""
        start = np.matvec(self._whitener, current - self._mean)
        df = _TAIL_DF + start.shape[-1]
        sd = np.sqrt((_TAIL_DF + np.vecdot(start, start)) / rng.chisquare(df, start.shape[:-1]))[..., None]
        white = sd[..., None] * candidates(start / sd, count, self._steps, rng)
        points = self._mean[:, None] + white @ self._root.mT
        points[:, :, 0] = current
        return points, df / 2 * np.log1p(np.vecdot(white, white) / _TAIL_DF)

    def tune(self, has_moved: Mask, rate: float) -> None:
        """The chains share their steps, so one that is trapped goes on trying long ones."""
        excess = has_moved.mean(axis=0) - _WANTED_MOVES
        self._steps = np.minimum(self._steps * np.exp(rate * excess), _LONGEST_STEP)

    def fit(self, draws: Floats) -> None:
        """To draws of shape (draws, blocks, dimensions)."""
        self._mean = draws.mean(axis=0)
        centred = (draws - self._mean).swapaxes(0, 1)
        covariance = centred.mT @ centred / len(draws)
        identity = np.eye(draws.shape[2])
        # The harmonic mean keeps the prior's share from swamping a score that the table pins down.
        variances = identity * (covariance + 1e-6)
        floor = identity / (1 / _SHARE_OF_PRIOR + 1 / (variances + 1 - identity))
        self._root = np.linalg.cholesky(_ROOM * covariance + floor)
        self._whitener = np.asarray(np.linalg.inv(self._root), float)
