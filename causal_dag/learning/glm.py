"""Generalised linear models with a canonical link, fitted to a whole batch by Newton's method.

A row's mean is ``family.mean(index)``, where ``index = offset + coefficients @ columns``. The fit maximises

    sum(weights * (target * index - family.cumulant(index))) - sum(ridge * coefficients**2) / 2

(McCullagh and Nelder 1989, chapter 2). ``columns`` has shape (replications, columns, rows), and all that
belongs to rows has shape (replications, rows). Give one table as a batch of one, with ``[None]``.

Call `fit_glm`, and for the error of a function of the fit, `Information`. The first column is the intercept,
as `basis.with_intercept` makes it, unless ``starts`` asks for an intercept for each group of rows.

A separated target has no maximum. The predictions still have a limit, so the fit stops near it and says so.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from causal_dag.learning.curvature import (
    GroupIntercepts,
    row_blocks,
    solve,
    squared_lengths,
    weighted_gram,
    whitener_of,
)
from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal
from causal_dag.numerics.least_squares import Influence

# These are numerical limits, chosen by judgement. tests/learning/test_glm.py checks the fits that they give.
MOST_STEPS = 60
_MOST_HALVINGS = 40
_TOLERANCE = 1e-8  # The last step's squared length, in standard errors. It leaves about the square of that.
_SAFE_STEP = 1.001  # A step that moves no index by more than 1 always raises the likelihood.
_DIVERGING_STEP = 0.1  # A last step that still moves an index this far is on its way to infinity.
_FARTHEST_START = 25.0
_CERTAIN_INDEX = 750.0  # The mean there is exactly 0 or 1.
# For speed alone, which benchmarks/weighting.py measures: a large fit starts from one to fewer rows.
_ROWS_FOR_A_PILOT = 50_000
_PILOT_STRIDE = 16

# From the likelihood's curvature and gradient at some coefficients, and those, to their prior precisions.
AdaptiveRidge = Callable[[Floats, Floats, Floats], Floats]


@dataclass(frozen=True)
class Family:
    """With a canonical link, the variance is also the slope of the mean against the index."""

    link: Callable[[Floats], Floats]
    mean: Callable[[Floats], Floats]  # Of the index, like `cumulant`.
    cumulant: Callable[[Floats], Floats]
    variance: Callable[[Floats], Floats]  # Of the mean, like `variance_slope`.
    variance_slope: Callable[[Floats], Floats]  # Against the index.


LINEAR = Family(np.positive, np.positive, lambda index: index**2 / 2, np.ones_like, np.zeros_like)
LOGISTIC = Family(
    link=logit,
    mean=expit,
    cumulant=lambda index: np.maximum(index, 0) + np.log1p(np.exp(-np.abs(index))),
    variance=lambda p: p * (1 - p),
    variance_slope=lambda p: p * (1 - p) * (1 - 2 * p),
)
POISSON = Family(np.log, np.exp, np.exp, lambda mean: mean, lambda mean: mean)
FAMILIES = {"linear": LINEAR, "logistic": LOGISTIC, "poisson": POISSON}


@dataclass(frozen=True)
class GlmFit:
    """Every array has a leading replication axis. Rows with no weight are predicted too."""

    coefficients: Floats
    index: Floats  # The linear predictor.
    mean: Floats
    variance: Floats  # Of the family, at the mean.
    weights: Floats
    whitener: Floats  # W'W is the inverse curvature, as of the last step.
    converged: Mask
    separated: Mask  # Rows whose index has no finite estimate. Their replication has not `converged`.
    certain: Mask  # Rows of a group whose target is always at its limit. They are fitted exactly.

    def information(self, columns: Floats) -> "Information":
        """For the columns that were fitted, where the first is the intercept."""
        variance = np.where(self.weights > 0, self.weights * self.variance, 0)
        return Information(columns, variance, whitener=self.whitener)

    @property
    def rank(self) -> Floats:
        return np.asarray(self.whitener.any(axis=2).sum(axis=1), float)

    def sensitivity(self, columns: Floats, gradient: Floats) -> Floats:
        """How far each row's target moves a function that has this gradient in the coefficients."""
        return self.weights * solve(columns, self.whitener, gradient)[1]


