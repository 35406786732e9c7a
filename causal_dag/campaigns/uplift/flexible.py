"""The models behind the default: one of the outcome, and several of the effect, which it blends."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from causal_dag.campaigns.uplift.sample import Outcomes, Sample, pick
from causal_dag.campaigns.uplift.shrinkage import Basis, Block, Shrunk, shrunk_least_squares, shrunk_logistic
from causal_dag.campaigns.uplift.threads import run_each
from causal_dag.learning.learners import Predictor, constant
from causal_dag.numerics.arrays import Floats, Integers, Mask

_FEWEST_ROWS_FOR_TREES = 200
_BINS = 64
_BORNE_OUT = 3  # In standard errors.
_MOST_CUT = 3  # Trees may overshoot, so they cut either arm's chance by no more than this factor.


class OutcomeModel:
    """A shrunk regression with treatment interactions, and boosted trees for what it leaves."""

    def __init__(self, sample: Sample, rows: Mask) -> None:
        covariates = pick(sample.covariates, rows)
        treated = sample.treated[rows]
        outcome = sample.outcome[rows]
        self._is_binary = sample.is_binary
        self._share = float(treated.mean())
        self._basis = Basis(covariates, outcome)
        blocks = self._blocks(self._basis.blocks(covariates), treated)
        ones = np.ones(len(outcome))
        self._fit = (
            shrunk_logistic(blocks, outcome)
            if self._is_binary
            else shrunk_least_squares(blocks, outcome, ones)
        )
        left = outcome - self._mean(blocks)
        self._trees = boosting(np.column_stack([covariates, treated]), left, ones, sample.seed, leaves=12)

    def __call__(self, covariates: Floats) -> Outcomes:
        plain = self._basis.blocks(covariates)
        arms = np.repeat([[0], [1]], len(covariates), axis=1)
        means = [
            self._mean(self._blocks(plain, arm)) + self._trees(np.column_stack([covariates, arm]))
            for arm in arms
        ]
        return Outcomes(*(np.clip(means, 0, 1) if self._is_binary else means))

    def _blocks(self, plain: list[Block], treated: Any) -> list[Block]:
        contrast = treated - self._share
        # The average effect gets a wide prior, since nothing suggests that it is small.
        average = Block(30 * contrast[:, None], np.zeros(1, int))
        return [*plain, average, *(block.times(contrast) for block in plain)]

    def _mean(self, blocks: list[Block]) -> Floats:
        index = self._fit.index(blocks)
        return expit(index) if self._is_binary else index


def propensity(covariates: Floats, treated: Mask, folds: Integers, seed: int) -> Floats:
    """Each row's chance of treatment, with such curves, products and steps as the data support.

    Campaigns are often aimed by cut-offs, which only trees follow. Those count if held-out rows agree.
    """
    target = treated.astype(np.float64)
    blocks = Basis(covariates, target).blocks(covariates)
    smooth = np.asarray(expit(shrunk_logistic(blocks, target).index(blocks)))
    columns = np.column_stack([covariates, smooth])
    left = treated - smooth
    steps = np.zeros(len(smooth))

    def fit(rows: Mask) -> None:
        trees = boosting(pick(columns, ~rows), left[~rows], np.ones((~rows).sum()), seed, leaves=8)
        steps[rows] = trees(pick(columns, rows))

    run_each(fit, [folds == fold for fold in np.unique(folds)], ["boosting"], len(smooth))
    if steps @ left <= _BORNE_OUT * np.linalg.norm(steps * left):
        return smooth
    return (smooth + steps).clip(smooth / _MOST_CUT, 1 - (1 - smooth) / _MOST_CUT)


def regression(features: Floats, target: Floats, weights: Floats, *, curved: bool = True) -> Predictor:
    basis = Basis(features, target, curved=curved)
    families = 3 if curved else 1
    fit = shrunk_least_squares(basis.blocks(features)[:families], target, weights)
    return partial(_on_basis, basis, fit, families)


def tree(features: Floats, target: Floats, weights: Floats, seed: int) -> Predictor:
    """One tree, with only the splits that noise would hardly give. It finds sharp segments."""
    from sklearn.tree import DecisionTreeRegressor

    rows = len(target)
    bar = (2 * np.log(features.shape[1]) + 9) / rows
    model = DecisionTreeRegressor(
        max_depth=5, min_samples_leaf=max(20, rows // 100), ccp_alpha=bar, random_state=seed
    )
    return _Binned(model, features, target, weights, 4 * _BINS)


def boosting(features: Floats, target: Floats, weights: Floats, seed: int, leaves: int = 5) -> Predictor:
    from sklearn.ensemble import HistGradientBoostingRegressor

    if len(target) < _FEWEST_ROWS_FOR_TREES:
        return partial(constant, float(np.average(target, weights=weights)))
    model = HistGradientBoostingRegressor(
        learning_rate=0.12,
        max_iter=200,
        max_leaf_nodes=leaves,
        min_samples_leaf=max(20, len(target) // 200),
        early_stopping=True,
        validation_fraction=0.2,
        n_iter_no_change=6,
        tol=1e-4,
        random_state=seed,
    )
    return _Binned(model, features, target, weights, _BINS)


def _on_basis(basis: Basis, fit: Shrunk, families: int, features: Floats) -> Floats:
    return fit.index(basis.blocks(features)[:families])


class _Binned:
    """Trees on ranks. They hold 32-bit numbers, which lose large values, and bin weighted rows slowly."""

    def __init__(self, model: Any, features: Floats, target: Floats, weights: Floats, bins: int) -> None:
        ordered = np.sort(features.T, axis=1)[:, np.arange(bins) * len(target) // bins]
        self._edges = list(map(np.unique, ordered))
        self._level = float(np.average(target, weights=weights))
        self._scale = float(np.sqrt(np.average((target - self._level) ** 2, weights=weights))) or 1.0
        relative = weights / weights.mean() if np.ptp(weights) else None
        self._model = model.fit(self._ranks(features), (target - self._level) / self._scale, relative)

    def __call__(self, features: Floats) -> Floats:
        return np.asarray(self._level + self._scale * self._model.predict(self._ranks(features)))

    def _ranks(self, features: Floats) -> Floats:
        return np.column_stack([np.searchsorted(*pair) for pair in zip(self._edges, features.T, strict=True)])
