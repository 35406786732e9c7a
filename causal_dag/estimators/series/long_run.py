"""A long-run effect, read from a window of lags whose errors persist.

It is a distributed-lag model, quasi-differenced as by Cochrane and Orcutt. With r the autocorrelation of
the errors::

    y[t] - r y[t-1] = Σ β[k] (x[t-k] - r x[t-k-1]) + controls + error

That leaves each lag's response β[k] as it was, and the errors nearly independent. The effect is Σ β[k].

Every lag is free, so the estimate assumes no shape. Only its interval draws on a response that fades out.
"""

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import LinearFit, least_squares, partial_out, whiten
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.tables.dataset import Dataset

# These are judgements. tests/estimators/test_coverage.py checks the coverage that they lead to.
SHORTEST_FADING_WINDOW = 6
_LAST_LAG_SHARE = 0.002
_MOST_PERSISTENCE = 0.98
# For `shrink_interval`: full coverage where the response fades, and about two points less at the worst.
_MOST_SHRINKAGE = 0.7
_GAP_SCALE = 4.0
_BIAS_PENALTY = 0.9


def previous_outcome(design: Design, chunk: Dataset) -> Feature:
    return design.feature(chunk, Term(design.outcome.name, 1))


def fit_long_run(
    design: Design, chunk: Dataset, extra: list[Feature], contrasts: Floats
) -> tuple[Matrix, LinearFit]:
    controls = [*design.features(chunk, design.controls), *extra]
    lags = design.stack(chunk, design.features(chunk, design.treatment))
    previous = previous_outcome(design, chunk)
    outcome = design.feature(chunk, design.outcome)
    found = least_squares(
        design.stack(chunk, [*controls, *lags.features, previous, outcome]), np.ones((1, 1))
    )
    # Least squares understates persistence: by (1 + 3r) / n alone (Kendall 1954), and by more
    # beside persistent regressors.
    bias = 1.5 * (1 + 3 * found.value) / design.rows
    persistence = np.minimum(found.value + bias, _MOST_PERSISTENCE)[..., None]
    next_lag = np.diag([float(term.lag > 0) for term in design.treatment[1:]], 1)
    whitening = np.eye(lags.width) - persistence * next_lag
    differenced = Feature(lags.names, lambda span: whitening @ lags.raw(span))
    whitened = Feature(outcome.names, lambda span: outcome.values(span) - persistence * previous.values(span))
    matrix = design.stack(chunk, [*controls, differenced, whitened])
    return matrix, least_squares(matrix, contrasts)


def shrink_interval(matrix: Matrix, lags: int, std_error: Floats) -> tuple[Floats, Floats]:
    """How far to move the interval of a sum of free lags, and by what to multiply its width.

    A response that fades out gives a steadier sum, which is biased if it does not. The interval moves part
    of the way there, narrows by the variance saved, and widens by the bias risked. So it is mostly shorter
    where the response does fade, and longer where not (after Kabaila and Giri 2009). Choosing one of the two
    fits by a test would instead cost coverage wherever the test is weak.
    """
    gram, _ = partial_out(matrix.gram, matrix.width - lags - 1, matrix.noise)
    sums = []
    variances = []
    for shapes in (np.eye(lags), _fading_shapes(lags)):
        whitener, _ = whiten(shapes @ gram[:, :-1, :-1] @ shapes.T)
        direction = whitener.sum(axis=2)
        sums.append(np.vecdot(direction, (whitener @ shapes @ gram[:, :-1, -1:])[..., 0]))
        variances.append(np.vecdot(direction, direction))
    gap = sums[1] - sums[0]
    saved = 1 - variances[1] / variances[0]
    squared_gap = np.nan_to_num((gap / std_error) ** 2)
    shrinkage = _MOST_SHRINKAGE * np.exp(-squared_gap / np.maximum(2 * _GAP_SCALE**2 * saved, 1e-12))
    variance = 1 - saved * shrinkage * (2 - shrinkage) + _BIAS_PENALTY * shrinkage**2 * squared_gap
    return shrinkage * gap, np.sqrt(variance)


def _fading_shapes(count: int) -> Floats:
    """Three profiles over the lags, each adding up to one. Their mixes cover quick and delayed carry-over."""
    lags = np.arange(count)
    decay = _LAST_LAG_SHARE ** (lags / (count - 1))
    shapes = np.array([lags == 0, decay, lags * decay])
    profiles: Floats = shapes / shapes.sum(axis=1, keepdims=True)
    return profiles