class Information:
    """The likelihood's curvature where the rows have this ``variance``, times any weights.

    ``starts`` are the first rows of groups with an intercept each.
    """

    def __init__(
        self,
        columns: Floats,
        variance: Floats,
        starts: Integers | None = None,
        whitener: Floats | None = None,
    ) -> None:
        self._variance = variance
        self._intercepts = None if starts is None else GroupIntercepts(starts, variance)
        self._columns = columns if self._intercepts is None else self._intercepts.removed_from(columns)
        self._whitener = whitener_of(weighted_gram(self._columns, variance)) if whitener is None else whitener

    @property
    def kept(self) -> Mask:
        """Which columns are not redundant."""
        return np.asarray(self._whitener.any(axis=2))

    @cached_property
    def leverage(self) -> Floats:
        lengths = squared_lengths(self._columns, self._whitener)
        if self._intercepts is not None:
            lengths += self._intercepts.inverse_curvature()
        return self._variance * lengths

    def cluster_leverage(self, direction: Floats, starts: Integers) -> Floats:
        """For each row, the share of its cluster's error that the fit absorbs.

        ``direction`` weighs the errors within a cluster, beside the rows' own weights.
        """
        weighted = self._variance * direction
        sums = [np.add.reduceat(column * weighted, starts, axis=1) for column in self._columns.swapaxes(0, 1)]
        totals = np.add.reduceat(weighted * direction, starts, axis=1)
        shares = squared_lengths(np.stack(sums, axis=1), self._whitener) * reciprocal(totals, totals > 0)
        return np.repeat(shares, np.diff(starts, append=weighted.shape[1]), axis=1)

    def influence(self, by_row: Floats, by_coefficient: Floats, residuals: Floats) -> Influence:
        """The delta method for a function of an unweighted fit, on the scale of Pearson residuals.

        Its gradient is the rows' regressors weighted by ``by_row``, plus ``by_coefficient``.
        """
        gradient = np.matvec(self._columns, by_row) + by_coefficient
        change = solve(self._columns, self._whitener, gradient)[1]
        df = float(residuals.shape[1]) - self.kept.sum(axis=1)
        if self._intercepts is not None:
            change += self._intercepts.step(by_row)
            df -= self._intercepts.count
        deviation = np.sqrt(self._variance)
        pearson = residuals * reciprocal(deviation, deviation > 0)
        return Influence((deviation * change)[:, None], pearson, self.leverage, df)


