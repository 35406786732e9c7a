"""A study's plots. An estimator keeps its colour and marker in all of them."""

import textwrap
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator, PercentFormatter

from causal_dag.core.spelling import flag
from causal_dag.core.words import percentage, printable
from causal_dag.errors import OptionError
from causal_dag.numerics.intervals import critical_value
from causal_dag.reporting.render.plots import COLOURS, GUIDE, MARKERS, Plot, themed_plot
from causal_dag.reporting.studies.headlines import share_one_effect, shared_label
from causal_dag.reporting.studies.labels import cell_label, estimator_label
from causal_dag.simulation.streams import Array
from causal_dag.studies.performance import Performance
from causal_dag.studies.tasks import Task

_LEGEND_CHARACTERS_AN_INCH = 11
_MOST_ZIPPED = 1000
_MOST_SWEEP_ROWS = 6
_GROWTH_STEPS = 40
_GROWTH_STEPS_OF_A_SAMPLER = 12
_MOST_BANDS = 4
# Black is the truth's. The further colours are from Paul Tol's muted scheme.
_COLOURS = (*COLOURS[:6], "#332288", "#999933", "#882255", "#44AA99", "#777777", "#AA4499")
_MARKERS = (*MARKERS, "<", ">", "*", "p", "d")
_LIMIT_LINE: dict[str, Any] = {"linestyle": "-.", "linewidth": 1.2}


def draw(kind: str, performances: Sequence[Performance], size: int, seed: int) -> Plot:
    """``size`` is a position among the study's sizes. All but the sweep show the first cell that is given."""
    if kind == "sweep":
        return _sweep(performances, size)
    performances = [each for each in performances if each.cell is performances[0].cell]
    if kind == "zip":
        return _zip(performances, size)
    if kind == "accumulation":
        return _accumulation(performances, seed)
    panels = {"convergence": [_estimates, _rmse, _coverage], "rmse": [_rmse], "coverage": [_coverage]}[kind]
    has_all = len(panels) > 1
    with themed_plot(12 if has_all else 7, 4.4) as figure:
        for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
            panel(axes, performances)
            _size_axis(axes, performances[0], performances[0].sizes)
        _title(figure, performances, _cell(performances))
        _legend(figure, performances, truth=has_all, limits=has_all)
    return figure


def _cell(performances: Sequence[Performance]) -> str:
    return cell_label(performances[0].cell.values.items())


