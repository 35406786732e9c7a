"""A table laid out in rows of cells, as in a sheet or a text file, perhaps with remarks around it."""

import re
from collections import Counter
from collections.abc import Collection, Generator, Sequence

import pyarrow as pa

from causal_dag.core.notes import Note
from causal_dag.tables.cells import PREVIEW_ROWS, Text, spell, text_from_cells
from causal_dag.tables.numbers.spellings import TRUTH_VALUES, is_error_cell, parse_number, stands_for_nothing
from causal_dag.tables.sources.arrow import from_cells
from causal_dag.tables.sources.batches import Arrays, BatchSource, Kinds
from causal_dag.tables.times.spellings import parse_date

HEADER_SEARCH_ROWS = 200
_ROWS_CHEAP_TO_SEARCH = 20_000
Row = Sequence[object]


class Grid(BatchSource):
    """Leaves out blank rows, remarks and repeats of the header, and knows where each other row stands."""

    def __init__(self, top: Sequence[Row], header_row: int, is_whole: bool) -> None:
        """``top`` holds the first rows, or all if ``is_whole``."""
        super().__init__()
        self.headers = [spell(cell) for cell in top[header_row]]
        self._header = _bare(top[header_row])
        body = [index for index in range(header_row + 1, len(top)) if any(map(spell, top[index]))]
        captions = _captions(top, body)
        self._captions = [(index + 1, top[index]) for index in captions]
        self.first_row = max([header_row, *captions]) + 1
        below = top[self.first_row :]
        self._has_ended = False
        self._top = [below[index] for index in self._sort(below, is_whole)[0]]
        self._previews: dict[int, Text] = {}
        self.usual_width = Counter(map(len, self._top or [self.headers])).most_common(1)[0][0]
        # Some programs leave off the empty cells that end a row, so a mostly empty last column may be absent.
        self._shortest = len(self.headers)
        while self._shortest and self.separator != " " and _is_mostly_empty(self._top, self._shortest - 1):
            self._shortest -= 1
        self.opening_notes: list[Note] = []
        self._places: list[tuple[int, Sequence[int], Sequence[int]]] = []

    def _batches(self, kinds: Kinds) -> Generator[Arrays, None, None]:
        """Each comes from `_sifted`, or is given to `_count`."""
        raise NotImplementedError

    def batches(self, kinds: Kinds) -> Generator[Arrays, None, None]:
        self._rows = 0
        self._has_ended = False
        self._repeats = 0
        self._remarks = len(self._captions)
        self._first_remark = self._captions[:1]
        self._places = []
        self.ragged = {}
        yield from self._batches(kinds)
        self.notes = list(self.opening_notes)
        for number, row in self._first_remark:
            cell = next(filter(None, map(spell, row)))
            self.notes.append(
                Note("tables.skipped_remarks", rows=self._remarks, first_row=number, first_cell=cell)
            )
        if self._repeats:
            self.notes.append(Note("tables.repeated_headers", repeats=self._repeats))

    def _sort(self, rows: Sequence[Row], at_end: bool) -> tuple[list[int], list[int], int]:
        """The positions of the observations and of the remarks, and the count of repeats of the header."""
        body = [index for index, row in enumerate(rows) if any(map(spell, row))]
        remarks = {index for index in body if _is_comment(rows[index])}
        if remarks or self._has_ended:
            remarks.update(self._later_tables(rows, body))
        if at_end:
            remarks.update(_footer(rows, body, sum(map(bool, self.headers))))
        last = self._header[-1]
        repeats = {
            index for index in body if spell(rows[index][-1]) == last and _bare(rows[index]) == self._header
        }
        return (
            [index for index in body if index not in remarks and index not in repeats],
            sorted(remarks),
            len(repeats),
        )

    def _later_tables(self, rows: Sequence[Row], body: Sequence[int]) -> Sequence[int]:
        """Google Analytics writes several tables in a file, each with comments above its own header."""
        if self._has_ended:
            return body
        for at in range(2, len(body)):
            row = rows[body[at]]
            if _is_comment(rows[body[at - 1]]) and _is_header(row) and _bare(row) != self._header:
                above = (rows[index] for index in reversed(body[:at]) if not _is_comment(rows[index]))
                goes_on = any(_bare(rows[index]) == self._header for index in body[at:])
                self._has_ended = not (goes_on or _is_header(next(above, row)))
                return body[at:] if self._has_ended else ()
        return ()

    def _sifted(
        self, rows: Sequence[Row], first: int, lines: Sequence[int], positions: Collection[int], at_end: bool
    ) -> Arrays:
        """The observations among rows that are numbered from ``first``, and start on these lines."""
        kept, remarks, repeats = self._sort(rows, at_end)
        self._repeats += repeats
        self._remarks += len(remarks)
        self._first_remark = self._first_remark or [(first + index, rows[index]) for index in remarks[:1]]
        rows = [rows[index] for index in kept]
        self.ragged |= {at: len(row) for at, row in enumerate(rows, self._rows) if self._is_ragged(row)}
        self._count([first + index for index in kept], [lines[index] for index in kept])
        return {position: pa.chunked_array([from_cells(_column(rows, position))]) for position in positions}

    def _is_ragged(self, row: Row) -> bool:
        """Whether its cells may have slipped sideways."""
        width = len(self.headers)
        if len(row) <= width:
            return len(row) < self._shortest
        return len(row) != self.usual_width or any(map(spell, row[width:]))

    def _count(self, numbers: Sequence[int], lines: Sequence[int]) -> None:
        remembered = [
            each for each in self._places if self._rows - each[0] - len(each[1]) < self.rows_remembered
        ]
        self._places = [*remembered, (self._rows, numbers, lines)]
        self._rows += len(numbers)

    def place(self, row: int) -> str:
        start, numbers, lines = next(each for each in reversed(self._places) if each[0] <= row)
        number = numbers[row - start]
        line = lines[row - start]
        return f"row {number}" if line == number else f"row {number} (line {line})"

    def preview(self, position: int) -> Text:
        if position not in self._previews:
            self._previews[position] = text_from_cells(_column(self._top[:PREVIEW_ROWS], position))
        return self._previews[position]

    def may_hold_labels(self, position: int) -> bool:
        top = self.preview(position)
        if self.expected_rows > _ROWS_CHEAP_TO_SEARCH:
            # A column of IDs is dear to search, and a grand total shows in the sums as well.
            return 2 * len(top.spellings) <= len(top) and not all(
                map(parse_number, filter(None, top.spellings))
            )
        # A total's label often sits in a column of numbers, such as the row numbers on the left.
        return position == 0 or not all(map(parse_number, top.spellings))


