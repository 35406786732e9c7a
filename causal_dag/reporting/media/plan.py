"""A plan as people and programs read it."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from causal_dag.core.spelling import flag
from causal_dag.core.words import Cell, listing, number, percentage
from causal_dag.media.planning.result import Plan
from causal_dag.reporting.media.phrases import amount, chance, change, extent, money, with_range
from causal_dag.reporting.phrases import span
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Figure, Report, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_AT_A_BOUND = 1e-6  # As a share of the spend.
_MOST_NAMED = 4


def report(plan: Plan) -> Report:
    return Report(" ".join(headline(plan)), tables(plan), notes(plan), [figure(plan)])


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


def headline(plan: Plan) -> Iterator[str]:
    yield advice(plan)
    yield from consequences(plan)
    if plan.search is not None and plan.search.options.target is not None:
        outcome = plan.fit.graph.label(plan.fit.graph.outcome or "")
        yield f"The expected total of {outcome} is then {number(plan.outcome)}."
    yield f"The figures are totals {extent(plan.horizon.window)}."


def advice(plan: Plan) -> str:
    """What to do, in one sentence."""
    if plan.keeps_today:
        return "This is today's plan." if plan.search is None else "Keep today's plan."
    moves = {channel: spend - plan.today[channel] for channel, spend in plan.spend.items()}
    ranked = [name for name in sorted(moves, key=lambda name: -abs(moves[name])) if _moves(plan, name)]
    up, down = (
        listing((plan.fit.graph.label(name) for name in ranked if sign * moves[name] > 0), most=_MOST_NAMED)
        for sign in (1, -1)
    )
    is_tried = plan.search is None
    if not ranked:
        return (
            "This plan keeps each channel's total."
            if is_tried
            else "Move money between units, within each channel."
        )
    if not plan.extra_spend:
        moved = amount(sum(each for each in moves.values() if each > 0))
        return f"{'This plan moves' if is_tried else 'Move'} {moved} from {down} to {up}."
    opening = f"{'This plan spends' if is_tried else 'Spend'} {amount(abs(plan.extra_spend))}"
    opening += " more" if plan.extra_spend > 0 else " less"
    return (
        f"{opening} in all: more on {up}, and less on {down}."
        if up and down
        else f"{opening} on {up or down}."
    )


def consequences(plan: Plan) -> Iterator[str]:
    """What it brings, and how sure that is."""
    if plan.keeps_today:
        if plan.search is not None:
            is_stuck = len(plan.search.levers.today) < (1 if plan.search.fixed_budget is None else 2)
            yield "Too few channels are free to move." if is_stuck else "No move is sure enough to gain."
        return
    measure = money(plan.fit)
    verb = "adds" if plan.gain.value >= 0 else "loses"
    brings = f"That {verb} about {with_range(plan.gain, plan.level, measure)}"
    if not plan.extra_spend:
        yield f"{brings}, and beats today's plan with a chance of {chance(plan.chance_of_gain)}."
        return
    yield f"{brings}."
    spend = "extra spend" if plan.extra_spend > 0 else "saving"
    proviso = "" if measure == "money" else f", if {measure} is money"
    yield (
        f"With the {spend}, you are about {amount(abs(plan.net_gain.value))} "
        f"{'better' if plan.net_gain.value >= 0 else 'worse'} off{proviso}. "
        f"The chance of being better off is {chance(plan.chance_of_net_gain)}."
    )


def tables(plan: Plan) -> list[Table]:
    label = plan.fit.graph.label
    rows: list[tuple[Cell, ...]] = []
    for channel, spend in plan.spend.items():
        today = plan.today[channel]
        marginal = plan.marginal_roas.get(channel)
        returns = (
            ("n/a", "") if marginal is None else (number(marginal.value, 3), span(*marginal.interval, 3))
        )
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
    return [*_reasons(plan), *plan.notes]


def _by_unit(plan: Plan) -> Table:
    rows: list[tuple[Cell, ...]] = []
    if plan.search is not None and plan.search.options.by_unit:
        for unit, own in plan.by_unit().groupby(level=0, sort=False):
            changes = (change(spend, today) for today, spend in own.to_numpy())
            rows.append((str(unit), float(own.today.sum()), float(own.spend.sum()), *changes))
    columns = ("Unit", "Today", "Plan", *map(plan.fit.graph.label, plan.spend))
    return Table("By unit", columns, rows, "Each unit's total, and the change in each of its channels.")


def _moves(plan: Plan, channel: str) -> bool:
    return abs(plan.spend[channel] - plan.today[channel]) > _AT_A_BOUND * abs(plan.today[channel])


def _limit(plan: Plan, channel: str) -> str:
    if channel in plan.held or plan.search is None:
        return plan.held.get(channel, "")
    limits = plan.search.levers.limits[channel]
    for words, end in (("at its most", limits.most), ("at its least", limits.least)):
        if abs(plan.spend[channel] - end) <= _AT_A_BOUND * limits.most:
            return words
    return ""


def _reasons(plan: Plan) -> Iterator[str]:
    for channel, hold in plan.held.items():
        opening = f"The spend on {plan.fit.graph.label(channel)} stays as it is"
        if hold == "not identified":
            path = plan.fit.return_draws[channel].open_path
            cause = f"the path {path} stays open" if path else "no set of controls is valid"
            yield f"{opening}, since its effect is not identified: {cause}. An experiment can measure it."
        elif hold == "national":
            yield f"{opening}, since it is national, and only some units are planned."
        elif hold == "no spend":
            yield f"{opening}, since today's plan has none. To bring it in, give it {flag('bounds')}."
