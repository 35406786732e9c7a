"""Which edges carry the effect and which carry bias, in linear time.

Open walks are followed from both ends, and an edge is kept where the two meet. Whatever hangs off a single
node of the result is then cut away, because no path can go out and come back through one node.
"""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import lru_cache
from itertools import product

from causal_dag.graph.criterion import Criterion
from causal_dag.graph.notation import Edge

Arrow = tuple[int, int]
"""A parent and its child in the unrolled graph."""
_SOURCE = -1
_SINK = -2


class Flow(StrEnum):
    """What an arrow carries."""

    CAUSAL = auto()
    BIASING = auto()
    BLOCKED = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Flows:
    """The declared edges by what they carry."""

    causal: Set[Edge] = field(default_factory=set)
    biasing: Set[Edge] = field(default_factory=set)
    blocked: Set[Edge] = field(default_factory=set)
    induced: Set[tuple[str, str]] = field(default_factory=set)
    """Causes of an opened collider, which adjustment or selection makes dependent."""

    def along(self, edges: Set[Edge]) -> Flow:
        """What one arrow that stands for all these edges carries: the first kind that any of them does."""
        if not self.causal.isdisjoint(edges):
            return Flow.CAUSAL
        if not self.biasing.isdisjoint(edges):
            return Flow.BIASING
        return Flow.OTHER if self.blocked.isdisjoint(edges) else Flow.BLOCKED


def trace_flows(criterion: Criterion, adjusted: Set[int]) -> Flows:
    given = (adjusted | criterion.selected) - criterion.x - criterion.y
    causal = _causal_arrows(criterion, given)
    opened, collided = _open_arrows(criterion, given)
    before = _unadjusted_arrows(criterion) if adjusted else opened | _causal_arrows(criterion, set())
    return Flows(
        causal=_declared(criterion, causal),
        biasing=_declared(criterion, opened - causal),
        blocked=_declared(criterion, before - opened),
        induced=_induced_links(criterion, collided),
    )


@lru_cache(maxsize=4)
def _unadjusted_arrows(criterion: Criterion) -> set[Arrow]:
    """Kept, since an interactive page traces thousands of control sets on one question."""
    return _open_arrows(criterion, criterion.selected)[0] | _causal_arrows(criterion, set())


def _causal_arrows(criterion: Criterion, given: Set[int]) -> set[Arrow]:
    dag = criterion.dag
    x = criterion.x
    y = criterion.y
    passing = criterion.carriers - given
    stops = set(range(len(dag))) - passing
    reached = dag.descendants(x, avoiding=stops)
    leading = dag.ancestors(y, avoiding=stops)
    return {
        (parent, child) for child in leading & passing for parent in dag.parents[child] if parent in reached
    }


def _open_arrows(criterion: Criterion, given: Set[int]) -> tuple[set[Arrow], set[tuple[int, int, int]]]:
    """The arrows on open paths from treatment to outcome, and each parent, collider and parent on them."""
    dag = criterion.dag
    x = criterion.x
    y = criterion.y
    opened = dag.ancestors(given) - x - y

    def walk(start: Set[int]) -> tuple[set[int], set[int]]:
        """The nodes from which an open walk may go on to a child, and those from which to a parent."""
        down = set(start)
        up = set(start)
        queue = [(node, rises) for node in start for rises in (False, True)]
        for node, rises in queue:
            for other in dag.parents[node] if rises else dag.children[node]:
                if other in x or other in y:
                    continue
                is_free = other not in given
                if is_free and other not in down:
                    down.add(other)
                    queue.append((other, False))
                may_rise = is_free if rises else other in opened
                if may_rise and other not in up:
                    up.add(other)
                    queue.append((other, True))
        return down, up

    x_down, x_up = walk(x)
    y_down, y_up = walk(y)
    arrows = {
        (parent, child)
        for downs, ups in ((x_down, y_up), (y_down, x_up))
        for child in ups
        for parent in dag.parents[child]
        if parent in downs
    }
    arrows = _between(arrows, x, y)
    collided = set()
    # Past periods of the treatment and outcome collide everywhere, and their links would hide the rest.
    series = criterion.window.periods_of([*criterion.question.treatment_names, criterion.question.outcome])
    for collider in opened - (series - given):
        causes = [parent for parent in dag.parents[collider] if (parent, collider) in arrows]
        pairs = product(x_down.intersection(causes), y_down.intersection(causes))
        collided |= {(one, collider, other) for one, other in pairs if one != other}
    return arrows, collided


def _between(arrows: set[Arrow], x: Set[int], y: Set[int]) -> set[Arrow]:
    """The arrows that some path from ``x`` to ``y`` uses, whatever their direction."""
    if not arrows:
        return arrows
    import networkx as nx

    end = dict.fromkeys(x, _SOURCE) | dict.fromkeys(y, _SINK)
    merged = {arrow: (end.get(arrow[0], arrow[0]), end.get(arrow[1], arrow[1])) for arrow in arrows}
    skeleton: nx.Graph[int] = nx.Graph()
    skeleton.add_edges_from([(_SOURCE, _SINK), *merged.values()])
    block = next(nodes for nodes in nx.biconnected_components(skeleton) if {_SOURCE, _SINK} <= nodes)
    return {arrow for arrow, ends in merged.items() if block.issuperset(ends)}


def _declared(criterion: Criterion, arrows: Iterable[Arrow]) -> set[Edge]:
    """The edges of which these arrows are unrolled copies."""
    window = criterion.window
    graph = criterion.graph
    hidden = [edge for edge in graph.edges if edge.bidirected]
    from_timeless = defaultdict(list)
    for edge in graph.edges:
        if edge.source in graph.timeless_nodes:
            from_timeless[edge.source, edge.target].append(edge)
    edges = set()
    for parent, child in arrows:
        if parent >= window.size or not window.is_named(child):
            continue
        if not window.is_named(parent):
            edges.add(hidden[parent % window.width - len(graph.nodes)])
            continue
        cause = window.term(parent)
        effect = window.term(child)
        edges.update(
            from_timeless.get((cause.name, effect.name))
            or [Edge(cause.name, effect.name, cause.lag - effect.lag)]
        )
    return edges


def _induced_links(criterion: Criterion, collided: Iterable[tuple[int, int, int]]) -> set[tuple[str, str]]:
    window = criterion.window
    dag = criterion.dag

    def shown(cause: int, collider: int) -> str | None:
        """The cause behind a ``<->`` is not drawn, so its other end stands for it."""
        if cause < window.size and not window.is_named(cause):
            cause = next((child for child in dag.children[cause] if child != collider), cause)
        return window.term(cause).name if window.is_named(cause) else None

    pairs = ((shown(one, collider), shown(other, collider)) for one, collider, other in collided)
    return {(min(one, other), max(one, other)) for one, other in pairs if one and other and one != other}
