"""Default errors for the named methods that follow time but add no lags of their own.

Equal-weighted cosine errors average the spectrum of the scores over the lowest frequencies ω, and so
understate its peak at zero where the scores persist. For an AR(1) with coefficient r, they see the share::

    mean over ω of (1 - r)² / (1 - 2 r cos ω + r²)

The standard error is divided by the root of that share.
"""

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.estimators.regression.linear_fit import design_errors
from causal_dag.numerics.arrays import Floats, reciprocal
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.variances import StandardErrors, cosine_count

_MOST_AUTOCORRELATION = 0.95  # A judgement: the factor grows without limit as r nears 1.


def default_errors(design: Design, influence: Influence) -> tuple[StandardErrors, str]:
    """The design's errors, widened for persistence, and their kind."""
    errors, kind = design_errors(design, influence)
    return errors.widened(persistence_factor(design, influence)), kind


def persistence_factor(design: Design, influence: Influence) -> Floats:
    """Of shape (replications, 1). It is 1 unless the errors are the default for one series."""
    plan = design.plan
    rows = design.rows
    if plan.errors != "ewc" or plan.options.errors or design.axes.unit is not None:
        return np.ones((1, 1))
    scores = influence.weights[:, 0] * influence.residuals
    squares = np.vecdot(scores, scores)
    autocorrelation = np.vecdot(scores[:, 1:], scores[:, :-1]) * reciprocal(squares, squares > 0)
    # Products of two series understate their persistence by about twice Kendall's (1954) (1 + 3r) / n.
    bias = 2 * (1 + 3 * autocorrelation) / rows
    r = np.clip(autocorrelation + bias, 0, _MOST_AUTOCORRELATION)[:, None]
    frequencies = np.pi * np.arange(1, cosine_count(rows) + 1) / rows
    shares = (1 - r) ** 2 / (1 - 2 * r * np.cos(frequencies) + r**2)
    factor: Floats = shares.mean(axis=1, keepdims=True) ** -0.5
    return factor
