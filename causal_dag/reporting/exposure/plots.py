"""The estimates beside the raw gap and the placebo, and the lift by exposures and by time."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from causal_dag.campaigns.exposure.breakdowns import Stratum
from causal_dag.campaigns.exposure.result import Exposure
from causal_dag.core.words import percentage
from causal_dag.reporting.exposure.tables import method_label, stratum_label
from causal_dag.reporting.render.plots import COLOURS, GUIDE, Plot, themed_plot, zero_line

_RAW = COLOURS[0]
_ADJUSTED = COLOURS[1]


def draw_exposure(result: Exposure) -> Plot:
    with themed_plot(10, 5.4) as figure:
        panels = figure.subplot_mosaic("ab;ac", width_ratios=(1.2, 1))
        _draw_estimates(panels["a"], result)
        _draw_strata(panels["b"], result.by_exposures, "By number of exposures", "Exposures", "Lift")
        _draw_strata(
            panels["c"], result.by_time_since, "By time since first exposure", "Days", "Lift for a day"
        )
        figure.legend(*panels["a"].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _draw_estimates(axes: Axes, result: Exposure) -> None:
    rows = [(method_label(name), each.value, each.interval) for name, each in result.estimates.items()]
    rows.insert(0, ("Ensemble", result.value, result.interval))
    raw = [(0, result.naive)]
    if result.placebo:
        raw.append((len(rows), result.placebo.naive))
        rows.append(("Placebo window", result.placebo.value, result.placebo.interval))
    labels, values, intervals = zip(*rows, strict=True)
    zero_line(axes, vertical=True)
    axes.hlines(range(len(rows)), *zip(*intervals, strict=True), color=_ADJUSTED)
    label = f"Lift, with its {percentage(result.level)} interval"
    axes.plot(values, range(len(rows)), "o", color=_ADJUSTED, label=label)
    axes.plot([gap for _, gap in raw], [row for row, _ in raw], "x", color=_RAW, label="Raw gap")
    folds = [
        (fold, row + 0.2) for row, each in enumerate(result.estimates.values(), 1) for fold in each.folds
    ]
    axes.plot(*zip(*folds, strict=True), "|", color=GUIDE, label="One fold's draw of controls")
    axes.set_yticks(range(len(rows)), labels)
    axes.get_yticklabels()[0].set_fontweight("bold")
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Change in the chance of a store visit", title="Lift")
    axes.grid(axis="y", visible=False)


def _draw_strata(axes: Axes, strata: Sequence[Stratum], title: str, xlabel: str, ylabel: str) -> None:
    axes.set(title=title, xlabel=xlabel, ylabel=ylabel)
    places = range(len(strata))
    axes.set_xticks(places, [stratum_label(each) for each in strata])
    if not strata:
        axes.text(0.5, 0.5, "Too few people", ha="center", color=GUIDE, transform=axes.transAxes)
        return
    zero_line(axes)
    axes.vlines(places, *zip(*(each.interval for each in strata), strict=True), color=_ADJUSTED)
    axes.plot(places, [each.value for each in strata], "o", color=_ADJUSTED)
    axes.plot(places, [each.naive for each in strata], "x", color=_RAW)
    axes.set_xlim(-0.5, len(strata) - 0.5)
    axes.grid(axis="x", visible=False)
