"""One fit of a named or a given learner, kept so that it can predict for new rows."""

import sys
from typing import Any

import numpy as np
from scipy.special import expit

from causal_dag.campaigns.uplift.options import LEARNERS
from causal_dag.learning.learners import Predictor, fit_predictor, make_learner
from causal_dag.learning.weighted_glm import ALL_FAMILIES, fit_weighted
from causal_dag.numerics.arrays import Floats, reciprocal

LINEAR_LEARNERS = ("linear", "least_squares")


def fit_learner(learner: Any, features: Floats, target: Floats, *, is_binary: bool, seed: int) -> Predictor:
    if learner not in LINEAR_LEARNERS:
        return fit_predictor(make_learner(learner, is_binary=is_binary, seed=seed), features, target)
    if len(target) and np.ptp(target):
        return _Linear(features, target, is_logistic=is_binary and learner == "linear")
    return fit_predictor(None, features, target)  # A constant, or an error.


def regressor_like(learner: Any) -> Any:
    """Effects are amounts, so a classifier hands over to the regressor of its kind, or else to a line."""
    if not _is_classifier(learner):
        return learner
    kind = type(learner)
    twin = getattr(sys.modules[kind.__module__], kind.__name__.replace("Classifier", "Regressor"), kind)
    if twin is kind:
        return "linear"
    with_own_meaning = {"loss", "criterion", "objective", "eval_metric", "scoring", "estimator"}
    try:
        shared = twin().get_params(deep=False).keys() - with_own_meaning
    except TypeError:
        return "linear"
    return twin(**{key: value for key, value in learner.get_params(deep=False).items() if key in shared})


def learner_words(learner: Any, *, is_binary: bool = False) -> str:
    if not isinstance(learner, str):
        return type(learner).__name__
    return "logistic regression" if is_binary and learner == "linear" else LEARNERS[learner]


def _is_classifier(learner: Any) -> bool:
    if isinstance(learner, str):
        return False
    from sklearn.base import is_classifier

    return hasattr(learner, "__sklearn_tags__") and bool(is_classifier(learner))


class _Linear:
    """Unpenalised, and with no need to load scikit-learn."""

    def __init__(self, features: Floats, target: Floats, *, is_logistic: bool) -> None:
        columns = np.ones((features.shape[1] + 1, len(target)))
        rest = columns[1:]
        rest[:] = features.T
        self._centre = rest.mean(axis=1)
        scale = reciprocal(span := np.ptp(rest, axis=1), span > 0)
        rest -= self._centre[:, None]
        rest *= scale[:, None]
        family = ALL_FAMILIES["logistic" if is_logistic else "linear"]
        fitted = fit_weighted(family, columns[None], target[None], np.ones(1)).coefficients[0]
        self._intercept = fitted[0]
        self._slopes = fitted[1:] * scale
        self._is_logistic = is_logistic

    def __call__(self, features: Floats) -> Floats:
        index: Floats = self._intercept + self._slopes @ (features.T - self._centre[:, None])
        return expit(index) if self._is_logistic else index
