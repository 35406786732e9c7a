"""The report, page, plot and JSON of one estimate."""

import math
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from causal_dag.core.notes import in_words
from causal_dag.core.words import counted, percentage
from causal_dag.estimators.design import compares_units
from causal_dag.estimators.effects import Effects
from causal_dag.estimators.estimates import IntervalEstimate, RegimeMeans
from causal_dag.estimators.result import Estimate
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.question import Question
from causal_dag.reporting.curves.response import response_plot
from causal_dag.reporting.digits import Rounded, rounded
from causal_dag.reporting.estimates import phrases
from causal_dag.reporting.estimates.assumptions import estimate_assumptions, seed_used
from causal_dag.reporting.estimates.details import (
    detail_fields,
    detail_figures,
    detail_tables,
    interval_text,
    opinions_table,
)
from causal_dag.reporting.estimates.fitted_controls import adjusted_for
from causal_dag.reporting.estimates.missing_curves import curves_warning
from causal_dag.reporting.estimates.steps import step_meaning
from causal_dag.reporting.graphs.explanation import question_fields
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.groups.evidence import evidence_plot, imbalance_warning
from causal_dag.reporting.phrases import (
    FIGURES_TITLE,
    METHOD_TITLE,
    estimate_cells,
    estimate_columns,
    labelled,
    period_name,
    term_list,
    with_intervals,
)
from causal_dag.reporting.render.json_values import ESTIMATE_KEYS, attributes
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Figure, Report, Table
from causal_dag.tables.cells import quoted

if TYPE_CHECKING:
    import matplotlib.figure

_SAID_AS_ASSUMPTIONS = ("estimates.instrument_assumed", "estimates.front_door_assumed")


def report(fit: Estimate) -> Report:
    tables = [figures_table(fit), *detail_tables(fit)]
    if fit.second_opinions:
        tables.append(opinions_table(fit.second_opinions))
    tables.append(_settings_table(fit))
    return Report(_headline(fit), tables, fit.notes, detail_figures(fit))


def page(fit: Estimate) -> Report:
    plain = report(fit)
    whole = replace(
        plain,
        notes=in_words(note for note in fit.coded_notes if note.code not in _SAID_AS_ASSUMPTIONS),
        graph=graph_of(fit),
        assumptions=estimate_assumptions([fit]),
        seed=seed_used([fit]),
    )
    if fit.biased:
        return whole
    alone = Effects({("", fit.plan.question.outcome): fit})
    forest = plot_figure("The estimate", alone.plot, phrases.forest_caption(fit.level))
    return replace(whole, headline=f"{plain.headline} {_reading(fit)}", figures=[forest, *plain.figures])


def plot(fit: Estimate) -> "matplotlib.figure.Figure":
    return evidence_plot(fit.evidence) if fit.evidence else response_plot(fit.response)


def fields(fit: Estimate) -> dict[str, Any]:
    found = {
        **question_fields(fit.question),
        **attributes(fit, *ESTIMATE_KEYS, "notes", "naive_interval", "biased"),
        "meaning": meaning(fit),
        "model": phrases.description(fit),
        "errors": str(fit.fit_summary.errors),
        "added_lags": format_terms(fit.fit_summary.added_lags),
        "missing_curves": [asdict(curve) for curve in fit.fit_summary.missing_curves or ()],
        "parts": {name: asdict(part) for name, part in fit.parts.items()},
        "dropped_rows": fit.dataset.dropped_rows,
        "zero_filled_rows": fit.dataset.zero_filled_rows,
        **detail_fields(fit),
    }
    if fit.second_opinions:
        found["crosscheck"] = [asdict(opinion) for opinion in fit.second_opinions]
    return found


def meaning(fit: Estimate, outcome: str | None = None, arm: str | None = None) -> str:
    """The estimand in words. Other words for the outcome and the arm let several estimates share it."""
    return _meaning(fit, fit.question, outcome, arm)


def _meaning(fit: Estimate, question: Question, outcome: str | None = None, arm: str | None = None) -> str:
    outcome = outcome or question.outcome
    names = name_list(question.treatment_names)
    if isinstance(details := fit.fit_summary.details, RegimeMeans):
        return step_meaning(fit, details, question, outcome)
    if _is_difference(fit):
        arms = fit.dataset.arms
        sides = f"with {names} against without"
        if arms:
            sides = f"under {arm or quoted(arms[0])} against {quoted(arms[1])}"
        is_one_slope = fit.plan.traits.fits_one_slope or question.horizon or fit.curves
        clauses = [f"{outcome} {sides}", "if that is the same for all rows" if is_one_slope else _scope(fit)]
    else:
        each = "each of " if len(question.treatment_names) > 1 else ""
        clauses = [f"change in {outcome} per extra unit of {each}{names}"]
        if fit.fit_summary.scope:
            clauses.append(str(fit.fit_summary.scope))
    if question.effect == "direct":
        clauses.append("with any steps in between held fixed where they are in each row")
    if question.horizon:
        clauses.append(f"summed over lags 0 to {question.horizon}")
    return ", ".join(clauses)


def per_unit(fit: Estimate) -> str:
    """What follows the figure, unless it is a difference between two groups."""
    return "" if _is_difference(fit) else " per extra unit"


def naive_text(fit: Estimate) -> str:
    return Rounded(fit.naive, fit.naive_interval).value


def graph_of(fit: Estimate) -> Figure:
    plan = fit.plan
    # The drawing's caption judges an adjustment, which an instrument, a front door or a step is not.
    return graph_figure(plan.graph, None if plan.route or plan.steps else plan.controls, plan.question)


