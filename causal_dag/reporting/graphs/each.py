"""Several treatments' identifications, side by side."""

from dataclasses import replace
from typing import Any

from causal_dag.core.words import listing
from causal_dag.graph.each import EachIdentification
from causal_dag.graph.identification import Identification
from causal_dag.graph.notation import set_text
from causal_dag.reporting.graphs.assumptions import graph_assumptions, paragraphs
from causal_dag.reporting.graphs.explanation import as_page
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.graphs.identification import experiment_notes
from causal_dag.reporting.phrases import term_list
from causal_dag.reporting.render.report import Report, Table


def report(answers: EachIdentification) -> Report:
    each = list(answers.each.values())
    question = each[0].question
    label = each[0].graph.label
    outcome = label(question.outcome)
    headline = f"Each treatment has its own controls for its {question.effect} effect on {outcome}."
    if failed := [label(name) for name, found in answers.each.items() if not found.identified]:
        effect = f"{question.effect} effect of {listing(failed, 'or')} on {outcome}"
        headline = f"Adjustment cannot give the {effect}."
    rows = [(term_list(found.question.treatment), _advice(found)) for found in each]
    tables = [Table("", ("Treatment", "Adjust for"), rows)]
    for name, found in answers.each.items():
        if found.display.explain or not found.identified:
            tables += [replace(table, title=f"{name}: {table.title}") for table in found.report().tables]
    notes = dict.fromkeys(note for found in each for note in (*experiment_notes(found), *found.notes))
    together = replace(question, treatment=tuple(term for found in each for term in found.question.treatment))
    return Report(headline, tables, list(notes), [graph_figure(each[0].graph, None, together)])


def page(answers: EachIdentification) -> Report:
    first = next(iter(answers.each.values()))
    return as_page(report(answers), paragraphs(graph_assumptions(first.graph)))


def fields(answers: EachIdentification) -> dict[str, Any]:
    each = {name: found.to_dict() for name, found in answers.each.items()}
    return {
        "identified": answers.identified,
        "recommended": {name: stated["recommended"] for name, stated in each.items()},
        "minimal_sets": {name: stated["minimal_sets"] for name, stated in each.items()},
        "each": each,
    }


def _advice(found: Identification) -> str:
    if found.recommended is None:
        return f"Impossible. {' '.join(found.reasons)}"
    if found.recommended and not found.needs_adjustment and not found.include:
        return f"nothing needed; for precision, {set_text(found.recommended)}"
    return set_text(found.recommended)
