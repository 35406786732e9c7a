"""Tables and figures, made ready for the templates."""

import re
from base64 import b64encode
from dataclasses import dataclass

from markupsafe import Markup, escape

from causal_dag.core.words import cell, printable
from causal_dag.errors import CausalDagError
from causal_dag.reporting.render.report import Figure, Table
from causal_dag.reporting.render.text import is_numeric

_MOST_ROWS = 500
_LONGEST_TEXT = 1_500
_LONGEST_NUMBER = 32  # In letters. A longer text that starts with a digit is a sentence.
_PIXELS_PER_POINT = 4 / 3
# A picture shrinks to fit a phone if it can still be read. One that must scroll anyway may as well be larger.
_WIDEST_TO_FIT = 840
_SCROLLING_SCALE = 0.62
_LEGIBLE_SCALE = 0.84  # It leaves ten-point text 11 pixels high.
_ARROWS = {"->": "→", "<-": "←", "<->": "↔"}


@dataclass(frozen=True)
class TableView:
    table: Table
    rows: list[list[str]]
    numeric: list[bool]
    left_out: int

    @property
    def has_long_labels(self) -> bool:
        return any(len(row[0]) > _LONGEST_NUMBER for row in self.rows)

    @property
    def is_prose(self) -> bool:
        """Whether each row can be stacked on a phone, as it has no numbers to keep in line."""
        return not any(self.numeric) and any(len(text) > _LONGEST_NUMBER for row in self.rows for text in row)


@dataclass(frozen=True)
class Image:
    source: Markup
    least_width: int
    legible_width: int


@dataclass(frozen=True)
class FigureView:
    figure: Figure
    wide: Image | None = None
    narrow: Image | None = None
    alt: str = ""
    words: str = ""
    """Those written in it, which the glossary must cover too."""
    why_not: str = ""


def page_text(text: str) -> str:
    """Without the middle of an endless text, such as a path through thousands of nodes."""
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT // 2]} … {text[-_LONGEST_TEXT // 2 :]}"
    return printable(text)


def with_arrows(text: str) -> str:
    return re.sub(r"(?<= )(?:<->|->|<-)(?= )", lambda found: _ARROWS[found[0]], text)


def with_flags(text: str) -> Markup:
    """Options set as code, which also keeps a line from breaking at their hyphens."""
    return Markup(re.sub(r"(?<= )--[a-z][a-z-]+", r"<code>\g<0></code>", str(escape(page_text(text)))))


def table_view(table: Table) -> TableView:
    rows = [[with_arrows(cell(value)) for value in row] for row in table.rows[:_MOST_ROWS]]
    numeric = [
        bool(table.columns)
        and any(column)
        and is_numeric(column)
        and max(map(len, column)) <= _LONGEST_NUMBER
        for column in zip(*rows, strict=True)
    ]
    return TableView(table, rows, numeric, len(table.rows) - len(rows))


def figure_view(figure: Figure, *, narrow_too: bool = True) -> FigureView:
    try:
        narrow = _image(figure.narrow_svg()) if narrow_too and figure.narrow_svg else None
        svg = figure.svg()
        alt = f"{figure.title}. {figure.in_words()}" if figure.in_words else figure.title
        # Matplotlib draws letters as shapes, and keeps the words in comments.
        words = " ".join(re.findall(r"(?:<!--|<text[^>]*>)([^<>]*)", svg))
        return FigureView(figure, _image(svg), narrow, alt, words)
    except CausalDagError as error:  # The rest of the report must still appear.
        return FigureView(figure, why_not=str(error))


def least_width(svg: str) -> int:
    """In pixels: how far a picture may shrink."""
    width = _width(svg)
    return round(width * _SCROLLING_SCALE) if width > _WIDEST_TO_FIT else 0


def _width(svg: str) -> float:
    found = re.search(r'<svg[^>]*?\swidth="([\d.]+)pt"', svg)
    return float(found[1]) * _PIXELS_PER_POINT if found else 0


def _image(svg: str) -> Image:
    # As images, drawings keep their ids apart and can run no script.
    return Image(
        Markup(f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"),
        least_width(svg),
        round(_width(svg) * _LEGIBLE_SCALE),
    )
