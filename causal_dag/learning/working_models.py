"""How a working model is fitted: by which learner, and in how many folds.

`choose_model` reads a user's options. `propensity.fit_propensity` and `outcome.fit_outcome` take the result.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from causal_dag.errors import DataError, OptionError
from causal_dag.learning.cross_fitting import Mapper, Split, cross_fit
from causal_dag.learning.learners import fit_learner
from causal_dag.learning.options import LearnerOptions
from causal_dag.learning.sample import MOST_INDICATORS, Sample
from causal_dag.numerics.arrays import Floats, Mask, is_binary

USUAL_FOLDS = 5  # As Chernozhukov and others (2018) advise.
_FEWEST_ROWS_FOR_THREADS = 100_000  # A judgement: with fewer, threads mostly wait for each other.


@dataclass(frozen=True)
class WorkingModel:
    """How to fit a model of the treatment or of the outcome.

    Attributes
    ----------
    learner
        One that `learners.fit_learner` takes, "ftrl", or for the propensity "flexible".
    folds
        With 1, the model predicts the rows that it learnt from.
    ridge
        For the linear learner, the prior precision of each standardised column's coefficient.
    mapper
        Runs the folds.
    finds_steps
        For the flexible learner, whether its regression has the columns of `steps.find_steps`.
    """

    learner: Any = "linear"
    folds: int = 1
    seed: int = 0
    ridge: float = 0.0
    mapper: Mapper = map
    finds_steps: bool = True

    @property
    def is_plain(self) -> bool:
        """Whether it is one regression on all the rows, with no cross-fitting."""
        return bool(self.learner == "linear" and self.folds == 1)


def choose_model(
    options: LearnerOptions, role: Literal["propensity", "outcome"], sample: Sample, default: str = "linear"
) -> WorkingModel:
    """Only FTRL takes a category of very many labels, so it is the default where there is one."""
    learner = options.propensity_learner if role == "propensity" else options.outcome_learner
    if learner is None:
        learner = options.learner
    if learner is None:
        learner = "ftrl" if sample.high_cardinality else default
    if sample.high_cardinality and learner != "ftrl":
        name, labels = min((each.name, each.labels) for each in sample.controls if each.has_many_labels)
        raise OptionError(
            f"'{name}' has {labels:,} labels, and only the learner 'ftrl' takes more than {MOST_INDICATORS}.",
            "Name no learner, or group the labels.",
        )
    folds = options.folds or (1 if learner == "linear" else USUAL_FOLDS)
    return WorkingModel(learner, folds, options.seed)


def cross_fit_batch(sample: Sample, model: WorkingModel, fit: Callable[[Mask], Floats]) -> Floats:
    """For a model that fits all replications at once: ``fit`` learns from some rows, and predicts all."""
    if model.folds == 1:
        return fit(np.ones_like(sample.treated))
    folds = np.array([sample.deal(model.folds, model.seed, each)[1] for each in range(len(sample.treated))])
    return cross_fit(lambda split: fit(split.train)[..., split.test], folds, model.mapper)


def cross_fit_learner(sample: Sample, model: WorkingModel, target: Floats, among: Mask) -> Floats:
    """Each row's prediction, from the other folds' rows in ``among``. NaN where a replication fails."""
    from threadpoolctl import threadpool_limits

    predicted = np.full(target.shape, np.nan)
    with threadpool_limits(1 if target.shape[1] < _FEWEST_ROWS_FOR_THREADS else None, "openmp"):
        for each in range(len(target)):
            try:
                predicted[each] = _cross_fit_one(sample, model, each, target[each], among[each])
            except DataError:
                if len(target) == 1:
                    raise
    return predicted


def features_of(sample: Sample, replication: int) -> Floats:
    """Shape (rows, columns). With no controls there is one column of zeros, which learners accept."""
    columns = sample.columns[replication]
    return np.asarray(columns.T) if len(columns) else np.zeros((columns.shape[1], 1))


def _cross_fit_one(
    sample: Sample, model: WorkingModel, replication: int, target: Floats, among: Mask
) -> Floats:
    features = features_of(sample, replication)
    order, folds = sample.deal(model.folds, model.seed, replication)

    def predict(split: Split) -> Floats:
        rows = order[(split.train & among)[order]]  # A learner may heed the order of its rows.
        predictor = fit_learner(
            model.learner, features[rows], target[rows], is_binary=is_binary(target), seed=model.seed
        )
        return predictor(features[split.test])

    return cross_fit(predict, folds, model.mapper)
