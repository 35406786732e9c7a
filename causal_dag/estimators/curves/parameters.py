"""A fitted curve's parameters, in the units of its column and the conventions of graph and model files."""

from dataclasses import asdict

import numpy as np

from causal_dag.estimators.curves.response import Curve
from causal_dag.estimators.curves.returns import summarised
from causal_dag.fitting.fitted_equation import FittedEquation
from causal_dag.fitting.response import FAMILIES
from causal_dag.fitting.stated_curve import declared_curve
from causal_dag.graph.details import Adstock, Saturation
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import Floats


def fitted_curve(equation: FittedEquation, position: int, graph: Graph, level: float) -> Curve:
    """Where the fit averages over families, this has the more probable ones, and only their draws."""
    response = equation.form.responses[position]
    declared = declared_curve(graph, equation.specification, response.node)
    scale = equation.form.scale
    shapes = equation.draws.shapes[:, position]
    is_late = np.isnan(shapes.decay)
    family = 2 * shapes.family + is_late
    kept = family == np.bincount(family).argmax()
    shapes = shapes[kept]
    saturates = not np.isnan(shapes.half[0])

    # The fit's weights sum to one, and a file's largest is one.
    largest = shapes.weights(response.max_lag).max(axis=-1)
    heights = equation.draws.effects[kept, position] * scale.size * scale.deviation
    drawn: dict[str, Floats] = {}
    if response.max_lag:
        drawn |= {"decay": shapes.decay, "peak": shapes.peak, "width": shapes.width}
    drawn |= {"half": shapes.half * response.scale.mean() / largest, "slope": shapes.slope}
    drawn = {name: values for name, values in drawn.items() if not np.isnan(values[0])}
    coefficient = heights.mean(axis=1) if saturates else (heights / response.scale).mean(axis=1) * largest

    stated = asdict(declared.adstock or Adstock()) | asdict(declared.saturation or Saturation())
    given = {name: value for name, value in stated.items() if value is not None and name in drawn}
    estimates = {name: summarised(values, level) for name, values in drawn.items()}
    parameters = {name: each.value for name, each in estimates.items()} | given
    if saturates and len(scale.size) > 1:
        parameters["scaling"] = float(np.ptp(response.scale) > 0)
    return Curve(
        saturation=FAMILIES[shapes.family[0]],
        max_lag=response.max_lag,
        parameters={**parameters, "coefficient": float(np.median(coefficient))},
        ranges={name: each.interval for name, each in estimates.items() if name not in given},
    )
