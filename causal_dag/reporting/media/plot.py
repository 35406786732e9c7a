"""A fit's pictures: the ranked returns, the response curves, the contributions, and how well it fits."""

import math
from collections.abc import Callable, Mapping
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from causal_dag.core.words import listing, percentage, printable
from causal_dag.fitting.equation import only_column
from causal_dag.media.checks import fitted_outcome
from causal_dag.media.curves import MULTIPLES
from causal_dag.media.result import Fit
from causal_dag.media.returns import spend_in
from causal_dag.media.rows import Window
from causal_dag.media.window_returns import Returns
from causal_dag.numerics.arrays import Floats, Integers, sum_by
from causal_dag.reporting.media.axes import GREY, Amounts, paired_bars, wrapped
from causal_dag.reporting.media.phrases import caveats, extent, if_money, money
from causal_dag.reporting.render.plots import COLOURS, GUIDE, MARKERS, Plot, band, themed_plot, zero_line

_MOST_COLUMNS = 4
_NAMED_CHANNELS = len(COLOURS) - 1  # The last colour, black, is the outcome's.


def plot_returns(fit: Fit | Returns) -> Plot:
    marks = caveats(fit)
    medians = {name: each.average.value for name, each in fit.roas.items() if each.status != "not identified"}
    known = {name: fit.roas[name] for name, median in medians.items() if not math.isnan(median)}
    ranked = sorted(known, key=medians.__getitem__)
    unknown = [name for name in fit.roas if name not in known]
    with themed_plot(8, 1.6 + 0.5 * len(fit.roas)) as figure:
        axes = figure.subplots()
        for style, (kind, offset) in enumerate((("average", 0.14), ("marginal", -0.14))):
            estimates = [getattr(known[name], kind) for name in ranked]
            heights = [position + offset for position in range(len(ranked))]
            colour = COLOURS[1 - style]
            axes.hlines(heights, *np.reshape([each.interval for each in estimates], (-1, 2)).T, color=colour)
            values = [each.value for each in estimates]
            axes.plot(values, heights, MARKERS[style], color=colour, label=f"{kind.capitalize()} ROAS")
            doubtful = [position for position, name in enumerate(ranked) if name in marks]
            hollow = (np.take(each, doubtful) for each in (values, heights))
            axes.plot(*hollow, MARKERS[style], color=colour, markerfacecolor="white")
        zero_line(axes, vertical=True)
        axes.axvline(1, color=GUIDE, linestyle="--", label=fill(printable(f"Break-even{if_money(fit)}"), 40))
        marks = dict.fromkeys(unknown, "nothing spent") | {
            name: mark for name, mark in marks.items() if name in known or name not in medians
        }
        labels = [
            wrapped(fit.graph.label(name)) + (f"\n{wrapped(f'({marks[name]})')}" if name in marks else "")
            for name in unknown + ranked
        ]
        axes.set_yticks(range(-len(unknown), len(ranked)), labels)
        axes.set_ylim(-len(unknown) - 0.6, len(ranked) - 0.4)
        if isinstance(fit, Returns):
            axes.set_xlabel(printable(f"On what was spent {extent(fit)}"))
        axes.grid(axis="y", visible=False)
        axes.set_title(f"Return per unit spent, with {percentage(fit.level)} intervals")
        figure.legend(loc="outside lower center", ncols=3)
    return figure


def plot_curves(fit: Fit, window: Window, planned: Mapping[str, float] | None = None) -> Plot:
    """``planned`` are a plan's multiples of today's spend."""
    planned = planned or {}
    furthest = max([MULTIPLES[-1], *planned.values()])
    curves = fit.response_curves(
        sorted({*MULTIPLES, *np.linspace(MULTIPLES[-1], furthest, 5)}), **_keywords(window)
    )
    channels = list(curves.index.unique("channel"))
    rows = math.ceil(len(channels) / _MOST_COLUMNS)
    columns = math.ceil(len(channels) / rows)
    size = (np.clip(2.6 * columns, 7, 8.7), 1.0 + 2.2 * rows)
    with themed_plot(*size) as figure:
        for position, channel in enumerate(channels, 1):
            axes = figure.add_subplot(rows, columns, position)
            curve = curves.loc[channel]
            below = curve[curve.index <= 1]
            above = curve[curve.index >= 1]
            band(axes, curve.spend, curve.low, curve.high, COLOURS[1], f"{percentage(fit.level)} interval")
            axes.plot(below.spend, below.value, color=COLOURS[1], label="Median")
            axes.plot(above.spend, above.value, "--", color=COLOURS[1])
            axes.plot(above.spend.iloc[0], above.value.iloc[0], "o", color=COLOURS[0], label="Today's spend")
            if planned:
                point = (
                    np.interp(planned.get(channel, 0), curve.index, each)
                    for each in (curve.spend, curve.value)
                )
                axes.plot(
                    *point, "D", color=COLOURS[-1], markerfacecolor="none", markersize=8, label="The plan's"
                )
            zero_line(axes)
            axes.set_title(fill(_label(fit, channel), 20))
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_locator(MaxNLocator(3))
                axis.set_major_formatter(Amounts())
            axes.set_xlabel("Total spend")
        figure.supylabel(f"Gain in {printable(money(fit))}", size="medium")
        _name_window(figure, window)
        entries = figure.axes[0].get_legend_handles_labels()
        figure.legend(*entries, loc="outside lower center", ncols=4)
    return figure


