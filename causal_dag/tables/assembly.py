"""From the columns that a question needs to a Dataset: interpret, skip, judge, order."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.core.notes import Note, in_words
from causal_dag.errors import DataError
from causal_dag.tables.cells import Array, Mask, Source
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.faults import MissingCells, Role, refuse_ragged, refuse_unreadable, resolve_missing
from causal_dag.tables.impressions import is_log
from causal_dag.tables.labels import lone_unit_notes, read_labels, refuse_label_id, refuse_number_id
from causal_dag.tables.numbers.columns import holds_labels, read_numbers
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.times.axis import (
    TimeAxis,
    axis_notes,
    detect_axis,
    may_be_time,
    named_axis,
    repeats,
    time_order,
    year_columns,
)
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
    groups: int | None = None  # If this column holds groups, a log of many users has no time axis either.
    sets: Collection[int] = ()  # Among the categories, those whose cells list labels. They may be empty.


def assemble(source: Source, request: Request, options: ReadOptions) -> Dataset:
    table = _Table(source, request, options)
    skipped = table.skipped_rows()
    refuse_ragged(source, skipped)
    lacking = table.missing_cells(skipped)
    affected = resolve_missing(lacking, options.missing, source, table.notes) if lacking else None
    # Dropped rows take part in the ordering, so that dropping one cannot hide a repeated date.
    unplaced = [found.rows for found in lacking if found.role in ("time", "unit")]
    rows = table.order(np.logical_or.reduce([skipped, *unplaced]) if unplaced else skipped)
    del lacking  # They hold on to the raw columns.
    if affected is None:
        return table.take(rows)
    if options.missing == "zero":
        table.fill_with_zero()
        return replace(table.take(rows), zero_filled_rows=int(affected.sum()))
    rows = np.flatnonzero(~affected) if rows is None else rows[~affected[rows]]
    return replace(table.take(rows), dropped_rows=int(affected.sum()))


class _Table:
    """The needed columns as numbers, labels and times, still in the order of the source."""

    def __init__(self, source: Source, request: Request, options: ReadOptions) -> None:
        self.source = source
        self.request = request
        self.notes: list[Note] = []
        measured = list(dict.fromkeys(request.nodes.values()))
        units = [] if request.unit is None else [request.unit]
        times = [] if request.time is None else [request.time]
        if request.detect_time:
            others = (p for p in range(len(source.headers)) if p not in request.numbers and p not in units)
            times = [position for position in others if may_be_time(source, position)]
        searched = label_columns(source) if source.reads_once else []  # For the labels of totals.
        years = year_columns(source, times)
        raw = source.read(
            dict.fromkeys([*measured, *units, *times, *years, *searched]), {*request.categories, *units}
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
        self.axis: TimeAxis | None
        if request.time is not None:
            self.axis = named_axis(request.time, raw, source, options.date_order)
        else:
            candidates = {position: raw[position] for position in times}
            self.axis = detect_axis(candidates, source, self.unit, options.date_order, self.notes)
            if self.axis is not None and self._holds_events(self.axis):
                self.notes.append(Note("tables.separate_events", column=self.axis.header))
                self.axis = None
        self.raw = raw

    def _holds_events(self, axis: TimeAxis) -> bool:
        if self.request.of_events and repeats(axis.times, self.unit):
            return True
        if (position := self.request.groups) is None or self.unit is None:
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
        return skipped

    def missing_cells(self, skipped: Mask) -> list[MissingCells]:
        """The cells of observations that give no value. Refuses those that are not merely missing."""
        found: list[MissingCells] = []
        observed = ~skipped

        def look(position: int, lacking: Mask, role: Role) -> None:
            lacking &= observed
            if lacking.any():
                found.append(MissingCells(self.source.headers[position], self.raw[position], lacking, role))
                if role not in ("category", "unit"):
                    refuse_unreadable(found[-1], self.source)

        if self.axis is not None:
            look(self.axis.position, self.axis.times.ranks < 0, "time")
        if self.unit is not None and self.request.unit is not None:
            look(self.request.unit, self.unit.codes < 0, "unit")
        for position in sorted(self.numbers):
            role: Role = "number" if position in self.request.numbers else "control"
            look(position, ~np.isfinite(self.numbers[position]), role)
        for position, labels in sorted(self.labels.items()):
            look(position, labels.codes < 0, "category")
        return found

    def order(self, left_out: Mask) -> Array | None:
        """The rows to use, in order. None stands for every row, as it is, which needs no copy."""
        rows = np.flatnonzero(~left_out) if left_out.any() else None
        if self.axis is not None:
            return time_order(self.axis, self.unit, rows, self.source)
        return rows

    def fill_with_zero(self) -> None:
        for position, values in self.numbers.items():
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
