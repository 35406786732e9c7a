"""The parts of a baseline that depend on time alone. Each gives its columns for any periods, later ones too.

``shrinkage`` is the scale of a part's horseshoe prior, for an outcome with a standard deviation of one. Each
is a judgement, which benchmarks/mmm_worlds.py checks: most such terms are near zero. A part with none is not
shrunk. Columns have the shape (columns, periods).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from causal_dag.fitting.grid import Grid
from causal_dag.numerics.arrays import TIE, Floats, Integers
from causal_dag.numerics.scans import peaks

_SMOOTH_HARMONICS = 2
_MOST_HARMONICS = 8
# These bound the size of the model. A break between two steps leaves a period or two to the noise.
_MOST_STEPS = 52
_MOST_HINGES = 8
_MOST_SHARED_SHOCKS = 160
_FEWEST_PERIODS_PER_KNOT = 3


class TimePart(Protocol):
    @property
    def shrinkage(self) -> float | None: ...

    def columns(self, time: Integers) -> Floats: ...


@dataclass(frozen=True)
class Level:
    shrinkage = None

    def columns(self, time: Integers) -> Floats:
        return np.ones((1, len(time)))


@dataclass(frozen=True)
class Line:
    """A straight trend, with mean zero and standard deviation one over the fitted periods."""

    periods: int
    shrinkage = None

    def columns(self, time: Integers) -> Floats:
        return (time[None] - (self.periods - 1) / 2) / math.sqrt((self.periods**2 - 1) / 12)


@dataclass(frozen=True)
class Season:
    """Yearly sines and cosines, of those orders from ``first`` to ``last`` that the periods can show."""

    periods_per_year: float
    first: int
    last: int

    @property
    def shrinkage(self) -> float | None:
        return None if self.first == 1 else 0.03

    def columns(self, time: Integers) -> Floats:
        orders = np.arange(self.first, self.last + 1)
        angles = 2 * np.pi * orders[2 * orders < self.periods_per_year, None] * time / self.periods_per_year
        return np.asarray(math.sqrt(2) * np.concatenate([np.sin(angles), np.cos(angles)]))


@dataclass(frozen=True)
class ChangingSeason:
    """The smooth season times the trend, as where the season's swing grows with the business."""

    periods_per_year: float
    periods: int
    shrinkage = 0.1

    def columns(self, time: Integers) -> Floats:
        season = Season(self.periods_per_year, 1, _SMOOTH_HARMONICS)
        return season.columns(time) * Line(self.periods).columns(time)


@dataclass(frozen=True)
class Weekdays:
    shrinkage = None

    def columns(self, time: Integers) -> Floats:
        return np.eye(7)[1:, time % 7]


@dataclass(frozen=True)
class Breaks:
    """Steps in the level, at evenly spaced knots."""

    periods: int
    count: int
    shrinkage = 0.03

    def columns(self, time: Integers) -> Floats:
        knots = _knots(self.periods, self.count)
        return np.asarray((time >= knots) - (1 - np.ceil(knots) / self.periods))


@dataclass(frozen=True)
class Hinges:
    """Changes of slope, each less the level and the line that fit it over the fitted periods."""

    periods: int
    count: int
    shrinkage = 0.06

    def columns(self, time: Integers) -> Floats:
        knots = _knots(self.periods, self.count)
        line = Line(self.periods)
        fitted = np.arange(self.periods)
        hinges = np.maximum(fitted - knots, 0)
        slopes = hinges @ line.columns(fitted).T / self.periods
        straight = hinges.mean(axis=1, keepdims=True) + slopes * line.columns(time)
        return np.asarray(4 * (np.maximum(time - knots, 0) - straight) / self.periods)


