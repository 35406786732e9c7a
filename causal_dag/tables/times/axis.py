"""Decide which column, if any, is time, and put the rows in its order."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing
from causal_dag.tables.cells import Array, Column, Source, Text, empty_cells, quoted
from causal_dag.tables.errors import AxisError
from causal_dag.tables.labels import Labels, read_labels
from causal_dag.tables.times.clock_changes import is_repeated_hour, on_a_steady_clock
from causal_dag.tables.times.columns import possible_times, read_times, settle_order
from causal_dag.tables.times.headers import (
    ends_periods,
    hints_at_time,
    names_time,
    numbers_periods,
    starts_periods,
)
from causal_dag.tables.times.parts import days_from_dates, summary_rows
from causal_dag.tables.times.readings import Notation, Times
from causal_dag.tables.times.several_columns import completed_times
from causal_dag.tables.times.spacing import one_step
from causal_dag.tables.times.spellings import parse_date

_PLAIN_NUMBER = re.compile(r"-?\d*[.,]?\d*")
_FEWEST_TIMES = 3  # Any two are evenly spaced.
_FEWEST_EXCEL_DAYS = 12
_ROWS_A_DATE_IN_A_PANEL = 1.5  # With fewer, dates repeat by mistake, and no column names series.


@dataclass(frozen=True)
class TimeAxis:
    position: int
    header: str
    times: Times
    detected: bool = False


def may_be_time(source: Source, position: int) -> bool:
    """A quick look at the top of a column. Whole numbers need a header that says they are times."""
    header = source.headers[position]
    if hints_at_time(header) or starts_periods(header) or ends_periods(header):
        return True
    top = source.preview(position)
    if isinstance(top, Text):
        return any(parse_date(cell) for cell in top.spellings[:10] if not _PLAIN_NUMBER.fullmatch(cell))
    return top is not None and top.dtype.kind == "M"


def find_axis(
    named: int | None,
    columns: Mapping[int, Column],
    source: Source,
    unit: Labels | None,
    date_order: str | None,
    notes: list[Note],
    may_repeat: bool = False,
) -> TimeAxis | None:
    """``columns`` are the candidates, or the ``named`` one, with their years. A counter that repeats is a
    time only if it ``may_repeat``."""
    if named is None:
        axis = _detect_axis(columns, source, unit, date_order, notes, may_repeat)
    else:
        header = source.headers[named]
        times = completed_times(named, columns, source, date_order)
        axis = TimeAxis(
            named, header, times or read_times(columns[named], header, date_order, source.time_zone(named))
        )
    if axis is not None and (summary := summary_rows(axis.times, source)).any():
        axis = replace(axis, times=axis.times.without(summary))
    if axis is not None and (steady := on_a_steady_clock(axis.times, None if unit is None else unit.codes)):
        notes.append(Note("tables.clock_changes", column=axis.header))
        return replace(axis, times=steady)
    return axis


def _detect_axis(
    candidates: Mapping[int, Column],
    source: Source,
    unit: Labels | None,
    date_order: str | None,
    notes: list[Note],
    may_repeat: bool,
) -> TimeAxis | None:
    """The evenly spaced date column of a table that names none."""
    axes = []
    completed = []
    uneven = []
    unreadable = []
    for position, column in candidates.items():
        header = source.headers[position]
        times = completed_times(position, candidates, source, date_order)
        if times and _is_series(times):
            completed.append(TimeAxis(position, header, times, detected=True))
        plain = names_time(header)
        # A pivot table writes a date only in the first of its rows.
        cells = len(column) - (int(empty_cells(column).sum()) if plain else 0)
        readings = [
            times
            for times in possible_times(column, header, date_order, source.time_zone(position))
            if len(times.distinct) >= _FEWEST_TIMES
            and 2 * np.count_nonzero(times.ranks >= 0) > (cells if times.ranks[0] >= 0 else len(column))
            and (plain or are_plainly_dates(times) or (may_repeat and header.casefold() == "t"))
        ]
        if any(map(_is_series, readings)):
            axes.append(TimeAxis(position, header, settle_order(readings, column, header), detected=True))
        elif readings and readings[0].are_dates:
            uneven.append(header)
        elif not readings and (example := _unread_time(header, column)):
            unreadable.append(
                f"Column '{header}' looks like the time, but {example} cannot be read as a date."
            )
    dated = [axis for axis in axes if axis.times.are_dates or numbers_periods(axis.header)]
    if len(axes) == len(dated) == 1 and not completed:
        return axes[0]
    unrepeated = [axis for axis in axes if not repeats(axis.times, unit)]
    if completed:
        finest = max(completed, key=lambda axis: len(axis.times.distinct))
        is_finer = all(len(axis.times.distinct) < len(finest.times.distinct) for axis in dated)
        if is_finer and (not unrepeated or not (dated or repeats(finest.times, unit))):
            return finest
    # A counter that repeats, such as the month of the year, is an ordinary column.
    best = [axis for axis in unrepeated if axis.times.are_dates] or unrepeated
    if any(not np.array_equal(axis.times.ranks, best[0].times.ranks) for axis in best[1:]):
        raise AxisError.offering(
            f"More than one column could be the time: {listing(repr(axis.header) for axis in best)}.",
            f"Name one with {flag('time')}",
            _or_independent("the rows"),
        )
    if found := best or dated or (axes if may_repeat else []):
        # A campaign that stops in the middle of a week adds to the last days, but not to the first.
        starts = [axis for axis in found if starts_periods(axis.header)]
        found = [axis for axis in found if not (starts and ends_periods(axis.header))] or starts
        return max(found, key=lambda axis: len(axis.times.distinct))
    if unreadable:
        raise AxisError.offering(unreadable[0], "Write dates like 2024-01-31", _or_independent("the rows"))
    if uneven:
        notes.append(Note("tables.uneven_dates", columns=tuple(uneven)))
    return None


def are_plainly_dates(times: Times) -> bool:
    """Amounts may fall in the range of Excel's day numbers, but not in a long and even run."""
    if times.notation is Notation.EXCEL_DAYS:
        is_even = times.spacing.regularity >= 0.8 or days_from_dates(times, False) is not None
        return len(times.distinct) >= _FEWEST_EXCEL_DAYS and is_even
    return times.are_dates


