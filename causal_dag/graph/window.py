"""A graph unrolled over periods t-depth..t, with everything earlier kept as hidden history.

Each series gets one history node, which stands for all its earlier periods. History nodes are linked as
their series are, so every open path through the real past has an open twin through them. Cutting the
window can therefore hide a valid set, but never make an invalid one look valid.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property

from causal_dag.core.limits import MAX_NODES, require_memory
from causal_dag.errors import LimitError
from causal_dag.graph.dag import Adjacency, Dag
from causal_dag.graph.notation import Edge, Term, format_span, format_terms

# A generous guess at an edge's cost: a Python integer, and its slot in a tuple of parents and of children.
_BYTES_PER_EDGE = 100


class Window:
    """Node ``lag * width + series``. The series are the graph's nodes, then one for each ``<->``.

    ``positions`` numbers the graph's nodes in order. A ``timeless`` node is one variable for all periods.
    A window of no ``depth`` is for a graph with no lags.
    """

    def __init__(
        self,
        positions: Mapping[str, int],
        edges: Sequence[Edge],
        depth: int,
        *,
        latent: Set[str],
        selected: Set[str],
        timeless: Set[str],
    ) -> None:
        _require_within_limits(len(positions), len(edges), periods=depth + 1)
        self.depth = depth
        self._series = positions
        self._names = tuple(positions)
        self._unmeasured_names = latent | selected
        self._timeless = {positions[name] for name in timeless}
        self._causes = _series_causes(positions, edges)
        self.width = len(self._causes)
        self.size = self.width * (depth + 1)
        self._history: list[int] = []
        parents = self._unrolled_parents()
        # Earlier periods may or may not be selected on. A given child opens paths and blocks none.
        now = sorted(positions[name] for name in selected)
        earlier = [series + lag * self.width for series in now for lag in range(1, depth + 1)]
        markers = range(len(parents), len(parents) + len(earlier))
        self.selected = frozenset([*now, *markers])
        self.dag = Dag(parents + [(node,) for node in earlier])

    def node(self, term: Term) -> int:
        series = self._series[term.name]
        return series if series in self._timeless else series + term.lag * self.width

    def nodes(self, terms: Iterable[Term]) -> frozenset[int]:
        return frozenset(map(self.node, terms))

    def is_named(self, node: int) -> bool:
        """Whether the node is one of the user's, rather than history or the cause behind a ``<->``."""
        lag, series = divmod(node, self.width)
        return lag <= self.depth and series < len(self._series) and not (lag and series in self._timeless)

    def term(self, node: int) -> Term:
        lag, series = divmod(node, self.width)
        return Term(self._names[series], lag)

    def names(self, nodes: Iterable[int]) -> frozenset[str]:
        if not self.depth:
            return frozenset(map(self._names.__getitem__, nodes))
        return frozenset(format_terms(map(self.term, nodes)))

    def periods_of(self, names: Iterable[str]) -> frozenset[int]:
        """Every period of these series."""
        return self.nodes(Term(name, lag) for name in names for lag in range(self.depth + 1))

    def history_of(self, names: Iterable[str]) -> frozenset[int]:
        """The nodes that stand for these series before the window."""
        nodes = (self._history[self._series[name]] for name in names if self._history)
        return frozenset(node for node in nodes if node >= self.size)

    @cached_property
    def dag_without_history(self) -> Dag:
        """The window without history and selection markers, whose paths may not exist and prove no link."""
        if len(self.dag) == self.size:
            return self.dag
        kept: Adjacency = [[p for p in parents if p < self.size] for parents in self.dag.parents[: self.size]]
        return Dag(kept + [()] * (len(self.dag) - self.size))

    def label(self, node: int) -> str | None:
        """The node as a path shows it. None for the cause behind a ``<->``."""
        lag, series = divmod(node, self.width)
        if node in self.selected and lag:
            return "selection"
        if series >= len(self._series):
            return None
        name = self._names[series]
        return format_span(name, lag, lag) if lag <= self.depth else f"{name}[before t-{self.depth}]"

    @cached_property
    def unmeasured(self) -> frozenset[int]:
        """The nodes that no adjustment set may hold, because the data lack them or never vary in them."""
        unnamed = (node for node in range(len(self.dag)) if not self.is_named(node))
        return self.periods_of(self._unmeasured_names).union(unnamed)

    def _unrolled_parents(self) -> Adjacency:
        """Each node's parents: the window's nodes, and then the history's."""
        if not self.depth:
            return [tuple([series for series, _ in causes]) for causes in self._causes]
        width = self.width
        depth = self.depth
        timeless = self._timeless
        summary = Dag([sorted({s for s, _ in causes} - {own}) for own, causes in enumerate(self._causes)])
        # Series that feed back on each other share a history node, which keeps the graph acyclic.
        labels = summary.components()
        history = [s if s in timeless else self.size + label for s, label in enumerate(labels)]
        self._history = history

        def parents_at(causes: Sequence[tuple[int, int]], period: int) -> tuple[int, ...]:
            nodes = (
                history[s] if s in timeless or period + lag > depth else s + (period + lag) * width
                for s, lag in causes
            )
            return tuple(dict.fromkeys(nodes))

        parents: Adjacency = [
            parents_at(causes, period) for period in range(depth + 1) for causes in self._causes
        ]
        earlier = summary.condensation(labels).parents
        return parents + [sorted(history[label] for label in causes) for causes in earlier]


def _series_causes(positions: Mapping[str, int], edges: Sequence[Edge]) -> list[list[tuple[int, int]]]:
    """For each series, the series and lag of each of its causes."""
    causes: list[list[tuple[int, int]]] = [[] for _ in positions]
    for source, target, lag, bidirected in edges:
        if bidirected:
            causes[positions[source]].append((len(causes), 0))
            causes[positions[target]].append((len(causes), lag))
            causes.append([])
        else:
            causes[positions[target]].append((positions[source], lag))
    return causes


def _require_within_limits(series: int, edges: int, periods: int) -> None:
    job = f"Unrolled over {periods:,} periods, this graph"
    repair = "Use shorter lags or fewer series."
    if series * periods > MAX_NODES:
        raise LimitError(f"{job} has {series * periods:,} nodes; the limit is {MAX_NODES:,}.", repair)
    require_memory(edges * periods * _BYTES_PER_EDGE, job, repair)
