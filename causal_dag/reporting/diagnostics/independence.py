"""The words of the checks that test independence: the graph's implications, and the placebos."""

from typing import Any

from causal_dag.core.words import listing, number
from causal_dag.diagnostics.independence_test import IndependenceTest
from causal_dag.diagnostics.independencies import Independencies
from causal_dag.diagnostics.placebos import FutureTreatment, NegativeControl, PlaceboFinding
from causal_dag.graph.notation import format_edges, format_terms, name_list
from causal_dag.reporting.diagnostics.description import Description, p_value_text
from causal_dag.reporting.diagnostics.notes import untestable_outcomes
from causal_dag.reporting.phrases import controls_text
from causal_dag.reporting.render.report import Table

_MOST_SHOWN = 10


def independencies(finding: Independencies) -> Description:
    tests = finding.tests
    contradicted = finding.contradicted
    edges = format_edges(finding.missing_edges)
    scope = "1 implied independence" if len(tests) == 1 else f"{len(tests):,} implied independencies"
    if not finding.is_complete:
        total = finding.implied if finding.is_listing_complete else f"more than {finding.implied:,}"
        scope += f" that could be tested (of {total})"
    if contradicted:
        title = "Contradicted independencies"
        verdict = (
            f"The data contradict {len(contradicted):,} of {scope}. Most clearly, "
            f"{name_list(_pair(contradicted[0]))} {_dependence(contradicted[0])}. "
            f"The likely missing edge is {listing(edges, 'or')}."
        )
        caveat = "A hidden common cause, or noise in a control, would look the same as that edge."
    else:
        title = "Implied independencies, least supported first"
        verdict = f"The data agree with {scope}."
        caveat = (
            "That does not prove the graph: weak edges go unseen, and so do most reversed arrows and a "
            "hidden cause of two nodes that are already linked."
        )
    rows = [
        (
            *_pair(test),
            controls_text(test.statement.given),
            f"{test.correlation:z.2f}",
            "under 0.0001" if test.p_value < 1e-4 else number(test.p_value, 2),
        )
        for test in (contradicted or tests)[:_MOST_SHOWN]
    ]
    details = {"missing_edges": edges, "tests": list(map(_fields, tests)), "complete": finding.is_complete}
    table = Table(title, ("Node", "Other node", "Held fixed", "Correlation", "Corrected p-value"), rows)
    return Description(verdict, caveat, details, table)


def negative_control(finding: NegativeControl) -> Description:
    question = finding.question
    worst = finding.least_supported
    if finding.passed:
        verdict = (
            f"With the controls held fixed, {name_list(question.treatment_names)} shows no effect on "
            f"{name_list(finding.outcomes, 'or')}, as it should ({_evidence(worst)})."
        )
        caveat = f"That does not rule out a confounder that reaches {question.outcome} alone."
    else:
        treatment, outcome = _pair(worst)
        verdict = (
            f"{treatment} cannot affect {outcome}, yet they {_dependence(worst)}. Whatever links them may "
            f"bias the effect on {question.outcome} too."
        )
        caveat = "It does not show how large that bias is."
    if finding.untested:
        verdict += f" {untestable_outcomes(finding.untested)}"
    return Description(verdict, caveat, {"outcomes": list(finding.outcomes), **_placebo_fields(finding)})


def future_treatment(finding: FutureTreatment) -> Description:
    outcome = finding.question.outcome
    worst = finding.least_supported
    if finding.status == "passed":
        treatments = name_list(finding.treatments)
        return Description(
            f"Next period's {treatments} shows no effect on {outcome} ({_evidence(worst)}).",
            "That does not rule out a confounder that lasts one period only.",
            _placebo_fields(finding),
        )
    treatment = worst.statement.y.name
    verdict = (
        f"Next period's {treatment} seems to affect this period's {outcome} ({_evidence(worst)}). Either it "
        f"is set from past {outcome} (then add '{_pair(worst)[0]} -> {treatment}'), or a lasting hidden "
        "confounder biases the estimate."
    )
    caveat = "The data cannot tell which."
    if finding.status == "caution":
        caveat += " A graph with no lags does not deny such feedback, so this is no alarm."
    return Description(verdict, caveat, _placebo_fields(finding))


def _pair(test: IndependenceTest) -> tuple[str, str]:
    return format_terms([test.statement.x])[0], format_terms([test.statement.y])[0]


def _dependence(test: IndependenceTest) -> str:
    verb = "follow a curve together" if test.is_curved else "move together"
    return f"{verb} given {controls_text(test.statement.given)} ({_evidence(test)})"


def _evidence(test: IndependenceTest) -> str:
    return f"partial correlation {test.correlation:.2f}, {p_value_text(test.p_value)}"


def _fields(test: IndependenceTest) -> dict[str, Any]:
    x, y = _pair(test)
    given = format_terms(test.statement.given)
    return {"x": x, "y": y, "given": given, "correlation": test.correlation, "p_value": test.p_value}


def _placebo_fields(finding: PlaceboFinding) -> dict[str, Any]:
    return {"p_value": finding.least_supported.p_value, "tests": list(map(_fields, finding.tests))}
