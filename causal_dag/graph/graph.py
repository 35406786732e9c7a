"""The causal graph that a user declares."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType
from typing import Any

from causal_dag.core.limits import MAX_NODES
from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.results import presenter
from causal_dag.errors import GraphError, LimitError
from causal_dag.graph.channels import SIZE, VALUE, require_sound_keys, spend_key, with_default_curves
from causal_dag.graph.dag import Dag
from causal_dag.graph.declaration import (
    NO_DETAILS,
    as_items,
    cycle_error,
    implied_carry_over,
    read_edges,
    read_nodes,
    require_plain_calendar,
)
from causal_dag.graph.details import Adstock
from causal_dag.graph.experiments import read_experiments, require_sound_experiments
from causal_dag.graph.hypothesis import as_declared, read_mark
from causal_dag.graph.missingness import require_sound_indicators
from causal_dag.graph.names import Names as Names
from causal_dag.graph.names import NodeTable
from causal_dag.graph.notation import Edge, Term, format_edges
from causal_dag.graph.separation import is_separated
from causal_dag.graph.similar_names import MOST_NOTES, similar_name_notes
from causal_dag.graph.window import Window

_CACHED_WINDOWS = 16  # A bound on memory. It changes no answer.
_MOST_EDGES_SHOWN = 50


class Graph(NodeTable, HasNotes):
    """An immutable causal graph, with the default question to ask of it.

    Parameters
    ----------
    edges : str or iterable
        Chains such as ``"a, b -> c -> d"``, ``"a <-> b"`` or ``"tv[t-8..t] -> sales"``, or pairs of names.
    nodes : iterable of str or mapping, optional
        Nodes that have no edges, or each node's details, such as its ``column`` or ``adstock``.
    latent, selected : str or iterable of str, optional
        Nodes that the data lack, and nodes on which the rows were chosen.
    treatment : str or iterable of str, optional
        The default question's cause, or several.
    outcome : str, optional
        The default question's target.
    name : str, optional
        A title.
    time, unit : str, optional
        The table's date or period column, and its panel column.
    hypothesis : bool, default False
        Whether the graph is only a draft.
    undecided : str or iterable, optional
        Same-period edges whose direction is a guess.
    channels : str or iterable of str, optional
        In place of ``treatment``: treatments that cost money. Each has carry-over and saturation, and is
        answered by itself.
    size : str, optional
        The column that holds each unit's size, such as its population.
    experiments : iterable of mapping, optional
        Measured effects of channels, which calibrate a fit. Each has a ``channel``, and then a ``roas`` and
        its ``std_error``; or a ``lift``, its ``std_error``, ``spend_change``, ``start``, ``end`` and any
        ``units``; or ``from``, with the result of `lift` or the path of its JSON.

    Attributes
    ----------
    nodes, treatments : tuple of str
        Sorted. The other parameters are attributes too, and ``channels`` keeps its order.
    edges : tuple of Edge
        One for each pair of nodes and lag, with those that an adstock implies.
    declared_edges : tuple of Edge
        Only those that were written.
    notes : tuple of str
        Whether the graph is only a hypothesis, and what looks like a slip in it but may be meant.

    Examples
    --------
    >>> import causal_dag as cd
    >>> graph = cd.Graph(["z -> x -> y", "z -> y"], treatment="x", outcome="y")
    >>> graph.is_d_separated("z", "y", given="x")
    False
    """

    _is_frozen = False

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
        channels: Names | None = None,
        size: str | None = None,
        experiments: Iterable[Any] = (),
    ) -> None:
        declared = set(read_edges(edges))
        details = read_nodes(nodes)
        names = {edge.source for edge in declared}.union([edge.target for edge in declared], details)
        if len(names) > MAX_NODES:
            raise LimitError(f"This graph has {len(names):,} nodes; the limit is {MAX_NODES:,}.")
        super().__init__(names, details)
        self.name = name
        self.time = time
        self.unit = unit
        self.latent = frozenset(self.names(latent, "latent"))
        self.selected = frozenset(self.names(selected, "selected"))
        self.size = size
        self.channels = self.names(channels, "channels")
        treatments = self.names(treatment, "treatment")
        if self.channels and treatments:
            raise GraphError(
                "The graph has both 'channels' and 'treatment'.", "Keep one: the channels are the treatments."
            ).about(None, "treatment")
        self.treatments = tuple(sorted(self.channels or treatments))
        self._details |= {node: with_default_curves(self.declared_details(node)) for node in self.channels}
        self.outcome = None if outcome is None else self.one_name(outcome, "outcome")
        self.experiments = read_experiments(experiments)
        self.hypothesis = read_mark(hypothesis)
        self.undecided = tuple(sorted(set(as_declared(read_edges(undecided), declared))))
        implied = implied_carry_over(declared, self._details, self.outcome, self.learnt_carry_over)
        self.edges = tuple(sorted(declared | implied))
        self.declared_edges = tuple(sorted(declared))
        self._windows: dict[int, Window] = {}
        self._require_consistent()
        self._is_frozen = True

    def __setattr__(self, key: str, value: object) -> None:
        if self._is_frozen:
            raise AttributeError("A graph cannot be changed. Use graph.replace(...) for a changed copy.")
        super().__setattr__(key, value)

    def replace(self, **changes: Any) -> "Graph":
        """Make a changed copy.

        Parameters
        ----------
        **changes
            New values for some of the constructor's parameters.

        Returns
        -------
        Graph
        """
        nodes = {node: self.declared_details(node) for node in self.nodes}
        if self.undecided and "edges" in changes:  # An edge that goes takes its mark along.
            edges = set(read_edges(changes["edges"]))
            changes["edges"] = edges
            kept = [edge for edge in self.undecided if edges & {edge, Edge(edge.target, edge.source)}]
            changes.setdefault("undecided", kept)
        return Graph(**{**self._settings(), "edges": self.declared_edges, "nodes": nodes, **changes})

    def for_outcome(self, outcome: str | None) -> "Graph":
        """The graph to ask about another outcome, to which any adstock then carries over too."""
        depends_on_it = self.channels or any(details.adstock for details in self._details.values())
        if outcome in (None, self.outcome) or not depends_on_it:
            return self
        name = self.one_name(str(outcome), "outcome")
        nodes = {node: replace(self.declared_details(node), value=None) for node in self.nodes}
        nodes[name] = nodes[name].without_spend()
        others = [other for other in self.channels or self.treatments if other != name]
        role = "channels" if self.channels else "treatment"
        return self.replace(outcome=name, nodes=nodes, experiments=(), **{role: others})

    def for_question(self, treatment: Names | None, outcome: str | None) -> "Graph":
        """The same arrows and curves, with another default question and without the keys about money."""
        nodes = {node: replace(self.details(node).without_spend(), value=None) for node in self.nodes}
        plain: dict[str, Any] = {"channels": (), "size": None, "experiments": ()}
        return self.replace(treatment=treatment, outcome=outcome, nodes=nodes, **plain)

    def without_priors(self, channels: Iterable[str]) -> "Graph":
        changed = {node: replace(self.declared_details(node), prior_roas=None) for node in channels}
        if not changed:
            return self
        return self.replace(nodes={node: self.declared_details(node) for node in self.nodes} | changed)

    def without_experiments(self) -> "Graph":
        return self.replace(experiments=()) if self.experiments else self

    def to_dict(self) -> dict[str, Any]:
        """State the graph as a graph file does.

        Returns
        -------
        dict
            The file's keys and values. ``Graph(**graph.to_dict())`` is equal to the graph.
        """
        linked = self._linked_nodes()
        listed = [node for node in self.nodes if node in self.declared_nodes or node not in linked]
        stated = {**self._settings(), "edges": format_edges(self.written_edges)}
        stated["undecided"] = stated.pop("undecided", None)  # It reads best below the edges.
        stated["nodes"] = {node: self.declared_details(node).to_dict() for node in listed}
        stated["experiments"] = stated.pop("experiments")
        return {key: value for key, value in stated.items() if value}

    @property
    def treatment(self) -> str | tuple[str, ...] | None:
        """The default treatment: a name, or a tuple where there are several."""
        if len(self.treatments) == 1:
            return self.treatments[0]
        return self.treatments or None

    @property
    def written_edges(self) -> tuple[Edge, ...]:
        """The edges that a file holds. With channels, the length of a carry-over is not to be fixed so."""
        return self.declared_edges if self.channels else self.edges

    def parents(self, node: str) -> tuple[Term, ...]:
        """List a node's direct causes.

        Parameters
        ----------
        node : str
            The node's name.

        Returns
        -------
        tuple of Term
            Each cause's ``name`` and ``lag``.
        """
        return self._parents.get(self.one_name(node), ())

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The nodes, with same-period causes before their effects."""
        return tuple(self.nodes[position] for position in self._same_period.order)

    @cached_property
    def max_lag(self) -> int:
        """The longest lag of any edge."""
        return max((edge.lag for edge in self.edges), default=0)

    @cached_property
    def curved_nodes(self) -> tuple[str, ...]:
        """The nodes with an adstock or a saturation, be it a channel's default one."""
        return tuple(
            node for node in self.nodes if self.details(node).adstock or self.details(node).saturation
        )

    @cached_property
    def amount_headers(self) -> dict[str, str]:
        """The headers of the spend, value and size, which are no nodes, by their keys in a dataset."""
        stated = {VALUE: self.details(self.outcome or "").value, SIZE: self.size}
        spend = {spend_key(node): self.details(node).spend for node in self.channels}
        return {key: header for key, header in (stated | spend).items() if isinstance(header, str)}

    @cached_property
    def open_ended(self) -> frozenset[str]:
        """The nodes with an adstock whose length nothing states, and so is only the default."""
        lagged = {
            e.source for e in self.declared_edges if e.lag and e.source != e.target and not e.bidirected
        }
        default = frozenset(node for node, given in self._details.items() if given.adstock == Adstock())
        return (default - lagged) | self.learnt_carry_over

    @property
    def learnt_carry_over(self) -> frozenset[str]:
        """The channels that declare no adstock, and do not switch it off."""
        declared = {node: self.declared_details(node) for node in self.channels}
        return frozenset(node for node, given in declared.items() if not (given.adstock or given.no_adstock))

    @cached_property
    def coded_notes(self) -> tuple[Note, ...]:
        notes = [Note("graphs.hypothesis")] if self.hypothesis else []
        if self.undecided:
            notes.append(Note("graphs.undecided_edges", edges=self.undecided))
        notes += similar_name_notes(self.nodes, self.declared_edges)
        described = {node for node, given in self.declared_nodes.items() if given != NO_DETAILS}
        isolated = sorted(described - self._linked_nodes())[:MOST_NOTES]
        return (*notes, *(Note("graphs.isolated_node", name=name) for name in isolated))

    def is_d_separated(self, x: Names, y: Names, given: Names = ()) -> bool:
        """Tell whether the graph implies that two sets of nodes are independent, given a third.

        Parameters
        ----------
        x, y, given : str or iterable of str
            Names, perhaps with lags. Selected nodes always count as given, unless they are in x or y.

        Returns
        -------
        bool
        """
        left = self._locate(x)
        right = self._locate(y)
        held = self._locate(given)
        if not left or not right:
            raise GraphError("d-separation needs at least one node on each side.")
        everything = left | right | held
        window = self._shallowest
        if deepest := max(everything) // window.width:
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
            self._windows[deepest_lag] = Window(
                self.positions,
                self.edges,
                deepest_lag + self._margin,
                latent=self.latent,
                selected=self.selected,
                timeless=self.timeless_nodes,
            )
        return self._windows[deepest_lag]

    @cached_property
    def timeless_nodes(self) -> frozenset[str]:
        """The nodes that are one variable for all periods: the calendar's, and a unit with no causes."""
        unit = self.unit
        if unit is None or unit not in self.positions:
            return self.calendar_nodes
        if any(edge.target == unit or (edge.bidirected and edge.source == unit) for edge in self.edges):
            return self.calendar_nodes
        return self.calendar_nodes | {unit}

    def delay_through(self, names: Set[str]) -> int:
        """The most periods that a path can spend in passing once through each of these series."""
        if not (names and self.max_lag):
            return 0
        delays: dict[str, int] = {}
        for source, target, lag, _ in self.edges:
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
        shown = repr(edges) if len(edges) <= _MOST_EDGES_SHOWN else f"<{len(edges):,} edges>"
        keywords = [f"{key}={value!r}" for key, value in stated.items()]
        return f"Graph({', '.join([shown, *keywords])})"

    def _repr_svg_(self) -> str | None:
        svg: str | None = presenter("graphs.drawing").notebook_svg(self)
        return svg

    def _linked_nodes(self) -> set[str]:
        return {name for edge in self.edges for name in (edge.source, edge.target)}

    def _settings(self) -> dict[str, Any]:
        treatment = self.treatment if len(self.treatments) < 2 else list(self.treatments)
        causes = {"channels": list(self.channels)} if self.channels else {"treatment": treatment}
        question = {"name": self.name, **causes, "outcome": self.outcome}
        columns = {"time": self.time, "unit": self.unit, "size": self.size}
        hidden = {"latent": sorted(self.latent), "selected": sorted(self.selected)}
        doubts = {"hypothesis": self.hypothesis, "undecided": format_edges(self.undecided)}
        experiments = {"experiments": [experiment.to_dict() for experiment in self.experiments]}
        return {**question, **columns, **hidden, **doubts, **experiments}

    @cached_property
    def _identity(self) -> tuple[Any, ...]:
        details = frozenset(item for item in self._details.items() if item[1] != NO_DETAILS)
        return self.nodes, self.edges, repr(self._settings()), details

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
                nodes = self._shallowest.nodes(self.terms([item]))
                located |= nodes
                if len(nodes) == 1 and isinstance(item, str):
                    numbers[item] = min(nodes)
            return located

    def _require_consistent(self) -> None:
        if len(self._same_period.order) < len(self.nodes):
            raise cycle_error(self._same_period, self.nodes, self.outcome)
        if self.outcome in self.treatments:
            role, key = ("a channel", "channels") if self.channels else ("the treatment", "treatment")
            raise GraphError(f"'{self.outcome}' is both {role} and the outcome.").about(self.outcome, key)
        require_sound_keys(self, self.channels, self.treatments, self.outcome)
        outcomes = {self.outcome, self.details(self.outcome).column or self.outcome} if self.outcome else ()
        require_sound_experiments(self.experiments, self.channels, outcomes)
        require_sound_indicators(self)
        if self.calendar_nodes:
            require_plain_calendar(self.edges, {node: self.details(node) for node in self.calendar_nodes})


def _restore(stated: dict[str, Any]) -> Graph:
    return Graph(**stated)
