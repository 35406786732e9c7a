"""A log too long for memory, as batches of text columns that are the same whatever its format."""

import os
from collections.abc import Collection, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from causal_dag.errors import DataError, FileError, located, suggest
from causal_dag.tables.arrow.conversion import from_arrow
from causal_dag.tables.arrow.sources import ParquetFile
from causal_dag.tables.cells import Column, Source, Text, as_text, quoted
from causal_dag.tables.faults import refuse_ragged
from causal_dag.tables.headers import Headers
from causal_dag.tables.logs.cells import ArrowCells, Cells
from causal_dag.tables.logs.text import HEAD_BYTES, TextLog
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.sources import is_text, open_bytes, open_source, read_errors

BATCH_ROWS = 1 << 15  # Also the rows on which features are chosen, as docs/clicks.md says.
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

    def cells(self, position: int, typed: bool = False) -> Any:
        """A chunked Arrow array of text with no nulls or, if ``typed``, of stored numbers or times."""
        return pa.chunked_array([piece.to_arrow(position, typed) for piece in self.pieces])

    def text(self, position: int) -> Text:
        return as_text(from_arrow(self.cells(position)))

    def describe(self, position: int, row: int) -> str:
        """One cell for a message, such as ``Column 'click' holds 'maybe' in row 19``."""
        cell = self.cells(position)[row].as_py().strip()
        content = f"holds {quoted(cell)}" if cell else "is empty"
        return f"Column '{self.source.headers[position]}' {content} in {self.place(row)}"


class Log:
    def __init__(self, source: Source, wanted: Collection[str], cleanup: ExitStack) -> None:
        self._source = source
        self._cleanup = cleanup
        self.headers = source.headers
        self._lookup = Headers(self.headers, wanted)

    def position(self, name: str) -> int:
        if (found := self._lookup.find(name)) is None:
            raise DataError(f"The log has no column '{name}'.", suggest(name, filter(None, self.headers)))
        return found

    def batches(self, positions: Collection[int]) -> Iterator[Batch]:
        """At least one. Batches of one size make even the rounding of a sum independent of the format."""
        even = self._cleanup.enter_context(closing(self._even_batches(sorted(set(positions)))))
        batches = self.ahead(even)
        if (first := next(batches, None)) is None:
            raise DataError("The log has no rows below its header.")
        yield first
        del first
        yield from batches

    def ahead(self, work: Iterator[_Item]) -> Iterator[_Item]:
        """The same items, each made in another thread while the one before is used."""
        reader = self._cleanup.enter_context(ThreadPoolExecutor(1))
        context = copy_context()  # So that its errors spell an option as this thread would.

        def advance() -> _Item | None:
            return context.run(lambda: next(work, None))

        coming = reader.submit(advance)
        while (item := coming.result()) is not None:
            coming = reader.submit(advance)
            yield item

    def _even_batches(self, positions: Sequence[int]) -> Generator[Batch, None, None]:
        source = self._source
        room = BATCH_ROWS
        pieces = source.pieces(positions) if isinstance(source, TextLog) else _typed(source, positions)
        held: list[Cells] = []
        with read_errors():
            for piece in pieces:
                while len(piece) >= room:
                    yield Batch(source, [*held, piece[:room]])
                    held = []
                    piece = piece[room:]
                    room = BATCH_ROWS
                if len(piece):
                    held.append(piece)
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
            stream = cleanup.enter_context(open_bytes(file))
            if is_text(head := stream.read(HEAD_BYTES)):
                source = TextLog(head, stream, wanted, encoding)
            elif not file.is_file():
                raise FileError("Only text can be read from a pipe.", "Give the file's own name.")
        yield Log(source or open_source(given, wanted, None, ReadOptions()), wanted, cleanup)


def _typed(source: Source, positions: Sequence[int]) -> Iterator[Cells]:
    start = 0
    for columns in _typed_columns(source, positions):
        rows = len(columns[0])
        yield ArrowCells(dict(zip(positions, columns, strict=True)), np.arange(start, start + rows))
        start += rows


def _typed_columns(source: Source, positions: Sequence[int]) -> Iterator[list[Any]]:
    if isinstance(source, ParquetFile):
        yield from source.batches(positions, BATCH_ROWS)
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
