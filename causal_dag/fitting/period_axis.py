"""A table's periods, carried on to either side, so that an experiment's dates can be found among them."""

import numpy as np

from causal_dag.errors import DataError, OptionError
from causal_dag.fitting.grid import Grid
from causal_dag.tables.cells import spell
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.times.periods import Periods

_FURTHEST = 2000  # In periods, on either side of the table.
_FURTHEST_IN_MONTHS = 480
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


class PeriodAxis:
    """Periods are counted from the table's first. ``name`` is the experiment's, for errors."""

    def __init__(self, dataset: Dataset, grid: Grid, name: str) -> None:
        self._name = name
        self._periods = grid.shape[1]
        self._months = _MONTHS.get(dataset.spacing or "", 0) if dataset.dates is not None else 0
        self._has_dates = dataset.dates is not None
        if dataset.dates is None:
            first, step = dataset.counter
            self._before = int(np.clip(first // step, 0, _FURTHEST))  # No count goes below zero.
            times = first + step * np.arange(-self._before, self._periods + _FURTHEST)
        else:
            earliest = dataset.dates.min()
            self._before = _FURTHEST_IN_MONTHS // self._months if self._months else _FURTHEST
            steps = np.arange(-self._before, self._periods + self._before)
            if self._months:  # Each stands at its first day, however the table dates it.
                month = earliest.astype("datetime64[M]")
                if (earliest + np.timedelta64(1, "D")).astype("datetime64[M]") > month:
                    month -= np.timedelta64(self._months - 1, "M")
                times = (month + self._months * steps).astype(earliest.dtype)
            else:
                times = earliest + steps * ((dataset.dates.max() - earliest) // (self._periods - 1))
                times[self._before + grid.period] = dataset.dates
        spellings = [spell(time) for time in times.tolist()]
        self._named = Periods(spellings, times if self._has_dates else None, str(dataset.time_column), None)
        own = dict(zip(grid.period.tolist(), dataset.times.tolist(), strict=True))
        self._labels = [
            spell(own[period]) if period in own else text
            for period, text in enumerate(spellings, -self._before)
        ]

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
