"""The plot theme, and plots as files or SVG text. Uses no global pyplot state."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, StringIO
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from causal_dag.core.output import PathLike, file_format, whole_file

PLOT_FORMATS = ("png", "svg", "pdf")
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GUIDE = "#555555"
_LONGEST_SVG = 200_000

_THEME: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "grid.color": "#E8E8E8",
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.hashsalt": "causal-dag",
    "text.parse_math": False,  # A name with two dollar signs stays text.
}


class Plot(Figure):
    """A matplotlib figure that shows in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        _save(self, buffer, "png")
        return buffer.getvalue()


@contextmanager
def themed_plot(width: float, height: float) -> Iterator[Plot]:
    """A new figure, sized in inches. Draw on it inside the block."""
    with matplotlib.rc_context(_THEME):
        yield Plot(figsize=(width, height), layout="constrained")


def save_plot(figure: Figure, path: PathLike) -> None:
    kind = file_format(path, PLOT_FORMATS)
    with whole_file(path) as scratch:
        _save(figure, scratch, kind)


def plot_svg(figure: Figure) -> str:
    """Where there are thousands of marks they become pixels, which keeps a page small. Text stays sharp."""
    svg = _as_svg(figure)
    if len(svg) <= _LONGEST_SVG:
        return svg
    for axes in figure.axes:
        for marks in (*axes.collections, *axes.lines):
            marks.set_rasterized(True)
    return min(svg, _as_svg(figure), key=len)


def _as_svg(figure: Figure) -> str:
    buffer = StringIO()
    _save(figure, buffer, "svg")
    return buffer.getvalue()


def _save(figure: Figure, target: Any, kind: str) -> None:
    # Tick labels are made while saving, so the theme must be in force again.
    with matplotlib.rc_context(_THEME):
        figure.savefig(target, format=kind, metadata={"Date": None} if kind == "svg" else None)
