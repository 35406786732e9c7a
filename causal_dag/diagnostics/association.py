"""One test of conditional independence, for numbers and labels, in rows, series and panels.

It is the generalised covariance measure (Shah and Peters 2020): take the given variables out of both sides,
and ask whether what is left moves together. It errs only where the fits of both sides err alike.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from causal_dag.diagnostics.observed import Observed
from causal_dag.diagnostics.statements import Statement, over_time
from causal_dag.estimators.rows import Rows
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Integers, reciprocal, sum_by
from causal_dag.numerics.least_squares import whiten
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.variances import Axes, period_ranks

FEWEST_SPARE_ROWS = 10
_MOST_LABELS = 12
_SUSPICIOUS = 0.05
_SKEWED = 1.0
_NOTHING_LEFT = 1e-8
_SHARE_FOR_CURVES = 0.2  # Of the test's level.
# No curve fits perfectly, so even endless data would leave a partial correlation of about this size.
_MISFIT = 0.01
_FEWEST_PERIODS = 8
_FEWEST_UNITS = 30
_LONGEST_MEMORY = 400
# A persistent series drifts, which widens a trend's t statistic (Dickey and Fuller 1979).
_DRIFT = 2.0


@dataclass(frozen=True)
class Association:
    statement: Statement
    correlation: float  # Partial, between the two columns that gave the strongest evidence.
    p_value: float
    is_curved: bool


def associate(observed: Observed, statement: Statement) -> Association | None:
    """None where the data cannot say: too few rows, a side that the rest fixes, or mere persistence."""
    if not observed.is_series:
        return _test(observed, statement, statement)
    found = _test(observed, statement, over_time(observed.graph, statement, 1))
    if found is None or found.p_value > _SUSPICIOUS:
        return found
    # Smooth series drift together by chance even given one lag, so a link must also survive two.
    deeper = _test(observed, statement, over_time(observed.graph, statement, 2))
    return deeper if deeper and deeper.p_value > found.p_value else found


def _test(observed: Observed, statement: Statement, tested: Statement | None) -> Association | None:
    if tested is None:
        return None
    design = observed.design([tested.x, tested.y, *tested.given])
    if design.rows <= FEWEST_SPARE_ROWS:
        return None
    shaped = {term.name for term in tested.given} - {tested.x.name, tested.y.name}
    held = observed.flexible(design, tested.given, shaped | {term.name for term in statement.given})
    (x, x_curved), (y, y_curved) = (_side(observed, design, term) for term in (tested.x, tested.y))
    matrix = design.stack(observed.dataset, [*(each.feature for each in held), x, y])
    residuals, room = _residuals(matrix, len(x_curved) + len(y_curved))
    if not (room.sum() >= FEWEST_SPARE_ROWS and np.isfinite(residuals).all()):
        return None
    first, second = np.split(residuals, [len(x_curved)])
    curves = np.add.outer(x_curved, y_curved)
    usable = np.outer(first.any(axis=1), second.any(axis=1)) & (curves < 2)
    if not usable[curves == 0].any():
        return None
    has_trend = any(observed.graph.details(term.name).calendar == "trend" for term in (tested.x, tested.y))
    correlation = first @ second.T
    p_values = np.max([*_p_values(first, second, room, design.axes, _DRIFT if has_trend else 1.0)], axis=0)
    straight, bent = (np.count_nonzero(usable & (curves == count)) for count in (0, 1))
    price = np.where(curves, bent / _SHARE_FOR_CURVES, straight / (1 - _SHARE_FOR_CURVES * bool(bent)))
    adjusted = np.where(usable, p_values * price, np.inf)
    best = np.lexsort((-np.abs(correlation).ravel(), adjusted.ravel()))[0]
    return Association(
        statement, float(correlation.flat[best]), min(float(adjusted.flat[best]), 1), bool(curves.flat[best])
    )


def _side(observed: Observed, design: Rows, term: Term) -> tuple[Feature, list[int]]:
    """The columns that stand for one side, and for each whether it is a curve (1) or not (0)."""
    data = observed.dataset
    if term.name in observed.graph.calendar_nodes:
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
    elif observed.distinct(term.name) > 2:
        # A U shape leaves no straight correlation. Clipping keeps a few extreme rows from being all of it.
        reach = 2.5 * values.std()
        columns = np.vstack([values, np.clip(values - values.mean(), -reach, reach) ** 2])
        curved = [0, 1]
        if abs(((values - values.mean()) ** 3).mean()) > _SKEWED * values.std() ** 3:
            # A long tail drowns a link that multiplies. Ranks show it.
            ranks = sum(np.searchsorted(np.sort(values[0]), values, side) for side in ("left", "right"))
            columns = np.vstack([columns, ndtri(ranks / (2 * values.size))])
            curved = [0, 1, 1]
    return Feature([term.name] * len(columns), lambda span: columns[:, span]), curved


def _residuals(matrix: Matrix, count: int) -> tuple[Floats, Floats]:
    """What the others leave of the last ``count`` columns, at length one or zero; and 1 - leverage."""
    start = matrix.width - count
    whitener = whiten(matrix.gram[:, :start, :start], matrix.noise[:, :start])[0][0]
    slopes = (whitener @ matrix.gram[0, :start, start:]).T
    residuals = np.empty((count, matrix.rows))
    room = np.empty(matrix.rows)
    for span, block in matrix.blocks():
        white = whitener @ block[0, :start]
        residuals[:, span] = block[0, start:] - slopes @ white
        room[span] = 1 - np.einsum("kn,kn->n", white, white)
    left = np.vecdot(residuals, residuals)
    varies = left > np.maximum(_NOTHING_LEFT * matrix.gram[0].diagonal(), matrix.noise[0])[start:]
    return residuals * np.sqrt(reciprocal(left, varies))[:, None], room - matrix.effects.leverage


def _p_values(first: Floats, second: Floats, room: Floats, axes: Axes, widening: float) -> Iterator[Floats]:
    """For each pair of columns, a p-value under each way in which rows may depend on each other."""
    correlation = first @ second.T
    rows = len(room)
    df = room.sum()

    def score(variance: Floats) -> Floats:
        return -np.abs(correlation) / np.sqrt(widening * variance + _MISFIT**2)

    def by_groups(codes: Integers, inflation: Floats | float) -> Floats:
        count = int(codes.max()) + 1
        sums = np.array([sum_by(column * second, codes, count) for column in first])
        return stdtr(count - 1, score(sums.var(axis=-1, ddof=1) * count * rows / df * inflation)) * 2

    # The robust variance alone is too small for two rare labels that never meet.
    robust = (first**2 * reciprocal(room, room > _NOTHING_LEFT)) @ (second**2).T - correlation**2 / rows
    period = None if axes.period is None else period_ranks(axes.period)
    periods = 0 if period is None else int(period.max()) + 1
    memory = _shared_memory(first, second, periods)
    yield 2 * ndtr(score(np.maximum(robust, 1 / df) * memory))
    if axes.unit is not None and axes.unit[-1] + 1 >= _FEWEST_UNITS:
        yield by_groups(axes.unit, 1.0)
    if axes.unit is not None and period is not None and periods >= _FEWEST_PERIODS:
        national = _shared_memory(sum_by(first, period, periods), sum_by(second, period, periods), periods)
        yield by_groups(period, np.maximum(memory, national))


def _shared_memory(first: Floats, second: Floats, periods: int) -> Floats | float:
    """How far autocorrelation in both series widens their correlation (Bartlett 1935). At least one."""
    reach = min(periods // 4, _LONGEST_MEMORY)
    if not reach:
        return 1.0
    size = 1 << (first.shape[1] + reach).bit_length()
    covariances = np.fft.irfft(np.abs(np.fft.rfft(np.vstack([first, second]), size)) ** 2)[:, : reach + 1]
    variances = covariances[:, :1]
    echoes = covariances[:, 1:] * reciprocal(variances, variances > _NOTHING_LEFT)
    taper = np.minimum(np.linspace(2, 0, reach, endpoint=False), 1)
    inflation: Floats = np.maximum(1 + 2 * (echoes[: len(first)] * taper) @ echoes[len(first) :].T, 1)
    return inflation
