"""What is to be drawn: a graph, a question on it and some controls."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from causal_dag.core.output import PathLike, file_format, whole_file
from causal_dag.core.results import presenter
from causal_dag.errors import require_choice
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question

IMAGE_FORMATS = ("svg", "png", "pdf")
FORMATS = (*IMAGE_FORMATS, "dot", "gv", "mmd", "mermaid")


@dataclass(frozen=True, repr=False)
class Drawing:
    """A picture of a graph, which shows in a notebook and can be saved in any format.

    Attributes
    ----------
    graph : Graph
        The graph that is drawn.
    question : Question or None
        The effect whose causal and biasing paths are coloured.
    controls : tuple of Term
        The nodes that are marked as adjusted for.

    Examples
    --------
    >>> import causal_dag as cd
    >>> drawing = cd.draw(cd.Graph("x -> y"))
    >>> drawing.render("dot").startswith(b"digraph")
    True
    """

    graph: Graph
    question: Question | None
    controls: tuple[Term, ...]

    @cached_property
    def diagram(self) -> Any:
        """The boxes, arrows, legend and caption, before they are laid out."""
        return presenter("graphs.drawing").graph_diagram(self.graph, self.question, self.controls)

    def render(self, kind: str = "svg") -> bytes:
        """Give the content of a file with this ending.

        Parameters
        ----------
        kind : {'svg', 'png', 'pdf', 'dot', 'gv', 'mmd', 'mermaid'}, default 'svg'
            The format.

        Returns
        -------
        bytes
        """
        require_choice("format", kind, FORMATS)
        return bytes(presenter("graphs.drawing").render(self, kind))

    def save(self, path: PathLike) -> None:
        """Write the picture to a file.

        Parameters
        ----------
        path : str or path
            The file, whose ending picks the format as in `render`.
        """
        content = self.render(file_format(path, FORMATS))
        with whole_file(path) as scratch:
            scratch.write_bytes(content)

    def __repr__(self) -> str:
        return str(presenter("graphs.drawing").summary(self))

    def _repr_svg_(self) -> str:
        return self.render().decode()
