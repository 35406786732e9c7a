"""Standardization: a GLM's predictions with the treatment on and off, averaged (Robins 1986)."""

import numpy as np

from causal_dag.core.words import listing
from causal_dag.errors import DataError
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups.nuisance import propensity, working_columns
from causal_dag.estimators.groups.outcome_models import LINEAR, WORDS, choose_families
from causal_dag.estimators.groups.overlap import find_overlap
from causal_dag.estimators.groups.sample import Groups, fit_groups
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.terms import named_control
from causal_dag.estimators.weighting.averaging import (
    effect_of_one_model,
    effect_of_two_models,
    with_treatment,
)
from causal_dag.estimators.weighting.variance import Effect, chosen_errors, finish, spread_of_effect
from causal_dag.learning.weighted_glm import standardised
from causal_dag.numerics.arrays import Integers
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_groups(plan, dataset, lambda groups: _fit(groups, explain), batched=True)


def _fit(groups: Groups, explain: bool) -> Estimates:
    for term in groups.wide:
        raise DataError(
            f"'{term.name}' has {len(groups.chunk.levels[term.name]):,} labels, too many for a GLM.",
            "Use --method aipw or the default method, or group the labels.",
        )
    errors = chosen_errors(groups, "hc3")
    names = groups.plan.options.interactions
    along = {
        named_control(groups.design, n, "--interactions") for n in groups.plan.graph.names(names, "control")
    }
    overlap = find_overlap(groups, chance := propensity(groups))
    basis = standardised(working_columns(groups))
    kept = overlap.kept
    varying = [0, *(place for place, (term, _) in enumerate(groups.sources, 1) if term in along)]
    if names is None:
        families = choose_families(groups, basis, (kept & groups.treated, kept & ~groups.treated))
        shape = "for each group"
    else:
        basis = with_treatment(groups, basis, varying)
        families = choose_families(groups, basis, [kept])
        shape = f"in which the effect varies with {listing(sorted(term.name for term in along))}"
        shape = shape if along else "with one coefficient for the treatment"

    def average(families: Integers) -> Effect:
        if names is None:
            return effect_of_two_models(groups, families, basis, kept, errors)
        return effect_of_one_model(groups, families, basis, varying, kept, errors)

    effect = straight = average(families)
    if explain and families[0] != LINEAR:
        straight = average(np.array([LINEAR]))
    # A linear fit is a difference of weighted means too (Chattopadhyay and Zubizarreta 2023).
    own = straight.shares if groups.plan.estimand == "att" else 0
    weights = np.where(groups.treated, straight.pull + own, -straight.pull)
    note = "The balance and weights are those that a linear fit implies. Some weights may be negative."
    words = f"a {WORDS[families[0]]} regression {shape}, averaged over rows", errors
    spread = spread_of_effect(groups, effect, errors)
    return finish(
        groups, overlap, effect, spread, explain, (weights, chance), words, [note] * bool(groups.names)
    )
