"""The checks of what a user gives to build, sample or study a model."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from inspect import signature
from numbers import Integral
from typing import Any

from causal_dag.errors import ModelError, OptionError, require_choice
from causal_dag.graph.graph import Graph

LEAST_COUNTS = {"units": 2, "burn_in": 0}
_GRAPH_SETTINGS = tuple(signature(Graph).parameters)


def whole_number(value: Any, what: str, least: int) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not is_whole or isinstance(value, bool) or value < least:
        raise OptionError(f"{what} is {value!r}, but must be a whole number, {least} or more.")
    return int(value)


def check_arguments(
    equations: object, parameters: object, graph: object, settings: Mapping[str, Any]
) -> None:
    if not isinstance(equations, Mapping) or not equations:
        raise ModelError("A model needs equations.", "Give one for each node, such as x: normal(0, 1).")
    if not isinstance(parameters, Mapping | None):
        raise ModelError("The parameters must map names to numbers.", "Give them like {'roas': 0.3}.")
    if not isinstance(graph, Graph | None):
        raise ModelError(f"The graph is a {type(graph).__name__}.", "Give a Graph, or load_graph(path).")
    for key in settings:
        require_choice("argument", key, _GRAPH_SETTINGS)


def with_outermost_level(settings: dict[str, Any], graph: Graph | None, levels: list[str]) -> dict[str, Any]:
    """The graph's unit is the outermost level of clusters, by which estimators then cluster their errors."""
    if not levels:
        return settings
    stated = settings.get("unit") or (graph and graph.unit)
    if stated not in (None, levels[0]):
        raise ModelError(
            f"The unit is '{stated}', but must be the first level of clusters, '{levels[0]}'.",
            "Leave it out. An estimator can name another level with its own 'unit'.",
        )
    return {**settings, "unit": levels[0]}


def declared_graph(graph: Graph | None, settings: Mapping[str, Any]) -> Graph | None:
    """None where the edges are to follow from the equations."""
    if graph is not None:
        return graph.replace(**settings) if settings else graph
    return Graph(**settings) if settings.get("edges") else None


def parameter_value(name: str, value: Any) -> float:
    # Such digits are what is left of a number like 1,000 that was split at its comma.
    if isinstance(value, str) and re.match(r"0[0-9]{2}", value):
        raise ModelError(
            f"The parameter '{name}' is '{value}'.", "Write numbers with no thousands separator."
        )
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(float(value)):
            return float(value)
    raise ModelError(f"The parameter '{name}' is '{value}', but must be a number.")