def _style(position: int) -> dict[str, Any]:
    # Past the last colour, the markers shift, so that no two estimators look alike.
    marker = _MARKERS[(position + position // len(_COLOURS)) % len(_MARKERS)]
    return {"color": _COLOURS[position % len(_COLOURS)], "marker": marker, "markersize": 5}


def _joined(position: int, count: int) -> dict[str, Any]:
    """Sloping lines that were moved sideways would seem to differ in height, so many get no lines."""
    return _style(position) | {"linestyle": "-" if count <= _MOST_BANDS else "none"}


def _dodged(x: Any, position: int, count: int, *, is_log: bool = True) -> Array:
    """Where estimators are many, or have only one place on the axis, they stand side by side."""
    places = np.log(x) if is_log else np.asarray(x, float)
    if count == 1 or (count <= _MOST_BANDS and len(x) > 1):
        return np.asarray(x, float)
    room = np.diff(places).min() if len(x) > 1 else np.log(4)
    places = places + 0.6 * room * (position / (count - 1) - 0.5) * min(count / 8, 1)
    return np.asarray(np.exp(places) if is_log else places)


def _band(
    axes: Axes, x: Any, middle: Array, low: Array, high: Array, style: dict[str, Any], count: int
) -> None:
    """Among ``count`` estimators. Many bands would merge into one colour, so they become bars."""
    if len(x) > 1 and count <= _MOST_BANDS:
        axes.fill_between(x, low, high, color=style["color"], alpha=0.16, linewidth=0)
    else:
        axes.vlines(x, low, high, color=style["color"], alpha=0.5, linewidth=4 if len(x) == 1 else 1.5)
    axes.plot(x, middle, **style, linewidth=1.5 if count <= _MOST_BANDS else 0.7)


def _truth(axes: Axes, x: Any, truths: Sequence[Array]) -> None:
    """One dashed line, or one in each estimator's colour where they aim at different effects."""
    shared = all(np.array_equal(truth, truths[0]) for truth in truths)
    for position, truth in enumerate(truths[:1] if shared else truths):
        line: Any = {
            "color": "black" if shared else _style(position)["color"],
            "ls": "--",
            "lw": 1.2,
            "zorder": 3,
        }
        if np.ptp(truth):
            axes.plot(x, truth, **line)
        else:
            axes.axhline(truth[0], **line)


def _estimates(axes: Axes, performances: Sequence[Performance]) -> None:
    count = len(performances)
    for position, each in enumerate(performances):
        x = _dodged(each.sizes, position, count)
        _band(axes, x, each["mean"], each["quantile_05"], each["quantile_95"], _style(position), count)
        if _has_own_limit(each):
            axes.axhline(each.rows[-1]["limit"], color=_style(position)["color"], **_LIMIT_LINE)
    _truth(axes, performances[0].sizes, [each["truth"] for each in performances])
    axes.set_title("Estimate: mean and 5–95% band")


def _has_own_limit(performance: Performance) -> bool:
    """Whether its exact limit is known, and is not the truth line itself."""
    last = performance.rows[-1]
    return bool(abs(last["limit"] - last["truth"]) > 1e-6 * (abs(last["truth"]) + last["sd"]))


def _rmse(axes: Axes, performances: Sequence[Performance]) -> None:
    sizes = np.array(performances[0].sizes)
    for position, each in enumerate(performances):
        axes.plot(
            _dodged(sizes, position, len(performances)), each["rmse"], **_joined(position, len(performances))
        )
    axes.set_title("Root mean squared error")
    heights = np.array([each["rmse"] * np.sqrt(sizes) for each in performances])
    if not (heights > 0).any():
        return
    axes.set_yscale("log")
    if len(sizes) > 1:
        guide = 0.8 * heights[heights > 0].min() / np.sqrt(sizes)
        axes.plot(sizes, guide, color=GUIDE, linestyle=":")
        middle = np.sqrt(sizes[0] * sizes[-1]), np.sqrt(guide[0] * guide[-1])
        axes.annotate(
            "slope −½", middle, (-4, -4), textcoords="offset points", ha="right", va="top", color=GUIDE
        )
    low, high = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 8 * low else (1, 1.5, 2, 3, 5, 7)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.6g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def _coverage(axes: Axes, performances: Sequence[Performance]) -> None:
    lines = [(each["coverage"], each["coverage_mcse"]) for each in performances]
    _coverage_lines(axes, performances[0].sizes, lines, performances[0].level)


def _coverage_lines(
    axes: Axes, x: Any, lines: Sequence[tuple[Array, Array]], level: float, *, is_log: bool = True
) -> None:
    for position, (coverage, error) in enumerate(lines):
        places = _dodged(x, position, len(lines), is_log=is_log)
        axes.errorbar(
            places, coverage, critical_value(level) * error, elinewidth=1, **_joined(position, len(lines))
        )
    axes.axhline(level, color=GUIDE, linestyle=":")
    axes.set_ylim(max(min(axes.get_ylim()[0], level - 0.15), -0.03), 1.01)
    axes.locator_params(axis="y", steps=[1, 2, 5, 10])
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_title(f"Coverage, against {percentage(level)}")


def _size_axis(axes: Axes, performance: Performance, sizes: Sequence[int]) -> None:
    model = performance.cell.model
    axes.set_xscale("log")
    if len(sizes) == 1:
        axes.set_xlim(sizes[0] / 2, sizes[0] * 2)
    ticks = [sizes[-1]]
    for size in sizes[-2::-1]:
        if np.log(ticks[-1] / size) > np.log(sizes[-1] / sizes[0]) / 7:
            ticks.append(size)
    axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(f"n ({model.schedule.clock.spacing}s)" if model.is_series else "n (rows)")


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width, max_lines=3, placeholder=" …")


def _title(figure: Plot, performances: Sequence[Performance], detail: str) -> None:
    title = "Each estimator against its own truth"
    if share_one_effect(performances):
        title = f"Estimates of the {shared_label(performances)}"
    if detail:
        title += f" ({detail})"
    figure.suptitle(_wrapped(title, _characters_across(figure) - 8), x=0.01, ha="left")


def _characters_across(figure: Plot) -> int:
    return int(figure.get_figwidth() * _LEGEND_CHARACTERS_AN_INCH)


def _legend(
    figure: Plot, performances: Sequence[Performance], *, truth: bool = True, limits: bool = False
) -> None:
    """It goes below the panels, and grows the figure by the room that it takes."""
    labels = [_wrapped(estimator_label(each.estimator), 44) for each in performances]
    handles = [Line2D([], [], **_style(position)) for position in range(len(performances))]
    if truth:
        labels.append("truth")
        handles.append(Line2D([], [], color="black", linestyle="--", linewidth=1.2))
    if limits and any(map(_has_own_limit, performances)):
        labels.append("exact limit")
        handles.append(Line2D([], [], color=GUIDE, **_LIMIT_LINE))
    longest = max(len(line) for label in labels for line in label.split("\n"))
    columns = max(min(_characters_across(figure) // (longest + 6), len(labels)), 1)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    lines = -(-len(labels) // columns) * max(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.2 * (lines - 1))


def _zip(performances: Sequence[Performance], size: int) -> Plot:
    """Intervals ranked by how many standard errors the estimate is off, so the misses gather at the top."""
    level = performances[0].level
    columns = min(len(performances), 4)
    rows = -(-len(performances) // columns)
    with themed_plot(max(3.4 * columns, 7), 0.6 + 3.8 * rows) as figure:
        grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
        for position, (axes, each) in enumerate(zip(grid.flat, performances, strict=False)):
            row = each.rows[size]
            value, error, low, high = each.figures[size][:, np.isfinite(each.figures[size]).all(axis=0)]
            order = np.argsort(np.abs(value - row["truth"]) / np.maximum(error, 1e-300), kind="stable")
            ranks = np.arange(0, len(order), max(len(order) // _MOST_ZIPPED, 1))
            low = low[order[ranks]]
            high = high[order[ranks]]
            missed = (low > row["truth"]) | (high < row["truth"])
            colours = np.where(missed, _style(position)["color"], "#BBBBBB")
            axes.hlines((ranks + 0.5) / max(len(order), 1), low, high, colors=list(colours), linewidth=0.7)
            axes.axvline(row["truth"], color="black", linestyle="--", linewidth=1.2)
            axes.axhline(level, color=GUIDE, linestyle=":")
            covers = f"{row['coverage']:.1%} hold the truth" if len(order) else "no intervals"
            axes.set_title(f"{_wrapped(estimator_label(each.estimator), 34)}\n{covers}")
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.tick_params(labelbottom=True)
        for axes in grid.flat[len(performances) :]:
            axes.set_visible(False)
        figure.supylabel("Rank by standardised error", size="medium")
        caption = f"{percentage(level)} intervals; those that miss the dashed truth are in colour"
        figure.supxlabel(caption, size="medium")
        detail = ", ".join(filter(None, [f"n = {performances[0].sizes[size]:,}", _cell(performances)]))
        _title(figure, performances, detail)
    return figure


def _sweep(performances: Sequence[Performance], size: int) -> Plot:
    """The parameter with most values runs across. Each combination of the others gets a row."""
    swept = performances[0].cell.values
    if not swept:
        raise OptionError("This study has no sweep to plot.", f"Add one with {flag('sweep')}.")
    level = performances[0].level
    across = max(swept, key=lambda name: len({each.cell.values[name] for each in performances}))
    names = list(dict.fromkeys(each.estimator.name for each in performances))

    def others(performance: Performance) -> list[tuple[str, float]]:
        return [item for item in performance.cell.values.items() if item[0] != across]

    ordered = sorted(performances, key=lambda each: (others(each), each.cell.values[across]))
    groups = [(fixed, list(members)) for fixed, members in groupby(ordered, key=others)]
    detail = f"n = {performances[0].sizes[size]:,}"
    if len(groups) > _MOST_SWEEP_ROWS:
        detail = f"{detail}; first {_MOST_SWEEP_ROWS} of {len(groups)} rows"
        groups = groups[:_MOST_SWEEP_ROWS]
    with themed_plot(12, 1.2 + 3.2 * len(groups)) as figure:
        grid = figure.subplots(len(groups), 3, sharey="col", squeeze=False)
        for (left, middle, right), (fixed, members) in zip(grid, groups, strict=True):
            x = sorted({each.cell.values[across] for each in members})
            lines = [
                {
                    key: np.array([m.rows[size][key] for m in members if m.estimator.name == name])
                    for key in members[0].rows[0]
                }
                for name in names
            ]
            for position, line in enumerate(lines):
                places = _dodged(x, position, len(lines), is_log=False)
                band = (line["mean"], line["quantile_05"], line["quantile_95"])
                _band(left, places, *band, _style(position), len(lines))
                middle.plot(places, line["rmse"], **_joined(position, len(lines)))
            _truth(left, x, [line["truth"] for line in lines])
            coverages = [(line["coverage"], line["coverage_mcse"]) for line in lines]
            _coverage_lines(right, x, coverages, level, is_log=False)
            left.set_title("Estimate: mean and 5–95% band")
            left.set_ylabel(_wrapped(cell_label(fixed), 30))
            middle.set_title("Root mean squared error")
            for axes in (left, middle, right):
                axes.set_xlabel(printable(across))
        grid[0, 1].set_ylim(bottom=0)
        lowest = np.nanmin([level - 0.12, *(each.rows[size]["coverage"] for each in performances)])
        grid[0, 2].set_ylim(lowest - 0.05, 1.01)
        _title(figure, performances, detail)
        _legend(figure, performances[: len(names)])
    return figure


def _accumulation(performances: Sequence[Performance], seed: int) -> Plot:
    """The study's first replication, fitted again as its rows arrive."""
    studied = performances[0].sizes
    smallest = min(studied[0], max(studied[-1] // 10, 1))
    steps = _GROWTH_STEPS_OF_A_SAMPLER if performances[0].cell.sampled else _GROWTH_STEPS
    sizes = tuple(sorted({*studied, *map(int, np.geomspace(smallest, studied[-1], steps).round())}))
    figures = Task(0, performances[0].cell, sizes, seed, range(1)).run()[..., 0]
    with themed_plot(8, 4.6) as figure:
        axes = figure.subplots()
        for position, (value, _, low, high) in enumerate(figures.transpose(0, 2, 1)):
            x = _dodged(sizes, position, len(figures))
            _band(axes, x, value, low, high, _style(position) | {"markevery": 4}, len(figures))
        _truth(axes, studied, [each["truth"] for each in performances])
        _size_axis(axes, performances[0], sorted({smallest, *studied}))
        interval = f"{percentage(performances[0].level)} interval"
        axes.set_title(f"One data set: the estimate and its {interval} as rows accumulate")
        _title(figure, performances, _cell(performances))
        _legend(figure, performances)
    return figure
