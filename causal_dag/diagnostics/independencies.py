"""Do the data show the independencies that the graph implies?

Each statement gets the test of `independence_test`, and the p-values are corrected by a weighted Bonferroni
rule (Genovese, Roeder and Wasserman 2006): each is divided by its test's share of the false alarms.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from causal_dag.core.notes import Note
from causal_dag.core.progress import tracked
from causal_dag.diagnostics.findings import Finding, NotApplicable, status_of
from causal_dag.diagnostics.independence_test import IndependenceTest, gcm_test
from causal_dag.diagnostics.observed import ObservedData
from causal_dag.diagnostics.statements import Statement
from causal_dag.errors import GraphError
from causal_dag.graph.graph import Graph
from causal_dag.graph.implications import Implications
from causal_dag.graph.notation import Edge, Term
from causal_dag.numerics.rounding import comparable

_NAME = "independencies"
# Limits on time.
_MOST_STATEMENTS = 2_000
_MOST_LAGGED = 100
_ROWS_TO_TEST = 20_000_000  # Rows x tests: about half a minute.
_ALWAYS_TESTED = 50
_MOST_TO_REPAIR = 10
_SHARE_FOR_LAGS = 1 / 3  # A judgement, which benchmarks/diagnose_error_rates.py checks on its carry-overs.


@dataclass(frozen=True, kw_only=True)
class Independencies(Finding):
    name: str = _NAME
    tests: tuple[IndependenceTest, ...]  # With corrected p-values, the least supported first.
    contradicted: tuple[IndependenceTest, ...]
    missing_edges: tuple[Edge, ...]
    implied: int  # How many statements were listed.
    is_listing_complete: bool

    @property
    def is_complete(self) -> bool:
        return self.is_listing_complete and len(self.tests) == self.implied


def check_independencies(observed: ObservedData, focus: frozenset[str]) -> Finding:
    """``focus`` names the nodes whose statements come first when there are too many to test."""
    implied, is_listing_complete = _implied(observed.graph)
    if not implied:
        return NotApplicable(name=_NAME, reason=Note("diagnostics.nothing_implied"))
    affordable = max(_ROWS_TO_TEST // observed.dataset.rows, _ALWAYS_TESTED)
    chosen = sorted(implied, key=lambda each: (each.x.lag, focus.isdisjoint([each.x.name, each.y.name])))
    tests = [test for each in chosen[:affordable] if (test := _most_powerful_test(observed, each, focus))]
    if not tests:
        return NotApplicable(name=_NAME, reason=Note("diagnostics.nothing_testable"))
    tests = _corrected(tests)
    contradicted = tuple(test for test in tests if status_of(_NAME, test.p_value) == "failed")
    return Independencies(
        status="failed" if contradicted else "passed",
        tests=tuple(tests),
        contradicted=contradicted,
        missing_edges=_likely_edges(observed.graph, contradicted),
        implied=len(implied),
        is_listing_complete=is_listing_complete,
    )


def _most_powerful_test(
    observed: ObservedData, statement: Statement, focus: frozenset[str]
) -> IndependenceTest | None:
    """Known causes can drown a missing one, so treatment and outcome are also tested given theirs."""
    graph = observed.graph
    x = statement.x
    y = statement.y
    plain = gcm_test(observed, statement)
    unseen = graph.latent | graph.selected
    causes = {Term(*cause) for end in focus & {x.name, y.name} for cause in graph.parents(end)}
    given = statement.given | {term for term in causes if term.name not in unseen} - {x, y}
    if plain is None or x.lag or given == statement.given or not graph.is_d_separated([x], [y], given):
        return plain
    sharper = gcm_test(observed, Statement(x, y, given))
    if sharper is None:
        return plain
    best = min(plain, sharper, key=lambda test: comparable(test.p_value))
    return replace(best, p_value=2 * best.p_value)


def _corrected(tests: Sequence[IndependenceTest]) -> list[IndependenceTest]:
    """Bonferroni, strongest first. Lagged pairs are many and seldom the fault, so they get a fixed share."""
    lagged = sum(test.statement.x.lag > 0 for test in tests)
    share = min(lagged / len(tests), _SHARE_FOR_LAGS) if lagged < len(tests) else 1.0

    def correct(test: IndependenceTest) -> IndependenceTest:
        multiplier = lagged / share if test.statement.x.lag else (len(tests) - lagged) / (1 - share)
        return replace(test, p_value=min(test.p_value * multiplier, 1.0))

    return sorted(map(correct, tests), key=IndependenceTest.support)


@lru_cache(maxsize=16)
def _implied(graph: Graph) -> tuple[list[Statement], bool]:
    """The statements between different series, nearest in time first, and whether those are all."""
    statements: list[Statement] = []
    lagged = 0
    for each in tracked(Implications(graph).independencies(), "Testing independencies"):
        x = graph.terms([each.x])[0]
        y = Term(each.y)
        if x.name != y.name:
            if len(statements) == _MOST_STATEMENTS or lagged == _MOST_LAGGED:
                return statements, False
            lagged += x.lag > 0
            statements.append(Statement(x, y, frozenset(graph.terms(each.given))))
    return statements, True


def _likely_edges(graph: Graph, contradicted: Sequence[IndependenceTest]) -> tuple[Edge, ...]:
    """The edge that would explain the most evidence: both ways round where either would."""
    candidates = []
    for test in contradicted[:_MOST_TO_REPAIR]:
        x = test.statement.x
        y = test.statement.y
        candidates.append(Edge(x.name, y.name, x.lag))
        if not x.lag:
            candidates.append(Edge(y.name, x.name))
    explained: dict[Edge, float] = {}
    for edge in candidates:
        try:
            repaired = graph.replace(edges=[*graph.edges, edge])
        except GraphError:  # It would close a cycle, or cause a calendar node.
            continue
        explained[edge] = sum(
            each.correlation**2
            for each in contradicted
            if not repaired.is_d_separated([each.statement.x], [each.statement.y], each.statement.given)
        )
    if not explained:
        return tuple(candidates[:1])
    best = max(explained, key=lambda edge: comparable(explained[edge]))
    reverse = Edge(best.target, best.source, best.lag)
    is_tie = not best.lag and explained.get(reverse) == explained[best]
    return (best, reverse) if is_tie else (best,)
