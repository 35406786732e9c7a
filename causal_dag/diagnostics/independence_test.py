"""One test of conditional independence, for numbers and labels, in rows, series and panels.

It is the generalised covariance measure (Shah and Peters 2020): take the given variables out of both sides,
and ask whether what is left moves together. It errs only where the fits of both sides err alike.

Each side is a few columns of residuals at unit length, of shape (columns, rows). For a pair r, s the
statistic is sum(r s) over its standard error, and its p-value is the largest of several that allow for
dependent rows. The pairs share the test's level by a weighted Bonferroni rule.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from causal_dag.diagnostics.observed import ObservedData
from causal_dag.diagnostics.statements import Statement, over_time
from causal_dag.estimators.rows import Rows
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Integers, reciprocal, sum_by
from causal_dag.numerics.least_squares import whiten
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.rounding import comparable
from causal_dag.numerics.variances import Axes, period_ranks, t_p_value

# These are judgements. benchmarks/diagnose_error_rates.py and tests/diagnostics/test_error_rates.py check the
# false alarms and the power that they give.
FEWEST_SPARE_ROWS = 10
_MOST_LABELS = 12
_WORTH_A_SECOND_LAG = 0.05  # A p-value.
_LARGE_SKEWNESS = 1.0
_CLIPPED_SDS = 2.5
_SHARE_FOR_CURVES = 0.2  # Of the test's level.
# No curve fits perfectly, so even endless data would leave a partial correlation of about this size.
_APPROXIMATION_ERROR = 0.01
_FEWEST_PERIODS = 8
_FEWEST_UNITS = 30
_MOST_AUTOCORRELATIONS = 400
# A persistent series drifts, which inflates the variance of a trend's t statistic (Dickey and Fuller 1979).
_DRIFT_INFLATION = 2.0

_NEGLIGIBLE = 1e-8  # A share of a sum of squares that is only rounding.


@dataclass(frozen=True)
class IndependenceTest:
    statement: Statement
    correlation: float  # Partial, between the two columns that gave the strongest evidence.
    p_value: float
    is_curved: bool

    def support(self) -> tuple[float, float]:
        """A key that sorts the least supported statement first."""
        return comparable(self.p_value), -comparable(abs(self.correlation))


def gcm_test(observed: ObservedData, statement: Statement) -> IndependenceTest | None:
    """None where the data cannot say: too few rows, a side that the rest fixes, or mere persistence."""
    if not observed.is_series:
        return _test(observed, statement, statement)
    found = _test(observed, statement, over_time(observed.graph, statement, 1))
    if found is None or found.p_value > _WORTH_A_SECOND_LAG:
        return found
    # Smooth series drift together by chance even given one lag, so a link must also survive two.
    deeper = _test(observed, statement, over_time(observed.graph, statement, 2))
    return deeper if deeper and deeper.p_value > found.p_value else found


def _test(observed: ObservedData, statement: Statement, tested: Statement | None) -> IndependenceTest | None:
    if tested is None:
        return None
    design = observed.design([tested.x, tested.y, *tested.given])
    if design.rows <= FEWEST_SPARE_ROWS:
        return None
    shaped = {term.name for term in tested.given} - {tested.x.name, tested.y.name}
    shaped |= {term.name for term in statement.given}
    regressors = observed.basis_expansion(design, tested.given, shaped)
    x, x_curved = _side(observed, design, tested.x)
    y, y_curved = _side(observed, design, tested.y)
    matrix = design.stack(observed.dataset, [*(each.feature for each in regressors), x, y])
    residuals, residual_df = _residuals(matrix, len(x_curved) + len(y_curved))
    if not (residual_df.sum() >= FEWEST_SPARE_ROWS and np.isfinite(residuals).all()):
        return None
    first, second = np.split(residuals, [len(x_curved)])
    curves = np.add.outer(x_curved, y_curved)
    usable = np.outer(first.any(axis=1), second.any(axis=1)) & (curves < 2)
    if not usable[curves == 0].any():
        return None
    has_trend = any(observed.graph.details(term.name).calendar == "trend" for term in (tested.x, tested.y))
    inflation = _DRIFT_INFLATION if has_trend else 1.0
    p_values = np.max([*_p_values(first, second, residual_df, design.axes, inflation)], axis=0)
    # Adding zero turns -0 into 0. A correlation that is only rounding has no sign.
    correlation = (first @ second.T).round(13) + 0.0
    linear_pairs = np.count_nonzero(usable & (curves == 0))
    curved_pairs = np.count_nonzero(usable & (curves == 1))
    linear_share = 1 - _SHARE_FOR_CURVES if curved_pairs else 1.0
    p_values *= np.where(curves, curved_pairs / _SHARE_FOR_CURVES, linear_pairs / linear_share)
    pairs = [
        IndependenceTest(statement, float(correlation[i, j]), float(p_values[i, j]), bool(curves[i, j]))
        for i, j in np.argwhere(usable & ~np.isnan(p_values))
    ]
    best = min(pairs, key=IndependenceTest.support, default=None)
    return None if best is None else replace(best, p_value=min(best.p_value, 1))


def _side(observed: ObservedData, design: Rows, term: Term) -> tuple[Feature, list[int]]:
    """The columns that stand for one side, and for each whether it is a curve (1) or not (0)."""
    data = observed.dataset
    if term.name in observed.graph.calendar_nodes or term.name in data.members:
        feature = design.feature(data, term)
        return feature, [0] * len(feature.names)
    values = design.values(data, term)
    columns = values
    curved = [0]
    if term.name in data.levels:
        counts = np.bincount(values[0].astype(np.int64))
        common = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else _MOST_LABELS]
        columns = (values == common[:, None]).astype(float)
        curved = [0] * len(common)
    elif observed.distinct_values(term.name) > 2:
        # A U shape leaves no straight correlation. Clipping keeps a few extreme rows from being all of it.
        limit = _CLIPPED_SDS * values.std()
        columns = np.vstack([values, np.clip(values - values.mean(), -limit, limit) ** 2])
        curved = [0, 1]
        if abs(((values - values.mean()) ** 3).mean()) > _LARGE_SKEWNESS * values.std() ** 3:
            # A long tail drowns a link that multiplies. Ranks show it.
            ranks = sum(np.searchsorted(np.sort(values[0]), values, side) for side in ("left", "right"))
            columns = np.vstack([columns, ndtri(ranks / (2 * values.size))])
            curved = [0, 1, 1]
    return Feature([term.name] * len(columns), lambda span: columns[:, span]), curved


def _residuals(matrix: Matrix, count: int) -> tuple[Floats, Floats]:
    """The last ``count`` columns' residuals, at length one or zero, and each row's 1 - leverage."""
    start = matrix.width - count
    whitener = whiten(matrix.gram[:, :start, :start], matrix.noise[:, :start])[0][0]
    slopes = (whitener @ matrix.gram[0, :start, start:]).T
    residuals = np.empty((count, matrix.rows))
    residual_df = np.empty(matrix.rows)
    for span, block in matrix.blocks():
        whitened = whitener @ block[0, :start]
        residuals[:, span] = block[0, start:] - slopes @ whitened
        residual_df[span] = 1 - np.einsum("kn,kn->n", whitened, whitened)
    squares = np.vecdot(residuals, residuals)
    varies = squares > np.maximum(_NEGLIGIBLE * matrix.gram[0].diagonal(), matrix.noise[0])[start:]
    return residuals * np.sqrt(reciprocal(squares, varies))[:, None], residual_df - matrix.effects.leverage


def _p_values(
    first: Floats, second: Floats, residual_df: Floats, axes: Axes, drift_factor: float
) -> Iterator[Floats]:
    """For each pair of columns, a p-value under each way in which rows may depend on each other."""
    correlation = first @ second.T
    rows = len(residual_df)
    df = residual_df.sum()

    def t_statistic(variance: Floats) -> Floats:
        return -np.abs(correlation) / np.sqrt(drift_factor * variance + _APPROXIMATION_ERROR**2)

    def clustered(codes: Integers, inflation: Floats | float) -> Floats:
        count = int(codes.max()) + 1
        sums = np.array([sum_by(column * second, codes, count) for column in first])
        return t_p_value(t_statistic(sums.var(axis=-1, ddof=1) * count * rows / df * inflation), count - 1)

    # The robust variance alone is too small for two rare labels that never meet.
    leverage_factor = reciprocal(residual_df, residual_df > _NEGLIGIBLE)
    robust = (first**2 * leverage_factor) @ (second**2).T - correlation**2 / rows
    period = None if axes.period is None else period_ranks(axes.period)
    periods = 0 if period is None else int(period.max()) + 1
    serial_factor = _bartlett_factor(first, second, periods)
    yield 2 * ndtr(t_statistic(np.maximum(robust, 1 / df) * serial_factor))
    if axes.unit is not None and axes.unit[-1] + 1 >= _FEWEST_UNITS:
        yield clustered(axes.unit, 1.0)
    if axes.unit is not None and period is not None and periods >= _FEWEST_PERIODS:
        first_totals = sum_by(first, period, periods)
        second_totals = sum_by(second, period, periods)
        across_units = _bartlett_factor(first_totals, second_totals, periods)
        yield clustered(period, np.maximum(serial_factor, across_units))


def _bartlett_factor(first: Floats, second: Floats, periods: int) -> Floats | float:
    """How far autocorrelation in both series widens their correlation (Bartlett 1935). At least one."""
    lags = min(periods // 4, _MOST_AUTOCORRELATIONS)
    if not lags:
        return 1.0
    size = 1 << (first.shape[1] + lags).bit_length()
    covariances = np.fft.irfft(np.abs(np.fft.rfft(np.vstack([first, second]), size)) ** 2)[:, : lags + 1]
    variances = covariances[:, :1]
    autocorrelations = covariances[:, 1:] * reciprocal(variances, variances > _NEGLIGIBLE)
    taper = np.minimum(np.linspace(2, 0, lags, endpoint=False), 1)
    of_first, of_second = np.split(autocorrelations, [len(first)])
    return np.asarray(np.maximum(1 + 2 * (of_first * taper) @ of_second.T, 1))
