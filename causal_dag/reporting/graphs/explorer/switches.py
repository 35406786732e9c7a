"""Which controls a reader may switch on and off: those that matter most to the question."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass

from causal_dag.graph.identification import Identification
from causal_dag.graph.notation import Term
from causal_dag.graph.paths import Route
from causal_dag.graph.roles import Role, node_roles

_MAIN_ROLES = (Role.CONFOUNDER, Role.MEDIATOR, Role.COLLIDER, Role.INSTRUMENT, Role.PRECISION)


@dataclass(frozen=True)
class Control:
    """Terms that are adjusted for together: some periods of one node, or the rest of a long list."""

    terms: tuple[Term, ...]
    role: Role | None  # None for the rest of a list, and the treatment's or outcome's own for its past.
    recommended: bool

    @property
    def node(self) -> str | None:
        names = {term.name for term in self.terms}
        return names.pop() if len(names) == 1 else None


def choose_controls(found: Identification, routes: Sequence[Route], most: int) -> list[Control]:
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
        by_period = [roles.get(node, Role.IRRELEVANT) for node in nodes]
        role = next((main for main in _MAIN_ROLES if main in by_period), by_period[0])
        if name == found.question.outcome:
            role = Role.OUTCOME
        elif name in found.question.treatment_names:
            role = Role.TREATMENT
        control = Control(tuple(map(window.term, nodes)), role, nodes[0] in recommended)
        on_route = min(first_route.get(node, len(routes)) for node in nodes)
        ranked.append(((on_route, role is Role.IRRELEVANT, name), control))
    controls = [control for _, control in sorted(ranked, key=lambda pair: pair[0])]
    wanted = [each for each in controls if each.recommended]
    others = [each for each in controls if not each.recommended]
    examples: dict[Role | None, Control] = {
        each.role: each for each in reversed(others) if each.role in _MAIN_ROLES
    }
    others.sort(key=lambda each: examples.get(each.role) is not each)
    if len(wanted) > most:
        apart = most - 1 - min(len(examples), most // 3)
        rest = tuple(term for each in wanted[apart:] for term in each.terms)
        wanted[apart:] = [Control(rest, role=None, recommended=True)]
    return [*wanted, *others][:most]


def _periods(found: Identification, recommended: Set[int]) -> dict[str, list[int]]:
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
        chosen = [node for node in nodes if node in recommended]
        if not chosen and name not in excluded:
            recent = [node for node in nodes if window.term(node).lag <= horizon + found.graph.max_lag]
            in_horizon = [node for node in nodes if window.term(node).lag <= horizon]
            chosen = [node for node in recent if node in causes] or in_horizon
        if chosen:
            periods[name] = chosen
    return periods
