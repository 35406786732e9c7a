"""Scans of residuals: for a jump at some value of a control, a step in time, and classes of periods.

The first is a moving-sum (MOSUM) scan. With the standardised residuals in order of the control, the statistic
at each cut is the sum of the ``bandwidth`` residuals above it, less that of as many below. The others are
score tests. Each has Bonferroni's critical value. Residuals have shape (replications, rows).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, fdtri, ndtri

from causal_dag.numerics.arrays import Floats, Integers, Mask, first_maximum, reciprocal, spans, sum_by
from causal_dag.numerics.rounding import stable_order

_CELLS_IN_A_SCAN = 100_000  # For speed alone.
# These are judgements, as is the bandwidth. tests/estimators/test_coverage.py checks the coverage.
_FALSE_JUMPS = 0.1  # A loose bound on their probability. A false one costs only two columns.
_FALSE_BREAKS = 0.005  # It is small since the yardstick, a median, is itself noisy.
_LEAST_ROWS_AT_A_STEP = 10  # On its smaller side, in effect.
_FALSE_PEAKS = 0.1
_FALSE_CLASSES = 0.1
_FEWEST_REPEATS = 0.8  # On average, beyond a class's first period.
_LEAST_RECURRENCE = 0.4  # The correlation between a class's periods, taken about zero.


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


def step_statistics(lines: Floats, residuals: Floats) -> Floats:
    """For each series of residuals, the largest score statistic of a step along any standardised line.

    Both have shape (replications, series, rows). At one cut, with no step, it is chi-squared with 1 df.
    """
    rows = lines.shape[-1]
    below = np.arange(1, rows)
    standard = _standardised(residuals.reshape(-1, rows)).reshape(residuals.shape)
    largest = np.zeros(residuals.shape[:2])
    for line in lines.swapaxes(0, 1):
        order = stable_order(line)
        ordered = np.take_along_axis(line, order, axis=1)
        variance = below * (rows - below) / rows - ordered.cumsum(axis=1)[:, :-1] ** 2 / rows
        sums = np.take_along_axis(standard, order[:, None], axis=2).cumsum(axis=2)[..., :-1]
        can_cut = (np.diff(ordered, axis=1) > 0) & (variance > _LEAST_ROWS_AT_A_STEP)
        statistics = sums**2 * reciprocal(variance, can_cut)[:, None]
        largest = np.maximum(largest, statistics.max(axis=2))
    return largest


def sharpest_break(residuals: Floats, rho: float) -> tuple[Integers, Floats]:
    """The period in which a step is likeliest to start, and its score over the critical value.

    ``residuals`` are by period, and were filtered by ``rho``.
    """
    later = np.cumsum(residuals[:, ::-1], axis=1)[:, ::-1] - residuals
    scores = np.abs(residuals + (1 - rho) * later)
    deviation = np.median(scores, axis=1) / ndtri(0.75)
    critical = -ndtri(_FALSE_BREAKS / residuals.shape[1] / 2) * deviation
    return first_maximum(scores), scores.max(axis=1) / critical


def follows_classes(residuals: Floats, labels: Integers) -> Mask:
    """Whether the classes differ as a whole, by the F test of a one-way analysis of variance.

    ``residuals`` has shape (replications, series, periods), and the series' sums of squares are pooled.
    """
    counts = np.bincount(labels)
    classes = np.count_nonzero(counts)
    df = len(labels) - classes
    if df < _FEWEST_REPEATS * classes:
        return np.zeros(len(residuals), bool)
    series = residuals.shape[1]
    squared_sums = sum_by(_standardised(residuals), labels, len(counts)) ** 2
    between = (squared_sums @ (1 / np.maximum(counts, 1))).mean(axis=1)
    critical = fdtri(series * (classes - 1), series * df, 1 - _FALSE_CLASSES)
    return np.asarray(between / (classes - 1) > (len(labels) - between) / df * critical)


def peaks(residuals: Floats, labels: Integers, cycles: int) -> tuple[Integers, Integers, Floats]:
    """Each class of periods, as its row of ``labels`` and its label, and its statistic if it stands out.

    ``residuals`` has shape (replications, series, periods), and a label of -1 is no class. A class in the
    first ``cycles`` rows is a peak only if it recurs: one odd period is no sign of the calendar.
    """
    standard = _standardised(residuals)
    width = int(labels.max()) + 2
    codes = (labels + 1 + width * np.arange(len(labels))[:, None]).ravel()
    counts = np.bincount(codes)
    classes = np.flatnonzero(counts)
    classes = classes[classes % width > 0]
    repeated = np.tile(standard, len(labels))
    squared_sums = (sum_by(repeated, codes, len(counts))[..., classes] ** 2).sum(axis=1)
    squares = sum_by((repeated**2).sum(axis=1), codes, len(counts))[:, classes]
    counts = counts[classes]
    statistic = squared_sums / counts
    recurs = (counts > 1) & (squared_sums > (1 + _LEAST_RECURRENCE * (counts - 1)) * squares)
    is_clear = statistic > chdtri(residuals.shape[1], _FALSE_PEAKS / len(classes))
    return (
        classes // width,
        classes % width - 1,
        statistic * (is_clear & (recurs | (classes // width >= cycles))),
    )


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
    differences = 2 * cumulative[..., :-1]
    differences -= padded[..., : rows - 1]
    differences -= padded[..., 2 * bandwidth :]
    del padded, cumulative  # This scan is where `auto`'s memory peaks.
    statistic = np.abs(differences)
    statistic *= is_cut[..., :-1]
    found = statistic.max(axis=-1) > critical
    if not found.any():
        return np.full(found.shape, np.nan)
    cut = first_maximum(statistic)[..., None]
    # Where the noise is larger than elsewhere, or has an outlier, the cut is judged by that noise.
    near = (cut + np.arange(1 - bandwidth, bandwidth + 1)).clip(0, rows - 1)
    windows = residuals.take(np.take_along_axis(order, near, axis=-1)).reshape(*cut.shape[:-1], 2, bandwidth)
    best = np.take_along_axis(differences, cut, axis=-1)[..., 0]
    squares = (
        part(best) ** 2 / np.maximum(part(windows).var(axis=-1).mean(axis=-1), 1)
        for part in (np.real, np.imag)
    )
    found &= sum(squares) > critical**2
    sides = np.take_along_axis(values, cut + np.arange(2), axis=-1)
    return np.where(found, sides.mean(axis=-1), np.nan)


def _standardised(residuals: Floats) -> Floats:
    scaled: Floats = residuals * np.sqrt(residuals.shape[-1] / np.vecdot(residuals, residuals))[..., None]
    return scaled
