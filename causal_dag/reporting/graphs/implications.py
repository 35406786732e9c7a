"""A graph's testable implications, as people and programs read them."""

from dataclasses import asdict
from itertools import islice
from typing import Any

from causal_dag.core.spelling import flag
from causal_dag.core.words import counted
from causal_dag.graph.implications import Implications, Independence
from causal_dag.graph.notation import set_text
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.render.report import Report, Table

_ASSUMPTIONS = (
    "The graph is complete. Each independence follows from an arrow or a common cause that it leaves "
    "out, so one that fails in the data points to something missing.",
    "The nodes are measured well. Noise in a node that is given can make an independence fail even "
    "where the graph is right.",
)


def report(implied: Implications) -> Report:
    listed, is_complete = _listed(implied)
    count = counted(len(listed), "independence") if listed else "no independence"
    headline = f"The graph implies {'' if is_complete else 'more than '}{count} that data can test."
    if implied.reversible_edges:
        headline += f" Data cannot tell the direction of {counted(len(implied.reversible_edges), 'edge')}."
    rows = [(each.x, each.y, set_text(each.given)) for each in listed]
    tables = [
        Table("What must hold in the data", ("This", "is independent of", "given"), rows),
        Table("Edges that could point the other way", (), [(edge,) for edge in implied.reversible_edges]),
    ]
    notes = _notes(implied, is_complete)
    return Report(headline, tables, notes, graph=graph_figure(implied.graph), assumptions=_ASSUMPTIONS)


def fields(implied: Implications) -> dict[str, Any]:
    listed, is_complete = _listed(implied)
    return {
        "independencies": list(map(asdict, listed)),
        "independencies_complete": is_complete,
        "reversible_edges": implied.reversible_edges,
        "notes": _notes(implied, is_complete),
    }


def _listed(implied: Implications) -> tuple[list[Independence], bool]:
    """The independences to show, and whether they are all."""
    listed = list(islice(implied.independencies(), implied.most + 1))
    return listed[: implied.most], len(listed) <= implied.most


def _notes(implied: Implications, is_complete: bool) -> list[str]:
    graph = implied.graph
    notes = [] if is_complete else [f"{flag('most')} lists more independences."]
    if implied.reversible_edges:
        notes.append(
            "Reversing one edge may mean reversing others too. Their directions rest on your knowledge."
        )
    if graph.latent or graph.selected or any(edge.bidirected for edge in graph.edges):
        notes.append("Hidden and selected nodes may leave the data unable to tell further directions too.")
    return [*notes, *graph.notes]
