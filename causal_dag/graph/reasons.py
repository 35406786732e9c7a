"""Why an adjustment set is invalid, and what a question leaves out, as coded notes."""

from collections import defaultdict
from collections.abc import Iterator, Set
from itertools import islice

from causal_dag.core.notes import Note
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.missingness import mechanisms
from causal_dag.graph.paths import Route, colliders_on, describe, open_biasing_routes
from causal_dag.graph.roles import Role, node_roles

# These only keep a message readable.
_MOST_OPEN_PATHS = 3
_MOST_BANNED = 10


def invalid_set_reasons(criterion: Criterion, chosen: Set[int]) -> Iterator[Note]:
    """Why adjusting for these nodes does not give the effect, the gravest reason first."""
    yield from obstacles(criterion)
    yield from banned_reasons(criterion, chosen)
    yield from open_path_reasons(criterion, chosen)


def obstacles(criterion: Criterion) -> Iterator[Note]:
    """What rules the question out, whatever is adjusted for."""
    for name in criterion.unmeasured_ends:
        yield Note("graphs.latent_endpoint", name=name)
    if harmful := criterion.forbidden & criterion.selected:
        names = _series(criterion, harmful) or criterion.graph.selected
        indicators = criterion.graph.indicators
        if incomplete := tuple(node for node in indicators if indicators[node] in names):
            yield Note("graphs.missing_by_descendant", names=incomplete)
        else:
            yield Note("graphs.selection_on_descendant", names=tuple(sorted(names)))


def banned_reasons(criterion: Criterion, chosen: Set[int]) -> Iterator[Note]:
    """Why each of these nodes can be in no valid set. Alike periods of a series share a note."""
    banned = sorted((chosen - criterion.selected) & criterion.banned)
    roles = node_roles(criterion) if banned else {}
    alike = defaultdict(set)
    for node in banned:
        role = roles[node] if node in criterion.forbidden else None
        alike[criterion.window.term(node).name, role].add(node)
    for (name, role), nodes in islice(alike.items(), _MOST_BANNED):
        names = _sorted_names(criterion, nodes)
        if role is not None:
            yield _why_forbidden(criterion, min(nodes), role, names)
        elif name in criterion.graph.selected:
            yield Note("graphs.selected_control", names=names)
        else:
            yield Note("graphs.latent_control", names=names)


def open_path_reasons(criterion: Criterion, chosen: Set[int]) -> Iterator[Note]:
    """The shortest biasing paths that these controls leave open, or open themselves."""
    adjusted = chosen - criterion.banned
    for route in islice(open_biasing_routes(criterion, adjusted), _MOST_OPEN_PATHS):
        path = describe(criterion, route, adjusted)
        if colliders := colliders_on(criterion.dag, route):
            causes = tuple(_how_opened(criterion, collider, adjusted) for collider in colliders)
            yield Note("graphs.opened_path", path=path, causes=causes)
        elif route[1] in criterion.dag.parents[route[0]]:
            yield Note("graphs.open_backdoor_path", path=path)
        elif criterion.causal.issuperset(route[1:]):
            yield Note("graphs.open_indirect_path", path=path)
        else:
            yield Note("graphs.open_biasing_path", path=path)


def stays_open_reasons(
    criterion: Criterion, route: Route, adjusted: Set[int], excluded: Set[int]
) -> Iterator[Note]:
    """A path that every allowed control leaves open, and why its measured nodes are of no use."""
    yield Note("graphs.path_stays_open", path=describe(criterion, route, adjusted))
    if criterion.graph.hypothesis or criterion.graph.undecided:
        yield Note("graphs.path_in_hypothesis")
    colliders = colliders_on(criterion.dag, route)
    blockers = [
        node for node in route[1:-1] if node not in colliders and node not in criterion.window.unmeasured
    ]
    if ruled_out := set(blockers).intersection(excluded) - criterion.forbidden:
        yield Note("graphs.blocker_excluded", names=_sorted_names(criterion, ruled_out))
    forbidden = [node for node in blockers if node in criterion.forbidden]
    yield from banned_reasons(criterion, set(forbidden[:1]))


