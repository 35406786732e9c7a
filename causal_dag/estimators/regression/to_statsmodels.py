"""The same regression as a statsmodels result, for its summaries, tests and plots."""

from typing import Any

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from causal_dag.core.limits import require_memory
from causal_dag.estimators.design import Design
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.matrix import Matrix
from causal_dag.numerics.variances import newey_west_lag


def ols_results(
    design: Design, matrix: Matrix, kept: Mask, errors: str, penalty: Floats | None = None
) -> Any:
    """``kept`` marks the regressors of the first replication. Absorbed effects become indicator columns."""
    require_memory(
        32 * design.rows * (matrix.width + design.effects.count),
        "With a column for each absorbed effect, statsmodels",
        "Use fewer units.",
    )
    names = [name for feature in matrix.features for name in feature.names]
    frame = pd.DataFrame(matrix.raw()[0].T, columns=names)
    unit = design.axes.unit
    period = design.axes.period
    intercepts = [pd.DataFrame({"const": np.ones(design.rows)})]
    if unit is not None and design.dataset.unit is not None:
        codes = design.dataset.unit[design.positions(slice(0, design.rows))]
        labels = np.array(design.dataset.unit_labels)[codes] if design.dataset.unit_labels else codes
        intercepts.append(pd.get_dummies(labels, prefix="unit", drop_first=True, dtype=float))
    if period is not None and design.plan.options.period_effects:
        intercepts.append(pd.get_dummies(period, prefix="period", drop_first=True, dtype=float))
    regressors = pd.concat([*intercepts, frame.iloc[:, np.flatnonzero(kept)]], axis=1)
    outcome = frame.iloc[:, -1]
    if penalty is not None:  # A ridge is least squares with one more row for each penalised column.
        ridge = np.diag(np.sqrt(np.pad(penalty[0, kept], (regressors.shape[1] - kept.sum(), 0))))
        rows = pd.DataFrame(ridge[ridge.any(axis=1)], columns=regressors.columns)
        regressors = pd.concat([regressors, rows], ignore_index=True)
        outcome = outcome.reindex(regressors.index, fill_value=0.0)
        errors = "classical"
    # The default pseudo-inverse drops small columns that stand beside very large ones.
    return OLS(outcome, regressors).fit(method="qr", use_t=True, **_covariance(design, errors))


def _covariance(design: Design, errors: str) -> dict[str, Any]:
    """Statsmodels has neither ewc nor cr2, and gets the nearest that it has."""
    unit = design.axes.unit
    period = design.axes.period
    if errors in ("cluster", "cr2"):
        return {"cov_type": "cluster", "cov_kwds": {"groups": unit}}
    if errors in ("newey-west", "ewc"):
        settings = {"maxlags": newey_west_lag(len(np.unique(np.asarray(period)))), "use_correction": False}
        if unit is None:
            return {"cov_type": "HAC", "cov_kwds": settings}
        return {"cov_type": "hac-panel", "cov_kwds": {**settings, "groups": unit}}
    return {"cov_type": "nonrobust" if errors == "classical" else errors.upper()}
