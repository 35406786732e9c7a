"""Where treatment was random: the plain A/B table, and a check that the groups are indeed alike.

An arm's effect is its mean less the control's, with Welch's (1947) error and degrees of freedom. Where rows
belong to units, residuals are summed by unit, and units are counted in place of rows. Balance has a score
test: with g the sum of (x - mean x)(t - mean t) and V its sandwich variance, g' V^-1 g is chi-squared.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, stdtrit

from causal_dag.campaigns.uplift.roles import Roles
from causal_dag.numerics.arrays import Floats, Integers, Mask, sum_by
from causal_dag.numerics.variances import t_p_value
from causal_dag.tables.dataset import Dataset

# A judgement: to overrule the graph, the p-value must be one that a true experiment hardly ever gives.
_IMBALANCE_P_VALUE = 1e-4


@dataclass(frozen=True)
class AbTest:
    """A row of the A/B table."""

    arm: str
    rows: int
    mean: float
    control_rows: int
    control_mean: float
    effect: float
    std_error: float
    low: float
    high: float
    relative: float
    p_value: float


def welch_test(arm: str, data: Dataset, roles: Roles, level: float) -> AbTest:
    treated = data.columns[roles.treatment][0] == 1
    outcome = data.columns[roles.outcome][0]
    groups = outcome.compress(~treated), outcome.compress(treated)
    means = [float(group.mean()) for group in groups]
    residuals = [group - mean for group, mean in zip(groups, means, strict=True)]
    sizes = np.array([len(group) for group in groups])
    draws = sizes
    cross_product = 0.0
    if data.unit is not None:  # A unit may have rows in both groups.
        units = data.unit[~treated], data.unit[treated]
        residuals = [np.bincount(*pair, len(data.unit_labels)) for pair in zip(units, residuals, strict=True)]
        draws = np.array([len(np.unique(each)) for each in units])
        cross_product = residuals[0] @ residuals[1]
    scales = np.sqrt(draws / (draws - 1).clip(1)) / sizes
    variances = scales**2 * [each @ each for each in residuals]
    variance = max(variances.sum() - 2 * cross_product * scales.prod(), 0)
    effect = means[1] - means[0]
    std_error = float(np.sqrt(variance)) if draws.min() > 1 else np.nan
    margin = std_error
    p_value = np.nan
    if std_error > 0:
        df = variances.sum() ** 2 / (variances**2 / (draws - 1)).sum()
        margin = std_error * float(stdtrit(df, (1 + level) / 2))
        p_value = float(t_p_value(effect / std_error, df))
    return AbTest(
        arm=arm or roles.treatment,
        rows=int(sizes[1]),
        mean=means[1],
        control_rows=int(sizes[0]),
        control_mean=means[0],
        effect=effect,
        std_error=std_error,
        low=effect - margin,
        high=effect + margin,
        relative=effect / means[0] if means[0] > 0 else np.nan,
        p_value=p_value,
    )


def is_balanced(covariates: Floats, treated: Mask, cluster: Integers | None) -> bool:
    """A score test of all the covariates at once. They have shape (rows, columns)."""
    varies = np.ptp(covariates, axis=0) > 0
    if not varies.any():
        return True
    scores = (covariates - covariates.mean(axis=0)).T
    scores *= treated - treated.mean()
    if cluster is not None:
        scores = sum_by(scores, cluster, cluster.max() + 1)
    covariance = (scores @ scores.T)[np.ix_(varies, varies)]
    scale = np.sqrt(covariance.diagonal()).clip(1e-300)
    total = scores.sum(axis=1)[varies] / scale
    statistic = total @ np.linalg.pinv(covariance / np.outer(scale, scale), 1e-10, hermitian=True) @ total
    return bool(chdtrc(len(total), statistic) > _IMBALANCE_P_VALUE)
