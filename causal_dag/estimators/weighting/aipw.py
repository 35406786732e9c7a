"""Augmented inverse propensity weighting: predicted effects, corrected by weighted residuals.

    estimate = mean(m1 - m0 + (2 T - 1) w (Y - m_T))

with each group's predicted outcome m and the weights w of `learning.weights`. It is right if either working
model is (Robins, Rotnitzky and Zhao 1994). Flexible learners are cross-fitted (Chernozhukov and others 2018).

The textbook's errors take both models as known, which holds only if both are right. The default ones are the
sandwich of the estimate's and the regressions' equations together (Lunceford and Davidian 2004). A flexible
learner is taken as right. Arrays have shape (replications, rows).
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
    Weighting,
    chosen_errors,
    effect_estimates,
    explained,
)
from causal_dag.estimators.weighting.ipw import (
    fitted_weights_influence,
    propensity_weighting,
    require_cross_fitting,
)
from causal_dag.learning.outcome import choose_families, fit_outcomes
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_groups(plan, dataset, lambda groups: fit_augmented(groups, explain))


def fit_augmented(groups: Groups, explain: bool) -> Estimates:
    errors = chosen_errors(groups, "hc3")
    model = groups.outcome_model
    require_cross_fitting(model)
    if groups.plan.options.family and model.learner != "linear":
        raise OptionError(f"{flag('family')} is for the linear learner of the outcome.", "Leave it out.")
    weighting = propensity_weighting(groups)
    kept = weighting.overlap.kept
    # Among the treated, their own outcomes stand in for a model, and leave no residual.
    signs = np.where(groups.treated, not groups.uses_own_outcomes, -1)
    target_size = groups.weighted(kept & groups.sample.target).sum(axis=1, keepdims=True)
    weights = signs * weighting.weights / target_size
    predicted, of_outcome = _predicted(groups, weighting, weights, errors)
    correction = np.where(weights != 0, weights * predicted.residuals, 0).sum(axis=1)
    effect = replace(predicted, value=predicted.value + correction, influence=weights, parameters=1)
    if not groups.plan.options.errors:
        effect = _allowing_for_the_fits(groups, weighting, effect, predicted.influence)
    estimates = effect_estimates(groups, weighting.overlap, effect, errors, allow_for_few_rows=True)
    if not explain:
        return estimates
    of_treatment = describe_model(groups.propensity_model, of_treatment=True)
    description = Note("groups.aipw", propensity=of_treatment, outcome=of_outcome)
    return explained(estimates, groups, weighting, effect, description, errors)


def _predicted(
    groups: Groups, weighting: Weighting, weights: Floats, errors: str
) -> tuple[Linearization, Note]:
    """The models of the outcome and their name. The influence is on the whole estimate, by way of them."""
    model = groups.outcome_model
    kept = weighting.overlap.kept
    if model.learner != "linear":
        return _cross_fitted(groups, kept, weighting.multipliers), describe_model(model, of_treatment=False)
    basis = groups.for_outcome.sample.basis
    seen = kept & groups.observed
    arms = (seen & groups.treated, seen & ~groups.treated)
    families = choose_families(basis, groups.outcome, arms, asked_family(groups))
    whole = effect_of_two_models(groups, families, basis, kept, errors, offset=weights)
    if model.is_plain:
        return whole, Note("groups.regression_in_each_group", family=str(families[0]))
    # To first order, the folds' regressions together move as one on all the rows does.
    crossed = replace(_cross_fitted(groups, kept, weighting.multipliers), influence=whole.influence)
    return crossed, describe_model(model, of_treatment=False)


def _allowing_for_the_fits(
    groups: Groups, weighting: Weighting, effect: Linearization, through_outcome: Floats
) -> Linearization:
    """Each model's error reaches the estimate as far as the other model is wrong."""
    from_weights: Floats | float = 0.0
    if groups.propensity_model.learner == "linear":
        from_weights = fitted_weights_influence(groups, weighting, effect)
    return replace(effect, influence=effect.influence + through_outcome, from_weights=from_weights)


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
