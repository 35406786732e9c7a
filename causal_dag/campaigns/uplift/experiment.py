"""Where treatment was random: the plain A/B table, and a check that the groups are indeed alike."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import chdtrc, stdtr, stdtrit

from causal_dag.numerics.arrays import Floats, Integers, Mask, sum_by
from causal_dag.tables.dataset import Dataset

_BEYOND_CHANCE = 1e-4


def ab_rows(arms: Mapping[str, Dataset], treatment: str, outcome: str) -> list[dict[str, Any]]:
    """Each arm's mean less the control's, with Welch's error, which counts units where there are any."""
    rows = []
    for arm, data in arms.items():
        treated = data.columns[treatment][0] == 1
        values = data.columns[outcome][0]
        groups = values.compress(~treated), values.compress(treated)
        means = [float(group.mean()) for group in groups]
        pulls = [group - mean for group, mean in zip(groups, means, strict=True)]
        counts = np.array([len(group) for group in groups])
        shared = 0.0
        sizes = counts
        if data.unit is not None:  # A unit may have rows in both groups.
            units = data.unit[~treated], data.unit[treated]
            pulls = [np.bincount(*pair, len(data.unit_labels)) for pair in zip(units, pulls, strict=True)]
            counts = np.array([len(np.unique(each)) for each in units])
            shared = pulls[0] @ pulls[1]
        scales = np.sqrt(counts / (counts - 1).clip(1)) / sizes
        variances = scales**2 * [each @ each for each in pulls]
        effect = means[1] - means[0]
        variance = max(variances.sum() - 2 * shared * scales.prod(), 0)
        error = float(np.sqrt(variance)) if counts.min() > 1 else np.nan
        margin = error
        p_value = np.nan
        if error > 0:
            df = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
            margin = error * float(stdtrit(df, 0.975))
            p_value = 2 * float(stdtr(df, -abs(effect) / error))
        rows.append(
            {
                "arm": arm or treatment,
                "rows": int(treated.sum()),
                "mean": means[1],
                "control_rows": int((~treated).sum()),
                "control_mean": means[0],
                "effect": effect,
                "std_error": error,
                "low": effect - margin,
                "high": effect + margin,
                "relative": effect / means[0] if means[0] > 0 else np.nan,
                "p_value": p_value,
            }
        )
    return rows


def is_balanced(covariates: Floats, treated: Mask, cluster: Integers | None) -> bool:
    """A score test of all the covariates at once."""
    pulls = (covariates - covariates.mean(axis=0)).T * (treated - treated.mean())
    if cluster is not None:
        pulls = sum_by(pulls, cluster, cluster.max() + 1)
    gram = pulls @ pulls.T
    total = pulls.sum(axis=1)
    varies = np.ptp(covariates, axis=0) > 0
    scale = np.sqrt(gram.diagonal()[varies]).clip(1e-300)
    total = total[varies] / scale
    gram = gram[np.ix_(varies, varies)] / np.outer(scale, scale)
    statistic = total @ np.linalg.pinv(gram, 1e-10, hermitian=True) @ total
    return not varies.any() or bool(chdtrc(len(total), statistic) > _BEYOND_CHANCE)
