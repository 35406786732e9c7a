"""Whatever a user gives as equations, as expression trees."""

import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from causal_dag.core.output import PathLike
from causal_dag.errors import ModelError, located, suggest
from causal_dag.graph.notation import clean_name
from causal_dag.scm.expression import Expression, Period, PythonFunction
from causal_dag.scm.parsing import Namespace, Parser, category_labels
from causal_dag.scm.source_text import SourceText

Equation = str | float | Callable[..., Any]
_EXTRAS = ("rng", "n", "size")


@dataclass(frozen=True)
class Origin:
    """Where a model was written: its file, the other files that it names, and each equation's line."""

    file: PathLike | None = None
    lines: Mapping[str, int] | None = None
    other_files: tuple[PathLike, ...] = ()
    graph_file: PathLike | None = None  # Among the other files.

    def of(self, node: str) -> AbstractContextManager[None]:
        return located(self.file, (self.lines or {}).get(node))


def node_of(key: object) -> str:
    """The node that an equation defines. Beside lags, people write it as ``sales[t]``."""
    return clean_name(re.sub(r"(?<=.)\[ *t *\]$", "", clean_name(key)))


def by_node(equations: Mapping[str, Equation], origin: Origin) -> dict[str, Equation]:
    found: dict[str, Equation] = {}
    for key, equation in equations.items():
        node = node_of(key)
        with origin.of(node):
            if node in found:
                raise ModelError(f"'{node}' has two equations.", "Remove one.")
            if re.search(r"\[ *t *[-+].*\]$", node):
                raise ModelError(f"'{node}' cannot have an equation.", "Give period t's, as in x: x[t-1].")
        found[node] = equation
    return found


def parse_equations(
    equations: Mapping[str, Equation], namespace: Namespace, origin: Origin
) -> tuple[dict[str, Expression], dict[str, tuple[str, ...]]]:
    """Each equation's tree, and the labels of the nodes that have labels, which ``namespace`` still lacks."""
    parameters = namespace.parameters
    names = {*namespace.nodes, *parameters}
    sources = {}
    trees = {}
    labels = {}
    for node, equation in equations.items():
        with origin.of(node):
            if node in parameters:
                raise ModelError(f"'{node}' is both a node and a parameter.", "Rename one.")
            if callable(equation):
                continue
            if not isinstance(equation, str | Real) or not str(equation).strip():
                raise ModelError(
                    f"The equation of '{node}' must be an expression, a number or a function.",
                    "Write it like '2 * x + normal(0, 1)'.",
                )
            sources[node] = SourceText(node, str(equation))
            trees[node] = sources[node].tree(names)
            if found := category_labels(sources[node], trees[node]):
                labels[node] = found
    namespace = replace(namespace, labels=labels)
    expressions: dict[str, Expression] = {}
    for node, equation in equations.items():
        with origin.of(node):
            if callable(equation):
                expressions[node] = _from_function(node, equation, namespace)
            else:
                expressions[node] = Parser(sources[node], namespace).read(trees[node])
    return expressions, labels


def _from_function(node: str, function: Callable[..., Any], namespace: Namespace) -> PythonFunction:
    """Arguments are matched by name. One whose default is text, such as "x[t-1]", takes that expression."""
    bound: dict[str, Expression] = {}
    extras = []
    names = {*namespace.nodes, *namespace.parameters}
    for name, argument in _named_arguments(node, function).items():
        if isinstance(argument.default, str) or name in names:
            source = SourceText(node, argument.default if isinstance(argument.default, str) else name)
            bound[name] = Parser(source, namespace).read(source.tree(names))
        elif name == "t":
            bound[name] = Period()
        elif name in _EXTRAS:
            extras.append(name)
        elif argument.default is argument.empty:
            raise ModelError(
                f"The function of '{node}' takes '{name}', which is no node or parameter.",
                suggest(name, [*names, "rng", "t"]),
            )
    return PythonFunction(function, tuple(bound), tuple(bound.values()), tuple(extras))


def _named_arguments(node: str, function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    with suppress(ValueError):  # Some built-in functions have no signature.
        arguments = inspect.signature(function).parameters
        if all(each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) for each in arguments.values()):
            return arguments
    raise ModelError(f"The function of '{node}' must name its arguments.", "Write lambda x, rng: ...")
