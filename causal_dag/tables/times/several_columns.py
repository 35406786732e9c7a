"""A time in several columns: a year and a week or month; a year, month and day; a date and an hour."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from causal_dag.tables.cells import DAY, Array, Column, Source, Text, as_text
from causal_dag.tables.times.columns import SECOND, as_number, from_numbers, read_times
from causal_dag.tables.times.headers import (
    names_days,
    names_hours,
    names_months,
    names_part_of_a_year,
    names_time,
    names_years,
    speaks_of_weeks,
)
from causal_dag.tables.times.readings import Notation, Times
from causal_dag.tables.times.spellings import month_number

_FISCAL_YEAR = re.compile(r"(?i)^fy ?(?:20)?(\d\d)$")
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3])(?::([0-5]\d)(?::([0-5]\d))?(?: - [\d:]+)?)?")


def completing_columns(source: Source, times: Collection[int]) -> list[int]:
    """The columns that may hold the rest of the time in one of ``times``."""
    found = []
    for position in times:
        found += _with_header(source, position, names_part_of_a_year, names_years)
        found += _with_header(source, position, names_days, names_years, names_months)
        found += _with_header(source, position, _names_dates, names_hours)
    return list(dict.fromkeys(found))


def completed_times(
    position: int, columns: Mapping[int, Column], source: Source, date_order: str | None
) -> Times | None:
    """None unless other columns complete this one."""
    header = source.headers[position]
    column = columns[position]
    if not columns.keys() >= {*completing_columns(source, [position])}:
        return None
    times = None
    if others := _with_header(source, position, names_part_of_a_year, names_years):
        times = _within_years(column, columns[others[0]], header)
    elif others := _with_header(source, position, names_days, names_years, names_months):
        times = _within_months(column, *(columns[at] for at in others))
    if not times and (others := _with_header(source, position, _names_dates, names_hours)):
        times = _with_hours(column, columns[others[0]], header, date_order)
    return times and replace(times, completed_by=tuple(source.headers[at] for at in others))


def _names_dates(header: str) -> bool:
    return names_time(header) and not (names_part_of_a_year(header) or names_years(header))


def _with_header(
    source: Source, position: int, own: Callable[[str], bool], *others: Callable[[str], bool]
) -> list[int]:
    """If the column's header is of the kind ``own``, the one column of each of the other kinds."""
    headers = source.headers
    if not own(headers[position]):
        return []
    found = [[at for at, header in enumerate(headers) if at != position and kind(header)] for kind in others]
    return [each[0] for each in found] if all(len(each) == 1 for each in found) else []


def _numbers(cells: Column, most: int) -> Array | None:
    """Each row's year, month, week or day. None if one is over ``most``."""
    if not isinstance(cells, Text) and cells.dtype.kind == "M":
        return None
    text = as_text(cells)
    spelt = (_FISCAL_YEAR.sub(r"20\1", spelling) for spelling in text.spellings)
    numbers = np.array([month_number(spelling) or as_number(spelling) for spelling in spelt])[text.codes]
    return None if (numbers > most).any() else numbers


def _within_years(column: Column, years: Column, header: str) -> Times | None:
    year = _numbers(years, 2199)
    part = _numbers(column, 54)
    if year is None or part is None:
        return None
    is_week = speaks_of_weeks(header)
    times = from_numbers(100 * (year if is_week else _calendar_years(year, part)) + part, header, None)
    # A count that runs on across the turn of a year would seem to skip a year there.
    if not times.are_dates or (np.diff(times.distinct) > np.timedelta64(366, "D")).any():
        return None
    return times if is_week or times.notation is Notation.YEAR_MONTH else None


def _calendar_years(years: Array, months: Array) -> Array:
    """The rows' order shows the month in which a fiscal year turns. It is named for the year of its end."""
    steps = np.diff(months)
    turns = (np.abs(steps) == 1) & (np.diff(years) == steps)
    first_months = np.unique(np.maximum(months[1:], months[:-1])[turns])
    passes_new_year = ((np.abs(steps) == 11) & (np.diff(years) == 0)).any()
    turns_at_new_year = ((np.abs(steps) == 11) & (np.diff(years) == -np.sign(steps))).any()
    if len(first_months) != 1 or not passes_new_year or turns_at_new_year:
        return years
    return np.asarray(years - (months >= first_months[0]))


def _within_months(days: Column, years: Column, months: Column) -> Times | None:
    year = _numbers(years, 2199)
    month = _numbers(months, 12)
    day = _numbers(days, 31)
    if year is None or month is None or day is None:
        return None
    times = from_numbers(10_000 * year + 100 * month + day, "", Notation.YEAR_MONTH_DAY)
    return times if len(times.distinct) else None


def _with_hours(dates: Column, hours: Column, header: str, date_order: str | None) -> Times | None:
    """Only where they make a series, which the times of day in a log do not."""
    if not isinstance(hours, Text) and hours.dtype.kind == "M":
        return None
    text = as_text(hours)
    clocks = [_TIME_OF_DAY.fullmatch(spelling) for spelling in text.spellings]
    seconds = np.array([np.dot([*map(int, at.groups("0"))], (3600, 60, 1)) if at else -1 for at in clocks])
    if np.count_nonzero(seconds >= 0) < 2:
        return None
    days = read_times(dates, header, date_order)
    if not days.are_dates or (days.distinct.view(np.int64) % DAY).any():
        return None
    since_midnight = seconds[text.codes]
    if ((since_midnight < 0) & (days.ranks >= 0)).any():
        return None
    times = Times(days.by_row(days.values) + SECOND * since_midnight, orders=days.orders)
    is_series = len(times.distinct) > len(days.distinct) and times.spacing.regularity >= 0.8
    return times if is_series else None
