"""What each operator and function of the model language does to numbers and arrays."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from causal_dag.scm.curves.saturation import Hill

Value = Any  # A number or an array.


def _trait(label: Value, which: Value) -> Value:
    """A standard normal number that its arguments alone decide, so it is the same in every sample."""
    from pandas.util import hash_array
    from scipy.special import ndtri

    labels, whiches = np.broadcast_arrays(np.add(label, 0.0), np.add(which, 0.0))
    keys = hash_array(hash_array(labels.ravel()) + hash_array(whiches.ravel() + np.pi))
    values = ndtri(((keys >> np.uint64(12)) + 0.5) / 2**52).reshape(labels.shape)
    return np.where(np.isnan(labels + whiches), np.nan, values)


def _normal_cdf(x: Value, mean: Value, sd: Value) -> Value:
    from scipy.special import ndtr

    return ndtr((x - mean) / sd)


def _round(x: Value, digits: Value) -> Value:
    """A half goes to the even neighbour, as in R and Python."""
    scale = 10.0 ** np.abs(digits)
    return np.where(digits >= 0, np.rint(x * scale) / scale, np.rint(x / scale) * scale)


def _truth_value(test: Callable[..., Value]) -> Callable[..., Value]:
    """0 or 1; and no number where an argument is none, lest a test hide an undefined value."""
    return lambda *values: np.where(np.isnan(reduce(np.maximum, values)), np.nan, test(*values))


OPERATIONS: dict[str, Callable[..., Value]] = {
    "negative": operator.neg,
    "*": operator.mul,
    "/": np.divide,
    "**": np.power,
    "%": np.mod,
    "//": np.floor_divide,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": _round,
    "normal_cdf": _normal_cdf,
    "per": lambda _, x: x,
    "clip": np.clip,
    "hill": lambda x, half, slope: Hill(half, slope)(x),
    "trait": _trait,
    "per_unit": lambda x: x,
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "where": lambda test, then, otherwise: np.where(np.isnan(test), np.nan, np.where(test, then, otherwise)),
    "<": _truth_value(np.less),
    "<=": _truth_value(np.less_equal),
    "==": _truth_value(np.equal),
    ">": _truth_value(np.greater),
    ">=": _truth_value(np.greater_equal),
    "!=": _truth_value(np.not_equal),
    "not": _truth_value(np.logical_not),
    "and": _truth_value(lambda *values: reduce(np.logical_and, values)),
    "or": _truth_value(lambda *values: reduce(np.logical_or, values)),
}
