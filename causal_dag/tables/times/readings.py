"""One meaning of a column of times, as instants for a log and as ranked periods for a series."""

from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np

from causal_dag.errors import DataError
from causal_dag.tables.cells import DAY, Array, Mask, spell
from causal_dag.tables.times.spacing import Spacing, find_spacing

DATES = "datetime64[us]"
NO_DATE = np.datetime64("NaT", "us")


class Notation(Enum):
    """How cells were read, where that was a choice."""

    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"
    YEAR_FIRST = "ymd"
    YEAR_MONTH_DAY = "yyyymmdd"
    WITH_HOUR = "yyyymmddhh"
    WITH_MINUTE = "yyyymmddhhmm"
    WITH_SECOND = "yyyymmddhhmmss"
    YEAR_MONTH = "yyyymm"
    YEAR_ISO_WEEK = "iso_yyyyww"
    YEAR_WEEK = "yyyyww"
    SUNDAY_WEEK = "sunday_yyyyww"
    MONDAY_WEEK = "monday_yyyyww"
    NEW_YEAR_WEEK = "new_year_yyyyww"
    EXCEL_DAYS = "excel"
    UNIX_TIME = "unix"
    COUNTER = "counter"


CUT_WEEKS = (Notation.SUNDAY_WEEK, Notation.MONDAY_WEEK, Notation.NEW_YEAR_WEEK)


@dataclass(frozen=True)
class Times:
    """``values``, ``offsets`` and ``days`` have an item for each code, or for each row if there are none."""

    values: Array  # Dates as the local clock shows them, with NaT for no time; or a counter, with NaN.
    codes: Array | None = None
    notation: Notation | None = None
    orders: tuple[str, ...] = ()  # The orders of day, month and year that give this reading.
    offsets: Array | None = None  # From UTC, with NaT where a cell has no zone.
    zone: Any = None  # A name or a tzinfo, where there are offsets.
    days: Array | None = None  # The period's length, where a cell or its calendar gives it. Otherwise NaN.
    other_calendars: tuple["Times", ...] = ()  # Weeks that the same numbers could stand for.
    completed_by: tuple[str, ...] = ()  # The headers of the rest of the time, such as the years of weeks.

    @property
    def are_dates(self) -> bool:
        return bool(self.values.dtype.kind == "M")

    def by_row(self, items: Array) -> Array:
        return items if self.codes is None else items[self.codes]

    def instants(self, header: str) -> Array:
        """Each row's time, in UTC if it has a zone."""
        if self.offsets is None:
            return self.by_row(self.values)
        if (np.isnat(self.offsets) & ~np.isnat(self.values)).any():
            raise DataError(
                f"Some times in column '{header}' have a time zone and some have none.",
                "Write them all one way.",
            )
        return self.by_row(self.values - self.offsets)

    def without(self, rows: Mask) -> "Times":
        """As if these rows had no time."""
        codes = np.arange(len(rows)) if self.codes is None else self.codes
        used, codes = np.unique(np.where(rows, -1, codes), return_inverse=True)
        values = np.where(used < 0, NO_DATE if self.are_dates else np.nan, self.values[used])
        offsets, days = (None if each is None else each[used] for each in (self.offsets, self.days))
        return replace(self, values=values, codes=codes, offsets=offsets, days=days)

    @cached_property
    def _ranked(self) -> tuple[Array, Array]:
        values = self.values
        if self.are_dates:
            valid = ~np.isnat(values)
            # Across daylight saving, days are even on the local clock and hours on the universal one.
            if self.offsets is not None and valid.any() and np.ptp(values[valid].view(np.int64) % DAY):
                values = np.where(np.isnat(self.offsets), values, values - self.offsets)
        else:
            with np.errstate(invalid="ignore"):
                values = values.astype(np.int64, copy=False)
            valid = values == self.values
        distinct, ranks = rank(values, valid)
        return distinct, self.by_row(ranks)

    @property
    def distinct(self) -> Array:
        """The periods: sorted dates, or whole numbers for a counter."""
        return self._ranked[0]

    @property
    def ranks(self) -> Array:
        """For each row, its position in `distinct`, or -1 where the cell is no period."""
        return self._ranked[1]

    @cached_property
    def spacing(self) -> Spacing:
        return find_spacing(self.distinct)

    def show(self, rank: int) -> str:
        return spell(self.distinct[rank].item())


def rank(values: Array, valid: Mask) -> tuple[Array, Array]:
    """The sorted distinct dates or whole numbers, and each value's position among them, or -1."""
    ticks = values.view(np.int64)
    if valid.all():
        if (ticks[1:] > ticks[:-1]).all():
            return values, np.arange(len(values), dtype=np.int32)
        # A panel's whole days or counts fill a short range, so a look-up table ranks them.
        step = DAY if values.dtype.kind == "M" else 1
        low = int(ticks.min())
        if (int(ticks.max()) - low) // step <= len(ticks) and (
            (slots := (ticks - low) // step) * step + low == ticks
        ).all():
            used = np.bincount(slots) > 0
            return (np.flatnonzero(used) * step + low).view(values.dtype), (used.cumsum(dtype=np.int32) - 1)[
                slots
            ]
    # Hashing the raw integers is far quicker than sorting a panel's many repeats.
    distinct = np.sort(np.unique_values(ticks[valid]))
    ranks = np.searchsorted(distinct, ticks).astype(np.int32)
    ranks[~valid] = -1
    return distinct.view(values.dtype), ranks
