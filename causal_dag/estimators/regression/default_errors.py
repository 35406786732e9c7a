"""Default errors for the named methods, which add no lags of their own.

They are the design's. Where those are cosine errors, they are widened by the larger of the two allowances in
`numerics.persistence`. Where they are HC3 and a control's labels are small blocks, they are HC2.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causal_dag.estimators.design import FEWEST_BLOCKS, LARGEST_BLOCK, Design
from causal_dag.estimators.regression.linear_fit import design_errors
from causal_dag.learning.balance import effective_size
from causal_dag.numerics.arrays import Floats, Mask, reciprocal, sum_by
from causal_dag.numerics.least_squares import Influence, whiten
from causal_dag.numerics.matrix import Matrix
from causal_dag.numerics.persistence import errors_among_cosines, persistence_factor, unit_components
from causal_dag.numerics.variances import (
    Axes,
    StandardErrors,
    may_persist,
    panel_errors,
    period_ranks,
    standard_errors,
)

# The second allowance holds every unit's periods, and every pair of units. A log of users has too many.
_MOST_CELLS_FOR_A_ROW = 20


def default_errors(
    design: Design, influence: Influence, matrix: Matrix, sources: Sequence[Influence] = ()
) -> tuple[StandardErrors, str]:
    """The errors, and the kind that the first replication got.

    ``matrix`` has the regressors of the fit. ``sources`` are the terms of an influence that is a sum.
    """
    if not design.errors_are_chosen and design.errors == "hc3" and _has_small_blocks(design):
        errors = standard_errors("hc2", influence, design.axes)
        # Satterthwaite's degrees of freedom are the fewer where a few treated rows carry the estimate.
        return replace(errors, df=np.minimum(errors.df, effective_size(influence.weights**2))), "hc2"
    if design.errors_are_chosen or design.axes.period is None:
        return design_errors(design, influence)
    errors, uses_cosines, factor = errors_in_time(design.axes, influence, matrix, sources)
    return errors.widened(factor), "ewc" if uses_cosines[0] else "cr2"


def _has_small_blocks(design: Design) -> bool:
    """A block's own intercept takes exactly the share h of its noise, which HC3 puts back twice.

    For matched pairs, that doubles the variance, and HC2 gives the paired t interval.
    """
    levels = design.dataset.levels
    categories = (term.name for term in design.controls if design.graph.details(term.name).type != "set")
    blocks = max((len(levels.get(name, ())) for name in categories), default=0)
    return blocks >= max(design.rows / LARGEST_BLOCK, FEWEST_BLOCKS)


def errors_in_time(
    axes: Axes, influence: Influence, matrix: Matrix, sources: Sequence[Influence] = ()
) -> tuple[StandardErrors, Mask, Floats]:
    """The plain errors, the replications in which they are cosine errors, and the factor that widens them."""
    assert axes.period is not None
    if axes.unit is None:
        errors = standard_errors("ewc", influence, axes)
        uses_cosines = np.ones(matrix.replications, bool)
    else:
        errors, uses_cosines = panel_errors(influence, axes)
    factor = np.ones_like(errors.std_error)
    if not uses_cosines.any():
        return errors, uses_cosines, factor
    chosen = slice(None) if uses_cosines.all() else uses_cosines
    scores = influence.weights[chosen] * influence.residuals[chosen, None]
    units = 1
    if axes.unit is not None:
        ranks = period_ranks(axes.period)
        scores = sum_by(scores, ranks, int(ranks.max()) + 1)
        units = int(axes.unit[-1]) + 1
    factor[chosen] = persistence_factor(scores)
    if units * (units + scores.shape[-1]) > _MOST_CELLS_FOR_A_ROW * matrix.rows:
        return errors, uses_cosines, factor
    sources = sources or [influence]
    is_slow = uses_cosines & np.any([may_persist(_by_unit(each.residuals, axes)) for each in sources], axis=0)
    if is_slow.any():
        needed = _among_cosines(axes, sources, matrix, is_slow).margin()
        margin = errors.margin()[is_slow]
        factor[is_slow] = np.fmax(factor[is_slow], needed * reciprocal(margin, margin > 0))
    return errors, uses_cosines, factor


def _among_cosines(axes: Axes, sources: Sequence[Influence], matrix: Matrix, chosen: Mask) -> StandardErrors:
    weights = [_by_unit(each.weights[chosen], axes) for each in sources]
    residuals = [_by_unit(each.residuals[chosen, None], axes) for each in sources]
    columns = matrix.whole()[chosen]
    regressors = columns[:, :-1]
    whitener, _ = whiten((regressors @ columns.mT)[..., :-1], matrix.noise[chosen, :-1])
    # A cosine's leverage is that of the mix of units which the estimate takes of it.
    mix = unit_components(weights[0])
    length = np.linalg.norm(mix, axis=2, keepdims=True)
    slow = unit_components(_by_unit(regressors, axes))
    mixed = np.einsum("reuc,rkuc->rekc", mix * reciprocal(length, length > 0), slow)
    leverage = ((whitener[:, None] @ mixed) ** 2).sum(axis=2)
    return errors_among_cosines(np.concatenate(weights, axis=2), np.concatenate(residuals, axis=2), leverage)


def _by_unit(values: Floats, axes: Axes) -> Floats:
    """The last axis, of rows, as units by periods. A period that a unit lacks is zero."""
    if axes.unit is None or axes.period is None:
        return values[..., None, :]
    ranks = period_ranks(axes.period)
    shape = (*values.shape[:-1], axes.unit[-1] + 1, ranks.max() + 1)
    if shape[-2] * shape[-1] == len(ranks):
        return values.reshape(shape)
    grid = np.zeros(shape)
    grid[..., axes.unit, ranks] = values
    return grid
