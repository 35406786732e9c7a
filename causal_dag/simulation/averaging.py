"""Replace noise by its mean wherever that leaves the outcome's expectation as it was.

A count or a coin flip moves in jumps, so its response to a small change is mostly Monte Carlo noise.
Where the outcome is linear in such a draw, the draw's mean serves instead, and the noise goes.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from causal_dag.scm.expression import (
    Call,
    CarryOver,
    Expression,
    Noise,
    Number,
    PythonFunction,
    Reference,
    arguments_of,
    noises,
    parts,
)
from causal_dag.scm.vocabulary import COMPARISONS, DISCRETE

# How a value depends on one draw.
_NOT_AT_ALL = 0
_LINEARLY = 1
_OTHERWISE = 2
_Site = tuple[str, int]


def averaged(
    expressions: Mapping[str, Expression], nodes: list[str], outcome: str, observed: Collection[str]
) -> dict[str, Expression]:
    """Average the noise of ``nodes``, given in causal order. Rows are chosen by the ``observed`` nodes."""
    result = dict(expressions)
    for node in reversed(nodes):
        for noise in noises(result[node]):
            if _mean(noise) is None:
                continue
            degrees = _degrees(result, (node, noise.site))
            if degrees[outcome] <= _LINEARLY and not any(degrees[name] for name in observed):
                result[node] = _with_mean(result[node], noise.site)
    return result


def can_jump(expression: Expression, moved: Collection[str]) -> bool:
    """Whether a small change in the ``moved`` nodes can change the value by a whole step."""
    return any(
        isinstance(inner, Reference) and inner.name in moved
        for part in filter(_may_step, parts(expression))
        for inner in parts(part)
    )


def _may_step(part: Expression) -> bool:
    if isinstance(part, Call):
        return part.function in COMPARISONS | {"%", "//"}
    return isinstance(part, PythonFunction) or (isinstance(part, Noise) and part.distribution in DISCRETE)


def _mean(noise: Noise) -> Expression | None:
    match noise.distribution:
        case "normal" | "bernoulli" | "poisson" | "negative_binomial":
            return noise.arguments[0]
        case "binomial" | "gamma":
            return Call("*", noise.arguments)
        case "uniform":
            return Call("*", (Number(0.5), Call("+", noise.arguments)))
    return None


def _with_mean(expression: Expression, site: int) -> Expression:
    if isinstance(expression, Noise) and expression.site == site:
        return _mean(expression) or expression
    if isinstance(expression, Call | Noise):
        return replace(expression, arguments=tuple(_with_mean(each, site) for each in expression.arguments))
    return expression


def _degrees(expressions: Mapping[str, Expression], site: _Site) -> dict[str, int]:
    degrees = dict.fromkeys(expressions, _NOT_AT_ALL)
    settled = False
    while not settled:
        before = degrees.copy()
        for node, expression in expressions.items():
            degrees[node] = _degree(expression, node, site, degrees)
        settled = degrees == before
    return degrees


def _degree(expression: Expression, node: str, site: _Site, degrees: Mapping[str, int]) -> int:
    if isinstance(expression, Reference):
        return degrees.get(expression.name, _NOT_AT_ALL)
    if isinstance(expression, Noise) and (node, expression.site) == site:
        return max(_LINEARLY, _degree(_mean(expression) or Number(0), node, site, degrees))
    inner = [_degree(argument, node, site, degrees) for argument in arguments_of(expression)]
    match expression:
        case CarryOver() | Call("+" | "negative") | Noise("normal" | "uniform"):
            return max(inner)
        case Call("*"):
            return min(sum(inner), _OTHERWISE)
        case Call("/") if not inner[1]:
            return inner[0]
        case Call("where") if not inner[0]:
            return max(inner)
    return _OTHERWISE if any(inner) else _NOT_AT_ALL
