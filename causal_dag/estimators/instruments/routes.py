"""Routes other than adjustment: which instruments or mediators to use, and with which controls."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from itertools import islice

from causal_dag.core.notes import Note, in_words
from causal_dag.core.spelling import flag
from causal_dag.errors import InvalidAdjustmentError, NotIdentifiedError
from causal_dag.estimators.methods import RouteKind
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.frontdoor import find_front_door, is_front_door
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import find_adjustment
from causal_dag.graph.instruments import find_instruments, instrument_controls, is_instrument
from causal_dag.graph.notation import Term
from causal_dag.graph.options import QuestionOptions
from causal_dag.graph.paths import describe, open_routes
from causal_dag.graph.question import Question, ask
from causal_dag.graph.reasons import banned_reasons, obstacles, question_notes
from causal_dag.graph.separation import is_separated

Nodes = frozenset[int]
_CRITERIA: dict[RouteKind, Callable[[Criterion, Set[int], Set[int]], bool]] = {
    "instrument": is_instrument,
    "front door": is_front_door,
}
ROUTES = ("iv", "frontdoor")  # The methods to recommend for an instrument and for a front door.
_MOST_INSTRUMENTS_TRIED = 200  # Only a bound on the time that a huge graph takes.


@dataclass(frozen=True)
class Route:
    kind: RouteKind
    question: Question
    terms: tuple[Term, ...]  # The instruments, or the mediators.
    controls: tuple[Term, ...]
    valid: bool
    notes: tuple[Note, ...]

    def holds(self, criterion: Criterion, controls: Set[int]) -> bool:
        """Whether the route is valid with these controls instead."""
        return _CRITERIA[self.kind](criterion, criterion.window.nodes(self.terms), controls)


def choose_route(graph: Graph, options: EstimateOptions, kind: RouteKind, absent: frozenset[str]) -> Route:
    """``absent`` nodes have no column, and are avoided where the choice is ours."""
    graph = graph.for_outcome(options.outcome)
    question = ask(graph, options.treatment, options.outcome, options.effect, options.horizon)
    named = graph.terms(options.instrument, "instrument")
    required = graph.terms(options.include if options.adjust is None else options.adjust, "control")
    criterion = Criterion(graph, question, (*named, *required))
    window = criterion.window
    holds = _CRITERIA[kind]
    controls = window.nodes(required) - criterion.selected
    excluded = window.periods_of(absent.union(term.name for term in graph.terms(options.exclude))) - controls
    is_fixed = options.adjust is not None
    if kind == "front door":
        nodes, controls = _front_door(criterion, controls, excluded, is_fixed)
    else:
        nodes = window.nodes(named) or _instruments(criterion, controls, excluded, is_fixed)
        if nodes and not is_fixed:
            controls = instrument_controls(criterion, nodes, controls, excluded) or controls
    if not nodes or len(question.treatment) > 1 or question.effect != "total":
        raise _no_route(criterion, kind, options.horizon)
    notes = tuple(question_notes(criterion))
    valid = holds(criterion, nodes, controls)
    if not valid:
        notes = (_biased(criterion, kind, nodes, controls, options.allow_biased), *notes)
    elif not is_fixed and options.prefer == "precise":
        for cause in _outcome_causes(criterion, excluded | nodes):
            if holds(criterion, nodes, controls | {cause}):
                controls |= {cause}
    return Route(
        kind=kind,
        question=question,
        terms=tuple(sorted(map(window.term, nodes))),
        controls=tuple(sorted(map(window.term, controls))),
        valid=valid,
        notes=notes,
    )


def invalid_choice(cause: str, repair: str, can_fit: bool) -> InvalidAdjustmentError:
    """The refusal of a user's own controls or instruments."""
    if can_fit:
        repair += f" {flag('allow_biased', True)} fits it all the same."
    return InvalidAdjustmentError(cause, repair)


def _instruments(criterion: Criterion, required: Nodes, excluded: Nodes, is_fixed: bool) -> Nodes:
    """As many as are valid together and still tell something new about the treatment."""
    window = criterion.window
    question = criterion.question
    found = islice(find_instruments(criterion, excluded), _MOST_INSTRUMENTS_TRIED)
    candidates = [window.node(criterion.graph.terms([each.name])[0]) for each in found]
    # The series' own past is valid only if nothing hidden persists, which graphs seldom think to declare.
    own_past = window.periods_of([*question.treatment_names, question.outcome])
    candidates = [node for node in candidates if node not in own_past] or candidates
    chosen: Nodes = frozenset()
    for node in candidates:
        together = chosen | {node}
        controls = required if is_fixed else instrument_controls(criterion, together, required, excluded)
        if (
            controls is not None
            and is_instrument(criterion, together, controls)
            and not is_separated(criterion.dag, {node}, criterion.x, chosen | controls | criterion.selected)
        ):
            chosen = together
    return chosen or frozenset(candidates[:1])  # One that the user's controls spoil, to say how they do.


