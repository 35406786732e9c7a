"""Do the data show the independencies that the graph implies?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from causal_dag.core.words import listing
from causal_dag.diagnostics.association import Association, associate
from causal_dag.diagnostics.findings import LEVELS, Finding, chance, judge, not_applicable
from causal_dag.diagnostics.observed import Observed
from causal_dag.diagnostics.statements import Statement
from causal_dag.errors import GraphError
from causal_dag.graph.graph import Graph
from causal_dag.graph.implications import Implications
from causal_dag.graph.notation import Edge, Term, format_edges, format_terms, name_list
from causal_dag.reporting.render.report import Table

_NAME = "independencies"
_MOST_STATEMENTS = 2_000
_MOST_LAGGED = 100
_ROWS_TO_TEST = 20_000_000  # Rows x tests: about half a minute.
_ALWAYS_TESTED = 50
_SHARE_FOR_LAGS = 1 / 3
_MOST_SHOWN = 10


def check_independencies(observed: Observed, focus: frozenset[str]) -> Finding:
    """``focus`` names the nodes whose statements come first when there are too many to test."""
    implied, is_whole = _implied(observed.graph)
    affordable = max(_ROWS_TO_TEST // observed.dataset.rows, _ALWAYS_TESTED)
    chosen = sorted(implied, key=lambda each: (each.x.lag, focus.isdisjoint([each.x.name, each.y.name])))
    tests = _corrected([found for each in chosen[:affordable] if (found := _sharpest(observed, each, focus))])
    if not tests:
        reason = (
            "These data cannot test what the graph implies: rows are too few, a variable is fixed by the "
            "others, or persistence alone could link each pair."
        )
        nothing = "The graph implies no independence among the measured nodes, so no data can contradict it."
        return not_applicable(_NAME, reason if implied else nothing)
    broken = [test for test in tests if test.p_value < LEVELS[_NAME]]
    total = len(implied) if is_whole else f"more than {len(implied):,}"
    count = "1 implied independence" if len(tests) == 1 else f"{len(tests):,} implied independencies"
    scope = count if len(tests) == total else f"{count} that could be tested (of {total})"
    edges = _likely_edges(observed.graph, broken)
    if broken:
        worst = broken[0]
        verdict = (
            f"The data contradict {len(broken):,} of {scope}. "
            f"Most clearly, {name_list(worst.statement.pair)} "
            f"{moves(worst)} given {worst.statement.condition} ({evidence(worst)}). "
            f"The likely missing edge is {listing(edges, 'or')}."
        )
        caveat = "A hidden common cause, or noise in a control, would look the same as that edge."
    else:
        verdict = f"The data agree with {scope}."
        caveat = (
            "That does not prove the graph: weak edges go unseen, and so do most reversed arrows and a "
            "hidden cause of two nodes that are already linked."
        )
    shown = [
        (*test.statement.pair, test.statement.condition, test.correlation, f"{max(test.p_value, 1e-4):.4f}")
        for test in (broken or tests)[:_MOST_SHOWN]
    ]
    title = "Contradicted independencies" if broken else "Implied independencies, least supported first"
    return Finding(
        _NAME,
        judge(_NAME, tests[0].p_value),
        verdict,
        caveat,
        {"missing_edges": edges, "tests": list(map(describe, tests)), "complete": len(tests) == total},
        Table(title, ("This", "and this", "given", "Correlation", "Corrected p, at most"), shown),
    )


def moves(test: Association) -> str:
    return "follow a curve together" if test.is_curved else "move together"


def evidence(test: Association) -> str:
    return f"partial correlation {test.correlation:.2f}, {chance(test.p_value)}"


def describe(test: Association) -> dict[str, object]:
    x, y = test.statement.pair
    given = format_terms(test.statement.given)
    return {"x": x, "y": y, "given": given, "correlation": test.correlation, "p_value": test.p_value}


def _sharpest(observed: Observed, statement: Statement, focus: frozenset[str]) -> Association | None:
    """Known causes can drown a missing one, so treatment and outcome are also tested given theirs."""
    graph = observed.graph
    x = statement.x
    y = statement.y
    plain = associate(observed, statement)
    unseen = graph.latent | graph.selected
    causes = {Term(*cause) for end in focus & {x.name, y.name} for cause in graph.parents(end)}
    given = statement.given | {term for term in causes if term.name not in unseen} - {x, y}
    if plain is None or x.lag or given == statement.given or not graph.is_d_separated([x], [y], given):
        return plain
    if (sharper := associate(observed, Statement(x, y, given))) is None:
        return plain
    best = min(plain, sharper, key=lambda test: test.p_value)
    return replace(best, p_value=2 * best.p_value)


def _corrected(tests: Sequence[Association]) -> list[Association]:
    """Bonferroni, strongest first. Lagged pairs are many and seldom the fault, so they get a fixed share."""
    lagged = sum(test.statement.x.lag > 0 for test in tests)
    share = min(lagged / len(tests), _SHARE_FOR_LAGS) if lagged < len(tests) else 1.0

    def correct(test: Association) -> Association:
        price = lagged / share if test.statement.x.lag else (len(tests) - lagged) / (1 - share)
        return replace(test, p_value=min(test.p_value * price, 1.0))

    return sorted(map(correct, tests), key=lambda test: (test.p_value, -abs(test.correlation)))


@lru_cache(maxsize=16)
def _implied(graph: Graph) -> tuple[list[Statement], bool]:
    """The statements between different series, nearest in time first, and whether those are all."""
    statements: list[Statement] = []
    lagged = 0
    for each in Implications(graph).independencies():
        (x,) = graph.terms([each.x])
        y = Term(each.y)
        if x.name != y.name:
            if len(statements) == _MOST_STATEMENTS or lagged == _MOST_LAGGED:
                return statements, False
            lagged += x.lag > 0
            statements.append(Statement(x, y, frozenset(graph.terms(each.given))))
    return statements, True


def _likely_edges(graph: Graph, broken: Sequence[Association]) -> list[str]:
    """The edge that would explain the most evidence: both ways round where either would."""
    explained: dict[Edge, float] = {}
    for test in islice(broken, _MOST_SHOWN):
        x = test.statement.x
        y = test.statement.y
        for edge in [Edge(x.name, y.name, x.lag), *([] if x.lag else [Edge(y.name, x.name)])]:
            try:
                repaired = graph.replace(edges=[*graph.edges, edge])
            except GraphError:  # It would close a cycle, or cause a calendar node.
                continue
            explained[edge] = sum(
                each.correlation**2
                for each in broken
                if not repaired.is_d_separated([each.statement.x], [each.statement.y], each.statement.given)
            )
    if not explained:
        return [" -> ".join(test.statement.pair) for test in broken[:1]]
    best = max(explained, key=explained.__getitem__)
    turned = Edge(best.target, best.source, best.lag)
    is_tie = not best.lag and explained.get(turned) == explained[best]
    return format_edges([best, turned] if is_tie else [best])
