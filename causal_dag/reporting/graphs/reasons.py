"""Sentences that say why a set is invalid, and what a question leaves out."""

from collections import defaultdict
from collections.abc import Iterator, Set
from itertools import islice

from causal_dag.core.words import listing
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.hypothesis import guesses_at_stake
from causal_dag.graph.notation import format_terms, name_list
from causal_dag.graph.paths import Route, colliders_on, describe, open_routes
from causal_dag.graph.roles import node_roles

_MOST_OPEN_PATHS = 3
_MOST_BANNED = 10


def said(criterion: Criterion, nodes: Set[int]) -> str:
    return name_list(sorted(criterion.window.names(nodes)))


def obstacles(criterion: Criterion) -> Iterator[str]:
    """What rules the question out, whatever is adjusted for."""
    for name in criterion.unmeasured_ends:
        yield f"{name} is latent, and an effect can only be estimated between measured nodes."
    if harmful := criterion.forbidden & criterion.selected:
        names = {criterion.window.term(node).name for node in harmful if criterion.window.is_named(node)}
        yield (
            f"The data are selected on {name_list(sorted(names or criterion.graph.selected))}, which the "
            "outcome or a mediator affects. That is like adjusting for it, and no other control undoes it."
        )


def banned_reasons(criterion: Criterion, chosen: Set[int]) -> Iterator[str]:
    """Why each of these nodes can be in no valid set."""
    banned = sorted((chosen - criterion.selected) & criterion.banned)
    roles = node_roles(criterion) if banned else {}
    alike = defaultdict(set)
    for node in banned:
        role = roles.get(node, "") if node in criterion.forbidden else "latent"
        alike[criterion.window.term(node).name, role].add(node)
    for (_, role), nodes in islice(alike.items(), _MOST_BANNED):
        yield f"{said(criterion, nodes)} {_why_banned(criterion, min(nodes), role)}"


def open_path_reasons(criterion: Criterion, chosen: Set[int]) -> Iterator[str]:
    adjusted = chosen - criterion.banned
    routes = open_routes(criterion.backdoor, criterion.x, criterion.y, adjusted | criterion.selected)
    for route in islice(routes, _MOST_OPEN_PATHS):
        text = describe(criterion, route, adjusted).text
        if not (colliders := colliders_on(criterion.dag, route)):
            yield f"The {_kind_of_path(criterion, route)} {text} is open."
            continue
        causes = [_how_opened(criterion, collider, adjusted) for collider in colliders]
        yield f"The path {text} is opened by {listing(causes)}."


def stays_open_reasons(
    criterion: Criterion, route: Route, adjusted: Set[int], excluded: Set[int]
) -> Iterator[str]:
    """A path that every allowed control leaves open, and why its measured nodes are of no use."""
    yield f"The path {describe(criterion, route, adjusted)} stays open."
    if criterion.graph.hypothesis or criterion.graph.undecided:
        yield "The graph is only a hypothesis, so check the direction of each edge on that path."
    colliders = colliders_on(criterion.dag, route)
    closers = [
        node for node in route[1:-1] if node not in colliders and node not in criterion.window.unmeasured
    ]
    if left := set(closers).intersection(excluded) - criterion.forbidden:
        yield f"Adjusting for {said(criterion, left)} would close it, but is ruled out by --exclude."
    yield from banned_reasons(criterion, set(islice(filter(criterion.forbidden.__contains__, closers), 1)))


