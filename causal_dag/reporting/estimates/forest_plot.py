"""Forest plots: of several treatments' effects, or of one's on several outcomes or for several arms."""

from dataclasses import dataclass
from math import isfinite, nan
from textwrap import fill

from matplotlib.axes import Axes

from causal_dag.core.words import listing, number, percentage
from causal_dag.estimators.channels import EachEstimate
from causal_dag.estimators.effects import Effects
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.reporting.estimates.phrases import status
from causal_dag.reporting.phrases import span
from causal_dag.reporting.render.plots import COLOURS, GUIDE, Plot, themed_plot, zero_line

_STYLES = {"total": (COLOURS[1], "o"), "direct": (COLOURS[2], "s"), "indirect": (COLOURS[3], "D")}
_NAIVE = "naive (no controls)"
_BETWEEN_PARTS = 0.65
_LABEL_WIDTH = 28


@dataclass(frozen=True)
class _Row:
    y: float
    label: str
    kind: str
    effect: IntervalEstimate | None
    naive: float = nan
    status: str = ""  # Shown in place of a missing effect.


def channels_plot(result: EachEstimate) -> Plot:
    rows = []
    y = 0.0
    for name, channel in result.each.items():
        naive = channel.estimate.naive if channel.estimate else nan
        rows.append(_Row(y, result.graph.label(name), result.effect, channel.effect, naive, status(channel)))
        for kind, part in channel.split.items():
            y += _BETWEEN_PARTS
            rows.append(_Row(y, kind, kind, part))
        y += 1
    scale = f"Change in {result.graph.label(result.outcome)} per extra unit"
    title = f"Effects with {percentage(result.level)} intervals, each with its own controls"
    return _forest(rows, scale, title)


def effects_plot(result: Effects) -> Plot:
    plan = next(iter(result.each.values())).plan
    graph = plan.graph
    rows = [
        _Row(y, graph.label(label), plan.question.effect, fit.effect, fit.naive)
        for y, (label, fit) in enumerate(result.labelled.items())
    ]
    scale = f"Effect of {listing(map(graph.label, plan.question.treatment_names))}"
    if not result.has_several_outcomes:
        scale += f" on {graph.label(plan.question.outcome)}"
    return _forest(rows, scale, f"Effects with {percentage(result.level)} intervals")


def _forest(rows: list[_Row], scale: str, title: str) -> Plot:
    end = rows[-1].y + 1
    with themed_plot(8.5, 1.5 + 0.42 * end) as figure:
        axes = figure.subplots()
        zero_line(axes, vertical=True)
        _fix_range(axes, rows)
        for row in rows:
            _draw_naive(axes, row)
        for row in rows:
            _draw_effect(axes, row)
        axes.set_yticks([row.y for row in rows], [fill(row.label, _LABEL_WIDTH) for row in rows])
        for label, row in zip(axes.get_yticklabels(), rows, strict=True):
            if row.kind == rows[0].kind:
                label.set(fontweight="bold")
            else:
                label.set(color=GUIDE, fontsize=9)
        axes.set_ylim(end - 0.4, -0.6)
        axes.grid(axis="y", visible=False)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.set_xlabel(fill(scale, 70))
        axes.set_title(title)
        handles = {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        if shown := [label for label in (*_STYLES, _NAIVE) if label in handles]:
            figure.legend([handles[label] for label in shown], shown, loc="outside lower center", ncols=4)
    return figure


def _fix_range(axes: Axes, rows: list[_Row]) -> None:
    """Room for zero and every finite figure. A naive one gets none if it would squeeze the rest."""
    shown = [0.0]
    for row in rows:
        if row.effect:
            shown += filter(isfinite, (row.effect.value, *row.effect.interval))
    left = min(shown)
    right = max(shown)
    shown += [row.naive for row in rows if 2 * left - right < row.naive < 2 * right - left]
    axes.update_datalim([(x, 0) for x in shown])
    axes.margins(x=0.1)
    axes.autoscale_view()
    axes.set_xlim(axes.get_xlim())


def _draw_naive(axes: Axes, row: _Row) -> None:
    left, right = axes.get_xlim()
    text = f"naive {number(row.naive, 3)}"
    if row.naive > right:
        axes.text(right, row.y - 0.12, f"{text} →", ha="right", color=COLOURS[0], fontsize=8)
    elif row.naive < left:
        axes.text(left, row.y - 0.12, f"← {text}", ha="left", color=COLOURS[0], fontsize=8)
    elif isfinite(row.naive):
        axes.plot(row.naive, row.y, "x", color=COLOURS[0], label=_NAIVE, zorder=3)


def _draw_effect(axes: Axes, row: _Row) -> None:
    if row.effect is None:
        _write_beside(axes, row.y, row.status, GUIDE)
        return
    colour, marker = _STYLES[row.kind.rpartition("_")[2]]  # A natural direct effect is drawn as direct.
    left, right = axes.get_xlim()
    low, high = row.effect.interval
    is_bounded = isfinite(high - low)
    axes.plot(row.effect.value, row.y, marker, color=colour, label=row.kind.replace("_", " "), zorder=4)
    line = "-" if is_bounded else ":"
    axes.plot([max(low, left), min(high, right)], [row.y, row.y], line, color=colour, linewidth=2)
    ends = span(low, high, 3) if is_bounded else "unbounded"
    _write_beside(axes, row.y, f"{number(row.effect.value, 3)}  ({ends})", "black")


def _write_beside(axes: Axes, y: float, text: str, colour: str) -> None:
    axes.text(1.02, y, text, transform=axes.get_yaxis_transform(), va="center", color=colour, fontsize=9)
