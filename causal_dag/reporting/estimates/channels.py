"""The report, page, plot and JSON of several treatments' effects."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import Cell, by_name
from causal_dag.estimators.channels import ChannelEffect, EachEstimate
from causal_dag.estimators.result import Estimate
from causal_dag.graph.carry_over_windows import with_windows
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, format_terms, name_list, set_text
from causal_dag.graph.question import Question
from causal_dag.reporting.digits import rounded
from causal_dag.reporting.estimates import estimate, phrases
from causal_dag.reporting.estimates.assumptions import estimate_assumptions, seed_used
from causal_dag.reporting.estimates.fitted_controls import fitted_controls
from causal_dag.reporting.estimates.missing_curves import curves_warning
from causal_dag.reporting.graphs.assumptions import graph_assumptions, paragraphs
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.phrases import (
    FIGURES_TITLE,
    METHOD_TITLE,
    estimate_cells,
    estimate_columns,
    interval_columns,
    label_list,
    labelled,
    with_intervals,
)
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Report, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def report(result: EachEstimate) -> Report:
    outcome = result.graph.label(result.outcome)
    headline = f"The {result.effect} effect of each treatment on {outcome}, with its own controls."
    if _is_joint(result):
        headline = f"The total effect of each channel on {outcome}, from one model of them all."
    columns = ("", *estimate_columns(result.level), "Naive", "Adjusted for")
    rows = [row for channel in result.each.values() for row in _rows(channel, result.graph)]
    tables = [
        Table("", columns, rows, page_title=FIGURES_TITLE),
        *_returns_tables(result),
        _settings_table(result),
    ]
    forest = plot_figure(
        phrases.forest_title(result.level), result.plot, phrases.forest_caption(result.level)
    )
    headline += _lacking(result) + curves_warning(result.estimates.values())
    return Report(headline, tables, _notes(result), [forest])


def page(result: EachEstimate) -> Report:
    fits = list(result.estimates.values())
    question = Question(tuple(map(Term, result.each)), result.outcome)
    return replace(
        report(result),
        headline=_page_headline(result),
        graph=graph_figure(_drawn(result), None, question),
        assumptions=estimate_assumptions(fits) if fits else paragraphs(graph_assumptions(result.graph)),
        seed=seed_used(fits),
    )


def plot(result: EachEstimate) -> "Figure":
    from causal_dag.reporting.estimates.forest_plot import channels_plot

    return channels_plot(result)


def fields(result: EachEstimate) -> dict[str, Any]:
    return {
        "outcome": result.outcome,
        "effect": result.effect,
        "level": result.level,
        "identified": all(channel.identified for channel in result.each.values()),
        "each": {name: _channel_fields(channel) for name, channel in result.each.items()},
        "notes": _notes(result),
    }


def _channel_fields(channel: ChannelEffect) -> dict[str, Any]:
    unknown = dict.fromkeys(("value", "std_error", "interval", "adjustment", "naive", "n"))
    return {
        **(estimate.fields(channel.estimate) if channel.estimate else unknown),
        "identified": channel.identified,
        "reason": channel.reason,
        "direct": channel.direct and {**asdict(channel.direct), "adjustment": channel.direct_adjustment},
        "indirect": channel.indirect and asdict(channel.indirect),
    }


def _page_headline(result: EachEstimate) -> str:
    label = result.graph.label
    fits = {label(name): fit for name, fit in result.estimates.items()}
    if not fits:
        return _lacking(result).strip()
    values = with_intervals(fits, result.level)
    if len(fits) > phrases.MOST_IN_A_HEADLINE:
        least, *_, most = sorted(fits, key=lambda name: fits[name].value)
        values = f"between {with_intervals({least: fits[least], most: fits[most]}, result.level)}"
    source = "One model gives them all" if _is_joint(result) else "Each treatment has its own controls"
    switches = [name for name, fit in fits.items() if not estimate.per_unit(fit)]
    on_and_off = f" For {name_list(switches)}, that is with it against without." if switches else ""
    return (
        f"Each extra unit changes {label(result.outcome)} by {values}.{on_and_off} This is the "
        f"{result.effect} effect. {source}."
        f"{phrases.zero_warning(fits, result.level)}{_lacking(result)}{curves_warning(fits.values())}"
    )


def _drawn(result: EachEstimate) -> Graph:
    """One model of all the channels has its own windows of carry-over."""
    if not _is_joint(result):
        return result.graph
    curves = next(iter(result.estimates.values())).curves
    windows = {(name, result.outcome): curve.max_lag for name, curve in curves.items()}
    return with_windows(result.graph, windows)


def _is_joint(result: EachEstimate) -> bool:
    fits = result.estimates.values()
    return bool(fits) and all(fit.plan.is_joint for fit in fits)


def _lacking(result: EachEstimate) -> str:
    names = [name for name, channel in result.each.items() if not channel.estimate]
    return f" There is no estimate for {label_list(result.graph, names)}." if names else ""


def _rows(channel: ChannelEffect, graph: Graph) -> list[tuple[Cell, ...]]:
    fit = channel.estimate
    if fit is None:
        why = f"{phrases.status(channel).capitalize()}. {channel.reason}"
        return [(graph.label(channel.name), *estimate_cells(None), None, why)]
    label = ", ".join(format_terms(labelled(fit.question, graph).treatment))
    total = _controls_text(fit.plan.adjusted_for, fit)
    controls = {"direct": _controls_text(graph.terms(sorted(channel.direct_adjustment or ())), fit)}
    return [
        (label, *estimate_cells(fit.effect), estimate.naive_text(fit), total),
        *(
            (f"  {kind}", *estimate_cells(part), None, controls.get(kind))
            for kind, part in channel.split.items()
        ),
    ]


def _controls_text(controls: Iterable[Term], fit: Estimate) -> str:
    return set_text(format_terms(fitted_controls(controls, fit)))


def _returns_tables(result: EachEstimate) -> list[Table]:
    """With a curve, the return on one more unit is not the return on a budget."""
    rows = [
        (result.graph.label(name) if kind == "marginal" else "", kind, *rounded(part).cells)
        for name, channel in result.each.items()
        for kind, part in channel.returns.items()
    ]
    columns = ("", "ROAS", "Estimate", *interval_columns(result.level))
    return [Table("", columns, rows, page_title="Returns")] if rows else []


def _settings_table(result: EachEstimate) -> Table:
    fits = result.estimates.items()
    settings = {
        "Method": {name: fit.method for name, fit in fits},
        phrases.ERRORS_TITLE: {name: phrases.errors(fit.fit_summary.errors) for name, fit in fits},
        "Rows": {name: f"{fit.n:,}" for name, fit in fits},
    }
    return Table("", (), phrases.setting_rows(settings), page_title=METHOD_TITLE)


def _notes(result: EachEstimate) -> list[str]:
    # An estimate carries the graph's notes. With none, the verdicts still rest on that graph.
    if not result.estimates:
        return list(result.graph.notes)
    overlaps = [
        f"Part of the effect of {result.graph.label(name)} passes through {label_list(result.graph, later)}, "
        "so do not add their totals up."
        for name, later in result.mediating_treatments.items()
        if result.estimates.keys() & later
    ]
    notes = {
        name: list(filter(None, [result[name].reason, *map(_short_form, fit.coded_notes)]))
        for name, fit in result.estimates.items()
    }
    return [*overlaps, *by_name(notes)]


def _short_form(note: Note) -> str:
    """Without its channel's name and figures, a common caution is said once for all that it concerns."""
    short_forms = {
        "curves.mostly_prior": "The table says little, so the figures are mostly prior.",
        "curves.extrapolated": "Spend is hardly ever near zero, so the average ROAS is an extrapolation.",
        "curves.often_idle": "Spend is often idle, so marginal and average ROAS are firmer than the effect.",
        "media.unsettled": f"The sampler has not settled. Raise {flag('draws')}.",
    }
    return short_forms.get(note.code) or str(note)
