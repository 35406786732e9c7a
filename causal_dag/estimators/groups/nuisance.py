"""The two working models: who is treated, and what each row's outcome would be in each group.

Results have shape (replications, rows). ``among`` limits the rows that a model learns from.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.groups.outcome_models import choose_families, fit_families
from causal_dag.estimators.groups.sample import MOST_INDICATORS, Groups
from causal_dag.estimators.terms import term_features
from causal_dag.learning.glm import FAMILIES
from causal_dag.learning.weighted_glm import fit_weighted, standardised
from causal_dag.numerics.arrays import Floats, Integers, Mask, is_binary

_USUAL_FOLDS = 5
_FEWEST_ROWS_FOR_THREADS = 100_000  # With fewer, threads mostly wait for each other.
_FEWEST_TO_HOLD_OUT = 30
NEAREST_TO_CERTAIN = 1e-15  # Keeps the logit and the weights finite.
_WORDS = {"forest": "a random forest", "boosting": "gradient boosting", "ftrl": "FTRL"}


def propensity(groups: Groups, among: Mask | None = None) -> Floats:
    """Each row's chance of treatment. Under separation it comes within rounding of 0 or 1."""
    learner = learner_of(groups, "propensity")
    treated = groups.treated.astype(float)
    among = np.ones_like(groups.treated) if among is None else among
    if learner == "ftrl":
        chance = _wide().propensity(groups)
    elif learner == "linear":
        basis = standardised(working_columns(groups))
        chance = np.empty_like(treated)
        for train, test in _splits(groups, learner):
            np.copyto(
                chance, fit_weighted(FAMILIES["logistic"], basis, treated, among & train).mean, where=test
            )
    else:
        chance = _learn(groups, learner, treated, among)
    return np.asarray(np.clip(chance, NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN))


def outcome_means(groups: Groups, among: Mask | None = None) -> tuple[Floats, Floats]:
    """Each row's expected outcome if untreated, and if treated. Each group has a model of its own."""
    learner = learner_of(groups, "outcome")
    outcome = groups.outcome
    if learner == "ftrl":
        untreated, treated = _wide().outcome_means(groups)
        return untreated, treated
    among = np.ones_like(groups.treated) if among is None else among
    arms = among & ~groups.treated, among & groups.treated
    if learner != "linear":
        return _learn(groups, learner, outcome, arms[0]), _learn(groups, learner, outcome, arms[1])
    basis = standardised(working_columns(groups))
    means = np.empty((2, *outcome.shape))
    families = choose_families(groups, basis, arms)
    for train, test in _splits(groups, learner):
        for mean, arm in zip(means, arms, strict=True):
            np.copyto(mean, fit_families(families, basis, outcome, arm & train).mean, where=test)
    return means[0], means[1]


def working_columns(groups: Groups) -> Floats:
    """`Groups.columns`, then those of ``--terms``."""
    if not (features := term_features(groups.design, groups.chunk)):
        return groups.columns
    terms = groups.design.stack(groups.chunk, features)
    require_memory(
        32 * terms.width * groups.outcome.size, f"--terms of {terms.width:,} columns", "Use fewer."
    )
    return np.concatenate([groups.columns, terms.raw()], axis=1)


def learner_of(groups: Groups, model: str) -> Any:
    """The learner of the "propensity" or the "outcome" model. Only FTRL takes a category of many labels."""
    options = groups.plan.options
    given = (each for each in (getattr(options, f"{model}_learner"), options.learner) if each is not None)
    learner = next(given, "ftrl" if groups.wide else "linear")
    if groups.wide and learner != "ftrl":
        name = min(groups.wide).name
        raise OptionError(
            f"'{name}' has {len(groups.chunk.levels[name]):,} labels, and only the learner 'ftrl' takes more "
            f"than {MOST_INDICATORS}.",
            "Name no learner, or group the labels.",
        )
    return learner


def fold_count(groups: Groups, learner: Any) -> int:
    return groups.plan.options.folds or (1 if learner == "linear" else _USUAL_FOLDS)


def is_plain(groups: Groups, model: str) -> bool:
    """Whether the model is one regression on all the rows, with no cross-fitting."""
    learner = learner_of(groups, model)
    return bool(learner == "linear" and fold_count(groups, learner) == 1)


def learner_words(groups: Groups, model: str) -> str:
    """As in "a random forest (cross-fitted in 5 folds)"."""
    learner = learner_of(groups, model)
    linear = "logistic regression" if model == "propensity" else "regression"
    name = _WORDS.get(learner, linear) if isinstance(learner, str) else type(learner).__name__
    return name + (f" (cross-fitted in {n} folds)" if (n := fold_count(groups, learner)) > 1 else "")


def _wide() -> Any:
    return import_module("causal_dag.estimators.groups.high_cardinality")


def _splits(groups: Groups, learner: Any) -> Iterator[tuple[Mask, Mask]]:
    """The rows to learn from, and the rows to predict."""
    if fold_count(groups, learner) == 1:
        yield np.ones_like(groups.treated), np.ones_like(groups.treated)
        return
    folds = np.array([_deal(groups, learner, each)[1] for each in range(len(groups.treated))])
    for fold in np.unique(folds):
        yield folds != fold, folds == fold


def _deal(groups: Groups, learner: Any, replication: int) -> tuple[Integers, Integers]:
    """A shuffle of the rows, and their folds, which share out the treated rows evenly."""
    from causal_dag.learning.learners import assign_folds, content_order

    seed = groups.plan.options.seed
    treated = groups.treated[replication]
    count = fold_count(groups, learner)
    if count > len(treated):
        raise DataError(f"{len(treated):,} rows cannot fill {count:,} folds.", "Give fewer --folds.")
    order = content_order(
        np.vstack([groups.columns[replication], treated, groups.outcome[replication]]), seed
    )
    return order, assign_folds(order[np.argsort(treated[order], kind="stable")], count, groups.cluster, seed)


def _learn(groups: Groups, learner: Any, target: Floats, among: Mask) -> Floats:
    from threadpoolctl import threadpool_limits

    from causal_dag.learning.learners import cross_fit, make_learner

    columns = working_columns(groups)
    predicted = np.full(target.shape, np.nan)
    for each, values in enumerate(target):
        model = make_learner(learner, is_binary=is_binary(values), seed=groups.plan.options.seed)
        if learner == "boosting":  # Left to run on, it gives a small table chances near 0 and 1.
            model.set_params(**_stopping(values[among[each]]))
        features = columns[each].T if columns.shape[1] else np.zeros((len(values), 1))
        try:
            dealt = _deal(groups, learner, each)
            with threadpool_limits(1 if len(values) < _FEWEST_ROWS_FOR_THREADS else None, "openmp"):
                predicted[each] = cross_fit(model, features, values, *dealt, among[each])
        except DataError:
            if len(target) == 1:
                raise
    return predicted


def _stopping(target: Floats) -> dict[str, Any]:
    """Stop boosting when held-out rows gain no more, or else soon, where too few can be held out."""
    rarer = min(target.sum(), (1 - target).sum()) if is_binary(target) else len(target)
    can_hold_out = bool(rarer >= _FEWEST_TO_HOLD_OUT)
    return {"max_leaf_nodes": 8, "max_iter": 300 if can_hold_out else 20, "early_stopping": can_hold_out}
