"""A fit as people and programs read it."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from causal_dag.core.words import counted, listing, percentage
from causal_dag.media.curves import NEARLY_ALL
from causal_dag.media.fitted_graph import with_fitted_lags
from causal_dag.media.planning.result import Plan
from causal_dag.media.result import Fit
from causal_dag.media.rows import Window
from causal_dag.reporting.experiments import tables as experiments
from causal_dag.reporting.media import advice, briefing, returns
from causal_dag.reporting.media.checks import checks_table
from causal_dag.reporting.media.phrases import extent, period_noun, with_labels
from causal_dag.reporting.phrases import METHOD_TITLE, controls_text
from causal_dag.reporting.render.report import Report, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_SCALES = {
    "level": "the level, so effects add up",
    "log": "the logarithm, so effects multiply",
    "between": "between the level and the logarithm",
}
ASSUMPTIONS = (
    "The graph is right. It decides what is controlled for, and a confounder that it lacks biases the "
    "returns.",
    "Effects add up on the outcome's scale. Each channel acts along one curve, whatever the others do. Its "
    "effect may follow a steady trend and the season, but cannot change suddenly.",
    "The curves reach to zero spend. The average return compares with no spend, and only a curve's form says "
    "what that would give for a channel that was never off.",
    "The priors are reasonable. Where the table says little, a return leans on them and on the other "
    "channels.",
)


def report(fit: Fit) -> Report:
    tables = [
        *returns.tables(fit),
        experiments.table(fit),
        _carry_over(fit),
        checks_table(fit.checks, fit.graph),
        _method(fit),
    ]
    notes = [*_open_paths(fit), *with_labels(fit.coded_notes, fit.graph)]
    return Report(" ".join(returns.headline(fit)), tables, notes, [returns.figure(fit)])


def page(fit: Fit) -> Report:
    from causal_dag.reporting.graphs.figure import graph_figure

    plan = Plan.by_default(fit)
    printed = report(fit)
    sections = (
        briefing.returns_section,
        briefing.plan_section,
        briefing.sources_section,
        briefing.trust_section,
    )
    opening = [
        *briefing.opening(fit),
        advice.what_to_do(plan),
        *advice.consequences(plan),
        *advice.omissions(plan),
        f"The figures are totals {extent(plan.horizon.window)}.",
        *briefing.doubts(fit),
    ]
    return replace(
        printed,
        headline=" ".join(opening),
        sections=[section(plan) for section in sections],
        evidence=printed.headline,
        figures=(),
        notes=list(dict.fromkeys([*printed.notes, *with_labels(plan.coded_notes, fit.graph)])),
        graph=graph_figure(with_fitted_lags(fit)),
        assumptions=ASSUMPTIONS,
        seed=fit.seed,
    )


def plot(fit: Fit, kind: str = "returns", window: Window | None = None) -> "Plot":
    from causal_dag.reporting.media.plot import PLOTS

    return PLOTS[kind](fit, window or fit.whole_table)


def fields(fit: Fit) -> dict[str, Any]:
    return {
        **returns.return_fields(fit),
        "experiments": experiments.fields(fit),
        "carry_over": {
            channel: {node: asdict(each) for node, each in by_node.items()}
            for channel, by_node in fit.carry_over().items()
        },
        "scale": asdict(fit.scale),
        "checks": {name: {"passed": each.passed, **each.figures} for name, each in fit.checks.items()},
        "n": fit.model.table.dataset.rows,
        "draws": fit.draws,
        "seed": fit.seed,
        "notes": fit.notes,
    }


def _carry_over(fit: Fit) -> Table:
    label = fit.graph.label
    rows = [
        (
            label(channel) if node == fit.graph.outcome else f"{label(channel)}, on {label(node)}",
            f"{each.at_once.value:.0%}",
            "{:.0%} to {:.0%}".format(*each.at_once.interval),
            f"{each.duration.value:.0f}",
            "{:.0f} to {:.0f}".format(*each.duration.interval),
            f"lags 0 to {each.max_lag}" if each.max_lag else "lag 0",
        )
        for channel, by_node in fit.carry_over().items()
        for node, each in by_node.items()
    ]
    periods = f"{period_noun(fit).capitalize()}s"
    ends = f"{percentage(fit.level)} interval"
    columns = ("Channel", "Acts at once", ends, f"{periods} until {NEARLY_ALL:.0%}", ends, "Window")
    caption = "The share of a period's spend that acts in that period, and how long nearly all of it takes."
    return Table("Carry-over", columns, rows, caption)


def _method(fit: Fit) -> Table:
    rows = []
    for each in (equation.specification for equation in reversed(fit.model.equations)):
        controls = f", season, {controls_text(each.controls, 30)}" if each.controls else " and season"
        causes = listing(each.causes) if each.causes else "no channel"
        rows.append((f"Equation of {each.outcome}", f"on {causes}; adjusted for trend{controls}"))
    units, periods = fit.model.grid.shape
    size = f", in {counted(periods, 'period')} and {units:,} units" if units > 1 else ""
    scale = fit.scale
    sureness = f" (a chance of {scale.chances[scale.name]:.0%})" if scale.chances["level"] < 1 else ""
    rows.append(("Scale", _SCALES[scale.name] + sureness))
    explained = fit.checks["misfit"].figures["r_squared"]
    rows.append(("Explained", f"{explained:z.0%} of the outcome's variation over time"))
    rows.append(("Rows", f"{fit.model.table.dataset.rows:,}{size}"))
    rows.append(("Draws", f"{fit.draws:,}"))
    return Table("", (), rows, page_title=METHOD_TITLE)


def _open_paths(fit: Fit) -> Iterator[str]:
    for name, each in fit.roas.items():
        if each.status == "not identified":
            path = (
                f"the path {each.open_path} stays open" if each.open_path else "no set of controls is valid"
            )
            label = fit.graph.label(name)
            yield f"For {label}, {path}. Its figures in the JSON and in Python are only an association."
