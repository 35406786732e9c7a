"""Greedy equivalence search (GES; Chickering 2002, "Optimal structure identification with greedy search").

The search moves between equivalence classes. It makes the insertion that raises the score most until none
does, and then likewise the deletions. With NA the undirected neighbours of y that are adjacent to x, and Pa
the parents of y (Theorems 15 and 17, Corollaries 16 and 18):

- Insert(x, y, T) is valid if NA ∪ T is a clique that blocks every semi-directed path from y to x. It gains
  s(y, Pa ∪ NA ∪ T ∪ {x}) - s(y, Pa ∪ NA ∪ T).
- Delete(x, y, H) is valid if NA - H is a clique. It gains
  s(y, Pa ∪ (NA - H) - {x}) - s(y, Pa ∪ (NA - H) ∪ {x}).

Each class is narrowed to the graphs that obey the user's constraints. A search over causal orders follows.
"""

import math
from collections.abc import Iterator
from functools import cache
from itertools import permutations
from typing import NamedTuple

from causal_dag.discovery.order_search import LEAST_GAIN, Score, search_orders
from causal_dag.discovery.pattern import Constraints, Pair, Pattern, pattern_of
from causal_dag.discovery.statistics import SufficientStatistics

# Equivalent graphs score the same but for rounding, which must not choose among them.
_TIE = 1e-6


class _Move(NamedTuple):
    gain: float
    removed: list[Pair]
    directed: list[Pair]


def search_ges(statistics: SufficientStatistics, constraints: Constraints, alpha: float) -> Pattern:
    @cache
    def score(node: int, parents: frozenset[int]) -> float:
        if constraints.required[node] <= parents <= constraints.allowed[node]:
            return statistics.score(node, parents, alpha)
        return -math.inf

    pattern = pattern_of(constraints.required, constraints)
    for moves in (_insertions, _deletions):
        while move := _best(moves(pattern, score)):
            for pair in move.removed:
                pattern.remove(*pair)
            for pair in move.directed:
                pattern.orient(*pair)
            pattern = pattern_of(pattern.extension(), constraints)
    return pattern_of(search_orders(pattern.extension(), score, constraints), constraints)


def _best(moves: Iterator[_Move]) -> _Move | None:
    """The first of the moves that gain most, if they gain enough."""
    best = None
    for move in moves:
        if move.gain >= (LEAST_GAIN if best is None else best.gain + _TIE):
            best = move
    return best


def _insertions(pattern: Pattern, score: Score) -> Iterator[_Move]:
    nodes = range(len(pattern.constraints))
    adjacent = [pattern.neighbours(node) for node in nodes]
    reachable = cache(pattern.reachable)
    for x, y in sorted(permutations(nodes, 2), key=sorted):
        if x in adjacent[y] or x not in pattern.constraints.allowed[y]:
            continue
        shared = frozenset(pattern.undirected[y] & adjacent[x])
        for clique in _cliques(shared, sorted(pattern.undirected[y] - shared), adjacent):
            parents = clique | pattern.parents[y]
            gain = score(y, parents | {x}) - score(y, parents)
            if gain >= LEAST_GAIN and x not in reachable(y, clique):
                yield _Move(gain, [], [(node, y) for node in (x, *sorted(clique - shared))])


def _deletions(pattern: Pattern, score: Score) -> Iterator[_Move]:
    nodes = range(len(pattern.constraints))
    adjacent = [pattern.neighbours(node) for node in nodes]
    for x in nodes:
        for y in sorted(pattern.children[x] | pattern.undirected[x]):
            shared = pattern.undirected[y] & adjacent[x]
            for clique in _cliques(frozenset(), sorted(shared), adjacent):
                parents = clique | pattern.parents[y]
                gain = score(y, parents - {x}) - score(y, parents | {x})
                colliders = sorted(shared - clique)
                arrows = [
                    (end, node) for node in colliders for end in (y, x) if node in pattern.undirected[end]
                ]
                yield _Move(gain, [(x, y)], arrows)


def _cliques(core: frozenset[int], optional: list[int], adjacent: list[set[int]]) -> list[frozenset[int]]:
    """The cliques that hold all of ``core`` and any of ``optional``."""
    if not all(core - {node} <= adjacent[node] for node in core):
        return []
    cliques = [core]
    for node in optional:
        cliques += [clique | {node} for clique in cliques if clique <= adjacent[node]]
    return cliques
