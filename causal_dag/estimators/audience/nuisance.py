"""The two working models: who is treated, and what each row's outcome would be in each group."""

import numpy as np
from scipy.special import expit

from causal_dag.estimators.audience.groups import Groups
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.glm import FAMILIES, fit_glm


def propensity(groups: Groups) -> Floats:
    """Each row's chance of treatment, of shape (replications, rows). NaN where the fit failed."""
    columns = groups.columns - groups.columns.mean(axis=2, keepdims=True)
    model = fit_glm(FAMILIES["logistic"], columns, groups.treated.astype(float), np.zeros(1, np.int64))
    return np.where(model.converged[:, None], expit(model.index), np.nan)
