"""A table's periods, carried on to either side, for a plan's future and for an experiment's dates."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_dag.errors import DataError, OptionError
from causal_dag.fitting.grid import Grid
from causal_dag.numerics.arrays import Integers
from causal_dag.tables.cells import spell
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.times.periods import Periods
from causal_dag.tables.times.spacing import find_spacing

_FURTHEST = 2000  # In periods, on either side of the table.
_FURTHEST_IN_YEARS = 40
_LONGEST_STEP_OF_WHOLE_DAYS = 29  # A longer one is a fiscal month or more, and those differ in length.
_DAY = np.timedelta64(1, "D")
_WEEK = 7 * _DAY


def period_dates(dataset: Dataset, periods: Integers) -> NDArray[Any]:
    """The date of each period, be it the table's own, in a gap, or to either side.

    One that the table lacks is counted from the last date before it, or else from the first.
    """
    dates, known = _own_dates(dataset)
    nearest = (np.searchsorted(known, periods, "right") - 1).clip(0)
    start = dates[nearest]
    steps = periods - known[nearest]
    if months := _months_apart(dataset):
        month = start.astype("datetime64[M]") + months * steps
        into_month = (dates - dates.astype("datetime64[M]")).max()
        found = np.minimum(month + into_month, month + 1 - _DAY + into_month % _DAY)
    elif find_spacing(dates).has_closed_times:
        slots, counts = np.unique((dates - dates[0]) % _WEEK, return_counts=True)
        slots = slots[counts > counts.max() / 4]  # The times of a week at which the table is usually open.
        weeks, within = np.divmod(start - dates[0], _WEEK)
        more_weeks, slot = np.divmod(np.searchsorted(slots, within, "right") - 1 + steps, len(slots))
        found = dates[0] + (weeks + more_weeks) * _WEEK + slots[slot]
    else:
        days = (dates[-1] - dates[0]) / _DAY / (known[-1] - known[0])
        found = start + (
            np.rint(steps * days).astype("timedelta64[D]")
            if days > _LONGEST_STEP_OF_WHOLE_DAYS
            else steps * _usual_step(dates, known)
        )
    return np.asarray(np.where(steps == 0, start, found), dates.dtype)


def _own_dates(dataset: Dataset) -> tuple[NDArray[Any], Integers]:
    """The distinct dates, and their periods."""
    assert dataset.dates is not None and dataset.period is not None
    periods, rows = np.unique(dataset.period, return_index=True)
    return dataset.dates[rows], periods


def _usual_step(dates: NDArray[Any], periods: Integers) -> NDArray[Any]:
    return np.asarray(np.sort(np.diff(dates) // np.diff(periods))[len(dates) // 2 - 1])


def _months_apart(dataset: Dataset) -> int:
    """The calendar months in a period. Zero if periods do not keep to them, as fiscal months may not."""
    if dataset.dates is None:
        return 0
    dates, periods = _own_dates(dataset)
    months = np.diff(dates.astype("datetime64[M]")).astype(np.int64) / np.diff(periods)
    is_monthly = any(word in str(dataset.spacing) for word in ("month", "quarter", "year"))
    return int(months[0]) if is_monthly and (months == int(months[0])).all() else 0


class PeriodAxis:
    """Periods are counted from the table's first. ``name`` is the experiment's, for errors."""

    def __init__(self, dataset: Dataset, grid: Grid, name: str) -> None:
        self._name = name
        self._periods = grid.shape[1]
        self._months = _months_apart(dataset)
        self._has_dates = dataset.dates is not None
        if dataset.dates is None:
            first, step = dataset.counter
            self._before = int(np.clip(first // step, 0, _FURTHEST))  # No count goes below zero.
            times = first + step * np.arange(-self._before, self._periods + _FURTHEST)
        else:
            self._before = math.ceil(min(_FURTHEST, _FURTHEST_IN_YEARS * grid.periods_per_year))
            times = period_dates(dataset, np.arange(-self._before, self._periods + self._before))
        self._labels = [spell(time) for time in times.tolist()]
        spellings = self._labels
        if self._months:  # Each stands at its first day, however the table dates it.
            month = times.astype("datetime64[M]")
            ends_its_month = (times + _DAY).astype("datetime64[M]") > month
            times = (month - (self._months - 1) * ends_its_month[self._before]).astype(times.dtype)
            spellings = [spell(time) for time in times.tolist()]
        self._named = Periods(spellings, times if self._has_dates else None, str(dataset.time_column), None)

    def label(self, period: int) -> str:
        return self._labels[self._before + period]

    def span(self, start: str | None, end: str | None) -> range:
        """The periods dated from ``start`` to ``end``, or else the one that holds both.

        A month, a quarter or a year counts if they take in any part of it.
        """
        first = 0 if start is None else self._found(start, is_end=False)
        stop = self._periods if end is None else self.stop(end)
        if start is not None and first == self.stop(start) and (self._months or first == stop):
            first -= 1
        if first >= stop:
            raise DataError(f"No period lies between the start and the end of {self._name}.", self._extent())
        return range(first, stop)

    def stop(self, end: str) -> int:
        return self._found(end, is_end=True)

    def _found(self, when: str, is_end: bool) -> int:
        unclear = DataError(
            f"It is not clear which period '{when}' is, in {self._name}.",
            f"{self._extent()} Write it like those.",
        )
        if self._has_dates and not self._months and when.isdecimal() and len(when) == len("202403"):
            raise unclear  # It may be a week or a month.
        try:
            position = self._named.count_to(when) if is_end else self._named.first_from(when)
        except OptionError:
            raise unclear from None
        if position == len(self._labels) or (not position and when != self._labels[0]):
            raise DataError(f"'{when}', in {self._name}, is far from the table.", self._extent())
        return position - self._before

    def _extent(self) -> str:
        return f"The table runs from {self.label(0)} to {self.label(self._periods - 1)}."
