"""The same regression as a statsmodels result, for its summaries, tests and plots."""

from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.estimators.design import Design
from causal_dag.estimators.options import CLUSTERED_ERRORS, SERIAL_ERRORS
from causal_dag.numerics.least_squares import LinearFit
from causal_dag.numerics.matrix import Matrix
from causal_dag.numerics.variances import newey_west_lag

if TYPE_CHECKING:
    import pandas as pd


def ols_results(design: Design, matrix: Matrix, fitted: LinearFit, errors: str) -> Any:
    import pandas as pd
    from statsmodels.regression.linear_model import OLS

    outcome, regressors = _frames(design, matrix, fitted)
    if fitted.penalty is not None:  # A ridge is least squares with one more row for each penalised column.
        penalty = fitted.penalty[0, fitted.own_share[0] > 0]
        ridge = np.diag(np.sqrt(np.pad(penalty, (regressors.shape[1] - len(penalty), 0))))
        rows = pd.DataFrame(ridge[ridge.any(axis=1)], columns=regressors.columns)
        regressors = pd.concat([regressors, rows], ignore_index=True)
        outcome = outcome.reindex(regressors.index, fill_value=0.0)
        errors = "classical"
    # The default pseudo-inverse drops small columns that stand beside very large ones.
    return OLS(outcome, regressors).fit(method="qr", use_t=True, **_covariance(design, errors))


def glm_results(design: Design, matrix: Matrix, fitted: LinearFit, errors: str, is_logistic: bool) -> Any:
    from statsmodels.genmod.families import Binomial, Poisson
    from statsmodels.genmod.generalized_linear_model import GLM

    model = GLM(*_frames(design, matrix, fitted), Binomial() if is_logistic else Poisson())
    return model.fit(tol=1e-12, **_covariance(design, errors))


def _frames(design: Design, matrix: Matrix, fitted: LinearFit) -> "tuple[pd.Series, pd.DataFrame]":
    """The outcome, and the regressors that the fit kept. Absorbed effects become indicator columns."""
    import pandas as pd

    require_memory(
        32 * design.rows * (matrix.width + design.effects.count),
        "With a column for each absorbed effect, statsmodels",
        "Use fewer units.",
    )
    data = design.dataset
    frame = pd.DataFrame(matrix.raw()[0].T, columns=matrix.names)
    intercepts = [pd.DataFrame({"const": np.ones(design.rows)})]
    if data.unit is not None and design.unit_effects:
        codes = data.unit[design.positions(slice(0, design.rows))]
        labels = np.array(data.unit_labels)[codes] if data.unit_labels else codes
        intercepts.append(pd.get_dummies(labels, prefix="unit", drop_first=True, dtype=float))
    if design.axes.period is not None and design.period_effects:
        intercepts.append(pd.get_dummies(design.axes.period, prefix="period", drop_first=True, dtype=float))
    kept = np.flatnonzero(fitted.own_share[0] > 0)
    return frame.iloc[:, -1], pd.concat([*intercepts, frame.iloc[:, kept]], axis=1)


def _covariance(design: Design, errors: str) -> dict[str, Any]:
    """Statsmodels has neither ewc nor cr2, and gets the nearest that it has."""
    unit = design.axes.unit
    period = design.axes.period
    if errors in CLUSTERED_ERRORS:
        return {"cov_type": "cluster", "cov_kwds": {"groups": unit}}
    if errors in SERIAL_ERRORS:
        settings = {"maxlags": newey_west_lag(len(np.unique(np.asarray(period)))), "use_correction": False}
        if unit is None:
            return {"cov_type": "HAC", "cov_kwds": settings}
        return {"cov_type": "hac-panel", "cov_kwds": {**settings, "groups": unit}}
    return {"cov_type": "nonrobust" if errors == "classical" else errors.upper()}
