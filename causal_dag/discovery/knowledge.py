"""What the user knows beforehand: edges that must or cannot exist, and the order of things in time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import networkx as nx

from causal_dag.core.spelling import flag
from causal_dag.discovery.pattern import Constraints
from causal_dag.errors import OptionError
from causal_dag.graph.declaration import as_items, read_edges
from causal_dag.graph.notation import Edge, Term, format_edges, parse_terms

Edges = str | Iterable[str | Sequence[Any]]


@dataclass(frozen=True)
class Knowledge:
    required: frozenset[Edge]
    forbidden: frozenset[Edge]
    tiers: dict[str, int]

    def constraints(self, terms: Sequence[Term], may_cause: Callable[[Term, Term], bool]) -> Constraints:
        """The same by position in ``terms``. ``may_cause`` is what the table's shape leaves possible."""
        number = {term: position for position, term in enumerate(terms)}
        tier = {number[Term(name)]: rank for name, rank in self.tiers.items()}
        required: list[set[int]] = [set() for _ in terms]
        for edge in sorted(self.required):
            cause = Term(edge.source, edge.lag)
            effect = Term(edge.target)
            if cause not in number or not may_cause(cause, effect):
                raise OptionError(
                    f"The required edge '{_text(edge)}' cannot be learnt from this table.",
                    "The calendar has no causes or lags, and one unit cannot cause what all units share.",
                )
            required[number[effect]].add(number[cause])
        later = [
            frozenset(other for other, rank in tier.items() if rank > tier.get(node, rank))
            for node in range(len(terms))
        ]
        allowed = [
            frozenset(
                other
                for other, cause in enumerate(terms)
                if may_cause(cause, effect)
                and Edge(cause.name, effect.name, cause.lag) not in self.forbidden
                and other not in later[node]
                and node not in required[other]
            )
            for node, effect in enumerate(terms)
        ]
        return Constraints(allowed, list(map(frozenset, required)), later)


def read_knowledge(require: Edges, forbid: Edges, tiers: Any, resolve: Callable[[str], str]) -> Knowledge:
    """``resolve`` turns a name as the user wrote it into the variable's, or refuses it."""
    rank: dict[str, int] = {}
    for position, tier in enumerate(as_items(tiers)):
        for name in map(resolve, listed_names(tier)):
            if rank.setdefault(name, position) != position:
                raise OptionError(f"'{name}' is in two tiers.", "Keep it in one.")
    if len(set(rank.values())) == 1:
        raise OptionError(
            "One tier orders nothing.", f"Give {flag('tiers')} two or more groups, earliest first."
        )
    known = Knowledge(_edges(require, resolve), _edges(forbid, resolve), rank)
    _require_consistent(known)
    return known


def listed_names(names: Any) -> list[str]:
    """From a name, a comma-separated list or a collection."""
    found = []
    for item in map(str, as_items(names)):
        terms = parse_terms(item) if "," in item or "`" in item else [Term(item.strip())]
        if any(term.lag for term in terms):
            raise OptionError(f"'{item}' has a lag.", "Give bare names here.")
        found += [term.name for term in terms if term.name]
    return found


def _edges(given: Edges, resolve: Callable[[str], str]) -> frozenset[Edge]:
    edges = set()
    for edge in read_edges(given):
        if edge.bidirected:
            raise OptionError(
                f"'{_text(edge)}' is a hidden common cause, which discover does not look for.",
                "Write 'a -> b'. To rule out any link, forbid both directions.",
            )
        edges.add(Edge(resolve(edge.source), resolve(edge.target), edge.lag))
    return frozenset(edges)


def _require_consistent(known: Knowledge) -> None:
    for edge in sorted(known.required & known.forbidden):
        raise OptionError(f"'{_text(edge)}' is both required and forbidden.", "Keep one.")
    order: nx.DiGraph[str] = nx.DiGraph(sorted(edge[:2] for edge in known.required if not edge.lag))
    tiers = sorted(known.tiers.items())
    order.add_edges_from((a, b) for a, early in tiers for b, late in tiers if early < late)
    if nx.is_directed_acyclic_graph(order):
        return
    loop = min(nx.simple_cycles(order, 2), default=[edge[0] for edge in nx.find_cycle(order)])
    steps = [
        f"'{_text(Edge(a, b))}' is required"
        if Edge(a, b) in known.required
        else f"the tiers put '{a}' before '{b}'"
        for a, b in pairwise([*loop, loop[0]])
    ]
    raise OptionError(
        f"What you gave runs in a circle: {', and '.join(steps)}.",
        "Drop one of these or, if an edge acts in a later period, give it a lag: 'a[t-1] -> b'.",
    )


def _text(edge: Edge) -> str:
    return format_edges([edge])[0]
