"""A log too long for memory, as batches of text columns that are the same whatever its format."""

import gzip
import os
import zlib
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from causal_dag.errors import DataError, FileError, located, suggest
from causal_dag.tables.arrow_columns import from_arrow
from causal_dag.tables.arrow_sources import ParquetFile
from causal_dag.tables.cells import Array, Column, Source, Text, as_text, quoted
from causal_dag.tables.faults import refuse_ragged
from causal_dag.tables.headers import Headers
from causal_dag.tables.log_text import HEAD_BYTES, Piece, TextLog
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.sources import _GZIP, _PARQUET, _WORKBOOKS, open_source

BATCH_ROWS = 1 << 15


@dataclass(frozen=True)
class Batch:
    """Consecutive rows. Columns go by their position in the log."""

    source: Source
    table: Any
    numbers: Array

    def __len__(self) -> int:
        return len(self.numbers)

    def cells(self, position: int) -> Any:
        """A chunked Arrow array of text, in which an empty cell is ``""``."""
        return self.table[str(position)]

    def text(self, position: int) -> Text:
        return as_text(from_arrow(self.cells(position)))

    def describe(self, position: int, row: int) -> str:
        """One cell for a message, such as ``Column 'click' holds 'maybe' in row 19``."""
        cell = self.cells(position)[row].as_py().strip()
        content = f"holds {quoted(cell)}" if cell else "is empty"
        place = self.source.place(int(self.numbers[row]))
        return f"Column '{self.source.headers[position]}' {content} in {place}"


class Log:
    def __init__(self, source: Source, wanted: Collection[str], cleanup: ExitStack) -> None:
        self._source, self._cleanup = source, cleanup
        self.headers = source.headers
        self._lookup = Headers(self.headers, wanted)

    def position(self, name: str) -> int:
        if (found := self._lookup.find(name)) is None:
            raise DataError(f"The log has no column '{name}'.", suggest(name, filter(None, self.headers)))
        return found

    def batches(self, positions: Collection[int]) -> Iterator[Batch]:
        """At least one. The next is read while this one is used."""
        waiting = self._even_batches(sorted(set(positions)))
        reader = self._cleanup.enter_context(ThreadPoolExecutor(1))
        if (batch := next(waiting, None)) is None:
            raise DataError("The log has no rows below its header.")
        while batch is not None:
            coming = reader.submit(next, waiting, None)
            yield batch
            batch = coming.result()

    def _even_batches(self, positions: Sequence[int]) -> Iterator[Batch]:
        """Batches of one size make even the rounding of a sum independent of the format."""
        source, held, rows = self._source, [], 0
        pieces = source.pieces(positions) if isinstance(source, TextLog) else _typed(source, positions)
        with _reading():
            for piece in pieces:
                held.append(piece)
                rows += len(piece[1])
                while rows >= BATCH_ROWS:
                    table, numbers = _joined(held)
                    yield Batch(source, table[:BATCH_ROWS], numbers[:BATCH_ROWS])
                    held, rows = [(table[BATCH_ROWS:], numbers[BATCH_ROWS:])], rows - BATCH_ROWS
        if rows:
            yield Batch(source, *_joined(held))


@contextmanager
def open_log(given: Any, wanted: Collection[str], encoding: str | None = None) -> Iterator[Log]:
    """``given`` is a path or a frame, and ``wanted`` the names by which its header is known."""
    path = given if isinstance(given, str | os.PathLike) else None
    with located(path), ExitStack() as cleanup:
        source: Source | None = None
        if path is not None and os.path.exists(file := Path(path).expanduser()):  # noqa: PTH110
            with _reading():
                stream: Any = cleanup.enter_context(file.open("rb"))
                if stream.peek(2).startswith(_GZIP):
                    stream = gzip.GzipFile(fileobj=stream)
                head = stream.read(HEAD_BYTES)
            if not (head.startswith((_PARQUET, *_WORKBOOKS)) and b"\0" in head):
                source = TextLog(head, stream, wanted, encoding)
            elif not file.is_file():
                raise FileError("Only text can be read from a pipe.", "Give the file's own name.")
        yield Log(source or open_source(given, wanted, None, ReadOptions()), wanted, cleanup)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise FileError(f"Cannot read this log: {getattr(error, 'strerror', None) or error}.") from error


def _joined(pieces: Sequence[Piece]) -> Piece:
    tables, numbers = zip(*(piece for piece in pieces if len(piece[1])), strict=True)
    return pa.concat_tables(tables), np.concatenate(numbers)


def _typed(source: Source, positions: Sequence[int]) -> Iterator[Piece]:
    start = 0
    for columns in _typed_columns(source, positions):
        table = pa.table(list(map(_spelt, columns)), names=list(map(str, positions)))
        yield table, np.arange(start, start + len(table))
        start += len(table)


def _typed_columns(source: Source, positions: Sequence[int]) -> Iterator[list[Any]]:
    if isinstance(source, ParquetFile):
        names = [source.headers[position] for position in positions]
        with source._open() as file:
            # Asked for all row groups at once, Arrow keeps what it has read.
            for group in range(file.num_row_groups):
                for batch in file.iter_batches(BATCH_ROWS, [group], names, use_threads=False):
                    yield [batch[name] for name in names]
        return
    read = source.read(positions, positions)
    columns = [_as_arrow(read[position]) for position in positions]
    refuse_ragged(source, np.zeros(len(columns[0]), bool))
    for start in range(0, len(columns[0]), BATCH_ROWS):
        yield [column[start : start + BATCH_ROWS] for column in columns]


def _as_arrow(column: Column) -> Any:
    if isinstance(column, Text):
        return pa.DictionaryArray.from_arrays(column.codes, pa.array(column.spellings, pa.string()))
    return pa.array(column)


def _spelt(column: Any) -> Any:
    """Any type as the text that a CSV file would hold."""
    import pyarrow.compute as pc

    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    try:
        text = column.cast(pa.string())
    except pa.ArrowException:  # Lists, or bytes that are no text.
        text = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
    if pa.types.is_floating(column.type):  # Arrow writes a long ID with an exponent.
        values = column.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        text = pc.if_else(whole, values.cast(pa.int64(), safe=False).cast(pa.string()), text)
        text = pc.if_else(pc.is_nan(values), "", text)
    return text.fill_null("") if text.null_count else text
