"""A text log of any length, a block at a time. The plainer a block, the quicker the way that it is split."""

import codecs
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import IO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from causal_dag.errors import DataError, FileError
from causal_dag.tables.cells import Source
from causal_dag.tables.decoding import decode
from causal_dag.tables.delimited import find_header, records
from causal_dag.tables.faults import refuse_ragged
from causal_dag.tables.large_text import _whole_characters
from causal_dag.tables.log_cells import Cells
from causal_dag.tables.text_blocks import BLOCK_BYTES

HEAD_BYTES = 1 << 18
_MOST_LINES_IN_A_ROW = 100
_LONGEST_LINE = 16 * BLOCK_BYTES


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

    def pieces(self, positions: Sequence[int]) -> Iterator[Cells]:
        blocks = self._blocks()
        lines = next(blocks).splitlines(keepends=True)
        header = lines[self._header_lines - 1].strip().removeprefix(codecs.BOM_UTF8)
        line = self._header_lines + 1
        for block in filter(None, chain([b"".join(lines[self._header_lines :])], blocks)):
            split = self._split_quoted if b'"' in block else self._split_plain
            # Hourly files that were joined repeat their header.
            cells = None if header in block else split(block, positions, line)
            if cells is None or cells.has_blank_row():
                yield self._split_with_care(block, positions, line)
                line += len(block.splitlines())
            else:
                yield cells
                line += len(cells)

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
        yield rest if rest.endswith(b"\n") else rest + b"\n"

    def _split_plain(self, block: bytes, positions: Sequence[int], line: int) -> Cells | None:
        """None unless each line is one full row of UTF-8. Much quicker than Arrow, which copies cells."""
        assert self.separator is not None
        if not block.isascii() and block.decode(errors="replace").encode() != block:
            return None
        data, width = np.frombuffer(block, np.uint8), len(self.headers)
        is_end = data == ord("\n")
        rows = np.count_nonzero(is_end)
        is_end |= data == ord(self.separator)
        stops = np.flatnonzero(is_end).astype(np.int32)
        if not rows or len(stops) != rows * width or (data[stops[width - 1 :: width]] != ord("\n")).any():
            return None
        starts = np.empty_like(stops)
        starts[0] = 0
        np.add(stops[:-1], 1, out=starts[1:])
        last = stops[width - 1 :: width]
        last -= data[last - 1] == ord("\r")
        columns, lines = {position: position for position in positions}, np.arange(line, line + rows)
        return Cells(data, starts.reshape(rows, width), stops.reshape(rows, width), columns, lines)

    def _split_quoted(self, block: bytes, positions: Sequence[int], line: int) -> Cells | None:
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
        lines = block.splitlines()
        if len(lines) != len(table) or lines[-1].count(b'"') % 2:  # An open quote swallows later rows.
            return None
        columns = {position: table[str(position)].combine_chunks() for position in positions}
        return Cells.of_arrow(columns, np.arange(line, line + len(table)))

    def _split_with_care(self, block: bytes, positions: Sequence[int], first_line: int) -> Cells:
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
        columns = {p: pa.array([row[p] for row in rows], pa.string()) for p in positions}
        return Cells.of_arrow(columns, np.array(lines, np.int64))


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
