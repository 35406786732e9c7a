"""Plain columns, row for row: IDs, labels, flags and times to the second, with no time axis or order."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from causal_dag.core.notes import Note, in_words
from causal_dag.errors import DataError, suggest
from causal_dag.tables.cells import Array, Column, Mask, Source, Text, as_text, cell_at, quoted
from causal_dag.tables.errors import AxisError
from causal_dag.tables.faults import MissingCells, Role, resolve_missing
from causal_dag.tables.formulas import unguard
from causal_dag.tables.headers import Headers
from causal_dag.tables.labels import Labels, read_labels, sorted_labels
from causal_dag.tables.numbers.columns import holds_labels, read_numbers
from causal_dag.tables.numbers.spellings import stands_for_nothing
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.sources.opening import open_source
from causal_dag.tables.times.columns import read_times
from causal_dag.tables.times.readings import Times
from causal_dag.tables.totals import rows_to_skip

_WHOLE_FLOAT = re.compile(r"(?<=\d)\.0$")  # 501 becomes 501.0 in a frame with an empty cell.
_SECONDS = "datetime64[s]"


@dataclass(frozen=True)
class Stamps:
    """Times to the second. With a zone they are in UTC, and without one they are as the clock showed them."""

    times: Array
    zone: Any = None  # A name or a tzinfo.

    @classmethod
    def of(cls, times: Times, header: str) -> "Stamps":
        """A counter gives no times."""
        instants = times.instants(header)
        return cls(
            instants.astype(_SECONDS) if times.are_dates else np.full(len(instants), "NaT", _SECONDS),
            times.zone,
        )


class EventTable:
    """A path or a frame. `find` the columns, `load` them, interpret each, and then ask for `usable_rows`."""

    def __init__(self, given: Any, wanted: Collection[str], options: ReadOptions) -> None:
        """``wanted`` holds the headers that may be asked for, which guide the search for the header row."""
        self._options = options
        self.source: Source = open_source(given, wanted, None, options)
        self._headers = Headers(self.source.headers, wanted)
        self._raw: dict[int, Column] = {}
        self._missing_cells: list[MissingCells] = []
        self._neither_yes_nor_no: dict[int, Mask] = {}
        self._notes: list[Note] = []

    @property
    def notes(self) -> list[Note]:
        return [*self.source.notes, *self._notes]

    def find(self, names: Sequence[str]) -> int | None:
        """The position of the first of these headers that the table has."""
        return next((found for name in names if (found := self._headers.find(name)) is not None), None)

    def require(self, names: Sequence[str], option: str) -> int:
        """As `find`. ``option`` names the column, and is spelt as a message would show it."""
        if (position := self.find(names)) is None:
            repair = f"{suggest(names[0], filter(None, self.source.headers))} Name it with {option}."
            raise DataError(f"There is no column '{names[0]}'.", repair.lstrip())
        return position

    def load(self, positions: Collection[int], verbatim: Collection[int]) -> None:
        """Those in ``verbatim`` are IDs or labels, in which 007 is not 7."""
        self._raw = self.source.read(dict.fromkeys(positions), verbatim)
        if not len(next(iter(self._raw.values()))):
            raise DataError("The table has no rows below its header.")

    def ids(self, position: int) -> Labels:
        """Unlike labels, IDs that differ only in letter case are different."""
        column = self._raw[position]
        if not isinstance(column, Text) and column.dtype.kind in "iu":
            distinct, codes = np.unique(column, return_inverse=True)
            return sorted_labels(list(map(str, distinct.tolist())), codes)
        text = as_text(column)
        names = [_WHOLE_FLOAT.sub("", unguard(spelling)) for spelling in text.spellings]
        ids = sorted_labels(["" if stands_for_nothing(name) else name for name in names], text.codes)
        self._lacks(position, ids.codes < 0, "unit")
        return ids

    def labels(self, position: int, may_be_empty: bool = False) -> Labels:
        labels = read_labels(self._raw[position], self.source, position, self._notes)
        if not may_be_empty:
            self._lacks(position, labels.codes < 0, "unit")
        return labels

    def holds_labels(self, position: int) -> bool:
        return holds_labels(self._raw[position])

    def numbers(self, position: int) -> Array:
        column = self._raw[position]
        values = read_numbers({position: column}, self.source, self._options.decimal, self._notes)[position]
        self._lacks(position, ~np.isfinite(values), "measure")
        return values

    def flags(self, position: int) -> Mask:
        values = self.numbers(position)
        self._neither_yes_nor_no[position] = np.isfinite(values) & (values != 0) & (values != 1)
        return np.asarray(values == 1)

    def stamps(self, position: int) -> Stamps:
        header = self.source.headers[position]
        times = read_times(
            self._raw[position], header, self._options.date_order, self.source.time_zone(position)
        )
        if times.offsets is not None and not (times.values > times.values.astype("datetime64[D]")).any():
            times = replace(times, offsets=None, zone=None)  # Dates alone stand as they are.
        stamps = Stamps.of(times, header)
        self._lacks(position, np.isnat(stamps.times), "time")
        return stamps

    def usable_rows(self) -> Mask:
        """The rows with a value in every interpreted column. Others are refused, or dropped if so asked."""
        skipped = np.zeros(len(next(iter(self._raw.values()))), bool)
        if (lacking := np.logical_or.reduce([skipped, *(cells.rows for cells in self._missing_cells)])).any():
            skipped = rows_to_skip(self.source, self._raw, (), lacking, self._notes)
        for position, odd in self._neither_yes_nor_no.items():
            for row in np.flatnonzero(odd & ~skipped)[:1].tolist():
                cell = quoted(cell_at(self._raw[position], row))
                raise DataError(
                    f"Column '{self.source.headers[position]}' has {cell} in "
                    f"{self.source.place(row)}, which is neither yes nor no.",
                    "Write 1 and 0, yes and no, or true and false.",
                )
        try:
            missing = resolve_missing(
                self._missing_cells, skipped, self._options.missing, self.source, self._notes
            )
        except AxisError as error:
            error.repair = "Write the date and the time in one column, such as 2024-01-31 08:15:00."
            raise
        if (left_out := skipped | missing.dropped).all():
            raise DataError("No rows are left to use.", " ".join(in_words(self._notes)))
        return ~left_out

    def _lacks(self, position: int, rows: Mask, role: Role) -> None:
        self._missing_cells.append(
            MissingCells(self.source.headers[position], self._raw[position], rows, role)
        )
