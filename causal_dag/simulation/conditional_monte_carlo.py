"""Conditional Monte Carlo: replace noise by its mean where that keeps the outcome's expectation.

A count or a coin flip moves in jumps, so its response to a small change is mostly Monte Carlo noise.
Where the outcome is linear in such a draw, the draw's mean serves instead, and the noise goes:

    E[a + b * draw | a, b] = a + b * E[draw]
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
from causal_dag.scm.vocabulary import COMPARISONS, DISCRETE, ROUNDINGS

# The degree of a value as a polynomial in one draw.
_CONSTANT = 0
_LINEAR = 1
_NONLINEAR = 2
_Site = tuple[str, int]


def with_noise_averaged(
    expressions: Mapping[str, Expression], nodes: list[str], outcome: str, conditioned_on: Collection[str]
) -> dict[str, Expression]:
    """Average the noise of ``nodes``, given in causal order. Rows are chosen by ``conditioned_on``."""
    result = dict(expressions)
    for node in reversed(nodes):
        for noise in noises(result[node]):
            if _mean(noise) is None:
                continue
            degrees = _degrees(result, (node, noise.site))
            if degrees[outcome] <= _LINEAR and not any(degrees[name] for name in conditioned_on):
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
        return part.function in COMPARISONS | ROUNDINGS | {"%", "//", "table"}
    return isinstance(part, PythonFunction) or (isinstance(part, Noise) and part.distribution in DISCRETE)


def _mean(noise: Noise) -> Expression | None:
    match noise.distribution:
        case "normal" | "bernoulli" | "poisson" | "negative_binomial" | "exponential":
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
    degrees = dict.fromkeys(expressions, _CONSTANT)
    settled = False
    while not settled:
        before = degrees.copy()
        for node, expression in expressions.items():
            degrees[node] = _degree(expression, node, site, degrees)
        settled = degrees == before
    return degrees


def _degree(expression: Expression, node: str, site: _Site, degrees: Mapping[str, int]) -> int:
    if isinstance(expression, Reference):
        return degrees.get(expression.name, _CONSTANT)
    if isinstance(expression, Noise) and (node, expression.site) == site:
        return max(_LINEAR, _degree(_mean(expression) or Number(0), node, site, degrees))
    inner = [_degree(argument, node, site, degrees) for argument in arguments_of(expression)]
    match expression:
        case CarryOver() | Call("+" | "negative") | Noise("normal" | "uniform"):
            return max(inner)
        case Call("*"):
            return min(sum(inner), _NONLINEAR)
        case Call("/") if not inner[1]:
            return inner[0]
        case Call("where") if not inner[0]:
            return max(inner)
    return _NONLINEAR if any(inner) else _CONSTANT
