"""Rows that a search cannot tell apart, and matches between such cells.

With discrete covariates a row has thousands of equal matches. Links between cells hold them all at once.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_dag.numerics.arrays import Floats, Integers, Mask, reciprocal
from causal_dag.numerics.rounding import content_keys, stable_order


@dataclass(frozen=True)
class Kinds:
    """A code for each row, the same for rows that are alike, and the rows in order of their codes."""

    codes: Integers
    order: Integers

    @staticmethod
    def of_runs(order: Integers, is_new: Mask) -> "Kinds":
        """``is_new`` says, of each row in the order after the first, whether it starts a new kind."""
        codes = np.zeros(len(order), np.int64)
        codes[order[1:]] = np.cumsum(is_new)
        return Kinds(codes, order)


def kinds_of(columns: Iterable[NDArray[Any]], rows: int) -> Kinds:
    """Equal rows share a code. The codes count from 0, in an order that depends on the values alone."""
    listed = list(columns)
    keys = content_keys(listed, rows)
    order = stable_order(keys)
    is_new = np.diff(keys.take(order)) != 0
    tied = np.flatnonzero(~is_new)
    first = order.take(tied)
    second = order.take(tied + 1)
    if any((column.take(first) != column.take(second)).any() for column in listed):
        # Beside a vast value, rounding has lost the differences between the others.
        order = np.lexsort(listed)
        is_new = np.any([column[order[1:]] != column[order[:-1]] for column in listed], axis=0)
    return Kinds.of_runs(order, is_new)


@dataclass(frozen=True)
class Cells:
    rows: Integers  # Cell by cell.
    starts: Integers

    @staticmethod
    def of(rows: Integers, *keys: Integers) -> "Cells":
        """Runs of the rows, as they come, that agree on every key. With no key, each row stands alone."""
        if not keys:
            return Cells(rows, np.arange(len(rows)))
        is_new = np.zeros(len(rows), bool)
        is_new[:1] = True
        for key in keys:
            values = key.take(rows)
            is_new[1:] |= values[1:] != values[:-1]
        return Cells(rows, np.flatnonzero(is_new))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def are_single(self) -> bool:
        return len(self.starts) == len(self.rows)

    @cached_property
    def sizes(self) -> Integers:
        return np.diff(self.starts, append=len(self.rows))

    @cached_property
    def leaders(self) -> Integers:
        """One row of each cell."""
        return self.rows[self.starts]

    def totals(self, values: Floats) -> Floats:
        """From a value for every row of the table to a sum for each cell."""
        return np.add.reduceat(values.take(self.rows), self.starts)

    def on_rows(self, values: Floats, rows: int) -> Floats:
        """From a value for each cell to one for every row of the table, and zero outside the cells."""
        by_row = np.zeros(rows)
        by_row[self.rows] = np.repeat(values, self.sizes)
        return by_row

    def only(self, cells: Integers) -> tuple["Cells", Integers]:
        """The cells that occur among ``cells``, and those numbered anew."""
        is_used = np.zeros(len(self), bool)
        is_used[cells] = True
        used = np.flatnonzero(is_used)
        numbers = np.empty(len(self), np.int64)
        numbers[used] = np.arange(len(used))
        sizes = self.sizes[used]
        rows = self.rows.compress(np.repeat(is_used, self.sizes))
        return Cells(rows, np.cumsum(sizes) - sizes), numbers.take(cells)


def places(lengths: Integers) -> Integers:
    """0, 1, 2... within each of consecutive runs of these lengths."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


@dataclass(frozen=True)
class Matches:
    """Each link joins all rows of a query cell to all rows of a pool cell.

    The methods take and give arrays with an entry for every row of the table.
    """

    rows: int
    queries: Cells
    pool: Cells
    query: Integers  # For each link, like the next three.
    match: Integers
    distance: Floats
    amount: Floats  # The pool cell's part in the query's matches, on any scale.
    # For each query cell, the share of its rows that found a match, if that can be a fraction.
    served: Floats | None = None

    @cached_property
    def share(self) -> Floats:
        """For each link, the weight of one pool row among one query row's matches."""
        parts: Floats = self.amount / self._by_query(self.amount)[self.query]
        return parts / self.pool.sizes[self.match]

    @cached_property
    def matched(self) -> Floats:
        """1 for a row with a match and 0 for the rest, or a fraction where equal rows had too few."""
        found = np.bincount(self.query, minlength=len(self.queries)) > 0
        return self.queries.on_rows(found.astype(float) if self.served is None else self.served, self.rows)

    @cached_property
    def counts(self) -> Floats:
        """How many rows each row is matched to."""
        return self.queries.on_rows(self._counts, self.rows)

    def mean(self, values: Floats) -> Floats:
        """The weighted mean of each row's matches, and zero where it has none."""
        totals = self.pool.totals(values)[self.match]
        return self.queries.on_rows(self._by_query(self.share * totals), self.rows)

    def usage(self, weights: Floats, power: int = 1) -> Floats:
        """For each pool row, the sum of weight times share to the ``power``, over the rows that it serves."""
        sent = self.queries.totals(weights)[self.query] * self.share**power
        return self.pool.on_rows(
            np.bincount(self.match, sent, len(self.pool)).astype(float, copy=False), self.rows
        )

    @cached_property
    def unbiasing(self) -> Floats:
        """m / (m - 1) for a row with m matches, which turns their variance into a sample variance."""
        return self.queries.on_rows(self._counts * reciprocal(self._counts - 1, self._counts > 1), self.rows)

    @property
    def pair_count(self) -> int:
        return int(self.queries.sizes[self.query] @ self.pool.sizes[self.match])

    def pairs(self) -> tuple[Integers, Integers, Floats, Floats]:
        """Row, match, share and distance of every pair of rows. Look at `pair_count` first."""
        widths = self.pool.sizes[self.match]
        lengths = self.queries.sizes[self.query] * widths
        link = np.repeat(np.arange(len(lengths)), lengths)
        down, across = np.divmod(places(lengths), widths[link])
        row = self.queries.rows[self.queries.starts[self.query][link] + down]
        match = self.pool.rows[self.pool.starts[self.match][link] + across]
        return row, match, self.share[link], self.distance[link]

    @cached_property
    def _counts(self) -> Floats:
        return self._by_query(self.pool.sizes[self.match].astype(float))

    def _by_query(self, values: Floats) -> Floats:
        return np.bincount(self.query, values, len(self.queries)).astype(float, copy=False)
