"""Minimal sets that d-separate two sets of nodes (van der Zander, Liśkiewicz and Textor 2019).

Every minimal separator lies among the ancestors of the two sets, where d-separation is plain separation
in the moral graph: each node and its parents form a family whose members are all neighbours. The search
steps through families and never builds their edges, so it takes linear time and memory.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from functools import cached_property, lru_cache

from causal_dag.graph.dag import NOTHING, Dag
from causal_dag.graph.min_cut import Network, source_side

_NEIGHBOURHOODS_KEPT = 128  # A bound on memory, at lru_cache's usual size. It changes no answer.


class Separators:
    """The sets that hold no ``banned`` node and, together with ``given``, separate ``near`` from ``far``."""

    def __init__(self, dag: Dag, near: Set[int], far: Set[int], banned: Set[int], given: Set[int] = NOTHING):
        self.dag = dag
        self.near = near
        self.far = far
        self.given = given
        self.region = dag.ancestors([*near, *far, *given])
        self.candidates = self.region - banned
        self.candidates -= {*near, *far, *given}

    @cached_property
    def nearest(self) -> frozenset[int] | None:
        """The minimal separator closest to ``near``, or None if nothing separates."""
        boundary = self._boundary(self.near, self.candidates, self.far)
        if not boundary:
            return None if boundary is None else NOTHING
        return frozenset(self._boundary(self.far, boundary, NOTHING) or ())

    def minimal(self) -> Iterator[frozenset[int]]:
        """Every minimal separator once, from the nearest on, with polynomial delay (Takata 2010).

        Each later separator comes from an earlier one by letting one member join the near side. The
        members before it are pinned, so that no separator is reached twice.
        """
        first = self.nearest
        if first is None:
            return
        yield first

        @lru_cache(_NEIGHBOURHOODS_KEPT)
        def beyond(member: int) -> Set[int]:
            return self._boundary([member], self.candidates, self.far, self.near) or NOTHING

        stack = [self._successors(beyond, first, NOTHING)]
        while stack:
            if (step := next(stack[-1], None)) is None:
                stack.pop()
            else:
                yield step[0]
                stack.append(self._successors(beyond, *step))

    def cheapest(self, weight: Callable[[int], int]) -> frozenset[int] | None:
        """The separator of least total weight, and of those the closest to ``near``: a minimum cut."""
        if not self.nearest or self.nearest <= self._farthest:  # There is no choice to make.
            return self.nearest
        weights = {node: weight(node) for node in self.candidates}
        unlimited = sum(weights.values()) + 1
        # A node is an edge from 3v to 3v+1, and its family is 3v+2.
        source = 3 * len(self.dag)
        sink = 3 * len(self.dag) + 1
        residual: Network = [{} for _ in range(sink + 1)]
        residual[source] = {3 * node + 1: unlimited for node in self.near}
        for node in self.far:
            residual[3 * node][sink] = unlimited
        for family in self.region:
            capacity = weights.get(family, unlimited)
            if capacity and family not in self.given:
                residual[3 * family][3 * family + 1] = capacity
            for member in (family, *self.dag.parents[family]):
                residual[3 * member + 1][3 * family + 2] = unlimited
                residual[3 * family + 2][3 * member] = unlimited
        near_side = source_side(residual, source, sink)
        return frozenset(v for v in self.candidates if 3 * v in near_side and 3 * v + 1 not in near_side)

    @cached_property
    def _farthest(self) -> Set[int]:
        """The candidates next to ``far``, beyond which nothing could take their place."""
        return self._boundary(self.far, self.candidates, self.near) or NOTHING

    def _successors(
        self, beyond: Callable[[int], Set[int]], separator: frozenset[int], pinned: frozenset[int]
    ) -> Iterator[tuple[frozenset[int], frozenset[int]]]:
        for member in sorted(separator - pinned - self._farthest):
            moved = self._boundary(self.far, (separator | beyond(member)) - {member}, NOTHING) or set()
            if pinned <= moved:
                yield frozenset(moved), pinned
            pinned |= {member}

    def _boundary(
        self, start: Iterable[int], stops: Set[int], goal: Set[int], skip: Set[int] = NOTHING
    ) -> set[int] | None:
        """The ``stops`` that a search of the moral graph runs into, or None if it reaches ``goal``."""
        parents = self.dag.parents
        children = self.dag.children
        queue = list(start)
        seen = {*queue, *self.given, *skip}
        unopened = self.region.copy()
        boundary: list[int] = []
        full_size = -1 if goal else len(stops)  # With no goal to look for, finding them all ends the search.
        for node in queue:
            if node in goal:
                return None
            if len(boundary) == full_size:
                break
            for family in (node, *children[node]):
                if family in unopened:
                    unopened.remove(family)
                    for member in parents[family]:
                        if member not in seen:
                            seen.add(member)
                            (boundary if member in stops else queue).append(member)
                    if family not in seen:
                        seen.add(family)
                        (boundary if family in stops else queue).append(family)
        return set(boundary)
