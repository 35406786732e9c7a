"""What each node is to a question, and what adjusting for it would do.

The roles are those of the literature on good and bad controls (Cinelli, Forney and Pearl 2022).
"""

from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from itertools import islice

from causal_dag.core.results import presenter
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.notation import set_text
from causal_dag.graph.paths import biasing_routes, colliders_on, open_biasing_routes
from causal_dag.graph.separation import connected_nodes

# Paths can be exponentially many. By judgement, the shortest 50 show what a node does to an invalid set.
_PATHS_READ = 50


class Role(StrEnum):
    """A node's place between the treatment and the outcome. The value is its name in JSON."""

    TREATMENT = "treatment"
    OUTCOME = "outcome"
    CONFOUNDER = "confounder"
    MEDIATOR = "mediator"
    COLLIDER = "collider"
    INSTRUMENT = "instrument"
    PRECISION = "precision variable"
    CAUSE_OF_CONFOUNDER = "cause of a confounder"
    DESCENDANT_OF_TREATMENT = "descendant of the treatment"
    DESCENDANT_OF_OUTCOME = "descendant of the outcome"
    DESCENDANT_OF_CONFOUNDER = "descendant of a confounder"
    DESCENDANT_OF_MEDIATOR = "descendant of a mediator"
    DESCENDANT_OF_COLLIDER = "descendant of a collider"
    DESCENDANT_OF_INSTRUMENT = "descendant of an instrument"
    DESCENDANT_OF_PRECISION = "descendant of a precision variable"
    IRRELEVANT = "irrelevant"


class Verdict(Enum):
    """What adjusting for a node does, beside the other controls."""

    SELECTED = auto()
    UNMEASURED = auto()
    REMOVES_EFFECT = auto()
    ADDS_BIAS = auto()
    OPENS_PATH = auto()
    # Where the other controls close every biasing path.
    NEEDED = auto()
    HELPS_PRECISION = auto()
    COSTS_PRECISION = auto()
    CHANGES_PRECISION = auto()
    NEUTRAL = auto()
    # Where they do not.
    CLOSES_PATH = auto()
    CLOSES_AND_OPENS = auto()
    MAY_OPEN_PATH = auto()
    AMPLIFIES_BIAS = auto()
    MAY_LESSEN_BIAS = auto()
    HELPS_PRECISION_ONLY = auto()
    LEAVES_BIAS = auto()


# A node that leads to neither treatment nor outcome has the first of these roles that a parent passes on.
_PASSED_ON_BY = {
    Role.DESCENDANT_OF_COLLIDER: {Role.COLLIDER},
    Role.DESCENDANT_OF_OUTCOME: {Role.OUTCOME},
    Role.DESCENDANT_OF_MEDIATOR: {Role.MEDIATOR},
    Role.DESCENDANT_OF_TREATMENT: {Role.TREATMENT},
    Role.DESCENDANT_OF_CONFOUNDER: {Role.CONFOUNDER, Role.CAUSE_OF_CONFOUNDER},
    Role.DESCENDANT_OF_INSTRUMENT: {Role.INSTRUMENT},
    Role.DESCENDANT_OF_PRECISION: {Role.PRECISION},
}


@dataclass(frozen=True)
class NodeRole:
    """One node, or alike periods of one series.

    Attributes
    ----------
    node : str
        Its name, with any lags.
    role : Role
        Its place in the graph, which is equal to text such as ``"confounder"``.
    verdict : Verdict
        What it does among the controls, or would do if it were added.
    adjusting : str
        The verdict in words.
    """

    names: frozenset[str]
    role: Role
    verdict: Verdict

    @property
    def node(self) -> str:
        return set_text(self.names)

    @property
    def adjusting(self) -> str:
        return str(presenter("graphs.explanation").VERDICTS[self.verdict])


def node_roles(criterion: Criterion) -> dict[int, Role]:
    """The role of every node that has one; the rest are irrelevant."""
    dag = criterion.dag
    roles = dict.fromkeys(criterion.causal, Role.MEDIATOR)
    roles |= dict.fromkeys(criterion.x, Role.TREATMENT)
    roles |= dict.fromkeys(criterion.y, Role.OUTCOME)
    # A node's post-dominator is the last node that all its paths to treatment or outcome pass through.
    # One that reaches both by separate paths is its own: a true common cause.
    treatment = min(criterion.x)
    outcome = min(criterion.y)
    dominator = dict.fromkeys(criterion.x, treatment) | dict.fromkeys(criterion.causal | criterion.y, outcome)

    def inherit_dominator(node: int, neighbours: Sequence[int]) -> None:
        if found := {dominator[other] for other in neighbours if other in dominator}:
            dominator[node] = found.pop() if len(found) == 1 else node

    for node in reversed(dag.order):
        if node not in dominator:
            inherit_dominator(node, dag.children[node])
    by_dominator = {treatment: Role.INSTRUMENT, outcome: Role.PRECISION}
    for node in dag.order:
        if node in roles:
            continue
        parent_roles = {roles[parent] for parent in dag.parents[node] if parent in roles}
        if node not in dominator:
            inherit_dominator(node, dag.parents[node])
            if node in dominator:
                roles[node] = Role.COLLIDER if dominator[node] == node else _inherited_role(parent_roles)
        elif Role.OUTCOME in parent_roles:
            roles[node] = Role.DESCENDANT_OF_OUTCOME
        elif dominator[node] == node or Role.CONFOUNDER in parent_roles:
            roles[node] = Role.CONFOUNDER
        else:
            roles[node] = by_dominator.get(dominator[node], Role.CAUSE_OF_CONFOUNDER)
    return roles


