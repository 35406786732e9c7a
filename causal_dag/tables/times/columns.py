"""Turn a column into points in time, under one order of day and month."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum
from functools import cached_property

import numpy as np

from causal_dag.tables.cells import DAY, Array, Column, Text, as_text, cell_at, on_one_clock, spell
from causal_dag.tables.errors import AmbiguousDateError
from causal_dag.tables.times.spacing import Spacing, find_spacing
from causal_dag.tables.times.spellings import ORDERS, iso_week, month_number, parse_date

WEEK_WORDS = "week|wk|woche|kw|semaine|semana|settimana"
_DATES = "datetime64[us]"
_EPOCH = datetime(1970, 1, 1)
_TICK = timedelta(microseconds=1)
_WHOLE = re.compile(r"(?i:(?:week|wk|w|day|month|period|t)[ _]?)?(-?[0-9]{1,18})(?:\.0*)?")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_PART = r"(?P<part>\d\d?)"
_YEAR_AND_NUMBER = [
    re.compile(pattern)
    for pattern in (rf"{_YEAR}(?:[-/_ |]|\.(?=\d\d)(?!00)){_PART}", rf"{_PART}[-/.]{_YEAR}")
]
_FISCAL_YEAR = re.compile(r"(?i)^fy ?(?:20)?(\d\d)$")
_WEEK_HEADER = re.compile(rf"(?i){WEEK_WORDS}")
_MONTH_AND_NUMBER = re.compile(r"\d\d?\W*[^\W\d]{3,}\.?|[^\W\d]{3,}\W*\d\d?")


class Notation(Enum):
    """How cells were read as dates, where that was a choice."""

    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"
    YEAR_FIRST = "ymd"
    YEAR_MONTH_DAY = "yyyymmdd"
    YEAR_MONTH = "yyyymm"
    YEAR_ISO_WEEK = "iso_yyyyww"
    YEAR_WEEK = "yyyyww"
    EXCEL_DAYS = "excel"
    UNIX_TIME = "unix"


@dataclass(frozen=True)
class Times:
    """One reading of a column."""

    distinct: Array  # Sorted dates, or whole numbers for a counter.
    ranks: Array  # For each row, its position in `distinct`, or -1 where the cell is no time.
    notation: Notation | None = None
    order: str = ""
    year_column: str | None = None  # The header of the years, where the cells are weeks or months of those.

    @cached_property
    def spacing(self) -> Spacing:
        return find_spacing(self.distinct)

    @property
    def are_dates(self) -> bool:
        return bool(self.distinct.dtype.kind == "M")

    def show(self, rank: int) -> str:
        return spell(self.distinct[rank].item())


def _as_dates(moments: Iterable[datetime | None]) -> Array:
    """NumPy's own conversion of datetime objects is several times slower."""
    nothing = np.datetime64("NaT", "s").astype(np.int64)
    return np.array([(at - _EPOCH) // _TICK if at else nothing for at in moments], np.int64).view(_DATES)


def _ranked(
    values: Array, valid: Array, codes: Array | None = None, notation: Notation | None = None, order: str = ""
) -> Times:
    if valid.all() and (values[1:] > values[:-1]).all():
        distinct = values
        ranks = np.arange(len(values), dtype=np.int32)
    elif dense := _ranked_densely(values, valid):
        distinct, ranks = dense
    else:
        known = values if valid.all() else values[valid]
        # Hashing the raw integers is far quicker than sorting a panel's many repeats.
        distinct = np.sort(np.unique_values(known.view(np.int64))).view(values.dtype)
        ranks = np.searchsorted(distinct.view(np.int64), values.view(np.int64)).astype(np.int32)
        ranks[~valid] = -1
    return Times(distinct, ranks if codes is None else ranks[codes], notation, order)


def _ranked_densely(values: Array, valid: Array) -> tuple[Array, Array] | None:
    """A panel's whole days or counts fill a short range, so a look-up table ranks them."""
    if not valid.all():
        return None
    ticks = values.view(np.int64)
    step = DAY if values.dtype.kind == "M" else 1
    low = int(ticks.min())
    high = int(ticks.max())
    if (high - low) // step > len(ticks) or ((slots := (ticks - low) // step) * step + low != ticks).any():
        return None
    used = np.bincount(slots) > 0
    return (np.flatnonzero(used) * step + low).view(values.dtype), (used.cumsum(dtype=np.int32) - 1)[slots]


def possible_times(column: Column, header: str, date_order: str | None) -> list[Times]:
    """Every different reading of a column that explains as many of its cells as any other."""
    if not isinstance(column, Text):
        if column.dtype.kind == "M":
            return [_ranked(column, ~np.isnat(column))]
        with np.errstate(invalid="ignore"):
            numbers = column.astype(np.int64, copy=False)
        return [_from_whole_numbers(numbers, numbers == column, header)]
    whole = [_whole_number(spelling) for spelling in column.spellings]
    valid = np.array([number is not None for number in whole], bool)
    if 2 * valid[column.codes].sum() > len(column):
        numbers = np.array([number or 0 for number in whole], np.int64)
        return [_from_whole_numbers(numbers, valid, header, column.codes)]
    readings = _from_spellings(column, date_order)
    # Jan-24 is a month only if the months follow each other. Otherwise 24 is the day.
    times = readings[0]
    if _MONTH_AND_NUMBER.fullmatch(cell_at(column, int(times.ranks.argmax()))) and (
        times.spacing.regularity < 0.5 or times.spacing.name not in ("month", "quarter", "period")
    ):
        return [Times(times.distinct[:0], np.full(len(column), -1))]
    return readings


def within_years(column: Column, years: Column, header: str) -> Times | None:
    """Weeks or months of the year as dates. None unless that is what the two columns hold."""
    numbers = []
    for cells, most in ((years, 2199), (column, 53)):
        if not isinstance(cells, Text) and cells.dtype.kind == "M":
            return None
        text = as_text(cells)
        spelt = (_FISCAL_YEAR.sub(r"20\1", spelling) for spelling in text.spellings)
        whole = [_whole_number(spelling) or month_number(spelling) for spelling in spelt]
        numbers.append(np.array(whole, np.int64)[text.codes])
        if numbers[-1].max() > most or "0" in text.spellings:
            return None
    year, part = numbers
    times = _from_whole_numbers(100 * year + part, (year > 0) & (part > 0), header)
    # A count that runs on across the turn of a year would seem to skip a year there.
    if not times.are_dates or (np.diff(times.distinct) > np.timedelta64(366, "D")).any():
        return None
    return times if part.max() <= 12 or _WEEK_HEADER.search(header) else None


def _whole_number(spelling: str) -> int | None:
    for pattern in _YEAR_AND_NUMBER:  # 2024-07 may be a month or a week, as 202407 may.
        if match := pattern.fullmatch(spelling):
            return 100 * int(match["year"]) + int(match["part"])
    return int(match[1]) if (match := _WHOLE.fullmatch(spelling)) else None


def _from_whole_numbers(numbers: Array, valid: Array, header: str, codes: Array | None = None) -> Times:
    counter = _ranked(numbers, valid, codes)
    if not len(counter.distinct) or (packed := _unpack_dates(counter.distinct, header)) is None:
        return counter
    dates, notation = packed
    dates = np.append(dates.astype(_DATES), np.datetime64("NaT", "s"))  # Rank -1 stays no time.
    return _ranked(dates, ~np.isnat(dates), counter.ranks, notation)


def _unpack_dates(numbers: Array, header: str) -> tuple[Array, Notation] | None:
    """The dates that sorted whole numbers stand for, with NaT for an impossible one; None for a counter."""
    low = int(numbers[0])
    high = int(numbers[-1])
    if low >= 1900_01_01 and high <= 2199_12_31:
        days = [parse_date(f"{n // 10000}-{n // 100 % 100}-{n % 100}").get("ymd") for n in numbers.tolist()]
        return _as_dates(day and day.local for day in days), Notation.YEAR_MONTH_DAY
    if low >= 1900_00 and high <= 2199_53 and (numbers % 100).max() <= 53:
        years, parts = np.divmod(numbers, 100)
        if parts.min() >= 1 and parts.max() <= 12 and not _WEEK_HEADER.search(header):
            return ((years - 1970) * 12 + parts - 1).astype("datetime64[M]"), Notation.YEAR_MONTH
        return _weeks(years, parts)
    if low >= 32_874 and high <= 54_789:  # 1990 to 2050.
        return np.datetime64("1899-12-30") + numbers, Notation.EXCEL_DAYS
    for unit, scale in (("s", 1), ("ms", 1000)):
        if low >= 6e8 * scale and high <= 4e9 * scale and not (numbers % (60 * scale)).any():
            return numbers.astype(f"datetime64[{unit}]"), Notation.UNIX_TIME
    return None


def _weeks(years: Array, weeks: Array) -> tuple[Array, Notation]:
    dates = _as_dates(map(iso_week, years.tolist(), weeks.tolist()))
    if not (np.isnat(dates) & (weeks == 53)).any():
        return dates, Notation.YEAR_ISO_WEEK
    # A fiscal or retail calendar has its 53rd weeks in other years.
    steps = 52 * (years - years[0]) + np.searchsorted(years[weeks == 53], years) + weeks - 1
    dates = _as_dates([iso_week(int(years[0]), 1)]) + steps * np.timedelta64(7, "D")
    return np.where(weeks > 0, dates, np.datetime64("NaT", "s")), Notation.YEAR_WEEK


def _from_spellings(text: Text, date_order: str | None) -> list[Times]:
    parsed = [parse_date(spelling) for spelling in text.spellings]
    orders = [date_order] if date_order else ORDERS
    explained = {order: sum(order in readings for readings in parsed) for order in orders}
    doubtful = any(0 < len(readings) < 3 or len(set(readings.values())) > 1 for readings in parsed)
    found: list[Times] = []
    for order in orders if doubtful else orders[:1]:
        if explained[order] < max(explained.values()):
            continue
        moments = [readings.get(order) for readings in parsed]
        local = _as_dates(moment and moment.local for moment in moments)
        offsets = np.array([moment.offset // _TICK if moment else 0 for moment in moments], "timedelta64[us]")
        dates = on_one_clock(local, local - offsets)
        times = _ranked(dates, ~np.isnat(dates), text.codes, Notation(order) if doubtful else None, order)
        if not any(_same(times, other) for other in found):
            found.append(times)
    return found


def _same(first: Times, second: Times) -> bool:
    return np.array_equal(first.distinct, second.distinct) and np.array_equal(first.ranks, second.ranks)


def settle_order(readings: Sequence[Times], column: Column, header: str) -> Times:
    """The one reading that is evenly spaced, or else the one without gaps."""
    if len(readings) == 1:
        return readings[0]
    even = [times for times in readings if times.spacing.is_even]
    unbroken = [times for times in even if times.spacing.regularity == 1]
    for survivors in (even, unbroken):
        if len(survivors) == 1:
            return survivors[0]
    survivors = unbroken or even or list(readings)
    first, second = survivors[:2]
    row = int(np.argmax((first.distinct[first.ranks] != second.distinct[second.ranks]) & (first.ranks >= 0)))
    meanings = {times.order: times.show(times.ranks[row]) for times in survivors}
    raise AmbiguousDateError(header, cell_at(column, row), meanings)
