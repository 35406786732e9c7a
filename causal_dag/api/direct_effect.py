"""Which effect 'direct' is, once the table has been seen.

If the treatment and a mediator interact, the treatment's coefficient is a blend of the two natural direct
effects. 'direct' then means the pure one, as it does for a model's true effect.
"""

from collections.abc import Iterator
from dataclasses import replace

from causal_dag.api.table_estimation import estimate_arms
from causal_dag.core.notes import Note
from causal_dag.errors import CausalDagError, LimitError
from causal_dag.estimators.fitting import fit_batch
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.result import Estimate
from causal_dag.estimators.sequential.choice import with_g_method
from causal_dag.graph.notation import Term
from causal_dag.graph.options import NameList
from causal_dag.graph.question import mediators_between
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.reading import OpenTable

_FALSE_ALARMS = 0.01  # A judgement. One costs only precision, since the mediation formula holds either way.


def with_interaction_allowed(fit: Estimate, table: OpenTable, arm: str) -> Estimate:
    """The natural direct effect in place of a default fit's coefficient, if the table calls for it."""
    plan = fit.plan
    is_default = plan.question.effect == "direct" and plan.method == "auto" and plan.valid
    if not is_default or fit.response or fit.dataset.period is not None or not _shows_interaction(fit):
        return fit
    try:
        natural = estimate_arms(plan.graph, table, _for_mediation_formula(plan))[arm]
    except CausalDagError:
        return replace(fit, coded_notes=(Note("estimates.blended_direct_effect"), *fit.coded_notes))
    note = Note("graphs.direct_is_natural", question=plan.question)
    return replace(natural, coded_notes=(note, *natural.coded_notes))


def _for_mediation_formula(plan: Plan) -> EstimateOptions:
    """It finds the mediators itself, so they leave the user's controls."""
    given = plan.options
    mediators = mediators_between(plan.graph, plan.question)

    def without_mediators(names: NameList) -> NameList:
        return tuple(term for term in plan.graph.terms(names) if term.name not in mediators)

    options = replace(
        given,
        effect="natural_direct",
        adjust=None if given.adjust is None else without_mediators(given.adjust),
        include=without_mediators(given.include),
        allow_biased=False,
    )
    return with_g_method(plan.graph, options)


def _shows_interaction(fit: Estimate) -> bool:
    """Each product joins the regression in turn, and is tested with Bonferroni's correction."""
    products = list(_products(fit))
    if not products:
        return False
    plan = fit.plan
    key = f"{plan.question.treatment_names} times a mediator"
    of_product = replace(
        plan,
        method="regression",
        options=replace(plan.options, level=1 - _FALSE_ALARMS / len(products)),
        question=replace(plan.question, treatment=(Term(key),)),
        controls=(*plan.controls, *plan.question.treatment),
        estimand="ate",
        is_binary=False,
    )
    for product in products:
        dataset = replace(fit.dataset, columns={**fit.dataset.columns, key: product})
        try:
            low, high = fit_batch(of_product, dataset).first().interval
        except LimitError:  # The default method takes more labels than a regression can.
            return False
        if low > 0 or high < 0:
            return True
    return False


def _products(fit: Estimate) -> Iterator[Floats]:
    """Of each treatment with each mediator that was held fixed, or with each of its labels."""
    data = fit.dataset
    question = fit.plan.question
    held = mediators_between(fit.plan.graph, question).intersection(fit.plan.variables)
    for key in (key for node in sorted(held) for key in data.keys_of(node)):
        values = data.columns[key]
        indicators = [1.0 * (values == position) for position in range(1, len(data.levels.get(key, ())))]
        for mediator in indicators or [values]:
            for name in question.treatment_names:
                treatment = data.columns[name]
                yield (treatment - treatment.mean()) * (mediator - mediator.mean())
