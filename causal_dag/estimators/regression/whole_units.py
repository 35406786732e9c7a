"""`auto` where whole units are treated, with an amount or over time: least squares between the units.

The default's mixed model gives each unit its own level, which would absorb such a treatment. Two plain groups
of units need nothing of this, since the doubly robust fit takes units only as clusters.
"""

from dataclasses import replace

from causal_dag.estimators.design import compares_units
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups.sample import unit_controls
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression import ols
from causal_dag.estimators.series.auto import refuse_options_of_groups
from causal_dag.tables.dataset import Dataset


def applies(plan: Plan, dataset: Dataset) -> bool:
    has_two_groups = plan.is_binary and dataset.period is None and not unit_controls(plan, dataset)
    return not has_two_groups and compares_units(plan, dataset)


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    refuse_options_of_groups(plan, "whole units are treated")
    if plan.options.lags is None:  # Last period's treatment is this period's.
        plan = replace(plan, added_lags=())
    return ols.fit(plan, dataset, explain)
