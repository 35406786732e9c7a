"""The part of a page that is for a marketing director: money and plain words first, and then the pictures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing, percentage
from causal_dag.media.planning.result import Plan
from causal_dag.media.result import Fit
from causal_dag.media.returns import PosteriorEstimate, is_clearly_best
from causal_dag.reporting.digits import rounded
from causal_dag.reporting.media import advice
from causal_dag.reporting.media.phrases import (
    CONFLICT,
    DOUBT,
    VAGUE,
    amount,
    caveats,
    chance,
    change,
    extent,
    if_money,
    period_noun,
    value_and_span,
    with_range,
)
from causal_dag.reporting.phrases import with_interval
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Bar, Figure, Section, Slider, Stop, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

# Judgements: the verdict from each chance that a channel brings more than it costs.
_VERDICTS = {0.975: "Yes", 0.8: "Probably", 0.2: "Unclear", 0.025: "Probably not", 0.0: "No"}
_LOSING = ("Probably not", "No")


def opening(fit: Fit) -> Iterator[str]:
    """What the channels brought, and which stand out."""
    label = fit.graph.label
    known = {name: each for name, each in fit.return_draws.items() if each.is_identified}
    spend, brought, per_unit = _all_media(fit)
    verb = "brought" if brought.value >= 0 else "lost"
    yield f"{_media(fit)} {verb} about {with_range(brought, fit.level, fit)}, at a cost of {amount(spend)}."
    yield f"Each 1 spent brought {with_interval(per_unit, fit.level)}."
    best = max(known, key=lambda name: fit.roas[name].average.value)
    if len(known) > 1 and best not in caveats(fit) and is_clearly_best(best, known):
        yield f"The best return is on {label(best)}, at {with_interval(fit.roas[best].average, fit.level)}."
    yield from losing_channels(fit)


def _media(fit: Fit) -> str:
    are_known = all(each.is_identified for each in fit.return_draws.values())
    return "Media" if are_known else "The media that can be measured"


def _all_media(fit: Fit) -> tuple[float, PosteriorEstimate, PosteriorEstimate]:
    """What the identified channels cost, what they brought, and the ratio of the two."""
    spend = sum(each.spend for each in fit.return_draws.values() if each.is_identified)
    brought = PosteriorEstimate.of(fit.from_media, fit.level)
    return spend, brought, PosteriorEstimate.of(fit.from_media / spend, fit.level)


def _all_media_table(fit: Fit) -> Table:
    spend, brought, per_unit = _all_media(fit)
    rows = [
        ("Cost", amount(spend), ""),
        ("Brought", *value_and_span(brought)),
        ("For each 1 spent", *value_and_span(per_unit)),
    ]
    columns = ("", "Amount", f"{percentage(fit.level)} interval")
    return Table(f"{_media(fit)}, in the past", columns, rows, f"Totals {extent(fit.whole_table)}.")


def losing_channels(fit: Fit) -> Iterator[str]:
    losing = [
        name
        for name, each in fit.return_draws.items()
        if each.is_identified and _verdict(fit, name) in _LOSING
    ]
    if losing:
        names = listing(map(fit.graph.label, losing))
        yield f"The spend on {names} probably does not pay for itself{if_money(fit)}."


def doubts(fit: Fit) -> Iterator[str]:
    """What a reader who goes no further must still be told."""
    marks = caveats(fit)
    for mark, words in (
        ("not identified", "The data cannot show the effect of"),
        (VAGUE, "The data say little about"),
        (DOUBT, "The model is in doubt, since it disagrees with the experiment on"),
    ):
        if names := [fit.graph.label(name) for name in marks if marks[name] == mark]:
            yield f"{words} {listing(names)}."
    if failed := sum(not check.passed for check in fit.checks.values()):
        yield f"The model failed {counted(failed, 'check')}, so read the notes before you act."


def returns_section(plan: Plan) -> Section:
    fit = plan.fit
    marks = caveats(fit)
    rows = []
    for name in sorted(fit.roas, key=lambda name: -fit.roas[name].average.value):
        if fit.return_draws[name].is_identified:
            value, ends = value_and_span(fit.roas[name].average)
            verdict = _verdict(fit, name) + (f" ({marks[name]})" if name in marks else "")
            rows.append(
                (
                    fit.graph.label(name),
                    f"About {value}, and likely from {ends}",
                    verdict,
                    advice.step(plan, name),
                )
            )
    for name in (name for name, each in fit.return_draws.items() if not each.is_identified):
        rows.append(
            (fit.graph.label(name), "Only an experiment can measure it", "Unknown", advice.step(plan, name))
        )
    caption = (
        f"A range holds the true return with a chance of {percentage(fit.level)}. A channel pays for itself "
        f"if each 1 spent brings more than 1{if_money(fit)}. A plan goes by what the next 1 brings, which is "
        "usually less than the average, and by how sure that is."
    )
    table = Table("", ("Channel", "Each 1 spent brings", "Pays for itself", "In the plan"), rows, caption)
    ranked = _figure(
        plan,
        "returns",
        "Ranked by return",
        "A dot is the best estimate, and a line is its range. The average is on all of the spend, and the "
        "marginal is on the next 1. To the right of the dashed line, spend pays for itself.",
    )
    return Section("returns", "What each channel returns", "Returns", [table, ranked, _all_media_table(fit)])


def plan_section(plan: Plan) -> Section:
    plans = plan.alternatives
    today = sum(plan.today.values())
    longest = max(max(*each.spend.values(), *each.today.values()) for each in plans) or 1.0
    channels = sorted(plan.today, key=lambda name: -plan.today[name])

    def budget_of(each: Plan) -> str:
        return f"{amount(each.budget)} ({change(each.budget, today) if each.extra_spend else 'as today'})"

    stops = [
        Stop(
            budget_of(each),
            " ".join([advice.what_to_do(each), *advice.consequences(each)]),
            [
                Bar(
                    plan.fit.graph.label(name),
                    f"{amount(each.spend[name])} ({change(each.spend[name], each.today[name])})",
                    max(each.spend[name], 0) / longest,
                    max(each.today[name], 0) / longest,
                )
                for name in channels
            ],
        )
        for each in plans
    ]
    caption = (
        f"A bar is the planned spend, and the black mark is today's. Totals {extent(plan.horizon.window)}."
    )
    exhibits: list[Slider | Table] = [Slider("Total budget", stops, plans.index(plan), caption)]
    if not plan.keeps_today:
        exhibits.append(_gain_table(plan))
    if len(plans) > 1:
        exhibits.append(_other_budgets(plan))
    return Section("plan", "What to do" if plan.search else "The plan that was tried", "Plan", exhibits)


def _gain_table(plan: Plan) -> Table:
    columns = ("Budget", "Gain", f"{percentage(plan.level)} interval", "Net of spend", "Chance of net gain")
    row = (
        change(plan.budget, sum(plan.today.values())),
        *value_and_span(plan.gain),
        rounded(plan.net_gain).value,
        chance(plan.chance_of_net_gain),
    )
    caption = f"The plan is set against today's plan{if_money(plan.fit)}."
    return Table("What it gains", columns, [row], caption)


def _other_budgets(plan: Plan) -> Table:
    plans = plan.alternatives
    today = sum(plan.today.values())
    shown = {plans.index(plan), *np.linspace(0, len(plans) - 1, 5).round().astype(int).tolist()}
    rows = [
        (
            change(each.budget, today),
            rounded(each.gain).value,
            rounded(each.net_gain).value,
            "" if each.keeps_today else chance(each.chance_of_net_gain),
        )
        for each in (plans[position] for position in sorted(shown))
    ]
    caption = f"Each budget is split at its best, and set against today's plan{if_money(plan.fit)}."
    return Table("Other budgets", ("Budget", "Gain", "Net of spend", "Chance of net gain"), rows, caption)


def sources_section(plan: Plan) -> Section:
    figures = [
        _figure(
            plan,
            "contributions",
            "Over time",
            "The baseline is what would have come anyway. The gap above it is what the channels brought, and "
            "noise. The lower plot splits the channels' part.",
        ),
        _figure(
            plan,
            "shares",
            "Share of spend against share of effect",
            "A channel whose share of the effect is the larger returns more than the rest, on average.",
        ),
        _figure(
            plan,
            "curves",
            "What more or less spend would bring",
            "A curve that flattens shows diminishing returns. Beyond today's spend the line is dashed, and "
            "rests ever more on the curve's assumed form.",
        ),
    ]
    outcome = plan.fit.graph.label(plan.fit.graph.outcome or "")
    return Section("sources", f"What media did for {outcome}", "Effects", figures)


def trust_section(plan: Plan) -> Section:
    fit = plan.fit
    if (holdout := fit.holdout) is None:
        caption = (
            "The model has seen these periods, so a close fit proves little. For a fair test, fit with "
            f"{flag('holdout', 3)}. Long runs in the residuals point to something that the graph lacks."
        )
        figure = _figure(plan, "fitted", "How closely the model follows the past", caption)
    else:
        caption = (
            f"The model predicted the last {counted(holdout.folds * holdout.horizon, period_noun(fit))} from "
            f"what came before, and was off by {holdout.error:.1%}. A naive forecast was off by "
            f"{holdout.naive_error:.1%}. A small error does not prove that the returns are right."
        )
        figure = _figure(plan, "holdout", "How well it predicts periods that it has not seen", caption)
    rows = [(fit.graph.label(name), _grounds(fit, name)) for name in fit.roas]
    caption = "The prior is what the model assumed before it saw your data."
    return Section(
        "trust",
        "How far to trust this",
        "Trust",
        [figure, Table("What each return rests on", (), rows, caption)],
    )


def _verdict(fit: Fit, channel: str) -> str:
    share = np.mean(fit.return_draws[channel].average > 1)
    return next(words for least, words in _VERDICTS.items() if share >= least)


def _grounds(fit: Fit, channel: str) -> str:
    each = fit.roas[channel]
    if not fit.return_draws[channel].is_identified:
        return "Not identified. Something that is not measured may drive both its spend and the outcome."
    source = (
        "your data and experiments"
        if any(test.channel == channel for test in fit.experiments)
        else "your data"
    )
    source = "your experiments" if each.status == "calibrated" else source
    grounds = f"{source.capitalize()} remove about {each.from_data:.0%} of the prior's uncertainty."
    remarks = {
        VAGUE: " Treat it as an assumption.",
        CONFLICT: " The data conflict with that prior.",
        DOUBT: " They disagree.",
    }
    return grounds + remarks.get(caveats(fit).get(channel, ""), "")


def _figure(plan: Plan, kind: str, title: str, caption: str) -> Figure:
    def draw() -> "Plot":
        from causal_dag.reporting.media.plan_plots import plot_planned_curves
        from causal_dag.reporting.media.plot import PLOTS

        if kind == "curves":
            return plot_planned_curves(plan)
        return PLOTS[kind](plan.fit, plan.fit.whole_table)

    return plot_figure(title, draw, caption)
