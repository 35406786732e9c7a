"""FTRL-Proximal: online logistic regression on hashed labels, with a learning rate for each weight.

Each slot of the table keeps z and the root of n, from which its weight follows::

    w = -sign(z) max(|z| - l1, 0) / ((beta + sqrt(n)) / alpha + l2)

A row's log odds are the sum of its slots' weights. With the gradient g = p - y, each of those slots learns::

    z += g - (sqrt(n + g^2) - sqrt(n)) w / alpha
    n += g^2

The table has shape (slots, 2), and the keys (rows, fields): 32 bits for each of a row's labels, of which the
low ones are its slot. Saved models depend on the keys, so to change how they are made is to change the model
file's format. Each row must wait for the one before it, so these loops are compiled. No other module imports
numba.

Source: McMahan et al. (2013), "Ad click prediction: a view from the trenches", Algorithm 1.
"""

import math
from collections.abc import Callable
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from causal_dag.errors import import_extra

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_numba = import_extra("numba")

MOST_LOGIT = 35.0  # Beyond this, a float cannot tell a probability from 1.
# `tally` ranks log odds between minus and plus this. A judgement: it covers rates down to one in a million.
RANKED_LOGITS = 14.0
_SPACE, _MINUS, _POINT, _ZERO, _NINE = b" -.09"
_TRUE = int.from_bytes(b"true")
_FALSE = int.from_bytes(b"false")
_LOWER_CASE = 0x20
_ROWS_AHEAD = 4  # How early a slot is fetched. It bears on speed alone, which benchmarks/clicks.py checks.


class Rates(NamedTuple):
    """A weight learns at the rate ``alpha / (beta + root of its summed squared gradients)``."""

    alpha: float
    beta: float
    l1: float
    l2: float


def _compiled(function: _Function) -> _Function:
    try:
        return cast(_Function, _numba.njit(function, cache=True, nogil=True, error_model="numpy"))
    except RuntimeError:  # No folder for the cache can be written to.
        return cast(_Function, _numba.njit(function, nogil=True, error_model="numpy"))


def _prefetch_code(_: Any, address: Any) -> Any:
    """LLVM's hint to start fetching from an address, as an intrinsic of numba's extension API."""
    from llvmlite import ir  # type: ignore[import-untyped]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.inttoptr(arguments[0], context.get_value_type(_numba.types.voidptr))
        to_read_data_and_keep_it = [ir.Constant(ir.IntType(32), value) for value in (0, 3, 1)]
        operands = [pointer, *to_read_data_and_keep_it]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), operands)

    return _numba.void(_numba.uintp), generate


# The table is larger than the processor's caches. Without the hint, `learn` takes three times as long.
_prefetch = _numba.extending.intrinsic(_prefetch_code)


def new_table(bits: int) -> Array:
    """For each slot, the paper's z and the square root of its n."""
    return np.zeros((1 << bits, 2))


def used_slots(table: Array) -> Array:
    """The slots that have learnt anything."""
    return np.flatnonzero(table[:, 1] > 0)


def name_seed(name: str) -> np.uint64:
    """What keeps the same label in two columns apart."""
    return np.uint64(int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), "little"))


def number_keys(numbers: Array, seed: np.uint64) -> Array:
    """Evenly spread keys for whole numbers."""
    keys: Array = _key(numbers.astype(np.uint64) + seed)
    return keys.astype(np.uint32)


@_compiled
def _key(state: Any) -> Any:
    """The top half of SplitMix64's finaliser."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state >> np.uint64(32)


@_compiled
def _usual_form(data: Array, start: int, stop: int) -> tuple[int, int, int]:
    """A cell's ends and a bit to set in each byte, so that " 7.0" is 7 and TRUE is true."""
    while start < stop and data[start] <= _SPACE:
        start += 1
    while start < stop and data[stop - 1] <= _SPACE:
        stop -= 1
    is_whole = stop - start > 2 and data[stop - 2] == _POINT and data[stop - 1] == _ZERO
    for place in range(start, stop - 2):
        is_whole = is_whole and (_ZERO <= data[place] <= _NINE or data[place] == _MINUS)
    word = 0
    for place in range(start, stop if stop - start < 6 else start):
        word = word << 8 | data[place] | _LOWER_CASE
    return start, stop - 2 * is_whole, _LOWER_CASE * (word in (_TRUE, _FALSE))


