"""The edges that a search finds, how often resamples find them again, and one graph that has them."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causal_dag.discovery.evidence import Evidence
from causal_dag.discovery.layout import Layout
from causal_dag.discovery.pattern import Pair, Pattern
from causal_dag.graph.notation import Edge, Term, format_edges, quote

# Of the resamples that have an edge, the share that must agree with its direction.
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


class Tally:
    """How often the resamples have each arrow and each loose link."""

    def __init__(self, layout: Layout, search: Callable[[Evidence], Pattern], count: int, seed: int) -> None:
        self.count = count
        self.arrows: Counter[Pair] = Counter()
        self.links: Counter[Pair] = Counter()
        for draw in _with_progress(range(count)):
            pattern = search(layout.evidence(np.random.default_rng([seed, draw])))
            self.arrows.update(pattern.arrows())
            self.links.update((a, b) for a in range(len(layout.terms)) for b in pattern.neighbours(a))

    def shares(self, a: int, b: int) -> Sequence[Any]:
        counts = self.links[a, b], self.arrows[a, b], self.arrows[b, a]
        return [each / self.count if self.count else None for each in counts]


def learnt_edges(
    layout: Layout, pattern: Pattern, tally: Tally, last: Sequence[int]
) -> tuple[LearntEdge, ...]:
    """Every link of the pattern. The undecided point as in one graph that puts the nodes ``last`` late."""
    rules = pattern.rules
    found = []
    for b, parents in enumerate(pattern.member(last)):
        for a in parents:
            if a in pattern.loose[b]:
                direction = "undecided"
            elif b not in rules.allowed[a]:
                direction = "time" if _is_earlier(layout, a) else "knowledge"
            else:
                firm = not tally.count or tally.arrows[a, b] >= _FIRM * max(tally.links[a, b], 1)
                direction = "data" if firm else "unstable"
            found.append(_edge(layout.terms, tally, a, b, direction, a in rules.required[b]))
    return _in_order(found)


def near_misses(layout: Layout, pattern: Pattern, tally: Tally) -> tuple[LearntEdge, ...]:
    """The links that the whole table does not give, but half of the resamples or more do."""
    return _in_order(
        _edge(layout.terms, tally, a, b, "time" if _is_earlier(layout, a) else "undecided")
        for (a, b), count in tally.links.items()
        if 2 * count >= tally.count and b not in pattern.neighbours(a)
        if _is_earlier(layout, a) or (a < b and not _is_earlier(layout, b))
    )


def _is_earlier(layout: Layout, node: int) -> bool:
    return layout.terms[node].lag > 0 or node in layout.clock_nodes


def _edge(
    terms: Sequence[Term], tally: Tally, a: int, b: int, direction: str, required: bool = False
) -> LearntEdge:
    linked, forward, backward = tally.shares(a, b)
    cause = terms[a]
    return LearntEdge(cause.name, terms[b].name, cause.lag, direction, linked, forward, backward, required)


def _in_order(edges: Iterable[LearntEdge]) -> tuple[LearntEdge, ...]:
    return tuple(sorted(edges, key=lambda each: (-(each.stability or 0), each.edge)))


def _with_progress(draws: range) -> Iterable[int]:
    if not sys.stderr.isatty():
        return draws
    from rich.console import Console
    from rich.progress import track

    return track(draws, "Resampling", console=Console(stderr=True), transient=True)
