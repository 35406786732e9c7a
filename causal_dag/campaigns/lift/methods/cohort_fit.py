"""What a method gives back for one start date, and the operations on series that the methods share.

Series are rows, of shape (series, periods). The first ``history`` periods come before the campaign.
"""

from dataclasses import dataclass

import numpy as np

from causal_dag.numerics.arrays import Floats, reciprocal

ALIGNMENTS = ("shift", "ratio")


@dataclass(frozen=True, kw_only=True)
class CohortFit:
    """Row 0 is the treated units' mean. Each other row is a placebo: a donor that stands in for it."""

    gaps: Floats  # (rows, periods): observed less predicted.
    errors: Floats  # (rows, history): the errors of prediction, on held-out periods if weights are fitted.
    estimates: Floats  # (rows,)
    weights: Floats  # (donors,), for row 0.
    contrast: Floats  # (periods,): how row 0's estimate weighs the noise of each period.
    rho: float | None = None  # This and `std_error` are a GLS fit's own.
    std_error: float | None = None

    @property
    def history(self) -> int:
        return int(self.errors.shape[1])


def aligned(series: Floats, levels: Floats, align: str | None) -> Floats:
    """Each row less its level (shift), over it (ratio), or as it is (None)."""
    if align == "ratio":
        return series * reciprocal(levels, levels > 0)[:, None]
    return series - levels[:, None] if align == "shift" else series


def difference_contrast(history: int, periods: int) -> Floats:
    """The weights that take the history's mean from the campaign's."""
    return np.repeat([-1 / history, 1 / (periods - history)], [history, periods - history])


def slope_contrast(periods: int) -> Floats:
    """The weights that give a series' least-squares slope."""
    time = np.arange(periods) - (periods - 1) / 2
    return np.asarray(time / (time @ time))


def detrended(series: Floats, history: int) -> Floats:
    """Each row less the slope of its history, carried on to the end."""
    time = np.arange(series.shape[-1]) - (history - 1) / 2
    slopes = series[..., :history] @ slope_contrast(history)
    return np.asarray(series - slopes[..., None] * time)


def root_mean_square(series: Floats) -> Floats:
    return np.asarray(np.sqrt(np.square(series).mean(-1)))


def rounding_tolerance(outcomes: Floats) -> float:
    """A gap this small is rounding: far above a double's precision, and with a square that is not zero."""
    return 1e-10 * float(np.abs(outcomes).max()) + 1e-150
