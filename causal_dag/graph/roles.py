"""What each node is to a question, and what adjusting for it would do."""

from collections import defaultdict
from collections.abc import Callable, Set
from dataclasses import dataclass
from itertools import islice

from causal_dag.graph.criterion import Criterion
from causal_dag.graph.notation import set_text
from causal_dag.graph.paths import biasing_routes, colliders_on, open_routes
from causal_dag.graph.separation import connected_nodes

_PATHS_READ = 50
_CLOSES = "helps: closes a biasing path"
_MIXED = "closes one biasing path, but opens another"
# A bystander takes its role from its parents: the first of these that one of them has.
_INHERITED = {
    "collider": "descendant of a collider",
    "outcome": "descendant of the outcome",
    "mediator": "descendant of a mediator",
    "treatment": "descendant of the treatment",
    "confounder": "descendant of a confounder",
    "cause of a confounder": "descendant of a confounder",
    "instrument": "descendant of an instrument",
    "precision variable": "descendant of a precision variable",
}
_SOURCE_OF = {inherited: source for source, inherited in reversed(_INHERITED.items())}


@dataclass(frozen=True)
class NodeRole:
    node: str
    role: str
    adjusting: str
    """What the node does in the set, or would do if it were added."""


def node_roles(criterion: Criterion) -> dict[int, str]:
    """The role of every node that has one; the rest are irrelevant."""
    dag = criterion.dag
    x = criterion.x
    y = criterion.y
    roles = dict.fromkeys(criterion.causal, "mediator") | dict.fromkeys(x, "treatment")
    roles |= dict.fromkeys(y, "outcome")
    # A node's gate is the last node that all its paths to treatment or outcome pass through.
    # One that reaches both by separate paths is its own gate: a true common cause.
    treatment = min(x)
    outcome = min(y)
    gate = dict.fromkeys(x, treatment) | dict.fromkeys(criterion.causal | y, outcome)
    for node in reversed(dag.order):
        if node not in gate and (gates := {gate[child] for child in dag.children[node] if child in gate}):
            gate[node] = gates.pop() if len(gates) == 1 else node
    for node in dag.order:
        if node in roles:
            continue
        parent_roles = {roles[parent] for parent in dag.parents[node] if parent in roles}
        if node not in gate:
            if gates := {gate[parent] for parent in dag.parents[node] if parent in gate}:
                gate[node] = gates.pop() if len(gates) == 1 else node
                sources = {_SOURCE_OF.get(role, role) for role in parent_roles}
                inherited = next(role for source, role in _INHERITED.items() if source in sources)
                roles[node] = "collider" if gate[node] == node else inherited
        elif gate[node] == node or parent_roles & {"confounder", "outcome"}:
            roles[node] = "confounder" if "outcome" not in parent_roles else "descendant of the outcome"
        else:
            known = {treatment: "instrument", outcome: "precision variable"}
            roles[node] = known.get(gate[node], "cause of a confounder")
    return roles


def explain_nodes(criterion: Criterion, adjusted: Set[int]) -> tuple[NodeRole, ...]:
    """Each node's role, and its effect beside ``adjusted``. Alike periods of a series share a row."""
    window = criterion.window
    roles = node_roles(criterion)
    verdict = _verdicts(criterion, adjusted - criterion.banned, roles)
    # Older periods only repeat the pattern.
    deepest = criterion.question.horizon + criterion.graph.max_lag
    rows = defaultdict(list)
    for node in range(window.size):
        shown = window.is_named(node) and (window.term(node).lag <= deepest or node in adjusted)
        if shown and node not in criterion.x and node not in criterion.y:
            rows[window.term(node).name, roles.get(node, "irrelevant"), verdict(node)].append(node)
    return tuple(
        NodeRole(set_text(window.names(nodes)), role, adjusting)
        for (_, role, adjusting), nodes in sorted(rows.items(), key=lambda row: (row[0][0], row[1]))
    )


def _verdicts(criterion: Criterion, adjusted: Set[int], roles: dict[int, str]) -> Callable[[int], str]:
    given = adjusted | criterion.selected
    valid = criterion.blocks(adjusted)
    still_open = list(islice(open_routes(criterion.backdoor, criterion.x, criterion.y, given), _PATHS_READ))
    colliders = {node for route in still_open for node in colliders_on(criterion.dag, route)}
    openers = criterion.dag.descendants(colliders) & adjusted
    blockers = {
        node for route in still_open for node in set(route).difference(colliders_on(criterion.dag, route))
    }
    would_open = set() if valid else _would_open(criterion, given)
    near_x = connected_nodes(criterion.backdoor, criterion.x, given)
    near_y = connected_nodes(criterion.backdoor, criterion.y, given)
    tells_of_x = connected_nodes(criterion.dag, criterion.x, given)
    tells_of_y = connected_nodes(criterion.dag, criterion.y, given | criterion.x)

    def verdict(node: int) -> str:
        role = roles.get(node, "irrelevant")
        if node in criterion.selected:
            return "fixed by selection"
        if node in criterion.forbidden:
            return "harms: removes part of the effect" if role == "mediator" else "harms: adds bias"
        if node in criterion.window.unmeasured:
            return "not measured"
        if node in openers and role != "confounder":
            return "harms: opens a biasing path"
        if node in blockers:
            return _MIXED if node in would_open else _CLOSES
        if not valid:
            usual = _verdict_under_bias(role, node in adjusted, node in tells_of_x and node in tells_of_y)
            if node in would_open:
                return _MIXED if usual == _CLOSES else "harms: opens a biasing path"
            return usual
        if node in adjusted:
            if node in near_x and node in near_y:
                return "helps: needed to close a biasing path"
        elif node in near_x and node in near_y:
            return "harms: opens a biasing path"
        return {
            (True, True): "safe; may add or cost precision",
            (True, False): "costs precision",
            (False, True): "helps precision",
            (False, False): "makes no difference",
        }[node in tells_of_x, node in tells_of_y]

    return verdict


def _would_open(criterion: Criterion, given: Set[int]) -> set[int]:
    """The nodes that would each open one of the shortest paths that only colliders now block."""
    dag = criterion.dag
    opened = criterion.dag.ancestors(given)
    found = set()
    for route in islice(biasing_routes(criterion), _PATHS_READ):
        colliders = colliders_on(dag, route)
        others = set(route).difference(colliders)
        if given.isdisjoint(others) and (closed := set(colliders) - opened):
            found |= set.intersection(*(dag.descendants([node]) for node in closed)) - others
    return found


def _verdict_under_bias(role: str, adjusted: bool, linked_to_both: bool) -> str:
    if role in ("confounder", "mediator") and (adjusted or linked_to_both):
        return _CLOSES
    if role.endswith("collider"):
        return "harms: may open a biasing path"
    if role.endswith(("instrument", "treatment")):
        return "harms: amplifies the bias that remains"
    if role.endswith("confounder") and linked_to_both:
        return "may lessen the bias, but cannot remove it"
    return "helps precision, not bias" if role.endswith("precision variable") else "does not remove the bias"
