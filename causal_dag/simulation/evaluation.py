"""An expression's value over a stretch of periods, for every unit and replication at once."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, Protocol

import numpy as np

from causal_dag.errors import ModelError
from causal_dag.scm.curves.saturation import Hill
from causal_dag.scm.expression import Call, CarryOver, Expression, Noise, Number, Period, Reference
from causal_dag.scm.vocabulary import SIGNATURES, broken_rule
from causal_dag.simulation.distributions import Value, sample
from causal_dag.simulation.python_functions import call_function
from causal_dag.simulation.streams import Array, Draw


class Scope(Protocol):
    """Arrays of shape (periods, units, replications), for the periods ``start`` to before ``stop``."""

    units: int
    replications: int

    def read(self, node: str, start: int, stop: int) -> Array: ...

    def noise(self, node: str, site: object, per_unit: bool, start: int, stop: int, draw: Draw) -> Array: ...


def _sum(terms: Sequence[Expression], value_of: Callable[[Expression], Value]) -> Value:
    """A product or a running total is an array of our own, and adding into it spares fresh memory."""
    total = value_of(terms[0])
    is_ours = _is_product(terms[0])
    for term in terms[1:]:
        value = value_of(term)
        if not is_ours and _is_product(term):
            total, value = value, total
            is_ours = True
        if (
            is_ours
            and isinstance(total, np.ndarray)
            and (isinstance(value, float) or value.shape == total.shape)
        ):
            total += value
        else:
            total = total + value
            is_ours = True
    return total


def _is_product(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.function == "*"


def _trait(label: Value, which: Value) -> Value:
    """A standard normal number that its arguments alone decide, so it is the same in every sample."""
    from pandas.util import hash_array
    from scipy.special import ndtri

    labels, whiches = np.broadcast_arrays(np.add(label, 0.0), np.add(which, 0.0))
    keys = hash_array(hash_array(labels.ravel()) + hash_array(whiches.ravel() + np.pi))
    values = ndtri(((keys >> np.uint64(12)) + 0.5) / 2**52).reshape(labels.shape)
    return np.where(np.isnan(labels + whiches), np.nan, values)


def _truth_value(test: Callable[..., Value]) -> Callable[..., Value]:
    """0 or 1; and no number where an argument is none, lest a test hide an undefined value."""
    return lambda *values: np.where(np.isnan(reduce(np.maximum, values)), np.nan, test(*values))


_OPERATIONS: dict[str, Callable[..., Value]] = {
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


def evaluate(expression: Expression, node: str, scope: Scope, start: int, stop: int) -> Value:
    """A number, or an array that broadcasts to the scope's shape. ``node`` owns the expression."""
    if isinstance(expression, Number):
        return float(expression.value)
    if isinstance(expression, Reference):
        return scope.read(expression.name, start - expression.lag, stop - expression.lag)
    if isinstance(expression, Period):
        return np.arange(start, stop, dtype=np.float64)[:, None, None]
    if isinstance(expression, CarryOver):
        (inner,) = expression.arguments
        return sum(
            weight * evaluate(inner, node, scope, start - lag, stop - lag)
            for lag, weight in enumerate(expression.weights)
        )
    if isinstance(expression, Call) and expression.function == "+":
        return _sum(expression.arguments, lambda term: evaluate(term, node, scope, start, stop))
    values = [evaluate(argument, node, scope, start, stop) for argument in expression.arguments]
    if isinstance(expression, Call):
        if expression.function in SIGNATURES:
            _require_rules(node, expression.function, expression.arguments, values, start)
        return _OPERATIONS[expression.function](*values)
    if isinstance(expression, Noise):
        _require_rules(node, expression.distribution, expression.arguments, values, start)
        fetch = partial(scope.noise, node, expression.site, expression.per_unit, start, stop)
        fixed = [isinstance(argument, Number) for argument in expression.arguments]
        return sample(expression.distribution, fetch, values, fixed)

    def noise(call: int, first: int, last: int, draw: Draw) -> Array:
        return scope.noise(node, ("rng", call), False, start + first, start + last, draw)

    return call_function(node, expression, values, noise, (stop - start, scope.units, scope.replications))


def evaluate_into(out: Array, expression: Expression, node: str, scope: Scope, start: int, stop: int) -> None:
    """Most equations are sums, whose last addition can write to ``out`` and so spare a copy."""
    value_of = partial(evaluate, node=node, scope=scope, start=start, stop=stop)
    if isinstance(expression, Call) and expression.function == "+" and len(expression.arguments) > 1:
        *first, last = expression.arguments
        np.add(_sum(first, value_of), value_of(last), out=out)
    else:
        out[:] = value_of(expression)


def _require_rules(
    node: str, name: str, arguments: Sequence[Expression], values: list[Any], start: int
) -> None:
    if name == "categorical" and not np.all((reduce(np.minimum, values) >= 0) & (sum(values) > 0)):
        raise ModelError(f"In the equation of '{node}', a weight of categorical() is negative, or all are 0.")
    for rule in SIGNATURES[name].rules:
        # Numbers were checked when the equation was read.
        if all(isinstance(arguments[position], Number) for position in rule.positions):
            continue
        holds = np.atleast_3d(rule.holds(*values))
        if not holds.all():
            place = np.unravel_index(np.argmin(holds), holds.shape)
            value = np.broadcast_to(values[rule.positions[0]], holds.shape)[place]
            when = at_period(start + int(place[0]))
            raise ModelError(
                f"In the equation of '{node}', {broken_rule(name, rule, value)}{when}.",
                "Keep it in range with exp(), logistic(), max() or clip().",
            )


def at_period(period: int) -> str:
    """Where in a run an error arose, for its message."""
    if period < 0:
        return f" (at t = {period:,}, in the burn-in)"
    return f" (in row {period + 1:,}, where t = {period:,})"
