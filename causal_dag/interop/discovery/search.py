"""One search of one sample, with the calendar held fixed throughout."""

from dataclasses import replace

from causal_dag.interop.discovery.evidence import Evidence
from causal_dag.interop.discovery.pattern import Pattern, Rules

METHODS = ("ges", "pc")
_CALENDAR_LEVEL = 0.01


def search(evidence: Evidence, method: str, rules: Rules, clockwork: frozenset[int], alpha: float) -> Pattern:
    """The edges from ``clockwork`` nodes are tested last, and direct no others.

    Left to compete, a seasonal neighbour beats the season's many columns, and becomes a false cause.
    """
    # Imported late: pgmpy takes seconds to load, and bad input should not wait for it.
    if method == "pc":
        from causal_dag.interop.discovery.pc import search_pc as run
    else:
        from causal_dag.interop.discovery.ges import search_ges as run

    inner = replace(
        rules,
        allowed=[nodes - clockwork for nodes in rules.allowed],
        required=[nodes - clockwork for nodes in rules.required],
    )
    clockwork = frozenset(clock for clock in clockwork if _matters(evidence, rules, clock))
    pattern = run(evidence.given(clockwork), inner, alpha)
    pattern.rules = rules
    for node, allowed in enumerate(rules.allowed):
        parents = pattern.parents[node] | clockwork
        for clock in sorted(allowed & clockwork):
            controls = parents - {clock}, (parents | pattern.loose[node]) - {clock}
            if clock in rules.required[node] or all(
                evidence.p_value(node, clock, c) < alpha for c in controls
            ):
                pattern.point(clock, node)
    return pattern


def _matters(evidence: Evidence, rules: Rules, clock: int) -> bool:
    """Whether it explains more than the past does. Holding it fixed for nothing blurs persistent series."""
    others = {node for node, allowed in enumerate(rules.allowed) if not allowed} - {clock}
    effects = [node for node, allowed in enumerate(rules.allowed) if clock in allowed]
    return any(
        clock in rules.required[node]
        or evidence.p_value(node, clock, others) * len(effects) < _CALENDAR_LEVEL
        for node in effects
    )
