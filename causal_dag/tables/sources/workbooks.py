"""Workbooks: find the sheet and the header by looking for the graph's columns."""

import io
from collections.abc import Collection, Generator
from contextlib import suppress

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from causal_dag.core.limits import require_memory
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import DataError, FileError, OptionError, suggest
from causal_dag.tables.cells import PREVIEW_ROWS, spell
from causal_dag.tables.headers import Headers, best_header_row
from causal_dag.tables.labels import names_an_id
from causal_dag.tables.numbers.spellings import parse_number
from causal_dag.tables.sources.batches import Arrays, Kinds
from causal_dag.tables.sources.grid import HEADER_SEARCH_ROWS, Grid
from causal_dag.tables.times.headers import names_time

_MEMORY_PER_CELL = 80


class Sheet(Grid):
    def __init__(self, name: str, rows: list[list[object]], header_row: int) -> None:
        top = rows[: HEADER_SEARCH_ROWS + PREVIEW_ROWS]
        super().__init__(top, header_row, len(top) == len(rows))
        self._name = name
        self._below = rows[self.first_row :]

    def _batches(self, kinds: Kinds) -> Generator[Arrays, None, None]:
        first = self.first_row + 1
        yield self._sifted(self._below, first, range(first, first + len(self._below)), kinds, True)

    def place(self, row: int) -> str:
        return f"{super().place(row)} of sheet '{self._name}'"


def read_workbook(data: bytes, wanted: Collection[str], sheet: str | None) -> Grid:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        names = [about.name for about in sheets]
        if sheet is not None:
            named = Headers(names, ()).matches(sheet)
            if len(named) != 1:
                raise OptionError(f"The workbook has no sheet '{sheet}'.", suggest(sheet, names))
            sheets = [sheets[named[0]]]
        scores = {}
        header_rows = {}
        for about in sheets:
            top = _rows(book, about.name, HEADER_SEARCH_ROWS)
            (matched, filled), row = best_header_row(([spell(cell) for cell in row] for row in top), wanted)
            if filled:
                scores[about.name] = (matched, about.visible == SheetVisibleEnum.Visible)
                header_rows[about.name] = row
        name = _best_sheet(scores)
        rows = _rows(book, name)
        if any("" in row for row in rows[header_rows[name] + 1 :]):
            with suppress(MergedCellsNotSupported):  # In ODS, such cells stay empty and are refused as that.
                _fill_merged_labels(rows, book, name, header_rows[name])
        grid = Sheet(name, rows, header_rows[name])
    except CalamineError as error:
        raise FileError(
            f"Cannot read this file as a workbook: {str(error).rstrip('.')}.",
            "Unpack it, or save it again as xlsx or CSV.",
        ) from error
    if sheet is None and len(names) > 1:
        grid.opening_notes.append(Note("tables.chosen_sheet", sheet=name))
    return grid


def _best_sheet(scores: dict[str, tuple[int, bool]]) -> str:
    if not scores:
        raise DataError("The workbook has no table in it.")
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        have = "have the graph's columns" if scores[best[0]][0] else "have none of the graph's columns"
        raise DataError(f"Sheets {listing(map(repr, best))} all {have}.", f"Name one with {flag('sheet')}.")
    return best[0]


def _fill_merged_labels(rows: list[list[object]], book: CalamineWorkbook, name: str, header_row: int) -> None:
    """A label, an ID or a time merged down several rows holds for each. An amount may be their sum."""
    for (top, left), (bottom, _) in (
        book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges or ()
    ):
        if not (header_row < top < len(rows) and left < len(rows[top])):
            continue
        header = spell(rows[header_row][left])
        if not parse_number(spell(rows[top][left])) or names_time(header) or names_an_id(header):
            for row in rows[top + 1 : bottom + 1]:
                if any(map(spell, row)):
                    row[left] = rows[top][left]


def _rows(book: CalamineWorkbook, name: str, most: int | None = None) -> list[list[object]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.end is None:
        return []
    height, width = (last + 1 for last in sheet.end)
    require_memory(_MEMORY_PER_CELL * (most or height) * width, "Reading this sheet", "Save it as CSV.")
    rows = sheet.to_python(skip_empty_area=False, nrows=most, preserve_errors=True)
    return [[cell.value if isinstance(cell, CellError) else cell for cell in row] for row in rows]
