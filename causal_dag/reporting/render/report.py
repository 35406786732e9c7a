"""How a result describes itself, once, for every kind of output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from causal_dag.core.words import Cell

if TYPE_CHECKING:
    from causal_dag.reporting.render.explorer import Explorer


@dataclass(frozen=True)
class Table:
    """Rows under column headings. With no headings, each row is a label and its value."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    """How to read it. For pages only."""
    page_title: str = ""
    """For a table that needs no title in a terminal or a notebook."""


@dataclass(frozen=True)
class Figure:
    """A picture, drawn only if a page asks for it."""

    title: str
    svg: Callable[[], str]
    caption: str = ""
    """How to read it. For pages only."""
    narrow_svg: Callable[[], str] | None = None
    """The same picture, laid out for a phone."""
    in_words: Callable[[], str] | None = None
    """What it shows, for those who cannot see it, where no table says the same."""


@dataclass(frozen=True)
class Bar:
    label: str
    text: str
    length: float
    """From 0 to 1, as is the ``mark`` to compare it with."""
    mark: float


@dataclass(frozen=True)
class Stop:
    """One position of a slider."""

    value: str
    sentence: str
    bars: Sequence[Bar]


@dataclass(frozen=True)
class Slider:
    """Bars that change with one amount. A page has one at most, and on paper shows the stop at ``start``."""

    label: str
    stops: Sequence[Stop]
    start: int
    caption: str


@dataclass(frozen=True)
class Section:
    """A part of a page that comes before the graph and the evidence."""

    anchor: str
    title: str
    link: str
    """Its name in the contents."""
    exhibits: Sequence[Table | Figure | Slider]


@dataclass(frozen=True)
class Report:
    """The finding in a sentence, and the evidence for it."""

    headline: str
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    # The rest is shown on pages only.
    lesson: Sequence[str] = ()
    """What the author of the graph or the model wrote above it, by paragraph."""
    sections: Sequence[Section] = ()
    evidence: str = ""
    """What the tables say, where the headline is about something else."""
    graph: Figure | None = None
    """The causal graph behind the finding: see ``graph.figure.graph_figure``."""
    assumptions: Sequence[str] = ()
    """What must hold for the finding to be right, a plain sentence or two each."""
    seed: int | None = None
    """None where nothing random was drawn."""
    explorer: "Explorer | None" = None
    """An interactive picture, which takes the place of ``graph``."""
