"""Front-door sets (Pearl 1995), found in polynomial time (Jeong, Tian and Bareinboim 2022).

Given controls that the treatment does not affect, the mediators must carry all of the effect, have no
open back door from the treatment, and have none to the outcome once the treatment is held fixed.
"""

from collections.abc import Set
from dataclasses import dataclass

from causal_dag.core.notes import Note
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.dag import NOTHING
from causal_dag.graph.separation import connected_nodes, is_separated


@dataclass(frozen=True)
class FrontDoor:
    """The ``mediators`` that carry the whole effect, and the controls ``given`` which they identify it."""

    mediators: frozenset[str]
    given: frozenset[str]

    def __str__(self) -> str:
        return str(Note("graphs.front_door", mediators=self.mediators, given=self.given))


def is_front_door(criterion: Criterion, mediators: Set[int], controls: Set[int]) -> bool:
    dag = criterion.dag
    x = criterion.x
    y = criterion.y
    given = controls | criterion.selected
    return (
        _applies(criterion)
        and criterion.window.unmeasured.isdisjoint((mediators | controls) - criterion.selected)
        and mediators.isdisjoint(x | y | given)
        and dag.descendants(x).isdisjoint(given)
        and dag.descendants(x, avoiding=mediators).isdisjoint(y)
        and is_separated(dag.without_edges(x), x, mediators, given)
        and is_separated(dag.without_edges(mediators), mediators, y, given | x)
    )


def find_front_door(criterion: Criterion, exclude: Set[int] = NOTHING) -> FrontDoor | None:
    """A front-door set from which no node can be dropped, or None."""
    if not _applies(criterion):
        return None
    dag = criterion.dag
    window = criterion.window
    usable = (
        dag.ancestors(criterion.x | criterion.y) - window.unmeasured - exclude - criterion.x - criterion.y
    )
    affected = dag.descendants(criterion.x)
    for controls in (usable - affected, set()):
        found = _largest_set(criterion, usable - controls, controls)
        # What the treatment does not affect carries none of its effect, and serves as a control.
        mediators = found & affected
        controls = controls | (found - affected)
        if is_front_door(criterion, mediators, controls):
            _trim(criterion, mediators, controls)
            return FrontDoor(window.names(mediators), window.names(controls))
    return None


def _largest_set(criterion: Criterion, candidates: set[int], controls: Set[int]) -> set[int]:
    dag = criterion.dag
    x = criterion.x
    given = controls | criterion.selected
    kept = candidates - connected_nodes(dag.without_edges(x), x, given)
    while confounded := kept & connected_nodes(dag.without_edges(kept), criterion.y, given | x):
        kept -= confounded
        if not dag.descendants(x, avoiding=kept).isdisjoint(criterion.y):
            break  # Some of the effect already goes round them.
    return kept


def _trim(criterion: Criterion, mediators: set[int], controls: set[int]) -> None:
    """Drop nodes from both sets, in place, until none can go."""
    size = None
    while size != len(mediators) + len(controls):
        size = len(mediators) + len(controls)
        for group in (mediators, controls):
            # Dropping in halves takes few tests when, as usual, nearly everything can go.
            batches = [sorted(group)]
            for batch in batches:
                group.difference_update(batch)
                if is_front_door(criterion, mediators, controls):
                    continue
                group.update(batch)
                half = len(batch) // 2
                if half and not _sole_carriers(criterion, mediators).issuperset(batch):
                    batches += [batch[:half], batch[half:]]


def _sole_carriers(criterion: Criterion, mediators: Set[int]) -> set[int]:
    """The mediators that are the only one on some causal path, and so can never be dropped."""
    dag = criterion.dag
    before = dag.descendants(criterion.x, mediators)
    after = dag.ancestors(criterion.y, mediators)
    first = (node for node in mediators if not before.isdisjoint(dag.parents[node]))
    return {node for node in first if not after.isdisjoint(dag.children[node])}


def _applies(criterion: Criterion) -> bool:
    total = criterion.question.effect == "total"
    return total and len(criterion.x) == 1 and bool(criterion.causal) and not criterion.is_hopeless
