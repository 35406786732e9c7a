"""Sandwich standard errors and t intervals, for any estimator that can state its `Influence`.

With weights w, residuals e and leverages h, for n rows and df residual degrees of freedom, the variances are:

========== ===============================================================================================
classical  Σ w² × Σ e² / df
hc0, hc1   Σ (w e)², and n / df times that (MacKinnon and White 1985)
hc2, hc3   Σ (w e)² / (1 - h), and Σ (w e / (1 - h))²
newey-west The autocovariances of w e, under Bartlett weights (Newey and West 1987)
ewc        The mean square of the slowest cosine components of w e / (1 - h) (Lazarus et al. 2018)
cluster    Σ over units of (Σ w e)², with the usual CR1 factor
cr2        The same sum, with each unit's term inflated by its leverage (Bell and McCaffrey 2002)
========== ===============================================================================================

Results have shape (replications, estimates).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
from scipy.special import chdtri, stdtr, stdtrit

from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.numerics.arrays import TIE, Floats, Integers, Mask, reciprocal, run_starts, sum_by
from causal_dag.numerics.least_squares import Influence

_EXACT_FIT = 1e-8  # A row with leverage this close to 1 has no residual to learn from.
# For speed alone: longer series go through the fast transform, and very long ones are first binned.
_MOST_PERIODS_FOR_A_COSINE_TABLE = 2_000
_MOST_PERIODS_TRANSFORMED = 2**17
# These choose between kinds of error. They are judgements, and tests/estimators/test_coverage.py checks the
# coverage that they lead to.
_FEWEST_CLUSTER_DF = 4.5
_SHARED_SHOCKS_Z = 2.0
_PERSISTENCE_ALPHA = 0.2
_PERIODS_FOR_A_FILTERED_COSINE = 6
_MOST_FILTERED_COSINES = 60
_MOST_KURTOSIS_OF_SCORES = 0.2  # Over the rows. One outlier would otherwise leave one degree of freedom.


@dataclass(frozen=True)
class Axes:
    """How rows are related. They are sorted by unit, then period. Units count from zero without a break."""

    period: Integers | None = None
    unit: Integers | None = None
    has_period_effects: bool = False


@dataclass(frozen=True)
class StandardErrors:
    """Standard errors, and the t distribution of their intervals. The arrays broadcast together."""

    std_error: Floats
    df: Floats  # NaN, or 0, where no interval can be given.
    scale: Floats  # What the t quantile multiplies. It is `std_error`, but where CR1 has CR2's interval.

    def margin(self, level: float = DEFAULT_LEVEL) -> Floats:
        """Half the width of the interval. Choices between kinds of error are made at the default level."""
        if (self.df == self.df.flat[0]).all():  # The quantile is slow, and a batch mostly shares one.
            return self.scale * _t_quantile(float(self.df.flat[0]), level)
        distinct, position = np.unique(self.df, return_inverse=True)
        quantiles = np.asarray(stdtrit(distinct, (1 + level) / 2), float)[position]
        return np.asarray(self.scale * quantiles.reshape(self.df.shape))

    def p_value(self, value: Floats) -> Floats:
        """Two-sided, against zero."""
        return t_p_value(value / self.scale, self.df)

    def widened(self, factor: Floats | float) -> "StandardErrors":
        return StandardErrors(self.std_error * factor, self.df, self.scale * factor)

    def with_bias(self, squared_bias: Floats) -> "StandardErrors":
        """Widened to the root of the variance plus this. A fit with no residual stays exact."""
        variance = self.std_error**2
        return self.widened(np.sqrt(1 + squared_bias * reciprocal(variance, variance > 0)))


def standard_errors(errors: str, influence: Influence, axes: Axes) -> StandardErrors:
    """``errors`` is one of the kinds above."""
    return _KINDS[errors](influence, axes)


def panel_errors(influence: Influence, axes: Axes) -> tuple[StandardErrors, Mask]:
    """Errors for a panel in time, and the replications in which they are `ewc` and not `cr2`.

    Clustering needs several comparable units whose shocks are their own. Cosines need neither.
    """
    return either_axis(_cr2(influence, axes), cosine_errors(influence, axes), influence, axes)


def either_axis(
    by_unit: StandardErrors, by_period: StandardErrors, influence: Influence, axes: Axes
) -> tuple[StandardErrors, Mask]:
    """The choice of `panel_errors`, between errors that are already at hand."""
    assert axes.period is not None
    of_units = by_unit.margin()[:, 0] / by_unit.std_error[:, 0]  # Critical values.
    of_periods = by_period.margin()[:, 0] / by_period.std_error[:, 0]
    # Two units and a short series both give one degree of freedom. Rounding must not decide that tie.
    too_few = ~((1 - TIE) * of_units <= np.fmax(of_periods, _t_quantile(_FEWEST_CLUSTER_DF, DEFAULT_LEVEL)))
    scores = influence.weights[:, 0] * influence.residuals
    periods = int(axes.period.max()) + 1
    totals = sum_by(scores, axes.period, periods)
    squares = sum_by(scores**2, axes.period, periods)
    shared = (totals**2 - squares).sum(axis=1) > _SHARED_SHOCKS_Z * np.sqrt(2 * np.vecdot(squares, squares))
    uses_periods = too_few | (shared & (by_period.margin() > by_unit.margin())[:, 0])
    return either(uses_periods, by_period, by_unit), uses_periods


def may_persist(residuals: Floats) -> Mask:
    """Whether the slow cosines hold more than their share. The shape is (replications, series, periods)."""
    periods = residuals.shape[-1]
    count = cosine_count(periods)
    slow = _slow_power(residuals.reshape(-1, periods), count).reshape(len(residuals), -1).sum(axis=1)
    share = slow / np.vecdot(residuals, residuals).sum(axis=1)
    return np.asarray(share > chdtri(count, _PERSISTENCE_ALPHA) / count)


def allow_for_few_rows(found: StandardErrors, influence: Influence) -> StandardErrors:
    """Widen an `hc3` or `ewc` interval that rests on a few rows, such as the first weeks of a few flights.

    The degrees of freedom are Satterthwaite's, for weights or scores more uneven than normal data would give.
    """

    def excess_kurtosis(values: Floats) -> Floats:
        squares = values**2
        total = squares.sum(axis=-1)
        squares *= (influence.leverage < 1 - _EXACT_FIT)[:, None]
        return np.asarray(
            np.vecdot(squares, squares) * reciprocal(total**2, total > 0) - 3 / values.shape[-1]
        )

    of_scores = np.minimum(excess_kurtosis(_scores(influence, 1)[0]), _MOST_KURTOSIS_OF_SCORES)
    excess = np.maximum(excess_kurtosis(influence.weights), of_scores).clip(0)
    return from_variance(found.std_error**2, 1 / (1 / found.df + excess))


def t_p_value(statistic: Floats | float, df: Floats | float) -> Floats:
    """Two-sided, under Student's t."""
    return np.asarray(2 * stdtr(df, -np.abs(statistic)))


