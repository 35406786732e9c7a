"""`auto` for two groups: a regression weighted by the inverse propensity, averaged over the rows.

Like AIPW it is right if either model is, and it suffers less from large weights (Kang and Schafer 2007).
Both models get the curves that the data call for. Weak penalties keep them finite in small tables.
"""

from dataclasses import replace

import numpy as np

from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups.nuisance import is_plain, working_columns
from causal_dag.estimators.groups.outcome_models import LINEAR, LOGISTIC, WORDS, fit_families
from causal_dag.estimators.groups.overlap import are_apart, find_overlap, rows_per_draw
from causal_dag.estimators.groups.sample import Groups, fit_groups, require_both_groups
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.weighting.aipw import fit_augmented
from causal_dag.estimators.weighting.averaging import effect_of_one_model, with_treatment
from causal_dag.estimators.weighting.ipw import capped_weights, capping_notes
from causal_dag.estimators.weighting.shapes import pooled, shape_columns
from causal_dag.estimators.weighting.variance import Effect, chosen_errors, finish, spread_of_effect
from causal_dag.learning.glm import FAMILIES
from causal_dag.learning.weighted_glm import WeightedFit, fit_weighted, standardised
from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal
from causal_dag.tables.dataset import Dataset

_LOGISTIC_RIDGE = 1.0  # A prior deviation of 1 in the logit, for each deviation of a column.
_ROWS_FOR_EQUAL_SLOPES = 1.0  # The groups' slopes are drawn together as if by so many more rows.
_NEARLY_APART = 0.6  # The mean miss of the propensity, over that of the treated share alone.
_LEAN = (2 * 1.96**2 + 1) / 6  # How far skew moves the ends of a 95% interval (Hall 1992).


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_groups(plan, dataset, lambda groups: _fit(groups, explain), batched=True)


def _fit(groups: Groups, explain: bool) -> Estimates:
    if not all([is_plain(groups, "propensity"), is_plain(groups, "outcome")]):
        return fit_augmented(groups, explain, "hc3")
    errors = chosen_errors(groups, "hc3")
    if explain:
        require_both_groups(groups)
    is_binary = ((groups.outcome == 0) | (groups.outcome == 1)).all(axis=1)
    families = np.where(is_binary, LOGISTIC, LINEAR)
    basis, model, shape = _shaped(groups, families)
    chance, notes = _sharpened(groups, basis, model.mean)
    overlap = find_overlap(groups, chance)
    if (overlap.kept.any(axis=1) & ~overlap.kept.all(axis=1)).any():
        model = _propensity(groups, basis, overlap.kept)
    weights, is_capped = capped_weights(groups, model.mean, overlap.kept)
    width = basis.shape[1]
    ridge = np.where(is_binary[:, None], _LOGISTIC_RIDGE, np.repeat([0, _ROWS_FOR_EQUAL_SLOPES], width))
    ridge[:, [0, width]] = 0
    columns = with_treatment(groups, basis, range(width))
    basis = columns[:, :width]
    effect = effect_of_one_model(
        groups, families, columns, range(width), _as_rows(groups, weights), errors, ridge
    )
    effect = replace(effect, extra=_from_propensity(groups, basis, model, effect, is_capped))
    description = f"doubly robust: {WORDS[families[0]]} regression weighted by the inverse propensity{shape}"
    estimates = finish(
        groups,
        overlap,
        effect,
        spread_of_effect(groups, effect, errors, few_rows=True),
        explain,
        (weights, np.where(overlap.kept, model.mean, chance)),
        (description, errors),
        [*notes, *capping_notes(is_capped)],
    )
    return estimates if groups.plan.options.errors else _leaning(groups, estimates, effect)


def _shaped(groups: Groups, families: Integers) -> tuple[Floats, WeightedFit, str]:
    """Both models' columns, the propensity fitted to them, and a clause that names their curves."""
    pooled(groups.design).require_enough_rows()
    basis = standardised(working_columns(groups))
    everyone = np.ones_like(groups.treated)
    model = _propensity(groups, basis, everyone)
    if not groups.design.shaped_controls:
        return basis, model, ""
    ridge = _LOGISTIC_RIDGE * (families == LOGISTIC)[:, None] * (np.arange(basis.shape[1] + 1) > 0)
    predicted = fit_families(
        families, with_treatment(groups, basis, [0]), groups.outcome, everyone, ridge
    ).mean
    extra, words = shape_columns(groups, groups.treated - model.mean, groups.outcome - predicted)
    if extra is None:
        return basis, model, words
    basis = np.concatenate([basis, standardised(extra)[:, 1:]], axis=1)
    return basis, _propensity(groups, basis, everyone), words


