"""Default errors for the named methods that follow time but add no lags of their own."""

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.estimators.regression.linear_fit import spread_of
from causal_dag.numerics.arrays import Floats, reciprocal
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.variances import StandardErrors, cosine_count

_MOST_PERSISTENCE = 0.95


def lasting_spread(design: Design, influence: Influence) -> tuple[StandardErrors, str]:
    """`spread_of`, with the allowance for persistence."""
    found, errors = spread_of(design, influence)
    return widened(found, persistence_allowance(design, influence)), errors


def widened(found: StandardErrors, factor: Floats) -> StandardErrors:
    return found.widened(factor)


def persistence_allowance(design: Design, influence: Influence) -> Floats:
    """Cosines see only part of a very persistent series' variance. This makes up what an AR(1) would hide."""
    plan = design.plan
    rows = design.rows
    if plan.errors != "ewc" or plan.options.errors or design.axes.unit is not None:
        return np.ones((1, 1))
    scores = influence.weights[:, 0] * influence.residuals
    squares = np.vecdot(scores, scores)
    seen = np.vecdot(scores[:, 1:], scores[:, :-1]) * reciprocal(squares, squares > 0)
    # Products of two series understate their persistence by about twice Kendall's (1 + 3r) / n.
    r = np.clip(seen + 2 * (1 + 3 * seen) / rows, 0, _MOST_PERSISTENCE)[:, None]
    angles = np.pi * np.arange(1, cosine_count(rows) + 1) / rows
    shares = (1 - r) ** 2 / (1 - 2 * r * np.cos(angles) + r**2)
    factor: Floats = shares.mean(axis=1, keepdims=True) ** -0.5
    return factor
