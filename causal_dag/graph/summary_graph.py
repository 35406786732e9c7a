"""The summary graph of a graph with lags: one node for each series, no lags, and no edge to a node itself."""

from typing import TYPE_CHECKING

from causal_dag.graph.dag import Dag
from causal_dag.graph.graph import Graph

if TYPE_CHECKING:
    import networkx as nx


def summary_dag(graph: Graph) -> Dag:
    """Its nodes are the graph's positions. Feedback leaves cycles, which ancestors and descendants allow."""
    causes = ({name for name, _ in graph.parents(node)} - {node} for node in graph.nodes)
    return Dag([sorted(graph.positions[name] for name in names) for names in causes])


def summary_graph(graph: Graph) -> "nx.DiGraph[str]":
    """`summary_dag` with the nodes' names, for networkx's algorithms."""
    import networkx as nx  # It is slow to load, and a drawing does not need it.

    series: nx.DiGraph[str] = nx.DiGraph()
    series.add_nodes_from(graph.nodes)
    for node, children in zip(graph.nodes, summary_dag(graph).children, strict=True):
        series.add_edges_from((node, graph.nodes[child]) for child in children)
    return series
