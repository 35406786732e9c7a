"""What to fit, and what a fit gives back."""

from dataclasses import dataclass

import numpy as np

from causal_dag.numerics.arrays import Floats, reciprocal

METHODS = ("auto", "did", "prepost", "synthetic_control")
ALIGNMENTS = ("shift", "ratio")
MOST_PLACEBOS = 399  # For synthetic control, where each one costs several fits.
_DESCRIPTIONS = {
    "did": "the donors' mean",
    "prepost": "a trend{step} with AR(1) errors, against the donors' mean",
    "synthetic_control": "a weighted mean of donors",
}


@dataclass(frozen=True)
class Recipe:
    method: str
    # How donors are brought to the treated units' level. None leaves them as they are.
    align: str | None
    # Whether a straight line through the history's gaps is carried on through the campaign.
    trend: bool = False

    @property
    def is_detrended(self) -> bool:
        return self.trend or self.method == "prepost"

    @property
    def shortest_history(self) -> int:
        return 3 if self.is_detrended else 2 if self.method == "synthetic_control" else 1

    @property
    def flags(self) -> str:
        """What follows --method to ask for this."""
        return self.method + (f" --align {self.align}" if self.align else "") + " --trend" * self.trend

    def __str__(self) -> str:
        matched = {
            "shift": ", shifted to the treated units' level",
            "ratio": ", scaled to the treated units' size",
            None: "",
        }[self.align]
        trend = ", with the history's trend carried on" if self.trend else ""
        step = " and a step" * (self.method == "prepost" and not self.trend)
        return _DESCRIPTIONS[self.method].format(step=step) + matched + trend


@dataclass(frozen=True)
class Fit:
    """One start date. Row 0 is the treated units' mean, and each other row a donor that stands in for it."""

    gaps: Floats  # (rows, periods): observed less predicted.
    errors: Floats  # (rows, history): the gaps under weights that were fitted to other periods.
    estimates: Floats  # (rows,)
    weights: Floats  # (donors,), for row 0.
    contrast: Floats  # (periods,): how row 0's estimate weighs the noise of each period.
    rho: float | None = None  # These two are the GLS fit's own.
    std_error: float | None = None

    @property
    def history(self) -> int:
        return int(self.errors.shape[1])


def aligned(series: Floats, levels: Floats, align: str | None) -> Floats:
    """Each row less, or over, its level."""
    if align == "ratio":
        return series * reciprocal(levels, levels > 0)[:, None]
    return series - levels[:, None] if align == "shift" else series


def before_and_after(history: int, periods: int) -> Floats:
    """The contrast that takes the history's mean from the campaign's."""
    return np.repeat([-1 / history, 1 / (periods - history)], [history, periods - history])


def slope_contrast(periods: int) -> Floats:
    """The weights that give a series' least-squares slope."""
    clock = np.arange(periods) - (periods - 1) / 2
    return np.asarray(clock / (clock @ clock))


def detrended(series: Floats, history: int) -> Floats:
    """Each row less the slope of its history, carried on to the end."""
    clock = np.arange(series.shape[-1]) - (history - 1) / 2
    return np.asarray(series - (series[..., :history] @ slope_contrast(history))[..., None] * clock)


def root_mean_square(series: Floats) -> Floats:
    return np.asarray(np.sqrt(np.square(series).mean(-1)))
