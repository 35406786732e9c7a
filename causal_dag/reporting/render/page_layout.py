"""A plot as a report's figure. matplotlib is loaded only once a page or a notebook asks for it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from causal_dag.reporting.render.report import Figure


def plot_figure(title: str, plot: Callable[[], Any], caption: str = "") -> Figure:
    def svg() -> str:
        from causal_dag.reporting.render.plots import plot_svg

        return plot_svg(plot())

    return Figure(title, svg, caption)


def fitting_figure(title: str, plot: Callable[[bool], Any], caption: str = "") -> Figure:
    """A plot that has a layout for a phone too. ``plot`` is told whether it is that one."""
    narrow = plot_figure(title, lambda: plot(True))
    return replace(plot_figure(title, lambda: plot(False), caption), narrow_svg=narrow.svg)
