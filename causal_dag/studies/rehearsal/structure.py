"""The graph that the model is fitted on. Among measured nodes it implies what the user's graph does."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from causal_dag.errors import GraphError
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, Term
from causal_dag.graph.question import Question
from causal_dag.simulation.clock import Clock
from causal_dag.simulation.structure import unused_name
from causal_dag.tables.dataset import Dataset

# For each latent node that is fitted: its measured children, in causal order, each with the lag of its link.
Factors = dict[str, dict[str, int]]


def require_unselected(graph: Graph) -> None:
    for node in sorted(graph.selected):
        raise GraphError(
            f"The table holds only the rows selected by '{node}', so it says nothing of the others.",
            "Write a model by hand and use 'study', or remove 'selected' to rehearse within those rows.",
        )


def without_money(graph: Graph, question: Question) -> Graph:
    """A model has no columns of spend, value or size. It keeps its channels, and so their curves' priors."""
    if not graph.channels:
        return graph.for_question(question.treatment_names, question.outcome)
    nodes = {node: replace(graph.declared_details(node).without_spend(), value=None) for node in graph.nodes}
    return graph.replace(size=None, nodes=nodes)


def working_graph(graph: Graph, dataset: Dataset) -> tuple[Graph, Factors]:
    """Each ``<->`` becomes a latent node, and each path through latent nodes gets an edge of its own."""
    graph = _with_axes(_with_named_causes(graph), dataset)
    shortcuts = [
        Edge(source, node, lag)
        for node in graph.nodes
        if node not in graph.latent
        for source, lag in _through_latents(graph, node)
    ]
    factors = _factors(graph, shortcuts, dataset.columns.keys() - dataset.levels.keys())
    kept = {edge for edge in shortcuts if edge.source not in graph.latent or edge.source in factors}
    nodes = {node: graph.declared_details(node) for node in graph.nodes}
    nodes |= {node: replace(nodes[node], type="category") for node in dataset.levels}
    return graph.replace(edges=[*graph.written_edges, *(kept - {*graph.edges})], nodes=nodes), factors


def _with_named_causes(graph: Graph) -> Graph:
    edges = [edge for edge in graph.written_edges if not edge.bidirected]
    latent = set(graph.latent)
    for source, target, lag, _ in (edge for edge in graph.edges if edge.bidirected):
        cause = unused_name(f"cause_of_{source}_and_{target}", {*graph.nodes, *latent})
        latent.add(cause)
        edges += [Edge(cause, source), Edge(cause, target, lag)]
    return graph.replace(edges=edges, latent=sorted(latent))


def _with_axes(graph: Graph, dataset: Dataset) -> Graph:
    """A model reads the length of its periods from the name of its time column."""
    as_nodes = (
        node
        for node, labels in sorted(dataset.levels.items())
        if labels == dataset.unit_labels and (dataset.columns[node] == dataset.unit).all()
    )
    unit = next(as_nodes, dataset.unit_column) if len(dataset.unit_labels) > 1 else None
    if dataset.period is None:
        return graph.replace(time=None, unit=unit)
    dated = dataset.spacing in ("day", "week", "month", "quarter")
    spacing = str(dataset.spacing) if dated else "period"
    named = graph.replace(time=dataset.time_column, unit=unit)
    if named.time not in (None, *graph.nodes) and Clock.of(named, graph.nodes).spacing == spacing:
        return named
    return named.replace(time=unused_name(spacing, {*graph.nodes, unit or ""}))


def _through_latents(graph: Graph, node: str) -> Iterator[Term]:
    """The node's parents, and the parents of those that are latent, and so on. Loops are cut."""
    waiting = [(term, frozenset[str]()) for term in graph.parents(node)]
    done = set()
    while waiting:
        term, passed = waiting.pop(0)
        if term in done or term.name in passed:
            continue
        done.add(term)
        yield term
        if term.name in graph.latent:
            waiting += [
                (Term(n, lag + term.lag), passed | {term.name}) for n, lag in graph.parents(term.name)
            ]


def _factors(graph: Graph, links: list[Edge], numeric: Collection[str]) -> Factors:
    """The data cannot tell apart latent nodes with the same children, so the nearest stands for them all."""
    position = {node: k for k, node in enumerate(graph.order)}
    children: Factors = {}
    for source, target, lag, _ in sorted(links, key=lambda edge: (position[edge.target], edge.lag)):
        if source in graph.latent and target in numeric:
            children.setdefault(source, {}).setdefault(target, lag)
    nearest = {tuple(children[node].items()): node for node in graph.order if len(children.get(node, ())) > 1}
    return {node: children[node] for node in sorted(nearest.values())}
