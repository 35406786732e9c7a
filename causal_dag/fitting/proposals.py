"""Multiproposal preconditioned Crank-Nicolson (pCN) moves (Glatt-Holtz et al. 2024).

From the current point u, draw a centre a = c u + s z, and candidates c a + s z_j, with c^2 + s^2 = 1 and each
z standard normal. The current point and the candidates are then exchangeable under N(0, I). So choosing among
them in proportion to target / N(0, I) leaves the target invariant. A step s of one is importance resampling.
"""

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers

_STEP_SPREAD = 0.7  # It only affects how fast the chains mix.


def candidates(current: Floats, count: int, typical_step: Floats | float, rng: np.random.Generator) -> Floats:
    """From shape (chains, dimensions) to (chains, count, dimensions). The first is the current point.

    The step varies at random around the typical one, which may differ by chain, and is at most one.
    """
    chains, dimensions = current.shape
    step = np.minimum(typical_step * rng.lognormal(0, _STEP_SPREAD, chains), 1)[:, None, None]
    kept = np.sqrt(1 - step**2)
    centre = kept * current[:, None] + step * rng.standard_normal((chains, 1, dimensions))
    points: Floats = kept * centre + step * rng.standard_normal((chains, count, dimensions))
    points[:, 0] = current
    return points


def choose(log_weights: Floats, rng: np.random.Generator) -> Integers:
    """A position on the last axis, drawn in proportion to the weights by the Gumbel-max trick."""
    return np.asarray(np.argmax(log_weights + rng.gumbel(size=log_weights.shape), axis=-1))
