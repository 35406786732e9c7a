"""The linear front door: the treatment's effect on each mediator, times that mediator's on the outcome.

By the omitted-variable formula, that sum of products is exactly what the treatment's coefficient loses when
the mediators join the regression. So two fits serve for any number of mediators, categories included.

With a 0/1 treatment the mediators' effects may differ between the arms, and are averaged over them. For a
0/1 mediator that is Pearl's formula.
"""

from dataclasses import replace

import numpy as np

from causal_dag.errors import DataError
from causal_dag.estimators.estimates import Estimates, FitSummary, by_chunks
from causal_dag.estimators.instruments.design import RouteDesign
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression.default_errors import lasting_spread
from causal_dag.estimators.regression.linear_fit import conclude, fixed_treatment
from causal_dag.graph.notation import format_terms, name_list
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.combining import added, difference
from causal_dag.numerics.least_squares import Influence, least_squares
from causal_dag.numerics.matrix import Feature
from causal_dag.numerics.variances import from_variance
from causal_dag.reporting.render.report import Table
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    design = RouteDesign(plan, dataset)
    return by_chunks(dataset, lambda chunk: _fit_chunk(design, chunk, explain))


def _fit_chunk(design: RouteDesign, chunk: Dataset, explain: bool) -> Estimates:
    plan = design.plan
    matrix = design.stage(chunk, *design.treatment, design.outcome)
    without, held = (least_squares(each, np.ones((1, 1))) for each in (matrix, design.matrix(chunk)))
    # A mediator that the treatment fixes has no effect of its own to be seen.
    is_rigid = fixed_treatment(design, chunk, held) & ~fixed_treatment(design, chunk, without)
    if explain and is_rigid.any():
        raise DataError(
            f"The treatment and controls fix {name_list(format_terms(plan.route))} exactly, so the second "
            "stage cannot tell mediator from treatment.",
            "A front door needs mediators that also vary for reasons of their own.",
        )
    if plan.is_binary:
        value, influence = _over_both_arms(design, chunk)
    else:
        value = without.value - held.value
        influence = difference(without.influence, held.influence, plan.errors)
    fitted = replace(without, value=np.where(is_rigid, np.nan, value), influence=influence)
    spread, errors = lasting_spread(design, influence)
    if plan.is_binary and errors == "hc3" and not plan.options.errors:
        # A mediator's few rows in one arm may all have the same outcome, which is no sign of precision.
        even = np.linalg.norm(influence.weights, axis=2)
        spread = from_variance(np.maximum(spread.std_error, even) ** 2, influence.residual_df[:, None])
    estimates = conclude(design, chunk, matrix, fitted, spread, explain, "two linear stages", errors)
    return replace(estimates, account=estimates.account and _account(plan, estimates.account))


def _over_both_arms(design: RouteDesign, chunk: Dataset) -> tuple[Floats, Influence]:
    """The error has three sources: each stage, and the share of rows that are treated."""
    (term,) = design.treatment
    rows = design.rows
    treated = design.values(chunk, term)
    arm = treated - treated.mean(axis=1, keepdims=True)
    before = design.stage(chunk, term, design.outcome).features[:-1]
    doors = design.stack(chunk, design.features(chunk, design.plan.route))
    names = [name for feature in doors.features for name in feature.names]
    by_arm = Feature(names, lambda span: doors.raw(span) * arm[:, None, span])
    outcome = design.feature(chunk, design.outcome)
    count = len(names)
    second = least_squares(
        design.stack(chunk, [*before, *doors.features, by_arm, outcome]), np.eye(2 * count)
    )
    slopes, gaps = np.hsplit(second.value, 2)
    carried = Feature(outcome.names, lambda span: slopes[:, None] @ doors.raw(span))
    first = least_squares(design.stack(chunk, [*before, carried]), np.ones((1, 1)))
    moves = np.matvec(doors.whole(), first.influence.weights[:, 0])
    each = np.full_like(arm, 1 / rows)
    share = Influence(each[:, None], arm * np.vecdot(moves, gaps)[:, None], each, first.influence.residual_df)
    through = replace(second.influence, weights=moves[:, None] @ second.influence.weights[:, :count])
    return first.value, added([first.influence, through, share], design.plan.errors)


def _account(plan: Plan, account: FitSummary) -> FitSummary:
    mediators = format_terms(plan.route)
    assumption = (
        f"This assumes that all of the effect passes through {name_list(mediators)}, "
        "that the hidden causes of "
        "treatment and outcome do not reach there by another way, and that both stages are linear"
        + (
            " within each arm. A mediator that varies in one arm only is taken to act alike in both."
            if plan.is_binary
            else "."
        )
    )
    return replace(
        account,
        notes=[assumption, *account.notes],
        tables=[Table("", (), [("Front door", name_list(mediators, most=40))])],
        fields={"mediators": mediators},
        statsmodels=None,
    )
