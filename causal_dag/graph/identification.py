"""What must be adjusted for, or else what other way leads to the effect."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, combinations, islice
from math import lcm

from causal_dag.core.notes import Note
from causal_dag.errors import OptionError
from causal_dag.graph.answer import Answer
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.frontdoor import FrontDoor, find_front_door
from causal_dag.graph.graph import Graph
from causal_dag.graph.instruments import Instrument, find_instruments
from causal_dag.graph.notation import Term, format_terms
from causal_dag.graph.optimal_set import most_precise_set
from causal_dag.graph.options import DisplayOptions, QuestionOptions, SetOptions
from causal_dag.graph.paths import Path, Route, describe, open_biasing_routes
from causal_dag.graph.question import ask
from causal_dag.graph.reasons import banned_reasons, obstacles, stays_open_reasons
from causal_dag.graph.repair import latent_sets_to_measure
from causal_dag.graph.separators import Separators
from causal_dag.graph.window import Window

# Each candidate instrument costs a pass over the edges. This budget, a judgement, keeps the answer prompt.
_EDGE_VISITS_FOR_INSTRUMENTS = 200_000
_FEWEST_TRIES = 20
_MOST_INCOMPLETE_SETS = 256  # Only a bound on time. After so many, all such controls are tried together.
_NO_CONSTRAINTS = SetOptions()
_PLAIN_DISPLAY = DisplayOptions()


@dataclass(frozen=True, repr=False)
class Identification(Answer):
    """What to adjust for or, where adjustment fails, why and what else leads to the effect.

    A set is a frozen set of names, and None where there is none.

    Attributes
    ----------
    identified : bool
        Whether some set of measured nodes is a valid adjustment set.
    needs_adjustment : bool
        False where the plain association is already the effect.
    recommended : frozenset of str or None
        The valid set that ``prefer`` asks for: by default, the one with the most precise estimate.
    canonical_set, smallest_set, cheapest_set : frozenset of str or None
        All allowed ancestors of treatment and outcome; the fewest nodes; the least total ``cost``.
    roles : tuple of NodeRole
        Each node's role, and what adjusting for it beside the recommended set does.
    reasons : tuple of str
        Why adjustment fails.
    open_path : Path or None
        A shortest path that stays open whatever is adjusted for.
    latent_to_measure : tuple of frozenset of str
        The smallest sets of latent nodes that would allow adjustment if they were measured.
    unconstrained, same_period : Identification or None
        The answer without ``include`` and ``exclude``, or within one period, where only that one works.
    frontdoor : FrontDoor or None
        Mediators that carry the whole effect, with their controls.
    general_id : str or None
        Where every other route fails: any formula at all for the effect, or that there is none.
    notes : tuple of str
        What else a reader should know about the graph and the question.

    Examples
    --------
    >>> import causal_dag as cd
    >>> graph = cd.Graph(["z -> x -> y", "demand -> x, y"], latent="demand")
    >>> found = cd.identify(graph, "x", "y")
    >>> found.identified
    False
    >>> print(found.open_path)
    x <- demand -> y
    >>> [each.name for each in found.instruments()]
    ['z']
    """

    presented_by = "graphs.identification"

    include: tuple[Term, ...] = ()
    exclude: tuple[Term, ...] = ()
    prefer: str = "precise"
    display: DisplayOptions = _PLAIN_DISPLAY
    lesson: tuple[str, ...] = field(default=(), compare=False)  # From its files' comments.

    @property
    def identified(self) -> bool:
        """Whether some set of measured nodes is a valid adjustment set."""
        return not self.criterion.is_hopeless and self._may_include and self._nearest is not None

    @property
    def needs_adjustment(self) -> bool:
        """False where the plain association is already the effect."""
        return not self.criterion.is_valid(frozenset())

    @property
    def recommended(self) -> frozenset[str] | None:
        """The valid set that ``prefer`` asks for."""
        return self._names(self.recommended_nodes)

    @cached_property
    def canonical_set(self) -> frozenset[str] | None:
        """Every allowed ancestor of treatment and outcome. It is valid whenever any set is."""
        return self._names(self._canonical if self.identified else None)

    @cached_property
    def smallest_set(self) -> frozenset[str] | None:
        """The valid set with the fewest nodes. Each period of a series counts."""
        return self._names(self._least(lambda _: 1))

    @cached_property
    def cheapest_set(self) -> frozenset[str] | None:
        """The set of least total ``cost``, and of those the smallest. Each period of a series counts."""
        return self._names(self._least(self._scaled_cost()))

    def minimal_sets(self) -> Iterator[frozenset[str]]:
        """Yield every valid set from which no node can be dropped. Lazy, since there can be billions.

        Yields
        ------
        frozenset of str
            The first is the one nearest to the outcome.
        """
        if self.identified:
            for nodes in self._separators.minimal():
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

    @cached_property
    def latent_to_measure(self) -> tuple[frozenset[str], ...]:
        """Where adjustment fails: the smallest sets of latent nodes that would fix it if measured."""
        if self.identified:
            return ()
        return tuple(latent_sets_to_measure(self.criterion, self._included, self._excluded))

    @cached_property
    def same_period(self) -> "Identification | None":
        """Where a long-run effect fails but the effect within one period does not: that answer."""
        if self.identified or not self.question.horizon:
            return None
        return self.within_period if self.within_period.identified else None

    @cached_property
    def within_period(self) -> "Identification":
        """The answer for the treatment in period t alone."""
        now = tuple(Term(name) for name in self.question.treatment_names)
        question = replace(self.question, treatment=now, same_period_only=self.graph.max_lag > 0)
        return replace(self, question=question)

    @cached_property
    def unconstrained(self) -> "Identification | None":
        """Where only ``include`` or ``exclude`` stands in the way: the answer without them."""
        if self.identified or not (self.include or self.exclude):
            return None
        free = replace(self, include=(), exclude=())
        return free if free.identified else None

    def instruments(self) -> Iterator[Instrument]:
        """Yield every instrument for the effect of one treatment in one period.

        Yields
        ------
        Instrument
            Its ``name``, and the controls that it needs as ``given``. Causes of the treatment come first.
        """
        return find_instruments(self.criterion, self._excluded)

    @cached_property
    def nearest_instruments(self) -> tuple[Instrument, ...]:
        """The instruments to show. Each candidate costs a search, so large graphs get few tries."""
        tries = max(_FEWEST_TRIES, _EDGE_VISITS_FOR_INSTRUMENTS // (self.criterion.dag.edge_count + 1))
        return tuple(find_instruments(self.criterion, self._excluded, tries))

    @cached_property
    def frontdoor(self) -> FrontDoor | None:
        """Mediators that carry the whole effect, with their controls. None of them can be dropped."""
        return find_front_door(self.criterion, self._excluded)

    @property
    def general_id(self) -> str | None:
        """Where every other route fails: any formula at all for the effect, or that there is none."""
        return None if self._formula is None else str(self._formula)

    @cached_property
    def _formula(self) -> Note | None:
        if self.identified or self.include or self.exclude or self.frontdoor or self.nearest_instruments:
            return None
        from causal_dag.graph.general_id import general_id

        return general_id(self.graph, self.question)

    @cached_property
    def criterion(self) -> Criterion:
        # An excluded series is as good as hidden, so the window must reach behind its delays too.
        mentioned = self.include
        if self.exclude:
            delay = self.graph.delay_through({term.name for term in self.exclude})
            mentioned += (Term(self.question.outcome, self.question.horizon + delay),)
        criterion = Criterion(self.graph, self.question, mentioned)
        return self._with_incomplete_controls(criterion, mentioned) if criterion.incomplete else criterion

    def _with_incomplete_controls(self, plain: Criterion, mentioned: tuple[Term, ...]) -> Criterion:
        """A control with missing values costs rows and may open paths, so as few are allowed as will do."""
        window = plain.window
        useful = plain.incomplete & plain.dag.ancestors(plain.x | plain.y | plain.selected) - plain.forbidden
        terms = sorted({Term(window.term(node).name) for node in useful})
        fewest_first = chain.from_iterable(combinations(terms, size) for size in range(len(terms)))
        for allowed in islice(fewest_first, _MOST_INCOMPLETE_SETS):
            criterion = Criterion(self.graph, self.question, (*mentioned, *allowed))
            included = window.nodes(self.include) - criterion.selected
            separators = criterion.separators(included, self._excluded_in(window))
            if not criterion.is_hopeless and separators.nearest is not None:
                return criterion
        return Criterion(self.graph, self.question, (*mentioned, *terms))

    @cached_property
    def recommended_nodes(self) -> frozenset[int] | None:
        if self.prefer != "precise":
            return self._least(self._scaled_cost() if self.prefer == "cheapest" else lambda _: 1)
        return most_precise_set(self.criterion, self._included, self._excluded) if self.identified else None

    @property
    def _adjusted(self) -> frozenset[int]:
        return self.recommended_nodes or frozenset()

    @cached_property
    def _open_route(self) -> Route:
        if self._nearest is not None:
            return ()
        return next(open_biasing_routes(self.criterion, self._canonical), ())

    @property
    def _included(self) -> frozenset[int]:
        if not self.include:
            return frozenset()
        return self.criterion.window.nodes(self.include) - self.criterion.selected

    @property
    def _excluded(self) -> frozenset[int]:
        return self._excluded_in(self.criterion.window)

    def _excluded_in(self, window: Window) -> frozenset[int]:
        """A bare name excludes its whole series, since a column that is absent is absent in every period."""
        if not self.exclude:
            return frozenset()
        spelt_out = {term.name for term in self.exclude if term.lag}
        included = window.nodes(self.include)
        periods = window.nodes(term for term in self.exclude if term.lag <= window.depth)
        return periods | window.periods_of({term.name for term in self.exclude} - spelt_out) - included

    @property
    def _may_include(self) -> bool:
        return not self.include or self.criterion.banned.isdisjoint(self._included)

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


def find_adjustment(
    graph: Graph,
    asked: QuestionOptions,
    choice: SetOptions = _NO_CONSTRAINTS,
    display: DisplayOptions = _PLAIN_DISPLAY,
) -> Identification:
    graph = graph.for_outcome(asked.outcome)
    include = graph.terms(choice.include)
    exclude = graph.terms(choice.exclude)
    if both := set(include).intersection(exclude):
        raise OptionError(f"'{format_terms(both)[0]}' is both included and excluded.")
    question = ask(graph, asked.treatment, asked.outcome, asked.effect, asked.horizon)
    found = Identification(graph, question, include, exclude, choice.prefer, display)
    _ = found.criterion  # A graph past the limits is refused now, not when a part is first read.
    return found
