"""Lift a graph out of a local optimum, by moving each variable to its best place in the causal order.

With finitely many rows, a greedy search often directs an early edge wrongly and then adds false edges to make
up for it. No change to one edge undoes that, but a change of order does (BOSS; Andrews et al. 2023).
"""

from collections.abc import Callable, Sequence, Set
from functools import cache
from graphlib import TopologicalSorter

from causal_dag.discovery.pattern import Constraints

Score = Callable[[int, frozenset[int]], float]
LEAST_GAIN = 0.01  # In twice the log-likelihood: far above rounding, and far below any evidence.


def search_orders(parents: Sequence[Set[int]], score: Score, constraints: Constraints) -> Sequence[Set[int]]:
    """A graph that obeys the constraints and scores no lower."""

    @cache
    def best_among(node: int, candidates: frozenset[int]) -> tuple[float, frozenset[int]]:
        """Add the best parent while that gains, and then drop the worst."""
        chosen = constraints.required[node]
        for adding in (True, False):
            while changes := sorted(candidates - chosen if adding else chosen - constraints.required[node]):
                best = max((chosen ^ {other} for other in changes), key=lambda tried: score(node, tried))
                if score(node, best) <= score(node, chosen):
                    break
                chosen = best
        found = frozenset(parents[node])  # The graph's own may beat what a greedy choice reaches.
        if found <= candidates and score(node, found) > score(node, chosen):
            chosen = found
        return score(node, chosen), chosen

    roots = frozenset(node for node in range(len(constraints)) if not constraints.allowed[node])
    before = [
        constraints.required[node]
        | {other for other in range(len(constraints)) if node in constraints.later[other]}
        for node in range(len(constraints))
    ]
    causes = {node: sorted(before[node] | parents[node]) for node in range(len(constraints))}
    order = [n for n in TopologicalSorter(causes).static_order() if n not in roots or before[n]]
    first = roots.difference(order)

    def fit(node: int, earlier: Sequence[int]) -> tuple[float, frozenset[int]]:
        return best_among(node, first.union(earlier) & constraints.allowed[node])

    def best_move(node: int) -> list[int]:
        """The order with the node in its best place, by swapping it past one neighbour after another."""
        best = order
        most = LEAST_GAIN
        for step in (-1, 1):
            trial = order.copy()
            place = order.index(node)
            gain = 0.0
            while 0 <= place + step < len(trial):
                at = min(place, place + step)
                head = trial[:at]
                a = trial[at]
                b = trial[at + 1]
                if a in before[b]:
                    break
                gain += fit(b, head)[0] + fit(a, [*head, b])[0] - fit(a, head)[0] - fit(b, [*head, a])[0]
                trial[at : at + 2] = (b, a)
                place = place + step
                if gain > most:
                    best = trial.copy()
                    most = gain + LEAST_GAIN
        return best

    settled: list[int] = []
    while order != settled:
        settled = order
        for node in settled:
            order = best_move(node)
    chosen = {node: fit(node, order[:place])[1] for place, node in enumerate(order)}
    return [chosen.get(node, frozenset()) for node in range(len(constraints))]
