"""The linear algebra of a Newton step: the curvature X'WX of a batch, and its inverse.

The inverse is held as a whitener: a triangle T such that T'T is a generalised inverse, with zeros for a
redundant column. Intercepts for groups are absorbed, as in the Frisch-Waugh-Lovell theorem. ``columns`` has
shape (replications, columns, rows).
"""

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, reciprocal, spans
from causal_dag.numerics.least_squares import whiten

_CELLS_IN_A_BLOCK = 2**16  # So that a block stays in the cache. benchmarks/weighting.py measures the speed.


class GroupIntercepts:
    """One for each run of rows. They are absorbed, by taking weighted means out of the columns."""

    def __init__(self, starts: Integers, variance: Floats) -> None:
        self.count = len(starts)
        self._starts = starts
        self._variance = variance
        totals = self._totals(variance)
        self._per_total = reciprocal(totals, totals > 0)

    def removed_from(self, columns: Floats) -> Floats:
        if self.count == 1:
            totals = np.matvec(columns, self._variance)[..., None]
        else:
            totals = self._totals(columns * self._variance[:, None])
        return columns - self._on_rows(totals * self._per_total[:, None])

    def step(self, score: Floats) -> Floats:
        return self._on_rows(self._totals(score) * self._per_total)

    def inverse_curvature(self) -> Floats:
        return self._on_rows(self._per_total)

    def _totals(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts, axis=-1)

    def _on_rows(self, values: Floats) -> Floats:
        sizes = np.diff(self._starts, append=self._variance.shape[-1])
        return values if self.count == 1 else np.repeat(values, sizes, axis=-1)


def row_blocks(columns: Floats) -> list[slice]:
    return spans(columns.shape[2], max(_CELLS_IN_A_BLOCK // max(columns.shape[1], 1), 2048))


def weighted_gram(columns: Floats, weights: Floats) -> Floats:
    gram = np.zeros((*columns.shape[:2], columns.shape[1]))
    for span in row_blocks(columns):
        scaled = columns[..., span] * np.sqrt(weights[:, None, span])
        gram += scaled @ scaled.mT
    return gram


def whitener_of(curvature: Floats) -> Floats:
    return whiten(curvature)[0]


def solve(columns: Floats, whitener: Floats, gradient: Floats) -> tuple[Floats, Floats]:
    """The inverse curvature times a gradient, as coefficients and as an index for each row."""
    solved = np.vecmat(np.matvec(whitener, gradient), whitener)
    return solved, (solved[:, None] @ columns)[:, 0]


def squared_lengths(columns: Floats, whitener: Floats) -> Floats:
    lengths = np.empty(columns.shape[::2])
    for span in row_blocks(columns):
        white = whitener @ columns[..., span]
        lengths[:, span] = np.einsum("rkn,rkn->rn", white, white)
    return lengths
