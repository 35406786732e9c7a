"""Pairs that may not be matched: of units where the table has them, and otherwise of rows."""

import os
from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np

from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, OptionError, located
from causal_dag.tables.cells import quoted, spell
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.labels import label_key
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import open_table

_SIDES = ("first", "second")


def read_pairs(given: Any) -> tuple[tuple[Any, Any], ...]:
    """Pairs as they are given, or from the columns `first` and `second` of a file or a frame."""
    if isinstance(given, str | os.PathLike) or hasattr(given, "columns"):
        given = _table_pairs(given)
    try:
        return tuple((first, second) for first, second in given)
    except (TypeError, ValueError):
        raise OptionError(f"{flag('forbid')} must be pairs of units, or of row numbers.") from None


def _table_pairs(given: object) -> list[tuple[str, str]]:
    table = open_table(given, {side: side for side in _SIDES}, ReadOptions(time="none"))
    if not all(map(table.has, _SIDES)):
        with located(table.file):
            raise DataError("The pairs to forbid need two columns, headed 'first' and 'second'.")
    data = table.dataset(numbers=(), categories=_SIDES, sets=_SIDES)  # As sets, they may be IDs.
    sides = (np.array(data.levels[side])[data.columns[side][0].astype(int)].tolist() for side in _SIDES)
    return list(zip(*sides, strict=True))


def forbidden_rows(pairs: Iterable[tuple[Any, Any]], data: Dataset) -> tuple[tuple[int, int], ...]:
    """The pairs as numbers of the table's data rows. A pair with a row that is not in use does not matter."""
    rows = np.arange(data.rows) if data.source_rows is None else data.source_rows
    if data.unit is None:
        kind = "row number, counted from 0,"
        owned = {str(row): [row] for row in rows.tolist()}
    else:
        split = np.split(rows[np.argsort(data.unit, kind="stable")], np.bincount(data.unit).cumsum()[:-1])
        kind = f"label of '{data.unit_column}'"
        owned = {label_key(name): own.tolist() for name, own in zip(data.unit_labels, split, strict=True)}
    named = [[label_key(spell(side)) for side in pair] for pair in pairs]
    unknown = [side for pair in named for side in pair if side not in owned]
    if unknown and (data.source_rows is None or len(unknown) > len(named)):
        raise DataError(
            f"The pairs to forbid name {quoted(unknown[0])}, which is no {kind} in the table.",
            f"They name units where {flag('unit')} is given, and otherwise rows.",
        )
    return tuple(sorted({pair for a, b in named for pair in product(owned.get(a, ()), owned.get(b, ()))}))
