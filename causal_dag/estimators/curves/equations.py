"""The one equation that answers a plan with its own controls."""

from collections.abc import Collection
from functools import lru_cache

from causal_dag.estimators.curves.terms import targets, usable_curves
from causal_dag.estimators.planning import Plan
from causal_dag.fitting.feedback import loop_through, own_lags
from causal_dag.fitting.structure import Specification, is_in_every_baseline, stated_max_lag
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.question import longest_delay


@lru_cache(maxsize=256)
def own_equation(plan: Plan) -> Specification:
    """The outcome on the treatment and the plan's controls. The added lags are shrunk."""
    graph = plan.graph
    question = plan.question
    outcome = question.outcome
    curves = usable_curves(plan)
    curved = {term for terms in curves.values() for term in terms}
    linear = ({*question.treatment, *plan.controls} - curved) | _otherwise_connected(plan, curved)
    echo = _echo(plan)
    controls = sorted(
        term for term in linear - {*question.treatment, *echo} if not is_in_every_baseline(graph, term.name)
    )
    return Specification(
        outcome=outcome,
        causes=question.treatment_names,
        curves={name: _max_lag(graph, name, outcome, terms) for name, terms in curves.items()},
        linear_causes=(*sorted(linear & {*question.treatment}), *echo),
        confounders=tuple(term for term in controls if not term.lag),
        lagged_confounders=tuple(term for term in controls if term.lag),
        # Noise that persists stands for the outcome's lag, which has taken up part of a carried-over effect.
        other_controls=tuple(term for term in plan.added_lags if term.name not in {outcome, *curves}),
    )


def _max_lag(graph: Graph, name: str, outcome: str, terms: Collection[Term]) -> int | None:
    is_open = name in graph.open_ended and stated_max_lag(graph, name, outcome) is None
    return None if is_open else max(term.lag for term in terms)


def _echo(plan: Plan) -> tuple[Term, ...]:
    """The lags at which the outcome feeds on itself. A direct effect holds those fixed."""
    question = plan.question
    if question.effect == "direct":
        return ()
    loop = loop_through(plan.graph, question.outcome, {*question.treatment_names, *plan.graph.channels})
    return own_lags(plan.graph, question.outcome, loop)


def _otherwise_connected(plan: Plan, curved: set[Term]) -> set[Term]:
    """The terms that are d-connected to the outcome by more than their curve, and so need a slope too.

    An invalid set leaves such paths open on purpose.
    """
    graph = plan.graph
    outcome = plan.question.outcome
    curves = usable_curves(plan)
    fitted = {(name, to) for name in curves for to in targets(plan, name)}
    # What follows from the outcome's past is in the echo, or is a budget's reaction.
    edges = [e for e in graph.edges if e.bidirected or (e[:2] not in fitted and e.source != outcome)]
    # No adstock is kept, as it would imply lags again. The calendar is, as one value of it fixes them all.
    nodes = dict.fromkeys(graph.nodes) | {node: graph.details(node) for node in graph.calendar_nodes}
    rest = graph.for_question(None, None).replace(edges=edges, nodes=nodes)
    present = {*plan.question.treatment, *plan.controls, *curved}
    connected = {
        term
        for term in curved
        if plan.valid and not rest.is_d_separated([term], [Term(outcome)], present - {term})
    }
    for name, terms in curves.items():
        acts_on = targets(plan, name)
        if outcome not in acts_on and any(longest_delay(graph, node, outcome) for node in acts_on):
            connected |= terms
    return connected
