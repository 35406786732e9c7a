"""A table laid out in rows of cells, as in a sheet or a text file, perhaps with remarks around it."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from causal_dag.core.notes import Note
from causal_dag.tables.cells import PREVIEW_ROWS, Column, Mask, Source, Text, spell, text_from_cells
from causal_dag.tables.numbers.spellings import TRUTH_VALUES, is_error_cell, parse_number, stands_for_nothing
from causal_dag.tables.times.spellings import parse_date

HEADER_SEARCH_ROWS = 200
Row = Sequence[object]


class Grid(Source):
    def __init__(
        self,
        rows: Sequence[Row],
        header_row: int,
        *,
        separator: str | None = None,
        sheet: str | None = None,
        lines: Mapping[int, int] | None = None,
    ) -> None:
        """``lines`` gives a row's line in the file, where cells with line breaks make the two differ."""
        super().__init__()
        self.separator = separator
        self._sheet = sheet
        self._lines = lines or {}
        header = rows[header_row]
        self.headers = [spell(cell) for cell in header]
        body = [index for index in range(header_row + 1, len(rows)) if any(map(spell, rows[index]))]
        remarks = footer_rows(rows, body, sum(map(bool, self.headers)))
        remarks += [index for index in body if _is_comment(rows[index]) and index not in remarks]
        repeats = [index for index in body if rows[index] == header]
        captions = _captions(rows, body)
        remarks += captions
        skipped = {*remarks, *repeats}
        self._indices = [index for index in body if index not in skipped]
        self.first_row = captions[-1] + 1 if captions else header_row + 1
        self._rows = [rows[index] for index in self._indices]
        self._previews: dict[int, Text] = {}
        self.ragged = _ragged(self._rows, len(header))
        if remarks:
            self.notes.append(remarks_note(len(remarks), min(remarks), rows[min(remarks)]))
        if repeats:
            self.notes.append(Note("tables.repeated_headers", repeats=len(repeats)))

    def _column(self, position: int, rows: Sequence[Row]) -> Text:
        return text_from_cells([row[position] if position < len(row) else "" for row in rows])

    def read(self, positions: Collection[int], verbatim: Collection[int] = ()) -> dict[int, Column]:
        return {position: self._column(position, self._rows) for position in positions}

    def preview(self, position: int) -> Text:
        if position not in self._previews:
            self._previews[position] = self._column(position, self._rows[:PREVIEW_ROWS])
        return self._previews[position]

    def may_hold_labels(self, position: int) -> bool:
        # A total's label often sits in a column of numbers, such as the row numbers on the left.
        return position == 0 or not all(parse_number(cell) for cell in self.preview(position).spellings)

    def blank_among(self, rows: Mask) -> Mask:
        return rows & False  # Blank rows are already left out.

    def place(self, row: int) -> str:
        index = self._indices[row]
        if self._sheet is not None:
            return f"row {index + 1} of sheet '{self._sheet}'"
        return f"row {index + 1}" + (f" (line {self._lines[index]})" if index in self._lines else "")


def remarks_note(count: int, index: int, row: Row) -> Note:
    first = next(filter(None, map(spell, row)))
    return Note("tables.skipped_remarks", rows=count, first_row=index + 1, first_cell=first)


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


def _is_comment(row: Row) -> bool:
    return len(row) == 1 and spell(row[0]).startswith("#") and not is_error_cell(spell(row[0]))


def footer_rows(rows: Sequence[Row], body: Sequence[int], width: int) -> list[int]:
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


def _ragged(rows: Sequence[Row], width: int) -> dict[int, int]:
    """The rows whose cells may have slipped sideways."""
    widths = Counter(map(len, rows))
    if widths.keys() <= {width}:
        return {}
    usual = widths.most_common(1)[0][0]
    # Some programs leave off empty cells at the end of a row, so a mostly empty last column may be absent.
    shortest = width
    while shortest and _is_mostly_empty(rows, shortest - 1):
        shortest -= 1
    return {
        position: len(row)
        for position, row in enumerate(rows)
        if len(row) < shortest or (len(row) > width and (len(row) != usual or any(map(spell, row[width:]))))
    }
