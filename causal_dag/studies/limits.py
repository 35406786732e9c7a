"""The value that an estimator converges to, where the model's equations give it exactly."""

import math

from causal_dag.simulation.exact import LinearModel
from causal_dag.simulation.linear_form import NotLinear
from causal_dag.simulation.model import Model
from causal_dag.studies.study_estimators import Entrant


def limit_of(model: Model, entrant: Entrant) -> float:
    """NaN where it is not known."""
    plan = entrant.plan
    if plan is None or plan.method not in ("regression", "auto", "spline"):
        return math.nan
    controls = sorted({*plan.controls, *plan.added_lags})
    details = [plan.graph.details(name) for name in plan.variables]
    if any(each.type == "category" or each.calendar for each in details):
        return math.nan
    try:
        linear = LinearModel(model, plan.variables)
        # With normal noise every regression is straight, so flexible methods share the linear limit.
        is_straight = linear.is_normal and not any(each.adstock or each.saturation for each in details)
        if plan.method == "regression" or (is_straight and not model.is_series):
            return linear.limit(plan.question, controls).value
    except NotLinear:
        pass
    return math.nan
