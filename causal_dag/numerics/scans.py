"""Specification tests on residuals: for a jump at some value of a control, and for slow drift.

The first is a moving-sum (MOSUM) scan. With the standardised residuals in order of the control, the statistic
at each cut is the sum of the ``bandwidth`` residuals above it, less that of as many below. The second keeps
the slowest cosine components if Akaike's criterion favours some run of them. Residuals have shape
(replications, rows).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from causal_dag.numerics.arrays import Floats, Mask, first_maximum, spans
from causal_dag.numerics.rounding import stable_order
from causal_dag.numerics.variances import cosine_components

_CELLS_IN_A_SCAN = 100_000  # For speed alone.
_AKAIKE_PENALTY = 2.0
# These are judgements, as is the bandwidth. tests/estimators/test_coverage.py checks the coverage.
_FALSE_JUMPS = 0.2  # A loose bound on their probability. A false one costs only two columns.
_DRIFT_THRESHOLD = 3.0


def sharpest_jump(controls: Sequence[Floats], residuals: Floats, other: Floats | None = None) -> Floats:
    """For each control and replication, the value at which the residuals jump. NaN where they do not.

    ``other`` is a second series of residuals. As the imaginary part, it is scanned in the same pass.
    """
    rows = residuals.shape[1]
    both = _standardised(residuals).astype(np.complex128)
    if other is not None:
        both.imag = _standardised(other)
    bandwidth = max(int(0.4 * rows**0.6), 2)
    # Each squared statistic, over 2 × bandwidth, is at most χ² with 2 df. This is Bonferroni's bound.
    critical = np.sqrt(2 * bandwidth * 2 * np.log(rows * len(controls) / _FALSE_JUMPS))
    groups = (np.array(controls[span]) for span in spans(len(controls), _CELLS_IN_A_SCAN // residuals.size))
    return np.concatenate([_jump(values, both, bandwidth, critical) for values in groups])


def drifts(residuals: Floats) -> Mask:
    """Whether some run of the slowest cosines is worth fitting."""
    power = cosine_components(_standardised(residuals)) ** 2 / residuals.shape[1]
    found: Mask = np.cumsum(power - _AKAIKE_PENALTY, axis=1).max(axis=1) > _DRIFT_THRESHOLD
    return found


def _jump(values: Floats, residuals: NDArray[np.complex128], bandwidth: int, critical: float) -> Floats:
    """``values`` has shape (controls, replications, rows), and is sorted in place."""
    rows = values.shape[-1]
    order = stable_order(values)
    order += rows * np.arange(len(residuals))[:, None]
    padded = np.zeros((*values.shape[:-1], rows + 2 * bandwidth - 1), residuals.dtype)
    cumulative = padded[..., bandwidth : bandwidth + rows]
    np.cumsum(residuals.take(order), axis=-1, out=cumulative)
    values.sort(axis=-1)
    is_cut = np.ones(values.shape, bool)
    np.not_equal(values[..., 1:], values[..., :-1], out=is_cut[..., :-1])
    if not is_cut.all():  # Tied rows share their total evenly, so that their order cannot matter.
        cuts = np.append(-1, np.flatnonzero(is_cut))
        at_cuts = np.concatenate([np.zeros(1), np.nan_to_num(cumulative[is_cut])])
        cumulative[:] = np.interp(np.arange(is_cut.size), cuts, at_cuts).reshape(is_cut.shape)
    statistic = np.abs(2 * cumulative[..., :-1] - padded[..., : rows - 1] - padded[..., 2 * bandwidth :])
    statistic *= is_cut[..., :-1]
    found = statistic.max(axis=-1) > critical
    if not found.any():
        return np.full(found.shape, np.nan)
    sides = np.take_along_axis(values, first_maximum(statistic)[..., None] + np.arange(2), axis=-1)
    return np.where(found, sides.mean(axis=-1), np.nan)


def _standardised(residuals: Floats) -> Floats:
    scaled: Floats = residuals * np.sqrt(residuals.shape[1] / np.vecdot(residuals, residuals))[:, None]
    return scaled
