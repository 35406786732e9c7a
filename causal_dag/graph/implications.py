"""What data could say against a graph, and which of its arrows they could not."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from causal_dag.core.results import Result
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, Term, format_edges, set_text
from causal_dag.graph.options import ImplicationOptions
from causal_dag.graph.separators import Separators
from causal_dag.graph.window import Window


@dataclass(frozen=True)
class Independence:
    """The claim that ``x`` is independent of ``y``, given the nodes in ``given``."""

    x: str
    y: str
    given: frozenset[str]

    def __str__(self) -> str:
        claim = f"{self.x} ⊥ {self.y}"
        return f"{claim} | {set_text(self.given)}" if self.given else claim


@dataclass(frozen=True, repr=False)
class Implications(Result):
    """The conditional independences that a graph implies, and the edges that they leave undirected.

    Attributes
    ----------
    reversible_edges : tuple of str
        The edges that point the other way in some graph with the same independences.
    most : int
        How many independences are printed.

    Examples
    --------
    >>> import causal_dag as cd
    >>> implied = cd.implications(cd.Graph("a -> x -> y <- b"))
    >>> implied.reversible_edges
    ('a -> x',)
    """

    presented_by = "graphs.implications"

    graph: Graph
    most: int = ImplicationOptions.most

    def independencies(self) -> Iterator[Independence]:
        """Yield, for each pair of measured nodes that can be separated, one minimal set that does it.

        With lags, the first of a pair reaches as far back as the graph's longest lag.

        Yields
        ------
        Independence
            The pair as ``x`` and ``y``, and the set as ``given``.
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
                    is_repeat = lag and not graph.timeless_nodes.isdisjoint([earlier, later])
                    if is_repeat or len(dated) == 2 or x in window.dag.parents[y]:
                        continue
                    if (given := self._separator(window, x, y)) is not None:
                        yield Independence(str(window.label(x)), later, window.names(given))

    def _separator(self, window: Window, x: int, y: int) -> frozenset[int] | None:
        """A test has only the complete cases, so it is also given the indicator of each node that it uses."""
        indicators = self.graph.indicators
        selected = window.selected
        used = {x, y}
        while True:
            names = indicators.keys() & {window.term(node).name for node in used}
            selected |= window.periods_of(indicators[name] for name in names)
            if x in selected or y in selected:
                return None
            given = Separators(window.dag, {y}, {x}, window.unmeasured, selected).nearest
            if given is None or not indicators or given <= used:
                return given
            used |= given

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
            if causes == fixed:
                continue
            last = max(causes - fixed, key=rank.__getitem__)
            if compelled[last] <= causes and causes - {last} <= set(parents[last]):
                compelled[node] = compelled[last] | fixed
                edges += [Edge(graph.nodes[cause], graph.nodes[node]) for cause in causes - compelled[node]]
        return tuple(format_edges(edges))
