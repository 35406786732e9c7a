"""The graph as a figure of a report."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

from causal_dag.core.words import listing
from causal_dag.errors import CausalDagError, LimitError
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.question import Question, ask
from causal_dag.reporting.render.diagram.shapes import MOST_BOXES_DOWNWARD, Diagram
from causal_dag.reporting.render.report import Figure

# By judgement, a larger graph cannot be read at the width of a page.
_MOST_NODES = 150
_MOST_ARROWS = 400


def graph_figure(graph: Graph, controls: Names | None = None, question: Question | None = None) -> Figure:
    """The graph with its ``controls`` marked. Where it is too large to read, a page says so instead.

    With a list of controls, even an empty one, the paths of the ``question`` are coloured and the caption
    judges the list. The question defaults to the graph's own.
    """

    @cache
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

    def svg(downward: bool = False) -> str:
        from causal_dag.reporting.render.diagram.image import render_image

        return render_image(replace(diagram(), downward=downward), "svg").decode()

    narrow = (lambda: svg(downward=True)) if len(graph.nodes) <= MOST_BOXES_DOWNWARD else None
    return Figure("The graph", svg, name_key(graph), narrow_svg=narrow, in_words=lambda: diagram().in_words())


def name_key(graph: Graph) -> str:
    """A drawing and a finding have labels where tables and paths have names, so a page pairs them once."""
    pairs = [
        f"{graph.label(node)} is {node}"
        for node in graph.nodes
        if graph.label(node).casefold() != node.casefold().replace("_", " ") and graph.label(node) != node
    ]
    return f"Among the names in the files, {listing(pairs, most=MOST_BOXES_DOWNWARD)}." if pairs else ""


def fits_a_page(graph: Graph) -> bool:
    return len(graph.nodes) <= _MOST_NODES and len({edge[:2] for edge in graph.edges}) <= _MOST_ARROWS
