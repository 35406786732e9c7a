"""The tables, pictures and JSON that only some estimates have."""

import math
from collections.abc import Sequence
from typing import Any

from causal_dag.core.words import Cell, number, percentage
from causal_dag.estimators.curves.response import Response
from causal_dag.estimators.details import (
    EXACT_F,
    WEAK_F,
    GlmDetails,
    InstrumentDetails,
    Interval,
    SecondOpinion,
)
from causal_dag.estimators.estimates import RegimeMeans
from causal_dag.estimators.groups.evidence import Evidence
from causal_dag.estimators.result import Estimate
from causal_dag.graph.notation import format_terms, name_list
from causal_dag.reporting.curves.response import response_fields, response_figures, response_tables
from causal_dag.reporting.digits import Rounded
from causal_dag.reporting.estimates.phrases import MOST_NAMED
from causal_dag.reporting.estimates.steps import step_fields, step_tables
from causal_dag.reporting.groups.evidence import evidence_fields, evidence_figures, evidence_tables
from causal_dag.reporting.phrases import term_list
from causal_dag.reporting.render.report import Figure, Table


def detail_tables(fit: Estimate) -> list[Table]:
    match fit.fit_summary.details:
        case Evidence() as evidence:
            return evidence_tables(evidence)
        case Response() as response:
            return response_tables(response)
        case RegimeMeans() as means:
            return step_tables(fit, means)
        case GlmDetails(coefficient, ratio):
            rows = [("Coefficient", number(coefficient)), (f"{ratio.title()} ratio", _ratio(coefficient))]
            return [Table("", (), rows)]
        case InstrumentDetails() as details:
            return [_instrument_table(fit, details)]
    if fit.plan.traits.route == "front door":
        return [Table("", (), [("Front door", term_list(fit.plan.route, MOST_NAMED))])]
    return []


def detail_figures(fit: Estimate) -> list[Figure]:
    if fit.evidence:
        return evidence_figures(fit.evidence)
    return response_figures(fit.response) if fit.response else []


def detail_fields(fit: Estimate) -> dict[str, Any]:
    match fit.fit_summary.details:
        case Evidence() as evidence:
            return evidence_fields(evidence)
        case Response() as response:
            return response_fields(response)
        case RegimeMeans() as means:
            return step_fields(fit, means)
        case GlmDetails(coefficient):
            return {"coefficient": coefficient}
        case InstrumentDetails() as details:
            return {
                "instruments": format_terms(fit.plan.route),
                "first_stage_f": details.first_stage_f,
                "weak": details.first_stage_f < WEAK_F,
                "interval_method": details.interval_method,
                "anderson_rubin": details.anderson_rubin,
                "wald_interval": details.wald_interval,
            }
    return {"mediators": format_terms(fit.plan.route)} if fit.plan.traits.route == "front door" else {}


def interval_text(fit: Estimate) -> str:
    """A weak instrument's may be two rays, which its ends do not describe."""
    details = fit.fit_summary.details
    if isinstance(details, InstrumentDetails) and not all(map(math.isfinite, fit.interval)):
        return _confidence_set(fit, details.anderson_rubin)
    return _confidence_set(fit, [fit.interval])


def opinions_table(opinions: Sequence[SecondOpinion]) -> Table:
    columns = ["Library", "Estimate", "Adjusted for", "Valid set"]
    if any(opinion.reason for opinion in opinions):
        columns.append("No estimate because")
    rows = [_opinion_row(opinion)[: len(columns)] for opinion in opinions]
    return Table("Second opinions, by plain linear regression", columns, rows)


def _opinion_row(opinion: SecondOpinion) -> tuple[Cell, ...]:
    if opinion.adjustment is None:
        return opinion.library, None, None, None, opinion.reason
    controls = name_list(sorted(opinion.adjustment)) or "nothing"
    return opinion.library, opinion.value, controls, "yes" if opinion.valid else "NO", None


def _ratio(coefficient: float) -> str:
    try:
        return number(math.exp(coefficient), 6)
    except OverflowError:  # The treatment is in tiny units.
        return number(math.inf)


def _instrument_table(fit: Estimate, details: InstrumentDetails) -> Table:
    names = format_terms(fit.plan.route)
    f = details.first_stage_f
    rows = [
        ("Instruments" if len(names) > 1 else "Instrument", name_list(names, most=MOST_NAMED)),
        ("First-stage F", number(f, 3) if f < EXACT_F else "infinite: the treatment follows it exactly"),
        (f"Anderson-Rubin {percentage(fit.level)}", _confidence_set(fit, details.anderson_rubin)),
        (f"Usual (Wald) {percentage(fit.level)}", _confidence_set(fit, [details.wald_interval])),
    ]
    return Table("", (), rows)


def _confidence_set(fit: Estimate, pieces: Sequence[Interval]) -> str:
    if not pieces:
        return "empty"
    if len(pieces) == 2:
        return f"unbounded: up to {number(pieces[0][1], 3)}, or from {number(pieces[1][0], 3)} up"
    return "unbounded: any value" if math.isinf(pieces[0][0]) else Rounded(fit.value, pieces[0]).span
