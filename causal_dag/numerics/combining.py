"""The influence function of a sum of estimates from the same rows, such as two fits.

A row's score, weight × residual, is the sum of its scores in the terms. It is split again into a weight and a
residual, so that every kind of error in `variances` applies. With σ[a, b] the covariance of two terms'
residuals, the squared weight is ``Σ w[a] w[b] σ[a, b]`` over all pairs. The leverage is the terms' average,
weighted by their variances.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from causal_dag.numerics.arrays import reciprocal
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.variances import error_variance


def added(sources: Sequence[Influence], errors: str) -> Influence:
    """The influence of a sum, which counts the covariance of its terms. All must cover the same rows.

    A row's weight is its standard deviation under even noise, and its residual is in those units.
    """
    df = np.min([each.residual_df for each in sources], axis=0)
    variance = sum(
        a.weights * b.weights * (np.vecdot(a.residuals, b.residuals) / df)[:, None, None]
        for a, b in product(sources, repeat=2)
    )
    deviation = np.sqrt(np.maximum(variance, 0))
    if errors == "classical":
        residuals = np.broadcast_to(np.sqrt(df / deviation.shape[-1])[:, None], deviation[:, 0].shape)
    else:
        scores = sum(each.weights[:, 0] * each.residuals for each in sources)
        residuals = scores * reciprocal(deviation[:, 0], deviation[:, 0] > 0)
    shares = np.array([each.weights[:, 0] ** 2 * error_variance(each) for each in sources])
    total = shares.sum(axis=0)
    leverage = sum(share * each.leverage for share, each in zip(shares, sources, strict=True))
    return Influence(deviation, residuals, leverage * reciprocal(total, total > 0), df)


def difference(first: Influence, second: Influence, errors: str) -> Influence:
    return added([first, negated(second)], errors)


def negated(influence: Influence) -> Influence:
    return replace(influence, weights=-influence.weights)
