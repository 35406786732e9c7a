"""What must be true of the world for a graph's answer to be right. Each is a claim, then what it means."""

from collections.abc import Collection, Iterator, Set

from causal_dag.core.words import counted, listing
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.question import Question
from causal_dag.graph.separation import connected_nodes

_MOST_NAMED = 6


def graph_assumptions(graph: Graph) -> Iterator[str]:
    """For any finding that is read off a graph."""
    yield (
        "The graph is complete, and its arrows point the right way. Any two nodes share no cause that is "
        "not drawn, and where no arrow runs between them, neither directly affects the other. This rests on "
        "knowledge of the subject: data can contradict a graph, but never prove it."
    )
    yield from _hypothesis_assumption(graph)


def adjustment_assumptions(graph: Graph, question: Question, controls: Collection[Term]) -> Iterator[str]:
    """For the effect that adjusting for ``controls`` gives, or the verdict that it does not."""
    criterion = Criterion(graph, question, controls)
    nodes = criterion.window.nodes(controls)
    if not criterion.is_valid(nodes):
        yield from graph_assumptions(graph)
        yield (
            "Every drawn arrow matters. The graph says that a bias can arise, not how large it is: a path "
            "with a weak arrow on it may add little."
        )
        return
    treatment = name_list(question.treatment_names)
    outcome = question.outcome
    names = sorted({term.name for term in controls} - {*question.treatment_names, outcome})
    held = name_list(format_terms(controls), most=_MOST_NAMED)
    rest = f"Among cases that are alike in {held}, whatever" if controls else "Whatever"
    yield (
        f"No common cause is missing from the graph, which the data cannot prove. {rest} makes "
        f"{treatment} vary must have no other link to {outcome}."
    )
    if missing := critical_arrows(criterion, nodes):
        arrows = ", or ".join(
            f"from {listing(causes, 'or', _MOST_NAMED)} straight to {target}"
            for target, causes in missing.items()
        )
        yield f"The arrows left out are really absent. The answer would be biased by an arrow {arrows}."
    yield from _direction(criterion, nodes)
    if names:
        yield (
            f"The controls are measured well. An error in {name_list(names, 'or', _MOST_NAMED)} lets part of "
            "any bias that it should remove back in."
        )
    if question.effect == "direct":
        yield (
            "The steps in between can be held fixed. They share no undrawn cause with "
            f"{outcome}, and the direct effect is the same at whatever level they are held."
        )
    yield from scope_assumptions(graph, question)


def scope_assumptions(graph: Graph, question: Question) -> Iterator[str]:
    """What any route to the effect needs of time, of how the rows came to be kept, and of a draft."""
    treatment = name_list(question.treatment_names)
    outcome = question.outcome
    if graph.max_lag or question.horizon:
        periods = "the same period only"
        if question.horizon:
            periods = f"the same period and the {counted(question.horizon, 'period')} after it"
        yield (
            "The delays are as declared. No cause acts with a longer lag than the graph gives it. The effect "
            f"counts {periods}."
        )
    elif graph.time:
        yield (
            f"The effect is immediate. The graph has no lags, so whatever {treatment} does to {outcome} in "
            "later periods is not counted."
        )
    if graph.selected:
        yield (
            f"Rows were kept on {name_list(sorted(graph.selected))} alone. The effect is that among the rows "
            "kept, and may differ for the rest."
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


def _direction(criterion: Criterion, nodes: Set[int]) -> Iterator[str]:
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
        yield f"Cause and effect run as drawn. A change {', and a change '.join(claims)}."


def _hypothesis_assumption(graph: Graph) -> Iterator[str]:
    if graph.hypothesis or graph.undecided:
        yield (
            "The draft is right. This graph is marked as a hypothesis, or has arrows whose direction is "
            "a guess."
        )
