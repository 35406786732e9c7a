"""An expression's value over a stretch of periods, for every unit and replication at once."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, Protocol

import numpy as np

from causal_dag.errors import ModelError
from causal_dag.scm.expression import Call, CarryOver, Cluster, Expression, Noise, Number, Period, Reference
from causal_dag.scm.operations import OPERATIONS, Value
from causal_dag.scm.vocabulary import SIGNATURES, broken_rule
from causal_dag.simulation.assignment import assign
from causal_dag.simulation.distributions import sample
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


def _table(node: str, index: Value, entries: Sequence[Value]) -> Value:
    cases = [np.equal(index, position) for position in range(len(entries))]
    if (strays := np.asarray(index)[~(reduce(np.logical_or, cases) | np.isnan(index))]).size:
        raise ModelError(
            f"In the equation of '{node}', table() has no value for {strays[0]:g}.",
            f"Its values are for the whole numbers from 0, and the last is for {len(entries) - 1}.",
        )
    return np.select(cases, entries, np.nan)


def evaluate(expression: Expression, node: str, scope: Scope, start: int, stop: int) -> Value:
    """A number, or an array that broadcasts to the scope's shape. ``node`` owns the expression."""
    if isinstance(expression, Number):
        return float(expression.value)
    if isinstance(expression, Reference):
        return scope.read(expression.name, start - expression.lag, stop - expression.lag)
    if isinstance(expression, Cluster):
        return scope.read(expression.key, start, stop)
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
        if expression.function == "table":
            return _table(node, values[0], values[1:])
        if expression.function in SIGNATURES:
            _require_rules(node, expression.function, expression.arguments, values, start)
        return OPERATIONS[expression.function](*values)
    if isinstance(expression, Noise):
        _require_rules(node, expression.distribution, expression.arguments, values, start)
        return _draw(expression, values, node, scope, start, stop)

    def noise(call: int, first: int, last: int, draw: Draw) -> Array:
        return scope.noise(node, ("rng", call), False, start + first, start + last, draw)

    return call_function(node, expression, values, noise, (stop - start, scope.units, scope.replications))


def _draw(noise: Noise, values: list[Value], node: str, scope: Scope, start: int, stop: int) -> Value:
    members = (
        None if noise.cluster is None else scope.read(noise.cluster, start, stop)[:, 0, 0].astype(np.int64)
    )

    def fetch(draw: Draw) -> Array:
        if members is None:
            return scope.noise(node, noise.site, noise.per_unit, start, stop, draw)
        return scope.noise(node, noise.site, False, 0, int(members[-1]) + 1, draw)[members]

    if noise.distribution != "assign":
        fixed = [isinstance(argument, Number) for argument in noise.arguments]
        return sample(noise.distribution, fetch, values, fixed)
    share, block = values
    draws = fetch(lambda rng, shape: rng.random(shape))
    if noise.per_unit:
        return assign(draws, share, block[:1] if np.ndim(block) else block, None)
    if start < 0 and members is None:  # The burn-in is a block apart, so the rows kept have the share.
        block = np.where(np.arange(start, stop)[:, None, None] < 0, np.finfo(float).min, block)
    return assign(draws, share, block, members)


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