def from_variance(variance: Floats, df: Floats | float) -> StandardErrors:
    std_error = np.sqrt(variance)
    return StandardErrors(std_error, np.asarray(df, float), std_error)


def error_variance(influence: Influence) -> Floats:
    """The variance of one error, where all are alike. Shape (replications, 1)."""
    df = influence.residual_df
    variance: Floats = np.vecdot(influence.residuals, influence.residuals) * reciprocal(df, df > 0)
    return variance[:, None]


def cosine_count(periods: int) -> int:
    """The number of cosines, and so the degrees of freedom, of `ewc` (Lazarus et al. 2018)."""
    return max(int(0.4 * periods ** (2 / 3) + 1e-9), 1)


def newey_west_lag(periods: int) -> int:
    """The rule of thumb of Newey and West (1994)."""
    return int(4 * (periods / 100) ** (2 / 9))


def period_ranks(period: Integers) -> Integers:
    """Periods renumbered from zero, with those that no row has left out."""
    ranks: Integers = (np.cumsum(np.bincount(period) > 0) - 1)[period]
    return ranks


def either(chosen: Mask, first: StandardErrors, second: StandardErrors) -> StandardErrors:
    """The first errors in the chosen replications, and the second in the others."""
    where = chosen[:, None]
    return StandardErrors(
        np.where(where, first.std_error, second.std_error),
        np.where(where, first.df, second.df),
        np.where(where, first.scale, second.scale),
    )


def side_by_side(parts: Sequence[StandardErrors]) -> StandardErrors:
    """The errors of several estimates as one."""
    return StandardErrors(
        np.hstack([each.std_error for each in parts]),
        np.hstack([each.df for each in parts]),
        np.hstack([each.scale for each in parts]),
    )


