"""A log too long for memory, as batches of rows that are the same whatever its format."""

import os
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, timedelta
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from causal_dag.errors import DataError, located, suggest
from causal_dag.tables.cells import DAY, Array, Column, Mask, Source, Text, as_text, quoted, spell
from causal_dag.tables.faults import refuse_ragged
from causal_dag.tables.headers import Headers
from causal_dag.tables.numbers.columns import read_numbers
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.sources.arrow import as_strings, from_arrow, utf8_cells
from causal_dag.tables.sources.batches import Arrays, BatchSource
from causal_dag.tables.sources.opening import open_source
from causal_dag.tables.sources.threads import ahead
from causal_dag.tables.times.columns import read_times
from causal_dag.tables.times.readings import Notation

BATCH_ROWS = 1 << 15  # Also the rows on which features are chosen.
_BATCHES_IN_FLIGHT = 8
_Item = TypeVar("_Item")


class Batch(Source):
    """Consecutive rows. Columns go by their position in the log."""

    def __init__(self, source: BatchSource, arrays: Arrays, start: int) -> None:
        super().__init__()
        self.source = source
        self.headers = source.headers
        self.separator = source.separator
        self._arrays = arrays
        self._start = start

    def __len__(self) -> int:
        return _rows(self._arrays)

    def place(self, row: int) -> str:
        return self.source.place(self._start + row)

    def preview(self, position: int) -> Column | None:
        return self.source.preview(position)

    def column(self, position: int) -> Column:
        return self.source.column(position, self._arrays[position])

    def text(self, position: int) -> Text:
        """The cells as a text file would hold them."""
        return as_text(from_arrow(pa.chunked_array(list(map(as_strings, self._arrays[position].chunks)))))

    def utf8(self, position: int) -> Iterator[tuple[Array, Array, Array | None]]:
        """The same text in pieces, as `utf8_cells` gives it."""
        return map(utf8_cells, self._arrays[position].chunks)

    def describe(self, position: int, row: int) -> str:
        """One cell for a message, such as ``Column 'click' holds 'maybe' in row 19``."""
        text = self.text(position)
        cell = text.spellings[text.codes[row]]
        content = f"holds {quoted(cell)}" if cell else "is empty"
        return f"Column '{self.headers[position]}' {content} in {self.place(row)}"

    def zero_or_one(self, position: int) -> Array:
        values = self._numbers(position)
        repair = "Give every row 0 or 1 (or true or false) there, or take the row out."
        self.require((values == 0) | (values == 1), position, "a label of 0 or 1", repair)
        return values

    def probabilities(self, position: int) -> Array:
        values = self._numbers(position)
        repair = "Give every row a number above 0 and below 1 there."
        self.require((values > 0) & (values < 1), position, "a probability", repair)
        return values

    def require(self, valid: Mask, position: int, expected: str, repair: str) -> None:
        if not valid.all():
            raise DataError(
                f"{self.describe(position, int(valid.argmin()))}, where {expected} belongs.", repair
            )

    def _numbers(self, position: int) -> Array:
        return read_numbers({position: self.column(position)}, self, None, [])[position]


class TimeColumn:
    """Dates or a counter, as floats: dates are microseconds since 1970. The first batch settles which."""

    def __init__(self, first: Batch, position: int, date_order: str | None, is_counter: bool) -> None:
        """``is_counter`` says that numbers count, whatever they look like."""
        self._position = position
        self._header = first.headers[position]
        self._zone = first.source.time_zone(position)
        self._given_order = date_order
        self.date_order: str | None = None  # The order of day and month, if the dates so far have needed one.
        times = read_times(
            first.column(position),
            self._header,
            date_order,
            self._zone,
            Notation.COUNTER if is_counter else None,
        )
        self._notation = times.notation
        self.are_dates = times.are_dates

    def read(self, batch: Batch) -> Array:
        order = self.date_order or self._given_order
        times = read_times(batch.column(self._position), self._header, order, self._zone, self._notation)
        if len(times.orders) == 1:
            self.date_order = times.orders[0]
        instants = times.instants(self._header)
        valid = np.isfinite(instants) & (times.are_dates == self.are_dates)
        batch.require(valid, self._position, "a time", "Give every row a time, written as in the first row.")
        return (instants.view(np.int64) if self.are_dates else instants).astype(np.float64)


def as_moment(time: float) -> datetime:
    return datetime(1970, 1, 1) + timedelta(microseconds=time)


def show_time(time: float, is_date: bool, with_clock: bool = False) -> str:
    """Midnight is shown as its day alone, unless ``with_clock``."""
    if not is_date:
        return spell(float(time))
    return str(as_moment(time)) if with_clock or time % DAY else str(as_moment(time).date())


class Log:
    def __init__(self, source: BatchSource, wanted: Collection[str], cleanup: ExitStack) -> None:
        self._source = source
        self._cleanup = cleanup
        self.headers = source.headers
        self._lookup = Headers(self.headers, wanted)
        source.rows_remembered = _BATCHES_IN_FLIGHT * BATCH_ROWS

    def position(self, name: str) -> int:
        if (found := self._lookup.find(name)) is None:
            raise DataError(f"The log has no column '{name}'.", suggest(name, filter(None, self.headers)))
        return found

    def batches(self, positions: Collection[int]) -> Iterator[Batch]:
        """At least one. Batches of one size make even the rounding of a sum independent of the format."""
        even = self._cleanup.enter_context(closing(self._even_batches(sorted(set(positions)))))
        return self.ahead(even)

    def ahead(self, work: Iterator[_Item]) -> Iterator[_Item]:
        """The same items, each made in another thread while the one before is used."""
        return self._cleanup.enter_context(closing(ahead(work)))

    def _even_batches(self, positions: Sequence[int]) -> Generator[Batch, None, None]:
        source = self._source
        start = 0
        held: Arrays = {}
        for piece in source.batches(dict.fromkeys(positions)):
            refuse_ragged(source)
            if _rows(held):
                piece = {at: pa.chunked_array([*held[at].chunks, *piece[at].chunks]) for at in positions}
            held = piece
            while _rows(held) >= BATCH_ROWS:
                yield Batch(source, {at: cells[:BATCH_ROWS] for at, cells in held.items()}, start)
                held = {at: cells[BATCH_ROWS:] for at, cells in held.items()}
                start += BATCH_ROWS
        if _rows(held):
            yield Batch(source, held, start)
        elif not start:
            raise DataError("The log has no rows below its header.")


def _rows(arrays: Arrays) -> int:
    return len(next(iter(arrays.values()), ()))


@contextmanager
def open_log(given: Any, wanted: Collection[str], encoding: str | None = None) -> Iterator[Log]:
    """``given`` is a path or a frame, and ``wanted`` the names by which its header is known."""
    with located(given if isinstance(given, str | os.PathLike) else None), ExitStack() as cleanup:
        yield Log(open_source(given, wanted, None, ReadOptions(encoding=encoding), cleanup), wanted, cleanup)
