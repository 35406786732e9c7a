"""A text log of any length, a block at a time. The plainer a block, the quicker the way that it is split."""

import codecs
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import IO

import numpy as np
import pyarrow as pa

from causal_dag.core.spelling import flag
from causal_dag.errors import FileError
from causal_dag.tables.cells import Array, Source
from causal_dag.tables.faults import ragged_row
from causal_dag.tables.logs.cells import ArrowCells, Cells, PlainCells, has_blank_row
from causal_dag.tables.text.blocks import BLOCK_BYTES, IrregularError, parse_lines
from causal_dag.tables.text.decoding import decode, whole_characters
from causal_dag.tables.text.delimited import OpenQuoteError, find_header, records, require_text

HEAD_BYTES = 1 << 18
_LONGEST_LINE = 16 * BLOCK_BYTES
_LINES = 1 << 32  # A row's number has this added for each earlier line break inside a cell.


class TextLog(Source):
    """Read once, from front to back, so a pipe will do."""

    def __init__(self, head: bytes, stream: IO[bytes], wanted: Collection[str], encoding: str | None) -> None:
        super().__init__()
        text, self._encoding = decode(whole_characters(head) if len(head) == HEAD_BYTES else head, encoding)
        require_text(text)
        self.separator, header_row = find_header(text, wanted)
        header, line = next(islice(records(text, self.separator), header_row, None))
        self.headers = [cell.strip() for cell in header]
        self._header_lines = line + sum(cell.count("\n") for cell in header)
        # The next to be read.
        self._row = header_row + 2
        self._line = self._header_lines + 1
        self._chunks: Iterator[bytes] = chain([head], iter(partial(stream.read, BLOCK_BYTES), b""))
        if self._encoding != "utf_8":
            self._chunks = (part.encode() for part in codecs.iterdecode(self._chunks, self._encoding))

    def place(self, row: int) -> str:
        further, row = divmod(row, _LINES)
        return f"row {row} (line {row + further})" if further else f"row {row}"

    def pieces(self, positions: Sequence[int]) -> Iterator[Cells]:
        blocks = self._blocks()
        lines: list[bytes] = []
        for block in blocks:
            lines += block.splitlines(keepends=True)
            if len(lines) > self._header_lines:
                break
        else:
            return
        header = lines[self._header_lines - 1].strip().removeprefix(codecs.BOM_UTF8)
        unfinished = b""  # A row that was cut at a line break inside a quoted cell.
        for part in filter(None, chain([b"".join(lines[self._header_lines :])], blocks)):
            block = unfinished + part
            unfinished = b""
            split = self._split_quoted if b'"' in block else self._split_plain
            # Hourly files that were joined repeat their header.
            cells = None if header in block else split(block, positions)
            if cells is None or has_blank_row(cells, positions):
                cells, unfinished = self._split_with_care(block, positions, may_go_on=True)
            else:
                self._row += len(cells)
                self._line += len(cells)
            yield cells
        if unfinished:
            self._split_with_care(unfinished, positions, may_go_on=False)

    def _numbers(self, rows: int) -> Array:
        first = self._row + (self._line - self._row) * _LINES
        return np.arange(first, first + rows)

    def _blocks(self) -> Iterator[bytes]:
        rest = b""
        try:
            for chunk in self._chunks:
                # A last carriage return may be half of a line break.
                end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
                if end:
                    yield b"".join([rest, memoryview(chunk)[:end]])
                    rest = chunk[end:]
                elif len(rest := rest + chunk) > _LONGEST_LINE:
                    raise FileError(f"A line of this file is longer than {_LONGEST_LINE >> 20} MB.")
        except UnicodeError as error:
            raise FileError(
                f"This file is not all in {self._encoding}.", f"Give its {flag('encoding')}."
            ) from error
        if rest:
            yield rest + b"\n"

    def _split_plain(self, block: bytes, positions: Sequence[int]) -> Cells | None:
        """None unless each line is one full row of UTF-8. Much quicker than Arrow, which copies cells."""
        assert self.separator is not None
        if not block.isascii() and block.decode(errors="replace").encode() != block:
            return None
        data = np.frombuffer(block, np.uint8)
        width = len(self.headers)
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
        return PlainCells(
            data, starts.reshape(rows, width), stops.reshape(rows, width), self._numbers(int(rows))
        )

    def _split_quoted(self, block: bytes, positions: Sequence[int]) -> Cells | None:
        assert self.separator is not None
        # Arrow would keep the quotes of a cell that has a space before it.
        if f'{self.separator} "'.encode() in block:
            return None
        types = dict.fromkeys(positions, pa.string())
        try:
            table = parse_lines(block, types, width=len(self.headers), separator=self.separator)
        except IrregularError:
            return None
        return ArrowCells({p: table[str(p)].combine_chunks() for p in positions}, self._numbers(len(table)))

    def _split_with_care(
        self, block: bytes, positions: Sequence[int], may_go_on: bool
    ) -> tuple[Cells, bytes]:
        """The whole rows, and the start of one that goes on in the next block."""
        assert self.separator is not None
        rows = []
        numbers = []
        width = len(self.headers)
        lines = block.splitlines(keepends=True)
        before = self._line - 1
        used = len(lines)
        try:
            # A file that opens in plain ASCII may turn out not to be UTF-8.
            text = block.decode() if block.isascii() else decode(block)[0]
            for row, line in records(text, self.separator, strict=True):
                number = self._row + (before + line - self._row) * _LINES
                self._row += 1
                cells = [cell.strip(" \t\ufeff") for cell in row]
                if not any(cells) or cells == self.headers:
                    continue
                if len(cells) < width or any(cells[width:]):
                    raise ragged_row(self, number, len(cells))
                rows.append(cells)
                numbers.append(number)
        except FileError as error:
            if not (may_go_on and isinstance(error, OpenQuoteError) and error.line):
                error.line = error.line and before + error.line
                raise
            used = error.line - 1
        self._line += used
        columns = {p: pa.array([row[p] for row in rows], pa.string()) for p in positions}
        return ArrowCells(columns, np.array(numbers, np.int64)), b"".join(lines[used:])
