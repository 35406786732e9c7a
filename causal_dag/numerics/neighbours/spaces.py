"""Ways to measure how far apart rows are: along one score, or between points with labels and sets."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from causal_dag.numerics.arrays import Floats, Integers, Mask, spans
from causal_dag.numerics.least_squares import whiten
from causal_dag.numerics.neighbours.cells import Kinds, kinds_of, places
from causal_dag.numerics.rounding import stable_order

# Given rows and a count: positions in the pool, of shape (at least count, rows), where any past the pool's
# end is padding; and for each row a floor under its distance to every pool row that is not listed.
Shortlist = Callable[[Integers, int], tuple[Integers, Floats]]
Block = Callable[[slice, slice], NDArray[np.floating[Any]]]

# These choose between ways to the same answer. benchmarks/matching.py measures their speed.
_CELLS_IN_A_BLOCK = 2**16
_MOST_FOLDS = 48
_MOST_TREE_COLUMNS = 6
_FEWEST_TREE_ROWS = 5_000
_MOST_PASSES = 12


class Space(Protocol):
    """A shortlist may be rough: `nearest` measures it exactly, and asks for more until the floor is clear."""

    @property
    def kinds(self) -> Kinds:
        """Rows of one kind are at the same distance from every other row."""

    @property
    def tolerance(self) -> float:
        """Distances this close are tied."""

    def between(self, rows: Integers, others: Integers) -> Floats:
        """Exact distances, from ``rows`` of shape (n,) to ``others`` of shape (width, n)."""

    def searcher(self, pool: Integers) -> Shortlist:
        """The pool comes in the order of `kinds`, and is longer than any count that is asked of it."""


class Line:
    """The gap in one score. Neighbours are found by sorting."""

    def __init__(self, score: Floats) -> None:
        self.score = score
        self.tolerance = float(1e-12 * score.std() + 1e-14 * max(score.max(), -score.min()))

    @cached_property
    def kinds(self) -> Kinds:
        """The codes rise with the score. Scores that only rounding sets apart share one."""
        order = stable_order(self.score)
        return Kinds.of_runs(order, np.diff(self.score.take(order)) > self.tolerance)

    def between(self, rows: Integers, others: Integers) -> Floats:
        return np.abs(self.score.take(others) - self.score.take(rows))

    def searcher(self, pool: Integers) -> Shortlist:
        fenced = np.concatenate([[-np.inf], self.score.take(pool), [np.inf]])

        def shortlist(rows: Integers, count: int) -> tuple[Integers, Floats]:
            own = self.score[rows]
            width = min(2 * count, len(pool))
            start = (np.searchsorted(fenced[1:-1], own) - count).clip(0, len(pool) - width)
            floor = np.minimum(own - fenced[start], fenced[start + width + 1] - own)
            return start + np.arange(width)[:, None], floor

        return shortlist


class Labels:
    """Jaccard's distance on a category, times ``weight``: nothing between equal labels, else all of it."""

    def __init__(self, codes: Integers, weight: float = 1.0) -> None:
        self.codes = codes
        self.weight = weight

    def between(self, rows: Integers, others: Integers) -> Floats:
        return np.asarray(self.weight * (self.codes[others] != self.codes[rows]))

    def blocks(self, rows: Integers, pool: Integers) -> Block:
        own = self.codes[rows, None]
        theirs = self.codes[pool]
        weight = np.float32(self.weight)
        return lambda down, across: weight * (own[down] != theirs[across])


class Sets:
    """Jaccard's distance times ``weight``. ``members`` has shape (segments, rows). Empty sets are alike."""

    def __init__(self, members: Mask, weight: float = 1.0) -> None:
        self.weight = weight
        self._members = np.vstack([members, ~members.any(axis=0)])
        self._sizes = self._members.sum(axis=0)
        packed = np.packbits(self._members, axis=0)
        self._words = np.pad(packed, ((0, -len(packed) % 4), (0, 0))).T.copy().view(np.uint32).T.copy()
        self.codes = kinds_of(self._words, members.shape[1]).codes

    def between(self, rows: Integers, others: Integers) -> Floats:
        shared = np.zeros(others.shape)
        for word in self._words:
            shared += np.bitwise_count(word[others] & word[rows])
        return np.asarray(self.weight * (1 - shared / (self._sizes[others] + self._sizes[rows] - shared)))

    def blocks(self, rows: Integers, pool: Integers) -> Block:
        own = self._members[:, rows].T.astype(np.float32)
        theirs = self._members[:, pool].astype(np.float32)
        own_sizes = own.sum(axis=1, keepdims=True)
        their_sizes = theirs.sum(axis=0)

        def block(down: slice, across: slice) -> NDArray[np.float32]:
            shared = own[down] @ theirs[:, across]
            either = their_sizes[across] - shared
            either += own_sizes[down]
            shared /= either
            return np.asarray(np.float32(self.weight) * np.subtract(1, shared, out=shared))

        return block


