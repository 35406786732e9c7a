"""A text file of any length, a block at a time. Only a block with something odd in it is read row by row."""

import codecs
import re
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from functools import cached_property, reduce
from itertools import accumulate, chain
from typing import Any

import pyarrow as pa

from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, FileError
from causal_dag.tables.cells import PREVIEW_ROWS
from causal_dag.tables.numbers.spellings import parse_number
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.sources.batches import NO_NUMBER, Arrays, Kinds
from causal_dag.tables.sources.decoding import decode, whole_characters
from causal_dag.tables.sources.grid import HEADER_SEARCH_ROWS, Grid
from causal_dag.tables.sources.splitting import find_dialect
from causal_dag.tables.sources.threads import in_parallel
from causal_dag.tables.times.spellings import year_and_part

HEAD_BYTES = 1 << 18
BLOCK_BYTES = 4 << 20
_MOST_THREADS = 4  # Each holds a block and its columns in memory.
_LONGEST_ROW = 16 << 20
_FOOTER_LINES = 50
_ROWS_WORTH_A_CAST = 1_000
_LINE_BREAK = re.compile(r"\r\n?|\n")
_INTEGER = re.compile(r"-?[0-9]{1,19}")
_FLOAT = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?(Z|\+00:00)?")


class TextFile(Grid):
    def __init__(
        self,
        head: bytes,
        chunks: Callable[[], Iterator[bytes]],
        size: float,
        wanted: Collection[str],
        options: ReadOptions,
    ) -> None:
        """``chunks`` gives the whole content, starting with ``head``. ``size`` is its rough length."""
        self._chunks = chunks
        self._options = options
        self._opens_in_ascii = head.isascii()
        is_whole = len(head) < HEAD_BYTES
        text, self._encoding = decode(head if is_whole else whole_characters(head), options.encoding)
        _require_text(text)
        self._newline = b"\n" if "\n" in text or "\r" not in text else b"\r"
        lines = text.encode().splitlines(keepends=True)
        self.expected_rows = len(lines) * size / len(head)
        first_lines = lines[: HEADER_SEARCH_ROWS + PREVIEW_ROWS]
        if len(first_lines) == len(lines) > 1 and not is_whole:
            first_lines.pop()  # It may have been cut short.
        top = b"".join(first_lines).rstrip(b"\r\n") + self._newline
        self._dialect, header_row = find_dialect(top, wanted)
        self.separator = self._dialect.separator
        if not (rows := self._dialect.top_rows(top)):
            raise _open_quote(1)
        starts = _first_lines(rows, 1)
        self._header_line = lines[starts[header_row] - 1].strip()
        if self.separator != "," and _has_row_names(rows[header_row:]):
            rows[header_row].insert(0, "")
        super().__init__(rows, header_row, is_whole and len(first_lines) == len(lines))
        self._first_line = starts[self.first_row]
        self._types: dict[int, Sequence[Any]] = {}

    def _batches(self, kinds: Kinds) -> Generator[Arrays, None, None]:
        def split(piece: tuple[bytes, bool]) -> tuple[bytes, bool, Arrays | None]:
            part, is_last = piece
            return part, is_last, None if is_last else self._plain(self._dialect.tidied(part), kinds)

        row = self.first_row + 1
        line = self._first_line
        unfinished = b""  # From the start of a row that was cut at a line break inside a quoted cell.
        for part, is_last, batch in in_parallel(split, self._blocks(), min(pa.cpu_count(), _MOST_THREADS)):
            if batch and not (unfinished or self._has_ended):
                count = len(next(iter(batch.values())))
                self._count(range(row, row + count), range(line, line + count))
                line += count
            else:
                block = self._dialect.tidied(unfinished + part)
                end = self._dialect.whole_rows(block)
                unfinished = block[end:]
                rows = self._dialect.rows(block[:end], self.usual_width)
                count = len(rows)
                *lines, line = _first_lines(rows, line) if b'"' in block else range(line, line + count + 1)
                if unfinished and (is_last or len(unfinished) > _LONGEST_ROW):
                    raise _open_quote(line)
                batch = self._sifted(rows, row, lines, kinds, is_last)
            row += count
            yield batch

    def _plain(self, block: bytes, kinds: Kinds) -> Arrays | None:
        """The block's columns, if each of its lines is one full row of data."""
        if self._may_repeat_header(block, kinds):
            return None
        try:
            columns = self._dialect.columns(block, len(self.headers), kinds)
        except pa.ArrowInvalid:  # A row is ragged, or else a cell is not of its column's type.
            return self._plain(block, dict.fromkeys(kinds)) if any(kinds.values()) else None
        if b'"' in block:
            last = block[block.rfind(self._newline, 0, -1) + 1 :]
            if len(columns[0]) != block.count(self._newline) or not self._dialect.whole_rows(last):
                return None
        return None if _may_have_blank_row(columns) else dict(zip(kinds, columns, strict=True))

    def _may_repeat_header(self, block: bytes, kinds: Kinds) -> bool:
        """Files that were joined do. There is no need to search if a column's type would refuse its name."""
        if any(kind and _is_a_word(self.headers[position]) for position, kind in kinds.items()):
            return False
        # One byte is far quicker to look for.
        return self._header_line[-1:] in block and self._header_line in block

    def _blocks(self) -> Iterator[tuple[bytes, bool]]:
        """The lines below the header, in UTF-8. The last block is just long enough to hold any footer."""
        chunks = self._chunks()
        if self._encoding != "utf_8":
            chunks = (part.encode() for part in codecs.iterdecode(chunks, self._encoding))
        try:
            first = b"".join(next(chunks).splitlines(keepends=True)[self._first_line - 1 :])
            rest = b""
            for chunk in chain([first], chunks):
                end = len(chunk)
                for _ in range(_FOOTER_LINES):
                    end = max(chunk.rfind(self._newline, 0, end), 0)
                if end:
                    yield self._in_utf8(b"".join([rest, memoryview(chunk)[: end + 1]])), False
                    rest = chunk[end + 1 :]
                elif len(rest := rest + chunk) > _LONGEST_ROW:  # The lines are very long.
                    if not (end := rest.rfind(self._newline) + 1):
                        raise FileError(f"A line of this file is longer than {_LONGEST_ROW >> 20} MB.")
                    yield self._in_utf8(rest[:end]), False
                    rest = rest[end:]
            yield self._in_utf8(rest + self._newline), True
        except UnicodeError as error:
            raise FileError(
                f"This file is not all in {self._encoding}.", f"Give its {flag('encoding')}."
            ) from error

    def _in_utf8(self, block: bytes) -> bytes:
        if block.isascii():
            return block
        # A file that opens in plain ASCII may turn out not to be UTF-8.
        return (decode(block, self._options.encoding)[0] if self._opens_in_ascii else block.decode()).encode()

    def plain_types(self, position: int) -> Sequence[Any]:
        if position not in self._types:
            self._types[position] = (
                self._find_types(position) if self.expected_rows > _ROWS_WORTH_A_CAST else ()
            )
        return self._types[position]

    def _find_types(self, position: int) -> Sequence[Any]:
        top = [cell for cell in self.preview(position).spellings if cell and cell not in NO_NUMBER]
        if not top or all(map(year_and_part, top)):  # As a number, the week 2024.10 would be 2024.1.
            return ()
        if all(stamps := list(map(_TIMESTAMP.fullmatch, top))):
            return [pa.timestamp("us", "UTC" if any(stamp and stamp[1] for stamp in stamps) else None)]
        if not all(map(_FLOAT.fullmatch, top)):
            return ()
        # Unless the point is known to be the decimal mark, a later 1.250 must not pass as 1.25.
        floats = [pa.float64()] if self._has_decimal_point else []
        return [pa.int64(), *floats] if all(map(_INTEGER.fullmatch, top)) else floats

    @cached_property
    def _has_decimal_point(self) -> bool:
        if self._options.decimal is not None:
            return self._options.decimal == "."
        tops = (self.preview(position).spellings for position in range(len(self.headers)))
        cells = (
            cell for top in tops if all(map(_FLOAT.fullmatch, {*top} - {"", *NO_NUMBER})) for cell in top
        )
        return any(number and number.with_comma is None for number in map(parse_number, cells))

    def time_zone(self, position: int) -> str | None:
        return next((getattr(kind, "tz", None) for kind in self.plain_types(position)), None)


