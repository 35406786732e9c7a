"""The fit of a graph with no channels is shown as the effect of that graph's treatments."""

from dataclasses import replace
from typing import Any

from causal_dag.core.spelling import flag
from causal_dag.errors import CausalDagError
from causal_dag.estimators.sequential.result import GraphFit
from causal_dag.reporting.estimates import estimate
from causal_dag.reporting.render.report import Report


def report(fitted: GraphFit) -> Report:
    try:
        shown = estimate.report(fitted.estimate)
    except CausalDagError as error:  # Other interventions may still have an answer.
        shown = Report(str(error), [], [])
    return replace(shown, notes=[*shown.notes, _how_to_ask()])


def page(fitted: GraphFit) -> Report:
    return estimate.page(fitted.estimate)


def fields(fitted: GraphFit) -> dict[str, Any]:
    return estimate.fields(fitted.estimate)


def _how_to_ask() -> str:
    return (
        "The graph has no channels, so there are no returns. For other interventions, call effect() in "
        f"Python, or give 'estimate' a {flag('scenario')}."
    )
