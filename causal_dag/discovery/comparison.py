"""Set a learnt graph beside a declared one, counting only what the declared one cannot account for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from causal_dag.core.notes import Note
from causal_dag.discovery.columns import Exclusion
from causal_dag.discovery.edges import EdgeFrequencies, LearntEdge
from causal_dag.discovery.layout import Layout
from causal_dag.discovery.pattern import Constraints
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, Term, format_edges, format_terms
from causal_dag.graph.separators import Separators

DIFFERENCES = ("missing", "extra", "reversed")
VERDICTS = (*DIFFERENCES, "explained", "undecided", "untested", "confirmed")


@dataclass(frozen=True)
class Finding:
    verdict: str
    edge: str
    """As the graph declares it or, if it does not, as it was learnt."""
    reason: Note
    stability: float | None

    @property
    def why(self) -> str:
        return str(self.reason)


@dataclass(frozen=True)
class GraphComparison:
    findings: tuple[Finding, ...]

    def edges(self, verdict: str) -> tuple[str, ...]:
        return tuple(each.edge for each in self.findings if each.verdict == verdict)

    @property
    def missing(self) -> tuple[str, ...]:
        """Declared, and not found in the data."""
        return self.edges("missing")

    @property
    def extra(self) -> tuple[str, ...]:
        """Found in the data, where the declared graph allows no link."""
        return self.edges("extra")

    @property
    def reversed(self) -> tuple[str, ...]:
        """Declared, and directed the other way by the data."""
        return self.edges("reversed")

    @property
    def agrees(self) -> bool:
        return not any(each.verdict in DIFFERENCES for each in self.findings)


def compare_with(
    graph: Graph,
    learnt: Sequence[LearntEdge],
    layout: Layout,
    constraints: Constraints,
    frequencies: EdgeFrequencies,
    alpha: float,
) -> GraphComparison:
    comparer = _Comparer(graph, learnt, layout, constraints, frequencies, alpha)
    findings = [*comparer.declared_edges(), *comparer.other_edges()]
    return GraphComparison(
        tuple(sorted(findings, key=lambda each: (VERDICTS.index(each.verdict), each.edge)))
    )


class _Comparer:
    def __init__(
        self,
        graph: Graph,
        learnt: Sequence[LearntEdge],
        layout: Layout,
        constraints: Constraints,
        frequencies: EdgeFrequencies,
        alpha: float,
    ) -> None:
        self.constraints = constraints
        self.frequencies = frequencies
        self.alpha = alpha
        self.statistics = layout.statistics()
        self.numbers = {term: number for number, term in enumerate(layout.terms)}
        self.learnt = {each.edge: each for each in learnt}
        added = {name: {"calendar": kind} for name, kind in layout.calendar.items()}
        self.graph = graph.replace(nodes=added | {node: graph.declared_details(node) for node in graph.nodes})
        self.window = window = self.graph.window(layout.lags)
        self.seen = window.nodes(layout.terms)
        self.unseen = set(range(len(window.dag))) - self.seen
        # Taking out each unit's mean holds these fixed, so they are no hidden causes.
        fixed = [
            name for name, why in layout.left_out.items() if why in (Exclusion.UNIT, Exclusion.FIXED_IN_UNIT)
        ]
        self.absorbed = window.periods_of(fixed) | window.history_of(fixed)
        # The causes of each node among the searched ones, directly or through nodes that were not searched.
        self.causes = {
            window.term(node).name: {
                parent for above in self._unseen_above(node) for parent in window.dag.parents[above]
            }
            & self.seen
            for node in self.seen
            if not window.term(node).lag
        }
        self.declared = {
            Edge(cause.name, name, cause.lag)
            for name, nodes in self.causes.items()
            for cause in map(window.term, nodes)
        }

    def declared_edges(self) -> Iterator[Finding]:
        stated = set(self.graph.edges)
        for edge in self.declared:
            text = format_edges([edge])[0]
            found = self.learnt.get(edge) or self.learnt.get(_reversed(edge))
            a = self.numbers[Term(edge.source, edge.lag)]
            b = self.numbers[Term(edge.target)]
            stability = self.frequencies.shares(a, b)[0]
            if found is not None:
                verdict, why = self._direction(edge, found)
                yield Finding(verdict, text, why, stability)
            elif a not in self.constraints.allowed[b]:
                yield Finding("untested", text, Note("discovery.edge_not_allowed"), None)
            elif edge in stated or not edge.lag:
                why = Note("discovery.edge_absent", is_indirect=edge not in stated)
                yield Finding("missing", text, why, stability)
        beyond = [e for e in stated - self.declared if not e.bidirected and {*e[:2]} <= self.causes.keys()]
        for text in format_edges(beyond):
            yield Finding("untested", text, Note("discovery.lag_not_reached"), None)

    def other_edges(self) -> Iterator[Finding]:
        window = self.window
        for edge, found in self.learnt.items():
            if edge in self.declared or _reversed(edge) in self.declared:
                continue
            cause = Term(edge.source, edge.lag)
            effect = Term(edge.target)
            ends = {window.node(effect)}, {window.node(cause)}
            separator = Separators(window.dag, *ends, self.unseen, window.selected | self.absorbed).nearest
            if separator is None:
                verdict = "explained"
                why = Note("discovery.linked_by_latent")
            else:
                # A search that knows of no hidden causes adds edges to make up for them. So ask the data
                # what the graph itself claims.
                given = list(map(window.term, separator))
                numbers = [self.numbers[term] for term in given]
                p = self.statistics.p_value(self.numbers[cause], self.numbers[effect], numbers)
                holds = p >= self.alpha and not found.required and self._near_hidden_cause(edge)
                verdict = "explained" if holds else "extra"
                names = tuple(format_terms(given))
                why = Note("discovery.independence_test", given=names, p_value=p, holds=holds)
            yield Finding(verdict, str(found), why, found.stability)

    def _direction(self, edge: Edge, found: LearntEdge) -> tuple[str, Note]:
        if found.is_settled and found.edge == edge:
            return "confirmed", Note("discovery.directed", by=found.direction)
        if found.direction == "knowledge":
            return "reversed", Note("discovery.reversed_by_knowledge")
        if found.direction != "unstable" and self._near_hidden_cause(edge):
            return "undecided", Note("discovery.beside_latent")
        if found.is_settled:
            return "reversed", Note("discovery.reversed_by_data")
        if found.direction == "undecided" and (other := self._unseen_collider(edge)):
            return "reversed", Note("discovery.no_collider", other=other)
        return "undecided", Note("discovery.undirected")

    def _unseen_collider(self, edge: Edge) -> str | None:
        """Another declared cause of the target, where no graph of the learnt class has both arrows."""
        for other in sorted(self.declared):
            found = self.learnt.get(other) or self.learnt.get(_reversed(other))
            if other.target == edge.target and other != edge and found and found.direction == "undecided":
                across = Edge(edge.source, other.source)
                if {across, _reversed(across)}.isdisjoint([*self.learnt, *self.declared]):
                    return other.source
        return None

    def _unseen_above(self, node: int) -> set[int]:
        return self.window.dag.ancestors([node], avoiding=self.seen - {node} | self.absorbed)

    def _near_hidden_cause(self, edge: Edge) -> bool:
        """Whether selection, or an unmeasured cause of two searched nodes, touches either end."""
        ends = self.window.nodes([Term(edge.source, edge.lag), Term(edge.target)])
        return not ends.isdisjoint(self.window.dag.ancestors(self.window.selected)) or any(
            not ends.isdisjoint((a, b)) and not self._unseen_above(a).isdisjoint(self._unseen_above(b))
            for a, b in combinations(self.seen, 2)
            if not all(self.window.term(node).lag for node in (a, b))
        )


def _reversed(edge: Edge) -> Edge:
    """The other direction, which an edge with a lag does not have."""
    return edge if edge.lag else Edge(edge.target, edge.source)
