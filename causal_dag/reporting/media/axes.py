"""What the pictures of fits and plans share: their labels, and bars in pairs."""

from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
from matplotlib.ticker import EngFormatter, MaxNLocator

from causal_dag.core.words import printable
from causal_dag.reporting.render.plots import COLOURS, Plot, themed_plot, zero_line

GREY = "#B0B0B0"


class Amounts(EngFormatter):
    """250k and 1.5B, but 0.5 and not 500m."""

    def __init__(self) -> None:
        super().__init__(sep="")

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:.3g}" if abs(x) < 1 else super().__call__(x, pos).replace("G", "B")


def wrapped(label: str) -> str:
    """So that it leaves room for the plot beside it."""
    return fill(printable(label), 28, max_lines=3, placeholder="…")


def paired_bars(title: str, labels: Sequence[str], series: Mapping[str, Sequence[tuple[float, str]]]) -> Plot:
    """Two series, the first in grey, with a length and a text for each label. The first label is lowest."""
    heights = np.arange(len(labels))
    with themed_plot(8, 1.3 + 0.55 * len(labels)) as figure:
        axes = figure.subplots()
        for (name, bars), offset, colour in zip(series.items(), (0.2, -0.2), (GREY, COLOURS[1]), strict=True):
            drawn = axes.barh(
                heights + offset, [length for length, _ in bars], 0.38, color=colour, label=name
            )
            axes.bar_label(drawn, [text for _, text in bars], padding=3)
        zero_line(axes, vertical=True)
        axes.set_yticks(heights, [wrapped(label) for label in labels])
        axes.grid(axis="y", visible=False)
        axes.margins(x=0.3)
        axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(Amounts())
        axes.set_title(title)
        figure.legend(loc="outside lower center", ncols=2)
    return figure
