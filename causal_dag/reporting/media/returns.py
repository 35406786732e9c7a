"""Channels' returns as people and programs read them: a whole fit's, or those of some periods and units."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from causal_dag.core.words import Cell, listing, percentage
from causal_dag.media.result import Fit
from causal_dag.media.returns import is_clearly_best, is_mediated
from causal_dag.media.window_returns import Returns
from causal_dag.reporting.experiments import tables as experiments
from causal_dag.reporting.media.phrases import CONFLICT, VAGUE, caveats, extent, money, value_and_span
from causal_dag.reporting.phrases import with_interval
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Figure, Report, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot


def report(result: Returns) -> Report:
    opening = f"These are the returns on what was spent {extent(result)}."
    return Report(" ".join([opening, *headline(result)]), tables(result), result.notes, [figure(result)])


def plot(result: Fit | Returns) -> "Plot":
    from causal_dag.reporting.media.plot import plot_returns

    return plot_returns(result)


def fields(result: Returns) -> dict[str, Any]:
    window = {"start": result.start, "end": result.end, "units": result.units}
    return {**return_fields(result), **window, "notes": result.notes}


def return_fields(result: Fit | Returns) -> dict[str, Any]:
    return {
        "outcome": result.graph.outcome,
        "roas": {channel: asdict(each) for channel, each in result.roas.items()},
        "joint_roas": [{"channels": group, **asdict(each)} for group, each in result.joint_roas.items()],
        "level": result.level,
    }


def figure(result: Fit | Returns) -> Figure:
    caption = "A dot is a median, and a line is its credible interval."
    return plot_figure("Each channel's return", lambda: plot(result), caption)


def headline(result: Fit | Returns) -> Iterator[str]:
    label = result.graph.label
    identified = {name: each for name, each in result.roas.items() if each.status != "not identified"}
    known = {name: each for name, each in identified.items() if not math.isnan(each.average.value)}
    doubts = caveats(result)
    informed = {name: result.return_draws[name] for name in known if name not in doubts}
    # The median of an interval that takes in zero is no finding.
    clear = [name for name in informed if math.prod(known[name].average.interval) > 0]
    if informed and not clear:
        yield f"The table cannot tell the return of {listing(map(label, informed))} from zero."
    if clear:
        best = max(clear, key=lambda name: known[name].average.value)
        among = "any channel" if len(informed) == len(result.roas) else "the channels that the table informs"
        rank = f", the most of {among}" if len(informed) > 1 and is_clearly_best(best, informed) else ""
        brings = with_interval(known[best].average, result.level)
        yield f"Each unit spent on {label(best)} brings {brings} in {money(result)}{rank}."
    if torn := [label(name) for name in known if doubts.get(name) == CONFLICT]:
        yield f"The table conflicts with the declared prior of {listing(torn)}."
    if vague := [label(name) for name in known if doubts.get(name) == VAGUE]:
        yield f"The table says little about {listing(vague)}, where the answer is mostly prior."
    for group, joint in result.joint_roas.items():
        together = with_interval(joint, result.level)
        yield f"It is hard to tell {listing(map(label, group))} apart, but together they return {together}."
    yield from experiments.headline(result)
    if idle := [label(name) for name in identified if name not in known]:
        yield f"Nothing was spent on {listing(idle)}."
    if others := [label(name) for name in result.roas if name not in identified]:
        yield f"The return of {listing(others)} is not identified."


def tables(result: Fit | Returns) -> list[Table]:
    label = result.graph.label
    ends = f"{percentage(result.level)} interval"
    returns: list[tuple[Cell, ...]] = []
    routes = []
    for name, each in result.roas.items():
        if each.status == "not identified" or math.isnan(each.average.value):
            returns.append((label(name), each.spend, "n/a", "", "n/a", "", ""))
            continue
        figures = (*value_and_span(each.average), *value_and_span(each.marginal), f"{each.from_data:.0%}")
        returns.append((label(name), each.spend, *figures))
        if is_mediated(result.model, name):
            routes.append((label(name), *value_and_span(each.direct), *value_and_span(each.indirect)))
    joint = [(listing(map(label, group)), *value_and_span(each)) for group, each in result.joint_roas.items()]
    columns: tuple[str, ...] = ("Channel", "Spend", "Average ROAS", ends, "Marginal ROAS", ends, "From data")
    caption = "The average is the return on all spend, and the marginal is the return on 1% more."
    if all(math.isnan(each.from_data) for each in result.roas.values()):  # A part of the table has none.
        columns = columns[:-1]
        returns = [row[:-1] for row in returns]
    return [
        Table("", columns, returns, caption, page_title="Returns"),
        Table("Average ROAS, by route", ("Channel", "Direct", ends, "Indirect", ends), routes),
        Table(
            "Channels that the table can hardly tell apart", ("Channels", "Joint average ROAS", ends), joint
        ),
    ]
