"""Patterns (CPDAGs): classes of graphs that data cannot tell apart.

An edge is directed where all graphs of the class agree, and undirected elsewhere. Edges are oriented by the
rules of Meek (1995, "Causal inference and causal explanation with background knowledge").
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import combinations

Pair = tuple[int, int]
Collider = tuple[int, int, int]
"""``a -> middle <- b``, as (a, middle, b)."""


@dataclass(frozen=True)
class Constraints:
    """What is known beforehand, by node number."""

    allowed: Sequence[frozenset[int]]  # The nodes that may be its parents.
    required: Sequence[frozenset[int]]  # Those that must be.
    later: Sequence[frozenset[int]]  # Those of later tiers, from which no path may lead to it.

    def __len__(self) -> int:
        return len(self.allowed)

    def may_link(self, a: int, b: int) -> bool:
        return a in self.allowed[b] or b in self.allowed[a]


class Pattern:
    """Never holds a cycle, nor an arrow or a path against the constraints."""

    def __init__(
        self, constraints: Constraints, links: Iterable[Pair] = (), colliders: Iterable[Collider] = ()
    ) -> None:
        """Orient the links by the constraints, then by the colliders in turn, then by Meek's rules."""
        self.constraints = constraints
        self.parents: list[set[int]] = [set() for _ in constraints.allowed]
        self.children: list[set[int]] = [set() for _ in constraints.allowed]
        self.undirected: list[set[int]] = [set() for _ in constraints.allowed]
        one_way = []
        for a, b in links:
            if a in constraints.allowed[b] and b in constraints.allowed[a]:
                self.undirected[a].add(b)
                self.undirected[b].add(a)
            else:
                one_way.append((a, b) if a in constraints.allowed[b] else (b, a))
        for a, b in sorted(one_way, key=lambda pair: (pair[0] not in constraints.required[pair[1]], pair)):
            self.orient(a, b)
        for a, middle, b in colliders:
            if not (self.leads(middle, a) or self.leads(middle, b)):
                self.orient(a, middle)
                self.orient(b, middle)
        self._apply_meek_rules()

    def arrows(self) -> Iterator[Pair]:
        return ((a, b) for b, parents in enumerate(self.parents) for a in sorted(parents))

    def undirected_edges(self) -> Iterator[Pair]:
        return ((a, b) for a, others in enumerate(self.undirected) for b in sorted(others) if a < b)

    def neighbours(self, node: int) -> set[int]:
        return self.parents[node] | self.children[node] | self.undirected[node]

    def leads(self, start: int, end: int) -> bool:
        """Whether arrows and tiers put ``start`` before ``end``."""
        return bool(self.constraints.allowed[end]) and end in self.reachable(start)

    def reachable(self, start: int, blocked: Set[int] | None = None) -> set[int]:
        """The nodes after ``start``. With ``blocked``, by undirected edges too, but not through those."""
        found = {start, *(blocked or ())}
        queue = [start]
        for node in queue:
            onward = self.children[node] | self.constraints.later[node]
            fresh = (onward if blocked is None else onward | self.undirected[node]) - found
            found |= fresh
            queue += fresh
        return set(queue)

    def orient(self, a: int, b: int) -> None:
        """Make the arrow ``a -> b``, unless that would close a cycle."""
        if a not in self.parents[b] and not self.leads(b, a):
            self.remove(a, b)
            self.parents[b].add(a)
            self.children[a].add(b)

    def remove(self, a: int, b: int) -> None:
        for side in (self.parents, self.children, self.undirected):
            side[a].discard(b)
            side[b].discard(a)

    def extension(self, last: Sequence[int] = ()) -> list[set[int]]:
        """Each node's parents in one graph of the class (Dor and Tarsi 1992), with ``last`` placed late.

        Noisy tests can leave a class with no member. The graph then has a collider too many.
        """
        parents = [set(nodes) for nodes in self.parents]
        waiting = list(dict.fromkeys([*last, *reversed(range(len(parents)))]))
        left = set(waiting)

        def is_end(node: int) -> bool:
            return left.isdisjoint(self.children[node]) and left.isdisjoint(self.constraints.later[node])

        def adds_no_collider(node: int) -> bool:
            around = self.neighbours(node) & left
            return all(around - {other} <= self.neighbours(other) for other in self.undirected[node] & left)

        while waiting:
            node = next(filter(adds_no_collider, filter(is_end, waiting)), None)
            node = next(filter(is_end, waiting)) if node is None else node
            parents[node] |= self.undirected[node] & left
            waiting.remove(node)
            left.remove(node)
        return parents

    def _apply_meek_rules(self) -> None:
        changed = True
        while changed:
            changed = False
            for a, b in list(self.undirected_edges()):
                forward = self.leads(a, b)
                backward = self.leads(b, a)
                if not (forward or backward):
                    forward = self._is_compelled(a, b)
                    backward = self._is_compelled(b, a)
                if forward != backward:  # Evidence for both directions decides nothing.
                    self.orient(*((a, b) if forward else (b, a)))
                    changed = True

    def _is_compelled(self, a: int, b: int) -> bool:
        """Meek's rules 1, 3 and 4: ``b -> a`` would force a collider that the data did not show."""
        near_a = self.neighbours(a)
        near_b = self.neighbours(b)
        between = self.undirected[a] & self.parents[b]
        return (
            not self.parents[a] <= near_b
            or any(c not in self.neighbours(d) for c, d in combinations(between, 2))
            or any((self.parents[c] & near_a) - near_b for c in self.parents[b] & near_a)
        )


def pattern_of(parents: Sequence[Set[int]], constraints: Constraints) -> Pattern:
    """The pattern of the graphs that obey the constraints and have this graph's independencies."""
    links = [(a, b) for b, nodes in enumerate(parents) for a in nodes]
    colliders = [
        (a, middle, b)
        for middle, nodes in enumerate(parents)
        for a, b in combinations(nodes, 2)
        if a not in parents[b] and b not in parents[a] and (constraints.allowed[a] or constraints.allowed[b])
    ]
    return Pattern(constraints, links, colliders)
