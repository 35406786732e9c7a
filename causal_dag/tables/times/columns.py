"""The one parser of columns of times, for series, events and logs alike."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

import numpy as np

from causal_dag.tables.cells import DAY, PREVIEW_ROWS, Array, Column, Text, as_text, cell_at, spell
from causal_dag.tables.errors import AmbiguousDateError
from causal_dag.tables.times.headers import speaks_of_weeks
from causal_dag.tables.times.readings import CUT_WEEKS, DATES, NO_DATE, Notation, Times, rank
from causal_dag.tables.times.spellings import (
    ORDERS,
    UNIX_SECONDS,
    names_a_week,
    parse_date,
    year_and_part,
)
from causal_dag.tables.times.weeks import week_dates, with_week_years

SECOND = 1_000_000
_EPOCH = datetime(1970, 1, 1)
_TICK = timedelta(microseconds=1)
_EXCEL_1970 = 25_569
_EXCEL_DAYS = (32_874, 54_790)  # 1990 to 2050.
_PACKED = {
    Notation.YEAR_MONTH_DAY: 8,
    Notation.WITH_HOUR: 10,
    Notation.WITH_MINUTE: 12,
    Notation.WITH_SECOND: 14,
}
_WEEKS = (Notation.YEAR_ISO_WEEK, Notation.YEAR_WEEK, *CUT_WEEKS)
_COUNT = re.compile(
    r"(?i:(?:week|wk|w|woche|semaine|semana|day|month|period|p|t)[ _]?)?(-?[0-9]{1,19})(?:[.,]([0-9]*))?"
)
_ISO_WEEK = re.compile(r"\d{4}-?W\d\d")
_MONTH_AND_NUMBER = re.compile(r"\d\d?\W*[^\W\d]{3,}\.?|[^\W\d]{3,}\W*\d\d?")
_PAST_THE_HOUR = r"(?P<hour>\D\d\d?:)(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?"


def possible_times(
    column: Column,
    header: str,
    date_order: str | None,
    zone: str | None = None,
    notation: Notation | None = None,
) -> list[Times]:
    """Every different reading of a column that explains as many of its cells as any other.

    ``zone`` is that of a column that is stored in UTC. ``notation`` says what numbers stand for, where
    earlier rows have settled it.
    """
    if not isinstance(column, Text):
        return [
            _from_stored(column, zone) if column.dtype.kind == "M" else from_numbers(column, header, notation)
        ]
    top = [spelling for spelling in column.spellings[:PREVIEW_ROWS] if spelling]
    if 2 * sum(not np.isnan(as_number(spelling)) for spelling in top) > len(top):
        return [_from_spelt_numbers(column, top, header, notation)]
    readings = _from_spellings(column, date_order)
    # Jan-24 is a month only if the months follow each other. Otherwise 24 is the day.
    if 2 * sum(bool(_MONTH_AND_NUMBER.fullmatch(spelling)) for spelling in top) > len(top):
        spacing = readings[0].spacing
        if spacing.regularity < 0.5 or spacing.name not in ("month", "quarter", "period"):
            return [Times(np.full(len(column), NO_DATE))]
    return readings


def read_times(
    column: Column,
    header: str,
    date_order: str | None,
    zone: str | None = None,
    notation: Notation | None = None,
) -> Times:
    return settle_order(possible_times(column, header, date_order, zone, notation), column, header)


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
    first, second = (times.by_row(times.values) for times in survivors[:2])
    row = int(np.argmax((first != second) & ~np.isnat(first)))
    meanings = {times.orders[0]: spell(times.by_row(times.values)[row].item()) for times in survivors}
    raise AmbiguousDateError(header, cell_at(column, row), meanings)


# Times that are stored as such.


def _from_stored(universal: Array, zone: str | None) -> Times:
    if zone is None:
        return Times(universal)
    import pyarrow as pa
    from pyarrow.compute import local_timestamp

    from causal_dag.tables.sources.arrow import from_numpy, to_numpy

    known = np.where(np.isnat(universal), 0, universal.view(np.int64))
    local = to_numpy(local_timestamp(from_numpy(known, pa.timestamp("us", zone))).cast(pa.int64()))
    offsets = (local - known).view("timedelta64[us]")
    return Times(universal + offsets, offsets=offsets, zone=zone)


# Numbers: a counter, or dates in one of several notations.


def as_number(spelling: str) -> float:
    if match := _COUNT.fullmatch(spelling):
        return float(f"{match[1]}.{match[2] or 0}")
    return year_and_part(spelling) or np.nan


def _from_spelt_numbers(text: Text, top: Sequence[str], header: str, notation: Notation | None) -> Times:
    """``top`` holds the first spellings."""
    if 2 * sum(map(bool, map(year_and_part, top))) <= len(top) or notation is Notation.COUNTER:
        counts = [
            as_number(spelling) if _COUNT.fullmatch(spelling) else np.nan for spelling in text.spellings
        ]
        return from_numbers(np.array(counts, float), header, notation, text.codes)
    numbers = np.array([year_and_part(spelling) or np.nan for spelling in text.spellings], float)
    calendar = None
    if weeks := list(filter(names_a_week, top)):
        header = "week"
        if "fy" in weeks[0].casefold():
            calendar = Notation.YEAR_WEEK
        elif _ISO_WEEK.fullmatch(weeks[0]):
            calendar = Notation.YEAR_ISO_WEEK
    return from_numbers(numbers, header, notation, text.codes, calendar)


def from_numbers(
    numbers: Array,
    header: str,
    notation: Notation | None,
    codes: Array | None = None,
    calendar: Notation | None = None,
) -> Times:
    known = numbers[np.isfinite(numbers)]
    notation = notation or _notation(known, header)
    if notation is Notation.EXCEL_DAYS:
        dates = _since_1970(np.round((numbers - _EXCEL_1970) * 86_400.0), 1)
    elif notation is Notation.UNIX_TIME:
        dates = _since_1970(numbers, _ticks_per_second(known) or 1)
        return Times(dates, codes, notation, offsets=np.zeros(len(dates), "timedelta64[us]"), zone=UTC)
    elif notation in _PACKED:
        dates = _unpacked(numbers, _PACKED[notation])
    elif notation is Notation.YEAR_MONTH:
        dates = _unpacked(100 * numbers + 1, 8)
    elif notation in _WEEKS and len(known):
        return _from_weeks(numbers, codes, calendar)
    else:
        return Times(
            numbers if numbers.dtype.kind in "if" else numbers.astype(np.int64), codes, Notation.COUNTER
        )
    return Times(dates, codes, notation)


def _notation(numbers: Array, header: str) -> Notation:
    """Long numbers go by the majority, so that a slip is refused. Short ones might count, so all must fit."""
    if not len(numbers) or (high := numbers.max()) < _EXCEL_DAYS[0]:
        return Notation.COUNTER
    low = numbers.min()
    if low >= _EXCEL_DAYS[0] and high < _EXCEL_DAYS[1]:
        return Notation.EXCEL_DAYS
    if low >= 1900_00 and high <= 2199_54 and (parts := numbers % 100).max() <= 54 and not (parts % 1).any():
        is_month = parts.min() >= 1 and parts.max() <= 12 and not speaks_of_weeks(header)
        return Notation.YEAR_MONTH if is_month else Notation.YEAR_WEEK
    sample = numbers[:: 1 + len(numbers) // PREVIEW_ROWS]
    for notation, digits in _PACKED.items():
        if np.mean(np.isnat(_unpacked(sample, digits))) < 0.5:
            return notation
    return Notation.UNIX_TIME if _ticks_per_second(sample) else Notation.COUNTER


def _ticks_per_second(numbers: Array) -> int | None:
    middle = np.median(numbers[:PREVIEW_ROWS]) if len(numbers) else 0
    return next(
        (n for n in (1, 10**3, 10**6, 10**9) if UNIX_SECONDS[0] <= middle / n <= UNIX_SECONDS[1]), None
    )


def _since_1970(ticks: Array, per_second: int) -> Array:
    seconds = ticks / per_second
    plausible = (seconds >= UNIX_SECONDS[0] / 2) & (seconds <= UNIX_SECONDS[1])
    ticks = np.where(plausible, ticks, 0)
    microseconds = (ticks + 500) // 1000 if per_second > SECOND else np.round(ticks * (SECOND // per_second))
    return np.where(plausible, microseconds.astype(np.int64).view(DATES), NO_DATE)


def _unpacked(numbers: Array, digits: int) -> Array:
    """From digits such as 20240131, which may go on to the hour, the minute and the second."""
    # Ten digits that start with 19 are a Unix time.
    valid = (numbers >= (2000 if digits == 10 else 1900) * 10 ** (digits - 4)) & (
        numbers < 2200 * 10 ** (digits - 4)
    )
    valid &= numbers == np.floor(numbers)
    full = np.where(valid, numbers, 0).astype(np.int64) * 10 ** (14 - digits)
    month, day, hour, minute, second = (full // 10**power % 100 for power in (8, 6, 4, 2, 0))
    months = ((full // 10**10 - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype(DATES) + (day - 1) * DAY + (3600 * hour + 60 * minute + second) * SECOND
    valid &= (month >= 1) & (month <= 12) & (hour < 24) & (minute < 60) & (second < 60)
    return np.where(valid & (dates.astype("datetime64[M]") == months), dates, NO_DATE)


def _from_weeks(numbers: Array, codes: Array | None, calendar: Notation | None) -> Times:
    numbers = with_week_years(numbers if codes is None else numbers[codes])
    valid = np.isfinite(numbers)
    distinct, ranks = rank(np.where(valid, numbers, 0).astype(np.int64), valid)
    dated = week_dates(*np.divmod(distinct, 100), calendar)
    first, *others = (
        # Rank -1 finds the last item, which is no time.
        replace(
            times,
            values=np.append(times.values, NO_DATE),
            days=None if times.days is None else np.append(times.days, np.nan),
            codes=ranks,
        )
        for times in (dated, *dated.other_calendars)
    )
    return replace(first, other_calendars=tuple(others))


# Text.


def _from_spellings(text: Text, date_order: str | None) -> list[Times]:
    hours, past_the_hour = _split_at_the_hour(text.spellings)
    parsed = [parse_date(spelling) for spelling in hours.spellings]
    orders = [date_order] if date_order else ORDERS
    explained = {order: sum(order in readings for readings in parsed) for order in orders}
    doubtful = any(0 < len(readings) < 3 or len(set(readings.values())) > 1 for readings in parsed)
    by_meaning: dict[tuple[Any, ...], list[str]] = {}
    for order in orders:
        if explained[order] == max(explained.values()):
            by_meaning.setdefault(tuple(readings.get(order) for readings in parsed), []).append(order)
    found = []
    for moments, fitting in by_meaning.items():
        local = _ticks(at and at.local - _EPOCH for at in moments).view(DATES)
        times = Times(
            local[hours.codes] + past_the_hour,
            text.codes,
            Notation(fitting[0]) if doubtful else None,
            tuple(fitting),
        )
        if not np.isnat(offsets := _ticks(at and at.offset for at in moments)[hours.codes]).all():
            usual = np.quantile(offsets[~np.isnat(offsets)].view(np.int64), 0.5, method="lower")
            times = replace(times, offsets=offsets, zone=timezone(int(usual) * _TICK))
        if any(at and at.last_day for at in moments):
            days = [
                (at.last_day.date() - at.local.date()).days + 1 if at and at.last_day else np.nan
                for at in moments
            ]
            times = replace(times, days=np.array(days, float)[hours.codes])
        found.append(times)
    return found


def _ticks(spans: Iterable[timedelta | None]) -> Array:
    """NumPy's own conversion of such objects is several times slower."""
    nothing = NO_DATE.astype(np.int64)
    return np.array([nothing if span is None else span // _TICK for span in spans], np.int64).view(
        "timedelta64[us]"
    )


def _split_at_the_hour(spellings: Sequence[str]) -> tuple[Text, Array]:
    """In a log nearly every cell differs, but there are few hours to parse. Also gives the time since."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from causal_dag.tables.sources.arrow import from_arrow, from_strings

    def distinct(cells: Any) -> Text:
        return as_text(from_arrow(pa.chunked_array([cells])))

    cells = from_strings(spellings)
    _, *parts = map(distinct, pc.extract_regex(cells, _PAST_THE_HOUR).flatten())
    minute, second = (
        np.array([float(n.replace(",", ".") or 0) for n in part.spellings])[part.codes] for part in parts
    )
    hours = pc.replace_substring_regex(cells, _PAST_THE_HOUR, r"\100", max_replacements=1)
    return distinct(hours), np.round((60 * minute + second) * SECOND).astype("timedelta64[us]")
