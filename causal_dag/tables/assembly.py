"""From the columns that a question needs to a Dataset: interpret, skip, judge, order."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.core.notes import Note, in_words
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.tables.arms import in_no_arm
from causal_dag.tables.cells import Array, Mask, Source, cell_at
from causal_dag.tables.dataset import ROW_WEIGHTS, Dataset
from causal_dag.tables.faults import MissingCells, Role, resolve_missing
from causal_dag.tables.impressions import is_log
from causal_dag.tables.labels import lone_unit_notes, read_labels, refuse_label_id, refuse_number_id
from causal_dag.tables.numbers.columns import holds_labels, read_numbers
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.sameness import is_nearly_one_for_each, is_one_for_each
from causal_dag.tables.times import parts
from causal_dag.tables.times.axis import (
    TimeAxis,
    axis_notes,
    find_axis,
    may_be_time,
    repeats,
    time_order,
)
from causal_dag.tables.times.headers import speaks_of_weeks_or_months
from causal_dag.tables.times.readings import CUT_WEEKS, Times
from causal_dag.tables.times.several_columns import completing_columns
from causal_dag.tables.totals import label_columns, rows_to_skip, total_unit


@dataclass(frozen=True)
class Request:
    """The position of each needed column, by role."""

    nodes: Mapping[str, int]
    numbers: Collection[int]
    categories: Collection[int]
    time: int | None
    unit: int | None
    detect_time: bool
    of_events: bool = False
    may_be_log: bool = False  # If the treatment holds groups, a log of many users has no time axis either.
    sets: Collection[int] = ()  # Among the categories, those whose cells list labels. They may be empty.
    treatment: int | None = None  # The one that may have arms.
    treatments: Collection[int] = ()
    outcome: int | None = None
    censored: Collection[int] = ()  # Numbers whose empty cells stay, as NaN.


def assemble(source: Source, request: Request, options: ReadOptions) -> Dataset:
    table = _Table(source, request, options)
    skipped = table.skipped_rows()
    missing = resolve_missing(table.missing_cells(skipped), skipped, options.missing, source, table.notes)
    # Dropped rows take part in the ordering, so that dropping one cannot hide a repeated date.
    rows = table.order(skipped)
    table.refuse_one_outcome_for_all_units(skipped)
    if dropped := int(np.count_nonzero(missing.dropped)):
        rows = np.flatnonzero(~missing.dropped) if rows is None else rows[~missing.dropped[rows]]
    if ROW_WEIGHTS in request.nodes:
        rows = table.rows_with_weight(rows)
    if filled := int(np.count_nonzero(missing.filled)):
        table.fill_with_zero()
    return replace(table.take(rows), dropped_rows=dropped, zero_filled_rows=filled)


class _Table:
    """The needed columns as numbers, labels and times, still in the order of the source."""

    def __init__(self, source: Source, request: Request, options: ReadOptions) -> None:
        self.source = source
        self.request = request
        self.options = options
        self.notes: list[Note] = []
        measured = list(dict.fromkeys(request.nodes.values()))
        units = [] if request.unit is None else [request.unit]
        times = [] if request.time is None else [request.time]
        if request.detect_time:
            others = (p for p in range(len(source.headers)) if p not in request.numbers and p not in units)
            times = [position for position in others if may_be_time(source, position)]
        searched = [] if times else label_columns(source)  # For the labels of totals, which have no date.
        self.limits = parts.limit_columns(source) if times else []
        times += completing_columns(source, times)
        raw = source.read(
            dict.fromkeys([*measured, *units, *times, *self.limits, *searched]), {*request.categories, *units}
        )
        if not raw or not len(next(iter(raw.values()))):
            raise DataError("The table has no rows below its header.")

        self.labels = {
            position: read_labels(raw[position], source, position, self.notes)
            for position in measured
            if position not in request.numbers
            and (position in request.categories or holds_labels(raw[position]))
        }
        self.labels |= {position: self.labels[position].filled() for position in request.sets}
        numeric = {position: raw[position] for position in measured if position not in self.labels}
        self.numbers = read_numbers(numeric, source, options.decimal, self.notes)
        self.unit = None
        if request.unit is not None:
            self.unit = read_labels(raw[request.unit], source, request.unit, self.notes)
        candidates = {position: raw[position] for position in times}
        self.axis = find_axis(request.time, candidates, source, self.unit, options.date_order, self.notes)
        if self.axis is not None and request.time is None and self._holds_events(self.axis):
            self.notes.append(Note("tables.separate_events", column=self.axis.header))
            self.axis = None
        self.raw = raw

    def _holds_events(self, axis: TimeAxis) -> bool:
        if self.request.of_events and repeats(axis.times, self.unit):
            return True
        if (position := self.request.treatment) is None or not self.request.may_be_log or self.unit is None:
            return False
        values = self.numbers.get(position)
        holds_groups = values is None or np.isin(values[np.isfinite(values)], (0, 1)).all()
        return bool(holds_groups) and is_log(axis.times.ranks, self.unit.codes)

    def skipped_rows(self) -> Mask:
        undated = None if self.axis is None else self.axis.times.ranks < 0
        skipped = rows_to_skip(self.source, self.raw, self.numbers.values(), undated, self.notes)
        if self.axis is not None and self.unit is not None:
            skipped |= total_unit(
                self.unit, self.axis.times.ranks, self.numbers.values(), skipped, self.notes
            )
        return skipped if self.axis is None else skipped | self._part_periods(self.axis, skipped)

    def _part_periods(self, axis: TimeAxis, skipped: Mask) -> Mask:
        """Their rows. The axis loses them too, since they would spoil its spacing."""
        if not (axis.times.are_dates or speaks_of_weeks_or_months(axis.header)):
            return np.zeros_like(skipped)
        others = dict(self.numbers)
        outcome = others.pop(-1 if self.request.outcome is None else self.request.outcome, None)
        times = parts.likeliest_calendar(
            axis.times, [*others.values()] if outcome is None else [outcome], ~skipped
        )
        days = parts.stated_days(times, axis.header, {p: self.raw[p] for p in self.limits}, self.source)
        short = np.zeros_like(skipped) if days is None else parts.are_short(days) & ~skipped
        if short.any():
            self.notes.append(
                Note("tables.part_periods", column=axis.header, periods=self._cells(axis, short))
            )
            times = times.without(short)
        # Rows to predict have no outcome, and are taken as they are.
        if outcome is not None and not self._has_true_lengths(times, days, short):
            units = None if self.unit is None else self.unit.codes
            sunken = parts.sunken_ends(times, outcome, [*others.values()], units, ~skipped)
            if sunken.any():
                self.notes.append(
                    Note("tables.sunken_ends", column=axis.header, periods=self._cells(axis, sunken))
                )
                times = times.without(sunken)
                short |= sunken
        self.axis = replace(axis, times=times)
        return short

    def _has_true_lengths(self, times: Times, days: Array | None, short: Mask) -> bool:
        """A range in a cell may only name the week, as pandas' periods do, unless some are cut short."""
        if days is None or np.isnan(days).any() or times.notation in CUT_WEEKS:
            return False
        return bool(self.limits or short.any())

    def _cells(self, axis: TimeAxis, rows: Mask) -> tuple[str, ...]:
        """The periods of these rows in order, as the table spells them."""
        found = np.flatnonzero(rows)
        firsts = found[np.unique(axis.times.ranks[found], return_index=True)[1]].tolist()
        if axis.times.completed_by:
            return tuple(axis.times.show(axis.times.ranks[row]) for row in firsts)
        return tuple(cell_at(self.raw[axis.position], row) for row in firsts)

    def missing_cells(self, skipped: Mask) -> Iterator[MissingCells]:
        request = self.request

        def cells(position: int, rows: Mask, role: Role) -> MissingCells:
            return MissingCells(self.source.headers[position], self.raw[position], rows, role)

        if self.axis is not None:
            yield cells(self.axis.position, self.axis.times.ranks < 0, "time")
        if self.unit is not None and request.unit is not None:
            yield cells(request.unit, self.unit.codes < 0, "unit")
        for position, values in sorted(self.numbers.items()):
            role: Role = "number" if position in request.numbers else "control"
            if position == request.nodes.get(ROW_WEIGHTS):
                role = "measure"
            yield cells(position, ~np.isfinite(values), "censored" if position in request.censored else role)
        for position, labels in sorted(self.labels.items()):
            yield cells(position, labels.codes < 0, "category")
            if position == request.treatment and position in request.categories:
                yield cells(
                    position, in_no_arm(self.source.headers[position], labels, ~skipped, self.options), "arm"
                )

    def order(self, skipped: Mask) -> Array | None:
        """The rows that have a place, in order. None stands for every row, as it is, which needs no copy."""
        if self.axis is not None:
            skipped = skipped | (self.axis.times.ranks < 0)
        if self.unit is not None:
            skipped = skipped | (self.unit.codes < 0)
        rows = np.flatnonzero(~skipped) if skipped.any() else None
        if self.axis is None:
            return rows
        no_units: Collection[int] = self.numbers
        if self.unit is None and repeats(self.axis.times, None) and self._has_one_outcome(self.axis, skipped):
            no_units = range(len(self.source.headers))
        return time_order(self.axis, self.unit, rows, self.source, no_units)

    def _has_one_outcome(self, axis: TimeAxis, skipped: Mask) -> bool:
        """Whether a date's rows share their outcome, though not their treatments."""
        if (outcome := self.request.outcome) is None or outcome not in self.numbers:
            return False
        ranks = np.where(skipped, -1, axis.times.ranks)
        treatments = (self.numbers[at] for at in self.request.treatments if at in self.numbers)
        return is_nearly_one_for_each(self.numbers[outcome], ranks) and not all(
            is_one_for_each(each, ranks) for each in treatments
        )

    def refuse_one_outcome_for_all_units(self, skipped: Mask) -> None:
        """As series of their own, the channels of a long table would each be credited with all sales."""
        outcome = self.request.outcome
        unit = self.request.unit
        if (
            self.axis
            and unit is not None
            and outcome is not None
            and self._has_one_outcome(self.axis, skipped)
        ):
            headers = self.source.headers
            raise DataError(
                f"On each date, '{headers[outcome]}' is the same for every '{headers[unit]}', so those are "
                "no separate series.",
                f"Give {flag('unit', 'none')}: the rows of a date are then read as one.",
            )

    def rows_with_weight(self, rows: Array | None) -> Array | None:
        weights = self.numbers[self.request.nodes[ROW_WEIGHTS]]
        among = np.arange(len(weights)) if rows is None else rows
        is_weightless = weights[among] == 0
        if not is_weightless.any():
            return rows
        self.notes.append(Note("tables.weightless_rows", rows=int(is_weightless.sum())))
        return np.asarray(among[~is_weightless])

    def fill_with_zero(self) -> None:
        for position, values in self.numbers.items():
            if position not in self.request.censored:
                self.numbers[position] = np.where(np.isfinite(values), values, 0.0)
        self.labels = {position: labels.filled() for position, labels in self.labels.items()}

    def take(self, rows: Array | None) -> Dataset:
        if rows is not None and not len(rows):
            raise DataError("No rows are left to use.", " ".join(in_words(self.notes)))
        self.raw.clear()  # So that each column is freed as its reordered copy is made.
        headers = self.source.headers
        request = self.request
        values: dict[int, Array] = {}
        levels = {}
        for position in list(self.numbers):
            column = self.numbers.pop(position)
            values[position] = column if rows is None else column[rows]
            if position not in request.numbers:
                refuse_number_id(headers[position], values[position])
        for position in list(self.labels):
            labels = self.labels.pop(position).take(rows)
            if position not in request.sets:
                refuse_label_id(headers[position], labels)
            values[position] = labels.codes.astype(np.float64)
            levels[position] = labels.names

        unit = self.unit and self.unit.take(rows)
        period = dates = None
        counter = (0, 1)
        if self.axis is not None:
            times = self.axis.times
            ranks = times.ranks if rows is None else times.ranks[rows]
            # Where no time repeats and none is left out, the distinct times are the column itself.
            as_is = rows is None and unit is None
            period = times.spacing.periods if as_is else times.spacing.periods[ranks]
            period -= period.min()
            if times.are_dates:
                dates = times.distinct if as_is else times.distinct[ranks]
            else:
                first = int(times.distinct[ranks.min()])
                counter = (first, int(times.distinct[ranks.max()] - first) // max(int(period.max()), 1) or 1)
            self.notes += axis_notes(self.axis, period, None if unit is None else unit.codes)
            if unit is not None:
                self.notes += lone_unit_notes(unit)
        return Dataset(
            {node: _one_replication(values[position]) for node, position in request.nodes.items()},
            {node: levels[position] for node, position in request.nodes.items() if position in levels},
            period=period,
            unit=None if unit is None else unit.codes,
            unit_labels=() if unit is None else unit.names,
            dates=dates,
            notes=(*self.source.notes, *self.notes),
            spacing=None if self.axis is None else self.axis.times.spacing.name,
            time_column=None if self.axis is None else self.axis.header,
            unit_column=None if request.unit is None else headers[request.unit],
            source_rows=rows,
            counter=counter,
        )


def _one_replication(values: Array) -> Array:
    view = values[None]
    view.flags.writeable = False  # It may be the memory of the user's own frame.
    return view
