"""How a result describes itself, once, for every kind of output."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    """Rows under column headings. With no headings, each row is a label and its value."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Figure:
    """A picture, drawn only if a page asks for it."""

    title: str
    svg: Callable[[], str]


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


class Result(ABC):
    """The base of every result. Subclasses are ``@dataclass(frozen=True, repr=False)``."""

    @abstractmethod
    def report(self) -> Report:
        """The result as people read it."""

    @abstractmethod
    def _fields(self) -> dict[str, Any]:
        """The result as programs read it. May hold sets, tuples, NumPy values and NaN."""

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that are valid JSON."""
        from causal_dag.display.plain import to_plain

        return {key: to_plain(value) for key, value in self._fields().items()}

    def __repr__(self) -> str:
        from causal_dag.display.text import render_text

        return render_text(self.report())

    def _repr_html_(self) -> str:
        from causal_dag.display.html import render_html

        return render_html(self.report(), whole_page=False)
