"""What it costs to stop learning: a frozen copy of the model, scored beside the live one as it ages.

A continued model is frozen as it was saved. A new one is frozen each time the count of rows doubles, since
the length of a stream is not known. The last copy but one, from a quarter to half way in, is reported.
"""

from dataclasses import dataclass, replace

import numpy as np

from causal_dag.campaigns.clicks.model import ClickModel
from causal_dag.campaigns.clicks.tallies import PairedScores, Periods, scored
from causal_dag.core.words import counted
from causal_dag.learning import ftrl
from causal_dag.tables.cells import Array
from causal_dag.tables.logs.columns import SECOND

_FIRST_FREEZE = 512
_MOST_AGES = 12
_UNITS = {"day": 86_400 * SECOND, "hour": 3_600 * SECOND, "minute": 60 * SECOND, "second": SECOND}


@dataclass(frozen=True)
class _Copy:
    side: int
    rows: int
    time: float
    ages: Periods


class Freshness:
    def __init__(self, model: ClickModel, are_dates: bool, known_rows: int) -> None:
        """The log has at least ``known_rows``, so copies that they would outlive are never made."""
        self._model = model
        self._are_dates = are_dates
        self._weights = np.zeros((len(model.table), 2), np.float32)
        self._copies: list[_Copy] = []
        first = max(_FIRST_FREEZE, (1 << (known_rows - 1).bit_length()) // 4)
        self.next_freeze: int | None = model.progress.rows or first
        """The count of rows at which `freeze` is due."""

    def freeze(self, rows: int, time: float) -> None:
        side = 1 - self._copies[-1].side if self._copies else 0
        ftrl.weights_of(self._model.table, self._model.rates, self._weights[:, side])
        self._copies = [*self._copies[-1:], _Copy(side, rows, time, Periods(self._are_dates, _MOST_AGES))]
        self.next_freeze = None if self._model.progress.rows else 2 * rows

    def add(self, keys: Array, times: Array, labels: Array, live: Array) -> None:
        if self._copies:
            logits = ftrl.frozen_logits(self._weights, keys) + self._model.correction
            for copy in self._copies:
                copy.ages.add(times - copy.time, labels, scored(logits[copy.side], labels), live)

    @property
    def frozen_after(self) -> int | None:
        return self._copies[0].rows if self._copies else None

    def comparisons(self) -> list[PairedScores]:
        """By age. The frozen copy is the model, and the live one the baseline."""
        if not self._copies:
            return []
        ages = self._copies[0].ages
        return [replace(each, name=self._span(start, ages.width)) for start, each in ages.filled()]

    def _span(self, start: float, width: int) -> str:
        units = _UNITS if self._are_dates else {"row" if self._model.settings.time is None else "period": 1}
        unit, size = next((unit, size) for unit, size in units.items() if width % size == 0)
        return f"{int(start // size):,} to {counted(int(start + width) // size, unit)}"
