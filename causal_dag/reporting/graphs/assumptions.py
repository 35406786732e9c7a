"""What must be true of the world for a graph's answer to be right."""

from collections.abc import Collection, Iterable, Iterator, Set

from causal_dag.core.words import counted, listing
from causal_dag.estimators.methods import Assumption
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.question import Question
from causal_dag.graph.separation import connected_nodes
from causal_dag.reporting.phrases import term_list

_MOST_NAMED = 6


def paragraphs(assumptions: Iterable[Assumption]) -> list[str]:
    """Each claim once, followed by all that it is said to mean."""
    details: dict[str, list[str]] = {}
    for assumption in assumptions:
        details.setdefault(assumption.claim, []).append(assumption.detail)
    return [" ".join([claim, *dict.fromkeys(said)]) for claim, said in details.items()]


def graph_assumptions(graph: Graph) -> Iterator[Assumption]:
    """For any finding that is read off a graph."""
    yield Assumption(
        "The graph is complete, and its arrows point the right way.",
        "Any two nodes share no cause that is not drawn, and where no arrow runs between them, neither "
        "directly affects the other. This rests on knowledge of the subject: data can contradict a graph, "
        "but never prove it.",
    )
    yield from _hypothesis_assumption(graph)


def adjustment_assumptions(
    graph: Graph, question: Question, controls: Collection[Term]
) -> Iterator[Assumption]:
    """For the effect that adjusting for ``controls`` gives, or the verdict that it does not."""
    criterion = Criterion(graph, question, controls)
    nodes = criterion.window.nodes(controls)
    if not criterion.is_valid(nodes):
        yield from graph_assumptions(graph)
        yield Assumption(
            "Every drawn arrow matters.",
            "The graph says that a bias can arise, not how large it is: a path with a weak arrow on it may "
            "add little.",
        )
        return
    treatment = name_list(question.treatment_names)
    outcome = question.outcome
    names = sorted({term.name for term in controls} - {*question.treatment_names, outcome})
    held = term_list(controls, _MOST_NAMED)
    rest = f"Among cases that are alike in {held}, whatever" if controls else "Whatever"
    yield Assumption(
        "No common cause is missing from the graph, which the data cannot prove.",
        f"{rest} makes {treatment} vary must have no other link to {outcome}.",
    )
    if missing := critical_arrows(criterion, nodes):
        arrows = ", or ".join(
            f"from {listing(causes, 'or', _MOST_NAMED)} straight to {target}"
            for target, causes in missing.items()
        )
        yield Assumption(
            "The arrows left out are really absent.", f"The answer would be biased by an arrow {arrows}."
        )
    yield from _direction(criterion, nodes)
    if names:
        yield Assumption(
            "The controls are measured well.",
            f"An error in {name_list(names, 'or', _MOST_NAMED)} lets part of "
            "any bias that it should remove back in.",
        )
    if question.effect == "direct":
        yield Assumption(
            "The steps in between can be held fixed.",
            f"They share no undrawn cause with {outcome}, and the direct effect is the same at whatever "
            "level they are held.",
        )
    yield from scope_assumptions(graph, question)


def scope_assumptions(graph: Graph, question: Question) -> Iterator[Assumption]:
    """What any route to the effect needs of time, of how the rows came to be kept, and of a draft."""
    treatment = name_list(question.treatment_names)
    outcome = question.outcome
    if graph.max_lag or question.horizon:
        periods = "the same period only"
        if question.horizon:
            periods = f"the same period and the {counted(question.horizon, 'period')} after it"
        yield Assumption(
            "The delays are as declared.",
            f"No cause acts with a longer lag than the graph gives it. The effect counts {periods}.",
        )
    elif graph.time:
        yield Assumption(
            "The effect is immediate.",
            f"The graph has no lags, so whatever {treatment} does to {outcome} in "
            "later periods is not counted.",
        )
    if graph.selected:
        yield Assumption(
            f"Rows were kept on {name_list(sorted(graph.selected))} alone.",
            "The effect is that among the rows kept, and may differ for the rest.",
        )
    yield from _hypothesis_assumption(graph)


def critical_arrows(criterion: Criterion, nodes: Set[int]) -> dict[str, list[str]]:
    """For treatment and outcome, the nodes from which one more arrow would make a valid set invalid."""
    window = criterion.window
    given = nodes | criterion.selected
    later = criterion.dag.descendants(criterion.x | criterion.y)
    found = {}
    for targets, other_end in ((criterion.x, criterion.y), (criterion.y, criterion.x)):
        linked = connected_nodes(criterion.backdoor, other_end, given) - given - later
        causes = sorted(
            term.name for term in map(window.term, filter(window.is_named, linked)) if not term.lag
        )
        now = [term.name for term in map(window.term, sorted(targets)) if not term.lag]
        if causes and now:
            found[now[0]] = causes
    return found


def _direction(criterion: Criterion, nodes: Set[int]) -> Iterator[Assumption]:
    question = criterion.question
    dag = criterion.dag
    # By period, since the treatment may well move a later value of a node whose earlier one is a control.
    treatment = listing(format_terms(question.treatment))
    period = " within the same period" if criterion.graph.max_lag or criterion.graph.time else ""
    claims = []
    if criterion.x.isdisjoint(dag.descendants(criterion.y)):
        claims.append(f"in {question.outcome} does not move {listing(question.treatment_names)}{period}")
    unmoved = map(criterion.window.term, nodes - dag.descendants(criterion.x))
    earlier = [term for term in unmoved if term.name not in (*question.treatment_names, question.outcome)]
    if earlier:
        claims.append(f"in {treatment} does not move {listing(format_terms(earlier), 'or', _MOST_NAMED)}")
    if claims:
        yield Assumption("Cause and effect run as drawn.", f"A change {', and a change '.join(claims)}.")


def _hypothesis_assumption(graph: Graph) -> Iterator[Assumption]:
    if graph.hypothesis or graph.undecided:
        yield Assumption(
            "The draft is right.",
            "This graph is marked as a hypothesis, or has arrows whose direction is a guess.",
        )
