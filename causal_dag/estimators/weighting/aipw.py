"""Augmented inverse propensity weighting: predicted effects, corrected by weighted residuals.

It is right if either working model is (Robins, Rotnitzky and Zhao 1994). Flexible learners are cross-fitted
(Chernozhukov and others 2018).
"""

from dataclasses import replace

import numpy as np

from causal_dag.errors import OptionError
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups.nuisance import (
    is_plain,
    learner_of,
    learner_words,
    outcome_means,
    working_columns,
)
from causal_dag.estimators.groups.outcome_models import WORDS, choose_families
from causal_dag.estimators.groups.sample import Groups, fit_groups
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.weighting.averaging import effect_of_two_models
from causal_dag.estimators.weighting.ipw import require_cross_fitting, weigh
from causal_dag.estimators.weighting.variance import (
    Effect,
    chosen_errors,
    finish,
    spread_of_effect,
    target_shares,
)
from causal_dag.learning.weighted_glm import standardised
from causal_dag.numerics.arrays import Mask
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_groups(plan, dataset, lambda groups: fit_augmented(groups, explain), batched=True)


def fit_augmented(groups: Groups, explain: bool, usual_errors: str = "hc1") -> Estimates:
    errors = chosen_errors(groups, usual_errors)
    learner = learner_of(groups, "outcome")
    require_cross_fitting(groups, "outcome")
    if groups.plan.options.family and learner != "linear":
        raise OptionError("--family is for the linear learner of the outcome.", "Leave it out.")
    chance, overlap, weights, notes = weigh(groups)
    treated = groups.treated
    kept = overlap.kept
    model = learner_words(groups, "outcome")
    if is_plain(groups, "outcome"):
        basis = standardised(working_columns(groups))
        families = choose_families(groups, basis, (kept & treated, kept & ~treated))
        predicted = effect_of_two_models(groups, families, basis, kept, errors)
        model = f"a {WORDS[families[0]]} regression in each group"
    else:
        predicted = _cross_fitted(groups, kept)
    # Among the treated, their own outcomes stand in for a model, and leave no residual.
    signs = np.where(treated, groups.plan.estimand == "ate", -1)
    pull = signs * weights * predicted.shares.max(axis=1, keepdims=True)
    correction = np.where(pull != 0, pull * predicted.residuals, 0).sum(axis=1)
    effect = replace(predicted, value=predicted.value + correction, pull=pull, parameters=1)
    assigning = learner_words(groups, "propensity")
    description = f"doubly robust, with {assigning} for the treatment and {model} for the outcome"
    spread = spread_of_effect(groups, effect, errors, few_rows=True)
    return finish(groups, overlap, effect, spread, explain, (weights, chance), (description, errors), notes)


def _cross_fitted(groups: Groups, kept: Mask) -> Effect:
    """No row has predicted itself, so none has leverage."""
    (off, on) = outcome_means(groups, kept)
    shares = target_shares(groups, kept)
    on = groups.outcome if groups.plan.estimand == "att" else on
    effects = np.where(shares > 0, on - off, 0)
    none = np.zeros_like(shares)
    residuals = groups.outcome - np.where(groups.treated, on, off)
    return Effect(np.vecdot(shares, effects), none, residuals, none, shares, effects, 1)
