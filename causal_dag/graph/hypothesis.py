"""A graph that was learnt from data, and the edges in it whose direction is only a guess."""

from collections.abc import Iterable, Iterator, Sequence, Set

from causal_dag.core.words import listing
from causal_dag.errors import GraphError
from causal_dag.graph.notation import Edge, format_edges

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def read_mark(given: object) -> bool:
    if (marked := _TRUTH.get(str(given).lower())) is None:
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
            )
        yield min(both)


def hypothesis_notes(marked: bool, undecided: Sequence[Edge]) -> Iterator[str]:
    if marked:
        yield (
            "This rests on a hypothesis: the graph is a draft, which may lack hidden causes or have wrong "
            "edges. Review it, and then remove its 'hypothesis' mark."
        )
    if undecided:
        yield (
            f"The data could not tell the direction of {listing(format_edges(undecided))}, so the graph only "
            "guesses. Settle each from what you know, and take it out of 'undecided'."
        )


def guesses_at_stake(undecided: Sequence[Edge], on_causal_paths: Set[str]) -> Iterator[str]:
    """The warning for a question whose treatment, mediators or outcome an undecided edge touches."""
    if touching := [edge for edge in undecided if not on_causal_paths.isdisjoint(edge[:2])]:
        yield (
            f"Do not act on this answer yet: it takes the undecided {listing(format_edges(touching))} as "
            "given, and the other direction may need other controls or give another effect."
        )
