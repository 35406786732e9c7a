"""The causal graph that a user declares."""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property
from itertools import combinations
from types import MappingProxyType
from typing import Any

from causal_dag.core.limits import MAX_NODES
from causal_dag.core.notes import HasNotes, Note
from causal_dag.errors import GraphError, LimitError, suggest
from causal_dag.graph.dag import Dag
from causal_dag.graph.declaration import (
    NO_DETAILS,
    as_items,
    cycle_error,
    implied_carry_over,
    read_edges,
    read_nodes,
)
from causal_dag.graph.details import Adstock, NodeDetails
from causal_dag.graph.hypothesis import as_declared, read_mark
from causal_dag.graph.lookalikes import lookalike_notes
from causal_dag.graph.notation import (
    Edge,
    Term,
    clean_name,
    format_edges,
    format_terms,
    parse_terms,
)
from causal_dag.graph.separation import is_separated
from causal_dag.graph.window import Window

Names = str | Iterable[str | Term]
"""A name, a comma-separated list or a collection. A name may carry a lag: ``tv[t-8..t]``."""

_CACHED_WINDOWS = 16
_MOST_NOTES = 10


class Graph(HasNotes):
    """An immutable causal graph, with the default question to ask of it.

    >>> graph = Graph(["z -> x -> y", "z -> y"], treatment="x", outcome="y")
    >>> graph.is_d_separated("z", "y", given="x")
    False
    """

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    positions: dict[str, int]
    latent: frozenset[str]
    selected: frozenset[str]
    treatments: tuple[str, ...]
    outcome: str | None
    name: str | None
    time: str | None
    unit: str | None
    hypothesis: bool
    undecided: tuple[Edge, ...]
    _details: dict[str, NodeDetails]
    _declared: set[Edge]
    _windows: dict[int, Window]

    def __init__(
        self,
        edges: str | Iterable[str | Sequence[Any]] = (),
        *,
        nodes: str | Iterable[str] | Mapping[str, Any] = (),
        latent: Names = (),
        selected: Names = (),
        treatment: Names | None = None,
        outcome: str | None = None,
        name: str | None = None,
        time: str | None = None,
        unit: str | None = None,
        hypothesis: bool = False,
        undecided: str | Iterable[str | Sequence[Any]] = (),
    ) -> None:
        declared = set(read_edges(edges))
        details = read_nodes(nodes)
        names = sorted({edge[0] for edge in declared}.union([edge[1] for edge in declared], details))
        if len(names) > MAX_NODES:
            raise LimitError(f"This graph has {len(names):,} nodes; the limit is {MAX_NODES:,}.")
        store = vars(self).update
        store(nodes=tuple(names), positions=dict(zip(names, range(len(names)), strict=True)))
        store(name=name, time=time, unit=unit, _windows={})
        store(_details={node: given for node, given in details.items() if given != NO_DETAILS})
        store(
            latent=frozenset(self.names(latent, "latent")),
            selected=frozenset(self.names(selected, "selected")),
        )
        store(treatments=tuple(sorted(self.names(treatment, "treatment"))))
        store(outcome=None if outcome is None else self.one_name(outcome, "outcome"))
        store(_declared=declared, hypothesis=read_mark(hypothesis))
        store(undecided=tuple(sorted(set(as_declared(read_edges(undecided), declared)))))
        store(edges=tuple(sorted(declared | implied_carry_over(declared, self._details, self.outcome))))
        self._require_consistent()

    def __setattr__(self, key: str, value: object) -> None:
        raise AttributeError("A graph cannot be changed. Use graph.replace(...) for a changed copy.")

    def replace(self, **changes: Any) -> "Graph":
        """A copy with some of the constructor's arguments changed."""
        nodes = {node: self.details(node) for node in self.nodes}
        if self.undecided and "edges" in changes:  # An edge that goes takes its mark along.
            changes["edges"] = edges = set(read_edges(changes["edges"]))
            kept = [edge for edge in self.undecided if edges & {edge, Edge(edge.target, edge.source)}]
            changes.setdefault("undecided", kept)
        return Graph(**{**self._settings(), "edges": self._declared, "nodes": nodes, **changes})

    def for_outcome(self, outcome: str | None) -> "Graph":
        """The graph to ask about another outcome, to which any adstock then carries over too."""
        if outcome in (None, self.outcome) or not any(details.adstock for details in self._details.values()):
            return self
        name = self.one_name(str(outcome), "outcome")
        return self.replace(outcome=name, treatment=[other for other in self.treatments if other != name])

    def to_dict(self) -> dict[str, Any]:
        """The graph as a graph file states it. ``Graph(**graph.to_dict())`` is equal to it."""
        linked = {name for edge in self.edges for name in edge[:2]}
        listed = [node for node in self.nodes if node in self._details or node not in linked]
        stated = {**self._settings(), "edges": format_edges(self.edges)}
        stated["undecided"] = stated.pop("undecided", None)  # It reads best below the edges.
        stated["nodes"] = {node: self.details(node).to_dict() for node in listed}
        return {key: value for key, value in stated.items() if value}

    @property
    def treatment(self) -> str | tuple[str, ...] | None:
        """The default treatment: a name, or a tuple where there are several."""
        return self.treatments[0] if len(self.treatments) == 1 else self.treatments or None

    def details(self, node: str) -> NodeDetails:
        return self._details.get(node, NO_DETAILS)

    def label(self, node: str) -> str:
        return self.details(node).label or node

    def parents(self, node: str) -> tuple[Term, ...]:
        """The node's direct causes, each with its lag."""
        return self._parents.get(self.one_name(node), ())

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The nodes, with same-period causes before their effects."""
        return tuple(self.nodes[position] for position in self._same_period.order)

    @cached_property
    def max_lag(self) -> int:
        return max((edge.lag for edge in self.edges), default=0)

    @cached_property
    def open_ended(self) -> frozenset[str]:
        """The nodes with an adstock whose length nothing states, and so is only the default."""
        lagged = {e.source for e in self._declared if e.lag and e.source != e.target and not e.bidirected}
        return frozenset(node for node, given in self._details.items() if given.adstock == Adstock()) - lagged

    @cached_property
    def calendar_nodes(self) -> frozenset[str]:
        return frozenset(node for node, details in self._details.items() if details.calendar)

    @cached_property
    def coded_notes(self) -> tuple[Note, ...]:  # type: ignore[override]
        """Whether the graph is only a hypothesis, and what looks like a slip in it but may be meant."""
        notes = [Note("graphs.hypothesis")] if self.hypothesis else []
        if self.undecided:
            notes.append(Note("graphs.undecided_edges", edges=self.undecided))
        notes += lookalike_notes(self.nodes)
        linked = {name for edge in self.edges for name in edge[:2]}
        isolated = sorted(self._details.keys() - linked)[:_MOST_NOTES]
        return (*notes, *(Note("graphs.isolated_node", name=name) for name in isolated))

    def terms(self, names: Names | None, role: str = "node") -> tuple[Term, ...]:
        """The variables that ``names`` stands for, each once. An unknown name is an error."""
        known = self.positions
        found: dict[Term, None] = {}
        for item in as_items(names):
            if isinstance(item, str) and item in known:
                found[Term(item)] = None
                continue
            for term in [item] if isinstance(item, Term) else self._parse(str(item)):
                if term.name not in known:
                    raise GraphError(f"The {role} '{term.name}' is not in the graph.", self._meant(term.name))
                if term.lag < 0:
                    raise GraphError(f"'{item}' lies after period t.", "Count back from t, as in x[t-1].")
                found[term] = None
        return tuple(found)

    def names(self, names: Names | None, role: str = "node") -> tuple[str, ...]:
        """Like ``terms``, where a lag makes no sense."""
        terms = self.terms(names, role if role != "latent" else "latent node")
        if lagged := [term for term in terms if term.lag]:
            raise GraphError(
                f"The {role} '{format_terms(lagged)[0]}' cannot have a lag.", "Give the bare name."
            )
        return tuple(term.name for term in terms)

    def one_name(self, name: Names, role: str = "node") -> str:
        if isinstance(name, str) and name in self.positions:
            return name
        names = self.names(name, role)
        if len(names) != 1:
            raise GraphError(f"Exactly one {role} is needed, but {len(names)} were given.")
        return names[0]

    def is_d_separated(self, x: Names, y: Names, given: Names = ()) -> bool:
        """Whether the graph implies that ``x`` and ``y`` are independent given ``given``.

        Selected nodes always count as given, unless they are in ``x`` or ``y``.
        """
        left = self._locate(x)
        right = self._locate(y)
        held = self._locate(given)
        if not left or not right:
            raise GraphError("d-separation needs at least one node on each side.")
        everything = left | right | held
        window = self._shallowest
        if (deepest := max(everything) // window.width) > 0:
            # Rounding up lets a run of queries share a few windows.
            window = self.window(deepest + -deepest % (1 << max(deepest.bit_length() - 2, 0)))
        if len(everything) < len(left) + len(right) + len(held):
            shared = window.names(left & right or (left | right) & held)
            raise GraphError(f"'{min(shared)}' is in two of the three sets.", "Keep it in one.")
        if window.selected:
            held |= window.selected - everything
        return is_separated(window.dag, left, right, held)

    def window(self, deepest_lag: int = 0) -> Window:
        """The graph unrolled far enough to answer a question that reaches back ``deepest_lag`` periods."""
        if deepest_lag not in self._windows:
            if len(self._windows) >= _CACHED_WINDOWS:
                self._windows.clear()
            self._windows[deepest_lag] = Window(self, deepest_lag + self._margin)
        return self._windows[deepest_lag]

    def delay_through(self, names: Set[str]) -> int:
        """The most periods that a path can spend in passing once through each of these series."""
        delays: dict[str, int] = {}
        for source, target, lag, _ in self.edges if self.max_lag and names else ():
            if source in names and source != target:
                delays[source] = max(lag, delays.get(source, 0))
        return sum(delays.values())

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Graph) and self._identity == other._identity)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.to_dict(),)

    def __repr__(self) -> str:
        stated = self.to_dict()
        edges = stated.pop("edges", [])
        shown = repr(edges) if len(edges) <= 50 else f"<{len(edges):,} edges>"
        return f"Graph({', '.join([shown, *(f'{key}={value!r}' for key, value in stated.items())])})"

    def _repr_svg_(self) -> str | None:
        from causal_dag.reporting.graphs.drawing import notebook_svg

        return notebook_svg(self)

    def _settings(self) -> dict[str, Any]:
        treatment = self.treatment if len(self.treatments) < 2 else list(self.treatments)
        question = {"name": self.name, "treatment": treatment, "outcome": self.outcome}
        columns = {"time": self.time, "unit": self.unit}
        hidden = {"latent": sorted(self.latent), "selected": sorted(self.selected)}
        doubts = {"hypothesis": self.hypothesis, "undecided": format_edges(self.undecided)}
        return {**question, **columns, **hidden, **doubts}

    @cached_property
    def _identity(self) -> tuple[Any, ...]:
        return self.nodes, self.edges, repr(self._settings()), frozenset(self._details.items())

    @cached_property
    def _hash(self) -> int:
        return hash(self._identity)

    @cached_property
    def _parents(self) -> Mapping[str, tuple[Term, ...]]:
        parents: dict[str, list[Term]] = {}
        for edge in self.edges:
            if not edge.bidirected:
                parents.setdefault(edge.target, []).append(Term(edge.source, edge.lag))
        return MappingProxyType({node: tuple(terms) for node, terms in parents.items()})

    @cached_property
    def _same_period(self) -> Dag:
        position = self.positions
        parents: list[list[int]] = [[] for _ in self.nodes]
        for source, target, lag, bidirected in self.edges:
            if not (lag or bidirected):
                parents[position[target]].append(position[source])
        return Dag(list(parents))

    @cached_property
    def _margin(self) -> int:
        """Periods to keep behind a question: for parents, their parents, and delays inside hidden chains."""
        return 2 * self.max_lag + self.delay_through(self.latent)

    @cached_property
    def _shallowest(self) -> Window:
        return self.window()

    @cached_property
    def _numbers(self) -> dict[object, int]:
        return dict(self.positions.items())

    def _locate(self, names: Names) -> set[int]:
        """The nodes' numbers, which all windows share. Kept, as parsing costs more than most queries."""
        numbers = self._numbers
        items = as_items(names)
        try:
            return set(map(numbers.__getitem__, items))
        except (KeyError, TypeError):
            located: set[int] = set()
            for item in items:
                located |= (nodes := self._shallowest.nodes(self.terms([item])))
                if len(nodes) == 1 and isinstance(item, str):
                    numbers[item] = min(nodes)
            return located

    def _meant(self, name: str) -> str:
        for node, details in sorted(self._details.items()):
            if name in (details.label, details.column):
                return f"It is the {'label' if name == details.label else 'column'} of the node '{node}'."
        return suggest(name, self.positions)

    def _parse(self, text: str) -> list[Term]:
        if text.strip() and clean_name(text) in self.positions:
            return [Term(clean_name(text))]
        return parse_terms(text)

    def _require_consistent(self) -> None:
        if len(self._same_period.order) < len(self.nodes):
            raise cycle_error(self._same_period, self.nodes, self.outcome)
        if self.outcome in self.treatments:
            raise GraphError(f"'{self.outcome}' is both the treatment and the outcome.")
        for one, other in combinations(sorted(self.calendar_nodes)[:_MOST_NOTES], 2):
            if self.details(one).calendar == self.details(other).calendar:
                raise GraphError(
                    f"'{other}' is the same calendar variable as '{one}'.", "Use one node for both."
                )
        for edge in self.edges if self.calendar_nodes else ():
            ends = edge[:2] if edge.bidirected else (edge.target,)
            for node in self.calendar_nodes.intersection(ends):
                raise GraphError(
                    f"'{node}' is built from the calendar, so nothing can cause it.",
                    f"Remove the edge '{format_edges([edge])[0]}'.",
                )


def _restore(stated: dict[str, Any]) -> Graph:
    return Graph(**stated)
