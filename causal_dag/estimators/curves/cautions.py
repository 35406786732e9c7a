"""Where a fitted curve's return leans on its assumptions. `estimate` and `fit` both say so."""

from collections.abc import Iterator

import networkx as nx
import numpy as np
from scipy.special import ndtr

from causal_dag.core.notes import Note
from causal_dag.estimators.curves.response import Curve
from causal_dag.fitting.fitted_equation import FittedEquation
from causal_dag.fitting.measurements import log_normal
from causal_dag.fitting.model import FittedModel
from causal_dag.fitting.returns_prior import contraction
from causal_dag.fitting.structure import with_indirect_effect
from causal_dag.graph.graph import Graph
from causal_dag.graph.summary_graph import summary_graph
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
        for equation in model.with_calibrated
        for position, response in enumerate(equation.form.responses)
    }


def observed_spend(model: FittedModel, name: str) -> Floats:
    """Each row's spend, averaged over its carry-over, in a unit of typical size."""
    equation, position = last_curves(model)[name]
    response = equation.form.responses[position]
    shapes = equation.draws.shapes[:: max(model.draws // _DRAWS_FOR_TYPICAL_SPEND, 1), position]
    carried = response.carried(shapes, model.causes[name]).mean(axis=0)
    return model.grid.rows((carried + (response.centre / response.scale)[:, None]) * response.scale.mean())


def of_the_total(graph: Graph, model: FittedModel, name: str, average: Floats, from_data: float) -> float:
    """The share from data, where a prior or an experiment bears on a total effect that no one curve holds.

    ``average`` are the draws of the average ROAS, and ``from_data`` is the curves' own share.
    """
    if name not in with_indirect_effect([each.specification for each in model.equations]):
        return from_data
    if stated := graph.declared_details(name).prior_roas:
        location, spread = log_normal(stated)
        return float(
            contraction(ndtr((np.log(average.ravel().clip(np.finfo(float).tiny)) - location) / spread))
        )
    left = (
        each.fitted.var() / each.table_alone.var()
        for each in model.experiments
        if each.channel == name and each.table_alone is not None
    )
    return 1 - (1 - from_data) * float(min([1.0, *left])) if model.experiments else from_data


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


def shrunk_lag_notes(model: FittedModel) -> Iterator[Note]:
    for each in model.equations:
        if names := each.shrunk_confounders:
            yield Note("media.shrunk_lags", outcome=each.specification.outcome, controls=names)


def fixed_budget_notes(graph: Graph) -> Iterator[Note]:
    """For the model of all channels, where the graph has a budget follow the outcome."""
    outcome = graph.outcome or ""
    if following := sorted(nx.descendants(summary_graph(graph), outcome) & {*graph.channels}):
        yield Note("curves.budgets_fixed", names=tuple(following), outcome=outcome)
