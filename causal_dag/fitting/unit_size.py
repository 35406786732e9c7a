"""A unit's size, and which of its columns grow with it. Units are the last axis of every array."""

import numpy as np

from causal_dag.numerics.arrays import Floats, Mask

_ROUNDING = 1e-12


def relative_size(means: Floats) -> Floats:
    """The units' mean outcomes or populations, with a mean of one. A unit with none counts as average."""
    usual = means.mean(axis=-1, keepdims=True)
    size = np.where(means > 0, means, np.where(usual > 0, usual, 1.0))
    return np.asarray(size / size.mean(axis=-1, keepdims=True))


def grows_with_size(amounts: Floats, size: Floats) -> Mask:
    """Whether the units' amounts are more alike per head, on the log scale. Those of zero do not count."""
    is_known = amounts > 0
    shares = is_known / np.maximum(is_known.sum(axis=-1, keepdims=True), 1)

    def variance(logarithms: Floats) -> Floats:
        return np.asarray(np.vecdot(shares, (logarithms - np.vecdot(shares, logarithms)[..., None]) ** 2))

    logarithms = np.log(np.where(is_known, amounts, 1))
    return np.asarray(variance(logarithms - np.log(size)) < variance(logarithms) - _ROUNDING)