def _propensity(groups: Groups, basis: Floats, among: Mask) -> WeightedFit:
    ridge = _LOGISTIC_RIDGE * rows_per_draw(groups)[:, None] * (np.arange(basis.shape[1]) > 0)
    return fit_weighted(FAMILIES["logistic"], basis, groups.treated.astype(float), among, ridge)


def _sharpened(groups: Groups, basis: Floats, chance: Floats) -> tuple[Floats, list[str]]:
    """Undo the penalty where it hides that the controls fix the treatment, unless chance may explain that."""
    treated = groups.treated
    usual = groups.treated.mean(axis=1)
    suspect = np.flatnonzero(np.abs(treated - chance).mean(axis=1) < _NEARLY_APART * 2 * usual * (1 - usual))
    suspect = np.union1d(suspect, np.flatnonzero(are_apart(treated, chance)))
    if not len(suspect):
        return chance, []
    free = fit_weighted(FAMILIES["logistic"], basis[suspect], treated[suspect].astype(float), np.ones(1))
    surprise = (
        -(usual * np.log(usual) + (1 - usual) * np.log1p(-usual)) * treated.shape[1] / rows_per_draw(groups)
    )
    is_apart = are_apart(treated[suspect], free.mean)
    # The log of the number of ways to share out the treatment, against about that of the ways to separate.
    is_fixed = is_apart & (surprise[suspect] > 4 * free.rank + 2)
    chance = chance.copy()
    chance[suspect[is_fixed]] = free.mean[is_fixed]
    note = (
        "The controls separate the treated rows from the untreated ones. With so few rows that may be "
        "chance, but the estimate is an extrapolation by the model of the outcome."
    )
    return chance, [note] * bool(is_apart[0])


def _as_rows(groups: Groups, weights: Floats) -> Floats:
    """Each group's weights add up to its effective size, so that a penalty counts in rows."""
    treated = weights * groups.treated
    untreated = weights * ~groups.treated
    return sum(
        (arm * (arm.sum(axis=1) / np.vecdot(arm, arm))[:, None] for arm in (treated, untreated)), np.zeros(())
    )


def _from_propensity(
    groups: Groups, basis: Floats, model: WeightedFit, effect: Effect, capped: Mask
) -> Floats:
    """Fitted weights balance by design what the outcome's model missed, so that part is no error."""
    surprise = groups.treated - model.mean
    steepness = ~groups.treated if groups.plan.estimand == "att" else -surprise
    gradient = np.matvec(basis, effect.pull * effect.residuals * steepness * ~capped)
    return model.pull(basis, gradient) * surprise


def _leaning(groups: Groups, estimates: Estimates, effect: Effect) -> Estimates:
    """With a rare or skewed outcome, a group that has missed its large values also looks too certain.

    So, as in Wilson's (1927) interval, each end is judged by the variance that it would have if it were true.
    Skew that the outcome itself lacks comes from a few misfitted rows, and says nothing of the others.
    """
    pull = effect.pull + effect.shares * (groups.plan.estimand == "att")
    own = _variance_slope(groups.outcome - groups.outcome.mean(axis=1, keepdims=True))
    slope = _variance_slope(effect.residuals).clip(np.minimum(own, 0), np.maximum(own, 0))
    # A row moves the estimated variance only by the part of its error that the fit does not absorb.
    shift = _LEAN * slope * np.vecdot(pull**2, pull * (1 - effect.leverage)) / np.vecdot(pull, pull)
    margin = np.hypot(estimates.high - estimates.value, shift)
    return replace(estimates, low=estimates.value + shift - margin, high=estimates.value + shift + margin)


def _variance_slope(deviations: Floats) -> Floats:
    """The third moment over the second: how fast the variance grows with the mean."""
    total = np.vecdot(deviations, deviations)[:, None]
    return np.asarray(np.vecdot(deviations**2 * reciprocal(total, total > 0), deviations))
