"""Date the weeks that are given as a year and a number, under each calendar that has all of them.

ISO and fiscal years are made of whole weeks. Google Analytics, Excel's WEEKNUM and strftime's %U and %W cut
the week that holds New Year in two, and number the second part 1 or 0. R's lubridate counts from
1 January, which leaves a day or two for week 53.
"""

from dataclasses import replace

import numpy as np

from causal_dag.tables.cells import Array
from causal_dag.tables.times.readings import DATES, NO_DATE, Notation, Times

_SUNDAY = 3  # In days after 1 January 1970.
_MONDAY = 4
_FEWEST_YEARS_BETWEEN_LONG_ONES = 5  # A year of 53 whole weeks comes every five or six.


def week_dates(years: Array, weeks: Array, calendar: Notation | None = None) -> Times:
    """The pairs are sorted and distinct. ``calendar`` is the one that their spelling implies, if any."""
    iso = _iso(years, weeks)
    fiscal = _fiscal(years, weeks)
    whole = [iso, fiscal] if calendar is not Notation.YEAR_WEEK else [fiscal]
    if calendar is Notation.YEAR_ISO_WEEK and not np.isnat(iso.values).any():
        return iso
    if (np.diff(years[weeks == 53]) < _FEWEST_YEARS_BETWEEN_LONG_ONES).any():
        whole = []
    cut = [
        _cut(years, weeks, first_day, from_zero=bool((weeks == 0).any()), notation=notation)
        for first_day, notation in ((_SUNDAY, Notation.SUNDAY_WEEK), (_MONDAY, Notation.MONDAY_WEEK))
    ]
    cut.append(_cut(years, weeks, _new_year(years), from_zero=False, notation=Notation.NEW_YEAR_WEEK))
    fitting = [times for times in (*whole, *cut) if not np.isnat(times.values).any()]
    if not fitting:
        return fiscal
    fewest_gaps = min(map(_gaps, fitting))
    first, *others = (times for times in fitting if _gaps(times) == fewest_gaps)
    return replace(first, other_calendars=tuple(times for times in others if times.days is not None))


def with_week_years(numbers: Array) -> Array:
    """Rows' yyyyww, mended where an ISO week was joined to the calendar year of one of its days.

    30 December 2024 is in week 1, and so gives 202401 in a row between 202452 and 202502.
    """
    starts = np.flatnonzero(np.diff(numbers, prepend=np.nan) != 0)
    runs = numbers[starts]
    around = np.concatenate([[np.nan], runs, [np.nan]])
    low, high = np.sort([around[:-2], around[2:]], axis=0)
    weeks = runs % 100
    is_early = (weeks == 1) & (low == runs + 51) & np.isin(high - runs, (100, 101))
    is_late = (weeks >= 52) & (high == runs - weeks + 1) & np.isin(runs - low, (100, 101))
    years = is_early.astype(int) - is_late
    return np.asarray(numbers + 100 * np.repeat(years, np.diff(starts, append=len(numbers))))


def _gaps(times: Times) -> int:
    jumps = np.diff(times.values) / np.timedelta64(1, "D")
    return int(np.count_nonzero(jumps != (7 if times.days is None else times.days[:-1])))


def _new_year(years: Array) -> Array:
    """In days after 1 January 1970."""
    return np.asarray((years - 1970).astype("datetime64[Y]").astype("datetime64[D]").view(np.int64))


def _dates(days: Array, valid: Array) -> Array:
    return np.where(valid, days.astype("datetime64[D]").astype(DATES), NO_DATE)


def _iso_start(years: Array) -> Array:
    fourth = _new_year(years) + 3
    return np.asarray(fourth - (fourth - _MONDAY) % 7)


def _iso(years: Array, weeks: Array) -> Times:
    days = _iso_start(years) + 7 * (weeks - 1)
    return Times(_dates(days, (weeks > 0) & (days < _iso_start(years + 1))), notation=Notation.YEAR_ISO_WEEK)


def _fiscal(years: Array, weeks: Array) -> Times:
    """A year has 52 weeks, unless the table shows its 53rd."""
    steps = 52 * (years - years[0]) + np.searchsorted(years[weeks == 53], years) + weeks - 1
    return Times(
        _dates(_iso_start(years[:1]) + 7 * steps, (weeks > 0) & (weeks <= 53)), notation=Notation.YEAR_WEEK
    )


def _cut(years: Array, weeks: Array, first_day: int | Array, from_zero: bool, notation: Notation) -> Times:
    new_year = _new_year(years)
    week_one = new_year + (first_day - new_year) % 7 if from_zero else new_year - (new_year - first_day) % 7
    opening = week_one + 7 * (weeks - 1)
    start = np.maximum(opening, new_year)
    days = np.minimum(opening + 7, _new_year(years + 1)) - start
    return Times(_dates(start, days > 0), notation=notation, days=days.astype(float))
