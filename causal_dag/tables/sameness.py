"""Whether a column has one value in all of a date's rows, as total sales have in a long table."""

import numpy as np

from causal_dag.tables.cells import Array, Column, Text, empty_cells
from causal_dag.tables.numbers.spellings import parse_number

# Judgements: counts and flags agree by chance, but not on so many dates or with so many values.
_NEARLY_ALL = 0.8
_FEWEST_VALUES = 12


def comparable(column: Column) -> Array:
    """Numbers that are equal where the cells are, and NaN where a cell is empty."""
    if isinstance(column, Text):
        seen: dict[object, int] = {}
        keys = (_meaning(cell) for cell in column.spellings)
        values = np.array([seen.setdefault(key, len(seen)) for key in keys])[column.codes]
    else:
        values = column.view(np.int64) if column.dtype.kind == "M" else column
    return np.where(empty_cells(column), np.nan, values)


def _meaning(cell: str) -> object:
    """Files that were joined may write 1,200.00 and 1200."""
    number = parse_number(cell)
    if number is None:
        return cell
    return number.with_comma if number.with_point is None else number.with_point


def is_constant_within(values: Array, groups: Array) -> bool:
    return bool((_one_of_each(values, groups) == values).all())


def is_one_for_each(values: Array, groups: Array) -> bool:
    """Whether the values, apart from NaN, differ between groups but never within one."""
    known = ~np.isnan(values) & (groups >= 0)
    return is_constant_within(values[known], groups[known]) and len(np.unique(values[known])) > 1


def is_nearly_one_for_each(values: Array, groups: Array) -> bool:
    """The same, but for a few groups in which a cell was corrected or mistyped."""
    return is_one_for_each(values, groups) or (
        stray_rows(values, groups) is not None and len(np.unique(values)) >= _FEWEST_VALUES
    )


def stray_rows(values: Array, groups: Array) -> tuple[int, int] | None:
    """Two rows of a group that differ, if nearly every other group repeats one value. Zeros prove nothing."""
    rows = np.flatnonzero(~np.isnan(values) & (groups >= 0))
    values = values[rows]
    groups = groups[rows]
    differs = _one_of_each(values, groups) != values
    telling = (np.bincount(groups) > 1) & (np.bincount(groups, values != 0) > 0)
    if not differs.any() or np.mean(np.bincount(groups, differs)[telling] == 0) < _NEARLY_ALL:
        return None
    first, *others = np.flatnonzero(groups == groups[differs.argmax()]).tolist()
    return int(rows[first]), int(rows[next(row for row in others if values[row] != values[first])])


def _one_of_each(values: Array, groups: Array) -> Array:
    """For each row, the same one of its group's values."""
    one = np.empty(groups.max(initial=0) + 1)
    one[groups] = values
    return np.asarray(one[groups])