def _column(rows: Sequence[Row], position: int) -> list[object]:
    return [row[position] if position < len(row) else "" for row in rows]


def _bare(row: Row) -> list[str]:
    """Each of several files that were joined may bring its byte order mark."""
    return [spell(cell).lstrip("\ufeff").strip('"') for cell in row]


def _captions(rows: Sequence[Row], body: Sequence[int]) -> list[int]:
    """The row below the header, if it is a ruled line, or gives units such as USD above the numbers."""
    if len(body) < 3:
        return []
    cells, below = (list(map(spell, rows[index])) for index in body[:2])
    if all(re.fullmatch(r":?[-=]+:?", cell) for cell in cells if cell):
        return [body[0]]
    if any(parse_number(cell) or parse_date(cell) for cell in cells):
        return []
    above_numbers = [cell for cell, number in zip(cells, below, strict=False) if parse_number(number)]
    units = [
        cell for cell in above_numbers if not stands_for_nothing(cell) and cell.casefold() not in TRUTH_VALUES
    ]
    return [body[0]] if len(units) > 1 or (units and sum(map(bool, cells)) == 1 < len(cells)) else []


def _is_header(row: Row) -> bool:
    cells = list(map(spell, row))
    return len(cells) > 1 and all(cells) and not any(parse_number(cell) or parse_date(cell) for cell in cells)


def _is_comment(row: Row) -> bool:
    return len(row) == 1 and spell(row[0]).startswith("#") and not is_error_cell(spell(row[0]))


def _footer(rows: Sequence[Row], body: Sequence[int], width: int) -> list[int]:
    """The last rows, so long as each is a lone phrase, or a name and a value set off by a blank row."""
    footer: list[int] = []
    unconfirmed: list[int] = []
    for position in range(len(body) - 1, 0, -1):
        index = body[position]
        filled = [cell for cell in map(spell, rows[index]) if cell]
        if len(filled) > min(2, width - 1) or parse_number(filled[0]) or parse_date(filled[0]):
            break
        unconfirmed.append(index)
        # One word above empty cells may be an observation whose values are missing.
        phrase = len(rows[index]) == 1 or ":" in filled[0] or len(filled[0].split()) > 2
        if body[position - 1] < index - 1 or (phrase and len(filled) == len(unconfirmed) == 1):
            footer += unconfirmed
            unconfirmed = []
    return footer


def _is_mostly_empty(rows: Sequence[Row], position: int) -> bool:
    filled = sum(len(row) > position and bool(spell(row[position])) for row in rows)
    return 2 * filled < len(rows)
