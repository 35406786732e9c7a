"""The summary graph of a graph with lags: one node for each series, and no lags."""

from causal_dag.graph.dag import Dag
from causal_dag.graph.graph import Graph


def summary_dag(graph: Graph) -> Dag:
    """Its nodes are the graph's positions. Feedback leaves cycles, which ancestors and descendants allow."""
    causes = ({name for name, _ in graph.parents(node)} - {node} for node in graph.nodes)
    return Dag([sorted(graph.positions[name] for name in names) for names in causes])
