"""Paths from treatment to outcome, shortest first, and what blocks each."""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from itertools import pairwise

from causal_dag.core.words import listing
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.dag import Dag
from causal_dag.graph.notation import name_list, set_apart

Route = tuple[int, ...]
# May a path go on through a node, given whether the edge on each side points into it?
_Passes = Callable[[int, bool, bool], bool]
# Paths can be exponentially many, so a listing stops after this many steps beyond one pass of the graph.
_SPARE_STEPS = 100_000


@dataclass(frozen=True)
class Path:
    text: str
    blockers: tuple[str, ...]
    """Adjusted nodes that stop the flow."""
    closed_colliders: tuple[str, ...]
    opened_colliders: tuple[str, ...]

    @property
    def open(self) -> bool:
        return not self.blockers and not self.closed_colliders

    @property
    def status(self) -> str:
        if not self.open:
            colliders = [f"the collider {set_apart(name)}" for name in self.closed_colliders]
            return f"blocked by {listing([*map(set_apart, self.blockers), *colliders])}"
        return (
            f"opened at the collider {name_list(self.opened_colliders)}" if self.opened_colliders else "open"
        )

    def to_dict(self) -> dict[str, object]:
        return {
            "path": self.text,
            "open": self.open,
            "blocked_by": [*map(set_apart, self.blockers), *self.closed_colliders],
        }

    def __str__(self) -> str:
        return self.text


def causal_routes(criterion: Criterion) -> Iterator[Route]:
    carriers = criterion.carriers
    dag = Dag([parents if node in carriers else () for node, parents in enumerate(criterion.dag.parents)])
    return _routes(dag, criterion.x, criterion.y, lambda node, a, b: a != b and node in carriers)


def biasing_routes(criterion: Criterion) -> Iterator[Route]:
    """Every path that is no part of the effect, open or not."""
    dag = criterion.dag
    carriers = criterion.carriers
    for route in _routes(dag, criterion.x, criterion.y, lambda *_: True):
        if not all(b in carriers and a in dag.parents[b] for a, b in pairwise(route)):
            yield route


def open_routes(dag: Dag, x: Set[int], y: Set[int], given: Set[int]) -> Iterator[Route]:
    opened = dag.ancestors(given)
    return _routes(dag, x, y, lambda node, a, b: node in opened if a and b else node not in given)


def colliders_on(dag: Dag, route: Route) -> list[int]:
    triples = zip(route, route[1:], route[2:], strict=False)
    return [node for a, node, b in triples if a in dag.parents[node] and b in dag.parents[node]]


def describe(criterion: Criterion, route: Route, adjusted: Set[int]) -> Path:
    dag = criterion.dag
    label = criterion.window.label
    given = adjusted | criterion.selected
    colliders = colliders_on(dag, route)
    opened = dag.ancestors(given) if colliders else set()
    text = str(label(route[0]))
    hidden = False
    for previous, node in pairwise(route):
        if (name := label(node)) is not None:
            text += f" {'<->' if hidden else '->' if previous in dag.parents[node] else '<-'} {name}"
        hidden = name is None
    return Path(
        text,
        tuple(str(label(node)) for node in route[1:-1] if node in given and node not in colliders),
        tuple(str(label(node)) for node in colliders if node not in opened),
        tuple(str(label(node)) for node in colliders if node in opened),
    )


def _steps(dag: Dag, node: int) -> Iterator[tuple[int, bool]]:
    """Each neighbour, and whether the edge points into it."""
    yield from ((parent, False) for parent in dag.parents[node])
    yield from ((child, True) for child in dag.children[node])


def _distances(dag: Dag, x: Set[int], y: Set[int], passes: _Passes) -> dict[tuple[int, bool], int]:
    """The fewest edges left to ``y`` for a path that has just entered a node, by an arrowhead or not."""
    left = {(node, head): 0 for node in y for head in (False, True)}
    queue = list(left)
    for node, head in queue:
        for previous in dag.parents[node] if head else dag.children[node]:
            for entered in (False, True) if previous not in x else ():
                if (previous, entered) not in left and passes(previous, entered, not head):
                    left[previous, entered] = left[node, head] + 1
                    queue.append((previous, entered))
    return left


def _routes(dag: Dag, x: Set[int], y: Set[int], passes: _Passes) -> Iterator[Route]:
    """Deepen a depth-first search one edge at a time. Known distances keep it on course."""
    left = _distances(dag, x, y, passes)
    first_steps = [left[step] + 1 for start in x for step in _steps(dag, start) if step in left]
    length: float = min(first_steps, default=float("inf"))
    budget = _SPARE_STEPS + 2 * dag.edge_count
    while length < float("inf"):
        next_length = float("inf")
        for start in sorted(x):
            trail = {start: False}
            stack = [(start, _steps(dag, start))]
            while stack:
                if (budget := budget - 1) < 0:
                    return
                node, steps = stack[-1]
                if (step := next(steps, None)) is None:
                    del trail[stack.pop()[0]]
                    continue
                neighbour, head = step
                if (
                    step not in left
                    or neighbour in trail
                    or not (node == start or passes(node, trail[node], not head))
                ):
                    continue
                shortest = len(trail) + left[step]
                if shortest > length:
                    next_length = min(next_length, shortest)
                elif neighbour not in y:
                    trail[neighbour] = head
                    stack.append((neighbour, _steps(dag, neighbour)))
                elif shortest == length:
                    yield (*trail, neighbour)
        length = next_length
