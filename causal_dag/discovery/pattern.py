"""A class of graphs that data cannot tell apart: arrows where all agree, and loose links elsewhere.

pgmpy 1.1.2 is not trusted with this. It drops knowledge that the data oppose, and its third Meek rule
directs links that are undecided. The rules here are those of Meek (1995).
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import combinations

Pair = tuple[int, int]
Collider = tuple[int, int, int]
"""``a -> middle <- b``, as (a, middle, b)."""


@dataclass(frozen=True)
class Rules:
    """What is known beforehand, by node number."""

    allowed: Sequence[frozenset[int]]  # The nodes that may be its parents.
    required: Sequence[frozenset[int]]  # Those that must be.
    later: Sequence[frozenset[int]]  # Those of later tiers, from which no path may lead to it.

    def __len__(self) -> int:
        return len(self.allowed)

    def may_link(self, a: int, b: int) -> bool:
        return a in self.allowed[b] or b in self.allowed[a]


class Pattern:
    """Never holds a cycle, nor an arrow or a path against the rules."""

    def __init__(self, rules: Rules, links: Iterable[Pair] = (), colliders: Iterable[Collider] = ()) -> None:
        """Direct the links by the rules, then by the colliders in turn, then by what follows from those."""
        self.rules = rules
        self.parents: list[set[int]] = [set() for _ in rules.allowed]
        self.children: list[set[int]] = [set() for _ in rules.allowed]
        self.loose: list[set[int]] = [set() for _ in rules.allowed]
        one_way = []
        for a, b in links:
            if a in rules.allowed[b] and b in rules.allowed[a]:
                self.loose[a].add(b)
                self.loose[b].add(a)
            else:
                one_way.append((a, b) if a in rules.allowed[b] else (b, a))
        for a, b in sorted(one_way, key=lambda pair: (pair[0] not in rules.required[pair[1]], pair)):
            self.point(a, b)
        for a, middle, b in colliders:
            if not (self.leads(middle, a) or self.leads(middle, b)):
                self.point(a, middle)
                self.point(b, middle)
        self._spread()

    def arrows(self) -> Iterator[Pair]:
        return ((a, b) for b, parents in enumerate(self.parents) for a in sorted(parents))

    def loose_links(self) -> Iterator[Pair]:
        return ((a, b) for a, others in enumerate(self.loose) for b in sorted(others) if a < b)

    def neighbours(self, node: int) -> set[int]:
        return self.parents[node] | self.children[node] | self.loose[node]

    def leads(self, start: int, end: int) -> bool:
        """Whether arrows and tiers put ``start`` before ``end``."""
        return bool(self.rules.allowed[end]) and end in self.reach(start)

    def reach(self, start: int, loosely_avoiding: Set[int] | None = None) -> set[int]:
        """The nodes after ``start``. With ``loosely_avoiding``, by loose links too, but not through those."""
        found = {start, *(loosely_avoiding or ())}
        queue = [start]
        for node in queue:
            onward = self.children[node] | self.rules.later[node]
            fresh = (onward if loosely_avoiding is None else onward | self.loose[node]) - found
            found |= fresh
            queue += fresh
        return set(queue)

    def point(self, a: int, b: int) -> None:
        """Make the arrow ``a -> b``, unless that would close a cycle."""
        if a not in self.parents[b] and not self.leads(b, a):
            self.cut(a, b)
            self.parents[b].add(a)
            self.children[a].add(b)

    def cut(self, a: int, b: int) -> None:
        for side in (self.parents, self.children, self.loose):
            side[a].discard(b)
            side[b].discard(a)

    def copy(self) -> "Pattern":
        twin = Pattern(self.rules)
        twin.parents, twin.children, twin.loose = (
            [set(nodes) for nodes in side] for side in (self.parents, self.children, self.loose)
        )
        return twin

    def member(self, last: Sequence[int] = ()) -> list[set[int]]:
        """Each node's parents in one graph of the class (Dor and Tarsi 1992), with ``last`` placed late.

        Noisy tests can leave a class with no member. The graph then has a collider too many.
        """
        parents = [set(nodes) for nodes in self.parents]
        waiting = list(dict.fromkeys([*last, *reversed(range(len(parents)))]))
        left = set(waiting)

        def is_end(node: int) -> bool:
            return left.isdisjoint(self.children[node]) and left.isdisjoint(self.rules.later[node])

        def adds_no_collider(node: int) -> bool:
            around = self.neighbours(node) & left
            return all(around - {other} <= self.neighbours(other) for other in self.loose[node] & left)

        while waiting:
            node = next(filter(adds_no_collider, filter(is_end, waiting)), None)
            node = next(filter(is_end, waiting)) if node is None else node
            parents[node] |= self.loose[node] & left
            waiting.remove(node)
            left.remove(node)
        return parents

    def _spread(self) -> None:
        changed = True
        while changed:
            changed = False
            for a, b in list(self.loose_links()):
                forward = self.leads(a, b)
                backward = self.leads(b, a)
                if not (forward or backward):
                    forward = self._is_compelled(a, b)
                    backward = self._is_compelled(b, a)
                if forward != backward:  # Evidence for both directions decides nothing.
                    self.point(*((a, b) if forward else (b, a)))
                    changed = True

    def _is_compelled(self, a: int, b: int) -> bool:
        """Meek's rules 1, 3 and 4: ``b -> a`` would force a collider that the data did not show."""
        near_a = self.neighbours(a)
        near_b = self.neighbours(b)
        between = self.loose[a] & self.parents[b]
        return (
            not self.parents[a] <= near_b
            or any(c not in self.neighbours(d) for c, d in combinations(between, 2))
            or any((self.parents[c] & near_a) - near_b for c in self.parents[b] & near_a)
        )


def class_of(parents: Sequence[Set[int]], rules: Rules) -> Pattern:
    """The pattern of the graphs that obey the rules and have this graph's independencies."""
    links = [(a, b) for b, nodes in enumerate(parents) for a in nodes]
    colliders = [
        (a, middle, b)
        for middle, nodes in enumerate(parents)
        for a, b in combinations(nodes, 2)
        if a not in parents[b] and b not in parents[a] and (rules.allowed[a] or rules.allowed[b])
    ]
    return Pattern(rules, links, colliders)
