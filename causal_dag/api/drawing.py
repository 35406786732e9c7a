"""Pictures of a graph."""

from dataclasses import dataclass

from causal_dag.api.inputs import spare_inputs
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.output import PathLike, file_format, whole_file
from causal_dag.errors import NotIdentifiedError, OptionError, require_choice
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.question import ask
from causal_dag.reporting.graphs.drawing import graph_diagram, require_small
from causal_dag.reporting.render.diagram.image import render_image
from causal_dag.reporting.render.diagram.mermaid import format_mermaid
from causal_dag.reporting.render.diagram.shapes import Diagram

_IMAGES = ("svg", "png", "pdf")
FORMATS = (*_IMAGES, "dot", "gv", "mmd", "mermaid")


@dataclass(frozen=True, repr=False)
class Drawing:
    """A picture that shows in a notebook, and can be saved in any format."""

    graph: Graph
    diagram: Diagram

    def render(self, kind: str = "svg") -> bytes:
        """The content of a file with this ending."""
        require_choice("format", kind, FORMATS)
        if kind in _IMAGES:
            return render_image(self.diagram, kind)
        if kind in ("mmd", "mermaid"):
            return format_mermaid(self.diagram).encode()
        from causal_dag.files.graph_writing import format_dot

        return format_dot(self.graph, self.diagram).encode()

    def save(self, path: PathLike) -> None:
        content = self.render(file_format(path, FORMATS))
        with whole_file(path) as scratch:
            scratch.write_bytes(content)

    def __repr__(self) -> str:
        return f"<Drawing of {len(self.graph.nodes):,} nodes; use .save('graph.svg')>"

    def _repr_svg_(self) -> str:
        return self.render().decode()


def draw(
    graph: GraphSource,
    output: PathLike | None = None,
    *,
    adjust: Names | None = None,
    recommended: bool = False,
    treatment: Names | None = None,
    outcome: str | None = None,
    effect: str = "total",
    horizon: int | None = None,
) -> Drawing:
    """Draw the graph with its causal and biasing paths, given ``adjust`` or the ``recommended`` controls.

    The ending of ``output`` picks the format: svg, png, pdf, dot or mmd.
    """
    kind = None if output is None else file_format(output, FORMATS)
    spare_inputs(output, graph)
    loaded = as_graph(graph)
    if kind in _IMAGES:
        require_small(loaded)
    if recommended and adjust is not None:
        raise OptionError(
            "--recommended chooses the controls, so it takes no --adjust.", "Give one or the other."
        )
    asked = recommended or (treatment, outcome, effect, horizon) != (None, None, "total", None)
    question = None
    if asked or (loaded.treatments and loaded.outcome):
        question = ask(loaded, treatment, outcome, effect, horizon)
    if recommended and question:
        from causal_dag.graph.identification import Identification

        if (adjust := Identification(loaded, question).recommended) is None:
            raise NotIdentifiedError(
                f"No set of controls gives the {question}.", "Leave out --recommended to see the open paths."
            )
    drawing = Drawing(loaded, graph_diagram(loaded, question, loaded.terms(adjust, "control")))
    if output is not None:
        drawing.save(output)
    return drawing
