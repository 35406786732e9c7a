"""The edges that a search finds, how often resamples find them again, and one graph that has them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from causal_dag.discovery.layout import Layout
from causal_dag.discovery.pattern import Pair, Pattern
from causal_dag.graph.notation import Edge, Term, format_edges, quote

# Of the resamples that have an edge, the share that must agree with its direction: two to one.
_FIRM = 2 / 3


@dataclass(frozen=True)
class LearntEdge:
    source: str
    target: str
    lag: int
    direction: str
    """What directs it: ``data``, ``knowledge`` or ``time``. If nothing does, ``undecided``. If the data do
    but resamples often disagree, ``unstable``."""
    stability: float | None
    """The share of resamples that link the two, either way round."""
    forward: float | None
    """The share that have ``source -> target``."""
    backward: float | None
    required: bool = False

    @property
    def edge(self) -> Edge:
        return Edge(self.source, self.target, self.lag)

    @property
    def is_settled(self) -> bool:
        return self.direction not in ("undecided", "unstable")

    def __str__(self) -> str:
        if self.direction == "undecided":
            return f"{quote(self.source)} -- {quote(self.target)}"
        return format_edges([self.edge])[0]


class EdgeFrequencies:
    """How often the resamples have each arrow and each undirected link."""

    def __init__(self, patterns: Iterable[Pattern]) -> None:
        self.count = 0
        self.arrows: Counter[Pair] = Counter()
        self.links: Counter[Pair] = Counter()
        for pattern in patterns:
            self.count += 1
            self.arrows.update(pattern.arrows())
            self.links.update((a, b) for a in range(len(pattern.constraints)) for b in pattern.neighbours(a))

    def shares(self, a: int, b: int) -> Sequence[Any]:
        counts = self.links[a, b], self.arrows[a, b], self.arrows[b, a]
        return [each / self.count if self.count else None for each in counts]


def learnt_edges(
    layout: Layout, pattern: Pattern, frequencies: EdgeFrequencies, last: Sequence[int]
) -> tuple[LearntEdge, ...]:
    """Every link of the pattern. The undecided point as in one graph that puts the nodes ``last`` late."""
    constraints = pattern.constraints
    found = []
    for b, parents in enumerate(pattern.extension(last)):
        for a in parents:
            if a in pattern.undirected[b]:
                direction = "undecided"
            elif b not in constraints.allowed[a]:
                direction = "time" if _is_earlier(layout, a) else "knowledge"
            else:
                firm = not frequencies.count or frequencies.arrows[a, b] >= _FIRM * max(
                    frequencies.links[a, b], 1
                )
                direction = "data" if firm else "unstable"
            found.append(_edge(layout.terms, frequencies, a, b, direction, a in constraints.required[b]))
    return _in_order(found)


def near_misses(layout: Layout, pattern: Pattern, frequencies: EdgeFrequencies) -> tuple[LearntEdge, ...]:
    """The links that the whole table does not give, but half of the resamples or more do."""
    return _in_order(
        _edge(layout.terms, frequencies, a, b, "time" if _is_earlier(layout, a) else "undecided")
        for (a, b), count in frequencies.links.items()
        if 2 * count >= frequencies.count and b not in pattern.neighbours(a)
        if _is_earlier(layout, a) or (a < b and not _is_earlier(layout, b))
    )


def _is_earlier(layout: Layout, node: int) -> bool:
    return layout.terms[node].lag > 0 or node in layout.deterministic_nodes


def _edge(
    terms: Sequence[Term],
    frequencies: EdgeFrequencies,
    a: int,
    b: int,
    direction: str,
    required: bool = False,
) -> LearntEdge:
    linked, forward, backward = frequencies.shares(a, b)
    cause = terms[a]
    return LearntEdge(cause.name, terms[b].name, cause.lag, direction, linked, forward, backward, required)


def _in_order(edges: Iterable[LearntEdge]) -> tuple[LearntEdge, ...]:
    return tuple(sorted(edges, key=lambda each: (-(each.stability or 0), each.edge)))
