"""Regression on blocks of columns, each shrunk as far as the data allow (empirical Bayes).

Every coefficient has a normal prior. Its variance is a part shared by its block, which suits many small
effects, plus a part of its own, which suits a few large ones. Both maximise the marginal likelihood by the
fixed-point updates of MacKay (1992), and a part of its own must clear a higher bar, so that noise is shrunk
to nothing. The variances are estimated anew at each Newton step of `glm.fit_glm`.

Call `fit_shrunk` with your own blocks, or `shrunk_regression` for a predictor on a `CosineBasis`. Columns and
features have shape (rows, columns).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from causal_dag.learning.basis import Block, CosineBasis
from causal_dag.learning.glm import LINEAR, LOGISTIC, fit_glm
from causal_dag.learning.learners import Predictor
from causal_dag.numerics.arrays import Floats, reciprocal

# These are judgements, whose accuracy benchmarks/uplift_accuracy.py measures.
_ROUNDS = 25
_NEGLIGIBLE = 1e-3  # A prior variance, as a share of the coefficient's sampling variance.
_SHARED_BAR = 1.3
_OWN_BAR = 1.5  # Plus the log of the number of rivals.
_NEWTON_STEPS = 6
_SETTLED = 0.01  # The mean squared change in the log odds.
_PINNED = 1e14  # A precision, over the data's, that holds a coefficient at 0.


@dataclass(frozen=True)
class ShrunkFit:
    intercept: float
    coefficients: Floats
    is_logistic: bool

    def predict(self, blocks: Sequence[Block]) -> Floats:
        """The expected target."""
        ends = np.cumsum([len(block.owners) for block in blocks])
        parts = zip(blocks, np.split(self.coefficients, ends[:-1]), strict=True)
        index = np.asarray(self.intercept + sum(block.columns @ part for block, part in parts))
        return expit(index) if self.is_logistic else index


def fit_shrunk(
    blocks: Sequence[Block], target: Floats, weights: Floats | None = None, *, is_logistic: bool = False
) -> ShrunkFit:
    """Weighted least squares, or logistic regression."""
    weights = np.ones(len(target)) if weights is None else weights
    columns = np.vstack([np.ones(len(target)), *(block.columns.T for block in blocks)])[None]
    level = float(np.average(target, weights=weights))
    squares = float(weights @ (target - level) ** 2)
    if squares <= 1e-24 * level**2 * weights.sum():
        intercept = float(LOGISTIC.link(np.array(level))) if is_logistic else level
        return ShrunkFit(intercept, np.zeros(columns.shape[1] - 1), is_logistic)
    prior = _Prior(blocks, len(target), None if is_logistic else squares)
    fit = fit_glm(
        LOGISTIC if is_logistic else LINEAR,
        columns,
        target[None],
        weights=weights,
        ridge=prior,
        most_steps=_NEWTON_STEPS,
        tolerance=_SETTLED * squares,
    )
    coefficients = fit.coefficients[0]
    return ShrunkFit(float(coefficients[0]), coefficients[1:] * prior.is_live, is_logistic)


def shrunk_regression(
    features: Floats, target: Floats, weights: Floats | None = None, *, curved: bool = True
) -> Predictor:
    """Lines and, if ``curved``, such curves and products as the data support."""
    basis = CosineBasis(features, target, curved=curved)
    fit = fit_shrunk(basis.blocks(features), target, weights)
    return partial(_predict, basis, fit)


def _predict(basis: CosineBasis, fit: ShrunkFit, features: Floats) -> Floats:
    return fit.predict(basis.blocks(features))


class _Prior:
    """An `AdaptiveRidge`. Given the target's sum of ``squares``, the noise is estimated too."""

    def __init__(self, blocks: Sequence[Block], rows: int, squares: float | None) -> None:
        block = np.repeat(np.arange(len(blocks)), [len(each.owners) for each in blocks])
        owner = np.concatenate([each.owners for each in blocks])
        parts = []
        bars = []
        for position in np.unique(block):
            inside = block == position
            owners = np.unique(owner[inside])
            parts += [inside, *(inside & (owner == each) for each in owners)]
            bars += [_SHARED_BAR, *[_OWN_BAR + np.log(len(owners))] * len(owners)]
        self._parts = np.array(parts, float)  # Shape (variance parts, columns): who has which.
        self._bars = np.array(bars)
        self._rows = rows
        self._squares = squares
        self.is_live = np.ones(len(owner), bool)

    def __call__(self, curvature: Floats, gradient: Floats, coefficients: Floats) -> Floats:
        # The likelihood as a quadratic about zero slopes, with the intercept profiled out.
        whole = curvature[0]
        total = whole[0, 0]
        means = whole[0, 1:] / total
        gram = whole[1:, 1:] - total * np.outer(means, means)
        cross = gradient[0, 1:] - means * gradient[0, 0] + gram @ coefficients[0, 1:]
        ratios = self._variance_ratios(gram, cross, total)
        self.is_live = ratios > 0
        pinned = _PINNED * np.maximum(whole.diagonal()[1:], total)
        precisions = np.where(self.is_live, reciprocal(ratios, self.is_live), pinned)
        return np.concatenate([[0.0], precisions])[None]

    def _variance_ratios(self, gram: Floats, cross: Floats, total: float) -> Floats:
        """Each coefficient's prior variance over that of the noise."""
        squares = self._squares
        noise = 1.0 if squares is None else squares / self._rows
        sizes = np.full(len(self._bars), 10 * noise / total)
        ratios = np.zeros(len(cross))
        for _ in range(_ROUNDS):
            variance = sizes @ self._parts
            live = np.flatnonzero(variance * gram.diagonal() > _NEGLIGIBLE * noise)
            ratios[:] = 0
            ratios[live] = variance[live] / noise
            deviation = np.sqrt(ratios[live])
            inner = gram[np.ix_(live, live)]
            inverse = np.linalg.inv(inner * np.outer(deviation, deviation) + np.eye(len(live)))
            fitted = deviation * (inverse @ (deviation * cross[live]))
            effective_df = 1 - inverse.diagonal()
            parts = self._parts[:, live]
            expected = self._bars * (parts @ (effective_df / variance[live]))
            sizes = sizes * (parts @ (fitted / variance[live]) ** 2) * reciprocal(expected, expected > 0)
            if squares is not None:
                left = max(squares - float(fitted @ (2 * cross[live] - inner @ fitted)), 1e-9 * squares)
                noise = left / max(self._rows - 1 - effective_df.sum(), 1)
        return ratios
