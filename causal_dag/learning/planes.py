"""The direction of a step that lies across several features, such as a cut-off on a score.

A step has no slope to follow, so a ramp stands in for it, and is narrowed by stages (the smoothed least
squares of Seo and Linton 2007). With z = w'x - threshold, each stage takes a Gauss-Newton step in w for

    residual = height * clip(z / width, -1, 1) + the columns already fitted + error.
"""

import numpy as np

from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.rounding import snapped

# These are judgements, whose coverage benchmarks/uplift_error_rates.py measures.
_WIDTHS = 0.8 ** np.arange(24)  # In deviations of z.
_WIDEST_TO_PRUNE = 0.5
_LEAST_Z = 2.0  # Of a weight, to be kept.
_FEWEST_ROWS_FOR_A_WEIGHT = 10  # On the ramp.
_ROUNDING = 1e-9  # As a share of a sum of squares.


def tilted(
    basis: Floats, plane: Floats, among: Mask, residuals: Floats, fitted: Floats, least_gain: float
) -> Floats | None:
    """The plane near this one at which the residuals step, ``among`` some rows.

    ``basis`` is an intercept and the standardised features, of shape (columns, rows), and a plane has a
    weight for each. The ``residuals`` have variance 1, and are orthogonal to the orthonormal rows ``fitted``.
    None if the step takes one feature alone, or if a ramp explains less than ``least_gain``.
    """
    free = np.flatnonzero(basis.any(axis=1))
    for width in _WIDTHS:
        index = plane @ basis
        plane = plane / index.std()
        index = snapped(index / (index.std() * width), 1.0)
        ramp = among * index.clip(-1, 1)
        ramp -= fitted @ ramp @ fitted
        on_ramp = np.flatnonzero(among & (np.abs(index) < 1))
        if len(on_ramp) < _FEWEST_ROWS_FOR_A_WEIGHT * len(free) or ramp @ ramp < _ROUNDING * len(ramp):
            break
        height = ramp @ residuals / (ramp @ ramp)
        # The largest weight is held, since the plane's scale is arbitrary.
        moving = free[free != 1 + np.abs(snapped(plane[1:], 1.0)).argmax()]
        slopes = basis.take(on_ramp, axis=1)[moving] * (height / width)
        explained = np.vstack([fitted.take(on_ramp, axis=1), ramp[on_ramp] / np.linalg.norm(ramp)]) @ slopes.T
        covariance = np.linalg.pinv(slopes @ slopes.T - explained.T @ explained, _ROUNDING, hermitian=True)
        move = covariance @ (slopes @ (residuals - height * ramp)[on_ramp])
        # The slopes hold only while the ramp stays on much the same rows.
        plane[moving] += move * width / max(np.linalg.norm(move), width)
        if width < _WIDEST_TO_PRUNE:
            idle = moving[(moving > 0) & (plane[moving] ** 2 < _LEAST_Z**2 * covariance.diagonal())]
            plane[idle] = 0
            free = np.setdiff1d(free, idle)
            if len(free) <= 2 or height * (ramp @ residuals) < least_gain:
                return None
    return snapped(plane, 1.0) if np.count_nonzero(plane[1:]) > 1 else None
