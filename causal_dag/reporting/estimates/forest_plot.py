"""Forest plots: of several treatments' effects, or of one's on several outcomes or for several arms."""

from dataclasses import dataclass
from math import isfinite, nan
from textwrap import fill

from matplotlib.axes import Axes

from causal_dag.core.words import listing, percentage
from causal_dag.estimators.channels import EachEstimate
from causal_dag.estimators.effects import Effects
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.reporting.digits import rounded, significant
from causal_dag.reporting.estimates.phrases import status
from causal_dag.reporting.render.diagram.shapes import wrapped
from causal_dag.reporting.render.plots import COLOURS, GUIDE, SMALL_POINTS, Plot, themed_plot, zero_line

_STYLES = {"total": (COLOURS[1], "o"), "direct": (COLOURS[2], "s"), "indirect": (COLOURS[3], "D")}
_NAIVE = "naive (no controls)"
_BETWEEN_PARTS = 0.8
_LABEL_WIDTH = 28
_BACKING = {"color": "white", "pad": 0}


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
    return _forest(rows, scale, result.level)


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
    return _forest(rows, scale, result.level)


def _forest(rows: list[_Row], scale: str, level: float) -> Plot:
    title = f"Effects with {percentage(level)} intervals"
    end = rows[-1].y + 1
    with themed_plot(8, 1.5 + 0.6 * end) as figure:
        axes = figure.subplots()
        zero_line(axes, vertical=True)
        _fix_range(axes, rows)
        for row in rows:
            _draw_naive(axes, row)
        for row in rows:
            _draw_effect(axes, row)
        axes.set_yticks(
            [row.y for row in rows], ["\n".join(wrapped(row.label, _LABEL_WIDTH)) for row in rows]
        )
        for label, row in zip(axes.get_yticklabels(), rows, strict=True):
            if row.kind == rows[0].kind:
                label.set(fontweight="bold")
            else:
                label.set(color=GUIDE, fontsize=SMALL_POINTS)
        axes.set_ylim(end - 0.5, -0.7)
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
    text = f"naive {significant(row.naive, 2)}"
    if row.naive > right:
        axes.text(right, row.y + 0.33, f"{text} →", ha="right", color=COLOURS[0], fontsize=SMALL_POINTS)
    elif row.naive < left:
        axes.text(left, row.y + 0.33, f"← {text}", ha="left", color=COLOURS[0], fontsize=SMALL_POINTS)
    elif isfinite(row.naive):
        axes.plot(row.naive, row.y, "x", color=COLOURS[0], label=_NAIVE, zorder=3)


def _draw_effect(axes: Axes, row: _Row) -> None:
    if row.effect is None:
        beside = axes.get_yaxis_transform()
        axes.text(0.02, row.y, row.status, transform=beside, va="center", color=GUIDE, bbox=_BACKING)
        return
    colour, marker = _STYLES[row.kind.rpartition("_")[2]]  # A natural direct effect is drawn as direct.
    left, right = axes.get_xlim()
    low, high = row.effect.interval
    is_bounded = isfinite(high - low)
    axes.plot(row.effect.value, row.y, marker, color=colour, label=row.kind.replace("_", " "), zorder=4)
    line = "-" if is_bounded else ":"
    axes.plot([max(low, left), min(high, right)], [row.y, row.y], line, color=colour, linewidth=2)
    shown = rounded(row.effect)
    _write_above(axes, row, str(shown) if is_bounded else f"{shown.value} (unbounded)")


def _write_above(axes: Axes, row: _Row, text: str) -> None:
    """Near an edge of the plot, the text runs inwards from the interval's outer end."""
    assert row.effect is not None
    left, right = axes.get_xlim()
    low, high = row.effect.interval
    x = row.effect.value
    align = "center"
    if x < left + (right - left) / 3:
        x = max(low, left)
        align = "left"
    elif x > right - (right - left) / 3:
        x = min(high, right)
        align = "right"
    axes.annotate(
        text, (x, row.y), (0, 7), textcoords="offset points", ha=align, fontsize=SMALL_POINTS, bbox=_BACKING
    )
