"""A plot or a diagram as a report's figure, in a wide form and one for a phone.

matplotlib and Graphviz are loaded only once a page or a notebook asks for the picture.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from causal_dag.reporting.render.diagram.shapes import MOST_BOXES_DOWNWARD, Diagram
from causal_dag.reporting.render.report import Figure


def plot_figure(title: str, plot: Callable[[], Any], caption: str = "") -> Figure:
    """The plot is drawn once, since some take fits of their own."""
    drawn = cache(plot)

    @cache
    def svg() -> str:
        from causal_dag.reporting.render.plots import plot_svg

        return plot_svg(drawn())

    @cache
    def narrow_svg() -> str:
        from causal_dag.reporting.render.narrow_plots import narrowed
        from causal_dag.reporting.render.plots import plot_svg

        svg()  # The wide form must be kept before the plot is changed.
        return plot_svg(narrowed(drawn()))

    return Figure(title, svg, caption, narrow_svg)


def diagram_figure(title: str, diagram: Callable[[], Diagram], boxes: int, caption: str = "") -> Figure:
    drawn = cache(diagram)

    def svg(downward: bool = False) -> str:
        from causal_dag.reporting.render.diagram.image import render_image

        return render_image(replace(drawn(), downward=downward), "svg").decode()

    narrow_svg = (lambda: svg(downward=True)) if boxes <= MOST_BOXES_DOWNWARD else None
    return Figure(title, svg, caption, narrow_svg, lambda: drawn().in_words())
