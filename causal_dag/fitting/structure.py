"""Which equations a graph calls for: the outcome's and each measured mediator's, with their controls.

An equation regresses a node on its nearest modelled causes, with a set of controls that is valid for their
joint effect. The effects then compose along the graph, which is the g-formula (Robins 1986). A mediator or a
channel whose own effect is confounded is left out, so that its causes' effects pass straight through it.
`feedback` says what becomes of loops.

A measured mediator is seldom linear, instant and free of error. So every channel keeps a curve in the
outcome's equation, even with no direct path: a bypass, which takes up what its mediators' equations miss.

A confounded channel that has an experiment is calibrated. It is no cause in the outcome's equation, and gets
a curve of its own. It joins the other equations wherever the table can tell what drives it or follows it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from graphlib import TopologicalSorter

import networkx as nx

from causal_dag.errors import GraphError, NotIdentifiedError
from causal_dag.fitting.curve_scope import curve_terms, otherwise_connected, unlike_their_curve
from causal_dag.fitting.feedback import loop_through, own_lags, without_edges, without_feedback
from causal_dag.graph.details import Adstock
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import Identification, find_adjustment
from causal_dag.graph.notation import Term, format_edges, name_list
from causal_dag.graph.options import QuestionOptions, SetOptions
from causal_dag.graph.summary_graph import summary_graph
from causal_dag.tables.media import MediaTable


@dataclass(frozen=True)
class Specification:
    outcome: str
    causes: tuple[str, ...]  # The nodes whose effects it gives.
    # The causes and controls that act through a curve, each with its longest lag where that is stated.
    curves: Mapping[str, int | None]
    linear_causes: tuple[Term, ...]  # The outcome's own lags are among them, where it feeds on its past.
    confounders: tuple[Term, ...]
    lagged_confounders: tuple[Term, ...]  # Earlier periods of those, which the carry-over calls for.
    other_controls: tuple[Term, ...]

    @property
    def linear_nodes(self) -> set[str]:
        terms = (*self.linear_causes, *self.confounders, *self.lagged_confounders, *self.other_controls)
        return {term.name for term in terms}

    @property
    def controls(self) -> tuple[Term, ...]:
        curved = (Term(node) for node in self.curves if node not in self.causes)
        return (*self.confounders, *self.lagged_confounders, *self.other_controls, *curved)


@dataclass(frozen=True)
class Structure:
    equations: tuple[Specification, ...]  # Causes before their effects, so the outcome's is last.
    # For each channel that is not identified, a path that stays open, if there is one to show.
    open_paths: Mapping[str, str | None]
    # Where such a channel has no experiment: the outcome on all channels, which gives it an association.
    association: Specification | None
    calibrated: tuple[Specification, ...]  # For each that has one, the outcome on its curve alone.

    @property
    def unknown(self) -> list[str]:
        """The channels that are neither identified nor calibrated."""
        return [node for node in self.open_paths if not any(node in each.causes for each in self.calibrated)]


def structure_for(graph: Graph, table: MediaTable) -> Structure:
    grouped = {node for node, columns in table.columns.items() if len(columns) != 1}
    return find_structure(graph, absent_nodes(graph, table), grouped)


def absent_nodes(graph: Graph, table: MediaTable) -> set[str]:
    return set(graph.nodes) - graph.latent - graph.selected - table.columns.keys()


def find_structure(graph: Graph, absent: Set[str], grouped: Set[str]) -> Structure:
    """``absent`` nodes have no column, and ``grouped`` ones have several, and so can have no equation."""
    return _structure(graph, frozenset(absent), frozenset(grouped))


@lru_cache(maxsize=64)
def _structure(graph: Graph, absent: frozenset[str], grouped: frozenset[str]) -> Structure:
    outcome = graph.outcome or ""
    loop = loop_through(graph, outcome, graph.channels)
    echo = own_lags(graph, outcome, loop)
    absent |= loop - {outcome}  # To hold one of these fixed would stop the echo.
    graph = without_feedback(graph)
    series = summary_graph(graph)
    unmodelled = graph.latent | graph.selected | absent | grouped | _in_loops(graph, series)
    finder = _Finder(graph, series, absent, echo)
    for channel in graph.channels:
        if not nx.has_path(series, channel, outcome):
            raise GraphError(
                f"No path leads from the channel '{channel}' to '{outcome}', so it can return nothing.",
                "Add its edge, or take it out of 'channels'.",
            )
    alone = {channel: finder.adjustment([channel], outcome) for channel in graph.channels}
    identified = [channel for channel in graph.channels if alone[channel].identified]
    open_paths = {
        channel: found.open_path.text if found.open_path else None
        for channel, found in alone.items()
        if not found.identified
    }

    reached = {node for channel in identified for node in nx.descendants(series, channel)}
    between = (reached & nx.ancestors(series, outcome)) - unmodelled
    mediators = [node for node in sorted(between - {*graph.channels}) if finder.can_model(node, identified)]
    equations = finder.equations({*identified, *mediators}) or finder.equations({*identified})
    if identified and not equations:
        raise NotIdentifiedError(
            f"Each of {name_list(identified)} is identified alone, but no one set of controls serves all.",
            "Use estimate, which gives each channel its own controls.",
        )
    tested = {each.channel for each in graph.experiments}
    calibrated = [channel for channel in open_paths if channel in tested]
    if calibrated:
        *others, last = equations or (finder.association(()),)
        modelled = {node for each in equations for node in each.causes}
        equations = (*finder.with_calibrated(others, modelled, calibrated), last)
    association = finder.association(graph.channels) if open_paths.keys() - tested else None
    return Structure(equations, open_paths, association, tuple(map(finder.total_curve, calibrated)))


def held_terms(graph: Graph, structure: Structure, channel: str) -> set[Term]:
    """What stays fixed in the equations through which an identified channel acts.

    A curve has the lags that the graph gives it.
    """
    moved = {channel}
    terms = {Term(node) for node in measured_causes(graph) if is_in_every_baseline(graph, node)}
    for equation in structure.equations:
        if moved.isdisjoint(equation.causes):
            continue
        moved.add(equation.outcome)
        terms.update(equation.controls, equation.linear_causes)
        for node, last_lag in equation.curves.items():
            reach = (graph.details(node).adstock or Adstock()).reach if last_lag is None else last_lag
            terms.update(Term(node, lag) for lag in range(reach + 1))
    return {term for term in terms if term.name not in moved}


def measured_causes(graph: Graph) -> set[str]:
    """The nodes that a fit may use: those with a path to the outcome, or to a selected node."""
    series = summary_graph(graph)
    ends = {graph.outcome or "", *graph.selected}
    return {node for end in ends for node in nx.ancestors(series, end)} - graph.latent - graph.selected


def has_curve(graph: Graph, node: str) -> bool:
    details = graph.declared_details(node)
    return node in graph.channels or bool(details.adstock or details.saturation)


def is_in_every_baseline(graph: Graph, node: str) -> bool:
    """A trend or a season, which therefore needs no control of its own."""
    return graph.details(node).calendar in ("trend", "yearly")


def stated_max_lag(graph: Graph, node: str, outcome: str) -> int | None:
    """The last lag of a node's curve in the outcome's equation. None where the graph leaves it open."""
    if node in graph.learnt_carry_over:
        return None
    adstock = graph.declared_details(node).adstock
    if stated := longest_edge(graph, node, outcome):
        return stated
    if adstock is None:
        return 0
    return None if adstock == Adstock() else adstock.reach


def longest_edge(graph: Graph, node: str, outcome: str) -> int:
    return max((e.lag for e in graph.declared_edges if e[:2] == (node, outcome)), default=0)


def shortest_delay(graph: Graph, node: str, outcome: str) -> int:
    """The periods before a node can act on the outcome. Till then, the outcome may be among its causes."""
    series: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    series.add_node(node)
    series.add_weighted_edges_from((*e[:2], e.lag) for e in graph.declared_edges if not e.bidirected)
    return int(nx.single_source_dijkstra_path_length(series, node).get(outcome, 0))


def is_bypass(graph: Graph, specification: Specification, node: str) -> bool:
    """Whether the graph has all of a cause's effect pass through the equation's other causes."""
    others = {*specification.causes} - {node}
    series = nx.restricted_view(summary_graph(graph), others, ())
    return node in specification.causes and not nx.has_path(series, node, specification.outcome)


def with_indirect_effect(equations: Sequence[Specification]) -> set[str]:
    """The causes that act through another equation, or through the outcome's own past."""
    *mediators, last = equations
    has_echo = any(term.name == last.outcome for term in last.linear_causes)
    return {node for each in (equations if has_echo else mediators) for node in each.causes}


