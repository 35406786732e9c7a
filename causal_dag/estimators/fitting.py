"""Carry out a plan. Real data and a study's replications go through the same function."""

from importlib import import_module

import numpy as np

from causal_dag.errors import DataError
from causal_dag.estimators.curves.terms import fits_curves
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.planning import Plan, SharedFits
from causal_dag.tables.dataset import Dataset

_LEAST_SUM_OF_SQUARES = 1e-280  # The smallest float is near 1e-308, and a fit needs some room above it.


def fit(plan: Plan, dataset: Dataset, *, explain: bool, shared: SharedFits | None = None) -> Estimates:
    """With ``explain``, for one replication: add the method's summary, and raise the cause of a failure."""
    with np.errstate(all="ignore"):  # Overflow in one replication shows as its NaN.
        if explain:
            _require_squarable(plan, dataset)
        if fits_curves(plan):
            from causal_dag.estimators.curves import method

            return method.fit(plan, dataset, explain, shared)
        module = import_module(f"causal_dag.estimators.{plan.traits.module}")
        estimates: Estimates = module.fit(plan, dataset, explain)
    return estimates


def fit_batch(plan: Plan, dataset: Dataset, shared: SharedFits | None = None) -> Estimates:
    """One estimate for each replication. Those that fail, even all of them, are NaN and stop nothing."""
    try:
        return fit(plan, dataset, explain=False, shared=shared)
    except DataError:
        return Estimates.failed(dataset.replications)


def _require_squarable(plan: Plan, dataset: Dataset) -> None:
    """A column whose squares round to zero would pass for a constant, and be ignored."""
    names = {plan.question.outcome, *plan.question.treatment_names, *(term.name for term in plan.controls)}
    for name in sorted(names):
        values = dataset.columns.get(name, np.ones(1))
        if np.vecdot(values, values).max() < _LEAST_SUM_OF_SQUARES and values.any():
            raise DataError(
                f"The numbers of '{name}' are too small to square.", "State them in smaller units."
            )
