"""Paths from treatment to outcome, shortest first, and what blocks each."""

import math
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from itertools import pairwise

from causal_dag.core.results import presenter
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.dag import NOTHING, Dag

Route = tuple[int, ...]
"""A path as the numbers of its nodes."""
# May a path go on through a node, given whether the edge on each side points into it?
_Passes = Callable[[int, bool, bool], bool]
# Paths can be exponentially many, so a listing stops after this many steps beyond one pass of the graph.
# The figure is a judgement: it keeps a listing prompt, and no verdict on validity rests on one.
_SPARE_STEPS = 100_000


@dataclass(frozen=True)
class Path:
    """One path from the treatment to the outcome, under some controls.

    Attributes
    ----------
    text : str
        The path, as in ``x <- z -> y``.
    open : bool
        Whether association flows along it.
    blockers : tuple of str
        The adjusted or selected nodes that block it.
    closed_colliders, opened_colliders : tuple of str
        Its colliders, by whether they or their descendants are adjusted for or selected.
    status : str
        Whether it is open, or what blocks it, in words.
    """

    text: str
    blockers: tuple[str, ...]
    closed_colliders: tuple[str, ...]
    opened_colliders: tuple[str, ...]

    @property
    def open(self) -> bool:
        return not self.blockers and not self.closed_colliders

    @property
    def status(self) -> str:
        return str(presenter("graphs.explanation").path_status(self))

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


def open_biasing_routes(criterion: Criterion, adjusted: Set[int] = NOTHING) -> Iterator[Route]:
    """The biasing paths that are open under these controls and the selection."""
    return open_routes(criterion.backdoor, criterion.x, criterion.y, adjusted | criterion.selected)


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
    after_hidden_cause = False
    for previous, node in pairwise(route):
        name = label(node)
        if name is not None:
            arrow = "->" if previous in dag.parents[node] else "<-"
            text += f" {'<->' if after_hidden_cause else arrow} {name}"
        after_hidden_cause = name is None
    return Path(
        text,
        blockers=tuple(str(label(node)) for node in route[1:-1] if node in given and node not in colliders),
        closed_colliders=tuple(str(label(node)) for node in colliders if node not in opened),
        opened_colliders=tuple(str(label(node)) for node in colliders if node in opened),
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
            if previous in x:
                continue
            for entered in (False, True):
                if (previous, entered) not in left and passes(previous, entered, not head):
                    left[previous, entered] = left[node, head] + 1
                    queue.append((previous, entered))
    return left


def _routes(dag: Dag, x: Set[int], y: Set[int], passes: _Passes) -> Iterator[Route]:
    """Iterative-deepening A* search (Korf 1985), with the distances left as its heuristic."""
    left = _distances(dag, x, y, passes)
    first_steps = [left[step] + 1 for start in x for step in _steps(dag, start) if step in left]
    length: float = min(first_steps, default=math.inf)
    budget = _SPARE_STEPS + 2 * dag.edge_count
    while length < math.inf:
        next_length = math.inf
        for start in sorted(x):
            trail = {start: False}
            stack = [(start, _steps(dag, start))]
            while stack:
                budget -= 1
                if budget < 0:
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
