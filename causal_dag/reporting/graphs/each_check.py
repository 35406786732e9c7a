"""The verdicts on one control list for several channels, side by side."""

from dataclasses import replace
from typing import Any

from causal_dag.core.words import listing
from causal_dag.graph.checking import Check
from causal_dag.graph.each import EachCheck
from causal_dag.graph.notation import format_terms, name_list
from causal_dag.reporting.graphs import check
from causal_dag.reporting.graphs.assumptions import graph_assumptions, paragraphs
from causal_dag.reporting.graphs.explanation import as_page, explanation_tables
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.render.report import Report, Table


def report(checks: EachCheck) -> Report:
    each = list(checks.each.values())
    question = each[0].question
    controls = name_list(format_terms(checks.terms)) or "nothing"
    label = each[0].graph.label
    effect = f"{question.effect} effect on {label(question.outcome)}"
    headline = f"Valid: adjusting for {controls} gives each channel's {effect}."
    if failed := [label(name) for name, checked in checks.each.items() if not checked.valid]:
        headline = (
            f"Not valid: adjusting for {controls} does not give the {effect} of {listing(failed, 'or')}."
        )
    rows = [(name_list(format_terms(checked.question.treatment)), _verdict(checked)) for checked in each]
    tables = [Table("", ("Channel", "Verdict"), rows)]
    for name, checked in checks.each.items():
        if checked.explain:
            tables += [
                replace(table, title=f"{name}: {table.title}") for table in explanation_tables(checked)
            ]
    notes = dict.fromkeys(note for checked in each for note in checked.notes)
    return Report(headline, tables, list(notes), [graph_figure(each[0].graph, checks.terms)])


def page(checks: EachCheck) -> Report:
    first = next(iter(checks.each.values()))
    return as_page(report(checks), paragraphs(graph_assumptions(first.graph)))


def fields(checks: EachCheck) -> dict[str, Any]:
    return {
        "adjustment": frozenset(format_terms(checks.terms)),
        "valid": checks.valid,
        "each": {name: check.fields(checked) for name, checked in checks.each.items()},
    }


def _verdict(checked: Check) -> str:
    return "Valid." if checked.valid else " ".join(["Not valid.", *checked.reasons, checked.advice])
