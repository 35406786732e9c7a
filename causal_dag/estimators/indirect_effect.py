"""The indirect effect by the difference method: the total effect less the direct one.

Both come from the same rows, so the variance of the difference is taken from the difference of their
influence functions, row by row, with the kind of standard error that the two fits used.
"""

from dataclasses import replace

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import IntervalEstimate, interval_estimate
from causal_dag.estimators.result import Estimate
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.combining import difference
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.variances import standard_errors


def indirect_effect(total: Estimate, direct: Estimate) -> IntervalEstimate:
    """``total`` and ``direct`` are fits to one dataset."""
    assert total.fit_summary.influence and direct.fit_summary.influence
    design = max(total.fit_summary.influence[0], direct.fit_summary.influence[0], key=lambda each: each.rows)
    # Of the kinds of error, ewc assumes the least.
    kind = "ewc" if _kind_of_errors(direct) == "ewc" else _kind_of_errors(total)
    with np.errstate(all="ignore"):
        influence = difference(_on_rows(total, design), _on_rows(direct, design), kind)
        errors = standard_errors(kind, influence, design.axes)
    return interval_estimate(total.value - direct.value, errors, total.level)


def _kind_of_errors(fit: Estimate) -> str:
    """A fit with curves has a posterior, and its linear part has the plan's errors."""
    return fit.plan.errors if fit.response else str(fit.fit_summary.errors)


def _on_rows(fit: Estimate, wider: Design) -> Influence:
    """The fit's influence on a design that may have more rows, since it needs fewer lags."""
    assert fit.fit_summary.influence
    design, influence = fit.fit_summary.influence
    influence = replace(influence, weights=influence.weights[:, :1])
    # Splines and curves state a larger error than their linear part has, which lends only its correlation.
    linear = float(standard_errors(_kind_of_errors(fit), influence, design.axes).std_error[0, 0])
    scale = fit.std_error / linear if linear else 1.0

    def padded(values: Floats) -> Floats:
        whole = np.zeros((*values.shape[:-1], design.dataset.rows))
        whole[..., design.positions(slice(0, design.rows))] = values
        return whole[..., wider.positions(slice(0, wider.rows))]

    return Influence(
        weights=padded(influence.weights * scale),
        residuals=padded(influence.residuals),
        leverage=padded(influence.leverage),
        residual_df=influence.residual_df,
    )
