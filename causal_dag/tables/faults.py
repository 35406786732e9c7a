"""Refuse, drop or fill the cells that hold no usable value."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing
from causal_dag.errors import DataError
from causal_dag.tables.cells import Column, Mask, Source, Text, cell_at, quoted
from causal_dag.tables.errors import AxisError
from causal_dag.tables.numbers.spellings import looks_numeric, parse_number, stands_for_nothing

# A measure is a number that cannot be taken as zero. A censored one may be missing.
Role = Literal["number", "censored", "control", "measure", "category", "arm", "time", "unit"]
_FILLABLE = ("number", "control", "category")


@dataclass(frozen=True)
class MissingCells:
    """The rows in which a column gave no value."""

    header: str
    column: Column
    rows: Mask
    role: Role


@dataclass(frozen=True)
class Resolution:
    """The rows that ``missing`` leaves out, and those whose empty cells it takes as zero."""

    dropped: Mask
    filled: Mask


def refuse_ragged(source: Source, skipped: Mask | None = None) -> None:
    for row, width in list(source.ragged.items()):
        if skipped is None or not skipped[row]:
            raise DataError(
                f"The header has {counted(len(source.headers), 'column')}, but {source.place(row)} has "
                f"{counted(width, 'cell')}.",
                "Give every row one cell for each column, and quote a cell that holds the separator.",
            )


def _refuse_unreadable(cells: MissingCells, source: Source) -> None:
    """A cell that says something we cannot read is never just missing."""
    column = cells.column
    if isinstance(column, Text):
        said = np.zeros(len(column.spellings), bool)
        for code in np.unique(column.codes[cells.rows]).tolist():
            said[code] = not stands_for_nothing(column.spellings[code])
        unreadable = cells.rows & said[column.codes]
    else:
        unreadable = cells.rows & np.isfinite(column)
    if not unreadable.any():
        return
    row = int(unreadable.argmax())
    cell = cell_at(column, row)
    found = f"Column '{cells.header}' has {quoted(cell)} in {source.place(row)}"
    if cells.role == "time":
        raise AxisError.offering(
            f"{found}, which is not a time or a period like the others.",
            f"Write dates one way and with their year, such as 2024-01-31, and check {flag('date_order')}",
            f"; or give {flag('time', 'none')}",
        )
    if (number := parse_number(cell)) and np.isinf(number.with_point or 0):
        raise DataError(f"{found}, which is too large a number.", "Correct the cell.")
    if number and number.is_bound:
        raise DataError(f"{found}, a limit too high to stand for the value.", "Write the number itself.")
    if number:
        raise DataError(
            f"{found}, which does not fit the decimal mark.", f"Correct the cell, or check {flag('decimal')}."
        )
    if isinstance(column, Text) and not any(map(looks_numeric, column.spellings)):
        labels = listing(map(quoted, sorted(set(column.spellings) - {""})), most=4)
        raise DataError(
            f"Column '{cells.header}' must hold numbers, but holds the labels {labels}.",
            "Two groups may be 0 and 1, yes and no, or control and any other label. "
            "Of more groups, keep two.",
        )
    declare = ", or declare the node `type: category` if these are labels" if cells.role == "control" else ""
    raise DataError(f"{found}, which is not a number.", f"Correct the cell{declare}.")


def resolve_missing(
    found: Iterable[MissingCells], skipped: Mask, missing: str | None, source: Source, notes: list[Note]
) -> Resolution:
    """The one place where ``missing`` is applied. Refuses a row that is not skipped, unless it decides."""
    refuse_ragged(source, skipped)
    observed = (replace(cells, rows=cells.rows & ~skipped) for cells in found if cells.rows.any())
    lacking = [cells for cells in observed if cells.rows.any()]
    none = np.zeros_like(skipped)
    for cells in lacking:
        if cells.role in ("number", "censored", "control", "measure", "time"):
            _refuse_unreadable(cells, source)
    lacking = [cells for cells in lacking if cells.role != "censored"]
    if not lacking:
        return Resolution(none, none)
    for cells in lacking:
        if missing is None or (missing == "zero" and cells.role not in _FILLABLE):
            raise _refusal(cells, source)
    affected: Mask = np.logical_or.reduce([cells.rows for cells in lacking])
    rows = int(affected.sum())
    counts = tuple((cells.header, int(cells.rows.sum())) for cells in lacking)
    if missing == "drop":
        notes.append(Note("tables.dropped_rows", rows=rows, empty_cells=counts))
        return Resolution(affected, none)
    has_labels = any(cells.role == "category" for cells in lacking)
    notes.append(Note("tables.zero_filled_rows", rows=rows, empty_cells=counts, has_labels=has_labels))
    return Resolution(none, affected)


def _refusal(cells: MissingCells, source: Source) -> DataError:
    row = int(cells.rows.argmax())
    others = int(cells.rows.sum()) - 1
    cell = cell_at(cells.column, row)
    found = f"has {quoted(cell)} instead of a value" if cell else "is empty"
    more = f", and has no value in {counted(others, 'other row')}" if others else ""
    meaning = "a category of their own" if cells.role == "category" else "0"
    otherwise = (
        f" or {flag('missing', 'zero')} to count such cells as {meaning}" if cells.role in _FILLABLE else ""
    )
    if cells.role == "arm" and cell:
        found = f"has {quoted(cell)}, which names no arm,"
        otherwise = f", or name that label with {flag('control')}"
    return DataError(
        f"Column '{cells.header}' {found} in {source.place(row)}{more}.",
        f"Fill it in, or give {flag('missing', 'drop')} to leave such rows out{otherwise}.",
    )
