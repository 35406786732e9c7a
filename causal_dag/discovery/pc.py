"""The PC algorithm, in the order-independent form of Colombo and Maathuis (2014).

An edge is removed when some set of one end's neighbours makes the two independent, trying smaller sets first.
Colliders are then oriented by the max-p rule of Ramsey (2016), and the other edges by Meek's rules.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from causal_dag.discovery.pattern import Collider, Constraints, Pair, Pattern
from causal_dag.discovery.statistics import SufficientStatistics

_MOST_CONTROLS = 5  # The default of pgmpy's PC. Larger sets are many, and their tests are weak.


def search_pc(statistics: SufficientStatistics, constraints: Constraints, alpha: float) -> Pattern:
    around, separating_size = _skeleton(statistics, constraints, alpha)
    links = [(a, b) for a, others in enumerate(around) for b in others if a < b]
    ranked = sorted(_colliders(statistics, constraints, around, separating_size, alpha))
    return Pattern(constraints, links, [collider for _, collider in ranked])


def _skeleton(
    statistics: SufficientStatistics, constraints: Constraints, alpha: float
) -> tuple[list[set[int]], dict[Pair, int]]:
    """Each node's neighbours and, for each pair that is not linked, how many controls separated it."""
    nodes = range(len(constraints))
    pairs = list(combinations(nodes, 2))
    separating_size = {pair: 1 for pair in pairs if not constraints.may_link(*pair)}
    around = [{other for other in nodes if constraints.may_link(node, other)} for node in nodes]
    optional = [
        (a, b) for a, b in pairs if a not in constraints.required[b] and b not in constraints.required[a]
    ]

    def is_separated(a: int, b: int, size: int) -> bool:
        sets = {given for end in (a, b) for given in combinations(sorted(around[end] - {a, b}), size)}
        return any(
            _may_separate(constraints, a, b, given) and statistics.p_value(a, b, given) >= alpha
            for given in sets
        )

    for size in range(_MOST_CONTROLS + 1):
        # Edges go only after the whole round, so that the order of the nodes does not matter.
        for a, b in [(a, b) for a, b in optional if b in around[a] and is_separated(a, b, size)]:
            separating_size[a, b] = size
            around[a].remove(b)
            around[b].remove(a)
    return around, separating_size


def _may_separate(constraints: Constraints, a: int, b: int, given: Sequence[int]) -> bool:
    """The parents of one end separate any two nodes that are not linked, so no other set need be tried."""
    return constraints.allowed[a].issuperset(given) or constraints.allowed[b].issuperset(given)


def _colliders(
    statistics: SufficientStatistics,
    constraints: Constraints,
    around: Sequence[set[int]],
    separating_size: dict[Pair, int],
    alpha: float,
) -> Iterator[tuple[float, Collider]]:
    """The shared neighbours that the set which best separates a pair leaves out (Ramsey 2016).

    Each comes with the best p-value of a set that holds it, so that the clearest are directed first.
    """
    for (a, b), needed in separating_size.items():
        middles = [m for m in around[a] & around[b] if constraints.allowed[m].issuperset((a, b))]
        if not middles or not (constraints.allowed[a] or constraints.allowed[b]):
            continue
        p_values = {
            given: statistics.p_value(a, b, given)
            for end in (a, b)
            for size in range(needed + 2)
            for given in combinations(sorted(around[end] & constraints.allowed[end]), size)
        }
        for middle in middles:
            holding = max((p for given, p in p_values.items() if middle in given), default=0.0)
            without = max(p for given, p in p_values.items() if middle not in given)
            if without > holding and (without >= alpha or constraints.may_link(a, b)):
                yield holding, (a, middle, b)
