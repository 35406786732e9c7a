"""Columns as a source hands them over, before anything is decided about their meaning."""

import datetime
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_dag.core.notes import Note

Array = NDArray[Any]
Mask = NDArray[np.bool_]

PREVIEW_ROWS = 200
DAY = 86_400_000_000  # Dates are held in microseconds.


@dataclass(frozen=True)
class Text:
    """A column as its distinct spellings, so that each is interpreted once. An empty cell is ``""``."""

    spellings: Sequence[str]
    codes: Array
    # By code, the cells that were stored as numbers, to which no decimal convention applies.
    stored_numbers: Mapping[int, float] = field(default_factory=dict)
    categorical: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def where(self, flags: Iterable[object]) -> Mask:
        """One truth value for each spelling, spread over the rows."""
        mask: Mask = np.fromiter(map(bool, flags), bool, len(self.spellings))[self.codes]
        return mask


# An array holds numbers (NaN where empty), booleans, or dates in microseconds (NaT where empty).
Column = Text | Array


class Source:
    """A file or a frame whose header is known. Columns go by position, and rows count from 0."""

    headers: Sequence[str]
    separator: str | None = None
    rows_remembered = math.inf  # How far behind the latest row read `place` has to reach.

    def __init__(self) -> None:
        self.notes: list[Note] = []
        # Rows whose cells do not line up with the header, with their widths. Known after `read`.
        self.ragged: dict[int, int] = {}

    def read(self, positions: Collection[int], verbatim: Collection[int] = ()) -> dict[int, Column]:
        """Whole columns. Those in ``verbatim`` are labels, in which 007 is not 7."""
        raise NotImplementedError

    def preview(self, position: int) -> Column | None:
        """The top of a column, or None where it is stored as numbers."""
        raise NotImplementedError

    def may_hold_labels(self, position: int) -> bool:
        """Whether a column is worth searching for a word such as Total."""
        return isinstance(self.preview(position), Text)

    def time_zone(self, position: int) -> str | None:
        """The zone of a column that is stored as times with one. `read` gives those in UTC."""
        return None

    def place(self, row: int) -> str:
        """A row as the user sees it, such as ``row 19``."""
        return f"row {row + 1}"


def spell(cell: object) -> str:
    """A cell of any type as text."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or (isinstance(cell, float) and cell != cell):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.date):
        return cell.isoformat().removesuffix("T00:00:00")
    return str(cell)


def text_from_distinct(cells: Sequence[object], codes: Array, categorical: bool = False) -> Text:
    if all(type(cell) is str for cell in cells):
        return Text([str(cell).strip() for cell in cells], codes, {}, categorical)
    stored = {code: cell for code, cell in enumerate(cells) if isinstance(cell, float) and cell == cell}
    return Text([spell(cell) for cell in cells], codes, stored, categorical)


def text_from_cells(cells: Iterable[object]) -> Text:
    seen: dict[object, int] = {}
    codes = np.array([seen.setdefault(cell, len(seen)) for cell in cells], np.intp)
    return text_from_distinct(list(seen), codes)


def as_text(column: Column) -> Text:
    if isinstance(column, Text):
        return column
    distinct, codes = np.unique(column, return_inverse=True)
    return text_from_distinct(distinct.tolist(), codes)


def cell_at(column: Column, row: int) -> str:
    return column.spellings[column.codes[row]] if isinstance(column, Text) else spell(column[row].item())


def empty_cells(column: Column) -> Mask:
    if isinstance(column, Text):
        return column.where(not spelling for spelling in column.spellings)
    return np.isnan(column)


def quoted(cell: str) -> str:
    """A cell for a message, cut short."""
    return repr(cell if len(cell) <= 60 else f"{cell[:57]}...")
