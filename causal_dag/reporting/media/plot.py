"""A fit's pictures: the ranked returns, the response curves, the contributions and the held-out periods."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import EngFormatter, MaxNLocator
from numpy.typing import NDArray

from causal_dag.core.words import percentage, printable
from causal_dag.fitting.equation import only_column
from causal_dag.media.result import Fit
from causal_dag.media.window_returns import Returns
from causal_dag.numerics.arrays import Floats, Integers, sum_by
from causal_dag.reporting.render.plots import COLOURS, GUIDE, MARKERS, Plot, band, themed_plot, zero_line

_MOST_COLUMNS = 4
_NAMED_CHANNELS = len(COLOURS) - 1  # The last colour, black, is the outcome's.
_OTHERS = "#B0B0B0"


def plot_returns(fit: Fit | Returns) -> Plot:
    identified = {name: each for name, each in fit.roas.items() if each.status == "identified"}
    known = {name: each for name, each in identified.items() if not math.isnan(each.average.value)}
    ranked = sorted(known, key=lambda name: known[name].average.value)
    with themed_plot(8, 1.6 + 0.5 * len(ranked)) as figure:
        axes = figure.subplots()
        for style, (kind, offset) in enumerate((("average", 0.14), ("marginal", -0.14))):
            estimates = [getattr(known[name], kind) for name in ranked]
            heights = [position + offset for position in range(len(ranked))]
            colour = COLOURS[1 - style]
            axes.hlines(heights, *np.reshape([each.interval for each in estimates], (-1, 2)).T, color=colour)
            medians = [each.value for each in estimates]
            axes.plot(medians, heights, MARKERS[style], color=colour, label=f"{kind.capitalize()} ROAS")
        zero_line(axes, vertical=True)
        # An outcome with no value may not be money.
        if fit.graph.details(fit.graph.outcome or "").value is not None:
            axes.axvline(1, color=GUIDE, linestyle="--", label="Break-even")
        axes.set_yticks(range(len(ranked)), [printable(fit.graph.label(name)) for name in ranked])
        axes.set_ylim(-0.6, len(ranked) - 0.4)
        axes.grid(axis="y", visible=False)
        axes.set_title(f"Return per unit spent, with {percentage(fit.level)} intervals")
        figure.legend(loc="outside lower center", ncols=3)
    return figure


def plot_curves(fit: Fit) -> Plot:
    curves = fit.response_curves()
    channels = list(curves.index.unique("channel"))
    rows = math.ceil(len(channels) / _MOST_COLUMNS)
    columns = math.ceil(len(channels) / rows)
    outcome = fit.graph.outcome or ""
    gained = _label(fit, outcome) if fit.graph.details(outcome).value is None else "value"
    with themed_plot(max(2.6 * columns, 7), 1.2 + 2.3 * rows) as figure:
        for position, channel in enumerate(channels, 1):
            axes = figure.add_subplot(rows, columns, position)
            curve = curves.loc[channel]
            below = curve[curve.index <= 1]
            above = curve[curve.index >= 1]
            band(axes, curve.spend, curve.low, curve.high, COLOURS[1], f"{percentage(fit.level)} interval")
            axes.plot(below.spend, below.value, color=COLOURS[1], label="Median")
            axes.plot(above.spend, above.value, "--", color=COLOURS[1])
            axes.plot(above.spend.iloc[0], above.value.iloc[0], "o", color=COLOURS[0], label="Today's spend")
            zero_line(axes)
            axes.set_title(_label(fit, channel))
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_locator(MaxNLocator(4))
                axis.set_major_formatter(_Amounts(sep=""))
            if position + columns > len(channels):
                axes.set_xlabel("Spend over the table")
            if (position - 1) % columns == 0:
                axes.set_ylabel(f"Gain in {gained}")
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def plot_contributions(fit: Fit) -> Plot:
    frame = fit.contributions()
    every_row = np.arange(len(frame))
    times, sums = _by_period(fit, every_row, frame.to_numpy().T)
    baseline, *parts = sums
    largest = np.argsort([-np.abs(part).sum() for part in parts], kind="stable")
    labels = [_label(fit, frame.columns[1 + position]) for position in largest]
    layers = np.array(parts)[largest]
    if len(layers) > _NAMED_CHANNELS + 1:
        labels[_NAMED_CHANNELS:] = [f"{len(layers) - _NAMED_CHANNELS} others"]
        layers = np.vstack([layers[:_NAMED_CHANNELS], layers[_NAMED_CHANNELS:].sum(axis=0)])
    colours = [*COLOURS[:_NAMED_CHANNELS], _OTHERS]
    outcome = _label(fit, fit.graph.outcome or "")
    with themed_plot(9, 6) as figure:
        upper, lower = figure.subplots(2, sharex=True)
        upper.plot(times, sums.sum(axis=0), color=COLOURS[-1], linewidth=1, label="As it was")
        upper.plot(times, baseline, "--", color=GUIDE, linewidth=1, label="Baseline")
        upper.set_title(f"The outcome, {outcome}")
        upper.legend(loc="upper left", bbox_to_anchor=(1, 1))
        # Harm is stacked downwards, so that it hides no gain.
        areas = lower.stackplot(times, layers.clip(min=0), colors=colours, linewidth=0)
        lower.stackplot(times, layers.clip(max=0), colors=colours, linewidth=0)
        lower.set_title("What each channel brought")
        lower.legend(areas[::-1], labels[::-1], loc="upper left", bbox_to_anchor=(1, 1))
        _over_time(lower, fit)
        upper.yaxis.set_major_formatter(_Amounts(sep=""))
        upper.margins(x=0)
    return figure


def plot_holdout(fit: Fit) -> Plot:
    holdout = fit.holdout
    assert holdout is not None
    dataset = fit.model.table.dataset
    period = fit.model.grid.period
    shown = np.flatnonzero(period >= period.max() - 2 * holdout.folds * holdout.horizon)
    past, (outcome,) = _by_period(
        fit, shown, only_column(fit.model.table, fit.graph.outcome or "")[None, shown]
    )
    figures = np.array([holdout.value, holdout.low, holdout.high, holdout.naive])
    times, (value, low, high, naive) = _by_period(fit, holdout.rows, figures)
    with themed_plot(9, 4) as figure:
        axes = figure.subplots()
        axes.plot(past, outcome, color=COLOURS[-1], linewidth=1, label=_label(fit, fit.graph.outcome or ""))
        axes.plot(times, value, ".-", color=COLOURS[1], label=f"Predicted, off by {holdout.error:.1%}")
        if len(dataset.unit_labels) < 2:  # The units' intervals do not add up to that of their sum.
            band(axes, times, low, high, COLOURS[1], f"{percentage(holdout.level)} interval")
        name = {"seasonal": "A year before", "last": "Last outcome", "mixed": "Naive"}[holdout.benchmark]
        axes.plot(times, naive, ":", color=COLOURS[0], label=f"{name}, off by {holdout.naive_error:.1%}")
        axes.set_title("Periods that were held out")
        _over_time(axes, fit)
        figure.legend(loc="outside lower center", ncols=4)
    return figure


PLOTS: dict[str, Callable[[Fit], Plot]] = {
    "returns": plot_returns,
    "curves": plot_curves,
    "contributions": plot_contributions,
    "holdout": plot_holdout,
}


class _Amounts(EngFormatter):
    """250k and 1.5B, but 0.5 and not 500m."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:.3g}" if abs(x) < 1 else super().__call__(x, pos).replace("G", "B")


def _label(fit: Fit, node: str) -> str:
    return printable(fit.graph.label(node))


def _by_period(fit: Fit, rows: Integers, values: Floats) -> tuple[NDArray[Any], Floats]:
    """The rows' times, and the sums over units of ``values``, which have the shape (series, rows)."""
    times, positions = np.unique(fit.model.table.dataset.times[rows], return_inverse=True)
    return times, sum_by(values, positions, len(times))


def _over_time(axes: Axes, fit: Fit) -> None:
    axes.yaxis.set_major_formatter(_Amounts(sep=""))
    axes.margins(x=0)
    if fit.model.table.dataset.dates is None:
        axes.set_xlabel(printable(fit.model.table.dataset.time_column or "period"))
    else:
        locator = AutoDateLocator()  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
