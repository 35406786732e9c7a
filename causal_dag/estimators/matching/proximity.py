"""How often two rows share a leaf, in an honest forest: a tree only places rows that it has not seen.

That is Breiman's (2001) proximity, with the honesty of Wager and Athey (2018).
Equal rows are of one kind, and are learnt from or held out together. No matrix of all pairs is made.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from causal_dag.numerics.arrays import Floats, Integers, Mask, spans
from causal_dag.numerics.neighbours.cells import Kinds, places
from causal_dag.numerics.neighbours.spaces import Shortlist, least_entries

TREES = 64  # One bit each.
# For speed alone, which benchmarks/matching.py measures.
_ROWS_IN_A_BLOCK = 256
_PAIRS_IN_A_BLOCK = 2**13


@dataclass(frozen=True)
class Proximity:
    """A `Space`: the share of the trees that held both rows out in which they land in different leaves.

    The gap in ``score`` is added. It is so small that it only orders rows of equal proximity.
    """

    kinds: Kinds
    leaves: NDArray[np.int32]  # Shape (rows, TREES). No two trees share a number. -1: not held out.
    score: Floats
    tolerance: float = 1e-13

    @cached_property
    def _held_out(self) -> NDArray[np.uint64]:
        return _bits(self.leaves >= 0)

    def between(self, rows: Integers, others: Integers) -> Floats:
        shared = np.empty(others.shape, np.uint8)
        for span in spans(len(rows), _PAIRS_IN_A_BLOCK // len(others)):
            agree = _bits(self.leaves[others[:, span]] == self.leaves[rows[span]])
            shared[:, span] = np.bitwise_count(agree & self._held_out[rows[span]])
        return self._distances(rows, others, shared)

    def searcher(self, pool: Integers) -> Shortlist:
        pool_by_leaf = self._membership(pool).T.tocsr()

        def shortlist(rows: Integers, count: int) -> tuple[Integers, Floats]:
            listed = np.empty((count, len(rows)), np.int64)
            floor = np.empty(len(rows))
            for span in spans(len(rows), _ROWS_IN_A_BLOCK):
                shared = self._membership(rows[span]) @ pool_by_leaf
                listed[:, span], floor[span] = self._nearest(rows[span], pool, shared, count)
            return listed, floor

        return shortlist

    def _nearest(
        self, rows: Integers, pool: Integers, shared: csr_array, count: int
    ) -> tuple[Integers, Floats]:
        """Among those that share a leaf. Every other row is 1 away, or more."""
        lengths = np.diff(shared.indptr)
        owner = np.repeat(np.arange(len(rows)), lengths)
        width = max(lengths.max(), count) + 1  # The last place is always padding.
        distances = np.ones((len(rows), width))
        positions = np.full((len(rows), width), len(pool))
        cells = owner * width + places(lengths)
        distances.ravel()[cells] = self._distances(rows[owner], pool[shared.indices], shared.data)
        positions.ravel()[cells] = shared.indices
        best, floor = least_entries(distances, count, padding=width - 1)
        return np.take_along_axis(positions.T, best, axis=0), np.minimum(floor, 1)

    def _distances(self, rows: Integers, others: Integers, shared: NDArray[np.uint8]) -> Floats:
        trees = np.bitwise_count(self._held_out[rows] & self._held_out[others])
        return np.asarray(1 - shared / np.maximum(trees, 1) + np.abs(self.score[rows] - self.score[others]))

    def _membership(self, rows: Integers) -> csr_array:
        """Which leaves hold each row."""
        leaves = self.leaves[rows]
        reached = leaves[leaves >= 0]
        ends = np.bitwise_count(self._held_out[rows]).cumsum(dtype=np.int32)
        entries = np.ones(len(reached), np.uint8), reached, np.insert(ends, 0, 0)
        return csr_array(entries, shape=(len(rows), self._leaf_count))

    @cached_property
    def _leaf_count(self) -> int:
        return int(self.leaves.max()) + 1


def _bits(flags: Mask) -> NDArray[np.uint64]:
    return np.packbits(np.ascontiguousarray(flags), axis=-1).view(np.uint64)[..., 0]