def _front_door(
    criterion: Criterion, required: Nodes, excluded: Nodes, is_fixed: bool
) -> tuple[Nodes, Nodes]:
    window = criterion.window
    graph = criterion.graph
    unlisted = set(range(window.size)) - criterion.dag.descendants(criterion.x) - required
    door = find_front_door(criterion, excluded | unlisted) if is_fixed else None
    door = door or find_front_door(criterion, excluded)
    if door is None:
        return frozenset(), required
    given = frozenset() if is_fixed else window.nodes(graph.terms(door.given))
    return window.nodes(graph.terms(door.mediators)), required | given


def _outcome_causes(criterion: Criterion, excluded: Nodes) -> list[int]:
    """Measured causes of the outcome and of the mediators, which take noise out of the fit."""
    parents = {parent for node in criterion.causal | criterion.y for parent in criterion.dag.parents[node]}
    return sorted(parents - criterion.banned - excluded, key=criterion.window.term)


def _biased(criterion: Criterion, kind: RouteKind, nodes: Nodes, controls: Nodes, is_allowed: bool) -> Note:
    """The note on an invalid choice that the user allowed. One that was not allowed is refused."""
    window = criterion.window
    verdict = Note(
        "estimates.invalid_route",
        kind=kind,
        route=tuple(sorted(window.names(nodes))),
        controls=tuple(sorted(window.names(controls))),
        question=criterion.question,
    )
    reasons = [*obstacles(criterion), *banned_reasons(criterion, controls)]
    if kind == "instrument" and not reasons:
        reasons = [_instrument_fault(criterion, nodes, controls)]
    unusable = criterion.x | criterion.y | window.unmeasured
    can_fit = unusable.isdisjoint(nodes | controls) and nodes.isdisjoint(controls)
    if can_fit and is_allowed:
        return Note("estimates.biased", reasons=(verdict, *reasons))
    raise invalid_choice(
        " ".join(in_words([verdict, *reasons])),
        f"Leave the choice to the graph; 'identify' shows each {kind} and its controls.",
        can_fit,
    )


def _instrument_fault(criterion: Criterion, nodes: Nodes, controls: Nodes) -> Note:
    label = criterion.window.label
    if faulty := nodes & controls:
        return Note("estimates.instrument_is_control", name=label(min(faulty)))
    if faulty := nodes.intersection(criterion.window.unmeasured):
        return Note("estimates.instrument_is_latent", name=label(min(faulty)))
    if faulty := nodes.intersection(criterion.forbidden):
        return Note("estimates.instrument_is_affected", name=label(min(faulty)))
    if path := next(open_routes(criterion.backdoor, nodes, criterion.y, controls | criterion.selected), None):
        return Note("graphs.path_stays_open", path=describe(criterion, path, controls))
    return Note("estimates.instrument_is_irrelevant")


def _no_route(criterion: Criterion, kind: RouteKind, horizon: int | None) -> NotIdentifiedError:
    question = criterion.question
    cause = f"The graph offers no {kind} for the {question}."
    if len(question.treatment) > 1 or question.effect != "total":
        same_period = f"Give {flag('horizon', 0)} for the same-period effect."
        return NotIdentifiedError(
            f"{cause} This method gives the total effect of one treatment in one period.",
            same_period if question.horizon else "Ask for that instead.",
        )
    asked = QuestionOptions(treatment=question.treatment, outcome=question.outcome, horizon=horizon)
    found = find_adjustment(criterion.graph, asked)
    repairs = []
    if found.identified:
        repairs.append(f"Adjustment gives it: leave out {flag('method')}.")
    if kind != "instrument" and any(found.instruments()):
        repairs.append(f"An instrument gives it: use {flag('method', 'iv')}.")
    if kind != "front door" and found.frontdoor:
        repairs.append(f"A front door gives it: use {flag('method', 'frontdoor')}.")
    return NotIdentifiedError(
        " ".join([cause, *in_words(obstacles(criterion))]), " ".join(repairs) or "'identify' shows why."
    )
