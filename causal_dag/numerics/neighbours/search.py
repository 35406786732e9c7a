"""Each row's nearest rows in a pool, with ties kept, and never a matrix of all pairs.

A space gives each row a shortlist and a floor under all other distances. The list is measured exactly, and
made longer until the floor clears the last match. Masks and values have shape (rows,).

    space = Points(whitened(columns))  # or Line(score), or any other `Space`
    found = nearest(space, treated, ~treated, count=1, rules=Rules(strata=codes))
    gaps = (outcome - found.mean(outcome))[found.matched > 0]
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.numerics.arrays import Floats, Integers, Mask, run_starts, spans
from causal_dag.numerics.neighbours.cells import Cells, Matches, places
from causal_dag.numerics.neighbours.spaces import Line, Space
from causal_dag.numerics.rounding import stable_order

Found = tuple[Integers, Integers, Floats]  # The query cell, pool cell and distance of each link.

# These choose between ways to the same answer. benchmarks/matching.py measures their speed.
_SMALL_POOL = 24
_LISTED_AT_ONCE = 2**15
_MOST_BANDS = 256
_BYTES_FOR_A_LINK = 100


@dataclass(frozen=True)
class Caliper:
    """Matches must lie within ``width`` on this line, which may be the space itself."""

    line: Line
    width: float

    @property
    def reach(self) -> float:
        return self.width + self.line.tolerance


@dataclass(frozen=True)
class Rules:
    strata: Integers | None = None  # A code for each row. Matches must agree on it.
    forbidden: Integers | None = None  # Shape (pairs, 2): rows that may not be matched, either way round.
    caliper: Caliper | None = None
    ranks: Integers | None = None  # If given, a tie goes to the row of lowest rank, and is not shared.


NO_RULES = Rules()


def nearest(space: Space, queries: Mask, pool: Mask, count: int = 1, rules: Rules = NO_RULES) -> Matches:
    """With replacement. All rows as near as the ``count``-th share the weight equally.

    A row gets fewer, or none, where the rules leave no more. A row that is also in the pool finds itself.
    """
    asking = cells_of(space, queries, rules)
    offered = cells_of(space, pool, rules)
    if rules.ranks is not None:
        offered = Cells.of(offered.rows[places(offered.sizes) < count])
    sizes = None if offered.are_single else offered.sizes
    query, match, distance = Finder(space, asking.leaders, offered.leaders, rules, sizes).links(count)
    if rules.ranks is not None:
        farthest = np.zeros(len(asking))
        np.maximum.at(farthest, query, distance)
        is_tied = distance >= farthest[query] - space.tolerance
        order = np.lexsort((rules.ranks[offered.rows[match]], is_tied, query))
        kept = order[places(np.bincount(query)) < count]
        query = query[kept]
        match = match[kept]
        distance = distance[kept]
    offered, match = offered.only(match)
    return Matches(len(pool), asking, offered, query, match, distance, offered.sizes[match].astype(float))


def cells_of(space: Space, among: Mask, rules: Rules, *also: Integers) -> Cells:
    """Rows that are alike to the space, the rules and ``also``, in order of stratum, kind and rank."""
    keys = [space.kinds.codes, *also]
    if rules.strata is not None:
        keys.insert(0, rules.strata)
    if rules.caliper and rules.caliper.line is not space:
        keys.append(rules.caliper.line.kinds.codes)
    if rules.forbidden is not None:
        alone = np.zeros(len(among), np.int64)
        alone[rules.forbidden] = rules.forbidden + 1
        keys.append(alone)
    rows = space.kinds.order.compress(among.take(space.kinds.order))
    sorting = keys if rules.ranks is None else [*keys, rules.ranks]
    if len(sorting) > 1:
        rows = rows[np.lexsort([key[rows] for key in reversed(sorting)])]
    return Cells.of(rows, *keys)


class Finder:
    """Links between positions in ``queries`` and in ``pool``, both rows in the order of `cells_of`.

    ``sizes`` says how many rows each pool row stands for, if not one.
    """

    def __init__(
        self, space: Space, queries: Integers, pool: Integers, rules: Rules, sizes: Integers | None = None
    ) -> None:
        self._space = space
        self._queries = queries
        self._pool = pool
        self._sizes = sizes
        self._strata = rules.strata
        self._caliper = rules.caliper
        self._radius = np.finfo(float).max
        if rules.caliper and rules.caliper.line is space:
            self._caliper = None
            self._radius = np.float64(rules.caliper.width)
        self._forbidden = None
        if rules.forbidden is not None:
            self._forbidden = self._pair_codes(*rules.forbidden.T)

    def links(self, count: int) -> Found:
        parts = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
        total = 0
        if self._strata is None and self._radius == np.finfo(float).max and self._caliper is None:
            largest = 1 if self._sizes is None else self._sizes.max(initial=1)
            fewest = len(self._queries) * min(count / largest, len(self._pool))
            require_memory(_BYTES_FOR_A_LINK * fewest, "Keeping this many matches", "Use fewer matches.")
        for part in self._by_stratum(count) if len(self._queries) and len(self._pool) else ():
            parts.append(part)
            total += len(part[0])
            require_memory(_BYTES_FOR_A_LINK * total, "Keeping every tied match", "Use fewer matches.")
        query, match, distance = map(np.concatenate, zip(*parts, strict=True))
        return query, match, distance

    def _by_stratum(self, count: int) -> Iterator[Found]:
        asking = np.arange(len(self._queries))
        if self._strata is None:
            yield from self._by_band(asking, np.arange(len(self._pool)), count)
            return
        own = self._strata[self._queries]
        theirs = self._strata[self._pool]
        low = np.searchsorted(theirs, own)
        high = np.searchsorted(theirs, own, "right")
        is_large = high - low > _SMALL_POOL
        # Small strata may be very many, so all their pairs are measured together.
        for some in _pieces(asking[~is_large & (high > low)], _LISTED_AT_ONCE // 4):
            listed = low[some] + np.arange((high - low)[some].max())[:, None]
            last = high[some] - 1
            yield self._choose(some, np.minimum(listed, last), listed > last, np.inf, count)[0]
        large = asking[is_large]
        if len(large):
            for some in np.split(large, run_starts(own[large])[1:]):
                yield from self._by_band(some, np.arange(low[some[0]], high[some[0]]), count)

    def _by_band(self, asking: Integers, offered: Integers, count: int) -> Iterator[Found]:
        """Under a caliper, search band by band of its score, so that most near rows are also allowed."""
        if self._caliper is None:
            yield from self._deepen(asking, offered, count)
            return
        score = self._caliper.line.score
        reach = self._caliper.reach
        asking = asking[stable_order(score[self._queries[asking]])]
        offered = offered[stable_order(score[self._pool[offered]])]
        own = score[self._queries[asking]]
        theirs = score[self._pool[offered]]
        low = np.searchsorted(theirs, own - reach)
        high = np.searchsorted(theirs, own + reach, "right")
        able = np.flatnonzero(high > low)
        if len(able):
            width = max(reach, (own[-1] - own[0]) / min(_MOST_BANDS, len(own) / 64), np.finfo(float).tiny)
            for band in np.split(able, run_starts(((own[able] - own[0]) // width).astype(np.int64))[1:]):
                yield from self._deepen(asking[band], np.sort(offered[low[band[0]] : high[band[-1]]]), count)

    def _deepen(self, asking: Integers, offered: Integers, count: int) -> Iterator[Found]:
        """Ask for ever longer shortlists, until nothing off a row's list could be among its matches."""
        depth = count
        size = len(offered)
        shortlist = self._space.searcher(self._pool[offered])
        while len(asking):
            unsettled = []
            for some in _pieces(asking, _LISTED_AT_ONCE // min(depth, size)):
                floor: Floats | float = np.inf
                if depth < size:
                    listed, floor = shortlist(self._queries[some], depth)
                else:
                    listed = np.broadcast_to(np.arange(size)[:, None], (size, len(some)))
                found, is_settled = self._choose(
                    some, offered.take(listed, mode="clip"), listed >= size, floor, count
                )
                unsettled.append(some[~is_settled])
                yield found
            asking = np.concatenate(unsettled)
            depth = 6 * depth

    def _choose(
        self, asking: Integers, listed: Integers, barred: Mask, floor: Floats | float, count: int
    ) -> tuple[Found, Mask]:
        """The links of the rows that their lists settle, and which those are."""
        rows = self._queries[asking]
        others = self._pool[listed]
        if self._caliper:
            barred |= self._caliper.line.between(rows, others) > self._caliper.reach
        if self._forbidden is not None:
            barred |= np.isin(self._pair_codes(rows, others), self._forbidden)
        distances = self._space.between(rows, others)
        np.copyto(distances, np.inf, where=barred)
        limit = np.minimum(self._limit(distances, listed, count), self._radius) + self._space.tolerance
        is_settled = floor > limit
        chosen = np.flatnonzero(distances <= np.where(is_settled, limit, -1))
        return (asking[chosen % len(asking)], listed.take(chosen), distances.take(chosen)), is_settled

    def _limit(self, distances: Floats, listed: Integers, count: int) -> Floats:
        """The distance at which each list reaches ``count`` rows, or infinity."""
        least: Floats = distances.min(axis=0)
        if count == 1:
            return least
        if count == 2:  # As for every variance, and far quicker than sorting.
            is_least = distances == least
            found = (is_least if self._sizes is None else is_least * self._sizes[listed]).sum(axis=0)
            return np.where(found > 1, least, np.where(is_least, np.inf, distances).min(axis=0))
        if self._sizes is None:
            return np.sort(distances, axis=0)[count - 1] if len(distances) >= count else least + np.inf
        order = np.argsort(distances, axis=0, kind="stable")
        is_enough = np.take_along_axis(self._sizes[listed], order, 0).cumsum(axis=0) >= count
        return np.asarray(np.where(is_enough, np.take_along_axis(distances, order, 0), np.inf).min(axis=0))

    def _pair_codes(self, rows: Integers, others: Integers) -> Integers:
        return np.asarray(np.minimum(rows, others) * len(self._space.kinds.codes) + np.maximum(rows, others))


def _pieces(values: Integers, size: int) -> Iterator[Integers]:
    return (values[span] for span in spans(len(values), size))