def question_notes(criterion: Criterion) -> Iterator[Note]:
    """What a reader must know to read the effect rightly."""
    question = criterion.question
    graph = criterion.graph
    if graph.undecided:
        on_causal_paths = {*question.treatment_names, *_series(criterion, criterion.causal), question.outcome}
        at_stake = tuple(edge for edge in graph.undecided if on_causal_paths & {edge.source, edge.target})
        if at_stake:
            yield Note("graphs.undecided_edges_at_stake", edges=at_stake)
    if criterion.uncounted:
        yield Note("graphs.horizon_too_short", left_out=uncounted_periods(criterion))
    elif not criterion.carriers:
        yield Note("graphs.no_effect", question=question)
    if graph.selected:
        yield Note("graphs.effect_among_selected", names=tuple(sorted(graph.selected)))
    if graph.indicators:
        found = mechanisms(graph, criterion.window)
        yield Note("graphs.missing_values", mechanisms=tuple(found.items()))
        if found.get(question.outcome) == "MAR" and len(question.treatment) == 1 and not graph.max_lag:
            yield Note("graphs.censoring_weights_may_help")
    yield from graph.coded_notes


def uncounted_periods(criterion: Criterion) -> Note:
    """The periods of the treatment whose effect the question does not count."""
    nodes = set(criterion.uncounted)
    reaches_history = not all(map(criterion.window.is_named, nodes))
    periods = None if reaches_history else _sorted_names(criterion, nodes)
    return Note("graphs.uncounted_periods", question=criterion.question, periods=periods)


def _sorted_names(criterion: Criterion, nodes: Set[int]) -> tuple[str, ...]:
    return tuple(sorted(criterion.window.names(nodes)))


def _series(criterion: Criterion, nodes: Set[int]) -> set[str]:
    window = criterion.window
    return {window.term(node).name for node in nodes if window.is_named(node)}


def _how_opened(criterion: Criterion, collider: int, adjusted: Set[int]) -> Note:
    label = criterion.window.label
    given = criterion.dag.descendants([collider]) & (adjusted | criterion.selected)
    opener = collider if collider in given else min(given)
    return Note(
        "graphs.collider_opened",
        collider=label(collider),
        descendant=None if opener == collider else label(opener),
        by_selection=opener not in adjusted,
    )


def _why_forbidden(criterion: Criterion, node: int, role: Role, names: tuple[str, ...]) -> Note:
    if role in (Role.TREATMENT, Role.OUTCOME):
        return Note("graphs.endpoint_as_control", names=names, role=role)
    dag = criterion.dag
    carriers = criterion.carriers
    if role is Role.MEDIATOR and node in carriers:
        route = dag.shortest_path(criterion.x, node) + dag.shortest_path({node}, min(criterion.y))[1:]
        return Note("graphs.mediator_as_control", names=names, path=describe(criterion, route, set()))
    from_effect = dag.shortest_path(carriers, node)
    of_outcome = from_effect[0] in criterion.y
    from_treatment = dag.shortest_path(criterion.x, node, avoiding=carriers)
    if of_outcome and from_treatment:
        collider = next(member for member in from_treatment if member in from_effect)
        to_collider = from_treatment[: from_treatment.index(collider)]
        to_outcome = from_effect[: from_effect.index(collider) + 1][::-1]
        return Note(
            "graphs.collider_as_control",
            names=names,
            path=describe(criterion, to_collider + to_outcome, set()),
            collider=None if collider == node else _sorted_names(criterion, {collider}),
        )
    return Note(
        "graphs.descendant_as_control",
        names=names,
        path=describe(criterion, from_effect, set()),
        of_outcome=of_outcome,
        is_collider=role is Role.COLLIDER and len(dag.parents[node]) > 1,
    )