class Points:
    """The root of: the squared Euclidean distance, plus each of the ``jaccards``.

    ``coordinates`` has shape (columns, rows), centred and of about unit scale, as from `whitened`. ``kinds``
    should come from the values before whitening, which rounds.
    """

    tolerance = 1e-10

    def __init__(
        self, coordinates: Floats, jaccards: Sequence[Labels | Sets] = (), kinds: Kinds | None = None
    ) -> None:
        self.coordinates = coordinates
        self.jaccards = jaccards
        self.kinds = kinds or kinds_of([*coordinates, *(j.codes for j in jaccards)], coordinates.shape[1])
        self._by_row = np.ascontiguousarray(coordinates.T)

    def between(self, rows: Integers, others: Integers) -> Floats:
        squares = np.empty(others.shape)
        for span in spans(len(rows), _CELLS_IN_A_BLOCK // (len(others) * max(len(self.coordinates), 1))):
            gaps = self._by_row.take(others[:, span], axis=0)
            gaps -= self._by_row.take(rows[span], axis=0)
            squares[:, span] = np.einsum("wnk,wnk->wn", gaps, gaps)
        for jaccard in self.jaccards:
            squares += jaccard.between(rows, others)
        return np.sqrt(squares, out=squares)

    def searcher(self, pool: Integers) -> Shortlist:
        if self.jaccards or len(self.coordinates) > _MOST_TREE_COLUMNS or len(pool) < _FEWEST_TREE_ROWS:
            return lambda rows, count: self._by_products(rows, pool, count)
        from scipy.spatial import KDTree

        tree = KDTree(self._by_row[pool], balanced_tree=False)

        def shortlist(rows: Integers, count: int) -> tuple[Integers, Floats]:
            distances, positions = map(np.asarray, tree.query(self._by_row[rows], count + 1))
            return positions[:, :-1].T, distances[:, -1]

        return shortlist

    def _by_products(self, rows: Integers, pool: Integers, count: int) -> tuple[Integers, Floats]:
        """|a|² + |b|² - 2ab in single precision, with the squares shrunk by more than rounding can add."""
        shrink = 1 - (len(self.coordinates) + len(self.jaccards) + 4) * float(np.finfo(np.float32).eps)
        own = self._by_row[rows]
        theirs = self.coordinates.take(pool, axis=1)
        left = np.hstack([-2 * own, np.ones((len(rows), 1))], dtype=np.float32)
        right = np.vstack([theirs, shrink * np.einsum("kn,kn->n", theirs, theirs)], dtype=np.float32)
        additions = [jaccard.blocks(rows, pool) for jaccard in self.jaccards]

        def block(down: slice, across: slice) -> NDArray[np.float32]:
            squares: NDArray[np.float32] = left[down] @ right[:, across]
            for addition in additions:
                squares += addition(down, across)
            return squares

        positions, floor = smallest(block, len(rows), len(pool), count)
        floor += shrink * np.vecdot(own, own) - (1 - shrink) * sum(j.weight for j in self.jaccards)
        return positions, np.sqrt(floor.clip(0))


def smallest(block: Block, rows: int, pool: int, count: int) -> tuple[Integers, Floats]:
    """A `Shortlist`'s answer for a (rows, pool) matrix that ``block`` gives a fresh piece at a time.

    The pool is folded over itself, keeping the least value at each place, so that an entry is read only
    once, while it is in the cache. All entries at the ``count`` best places are listed.
    """
    folds = int(np.clip(np.sqrt(pool / count) / 8, 1, _MOST_FOLDS))
    width = -(-pool // folds)
    best = np.empty((count, rows), np.int64)
    floor = np.empty(rows)
    first, *later = spans(pool, width)
    for down in spans(rows, max(_CELLS_IN_A_BLOCK // width, 16)):
        least = block(down, first)
        for across in later:
            piece = block(down, across)
            kept = least[:, : piece.shape[1]]
            np.minimum(kept, piece, out=kept)
        if count > _MOST_PASSES:
            best[:, down], floor[down] = least_entries(least, count, padding=pool)
            continue
        each = np.arange(len(least))
        for rank in range(count):
            best[rank, down] = least.argmin(axis=1)
            least[each, best[rank, down]] = np.inf
        floor[down] = least[each, least.argmin(axis=1)]
    return (best + width * np.arange(folds)[:, None, None]).reshape(-1, rows), floor


def least_entries(values: NDArray[np.floating[Any]], count: int, padding: int) -> tuple[Integers, Floats]:
    """For each row of a matrix, the places of up to ``count`` least values, and a floor under the rest.

    The places have shape (count, rows). Values that tie with the floor give way to ``padding``, since which
    of them a partition would pick depends on the processor.
    """
    floor = np.partition(values, count, axis=1)[:, count]
    row, place = np.divmod(np.flatnonzero(values < floor[:, None]), values.shape[1])
    listed = np.full((count, len(values)), padding)
    listed[places(np.bincount(row)), row] = place
    return listed, np.asarray(floor, float)


def whitened(columns: Floats, groups: Mask | None = None) -> Floats:
    """Coordinates in which Euclid's distance is Mahalanobis's, without constant or redundant columns.

    The covariance is that of all rows, or the one pooled within two ``groups``.
    """
    if not len(columns):
        return columns
    centred = columns - columns[:, :1]  # This leaves exact zeros of a constant.
    centred /= np.abs(centred).max(axis=1, keepdims=True).clip(np.finfo(float).tiny)  # No square overflows.
    centred -= centred.mean(axis=1, keepdims=True)
    within = centred
    spare = columns.shape[1] - 1
    if groups is not None:
        means = [centred[:, side].mean(axis=1, keepdims=True) for side in (groups, ~groups)]
        within = centred - np.where(groups, *means)
        spare -= 1
    whitener, own_share = whiten((within @ within.T / spare)[None], 1e-24 * centred.var(axis=1)[None])
    return np.asarray(whitener[0, own_share[0] > 0] @ centred)
