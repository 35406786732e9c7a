"""The same regression as a statsmodels result, for its summaries, tests and plots."""

from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.estimators.design import Design
from causal_dag.estimators.options import CLUSTERED_ERRORS, SERIAL_ERRORS
from causal_dag.estimators.row_weights import row_weights
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import LinearFit
from causal_dag.numerics.matrix import Matrix
from causal_dag.numerics.mixed_model import Contrasts, MixedFit
from causal_dag.numerics.variances import newey_west_lag

if TYPE_CHECKING:
    import pandas as pd


def ols_results(design: Design, matrix: Matrix, fitted: LinearFit, errors: str) -> Any:
    import pandas as pd
    from statsmodels.regression.linear_model import OLS, WLS

    outcome, regressors = _frames(design, matrix, fitted)
    if fitted.penalty is not None:  # A ridge is least squares with one more row for each penalised column.
        penalty = fitted.penalty[0, fitted.own_share[0] > 0]
        ridge = np.diag(np.sqrt(np.pad(penalty, (regressors.shape[1] - len(penalty), 0))))
        rows = pd.DataFrame(ridge[ridge.any(axis=1)], columns=regressors.columns)
        regressors = pd.concat([regressors, rows], ignore_index=True)
        outcome = outcome.reindex(regressors.index, fill_value=0.0)
        errors = "classical"
    weights = row_weights(design, design.dataset)
    model = OLS(outcome, regressors) if weights is None else WLS(outcome, regressors, weights[0])
    # The default pseudo-inverse drops small columns that stand beside very large ones.
    return model.fit(method="qr", use_t=True, **_covariance(design, errors))


def mixed_results(
    design: Design, fitted: MixedFit, of_shared: Floats, of_own: Floats, found: Contrasts
) -> Any:
    """A mixed model as least squares, with one more row for each shrunk coefficient.

    ``of_shared`` and ``of_own`` weight the coefficients to give the average effect of each of the treatment's
    terms. The columns are restated so that those averages are coefficients, and add up to ``found``'s value.
    """
    import pandas as pd
    from scipy.linalg import qr
    from statsmodels.regression.linear_model import OLS

    data = design.dataset
    model = fitted.model
    units, _, width = of_own.shape
    count = model.shared.width - 1 + units * width
    require_memory(
        48 * (design.rows + count) * count, "With columns for each unit, statsmodels", "Use fewer units."
    )
    shared, own = (
        np.concatenate(parts, axis=2)[0].T for parts in list(zip(*model.blocks(), strict=True))[1:]
    )
    by_unit = np.zeros((design.rows, units, width))
    by_unit[np.arange(design.rows), model.unit] = own
    ridge = np.concatenate([fitted.shared_ridge[0], np.tile(fitted.own_ridge[0], units)])
    columns = np.block(
        [[shared[:, :-1], by_unit.reshape(design.rows, -1)], [np.diag(np.sqrt(ridge))[ridge > 0]]]
    )
    # The residuals may have had a scoring step, and the average of a switch is not linear in the slopes.
    coefficients = np.concatenate([fitted.shared[0], fitted.own[0].ravel()])
    outcome = np.pad(
        columns[: design.rows] @ coefficients + found.influence.residuals[0], (0, len(columns) - design.rows)
    )
    averages = np.concatenate([of_shared, of_own.swapaxes(0, 1).reshape(len(of_shared), -1)], axis=1)
    is_kept = np.concatenate([fitted.covariance[0].diagonal() > 0, np.ones(units * width, bool)])
    columns = columns[:, is_kept]
    averages = averages[:, is_kept]
    linear = averages.sum(axis=0) @ np.linalg.lstsq(columns, outcome)[0]
    averages *= found.value[0, 0] / linear if linear and found.value[0, 0] else 1

    suffixes = [f"[unit {unit + 1}]" if units > 1 else "" for unit in range(units)]
    names = np.array(
        [*model.shared.names[:-1], *(name + each for each in suffixes for name in model.own.names)]
    )
    lengths = np.linalg.norm(columns, axis=0)
    order = qr(averages / lengths, pivoting=True, mode="r")[1]
    pivots = order[: len(averages)]
    others = np.sort(order[len(averages) :])
    treatment = columns[:, pivots] @ np.linalg.inv(averages[:, pivots])
    regressors = pd.DataFrame(
        np.hstack([columns[:, others] - treatment @ averages[:, others], treatment]),
        columns=[*names[is_kept][others], *design.stack(data, design.features(data, design.treatment)).names],
    )
    return OLS(pd.Series(outcome, name=design.outcome.name), regressors).fit(method="qr", use_t=True)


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
