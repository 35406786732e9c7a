"""A directed acyclic graph on the numbers 0..n-1: the form that every algorithm works on."""

from collections.abc import Container, Iterable, Sequence, Set
from functools import cached_property

Adjacency = list[Sequence[int]]
NOTHING: frozenset[int] = frozenset()


class Dag:
    """The graph in which node ``v`` has the parents ``parents[v]``."""

    def __init__(self, parents: Adjacency) -> None:
        self.parents = parents

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def children(self) -> Adjacency:
        children: list[list[int]] = [[] for _ in self.parents]
        for node, parents in enumerate(self.parents):
            for parent in parents:
                children[parent].append(node)
        return list(map(tuple, children))

    @cached_property
    def edge_count(self) -> int:
        return sum(map(len, self.parents))

    @cached_property
    def order(self) -> list[int]:
        """A topological order (Kahn 1962). Shorter than the graph if there is a cycle after all."""
        waiting = list(map(len, self.parents))
        order = [node for node, count in enumerate(waiting) if not count]
        children = self.children
        for node in order:
            for child in children[node]:
                waiting[child] -= 1
                if not waiting[child]:
                    order.append(child)
        return order

    def ancestors(self, nodes: Iterable[int], avoiding: Set[int] = NOTHING) -> set[int]:
        """``nodes`` and all that lead to them by paths that do not touch ``avoiding``."""
        return _closure(self.parents, nodes, avoiding)

    def descendants(self, nodes: Iterable[int], avoiding: Set[int] = NOTHING) -> set[int]:
        """``nodes`` and all that they lead to by paths that do not touch ``avoiding``."""
        return _closure(self.children, nodes, avoiding)

    def shortest_path(self, sources: Set[int], target: int, avoiding: Set[int] = NOTHING) -> tuple[int, ...]:
        """A shortest directed path from one of ``sources`` to ``target``; empty if there is none."""
        onward = {target: target}
        queue = [target]
        for node in queue:
            if node in sources:
                path = [node]
                while path[-1] != target:
                    path.append(onward[path[-1]])
                return tuple(path)
            for parent in self.parents[node]:
                if parent not in onward and parent not in avoiding:
                    onward[parent] = node
                    queue.append(parent)
        return ()

    def without_edges(self, sources: Set[int], into: Container[int] | None = None) -> "Dag":
        """A copy with no edges from ``sources`` to ``into``, or to anything."""
        cut = Dag(self.parents.copy())
        cut.children = self.children.copy()
        targets = set()
        for source in sources:
            lost = {child for child in self.children[source] if into is None or child in into}
            cut.children[source] = [child for child in self.children[source] if child not in lost]
            targets |= lost
        for target in targets:
            cut.parents[target] = [parent for parent in self.parents[target] if parent not in sources]
        return cut

    def components(self) -> list[int]:
        """Label each node by its strongly connected component. For graphs that may have cycles."""
        labels = list(range(len(self)))
        if len(self.order) < len(self):
            import networkx as nx

            edges = [(parent, node) for node, parents in enumerate(self.parents) for parent in parents]
            for component in nx.strongly_connected_components(nx.DiGraph(edges)):
                label = min(component)
                for node in component:
                    labels[node] = label
        return labels

    def condensation(self, labels: Sequence[int]) -> "Dag":
        """The acyclic graph in which each of the `components` is one node, numbered by its label."""
        parents: list[set[int]] = [set() for _ in labels]
        for node, label in enumerate(labels):
            parents[label].update(labels[parent] for parent in self.parents[node] if labels[parent] != label)
        return Dag([sorted(nodes) for nodes in parents])


def _closure(neighbours: Adjacency, nodes: Iterable[int], avoiding: Set[int]) -> set[int]:
    start = set(nodes)
    found = start | avoiding
    queue = list(start)
    for node in queue:
        for neighbour in neighbours[node]:
            if neighbour not in found:
                found.add(neighbour)
                queue.append(neighbour)
    found -= avoiding - start
    return found
