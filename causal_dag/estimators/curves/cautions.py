"""Where a fitted curve's return leans on its assumptions. `estimate` and `fit` both say so."""

from collections.abc import Iterator

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.curves.response import Curve
from causal_dag.fitting.model import FittedEquation, FittedModel
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.curves.adstock import GeometricAdstock

_DRAWS_FOR_TYPICAL_SPEND = 16
# When a caution is worth giving. These are judgements, and change no estimate.
MOSTLY_PRIOR = 0.5
_NEAR_ZERO = 0.2  # Of mean spend.
_FEWEST_ROWS_NEAR_ZERO = 3
_LONG_TAIL = 0.1


def last_curves(model: FittedModel) -> dict[str, tuple[FittedEquation, int]]:
    """Each node's curve in the outcome's equation, or else in a mediator's."""
    return {
        response.node: (equation, position)
        for equation in model.equations
        for position, response in enumerate(equation.form.responses)
    }


def observed_spend(model: FittedModel, name: str) -> Floats:
    """Each row's spend, averaged over its carry-over, in a unit of typical size."""
    equation, position = last_curves(model)[name]
    response = equation.form.responses[position]
    shapes = equation.draws.shapes[:: max(model.draws // _DRAWS_FOR_TYPICAL_SPEND, 1), position]
    carried = response.carried(shapes, model.causes[name]).mean(axis=0)
    return model.grid.rows((carried + (response.centre / response.scale)[:, None]) * response.scale.mean())


def is_extrapolated(spend: Floats) -> bool:
    """Whether the `observed_spend` is hardly ever near zero, with which the average return compares."""
    return bool(np.count_nonzero(np.abs(spend) <= _NEAR_ZERO * np.abs(spend).mean()) < _FEWEST_ROWS_NEAR_ZERO)


def extrapolation_notes(name: str, curve: Curve, spend: Floats) -> Iterator[Note]:
    if curve.saturation and is_extrapolated(spend):
        low = float(np.quantile(spend, 0.02))
        yield Note("curves.extrapolated", name=name, low_spend=low, mean_spend=float(spend.mean()))


def long_tail_notes(name: str, curve: Curve) -> Iterator[Note]:
    tail = GeometricAdstock(curve.parameters.get("decay", 0)).weight(curve.max_lag + 1)
    if "decay" in curve.ranges and tail > _LONG_TAIL:
        yield Note("curves.long_tail", name=name, share=tail, max_lag=curve.max_lag)
