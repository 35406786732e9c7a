"""Average effects from GLMs of the outcome, with each row's influence on them by the delta method.

The effect is the mean, over the target population, of the prediction with the treatment on less that with it
off. For the effect among the treated, their own outcomes stand in for the first, unless some are
censored. A basis has shape (replications, columns, rows), and begins with the intercept.
"""

from collections.abc import Sequence

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.weighting.inference import Linearization, row_leverage
from causal_dag.learning.outcome import Families, fit_families, predict_families
from causal_dag.numerics.arrays import Floats, Mask, is_binary


def asked_family(groups: Groups) -> str | None:
    """The family that the user named, if any. It is an error if the outcome does not suit it."""
    family = groups.plan.options.family
    if family == "logistic" and not is_binary(groups.outcome):
        needs = "0s and 1s"
    elif family == "poisson" and not (groups.outcome >= 0).all():
        needs = "0 or more"
    else:
        return family
    raise DataError(
        f"{flag('family', family)} needs an outcome of {needs}, and '{groups.plan.question.outcome}' is not.",
        f"Leave out {flag('family')}.",
    )


def target_shares(groups: Groups, kept: Mask) -> Floats:
    target = groups.weighted(kept & groups.sample.target)
    return np.asarray(target / target.sum(axis=1, keepdims=True))


def effect_of_two_models(
    groups: Groups, families: Families, basis: Floats, kept: Mask, errors: str, offset: Floats | float = 0.0
) -> Linearization:
    """One model for each group. NaN where a group has no row to spare.

    The influence is that on the effect, less the sum of ``offset`` times each row's own fitted outcome.
    """
    outcome = groups.outcome
    shares = target_shares(groups, kept)
    influence, residuals, leverage = np.zeros((3, *outcome.shape))
    arms = [(-1, kept & ~groups.treated)]
    if groups.uses_own_outcomes:
        effects = outcome.copy()
        parameters = np.ones(len(outcome))
    else:
        arms.append((1, kept & groups.treated))
        effects = np.zeros(outcome.shape)
        parameters = np.zeros(len(outcome))
    for sign, group in arms:
        arm = group & groups.observed
        fit = fit_families(families, basis, outcome, groups.outcome_weights(arm))
        uses = sign * shares - offset * arm
        own = fit.sensitivity(basis, np.matvec(basis, np.where(uses != 0, uses * fit.variance, 0)))
        influence += own
        np.copyto(residuals, outcome - fit.mean, where=arm)
        if errors != "hc1":
            np.copyto(leverage, row_leverage(groups, errors, fit, basis, own), where=arm)
        effects += np.where(shares > 0, sign * fit.mean, 0)
        effects[arm.sum(axis=1) <= fit.rank] = np.nan
        parameters += fit.rank
    return Linearization(
        value=np.vecdot(shares, effects),
        influence=influence,
        residuals=residuals,
        leverage=leverage,
        shares=shares,
        effects=effects,
        parameters=parameters,
    )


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
    families: Families,
    columns: Floats,
    varying: Sequence[int],
    kept: Mask,
    weights: Floats | Mask,
    errors: str,
    ridge: Floats | float = 0.0,
) -> Linearization:
    """``columns`` are those of `with_treatment`. The fit has ``weights``; the average is over ``kept``."""
    outcome = groups.outcome
    shares = target_shares(groups, kept)
    width = columns.shape[1] - len(varying)
    fit = fit_families(families, columns, outcome, weights, ridge)
    basis = columns[:, :width]
    off_and_on = np.repeat(fit.coefficients[:, None, :width], 2, axis=1)
    off_and_on[:, 1, varying] += fit.coefficients[:, width:]
    means, slopes = predict_families(families, np.where(shares[:, None] > 0, off_and_on @ basis, 0))
    if groups.uses_own_outcomes:
        means[:, 1] = outcome
        slopes[:, 1] = 0
    off, on = ((slopes * shares[:, None]) @ basis.mT).transpose(1, 0, 2)
    influence = fit.sensitivity(columns, np.hstack([on - off, on[:, varying]]))
    leverage = row_leverage(groups, errors, fit, columns, influence)
    by_row = leverage if groups.cluster is None else fit.information(columns).leverage
    effects = means[:, 1] - means[:, 0]
    return Linearization(
        value=np.vecdot(shares, effects),
        influence=influence,
        residuals=np.where(weights > 0, outcome - fit.mean, 0),
        leverage=leverage,
        shares=shares,
        effects=effects,
        parameters=by_row.sum(axis=1).round(6),
    )
