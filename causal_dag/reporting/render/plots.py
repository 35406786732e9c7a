"""The plot theme, and plots as files or SVG text.

The theme is set on each figure's own objects. matplotlib's settings are shared by all threads, so they are
never changed, even for a moment.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from numpy.typing import ArrayLike

from causal_dag.core.output import PathLike, file_format, whole_file

PLOT_FORMATS = ("png", "svg", "pdf")
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GUIDE = "#555555"
SMALL_POINTS = 9  # The least size of any text.
_LONGEST_SVG = 200_000
_GRID = "#E8E8E8"
_TITLE_POINTS = 11
_DOTS_PER_INCH = 150
# matplotlib gives each clip path, marker and image a random name, unless a global setting fixes them.
_RANDOM_NAME = re.compile(r'(?:(?<= id=")|(?<=href="#)|(?<=url\(#))(?:[hmp]|image|C\w+_)[0-9a-f]{10}(?=[")])')


class Plot(Figure):
    """A matplotlib figure that shows in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        return _rendered(self, "png")


@contextmanager
def themed_plot(width: float, height: float) -> Iterator[Plot]:
    """A new figure, sized in inches. Draw on it inside the block."""
    figure = Plot(figsize=(width, height), layout="constrained")
    themed: set[Axes] = set()

    def theme_new_axes(figure: Figure) -> None:
        for axes in set(figure.axes) - themed:
            _theme(axes)
            themed.add(axes)

    figure.add_axobserver(theme_new_axes)
    yield figure
    theme_text(figure)


def _theme(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color=_GRID)
    axes.set_axisbelow(True)


def theme_text(figure: Figure) -> None:
    for axes in figure.axes:
        if title := axes.get_title():
            axes.set_title("")
            axes.set_title(title, loc="left", fontsize=_TITLE_POINTS)
    for legend in figure.findobj(Legend):
        legend.set_frame_on(False)
    for text in figure.findobj(Text):
        text.set_parse_math(False)  # A name with two dollar signs stays text.


def zero_line(axes: Axes, *, vertical: bool = False) -> None:
    draw = axes.axvline if vertical else axes.axhline
    draw(0, color=GUIDE, linewidth=0.8)


def band(axes: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, label: str) -> None:
    """The uncertainty around a line of the same colour."""
    axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0, label=label)


def save_plot(figure: Figure, path: PathLike) -> None:
    kind = file_format(path, PLOT_FORMATS)
    with whole_file(path) as scratch:
        scratch.write_bytes(_rendered(figure, kind))


def plot_svg(figure: Figure) -> str:
    """Where there are thousands of marks they become pixels, which keeps a page small. Text stays sharp."""
    svg = _rendered(figure, "svg").decode()
    if len(svg) <= _LONGEST_SVG:
        return svg
    for axes in figure.axes:
        for marks in (*axes.collections, *axes.lines):
            marks.set_rasterized(True)
    return min(svg, _rendered(figure, "svg").decode(), key=len)


def _rendered(figure: Figure, kind: str) -> bytes:
    buffer = BytesIO()
    if kind != "svg":
        figure.savefig(buffer, format=kind, dpi=_DOTS_PER_INCH)
        return buffer.getvalue()
    figure.savefig(buffer, format=kind, dpi=_DOTS_PER_INCH, metadata={"Date": None})
    numbers: dict[str, int] = {}
    svg = buffer.getvalue().decode()
    return _RANDOM_NAME.sub(lambda name: f"n{numbers.setdefault(name[0], len(numbers))}", svg).encode()
