"""What a node is before the first row, where a burn-in must not decide that. Needs no NumPy.

A node with a start value keeps it in every period before the first, while the rest of the model burns in.
Some feedback never forgets its start, and has one by default:

- A counter, which adds counts to its own last value, starts at 0.
- A 0/1 state that can never be left, such as death, starts outside that state.
- With ``burn_in: 0``, any other 0/1 state starts at 0.
"""

import operator
from collections.abc import Callable, Collection, Mapping
from numbers import Real
from typing import Any

from causal_dag.errors import ModelError, suggest
from causal_dag.scm.expression import Call, Expression, Noise, Number, Reference, terms_used, uses_period
from causal_dag.scm.parsing import Namespace, Parser
from causal_dag.scm.source_text import SourceText
from causal_dag.scm.vocabulary import COMPARISONS, DISCRETE
from causal_dag.simulation.equations import Origin

Expressions = Mapping[str, Expression]
_EXACT: dict[str, Callable[..., float]] = {
    "+": lambda *terms: sum(terms),
    "*": operator.mul,
    "negative": operator.neg,
    "not": operator.not_,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}


def parse_starts(
    written: Mapping[str, Any], expressions: Expressions, namespace: Namespace, origin: Origin
) -> dict[str, Expression]:
    """Each is a number, a label, or an expression of parameters and of noise, drawn once for each unit."""
    lagged = {name for each in expressions.values() for name, lag in terms_used(each) if lag}
    parameters = namespace.parameters
    starts: dict[str, Expression] = {}
    for node, given in written.items():
        with origin.of(start_key(node)):
            if node not in expressions:
                raise ModelError(f"'{node}' has a start value, but no equation.", suggest(node, expressions))
            if node not in lagged:
                raise ModelError(
                    f"'{node}' has a start value, but no equation reads its past.",
                    f"A start is what {node}[t-1] is in the first row. For that row, use where(t == 0, ...).",
                )
            if labels := namespace.labels.get(node):
                if given not in labels:
                    raise ModelError(
                        f"'{node}' must start at one of its labels.", suggest(str(given), labels)
                    )
                starts[node] = Number(labels.index(given))
                continue
            if not isinstance(given, str | Real) or not str(given).strip():
                raise ModelError(f"The start of '{node}' must be a number or an expression.")
            source = SourceText(start_key(node), str(given))
            parser = Parser(source, Namespace((), parameters, {}), per_unit=True)
            starts[node] = parser.read(source.tree(parameters))
            if uses_period(starts[node]):
                raise ModelError(f"The start of '{node}' cannot use t.")
    return starts


def start_key(node: str) -> str:
    """What messages and random streams call a start value."""
    return f"start of {node}"


def default_starts(expressions: Expressions, looped: Collection[str], burn_in: int | None) -> Expressions:
    """``looped`` are the nodes in feedback loops."""
    switches = _closed_set(expressions, _is_switch)
    counts = _closed_set(expressions, _is_count)
    starts = {}
    for node in looped:
        expression = expressions[node]
        if node in switches:
            stays = [_known(expression, Reference(node, 1), state) == state for state in (0, 1)]
            if any(stays) or burn_in == 0:
                starts[node] = Number(float(stays == [True, False]))
        elif node in counts and _adds_to(expression, Reference(node, 1)):
            starts[node] = Number(0.0)
    return starts


def _closed_set(expressions: Expressions, holds: Callable[[Expression, set[str]], bool]) -> set[str]:
    """The most nodes whose equations are all of a kind, given that those nodes are."""
    nodes = set(expressions)
    while lost := {node for node in nodes if not holds(expressions[node], nodes)}:
        nodes -= lost
    return nodes


def _is_switch(expression: Expression, switches: set[str]) -> bool:
    match expression:
        case Number(value):
            return value in (0, 1)
        case Reference(name):
            return name in switches
        case Noise(distribution):
            return distribution in ("bernoulli", "assign")
        case Call("min", arguments) if Number(1) in arguments:
            return all(_is_count(each, switches) for each in arguments)
        case Call("max" | "min" | "*" | "per_unit", arguments) | Call("where" | "table", (_, *arguments)):
            return all(_is_switch(each, switches) for each in arguments)
        case Call("+", (Number(1), Call("negative", (other,)))):
            return _is_switch(other, switches)
        case Call("+", (state, Call("*", factors))) if _complement(state) in factors:
            return all(_is_switch(each, switches) for each in (state, *factors))
    return isinstance(expression, Call) and expression.function in COMPARISONS


def _complement(state: Expression) -> Expression:
    return Call("+", (Number(1), Call("negative", (state,))))


def _is_count(expression: Expression, counts: set[str]) -> bool:
    match expression:
        case Number(value):
            return value >= 0 and value % 1 == 0
        case Reference(name):
            return name in counts
        case Noise(distribution):
            return distribution in DISCRETE
        case Call("+", (Number(1), Call("negative", (other,)))):
            return _is_count(other, counts)
        case Call("+" | "*" | "max" | "min" | "per_unit", arguments) | Call(
            "where" | "table", (_, *arguments)
        ):
            return all(_is_count(each, counts) for each in arguments)
    return isinstance(expression, Call) and expression.function in COMPARISONS


def _adds_to(expression: Expression, past: Reference) -> bool:
    """Also where the count is capped, or only sometimes goes on."""
    match expression:
        case Call("+", arguments) if past in arguments:
            return True
        case Call("where" | "min" | "*", arguments):
            return any(_adds_to(each, past) for each in arguments)
    return False


def _known(expression: Expression, past: Reference, state: float) -> float | None:
    """The value where ``past`` has this state, if that alone decides it."""
    if expression == past:
        return state
    if isinstance(expression, Number):
        return expression.value
    if not isinstance(expression, Call | Noise):
        return None
    name = expression.function if isinstance(expression, Call) else expression.distribution
    values = [_known(each, past, state) for each in expression.arguments]
    known = [value for value in values if value is not None]
    is_whole = len(known) == len(values)
    match name, values:
        case ("or" | "max", _) if 1 in known:
            return 1
        case ("and" | "min" | "*", _) if 0 in known:
            return 0
        case "min", [1, None] | [None, 1] if any(_adds_to(each, past) for each in expression.arguments):
            return 1 if state else None
        case ("where", [0, _, value]) | ("where", [1, value, _]) | ("bernoulli", [0 | 1 as value]):
            return value
        case "table", [0 | 1 as index, *entries] if index < len(entries):
            return entries[int(index)]
    if not is_whole or name not in _EXACT:
        return None
    return float(_EXACT[name](*known))
