"""What each coefficient of a regression means, as people and programs read it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from causal_dag.graph.audit import Audit, Coefficient
from causal_dag.graph.notation import Term, name_list
from causal_dag.graph.question import Question
from causal_dag.reporting.graphs.assumptions import graph_assumptions, paragraphs
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.report import Report, Table

_MEANINGS = {
    "total": "total effect",
    "partial": "total effect of these periods only",
    "direct": "direct effect only",
    "biased": "biased",
}


def report(audit: Audit) -> Report:
    judged = []
    controls = []
    for name, coefficient in audit.coefficients.items():
        reasons = coefficient.reasons
        if name in audit.judged:
            judged += _rows(coefficient, reasons)
        else:  # The first mediator that is held fixed and, last among the reasons, any open path.
            controls += _rows(coefficient, reasons[:1] + reasons[1:][-1:])
    columns = ("Coefficient", "Is", "Why")
    tables = [
        Table("", columns, judged),
        Table("The other regressors, which the verdict takes only as controls", columns, controls),
    ]
    return Report(_headline(audit), tables, audit.notes)


def page(audit: Audit) -> Report:
    judged = Question(tuple(map(Term, audit.judged)), audit.outcome)
    assumptions = [
        *paragraphs(graph_assumptions(audit.graph)),
        "The regression has the right form. The verdict is on which regressors it holds, and takes it "
        "that their curves and carry-over are fitted well.",
    ]
    return replace(report(audit), graph=graph_figure(audit.graph, None, judged), assumptions=assumptions)


def fields(audit: Audit) -> dict[str, Any]:
    return {
        **attributes(audit, "outcome", "valid", "reasons", "judged"),
        "coefficients": [
            attributes(each, "variable", "meaning", "reasons", "advice")
            for each in audit.coefficients.values()
        ],
        "notes": audit.notes,
    }


def _headline(audit: Audit) -> str:
    names = [each.variable for each in audit.failed] or audit.judged
    negation = "" if audit.valid else " not"
    if len(names) == 1:
        claim = f"coefficient of {name_list(names)} is{negation} its total effect"
    else:
        claim = f"coefficients of {name_list(names)} are{negation} their total effects"
    return f"In this regression the {claim} on {audit.outcome}."


def _rows(coefficient: Coefficient, reasons: Sequence[str]) -> list[tuple[str, str, str]]:
    first, *rest = [*reasons, coefficient.advice]
    return [(coefficient.variable, _MEANINGS[coefficient.meaning], first), *(("", "", why) for why in rest)]
