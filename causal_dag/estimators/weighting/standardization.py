"""Standardization: a GLM's predictions with the treatment on and off, averaged (Robins 1986).

    estimate = mean(m(1, x) - m(0, x))

over the target population. By default each group has a GLM of its own. `averaging` has the array shapes.
"""

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups.sample import Groups, fit_groups
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.terms import named_control
from causal_dag.estimators.weighting.averaging import (
    asked_family,
    effect_of_one_model,
    effect_of_two_models,
    with_treatment,
)
from causal_dag.estimators.weighting.inference import (
    Linearization,
    Weighting,
    chosen_errors,
    effect_estimates,
    explained,
)
from causal_dag.graph.notation import Term
from causal_dag.learning.outcome import Families, choose_families
from causal_dag.learning.overlap import require_overlap
from causal_dag.learning.propensity import fit_propensity
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_groups(plan, dataset, lambda groups: _fit(groups, explain))


def _fit(groups: Groups, explain: bool) -> Estimates:
    for term in groups.high_cardinality:
        raise DataError(
            f"'{term.name}' has {len(groups.labels(term)):,} labels, too many for a GLM.",
            f"Use {flag('method', 'aipw')} or the default method, or group the labels.",
        )
    errors = chosen_errors(groups, "hc3")
    modifiers = _effect_modifiers(groups)
    propensity = fit_propensity(groups.sample, groups.propensity_model)
    overlap = require_overlap(groups.sample, propensity)
    kept = overlap.kept
    basis = groups.sample.basis
    seen = kept & groups.observed
    arms = [seen & groups.treated, seen & ~groups.treated]
    varying = [0]
    if modifiers is not None:
        positions = range(1, basis.shape[1])
        varying += [place for term in modifiers for place in positions[groups.spans[term]]]
        basis = with_treatment(groups, basis, varying)
        arms = [seen]

    def average(families: Families) -> Linearization:
        if modifiers is None:
            return effect_of_two_models(groups, families, basis, kept, errors)
        return effect_of_one_model(
            groups, families, basis, varying, kept, groups.outcome_weights(kept), errors
        )

    families = choose_families(basis, groups.outcome, arms, asked_family(groups))
    effect = average(families)
    estimates = effect_estimates(groups, overlap, effect, errors)
    if not explain:
        return estimates
    # A linear fit is a difference of weighted means too (Chattopadhyay and Zubizarreta 2023).
    linear = effect if families[0] == "linear" else average(np.array(["linear"]))
    own = linear.shares if groups.uses_own_outcomes else 0
    weighting = Weighting(
        propensity, overlap, np.where(groups.treated, linear.influence + own, -linear.influence)
    )
    names = None if modifiers is None else tuple(sorted(term.name for term in modifiers))
    description = Note("groups.standardization", family=str(families[0]), modifiers=names)
    notes = [Note("groups.implied_weights")] if groups.width else []
    return explained(estimates, groups, weighting, effect, description, errors, notes)


def _effect_modifiers(groups: Groups) -> list[Term] | None:
    """The controls along which the effect may vary. None for all, by a model for each group."""
    given = groups.plan.options.interactions
    if given is None:
        return None
    names = groups.plan.graph.names(given, "control")
    named = {named_control(groups.design, name, "interactions") for name in names}
    return [term for term in groups.design.controls if term in named]
