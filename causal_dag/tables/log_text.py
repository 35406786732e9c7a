"""A text log of any length, as Arrow tables of text. Arrow parses a block unless something in it is odd."""

import codecs
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from causal_dag.errors import DataError, FileError
from causal_dag.tables.cells import Array, Source
from causal_dag.tables.decoding import decode
from causal_dag.tables.delimited import find_header, records
from causal_dag.tables.faults import refuse_ragged
from causal_dag.tables.large_text import _whole_characters
from causal_dag.tables.text_blocks import BLOCK_BYTES

HEAD_BYTES = 1 << 18
_MOST_LINES_IN_A_ROW = 100
_LONGEST_LINE = 16 * BLOCK_BYTES

# Rows, and the number by which `Source.place` knows each.
Piece = tuple[Any, Array]


class TextLog(Source):
    """Read once, from front to back, so a pipe will do. A row's number is its line."""

    def __init__(self, head: bytes, stream: IO[bytes], wanted: Collection[str], encoding: str | None) -> None:
        super().__init__()
        text, self._encoding = decode(_whole_characters(head) if len(head) == HEAD_BYTES else head, encoding)
        if not text.strip():
            raise DataError("The file is empty.")
        if "\0" in text:
            raise FileError("This file holds zero bytes, so it is no text.", "Save it as CSV or Parquet.")
        self.separator, header_row = find_header(text, wanted)
        header, line = next(islice(records(text, self.separator), header_row, None))
        self.headers = [cell.strip() for cell in header]
        self._header_lines = line + sum(cell.count("\n") for cell in header)
        self._chunks: Iterator[bytes] = chain([head], iter(partial(stream.read, BLOCK_BYTES), b""))
        if self._encoding != "utf_8":
            self._chunks = (part.encode() for part in codecs.iterdecode(self._chunks, self._encoding))

    def place(self, row: int) -> str:
        return f"row {row}"

    def pieces(self, positions: Sequence[int]) -> Iterator[Piece]:
        blocks = self._blocks()
        lines = next(blocks).splitlines(keepends=True)
        header = lines[self._header_lines - 1].strip().removeprefix(codecs.BOM_UTF8)
        line = self._header_lines + 1
        for block in filter(None, chain([b"".join(lines[self._header_lines :])], blocks)):
            # Hourly files that were joined repeat their header.
            if header not in block and (table := self._parse_plain(block, positions)) is not None:
                yield table, np.arange(line, line + len(table))
                line += len(table)
            else:
                yield self._parse_with_care(block, positions, line)
                line += len(block.splitlines())

    def _blocks(self) -> Iterator[bytes]:
        rest = b""
        try:
            for chunk in self._chunks:
                rest += chunk
                if len(rest) > _LONGEST_LINE:
                    raise FileError(f"A line of this file is longer than {_LONGEST_LINE >> 20} MB.")
                if len(rest) >= HEAD_BYTES and (end := _end_of_last_row(rest)):
                    yield rest[:end]
                    rest = rest[end:]
        except UnicodeError as error:
            raise FileError(f"This file is not all in {self._encoding}.", "Give its --encoding.") from error
        yield rest

    def _parse_plain(self, block: bytes, positions: Sequence[int]) -> Any:
        """None unless each line is one full row."""
        names = [str(position) for position in positions]
        try:
            table = csv.read_csv(
                pa.py_buffer(block),
                csv.ReadOptions(
                    column_names=[str(position) for position in range(len(self.headers))],
                    block_size=len(block) + 1,
                    use_threads=False,
                ),
                csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), include_columns=names),
            )
        except pa.ArrowInvalid:
            return None
        if b'"' in block:  # A quote that is never closed would swallow the rows after it.
            lines = block.splitlines()
            if len(lines) != len(table) or lines[-1].count(b'"') % 2:
                return None
        blank = np.ones(len(table), bool)
        for column in table.itercolumns():
            blank &= np.concatenate([np.diff(text_buffers(chunk)[0]) for chunk in column.chunks]) == 0
            if not blank.any():
                return table
        return None

    def _parse_with_care(self, block: bytes, positions: Sequence[int], first_line: int) -> Piece:
        assert self.separator is not None
        rows, lines, width = [], [], len(self.headers)
        try:
            # A file that opens in plain ASCII may turn out not to be UTF-8.
            text = block.decode() if block.isascii() else decode(block)[0]
            for row, line in records(text, self.separator, strict=True):
                cells = [cell.strip(" \t\ufeff") for cell in row]
                if not any(cells) or cells == self.headers:
                    continue
                if len(cells) < width or any(cells[width:]):
                    self.ragged = {first_line + line - 1: len(cells)}
                    refuse_ragged(self, np.broadcast_to(False, first_line + line))
                rows.append(cells)
                lines.append(first_line + line - 1)
        except FileError as error:
            error.line = error.line and first_line + error.line - 1
            raise
        columns = {str(p): pa.array([row[p] for row in rows], pa.string()) for p in positions}
        return pa.table(columns), np.array(lines, np.int64)


def _end_of_last_row(data: bytes) -> int:
    """Just after the last line break that is outside quotes."""
    ending = b"\n" if b"\n" in data else b"\r"
    last = end = data.rfind(ending, 0, -1) + 1
    quotes = data.count(b'"', 0, end) if b'"' in data else 0
    for _ in range(_MOST_LINES_IN_A_ROW):
        if quotes % 2 == 0 or not end:
            return end or last
        earlier = data.rfind(ending, 0, end - 1) + 1
        quotes, end = quotes - data.count(b'"', earlier, end), earlier
    return last  # The odd quote is part of a label, as in 5" screen.


def text_buffers(chunk: Any) -> tuple[Array, Array]:
    """An Arrow array of text with no nulls, as where each cell starts and the bytes of them all."""
    _, offsets, data = chunk.buffers()
    starts = np.frombuffer(memoryview(offsets).toreadonly(), np.int32, len(chunk) + 1, 4 * chunk.offset)
    return starts, np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8)
