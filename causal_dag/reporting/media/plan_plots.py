"""A plan's pictures."""

import numpy as np

from causal_dag.core.words import printable
from causal_dag.media.planning.result import Plan
from causal_dag.reporting.media.phrases import change
from causal_dag.reporting.render.plots import COLOURS, GUIDE, Plot, themed_plot


def plot_moves(plan: Plan) -> Plot:
    channels = sorted(plan.spend, key=plan.spend.__getitem__)
    heights = np.arange(len(channels))
    with themed_plot(8, 1.4 + 0.5 * len(channels)) as figure:
        axes = figure.subplots()
        axes.barh(
            heights + 0.2,
            [plan.today[name] for name in channels],
            0.36,
            color=GUIDE,
            alpha=0.4,
            label="Today",
        )
        bars = axes.barh(
            heights - 0.2, [plan.spend[name] for name in channels], 0.36, color=COLOURS[1], label="Plan"
        )
        axes.bar_label(bars, [change(plan.spend[name], plan.today[name]) for name in channels], padding=3)
        axes.set_yticks(heights, [printable(plan.fit.graph.label(name)) for name in channels])
        axes.grid(axis="y", visible=False)
        axes.margins(x=0.15)
        axes.set_title("Spend")
        figure.legend(loc="outside lower center", ncols=2)
    return figure
