"""How much of a node's link with an equation's outcome its curve stands for.

A declared curve describes the node's edge to the graph's outcome, or else all its edges. A node may reach an
equation's outcome in other ways too, and the declaration says nothing of those.
"""

import math
from collections.abc import Collection, Mapping, Set

import networkx as nx

from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.question import longest_delay


def curve_targets(graph: Graph, node: str, outcome: str) -> set[str]:
    """What the node's curve acts on: the outcome if it is a direct cause, and otherwise all its effects."""
    effects = {e.target for e in graph.edges if e.source == node != e.target and not e.bidirected}
    return effects & {outcome} or effects


def curve_terms(graph: Graph, node: str, outcome: str) -> frozenset[Term]:
    """The periods of the node that its curve spans in the graph."""
    parents = (term for target in curve_targets(graph, node, outcome) for term in graph.parents(target))
    return frozenset(term for term in parents if term.name == node)


def otherwise_connected(graph: Graph, outcome: str, curves: Collection[str], present: Set[Term]) -> set[Term]:
    """The terms of the ``curves`` that are d-connected to the outcome by more than their curve."""
    fitted = {(node, target) for node in curves for target in curve_targets(graph, node, outcome)}
    # What follows from the outcome's past is in the echo, or is a budget's reaction.
    edges = [e for e in graph.edges if e.bidirected or (e[:2] not in fitted and e.source != outcome)]
    # No adstock is kept, as it would imply lags again. The calendar is, as one value of it fixes them all.
    nodes = dict.fromkeys(graph.nodes) | {node: graph.details(node) for node in graph.calendar_nodes}
    rest = graph.for_question(None, None).replace(edges=edges, nodes=nodes)
    return {
        term
        for term in present
        if term.name in curves and not rest.is_d_separated([term], [Term(outcome)], present - {term})
    }


def unlike_their_curve(
    graph: Graph, outcome: str, curves: Mapping[str, Set[Term]], causes: Collection[str]
) -> set[Term]:
    """The terms whose effects need not follow the curve's weights.

    Either the effect is delayed further on its way, or it is that of a control with lags but no adstock.
    """
    found: set[Term] = set()
    for node, terms in curves.items():
        targets = curve_targets(graph, node, outcome)
        if outcome not in targets and any(longest_delay(graph, each, outcome) for each in targets):
            found |= terms
        elif node not in causes and graph.details(node).adstock is None:
            found |= {term for term in terms if term.lag}
    return found


def onward_delay(graph: Graph, node: str, outcome: str, held: Collection[str]) -> float | None:
    """The longest delay after the first edge, on the node's indirect paths that avoid the ``held`` nodes.

    It is None where there is no such path, and infinite where one has a loop.
    """
    series: nx.DiGraph[str] = nx.DiGraph()
    series.add_nodes_from([node, outcome])
    for source, target, lag, bidirected in sorted(graph.edges, key=lambda edge: edge.lag):
        is_open = source == node or source not in {*held, outcome}
        if is_open and not bidirected and target != node and (source, target) != (node, outcome):
            series.add_edge(source, target, weight=0 if source == node else lag)
    between = nx.descendants(series, node) & nx.ancestors(series, outcome)
    if not between:
        return None
    paths = series.subgraph({node, *between, outcome})
    return float(nx.dag_longest_path_length(paths)) if nx.is_directed_acyclic_graph(paths) else math.inf
