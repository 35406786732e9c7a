"""Cross-fitting: each row is predicted by a model that was fitted to the other folds' rows.

It keeps a flexible learner's overfitting out of an estimate (Chernozhukov and others 2018). The steps are

    order = content_order(columns, seed)
    folds = deal_folds(order, count, strata, cluster, seed)
    predicted = cross_fit(lambda split: fit(split.train)(split.test), folds)

The folds depend on the rows' values and the seed, and neither on the order of the rows nor on rounding error.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.core.progress import tracked
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.rounding import content_keys, stable_order


@dataclass(frozen=True)
class Split:
    """The rows to learn from, and the rows of fold ``number``, which are to be predicted."""

    number: int
    train: Mask
    test: Mask


# Like `map`, which a caller may replace to run the folds side by side.
Mapper = Callable[[Callable[[Split], Floats], Sequence[Split]], Iterable[Floats]]


def content_order(columns: Iterable[Floats | Integers | Mask], seed: int = 0) -> Integers:
    """A shuffle of the rows that depends on their values alone. Each column has shape (rows,)."""
    listed = list(columns)
    order = stable_order(content_keys(listed, len(listed[0])))
    np.random.default_rng(seed).shuffle(order)
    return order


def deal_folds(
    order: Integers,
    count: int,
    strata: Integers | Mask | None = None,
    cluster: Integers | None = None,
    seed: int = 0,
) -> Integers:
    """Each row's fold, dealt in turn along ``order``.

    Every fold gets an even share of each of the ``strata``. Given ``cluster``, which holds codes from 0,
    whole clusters are dealt instead.

    Examples
    --------
    >>> deal_folds(np.arange(6), 2, strata=np.array([1, 0, 1, 0, 0, 0])).tolist()
    [0, 0, 1, 1, 0, 1]
    """
    if count > len(order):
        raise DataError(f"{len(order):,} rows cannot fill {count:,} folds.", f"Give fewer {flag('folds')}.")
    if cluster is not None:
        return (np.random.default_rng(seed).permutation(int(cluster.max()) + 1) % count)[cluster]
    if strata is not None:
        order = order[np.argsort(strata[order], kind="stable")]
    folds = np.empty(len(order), np.int64)
    folds[order] = np.arange(len(order)) % count
    return folds


def cross_fit(predict: Callable[[Split], Floats], folds: Integers, mapper: Mapper = map) -> Floats:
    """Gather each fold's predictions. A single fold learns from itself.

    ``folds`` has shape (rows,) or (replications, rows). ``predict`` returns shape (..., test rows), in the
    order of ``folds[split.test]``, and the result has shape (..., *folds.shape).
    """
    numbers = np.flatnonzero(np.bincount(folds.ravel())).tolist()
    splits = [Split(number, (folds != number) | (len(numbers) == 1), folds == number) for number in numbers]
    parts = list(tracked(mapper(predict, splits), "Cross-fitting", len(splits)))
    if len(parts) == 1:
        return parts[0].reshape(*parts[0].shape[:-1], *folds.shape)
    predicted = np.empty((*parts[0].shape[:-1], *folds.shape))
    for split, part in zip(splits, parts, strict=True):
        predicted[..., split.test] = part
    return predicted
