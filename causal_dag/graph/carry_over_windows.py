"""A graph with the lags that a fit allowed, which is what its page draws."""

from collections.abc import Mapping
from dataclasses import replace

from causal_dag.core.limits import MAX_LAG
from causal_dag.graph.graph import Graph


def with_windows(graph: Graph, windows: Mapping[tuple[str, str], int]) -> Graph:
    """A graph alone gives an undeclared carry-over a default length, and a fit gives it its own.

    ``windows`` has the last lag of each fitted curve, by its cause and its effect.
    """
    implied = {edge[:2] for edge in {*graph.edges} - {*graph.declared_edges}}
    edges = {*graph.declared_edges}
    for edge in (each for each in graph.declared_edges if not each.bidirected):
        last = windows.get(edge[:2])
        if last is None and edge[:2] in implied:
            # Its target has no equation, so the curve in the outcome's equation stands for it.
            stated = max(each.lag for each in graph.edges if each[:2] == edge[:2])
            last = windows.get((edge.source, graph.outcome or ""), stated)
        edges |= {edge._replace(lag=lag) for lag in range(edge.lag, min(last or 0, MAX_LAG) + 1)}
    plain = graph.for_question(graph.channels, graph.outcome)
    nodes = {node: replace(plain.details(node), adstock=None) for node in graph.nodes}
    return plain.replace(edges=sorted(edges), nodes=nodes)


def with_carry_over_on_every_edge(graph: Graph) -> Graph:
    """A graph stretches a channel's edge to the outcome alone, and a fit stretches its others too."""
    edges = [edge for edge in graph.declared_edges if edge.source != edge.target and not edge.bidirected]
    stated = {edge[:2] for edge in edges if edge.lag and edge.source not in graph.learnt_carry_over}
    windows = {
        edge[:2]: adstock.reach
        for edge in edges
        if edge[:2] not in stated and (adstock := graph.details(edge.source).adstock)
    }
    return with_windows(graph, windows)
