"""Instruments for a linear effect, with the controls that each one needs.

Z is an instrument given W when neither holds a forbidden node, Z is connected to the treatment given W,
and W separates Z from the outcome once the effect is removed (Henckel, Buttenschoen and Maathuis 2023).
If any W among the ancestors of Z and the outcome works, the separator nearest to the outcome does
(van der Zander, Textor and Liśkiewicz 2015).
"""

from collections.abc import Iterator, Set
from dataclasses import dataclass

from causal_dag.core.notes import Note
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.dag import NOTHING
from causal_dag.graph.separation import is_separated
from causal_dag.graph.separators import Separators


@dataclass(frozen=True)
class Instrument:
    """An instrument's ``name``, and the controls ``given`` which it is one."""

    name: str
    given: frozenset[str]

    def __str__(self) -> str:
        return str(Note("graphs.instrument", name=self.name, given=self.given))


def is_instrument(criterion: Criterion, instruments: Set[int], controls: Set[int]) -> bool:
    """Whether the instruments, used together with these controls, identify the effect."""
    given = controls | criterion.selected
    return (
        _has_one_treatment(criterion)
        and criterion.banned.isdisjoint((instruments | controls) - criterion.selected)
        and instruments.isdisjoint(given)
        and is_separated(criterion.backdoor, instruments, criterion.y, given)
        and not is_separated(criterion.window.dag_without_history, instruments, criterion.x, given)
    )


def instrument_controls(
    criterion: Criterion, instruments: Set[int], include: Set[int] = NOTHING, exclude: Set[int] = NOTHING
) -> frozenset[int] | None:
    """The controls that make these nodes instruments, or None if none do."""
    banned = criterion.banned | exclude if exclude else criterion.banned
    given = criterion.selected | include
    controls = Separators(criterion.backdoor, criterion.y, instruments, banned, given).nearest
    if controls is None or not is_instrument(criterion, instruments, controls | include):
        return None
    return controls | include


def find_instruments(
    criterion: Criterion, exclude: Set[int] = NOTHING, tries: int | None = None
) -> Iterator[Instrument]:
    """Every instrument, with the causes of the treatment first, since they tend to be strongest."""
    if not _has_one_treatment(criterion):
        return
    dag = criterion.dag
    window = criterion.window
    x = criterion.x
    parents = {parent for node in x for parent in dag.parents[node]}
    causes = dag.ancestors(x)
    # Each candidate costs a search, so first drop those that share no cause or can never be cut off.
    linked = dag.descendants(dag.ancestors(x | criterion.y | criterion.selected))
    candidates = (
        linked - criterion.banned - exclude - _always_connected(criterion, window.unmeasured | exclude)
    )
    nearest_first = sorted(candidates, key=lambda node: (node not in parents, node not in causes, node))
    for node in nearest_first[:tries]:
        controls = instrument_controls(criterion, {node}, exclude=exclude)
        if controls is not None:
            yield Instrument(str(window.label(node)), window.names(controls))


def _always_connected(criterion: Criterion, hidden: Set[int]) -> set[int]:
    """Nodes with a path to the outcome that has no collider and nothing on it that could be adjusted for."""
    dag = criterion.backdoor
    passable = (hidden | criterion.forbidden) - criterion.selected
    blockable = set(range(len(dag))) - passable
    above = dag.ancestors(criterion.y, avoiding=blockable)
    below = dag.descendants(above, avoiding=blockable)
    parents = {parent for node in above for parent in dag.parents[node]}
    return parents | {child for node in below for child in dag.children[node]}


def _has_one_treatment(criterion: Criterion) -> bool:
    return len(criterion.x) == 1 and not criterion.is_hopeless
