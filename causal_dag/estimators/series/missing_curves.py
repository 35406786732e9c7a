"""Whether the table shows carry-over or saturation that the graph leaves out.

Either makes one slope a poor answer: it misses the later effect, or it blends a steep start with a flat end.
Each is one test, and counts only where the departure is large enough to matter.

- Carry-over: the first lag beyond the graph's has an effect, of either sign, or the next four together do.
- Saturation: in least squares on the level, the slope is smaller above the median of the positive amounts
  than below it. The effect may vary with time there, since a falling return would otherwise pass for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.estimators.details import MISSING_CURVES_RATE, MissingCurve
from causal_dag.estimators.regression.linear_fit import design_errors
from causal_dag.estimators.series.average_effect import Averaging
from causal_dag.estimators.series.columns import Shrunk, mixed_model
from causal_dag.estimators.series.equation import Equation, EquationFit
from causal_dag.estimators.series.modifiers import time_modifiers
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Integers, is_binary
from causal_dag.numerics.matrix import Feature
from causal_dag.numerics.mixed_model import Contrasts, fit_mixed
from causal_dag.tables.dataset import Dataset, has_predecessor

# These are judgements. benchmarks/auto_coverage.py counts the alarms, true and false.
_FURTHER_LAGS = 4
_LEAST_CARRIED = 0.13  # As a share of the counted and the later effect together.
_MOST_SLOPE_KEPT = 0.7
_FEWEST_SPARE_ROWS = 30
_SCREEN = 2.0  # No test is worth its pass over the rows where the fit at hand shows a smaller z.


@dataclass(frozen=True)
class FinishedFit:
    """A finished fit to one replication."""

    equation: Equation
    averaging: Averaging
    fitted: EquationFit
    found: Contrasts
    level: Dataset  # The table without logarithms.
    extra: Sequence[Feature]  # The controls that the equation was given, ...
    further: Sequence[Feature]  # ... and those that its residuals called for.


def missing_curves(done: FinishedFit) -> tuple[MissingCurve, ...] | None:
    """None if no test applies."""
    equation = done.equation
    design = equation.design
    plan = design.plan
    if not plan.valid or design.spare_rows < _FEWEST_SPARE_ROWS:
        return None
    has_echo = any(term.name == design.outcome.name for term in plan.graph.parents(design.outcome.name))
    has_own_lags = any(term.lag for term in plan.graph.terms(plan.options.treatment or ()))
    counts_all = plan.options.horizon is None and not has_own_lags and not has_echo
    tests = []
    for place, effect in enumerate(equation.effects):
        declared = plan.graph.declared_details(effect.name)
        values = done.level.columns[effect.name]
        may_saturate = not (
            declared.saturation or declared.no_saturation or values.min() < 0 or is_binary(values)
        )
        may_carry = equation.is_filtered and not (declared.adstock or declared.no_adstock)
        horizon = effect.terms[-1].lag
        keys = ("adstock",) * (may_carry and not horizon) + ("saturation",) * may_saturate
        if may_carry and counts_all:
            tests.append(("adstock", effect.name, _carry_over(done, place), keys, horizon))
        if may_saturate:
            tests.append(("saturation", effect.name, _saturation(done, place), keys, horizon))
    rate = MISSING_CURVES_RATE / max(len(tests), 2)
    found = [MissingCurve(kind, name, *test, keys, lag) for kind, name, test, keys, lag in tests if test]
    return tuple(each for each in found if each.p_value < rate) if tests else None


def _carry_over(done: FinishedFit, place: int) -> tuple[float, float] | None:
    """The effect over the next lags and its p-value, where it is large enough to matter."""
    equation = done.equation
    design = equation.design
    effect = equation.effects[place]
    lags = effect.terms[-1].lag + 1 + np.arange(_FURTHER_LAGS)
    next_term = Term(effect.name, int(lags[0]))
    (label,) = design.feature(done.level, next_term).names
    position = done.fitted.mixed.model.shared.names.index(label)
    if len(design.treatment) == 1 and not _hints_at_lags(done, position):
        return None
    later = _earlier_values(design, equation.scale.table, effect.name, lags[1:])
    fitted = equation.refit(done.fitted, [*done.further, later], np.ones(1, bool))
    mixed = fitted.mixed
    positions = [position, *range(mixed.shared.shape[1])[mixed.model.shared.columns_of(later)]]
    # A filtered lag's coefficient is b[k] - rho * b[k-1]. These give the first b, and the sum of them all.
    of_lags = np.zeros((1, 2, mixed.shared.shape[1]))
    of_lags[0, 0, position] = 1
    of_lags[0, 1, positions] = np.cumsum(fitted.next_rho ** np.arange(_FURTHER_LAGS))[::-1]
    found = mixed.contrasts(of_lags, np.zeros((1, mixed.own.shape[1], 2, mixed.own.shape[2])))
    errors, _ = design_errors(design, found.marginal_influence, whitened=True)
    p_values = errors.with_bias(found.shared_bias).p_value(found.value)[0]
    is_total_clear = p_values[1] < max(p_values[0], 0.05)
    size = float(found.value[0, int(is_total_clear)] * done.averaging.factors[place].mean())
    is_own = np.array([[term.name == effect.name for term in design.treatment]], float)
    counted = done.averaging.contrasts(fitted, is_own).value.item()
    return (
        (size, 2 * float(p_values.min())) if abs(size) > _LEAST_CARRIED * (abs(size) + abs(counted)) else None
    )


def _hints_at_lags(done: FinishedFit, position: int) -> bool:
    """By the first lag's own z, or the residuals' correlation with the treatment's earlier ones."""
    residuals = done.found.influence.residuals[0]
    treatment = done.found.last_free[0]
    scale = np.sqrt((residuals @ residuals) * (treatment @ treatment) / len(residuals))
    products = [residuals[lag:] @ treatment[:-lag] for lag in range(2, _FURTHER_LAGS + 1)]
    return bool(
        abs(done.fitted.mixed.z[0, position]) > _SCREEN or np.abs(products).max() > 1.25 * _SCREEN * scale
    )