def question_notes(criterion: Criterion) -> Iterator[str]:
    """What a reader must know to read the effect rightly."""
    question = criterion.question
    graph = criterion.graph
    treatment = name_list(question.treatment_names)
    if graph.undecided:
        window = criterion.window
        between = {window.term(node).name for node in criterion.causal if window.is_named(node)}
        yield from guesses_at_stake(graph.undecided, {*question.treatment_names, *between, question.outcome})
    if criterion.uncounted:
        yield f"{left_out(criterion)} A larger --horizon counts more of the effect."
    elif not criterion.carriers:
        link = "edge" if question.effect == "direct" else "causal path"
        yield f"With no {link} from {treatment} to {question.outcome}, the graph says the effect is zero."
    if graph.selected:
        yield (
            f"The data are selected on {name_list(sorted(graph.selected))}, so this is the effect among the "
            "selected. It holds for everyone only if the effect is the same for those left out."
        )
    yield from graph.notes


def left_out(criterion: Criterion) -> str:
    """The periods of the treatment whose effect the question does not count."""
    window = criterion.window
    question = criterion.question
    named = {node for node in criterion.uncounted if window.is_named(node)}
    periods = (
        f"{said(criterion, named)} too" if len(named) == len(criterion.uncounted) else "earlier periods too"
    )
    counted = name_list(format_terms(question.treatment))
    span = counted if question.horizon else f"{counted} in the same period"
    return f"This counts only {span}, but the graph lets {question.outcome} depend on {periods}."


def _kind_of_path(criterion: Criterion, route: Route) -> str:
    if route[1] in criterion.dag.parents[route[0]]:
        return "back-door path"
    return "indirect path" if criterion.causal.issuperset(route[1:]) else "biasing path"


def _how_opened(criterion: Criterion, collider: int, adjusted: Set[int]) -> str:
    label = criterion.window.label
    below = criterion.dag.descendants([collider]) & (adjusted | criterion.selected)
    opener = collider if collider in below else min(below)
    how = f"{'adjusting for' if opener in adjusted else 'selecting on'}"
    if opener == collider:
        return f"{how} the collider {label(collider)}"
    return f"{how} {label(opener)}, a descendant of the collider {label(collider)}"


def _why_banned(criterion: Criterion, node: int, role: str) -> str:
    if role == "latent":
        if criterion.window.term(node).name in criterion.graph.selected:
            return "is selected on, so it cannot be relied on as a control."
        return "is latent, so it cannot be adjusted for."
    if role in ("treatment", "outcome"):
        return f"is the {role}, so it cannot be a control too."
    dag = criterion.dag
    x = criterion.x
    y = criterion.y

    def chain(sources: Set[int], target: int) -> Route:
        return _shortest_chain(criterion, sources, target)

    if role == "mediator" and node in criterion.carriers:
        path = describe(criterion, chain(x, node) + chain({node}, min(y))[1:], set())
        return f"is a mediator, on {path}: adjusting for it removes that part of the effect."
    source = chain(criterion.carriers, node)
    kind = "the outcome" if source[0] in y else "a mediator"
    other = _shortest_chain(criterion, x, node, avoiding=criterion.carriers)
    if source[0] in y and other:
        meeting = next(member for member in other if member in source)
        route = other[: other.index(meeting)] + source[: source.index(meeting) + 1][::-1]
        what = (
            "a collider" if meeting == node else f"a descendant of the collider {said(criterion, {meeting})}"
        )
        return f"is {what}, on {describe(criterion, route, set())}: adjusting for it opens that path."
    collider = " and a collider" if role == "collider" and len(dag.parents[node]) > 1 else ""
    path = describe(criterion, source, set())
    return f"is a descendant of {kind} ({path}){collider}: adjusting for it biases the estimate."


def _shortest_chain(
    criterion: Criterion, sources: Set[int], target: int, avoiding: Set[int] = frozenset()
) -> Route:
    """A shortest directed path from one of ``sources`` to ``target``; empty if there is none."""
    onward = {target: target}
    queue = [target]
    for node in queue:
        if node in sources:
            route = [node]
            while route[-1] != target:
                route.append(onward[route[-1]])
            return tuple(route)
        for parent in criterion.dag.parents[node]:
            if parent not in onward and parent not in avoiding:
                onward[parent] = node
                queue.append(parent)
    return ()
