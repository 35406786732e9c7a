"""The edges and nodes that a user declares, checked and put in one standard form."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from causal_dag.errors import GraphError
from causal_dag.graph.dag import Dag
from causal_dag.graph.details import NodeDetails, parse_details
from causal_dag.graph.notation import (
    Edge,
    Term,
    clean_name,
    edge_lines,
    format_edges,
    parse_edges,
    quote,
    require_lag_in_limit,
)

NO_DETAILS = NodeDetails()


class CycleError(GraphError):
    """Nodes that cause each other within one period."""

    edges: Sequence[Edge] = ()


def checked_edge(edge: Edge) -> Edge:
    """The edge in its one standard form."""
    source, target, lag, bidirected = edge
    if bidirected:
        if source == target and not lag:
            raise GraphError(f"'{source} <-> {target}' links a node to itself.", "Remove it, or add a lag.")
        if lag < 0 or (not lag and target < source):
            edge = Edge(target, source, -lag, True)
    elif lag < 0:
        raise GraphError(
            f"This edge has '{source}' cause an earlier '{target}'.",
            f"Put the lag on the cause: '{quote(source)}[t-{-lag}] -> {quote(target)}'.",
        )
    if lag:
        require_lag_in_limit(lag)
    return edge


def read_edges(edges: str | Iterable[str | Sequence[Any]]) -> Iterator[Edge]:
    for item in edge_lines(edges) if isinstance(edges, str) else as_items(edges):
        if isinstance(item, str):
            yield from map(checked_edge, parse_edges(item))
        elif isinstance(item, Edge):
            yield checked_edge(Edge(clean_name(item.source), clean_name(item.target), *item[2:]))
        elif isinstance(item, Sequence) and len(item) == 2:
            yield Edge(clean_name(item[0]), clean_name(item[1]))
        else:
            raise GraphError(f"Cannot read {item!r} as an edge.", "Give 'a -> b' or the pair ('a', 'b').")


def read_nodes(nodes: str | Iterable[str] | Mapping[str, Any]) -> dict[str, NodeDetails]:
    if isinstance(nodes, Mapping):
        return {
            clean_name(node): NO_DETAILS if given is None else parse_details(node, given)
            for node, given in nodes.items()
        }
    return dict.fromkeys(map(clean_name, as_items(nodes)), NO_DETAILS)


def implied_carry_over(
    edges: set[Edge], nodes: Mapping[str, NodeDetails], outcome: str | None, learnt: Collection[str]
) -> set[Edge]:
    """An adstock stretches its node's edge to the outcome (or else all its edges) over past periods.

    A lagged edge states the window instead. For a ``learnt`` carry-over, it only says where that starts.
    """
    carried = {node: details.adstock for node, details in nodes.items() if details.adstock}
    if not carried:
        return set()
    leaving: dict[str, list[Edge]] = {node: [] for node in carried}
    for edge in edges:
        if edge.source in leaving and edge.source != edge.target and not edge.bidirected:
            leaving[edge.source].append(edge)
    implied = set()
    for node, adstock in carried.items():
        outgoing = [edge for edge in leaving[node] if edge.target == outcome] or leaving[node]
        declared = max((edge.lag for edge in outgoing), default=0)
        stated = adstock.max_lag
        if declared and stated not in (None, declared):
            raise GraphError(
                f"The adstock of '{node}' has max_lag {stated}, but its edge reaches back {declared}.",
                "Make them equal, or leave max_lag out.",
            ).about(node)
        if not declared or node in learnt:
            require_lag_in_limit(adstock.reach)
            implied |= {e._replace(lag=lag) for e in outgoing for lag in range(e.lag, adstock.reach + 1)}
    return implied


def require_plain_calendar(edges: Iterable[Edge], calendar: Mapping[str, NodeDetails]) -> None:
    """Refuse two nodes for one calendar variable, and any cause of one."""
    first_of_kind: dict[tuple[str | None, str | None], str] = {}
    for node, details in sorted(calendar.items()):
        first = first_of_kind.setdefault((details.calendar, details.country), node)
        if first != node:
            raise GraphError(
                f"'{node}' is the same calendar variable as '{first}'.", "Use one node for both."
            ).about(node)
    for edge in edges:
        effects = (edge.source, edge.target) if edge.bidirected else (edge.target,)
        for node in filter(calendar.__contains__, effects):
            raise GraphError(
                f"'{node}' is built from the calendar, so nothing can cause it.",
                f"Remove the edge '{format_edges([edge])[0]}'.",
            ).about(node)


def cycle_error(same_period: Dag, names: Sequence[str], outcome: str | None) -> CycleError:
    # Every node left out of the order has a parent that was left out too, so climbing must loop.
    placed = set(same_period.order)
    step_of: dict[int, int] = {}
    node = min(set(range(len(names))) - placed)
    while node not in step_of:
        step_of[node] = len(step_of)
        node = next(parent for parent in same_period.parents[node] if parent not in placed)
    loop = [names[member] for member in list(step_of)[step_of[node] :]][::-1]
    # Feedback usually runs from the outcome, so end the loop there and offer to lag its edge.
    last = loop.index(outcome if outcome in loop else max(loop))
    loop = loop[last + 1 :] + loop[: last + 1]
    error = CycleError(
        f"These edges form a cycle: {' -> '.join(map(quote, [*loop, loop[0]]))}.",
        f"Remove one or, if it acts in a later period, give it a lag: "
        f"'{quote(loop[-1])}[t-1] -> {quote(loop[0])}'.",
    )
    error.edges = [Edge(source, target) for source, target in zip(loop, [*loop[1:], loop[0]], strict=True)]
    return error


def as_items(given: Any) -> Collection[Any]:
    """One thing, none, or many, as a collection."""
    if isinstance(given, (str, Term)):
        return (given,)
    if isinstance(given, (set, list, tuple, frozenset)):
        return given
    if given is None:
        return ()
    return tuple(given) if isinstance(given, Iterable) else (given,)