def _is_difference(fit: Estimate) -> bool:
    """Whether the effect reads as treated against untreated. A local average effect reads as a slope."""
    if isinstance(details := fit.fit_summary.details, RegimeMeans):
        return bool(details.means)
    return fit.plan.is_binary and fit.estimand != "late"


def _scope(fit: Estimate) -> str:
    if fit.fit_summary.scope:
        return str(fit.fit_summary.scope)
    everyone = "the rows of those two arms" if fit.dataset.arms else "all rows"
    whose = {"att": "the treated", "ate": everyone}.get(fit.estimand, "the overlap population")
    return f"averaged over {whose}"


def _headline(fit: Estimate) -> str:
    if len(fit.roas) > 1:
        return _headline_of_each(fit) + curves_warning([fit])
    question = _effect_name(fit)
    finding = f"{rounded(fit).value}{per_unit(fit)} ({percentage(fit.level)} interval {interval_text(fit)})"
    if horizon := fit.question.horizon:
        finding += f", summed over {counted(horizon + 1, period_name(fit.dataset.spacing))}"
    if fit.biased:
        headline = f"Biased: these controls give {finding}, which is not the {question}."
    elif (fit.fit_summary.scope and not fit.plan.route) or (fit.evidence and fit.estimand != "ate"):
        headline = f"The {question} is {finding}, {_scope(fit)}."
    else:
        headline = f"The {question} is {finding}."
    return headline + (imbalance_warning(fit.evidence) if fit.evidence else curves_warning([fit]))


def _effect_name(fit: Estimate) -> str:
    """In the nodes' labels, and without the notation for lags."""
    unlagged = replace(fit.question, treatment=tuple(map(Term, fit.question.treatment_names)))
    return str(labelled(unlagged, fit.plan.graph))


def _headline_of_each(fit: Estimate) -> str:
    """The sum of several channels' returns is the return on no budget."""
    question = fit.question
    label = fit.plan.graph.label
    each = with_intervals({label(name): fit.parts[name] for name in question.treatment_names}, fit.level)
    lead = "Biased: with these controls, the" if fit.biased else "The"
    return (
        f"{lead} {question.effect} effect on {label(question.outcome)}, with the other treatments held "
        f"fixed, is {each}."
    )


def _reading(fit: Estimate) -> str:
    """What a page adds to the headline."""
    plan = fit.plan
    if len(fit.roas) > 1:
        return "Each is the change per extra unit of that treatment alone."
    in_labels = _meaning(fit, labelled(fit.question, plan.graph))
    sentences = [f"That is the {'difference in ' if _is_difference(fit) else ''}{in_labels}."]
    if plan.graph.max_lag and not plan.question.horizon:
        sentences.append("It counts the same period only.")
    if (plan.controls or plan.route) and math.isfinite(fit.naive):
        sentences.append(_naive_sentence(fit))
    return " ".join(sentences)


def _naive_sentence(fit: Estimate) -> str:
    """A regression's naive figure keeps the unit and period effects, so there it is no plain comparison."""
    naive = naive_text(fit)
    if fit.dataset.unit is None or _has_only_clusters(fit):
        return f"A plain comparison, with no controls, gives {naive}."
    periods = " and each period" if fit.plan.options.period_effects else ""
    return f"Allowing only for the usual level of each {fit.dataset.unit_column}{periods} gives {naive}."


def figures_table(fit: Estimate) -> Table:
    label = "Long run" if fit.plan.question.horizon else "Effect"
    rows = {
        "Biased" if fit.biased else label: fit.effect,
        **{f"  {name}": part for name, part in fit.parts.items()},
        "Naive (no controls)": IntervalEstimate(fit.naive, fit.naive_std_error, fit.naive_interval),
    }
    if fit.question.is_natural:  # The parts hold the effect itself.
        rows = {name.replace("_", " ").capitalize(): part for name, part in fit.parts.items()}
    elif fit.plan.steps:
        rows = {name: row for name, row in rows.items() if math.isfinite(row.value)}
    cells = [(name, *estimate_cells(row)) for name, row in rows.items()]
    return Table("", ("", *estimate_columns(fit.level)), cells, page_title=FIGURES_TITLE)


def _settings_table(fit: Estimate) -> Table:
    data = fit.dataset
    units = "" if data.unit is None else f"{counted(len(data.unit_labels), 'unit')} of {data.unit_column}"
    if fit.plan.options.period_effects:
        units += ", and each period"
    rows = f"{fit.n:,}"
    if data.rows > fit.n:
        rows += f", and {data.rows - fit.n:,} more for their lags"
    settings = [
        ("Estimand", meaning(fit)),
        ("Adjusted for", "" if fit.plan.steps else adjusted_for(fit)),
        ("Lags added", term_list(fit.fit_summary.added_lags)),
        ("Clusters" if _has_only_clusters(fit) else "Unit effects", units),
        ("Method", f"{fit.method}: {phrases.description(fit)}"),
        (phrases.ERRORS_TITLE, phrases.errors(fit.fit_summary.errors)),
        ("Rows", rows),
    ]
    return Table("", (), [(label, text) for label, text in settings if text], page_title=METHOD_TITLE)


def _has_only_clusters(fit: Estimate) -> bool:
    """Whether the units have no effects of their own in the fit."""
    return bool(fit.evidence or fit.plan.steps) or compares_units(fit.plan, fit.dataset)
