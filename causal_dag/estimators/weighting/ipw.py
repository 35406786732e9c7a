"""Inverse propensity weighting: the difference of two weighted means (Hájek 1971).

    estimate = sum(w T Y) / sum(w T) - sum(w (1 - T) Y) / sum(w (1 - T))

with the weights w of `learning.weights`. The errors take the weights as known, but with censoring weights
they allow for the fit of both kinds. Known weights overstate the error of the ATE, but may understate that of
the ATT (Reifeis and Hudgens 2022), whose default is the larger of the two errors. Arrays have shape
(replications, rows).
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
from causal_dag.estimators.weighting.inference import (
    Linearization,
    Weighting,
    chosen_errors,
    effect_estimates,
    explained,
    propensity_influence,
    row_leverage,
)
from causal_dag.learning.glm import LINEAR, fit_glm
from causal_dag.learning.overlap import require_overlap
from causal_dag.learning.propensity import fit_propensity, logistic_propensity, short_of_certain
from causal_dag.learning.sample import Sample
from causal_dag.learning.weights import capped_weights, inverse_weights
from causal_dag.learning.working_models import WorkingModel
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_groups(plan, dataset, lambda groups: _fit(groups, explain))


def _fit(groups: Groups, explain: bool) -> Estimates:
    errors = chosen_errors(groups, "hc0")
    weighting = propensity_weighting(groups)
    columns = np.stack([np.ones_like(weighting.weights), groups.treated], axis=1)
    means = fit_glm(LINEAR, columns, groups.outcome, weights=weighting.weights)
    influence = means.sensitivity(columns, np.array([0.0, 1.0]))
    none = np.zeros_like(influence)
    effect = Linearization(
        value=means.coefficients[:, 1],
        influence=influence,
        residuals=groups.outcome - means.mean,
        leverage=row_leverage(groups, errors, means, columns, influence),
        shares=none,
        effects=none,
        parameters=2,
    )
    if groups.censoring is not None:
        effect = replace(effect, from_weights=fitted_weights_influence(groups, weighting, effect))
    elif groups.among_treated and groups.plan.options.errors is None:
        effect = _with_the_larger_error(groups, weighting, effect, errors)
    estimates = effect_estimates(groups, weighting.overlap, effect, errors)
    if not explain:
        return estimates
    description = Note("groups.ipw", propensity=describe_model(groups.propensity_model, of_treatment=True))
    return explained(estimates, groups, weighting, effect, description, errors)


def _with_the_larger_error(
    groups: Groups, weighting: Weighting, effect: Linearization, errors: str
) -> Linearization:
    """A logistic regression on the controls stands in for any other learner of the propensity."""
    from_weights = fitted_weights_influence(groups, weighting, effect)
    known, fitted = (
        effect_estimates(groups, weighting.overlap, each, errors).std_error
        for each in (effect, replace(effect, from_weights=from_weights))
    )
    return replace(effect, from_weights=np.where((fitted > known)[:, None], from_weights, 0))


def propensity_weighting(groups: Groups) -> Weighting:
    """The weights of a plain logistic regression are the textbook's. Any other learner's are capped.

    Overlap is a matter of the rows at hand, so it is judged without row weights, and on all the controls.
    """
    sample = groups.for_propensity.sample
    model = groups.propensity_model
    require_cross_fitting(model)
    if sample.high_cardinality and groups.plan.options.borrow != "outcomes":
        return _transported(sample, model)
    propensity = fit_propensity(sample, model)
    overlap = require_overlap(groups.sample, propensity)
    kept = overlap.kept
    if not model.is_plain:
        weights, is_capped = capped_weights(
            propensity, sample.treated, kept, among_treated=sample.among_treated
        )
        return Weighting(propensity, overlap, weights, is_capped)
    if groups.row_weights is not None:
        refitted = logistic_propensity(sample.basis, sample.treated, groups.weighted(kept))
        propensity = np.where(kept, short_of_certain(refitted.mean), propensity)
    elif overlap.is_poor.any():  # The rows that had no counterparts may have distorted the fit.
        propensity = np.where(
            overlap.is_poor[:, None] & kept, fit_propensity(sample, model, kept), propensity
        )
    weights = inverse_weights(propensity, sample.treated, kept, among_treated=sample.among_treated)
    return Weighting(propensity, overlap, np.asarray(groups.outcome_weights(weights)))


def fitted_weights_influence(groups: Groups, weighting: Weighting, effect: Linearization) -> Floats:
    """How each row moves the estimate through the logistic propensity of `propensity_weighting`."""
    basis = groups.for_propensity.sample.basis
    model = logistic_propensity(basis, groups.treated, groups.weighted(weighting.overlap.kept))
    is_capped = False if weighting.is_capped is None else weighting.is_capped
    return propensity_influence(groups, basis, model, effect, is_capped)


def _transported(sample: Sample, model: WorkingModel) -> Weighting:
    from causal_dag.learning.high_cardinality.transport import fit_transport  # It loads numba.

    transport = fit_transport(sample, model)
    propensity = short_of_certain(transport.propensity)
    multipliers = transport.multipliers
    weights, is_capped = capped_weights(
        propensity, sample.treated, multipliers > 0, among_treated=sample.among_treated
    )
    return Weighting(propensity, transport.overlap, weights * multipliers, is_capped, multipliers)


def require_cross_fitting(model: WorkingModel) -> None:
    if model.learner != "linear" and model.folds == 1:
        raise OptionError(
            "A flexible learner that predicts its own rows fits their noise, which biases the estimate.",
            f"Give {flag('folds', 2)} or more.",
        )