def explain_nodes(criterion: Criterion, adjusted: Set[int]) -> tuple[NodeRole, ...]:
    """Each node's role, and its effect beside ``adjusted``. Alike periods of a series share a row."""
    window = criterion.window
    roles = node_roles(criterion)
    verdict = _verdicts(criterion, adjusted - criterion.banned)
    deepest = criterion.question.horizon + criterion.graph.max_lag  # Older periods only repeat the pattern.
    rows = defaultdict(list)
    for node in range(window.size):
        is_shown = window.is_named(node) and (window.term(node).lag <= deepest or node in adjusted)
        if is_shown and node not in criterion.x and node not in criterion.y:
            role = roles.get(node, Role.IRRELEVANT)
            rows[window.term(node).name, role, verdict(node, role)].append(node)
    by_name = sorted(rows.items(), key=lambda row: row[0][0])
    return tuple(NodeRole(window.names(nodes), role, verdict) for (_, role, verdict), nodes in by_name)


def _inherited_role(parent_roles: Set[Role]) -> Role:
    return next(
        role for role, sources in _PASSED_ON_BY.items() if role in parent_roles or sources & parent_roles
    )


def _verdicts(criterion: Criterion, adjusted: Set[int]) -> Callable[[int, Role], Verdict]:
    dag = criterion.dag
    given = adjusted | criterion.selected
    is_valid = criterion.blocks(adjusted)
    colliders: set[int] = set()
    blockers: set[int] = set()
    for route in islice(open_biasing_routes(criterion, adjusted), _PATHS_READ):
        own_colliders = colliders_on(dag, route)
        colliders.update(own_colliders)
        blockers |= set(route).difference(own_colliders)
    openers = dag.descendants(colliders) & adjusted
    would_open = set() if is_valid else _would_open(criterion, given)
    links_both_ends = connected_nodes(criterion.backdoor, criterion.x, given)
    links_both_ends &= connected_nodes(criterion.backdoor, criterion.y, given)
    predicts_x = connected_nodes(dag, criterion.x, given)
    predicts_y = connected_nodes(dag, criterion.y, given | criterion.x)

    def verdict(node: int, role: Role) -> Verdict:
        if node in criterion.selected:
            return Verdict.SELECTED
        if node in criterion.forbidden:
            return Verdict.REMOVES_EFFECT if role is Role.MEDIATOR else Verdict.ADDS_BIAS
        if node in criterion.window.unmeasured:
            return Verdict.UNMEASURED
        if node in openers:
            return Verdict.CLOSES_AND_OPENS if role is Role.CONFOUNDER else Verdict.OPENS_PATH
        if is_valid:
            if node in links_both_ends:
                return Verdict.NEEDED if node in adjusted else Verdict.OPENS_PATH
            return _verdict_on_precision(node in predicts_x, node in predicts_y)
        usual = Verdict.CLOSES_PATH
        if node not in blockers:
            usual = _verdict_under_bias(role, node in adjusted, node in predicts_x and node in predicts_y)
        if node in would_open:
            return Verdict.CLOSES_AND_OPENS if usual is Verdict.CLOSES_PATH else Verdict.OPENS_PATH
        return usual

    return verdict


def _would_open(criterion: Criterion, given: Set[int]) -> set[int]:
    """The nodes that would each open one of the shortest paths that only colliders now block."""
    dag = criterion.dag
    opened = dag.ancestors(given)
    found = set()
    for route in islice(biasing_routes(criterion), _PATHS_READ):
        colliders = colliders_on(dag, route)
        others = set(route).difference(colliders)
        closed = set(colliders) - opened
        if closed and given.isdisjoint(others):
            found |= set.intersection(*(dag.descendants([node]) for node in closed)) - others
    return found


def _verdict_on_precision(predicts_treatment: bool, predicts_outcome: bool) -> Verdict:
    if predicts_treatment:
        return Verdict.CHANGES_PRECISION if predicts_outcome else Verdict.COSTS_PRECISION
    return Verdict.HELPS_PRECISION if predicts_outcome else Verdict.NEUTRAL


def _verdict_under_bias(role: Role, is_adjusted: bool, predicts_both: bool) -> Verdict:
    match role:
        case Role.CONFOUNDER | Role.MEDIATOR if is_adjusted or predicts_both:
            return Verdict.CLOSES_PATH
        case Role.COLLIDER | Role.DESCENDANT_OF_COLLIDER:
            return Verdict.MAY_OPEN_PATH
        case Role.INSTRUMENT | Role.DESCENDANT_OF_INSTRUMENT | Role.DESCENDANT_OF_TREATMENT:
            return Verdict.AMPLIFIES_BIAS
        case Role.CAUSE_OF_CONFOUNDER | Role.DESCENDANT_OF_CONFOUNDER if predicts_both:
            return Verdict.MAY_LESSEN_BIAS
        case Role.PRECISION | Role.DESCENDANT_OF_PRECISION:
            return Verdict.HELPS_PRECISION_ONLY
    return Verdict.LEAVES_BIAS
