"""Carry out a plan. Real data and a study's replications go through the same function."""

from importlib import import_module

import numpy as np

from causal_dag.errors import DataError
from causal_dag.estimators.curves.terms import fits_curves
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.planning import Plan
from causal_dag.tables.dataset import Dataset

__all__ = ["Estimates", "fit", "fit_batch"]
_LEAST_SUM_OF_SQUARES = 1e-280


def fit(plan: Plan, dataset: Dataset, *, explain: bool) -> Estimates:
    """With ``explain``, for one replication: add the method's account, and raise the cause of a failure."""
    name = "curves.method" if fits_curves(plan) else METHODS[plan.method].module
    module = import_module(f"causal_dag.estimators.{name}")
    with np.errstate(all="ignore"):  # Overflow in one replication shows as its NaN.
        if explain:
            _require_squarable(plan, dataset)
        estimates: Estimates = module.fit(plan, dataset, explain)
    return estimates


def fit_batch(plan: Plan, dataset: Dataset) -> Estimates:
    """One estimate for each replication. Those that fail, even all of them, are NaN and stop nothing."""
    try:
        return fit(plan, dataset, explain=False)
    except DataError:
        return Estimates(*np.full((4, dataset.replications), np.nan))


def _require_squarable(plan: Plan, dataset: Dataset) -> None:
    """A column whose squares round to zero would pass for a constant, and be ignored."""
    for name in sorted(
        {plan.question.outcome, *(t.name for t in (*plan.question.treatment, *plan.controls))}
    ):
        values = dataset.columns.get(name, np.ones(1))
        if np.vecdot(values, values).max() < _LEAST_SUM_OF_SQUARES and values.any():
            raise DataError(
                f"The numbers of '{name}' are too small to square.", "State them in smaller units."
            )
