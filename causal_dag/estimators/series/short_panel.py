"""When a panel is too short for unit effects, and its fit by `numerics.short_panels` in their place."""

from collections.abc import Sequence

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.estimators.options import CLUSTERED_ERRORS
from causal_dag.estimators.regression.linear_fit import planned_errors
from causal_dag.estimators.series.per_head import PerHead
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.least_squares import LinearFit, either_fit
from causal_dag.numerics.matrix import Feature
from causal_dag.numerics.short_panels import feeds_back, without_nickell_bias
from causal_dag.numerics.variances import StandardErrors, either

# These are judgements. The bias from unit effects, in standard errors, grows as the root of units / periods.
_UNITS_A_PERIOD = 3
_FEWEST_PERIODS = 4


def with_instruments(
    design: Design,
    heads: PerHead,
    extra: Sequence[Feature],
    contrasts: Floats,
    fitted: LinearFit,
    errors: StandardErrors,
) -> tuple[LinearFit, StandardErrors, Mask]:
    """The fit and its errors, replaced in the replications where unit effects would bias them, and which."""
    chunk = heads.table
    unit = design.axes.unit
    previous = Term(design.outcome.name, 1)
    unchanged = fitted, errors, np.zeros(chunk.replications, bool)
    if unit is None or previous not in design.controls or design.plan.errors not in CLUSTERED_ERRORS:
        return unchanged
    units = int(unit[-1]) + 1
    if not _FEWEST_PERIODS <= design.rows / units < units / _UNITS_A_PERIOD:
        return unchanged
    matrix = design.matrix(chunk, extra)
    column = matrix.columns_of(matrix.features[design.controls.index(previous)]).start
    is_biased = feeds_back(matrix, column, len(design.treatment))
    if not is_biased.any():
        return unchanged
    design.plan.options.refuse_weights("The instrumented fit that this short panel needs")
    ratios = np.stack([heads.ratio(design, term.name).mean(axis=1) for term in design.treatment], axis=1)
    instrumented = without_nickell_bias(matrix, unit, contrasts * ratios[:, None], fitted)
    clustered, _ = planned_errors(design, instrumented.influence)
    return either_fit(is_biased, instrumented, fitted), either(is_biased, clustered, errors), is_biased
