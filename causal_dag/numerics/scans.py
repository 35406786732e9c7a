"""Quick searches of residuals for what a fit has missed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.variances import slow_waves

_CELLS_IN_A_SCAN = 100_000
_FALSE_JUMPS = 0.2  # A loose bound on their chance. A false one costs only two columns.
_PRICE_OF_A_COSINE = 2.0
_PRICE_OF_DRIFT = 3.0


def sharpest_jump(controls: Sequence[Floats], residuals: Floats, other: Floats | None = None) -> Floats:
    """For each control and replication, the value at which the residuals jump. NaN where they do not.

    Rows just below each value are compared with as many just above it, for both series of residuals at once.
    """
    rows = residuals.shape[1]
    both = _standardised(residuals).astype(np.complex64)
    if other is not None:
        both.imag = _standardised(other)
    reach = max(int(0.4 * rows**0.6), 2)
    step = max(_CELLS_IN_A_SCAN // residuals.size, 1)
    # Each comparison, over 2 x reach, is at most χ² with 2 df. This is the largest that chance would give.
    bar = np.sqrt(2 * reach * 2 * np.log(rows * len(controls) / _FALSE_JUMPS))
    groups = (np.array(controls[start : start + step]) for start in range(0, len(controls), step))
    return np.concatenate([_jump(values, both, reach, bar) for values in groups])


def _jump(values: Floats, both: NDArray[np.complex64], reach: int, bar: float) -> Floats:
    rows = values.shape[-1]
    order = values.argsort(axis=-1)
    order += rows * np.arange(len(both))[:, None]
    totals = np.zeros((*values.shape[:-1], rows + 2 * reach - 1), both.dtype)
    inner = totals[..., reach : reach + rows]
    np.cumsum(both.take(order), axis=-1, out=inner)
    values.sort(axis=-1)
    ends = np.ones(values.shape, bool)
    np.not_equal(values[..., 1:], values[..., :-1], out=ends[..., :-1])
    if not ends.all():  # Tied rows share their total evenly, so that their order cannot matter.
        known = np.flatnonzero(ends)
        at_ends = np.concatenate([np.zeros(1), np.nan_to_num(inner[ends])])
        inner[:] = np.interp(np.arange(ends.size), np.append(-1, known), at_ends).reshape(ends.shape)
    size = np.abs(2 * inner[..., :-1] - totals[..., : rows - 1] - totals[..., 2 * reach :]) * ends[..., :-1]
    if not (found := size.max(axis=-1) > bar).any():
        return np.full(found.shape, np.nan)
    sides = np.take_along_axis(values, size.argmax(axis=-1)[..., None] + np.arange(2), axis=-1)
    return np.where(found, sides.mean(axis=-1), np.nan)


def drifts(residuals: Floats) -> Mask:
    """Whether some run of the slowest cosines is worth fitting, by Akaike's rule and a price to begin."""
    power = slow_waves(_standardised(residuals)) ** 2 / residuals.shape[1]
    found: Mask = np.cumsum(power - _PRICE_OF_A_COSINE, axis=1).max(axis=1) > _PRICE_OF_DRIFT
    return found


def _standardised(residuals: Floats) -> Floats:
    scaled: Floats = residuals * np.sqrt(residuals.shape[1] / np.vecdot(residuals, residuals))[:, None]
    return scaled
