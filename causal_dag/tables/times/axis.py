"""Decide which column, if any, is time, and put the rows in its order."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing
from causal_dag.tables.cells import Array, Column, Source, Text, quoted
from causal_dag.tables.errors import AxisError
from causal_dag.tables.headers import header_key
from causal_dag.tables.labels import Labels, read_labels
from causal_dag.tables.times.columns import (
    WEEK_WORDS,
    Notation,
    Times,
    possible_times,
    settle_order,
    within_years,
)
from causal_dag.tables.times.spacing import one_step
from causal_dag.tables.times.spellings import parse_date
from causal_dag.tables.totals import label_columns

_MONTH_WORDS = "month|monat|mois|mes"
_YEAR_WORDS = "year|yr|jahr|année|año|ano|anno|jaar"
_TIME_WORDS = f"date|datum|fecha|day|quarter|period|time|{WEEK_WORDS}|{_MONTH_WORDS}|{_YEAR_WORDS}"
_HEADER = (
    r"(?:(?:iso|year|date|fiscal|calendar|kalender)_?)?(?:{})"
    r"(?:_?(?:id|key|index|no|num|number|of_year|start|starting|end|ending|range))?(?:_date)?"
)
_TIME_HEADER = re.compile(_HEADER.format(_TIME_WORDS))
_YEAR_HEADER = re.compile(_HEADER.format(_YEAR_WORDS))
_PART_OF_A_YEAR = re.compile(_HEADER.format(f"{WEEK_WORDS}|{_MONTH_WORDS}"))
# Under a header such as report_date, numbers are times only if they spell dates, as 20240131 does.
_HINT_OF_TIME = re.compile(rf"(?:^|[\W_])(?:{_TIME_WORDS}|dt|ds|data|yyyymm(?:dd)?)(?:$|[\W_])|date$")
_PLAIN_NUMBER = re.compile(r"-?\d*[.,]?\d*")
_FEWEST_TIMES = 3  # Any two are evenly spaced.


@dataclass(frozen=True)
class TimeAxis:
    position: int
    header: str
    times: Times
    detected: bool = False


def may_be_time(source: Source, position: int) -> bool:
    """A quick look at the top of a column. Whole numbers need a header that says they are times."""
    key = header_key(source.headers[position])
    if _TIME_HEADER.fullmatch(key) or _HINT_OF_TIME.search(key):
        return True
    top = source.preview(position)
    if isinstance(top, Text):
        return any(parse_date(cell) for cell in top.spellings[:10] if not _PLAIN_NUMBER.fullmatch(cell))
    return top is not None and top.dtype.kind == "M"


def year_columns(source: Source, times: Collection[int]) -> list[int]:
    """The column of years that would complete one of ``times``, if that counts weeks or months."""
    keys = [header_key(header) for header in source.headers]
    years = [position for position, key in enumerate(keys) if _YEAR_HEADER.fullmatch(key)]
    return years if len(years) == 1 and any(_PART_OF_A_YEAR.fullmatch(keys[p]) for p in times) else []


def _with_years(position: int, columns: Mapping[int, Column], source: Source) -> Times | None:
    """Weeks or months that start again each year, dated by the column of years beside them."""
    header = source.headers[position]
    for other in year_columns(source, [position]):
        if other in columns and (times := within_years(columns[position], columns[other], header)):
            return replace(times, year_column=source.headers[other])
    return None


def named_axis(
    position: int, columns: Mapping[int, Column], source: Source, date_order: str | None
) -> TimeAxis:
    column = columns[position]
    header = source.headers[position]
    times = _with_years(position, columns, source)
    return TimeAxis(
        position, header, times or settle_order(possible_times(column, header, date_order), column, header)
    )


def detect_axis(
    candidates: Mapping[int, Column],
    source: Source,
    unit: Labels | None,
    date_order: str | None,
    notes: list[Note],
) -> TimeAxis | None:
    """The evenly spaced date column of a table that names none."""
    axes = []
    completed = []
    uneven = []
    unreadable = []
    for position, column in candidates.items():
        header = source.headers[position]
        times = _with_years(position, candidates, source)
        if times and times.spacing.is_even:
            completed.append(TimeAxis(position, header, times, detected=True))
        plain = _TIME_HEADER.fullmatch(header_key(header))
        readings = [
            times
            for times in possible_times(column, header, date_order)
            if len(times.distinct) >= _FEWEST_TIMES
            and 2 * np.count_nonzero(times.ranks >= 0) > len(column)
            and (plain or (times.are_dates and times.notation is not Notation.EXCEL_DAYS))
        ]
        # A series with a few stray dates is still a series: it is refused later, not taken as independent.
        if any(times.spacing.is_even or times.spacing.regularity >= 0.8 for times in readings):
            axes.append(TimeAxis(position, header, settle_order(readings, column, header), detected=True))
        elif readings and readings[0].are_dates:
            uneven.append(header)
        elif not readings and (example := _unread_time(header, column)):
            unreadable.append(
                f"Column '{header}' looks like the time, but {example} cannot be read as a date."
            )
    dated = [axis for axis in axes if axis.times.are_dates]
    if len(axes) == len(dated) == 1:
        return axes[0]
    unrepeated = [axis for axis in axes if not repeats(axis.times, unit)]
    if completed and not dated:
        finest = max(completed, key=lambda axis: len(axis.times.distinct))
        if not unrepeated or not repeats(finest.times, unit):
            return finest
    # A counter that repeats, such as the month of the year, is an ordinary column.
    best = [axis for axis in unrepeated if axis.times.are_dates] or unrepeated
    if any(not np.array_equal(axis.times.ranks, best[0].times.ranks) for axis in best[1:]):
        raise AxisError.offering(
            f"More than one column could be the time: {listing(repr(axis.header) for axis in best)}.",
            f"Name one with {flag('time')}",
            _or_independent("the rows"),
        )
    if best or dated:
        return max(best or dated, key=lambda axis: len(axis.times.distinct))
    if unreadable:
        raise AxisError.offering(unreadable[0], "Write dates like 2024-01-31", _or_independent("the rows"))
    if uneven:
        notes.append(Note("tables.uneven_dates", columns=tuple(uneven)))
    return None


def _or_independent(rows: str) -> str:
    return f", or give {flag('time', 'none')} to take {rows} as independent"


def _unread_time(header: str, column: Column) -> str | None:
    """A cell of a column that is headed like a time and full of digits, yet in no spelling that we know."""
    if not isinstance(column, Text) or not _TIME_HEADER.fullmatch(header_key(header)):
        return None
    cells = [
        cell for cell in column.spellings if re.search(r"\d", cell) and not _PLAIN_NUMBER.fullmatch(cell)
    ]
    return quoted(min(cells)) if len(cells) >= _FEWEST_TIMES and 2 * len(cells) > len(column) else None


def repeats(times: Times, unit: Labels | None) -> bool:
    dated = times.ranks >= 0
    if unit is None:
        return int(np.count_nonzero(dated)) > len(times.distinct)
    keys = np.sort((unit.codes * len(times.distinct) + times.ranks)[dated])
    return bool((keys[1:] == keys[:-1]).any())


def time_order(axis: TimeAxis, unit: Labels | None, rows: Array | None, source: Source) -> Array | None:
    """``rows`` by unit and then by time. None stands for every row, as it is."""
    times = axis.times
    keys = times.ranks if unit is None else unit.codes * len(times.distinct) + times.ranks
    if rows is not None:
        keys = keys[rows]
    if not (keys[1:] > keys[:-1]).all():
        order = _argsort(keys)
        rows = order if rows is None else rows[order]
        keys = keys[order]
        if (repeated := np.flatnonzero(keys[1:] == keys[:-1])).size:
            first, second = rows[repeated[0] : repeated[0] + 2].tolist()
            hint = "" if unit else _likely_unit(times, rows, source)
            within = "" if unit is None else f" for '{unit.names[unit.codes[first]]}'"
            name_unit = f"name the column that tells the series apart with {flag('unit')}{hint}"
            raise AxisError(
                f"Column '{axis.header}' has repeated dates: {times.show(times.ranks[first])} "
                f"appears{within} in {source.place(first)} and {source.place(second)} "
                f"({counted(repeated.size, 'repeat')} in all).",
                f"Keep one row for each period, {name_unit}{_or_independent('the rows')}.",
                repair_keeping_axis=f"Keep one row for each period, or {name_unit}.",
            )
    if (first_uneven := times.spacing.first_uneven) is not None:
        place = source.place(int(np.argmax(times.ranks == first_uneven)))
        raise AxisError.offering(
            f"Column '{axis.header}' is not evenly spaced: the usual step is {one_step(times.spacing.name)}, "
            f"but {times.show(first_uneven)} in {place} follows {times.show(first_uneven - 1)}.",
            "Correct the date, add the rows up by period",
            _or_independent("them"),
        )
    return rows


def _likely_unit(times: Times, rows: Array, source: Source) -> str:
    """For a message: the first column of a few labels within which no date repeats."""
    dated = Times(times.distinct, times.ranks[rows])
    for position in label_columns(source):
        labels = read_labels(source.read([position], [position])[position], source, position, [])
        if (
            2 * len(labels.names) <= len(rows)
            and labels.codes[rows].min() >= 0
            and not repeats(dated, replace(labels, codes=labels.codes[rows]))
        ):
            return f" ('{source.headers[position]}' does)"
    return ""


def _argsort(keys: Array) -> Array:
    if (span := int(keys.max()) + 1) <= 2 * len(keys):  # A full panel: each row can go straight to its slot.
        slots = np.full(span, -1)
        slots[keys] = np.arange(len(keys))
        order = slots if span == len(keys) and slots.min() >= 0 else slots[slots >= 0]
        if len(order) == len(keys):
            return order
    return np.argsort(keys, kind="stable")


def axis_notes(axis: TimeAxis, period: Array, unit: Array | None) -> list[Note]:
    times = axis.times
    column = axis.header
    earliest = times.show(0)
    notes = []
    if axis.detected:
        notes.append(Note("tables.detected_time", column=column, spacing=times.spacing.name))
    if times.year_column is not None:
        notes.append(
            Note("tables.years_from_column", column=column, year_column=times.year_column, earliest=earliest)
        )
    elif times.notation is not None:
        notes.append(Note("tables.date_notation", column=column, notation=times.notation, earliest=earliest))
    if times.spacing.rounded:
        notes.append(Note("tables.rounded_dates", column=column, spacing=times.spacing.name))
    if unit is None and period[-1] == len(period) - 1:
        return notes
    jumps = period[1:] - period[:-1]
    gaps = jumps[jumps > 1 if unit is None else (jumps > 1) & (unit[1:] == unit[:-1])]
    if gaps.size:
        notes.append(Note("tables.gaps", gaps=gaps.size, missing_periods=int(gaps.sum()) - gaps.size))
    return notes
