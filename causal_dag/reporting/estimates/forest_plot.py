"""Forest plots: of several treatments' effects, or of one's on several outcomes or for several arms."""

from math import isfinite
from textwrap import fill
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from causal_dag.core.words import listing, number
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.reporting.render.plots import COLOURS, GUIDE, Plot, themed_plot

if TYPE_CHECKING:
    from causal_dag.estimators.channels import EachEstimate
    from causal_dag.estimators.several import Effects

_LOOKS = {"total": (COLOURS[1], "o"), "direct": (COLOURS[2], "s"), "indirect": (COLOURS[3], "D")}
_BETWEEN_PARTS = 0.65
_LABEL_WIDTH = 28
_Row = tuple[float, str, str, IntervalEstimate | None]  # Its place, label, kind and figures.


def channels_plot(result: "EachEstimate") -> Plot:
    rows: list[_Row] = []
    naive = []
    lacking = []
    place = 0.0
    for channel in result.each.values():
        rows.append((place, result.graph.label(channel.name), result.effect, channel.effect))
        if channel.estimate:
            naive.append((place, channel.estimate.naive))
        else:
            lacking.append((place, channel.status))
        for kind, part in channel.split.items():
            place += _BETWEEN_PARTS
            rows.append((place, kind, kind, part))
        place += 1
    scale = f"Change in {result.graph.label(result.outcome)} per extra unit"
    return _forest(rows, naive, lacking, scale, "Effects with 95% intervals, each with its own controls")


def effects_plot(result: "Effects") -> Plot:
    fits = list(result.labelled.items())
    graph = fits[0][1].plan.graph
    question = fits[0][1].plan.question
    rows: list[_Row] = [
        (place, graph.label(label), question.effect, IntervalEstimate(fit.value, fit.std_error, fit.interval))
        for place, (label, fit) in enumerate(fits)
    ]
    naive = [(float(place), fit.naive) for place, (_, fit) in enumerate(fits)]
    scale = f"Effect of {listing(map(graph.label, question.treatment_names))}"
    if len({outcome for _, outcome in result.each}) == 1:
        scale += f" on {graph.label(question.outcome)}"
    return _forest(rows, naive, [], scale, "Effects with 95% intervals")


def _forest(
    rows: list[_Row],
    naive: list[tuple[float, float]],
    lacking: list[tuple[float, str]],
    scale: str,
    title: str,
) -> Plot:
    end = rows[-1][0] + 1
    main = rows[0][2]
    with themed_plot(8.5, 1.5 + 0.42 * end) as figure:
        axes = figure.subplots()
        for place, status in lacking:
            _beside(axes, place, status, GUIDE)
        axes.axvline(0, color=GUIDE, linewidth=0.8)
        _draw_effects(axes, [(place, kind, part) for place, _, kind, part in rows if part], naive)
        axes.set_yticks([row[0] for row in rows], [fill(row[1], _LABEL_WIDTH) for row in rows])
        for label, (_, _, kind, _) in zip(axes.get_yticklabels(), rows, strict=True):
            label.set(fontweight="bold") if kind == main else label.set(color=GUIDE, fontsize=9)
        axes.set_ylim(end - 0.4, -0.6)
        axes.grid(axis="y", visible=False)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.set_xlabel(fill(scale, 70))
        axes.set_title(title)
        handles, labels = axes.get_legend_handles_labels()
        if named := dict(zip(labels, handles, strict=True)):
            order = sorted(named, key=lambda label: [*_LOOKS, label].index(label))
            figure.legend([named[label] for label in order], order, loc="outside lower center", ncols=4)
    return figure


def _draw_effects(
    axes: Axes, rows: list[tuple[float, str, IntervalEstimate]], naive: list[tuple[float, float]]
) -> None:
    for place, kind, part in rows:
        colour, marker = _LOOKS[kind]
        axes.plot(part.value, place, marker, color=colour, label=kind, zorder=4)
        axes.update_datalim([(end, place) for end in part.interval if isfinite(end)])
    axes.update_datalim([(0, 0)])
    left, right = axes.dataLim.intervalx
    # A naive figure far from the rest would squeeze them, so it stays at the edge.
    axes.update_datalim(
        [(x, place) for place, x in naive if 2 * left - right < x < 2 * right - left] or [(0, 0)]
    )
    axes.margins(x=0.1)
    axes.autoscale_view()
    left, right = axes.set_xlim(axes.get_xlim())  # An unbounded interval runs to the edges.
    for place, value in naive:
        if left <= value <= right:
            axes.plot(value, place, "x", color=COLOURS[0], label="naive (no controls)", zorder=3)
        elif isfinite(value):
            text, side = (
                (f"naive {number(value, 3)} →", "right")
                if value > right
                else (f"← naive {number(value, 3)}", "left")
            )
            axes.text(min(max(value, left), right), place - 0.12, text, ha=side, color=COLOURS[0], fontsize=8)
    for place, kind, part in rows:
        low, high = part.interval
        is_bounded = isfinite(high - low)
        line = "-" if is_bounded else ":"
        axes.plot(
            [max(low, left), min(high, right)], [place, place], line, color=_LOOKS[kind][0], linewidth=2
        )
        ends = f"{number(low, 3)} to {number(high, 3)}" if is_bounded else "unbounded"
        _beside(axes, place, f"{number(part.value, 3)}  ({ends})", "black")


def _beside(axes: Axes, place: float, text: str, colour: str) -> None:
    axes.text(1.02, place, text, transform=axes.get_yaxis_transform(), va="center", color=colour, fontsize=9)
