"""How a graph's loops enter its equations.

A node that feeds on its own past gets its earlier values as linear causes, so an effect on it echoes on. A
loop through other nodes is put in its reduced form: they are left out, and the node's own lags stand for
them. Edges from the outcome's past to budgets are set aside. A likelihood that is taken in time order
conditions on that past (Pearl and Robins 1995), provided that its noise remembers as far back as the budgets
do. Returns are for budgets that do not react.
"""

from collections.abc import Collection

import networkx as nx

from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.summary_graph import summary_graph

# A judgement. A loop with a further loop inside it has no last lag, and is followed at least this far.
_SHORTEST_ECHO = 4


def loop_through(graph: Graph, node: str, held: Collection[str]) -> set[str]:
    """The node, and those by which it acts on itself while the ``held`` ones do not react."""
    series = summary_graph(graph)
    series.remove_nodes_from({*held} - {node})
    return {node} | (nx.descendants(series, node) & nx.ancestors(series, node))


def own_lags(graph: Graph, node: str, loop: Collection[str]) -> tuple[Term, ...]:
    """The delays after which a change in the node first comes back to it, through the nodes of ``loop``."""
    edges = [e for e in graph.edges if not e.bidirected and e.source in loop and e.target in loop]
    longest = {e[:2]: e.lag for e in sorted(edges, key=lambda e: e.lag)}
    limit = max(sum(longest.values()), _SHORTEST_ECHO)
    reached = [Term(node)]
    for name, delay in reached:
        if name != node or not delay:
            onward = {Term(e.target, delay + e.lag) for e in edges if e.source == name}
            reached += [term for term in onward - {*reached} if term.lag <= limit]
    return tuple(sorted(term for term in reached if term.name == node and term.lag))


def feedback_lag(graph: Graph, node: str, causes: Collection[str]) -> int:
    """How far back the node's causes read its past, at least one period. It is 0 where none reads it."""
    edges = sorted((e for e in graph.declared_edges if not e.bidirected), key=lambda e: e.lag)
    if not causes or all(e.source != node for e in edges):
        return 0
    backwards: nx.DiGraph[str] = nx.DiGraph()
    backwards.add_nodes_from(causes)
    backwards.add_weighted_edges_from((e.target, e.source, e.lag) for e in edges if e.source != node)
    delays = nx.multi_source_dijkstra_path_length(backwards, {*causes})
    lags = (e.lag + int(delays[e.target]) for e in edges if e.source == node and e.target in delays)
    return max((max(lag, 1) for lag in lags), default=0)


def without_feedback(graph: Graph) -> Graph:
    """With no edge from the outcome to itself or to any of its causes."""
    outcome = graph.outcome or ""
    return without_edges(graph, outcome, {outcome, *nx.ancestors(summary_graph(graph), outcome)})


def with_fixed_budgets(graph: Graph, treatments: Collection[str] = ()) -> Graph:
    """The graph along which an effect passes: the outcome echoes, but moves no channel or treatment."""
    outcome = graph.outcome or ""
    budgets = nx.ancestors(summary_graph(graph), outcome) - loop_through(
        graph, outcome, {*graph.channels, *treatments}
    )
    return without_edges(graph, outcome, budgets)


def without_edges(graph: Graph, source: str, targets: Collection[str]) -> Graph:
    edges = [e for e in graph.declared_edges if e.bidirected or e.source != source or e.target not in targets]
    return graph if len(edges) == len(graph.declared_edges) else graph.replace(edges=edges)
