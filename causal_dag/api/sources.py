"""Whatever a caller gives as a graph, as a Graph."""

import os
from typing import Protocol

from causal_dag.core.output import PathLike
from causal_dag.errors import OptionError
from causal_dag.graph.graph import Graph


class HasGraph(Protocol):
    @property
    def graph(self) -> Graph: ...


GraphSource = Graph | HasGraph | PathLike


def opened(source: GraphSource) -> Graph | HasGraph:
    """A path as the graph or model that it holds."""
    if isinstance(source, Graph) or not isinstance(source, str | os.PathLike):
        return source
    from causal_dag.files.loading import load_graph_or_model

    return load_graph_or_model(source)


def as_graph(source: GraphSource) -> Graph:
    source = opened(source)
    if isinstance(source, Graph):
        return source
    graph = getattr(source, "graph", None)
    if not isinstance(graph, Graph):
        raise OptionError(
            f"Expected a graph, a model or a path, but got a {type(source).__name__}.",
            "For another library's graph, use from_networkx or from_pgmpy.",
        )
    return graph
