"""Ties that survive rounding error, and sorts that order them alike on every processor.

Vector instructions and matrix products round differently from one processor to the next, and even from one
row to the next. That is harmless until a sort, a threshold or a tree's split compares two values that should
be equal.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_dag.numerics.arrays import Floats, Integers

# A judgement: a step of the grid is a million rounding errors, and two million values add up exactly.
_GRID_BITS = 32


def snapped(values: Floats, scale: float | None = None, bits: int = _GRID_BITS) -> Floats:
    """The values, rounded to multiples of a power of two that is about ``scale / 2**bits``.

    Values that differ by rounding error alone then tie, and their sums do not depend on the order of the
    terms. By default ``scale`` is each column's range, for values of shape (rows,) or (rows, columns).

    Examples
    --------
    >>> first, second, _ = snapped(np.array([0.1 + 0.2, 0.3, 1.0]))
    >>> bool(first == second)
    True
    """
    size = np.ptp(values, axis=0) if scale is None else scale
    step = np.maximum(np.ldexp(1.0, np.frexp(size)[1] - bits), np.finfo(float).tiny)
    return np.asarray(np.rint(values / step) * step)


def comparable(statistic: float) -> float:
    """A statistic to nine digits, so that rounding cannot order two that are equal."""
    return float(f"{statistic:.9g}")


def largest_first(values: Floats) -> Integers:
    """A descending ``argsort`` of values of about unit size, in which near ties keep their order."""
    return np.argsort(-values.round(9), kind="stable")


def content_keys(columns: Iterable[NDArray[Any]], rows: int) -> Floats:
    """A fixed mixture of the columns, by which to sort. Equal rows get equal keys, and others hardly ever.

    A hash would change with the last bit of any value, and so with the processor that computed it. The order
    of these keys does not, and neither does it change with a column's unit.
    """
    mixture = np.random.default_rng(0)
    keys = np.zeros(rows)
    for column in columns:
        size = max(float(column.max()), -float(column.min())) or 1.0
        keys += column / size * mixture.uniform(1, 2)
    return keys


def stable_order(keys: NDArray[Any]) -> Integers:
    """A stable ``argsort`` along the last axis, of 64-bit integers, or of floats that hold no NaN.

    A plain sort of values is several times faster, so each row's number rides in the low bits of its key.
    """
    if not keys.size:
        return np.zeros(keys.shape, np.int64)
    rows = keys.shape[-1]
    if keys.dtype.kind == "f":
        bits = np.add(keys, 0.0, dtype=np.float64).view(np.int64)  # Adding zero turns -0 into 0.
        keys = bits ^ (bits >> 63 & np.iinfo(np.int64).max)  # Negative floats' bits run backwards.
    packed = (keys - keys.min()).view(np.uint64)
    packed <<= np.uint64(64 - max(int(packed.max()).bit_length(), 1))
    low = np.uint64(2 ** rows.bit_length() - 1)
    packed &= ~low
    packed |= np.arange(rows, dtype=np.uint64)
    packed.sort()
    order: Integers = (packed & low).view(np.int64)
    *series, close = np.nonzero(packed[..., 1:] ^ packed[..., :-1] <= low)
    del packed
    earlier = keys[(*series, order[(*series, close)])]
    later = keys[(*series, order[(*series, close + 1)])]
    if (earlier > later).any():  # The bits that were given up mattered.
        nearly_sorted = np.take_along_axis(keys, order, axis=-1)
        return np.take_along_axis(order, np.argsort(nearly_sorted, kind="stable"), axis=-1)
    return order
