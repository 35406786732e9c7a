"""A log too long for memory, as batches of text columns that are the same whatever its format."""

import gzip
import os
import zlib
from collections.abc import Collection, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from causal_dag.errors import DataError, FileError, located, suggest
from causal_dag.tables.arrow_columns import from_arrow
from causal_dag.tables.arrow_sources import ParquetFile
from causal_dag.tables.cells import Column, Source, Text, as_text, quoted
from causal_dag.tables.faults import refuse_ragged
from causal_dag.tables.headers import Headers
from causal_dag.tables.log_cells import Cells
from causal_dag.tables.log_text import HEAD_BYTES, TextLog
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.sources import _GZIP, _PARQUET, _WORKBOOKS, open_source

BATCH_ROWS = 1 << 15
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Batch:
    """Consecutive rows. Columns go by their position in the log."""

    source: Source
    pieces: Sequence[Cells]

    def __len__(self) -> int:
        return sum(map(len, self.pieces))

    def place(self, row: int) -> str:
        return self.source.place(int(np.concatenate([piece.numbers for piece in self.pieces])[row]))

    def cells(self, position: int) -> Any:
        """A chunked Arrow array of text, in which an empty cell is ``""``."""
        return pa.chunked_array([piece.to_arrow(position) for piece in self.pieces])

    def text(self, position: int) -> Text:
        return as_text(from_arrow(self.cells(position)))

    def describe(self, position: int, row: int) -> str:
        """One cell for a message, such as ``Column 'click' holds 'maybe' in row 19``."""
        cell = self.cells(position)[row].as_py().strip()
        content = f"holds {quoted(cell)}" if cell else "is empty"
        return f"Column '{self.source.headers[position]}' {content} in {self.place(row)}"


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
        """At least one. Batches of one size make even the rounding of a sum independent of the format."""
        batches = self._cleanup.enter_context(closing(self._even_batches(sorted(set(positions)))))
        if (first := next(batches, None)) is None:
            raise DataError("The log has no rows below its header.")
        yield first
        del first
        yield from batches

    def ahead(self, work: Iterator[_Item]) -> Iterator[_Item]:
        """The same items, each made in another thread while the one before is used."""
        reader = self._cleanup.enter_context(ThreadPoolExecutor(1))
        coming = reader.submit(next, work, None)
        while (item := coming.result()) is not None:
            coming = reader.submit(next, work, None)
            yield item

    def _even_batches(self, positions: Sequence[int]) -> Generator[Batch, None, None]:
        source, room = self._source, BATCH_ROWS
        pieces = source.pieces(positions) if isinstance(source, TextLog) else _typed(source, positions)
        held: list[Cells] = []
        with _reading():
            for piece in pieces:
                while len(piece) >= room:
                    yield Batch(source, [*held, piece[:room]])
                    held, piece, room = [], piece[room:], BATCH_ROWS
                held += [piece] if len(piece) else []
                room -= len(piece)
        if held:
            yield Batch(source, held)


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


def _typed(source: Source, positions: Sequence[int]) -> Iterator[Cells]:
    start = 0
    for columns in _typed_columns(source, positions):
        rows = len(columns[0])
        texts = dict(zip(positions, map(_spelt, columns), strict=True))
        yield Cells.of_arrow(texts, np.arange(start, start + rows))
        start += rows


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
