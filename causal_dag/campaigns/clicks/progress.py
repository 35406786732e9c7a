"""Progressive validation is honest only if each row is new, and comes after those already learnt."""

from dataclasses import dataclass

import numpy as np

from causal_dag.errors import DataError
from causal_dag.tables.cells import Array
from causal_dag.tables.logs import Batch, TimeColumn, as_moment, show_time
from causal_dag.tables.times.clock_changes import is_repeated_hour

# Judgements: so many rows, whose order has a probability under this, do not come again by chance.
_REMEMBERED_ROWS = 64
_LOG_P_OF_A_REPEAT = np.log(1e-18)


@dataclass(frozen=True)
class Progress:
    """What the next log needs to know of those before it."""

    rows: int = 0
    positives: int = 0
    last_time: float | None = None
    times_are_dates: bool = False
    date_order: str | None = None
    last_rows: tuple[int, ...] = ()  # A fingerprint of each of the latest rows.


class Clock:
    """Reads the times, and refuses one that is earlier than the one before."""

    def __init__(self, first: Batch, position: int, date_order: str | None, saved: Progress) -> None:
        is_counter = bool(saved.rows) and not saved.times_are_dates
        self.column = TimeColumn(first, position, date_order or saved.date_order, is_counter)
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
                repair = "Sort the log by that column, oldest first."
                if self.column.are_dates and is_repeated_hour(as_moment(times[row])):
                    repair += " If daylight saving repeated that hour, write the times in UTC."
                raise DataError(
                    f"The log is out of time order. {cell}, and the row before it is later ({latest}).",
                    repair,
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
        self._saved = np.array(saved.last_rows, np.int64)
        self._latest = self._saved
        self._searched = self._saved[:0]
        self._is_on = _is_distinctive(self._saved)

    @property
    def last_rows(self) -> tuple[int, ...]:
        return tuple(self._latest.tolist())

    def check(self, batch: Batch, keys: Array, labels: Array, times: Array | None) -> None:
        rows = slice(None) if self._is_on else slice(-_REMEMBERED_ROWS, None)
        fingerprints = keys[rows].sum(axis=1, dtype=np.int64) + labels[rows].astype(np.int64)
        if times is not None:
            fingerprints ^= times[rows].view(np.int64)
        self._latest = np.append(self._latest, fingerprints)[-_REMEMBERED_ROWS:]
        if not self._is_on:
            return
        size = len(self._saved)
        self._searched = np.append(self._searched[1 - size :], fingerprints)
        starts = np.arange(len(self._searched) - size + 1)
        for step, fingerprint in enumerate(self._saved):
            starts = starts[self._searched[starts + step] == fingerprint]
        if len(starts):
            place = batch.place(int(starts[0]) + size - 1 - len(self._searched))
            raise DataError(
                f"The saved model has already learnt this log up to {place}.",
                "Continue with the rows after it, or start a new model.",
            )


def _is_distinctive(fingerprints: Array) -> bool:
    """Whether these rows are unlikely to come again in this order, by chance or as a cycle."""
    counts = np.unique(fingerprints, return_counts=True)[1]
    if not len(fingerprints) or (counts * np.log(counts / len(fingerprints))).sum() > _LOG_P_OF_A_REPEAT:
        return False
    return not any(
        (fingerprints[shift:] == fingerprints[:-shift]).all()
        for shift in range(1, 3 * len(fingerprints) // 4)
    )
