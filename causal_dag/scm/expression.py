"""An equation's right-hand side, as a tree. Parameters have already become numbers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from causal_dag.graph.notation import Term


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Reference:
    name: str
    lag: int = 0


@dataclass(frozen=True)
class Period:
    """``t``, which is 0 in the first row."""


@dataclass(frozen=True)
class Call:
    """An operator or a function. ``+`` takes any number of terms."""

    function: str
    arguments: tuple["Expression", ...]


@dataclass(frozen=True)
class Noise:
    """One draw a row, or one a unit. ``site`` counts the draws of an equation, and keys the random stream."""

    distribution: str
    arguments: tuple["Expression", ...]
    site: int
    per_unit: bool = False


@dataclass(frozen=True)
class CarryOver:
    """The sum over lags of ``weights[lag]`` times the one argument, ``lag`` periods ago."""

    arguments: tuple["Expression"]
    weights: tuple[float, ...]


@dataclass(frozen=True)
class PythonFunction:
    """A user's function, called with ``arguments`` under the names ``keywords``."""

    function: Callable[..., Any]
    keywords: tuple[str, ...]
    arguments: tuple["Expression", ...]
    # Which of `rng`, `n` and `size` it also asks for.
    extras: tuple[str, ...]


Expression = Number | Reference | Period | Call | Noise | CarryOver | PythonFunction


def arguments_of(expression: Expression) -> tuple[Expression, ...]:
    return getattr(expression, "arguments", ())


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and everything inside it."""
    waiting = [expression]
    while waiting:
        part = waiting.pop()
        yield part
        waiting.extend(arguments_of(part))


def terms_used(expression: Expression) -> set[Term]:
    """The nodes that the expression reads, each with its lag."""
    if isinstance(expression, Reference):
        return {Term(expression.name, expression.lag)}
    inner = {term for argument in arguments_of(expression) for term in terms_used(argument)}
    if isinstance(expression, CarryOver):
        return {Term(name, lag + back) for name, lag in inner for back in range(len(expression.weights))}
    return inner


def noises(expression: Expression) -> list[Noise]:
    return [part for part in parts(expression) if isinstance(part, Noise)]


def uses_period(expression: Expression) -> bool:
    return any(isinstance(part, Period) for part in parts(expression))


def is_persistent(expression: Expression) -> bool:
    """Whether its own noise carries over from one period to the next."""
    return any(noise.distribution == "ar1" for noise in noises(expression))
