"""Matching without replacement: rows choose in turn, and a row that is chosen is gone.

Equal rows choose together and are chosen together. A cell of three rows that is chosen once has two left,
and each of the three carries a third of the weight. So the order of the rows decides nothing.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask, run_starts
from causal_dag.numerics.neighbours.cells import Cells, Matches, places
from causal_dag.numerics.neighbours.search import NO_RULES, Finder, Rules, cells_of
from causal_dag.numerics.neighbours.spaces import Line, Space

_REMAINDER = 1e-9  # What rounding leaves of a row that was shared out.
# These choose between ways to the same answer. benchmarks/matching.py measures their speed.
_FIRST_DEPTH = 12
_GREATEST_DEPTH = 768
_GOOD_RUN = 128


def greedy(
    space: Space, queries: Mask, pool: Mask, priority: Line, count: int = 1, rules: Rules = NO_RULES
) -> Matches:
    """The highest ``priority`` chooses first. Every row has its first match before any has a second."""
    offered = cells_of(space, pool, rules)
    asking = cells_of(space, queries, rules, *([] if priority is space else [priority.kinds.codes]))
    if rules.ranks is not None:
        asking = Cells.of(asking.rows)
    turns = _turns(asking.leaders, priority, rules, is_sorted=priority is space)
    allocation = _Allocation(space, asking, offered, rules)
    take_turns = allocation.sweep if priority is space and rules.forbidden is None else allocation.search
    take_turns(turns, asking.sizes[turns].astype(float))
    query, match, amount = allocation.links()
    got = np.bincount(query, amount, len(asking)).astype(float)
    if count > 1:
        turns = turns[got[turns] > 0]
        for _ in range(count - 1):
            before = len(allocation.amount)
            take_turns(turns, got[turns])
            if len(allocation.amount) == before:
                break
        query, match, amount = allocation.links()
    if rules.ranks is not None:
        order = np.argsort(match, kind="stable")
        match[order] = offered.starts[match[order]] + places(np.bincount(match))
        offered = Cells.of(offered.rows)
    elif count > 1:
        pairs, link = np.unique(query * len(offered) + match, return_inverse=True)
        query, match = np.divmod(pairs, len(offered))
        amount = np.bincount(link, amount).astype(float)
    offered, match = offered.only(match)
    distance = space.between(asking.leaders[query], offered.leaders[match][None])[0]
    served = np.where(got > asking.sizes - 2 * _REMAINDER, 1.0, got / asking.sizes)
    return Matches(len(pool), asking, offered, query, match, distance, amount, served)


def _turns(rows: Integers, priority: Line, rules: Rules, is_sorted: bool) -> Integers:
    """Stratum by stratum, since they do not compete."""
    if is_sorted and rules.ranks is None and rules.forbidden is None:
        return np.arange(len(rows))[::-1]
    keys = [rules.ranks, -priority.kinds.codes, None if rules.strata is None else -rules.strata]
    return np.lexsort([key[rows] for key in keys if key is not None])


class _Allocation:
    """What is left of each pool cell, and who took the rest. The loops are sequential, so it holds lists."""

    def __init__(self, space: Space, asking: Cells, offered: Cells, rules: Rules) -> None:
        self._space = space
        self._asking = asking
        self._offered = offered
        self._rules = rules
        self._left: list[float] = [1.0] * len(offered)
        if not offered.are_single:
            self._left = (offered.sizes * 1.0).tolist()
        self.query: list[int] = []
        self.match: list[int] = []
        self.amount: list[float] = []

    def links(self) -> tuple[Integers, Integers, Floats]:
        return np.array(self.query, np.int64), np.array(self.match, np.int64), np.array(self.amount, float)

    def sweep(self, turns: Integers, needs: Floats) -> None:
        """Down a line. Free cells below the row are next in order, and those above it form a stack."""
        line = self._space
        rules = self._rules
        left = self._left
        assert isinstance(line, Line)
        own = self._asking.leaders[turns]
        theirs = self._offered.leaders
        low = np.zeros(len(own), np.int64)
        high = np.full(len(own), len(theirs))
        own_keys = line.kinds.codes[own]
        their_keys = line.kinds.codes[theirs]
        if rules.strata is not None:
            strata = np.unique(rules.strata, return_inverse=True)[1]
            low = np.searchsorted(strata[theirs], strata[own])
            high = np.searchsorted(strata[theirs], strata[own], "right")
            own_keys += len(strata) * strata[own]
            their_keys += len(strata) * strata[theirs]
        spots = np.searchsorted(their_keys, own_keys)
        scores = line.score[theirs].data
        reach = rules.caliper.reach if rules.caliper else 1e300
        tolerance = line.tolerance
        far = np.inf
        add_query = self.query.append
        add_match = self.match.append
        add_amount = self.amount.append
        rows = zip(turns.tolist(), needs.tolist(), line.score[own].tolist(), spots.tolist(), strict=True)
        starts = run_starts(low + high)[: len(own)]
        for start, length in zip(starts.tolist(), np.diff(starts, append=len(own)).tolist(), strict=True):
            bottom = int(low[start])
            top = int(high[start])
            below = top - 1
            above = top
            skips = {}
            for _, (query, need, score, spot) in zip(range(length), rows, strict=False):
                if spot <= below:
                    if below + 1 != above:
                        skips[below + 1] = above
                    above = spot
                    below = spot - 1
                while need > _REMAINDER:
                    while above < top and not left[above]:
                        above = skips.pop(above + 1, above + 1)
                    while below >= bottom and not left[below]:
                        below -= 1
                    up = scores[above] - score if above < top else far
                    down = score - scores[below] if below >= bottom else far
                    if up > reach and down > reach:
                        break
                    if -tolerance <= up - down <= tolerance:
                        need = self._take(query, need, (below, above))
                        continue
                    match = above if up < down else below
                    if left[match] != need:
                        need = self._take(query, need, (match,))
                        continue
                    left[match] = 0.0
                    add_query(query)
                    add_match(match)
                    add_amount(need)
                    break

    def search(self, turns: Integers, needs: Floats) -> None:
        """In any space. A run of rows gets shortlists, and ends at the first whose list is used up."""
        done = 0
        run = _GOOD_RUN
        depth = _FIRST_DEPTH
        wanted = needs.tolist()
        is_free = np.array(self._left) > 0
        seen = len(self.match)
        rules = replace(self._rules, ranks=None)
        while done < len(turns):
            is_free[[cell for cell in self.match[seen:] if not self._left[cell]]] = False
            batch = turns[done : done + run]
            free = np.flatnonzero(is_free)
            seen = len(self.match)
            order = np.argsort(batch, kind="stable")
            finder = Finder(
                self._space, self._asking.leaders[batch[order]], self._offered.leaders[free], rules
            )
            query, match, distance = finder.links(depth)
            ranked = np.lexsort((distance, order[query]))
            ends = np.cumsum(np.bincount(order[query], minlength=len(batch))).tolist()
            cells = free[match[ranked]].tolist()
            gaps = distance[ranked].tolist()
            first = done
            for turn, start, end in zip(batch.tolist(), [0, *ends], ends, strict=False):
                wanted[done] = self._walk(turn, wanted[done], cells[start:end], gaps[start:end])
                if wanted[done] > _REMAINDER and end - start >= depth:
                    break
                done += 1
            if done - first < min(_GOOD_RUN, len(batch)):
                depth = min(2 * depth, _GREATEST_DEPTH)
            run = max(2 * (done - first), _GOOD_RUN)

    def _walk(self, query: int, need: float, cells: list[int], gaps: list[float]) -> float:
        """Take from a list, nearest first, and return what is still needed."""
        for start, cell in enumerate(cells):
            while self._left[cell]:
                end = start + 1
                while end < len(cells) and gaps[end] <= gaps[start] + self._space.tolerance:
                    end += 1
                need = self._take(query, need, [each for each in cells[start:end] if self._left[each]])
                if need <= _REMAINDER:
                    return 0.0
        return need

    def _take(self, query: int, need: float, tied: Sequence[int]) -> float:
        """Take from equally near cells in proportion to what they have, and return what is still needed."""
        if self._rules.ranks is not None:
            tied = [min(tied, key=self._next_rank)]
        supply = sum(self._left[cell] for cell in tied)
        taken = min(need, supply)
        for cell in tied:
            amount = taken * (self._left[cell] / supply)
            rest = self._left[cell] - amount
            self._left[cell] = rest if rest > _REMAINDER else 0.0
            self.query.append(query)
            self.match.append(cell)
            self.amount.append(amount)
        return need - taken

    def _next_rank(self, cell: int) -> int:
        cells = self._offered
        ranks = self._rules.ranks
        assert ranks is not None
        return int(ranks[cells.rows[cells.starts[cell] + cells.sizes[cell] - int(self._left[cell])]])
