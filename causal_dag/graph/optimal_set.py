"""The valid set that gives the most precise estimate.

With everything measured, that is the parents of the outcome and the mediators (Henckel, Perković and
Maathuis 2022). Where some are hidden, Runge's (2021) extension also takes what shares a hidden cause
with them, and is the best set whenever the graph alone can name one.
"""

from collections.abc import Set

from causal_dag.graph.criterion import Criterion
from causal_dag.graph.separation import connected_nodes


def most_precise_set(criterion: Criterion, include: frozenset[int], exclude: Set[int]) -> frozenset[int]:
    """The question must be identified with these nodes included and excluded."""
    targets = criterion.carriers | criterion.y
    # Over time, a persistent hidden cause is shared with every past period, which would all be taken.
    if not criterion.graph.max_lag:
        optimal = include | _optimal_set(criterion, targets, include, exclude)
        if criterion.blocks(optimal):
            return optimal
    parents = {parent for node in targets for parent in criterion.dag.parents[node]}
    kept = include | (parents - criterion.banned - exclude)
    return kept | (criterion.separators(kept, exclude).nearest or set())


def _optimal_set(criterion: Criterion, targets: Set[int], include: Set[int], exclude: Set[int]) -> set[int]:
    dag = criterion.dag
    forbidden = criterion.forbidden
    given = criterion.selected | include
    hidden = (criterion.window.unmeasured | exclude) - given - forbidden
    ancestors = dag.ancestors(criterion.x | criterion.y | given) - forbidden - hidden
    # Beyond the ancestors, a node that says anything about the treatment would open a path or cost precision.
    risky = connected_nodes(dag, criterion.x, ancestors) - ancestors if hidden else set()
    chosen: set[int] = set()
    seen = {(node, True) for node in targets}
    queue = list(seen)
    for node, climbs in queue:
        steps = []
        if climbs:
            for parent in dag.parents[node]:
                if parent in hidden:
                    steps.append((parent, True))
                elif parent not in forbidden:
                    chosen.add(parent)
        if node in hidden:
            for child in dag.children[node]:
                if child in hidden:
                    steps.append((child, False))
                elif child not in forbidden and child not in risky:
                    chosen.add(child)
                    steps.append((child, True))
        fresh = [step for step in steps if step not in seen]
        seen.update(fresh)
        queue += fresh
    return chosen - criterion.selected
