"""Fixed effects that are absorbed instead of estimated: one in all, one a unit, or one a unit and a period.

For their indicators D, the within transformation takes ``D (D'D)⁻ D'x`` from each column x. By the
Frisch-Waugh-Lovell theorem, least squares on what is left gives the other coefficients and the residuals.
Blocks have shape (replications, columns, rows).
"""

from typing import Protocol

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.numerics.arrays import Floats, Integers, run_starts, sum_by


class Effects(Protocol):
    """Removal has three steps, so that a long table can pass through it a span of rows at a time."""

    count: int
    leverage: float | Floats

    def sums(self, block: Floats, span: slice) -> Floats:
        """The block's totals for each intercept. Totals of different spans add up."""

    def solve(self, sums: Floats) -> Floats:
        """The intercepts that fit these totals."""

    def subtract(self, block: Floats, span: slice, intercepts: Floats) -> None:
        """Take the intercepts out of the block, in place."""


class Intercept:
    def __init__(self, rows: int) -> None:
        self.count = 1
        self.leverage: float | Floats = 1 / rows
        self._rows = rows

    def sums(self, block: Floats, span: slice) -> Floats:
        totals: Floats = np.vecdot(block, np.ones(block.shape[-1]))  # Several times faster than sum.
        return totals[..., None]

    def solve(self, sums: Floats) -> Floats:
        return sums / self._rows

    def subtract(self, block: Floats, span: slice, intercepts: Floats) -> None:
        block -= intercepts


class UnitEffects:
    """``unit`` is sorted, and counts from zero without a break."""

    def __init__(self, unit: Integers) -> None:
        self._unit = unit
        self._sizes = np.bincount(unit)
        self.count = len(self._sizes)
        self.leverage: float | Floats = (1 / self._sizes)[unit]

    def sums(self, block: Floats, span: slice) -> Floats:
        unit = self._unit[span]
        totals = np.zeros((*block.shape[:-1], len(self._sizes)))
        totals[..., unit[0] : unit[-1] + 1] = np.add.reduceat(block, run_starts(unit), axis=-1)
        return totals

    def solve(self, sums: Floats) -> Floats:
        return sums / self._sizes

    def subtract(self, block: Floats, span: slice, intercepts: Floats) -> None:
        unit = self._unit[span]
        block -= np.repeat(intercepts[..., unit[0] : unit[-1] + 1], np.bincount(unit - unit[0]), axis=-1)


class WeightedEffects:
    """An intercept for each unit, in columns that have been multiplied by ``roots``, those of the weights.

    ``unit`` is as for `UnitEffects`, and ``roots`` has shape (replications, rows).
    """

    def __init__(self, unit: Integers, roots: Floats) -> None:
        self._unweighted = UnitEffects(unit)
        self._unit = unit
        self._roots = roots[:, None]
        self._totals = np.add.reduceat(self._roots**2, run_starts(unit), axis=-1)
        self.count = self._unweighted.count
        self.leverage: float | Floats = roots**2 / self._totals[:, 0, unit]

    def sums(self, block: Floats, span: slice) -> Floats:
        return self._unweighted.sums(block * self._roots[..., span], span)

    def solve(self, sums: Floats) -> Floats:
        return sums / self._totals

    def subtract(self, block: Floats, span: slice, intercepts: Floats) -> None:
        block -= intercepts.take(self._unit[span], axis=-1) * self._roots[..., span]


class TwoWayEffects:
    """Exact in unbalanced panels too: the factor with more levels is eliminated, and the other solved for."""

    def __init__(self, unit: Integers, period: Integers) -> None:
        self._few, self._many = sorted((unit, period), key=np.max)
        few = int(self._few.max()) + 1
        many = int(self._many.max()) + 1
        self._shape = (few, many)
        require_memory(40 * few * many, "Absorbing unit and period effects", "Use coarser periods.")
        cells = np.bincount(self._few * many + self._many, minlength=few * many).reshape(few, many)
        self._sizes = cells.sum(axis=0)
        self._shares = cells / self._sizes
        values, vectors = np.linalg.eigh(np.diag(cells.sum(axis=1)) - self._shares @ cells.T)
        free = values > 1e-9 * max(values[-1], 1)
        self._inverse = (vectors[:, free] / values[free]) @ vectors[:, free].T
        self.count = many + int(free.sum())
        mixed = self._inverse @ self._shares
        self.leverage: float | Floats = (
            (1 / self._sizes + (mixed * self._shares).sum(axis=0))[self._many]
            + self._inverse.diagonal()[self._few]
            - 2 * mixed[self._few, self._many]
        )

    def sums(self, block: Floats, span: slice) -> Floats:
        factors = zip((self._few, self._many), self._shape, strict=True)
        return np.concatenate([sum_by(block, codes[span], count) for codes, count in factors], axis=-1)

    def solve(self, sums: Floats) -> Floats:
        of_few, of_many = np.split(sums, self._shape[:1], axis=-1)
        solved = (of_few - of_many @ self._shares.T) @ self._inverse
        return np.concatenate([solved, of_many / self._sizes - solved @ self._shares], axis=-1)

    def subtract(self, block: Floats, span: slice, intercepts: Floats) -> None:
        block -= intercepts.take(self._few[span], axis=-1)
        block -= intercepts.take(self._shape[0] + self._many[span], axis=-1)
