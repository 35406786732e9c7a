"""The linear front door: the treatment's effect on each mediator, times that mediator's on the outcome.

By the omitted-variable formula, that sum of products is exactly what the treatment's coefficient loses when
the mediators join the regression. So two fits serve for any number of mediators, categories included.
"""

from dataclasses import replace

import numpy as np

from causal_dag.display.report import Table
from causal_dag.display.words import listing
from causal_dag.errors import DataError
from causal_dag.estimators.estimates import Account, Estimates, by_chunks
from causal_dag.estimators.linear import conclude, fixed_treatment, spread_of
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.routes_design import RouteDesign
from causal_dag.graph.notation import format_terms
from causal_dag.numerics.combining import difference
from causal_dag.numerics.least_squares import least_squares
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    design = RouteDesign(plan, dataset)
    return by_chunks(dataset, lambda chunk: _fit_chunk(design, chunk, explain))


def _fit_chunk(design: RouteDesign, chunk: Dataset, explain: bool) -> Estimates:
    plan, matrix = design.plan, design.stage(chunk, *design.treatment, design.outcome)
    without, held = (least_squares(each, np.ones((1, 1))) for each in (matrix, design.matrix(chunk)))
    # A mediator that the treatment fixes has no effect of its own to be seen.
    is_rigid = fixed_treatment(design, chunk, held) & ~fixed_treatment(design, chunk, without)
    if explain and is_rigid.any():
        raise DataError(
            f"The treatment and controls fix {listing(format_terms(plan.route))} exactly, so the second "
            "stage cannot tell mediator from treatment.",
            "A front door needs mediators that also vary for reasons of their own.",
        )
    influence = difference(without.influence, held.influence, plan.errors)
    fitted = replace(
        without, value=np.where(is_rigid, np.nan, without.value - held.value), influence=influence
    )
    spread, errors = spread_of(design, influence)
    estimates = conclude(design, chunk, matrix, fitted, spread, explain, "two linear stages", errors)
    return replace(estimates, account=estimates.account and _account(plan, estimates.account))


def _account(plan: Plan, account: Account) -> Account:
    mediators = format_terms(plan.route)
    assumption = (
        f"This assumes that all of the effect passes through {listing(mediators)}, that the hidden causes of "
        "treatment and outcome do not reach there by another way, and that both stages are linear."
    )
    return replace(
        account,
        notes=[assumption, *account.notes],
        tables=[Table("", (), [("Front door", listing(mediators, most=40))])],
        fields={"mediators": mediators},
        statsmodels=None,
    )
