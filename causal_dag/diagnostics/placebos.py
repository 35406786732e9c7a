"""Places where the treatment can have no effect: an outcome that it does not cause, and the past."""

from dataclasses import replace

from causal_dag.core.words import listing
from causal_dag.diagnostics.association import Association, associate
from causal_dag.diagnostics.findings import Finding, judge, not_applicable
from causal_dag.diagnostics.independencies import describe, evidence, moves
from causal_dag.diagnostics.observed import Observed
from causal_dag.diagnostics.statements import Statement, completed
from causal_dag.errors import OptionError
from causal_dag.graph.dag import Dag
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, name_list
from causal_dag.graph.question import Question

_MOST_FOUND = 5


def require_unaffected(graph: Graph, question: Question, names: tuple[str, ...]) -> None:
    """Refuse negative controls that the graph itself says are none."""
    affected = _reached(graph, question.treatment_names)
    for name in names:
        if name in affected or name == question.outcome:
            raise OptionError(
                f"'{name}' is no negative control: in the graph, the treatment affects it.",
                "Name an outcome that shares the hidden causes, and that the treatment cannot move.",
            )
        if name in graph.latent | graph.selected | graph.calendar_nodes:
            raise OptionError(f"The negative control '{name}' must be a measured node that varies freely.")


def check_negative_control(
    observed: Observed, question: Question, controls: tuple[Term, ...], named: tuple[str, ...]
) -> Finding:
    """``controls`` are those of the estimate, where there is one."""
    name = "negative_control"
    graph = observed.graph
    if not graph.latent.isdisjoint(question.treatment_names):
        return not_applicable(name, "The treatment is not measured.")
    affected = _reached(graph, question.treatment_names)
    given = frozenset(term for term in controls if term.name not in affected)
    tests: list[Association] = []
    for outcome in named or _candidates(graph, question):
        for treatment in question.treatment_names:
            others = frozenset(term for term in given if term.name != outcome)
            statement = completed(graph, Statement(Term(treatment), Term(outcome), others))
            if statement is not None and (test := associate(observed, statement)):
                tests.append(test)
        if not named and len(tests) >= _MOST_FOUND:
            break
    tested = list(dict.fromkeys(test.statement.y.name for test in tests))
    untested = ""
    if left := [outcome for outcome in named if outcome not in tested]:
        untested = (
            f" Could not test {listing(left)}: the graph itself expects a link with the treatment that no "
            "measured control closes, or too little variation is left."
        )
    if not tests:
        none = "The graph has no outcome that shares a cause with the real one and is free of the treatment."
        return not_applicable(
            name, untested.strip() or f"{none} Add one, and name it with --negative-control."
        )
    worst, details = _strongest(tests)
    if (status := judge(name, worst.p_value)) == "failed":
        treatment, outcome = worst.statement.pair
        verdict = (
            f"{treatment} cannot affect {outcome}, yet they {moves(worst)} given {worst.statement.condition} "
            f"({evidence(worst)}). Whatever links them may bias the effect on {question.outcome} too."
        )
        caveat = "It does not show how large that bias is."
    else:
        verdict = (
            f"With the controls held fixed, {name_list(question.treatment_names)} shows no effect on "
            f"{name_list(tested, 'or')}, as it should ({evidence(worst)})."
        )
        caveat = f"That does not rule out a confounder that reaches {question.outcome} alone."
    return Finding(name, status, verdict + untested, caveat, {"outcomes": tested, **details})


def check_future_treatment(observed: Observed, question: Question, controls: tuple[Term, ...]) -> Finding:
    name = "future_treatment"
    graph = observed.graph
    outcome = question.outcome
    if not observed.is_series:
        return not_applicable(name, "The table has no time axis.")
    treatments = question.treatment_names
    leading = [treatment for treatment in treatments if treatment not in _reached(graph, (outcome,))]
    if not leading:
        return not_applicable(
            name, f"In the graph {name_list(treatments)} follows {outcome}, so its future is no placebo."
        )
    # Period t is the future here. Hold fixed the whole model of last period, and what sets the treatment now.
    affected = _reached(graph, treatments)
    dated = graph.calendar_nodes
    model = (*controls, *question.treatment)
    given = frozenset(Term(node, 0 if node in dated else lag + 1) for node, lag in model)
    given |= {term for term in controls if term.name not in affected}
    statements = [Statement(Term(outcome, 1), Term(treatment), given) for treatment in leading]
    tests = [test for statement in statements if (test := associate(observed, statement))]
    if not tests:
        return not_applicable(name, "Persistence alone could link it with the outcome, or rows are too few.")
    worst, details = _strongest(tests)
    if (status := judge(name, worst.p_value)) == "passed":
        verdict = f"Next period's {name_list(leading)} shows no effect on {outcome} ({evidence(worst)})."
        caveat = "That does not rule out a confounder that lasts one period only."
        return Finding(name, status, verdict, caveat, details)
    treatment = worst.statement.y.name
    edge = f"{worst.statement.pair[0]} -> {treatment}"
    verdict = (
        f"Next period's {treatment} seems to affect this period's {outcome} ({evidence(worst)}). Either it "
        f"is set from past {outcome} (then add '{edge}'), or a lasting hidden confounder biases the estimate."
    )
    caveat = "The data cannot tell which."
    if not graph.max_lag:
        caveat += " A graph with no lags does not deny such feedback, so this is no alarm."
    return Finding(name, status if graph.max_lag else "caution", verdict, caveat, details)


def _strongest(tests: list[Association]) -> tuple[Association, dict[str, object]]:
    """The least supported of some tests, corrected for their number."""
    tests = [replace(test, p_value=min(test.p_value * len(tests), 1)) for test in tests]
    worst = min(tests, key=lambda test: (test.p_value, -abs(test.correlation)))
    return worst, {"p_value": worst.p_value, "tests": list(map(describe, tests))}


def _candidates(graph: Graph, question: Question) -> list[str]:
    """Measured nodes that share a cause with the outcome, and neither cause nor follow the treatment."""
    series = _series(graph)
    position = graph.positions
    treatments = [position[name] for name in question.treatment_names]
    causes = series.ancestors([position[question.outcome]], avoiding=set(treatments))
    sharing = series.descendants(child for cause in causes for child in series.children[cause])
    for edge in graph.edges:
        ends = {position[edge.source], position[edge.target]}
        if edge.bidirected and ends & causes:
            sharing |= series.descendants(ends)
    free = sharing - series.ancestors(treatments) - series.descendants(treatments)
    return sorted({graph.nodes[node] for node in free} - graph.latent - graph.selected - {question.outcome})


def _reached(graph: Graph, names: tuple[str, ...]) -> set[str]:
    """The named series and all that they affect, at any lag."""
    return {graph.nodes[node] for node in _series(graph).descendants(map(graph.positions.__getitem__, names))}


def _series(graph: Graph) -> Dag:
    """One node for each series. Feedback makes cycles, which ancestors and descendants allow."""
    causes = [{name for name, _ in graph.parents(node)} - {node} for node in graph.nodes]
    return Dag([sorted(map(graph.positions.__getitem__, names)) for names in causes])