@lru_cache(maxsize=1024)
def _t_quantile(df: float, level: float) -> float:
    return float(stdtrit(df, (1 + level) / 2))


def _scores(influence: Influence, power: float) -> tuple[Floats, Floats | float]:
    """Weight x residual / (1 - leverage)^power, and the variance due to rows that are fitted exactly.

    Such a row, like the week of a one-week event, mostly has no weight. Where it has, its error is
    taken to be as large as the others'.
    """
    adjusted = 1 - influence.leverage  # One buffer serves for the divisor and then the adjusted residuals.
    of_exact_rows: Floats | float = 0.0
    if not adjusted.min() > _EXACT_FIT:
        exact = adjusted <= _EXACT_FIT
        of_exact_rows = np.vecdot(influence.weights**2, exact[:, None]) * error_variance(influence)
        adjusted[exact] = 1
    if power != 1:
        adjusted **= power
    np.divide(influence.residuals, adjusted, out=adjusted)
    if influence.weights.shape[1] > 1:
        return influence.weights * adjusted[:, None], of_exact_rows
    adjusted *= influence.weights[:, 0]
    return adjusted[:, None], of_exact_rows


def _classical(influence: Influence, axes: Axes) -> StandardErrors:
    variance = np.vecdot(influence.weights, influence.weights) * error_variance(influence)
    return from_variance(variance, influence.residual_df[:, None])


def _hc0(influence: Influence, axes: Axes) -> StandardErrors:
    scores, of_exact_rows = _scores(influence, 0)
    return from_variance(np.vecdot(scores, scores) + of_exact_rows, np.inf)


def _hc1(influence: Influence, axes: Axes) -> StandardErrors:
    scores, of_exact_rows = _scores(influence, 0)
    df = influence.residual_df[:, None]
    return from_variance(
        np.vecdot(scores, scores) * scores.shape[-1] * reciprocal(df, df > 0) + of_exact_rows, df
    )


def _leverage_adjusted(power: float, influence: Influence, axes: Axes) -> StandardErrors:
    scores, of_exact_rows = _scores(influence, power)
    return from_variance(np.vecdot(scores, scores) + of_exact_rows, influence.residual_df[:, None])


def _newey_west(influence: Influence, axes: Axes) -> StandardErrors:
    """Bartlett weights by distance in time, within each unit."""
    assert axes.period is not None
    scores, of_exact_rows = _scores(influence, 0)
    lag = newey_west_lag(int(np.count_nonzero(np.bincount(axes.period))))
    clock = axes.period if axes.unit is None else axes.period + axes.unit * (axes.period.max() + lag + 1)
    variance = np.vecdot(scores, scores) + of_exact_rows
    for shift in range(1, lag + 1):
        bartlett = np.maximum(1 - (clock[shift:] - clock[:-shift]) / (lag + 1), 0)
        variance += 2 * np.vecdot(scores[..., shift:] * bartlett, scores[..., :-shift])
    return from_variance(np.maximum(variance, 0), influence.residual_df[:, None])


