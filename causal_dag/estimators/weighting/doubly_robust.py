"""`auto` for two groups: a regression weighted by the inverse propensity, averaged over the rows.

The weighted residuals sum to zero in each group, so this equals AIPW with that regression. It is right if
either model is, and it suffers less from large weights (Kang and Schafer 2007). Both models get the curves
that the data call for. Weak ridge penalties keep them finite in small tables. Arrays have shape
(replications, rows), and a basis (replications, columns, rows).
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from causal_dag.core.notes import Note
from causal_dag.errors import DataError
from causal_dag.estimators.estimates import Estimates, joined
from causal_dag.estimators.groups.sample import Groups, fit_groups
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.weighting.aipw import fit_augmented
from causal_dag.estimators.weighting.averaging import effect_of_one_model, with_treatment
from causal_dag.estimators.weighting.blocks import blocking_control, fit_blocks
from causal_dag.estimators.weighting.curves import choose_curves, pooled
from causal_dag.estimators.weighting.inference import (
    Linearization,
    Weighting,
    chosen_errors,
    effect_estimates,
    explained,
    propensity_influence,
)
from causal_dag.learning.basis import standardise
from causal_dag.learning.glm import GlmFit, slope_ridge
from causal_dag.learning.outcome import Families, binary_or_linear, fit_families
from causal_dag.learning.overlap import are_separated, require_overlap
from causal_dag.learning.propensity import logistic_propensity
from causal_dag.learning.weights import capped_weights
from causal_dag.numerics.arrays import Floats, Mask, reciprocal
from causal_dag.numerics.intervals import critical_value
from causal_dag.tables.dataset import Dataset

# These are judgements, whose coverage benchmarks/weighting_coverage.py measures.
_LOGISTIC_RIDGE = 1.0  # A prior deviation of 1 in the logit, for each deviation of a column.
_ROWS_FOR_EQUAL_SLOPES = 1.0  # The groups' slopes are drawn together as if by so many more rows.
_FEWEST_DF = 4  # Of a binomial variance. With fewer events, the correction for skew does the rest.
_NEARLY_SEPARATED = 0.6  # The mean residual of the propensity, over that of the treated share alone.


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_groups(plan, dataset, lambda groups: _fit_by_design(groups, explain))


def _fit_by_design(groups: Groups, explain: bool) -> Estimates:
    """Matched pairs and other small blocks have a fit of their own."""
    count = groups.chunk.replications
    if count == 1:
        block = blocking_control(groups, 0)
        return fit_blocks(groups, block, explain) if block else _fit(groups, explain)
    if not any(blocking_control(groups, number) for number in range(count)):
        return _fit(groups, explain)
    found = [Estimates.failed(1)] * count
    for number in range(count):
        with suppress(DataError):
            found[number] = _fit_by_design(groups.replication(number), explain)
    return joined(found)


def _fit(groups: Groups, explain: bool) -> Estimates:
    if not (groups.propensity_model.is_plain and groups.outcome_model.is_plain):
        return fit_augmented(groups, explain)
    errors = chosen_errors(groups, "hc3")
    groups.sample.require_both_groups()
    families = binary_or_linear(groups.outcome)
    basis, model, curves = _with_curves(groups.for_propensity, families)
    propensity, is_separated = _unpenalised_if_separated(groups, basis, model.mean)
    overlap = require_overlap(groups.sample, propensity)
    kept = overlap.kept
    if groups.row_weights is not None or (kept.any(axis=1) & ~kept.all(axis=1)).any():
        model = _propensity(groups, basis, groups.weighted(kept))
    weights, is_capped = capped_weights(model.mean, groups.treated, kept, among_treated=groups.among_treated)
    weights = np.asarray(groups.outcome_weights(weights))
    of_outcome = basis
    if groups.plan.options.separates_controls:
        of_outcome, _, own_curves = _with_curves(groups.for_outcome, families)
        curves = tuple(dict.fromkeys((*curves, *own_curves)))
    width = of_outcome.shape[1]
    is_logistic = families[:, None] == "logistic"
    ridge = np.where(is_logistic, _LOGISTIC_RIDGE, np.repeat([0, _ROWS_FOR_EQUAL_SLOPES], width))
    ridge[:, [0, width]] = 0
    columns = with_treatment(groups, of_outcome, range(width))
    if of_outcome is basis:
        basis = of_outcome = columns[:, :width]  # Frees the copy.
    scaled = _scaled_to_effective_size(groups, weights)
    effect = effect_of_one_model(groups, families, columns, range(width), kept, scaled, errors, ridge)
    effect = replace(effect, from_weights=propensity_influence(groups, basis, model, effect, is_capped))
    estimates = effect_estimates(groups, overlap, effect, errors, allow_for_few_rows=True)
    if not groups.plan.options.errors:
        estimates = _corrected_for_skew(groups, estimates, effect, is_logistic)
    if not explain:
        return estimates
    weighting = Weighting(np.where(kept, model.mean, propensity), overlap, weights, is_capped)
    description = Note("groups.weighted_regression", family=str(families[0]), curves=curves)
    notes = [Note("groups.separated_by_chance")] if is_separated[0] else []
    return explained(estimates, groups, weighting, effect, description, errors, notes)


def _with_curves(groups: Groups, families: Families) -> tuple[Floats, GlmFit, tuple[Note, ...]]:
    """Both models' columns, the propensity fitted to them, and the clauses that name their curves."""
    pooled(groups.design).require_enough_rows()
    basis = groups.sample.basis
    model = _propensity(groups, basis)
    if not groups.design.shaped_controls:
        return basis, model, ()
    ridge = slope_ridge(np.where(families == "logistic", _LOGISTIC_RIDGE, 0.0), basis.shape[1] + 1)
    predicted = fit_families(
        families, with_treatment(groups, basis, [0]), groups.outcome, groups.observed, ridge
    ).mean
    residuals = np.where(groups.observed, groups.outcome - predicted, 0)
    extra, curves = choose_curves(groups, groups.treated - model.mean, residuals)
    if extra is None:
        return basis, model, curves
    basis = np.concatenate([basis, standardise(extra)], axis=1)
    return basis, _propensity(groups, basis), curves


