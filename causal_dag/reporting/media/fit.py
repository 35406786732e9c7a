"""A fit as people and programs read it."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from causal_dag.core.words import Cell, counted, listing, number, percentage
from causal_dag.media.result import Fit
from causal_dag.media.returns import PosteriorEstimate, is_mediated
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.phrases import METHOD_TITLE, controls_text, interval_columns, span, with_interval
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Report, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_MOSTLY_PRIOR = 0.5
_ASSUMPTIONS = (
    "The graph is right. It decides what is controlled for, and a confounder that it lacks biases the "
    "returns.",
    "Effects add up. Each channel adds to the outcome along one curve, which does not change over time or "
    "with the other channels.",
    "The curves reach to zero spend. The average return compares with no spend, and only a curve's form says "
    "what that would give for a channel that was never off.",
    "The priors are reasonable. Where the table says little, a return leans on them and on the other "
    "channels.",
)


def report(fit: Fit) -> Report:
    figure = plot_figure(
        "Each channel's return", lambda: plot(fit), "A dot is a median, and a line is its credible interval."
    )
    tables = [_returns(fit), _mediated(fit), _joint(fit), _method(fit)]
    return Report(" ".join(_headline(fit)), tables, [*_open_paths(fit), *fit.notes], [figure])


def page(fit: Fit) -> Report:
    return replace(report(fit), graph=graph_figure(fit.graph), assumptions=_ASSUMPTIONS, seed=fit.seed)


def plot(fit: Fit) -> "Plot":
    from causal_dag.reporting.media.plot import plot_returns

    return plot_returns(fit)


def fields(fit: Fit) -> dict[str, Any]:
    return {
        "outcome": fit.graph.outcome,
        "roas": {channel: asdict(each) for channel, each in fit.roas.items()},
        "joint_roas": [{"channels": group, **asdict(each)} for group, each in fit.joint_roas.items()],
        "level": fit.level,
        "n": fit.model.table.dataset.rows,
        "draws": fit.draws,
        "seed": fit.seed,
        "notes": fit.notes,
    }


def _headline(fit: Fit) -> Iterator[str]:
    label = fit.graph.label
    known = {name: each for name, each in fit.roas.items() if each.status == "identified"}
    informed = [name for name, each in known.items() if each.from_data >= _MOSTLY_PRIOR]
    if informed:
        best = max(informed, key=lambda name: known[name].average.value)
        outcome = fit.graph.outcome or ""
        money = label(outcome) if fit.graph.details(outcome).value is None else "value"
        rank = ", the most of any channel that the table informs" if len(informed) > 1 else ""
        brings = with_interval(known[best].average, fit.level)
        yield f"Each unit spent on {label(best)} brings {brings} in {money}{rank}."
    if vague := [label(name) for name in known if name not in informed]:
        yield f"The table says little about {listing(vague)}, where the answer is mostly prior."
    if others := [label(name) for name in fit.roas if name not in known]:
        yield f"The return of {listing(others)} is not identified."


def _cells(estimate: PosteriorEstimate) -> tuple[str, str]:
    return number(estimate.value, 3), span(*estimate.interval, 3)


def _returns(fit: Fit) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for name, each in fit.roas.items():
        if each.status == "identified":
            figures = (*_cells(each.average), *_cells(each.marginal), f"{each.from_data:.0%}")
        else:
            figures = ("n/a", "", "n/a", "", "")
        rows.append((fit.graph.label(name), each.spend, *figures))
    ends = f"{percentage(fit.level)} interval"
    columns = ("Channel", "Spend", "Average ROAS", ends, "Marginal ROAS", ends, "From data")
    caption = "The average is the return on all spend, and the marginal is the return on 1% more."
    return Table("", columns, rows, caption, page_title="Returns")


def _mediated(fit: Fit) -> Table:
    rows = [
        (fit.graph.label(name), *_cells(each.direct), *_cells(each.indirect))
        for name, each in fit.roas.items()
        if is_mediated(fit.model, name)
    ]
    ends = f"{percentage(fit.level)} interval"
    return Table("Average ROAS, by route", ("Channel", "Direct", ends, "Indirect", ends), rows)


def _joint(fit: Fit) -> Table:
    rows = [
        (listing(map(fit.graph.label, group)), *(number(x, 3) for x in (each.value, *each.interval)))
        for group, each in fit.joint_roas.items()
    ]
    columns = ("Channels", "Joint average ROAS", *interval_columns(fit.level))
    return Table("Channels that the table can hardly tell apart", columns, rows)


def _method(fit: Fit) -> Table:
    rows = [
        (
            f"Equation of {each.outcome}",
            f"on {listing(each.causes)}; adjusted for trend, season, {controls_text(each.controls, 30)}"
            if each.controls
            else f"on {listing(each.causes)}; adjusted for trend and season",
        )
        for each in (equation.specification for equation in reversed(fit.model.equations))
    ]
    units, periods = fit.model.grid.shape
    extent = f", in {counted(periods, 'period')} and {units:,} units" if units > 1 else ""
    least = min(each.effective_draws for each in fit.roas.values())
    rows.append(("Rows", f"{fit.model.table.dataset.rows:,}{extent}"))
    rows.append(("Draws", f"{fit.draws:,}, worth at least {round(least, -1):,.0f} independent ones"))
    return Table("", (), rows, page_title=METHOD_TITLE)


def _open_paths(fit: Fit) -> Iterator[str]:
    for name, each in fit.roas.items():
        if each.status != "identified":
            path = (
                f"the path {each.open_path} stays open" if each.open_path else "no set of controls is valid"
            )
            yield f"For {name}, {path}. Its figures in the JSON and in Python are only an association."
