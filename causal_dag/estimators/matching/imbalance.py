"""The imbalance that a matching would leave, for a whole population of distance weights at once.

The loss adds up the gaps between the matched groups in means, in squares and products, and in cumulative
distributions. No outcome enters here. Rows come in an order that depends on their values alone.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from causal_dag.numerics.arrays import Floats, Integers, reciprocal
from causal_dag.numerics.rounding import largest_first, snapped

_CELLS_IN_A_BLOCK = 2**11  # For each member of the population, so that a block stays in the cache.
_RIVALS = 10  # So many of a row's nearest candidates rule out about half of the rest.
# Evolution magnifies any difference, so rounding error must decide nothing: of equally near candidates the
# first is chosen, and equal matchings have equal losses.
_TIE_BREAK = 1e-12
_LOSS_BITS = 24
# The rest are judgements, whose balance benchmarks/genetic.py measures.
_MOST_MATCHES = 4
_MOST_IN_PRODUCTS = 16
_QUANTILES = np.arange(1, 64) / 64
# What each kind of gap costs, beside 1 for the largest standardised difference in means.
_WORST_PRODUCT_GAP = 1.0
_MEAN_GAP = 2.0
_PRODUCT_GAP = 1.0
_DISTRIBUTION_GAP = 5.0
_ONE_SIDED_GAP = 1.6


class Imbalance:
    """Call it with logs of weights, of shape (blocks, population), for each member's loss.

    ``blocks`` are the coordinates that share a weight, each of shape (columns, rows). ``covariates`` are to
    be balanced. Each of the ``asking`` rows, which stands for ``sizes`` equal ones, picks its ``matches``
    from its row of ``candidates``.
    """

    def __init__(
        self,
        blocks: Sequence[Floats],
        covariates: Floats,
        asking: Integers,
        sizes: Integers,
        candidates: Integers,
        matches: int,
    ) -> None:
        squares = np.zeros((len(blocks), *candidates.shape))
        for own, block in zip(squares, blocks, strict=True):
            for column in block:
                own += np.square(column[candidates] - column[asking, None])
        _, firsts, positions = np.unique(candidates, return_index=True, return_inverse=True)
        pool = candidates.take(np.sort(firsts))  # As they first appear, since row numbers must not matter.
        in_pool = np.searchsorted(np.sort(firsts), firsts)[positions].reshape(candidates.shape)
        self._shares = sizes / sizes.sum()
        self._matches = min(matches, candidates.shape[1], _MOST_MATCHES)
        self._pieces = list(_contenders(squares, in_pool, self._matches))
        self._pool_size = len(pool)
        both = _in_own_deviations(covariates[:, np.concatenate([asking, pool])], self._shares)
        self._own = both[:, : len(asking)].T.copy()
        self._theirs = both[:, len(asking) :].T.copy()
        self._products = self._less_own_mean(_products(both, len(asking)))
        bins = _bins(both)
        self._own_bins = bins[:, : len(asking)] @ self._shares
        self._bins = bins[:, len(asking) :]

    def __call__(self, log_weights: Floats) -> Floats:
        chosen = self._choose(np.exp(log_weights.T))
        shares = np.tile(self._shares / self._matches, self._matches)
        usage = np.array([np.bincount(each.ravel(), shares, self._pool_size) for each in chosen])
        gaps = np.abs(usage @ self._theirs)
        loss = gaps.max(axis=1) + _MEAN_GAP * gaps.mean(axis=1)
        products = usage @ self._products
        loss += _WORST_PRODUCT_GAP * np.abs(products).max(axis=1, initial=0)
        loss += _PRODUCT_GAP * np.sqrt(np.vecdot(products, products) / max(products.shape[1], 1))
        # As in a paired t-test: a gap is worse where the pairs that differ all do so in one direction.
        misses = self._theirs.take(chosen, axis=0) - self._own
        typical = np.sqrt(shares @ np.square(misses, out=misses).reshape(len(gaps), len(shares), -1))
        loss += _ONE_SIDED_GAP * (gaps * reciprocal(typical, typical > 0)).max(axis=1)
        # Each number's bins hold both groups whole, so the running sum is back at zero for the next.
        steps = (self._bins @ usage.T - self._own_bins[:, None]).cumsum(axis=0)
        loss += _DISTRIBUTION_GAP * np.abs(steps).max(axis=0)
        return snapped(loss, 1.0, _LOSS_BITS)

    def _choose(self, weights: Floats) -> Integers:
        """Positions in the pool, of shape (population, matches, asking rows)."""
        picks = np.empty((len(weights), self._matches, len(self._shares)), np.int64)
        for rows, squares, candidates in self._pieces:
            distances = (weights @ squares).reshape(len(weights), *candidates.shape)
            for rank in range(self._matches):
                best = distances.argmin(axis=2)
                picks[:, rank, rows] = candidates[np.arange(len(rows)), best]
                if rank + 1 < self._matches:
                    np.put_along_axis(distances, best[..., None], np.inf, axis=2)
        return picks

    def _less_own_mean(self, columns: Floats) -> Floats:
        own, theirs = np.split(columns, [len(self._shares)], axis=1)
        return np.asarray(theirs.T - own @ self._shares)


def _contenders(
    squares: Floats, candidates: Integers, matches: int
) -> Iterator[tuple[Integers, Floats, Integers]]:
    """Some rows at a time, with their squared gaps and candidates, less most that no weights would choose.

    Those have ``matches`` earlier candidates that are as near in every block.
    """
    beaten = np.zeros(candidates.shape, np.int8)
    for rival in range(min(_RIVALS, candidates.shape[1])):
        beaten[:, rival + 1 :] += (squares[:, :, rival + 1 :] >= squares[:, :, rival, None]).all(axis=0)
    places = np.argsort(beaten >= matches, axis=1, kind="stable")
    widths = (beaten < matches).sum(axis=1)
    waiting = np.argsort(-widths, kind="stable")
    while len(waiting):
        width = widths[waiting[0]]
        rows, waiting = np.split(waiting, [max(_CELLS_IN_A_BLOCK // width, 1)])
        kept = places[rows, :width]
        own = squares[:, rows[:, None], kept] * (1 + _TIE_BREAK * kept)
        yield rows, np.ascontiguousarray(own.reshape(len(squares), -1)), candidates[rows[:, None], kept]


def _in_own_deviations(columns: Floats, shares: Floats) -> Floats:
    """About the mean of the asking rows, which come first, in their deviations, or else in everyone's."""
    centred = columns - columns[:, :1]
    centred -= (centred[:, : len(shares)] @ shares)[:, None]
    own = np.sqrt(centred[:, : len(shares)] ** 2 @ shares)
    scale = np.where(own > 0, own, centred.std(axis=1))
    return np.asarray(centred * reciprocal(scale, scale > 0)[:, None])


def _products(columns: Floats, asking: int) -> Floats:
    """Squares and products, with unit variance, of the columns that differ most between the groups."""
    ranked = largest_first(np.abs(columns[:, asking:].mean(axis=1)))[:_MOST_IN_PRODUCTS]
    first, second = ranked[np.array(np.triu_indices(len(ranked)))]
    products = columns[first] * columns[second]
    deviations = products.std(axis=1)
    return np.asarray(products[deviations > 1e-9] / deviations[deviations > 1e-9, None])


def _bins(columns: Floats) -> Any:
    """Which rows lie between each two quantiles of each number. Shape (bins, rows)."""
    parts = [csr_array((1, columns.shape[1]), dtype=float)]
    for column in (column for column in columns if len(np.unique(column)) > 2):
        bins = np.searchsorted(np.unique(np.quantile(column, _QUANTILES, method="lower")), column)
        parts.append(csr_array((np.ones(len(bins)), (bins, np.arange(len(bins))))))
    return csr_array(vstack(parts))
