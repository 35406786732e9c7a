"""One fit of a learner, named or from scikit-learn, as a predictor for new rows.

Call `fit_learner`. Features have shape (rows, columns). Predictors can be pickled, and the linear ones never
load scikit-learn.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, OptionError, import_extra
from causal_dag.learning.basis import Scaler, scaled_with_intercept
from causal_dag.learning.glm import FAMILIES, fit_glm
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.rounding import snapped

Predictor = Callable[[Floats], Floats]  # From shape (rows, columns) to (rows,).
LINEAR_LEARNERS = ("linear", "least_squares")

# These are judgements, whose coverage benchmarks/weighting_coverage.py measures.
_ROWS_IN_A_FOREST_LEAF = 10
_LEAVES_IN_A_BOOSTED_TREE = 8
_FEWEST_TO_HOLD_OUT = 30
_MOST_BOOSTED_TREES = 300
_BOOSTED_TREES_WITHOUT_STOPPING = 20
# Settings that a classifier and its regressor share by name, but not by meaning.
_UNSHARED_SETTINGS = {"loss", "criterion", "scoring", "estimator", "strategy", "objective", "eval_metric"}


def fit_learner(
    learner: Any, features: Floats, target: Floats, *, is_binary: bool, seed: int = 0
) -> Predictor:
    """Fit a copy of a learner. Its predictor gives the expected target: a probability, if that is 0 or 1.

    Parameters
    ----------
    learner
        "linear" (logistic if ``is_binary``), "least_squares", "forest", "boosting", or a scikit-learn object.

    Examples
    --------
    >>> features = np.array([[0.0], [1.0], [2.0]])
    >>> predict = fit_learner("linear", features, np.array([1.0, 3.0, 5.0]), is_binary=False)
    >>> predict(np.array([[3.0]])).round(6).tolist()
    [7.0]
    """
    if not len(target):
        raise DataError("One fold holds all of a group, so its model has no rows.", "It takes more data.")
    if not np.ptp(target):  # Classifiers refuse a single class.
        return partial(constant, float(target[0]))
    if learner in LINEAR_LEARNERS:
        family = "logistic" if is_binary and learner == "linear" else "linear"
        basis, scaler = scaled_with_intercept(features.T)
        fit = fit_glm(FAMILIES[family], basis[None], target[None])
        return partial(_predict_linear, family, scaler, fit.coefficients[0])
    if isinstance(learner, str):
        model = _named(learner, target, is_binary, seed)
    else:
        model = _copy_of(learner, is_binary, seed)
    # Two splits that part a node alike would be told apart by the rounding in the target's sums.
    _explained(model, model.fit, features, target if is_binary else snapped(target))
    return partial(_predict_mean, model)


def constant(value: float, features: Floats) -> Floats:
    return np.full(len(features), value)


def regressor_for(learner: Any) -> Any:
    """A learner for amounts: itself, or for a classifier the regressor of its kind, or else a line."""
    if not _is_classifier(learner):
        return learner
    from sklearn import dummy, ensemble, gaussian_process, linear_model, neighbors, neural_network, tree

    regressors = {
        dummy.DummyClassifier: dummy.DummyRegressor,
        ensemble.AdaBoostClassifier: ensemble.AdaBoostRegressor,
        ensemble.BaggingClassifier: ensemble.BaggingRegressor,
        ensemble.ExtraTreesClassifier: ensemble.ExtraTreesRegressor,
        ensemble.GradientBoostingClassifier: ensemble.GradientBoostingRegressor,
        ensemble.HistGradientBoostingClassifier: ensemble.HistGradientBoostingRegressor,
        ensemble.RandomForestClassifier: ensemble.RandomForestRegressor,
        gaussian_process.GaussianProcessClassifier: gaussian_process.GaussianProcessRegressor,
        linear_model.SGDClassifier: linear_model.SGDRegressor,
        neighbors.KNeighborsClassifier: neighbors.KNeighborsRegressor,
        neighbors.RadiusNeighborsClassifier: neighbors.RadiusNeighborsRegressor,
        neural_network.MLPClassifier: neural_network.MLPRegressor,
        tree.DecisionTreeClassifier: tree.DecisionTreeRegressor,
        tree.ExtraTreeClassifier: tree.ExtraTreeRegressor,
    }
    library = type(learner).__module__.partition(".")[0]
    if library == "xgboost":
        xgboost = import_extra("xgboost")
        regressors[xgboost.XGBClassifier] = xgboost.XGBRegressor
        regressors[xgboost.XGBRFClassifier] = xgboost.XGBRFRegressor
    elif library == "lightgbm":
        lightgbm = import_extra("lightgbm")
        regressors[lightgbm.LGBMClassifier] = lightgbm.LGBMRegressor
    if type(learner) not in regressors:
        return "linear"
    regressor = regressors[type(learner)]()
    shared = regressor.get_params(deep=False).keys() - _UNSHARED_SETTINGS
    settings = learner.get_params(deep=False)
    return regressor.set_params(**{key: settings[key] for key in shared & settings.keys()})


def _is_classifier(learner: Any) -> bool:
    if not hasattr(learner, "__sklearn_tags__"):
        return False
    from sklearn.base import is_classifier

    return bool(is_classifier(learner))


def _named(learner: str, target: Floats, is_binary: bool, seed: int) -> Any:
    from sklearn import ensemble

    if learner == "forest":
        forest = ensemble.RandomForestClassifier if is_binary else ensemble.RandomForestRegressor
        return forest(min_samples_leaf=_ROWS_IN_A_FOREST_LEAF, random_state=seed)
    assert learner == "boosting", learner
    # Left to run on, boosting gives a small table probabilities near 0 and 1.
    rarer = min(target.sum(), (1 - target).sum()) if is_binary else len(target)
    can_hold_out = bool(rarer >= _FEWEST_TO_HOLD_OUT)
    boosting = (
        ensemble.HistGradientBoostingClassifier if is_binary else ensemble.HistGradientBoostingRegressor
    )
    return boosting(
        max_leaf_nodes=_LEAVES_IN_A_BOOSTED_TREE,
        max_iter=_MOST_BOOSTED_TREES if can_hold_out else _BOOSTED_TREES_WITHOUT_STOPPING,
        early_stopping=can_hold_out,
        random_state=seed,
    )


def _copy_of(learner: Any, is_binary: bool, seed: int) -> Any:
    """A user's learner, seeded where it was not, and able to give probabilities if it is a classifier."""
    from sklearn.base import clone
    from sklearn.calibration import CalibratedClassifierCV

    copy = clone(learner)
    unseeded = [k for k, v in copy.get_params().items() if k.split("__")[-1] == "random_state" and v is None]
    copy.set_params(**dict.fromkeys(unseeded, seed))
    if not _is_classifier(copy):
        return copy
    if not is_binary:
        raise OptionError(
            f"{type(learner).__name__} is a classifier, but what it must predict is not 0s and 1s.",
            f"Give a regressor. A classifier can still go to {flag('propensity_learner')}.",
        )
    return copy if hasattr(copy, "predict_proba") else CalibratedClassifierCV(copy)


def _predict_linear(family: str, scaler: Scaler, coefficients: Floats, features: Floats) -> Floats:
    slopes = coefficients[1:] * scaler.scale[:, 0]
    return FAMILIES[family].mean(coefficients[0] + slopes @ (features.T - scaler.centre))


def _predict_mean(model: Any, features: Floats) -> Floats:
    if hasattr(model, "predict_proba"):
        return np.asarray(_explained(model, model.predict_proba, features) @ model.classes_, float)
    return np.asarray(_explained(model, model.predict, features), float)


def _explained(model: Any, method: Callable[..., Any], features: Floats, *more: Floats) -> Any:
    try:
        # A learner may work in place, as `StandardScaler(copy=False)` does, and other models read these rows.
        return method(features.copy(order="K"), *more)
    except (ValueError, TypeError) as error:
        raise DataError(
            f"{type(model).__name__} failed on {len(features):,} rows: {error}",
            "Check its settings, or use another learner.",
        ) from error
