"""Routes other than adjustment: which instruments or mediators to use, and with which controls."""

from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from itertools import islice

from causal_dag.core.notes import Note
from causal_dag.errors import InvalidAdjustmentError, NotIdentifiedError
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.frontdoor import find_front_door, is_front_door
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import identify
from causal_dag.graph.instruments import find_instruments, instrument_controls, is_instrument
from causal_dag.graph.notation import Term, name_list
from causal_dag.graph.paths import describe, open_routes
from causal_dag.graph.question import Question, ask
from causal_dag.graph.separation import is_separated
from causal_dag.reporting.graphs.reasons import banned_reasons, obstacles, question_notes

Nodes = frozenset[int]
ROUTES: dict[str, Callable[[Criterion, Set[int], Set[int]], bool]] = {
    "iv": is_instrument,
    "frontdoor": is_front_door,
}
_MOST_INSTRUMENTS_TRIED = 200


@dataclass(frozen=True)
class Route:
    method: str
    question: Question
    terms: tuple[Term, ...]  # The instruments, or the mediators.
    controls: tuple[Term, ...]
    valid: bool
    notes: tuple[str, ...]

    def holds(self, criterion: Criterion, controls: Set[int]) -> bool:
        return ROUTES[self.method](criterion, criterion.window.nodes(self.terms), controls)


def choose_route(graph: Graph, options: EstimateOptions, absent: frozenset[str]) -> Route:
    """``absent`` nodes have no column, and are avoided where the choice is ours."""
    graph = graph.for_outcome(options.outcome)
    question = ask(graph, options.treatment, options.outcome, options.effect, options.horizon)
    named = graph.terms(options.instrument, "instrument")
    required = graph.terms(options.include if options.adjust is None else options.adjust, "control")
    criterion = Criterion(graph, question, (*named, *required))
    window = criterion.window
    holds = ROUTES[options.method]
    controls = window.nodes(required) - criterion.selected
    excluded = window.periods_of(absent.union(term.name for term in graph.terms(options.exclude))) - controls
    is_fixed = options.adjust is not None
    if options.method == "frontdoor":
        nodes, controls = _front_door(criterion, controls, excluded, is_fixed)
    else:
        nodes = window.nodes(named) or _instruments(criterion, controls, excluded, is_fixed)
        if nodes and not is_fixed:
            controls = instrument_controls(criterion, nodes, controls, excluded) or controls
    if not nodes or len(question.treatment) > 1 or question.effect != "total":
        raise _no_route(criterion, options)
    notes = tuple(question_notes(criterion))
    if not (valid := holds(criterion, nodes, controls)):
        notes = (_biased(criterion, options, nodes, controls), *notes)
    elif not is_fixed and options.prefer == "precise":
        for cause in _outcome_causes(criterion, excluded | nodes):
            if holds(criterion, nodes, controls | {cause}):
                controls |= {cause}
    terms, given = (tuple(sorted(map(window.term, group))) for group in (nodes, controls))
    return Route(options.method, question, terms, given, valid, notes)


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
    if (door := door or find_front_door(criterion, excluded)) is None:
        return frozenset(), required
    given = frozenset() if is_fixed else window.nodes(graph.terms(door.given))
    return window.nodes(graph.terms(door.mediators)), required | given


def _outcome_causes(criterion: Criterion, excluded: Nodes) -> list[int]:
    """Measured causes of the outcome and of the mediators, which take noise out of the fit."""
    parents = {parent for node in criterion.causal | criterion.y for parent in criterion.dag.parents[node]}
    return sorted(parents - criterion.banned - excluded, key=criterion.window.term)


def _biased(criterion: Criterion, options: EstimateOptions, nodes: Nodes, controls: Nodes) -> str:
    """The note on an invalid choice that the user allowed. One that was not allowed is refused."""

    def words(group: Iterable[int]) -> str:
        return name_list(sorted(criterion.window.names(group))) or "nothing"

    role = "instrument" if options.method == "iv" else "front door"
    why = " ".join([*obstacles(criterion), *banned_reasons(criterion, controls)])
    if options.method == "iv":
        why = why or _instrument_fault(criterion, nodes, controls)
    cause = f"With {words(nodes)} as {role}, adjusting for {words(controls)} does not give the "
    cause = f"{cause}{criterion.question}. {why}".rstrip()
    ends = criterion.x | criterion.y
    can_fit = (ends | criterion.window.unmeasured).isdisjoint(nodes | controls) and nodes.isdisjoint(controls)
    if can_fit and options.allow_biased:
        return Note("estimates.biased", reasons=(cause,))
    raise InvalidAdjustmentError(
        cause,
        f"Leave the choice to the graph; 'identify' shows each {role} and its controls."
        + (" --allow-biased fits it all the same." if can_fit else ""),
    )


def _instrument_fault(criterion: Criterion, nodes: Nodes, controls: Nodes) -> str:
    window = criterion.window
    given = controls | criterion.selected
    faults = {
        "is a control too": controls,
        "is not measured": window.unmeasured,
        "is the treatment or the outcome, or is affected by them": criterion.forbidden,
    }
    for fault, group in faults.items():
        if not nodes.isdisjoint(group):
            return f"'{window.label(min(nodes.intersection(group)))}' {fault}."
    if route := next(open_routes(criterion.backdoor, nodes, criterion.y, given), None):
        return f"The path {describe(criterion, route, controls)} stays open."
    return "No open path links it to the treatment."


def _no_route(criterion: Criterion, options: EstimateOptions) -> NotIdentifiedError:
    question = criterion.question
    wanted = "instrument" if options.method == "iv" else "front door"
    cause = f"The graph offers no {wanted} for the {question}."
    if len(question.treatment) > 1 or question.effect != "total":
        return NotIdentifiedError(
            f"{cause} This method gives the total effect of one treatment in one period.",
            "Give --horizon 0 for the same-period effect." if question.horizon else "Ask for that instead.",
        )
    found = identify(criterion.graph, question.treatment, question.outcome, horizon=options.horizon)
    others = {
        "Adjustment gives it: leave out --method.": found.identified,
        "An instrument gives it: use --method iv.": options.method != "iv" and any(found.instruments()),
        "A front door gives it: use --method frontdoor.": options.method != "frontdoor" and found.frontdoor,
    }
    repair = " ".join(advice for advice, works in others.items() if works)
    return NotIdentifiedError(" ".join([cause, *obstacles(criterion)]), repair or "'identify' shows why.")
