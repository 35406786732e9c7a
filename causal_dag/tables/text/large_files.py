"""Large text files, read in blocks by Arrow. Whatever is out of the ordinary is left to the Grid."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, suppress
from itertools import islice
from typing import IO, Any

import numpy as np
import pyarrow as pa

from causal_dag.core.limits import require_memory
from causal_dag.errors import FileError
from causal_dag.tables.cells import PREVIEW_ROWS, Column, Mask, Source, Text
from causal_dag.tables.grid import HEADER_SEARCH_ROWS, Grid, footer_rows, remarks_note
from causal_dag.tables.numbers.spellings import parse_number
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.text.blocks import BLOCK_BYTES, EMPTY_NUMBERS, LABELS, IrregularError, parse_blocks
from causal_dag.tables.text.decoding import decode, whole_characters
from causal_dag.tables.text.delimited import find_header, read_grid, records, require_grid_memory
from causal_dag.tables.totals import TOTAL_PHRASE

_FOOTER_LINES = 50
_INTEGER = re.compile(r"-?[0-9]{1,18}")
_FLOAT = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?(Z|\+00:00)?")


class LargeText(Source):
    reads_once = True

    def __init__(
        self,
        head: bytes,
        size: float,
        reopen: Callable[[], AbstractContextManager[IO[bytes]]],
        wanted: Collection[str],
        options: ReadOptions,
    ) -> None:
        super().__init__()
        self._size = size
        self._reopen = reopen
        self._wanted = wanted
        self._options = options
        head = whole_characters(head)
        text, self._encoding = decode(head, options.encoding)
        self.separator, self._header_row = find_header(text, wanted)
        top = list(islice(records(text, self.separator), HEADER_SEARCH_ROWS + PREVIEW_ROWS))
        rows = [row for row, _ in top]
        # The last row may have been cut short.
        self._top = Grid(rows[: max(len(rows) - 1, self._header_row + 1)], self._header_row)
        self.headers = self._top.headers
        self._expected_rows = size * text.count("\n") / len(head)
        below = self._top.first_row
        self._regular = (
            self._encoding in ("utf_8", "cp1252") and below < len(top) and top[below][1] == below + 1
        )
        self._grid: Grid | None = None
        self._last_rows: list[list[str]] = []
        self._remarks: list[list[str]] = []

    def preview(self, position: int) -> Text:
        return self._top.preview(position)

    def may_hold_labels(self, position: int) -> bool:
        # A column of IDs is dear to search, and a grand total shows in the sums as well.
        top = self.preview(position)
        return 2 * len(top.spellings) <= len(top) and not all(map(parse_number, filter(None, top.spellings)))

    def blank_among(self, rows: Mask) -> Mask:
        blank = np.zeros_like(rows)
        if self._grid is None:
            start = 0
            filler = f'{self.separator} "\r\n'.encode()
            for block in self._blocks():
                lines = block.splitlines()
                for row in np.flatnonzero(rows[start : start + len(lines)]).tolist():
                    blank[start + row] = not lines[row].strip(filler)
                start += len(lines)
        return blank

    def place(self, row: int) -> str:
        return self._grid.place(row) if self._grid else f"row {self._top.first_row + row + 1}"

    def read(self, positions: Collection[int], verbatim: Collection[int] = ()) -> dict[int, Column]:
        if not positions:
            return {}
        if self._regular and self._grid is None:
            require_memory(
                24 * self._expected_rows * len(positions), "Reading this file", "Use fewer rows or controls."
            )
            types = self._types(positions, verbatim)
            with suppress(IrregularError):
                return self._read_blocks(types)
            # A total row puts a word among dates or numbers.
            lenient = {p: kind if self._fits_the_end(p, kind) else LABELS for p, kind in types.items()}
            if lenient != types:
                with suppress(IrregularError):
                    return self._read_blocks(lenient)
        if self._grid is None:
            require_grid_memory(self._size)
            with self._reopen() as stream:
                self._grid = read_grid(decode(stream.read(), self._options.encoding)[0], self._wanted)
            self.notes = self._grid.notes
            self.ragged = self._grid.ragged
        return self._grid.read(positions)

    def _fits_the_end(self, position: int, kind: Any) -> bool:
        cells = (cell for row in self._last_rows for cell in row[position : position + 1])
        return not pa.types.is_timestamp(kind) and all(
            cell in EMPTY_NUMBERS or _FLOAT.fullmatch(cell) for cell in cells
        )

    def _types(self, positions: Collection[int], verbatim: Collection[int]) -> dict[int, Any]:
        tops = {
            p: [cell for cell in self.preview(p).spellings if cell not in EMPTY_NUMBERS] for p in positions
        }
        plain = {
            p for p, top in tops.items() if p not in verbatim and top and all(map(_FLOAT.fullmatch, top))
        }
        cells = (parse_number(cell) for position in plain for cell in tops[position])
        shows_point = any(number and number.with_comma is None for number in cells)
        point = self._options.decimal == "." or (self._options.decimal is None and shows_point)
        types = dict.fromkeys(positions, LABELS)
        for position, top in tops.items():
            if position in plain and point:
                types[position] = pa.float64()
            elif position in plain and all(map(_INTEGER.fullmatch, top)):
                types[position] = pa.int64()  # So that a later 1.250 fails, rather than pass as 1.25.
            elif (
                position not in verbatim
                and len(top) > PREVIEW_ROWS / 2
                and (first := _TIMESTAMP.fullmatch(top[0]))
            ):
                types[position] = pa.timestamp("us", "UTC" if first[1] else None)
        if pa.float64() in types.values() and self._options.decimal is None:
            spelt = (cell for p in positions if p not in plain and p not in verbatim for cell in tops[p])
            if any(number and number.with_point is None for number in map(parse_number, spelt)):
                return dict.fromkeys(positions, LABELS)  # One convention must be settled from all columns.
        return types

    def _blocks(self) -> Iterator[bytes]:
        with self._reopen() as stream:
            for _ in range(self._top.first_row):
                if stream.readline().count(b"\r") > 1:
                    raise IrregularError
            block = stream.read(BLOCK_BYTES) + stream.readline()
            while len(following := stream.read(BLOCK_BYTES)) == BLOCK_BYTES:
                yield block
                block = following + stream.readline()
            yield self._without_footer(block + following)

    def _without_footer(self, block: bytes) -> bytes:
        """The last block, cut before any remarks, and with its short rows filled out."""
        assert self.separator is not None
        lines = block.rstrip(b"\r\n").rsplit(b"\n", _FOOTER_LINES)
        top = lines[0]
        lines = [line.rstrip(b"\r") for line in lines[1:]]
        try:
            text = b"".join(line + b"\n" for line in lines).decode(self._encoding)
            rows = [row for row, _ in records(text, self.separator, strict=True)]
        except (FileError, UnicodeError) as error:
            raise IrregularError from error
        if len(rows) != len(lines):
            raise IrregularError
        body = [index for index, row in enumerate(rows) if any(map(str.strip, row))]
        end = min(footer_rows(rows, body, sum(map(bool, self.headers))), default=len(rows))
        self._last_rows = rows[:end]
        self._remarks = rows[end:]
        if any(
            0 < len(row) < len(self.headers) and not TOTAL_PHRASE.fullmatch(row[0]) for row in self._last_rows
        ):
            raise IrregularError
        commas = [self.separator.encode() * (len(self.headers) - max(len(row), 1)) for row in self._last_rows]
        return b"\n".join([top, *map(bytes.__add__, lines, commas), b""])

    def _read_blocks(self, types: dict[int, Any]) -> dict[int, Column]:
        assert self.separator is not None
        columns = parse_blocks(
            self._blocks(),
            types,
            width=len(self.headers),
            separator=self.separator,
            encoding=self._encoding,
            rows=self._expected_rows,
        )
        rows = len(next(iter(columns.values())))
        first = self._top.first_row
        # A short row is labelled as a total. Whether it is one is judged later.
        last = enumerate(self._last_rows, rows - len(self._last_rows))
        self.ragged = {index: len(row) for index, row in last if any(row) and len(row) < len(self.headers)}
        self.notes = self._top.notes[:1] if first > self._header_row + 1 else []
        if remarks := [row for row in self._remarks if any(map(str.strip, row))]:
            self.notes.append(remarks_note(len(remarks), first + rows, remarks[0]))
        return columns
