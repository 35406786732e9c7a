"""What an equation's outcome would be without its curves: a linear model in time's parts and the controls.

A level, a line, a smooth season, the mediators and the confounders have wide normal priors, since shrinking a
confounder would leave some of its bias. All else has a `horseshoe` prior. In a panel, each unit departs from
the shared coefficients of the wide parts of time and of the controls.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.fitting.grid import Grid, lagged
from causal_dag.fitting.time_parts import TimePart
from causal_dag.fitting.unit_size import grows_with_size
from causal_dag.numerics.arrays import CONSTANT, Floats, Integers
from causal_dag.tables.media import MediaTable

WIDE = -1  # The group of the columns that are not shrunk.
_CONTROL_SHRINKAGE = 0.3  # A judgement: a measured cause matters more often than a given week does.


@dataclass(frozen=True, eq=False)
class Control:
    """One column of a node, ``lag`` periods earlier, less each unit's ``centre`` and over its ``scale``."""

    node: str
    column: str
    lag: int
    is_shrunk: bool
    centre: Floats  # Shape (units,), as is the scale, which is infinite for a constant.
    scale: Floats

    @classmethod
    def of(
        cls, node: str, column: str, lag: int, is_shrunk: bool, values: Floats, grid: Grid, size: Floats
    ) -> "Control":
        """It is taken per head if that makes the units more alike."""
        deviations = grid.unit_deviations(values)
        varies = deviations > CONSTANT * np.abs(values).max()
        scale = np.full(len(size), np.inf)
        if varies.any():
            scale = size if grows_with_size(deviations * varies, size) else np.ones_like(size)
            scale = scale * (deviations / scale).mean()
        return cls(node, column, lag, is_shrunk, grid.unit_means(values), scale)

    def cells(self, table: MediaTable, grid: Grid) -> Floats:
        """Periods ahead of the first are at the centre."""
        values = grid.cells(table.columns[self.node][self.column])
        return lagged((values - self.centre[:, None]) / self.scale[:, None], self.lag, 0.0)


@dataclass(frozen=True, eq=False)
class Baseline:
    """The coefficients are those of the `shared` columns, and then those of the `controls`."""

    shared: Floats  # (columns, periods): the same in every unit. The level is first.
    controls: Floats  # (columns, units, periods)
    group: Integers  # For each coefficient, its position in `scales`, or WIDE.
    scales: Floats

    @classmethod
    def of(
        cls, parts: Sequence[TimePart], controls: Sequence[Control], table: MediaTable, grid: Grid
    ) -> "Baseline":
        blocks = [part.columns(np.arange(grid.shape[1])) for part in parts]
        group: list[int] = []
        scales: list[float] = []
        for part, block in zip(parts, blocks, strict=True):
            group += [WIDE if part.shrinkage is None else len(scales)] * len(block)
            scales += [] if part.shrinkage is None else [part.shrinkage]
        group += [len(scales) if control.is_shrunk else WIDE for control in controls]
        return cls(
            shared=np.concatenate(blocks),
            controls=np.array([control.cells(table, grid) for control in controls]).reshape(-1, *grid.shape),
            group=np.array(group),
            scales=np.array([*scales, _CONTROL_SHRINKAGE]),
        )

    @cached_property
    def by_unit(self) -> Floats:
        """The columns whose coefficients also vary by unit, of shape (units, columns, periods).

        The controls come last. With one unit there are none.
        """
        _, units, periods = self.controls.shape
        if units == 1:
            return np.empty((1, 0, periods))
        wide = self.shared[self.group[: len(self.shared)] == WIDE]
        return np.concatenate([np.broadcast_to(wide, (units, *wide.shape)), self.controls.swapaxes(0, 1)], 1)

    def values(self, coefficients: Floats) -> Floats:
        """From shape (draws, coefficients) to (draws, units, periods)."""
        count, *shape = self.controls.shape
        of_time, of_controls = np.split(coefficients, [len(self.shared)], axis=1)
        flat = of_controls @ self.controls.reshape(count, math.prod(shape))
        return np.asarray((of_time @ self.shared)[:, None] + flat.reshape(-1, *shape))

    def departures(self, coefficients: Floats) -> Floats:
        """From the units' own coefficients, of shape (draws, units, columns), to (draws, units, periods)."""
        return np.asarray((coefficients.swapaxes(0, 1) @ self.by_unit).swapaxes(0, 1))
