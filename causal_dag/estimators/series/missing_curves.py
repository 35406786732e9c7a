"""Whether the table shows carry-over or saturation that the graph leaves out.

Either makes one slope a poor answer: it misses the later effect, or it blends a steep start with a flat end.
Each is one test, and counts only where the departure is large enough to matter.

- Carry-over: last period's treatment has a slope of its own, given last period's residual.
- Saturation: in least squares on the level, the slope is smaller above the median of the positive amounts
  than below it. The effect may vary with time there, since a falling return would otherwise pass for it.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from causal_dag.estimators.details import MISSING_CURVES_RATE, MissingCurve
from causal_dag.estimators.regression.linear_fit import design_errors
from causal_dag.estimators.series.average_effect import row_slopes
from causal_dag.estimators.series.equation import Equation, EquationFit
from causal_dag.estimators.series.modifiers import time_modifiers
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, is_binary
from causal_dag.numerics.least_squares import least_squares
from causal_dag.numerics.matrix import Feature
from causal_dag.numerics.variances import p_value
from causal_dag.tables.dataset import Dataset

# These are judgements. benchmarks/auto_coverage.py counts the alarms, true and false.
_LEAST_CARRIED = 0.15  # As a share of the same-period effect.
_MOST_SLOPE_KEPT = 0.7
_FEWEST_SPARE_ROWS = 30
_SCREEN = 2.0  # No test is worth its pass over the rows where the model's own z is smaller.


def missing_curves(
    equation: Equation, fitted: EquationFit, table: Dataset, extra: Sequence[Feature]
) -> tuple[MissingCurve, ...] | None:
    """For one replication, or None if no test applies.

    ``table`` is on the level, and ``extra`` are the further controls.
    """
    design = equation.design
    plan = design.plan
    if not plan.valid or design.spare_rows < _FEWEST_SPARE_ROWS:
        return None
    has_echo = any(term.name == design.outcome.name for term in plan.graph.parents(design.outcome.name))
    is_at_once = plan.options.horizon is None and not plan.question.horizon and not has_echo
    tests = []
    for place, effect in enumerate(equation.effects):
        declared = plan.graph.declared_details(effect.name)
        if equation.is_filtered and is_at_once and not (declared.adstock or declared.no_adstock):
            tests.append(_carry_over(equation, fitted, place))
        values = table.columns[effect.name]
        if not (declared.saturation or declared.no_saturation or values.min() < 0 or is_binary(values)):
            tests.append(_saturation(equation, fitted, place, table, extra))
    if not tests:
        return None
    return tuple(each for each in tests if each and each.p_value < MISSING_CURVES_RATE / max(len(tests), 2))


def _carry_over(equation: Equation, fitted: EquationFit, place: int) -> MissingCurve | None:
    name = equation.effects[place].name
    mixed = fitted.mixed
    position = mixed.model.shared.names.index(
        equation.design.feature(equation.scale.table, Term(name, 1)).names[0]
    )
    if abs(mixed.z[0, position]) < _SCREEN:
        return None
    of_lag = np.eye(mixed.shared.shape[1])[None, position, None]
    found = mixed.contrasts(of_lag, np.zeros((1, mixed.own.shape[1], 1, mixed.own.shape[2])))
    errors, _ = design_errors(equation.design, found.marginal_influence, whitened=True)
    chance = float(p_value(found.value, errors.with_bias(found.shared_bias))[0, 0])
    share = float(found.value[0, 0] / row_slopes(equation, fitted, place).mean())
    return MissingCurve("adstock", name, share, chance) if share > _LEAST_CARRIED else None


def _saturation(
    equation: Equation, fitted: EquationFit, place: int, table: Dataset, extra: Sequence[Feature]
) -> MissingCurve | None:
    design = equation.design
    effect = equation.effects[place]
    if not (equation.scale.is_log[0] or effect.curvature(fitted.mixed, fitted.positions[place]) > _SCREEN**2):
        return None

    def exposure(span: slice, lag: int) -> Floats:
        lags = [design.values(table, Term(effect.name, term.lag + lag), span) for term in effect.terms]
        return np.asarray(effect.profile[None] @ np.stack(lags, axis=1))

    amounts = exposure(slice(0, design.rows), 0)
    if not (amounts > 0).any():
        return None
    centre = amounts.mean()
    knot = np.median(amounts[amounts > 0])
    modifiers = [*time_modifiers(design)] if equation.is_filtered else []

    def columns(span: slice, lag: int) -> Floats:
        values = exposure(span, lag)
        varying = [(values - centre) * each.values(span, lag) for each in modifiers]
        return np.concatenate([*varying, np.maximum(values - knot, 0)], axis=1)

    names = [""] * (sum(each.count for each in modifiers) + 1)
    lags = (1, 0) if equation.is_filtered else (0,)
    previous = [Term(design.outcome.name, 1)] * equation.is_filtered
    others = [
        *design.features(table, previous),
        *extra,
        *(Feature(names, partial(columns, lag=lag)) for lag in lags),
    ]
    below = [0, *(term.name == effect.name for term in design.treatment)]
    found = least_squares(design.matrix(table, others), np.array([np.eye(len(below))[0], below], float))
    errors, _ = design_errors(design, found.influence, whitened=equation.is_filtered)
    chance = float(p_value(found.value, errors)[0, 0])
    share = float(1 + found.value[0, 0] / found.value[0, 1])
    return MissingCurve("saturation", effect.name, share, chance) if abs(share) < _MOST_SLOPE_KEPT else None
