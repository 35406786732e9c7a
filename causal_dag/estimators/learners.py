"""scikit-learn learners by name or as given, and folds that ignore the order of rows."""

from typing import Any

import numpy as np
import pandas as pd

from causal_dag.errors import DataError, OptionError
from causal_dag.numerics.arrays import Floats, Integers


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
            f"{type(learner).__name__} is a classifier, but the outcome is not 0s and 1s.",
            "Give it as propensity_learner, and a regressor as outcome_learner.",
        )
    return copy if hasattr(copy, "predict_proba") else CalibratedClassifierCV(copy)


def predict_mean(model: Any, features: Floats) -> Floats:
    """The expected target for features of shape (rows, columns): a probability, from a classifier."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(features) @ model.classes_, float)
    return np.asarray(model.predict(features), float)


def content_order(columns: Floats, seed: int = 0) -> Integers:
    """A shuffle of the rows that depends on their values alone. ``columns`` has shape (columns, rows)."""
    keys = pd.util.hash_pandas_object(pd.DataFrame(columns.T + 0.0), index=False).to_numpy()
    return np.argsort(keys, kind="stable")[np.random.default_rng(seed).permutation(len(keys))]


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

    predicted, names = np.empty(len(target)), np.unique(folds)
    for fold in names:
        train, test = order[(((folds != fold) | (len(names) == 1)) & among)[order]], folds == fold
        if not len(train):
            raise DataError("One fold holds all of a group, so its model has no rows.", "It takes more data.")
        if np.ptp(target[train]) == 0:  # Classifiers refuse a single class.
            predicted[test] = target[train[0]]
            continue
        try:
            predicted[test] = predict_mean(clone(learner).fit(features[train], target[train]), features[test])
        except (ValueError, TypeError) as error:
            raise DataError(
                f"{type(learner).__name__} could not be fitted to {len(train):,} rows: {error}",
                "Check its settings, or use another learner.",
            ) from error
    return predicted
