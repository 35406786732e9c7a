"""A study's plots. An estimator keeps its colour and marker in all of them."""

import textwrap
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator, PercentFormatter

from causal_dag.errors import OptionError
from causal_dag.reporting.render.plots import COLOURS, GUIDE, MARKERS, Plot, themed_plot
from causal_dag.reporting.render.text import printable
from causal_dag.simulation.streams import Array
from causal_dag.studies.scores import Score
from causal_dag.studies.setup import Cell
from causal_dag.studies.tasks import Task

if TYPE_CHECKING:
    from causal_dag.studies.study import Study

_LEGEND_CHARACTERS_AN_INCH = 11
_MOST_ZIPPED = 1000
_MOST_SWEEP_ROWS = 6
_GROWTH_STEPS = 40
_LIMIT_LINE: dict[str, Any] = {"linestyle": "-.", "linewidth": 1.2}


def draw(study: "Study", kind: str, cells: Sequence[Cell], size: int) -> Plot:
    """``size`` is a position among the study's sizes."""
    if kind == "sweep":
        return _sweep([each for each in study.scores if any(each.cell is cell for cell in cells)], size)
    scores = [each for each in study.scores if each.cell is cells[0]]
    if kind == "zip":
        return _zip(scores, size)
    if kind == "accumulation":
        return _accumulation(scores, study.seed)
    panels: list[Callable[[Axes, Sequence[Score]], None]] = [_estimates, _rmse, _coverage]
    panels = {"rmse": panels[1:2], "coverage": panels[2:]}.get(kind, panels)
    with themed_plot(12 if len(panels) > 1 else 7, 4.4) as figure:
        for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
            panel(axes, scores)
            _size_axis(axes, scores[0], scores[0].sizes)
        _finish(figure, scores, scores[0].cell.label, truth=len(panels) > 1, limits=len(panels) > 1)
    return figure


