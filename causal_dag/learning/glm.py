"""Logistic and Poisson regression on a whole batch, by Newton's method, with an intercept for each group."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal
from causal_dag.numerics.least_squares import Influence, whiten

MOST_STEPS = 60
_MOST_HALVINGS = 40
_SETTLED = 1e-6  # Each step squares the error, so the last one leaves far less than this.
_CERTAIN = 750.0  # An index at which the mean is exactly 0 or 1.


@dataclass(frozen=True)
class Family:
    """With a canonical link, the variance is also the slope of the mean against the index."""

    link: Callable[[Floats], Floats]
    mean: Callable[[Floats], Floats]  # Of the index, like `cumulant`.
    cumulant: Callable[[Floats], Floats]
    variance: Callable[[Floats], Floats]  # Of the mean, like `bend`, the variance's slope against the index.
    bend: Callable[[Floats], Floats]


FAMILIES = {
    "logistic": Family(
        logit,
        expit,
        lambda index: np.maximum(index, 0) + np.log1p(np.exp(-np.abs(index))),
        lambda p: p * (1 - p),
        lambda p: p * (1 - p) * (1 - 2 * p),
    ),
    "poisson": Family(np.log, np.exp, np.exp, lambda mean: mean, lambda mean: mean),
}


@dataclass(frozen=True)
class GlmFit:
    coefficients: Floats  # (replications, regressors)
    index: Floats  # (replications, rows): the linear predictor.
    converged: Mask
    # Rows of a group whose outcome is always at its limit. They are fitted exactly, and teach nothing.
    certain: Mask


class Information:
    """The likelihood's curvature at one fit. ``starts`` are the first rows of the groups."""

    def __init__(self, columns: Floats, variance: Floats, starts: Integers) -> None:
        self._starts = starts
        self._variance = variance
        totals = self._totals(variance)
        self._per_total = reciprocal(totals, totals > 0)
        weighted = columns * variance[:, None]
        self._columns = columns - self._on_rows(self._totals(weighted) * self._per_total[:, None])
        np.multiply(self._columns, variance[:, None], out=weighted)
        self._whitener, own_share = whiten(weighted @ self._columns.mT)
        self.kept: Mask = own_share > 0

    def solve(self, by_row: Floats, by_coefficient: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """The inverse curvature times a gradient, as coefficients and as an index for each row.

        The gradient is the rows' regressors weighted by ``by_row``, plus ``by_coefficient``.
        """
        gradient = np.matvec(self._columns, by_row) + by_coefficient
        solved = np.vecmat(np.matvec(self._whitener, gradient), self._whitener)
        intercepts = self._on_rows(self._totals(by_row) * self._per_total)
        return solved, (solved[:, None] @ self._columns)[:, 0] + intercepts

    def influence(self, by_row: Floats, by_coefficient: Floats, residuals: Floats) -> Influence:
        """The delta method for a function with this gradient, on the scale of Pearson residuals."""
        deviation = np.sqrt(self._variance)
        white = self._whitener @ self._columns
        leverage = self._variance * (np.einsum("rkn,rkn->rn", white, white) + self._on_rows(self._per_total))
        weights = deviation * self.solve(by_row, by_coefficient)[1]
        df = float(residuals.shape[1] - len(self._starts)) - self.kept.sum(axis=1)
        return Influence(weights[:, None], residuals * reciprocal(deviation, deviation > 0), leverage, df)

    def _totals(self, values: Floats) -> Floats:
        if len(self._starts) == 1:
            return np.asarray(np.vecdot(values, np.ones(values.shape[-1])))[..., None]
        return np.add.reduceat(values, self._starts, axis=-1)

    def _on_rows(self, values: Floats) -> Floats:
        sizes = np.diff(self._starts, append=self._variance.shape[-1])
        return values if len(sizes) == 1 else np.repeat(values, sizes, axis=-1)


def fit_glm(family: Family, columns: Floats, outcome: Floats, starts: Integers) -> GlmFit:
    """Maximum likelihood. ``columns`` has shape (replications, regressors, rows).

    Where the outcome is separated there is no maximum: the steps never shrink, or rows lose all their weight
    and take a column with them. Neither counts as converged.
    """
    sizes = np.diff(starts, append=outcome.shape[1])
    index = np.repeat(family.link(np.add.reduceat(outcome, starts, axis=1) / sizes), sizes, axis=1)
    certain = np.isinf(index)
    index = index.clip(-_CERTAIN, _CERTAIN)
    fit = GlmFit(np.zeros(columns.shape[:2]), index, np.zeros(len(index), bool), certain)
    active = np.arange(len(index))
    rank = np.zeros(len(index), int)
    for _ in range(MOST_STEPS):
        mean = family.mean(index)
        information = Information(columns, family.variance(mean), starts)
        step, change = information.solve(outcome - mean)
        change[certain[active]] = 0
        size = np.abs(change).max(axis=1)
        length = _step_lengths(family, outcome, index, change, size)
        fit.coefficients[active] += length * step
        fit.index[active] = index = index + length * change
        is_whole = (kept := information.kept.sum(axis=1)) >= rank
        fit.converged[active] = is_whole & (size < _SETTLED)
        if not (going := is_whole & (size >= _SETTLED)).any():
            break
        rank = kept[going]
        if not going.all():
            active = active[going]
            columns = columns[going]
            outcome = outcome[going]
            index = index[going]
    return fit


def _step_lengths(family: Family, outcome: Floats, index: Floats, change: Floats, size: Floats) -> Floats:
    """Halve each step until the likelihood rises. One that moves no index by more than 1 always does."""
    length = np.ones((len(index), 1))
    risky = np.flatnonzero(size > 1.001)
    for _ in range(_MOST_HALVINGS):
        if not len(risky):
            break
        before = index[risky]
        move = length[risky] * change[risky]
        gain = outcome[risky] * move - family.cumulant(before + move) + family.cumulant(before)
        risky = risky[~(gain.sum(axis=1) >= 0)]
        length[risky] /= 2
    return length