@_compiled
def label_keys(data: Array, edges: Array, seed: np.uint64) -> Array:
    """The FNV-1a hash of each cell. A cell is the stretch of ``data`` between two edges."""
    one = np.uint64(1)  # With unsigned places, numba need not test for counting from the end.
    keys = np.empty(len(edges) - 1, np.uint32)
    for cell in range(len(keys)):
        start = np.uint64(edges[cell])
        stop = np.uint64(edges[cell + 1])
        case = 0
        if start < stop and (
            min(data[start], data[stop - one]) <= _SPACE
            or (stop - start > 2 and data[stop - one - one] == _POINT)
            or (stop - start < 6 and data[stop - one] | _LOWER_CASE == _TRUE & 0xFF)
        ):
            first, last, case = _usual_form(data, edges[cell], edges[cell + 1])
            start = np.uint64(first)
            stop = np.uint64(last)
        state = seed
        while start < stop:
            state = (state ^ np.uint64(data[start] | case)) * np.uint64(0x100000001B3)
            start += one
        keys[cell] = _key(state)
    return keys


@_compiled
def _weight(z: float, root: float, rates: Rates) -> float:
    excess = z - min(max(z, -rates.l1), rates.l1)
    return -excess * rates.alpha / max(rates.beta + root + rates.l2 * rates.alpha, 1e-300)


@_compiled
def weights_of(table: Array, rates: Rates, weights: Array) -> None:
    """Fill ``weights`` with each slot's weight."""
    for slot in range(len(table)):
        weights[slot] = _weight(table[slot, 0], table[slot, 1], rates)


@_compiled
def learn(table: Array, keys: Array, labels: Array, taught: Array, rates: Rates) -> Array:
    """Each row's log odds as predicted before its label was seen. ``table`` learns the ``taught`` rows."""
    rows, width = keys.shape
    mask = np.uint32(len(table) - 1)
    address = table.ctypes.data
    stride = np.uintp(table.strides[0])
    speed = 1 / rates.alpha
    logits = np.empty(rows)
    weights = np.empty(width)
    for row in range(rows):
        logit = 0.0
        later = min(row + _ROWS_AHEAD, rows - 1)
        for field in range(width):
            _prefetch(address + stride * (keys[later, field] & mask))
            slot = keys[row, field] & mask
            weights[field] = _weight(table[slot, 0], table[slot, 1], rates)
            logit += weights[field]
        logit = min(max(logit, -MOST_LOGIT), MOST_LOGIT)
        logits[row] = logit
        if taught[row]:
            gradient = 1 / (1 + math.exp(-logit)) - labels[row]
            for field in range(width):
                slot = keys[row, field] & mask
                root = math.sqrt(table[slot, 1] ** 2 + gradient**2)
                table[slot, 0] += gradient - (root - table[slot, 1]) * speed * weights[field]
                table[slot, 1] = root
    return logits


@_compiled
def frozen_logits(weights: Array, keys: Array) -> Array:
    """Shape (2, rows), from two sets of weights that lie side by side, so that one fetch serves both."""
    mask = np.uint32(len(weights) - 1)
    address = weights.ctypes.data
    stride = np.uintp(weights.strides[0])
    logits = np.empty((2, len(keys)))
    for row in range(len(keys)):
        first = 0.0
        second = 0.0
        later = min(row + 2 * _ROWS_AHEAD, len(keys) - 1)
        for field in range(keys.shape[1]):
            _prefetch(address + stride * (keys[later, field] & mask))
            slot = keys[row, field] & mask
            first += weights[slot, 0]
            second += weights[slot, 1]
        logits[0, row] = first
        logits[1, row] = second
    return logits


@_compiled
def tally(sums: Array, ranks: Array, groups: Array, labels: Array, one: Array, other: Array) -> None:
    """Add rows to their groups. ``one`` and ``other`` hold two predictors' log odds, predictions and losses.

    ``sums`` is (groups, 7): rows, positives, both predictions, both losses, and their squared difference.
    ``ranks`` is (groups, predictor, bins of log odds, label).
    """
    bins = ranks.shape[2]
    scale = bins / (2 * RANKED_LOGITS)
    for row in range(len(groups)):
        group = groups[row]
        label = int(labels[row])
        sums[group, 0] += 1
        sums[group, 1] += label
        sums[group, 2] += one[1, row]
        sums[group, 3] += other[1, row]
        sums[group, 4] += one[2, row]
        sums[group, 5] += other[2, row]
        sums[group, 6] += (one[2, row] - other[2, row]) ** 2
        ranks[group, 0, min(max(int((one[0, row] + RANKED_LOGITS) * scale), 0), bins - 1), label] += 1
        ranks[group, 1, min(max(int((other[0, row] + RANKED_LOGITS) * scale), 0), bins - 1), label] += 1
