"""The PC search: pgmpy removes the links that some set of controls explains, and the rest are directed.

Knowledge goes in through the test, not as pgmpy's ``ExpertKnowledge``. That forbids both directions of an
edge or neither, and under tiers it never holds a mediator of the later tier fixed, which leaves false edges.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from causal_dag.discovery.evidence import Evidence
from causal_dag.discovery.pattern import Collider, Pair, Pattern, Rules
from causal_dag.errors import import_extra

MOST_CONTROLS = 5


def stand_in(nodes: Sequence[int]) -> pd.DataFrame:
    """A table for pgmpy to take the nodes from. As numbers, they keep the hash seed out of its sets."""
    return pd.DataFrame(np.zeros((2, len(nodes))), columns=list(nodes))


def search_pc(evidence: Evidence, rules: Rules, alpha: float) -> Pattern:
    # For each pair that is not linked, how many controls it took to part them.
    parted = {pair: 1 for pair in combinations(range(len(rules)), 2) if not rules.may_link(*pair)}

    def is_independent(a: int, b: int, given: Sequence[int], significance_level: float) -> bool:
        pair = (a, b) if a < b else (b, a)
        if pair in parted:  # pgmpy goes on through the other sets of this size.
            return True
        if a in rules.required[b] or b in rules.required[a] or not _may_part(rules, a, b, given):
            return False
        if evidence.p_value(a, b, given) >= significance_level:
            parted[pair] = len(given)
        return pair in parted

    search = import_extra("pgmpy.causal_discovery").PC(
        variant="stable",
        ci_test=is_independent,
        significance_level=alpha,
        max_cond_vars=MOST_CONTROLS,
        show_progress=False,
    )
    skeleton = search.fit(stand_in(range(len(rules)))).skeleton_
    around = [set(map(int, skeleton[node])) for node in range(len(rules))]
    links = [(a, b) for a, others in enumerate(around) for b in others if a < b]
    ranked = sorted(_colliders(evidence, rules, around, parted, alpha))
    return Pattern(rules, links, [collider for _, collider in ranked])


def _may_part(rules: Rules, a: int, b: int, given: Sequence[int]) -> bool:
    """The parents of one end part any two nodes that are not linked, so no other set need be tried."""
    return rules.allowed[a].issuperset(given) or rules.allowed[b].issuperset(given)


def _colliders(
    evidence: Evidence, rules: Rules, around: Sequence[set[int]], parted: dict[Pair, int], alpha: float
) -> Iterator[tuple[float, Collider]]:
    """The shared neighbours that the set which best parts a pair leaves out (Ramsey 2016).

    Each comes with the best p-value of a set that holds it, so that the clearest are directed first.
    """
    for (a, b), needed in parted.items():
        middles = [m for m in around[a] & around[b] if rules.allowed[m].issuperset((a, b))]
        if not middles or not (rules.allowed[a] or rules.allowed[b]):
            continue
        p_values = {
            given: evidence.p_value(a, b, given)
            for end in (a, b)
            for size in range(needed + 2)
            for given in combinations(sorted(around[end] & rules.allowed[end]), size)
        }
        for middle in middles:
            holding = max((p for given, p in p_values.items() if middle in given), default=0.0)
            without = max(p for given, p in p_values.items() if middle not in given)
            if without > holding and (without >= alpha or rules.may_link(a, b)):
                yield holding, (a, middle, b)
