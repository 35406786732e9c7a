"""The least that would make a set valid, or a question answerable."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import combinations, islice

from causal_dag.core.notes import Note
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.dag import NOTHING
from causal_dag.graph.separators import Separators

# The search over which controls to drop is exponential; past this many tries, the best so far stands.
# It is a judgement, and covers every subset of eight doubtful controls.
_MOST_TRIES = 300
_MOST_LATENT_SETS = 10  # As many as are worth reading.
_MOST_CUTS = 5 * _MOST_LATENT_SETS  # Different cuts often find the same set.


@dataclass(frozen=True)
class Repair:
    """The least change that makes a control list valid.

    Attributes
    ----------
    add, remove : frozenset of str
        The changes.
    result : frozenset of str
        The list after them.
    """

    add: frozenset[str]
    remove: frozenset[str]
    result: frozenset[str]

    def __str__(self) -> str:
        return str(Note("graphs.changes", add=self.add, remove=self.remove))


def smallest_repair(criterion: Criterion, chosen: Set[int]) -> Repair | None:
    """The way to the valid set that differs from ``chosen`` in the fewest nodes, if any set is valid."""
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
    names = criterion.window.names
    return Repair(add=names(best - chosen), remove=names(chosen - best), result=names(best))


def latent_sets_to_measure(
    criterion: Criterion, include: Set[int], exclude: Set[int]
) -> list[frozenset[str]]:
    """The smallest sets of latent nodes that, if measured, would allow adjustment."""
    graph = criterion.graph
    window = criterion.window
    if not criterion.forbidden.isdisjoint(criterion.selected | include):
        return []
    latent = graph.latent - graph.selected
    needed = frozenset(criterion.unmeasured_ends).union(
        window.term(v).name for v in include & window.unmeasured
    )

    def separators(measured: Set[str]) -> Separators:
        banned = criterion.forbidden | exclude | (window.unmeasured - window.periods_of(measured))
        return Separators(criterion.backdoor, criterion.y, criterion.x, banned, criterion.selected | include)

    def by_series() -> Iterator[frozenset[str]]:
        """Over time a series is measured in all periods or none, which a cut cannot express."""
        region = separators(latent).candidates & window.unmeasured
        useful = sorted({window.term(node).name for node in region})
        options = (frozenset(names) for size in range(len(useful)) for names in combinations(useful, size))
        fewest = len(useful)
        for names in islice(options, _MOST_TRIES):
            if len(names) > fewest:
                return
            if separators(names).nearest is not None:
                fewest = len(names)
                yield names
        yield frozenset(useful)

    def by_cuts() -> Iterator[frozenset[str]]:
        """Find a smallest set, then ban each of its members in turn to find its equals."""
        queue = [latent]
        fewest = len(latent)
        for usable in islice(queue, _MOST_CUTS):
            cut = separators(usable).cheapest(
                lambda node: len(window.dag) if node in window.unmeasured else 1
            )
            if cut is None:
                continue
            names = window.names(cut & window.unmeasured)
            if len(names) <= fewest:
                fewest = len(names)
                yield names
                queue += [usable - {name} for name in sorted(names) if usable - {name} not in queue]

    if separators(latent).nearest is None:
        return []
    found = {names | needed for names in (by_series() if window.depth else by_cuts())}
    fewest = min(map(len, found))
    return sorted((names for names in found if len(names) == fewest), key=sorted)[:_MOST_LATENT_SETS]
