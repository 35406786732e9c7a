"""A graph that was learnt from data, and the edges in it whose direction is only a guess."""

from collections.abc import Iterable, Iterator, Set

from causal_dag.errors import GraphError
from causal_dag.graph.notation import Edge, format_edges

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def read_mark(given: object) -> bool:
    marked = _TRUTH.get(str(given).lower())
    if marked is None:
        raise GraphError(f"'hypothesis' is '{given}', but must be true or false.")
    return marked


def as_declared(undecided: Iterable[Edge], declared: Set[Edge]) -> Iterator[Edge]:
    """Each edge the way round that the graph has it, so that trying the other way keeps the mark."""
    for edge in undecided:
        both = declared & {edge, Edge(edge.target, edge.source)}
        if edge.lag or edge.bidirected or not both:
            raise GraphError(
                f"The undecided edge '{format_edges([edge])[0]}' is not a same-period edge of the graph.",
                "List it under 'edges' too, or take it out of 'undecided'.",
            ).about(format_edges([edge])[0], "undecided")
        yield min(both)
