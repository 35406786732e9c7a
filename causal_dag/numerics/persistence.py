"""Two allowances for series so slow that equal-weighted cosine errors are too small.

`persistence_factor` is for scores that persist. Cosine errors average the scores' spectrum over the lowest
frequencies ω, and so understate its peak at zero. For an AR(1) with coefficient r, they see the share::

    mean over ω of (1 - r)² / (1 - 2 r cos ω + r²)

`errors_among_cosines` is for slow regressors, which soak up the slow part of the noise and so hide it. The
cosine components of a stationary noise are nearly independent, however it persists, so HC2 holds among them.
With components W of the weights and E of the residuals, and a cosine's leverage h::

    variance = Σ over slow cosines of (W E)² / (1 - h) + the classical variance of what is faster

W E is summed over a panel's units, which may move together. The degrees of freedom are Satterthwaite's, and
are few where a few slow swings carry the estimate. An average over the periods, such as a GLM's effect, also
errs as the mean of a series does, which `_variance_of_total` gives.
"""

import numpy as np
from scipy.special import softmax

from causal_dag.numerics.arrays import Floats, reciprocal
from causal_dag.numerics.variances import StandardErrors, cosine_components, cosine_count, from_variance

_MOST_AUTOCORRELATION = 0.95  # A judgement: the factor grows without limit as r nears 1.
# The prior of c, even in its logarithm: from a memory as long as the series to none.
_REVERSIONS = np.geomspace(1, 1000, 16)
_ROUNDING = 1e-8  # As a share of a sum of squares.


def persistence_factor(scores: Floats) -> Floats:
    """One over the root of the share that cosine errors see. It drops the last axis, of periods."""
    periods = scores.shape[-1]
    squares = np.vecdot(scores, scores)
    autocorrelation = np.vecdot(scores[..., 1:], scores[..., :-1]) * reciprocal(squares, squares > 0)
    # Products of two series understate their persistence by about twice Kendall's (1954) (1 + 3r) / n.
    bias = 2 * (1 + 3 * autocorrelation) / periods
    r = np.clip(autocorrelation + bias, 0, _MOST_AUTOCORRELATION)[..., None]
    frequencies = np.pi * np.arange(1, cosine_count(periods) + 1) / periods
    shares = (1 - r) ** 2 / (1 - 2 * r * np.cos(frequencies) + r**2)
    factor: Floats = shares.mean(axis=-1) ** -0.5
    return factor


def errors_among_cosines(weights: Floats, residuals: Floats, leverage: Floats) -> StandardErrors:
    """The errors of estimates that are sums, over some series and all periods, of weights x errors.

    ``weights`` has shape (replications, estimates, series, periods), ``residuals`` the same with one
    estimate, and ``leverage`` (replications, estimates, cosines).
    """
    periods = weights.shape[-1]
    count = cosine_count(periods)
    slow_weights = unit_components(weights)
    slow_residuals = unit_components(residuals)
    unexplained = np.maximum(1 - leverage, _ROUNDING)
    slow_df = unexplained.sum(axis=2)
    crossed = (slow_weights.mT @ slow_residuals) ** 2  # Each cosine's weights, with each cosine's noise.
    of_slow = (crossed.diagonal(0, 2, 3) / unexplained).sum(axis=2)

    # Weights with a mean, as in an average over rows, meet the noise at a frequency that no residual shows.
    mean_weights = weights.mean(axis=3, keepdims=True)
    of_mean = np.zeros(())
    if (periods * mean_weights[..., 0] ** 2 > _ROUNDING * np.vecdot(weights, weights)).any():
        scores = (mean_weights * residuals).sum(axis=2)
        of_mean = _variance_of_total(cosine_components(scores)) * count / slow_df

    fast_weights = _products(weights) - _products(slow_weights) - periods * _products(mean_weights)
    fast_residuals = _products(residuals) - _products(slow_residuals)
    fast_df = max(periods - count - 1, 1)
    of_fast = np.maximum((fast_weights * fast_residuals).sum(axis=(2, 3)), 0) / fast_df

    expected = crossed.sum(axis=3) / slow_df[..., None]  # What each cosine would add, were their noise alike.
    squares = np.vecdot(expected, expected) + of_mean**2 / count + of_fast**2 / fast_df
    df = (expected.sum(axis=2) + of_mean + of_fast) ** 2 * reciprocal(squares, squares > 0)
    return from_variance(of_slow + of_mean + of_fast, df)


def _variance_of_total(components: Floats) -> Floats:
    """Of a series' total, from its slow cosine components on the last axis (after Müller and Watson 2016).

    For an AR(1) with coefficient 1 - c / periods, component j has a variance in proportion to
    1 / (c² + π² j²), and the total to (c - 1 + exp(-c)) / c³. The result is averaged over the posterior of c.
    So power at the very slowest cosines counts as a drift, and that of a yearly season does not.
    """
    count = components.shape[-1]
    c = _REVERSIONS
    precisions = c[:, None] ** 2 + (np.pi * np.arange(1, count + 1)) ** 2
    scales = components**2 @ precisions.T / count
    log_likelihood = (np.log(precisions).sum(axis=1) - count * np.log(scales + np.finfo(float).tiny)) / 2
    variance: Floats = np.vecdot(softmax(log_likelihood, axis=-1), scales * (c + np.expm1(-c)) / c**3)
    return variance


def unit_components(series: Floats) -> Floats:
    """The last axis's components on the slow cosines, scaled to length 1."""
    periods = series.shape[-1]
    components: Floats = cosine_components(series.reshape(-1, periods)) / np.sqrt(periods)
    return components.reshape(*series.shape[:-1], -1)


def _products(series: Floats) -> Floats:
    products: Floats = series @ series.mT
    return products
