"""The imbalance that a matching would leave, for a whole population of distance weights at once.

No outcome enters here. Arrays of rows and of columns come in an order that depends on their values alone.
"""

from collections.abc import Sequence

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, reciprocal, sum_by

_CELLS_IN_A_BLOCK = 2**12  # For each member of the population.
_MOST_MATCHES = 4
_MOST_IN_PRODUCTS = 16
_QUANTILES = np.arange(1, 40) / 40
# What each kind of gap costs, beside 1 for the largest standardised difference in means.
_MEAN_GAP, _PRODUCT_GAP, _DISTRIBUTION_GAP, _ONE_SIDED_GAP = 2.0, 1.0, 5.0, 1.6


class Imbalance:
    """Call it with logs of weights, of shape (blocks, population), for each member's loss.

    ``blocks`` are the coordinates that share a weight, each of shape (columns, rows). ``covariates`` are to
    be balanced. Each of the ``asking`` rows, which stands for ``sizes`` equal ones, picks its ``matches``
    from its row of ``candidates``.
    """

    def __init__(
        self, blocks: Sequence[Floats], covariates: Floats, asking: Integers, sizes: Integers,
        candidates: Integers, matches: int,
    ) -> None:  # fmt: skip
        self._squares = np.zeros((len(blocks), *candidates.shape), np.float32)
        for squares, block in zip(self._squares, blocks, strict=True):
            for column in block:
                squares += np.square(column[candidates] - column[asking, None])
        _, firsts, positions = np.unique(candidates, return_index=True, return_inverse=True)
        pool = candidates.take(np.sort(firsts))  # As they first appear, since row numbers must not matter.
        self._candidates = np.argsort(np.argsort(firsts))[positions].reshape(candidates.shape)
        self._shares = sizes / sizes.sum()
        self._matches, self._pool_size = min(matches, candidates.shape[1], _MOST_MATCHES), len(pool)
        both = _in_own_deviations(covariates[:, np.concatenate([asking, pool])], self._shares)
        self._own, self._theirs = (
            part.T.astype(np.float32) for part in np.split(both, [len(asking)], axis=1)
        )
        self._products = self._less_own_mean(_products(both, len(asking)))
        self._steps = [_steps(column, self._shares) for column in both if len(np.unique(column)) > 2]

    def __call__(self, log_weights: Floats) -> Floats:
        chosen = self._choose(np.exp(log_weights.T).astype(np.float32))
        shares = np.tile(self._shares / self._matches, self._matches)
        usage = np.array([np.bincount(each.ravel(), shares, self._pool_size) for each in chosen])
        gaps = np.abs(usage @ self._theirs)
        loss = gaps.max(axis=1) + _MEAN_GAP * gaps.mean(axis=1)
        products = usage.astype(np.float32) @ self._products
        loss += _PRODUCT_GAP * np.sqrt(np.vecdot(products, products) / max(products.shape[1], 1))
        # As in a paired t-test: a gap is worse where the pairs that differ all do so in one direction.
        misses = self._theirs.take(chosen, axis=0) - self._own
        spread = np.sqrt(
            shares.astype(np.float32) @ np.square(misses, out=misses).reshape(len(gaps), len(shares), -1)
        )
        loss += _ONE_SIDED_GAP * (gaps * reciprocal(spread, spread > 0)).max(axis=1)
        widest = np.zeros(len(loss))
        for order, ends, below in self._steps:
            theirs = np.pad(usage.take(order, axis=1).cumsum(axis=1), ((0, 0), (1, 0)))[:, ends]
            np.maximum(widest, np.abs(theirs - below).max(axis=1), out=widest)
        return np.asarray(loss + _DISTRIBUTION_GAP * widest)

    def _choose(self, weights: np.ndarray) -> Integers:
        """Positions in the pool, of shape (population, matches, asking rows)."""
        blocks, rows, width = self._squares.shape
        picks = np.empty((len(weights), self._matches, rows), np.int64)
        step = max(_CELLS_IN_A_BLOCK // width, 1)
        for start in range(0, rows, step):
            span = slice(start, start + step)
            distances = (weights @ self._squares[:, span].reshape(blocks, -1)).reshape(
                len(weights), -1, width
            )
            for rank in range(self._matches):
                if rank:
                    np.put_along_axis(distances, picks[:, rank - 1, span, None], np.inf, axis=2)
                picks[:, rank, span] = distances.argmin(axis=2)
        return self._candidates.take(picks + width * np.arange(rows))

    def _less_own_mean(self, columns: Floats) -> np.ndarray:
        own, theirs = np.split(columns, [len(self._shares)], axis=1)
        return np.asarray(theirs.T - own @ self._shares, np.float32)


def _in_own_deviations(columns: Floats, shares: Floats) -> Floats:
    """About the mean of the asking rows, which come first, in their deviations, or else in everyone's."""
    centred = columns - columns[:, :1]
    centred -= (centred[:, : len(shares)] @ shares)[:, None]
    own = np.sqrt(centred[:, : len(shares)] ** 2 @ shares)
    scale = np.where(own > 0, own, centred.std(axis=1))
    return np.asarray(centred * reciprocal(scale, scale > 0)[:, None])


def _products(columns: Floats, asking: int) -> Floats:
    """Squares and products, with unit variance, of the columns that differ most between the groups."""
    ranked = np.argsort(-np.abs(columns[:, asking:].mean(axis=1)), kind="stable")[:_MOST_IN_PRODUCTS]
    first, second = ranked[np.array(np.triu_indices(len(ranked)))]
    products = columns[first] * columns[second]
    deviations = products.std(axis=1)
    return np.asarray(products[deviations > 1e-9] / deviations[deviations > 1e-9, None])


def _steps(column: Floats, shares: Floats) -> tuple[Integers, Integers, Floats]:
    """The pool in sorted order; and up to each quantile, how many of it and what share of the asking lie."""
    own, theirs = np.split(column, [len(shares)])
    cuts = np.unique([np.quantile(part, _QUANTILES, method="lower") for part in (own, theirs)])
    order = np.argsort(theirs, kind="stable")
    below = sum_by(shares, np.searchsorted(cuts, own), len(cuts) + 1).cumsum()[:-1]
    return order, np.searchsorted(theirs[order], cuts, "right"), below
