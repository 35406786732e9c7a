"""Linear, logistic and Poisson fits with a weight for each row, on a whole batch, for their predictions.

Unlike `glm.fit_glm`, separation is no failure here. The predictions have a limit even where a coefficient
has none, and the fit stops near it.
"""

from dataclasses import dataclass

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal
from causal_dag.numerics.glm import FAMILIES, MOST_STEPS, Family
from causal_dag.numerics.least_squares import whiten

LINEAR = Family(np.positive, np.positive, lambda index: index**2 / 2, np.ones_like, np.zeros_like)
ALL_FAMILIES = {"linear": LINEAR, **FAMILIES}
_CELLS_IN_A_BLOCK = 2**16
_SETTLED = 1e-8  # The last step's squared length, in standard errors. It leaves about the square of that.
_REDUNDANT = 1e-12
_MOST_HALVINGS = 30
_FARTHEST_START = 25.0


@dataclass(frozen=True)
class WeightedFit:
    """Arrays have a leading replication axis. Columns have shape (replications, columns, rows)."""

    coefficients: Floats
    mean: Floats  # The prediction for every row, also those with no weight.
    slope: Floats  # Of the mean against the index.
    weights: Floats
    whitener: Floats  # W'W is the inverse curvature.

    def pull(self, columns: Floats, gradient: Floats) -> Floats:
        """How far each row's outcome moves a function that has this gradient in the coefficients."""
        solved = np.vecmat(np.matvec(self.whitener, gradient), self.whitener)
        return np.asarray(self.weights * (solved[:, None] @ columns)[:, 0])

    def leverage(self, columns: Floats, pull: Floats | None = None, starts: Integers | None = None) -> Floats:
        """Each row's leverage. Given where clusters start, it is instead the share of its cluster's error,
        as weighted by ``pull``, that the fit absorbs."""
        mass = np.where(self.weights > 0, self.weights * self.slope, 0)
        if starts is None or pull is None:
            return mass * self._squared_lengths(columns)
        scaled = np.where(self.weights > 0, pull * self.slope, 0)
        sums = np.stack([np.add.reduceat(c * scaled, starts, axis=1) for c in columns.swapaxes(0, 1)], axis=1)
        totals = np.add.reduceat(scaled * pull * reciprocal(self.weights, self.weights > 0), starts, axis=1)
        shares = self._squared_lengths(sums) * reciprocal(totals, totals > 0)
        return np.repeat(shares, np.diff(starts, append=mass.shape[1]), axis=1)

    def _squared_lengths(self, columns: Floats) -> Floats:
        lengths = np.empty(columns.shape[::2])
        for span in _spans(columns):
            white = self.whitener @ columns[..., span]
            lengths[:, span] = np.einsum("rkn,rkn->rn", white, white)
        return lengths

    @property
    def rank(self) -> Floats:
        return np.asarray(self.whitener.any(axis=2).sum(axis=1), float)


def standardised(columns: Floats) -> Floats:
    """An intercept, then the columns with mean 0 and variance 1. A constant one is 0, one too large NaN."""
    count, width, rows = columns.shape
    basis = np.empty((count, width + 1, rows))
    basis[:, 0], rest = 1, basis[:, 1:]
    np.subtract(columns, columns[..., :1], out=rest)
    rest -= rest.mean(axis=2, keepdims=True)
    deviation = np.sqrt(np.vecdot(rest, rest) / rows)[..., None]
    deviation[np.isinf(deviation)] = np.nan
    rest /= np.where(deviation <= 1e-12 * np.abs(columns[..., :1]), np.inf, deviation)
    return basis


def fit_weighted(
    family: Family, columns: Floats, target: Floats, weights: Floats | Mask, ridge: Floats | float = 0.0
) -> WeightedFit:
    """The first column is the intercept. ``ridge`` is the prior precision of each coefficient."""
    count, width, _ = columns.shape
    given: Floats = np.broadcast_to(weights, target.shape).astype(np.float64)
    ridge = np.broadcast_to(ridge, (count, width))
    coefficients, whitener = np.zeros((count, width)), np.zeros((count, width, width))
    start = family.link(np.vecdot(given, target) / given.sum(axis=1))
    coefficients[:, 0] = start if family is LINEAR else start.clip(-_FARTHEST_START, _FARTHEST_START)
    index = np.repeat(coefficients[:, :1], target.shape[1], axis=1)
    active, x, y, w = np.arange(count), columns, target, given
    for step_number in range(2 if family is LINEAR else MOST_STEPS):  # A line's second step mends rounding.
        mean, prior = family.mean(index), ridge[active]
        if family is not LINEAR:
            mean[w == 0] = 0  # A prediction far outside the fitted rows may overflow.
        if family is not LINEAR or not step_number:
            curvature = _gram(x, w * family.variance(mean)) + prior[:, None] * np.eye(width)
            whitener[active] = whiten(curvature, _REDUNDANT * curvature.diagonal(0, 1, 2))[0]
        gradient = (x @ (w * (y - mean))[..., None])[..., 0] - prior * coefficients[active]
        white = np.matvec(whitener[active], gradient)
        step = np.vecmat(white, whitener[active])
        change = (step[:, None] @ x)[:, 0]
        if family is not LINEAR:
            _shorten(family, y, w, index, change, step, coefficients[active], prior)
        coefficients[active] += step
        index += change
        if family is not LINEAR and not (going := np.vecdot(white, white) > _SETTLED).all():
            if not going.any():
                break
            active, x, y, w, index = active[going], x[going], y[going], w[going], index[going]
    mean = family.mean(linear_index(coefficients, columns))
    return WeightedFit(coefficients, mean, family.variance(mean), given, whitener)


def linear_index(coefficients: Floats, columns: Floats) -> Floats:
    """Column by column, since a matrix product may round equal rows differently and so break their tie."""
    index = np.zeros(columns.shape[::2])
    for span in _spans(columns):
        for position in range(columns.shape[1]):
            index[:, span] += coefficients[:, position, None] * columns[:, position, span]
    return index


def _spans(columns: Floats) -> list[slice]:
    step = max(_CELLS_IN_A_BLOCK // columns.shape[1], 2048)
    return [slice(start, start + step) for start in range(0, columns.shape[2], step)]


def _gram(columns: Floats, weights: Floats) -> Floats:
    blocks = ((columns[..., s] * weights[:, None, s]) @ columns[..., s].mT for s in _spans(columns))
    return sum(blocks, np.zeros(()))


def _shorten(
    family: Family, y: Floats, w: Floats, index: Floats, change: Floats, step: Floats, at: Floats,
    ridge: Floats,
) -> None:  # fmt: skip
    """Halve steps, in place, until the fit gains. One that moves no index by more than 1 always does."""
    risky = np.flatnonzero(np.abs(change).max(axis=1) > 1.001)
    for _ in range(_MOST_HALVINGS):
        if not len(risky):
            return
        before, move, shift = index[risky], change[risky], step[risky]
        gains = y[risky] * move - family.cumulant(before + move) + family.cumulant(before)
        gain = np.vecdot(w[risky], np.where(w[risky] > 0, gains, 0))
        risky = risky[~(gain >= np.vecdot(ridge[risky] * shift, at[risky] + shift / 2))]
        change[risky] /= 2
        step[risky] /= 2