def cosine_errors(influence: Influence, axes: Axes, is_filtered: bool = False) -> StandardErrors:
    """Equal-weighted cosines. A panel's units are added up by period, so they may move together.

    Where the fit has filtered out the noise's persistence, the scores are nearly white, and so faster cosines
    serve too (after Andrews and Monahan 1992). A fit that varies slowly in time takes up the slowest.
    """
    assert axes.period is not None
    if axes.has_period_effects:  # They take nothing from a period's total, so their leverage is no loss.
        influence = replace(
            influence, leverage=influence.leverage - 1 / np.bincount(axes.period)[axes.period]
        )
    scores, of_exact_rows = _scores(influence, 1)
    if axes.unit is not None:
        ranks = period_ranks(axes.period)
        scores = sum_by(scores, ranks, int(ranks.max()) + 1)
    periods = scores.shape[-1]
    count = cosine_count(periods)
    if is_filtered:
        count = max(count, min(periods // _PERIODS_FOR_A_FILTERED_COSINE, _MOST_FILTERED_COSINES))
    return from_variance(_slow_power(scores, count) + of_exact_rows, count)


def _slow_power(scores: Floats, count: int) -> Floats:
    """The mean square of the slowest cosine components, which estimates the variance of the total."""
    components = cosine_components(scores, count)
    power: Floats = np.vecdot(components, components) / components.shape[-1]
    return power


def cosine_components(scores: Floats, count: int | None = None) -> Floats:
    """The slowest cosine components of the last axis."""
    periods = scores.shape[-1]
    count = count or cosine_count(periods)
    if periods <= _MOST_PERIODS_FOR_A_COSINE_TABLE:
        components: Floats = scores @ cosines(periods, count)
    else:
        from scipy.fft import dct

        if periods > _MOST_PERIODS_TRANSFORMED:  # The cosines are flat over so short a stretch.
            edges = np.arange(_MOST_PERIODS_TRANSFORMED) * periods // _MOST_PERIODS_TRANSFORMED
            scores = np.add.reduceat(scores, edges, axis=-1)
        components = dct(scores)[..., 1 : count + 1] / np.sqrt(2)
    return components


@lru_cache(maxsize=16)
def cosines(periods: int, count: int) -> Floats:
    """The slowest, with a mean square of one, of shape (periods, count)."""
    angles = np.outer(np.arange(periods) + 0.5, np.arange(1, count + 1)) * np.pi / periods
    table: Floats = np.sqrt(2) * np.cos(angles)
    return table


def _cr2(influence: Influence, axes: Axes) -> StandardErrors:
    """Bell and McCaffrey's (2002) correction and degrees of freedom, after the controls are taken out.

    A unit with a large share of the treatment's variation pulls the fit towards itself and so hides its
    own error. Such units also leave fewer degrees of freedom than their number suggests. Both are worked out
    with each unit's own error variance, since large regions have large errors.
    """
    assert axes.unit is not None
    starts = run_starts(axes.unit)
    rows = len(axes.unit)
    df = influence.residual_df[:, None]
    sizes = np.diff(starts, append=rows)
    squared_weights = np.add.reduceat(influence.weights**2, starts, axis=-1)
    squares = np.add.reduceat(influence.residuals**2, starts, axis=-1)
    noise = (squares + squares.sum(axis=-1, keepdims=True) / rows + 1e-150) / (sizes + 1)
    # Each unit's share of the treatment's variation, and of the estimate's variance.
    leverage = _shares(squared_weights)
    share = _shares(squared_weights * noise[:, None])
    gap = leverage - share
    expected = share - share**2 + gap**2
    inflation = share * reciprocal(expected, expected > 0)
    sums = np.add.reduceat(influence.weights * influence.residuals[:, None], starts, axis=-1)
    for_controls = np.maximum((rows - len(starts) - 1) * reciprocal(df, df > 0), 1)
    variance = np.vecdot(sums**2, inflation) * for_controls
    inverse_df = (
        np.vecdot(inflation**2 * share, share + 2 * (gap**2 - share**2))
        + np.vecdot(inflation, gap**2) ** 2
        + np.vecdot(inflation, share**2) ** 2
        - 2 * np.vecdot(inflation, gap * share) ** 2
    )
    # With all the variation in one unit, there is nothing to compare it with.
    comparable = (leverage.max(axis=-1) < 1 - _EXACT_FIT) & (inverse_df > 0)
    return from_variance(np.where(comparable, variance, np.nan), reciprocal(inverse_df, comparable))


def _shares(values: Floats) -> Floats:
    shares: Floats = values / values.sum(axis=-1, keepdims=True)
    return shares


def _cluster(influence: Influence, axes: Axes) -> StandardErrors:
    """The usual CR1 standard error. Its usual interval is too short with few units, so CR2's is given."""
    assert axes.unit is not None
    sums = np.add.reduceat(_scores(influence, 0)[0], run_starts(axes.unit), axis=-1)
    units = sums.shape[-1]
    rows = len(axes.unit)
    df = influence.residual_df[:, None]
    variance = np.vecdot(sums, sums) * units / max(units - 1, 1) * (rows - 1) * reciprocal(df, df > 0)
    return replace(_cr2(influence, axes), std_error=np.sqrt(variance))


_KINDS: dict[str, Callable[[Influence, Axes], StandardErrors]] = {
    "classical": _classical,
    "hc0": _hc0,
    "hc1": _hc1,
    "hc2": partial(_leverage_adjusted, 0.5),
    "hc3": partial(_leverage_adjusted, 1),
    "newey-west": _newey_west,
    "ewc": cosine_errors,
    "cluster": _cluster,
    "cr2": _cr2,
}
