"""A plan as people and programs read it."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from causal_dag.core.spelling import flag
from causal_dag.core.words import Cell, listing, percentage
from causal_dag.media.fitted_graph import with_fitted_lags
from causal_dag.media.planning.result import Plan
from causal_dag.reporting.media import advice, briefing
from causal_dag.reporting.media.fit import ASSUMPTIONS
from causal_dag.reporting.media.phrases import change, value_and_span, with_labels
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Figure, Report, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_AT_A_BOUND = 1e-6  # As a share of the spend.
_AT_ITS_MOST = "at its most"
_AT_ITS_LEAST = "at its least"
_ASSUMPTION = (
    "Media can be bought at today's prices, and competitors do not react. Spend that is added or cut keeps "
    "today's timing, unless a scenario gives its own."
)


def report(plan: Plan) -> Report:
    headline = " ".join([*advice.headline(plan), *briefing.doubts(plan.fit)])
    return Report(headline, tables(plan), notes(plan), [figure(plan)])


def page(plan: Plan) -> Report:
    from causal_dag.reporting.graphs.figure import graph_figure

    fit = plan.fit
    sections = (
        briefing.plan_section,
        briefing.returns_section,
        briefing.sources_section,
        briefing.trust_section,
    )
    return replace(
        report(plan),
        headline=" ".join([*advice.headline(plan), *briefing.losing_channels(fit), *briefing.doubts(fit)]),
        sections=[section(plan) for section in sections],
        figures=(),
        graph=graph_figure(with_fitted_lags(fit)),
        assumptions=(*ASSUMPTIONS, _ASSUMPTION),
        seed=fit.seed,
    )


def plot(plan: Plan) -> "Plot":
    from causal_dag.reporting.media.plan_plots import plot_moves

    return plot_moves(plan)


def figure(plan: Plan) -> Figure:
    return plot_figure("Where the money moves", lambda: plot(plan))


def fields(plan: Plan) -> dict[str, Any]:
    limits = {} if plan.search is None else plan.search.levers.limits
    has_units = plan.horizon.model.table.dataset.unit is not None
    by_unit = plan.by_unit().spend.groupby(level=0, sort=False) if has_units else ()
    return {
        "spend": plan.spend,
        "today": plan.today,
        "budget": plan.budget,
        "extra_spend": plan.extra_spend,
        "gain": asdict(plan.gain),
        "chance_of_gain": plan.chance_of_gain,
        "net_gain": asdict(plan.net_gain),
        "chance_of_net_gain": plan.chance_of_net_gain,
        "keeps_today": plan.keeps_today,
        "outcome": plan.outcome,
        "marginal_roas": {channel: asdict(each) for channel, each in plan.marginal_roas.items()},
        "bounds": {channel: (each.least, each.most) for channel, each in limits.items()},
        "held": plan.held,
        "spend_by_unit": {unit: each.droplevel(0).to_dict() for unit, each in by_unit} or None,
        "start": plan.start,
        "end": plan.end,
        "units": plan.horizon.window.units,
        "level": plan.level,
        "notes": notes(plan),
    }


def tables(plan: Plan) -> list[Table]:
    label = plan.fit.graph.label
    rows: list[tuple[Cell, ...]] = []
    for channel, spend in plan.spend.items():
        today = plan.today[channel]
        marginal = plan.marginal_roas.get(channel)
        returns = ("n/a", "") if marginal is None else value_and_span(marginal)
        rows.append((label(channel), today, spend, change(spend, today), *returns, _limit(plan, channel)))
    total = sum(plan.today.values())
    rows.append(("All", total, plan.budget, change(plan.budget, total), "", "", ""))
    columns: tuple[str, ...] = (
        "Channel",
        "Today",
        "Plan",
        "Change",
        "Marginal ROAS",
        f"{percentage(plan.level)} interval",
        "Limit",
    )
    if not any(row[-1] for row in rows):
        columns = columns[:-1]
        rows = [row[:-1] for row in rows]
    caption = "The marginal ROAS is what 1% more would return once the plan is in place."
    return [Table("", columns, rows, caption, page_title="The plan"), _by_unit(plan)]


def notes(plan: Plan) -> list[str]:
    return [*advice.reasons(plan), *_stopped_short(plan), *with_labels(plan.coded_notes, plan.fit.graph)]


def _stopped_short(plan: Plan) -> Iterator[str]:
    """A free budget reaches its marginal return only where the bounds let it."""
    if plan.search is None or (wanted := plan.search.options.marginal_roas) is None:
        return
    stopped = [
        plan.fit.graph.label(channel)
        for channel, marginal in plan.marginal_roas.items()
        if _limit(plan, channel) == (_AT_ITS_MOST if marginal.value > wanted else _AT_ITS_LEAST)
    ]
    if stopped:
        yield (
            f"The bounds stop {listing(stopped)} short of a marginal ROAS of {wanted:g}. To go further, "
            f"widen {flag('bounds')} or {flag('max_change')}."
        )


def _by_unit(plan: Plan) -> Table:
    rows: list[tuple[Cell, ...]] = []
    if plan.search is not None and plan.search.options.by_unit:
        for unit, own in plan.by_unit().groupby(level=0, sort=False):
            changes = (change(spend, today) for today, spend in own.to_numpy())
            rows.append((str(unit), float(own.today.sum()), float(own.spend.sum()), *changes))
    columns = ("Unit", "Today", "Plan", *map(plan.fit.graph.label, plan.spend))
    return Table("By unit", columns, rows, "Each unit's total, and the change in each of its channels.")


def _limit(plan: Plan, channel: str) -> str:
    if channel in plan.held or plan.search is None:
        return plan.held.get(channel, "")
    limits = plan.search.levers.limits[channel]
    if limits.least == limits.most:
        return "fixed"
    for words, end in ((_AT_ITS_MOST, limits.most), (_AT_ITS_LEAST, limits.least)):
        if abs(plan.spend[channel] - end) <= _AT_A_BOUND * limits.most:
            return words
    return ""