def _in_loops(graph: Graph, series: "nx.DiGraph[str]") -> set[str]:
    """The nodes that act on each other in turn. A budget among them is refused."""
    loops = [loop for loop in nx.strongly_connected_components(series) if len(loop) > 1]
    for loop in loops:
        if not loop.isdisjoint(graph.channels):
            edge = next(e for e in graph.declared_edges if e.lag and e[0] != e[1] and {*e[:2]} <= loop)
            raise GraphError(
                f"With '{format_edges([edge])[0]}', a channel's budget reacts to its own effect on something "
                "other than the outcome, which fit cannot follow.",
                "Leave the edge out, or use estimate.",
            )
    return {node for loop in loops for node in loop}


@dataclass(frozen=True)
class _Finder:
    graph: Graph
    series: "nx.DiGraph[str]"
    absent: Set[str]
    echo: tuple[Term, ...]  # The own lags of the graph's outcome.

    def adjustment(self, causes: Iterable[str], outcome: str) -> Identification:
        """The outcome's own past is in its equation, and so calls for no controls."""
        asked = QuestionOptions(treatment=tuple(causes), outcome=outcome)
        graph = without_edges(self.graph, outcome, [outcome])
        return find_adjustment(graph, asked, SetOptions(exclude=tuple(sorted(self.absent))))

    def can_model(self, mediator: str, channels: list[str]) -> bool:
        return bool(self.equations({*channels, mediator}))

    def equations(self, modelled: Set[str]) -> tuple[Specification, ...]:
        """None at all, if any of them has no valid controls."""
        outcome = self.graph.outcome or ""
        wanted = {node: self._nearest(node, modelled) for node in (*modelled, outcome)}
        order = TopologicalSorter(dict(sorted(wanted.items()))).static_order()
        specifications = []
        for node in (node for node in order if wanted[node]):
            bypasses = modelled & {*self.graph.channels} if node == outcome else set()
            found = self._regression(node, sorted({*wanted[node], *bypasses}))
            if found is None and not bypasses <= {*wanted[node]}:
                found = self._regression(node, wanted[node])
            if found is None:
                return ()
            specifications.append(found)
        return tuple(specifications)

    def with_calibrated(
        self, mediators: Sequence[Specification], modelled: Set[str], calibrated: Sequence[str]
    ) -> Iterator[Specification]:
        """The ``mediators``' equations, with the calibrated channels as their causes and their effects."""
        given = {each.outcome: each for each in mediators}
        nodes = list(dict.fromkeys([*given, *calibrated, *sorted(modelled)]))
        drives: nx.DiGraph[str] = nx.DiGraph()
        drives.add_nodes_from(nodes)
        drives.add_edges_from((cause, node) for node in nodes for cause in self._nearest(node, {*nodes}))
        usable = {*modelled}
        for node in nx.lexicographical_topological_sort(drives, key=nodes.index):
            causes = self._nearest(node, usable)
            found = None if {*causes} <= modelled else self._regression(node, causes)
            if found is None and node in calibrated:
                found = self._regression(node, self._nearest(node, modelled))
            if found := found or given.get(node):
                yield found
            # Without an equation, a channel would cut the paths from its causes to its effects.
            if found or not self._nearest(node, modelled):
                usable.add(node)

    def _regression(self, node: str, causes: Sequence[str]) -> Specification | None:
        """None if there are no causes, or no valid controls for them."""
        if not causes or (found := self.adjustment(causes, node)).recommended_nodes is None:
            return None
        controls = map(found.criterion.window.term, sorted(found.recommended_nodes))
        return self._specification(node, found.question.treatment, controls)

    def total_curve(self, channel: str) -> Specification:
        """One curve for all of a channel's paths, so its window is open if any of them is indirect."""
        outcome = self.graph.outcome or ""
        is_direct = not self.echo and nx.descendants(self.series, channel).isdisjoint(
            nx.ancestors(self.series, outcome)
        )
        max_lag = stated_max_lag(self.graph, channel, outcome) if is_direct else None
        return Specification(outcome, (channel,), {channel: max_lag}, (), (), (), ())

    def association(self, channels: Iterable[str]) -> Specification:
        """The outcome on these channels, and on what else is measured and causes it or any channel."""
        graph = self.graph
        outcome = graph.outcome or ""
        driven = {node for channel in graph.channels for node in nx.descendants(self.series, channel)}
        unusable = driven | graph.latent | graph.selected | self.absent | {*graph.channels}
        controls = map(Term, sorted(nx.ancestors(self.series, outcome) - unusable))
        return self._specification(outcome, tuple(map(Term, channels)), controls)

    def _nearest(self, node: str, modelled: Set[str]) -> list[str]:
        """The modelled nodes from which a path leads here through no other."""
        found = {node}
        queue = [node]
        for current in queue:
            fresh = set(self.series.predecessors(current)) - found
            found |= fresh
            queue += fresh - modelled
        return sorted((found - {node}) & modelled)

    def _specification(self, outcome: str, causes: Iterable[Term], controls: Iterable[Term]) -> Specification:
        causes = sorted(causes)
        names = tuple(dict.fromkeys(term.name for term in causes))
        controls = sorted(controls)
        sloped = self._with_a_slope_too(outcome, causes, controls)
        controls = sorted({*controls, *(term for term in sloped if term.name not in names)})
        # A cause's own earlier periods are in its curve.
        controls = [
            term
            for term in controls
            if not (term.name in names and has_curve(self.graph, term.name))
            and not is_in_every_baseline(self.graph, term.name)
        ]
        upstream = {node for name in names for node in nx.ancestors(self.series, name)}
        confounded = [{*e[:2]} for e in self.graph.declared_edges if e.bidirected]
        upstream |= {node for pair in confounded if pair & {*upstream, *names} for node in pair} - {
            *names,
            outcome,
        }
        linear = [term for term in controls if term in sloped or not has_curve(self.graph, term.name)]
        is_confounder = {
            term: not upstream.isdisjoint({term.name, *nx.ancestors(self.series, term.name)})
            for term in linear
        }
        curved = dict.fromkeys(term.name for term in (*causes, *controls) if has_curve(self.graph, term.name))
        echo = self.echo if outcome == self.graph.outcome else own_lags(self.graph, outcome, [outcome])
        linear_causes = {term for term in causes if not has_curve(self.graph, term.name)}
        linear_causes |= {term for term in sloped if term.name in names}
        return Specification(
            outcome=outcome,
            causes=names,
            curves={node: stated_max_lag(self.graph, node, outcome) for node in curved},
            linear_causes=(*sorted(linear_causes), *echo),
            confounders=tuple(term for term in linear if is_confounder[term] and not term.lag),
            lagged_confounders=tuple(term for term in linear if is_confounder[term] and term.lag),
            other_controls=tuple(term for term in linear if not is_confounder[term]),
        )

    def _with_a_slope_too(self, outcome: str, causes: Sequence[Term], controls: Sequence[Term]) -> set[Term]:
        """Of the curves that are not channels'. A channel's curve takes in all its paths instead."""
        graph = self.graph
        names = {term.name for term in (*causes, *controls)} - {*graph.channels}
        curves = {node: curve_terms(graph, node, outcome) for node in names if has_curve(graph, node)}
        if not curves:
            return set()
        present = {*causes, *controls}.union(*curves.values())
        unlike = unlike_their_curve(graph, outcome, curves, [term.name for term in causes])
        return unlike | otherwise_connected(graph, outcome, curves, present)