def _is_series(times: Times) -> bool:
    """One with a few stray dates still is: it is refused later, and not taken as independent."""
    spacing = times.spacing
    return spacing.is_even or spacing.regularity >= 0.8 or days_from_dates(times, False) is not None


def _or_independent(rows: str) -> str:
    return f", or give {flag('time', 'none')} to take {rows} as independent"


def _unread_time(header: str, column: Column) -> str | None:
    """A cell of a column that is headed like a time and full of digits, yet in no spelling that we know."""
    if not isinstance(column, Text) or not names_time(header):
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


def time_order(
    axis: TimeAxis, unit: Labels | None, rows: Array | None, source: Source, amounts: Collection[int]
) -> Array | None:
    """``rows`` by unit and then by time. None stands for every row, as it is. ``amounts`` name no units."""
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
            within = "" if unit is None else f" for '{unit.names[unit.codes[first]]}'"
            cause = (
                f"Column '{axis.header}' has repeated dates: {times.show(times.ranks[first])} "
                f"appears{within} in {source.place(first)} and {source.place(second)} "
                f"({counted(repeated.size, 'repeat')} in all)."
            )
            remedy = "Keep one row for each period"
            if header := likely_unit(times.ranks, rows, source, amounts):
                remedy += (
                    f", or name the column that tells the series apart with {flag('unit')} ('{header}' does)"
                )
            elif times.are_dates and is_repeated_hour(times.distinct[times.ranks[first]].item()):
                remedy += (
                    ". If daylight saving repeated that hour, write the times in UTC or with their offsets"
                )
            raise AxisError.offering(cause, remedy, _or_independent("the rows"))
    if (first_uneven := times.spacing.first_uneven) is not None:
        place = source.place(int(np.argmax(times.ranks == first_uneven)))
        raise AxisError.offering(
            f"Column '{axis.header}' is not evenly spaced: the usual step is {one_step(times.spacing.name)}, "
            f"but {times.show(first_uneven)} in {place} follows {times.show(first_uneven - 1)}.",
            "Correct the date, add the rows up by period",
            _or_independent("them"),
        )
    return rows


def likely_unit(cells: Array, rows: Array, source: Source, amounts: Collection[int]) -> str | None:
    """For a message: the first column of a few labels within which none of the rows' ``cells`` repeats."""
    cells = cells[rows]
    most = np.bincount(cells).max()
    if len(rows) < _ROWS_A_DATE_IN_A_PANEL * len(np.unique(cells)):
        return None
    others = [
        position for position, header in enumerate(source.headers) if header and position not in amounts
    ]
    for position, column in source.read(others, others).items():
        codes = read_labels(column, source, position, []).codes[rows]
        is_apart = codes.min() >= 0 and len(np.unique(codes * (cells.max() + 1) + cells)) == len(rows)
        if is_apart and len(np.unique(codes)) <= min(2 * most, len(rows) / 2):
            return source.headers[position]
    return None


def _argsort(keys: Array) -> Array:
    if (span := int(keys.max()) + 1) <= 2 * len(keys):  # A full panel: each row can go straight to its slot.
        slots = np.full(span, -1)
        slots[keys] = np.arange(len(keys))
        order = slots if span == len(keys) and slots.min() >= 0 else slots[slots >= 0]
        if len(order) == len(keys):
            return order
    return np.argsort(keys, kind="stable")


def _absent_days(dates: Array) -> tuple[int, ...]:
    """The days of the week that have no rows, from 0 for Monday."""
    weekdays = (dates.astype("datetime64[D]") - np.datetime64("2001-01-01")).view(np.int64) % 7
    return tuple(np.flatnonzero(np.bincount(weekdays, minlength=7) == 0).tolist())


def axis_notes(axis: TimeAxis, period: Array, unit: Array | None) -> list[Note]:
    times = axis.times
    column = axis.header
    earliest = times.show(0)
    notes = []
    if axis.detected:
        notes.append(Note("tables.detected_time", column=column, spacing=times.spacing.name))
    if times.completed_by:
        notes.append(
            Note("tables.completed_times", column=column, others=times.completed_by, earliest=earliest)
        )
    elif times.notation not in (None, Notation.COUNTER):
        notes.append(Note("tables.date_notation", column=column, notation=times.notation, earliest=earliest))
    if times.spacing.rounded:
        notes.append(Note("tables.rounded_dates", column=column, spacing=times.spacing.name))
    if times.spacing.has_closed_times:
        notes.append(Note("tables.closed_times", column=column, absent_days=_absent_days(times.distinct)))
    if unit is None and period[-1] == len(period) - 1:
        return notes
    jumps = period[1:] - period[:-1]
    gaps = jumps[jumps > 1 if unit is None else (jumps > 1) & (unit[1:] == unit[:-1])]
    if gaps.size:
        notes.append(Note("tables.gaps", gaps=gaps.size, missing_periods=int(gaps.sum()) - gaps.size))
    return notes
