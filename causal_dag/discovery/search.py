"""One search of one sample, with the calendar held fixed throughout."""

from collections.abc import Sequence, Set
from dataclasses import replace

from causal_dag.discovery.ges import search_ges
from causal_dag.discovery.pattern import Constraints, Pattern
from causal_dag.discovery.pc import search_pc
from causal_dag.discovery.statistics import SufficientStatistics

# Lenient, since a season that is missed links every series that has it.
# benchmarks/discover_recovery.py checks it.
_CALENDAR_LEVEL = 0.1


def search(
    statistics: SufficientStatistics,
    method: str,
    constraints: Constraints,
    deterministic: frozenset[int],
    alpha: float,
) -> Pattern:
    """The edges from ``deterministic`` nodes are tested last, and direct no others.

    Left to compete, a seasonal neighbour beats the season's many columns, and becomes a false cause.
    """
    run = search_pc if method == "pc" else search_ges
    inner = replace(
        constraints,
        allowed=[nodes - deterministic for nodes in constraints.allowed],
        required=[nodes - deterministic for nodes in constraints.required],
    )
    # Holding the calendar fixed for nothing would blur persistent series, so it must add to their past.
    past = {node for node, allowed in enumerate(constraints.allowed) if not allowed} - deterministic
    effects = [node for node, allowed in enumerate(constraints.allowed) if allowed]
    level = _CALENDAR_LEVEL / max(len(effects), 1)
    held = frozenset().union(
        *(_needed(statistics, constraints, node, deterministic, [past], level) for node in effects)
    )
    pattern = run(statistics.given(held), inner, alpha)
    pattern.constraints = constraints
    for node in effects:
        controls = [pattern.parents[node], pattern.parents[node] | pattern.undirected[node]]
        for clock in _needed(statistics, constraints, node, deterministic, controls, alpha):
            pattern.orient(clock, node)
    return pattern


def _needed(
    statistics: SufficientStatistics,
    constraints: Constraints,
    node: int,
    clocks: Set[int],
    controls: Sequence[Set[int]],
    level: float,
) -> set[int]:
    """Those that add to each set of controls. They go one by one, as month and season explain each other."""
    kept = set(clocks & constraints.allowed[node])
    while optional := kept - constraints.required[node]:
        p, weakest = max(
            (statistics.p_value(node, clock, (given | kept) - {clock}), clock)
            for clock in optional
            for given in controls
        )
        if p < level:
            break
        kept.remove(weakest)
    return kept