def fit_glm(
    family: Family,
    columns: Floats,
    target: Floats,
    starts: Integers | None = None,
    *,
    weights: Floats | Mask | float = 1.0,
    ridge: Floats | float | AdaptiveRidge = 0.0,
    offset: Floats | None = None,
    most_steps: int | None = None,
    tolerance: float = _TOLERANCE,
) -> GlmFit:
    """Maximum penalised likelihood. A redundant column gets the coefficient 0.

    Parameters
    ----------
    starts
        The first row of each group that has an intercept of its own. These take no columns.
    ridge
        The prior precision of each coefficient, or a function that estimates them anew at every step.
    offset
        A part of the index that is given. The fit then starts there, and needs no intercept.
    most_steps
        By default `MOST_STEPS`.
    tolerance
        The fit stops after a step whose squared length, in standard errors, is no more than this.

    Examples
    --------
    >>> columns = np.array([[[1.0, 1, 1, 1, 1, 1], [0, 0, 0, 1, 1, 1]]])
    >>> fit = fit_glm(LOGISTIC, columns, np.array([[0.0, 0, 1, 0, 1, 1]]))
    >>> fit.mean[0, [0, -1]].round(3).tolist(), bool(fit.converged[0])
    ([0.333, 0.667], True)
    """
    count, width, rows = columns.shape
    weights = np.broadcast_to(weights, target.shape).astype(np.float64, copy=False)
    newton = _Newton(family, columns, target, weights, ridge, starts, most_steps or MOST_STEPS, tolerance)
    start = np.zeros((count, width))
    if starts is not None:
        means = np.add.reduceat(weights * target, starts, axis=1) / np.add.reduceat(weights, starts, axis=1)
        index = np.repeat(family.link(means), np.diff(starts, append=rows), axis=1)
        return newton.run(start, index if offset is None else index + offset)
    if offset is not None:
        return newton.run(start, offset)
    if family is not LINEAR and rows >= _ROWS_FOR_A_PILOT and not callable(ridge):
        x, y, w = (each[..., ::_PILOT_STRIDE].copy() for each in (columns, target, weights))
        fit = newton.run(fit_glm(family, x, y, weights=w, ridge=1.0).coefficients)
        if fit.converged.all():  # With no maximum, where the fit stops would depend on the pilot's rows.
            return fit
    level = family.link(np.vecdot(weights, target) / weights.sum(axis=1))
    start[:, 0] = level if family is LINEAR else level.clip(-_FARTHEST_START, _FARTHEST_START)
    return newton.run(start)


def slope_ridge(precision: Floats | float, width: int) -> Floats:
    """A ``ridge`` that spares the intercept. ``precision`` may be one for each replication."""
    return np.asarray(np.asarray(precision, float)[..., None] * (np.arange(width) > 0))


def linear_index(coefficients: Floats, columns: Floats) -> Floats:
    """Column by column, since a matrix product may round equal rows differently and so break their tie."""
    index = np.zeros(columns.shape[::2])
    for span in row_blocks(columns):
        for position in range(columns.shape[1]):
            index[:, span] += coefficients[:, position, None] * columns[:, position, span]
    return index


