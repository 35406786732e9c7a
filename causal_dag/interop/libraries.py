"""Graphs to and from networkx and pgmpy, and to DoWhy.

None of them has a ``<->`` that its algorithms all respect, so each becomes a latent node with two children.
The node carries ``bidirected=True``, and turns back into the edge on the way in.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import networkx as nx

from causal_dag.errors import GraphError, OptionError, import_extra
from causal_dag.files.dot.attributes import (
    PGMPY_ROLES,
    build_graph,
    graph_attributes,
    node_attributes,
    pgmpy_roles,
)
from causal_dag.files.dot.graphviz import directed
from causal_dag.files.dot.parser import Arrow, Attributes, Statements, Value
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import format_edges
from causal_dag.graph.question import Question

if TYPE_CHECKING:
    import pandas as pd

_DIRECT = "Give a DiGraph, a DAG or an ADMG, in which every edge has a direction."


def to_networkx(graph: Graph) -> "nx.DiGraph[str]":
    network: nx.DiGraph[str] = nx.DiGraph()
    network.graph.update(graph_attributes(graph))
    network.add_nodes_from((node, node_attributes(graph, node)) for node in graph.nodes)
    lags: dict[tuple[str, str], list[int]] = {}
    for source, target, lag, bidirected in graph.written_edges:
        if bidirected:
            hidden = f"U_{source}_{target}"
            while hidden in network:
                hidden += "_"
            network.add_node(hidden, latent=True, bidirected=True)
            lags[hidden, source] = [0]
            source = hidden
        lags.setdefault((source, target), []).append(lag)
    network.add_edges_from(
        (*pair, {"time_lag": tuple(each)} if any(each) else {}) for pair, each in lags.items()
    )
    return network


def from_networkx(network: Any, **overrides: Any) -> Graph:
    if not isinstance(network, nx.Graph):
        raise OptionError(f"Expected a networkx or pgmpy graph, but got a {type(network).__name__}.")
    kinds = {kind.__name__ for kind in type(network).__mro__}
    if not network.is_directed() or kinds & {"PDAG", "DynamicBayesianNetwork"}:
        raise GraphError(f"A {type(network).__name__} is not supported.", _DIRECT)
    found = Statements(_values(network.graph))
    for node, attributes in network.nodes(data=True):
        roles = pgmpy_roles(attributes["roles"]) if "roles" in attributes else {}
        found.nodes[node] = _values({**attributes, **roles})
    joined = set()
    for node, attributes in network.nodes(data=True):
        if attributes.get("bidirected") and (arrow := _bidirected(network, node)):
            joined.add(node)
            found.arrows.append(arrow)
            del found.nodes[node]
    for source, target, attributes in network.edges(data=True):
        if source not in joined:
            kind = attributes.get("type", attributes.get("edge_type"))  # As in pgmpy's ADMG.
            if kind in ("undirected", "circle"):
                raise GraphError(f"The {kind} edge from '{source}' to '{target}' is not supported.", _DIRECT)
            symbol = "<->" if kind == "bidirected" or attributes.get("bidirected") else "->"
            found.arrows.append(directed(Arrow(source, symbol, target, _values(attributes))))
    return build_graph(found, **overrides)


def to_pgmpy(graph: Graph) -> Any:
    require_plain(graph, "pgmpy")
    network = to_networkx(graph)
    dag = import_extra("pgmpy.base").DAG(list(network.edges))
    dag.graph.update(network.graph)
    for node, attributes in network.nodes(data=True):
        dag.add_node(node)
        for role, ours in PGMPY_ROLES.items():
            if attributes.pop(ours, False):
                dag.with_role(role, [node], inplace=True)
        dag.nodes[node].update(attributes)
    return dag


def to_dowhy(graph: Graph, question: Question, frame: "pd.DataFrame") -> Any:
    """``frame`` has a column for each measured node and no other, since that is how DoWhy tells them."""
    require_plain(graph, "DoWhy")
    network: nx.DiGraph[str] = nx.DiGraph()
    network.add_edges_from(to_networkx(graph).edges)
    network.add_nodes_from(graph.nodes)
    treatments = list(question.treatment_names)
    return import_extra("dowhy").CausalModel(frame, treatments, question.outcome, graph=network)


def require_plain(graph: Graph, library: str) -> None:
    """Refuse what the library would take no notice of, and so answer wrongly."""
    if graph.max_lag:
        lagged = format_edges(edge for edge in graph.edges if edge.lag)[0]
        repair = "to_networkx keeps them."
        if graph.channels:
            repair += " A channel has carry-over unless it has 'adstock: false'."
        raise GraphError(f"{library} does not support lags, as in '{lagged}'.", repair)
    if graph.selected:
        raise GraphError(f"{library} does not support selected nodes, such as '{min(graph.selected)}'.")


def require_single_columns(graph: Graph, library: str) -> None:
    if graph.column_groups:
        raise GraphError(
            f"{library} does not support a node with many columns, such as '{min(graph.column_groups)}'.",
            "Give each column a node of its own.",
        )


def _values(attributes: Mapping[str, Any]) -> Attributes:
    return {key: Value(value) for key, value in attributes.items() if value is not None}


def _bidirected(network: Any, hidden: Any) -> Arrow | None:
    """The edge that a hidden node stands for. None if it has been given other edges since."""
    ends = sorted(
        (lag, str(child), child)
        for _, child, lags in network.out_edges(hidden, data="time_lag", default=(0,))
        for lag in lags
    )
    if network.in_degree(hidden) or len(ends) != 2 or ends[0][0]:
        return None
    return Arrow(ends[0][2], "<->", ends[1][2], {"lag": Value(ends[1][0])})