def _require_text(text: str) -> None:
    if not text.strip():
        raise DataError("The file is empty.")
    if "\0" in text:
        raise FileError(
            "This file is not a table in a known format: it holds zero bytes.",
            f"Save it as CSV, xlsx or Parquet, or name its encoding with {flag('encoding')}, "
            "such as utf_16_le.",
        )


def _is_a_word(cell: str) -> bool:
    """Whether it starts as no number or timestamp can."""
    return cell[:1].isalpha() and not cell.casefold().startswith(("nan", "inf"))


def _open_quote(line: int) -> FileError:
    return FileError(
        "The row that starts here cannot be split into cells.",
        "Look for a quotation mark that is never closed, or is not doubled inside a quoted cell.",
        line=line,
    )


def _first_lines(rows: Sequence[Sequence[str]], first: int) -> list[int]:
    """The line on which each row starts, and the one after the last."""
    return list(accumulate((1 + len(_LINE_BREAK.findall(" ".join(row))) for row in rows), initial=first))


def _has_row_names(rows: Sequence[Sequence[str]]) -> bool:
    """R's `write.table` numbers the rows, and gives that column no cell in the header."""
    header, *body = (row for row in rows if any(row))
    names = {row[0] for row in body if len(row) == len(header) + 1 and row[-1] and row[0].isdigit()}
    return len(names) == len(body) > 1


def _may_have_blank_row(columns: Sequence[Any]) -> bool:
    if not all(cells.null_count for cells in columns):
        return False
    import pyarrow.compute as pc

    return bool(pc.any(reduce(pc.and_, map(pc.is_null, columns))).as_py())
