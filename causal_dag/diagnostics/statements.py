"""Independencies, restated so that they still hold when series persist in ways that the graph leaves out."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, Term
from causal_dag.graph.separators import Separators


@dataclass(frozen=True)
class Statement:
    """``x`` is independent of ``y``, given ``given``."""

    x: Term
    y: Term
    given: frozenset[Term]


def completed(graph: Graph, statement: Statement) -> Statement | None:
    """The statement with the further measured nodes that make it true, or None if none do."""
    x = statement.x
    y = statement.y
    given = statement.given - {x, y}
    window = graph.window(max(term.lag for term in (x, y, *given)))
    held = window.selected | window.nodes(given)
    more = Separators(window.dag, {window.node(y)}, {window.node(x)}, window.unmeasured, held).nearest
    return None if more is None else Statement(x, y, given.union(map(window.term, more)))


@lru_cache(maxsize=4096)
def over_time(graph: Graph, statement: Statement, depth: int) -> Statement | None:
    """What to test on series. None where persistence alone could link the pair.

    The last ``depth`` periods are held fixed too wherever that opens no path. They take out most
    persistence, which gives the test its power, and they cover a series that feeds on its own past.
    """
    x = statement.x
    y = statement.y
    given = statement.given

    def with_past(terms: Iterable[Term]) -> Statement:
        series = [term for term in terms if term.name not in graph.calendar_nodes]
        past = {Term(name, lag + step + 1) for name, lag in series for step in range(depth)}
        return Statement(x, y, given | past)

    if not graph.max_lag and not any(term.lag for term in (x, y, *given)):
        return with_past([x, y, *given])  # With no lagged edge, whole series are separated as nodes are.
    attempts = [with_past([x, y, *given]), with_past([y, *given]), with_past([x, *given]), statement]
    found = (completed(_with_persistent_noise(graph), attempt) for attempt in attempts)
    return next(filter(None, found), None)


@lru_cache(maxsize=16)
def _with_persistent_noise(graph: Graph) -> Graph:
    """Each series gets hidden noise with a memory of any length, unless the graph states its memory."""
    stated = {edge.target for edge in graph.edges if edge.source == edge.target}
    noises = {f"{name} (noise)": name for name in graph.nodes if name not in stated | graph.calendar_nodes}
    edges = [edge for edge in graph.edges if not edge.bidirected]
    edges += [Edge(noise, name) for noise, name in noises.items()]
    hidden = list(noises)
    for number, (source, target, lag, _) in enumerate(edge for edge in graph.edges if edge.bidirected):
        cause = f"(common cause {number})"
        hidden.append(cause)
        edges += [Edge(cause, source), Edge(cause, target, lag)]
    return Graph(
        [*edges, *(Edge(name, name, 1) for name in hidden)],
        nodes={name: graph.details(name) for name in graph.calendar_nodes},
        latent=[*graph.latent, *hidden],
        selected=graph.selected,
    )
