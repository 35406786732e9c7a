"""Which natural and controlled effects are identified, as people and programs read it."""

from typing import Any

from causal_dag.core.notes import in_words
from causal_dag.core.spelling import flag
from causal_dag.graph.mediation import Finding, MediationIdentification
from causal_dag.graph.notation import name_list, set_text
from causal_dag.reporting.graphs.assumptions import graph_assumptions, paragraphs
from causal_dag.reporting.graphs.explanation import as_page, explanation_tables, question_fields
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.phrases import labelled
from causal_dag.reporting.render.report import Report, Table


def report(found: MediationIdentification) -> Report:
    rows = [
        ("Total", *_cells(found.total)),
        ("Natural direct and indirect", *_cells(found.natural)),
        ("Controlled direct", *_cells(found.controlled)),
    ]
    title = (
        f"With {name_list(sorted(found.mediators))} as mediator" if found.mediators else "With no mediator"
    )
    tables = [Table(title, ("Effect", "Identified", "How, or why not"), rows)]
    if found.explain:
        tables += explanation_tables(found.of_total)
    figure = graph_figure(found.graph, None, found.of_total.question)
    return Report(_headline(found), tables, _notes(found), [figure])


def page(found: MediationIdentification) -> Report:
    return as_page(report(found), paragraphs(graph_assumptions(found.graph)))


def fields(found: MediationIdentification) -> dict[str, Any]:
    findings = {"total": found.total, "natural": found.natural, "controlled": found.controlled}
    return {
        **question_fields(found.question),
        "mediators": found.mediators,
        "identified": found.identified,
        "recommended": found.recommended,
        "reasons": found.reasons,
        "witnesses": found.witnesses,
        **{
            kind: {
                "identified": each.identified,
                "adjustment": each.adjustment,
                "formula": each.formula and str(each.formula),
                "reasons": in_words(each.reasons),
            }
            for kind, each in findings.items()
        },
        "notes": _notes(found),
    }


def _headline(found: MediationIdentification) -> str:
    subject = f"The {labelled(found.question, found.graph)}"
    if not found.identified:
        return f"{subject} is not identified. {' '.join(found.reasons)}"
    if found.recommended is None:
        return f"{subject} is identified, but no one set of controls gives it."
    if not found.recommended:
        return f"{subject} is identified, with no controls."
    return f"{subject} is identified, with controls for {name_list(sorted(found.recommended))}."


def _cells(finding: Finding) -> tuple[str, str]:
    if not finding.identified:
        return "no", " ".join(in_words(finding.reasons))
    if finding.adjustment is None:
        return "yes", str(finding.formula or "by the edge g-formula")
    return "yes", f"adjust for {set_text(finding.adjustment)}" if finding.adjustment else "no controls"


def _notes(found: MediationIdentification) -> list[str]:
    notes = []
    if found.natural.identified and found.mediators:
        notes.append(
            "Natural effects also assume that each node's noise is independent of the others' across "
            "treatments. No experiment can test that."
        )
    if found.witnesses:
        both = ",".join(sorted({*found.question.mediators, *found.witnesses}))
        notes.append(f"With {flag('mediator', both)}, the indirect effect counts the witness's paths too.")
    return [*notes, *found.notes]
