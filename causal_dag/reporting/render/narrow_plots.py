"""Any finished plot, laid out again for a phone.

Panels go one under another, legends go below, and text is wrapped and never shrunk. No plot has a narrow
layout of its own, so a new one needs nothing but `plot_figure`.
"""

import math
from itertools import pairwise
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.dates import AutoDateLocator
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from causal_dag.reporting.render.diagram.shapes import wrapped
from causal_dag.reporting.render.plots import SMALL_POINTS, Plot, theme_text

# In inches. The width fills a phone of 390 pixels without shrinking, which leaves small text 12 pixels high.
_WIDTH = 3.7
_MARGIN = 0.06
_TALLEST_PANEL = 2.9
_WIDEST_PAIRED = 2.7  # Panels that were drawn this small stand two abreast.
_LINE = 0.17
# In letters.
_ROW_LABEL = 14
_LEGEND_LINE = 48
_LEGEND_KEY = 7
_LEAST_LINE = 8


def narrowed(figure: Plot) -> Plot:
    """Changes the figure itself."""
    renderer = FigureCanvasAgg(figure).get_renderer()  # type: ignore[no-untyped-call]
    parts: list[Any] = [*figure.subfigs] or [figure]
    height = sum(_stack_panels(part) for part in parts)
    height += sum(_wrap_row_labels(axes) for axes in figure.axes)
    figure.set_size_inches(_WIDTH, height)
    legends = figure.findobj(Legend)
    for legend in legends:
        legend.remove()
    for text in figure.findobj(Text):
        text.set_fontsize(max(float(text.get_fontsize()), SMALL_POINTS))
    # Only a layout tells how much room each title and each tick has.
    engine = figure.get_layout_engine()
    assert engine is not None
    engine.execute(figure)
    room = (_WIDTH - 2 * _MARGIN) * figure.dpi
    for part in dict.fromkeys([figure, *parts]):
        height += sum(_wrap(text, room, renderer) for text in part.texts)
    for axes in figure.axes:
        height += _wrap_titles(axes, renderer)
        _thin_ticks(axes, renderer)
    height += sum(_put_below(legend, renderer) for legend in legends)
    theme_text(figure)
    figure.set_figheight(height)
    return figure


def _stack_panels(part: Any) -> float:
    """Put the panels of a figure or a subfigure in a column, or in two. Gives the height that they need."""
    for hidden in [axes for axes in part.axes if not axes.get_visible()]:
        hidden.remove()
    panels = sorted(part.axes, key=lambda axes: axes.get_subplotspec().num1)
    width, height = part.bbox.size / part.dpi
    grid = panels[0].get_gridspec()
    if grid.ncols == 1:
        return float(height)
    columns = 2 if width / grid.ncols <= _WIDEST_PAIRED else 1
    rows = math.ceil(len(panels) / columns)
    stacked = part.add_gridspec(rows, columns)
    for position, axes in enumerate(panels):
        axes.set_subplotspec(stacked[position])
        axes.tick_params(labelleft=True, labelbottom=True)
    return float(rows * min(height / grid.nrows, _TALLEST_PANEL / math.sqrt(columns)) + 2 * _LINE)


def _wrap_row_labels(axes: Axes) -> float:
    """So that the names of a plot's rows leave room for it. Gives the height that the rows then lack."""
    if not isinstance(axes.yaxis.get_major_locator(), FixedLocator):
        return 0
    labels = [
        [line for part in label.get_text().split("\n") for line in wrapped(part, _ROW_LABEL)]
        for label in axes.get_yticklabels()
    ]
    axes.set_yticks(axes.get_yticks(), ["\n".join(lines) for lines in labels])
    needed = _LINE * len(labels) * max(map(len, labels), default=0)
    return max(needed - axes.bbox.height / axes.figure.dpi, 0)


def _put_below(legend: Legend, renderer: Any) -> float:
    """Draw a legend again, to fit under its panel or figure. Gives the height that it takes."""
    owner: Any = legend.parent
    labels = [text.get_text() for text in legend.get_texts()]
    handles: list[Any] = list(legend.legend_handles)
    place: dict[str, Any] = {"loc": "outside lower center"}
    if isinstance(owner, Axes):
        # A legend's own key for an error bar is only a part of it.
        drawn = {label: handle for handle, label in zip(*owner.get_legend_handles_labels(), strict=True)}
        handles = [drawn.get(label, handle) for label, handle in zip(labels, handles, strict=True)]
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": _under(owner, renderer)}
    lines = [fill(label, _LEGEND_LINE - _LEGEND_KEY).split("\n") for label in labels]
    longest = max((len(line) for label in lines for line in label), default=0)
    columns = max(_LEGEND_LINE // (longest + _LEGEND_KEY), 1)
    texts = ["\n".join(label) for label in lines]
    owner.legend(handles, texts, ncols=columns, fontsize=SMALL_POINTS, columnspacing=1, **place)
    return _LINE * math.ceil(sum(map(len, lines)) / columns)


def _under(axes: Axes, renderer: Any) -> Any:
    """Across the whole figure, and just below a panel's ticks and their label."""
    figure: Any = axes.get_figure(root=True)
    labels = axes.xaxis.get_tightbbox(renderer)
    drop = (axes.bbox.y0 - labels.y0) / figure.dpi if labels else 0
    lowered = axes.transAxes + ScaledTranslation(0, -drop, figure.dpi_scale_trans)
    return blended_transform_factory(figure.transFigure, lowered)


def _wrap_titles(axes: Axes, renderer: Any) -> float:
    """A panel's title and the labels of its axes. Gives the height that the new lines take."""
    box = axes.bbox
    _wrap(axes.yaxis.label, 1.1 * box.height, renderer)
    titles = [text for text in axes.get_children() if isinstance(text, Text) and text not in axes.texts]
    return sum(_wrap(text, box.width, renderer) for text in (*titles, axes.xaxis.label))


def _wrap(text: Text, room: float, renderer: Any) -> float:
    """Break a text's lines until it is no longer than ``room`` pixels. Gives the height that this adds."""

    def length() -> float:
        box = text.get_window_extent(renderer)
        return box.height if text.get_rotation() == 90 else box.width

    lines = text.get_text().split("\n")
    letters = max(map(len, lines))
    while letters > _LEAST_LINE and length() > room:
        letters = min(letters - 1, math.ceil(letters * room / length()))
        text.set_text("\n".join(fill(line, max(letters, _LEAST_LINE)) for line in lines))
    return _LINE * (text.get_text().count("\n") + 1 - len(lines))


def _thin_ticks(axes: Axes, renderer: Any) -> None:
    """Keep every second tick along the bottom, or every third, where their labels would touch."""
    if isinstance(axes.xaxis.get_major_locator(), AutoDateLocator):
        # Every second date of a wide axis would skip some years, and leave months that belong to none.
        axes.xaxis.set_major_locator(AutoDateLocator(minticks=2, maxticks=6))  # type: ignore[no-untyped-call]
    low, high = sorted(axes.get_xlim())
    labels = [label for label in axes.get_xticklabels() if low <= label.get_position()[0] <= high]
    if any(label.get_rotation() for label in labels):
        return
    boxes = [label.get_window_extent(renderer).padded(_MARGIN * axes.figure.dpi / 2) for label in labels]
    stride = 1
    while any(left.overlaps(right) for left, right in pairwise(boxes[::stride])):
        stride += 1
    if stride > 1:
        axes.xaxis.set_major_locator(FixedLocator([label.get_position()[0] for label in labels[::stride]]))
