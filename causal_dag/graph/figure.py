"""The graph as a figure of a report."""

from collections.abc import Iterable
from html import escape

from causal_dag.display.report import Figure
from causal_dag.errors import CausalDagError, LimitError
from causal_dag.graph.graph import Graph
from causal_dag.graph.question import Question, ask

LARGEST_DRAWN = 150


def graph_figure(
    graph: Graph, controls: Iterable[str] | None = None, question: Question | None = None
) -> Figure | None:
    """The graph with its ``controls`` marked, or None where it is too large to read on a page.

    With a list of controls, even an empty one, the paths of the ``question`` are coloured and the caption
    judges the list. The question defaults to the graph's own.
    """

    def svg() -> str:
        from causal_dag.display.diagram_image import render_image
        from causal_dag.graph.drawing import graph_diagram

        try:
            diagram = graph_diagram(
                graph, None if controls is None else _asked(), graph.terms(controls or ())
            )
            return render_image(diagram, "svg").decode()
        except LimitError as error:  # The rest of the report must still appear.
            text = f'<text y="16" font-family="sans-serif" font-size="12">{escape(error.cause)}</text>'
            return f'<svg xmlns="http://www.w3.org/2000/svg" width="800" height="24">{text}</svg>'

    def _asked() -> Question | None:
        try:
            return question or ask(graph)
        except CausalDagError:
            return None

    return Figure("The graph", svg) if len(graph.nodes) <= LARGEST_DRAWN else None
