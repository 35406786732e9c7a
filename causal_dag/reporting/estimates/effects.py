"""The report, page, plot and JSON of one treatment's effects for several arms or outcomes."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from causal_dag.core.words import by_name, listing
from causal_dag.estimators.effects import Effects
from causal_dag.estimators.result import Estimate
from causal_dag.graph.options import ESTIMANDS
from causal_dag.reporting.estimates import estimate, phrases
from causal_dag.reporting.estimates.assumptions import estimate_assumptions, seed_used
from causal_dag.reporting.estimates.details import detail_figures, detail_tables
from causal_dag.reporting.estimates.fitted_controls import adjusted_for
from causal_dag.reporting.estimates.missing_curves import curves_warning
from causal_dag.reporting.groups.evidence import imbalance_warning
from causal_dag.reporting.phrases import (
    FIGURES_TITLE,
    METHOD_TITLE,
    estimate_cells,
    estimate_columns,
    label_list,
    with_intervals,
)
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Report, Table
from causal_dag.tables.cells import quoted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def report(effects: Effects) -> Report:
    fits = effects.labelled
    level = effects.level
    rows = [
        (label, *estimate_cells(fit.effect), estimate.naive_text(fit), fit.n)
        for label, fit in _by_label(effects).items()
    ]
    columns = ("", *estimate_columns(level), "Naive", "Rows")
    tables = [Table("", columns, rows, page_title=FIGURES_TITLE), _settings_table(effects)]
    pictures = [plot_figure(phrases.forest_title(level), effects.plot, phrases.forest_caption(level))]
    details = _distinct_details(effects)
    for label, own in details.items():
        owner = label if len(details) > 1 else None
        tables += [replace(table, title=_titled(table.title, owner)) for table in own]
        pictures += [replace(each, title=_titled(each.title, owner)) for each in detail_figures(fits[label])]
    return Report(_headline(effects), tables, _notes(effects), pictures)


def page(effects: Effects) -> Report:
    fits = list(effects.each.values())
    plain = report(effects)
    first, settings, *details = plain.tables
    return replace(
        plain,
        headline=plain.headline + phrases.zero_warning(_by_label(effects), effects.level),
        tables=[first, *details, settings],
        graph=estimate.graph_of(fits[0]),
        assumptions=estimate_assumptions(fits),
        seed=seed_used(fits),
    )


def plot(effects: Effects) -> "Figure":
    from causal_dag.reporting.estimates.forest_plot import effects_plot

    return effects_plot(effects)


def fields(effects: Effects) -> dict[str, Any]:
    return {
        "effects": [{"arm": arm or None, **estimate.fields(fit)} for (arm, _), fit in effects.each.items()],
        "level": effects.level,
        "notes": _notes(effects),
    }


def _by_label(effects: Effects) -> dict[str, Estimate]:
    """An outcome is called by its node's label."""
    return {fit.plan.graph.label(name): fit for name, fit in effects.labelled.items()}


def _headline(effects: Effects) -> str:
    fits = _by_label(effects)
    first = next(iter(fits.values()))
    question = first.plan.question
    graph = first.plan.graph
    cause = listing(question.scenario) or label_list(graph, question.treatment_names)
    subject = f"{question.effect.replace('_', ' ')} effect of {cause}"
    if not effects.has_several_outcomes:
        subject += f" on {graph.label(question.outcome)}"
    if first.dataset.arms:
        subject += f", against {quoted(first.dataset.arms[1])},"
    values = partial(with_intervals, level=effects.level, most=phrases.MOST_IN_A_HEADLINE)
    sentences = []
    if biased := {label: fit for label, fit in fits.items() if fit.biased}:
        sentences.append(f"Biased: these controls give {values(biased)}.")
    if valid := {label: fit for label, fit in fits.items() if not fit.biased}:
        sentences.append(f"The {subject}{estimate.per_unit(first)} is {values(valid)}.")
    if trimmed := [label for label, fit in fits.items() if fit.evidence and fit.estimand not in ESTIMANDS]:
        sentences.append(f"For {listing(trimmed, most=3)}, that holds among the rows with look-alikes only.")
    if first.plan.estimand == "att":
        sentences.append("Each is averaged over the treated.")
    warnings = (imbalance_warning(fit.evidence) for fit in fits.values() if fit.evidence)
    return " ".join(sentences) + next(filter(None, warnings), "") + curves_warning(fits.values())


def _settings_table(effects: Effects) -> Table:
    fits = effects.labelled.items()
    outcome = "each outcome" if effects.has_several_outcomes else None
    arm = "an arm" if effects.has_several_arms else None
    settings = {
        "Estimand": {label: estimate.meaning(fit, outcome, arm) for label, fit in fits},
        "Adjusted for": {label: adjusted_for(fit) for label, fit in fits},
        "Method": {label: f"{fit.method}: {phrases.description(fit)}" for label, fit in fits},
    }
    return Table("", (), phrases.setting_rows(settings), page_title=METHOD_TITLE)


def _notes(effects: Effects) -> list[str]:
    notes = by_name({label: list(fit.notes) for label, fit in effects.labelled.items()})
    return [*notes, "Each interval holds for its own effect, with no allowance for how many there are."]


def _distinct_details(effects: Effects) -> dict[str, list[Table]]:
    """Outcomes with the same controls share their matches, so that their balance is shown once."""
    found: dict[str, list[Table]] = {}
    for label, fit in effects.labelled.items():
        tables = detail_tables(fit)
        if fit.evidence:
            tables = [replace(table, title=table.title or "Group sizes") for table in tables]
        if tables not in found.values():
            found[label] = tables
    return found


def _titled(title: str, owner: str | None) -> str:
    if owner is None:
        return title
    return f"{title}, for {owner}" if title else f"For {owner}"