def _propensity(groups: Groups, basis: Floats, among: Floats | Mask | None = None) -> GlmFit:
    return logistic_propensity(basis, groups.treated, among, _LOGISTIC_RIDGE * groups.sample.design_effect)


def _unpenalised_if_separated(groups: Groups, basis: Floats, propensity: Floats) -> tuple[Floats, Mask]:
    """Undo the penalty where it hides that the controls fix the treatment, unless chance may explain that.

    Also returns which replications are separated, by chance or not.
    """
    treated = groups.treated
    share = treated.mean(axis=1)
    is_suspect = np.abs(treated - propensity).mean(axis=1) < _NEARLY_SEPARATED * 2 * share * (1 - share)
    suspect = np.flatnonzero(is_suspect | are_separated(treated, propensity))
    is_separated = np.zeros(len(treated), bool)
    if not len(suspect):
        return propensity, is_separated
    free = logistic_propensity(basis[suspect], treated[suspect])
    is_separated[suspect] = are_separated(treated[suspect], free.mean)
    entropy = -(share * np.log(share) + (1 - share) * np.log1p(-share))
    # The log of the number of ways to share out the treatment, against about that of the ways to separate.
    log_ways = entropy * treated.shape[1] / groups.sample.design_effect
    is_fixed = is_separated[suspect] & (log_ways[suspect] > 4 * free.rank + 2)
    propensity = propensity.copy()
    propensity[suspect[is_fixed]] = free.mean[is_fixed]
    return propensity, is_separated


def _scaled_to_effective_size(groups: Groups, weights: Floats) -> Floats:
    """Each group's weights then add up to its effective size, so that a penalty counts in rows."""
    scaled = np.zeros(weights.shape)
    for arm in (groups.treated, ~groups.treated):
        own = weights * arm
        scaled += own * (own.sum(axis=1) / np.vecdot(own, own))[:, None]
    return scaled


def _corrected_for_skew(
    groups: Groups, estimates: Estimates, effect: Linearization, is_logistic: Mask
) -> Estimates:
    """With a rare or skewed outcome, a group that has missed its large values also looks too certain.

    So, as in Wilson's (1927) interval, each end is judged by the variance that it would have if it were true.
    Skew that the outcome itself lacks comes from a few misfitted rows, and says nothing of the others.
    """
    influence = effect.influence + effect.shares if groups.uses_own_outcomes else effect.influence
    mean = groups.outcome.mean(axis=1, keepdims=True, where=groups.observed)
    own = _variance_slope(np.where(groups.observed, groups.outcome - mean, 0))
    slope = _variance_slope(effect.residuals).clip(np.minimum(own, 0), np.maximum(own, 0))
    z = critical_value(groups.plan.options.level)
    edgeworth = (2 * z**2 + 1) / 6  # How far skew moves the ends of an interval (Hall 1992).
    # The rows with the most weight may be those with the least risk, and then add little skew.
    risk = np.where(groups.observed, groups.outcome - effect.residuals, 0)
    variances = influence**2 * np.where(is_logistic, risk * (1 - risk), 1)
    # A row moves the estimated variance only by the part of its error that the fit does not absorb.
    cubes = np.vecdot(variances, influence * (1 - effect.leverage))
    total = variances.sum(axis=1)
    shift = edgeworth * slope * cubes * reciprocal(total, total > 0)
    margin = estimates.high - estimates.value
    if groups.cluster is None:
        # Few events give a noisy sandwich. Its floor is the binomial variance, with Satterthwaite's df.
        of_variance = np.vecdot(variances, (influence * (1 - 2 * risk)) ** 2)
        df = np.maximum(2 * total**2 / np.maximum(of_variance, np.finfo(float).tiny), _FEWEST_DF)
        floor = stdtrit(df, (1 + groups.plan.options.level) / 2) * np.sqrt(total)
        margin = np.where(is_logistic[:, 0], np.maximum(margin, floor), margin)
    margin = np.hypot(margin, shift)
    return replace(estimates, low=estimates.value + shift - margin, high=estimates.value + shift + margin)


def _variance_slope(deviations: Floats) -> Floats:
    """The third moment over the second: how fast the variance grows with the mean."""
    total = np.vecdot(deviations, deviations)[:, None]
    return np.asarray(np.vecdot(deviations**2 * reciprocal(total, total > 0), deviations))
