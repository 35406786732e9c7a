"""The least that would make a set valid, or a question answerable."""

from collections.abc import Iterator, Set
from itertools import combinations, islice

from causal_dag.graph.criterion import Criterion
from causal_dag.graph.dag import NOTHING
from causal_dag.graph.separators import Separators

# The search over which controls to drop is exponential; past this many tries, the best so far stands.
_MOST_TRIES = 300
_MOST_LATENT_SETS = 10


def nearest_valid_set(criterion: Criterion, chosen: Set[int]) -> frozenset[int] | None:
    """The valid set that differs from ``chosen`` in the fewest nodes."""
    plain = criterion.separators()
    if criterion.is_hopeless or plain.nearest is None:
        return None
    allowed = frozenset(chosen - criterion.banned)
    # An ancestor of treatment or outcome never does harm, so only the others may have to go.
    safe = allowed & plain.region
    doubtful = sorted(allowed - safe)

    def completed(kept: frozenset[int]) -> frozenset[int] | None:
        added = criterion.separators(kept).cheapest(lambda _: 1)
        return None if added is None else kept | added

    best = completed(safe) or NOTHING
    fewest_added = len(best - safe)
    for node in doubtful:
        if criterion.blocks(best | {node}):
            best |= {node}
    drops = (drop for size in range(len(doubtful)) for drop in combinations(doubtful, size))
    for drop in islice(drops, _MOST_TRIES):
        if len(drop) + fewest_added >= len(best ^ allowed):
            break
        other = completed(allowed.difference(drop))
        if other is not None and len(other ^ allowed) < len(best ^ allowed):
            best = other
    return best


def latent_sets_to_measure(
    criterion: Criterion, include: Set[int], exclude: Set[int]
) -> list[frozenset[str]]:
    """The smallest sets of latent nodes that, if measured, would allow adjustment."""
    graph, window = criterion.graph, criterion.window
    if not criterion.forbidden.isdisjoint(criterion.selected | include):
        return []

    def separators(measured: Set[str]) -> Separators:
        banned = criterion.forbidden | exclude | (window.unmeasured - window.periods_of(measured))
        return Separators(criterion.backdoor, criterion.y, criterion.x, banned, criterion.selected | include)

    def smallest(usable: frozenset[str]) -> frozenset[str] | None:
        cut = separators(usable).cheapest(lambda node: len(window.dag) if node in window.unmeasured else 1)
        if cut is None:
            return None
        names = frozenset(window.term(node).name for node in cut & window.unmeasured)
        # The cut counts periods, so over time it may hold a series that the others make needless.
        for name in sorted(names) if graph.max_lag else ():
            if separators(names - {name}).nearest is not None:
                names -= {name}
        return names

    def alternatives() -> Iterator[frozenset[str]]:
        queue, fewest = [graph.latent - graph.selected], len(graph.latent)
        for usable in islice(queue, _MOST_LATENT_SETS * 5):
            if (names := smallest(usable)) is not None and len(names) <= fewest:
                fewest = len(names)
                yield names
                queue += [usable - {name} for name in sorted(names) if usable - {name} not in queue]

    found = {names.union(criterion.unmeasured_ends) for names in alternatives()}
    fewest = min(map(len, found), default=0)
    return sorted((names for names in found if len(names) == fewest), key=sorted)[:_MOST_LATENT_SETS]
