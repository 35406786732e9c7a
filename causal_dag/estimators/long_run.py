"""A long-run effect, read from a window of lags whose errors persist.

Outcome and treatment both lose r times their previous value, where r is the errors' persistence. That
leaves each lag's response as it was, and the errors nearly independent.

A sum of many free lags is noisy. So on one series, responses that die away by the window's end are fitted
too, and used unless the free lags contradict them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from causal_dag.estimators.design import Design
from causal_dag.graph.notation import Term, format_terms
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.least_squares import LinearFit, either_fit, least_squares
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.variances import error_variance
from causal_dag.tables.dataset import Dataset

_SHORTEST_FADING_WINDOW = 6
_LEFT_AT_THE_END = 0.002
_MOST_PERSISTENCE = 0.98
# Fading is given up readily: where the sums differ by this many standard errors, or the lags fit badly.
_SUMS_DIFFER_Z = 1.45
_MISFIT_LEVEL = 0.05


@dataclass(frozen=True)
class LongRun:
    fitted: LinearFit
    matrix: Matrix
    # Where the first replication took the fading shape: that regression, and the free lags' estimate.
    fading: tuple[LinearFit, Matrix, float] | None = None


def previous_outcome(design: Design, chunk: Dataset) -> Feature:
    return design.feature(chunk, Term(design.outcome.name, 1))


def fit_long_run(design: Design, chunk: Dataset, bends: list[Feature], contrasts: Floats) -> LongRun:
    controls = [*design.features(chunk, design.controls), *bends]
    lags = design.stack(chunk, design.features(chunk, design.treatment))
    previous, outcome = previous_outcome(design, chunk), design.feature(chunk, design.outcome)
    found = least_squares(
        design.stack(chunk, [*controls, *lags.features, previous, outcome]), np.ones((1, 1))
    )
    # Least squares understates persistence: by (1 + 3r) / n alone (Kendall 1954), and by more
    # beside persistent regressors.
    persistence = np.minimum(found.value + 1.5 * (1 + 3 * found.value) / design.rows, _MOST_PERSISTENCE)[
        ..., None
    ]
    next_lag = np.diag([float(term.lag > 0) for term in design.treatment[1:]], 1)
    whitening = np.eye(lags.width) - persistence * next_lag
    whitened = Feature(outcome.names, lambda span: outcome.values(span) - persistence * previous.values(span))

    def regress(shapes: Floats, names: list[str]) -> tuple[LinearFit, Matrix]:
        mixes = Feature(names, lambda span: shapes @ whitening @ lags.raw(span))
        matrix = design.stack(chunk, [*controls, mixes, whitened])
        return least_squares(matrix, contrasts @ shapes.T), matrix

    free, matrix = regress(np.eye(lags.width), [feature.names[0] for feature in lags.features])
    is_one_window = len(design.plan.question.treatment_names) == 1 and design.axes.unit is None
    if not is_one_window or lags.width < _SHORTEST_FADING_WINDOW:
        return LongRun(free, matrix)
    window = format_terms(design.treatment)[0]
    names = [f"{window} {shape}" for shape in ("at once", "decaying", "delayed")]
    fading, fading_matrix = regress(_fading_shapes(lags.width), names)
    fades = _agree(free, fading)
    shown = (fading, fading_matrix, float(free.value[0, 0])) if fades[0] else None
    return LongRun(either_fit(fades, fading, free), matrix, shown)


def _fading_shapes(count: int) -> Floats:
    """Three profiles over the lags, each adding up to one. Their mixes cover quick and delayed carry-over."""
    lags = np.arange(count)
    decay = _LEFT_AT_THE_END ** (lags / (count - 1))
    shapes = np.array([lags == 0, decay, lags * decay])
    profiles: Floats = shapes / shapes.sum(axis=1, keepdims=True)
    return profiles


def _agree(free: LinearFit, fading: LinearFit) -> Mask:
    wide, narrow = free.influence, fading.influence
    variance = error_variance(wide)[:, 0]
    gap = wide.weights[:, 0] - narrow.weights[:, 0]
    sums_agree = (free.value - fading.value)[:, 0] ** 2 < _SUMS_DIFFER_Z**2 * np.vecdot(gap, gap) * variance
    misfit = np.vecdot(narrow.residuals, narrow.residuals) - np.vecdot(wide.residuals, wide.residuals)
    agree: Mask = sums_agree & (
        misfit < variance * chdtri(narrow.residual_df - wide.residual_df, _MISFIT_LEVEL)
    )
    return agree
