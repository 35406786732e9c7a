"""The verdict on a control list, as people and programs read it."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from causal_dag.graph.checking import Check
from causal_dag.graph.notation import Term, name_list, set_text
from causal_dag.graph.question import Question
from causal_dag.graph.roles import Verdict
from causal_dag.reporting.graphs.assumptions import adjustment_assumptions, paragraphs
from causal_dag.reporting.graphs.explanation import (
    as_page,
    explanation_fields,
    explanation_tables,
    question_fields,
)
from causal_dag.reporting.graphs.figure import fits_a_page, graph_figure
from causal_dag.reporting.phrases import controls_text, labelled, labelled_terms
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.report import Report, Table


def report(checked: Check) -> Report:
    headline = _headline(checked, checked.question, checked.terms)
    tables = [Table("Why", (), [(reason,) for reason in checked.reasons])]
    notes = _notes(checked)
    if checked.repair:
        rows = [("Change", str(checked.repair)), ("Adjust for", set_text(checked.repair.result))]
        tables.append(Table("Smallest repair", (), rows))
    elif not checked.valid:
        notes.insert(0, checked.advice)
    if checked.explain:
        tables += explanation_tables(checked)
    return Report(headline, tables, notes, [graph_figure(checked.graph, checked.terms, checked.question)])


def page(checked: Check) -> Report:
    return page_around(checked, report(checked))


def page_around(checked: Check, printed: Report) -> Report:
    """What a page adds to the printed report."""
    assumptions = adjustment_assumptions(checked.graph, checked.question, checked.terms)
    adds_explanation = not checked.explain and fits_a_page(checked.graph)
    whole = as_page(printed, paragraphs(assumptions), explanation_tables(checked) if adds_explanation else ())
    graph = checked.graph
    headline = _headline(checked, labelled(checked.question, graph), labelled_terms(checked.terms, graph))
    return replace(whole, headline=headline)


def fields(checked: Check) -> dict[str, Any]:
    stated = {
        **question_fields(checked.question),
        **attributes(checked, "adjustment", "valid", "reasons"),
        "repair": checked.repair and asdict(checked.repair),
        "notes": _notes(checked),
    }
    if checked.explain:
        stated |= explanation_fields(checked)
    return stated


def _headline(checked: Check, question: Question, controls: Iterable[Term]) -> str:
    if checked.valid:
        return f"Valid: adjusting for {controls_text(controls)} gives the {question}."
    return f"Not valid: adjusting for {controls_text(controls)} does not give the {question}."


def _notes(checked: Check) -> list[str]:
    notes = list(checked.notes)
    if checked.valid and checked.terms:
        costly = [
            name
            for each in checked.roles
            if each.verdict is Verdict.COSTS_PRECISION and each.names <= checked.adjustment
            for name in sorted(each.names)
        ]
        if costly:
            notes.insert(0, f"Leaving out {name_list(costly)} keeps the list valid and narrows the interval.")
    return notes
