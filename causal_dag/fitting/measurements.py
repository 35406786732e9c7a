"""What is known from outside a table, each as a noisy value of one contrast of the fitted model.

    contrast = sum over cells of weight * (outcome under one exposure - outcome under another)
    value ~ N(contrast, std_error^2)

Mediators follow, so it is a total effect. The weights cover the cells whose outcome an experiment counted, so
carry-over counts as far as it did there. A declared prior is a log-normal belief about such a contrast.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.fitting.grid import Grid
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.numerics.intervals import critical_value
from causal_dag.scm.interventions import Intervention, Schedule
from causal_dag.tables.media import MediaTable

# Where an experiment lies. "whole": the ROAS of all periods. "shown": the table holds the test.
# "not shown": it has those periods, but as they would have been without it.
# "outside": it lacks some of them.
Placement = Literal["whole", "shown", "not shown", "outside"]


@dataclass(frozen=True, eq=False)
class Contrast:
    """Each array has the shape (units, periods)."""

    channel: str
    treated: Floats  # The channel's exposure in the test, ...
    control: Floats  # ... and what it would have been otherwise.
    weights: Floats

    @classmethod
    def average_roas(
        cls, channel: str, table: MediaTable, grid: Grid, rows: Integers | None = None
    ) -> "Contrast":
        """Of the whole table, or of the spend and the outcome in some ``rows`` alone."""
        (column,) = table.columns[channel].values()
        exposure = grid.cells(column)
        chosen = np.arange(len(column)) if rows is None else rows
        cells = grid.unit[chosen], grid.period[chosen]
        weights = np.zeros(grid.shape)
        weights[cells] = table.value[chosen] / table.spend[channel][chosen].sum()
        control = np.zeros(grid.shape) if rows is None else exposure.copy()
        control[cells] = 0
        return cls(channel, exposure, control, weights)

    def arms(self, observed: Floats) -> list[tuple[int, Intervention]]:
        """Each exposure that is not the ``observed`` one, with its sign in the contrast."""
        return [
            (sign, Schedule(self.channel, "=", 0.0, cells=exposure))
            for sign, exposure in ((1, self.treated), (-1, self.control))
            if not np.array_equal(exposure, observed)
        ]


@dataclass(frozen=True, eq=False)
class Measurement:
    contrast: Contrast
    value: float
    std_error: float


@dataclass(frozen=True, eq=False)
class Belief:
    """The contrast's logarithm is normal."""

    contrast: Contrast
    location: float
    spread: float


def exposure_price(table: MediaTable, grid: Grid, channel: str) -> Floats:
    """What a unit of exposure costs in each row.

    A row that bought none has its unit's price over the year up to it, or else its unit's or the table's.
    """
    spend = table.spend[channel]
    (exposure,) = table.columns[channel].values()
    price = np.full(len(spend), spend.sum() / exposure.sum())
    unit_means = (grid.unit_means(spend)[grid.unit], grid.unit_means(exposure)[grid.unit])
    last_year = (_year_totals(spend, grid), _year_totals(exposure, grid))
    for paid, bought in (unit_means, last_year, (spend, exposure)):
        np.divide(paid, bought, out=price, where=(paid > 0) & (bought > 0))
    return price


def _year_totals(values: Floats, grid: Grid) -> Floats:
    """For each row, its unit's total over the year that ends with it."""
    periods = max(round(grid.periods_per_year), 1)
    cells = np.pad(grid.cells(values) * grid.observed, ((0, 0), (periods - 1, 0)))
    return np.asarray(sliding_window_view(cells, periods, axis=1).sum(axis=-1)[grid.unit, grid.period])


def log_normal(ends: tuple[float, float]) -> tuple[float, float]:
    """The mean and the standard deviation of the logarithm, from a declared prior's 95% range."""
    low, high = map(math.log, ends)
    return (low + high) / 2, (high - low) / (2 * critical_value(DEFAULT_LEVEL))
