"""What must be adjusted for, or else what other way leads to the effect."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from math import lcm
from numbers import Integral
from typing import Any

from causal_dag.core.notes import HasNotes, Note, in_words
from causal_dag.core.results import Result
from causal_dag.errors import OptionError, require_choice
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.frontdoor import FrontDoor, find_front_door
from causal_dag.graph.general_id import general_id
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.instruments import Instrument, find_instruments
from causal_dag.graph.notation import Term, format_terms
from causal_dag.graph.options import PREFERENCES
from causal_dag.graph.paths import Path, Route, biasing_routes, causal_routes, describe, open_routes
from causal_dag.graph.precision import most_precise_set
from causal_dag.graph.question import Question, ask
from causal_dag.graph.reasons import banned_reasons, obstacles, question_notes, stays_open_reasons
from causal_dag.graph.repair import latent_sets_to_measure
from causal_dag.graph.roles import NodeRole, explain_nodes
from causal_dag.graph.separators import Separators
from causal_dag.reporting.graphs import identification as identification_report
from causal_dag.reporting.render.report import Report

_FEWEST_TRIES = 20
_EDGE_VISITS_FOR_INSTRUMENTS = 200_000


@dataclass(frozen=True, repr=False)
class Identification(HasNotes, Result):
    """The answer to one question. Each part is worked out when it is first read."""

    graph: Graph
    question: Question
    include: tuple[Term, ...] = ()
    exclude: tuple[Term, ...] = ()
    prefer: str = "precise"
    explain: bool = False
    max_sets: int | None = None

    @cached_property
    def identified(self) -> bool:
        """Whether some set of measured nodes is a valid adjustment set."""
        return not self.criterion.is_hopeless and self._may_include and self._nearest is not None

    @property
    def needs_adjustment(self) -> bool:
        """False where the plain association is already the effect."""
        return not self.criterion.is_valid(frozenset())

    @property
    def recommended(self) -> frozenset[str] | None:
        return self._names(self.recommended_nodes)

    @cached_property
    def canonical_set(self) -> frozenset[str] | None:
        """Every allowed ancestor of treatment and outcome. It is valid whenever any set is."""
        return self._names(self._canonical if self.identified else None)

    @cached_property
    def smallest_set(self) -> frozenset[str] | None:
        return self._names(self._least(lambda _: 1))

    @cached_property
    def cheapest_set(self) -> frozenset[str] | None:
        """The set of least total ``cost``, and of those the smallest. Each period of a series counts."""
        return self._names(self._least(self._scaled_cost()))

    def minimal_sets(self) -> Iterator[frozenset[str]]:
        """Every valid set from which no node can be dropped. Lazy, since there can be billions."""
        for nodes in self._separators.minimal() if self.identified else ():
            yield self.criterion.window.names(nodes | self._included)

    @cached_property
    def open_path(self) -> Path | None:
        """Where adjustment fails: a shortest path that is open even with every allowed control."""
        return describe(self.criterion, self._open_route, self._canonical) if self._open_route else None

    @cached_property
    def coded_reasons(self) -> tuple[Note, ...]:
        """Why adjustment fails; empty where it works."""
        criterion = self.criterion
        route = self._open_route
        stays_open = stays_open_reasons(criterion, route, self._canonical, self._excluded) if route else ()
        return (*obstacles(criterion), *banned_reasons(criterion, self._included), *stays_open)

    @property
    def reasons(self) -> tuple[str, ...]:
        return in_words(self.coded_reasons)

    @cached_property
    def coded_notes(self) -> tuple[Note, ...]:  # type: ignore[override]
        return tuple(question_notes(self.criterion))

    @cached_property
    def latent_to_measure(self) -> tuple[frozenset[str], ...]:
        """Where adjustment fails: the smallest sets of latent nodes that would fix it if measured."""
        return (
            ()
            if self.identified
            else tuple(latent_sets_to_measure(self.criterion, self._included, self._excluded))
        )

    @cached_property
    def same_period(self) -> "Identification | None":
        """Where a long-run effect fails but the effect within one period does not: that answer."""
        if self.identified or not self.question.horizon:
            return None
        return narrower if (narrower := self.within_period).identified else None

    @cached_property
    def within_period(self) -> "Identification":
        now = tuple(Term(name) for name in self.question.treatment_names)
        return replace(
            self, question=replace(self.question, treatment=now, same_period_only=self.graph.max_lag > 0)
        )

    @cached_property
    def unconstrained(self) -> "Identification | None":
        """Where only ``include`` or ``exclude`` stands in the way: the answer without them."""
        if self.identified or not (self.include or self.exclude):
            return None
        return free if (free := replace(self, include=(), exclude=())).identified else None

    def instruments(self) -> Iterator[Instrument]:
        """Every instrument for the total effect of one treatment, with the controls that it needs."""
        return find_instruments(self.criterion, self._excluded)

    @cached_property
    def nearest_instruments(self) -> tuple[Instrument, ...]:
        """The instruments to show. Each candidate costs a search, so large graphs get few tries."""
        tries = max(_FEWEST_TRIES, _EDGE_VISITS_FOR_INSTRUMENTS // (self.criterion.dag.edge_count + 1))
        return tuple(find_instruments(self.criterion, self._excluded, tries))

    @cached_property
    def frontdoor(self) -> FrontDoor | None:
        return find_front_door(self.criterion, self._excluded)

    @cached_property
    def general_id(self) -> str | None:
        """Where every other route fails: any formula at all for the effect, or that there is none."""
        if self.identified or self.include or self.exclude or self.frontdoor or self.nearest_instruments:
            return None
        return general_id(self.graph, self.question)

    @cached_property
    def roles(self) -> tuple[NodeRole, ...]:
        """Each node's role, and what adding it to the recommended set would do."""
        return explain_nodes(self.criterion, self.recommended_nodes or frozenset())

    def causal_paths(self, most: int = 10) -> list[Path]:
        """The paths that carry the effect, shortest first."""
        return self._described(causal_routes(self.criterion), most)

    def biasing_paths(self, most: int = 10) -> list[Path]:
        """All other paths, shortest first, each open or blocked under the recommended set."""
        return self._described(biasing_routes(self.criterion), most)

    def paths_to_block(self, most: int = 10) -> list[Path]:
        """The biasing paths that are open with no controls, and what the recommended set does to each."""
        criterion = self.criterion
        return self._described(
            open_routes(criterion.backdoor, criterion.x, criterion.y, criterion.selected), most
        )

    @cached_property
    def criterion(self) -> Criterion:
        # An excluded series is as good as hidden, so the window must reach behind its delays too.
        delay = self.graph.delay_through({term.name for term in self.exclude}) if self.exclude else 0
        behind = [Term(self.question.outcome, self.question.horizon + delay)] if delay else []
        return Criterion(self.graph, self.question, [*self.include, *behind])

    @cached_property
    def recommended_nodes(self) -> frozenset[int] | None:
        if self.prefer != "precise":
            return self._least(self._scaled_cost() if self.prefer == "cheapest" else lambda _: 1)
        return most_precise_set(self.criterion, self._included, self._excluded) if self.identified else None

    def report(self) -> Report:
        return identification_report.report(self)

    def full_report(self) -> Report:
        from causal_dag.reporting.graphs.pages import identification_page

        return identification_page(self)

    def _fields(self) -> dict[str, Any]:
        return identification_report.fields(self)

    @cached_property
    def _open_route(self) -> Route:
        if self._nearest is not None:
            return ()
        criterion = self.criterion
        given = self._canonical | criterion.selected
        return next(open_routes(criterion.backdoor, criterion.x, criterion.y, given), ())

    @property
    def _included(self) -> frozenset[int]:
        if not self.include:
            return frozenset()
        return self.criterion.window.nodes(self.include) - self.criterion.selected

    @property
    def _excluded(self) -> frozenset[int]:
        """A bare name excludes its whole series, since a column that is absent is absent in every period."""
        if not self.exclude:
            return frozenset()
        window = self.criterion.window
        spelt_out = {term.name for term in self.exclude if term.lag}
        periods = window.nodes(term for term in self.exclude if term.lag <= window.depth)
        return periods | window.periods_of({term.name for term in self.exclude} - spelt_out) - self._included

    @property
    def _may_include(self) -> bool:
        return self.criterion.banned.isdisjoint(self._included)

    @cached_property
    def _separators(self) -> Separators:
        return self.criterion.separators(self._included - self.criterion.banned, self._excluded)

    @property
    def _nearest(self) -> frozenset[int] | None:
        return self._separators.nearest

    @cached_property
    def _canonical(self) -> frozenset[int]:
        return (self._included - self.criterion.banned).union(self._separators.candidates)

    def _least(self, weight: Callable[[int], int]) -> frozenset[int] | None:
        added = self._separators.cheapest(weight) if self.identified else None
        return None if added is None else added | self._included

    def _scaled_cost(self) -> Callable[[int], int]:
        """Whole-number weights, which keep the minimum cut exact, with ties going to the smaller set."""
        window = self.criterion.window
        costs = {v: self.graph.details(window.term(v).name).cost for v in self._separators.candidates}
        exact = {cost: Fraction(str(cost)) for cost in set(costs.values())}
        scale = lcm(*(cost.denominator for cost in exact.values())) * (len(costs) + 1)
        return lambda node: int(exact[costs[node]] * scale) + 1

    def _names(self, nodes: frozenset[int] | None) -> frozenset[str] | None:
        return None if nodes is None else self.criterion.window.names(nodes)

    def _described(self, routes: Iterator[tuple[int, ...]], most: int) -> list[Path]:
        adjusted = self.recommended_nodes or frozenset()
        return [describe(self.criterion, route, adjusted) for route in islice(routes, most)]


def identify(
    graph: Graph,
    treatment: Names | None = None,
    outcome: str | None = None,
    effect: str = "total",
    *,
    horizon: int | None = None,
    include: Names = (),
    exclude: Names = (),
    prefer: str = "precise",
    explain: bool = False,
    max_sets: int | None = None,
) -> Identification:
    require_choice("preference", prefer, PREFERENCES)
    if max_sets is not None and (not isinstance(max_sets, Integral) or max_sets < 1):
        raise OptionError(f"--max-sets is {max_sets!r}, but must be a whole number, 1 or more.")
    graph = graph.for_outcome(outcome)
    included = graph.terms(include)
    excluded = graph.terms(exclude)
    if included and (both := set(included) & set(excluded)):
        raise OptionError(f"'{format_terms(both)[0]}' is both included and excluded.")
    question = ask(graph, treatment, outcome, effect, horizon)
    found = Identification(graph, question, included, excluded, prefer, explain, max_sets)
    _ = found.criterion  # A graph past the limits is refused now, not when a part is first read.
    return found