@dataclass(frozen=True)
class TimesOfYear:
    """An indicator for each week of the year, or for each longer period. These take up holiday spikes."""

    periods_per_year: float
    shrinkage = 0.06

    def columns(self, time: Integers) -> Floats:
        count = max(round(self.periods_per_year), 1)
        return np.eye(count if count <= 53 else 52)[:, self.positions(time)]

    def positions(self, time: Integers) -> Integers:
        """Which of them each period is in."""
        count = max(round(self.periods_per_year), 1)
        if count <= 53:
            return time % count
        weeks = time % self.periods_per_year * (365.25 / 7 / self.periods_per_year)
        return np.minimum(weeks + 1e-9, 51).astype(np.int64)


@dataclass(frozen=True)
class Peaks:
    """Those `TimesOfYear` in which spend peaks every year. Were they shrunk, it would take demand's peak."""

    periods_per_year: float
    positions: Sequence[int]
    shrinkage = None

    @classmethod
    def of(cls, grid: Grid, exposures: Sequence[Floats]) -> "Peaks":
        """They are found in what a trend, a smooth season and its own last period leave of each exposure."""
        year = grid.periods_per_year
        time = np.arange(1, grid.shape[1])
        smooth = (Level(), Line(grid.shape[1]), Season(year, 1, _SMOOTH_HARMONICS))
        columns = np.concatenate([part.columns(time) for part in smooth])
        found: set[int] = set()
        for total in (exposure.sum(axis=0) for exposure in exposures):
            design = np.vstack([columns, total[:-1]]).T
            residuals = total[1:] - design @ np.linalg.lstsq(design, total[1:])[0]
            if residuals.std() > TIE * np.abs(total).max():
                _, labels, strength = peaks(residuals[None, None], TimesOfYear(year).positions(time)[None], 1)
                found.update(labels[strength[0] > 0].tolist())
        return cls(year, sorted(found))

    def columns(self, time: Integers) -> Floats:
        return TimesOfYear(self.periods_per_year).columns(time)[list(self.positions)]


@dataclass(frozen=True)
class SharedShocks:
    """What moves all units at once. Without it, each unit would count as fresh evidence on national media."""

    periods: int
    stretch: int  # The periods that one shock lasts.
    shrinkage = 0.06

    def columns(self, time: Integers) -> Floats:
        stretches = np.arange(math.ceil(self.periods / self.stretch))[:, None]
        return np.asarray(1.0 * ((time // self.stretch == stretches) & (time < self.periods)))


@dataclass(frozen=True)
class StartUp:
    """What is left, in the first periods, of the error in the guess at earlier spend."""

    weeks_per_period: float
    shrinkage = 0.15

    def columns(self, time: Integers) -> Floats:
        return np.asarray(np.array([[0.4], [0.8]]) ** (time * self.weeks_per_period))


def time_parts(grid: Grid, seasonal: Sequence[Floats] = ()) -> tuple[TimePart, ...]:
    """Those that a table calls for. The ones that are not shrunk come first.

    ``seasonal`` holds the cells of each exposure that the time of year confounds.
    """
    if not grid.is_series:
        return (Level(),)
    units, periods = grid.shape
    year = grid.periods_per_year
    knots = periods // _FEWEST_PERIODS_PER_KNOT
    return (
        Level(),
        Line(periods),
        Season(year, 1, _SMOOTH_HARMONICS),
        *([Weekdays()] if grid.is_daily else []),
        Peaks.of(grid, seasonal),
        Season(year, _SMOOTH_HARMONICS + 1, _MOST_HARMONICS),
        ChangingSeason(year, periods),
        Breaks(periods, min(knots, _MOST_STEPS)),
        Hinges(periods, min(knots, _MOST_HINGES)),
        TimesOfYear(year),
        *([SharedShocks(periods, math.ceil(periods / _MOST_SHARED_SHOCKS))] if units > 1 else []),
        StartUp(grid.weeks_per_period),
    )


def _knots(periods: int, count: int) -> Floats:
    return np.linspace(0, periods - 1, count + 2)[1:-1, None].round(6)