def _style(position: int) -> dict[str, Any]:
    # Past the last colour, the markers shift, so that no two estimators look alike.
    marker = MARKERS[(position + position // len(COLOURS)) % len(MARKERS)]
    return {"color": COLOURS[position % len(COLOURS)], "marker": marker, "markersize": 5}


def _band(axes: Axes, x: Any, middle: Array, low: Array, high: Array, style: dict[str, Any]) -> None:
    if len(x) > 1:
        axes.fill_between(x, low, high, color=style["color"], alpha=0.16, linewidth=0)
    else:
        axes.vlines(x, low, high, color=style["color"], alpha=0.4, linewidth=4)
    axes.plot(x, middle, **style)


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


def _estimates(axes: Axes, scores: Sequence[Score]) -> None:
    for position, each in enumerate(scores):
        _band(axes, each.sizes, each["mean"], each["quantile_05"], each["quantile_95"], _style(position))
        if _has_own_limit(each):
            axes.axhline(each.rows[-1]["limit"], color=_style(position)["color"], **_LIMIT_LINE)
    _truth(axes, scores[0].sizes, [each["truth"] for each in scores])
    axes.set_title("Estimate: mean and 5–95% band")


def _has_own_limit(score: Score) -> bool:
    """Whether its exact limit is known, and is not the truth line itself."""
    last = score.rows[-1]
    return bool(abs(last["limit"] - last["truth"]) > 1e-6 * (abs(last["truth"]) + last["sd"]))


def _rmse(axes: Axes, scores: Sequence[Score]) -> None:
    sizes = np.array(scores[0].sizes)
    for position, each in enumerate(scores):
        axes.plot(sizes, each["rmse"], **_style(position))
    axes.set_title("Root mean squared error")
    heights = np.array([each["rmse"] * np.sqrt(sizes) for each in scores])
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


def _coverage(axes: Axes, scores: Sequence[Score]) -> None:
    _coverage_lines(axes, scores[0].sizes, [(each["coverage"], each["coverage_mcse"]) for each in scores])


def _coverage_lines(axes: Axes, x: Any, lines: Sequence[tuple[Array, Array]]) -> None:
    for position, (coverage, error) in enumerate(lines):
        axes.errorbar(x, coverage, 1.96 * error, elinewidth=1, **_style(position))
    axes.axhline(0.95, color=GUIDE, linestyle=":")
    axes.set_ylim(max(min(axes.get_ylim()[0], 0.8), -0.03), 1.01)
    axes.locator_params(axis="y", steps=[1, 2, 5, 10])
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_title("Coverage, against 95%")


def _size_axis(axes: Axes, score: Score, sizes: Sequence[int]) -> None:
    model = score.cell.model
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


def _finish(
    figure: Plot,
    scores: Sequence[Score],
    detail: str,
    *,
    truth: bool,
    legend: bool = True,
    limits: bool = False,
) -> None:
    """The title and a legend below the panels, which grow the figure by the room that they take."""
    room = int(figure.get_figwidth() * _LEGEND_CHARACTERS_AN_INCH)
    effects = {each.entrant.effect for each in scores}
    subject = (
        f"Estimates of the {effects.pop()}" if len(effects) == 1 else "Each estimator against its own truth"
    )
    figure.suptitle(_wrapped(f"{subject}{f' ({detail})' if detail else ''}", room - 8), x=0.01, ha="left")
    if not legend:
        return
    labels = [_wrapped(each.label, 44) for each in scores] + ["truth"] * truth
    handles = [Line2D([], [], **_style(position)) for position in range(len(scores))]
    handles += [Line2D([], [], color="black", linestyle="--", linewidth=1.2)] * truth
    if limits and any(map(_has_own_limit, scores)):
        labels.append("exact limit")
        handles.append(Line2D([], [], color=GUIDE, **_LIMIT_LINE))
    longest = max(len(line) for label in labels for line in label.split("\n"))
    columns = max(min(room // (longest + 6), len(labels)), 1)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    lines = -(-len(labels) // columns) * max(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.2 * (lines - 1))


def _zip(scores: Sequence[Score], size: int) -> Plot:
    """Intervals ranked by how many standard errors the estimate is off, so the misses gather at the top."""
    columns = min(len(scores), 4)
    rows = -(-len(scores) // columns)
    with themed_plot(max(3.4 * columns, 7), 0.6 + 3.8 * rows) as figure:
        grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
        for position, (axes, each) in enumerate(zip(grid.flat, scores, strict=False)):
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
            axes.axhline(0.95, color=GUIDE, linestyle=":")
            covers = f"{row['coverage']:.1%} hold the truth" if len(order) else "no intervals"
            axes.set_title(f"{_wrapped(each.label, 34)}\n{covers}")
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.tick_params(labelbottom=True)
        for axes in grid.flat[len(scores) :]:
            axes.set_visible(False)
        figure.supylabel("Rank by standardised error", size="medium")
        figure.supxlabel("95% intervals; those that miss the dashed truth are in colour", size="medium")
        detail = ", ".join(filter(None, [f"n = {scores[0].sizes[size]:,}", scores[0].cell.label]))
        _finish(figure, scores, detail, truth=False, legend=False)
    return figure


def _sweep(scores: Sequence[Score], size: int) -> Plot:
    """The parameter with most values runs across. Each combination of the others gets a row."""
    swept = scores[0].cell.values
    if not swept:
        raise OptionError("This study has no sweep to plot.", "Add one, such as --sweep roas=0,0.3,0.6.")
    across = max(swept, key=lambda name: len({each.cell.values[name] for each in scores}))
    names = list(dict.fromkeys(each.entrant.name for each in scores))

    def others(score: Score) -> list[tuple[str, float]]:
        return [item for item in score.cell.values.items() if item[0] != across]

    ordered = sorted(scores, key=lambda each: (others(each), each.cell.values[across]))
    groups = [(fixed, list(members)) for fixed, members in groupby(ordered, key=others)]
    detail = f"n = {scores[0].sizes[size]:,}"
    if len(groups) > _MOST_SWEEP_ROWS:
        detail = f"{detail}; first {_MOST_SWEEP_ROWS} of {len(groups)} rows"
        groups = groups[:_MOST_SWEEP_ROWS]
    with themed_plot(12, 1.2 + 3.2 * len(groups)) as figure:
        grid = figure.subplots(len(groups), 3, sharey="col", squeeze=False)
        for (left, middle, right), (fixed, members) in zip(grid, groups, strict=True):
            x = sorted({each.cell.values[across] for each in members})
            lines = [
                {
                    key: np.array([m.rows[size][key] for m in members if m.entrant.name == name])
                    for key in members[0].rows[0]
                }
                for name in names
            ]
            for position, line in enumerate(lines):
                _band(left, x, line["mean"], line["quantile_05"], line["quantile_95"], _style(position))
                middle.plot(x, line["rmse"], **_style(position))
            _truth(left, x, [line["truth"] for line in lines])
            _coverage_lines(right, x, [(line["coverage"], line["coverage_mcse"]) for line in lines])
            left.set_title("Estimate: mean and 5–95% band")
            left.set_ylabel(_wrapped(", ".join(f"{name} = {value:g}" for name, value in fixed), 30))
            middle.set_title("Root mean squared error")
            for axes in (left, middle, right):
                axes.set_xlabel(printable(across))
        grid[0, 1].set_ylim(bottom=0)
        grid[0, 2].set_ylim(np.nanmin([0.83, *(each.rows[size]["coverage"] for each in scores)]) - 0.05, 1.01)
        _finish(figure, scores[: len(names)], detail, truth=True)
    return figure


def _accumulation(scores: Sequence[Score], seed: int) -> Plot:
    """The study's first replication, fitted again as its rows arrive."""
    studied = scores[0].sizes
    smallest = min(studied[0], max(studied[-1] // 10, 1))
    sizes = tuple(sorted({*studied, *map(int, np.geomspace(smallest, studied[-1], _GROWTH_STEPS).round())}))
    figures = Task(0, scores[0].cell, sizes, seed, range(1)).run()[..., 0]
    with themed_plot(8, 4.6) as figure:
        axes = figure.subplots()
        for position, (value, _, low, high) in enumerate(figures.transpose(0, 2, 1)):
            _band(axes, sizes, value, low, high, _style(position) | {"markevery": 4})
        _truth(axes, studied, [each["truth"] for each in scores])
        _size_axis(axes, scores[0], sorted({smallest, *studied}))
        axes.set_title("One data set: the estimate and its 95% interval as rows accumulate")
        _finish(figure, scores, scores[0].cell.label, truth=True)
    return figure
