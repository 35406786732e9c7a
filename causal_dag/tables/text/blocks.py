"""Parse blocks of whole lines with Arrow, side by side, straight into one array for each column."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from causal_dag.tables.arrow.conversion import from_arrow
from causal_dag.tables.cells import Column, Text

BLOCK_BYTES = 1 << 20
EMPTY_NUMBERS = ["", "NA", "-", "--", " --"]
LABELS = pa.dictionary(pa.int32(), pa.string())
_MOST_THREADS = 4  # Each holds a block and its parsed form in memory.

Block = dict[int, Column]


class IrregularError(Exception):
    """The file is not one line for each row, with cells of the expected types."""


class _GrowingColumn:
    def __init__(self, kind: Any, capacity: int) -> None:
        self._codes: dict[str, int] | None = {} if kind == LABELS else None
        dtype = "int32" if kind == LABELS else "datetime64[us]" if pa.types.is_timestamp(kind) else "float64"
        self._values = np.empty(capacity, dtype)  # Pages that are never written take no memory.
        self._rows = 0

    def extend(self, piece: Column) -> None:
        if isinstance(piece, Text):
            assert self._codes is not None
            known = [self._codes.setdefault(spelling, len(self._codes)) for spelling in piece.spellings]
            piece = np.array(known, np.int32)[piece.codes]
        end = self._rows + len(piece)
        if end > len(self._values):
            earlier = self._values
            self._values = np.empty(2 * end, self._values.dtype)
            self._values[: self._rows] = earlier[: self._rows]
        self._values[self._rows : end] = piece
        self._rows = end

    def finished(self) -> Column:
        values = self._values[: self._rows]
        return values if self._codes is None else Text(list(self._codes), values)


def parse_lines(
    block: bytes, types: Mapping[int, Any], *, width: int, separator: str, encoding: str = "utf_8"
) -> Any:
    """An Arrow table with a row for each line. Its columns are those in ``types``, named by position."""
    reading = csv.ReadOptions(
        column_names=[str(position) for position in range(width)],
        encoding=encoding.replace("utf_8", "utf8"),
        block_size=4 * BLOCK_BYTES,
        use_threads=False,
    )
    parsing = csv.ParseOptions(delimiter=separator, ignore_empty_lines=False)
    converting = csv.ConvertOptions(
        column_types={str(position): kind for position, kind in types.items()},
        include_columns=[str(position) for position in types],
        null_values=EMPTY_NUMBERS,
    )
    try:
        table = csv.read_csv(pa.py_buffer(block), reading, parsing, converting)
    except (pa.ArrowInvalid, UnicodeError) as error:
        raise IrregularError from error
    if b'"' in block:  # A quote that is never closed would swallow the rows after it.
        lines = np.count_nonzero(np.frombuffer(block, np.uint8)[:-1] == ord("\n")) + 1
        if table.num_rows != lines or block[block.rfind(b"\n", 0, -1) + 1 :].count(b'"') % 2:
            raise IrregularError
    return table


def parse_blocks(
    blocks: Iterable[bytes],
    types: Mapping[int, Any],
    *,
    width: int,
    separator: str,
    encoding: str,
    rows: float,
) -> Block:
    """The columns in ``types``, out of ``width``. ``rows`` is a rough count."""

    def parse(block: bytes) -> Block:
        table = parse_lines(block, types, width=width, separator=separator, encoding=encoding)
        return {position: from_arrow(table[str(position)]) for position in types}

    columns = {position: _GrowingColumn(kind, int(1.2 * rows)) for position, kind in types.items()}
    for parsed in _in_parallel(parse, blocks):
        for position, piece in parsed.items():
            columns[position].extend(piece)
    pa.default_memory_pool().release_unused()
    return {position: column.finished() for position, column in columns.items()}


def _in_parallel(parse: Callable[[bytes], Block], blocks: Iterable[bytes]) -> Iterator[Block]:
    """Unlike `Executor.map`, this reads only a little ahead."""
    threads = min(pa.cpu_count(), _MOST_THREADS)
    pending: deque[Future[Block]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block in blocks:
            pending.append(pool.submit(parse, block))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
