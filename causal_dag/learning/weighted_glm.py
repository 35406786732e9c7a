"""TRANSITIONAL.

Linear, logistic and Poisson fits with a weight for each row, on a whole batch, for their predictions.

Unlike `glm.fit_glm`, separation is no failure here. The predictions have a limit even where a coefficient
has none, and the fit stops near it.
"""

from dataclasses import dataclass

import numpy as np

from causal_dag.learning.glm import FAMILIES, MOST_STEPS, Family
from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal
from causal_dag.numerics.least_squares import whiten

LINEAR = Family(np.positive, np.positive, lambda index: index**2 / 2, np.ones_like, np.zeros_like)
ALL_FAMILIES = {"linear": LINEAR, **FAMILIES}
_CELLS_IN_A_BLOCK = 2**16
_SETTLED = 1e-8  # The last step's squared length, in standard errors. It leaves about the square of that.
_REDUNDANT = 1e-12
_MOST_HALVINGS = 30
_FARTHEST_START = 25.0
_RUNNING_OFF = 0.1  # A settled step that still moves an index this far is on its way to infinity.
_ROWS_FOR_A_PILOT = 50_000
_PILOT_STRIDE = 16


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
    np.subtract(columns, columns.mean(axis=2, keepdims=True), out=rest)
    deviation = np.sqrt(np.vecdot(rest, rest) / rows)[..., None]
    deviation[np.isinf(deviation)] = np.nan
    rest *= 1 / np.where(deviation <= 1e-12 * np.abs(columns[..., :1]), np.inf, deviation)
    return basis


def fit_weighted(
    family: Family, columns: Floats, target: Floats, weights: Floats | Mask, ridge: Floats | float = 0.0
) -> WeightedFit:
    """The first column is the intercept. ``ridge`` is the prior precision of each coefficient."""
    count, width, rows = columns.shape
    given: Floats = np.broadcast_to(weights, target.shape).astype(np.float64, copy=False)
    ridge = np.broadcast_to(ridge, (count, width))
    is_reached = False
    if family is not LINEAR and rows >= _ROWS_FOR_A_PILOT:
        x, y, w = (each[..., ::_PILOT_STRIDE].copy() for each in (columns, target, given))
        pilot = fit_weighted(family, x, y, w, 1.0).coefficients
        coefficients, whitener, is_reached = _newton(family, columns, target, given, ridge, pilot)
    if not is_reached:  # With no maximum, where the fit stops would depend on which rows the pilot had.
        flat = np.zeros((count, width))
        level = family.link(np.vecdot(given, target) / given.sum(axis=1))
        flat[:, 0] = level if family is LINEAR else level.clip(-_FARTHEST_START, _FARTHEST_START)
        coefficients, whitener, _ = _newton(family, columns, target, given, ridge, flat)
    mean = family.mean(linear_index(coefficients, columns))
    return WeightedFit(coefficients, mean, family.variance(mean), given, whitener)


def _newton(
    family: Family, x: Floats, y: Floats, w: Floats, ridge: Floats, coefficients: Floats
) -> tuple[Floats, Floats, bool]:
    """From these coefficients to the best, with the whitener there, and whether all reached a maximum."""
    count, width, _ = x.shape
    active = np.arange(count)
    whitener = np.zeros((count, width, width))
    is_reached = True
    index = (coefficients[:, None] @ x)[:, 0]
    for step_number in range(2 if family is LINEAR else MOST_STEPS):  # A line's second step mends rounding.
        prior = ridge[active]
        is_new = family is not LINEAR or not step_number
        gradient, curvature = _derivatives(family, x, y, w, index, with_curvature=is_new)
        if is_new:
            curvature += prior[:, None] * np.eye(width)
            whitener[active] = whiten(curvature, _REDUNDANT * curvature.diagonal(0, 1, 2))[0]
        white = np.matvec(whitener[active], gradient - prior * coefficients[active])
        step = np.vecmat(white, whitener[active])
        change = (step[:, None] @ x)[:, 0]
        going = np.vecdot(white, white) > _SETTLED
        if family is not LINEAR:
            size = np.maximum(change.max(axis=1), -change.min(axis=1))
            _shorten(family, y, w, index, change, size, step, coefficients[active], prior)
            # Such a step would shrink the slopes by e, and leave the whitener behind.
            step[running_off := ~going & ~(size < _RUNNING_OFF)] = 0
            is_reached &= not running_off.any()
        coefficients[active] += step
        if family is not LINEAR and not going.any():
            return coefficients, whitener, is_reached
        index += change
        if family is not LINEAR and not going.all():
            active = active[going]
            x = x[going]
            y = y[going]
            w = w[going]
            index = index[going]
    return coefficients, whitener, False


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


def _derivatives(
    family: Family, x: Floats, y: Floats, w: Floats, index: Floats, *, with_curvature: bool
) -> tuple[Floats, Floats]:
    """The likelihood's gradient and curvature, from blocks of rows that stay in the cache."""
    gradient = np.zeros(x.shape[:2])
    curvature = np.zeros((*x.shape[:2], x.shape[1]))
    for span in _spans(x):
        block = x[..., span]
        weights = w[:, span]
        mean = family.mean(index[:, span])
        if family is not LINEAR:
            mean[weights == 0] = 0  # A prediction far outside the fitted rows may overflow.
        if with_curvature:
            scaled = block * np.sqrt(weights * family.variance(mean))[:, None]
            curvature += scaled @ scaled.mT
        gradient += (block @ (weights * (y[:, span] - mean))[..., None])[..., 0]
    return gradient, curvature


def _shorten(
    family: Family,
    y: Floats,
    w: Floats,
    index: Floats,
    change: Floats,
    size: Floats,
    step: Floats,
    at: Floats,
    ridge: Floats,
) -> None:
    """Halve steps, in place, until the fit gains. One that moves no index by more than 1 always does."""
    risky = np.flatnonzero(size > 1.001)
    for _ in range(_MOST_HALVINGS):
        if not len(risky):
            return
        before = index[risky]
        move = change[risky]
        shift = step[risky]
        gains = y[risky] * move - family.cumulant(before + move) + family.cumulant(before)
        gain = np.vecdot(w[risky], np.where(w[risky] > 0, gains, 0))
        risky = risky[~(gain >= np.vecdot(ridge[risky] * shift, at[risky] + shift / 2))]
        change[risky] /= 2
        step[risky] /= 2
