"""scikit-learn learners by name or as given, and folds that ignore the order of rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causal_dag.errors import DataError, OptionError
from causal_dag.numerics.arrays import Floats, Integers

Predictor = Callable[[Floats], Floats]  # From shape (rows, columns) to (rows,).


def make_learner(learner: object, *, is_binary: bool, seed: int = 0) -> Any:
    """An unfitted learner for a 0/1 or a numeric target: "linear", "forest", "boosting", or a copy."""
    if not isinstance(learner, str):
        return _copy_of(learner, is_binary, seed)
    from sklearn import ensemble, linear_model, pipeline, preprocessing

    if learner == "forest":
        forest = ensemble.RandomForestClassifier if is_binary else ensemble.RandomForestRegressor
        return forest(min_samples_leaf=10, random_state=seed)
    if learner == "boosting":
        boosting = (
            ensemble.HistGradientBoostingClassifier if is_binary else ensemble.HistGradientBoostingRegressor
        )
        return boosting(random_state=seed)
    linear = (
        linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
        if is_binary
        else linear_model.LinearRegression()
    )
    return pipeline.make_pipeline(preprocessing.StandardScaler(), linear)


def _copy_of(learner: Any, is_binary: bool, seed: int) -> Any:
    """A user's learner, seeded where it was not, and able to give probabilities if it is a classifier."""
    from sklearn.base import clone, is_classifier
    from sklearn.calibration import CalibratedClassifierCV

    copy = clone(learner)
    unseeded = [k for k, v in copy.get_params().items() if k.split("__")[-1] == "random_state" and v is None]
    copy.set_params(**dict.fromkeys(unseeded, seed))
    if not (hasattr(copy, "__sklearn_tags__") and is_classifier(copy)):
        return copy
    if not is_binary:
        raise OptionError(
            f"{type(learner).__name__} is a classifier, but what it must predict is not 0s and 1s.",
            "Give a regressor. A classifier can still be the propensity_learner.",
        )
    return copy if hasattr(copy, "predict_proba") else CalibratedClassifierCV(copy)


def fit_predictor(learner: Any, features: Floats, target: Floats) -> Predictor:
    """Fit an unfitted learner from `make_learner`. It is changed, and so serves once."""
    if not len(target):
        raise DataError("One fold holds all of a group, so its model has no rows.", "It takes more data.")
    if not np.ptp(target):  # Classifiers refuse a single class.
        return partial(constant, float(target[0]))
    return partial(_explained, predict_mean, _explained(_fit, learner, features, target))


def _fit(learner: Any, features: Floats, target: Floats) -> Any:
    return learner.fit(features, target)


def _explained(step: Callable[..., Any], model: Any, features: Floats, *more: Floats) -> Any:
    try:
        return step(model, features, *more)
    except (ValueError, TypeError) as error:
        raise DataError(
            f"{type(model).__name__} failed on {len(features):,} rows: {error}",
            "Check its settings, or use another learner.",
        ) from error


def constant(value: float, features: Floats) -> Floats:
    return np.full(len(features), value)


def predict_mean(model: Any, features: Floats) -> Floats:
    """The expected target for features of shape (rows, columns): a probability, from a classifier."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(features) @ model.classes_, float)
    return np.asarray(model.predict(features), float)


def content_order(columns: Floats, seed: int = 0) -> Integers:
    """A shuffle of the rows that depends on their values alone. ``columns`` has shape (columns, rows)."""
    keys = pd.util.hash_pandas_object(pd.DataFrame(columns.T + 0.0, copy=False), index=False).to_numpy()
    order = _sorting_order(np.asarray(keys, np.uint64))
    np.random.default_rng(seed).shuffle(order)
    return order


def _sorting_order(hashes: NDArray[np.uint64]) -> Integers:
    """A stable argsort. A plain sort is several times faster, so each row's number rides in the low bits."""
    low = np.uint64(2 ** len(hashes).bit_length() - 1)
    packed = hashes & ~low
    packed |= np.arange(len(hashes), dtype=np.uint64)
    packed.sort()
    order = (packed & low).view(np.int64)
    close = np.flatnonzero(packed[1:] ^ packed[:-1] <= low)
    if (hashes[order[close]] > hashes[order[close + 1]]).any():  # The lost bits mattered.
        return order[np.argsort(hashes[order], kind="stable")]
    return order


def assign_folds(order: Integers, count: int, cluster: Integers | None = None, seed: int = 0) -> Integers:
    """Each row's fold, dealt in the `content_order`. A cluster's rows stay together."""
    if cluster is not None:
        return (np.random.default_rng(seed).permutation(int(cluster.max()) + 1) % count)[cluster]
    folds = np.empty(len(order), np.int64)
    folds[order] = np.arange(len(order)) % count
    return folds


def cross_fit(
    learner: Any, features: Floats, target: Floats, order: Integers, folds: Integers, among: Any = True
) -> Floats:
    """Each row's prediction from a copy of the learner fitted to the other folds' rows in ``among``.

    A single fold predicts itself.
    """
    from sklearn.base import clone

    predicted = np.empty(len(target))
    names = np.unique(folds)
    for fold in names:
        train = order[(((folds != fold) | (len(names) == 1)) & among)[order]]
        test = folds == fold
        predicted[test] = fit_predictor(clone(learner), features[train], target[train])(features[test])
    return predicted
