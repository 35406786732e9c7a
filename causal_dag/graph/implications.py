"""What data could say against a graph, and which of its arrows they could not."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from causal_dag.core.results import Result
from causal_dag.core.words import counted
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, Term, format_edges, set_text
from causal_dag.graph.separators import Separators
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.render.report import Report, Table


@dataclass(frozen=True)
class Independence:
    x: str
    y: str
    given: frozenset[str]

    def __str__(self) -> str:
        return f"{self.x} ⊥ {self.y}" + (f" | {set_text(self.given)}" if self.given else "")


@dataclass(frozen=True, repr=False)
class Implications(Result):
    graph: Graph
    most: int = 50

    def independencies(self) -> Iterator[Independence]:
        """For each pair of measured nodes that can be separated, one minimal set that does it. Lazy.

        With lags, the first of a pair reaches as far back as the graph's longest lag.
        """
        graph = self.graph
        window = graph.window(graph.max_lag)
        unmeasured = graph.latent | graph.selected
        measured = [name for name in graph.order if name not in unmeasured]
        for lag in range(graph.max_lag + 1):
            for position, later in enumerate(measured):
                for earlier in measured if lag else measured[:position]:
                    x = window.node(Term(earlier, lag))
                    y = window.node(Term(later))
                    # All calendar nodes are functions of time, so none is independent of another.
                    dated = graph.calendar_nodes.intersection([earlier, later])
                    if (lag and dated) or len(dated) == 2 or x in window.dag.parents[y]:
                        continue
                    given = Separators(window.dag, {y}, {x}, window.unmeasured, window.selected).nearest
                    if given is not None:
                        yield Independence(str(window.label(x)), later, window.names(given))

    @cached_property
    def reversible_edges(self) -> tuple[str, ...]:
        """The edges that point the other way in some graph with the same independencies.

        This is Chickering's (1995) labelling, with lagged edges and hidden causes fixed in advance.
        """
        graph = self.graph
        window = graph.window()
        parents = window.dag.parents
        order = [graph.positions[name] for name in graph.order]
        rank = {
            node: position
            for position, node in enumerate(order)
            if graph.nodes[node] not in graph.calendar_nodes
        }
        compelled: dict[int, set[int]] = {}
        edges = []
        for node in order:
            causes = set(parents[node])
            compelled[node] = causes
            fixed = {cause for cause in causes if cause not in rank}
            if (last := max(causes - fixed, key=rank.__getitem__, default=None)) is None:
                continue
            if compelled[last] <= causes and causes - {last} <= set(parents[last]):
                compelled[node] = compelled[last] | fixed
                edges += [Edge(graph.nodes[cause], graph.nodes[node]) for cause in causes - compelled[node]]
        return tuple(format_edges(edges))

    def report(self) -> Report:
        listed, complete = self._listed()
        count = f"{'' if complete else 'more than '}{counted(len(listed), 'independence')}"
        headline = f"The graph implies {count if listed else 'no independence'} that data can test."
        if self.reversible_edges:
            headline += f" Data cannot tell the direction of {counted(len(self.reversible_edges), 'edge')}."
        rows = [(each.x, each.y, set_text(each.given)) for each in listed]
        tables = [
            Table("What must hold in the data", ("This", "is independent of", "given"), rows),
            Table("Edges that could point the other way", (), [(edge,) for edge in self.reversible_edges]),
        ]
        assumptions = [
            "The graph is complete. Each independence follows from an arrow or a common cause that it leaves "
            "out, so one that fails in the data points to something missing.",
            "The nodes are measured well. Noise in a node that is given can make an independence fail even "
            "where the graph is right.",
        ]
        return Report(headline, tables, self._notes(complete), (), graph_figure(self.graph), assumptions)

    def _fields(self) -> dict[str, Any]:
        listed, complete = self._listed()
        return {
            "independencies": list(map(asdict, listed)),
            "independencies_complete": complete,
            "reversible_edges": self.reversible_edges,
            "notes": self._notes(complete),
        }

    def _listed(self) -> tuple[list[Independence], bool]:
        listed = list(islice(self.independencies(), self.most + 1))
        return listed[: self.most], len(listed) <= self.most

    def _notes(self, complete: bool) -> list[str]:
        notes = [] if complete else ["--most lists more independences."]
        if self.reversible_edges:
            notes.append(
                "Reversing one edge may mean reversing others too. Their directions rest on your knowledge."
            )
        graph = self.graph
        if graph.latent or graph.selected or any(edge.bidirected for edge in graph.edges):
            notes.append(
                "Hidden and selected nodes may leave the data unable to tell further directions too."
            )
        return [*notes, *graph.notes]
