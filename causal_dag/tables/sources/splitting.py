"""Delimited text into cells. Arrow does all the splitting, on blocks of UTF-8 that end with a line."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import csv

from causal_dag.tables.headers import best_header_row
from causal_dag.tables.sources.batches import Kinds
from causal_dag.tables.sources.grid import HEADER_SEARCH_ROWS

_QUOTED = rb'"(?:[^"]++|"")*+'


class Dialect(NamedTuple):
    separator: str
    is_aligned: bool = False  # Any run of spaces is one separator.

    def tidied(self, block: bytes) -> bytes:
        """Without the spaces that pad cells, wherever they would change how a row is split."""
        separator = self.separator.encode()
        if not self.is_aligned and (separator == b" " or b'"' not in block or separator + b' "' not in block):
            return block
        starts_a_cell = rb"(?<![^%b\r\n])" % separator
        return re.sub(rb' ++(?=[\r\n])|%b *+(%b"?)?' % (starts_a_cell, _QUOTED), rb"\1", block)

    def whole_rows(self, block: bytes) -> int:
        """The bytes before the first row with an open quote, in which Arrow would swallow later rows."""
        if b'"' not in block:
            return len(block)
        ends = self.separator.encode() + rb"\r\n"
        on_one_line = rb'"(?:[^"\r\n]++|"")*+"'
        quoted = rb'(?<![^%b])(?:%b|%b"(?= *[%b]))' % (ends, on_one_line, _QUOTED, ends)
        row = rb'(?:[^"\r\n]++|%b|(?<=[^%b])")*+(?:\r\n?|\n)' % (quoted, ends)
        found = re.match(rb"(?:%b)*+" % row, block)
        return found.end() if found else 0

    def columns(
        self,
        block: bytes,
        width: int,
        kinds: Kinds,
        on_ragged: Callable[[Any], str] | None = None,
    ) -> list[Any]:
        """Chunked arrays, by default of text. An empty cell is null, and an empty line a row of nulls."""
        types = {str(position): kind or pa.string() for position, kind in kinds.items()}
        reading = csv.ReadOptions(
            column_names=list(map(str, range(width))), block_size=len(block) + 1, use_threads=False
        )
        parsing = csv.ParseOptions(
            delimiter=self.separator,
            quote_char='"' if b'"' in block else False,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged,
        )
        converting = csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        )
        return list(csv.read_csv(pa.py_buffer(block), reading, parsing, converting).columns)

    def rows(self, block: bytes, width: int = 1) -> list[list[str]]:
        """Rows of any width. It is quickest if most have ``width`` cells."""
        if not block:
            return []
        widths = {}
        texts = defaultdict(list)

        def set_aside(row: Any) -> str:
            widths[row.number - 1] = row.actual_columns
            texts[row.actual_columns].append(f"{row.text}\n")
            return "skip"

        columns = [
            cells.to_pylist() for cells in self.columns(block, width, dict.fromkeys(range(width)), set_aside)
        ]
        by_width = {other: iter(self.rows("".join(each).encode(), other)) for other, each in texts.items()}
        by_width[width] = ([cell or "" for cell in row] for row in zip(*columns, strict=True))
        return [next(by_width[widths.get(index, width)]) for index in range(len(columns[0]) + len(widths))]

    def top_rows(self, head: bytes) -> list[list[str]]:
        head = self.tidied(head)
        last_line = head.rstrip().rpartition(b"\n")[2].rpartition(b"\r")[2]
        return self.rows(head[: self.whole_rows(head)], 1 + last_line.count(self.separator.encode()))


def find_dialect(head: bytes, wanted: Collection[str]) -> tuple[Dialect, int]:
    """The dialect under which a row names most of ``wanted``, and that row's position."""
    found: dict[Dialect, tuple[tuple[float, float], int]] = {}
    for dialect in (*map(Dialect, ",;\t| "), Dialect(" ", is_aligned=True)):
        if dialect.separator.encode() not in head and found:
            continue
        if dialect.separator == " " and any(score >= (len(wanted), 2) for score, _ in found.values()):
            break  # No better score is left to find, and spaces are slow to split on.
        rows = [[cell.strip() for cell in row] for row in dialect.top_rows(head)[:HEADER_SEARCH_ROWS]]
        (named, words), header_row = best_header_row(rows, wanted)
        if dialect.separator != " ":
            found[dialect] = (named, words), header_row
        elif words > 1 and _line_up(rows[header_row:]):
            # Titles and labels hold spaces too, so a count of words cannot beat another separator's two.
            found[dialect] = (named, 1.5), header_row
    dialect = max(found, key=lambda choice: found[choice][0])
    return dialect, found[dialect][1]


def _line_up(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row is a header with no holes, and most others have its cells and perhaps a name."""
    header, *body = (row for row in rows if any(row))
    fitting = sum(0 <= len(row) - len(header) <= 1 for row in body)
    return all(header[1:]) and 2 * fitting > len(body) and (bool(header[0]) or all(row[0] for row in body))