def plot_contributions(fit: Fit, window: Window) -> Plot:
    frame = fit.contributions(**_keywords(window))
    rows = np.flatnonzero(window.rows)
    times, sums = _by_period(fit, rows, frame.to_numpy().T)
    parts = sums[1:]
    _, (fitted,) = _by_period(fit, rows, fitted_outcome(fit.model)[None, rows])
    baseline = fitted - parts.sum(axis=0)
    inside = [_label(fit, name) for name, each in fit.roas.items() if each.status == "not identified"]
    rest = fill(f"Baseline, with {listing(inside)} (not identified)", 24) if inside else "Baseline"
    largest = np.argsort([-np.abs(part).sum() for part in parts], kind="stable")
    labels = [wrapped(fit.graph.label(frame.columns[1 + position])) for position in largest]
    layers = np.array(parts)[largest]
    if len(layers) > _NAMED_CHANNELS + 1:
        labels[_NAMED_CHANNELS:] = [f"{len(layers) - _NAMED_CHANNELS} others"]
        layers = np.vstack([layers[:_NAMED_CHANNELS], layers[_NAMED_CHANNELS:].sum(axis=0)])
    colours = [*COLOURS[:_NAMED_CHANNELS], GREY]
    outcome = _label(fit, fit.graph.outcome or "")
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    with themed_plot(8.7, 6) as figure:
        upper, lower = figure.subplots(2, sharex=True)
        upper.plot(times, sums.sum(axis=0), color=COLOURS[-1], linewidth=1, label="As it was")
        upper.plot(times, baseline, "--", color=GUIDE, linewidth=1, label=rest)
        upper.set_title(_title(f"The outcome, {outcome}"))
        # Harm is stacked downwards, so that it hides no gain.
        areas = lower.stackplot(times, layers.clip(min=0), colors=colours, linewidth=0)
        lower.stackplot(times, layers.clip(max=0), colors=colours, linewidth=0)
        lower.set_title(_title(f"What each channel brought, in {outcome}"))
        upper.legend(**beside)
        lower.legend(areas[::-1], labels[::-1], **beside)
        _over_time(lower, fit)
        upper.yaxis.set_major_formatter(Amounts())
        upper.margins(x=0)
        _name_window(figure, window)
    return figure


def plot_shares(fit: Fit, window: Window) -> Plot:
    """Among the identified channels. One that does harm has a negative share of what the others bring."""
    parts = fit.contributions(**_keywords(window)).iloc[:, 1:]
    brought = fit.model.table.value[window.rows] @ parts.to_numpy()
    spent = np.array([spend_in(fit.model, channel, window) for channel in parts.columns])
    order = np.argsort(spent, kind="stable")
    series = {
        name: [(100 * share, f"{share:z.0%}") for share in each[order] / (each.clip(min=0).sum() or 1)]
        for name, each in (("Of the spend", spent), ("Of the effect", brought))
    }
    figure = paired_bars("Share, in percent", list(map(fit.graph.label, parts.columns[order])), series)
    _name_window(figure, window)
    return figure


def plot_fitted(fit: Fit, window: Window) -> Plot:
    outcome = fit.graph.outcome or ""
    rows = np.flatnonzero(window.rows)
    series = np.array([only_column(fit.model.table, outcome), fitted_outcome(fit.model)])
    times, (actual, fitted) = _by_period(fit, rows, series[:, rows])
    with themed_plot(8.7, 5) as figure:
        upper, lower = figure.subplots(2, sharex=True, height_ratios=(2, 1))
        upper.plot(times, actual, color=COLOURS[-1], linewidth=1, label="As it was")
        upper.plot(times, fitted, "--", color=COLOURS[1], label="Fitted")
        upper.set_title(_title(f"The outcome, {_label(fit, outcome)}"))
        upper.yaxis.set_major_formatter(Amounts())
        upper.margins(x=0)
        lower.plot(times, actual - fitted, ".-", color=COLOURS[0], linewidth=0.8)
        zero_line(lower)
        lower.set_title("Residuals: actual less fitted")
        _over_time(lower, fit)
        _name_window(figure, window)
        figure.legend(loc="outside lower center", ncols=2)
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
    with themed_plot(8.7, 4) as figure:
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


PLOTS: dict[str, Callable[[Fit, Window], Plot]] = {
    "returns": lambda fit, window: plot_returns(fit if window.is_whole else fit.returns(**_keywords(window))),
    "curves": plot_curves,
    "contributions": plot_contributions,
    "shares": plot_shares,
    "fitted": plot_fitted,
    "holdout": lambda fit, _: plot_holdout(fit),
}


def _keywords(window: Window) -> dict[str, Any]:
    return {"start": window.start, "end": window.end, "units": window.units}


def _name_window(figure: Plot, window: Window) -> None:
    if not window.is_whole:
        figure.suptitle(_title(printable(f"Only {extent(window)}")), parse_math=False)


def _title(text: str) -> str:
    return fill(text, 80)


def _label(fit: Fit | Returns, node: str) -> str:
    return printable(fit.graph.label(node))


def _by_period(fit: Fit, rows: Integers, values: Floats) -> tuple[NDArray[Any], Floats]:
    """The rows' times, and the sums over units of ``values``, which have the shape (series, rows)."""
    times, positions = np.unique(fit.model.table.dataset.times[rows], return_inverse=True)
    return times, sum_by(values, positions, len(times))


def _over_time(axes: Axes, fit: Fit) -> None:
    axes.yaxis.set_major_formatter(Amounts())
    axes.margins(x=0)
    if fit.model.table.dataset.dates is None:
        axes.set_xlabel(printable(fit.model.table.dataset.time_column or "period"))
    else:
        locator = AutoDateLocator()  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
