"""A treatment that is mostly off: in which rows it ran, and what those can show.

A few flights say nothing of the effect at other times, so it is then averaged over the rows in which the
treatment ran. A few such rows cannot show a curve either, nor their own noise.
"""

from dataclasses import dataclass

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.estimators.row_weights import row_weights
from causal_dag.estimators.series.columns import unit_of
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.tables.dataset import Dataset

# These are judgements. benchmarks/auto_coverage.py checks the coverage that they lead to.
_MOST_RARE_FLIGHTS = 3
_MOST_BRIEF_ROWS = 16
_ALWAYS_ON = 0.8  # A treatment that runs in this share of the rows only has pauses.


@dataclass(frozen=True)
class Flights:
    runs: Mask  # (replications, rows)
    are_rare: Mask  # By replication, as is the next.
    are_brief: Mask  # They are rare, and have few rows in all.
    weights: Floats | None  # The table's row weights.

    @classmethod
    def of(cls, design: Design, chunk: Dataset, name: str) -> "Flights":
        """Over a window of lags, a row counts as long as any of them ran."""
        each = [design.values(chunk, term) != 0 for term in design.treatment if term.name == name]
        runs = np.any(each, axis=0)
        goes_on = runs[:, 1:] & runs[:, :-1] & (np.diff(unit_of(design)) == 0)
        rows = np.count_nonzero(runs, axis=1)
        starts = rows - np.count_nonzero(goes_on, axis=1)
        is_series = design.axes.period is not None
        are_rare = is_series & (starts <= _MOST_RARE_FLIGHTS) & (rows < design.rows * _ALWAYS_ON)
        return cls(
            runs,
            are_rare,
            are_rare & (np.count_nonzero(each[0], axis=1) <= _MOST_BRIEF_ROWS),
            row_weights(design, chunk),
        )

    def shares(self) -> Floats:
        """Each row's weight in the average, with a mean of one."""
        if not self.are_rare.any():
            return np.ones((len(self.runs), 1)) if self.weights is None else self.weights
        counted = (self.runs | ~self.are_rare[:, None]) * (1 if self.weights is None else self.weights)
        return np.asarray(counted / counted.mean(axis=1, keepdims=True))
