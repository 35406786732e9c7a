"""A table's rows as a full grid of units and periods, in which a missing row is an unobserved cell."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask, deviations_by
from causal_dag.tables.dataset import Dataset

FEWEST_PERIODS = 12  # For a fit. A judgement: a year of months.
_WEEKS_IN_A_YEAR = 365.25 / 7
_WEEKS_IN_A_STEP = {
    "day": 1 / 7,
    "week": 1.0,
    "month": _WEEKS_IN_A_YEAR / 12,
    "quarter": _WEEKS_IN_A_YEAR / 4,
    "year": _WEEKS_IN_A_YEAR,
}


@dataclass(frozen=True)
class Grid:
    unit: Integers  # Shape (rows,), as is `period`.
    period: Integers
    weeks_per_period: float
    is_series: bool = True  # Otherwise the rows are independent, and a period only numbers a unit's rows.
    left_out: Mask | None = None  # Cells that have a row, but are not to count as observed.

    @classmethod
    def of(cls, dataset: Dataset) -> "Grid":
        """Periods that are only counted are taken as weeks."""
        unit = np.zeros(dataset.rows, np.int64) if dataset.unit is None else dataset.unit
        if dataset.period is None:
            order = np.argsort(unit, kind="stable")
            position = np.empty_like(unit)
            position[order] = np.arange(len(unit)) - np.searchsorted(unit[order], unit[order])
            return cls(unit, position, 1.0, is_series=False)
        weeks = _WEEKS_IN_A_STEP.get(dataset.spacing or "", 1.0)
        if dataset.spacing not in _WEEKS_IN_A_STEP and dataset.dates is not None:
            weeks = float(
                np.ptp((dataset.dates - dataset.dates[0]) / np.timedelta64(7, "D")) / np.ptp(dataset.period)
            )
        return cls(unit, dataset.period, weeks)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return int(self.unit.max()) + 1, int(self.period.max()) + 1

    @property
    def periods_per_year(self) -> float:
        return _WEEKS_IN_A_YEAR / self.weeks_per_period

    @property
    def is_daily(self) -> bool:
        return round(1 / self.weeks_per_period, 6) == 7

    @cached_property
    def observed(self) -> Mask:
        observed = np.zeros(self.shape, bool)
        observed[self.unit, self.period] = True
        return observed if self.left_out is None else observed & ~self.left_out

    def unit_means(self, column: Floats) -> Floats:
        return np.asarray(np.bincount(self.unit, column) / np.bincount(self.unit))

    def unit_deviations(self, column: Floats) -> Floats:
        return deviations_by(column, self.unit)

    def cells(self, column: Floats) -> Floats:
        """A column on the grid. A cell with no row holds its unit's mean."""
        cells = np.repeat(self.unit_means(column)[:, None], self.shape[1], axis=1)
        cells[self.unit, self.period] = column
        return cells

    def rows(self, cells: Floats) -> Floats:
        return cells[..., self.unit, self.period]


def lagged(cells: Floats, lag: int, before: Floats | float) -> Floats:
    """The values ``lag`` periods earlier, with ``before`` for those ahead of the first period."""
    shifted = np.empty_like(cells)
    shifted[..., :lag] = before
    shifted[..., lag:] = cells[..., : max(cells.shape[-1] - lag, 0)]
    return shifted
