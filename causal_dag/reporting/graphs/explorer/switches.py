"""Which controls a reader may switch on and off: those that matter most to the question."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING

from causal_dag.graph.notation import Term
from causal_dag.graph.paths import Route
from causal_dag.graph.roles import node_roles

if TYPE_CHECKING:
    from causal_dag.graph.identification import Identification

_LESSONS = ("confounder", "mediator", "collider", "instrument", "precision variable")


@dataclass(frozen=True)
class Control:
    """Terms that are adjusted for together: some periods of one node, or the rest of a long list."""

    terms: tuple[Term, ...]
    role: str
    recommended: bool

    @property
    def node(self) -> str | None:
        names = {term.name for term in self.terms}
        return names.pop() if len(names) == 1 else None


def choose_controls(found: "Identification", routes: Sequence[Route], most: int) -> list[Control]:
    """At most ``most``, of which some add up to exactly the recommended set.

    The recommended nodes come first. Next is one node of each role, so that every kind of mistake can be
    tried, and then the nodes on the ``routes``.
    """
    window = found.criterion.window
    roles = node_roles(found.criterion)
    recommended = found.recommended_nodes or frozenset()
    first_route: dict[int, int] = {}
    for position, route in reversed(list(enumerate(routes))):
        first_route |= dict.fromkeys(route, position)
    ranked = []
    for name, nodes in _periods(found, recommended).items():
        kinds = [roles.get(node, "irrelevant") for node in nodes]
        role = next((kind for kind in _LESSONS if kind in kinds), kinds[0])
        if name in (*found.question.treatment_names, found.question.outcome):
            role = f"past {'outcome' if name == found.question.outcome else 'treatment'}"
        control = Control(tuple(map(window.term, nodes)), role, nodes[0] in recommended)
        on_route = min(first_route.get(node, len(routes)) for node in nodes)
        ranked.append(((on_route, role == "irrelevant", name), control))
    controls = [control for _, control in sorted(ranked, key=lambda pair: pair[0])]
    wanted = [each for each in controls if each.recommended]
    others = [each for each in controls if not each.recommended]
    examples = {each.role: each for each in reversed(others) if each.role in _LESSONS}
    others.sort(key=lambda each: examples.get(each.role) is not each)
    if len(wanted) > most:
        apart = most - 1 - min(len(examples), most // 3)
        rest = tuple(term for each in wanted[apart:] for term in each.terms)
        wanted[apart:] = [Control(rest, "the rest of the recommended set", True)]
    return [*wanted, *others][:most]


def _periods(found: "Identification", recommended: Set[int]) -> dict[str, list[int]]:
    """What a click on each node adjusts for: its recommended periods, or else those that could matter."""
    criterion = found.criterion
    horizon = found.question.horizon
    window = criterion.window
    ends = criterion.x | criterion.y
    causes = criterion.dag.ancestors(ends)
    excluded = {term.name for term in found.exclude}
    series = defaultdict(list)
    for node in range(window.size):
        if node not in window.unmeasured and node not in ends:
            series[window.term(node).name].append(node)
    periods = {}
    for name, nodes in series.items():
        near = (
            []
            if name in excluded
            else [n for n in nodes if window.term(n).lag <= horizon + found.graph.max_lag]
        )
        chosen = (
            [node for node in nodes if node in recommended]
            or [node for node in near if node in causes]
            or [node for node in near if window.term(node).lag <= horizon]
        )
        if chosen:
            periods[name] = chosen
    return periods
