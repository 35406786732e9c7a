"""What it costs to stop learning: a frozen copy of the model, scored beside the live one as it ages.

A continued model is frozen as it was saved. A new one is frozen each time the count of rows doubles, since
the length of a stream is not known. The last copy but one, from a quarter to half way in, is reported.
"""

from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.clicks.metrics import PairedScores
from causal_dag.campaigns.clicks.model import ClickModel
from causal_dag.campaigns.clicks.tallies import Periods, scored
from causal_dag.core.notes import Note
from causal_dag.learning import ftrl
from causal_dag.tables.cells import Array
from causal_dag.tables.times.columns import SECOND

_FIRST_FREEZE = 512  # A judgement: a copy that has learnt fewer rows says little.
_MOST_AGES = 12  # A table that fits a screen.
_UNITS = {"day": 86_400 * SECOND, "hour": 3_600 * SECOND, "minute": 60 * SECOND, "second": SECOND}


@dataclass(frozen=True)
class _Copy:
    side: int  # Its column of the frozen weights.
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
        copy = _Copy(side=side, rows=rows, time=time, ages=Periods(self._are_dates, _MOST_AGES))
        self._copies = [*self._copies[-1:], copy]
        self.next_freeze = None if self._model.progress.rows else 2 * rows

    def add(self, keys: Array, times: Array, labels: Array, live: Array) -> None:
        if self._copies:
            logits = ftrl.frozen_logits(self._weights, keys) + self._model.sampling_offset
            for copy in self._copies:
                copy.ages.add(times - copy.time, labels, scored(logits[copy.side], labels), live)

    @property
    def frozen_after(self) -> int | None:
        return self._copies[0].rows if self._copies else None

    def scores(self) -> tuple[PairedScores, ...]:
        """By age. The frozen copy is the model, and the live one the baseline."""
        if not self._copies:
            return ()
        ages = self._copies[0].ages
        unit, size = self._unit(ages.width)
        return ages.scores(
            lambda start: Note(
                "clicks.age", start=start // size, stop=(start + ages.width) // size, unit=unit
            )
        )

    def _unit(self, width: int) -> tuple[str, int]:
        """The longest unit of which an age's width is a multiple, and its size."""
        if self._are_dates:
            return next((unit, size) for unit, size in _UNITS.items() if width % size == 0)
        return "row" if self._model.settings.time is None else "period", 1
