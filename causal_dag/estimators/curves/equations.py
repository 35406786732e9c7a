"""The one equation that answers a plan with its own controls."""

from collections.abc import Collection
from functools import lru_cache

from causal_dag.estimators.curves.terms import usable_curves
from causal_dag.estimators.planning import Plan
from causal_dag.fitting.curve_scope import otherwise_connected, unlike_their_curve
from causal_dag.fitting.feedback import loop_through, own_lags
from causal_dag.fitting.structure import Specification, is_in_every_baseline, stated_max_lag
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term


@lru_cache(maxsize=256)
def own_equation(plan: Plan) -> Specification:
    """The outcome on the treatment and the plan's controls. The added lags are shrunk."""
    graph = plan.graph
    question = plan.question
    outcome = question.outcome
    curves = usable_curves(plan)
    curved = {term for terms in curves.values() for term in terms}
    linear = ({*question.treatment, *plan.controls} - curved) | _with_a_slope_too(plan, curved)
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


def _with_a_slope_too(plan: Plan, curved: set[Term]) -> set[Term]:
    """An invalid set leaves other paths open on purpose, so those get no slope."""
    question = plan.question
    curves = usable_curves(plan)
    terms = unlike_their_curve(plan.graph, question.outcome, curves, question.treatment_names)
    if plan.valid:
        present = {*question.treatment, *plan.controls, *curved}
        terms |= otherwise_connected(plan.graph, question.outcome, curves, present)
    return terms
