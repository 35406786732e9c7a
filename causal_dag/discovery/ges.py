"""Greedy equivalence search (Chickering 2002): pgmpy adds edges and then removes them while the score rises.

pgmpy's GES takes no knowledge, and copies its graph for every move that it weighs. Here a move is carried
out only once it is chosen, and the class that results is narrowed to the graphs that obey the rules. Its last
phase, which turns single edges, gives way to ``reordered``.
"""

import math
from collections.abc import Callable, Iterable, Set
from functools import cache
from typing import Any, NamedTuple

from causal_dag.discovery.evidence import Evidence
from causal_dag.discovery.pattern import Pair, Pattern, Rules, class_of
from causal_dag.discovery.pc import stand_in
from causal_dag.discovery.reordering import LEAST_GAIN, reordered
from causal_dag.errors import import_extra

_GES: Any = import_extra("pgmpy.causal_discovery").GES
_PDAG: Any = import_extra("pgmpy.base").PDAG
_BaseScore: Any = import_extra("pgmpy.structure_score").BaseStructureScore

# pgmpy opens with an empty graph of its own, in which one round costs more than all the later ones. It gets
# these two nodes for that, and its one move there swaps in the real graph.
_OPENING = (-1, -2)


def search_ges(evidence: Evidence, rules: Rules, alpha: float) -> Pattern:
    @cache
    def score(node: int, parents: frozenset[int]) -> float:
        return evidence.score(node, parents, alpha)

    @cache
    def local_score(node: int, parents: tuple[int, ...]) -> float:
        if node in _OPENING:
            return len(parents)
        given = frozenset(parents)
        return score(node, given) if rules.required[node] <= given <= rules.allowed[node] else -math.inf

    search = _Search(scoring_method=_Score(local_score), min_improvement=LEAST_GAIN)
    search.start = class_of(rules.required, rules)
    found = search.fit(stand_in(_OPENING)).causal_graph_.pattern
    return class_of(reordered(found.member(), score, rules), rules)


class _Score(_BaseScore):  # type: ignore[misc]
    def __init__(self, local_score: Callable[[int, tuple[int, ...]], float]) -> None:
        self.local_score = local_score


class _Class(_PDAG):  # type: ignore[misc]
    """A Pattern as pgmpy's graph, which answers the search's questions from its own sets."""

    def hold(self, pattern: Pattern) -> "_Class":
        self.pattern = pattern
        self.add_nodes_from(range(len(pattern.rules)))
        self.add_edges_from(pattern.arrows())
        self.add_edges_from((a, b) for a, others in enumerate(pattern.loose) for b in others)
        self.undirected_neighbors = pattern.loose.__getitem__
        self.directed_parents = pattern.parents.__getitem__
        self.all_neighbors = list(map(pattern.neighbours, range(len(pattern.rules)))).__getitem__
        self._reach = cache(pattern.reach)
        return self

    def has_edge(self, u: int, v: int) -> bool:
        """Also true where none may be added, so that the search passes over that pair."""
        return v in self._adj[u] or not self.pattern.rules.may_link(u, v)

    def is_clique(self, nodes: Set[int]) -> bool:
        return len(nodes) < 2 or all(nodes - {node} <= self.all_neighbors(node) for node in nodes)

    def has_semidirected_path(
        self, source: int, target: int, blocked_nodes: Set[int], ignore_direct_edge: bool = False
    ) -> bool:
        """Asked before the arrow ``target -> source`` is weighed. Yes rules that arrow out."""
        if ignore_direct_edge or target not in self.pattern.rules.allowed[source]:  # The first is a turn.
            return True
        return target in self._reach(source, frozenset(blocked_nodes))

    def to_cpdag(self) -> "_Class":
        return self


class _Move(NamedTuple):
    """Cut some links and make some arrows."""

    before: Pattern
    cuts: list[Pair]
    arrows: list[Pair]
    is_offered: bool = True

    def has_acyclic_extension(self) -> bool:
        return self.is_offered

    def to_cpdag(self) -> _Class:
        changed = self.before.copy()
        for pair in self.cuts:
            changed.cut(*pair)
        for arrow in self.arrows:
            changed.point(*arrow)
        return _Class().hold(class_of(changed.member(), changed.rules))


class _Search(_GES):  # type: ignore[misc]
    start: Pattern

    def insert(self, u: int, v: int, others: Iterable[int], model: Any) -> _Move:
        if u in _OPENING:
            return _Move(self.start, [], [])
        return _Move(model.pattern, [], [(node, v) for node in (u, *others)])

    def delete(self, u: int, v: int, others: Iterable[int], model: Any) -> _Move:
        arrows = [(end, node) for node in others for end in (v, u) if node in model.pattern.loose[end]]
        return _Move(model.pattern, [(u, v)], arrows)

    def turn(self, u: int, v: int, others: Iterable[int], model: Any) -> _Move:
        return _Move(self.start, [], [], is_offered=False)
