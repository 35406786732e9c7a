"""One search of one sample, with the calendar held fixed throughout."""

from collections.abc import Sequence, Set
from dataclasses import replace

from causal_dag.discovery.evidence import Evidence
from causal_dag.discovery.pattern import Pattern, Rules

METHODS = ("ges", "pc")
_CALENDAR_LEVEL = 0.1  # Lenient: a season that is missed links every series that has it.


def search(evidence: Evidence, method: str, rules: Rules, clockwork: frozenset[int], alpha: float) -> Pattern:
    """The edges from ``clockwork`` nodes are tested last, and direct no others.

    Left to compete, a seasonal neighbour beats the season's many columns, and becomes a false cause.
    """
    # Imported late: pgmpy takes seconds to load, and bad input should not wait for it.
    if method == "pc":
        from causal_dag.discovery.pc import search_pc as run
    else:
        from causal_dag.discovery.ges import search_ges as run

    inner = replace(
        rules,
        allowed=[nodes - clockwork for nodes in rules.allowed],
        required=[nodes - clockwork for nodes in rules.required],
    )
    # Holding the calendar fixed for nothing would blur persistent series, so it must add to their past.
    past = {node for node, allowed in enumerate(rules.allowed) if not allowed} - clockwork
    effects = [node for node, allowed in enumerate(rules.allowed) if allowed]
    level = _CALENDAR_LEVEL / max(len(effects), 1)
    held = frozenset().union(*(_needed(evidence, rules, node, clockwork, [past], level) for node in effects))
    pattern = run(evidence.given(held), inner, alpha)
    pattern.rules = rules
    for node in effects:
        controls = [pattern.parents[node], pattern.parents[node] | pattern.loose[node]]
        for clock in _needed(evidence, rules, node, clockwork, controls, alpha):
            pattern.point(clock, node)
    return pattern


def _needed(
    evidence: Evidence, rules: Rules, node: int, clocks: Set[int], controls: Sequence[Set[int]], level: float
) -> set[int]:
    """Those that add to each set of controls. They go one by one, as month and season explain each other."""
    kept = set(clocks & rules.allowed[node])
    while optional := kept - rules.required[node]:
        p, weakest = max(
            (evidence.p_value(node, clock, (given | kept) - {clock}), clock)
            for clock in optional
            for given in controls
        )
        if p < level:
            break
        kept.remove(weakest)
    return kept
