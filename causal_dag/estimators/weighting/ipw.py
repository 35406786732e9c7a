"""Inverse propensity weighting: the difference of two weighted means (Hájek 1971)."""

import numpy as np

from causal_dag.errors import OptionError
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups.nuisance import (
    fold_count,
    is_plain,
    learner_of,
    learner_words,
    propensity,
)
from causal_dag.estimators.groups.overlap import Overlap, find_overlap
from causal_dag.estimators.groups.sample import Groups, fit_groups
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.weighting.variance import (
    Effect,
    chosen_errors,
    finish,
    leverage_starts,
    spread_of_effect,
)
from causal_dag.learning.weighted_glm import LINEAR, fit_weighted
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_groups(plan, dataset, lambda groups: _fit(groups, explain), batched=True)


def _fit(groups: Groups, explain: bool) -> Estimates:
    errors = chosen_errors(groups, "hc0")
    chance, overlap, weights, notes = weigh(groups)
    columns = np.stack([np.ones_like(weights), groups.treated], axis=1)
    means = fit_weighted(LINEAR, columns, groups.outcome, weights)
    pull = means.pull(columns, np.array([0.0, 1.0]))
    leverage = means.leverage(columns, pull, leverage_starts(groups, errors))
    none = np.zeros_like(pull)
    effect = Effect(means.coefficients[:, 1], pull, groups.outcome - means.mean, leverage, none, none, 2)
    words = f"inverse propensity weights from {learner_words(groups, 'propensity')}", errors
    spread = spread_of_effect(groups, effect, errors)
    return finish(groups, overlap, effect, spread, explain, (weights, chance), words, notes)


def weigh(groups: Groups) -> tuple[Floats, Overlap, Floats, list[str]]:
    """The propensity, the overlap, the weights, and a note on any that were capped."""
    require_cross_fitting(groups, "propensity")
    chance = propensity(groups)
    overlap = find_overlap(groups, chance)
    if is_plain(groups, "propensity"):
        if overlap.is_poor.any():  # The rows that had no look-alikes may have bent the fit.
            chance = np.where(
                overlap.is_poor[:, None] & overlap.kept, propensity(groups, overlap.kept), chance
            )
        return chance, overlap, inverse_weights(groups, chance, overlap.kept), []
    weights, is_capped = capped_weights(groups, chance, overlap.kept)
    return chance, overlap, weights, capping_notes(is_capped)


def require_cross_fitting(groups: Groups, model: str) -> None:
    if (learner := learner_of(groups, model)) != "linear" and fold_count(groups, learner) == 1:
        raise OptionError(
            "A flexible learner that predicts its own rows fits their noise, which biases the estimate.",
            "Give --folds 2 or more.",
        )


def inverse_weights(groups: Groups, chance: Floats, kept: Mask) -> Floats:
    own = np.where(groups.treated, chance, 1 - chance)
    return np.where(kept, (chance if groups.plan.estimand == "att" else 1) / own, 0)


def capped_weights(groups: Groups, chance: Floats, kept: Mask) -> tuple[Floats, Mask]:
    """The weights, and which of them met a cap that rises with the size of the group.

    It is that of Gruber and others (2022), restated as a row's share of the target, so that it suits a rare
    group and the effect among the treated too.
    """
    treated, untreated = (
        (kept & arm).sum(axis=1, keepdims=True) for arm in (groups.treated, ~groups.treated)
    )
    target = treated + untreated * (groups.plan.estimand != "att")
    caps = []
    for rows in (treated, untreated):
        size = 2.0 * np.minimum(rows, target)
        caps.append(target * np.maximum(np.log(size) / (5 * np.sqrt(size)), 4 / size))
    weights = inverse_weights(groups, chance, kept)
    cap = np.where(groups.treated, *caps)
    return np.minimum(weights, cap), weights > cap


def capping_notes(is_capped: Mask) -> list[str]:
    if not (count := int(is_capped[0].sum())):
        return []
    return [
        f"Capped the {f'{count:,} largest weights' if count > 1 else 'largest weight'}, to steady the fit."
    ]
