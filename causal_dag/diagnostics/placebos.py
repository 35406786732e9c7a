"""Places where the treatment can have no effect: an outcome that it does not cause, and the past.

These are the negative control outcome and the negative control exposure of Lipsitch, Tchetgen Tchetgen and
Cohen (2010). Each is tested by `independence_test`, with a Bonferroni correction where there are several.
"""

from dataclasses import dataclass, replace

from causal_dag.core.notes import Note
from causal_dag.diagnostics.findings import Finding, NotApplicable, status_of
from causal_dag.diagnostics.independence_test import IndependenceTest, gcm_test
from causal_dag.diagnostics.observed import ObservedData
from causal_dag.diagnostics.statements import Statement, completed
from causal_dag.errors import OptionError
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.graph.summary_graph import summary_dag

_MOST_FOUND = 5  # A judgement: each further test costs the others power.


@dataclass(frozen=True, kw_only=True)
class PlaceboFinding(Finding):
    question: Question
    tests: tuple[IndependenceTest, ...]  # With corrected p-values.

    @property
    def least_supported(self) -> IndependenceTest:
        return min(self.tests, key=IndependenceTest.support)


@dataclass(frozen=True, kw_only=True)
class NegativeControl(PlaceboFinding):
    outcomes: tuple[str, ...]
    untested: tuple[str, ...]  # Of those that the user named.


@dataclass(frozen=True, kw_only=True)
class FutureTreatment(PlaceboFinding):
    treatments: tuple[str, ...]  # Those that do not follow the outcome in the graph.


def require_unaffected(graph: Graph, question: Question, names: tuple[str, ...]) -> None:
    """Refuse negative controls that the graph itself says are none."""
    affected = _affected_by(graph, question.treatment_names)
    for name in names:
        if name in affected or name == question.outcome:
            raise OptionError(
                f"'{name}' is no negative control: in the graph, the treatment affects it.",
                "Name an outcome that shares the hidden causes, and that the treatment cannot move.",
            )
        if name in graph.latent | graph.selected | graph.calendar_nodes:
            raise OptionError(f"The negative control '{name}' must be a measured node that varies freely.")


def check_negative_control(
    observed: ObservedData, question: Question, controls: tuple[Term, ...], named: tuple[str, ...]
) -> Finding:
    """``controls`` are those of the estimate, where there is one."""
    name = "negative_control"
    graph = observed.graph
    if not graph.latent.isdisjoint(question.treatment_names):
        return NotApplicable(name=name, reason=Note("diagnostics.latent_treatment"))
    affected = _affected_by(graph, question.treatment_names)
    given = frozenset(term for term in controls if term.name not in affected)
    tests: list[IndependenceTest] = []
    for outcome in named or _candidates(graph, question):
        for treatment in question.treatment_names:
            others = frozenset(term for term in given if term.name != outcome)
            statement = completed(graph, Statement(Term(treatment), Term(outcome), others))
            if statement is not None and (test := gcm_test(observed, statement)):
                tests.append(test)
        if not named and len(tests) >= _MOST_FOUND:
            break
    tested = tuple(dict.fromkeys(test.statement.y.name for test in tests))
    untested = tuple(outcome for outcome in named if outcome not in tested)
    if untested and not tests:
        return NotApplicable(name=name, reason=Note("diagnostics.untestable_outcomes", names=untested))
    if not tests:
        return NotApplicable(name=name, reason=Note("diagnostics.no_negative_control"))
    corrected = _bonferroni(tests)
    return NegativeControl(
        name=name,
        status=status_of(name, min(test.p_value for test in corrected)),
        question=question,
        tests=corrected,
        outcomes=tested,
        untested=untested,
    )


def check_future_treatment(observed: ObservedData, question: Question, controls: tuple[Term, ...]) -> Finding:
    name = "future_treatment"
    graph = observed.graph
    outcome = question.outcome
    if not observed.is_series:
        return NotApplicable(name=name, reason=Note("diagnostics.no_time_axis"))
    treatments = question.treatment_names
    leading = [treatment for treatment in treatments if treatment not in _affected_by(graph, (outcome,))]
    if not leading:
        reason = Note("diagnostics.declared_feedback", treatments=treatments, outcome=outcome)
        return NotApplicable(name=name, reason=reason)
    # Period t is the future here. Hold fixed the whole model of last period, and what sets the treatment now.
    affected = _affected_by(graph, treatments)
    dated = graph.calendar_nodes
    model = (*controls, *question.treatment)
    given = frozenset(Term(node, 0 if node in dated else lag + 1) for node, lag in model)
    given |= {term for term in controls if term.name not in affected}
    statements = [Statement(Term(outcome, 1), Term(treatment), given) for treatment in leading]
    tests = [test for statement in statements if (test := gcm_test(observed, statement))]
    if not tests:
        return NotApplicable(name=name, reason=Note("diagnostics.future_untestable"))
    corrected = _bonferroni(tests)
    status = status_of(name, min(test.p_value for test in corrected))
    if status == "failed" and not graph.max_lag:  # Such a graph does not deny feedback.
        status = "caution"
    return FutureTreatment(
        name=name, status=status, question=question, tests=corrected, treatments=tuple(leading)
    )


def _bonferroni(tests: list[IndependenceTest]) -> tuple[IndependenceTest, ...]:
    return tuple(replace(test, p_value=min(test.p_value * len(tests), 1)) for test in tests)


def _candidates(graph: Graph, question: Question) -> list[str]:
    """Measured nodes that share a cause with the outcome, and neither cause nor follow the treatment."""
    series = summary_dag(graph)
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


def _affected_by(graph: Graph, names: tuple[str, ...]) -> set[str]:
    """The named series and all that they affect, at any lag."""
    descendants = summary_dag(graph).descendants(graph.positions[name] for name in names)
    return {graph.nodes[node] for node in descendants}