@dataclass(frozen=True)
class _Newton:
    family: Family
    columns: Floats
    target: Floats
    weights: Floats
    ridge: Floats | float | AdaptiveRidge
    starts: Integers | None
    most_steps: int
    tolerance: float

    def run(self, coefficients: Floats, offset: Floats | None = None) -> GlmFit:
        """From these coefficients to the best. Replications leave the loop as they settle."""
        family = self.family
        count, width, _ = self.columns.shape
        whitener = np.zeros((count, width, width))
        rank = np.zeros(count, np.int64)
        converged = np.zeros(count, bool)
        separated = np.zeros(self.target.shape, bool)
        certain = np.zeros_like(separated)
        index = (coefficients[:, None] @ self.columns)[:, 0] if offset is None else offset.copy()
        if self.starts is not None:
            certain = np.isinf(index)
            index = np.nan_to_num(index, nan=np.nan, posinf=_CERTAIN_INDEX, neginf=-_CERTAIN_INDEX)
        final_index = np.empty_like(index)
        scale = self._scale()
        active = np.arange(count)
        x = self.columns
        y = self.target
        w = self.weights
        change = np.zeros(index.shape)
        for number in range(self.most_steps):
            previous = change
            score, variance = _derivatives(family, y, w, index)
            intercepts = None if self.starts is None else GroupIntercepts(self.starts, variance)
            centred = x if intercepts is None else intercepts.removed_from(x)
            gradient = (centred @ score[..., None])[..., 0]
            if family is not LINEAR or not number:  # A line's second step only mends rounding.
                curvature = weighted_gram(centred, variance)
                ridge = self._ridge(curvature, gradient, coefficients, active)
                whitener[active] = whitener_of(curvature + ridge[:, None] * np.eye(width))
            gradient -= ridge * coefficients[active]
            step, change = solve(centred, whitener[active], gradient)
            decrement = np.vecdot(step, gradient)
            if intercepts is not None:
                change += intercepts.step(score)
                change[certain[active]] = 0
                decrement = np.vecdot(variance * change, change) + np.vecdot(ridge * step, step)
            if family is LINEAR:
                going = np.full(len(active), not number)
                is_diverging = ~np.isfinite(decrement)
            else:
                going = decrement > self.tolerance * scale[active]
                size = np.maximum(change.max(axis=1), -change.min(axis=1))
                is_diverging = ~(decrement > _TOLERANCE * scale[active]) & ~(size < _DIVERGING_STEP)
                separated[active[is_diverging]] |= np.abs(change[is_diverging]) >= _DIVERGING_STEP
                # Rows that lose all their weight may take a column with them, and then seem to settle.
                kept = whitener[active].any(axis=2).sum(axis=1)
                has_lost = kept < rank[active]
                separated[active[has_lost]] |= np.abs(previous[has_lost]) >= _DIVERGING_STEP
                rank[active] = kept
                # A diverging step would shrink the variances by e, and leave the whitener behind.
                step[is_diverging] = 0
                change[is_diverging] = 0
                risky = np.flatnonzero((size > _SAFE_STEP) & ~is_diverging)
                _halve_steps(family, y, w, index, change, step, coefficients[active], ridge, risky)
            coefficients[active] += step
            index += change
            converged[active] = ~going & ~is_diverging
            if offset is not None:
                final_index[active] = index
            if not going.any():
                break
            if not going.all():
                active, x, y, w, index, change = (each[going] for each in (active, x, y, w, index, change))
        if offset is None:
            final_index = linear_index(coefficients, self.columns)
        mean = family.mean(final_index)
        return GlmFit(
            coefficients=coefficients,
            index=final_index,
            mean=mean,
            variance=family.variance(mean),
            weights=self.weights,
            whitener=whitener,
            converged=converged & ~separated.any(axis=1),
            separated=separated,
            certain=certain,
        )

    def _ridge(self, curvature: Floats, gradient: Floats, coefficients: Floats, active: Integers) -> Floats:
        if callable(self.ridge):
            return self.ridge(curvature, gradient, coefficients[active])
        return np.broadcast_to(self.ridge, coefficients.shape)[active]

    def _scale(self) -> Floats:
        """Poisson standard errors take amounts for counts, so tiny amounts need a tighter tolerance."""
        if self.family is not POISSON:
            return np.ones(len(self.target))
        usual = self.target.mean(axis=1)
        return np.where(usual > 0, np.minimum(usual, 1), 1)


def _derivatives(family: Family, target: Floats, weights: Floats, index: Floats) -> tuple[Floats, Floats]:
    """The likelihood's slope and curvature in each row's index."""
    if family is LINEAR:
        return weights * (target - index), weights
    mean = family.mean(index)
    if family is POISSON:
        mean[weights == 0] = 0  # A prediction far outside the fitted rows may overflow.
    return weights * (target - mean), weights * family.variance(mean)


def _halve_steps(
    family: Family,
    target: Floats,
    weights: Floats,
    index: Floats,
    change: Floats,
    step: Floats,
    coefficients: Floats,
    ridge: Floats,
    risky: Integers,
) -> None:
    """Halve the ``risky`` replications' ``step`` and ``change``, in place, until the fit gains."""
    for _ in range(_MOST_HALVINGS):
        if not len(risky):
            return
        before = index[risky]
        move = change[risky]
        gains = target[risky] * move - family.cumulant(before + move) + family.cumulant(before)
        gain = np.vecdot(weights[risky], np.where(weights[risky] > 0, gains, 0))
        penalty = np.vecdot(ridge[risky] * step[risky], coefficients[risky] + step[risky] / 2)
        risky = risky[~(gain >= penalty)]
        change[risky] /= 2
        step[risky] /= 2
