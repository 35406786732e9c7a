"""Progressive validation is honest only if each row is new, and comes after those already learnt."""

import numpy as np

from causal_dag.campaigns.clicks.model import Progress
from causal_dag.errors import DataError
from causal_dag.tables.cells import Array
from causal_dag.tables.logs.columns import TimeColumn, show_time
from causal_dag.tables.logs.stream import Batch

_REMEMBERED_ROWS = 64
_TELLING = np.log(1e-18)


class Clock:
    """Reads the times, and refuses one that is earlier than the one before."""

    def __init__(self, first: Batch, position: int, date_order: str | None, saved: Progress) -> None:
        self.column = TimeColumn(first, position, date_order or saved.date_order)
        self.latest = saved.last_time
        self._position = position
        self._has_read = False
        if saved.rows and saved.times_are_dates != self.column.are_dates:
            kind = "dates" if saved.times_are_dates else "a counter"
            raise DataError(
                f"{first.describe(position, 0)}, but the saved model's times are {kind}.",
                "Write the times as in the earlier logs.",
            )

    def read(self, batch: Batch) -> Array:
        times = self.column.read(batch)
        before = np.append(times[0] if self.latest is None else self.latest, times[:-1])
        if (early := times < before).any():
            row = int(early.argmax())
            cell = batch.describe(self._position, row)
            latest = show_time(before[row], self.column.are_dates)
            if row or self._has_read:
                raise DataError(
                    f"The log is out of time order. {cell}, and the row before it is later ({latest}).",
                    "Sort the log by that column, oldest first.",
                )
            raise DataError(
                f"The log is out of time order. {cell}, and the saved model has learnt up to {latest}.",
                "Continue with later rows only, or start a new model.",
            )
        self.latest = float(times[-1])
        self._has_read = True
        return times


class Overlap:
    """Finds the saved model's last rows in a new log, which equal times or no times would let through."""

    def __init__(self, saved: Progress) -> None:
        self._saved = self._latest = np.array(saved.last_rows, np.int64)
        self._searched = self._saved[:0]
        self._is_on = _is_distinctive(self._saved)

    @property
    def last_rows(self) -> tuple[int, ...]:
        return tuple(self._latest.tolist())

    def check(self, batch: Batch, keys: Array, labels: Array, times: Array | None) -> None:
        rows = slice(None) if self._is_on else slice(-_REMEMBERED_ROWS, None)
        marks = keys[rows].sum(axis=1, dtype=np.int64) + labels[rows].astype(np.int64)
        if times is not None:
            marks ^= times[rows].view(np.int64)
        self._latest = np.append(self._latest, marks)[-_REMEMBERED_ROWS:]
        if not self._is_on:
            return
        size = len(self._saved)
        self._searched = np.append(self._searched[1 - size :], marks)
        starts = np.arange(len(self._searched) - size + 1)
        for step, mark in enumerate(self._saved):
            starts = starts[self._searched[starts + step] == mark]
        if len(starts):
            place = batch.place(int(starts[0]) + size - 1 - len(self._searched))
            raise DataError(
                f"The saved model has already learnt this log up to {place}.",
                "Continue with the rows after it, or start a new model.",
            )


def _is_distinctive(marks: Array) -> bool:
    """Whether these rows are unlikely to come again in this order, by chance or as a cycle."""
    counts = np.unique(marks, return_counts=True)[1]
    if not len(marks) or (counts * np.log(counts / len(marks))).sum() > _TELLING:
        return False
    return not any((marks[shift:] == marks[:-shift]).all() for shift in range(1, 3 * len(marks) // 4))
