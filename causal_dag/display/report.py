"""How a result describes itself, once, for every kind of output."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causal_dag.display.explorer import Explorer

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    """Rows under column headings. With no headings, each row is a label and its value."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    """How to read it. For pages only."""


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
class Report:
    """The finding in a sentence, and the evidence for it."""

    headline: str
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    # The rest is shown on pages only.
    graph: Figure | None = None
    """The causal graph behind the finding: see ``graph.figure.graph_figure``."""
    assumptions: Sequence[str] = ()
    """What must hold for the finding to be right, a plain sentence or two each."""
    seed: int | None = None
    """None where nothing random was drawn."""
    explorer: "Explorer | None" = None
    """An interactive picture, which takes the place of ``graph``."""


class Result(ABC):
    """The base of every result. Subclasses are ``@dataclass(frozen=True, repr=False)``."""

    @abstractmethod
    def report(self) -> Report:
        """The result as people read it."""

    @abstractmethod
    def _fields(self) -> dict[str, Any]:
        """The result as programs read it. May hold sets, tuples, NumPy values and NaN."""

    def full_report(self) -> Report:
        """The report with all that only a page shows, where that would slow the plain one."""
        return self.report()

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write the result as one HTML page that needs nothing else, as ``--report`` does."""
        from causal_dag.display.html import save_page

        save_page(self.full_report(), path)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that are valid JSON."""
        from causal_dag.display.plain import to_plain

        return {key: to_plain(value) for key, value in self._fields().items()}

    def __repr__(self) -> str:
        from causal_dag.display.text import render_text

        return render_text(self.report())

    def _repr_html_(self) -> str:
        from causal_dag.display.html import render_fragment

        return render_fragment(self.report())
