"""The base of every result, and the one hook by which a result reaches its words and pictures.

A result is data, and imports nothing from `causal_dag.reporting`. It names a module there, its presenter,
which is loaded when the result is first shown. A presenter has these functions of the result:

``report(result) -> Report``
    The headline, tables and notes that are printed.
``fields(result) -> dict``
    The JSON. It may hold sets, tuples, NumPy values and NaN.
``page(result) -> Report``, optional
    The report with what only a page shows, such as the graph and the assumptions.
``plot(result) -> matplotlib.figure.Figure``, for a `Plottable`
    The picture.
"""

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def presenter(name: str) -> Any:
    """A module of `causal_dag.reporting`. This is the only way in which a lower layer reaches one."""
    return import_module(f"causal_dag.reporting.{name}")


class Result:
    """The base of every result. Subclasses are ``@dataclass(frozen=True, repr=False)``."""

    presented_by: ClassVar[str]

    def report(self) -> Any:
        """The headline, tables and notes that ``print`` shows."""
        return presenter(self.presented_by).report(self)

    def full_report(self) -> Any:
        """The report with all that only a page shows, such as the graph and the assumptions."""
        module = presenter(self.presented_by)
        return getattr(module, "page", module.report)(self)

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write the result as one HTML page that needs nothing else.

        Parameters
        ----------
        path : str or path
            The file to write, which must end in ``.html``.
        """
        presenter("render.html.page").save_page(self.full_report(), path)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that are valid JSON, as the command prints it with ``--json``."""
        fields = presenter(self.presented_by).fields(self)
        plain: dict[str, Any] = presenter("render.json_values").to_plain(fields)
        return plain

    def __repr__(self) -> str:
        return str(presenter("render.text").render_text(self.report()))

    def _repr_html_(self) -> str:
        return str(presenter("render.html.page").render_fragment(self.report()))


class Plottable(Result):
    """A result that has a picture."""

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Draw the result.

        Parameters
        ----------
        path : str or path, optional
            A ``.png``, ``.svg`` or ``.pdf`` file in which to save the picture too.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return saved(presenter(self.presented_by).plot(self), path)


def saved(figure: "Figure", path: str | PathLike[str] | None) -> "Figure":
    """The figure, after writing it to the path if there is one."""
    if path is not None:
        presenter("render.plots").save_plot(figure, path)
    return figure
