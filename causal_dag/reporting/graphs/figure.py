"""The graph as a figure of a report."""

from contextlib import suppress

from causal_dag.core.words import listing
from causal_dag.errors import CausalDagError, LimitError
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.question import Question, ask
from causal_dag.reporting.render.diagram.shapes import MOST_BOXES_DOWNWARD, Diagram
from causal_dag.reporting.render.page_layout import diagram_figure
from causal_dag.reporting.render.report import Figure

# By judgement, a larger graph cannot be read at the width of a page.
_MOST_NODES = 150
_MOST_ARROWS = 400


def graph_figure(graph: Graph, controls: Names | None = None, question: Question | None = None) -> Figure:
    """The graph with its ``controls`` marked. Where it is too large to read, a page says so instead.

    With a list of controls, even an empty one, the paths of the ``question`` are coloured and the caption
    judges the list. The question defaults to the graph's own.
    """

    def diagram() -> Diagram:
        from causal_dag.reporting.graphs.drawing import graph_diagram

        if not fits_a_page(graph):
            raise LimitError(
                f"With {len(graph.nodes):,} nodes and {len(graph.edges):,} edges, the graph is too large to "
                "read on a page.",
                "'causal-dag draw' writes it to a file of its own.",
            )
        if controls is None:
            if question is None:
                return graph_diagram(graph, None)
            marked = graph.for_question(question.treatment_names, question.outcome)
            return graph_diagram(marked, None)
        asked = question
        with suppress(CausalDagError):  # The controls show even where the graph has no question.
            asked = asked or ask(graph)
        return graph_diagram(graph, asked, graph.terms(controls))

    return diagram_figure("The graph", diagram, len(graph.nodes), name_key(graph))


def name_key(graph: Graph) -> str:
    """A drawing and a finding have labels where tables and paths have names, so a page pairs them once."""
    pairs = [
        f"{graph.label(node)} is called {node}"
        for node in graph.nodes
        if graph.label(node).casefold() != node.casefold().replace("_", " ") and graph.label(node) != node
    ]
    return f"In the graph's file, {listing(pairs, most=MOST_BOXES_DOWNWARD)}." if pairs else ""


def fits_a_page(graph: Graph) -> bool:
    return len(graph.nodes) <= _MOST_NODES and len({edge[:2] for edge in graph.edges}) <= _MOST_ARROWS
