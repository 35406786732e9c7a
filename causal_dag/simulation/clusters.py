"""Rows in nested clusters, such as pupils in classes in schools: the declaration and its checks.

Rows fill one cluster after another. A level's size is how many clusters of the next level each of its own
holds or, on the last level, how many rows. Needs no NumPy.
"""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from causal_dag.errors import ModelError
from causal_dag.graph.notation import clean_name
from causal_dag.scm.expression import (
    Call,
    Cluster,
    Expression,
    Noise,
    Period,
    PythonFunction,
    Reference,
    parts,
    uses_period,
)
from causal_dag.scm.parsing import Namespace, Parser
from causal_dag.scm.source_text import SourceText
from causal_dag.simulation.equations import Origin

# By level, from the outermost: the sizes that its clusters take in turn.
Sizes = dict[str, tuple[Expression, ...]]


def read_clusters(given: Mapping[str, Any] | None) -> dict[str, list[str]]:
    """Each level's sizes as they were written."""
    example = "Write {school: 20}, {school: [10, 20, 30]} or {school: 4, class: 20 + poisson(5)}."
    if not isinstance(given, Mapping | None):
        raise ModelError("The clusters must map each level to its size.", example)
    written = {}
    for level, sizes in (given or {}).items():
        listed = list(sizes) if isinstance(sizes, Iterable) and not isinstance(sizes, str) else [sizes]
        is_readable = all(isinstance(size, str | Real) and str(size).strip() for size in listed)
        if isinstance(sizes, Mapping) or not (listed and is_readable):
            raise ModelError(f"The size of a '{level}' must be a number, an expression or a list.", example)
        written[clean_name(level)] = list(map(str, listed))
    return written


def parse_sizes(written: Mapping[str, list[str]], parameters: Mapping[str, float], origin: Origin) -> Sizes:
    namespace = Namespace((), parameters, {})
    sizes = {}
    for level, texts in written.items():
        with origin.of(level):
            sources = [SourceText(level, text) for text in texts]
            sizes[level] = tuple(Parser(each, namespace).read(each.tree(parameters)) for each in sources)
            if any(map(uses_period, sizes[level])):
                raise ModelError(f"The size of a '{level}' cannot use t.", "List the sizes.")
    return sizes


def require_shared_values(expressions: Mapping[str, Expression], levels: list[str], origin: Origin) -> None:
    """What stands inside per(level, ...) must be the same in all the rows of such a cluster."""
    of_rows = len(levels)
    depths = {level: depth for depth, level in enumerate(levels)}

    def depth_of(expression: Expression) -> int:
        """The innermost level on which it varies."""
        return max(map(own_depth, parts(expression)))

    def own_depth(part: Expression) -> int:
        match part:
            case Reference(name):
                if name not in depths:
                    depths[name] = depth_of(expressions[name])
                return depths[name]
            case Noise(cluster=level) | Cluster(level) if level is not None:
                return depths[level]
            case Noise() | Period():
                return of_rows
            case PythonFunction(extras=extras) if "rng" in extras:
                return of_rows
        return 0

    for node, expression in expressions.items():
        for part in parts(expression):
            match part:
                case Call("per", (Cluster(level), inner)) if depth_of(inner) > depths[level]:
                    with origin.of(node):
                        raise ModelError(
                            f"The equation of '{node}' draws once for each {level}, from something that "
                            f"varies within a {level}.",
                            f"Use only noise, and nodes that are per({level}, ...) too.",
                        )
