"""Tables and figures, made ready for the templates."""

import math
import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

from markupsafe import Markup, escape

from causal_dag.core.words import cell, printable
from causal_dag.errors import CausalDagError
from causal_dag.reporting.render.report import Figure, Table
from causal_dag.reporting.render.text import is_numeric

_MOST_ROWS = 500
_LONGEST_TEXT = 1_500
_LONGEST_NUMBER = 32  # In letters. A longer text that starts with a digit is a sentence.
_LEAST_PIXELS = 11
# Graphviz states a text's size in points. matplotlib draws its letters 100 points high, and scales them.
_FONT_SIZE = re.compile(r'font-size="([\d.]+)"|scale\((0\.\d+) -0\.\d+\)')
# In pixels, on a phone of 390 and in the widest of the usual fonts.
_TABLE_WIDTH = 358
_LETTER = 8.6
_CELL_PADDING = 12
_LEAST_TEXT_COLUMN = 14  # In letters.
_HYPHENATED = re.compile(r"\b\d{4}-\d\d-\d\d\b|\[t-[-.t\d]+\]")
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

    @property
    def is_wide(self) -> bool:
        """Whether a phone has no room for its columns, so that each row becomes a card of labelled cells."""
        headings = self.table.columns or repeat("")
        columns = zip(headings, zip(*self.rows, strict=True), self.numeric, strict=False)
        width = sum(_LETTER * _least_letters(*column) + _CELL_PADDING for column in columns)
        return width - _CELL_PADDING > _TABLE_WIDTH


@dataclass(frozen=True)
class Image:
    source: Markup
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


def unbroken(text: str) -> Markup:
    """Options set as code. No line breaks at their hyphens, or at those of a date or a lag."""
    marked = re.sub(r"(?<= )--[a-z][a-z-]+", r"<code>\g<0></code>", str(escape(page_text(text))))
    return Markup(_HYPHENATED.sub(r'<span class="whole">\g<0></span>', marked))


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


def legible_width(svg: str) -> int:
    """In pixels: how far a picture may shrink before its smallest text is too small."""
    width = re.search(r'<svg[^>]*?\swidth="([\d.]+)pt"', svg)
    sizes = [float(points) if points else 100 * float(scale) for points, scale in _FONT_SIZE.findall(svg)]
    return math.ceil(float(width[1]) * _LEAST_PIXELS / min(sizes)) if width and sizes else 0


def _image(svg: str) -> Image:
    # As images, drawings keep their ids apart and can run no script.
    return Image(Markup(f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"), legible_width(svg))


def _least_letters(heading: str, cells: Sequence[str], is_numeric: bool) -> int:
    """A number stays on one line. A text may break between words, but not into a sliver."""
    longest = max(map(len, cells))
    words = [len(word) for text in (heading, *cells) for word in text.split()]
    return max([*words, longest if is_numeric else min(longest, _LEAST_TEXT_COLUMN)])
