"""What must be true of the world for a graph's answer to be right."""

from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from causal_dag.core.words import counted, listing
from causal_dag.estimators.methods import Assumption
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.question import Question
from causal_dag.graph.separation import connected_nodes
from causal_dag.reporting.phrases import term_list

_MOST_NAMED = 6
# A question, and the controls that answer it.
Adjustment = tuple[Question, Collection[Term]]


@dataclass(frozen=True)
class _Case:
    """One question, with its controls."""

    criterion: Criterion
    controls: Collection[Term]

    @property
    def question(self) -> Question:
        return self.criterion.question

    @property
    def nodes(self) -> Set[int]:
        return self.criterion.window.nodes(self.controls)

    @property
    def is_one_way(self) -> bool:
        """Whether the outcome has no path back to the treatment."""
        return self.criterion.x.isdisjoint(self.criterion.dag.descendants(self.criterion.y))

    @property
    def unmoved_controls(self) -> list[Term]:
        unmoved = self.nodes - self.criterion.dag.descendants(self.criterion.x)
        return self.other_nodes(map(self.criterion.window.term, unmoved))

    def other_nodes(self, terms: Iterable[Term]) -> list[Term]:
        """Without the past of the treatment and of the outcome."""
        own = (*self.question.treatment_names, self.question.outcome)
        return [term for term in terms if term.name not in own]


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
    return shared_assumptions(graph, [(question, controls)])


def shared_assumptions(
    graph: Graph, adjustments: Sequence[Adjustment], answered: Sequence[Question] = ()
) -> Iterator[Assumption]:
    """The same for several effects, with each sentence said once for them all.

    ``answered`` are the questions with the periods that were counted, where a fitted curve added some.
    """
    cases = [_Case(Criterion(graph, question, controls), controls) for question, controls in adjustments]
    valid = [case for case in cases if case.criterion.is_valid(case.nodes)]
    if len(valid) < len(cases):
        yield from graph_assumptions(graph)
        yield Assumption(
            "Every drawn arrow matters.",
            "The graph says that a bias can arise, not how large it is: a path with a weak arrow on it may "
            "add little.",
        )
    if not valid:
        return
    questions = [case.question for case in valid]
    # A fitted curve has more lags than the graph, so the graph's terms would misstate it.
    names_terms = {*answered} <= {case.question for case in cases}
    yield _no_common_cause(valid, names_terms)
    yield from _absent_arrows(valid)
    yield from _direction(valid, names_terms)
    if names := sorted({term.name for case in valid for term in case.other_nodes(case.controls)}):
        which = name_list(names, "or") if len(names) <= _MOST_NAMED else "a control"
        yield Assumption(
            "The controls are measured well.",
            f"An error in {which} leaves part of the bias that it should remove.",
        )
    if any(question.effect == "direct" for question in questions):
        yield Assumption(
            "The steps in between can be held fixed.",
            f"They share no undrawn cause with {_outcomes(questions)}, and the direct effect is the same at "
            "whatever level they are held.",
        )
    yield from scope_assumptions(graph, *(answered or questions))


def scope_assumptions(graph: Graph, *questions: Question) -> Iterator[Assumption]:
    """What any route to the effects needs of time, of how the rows came to be kept, and of a draft."""
    if graph.max_lag or any(question.horizon for question in questions):
        yield Assumption(
            "The delays are as declared.",
            f"No cause acts with a longer lag than the graph gives it. {_periods_counted(questions)}",
        )
    elif graph.time:
        yield Assumption(
            "The effect is immediate.",
            f"The graph has no lags, so whatever {_treatments(questions)} does to {_outcomes(questions)} in "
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


def _no_common_cause(cases: Sequence[_Case], names_terms: bool) -> Assumption:
    questions = [case.question for case in cases]
    sets = {frozenset(case.controls) for case in cases}
    among = "Among cases that are alike in the controls, whatever"
    if not any(sets):
        among = "Whatever"
    elif names_terms and len(sets) == 1 and len(format_terms(cases[0].controls)) <= _MOST_NAMED:
        among = f"Among cases that are alike in {term_list(cases[0].controls)}, whatever"
    return Assumption(
        "No common cause is missing from the graph, which the data cannot prove.",
        f"{among} makes {_treatments(questions)} vary must have no other link to {_outcomes(questions)}.",
    )


def _absent_arrows(cases: Sequence[_Case]) -> Iterator[Assumption]:
    missing: dict[str, set[str]] = {}
    for case in cases:
        for target, causes in critical_arrows(case.criterion, case.nodes).items():
            missing.setdefault(target, set()).update(causes)
    targets: dict[str, list[str]] = {}
    for target, sources in missing.items():
        targets.setdefault(listing(sorted(sources), "or", _MOST_NAMED), []).append(target)
    if arrows := [f"from {start} straight to {listing(ends, 'or')}" for start, ends in targets.items()]:
        yield Assumption(
            "The arrows left out are really absent.",
            f"The answer would be biased by an arrow {', or '.join(arrows)}.",
        )


def _direction(cases: Sequence[_Case], names_terms: bool) -> Iterator[Assumption]:
    graph = cases[0].criterion.graph
    period = " within the same period" if graph.max_lag or graph.time else ""
    claims = []
    if one_way := [case.question for case in cases if case.is_one_way]:
        claims.append(f"in {_outcomes(one_way)} does not move {_treatments(one_way)}{period}")
    # By period, since the treatment may well move a later value of a node whose earlier one is a control.
    unmoved = {(case.question.treatment, frozenset(case.unmoved_controls)) for case in cases}
    treatment, controls = next(iter(unmoved))
    if names_terms and len(unmoved) == 1 and controls:
        names = listing(format_terms(controls), "or", _MOST_NAMED)
        claims.append(f"in {listing(format_terms(treatment))} does not move {names}")
    elif any(controls for _, controls in unmoved):
        claims.append("in a treatment moves none of its controls, unless the graph says so")
    if claims:
        yield Assumption("Cause and effect run as drawn.", f"A change {', and a change '.join(claims)}.")


def _periods_counted(questions: Sequence[Question]) -> str:
    treatments: dict[str, list[Question]] = {}
    for question in sorted(questions, key=lambda question: question.horizon):
        later = f"and the {counted(question.horizon, 'period')} after it" if question.horizon else "only"
        treatments.setdefault(f"the same period {later}", []).append(question)
    if len(treatments) == 1:
        return f"The effect counts {next(iter(treatments))}."
    return " ".join(
        f"For {_treatments(alike, 'and')}, the effect counts {periods}."
        for periods, alike in treatments.items()
    )


def _treatments(questions: Sequence[Question], conjunction: str = "or") -> str:
    names = dict.fromkeys(name_list(each.treatment_names) for each in questions)
    return "a treatment" if len(names) > _MOST_NAMED and conjunction == "or" else listing(names, conjunction)


def _outcomes(questions: Sequence[Question]) -> str:
    return listing(dict.fromkeys(each.outcome for each in questions), "or")


def _hypothesis_assumption(graph: Graph) -> Iterator[Assumption]:
    if graph.hypothesis or graph.undecided:
        yield Assumption(
            "The draft is right.",
            "This graph is marked as a hypothesis, or has arrows whose direction is a guess.",
        )
