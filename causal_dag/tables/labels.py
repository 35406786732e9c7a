"""Turn columns into categories, and tell a category from an identifier."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.tables.cells import Array, Column, Source, as_text
from causal_dag.tables.formulas import unguard
from causal_dag.tables.numbers.spellings import is_error_cell
from causal_dag.tables.times.spellings import parse_date

EMPTY_LABEL = "(empty)"
_ID_HEADER = re.compile(r"(?:^|[\W_])(?i:id|uuid|guid)$|[a-z](?:Id|ID)$")
_CODE = re.compile(r"\d|[a-z][A-Z]")
_ZERO_FRACTION = re.compile(r"^(\d+)\.0$")  # 501 becomes 501.0 in a frame with an empty cell.
# Both are judgements: under so many, a short table would be mistaken for a faulty one.
_FEWEST_LABELS_OF_AN_ID = 8
_MOST_LABELS_FOR_A_ROW = 0.56  # Matched pairs have 0.5, and this many if a fifth of them lost a row.
_FEWEST_ROWS_OF_A_SERIES = 8


@dataclass(frozen=True)
class Labels:
    names: tuple[str, ...]  # Sorted.
    codes: Array  # -1 where the cell is empty.

    def filled(self) -> "Labels":
        """With empty cells as a category of their own."""
        return sorted_labels([*self.names, EMPTY_LABEL], self.codes)

    def take(self, rows: Array | None) -> "Labels":
        """These rows (None: all), with only the labels that they use."""
        codes = self.codes if rows is None else self.codes[rows]
        used = np.bincount(codes, minlength=len(self.names)) > 0
        if used.all():
            return Labels(self.names, codes)
        names = tuple(name for name, kept in zip(self.names, used, strict=True) if kept)
        return Labels(names, (used.cumsum() - 1)[codes])


def sorted_labels(names: list[str], codes: Array) -> Labels:
    ordered = sorted(set(names) - {""})
    rank = {name: position for position, name in enumerate(ordered)}
    return Labels(tuple(ordered), np.array([rank.get(name, -1) for name in names], np.int64)[codes])


def read_labels(column: Column, source: Source, position: int, notes: list[Note]) -> Labels:
    """Only empty and error cells are missing: NA may be North America, and "na" a week with no event."""
    text = as_text(column)
    spellings = text.spellings if source.separator is None else map(unguard, text.spellings)
    names = ["" if is_error_cell(cell) else unicodedata.normalize("NFC", cell) for cell in spellings]
    usual = usual_spellings(names)
    if merged := tuple((name, same) for name, same in usual.items() if name != same):
        notes.append(Note("tables.merged_labels", column=source.headers[position], merged=merged))
    return sorted_labels([usual[name] for name in names], text.codes)


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each name, in sorted order, the first spelling of the same label."""
    first: dict[str, str] = {}
    return {name: first.setdefault(label_key(name), name) for name in sorted(set(names))}


def label_key(name: str) -> str:
    """Words are typed in any case and spacing. In a code, such as a1B or a lone letter, case may matter."""
    if len(name) < 2 or _CODE.search(name):
        return _ZERO_FRACTION.sub(r"\1", name)
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def lone_unit_notes(unit: Labels) -> list[Note]:
    """Among long series, a unit of one row is usually a slip of the pen."""
    rows = np.bincount(unit.codes)
    lone = tuple(unit.names[code] for code in np.flatnonzero(rows == 1).tolist())
    if not lone or np.median(rows) < _FEWEST_ROWS_OF_A_SERIES:
        return []
    return [Note("tables.single_row_units", units=lone)]


def refuse_label_id(header: str, labels: Labels) -> None:
    count = len(labels.names)
    rows = len(labels.codes)
    if count < _FEWEST_LABELS_OF_AN_ID or count <= rows / 2:
        return
    if all(map(parse_date, labels.names[:_FEWEST_LABELS_OF_AN_ID])):
        raise DataError(
            f"Column '{header}' holds dates, which cannot be a control as they stand.",
            "Declare the node `calendar: trend` to allow for drift, or `calendar: yearly` for seasons.",
        )
    if count > _MOST_LABELS_FOR_A_ROW * rows:
        raise DataError(
            f"Column '{header}' looks like an ID, not a control: it has {count:,} different labels in "
            f"{rows:,} rows.",
            "Take it out of the controls, or group its labels.",
        )


def names_an_id(header: str) -> bool:
    return _ID_HEADER.search(header) is not None


def refuse_number_id(header: str, values: Array) -> None:
    if names_an_id(header) and (values == np.round(values)).all() and len(np.unique(values)) > 2:
        raise DataError(
            f"Column '{header}' looks like an ID, so its numbers are not amounts to control for.",
            "Take it out of the controls; or, if it names groups, declare it `type: category` or give it as "
            f"{flag('unit')}.",
        )
