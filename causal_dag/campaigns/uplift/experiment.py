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
        treated, values = data.columns[treatment][0] == 1, data.columns[outcome][0]
        units = np.arange(data.rows) if data.unit is None else data.unit
        pulls, means, counts = [], [], []
        for members in (~treated, treated):
            means.append(float(values[members].mean()))
            counts.append(np.count_nonzero(np.bincount(units, members)))
            own = np.bincount(units, members * (values - means[-1])) / members.sum()
            pulls.append(own * np.sqrt(counts[-1] / max(counts[-1] - 1, 1)))
        error = float(np.linalg.norm(pulls[1] - pulls[0])) if min(counts) > 1 else np.nan
        variances, effect = np.square(pulls).sum(axis=1), means[1] - means[0]
        margin, p_value = error, np.nan
        if error > 0:
            df = variances.sum() ** 2 / (variances**2 / (np.array(counts) - 1)).sum()
            margin, p_value = error * float(stdtrit(df, 0.975)), 2 * float(stdtr(df, -abs(effect) / error))
        rows.append(
            {
                "arm": arm or treatment, "rows": int(treated.sum()), "mean": means[1],
                "control_rows": int((~treated).sum()), "control_mean": means[0],
                "effect": effect, "std_error": error, "low": effect - margin, "high": effect + margin,
                "relative": effect / means[0] if means[0] > 0 else np.nan, "p_value": p_value,
            }
        )  # fmt: skip
    return rows


def is_balanced(covariates: Floats, treated: Mask, cluster: Integers | None) -> bool:
    """A score test of all the covariates at once."""
    pulls = (covariates - covariates.mean(axis=0)).T * (treated - treated.mean())
    if cluster is not None:
        pulls = sum_by(pulls, cluster, cluster.max() + 1)
    gram, total = pulls @ pulls.T, pulls.sum(axis=1)
    varies = np.ptp(covariates, axis=0) > 0
    scale = np.sqrt(gram.diagonal()[varies]).clip(1e-300)
    total, gram = total[varies] / scale, gram[np.ix_(varies, varies)] / np.outer(scale, scale)
    statistic = total @ np.linalg.pinv(gram, 1e-10, hermitian=True) @ total
    return not varies.any() or bool(chdtrc(len(total), statistic) > _BEYOND_CHANCE)
