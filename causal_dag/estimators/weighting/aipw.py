"""Augmented inverse propensity weighting: predicted effects, corrected by weighted residuals.

    estimate = mean(m1 - m0 + (2 T - 1) w (Y - m_T))

with each group's predicted outcome m and the weights w of `learning.weights`. It is right if either working
model is (Robins, Rotnitzky and Zhao 1994). Flexible learners are cross-fitted (Chernozhukov and others 2018).
Arrays have shape (replications, rows).
"""

from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups.sample import Groups, fit_groups
from causal_dag.estimators.groups.summary import describe_model
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.weighting.averaging import asked_family, effect_of_two_models, target_shares
from causal_dag.estimators.weighting.inference import (
    Linearization,
    chosen_errors,
    effect_estimates,
    explained,
)
from causal_dag.estimators.weighting.ipw import propensity_weighting, require_cross_fitting
from causal_dag.learning.outcome import choose_families, fit_outcomes
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_groups(plan, dataset, lambda groups: fit_augmented(groups, explain))


def fit_augmented(groups: Groups, explain: bool, usual_errors: str = "hc1") -> Estimates:
    errors = chosen_errors(groups, usual_errors)
    model = groups.outcome_model
    require_cross_fitting(model)
    if groups.plan.options.family and model.learner != "linear":
        raise OptionError(f"{flag('family')} is for the linear learner of the outcome.", "Leave it out.")
    weighting = propensity_weighting(groups)
    treated = groups.treated
    kept = weighting.overlap.kept
    if model.is_plain:
        basis = groups.for_outcome.sample.basis
        seen = kept & groups.observed
        families = choose_families(
            basis, groups.outcome, (seen & treated, seen & ~treated), asked_family(groups)
        )
        predicted = effect_of_two_models(groups, families, basis, kept, errors)
        of_outcome = Note("groups.regression_in_each_group", family=str(families[0]))
    else:
        predicted = _cross_fitted(groups, kept, weighting.multipliers)
        of_outcome = describe_model(model, of_treatment=False)
    # Among the treated, their own outcomes stand in for a model, and leave no residual.
    signs = np.where(treated, not groups.uses_own_outcomes, -1)
    target_size = groups.weighted(kept & groups.sample.target).sum(axis=1, keepdims=True)
    influence = signs * weighting.weights / target_size
    correction = np.where(influence != 0, influence * predicted.residuals, 0).sum(axis=1)
    effect = replace(predicted, value=predicted.value + correction, influence=influence, parameters=1)
    estimates = effect_estimates(groups, weighting.overlap, effect, errors, allow_for_few_rows=True)
    if not explain:
        return estimates
    of_treatment = describe_model(groups.propensity_model, of_treatment=True)
    description = Note("groups.aipw", propensity=of_treatment, outcome=of_outcome)
    return explained(estimates, groups, weighting, effect, description, errors)


def _cross_fitted(groups: Groups, kept: Mask, multipliers: Floats | float) -> Linearization:
    """No row has predicted itself, so none has leverage."""
    off, on = fit_outcomes(groups.for_outcome.sample, groups.outcome_model, kept, asked_family(groups))
    if groups.among_treated:
        on = groups.outcome
    shares = target_shares(groups, kept) * multipliers
    effects = np.where(shares > 0, on - off, 0)
    return Linearization(
        value=np.vecdot(shares, effects),
        influence=np.zeros_like(shares),
        residuals=groups.outcome - np.where(groups.treated, on, off),
        leverage=np.zeros_like(shares),
        shares=shares,
        effects=effects,
        parameters=1,
    )