def _earlier_values(design: Design, table: Dataset, name: str, lags: Integers) -> Feature:
    """Lags beyond the design's own. Where a row has no such history, the nearest that it has stands in."""
    assert table.period is not None
    is_start = ~has_predecessor(table.period, table.unit)
    rows = np.arange(table.rows)
    first = np.maximum.accumulate(rows * is_start)

    def values(span: slice) -> Floats:
        own = rows[design.positions(span)]
        return table.columns[name][:, np.maximum(own - lags[:, None], first[own])]

    return Feature([f"{name}[t-{lag}]" for lag in lags], values)


def _saturation(done: FinishedFit, place: int) -> tuple[float, float] | None:
    """The upper slope over the lower and its p-value, where a gain flattens enough to matter."""
    equation = done.equation
    design = equation.design
    table = done.level
    effect = equation.effects[place]
    curvature = effect.curvature(done.fitted.mixed, done.fitted.positions[place])
    if not (equation.scale.is_log[0] or curvature > _SCREEN**2):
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
    previous = [
        term for term in [Term(design.outcome.name, 1)] * equation.is_filtered if term not in design.controls
    ]
    free = [*design.features(table, (*design.controls, *previous)), *done.extra, *done.further]
    free += [Feature(names, partial(columns, lag=lag)) for lag in lags]
    free += design.features(table, design.treatment)
    # Units with different slopes would pass for a bend too. Theirs are as good as free.
    wide = design.values(table, design.outcome).std() / amounts.std()
    own = [
        Shrunk(
            [""] * len(lags),
            lambda span, _: wide * np.hstack([exposure(span, lag) for lag in lags]),
            range(len(lags)),
        )
    ]
    mixed = fit_mixed(mixed_model(design, table, free, None, own=own * equation.has_own_slopes))
    below = [0, *(term.name == effect.name for term in design.treatment)]
    slopes = np.zeros((1, 2, mixed.shared.shape[1]))
    slopes[..., -len(below) :] = [np.eye(len(below))[0], below]
    found = mixed.contrasts(slopes, np.zeros((1, mixed.own.shape[1], 2, mixed.own.shape[2])))
    errors, _ = design_errors(design, found.marginal_influence, whitened=equation.is_filtered)
    p_value = float(errors.p_value(found.value)[0, 0])
    share = float(1 + found.value[0, 0] / found.value[0, 1])
    return (share, p_value) if found.value[0, 1] > 0 and abs(share) < _MOST_SLOPE_KEPT else None
