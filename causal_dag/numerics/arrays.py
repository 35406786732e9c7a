"""Array types, and small operations on arrays. Rows are always the last axis."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

# Statistics this close, in ratio, are taken as equal. A judgement: far above the rounding error of sums of
# squares, and far below any difference that matters.
TIE = 1e-6
CONSTANT = 1e-12  # A standard deviation that is this share of a column's size is rounding error.
_SHORT_BUFFER = 256  # In elements. For speed alone; benchmarks/studies.py times it.


@contextmanager
def row_by_row() -> Iterator[None]:
    """Let NumPy apply one number to each row directly, which takes half the time.

    It otherwise copies that number out over every row that is much shorter than its buffer. The setting is
    this thread's own, and ends with the block.
    """
    with np.errstate():
        np.setbufsize(_SHORT_BUFFER)
        yield


def reciprocal(values: Floats, where: Mask) -> Floats:
    """One over each value, and zero elsewhere."""
    inverse: Floats = np.divide(1.0, values, out=np.zeros(values.shape), where=where)
    return inverse


def spans(count: int, step: int) -> list[slice]:
    """Consecutive slices that cover ``count`` entries, ``step`` at a time but never fewer than one."""
    step = max(step, 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def run_starts(codes: Integers) -> Integers:
    """Where each run of equal codes begins."""
    return np.concatenate([[0], np.flatnonzero(codes[1:] != codes[:-1]) + 1])


def sum_by(values: Floats, codes: Integers, count: int) -> Floats:
    """Add up the last axis by code, in whatever order the codes come."""
    flat = values.reshape(-1, values.shape[-1])
    sums = np.array([np.bincount(codes, row, count) for row in flat], float)
    return sums.reshape(*values.shape[:-1], count)


def deviations_by(values: Floats, codes: Integers) -> Floats:
    """The standard deviation of the last axis, by code. It is zero where values differ only by rounding."""
    counts = np.maximum(np.bincount(codes), 1)
    means = sum_by(values, codes, len(counts)) / counts
    deviations = np.sqrt(sum_by((values - means.take(codes, axis=-1)) ** 2, codes, len(counts)) / counts)
    return np.asarray(deviations * (deviations > CONSTANT * np.abs(means)))


def first_maximum(values: Floats) -> Integers:
    """``argmax`` along the last axis, for values of 0 or more. Rounding error breaks no tie."""
    is_best = values >= (1 - TIE) * values.max(axis=-1, keepdims=True)
    first: Integers = is_best.argmax(axis=-1)
    return first


def is_binary(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1)).all())
