"""Average effects from GLMs of the outcome, with how each row moves them (the delta method).

For the effect among the treated, their own outcomes stand in for the prediction with the treatment on.
"""

from collections.abc import Sequence

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.estimators.groups.outcome_models import fit_families, predict
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.weighting.variance import Effect, leverage_starts, target_shares
from causal_dag.numerics.arrays import Floats, Integers, Mask


def effect_of_two_models(
    groups: Groups, families: Integers, basis: Floats, kept: Mask, errors: str
) -> Effect:
    """One model for each group. NaN where a group has no row to spare."""
    outcome = groups.outcome
    shares = target_shares(groups, kept)
    starts = leverage_starts(groups, errors)
    is_att = groups.plan.estimand == "att"
    pull, residuals, leverage = np.zeros((3, *outcome.shape))
    effects = outcome * is_att
    parameters = np.full(len(outcome), float(is_att))
    for sign, arm in [(-1, kept & ~groups.treated), (1, kept & groups.treated)][: 2 - is_att]:
        fit = fit_families(families, basis, outcome, arm)
        own = fit.pull(basis, np.matvec(basis, np.where(shares > 0, sign * shares * fit.slope, 0)))
        pull += own
        np.copyto(residuals, outcome - fit.mean, where=arm)
        if errors != "hc1":
            np.copyto(leverage, fit.leverage(basis, own, starts), where=arm)
        effects += np.where(shares > 0, sign * fit.mean, 0)
        effects[arm.sum(axis=1) <= fit.rank] = np.nan
        parameters += fit.rank
    return Effect(np.vecdot(shares, effects), pull, residuals, leverage, shares, effects, parameters)


def with_treatment(groups: Groups, basis: Floats, varying: Sequence[int]) -> Floats:
    """The basis, then the treatment times its ``varying`` columns. The first of those is the intercept."""
    count, width, rows = basis.shape
    job = f"A model of the outcome with {width + len(varying):,} columns"
    require_memory(8 * count * rows * (2 * width + len(varying)), job, "Use fewer controls.")
    columns = np.empty((count, width + len(varying), rows))
    columns[:, :width] = basis
    for place, source in enumerate(varying, width):
        np.multiply(basis[:, source], groups.treated, out=columns[:, place])
    return columns


def effect_of_one_model(
    groups: Groups,
    families: Integers,
    columns: Floats,
    varying: Sequence[int],
    weights: Floats | Mask,
    errors: str,
    ridge: Floats | float = 0.0,
) -> Effect:
    """``columns`` are those of `with_treatment`. A row with no weight is not of the target either."""
    outcome = groups.outcome
    shares = target_shares(groups, weights > 0)
    width = columns.shape[1] - len(varying)
    fit = fit_families(families, columns, outcome, weights, ridge)
    basis = columns[:, :width]
    both = np.repeat(fit.coefficients[:, None, :width], 2, axis=1)
    both[:, 1, varying] += fit.coefficients[:, width:]
    means, slopes = predict(families, np.where(shares[:, None] > 0, both @ basis, 0))
    if groups.plan.estimand == "att":
        means[:, 1] = outcome
        slopes[:, 1] = 0
    off, on = ((slopes * shares[:, None]) @ basis.mT).transpose(1, 0, 2)
    pull = fit.pull(columns, np.hstack([on - off, on[:, varying]]))
    leverage = fit.leverage(columns, pull, leverage_starts(groups, errors))
    effects = means[:, 1] - means[:, 0]
    residuals = np.where(weights > 0, outcome - fit.mean, 0)
    parameters = fit.leverage(columns).sum(axis=1) if groups.cluster is not None else leverage.sum(axis=1)
    return Effect(np.vecdot(shares, effects), pull, residuals, leverage, shares, effects, parameters.round(6))
