"""What a graph settles of one node's curve in one equation: its parameters and its window."""

import math
from dataclasses import replace

from causal_dag.errors import GraphError
from causal_dag.fitting.curve_scope import curve_targets, curve_terms, onward_delay
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.shape_prior import StatedCurve
from causal_dag.fitting.structure import Specification, longest_edge, shortest_delay
from causal_dag.graph.details import NodeDetails
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, format_edges

_WINDOW_IN_WEEKS = 26  # It holds 94% of a carry-over that decays by 0.9 a week.


def stated_curve(graph: Graph, specification: Specification, node: str, grid: Grid) -> StatedCurve:
    outcome = specification.outcome
    _require_room_to_carry_over(graph, node, outcome)
    delay = shortest_delay(graph, node, outcome)
    max_lag = specification.curves[node]
    onward = _onward_delay(graph, specification, node)
    if max_lag is None or onward == math.inf:
        window = max(round(_WINDOW_IN_WEEKS / grid.weeks_per_period), 1) if grid.is_series else 0
        max_lag = max(window, longest_edge(graph, node, outcome), max_lag or 0)
    elif onward:
        own = max(term.lag for term in curve_terms(graph, node, outcome))
        max_lag = max(max_lag, own + int(onward))
    details = declared_curve(graph, specification, node)
    return StatedCurve(details, node in graph.channels, delay, max(max_lag, delay))


def declared_curve(graph: Graph, specification: Specification, node: str) -> NodeDetails:
    """The node's details, less the parameters that were declared of other edges than this curve's."""
    details = graph.declared_details(node)
    onward = _onward_delay(graph, specification, node)
    is_of_one_edge = graph.outcome in curve_targets(graph, node, graph.outcome or "")
    has_other_edges = onward is not None or specification.outcome != graph.outcome
    if not (onward or (is_of_one_edge and has_other_edges)):
        return details
    if onward or (details.adstock and details.adstock.decay is not None):
        details = replace(details, adstock=None, no_adstock=False)
    return replace(
        details, saturation=details.saturation and replace(details.saturation, half=None, slope=None)
    )


def _onward_delay(graph: Graph, specification: Specification, node: str) -> float | None:
    """None also where the node has slopes beside its curve, since those take in its other paths."""
    linear = specification.linear_nodes
    if node in linear:
        return None
    return onward_delay(graph, node, specification.outcome, {*linear, *specification.curves})


def _require_room_to_carry_over(graph: Graph, node: str, outcome: str) -> None:
    adstock = graph.declared_details(node).adstock
    lags = [edge.lag for edge in graph.declared_edges if edge[:2] == (node, outcome) and not edge.bidirected]
    if adstock and adstock.max_lag is None and len(lags) == 1 and lags[0]:
        window = (Edge(node, outcome, lags[0] + step) for step in range(adstock.reach + 1))
        raise GraphError(
            f"'{node}' has an adstock, but acts on '{outcome}' at lag {lags[0]} alone.",
            f"Give the whole window, as in '{format_edges(window)[0]}', or remove the adstock.",
        )
