"""An equation's right-hand side, as a tree. Parameters have already become numbers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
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
class Cluster:
    """The number of each row's cluster on one level or, with ``is_size``, how many rows that cluster has."""

    level: str
    is_size: bool = False

    @property
    def key(self) -> str:
        """Its name among a run's values."""
        return f"size of {self.level}" if self.is_size else self.level


@dataclass(frozen=True)
class Call:
    """An operator or a function. ``+`` takes any number of terms."""

    function: str
    arguments: tuple["Expression", ...]


@dataclass(frozen=True)
class Noise:
    """One draw a row, a unit or a cluster. ``site`` counts an equation's draws, and keys the stream."""

    distribution: str
    arguments: tuple["Expression", ...]
    site: int
    per_unit: bool = False
    cluster: str | None = None  # The level whose clusters each get one draw.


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


Expression = Number | Reference | Period | Cluster | Call | Noise | CarryOver | PythonFunction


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


def substituted(expression: Expression, name: str, replacement: Expression) -> Expression:
    """With ``replacement`` wherever a node's value in this period is read."""
    if expression == Reference(name):
        return replacement
    if not isinstance(expression, Call | Noise):
        return expression
    arguments = tuple(substituted(each, name, replacement) for each in expression.arguments)
    return replace(expression, arguments=arguments)


def noises(expression: Expression) -> list[Noise]:
    return [part for part in parts(expression) if isinstance(part, Noise)]


def uses_period(expression: Expression) -> bool:
    return any(isinstance(part, Period) for part in parts(expression))


def is_assigned(expression: Expression) -> bool:
    """Whether it shares rows out among arms, so that each row's value depends on how many there are."""
    return any(noise.distribution == "assign" and not noise.per_unit for noise in noises(expression))


def is_persistent(expression: Expression) -> bool:
    """Whether its own noise carries over from one period to the next."""
    return any(noise.distribution == "ar1" for noise in noises(expression))
