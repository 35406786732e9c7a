"""The errors of `auto`'s average effect, which has three sources.

- The noise, by a sandwich, so that the interval holds where the model of the noise does not. Brief flights
  leave too few residuals for one, and get the model's own errors.
- The bias that the priors expect from shrinking (Wahba 1983; Nychka 1988).
- The draw of the rows, where the effect varies with the controls or with the treatment's level.

Errors that are clustered by unit take the units as a sample. So their residuals keep what each unit has of
its own, and need no allowance for the shrinking of that.
"""

from dataclasses import replace

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.estimators.options import CLUSTERED_ERRORS
from causal_dag.estimators.regression.default_errors import default_errors
from causal_dag.estimators.regression.linear_fit import design_errors, planned_errors
from causal_dag.estimators.series.equation import Equation
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.matrix import Matrix
from causal_dag.numerics.mixed_model import Contrasts
from causal_dag.numerics.variances import (
    StandardErrors,
    allow_for_few_rows,
    cosine_errors,
    either,
    either_axis,
    standard_errors,
)

_MOST_LEVERAGE = 0.5  # A judgement: in a short panel, the count overstates it.


def effect_errors(
    equation: Equation, found: Contrasts, plain: Matrix, deviations: Floats, doubt: Floats
) -> tuple[StandardErrors, str]:
    """The errors, and the kind that the first replication got.

    ``plain`` has the controls and the treatment, ``deviations`` are the rows' effects about their average,
    and ``doubt`` is any further variance.
    """
    design = equation.design
    axes = design.axes
    if design.errors in CLUSTERED_ERRORS:
        errors, kind = _of_panel(design, found, equation.is_filtered)
    else:
        if equation.is_filtered:
            errors, kind = design_errors(design, found.influence, whitened=True)
        else:  # The persistence is then all in the residuals, as it is for a named method.
            errors, kind = default_errors(design, found.influence, plain)
        if axes.unit is None and not design.errors_are_chosen:
            errors = allow_for_few_rows(errors, found.influence)
        errors = errors.with_bias(found.own_bias)
    of_rows = Influence.of_mean(deviations, np.full(len(deviations), design.rows - 1.0))
    drawn = planned_errors(design, of_rows)[0].std_error
    are_brief = np.all([effect.flights.are_brief for effect in equation.effects], axis=0)
    if are_brief.any() and equation.is_filtered and not design.errors_are_chosen:
        classical = standard_errors("classical", found.influence, axes).with_bias(found.own_bias)
        errors = either(are_brief, classical, errors)
        kind = "classical" if are_brief[0] else kind
    return errors.with_bias(found.shared_bias + np.nan_to_num(drawn**2) + doubt), kind


def _of_panel(design: Design, found: Contrasts, is_filtered: bool) -> tuple[StandardErrors, str]:
    axes = design.axes
    by_unit, kind = planned_errors(design, found.marginal_influence)
    if design.errors_are_chosen or axes.period is None or axes.unit is None:
        return by_unit, kind
    influence = found.influence
    if not design.period_effects:
        # A period's total has the leverage of one series: of all that units share, and one unit's own.
        units = axes.unit[-1] + 1
        used = (
            design.rows - units - found.marginal_df + 1 + (found.marginal_df - influence.residual_df) / units
        )
        leverage = np.minimum(used * units / design.rows, _MOST_LEVERAGE)[:, None]
        influence = replace(influence, leverage=np.maximum(influence.leverage, leverage))
    by_period = cosine_errors(influence, axes, is_filtered).with_bias(found.own_bias)
    errors, uses_periods = either_axis(by_unit, by_period, influence, axes)
    return errors, "ewc" if uses_periods[0] else kind
