"""Ties that survive rounding error, and a sort that orders them alike on every processor.

Vector instructions and matrix products round differently from one processor to the next, and even from one
row to the next. That is harmless until a sort, a threshold or a tree's split compares two values that should
be equal.
"""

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


def stable_order(keys: NDArray[Any]) -> Integers:
    """A stable ``argsort`` of 64-bit integers, or of floats that hold no NaN.

    A plain sort of values is several times faster, so each row's number rides in the low bits of its key.
    """
    if not len(keys):
        return np.zeros(0, np.int64)
    if keys.dtype.kind == "f":
        bits = np.add(keys, 0.0, dtype=np.float64).view(np.int64)  # Adding zero turns -0 into 0.
        keys = bits ^ (bits >> 63 & np.iinfo(np.int64).max)  # Negative floats' bits run backwards.
    packed = (keys - keys.min()).view(np.uint64)
    packed <<= np.uint64(64 - max(int(packed.max()).bit_length(), 1))
    low = np.uint64(2 ** len(keys).bit_length() - 1)
    packed &= ~low
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    order: Integers = (packed & low).view(np.int64)
    close = np.flatnonzero(packed[1:] ^ packed[:-1] <= low)
    if (keys[order[close]] > keys[order[close + 1]]).any():  # The bits that were given up mattered.
        return order[np.argsort(keys[order], kind="stable")]
    return order
