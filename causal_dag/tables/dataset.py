"""The one shape of data that estimators see, whether it was read from a table or simulated."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_dag.core.notes import Note

ROW_WEIGHTS = "the row weights"  # Their key among the columns. They are no node.


@dataclass(frozen=True)
class Dataset:
    """Named arrays of shape (replications, rows). Real data have one replication.

    With a time axis, rows are sorted by unit and then by period.
    """

    columns: Mapping[str, NDArray[np.float64]]
    # For each category column, its sorted labels. The column then holds positions in them.
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Shape (rows,). Whole steps since the earliest period, so a gap shows as a jump. None: independent rows.
    period: NDArray[np.int64] | None = None
    # Shape (rows,). Positions in `unit_labels`. None: no panel.
    unit: NDArray[np.int64] | None = None
    unit_labels: tuple[str, ...] = ()
    # Shape (rows,). None where the time axis is a count of periods, or absent.
    dates: NDArray[np.datetime64] | None = None
    # What the reader decided on the user's behalf.
    notes: tuple[Note, ...] = ()
    # One step of `period`: "day", "week", "month", "quarter", "year", "period" (a counter), "2 weeks"...
    spacing: str | None = None
    # The headers of the time and unit columns, where there are any.
    time_column: str | None = None
    unit_column: str | None = None
    # Rows with an empty cell that `missing` left out, or filled with zero.
    dropped_rows: int = 0
    zero_filled_rows: int = 0
    # Shape (rows,). Where each row stands among the table's data rows, from 0. None: all, as they come.
    source_rows: NDArray[np.int64] | None = None
    # Where the treatment has labels: the one coded 1, and the one coded 0.
    arms: tuple[str, str] | None = None
    # For each node with many columns, their keys in `columns` and `levels`. The node itself is in neither.
    members: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Where the time axis is a count: the table's own number for period 0, and its step.
    counter: tuple[int, int] = (0, 1)

    @property
    def times(self) -> NDArray[Any]:
        """Each row's date, or its period as the table counts it."""
        assert self.period is not None
        first, step = self.counter
        return first + step * self.period if self.dates is None else self.dates

    def keys_of(self, node: str) -> tuple[str, ...]:
        """The keys of a node's columns."""
        return self.members.get(node, (node,))

    @property
    def replications(self) -> int:
        return int(next(iter(self.columns.values())).shape[0])

    @property
    def rows(self) -> int:
        if not self.columns and self.period is not None:
            return len(self.period)
        return int(next(iter(self.columns.values())).shape[1])


def has_predecessor(period: NDArray[np.int64], unit: NDArray[np.int64] | None) -> NDArray[np.bool_]:
    """For each row, whether the row above it is the same unit's period before."""
    follows: NDArray[np.bool_] = np.diff(period, prepend=period[:1]) == 1
    return follows if unit is None else follows & (np.diff(unit, prepend=unit[:1]) == 0)
