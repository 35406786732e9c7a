"""Complete random assignment: a fixed share of the rows or clusters is treated, within each block.

A block's m members are put in random order, and the one of rank r, from 0, is treated where
(r + u) / m < share, for a uniform u. So the number treated is share * m, rounded up or down at random, and
each member's chance is exactly the share.
"""

import numpy as np
from numpy.typing import NDArray

from causal_dag.errors import ModelError
from causal_dag.scm.operations import Value
from causal_dag.simulation.streams import Array

# A draw's later digits are uniform whatever its rank, which its first digits decide.
_LATER_DIGITS = 2.0**32
_ENOUGH_TO_TELL = 20  # A judgement: fewer values of a discrete block may all differ by chance.


def assign(draws: Array, share: Value, block: Value, members: NDArray[np.int64] | None) -> Array:
    """``draws`` are uniform, of shape (periods, units, replications). ``members`` are the rows' clusters."""
    shape = draws.shape
    draws = draws.reshape(-1, shape[-1])
    blocks = np.broadcast_to(block, shape).reshape(draws.shape) if np.ndim(block) else None
    if members is None:
        quantiles = _stratified(draws, blocks)
    else:
        first = np.flatnonzero(np.diff(members, prepend=-1))
        quantiles = _stratified(draws[first], None if blocks is None else blocks[first])[members]
    return np.asarray(quantiles.reshape(shape) < share, np.float64)


def _require_shared(labels: Array, is_alone: NDArray[np.bool_]) -> None:
    """A block of one is a coin flip. Whole numbers name real groups, however small they happen to be."""
    is_fraction = labels != np.floor(labels)
    if is_fraction.sum(axis=0).max(initial=0) >= _ENOUGH_TO_TELL and is_alone[is_fraction].all():
        raise ModelError(
            "The block of assign() is continuous, so each member would be a block of its own.",
            "Group its values, as in block=floor(age / 10) or block=age > 40.",
        )


def _stratified(draws: Array, blocks: Array | None) -> Array:
    """(r + u) / m for each member. Shape (members, replications)."""
    places = np.arange(len(draws))[:, None]
    if blocks is None:
        order = np.argsort(draws, axis=0, kind="stable")
        first: Value = 0
        stop: Value = len(draws)
    else:
        order = np.lexsort((draws, blocks), axis=0)
        labels = np.take_along_axis(blocks, order, 0)
        opens = np.diff(labels, axis=0, prepend=np.nan) != 0
        closes = np.roll(opens, -1, axis=0)
        _require_shared(labels, opens & closes)
        first = np.maximum.accumulate(np.where(opens, places, 0), axis=0)
        stop = np.minimum.accumulate(np.where(closes, places + 1, len(draws))[::-1], axis=0)[::-1]
    jitter = np.take_along_axis(draws, order, 0) * _LATER_DIGITS % 1
    quantiles = np.empty(draws.shape)
    np.put_along_axis(quantiles, order, (places - first + jitter) / (stop - first), 0)
    return quantiles
