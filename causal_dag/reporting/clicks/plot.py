"""The change in log loss over time, and as a frozen model ages."""

import math

from causal_dag.campaigns.clicks.result import Clicks
from causal_dag.reporting.render.plots import COLOURS, GUIDE, Plot, themed_plot

_MOST_TICKS = 6


def draw_changes(result: Clicks) -> Plot:
    panels = {
        "Against the baseline, over time": result.over_time,
        "Frozen against live, by age": result.freshness,
    }
    panels = {title: points for title, points in panels.items() if points}
    with themed_plot(4.8 * len(panels), 3.8) as figure:
        for place, (title, points) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(1, len(panels), place)
            changes = [100 * each.relative_change for each in points]
            margins = [100 * each.margin(result.level) for each in points]
            axes.errorbar(range(len(points)), changes, margins, marker="o", color=COLOURS[1])
            axes.axhline(0, color=GUIDE, linewidth=1)
            ticks = range(0, len(points), math.ceil(len(points) / _MOST_TICKS))
            axes.set_xticks(ticks, [points[tick].name for tick in ticks], rotation=30, ha="right")
            axes.set(title=title, ylabel="Change in log loss (%)")
    return figure
