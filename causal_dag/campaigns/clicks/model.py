"""A click model: its settings, its table of weights and how far into the log it has come."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from causal_dag.campaigns.clicks.features import Encoder
from causal_dag.campaigns.clicks.settings import Settings
from causal_dag.core.limits import require_memory
from causal_dag.core.output import PathLike
from causal_dag.learning import ftrl
from causal_dag.tables.cells import Array
from causal_dag.tables.logs.stream import open_log

_BYTES_A_SLOT = 48  # The table, a copy to continue on, and frozen weights.
_SAMPLING_SEED = ftrl.name_seed("negatives")


@dataclass(frozen=True)
class Progress:
    """What the next log needs to know of those before it."""

    rows: int = 0
    positives: int = 0
    last_time: float | None = None
    times_are_dates: bool = False
    date_order: str | None = None
    last_rows: tuple[int, ...] = ()
    """A number for each of the latest rows, by which to know them again."""


@dataclass(frozen=True, eq=False, repr=False)
class ClickModel:
    settings: Settings
    table: Array
    progress: Progress

    @classmethod
    def blank(cls, settings: Settings) -> "ClickModel":
        require_memory(_BYTES_A_SLOT << settings.bits, "A table of this size", "Lower --bits.")
        return cls(settings, ftrl.new_table(settings.bits), Progress())

    def __repr__(self) -> str:
        return f"<ClickModel of '{self.settings.label}', learnt from {self.progress.rows:,} rows>"

    def copy(self) -> "ClickModel":
        return replace(self, table=self.table.copy())

    @property
    def rates(self) -> ftrl.Rates:
        return ftrl.Rates(self.settings.alpha, self.settings.beta, self.settings.l1, self.settings.l2)

    @property
    def correction(self) -> float:
        """Keeping a share w of the negatives divides the odds by w, and this undoes it (He et al. 2014)."""
        return math.log(self.settings.keep_negatives)

    def used_slots(self) -> Array:
        return np.flatnonzero(self.table[:, 1] > 0)

    def learn(self, keys: Array, labels: Array, rows_before: int) -> Array:
        """Every row's log odds, from before it was learnt. Changes the table."""
        taught = np.ones(len(keys), bool)
        if self.settings.keep_negatives < 1:
            # A row's place in the model's life decides, so it does not matter where one log ends.
            draws = ftrl.number_keys(np.arange(rows_before, rows_before + len(keys)), _SAMPLING_SEED)
            taught = (labels == 1) | (draws < self.settings.keep_negatives * 2**32)
        return ftrl.learn(self.table, keys, labels, taught, self.rates) + self.correction

    def predictions(self, log: Any, encoding: str | None = None) -> Iterator[Array]:
        """As `predict`, a batch at a time."""
        with open_log(log, self.settings.inputs, encoding) as opened:
            encoder = Encoder(self.settings, opened)
            for keys in opened.ahead(map(encoder.keys, opened.batches(encoder.positions))):
                nothing = np.zeros(len(keys))
                logits = ftrl.learn(self.table, keys, nothing, nothing > 0, self.rates) + self.correction
                yield 1 / (1 + np.exp(-logits))

    def predict(self, log: Any, *, encoding: str | None = None) -> Array:
        """The chance of a positive in each row of a path or a frame. Needs no label, and learns nothing."""
        return np.concatenate(list(self.predictions(log, encoding)))

    def save(self, path: PathLike) -> None:
        from causal_dag.campaigns.clicks.model_file import write_model

        write_model(self, path)
