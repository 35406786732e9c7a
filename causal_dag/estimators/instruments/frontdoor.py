"""The linear front door: the treatment's effect on each mediator, times that mediator's on the outcome.

By the omitted-variable formula, that sum of products is exactly what the treatment's coefficient loses when
the mediators join the regression. So two fits serve for any number of mediators, categories included.

With a 0/1 treatment the mediators' effects may differ between the arms, and are averaged over them. For a
0/1 mediator that is Pearl's (1995) front-door formula.
"""

from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.errors import DataError
from causal_dag.estimators.collinearity import fixed_treatment
from causal_dag.estimators.estimates import Estimates, by_chunks
from causal_dag.estimators.instruments.design import RouteDesign
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression.default_errors import default_errors
from causal_dag.estimators.regression.linear_fit import linear_estimates
from causal_dag.graph.notation import format_terms, name_list
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.combining import added, negated
from causal_dag.numerics.least_squares import Influence, least_squares
from causal_dag.numerics.matrix import Feature
from causal_dag.numerics.variances import from_variance
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    design = RouteDesign(plan, dataset)
    return by_chunks(dataset, lambda chunk: _fit_chunk(design, chunk, explain))


def _fit_chunk(design: RouteDesign, chunk: Dataset, explain: bool) -> Estimates:
    plan = design.plan
    matrix = design.stage(chunk, *design.treatment, design.outcome)
    without = least_squares(matrix, np.ones((1, 1)))
    with_mediators = design.matrix(chunk)
    held = least_squares(with_mediators, np.ones((1, 1)))
    # A mediator that the treatment fixes has no effect of its own to be seen.
    is_rigid = fixed_treatment(design, chunk, held) & ~fixed_treatment(design, chunk, without)
    if explain and is_rigid.any():
        raise DataError(
            f"The treatment and controls fix {name_list(format_terms(plan.route))} exactly, so the second "
            "stage cannot tell mediator from treatment.",
            "A front door needs mediators that also vary for reasons of their own.",
        )
    if plan.is_binary:
        value, sources = _over_both_arms(design, chunk)
    else:
        value = without.value - held.value
        sources = [without.influence, negated(held.influence)]
    influence = added(sources, plan.errors)
    fitted = replace(without, value=np.where(is_rigid, np.nan, value), influence=influence)
    errors, kind = default_errors(design, influence, with_mediators, sources)
    if plan.is_binary and kind == "hc3" and not plan.options.errors:
        # A mediator's few rows in one arm may all have the same outcome, which is no sign of precision.
        homoskedastic = np.linalg.norm(influence.weights, axis=2)
        errors = from_variance(
            np.maximum(errors.std_error, homoskedastic) ** 2, influence.residual_df[:, None]
        )
    estimates = linear_estimates(design, chunk, matrix, fitted, errors, explain, kind=kind)
    if estimates.fit_summary is None:
        return estimates
    assumed = Note("estimates.front_door_assumed", mediators=plan.route, is_binary=plan.is_binary)
    summary = replace(estimates.fit_summary, notes=[assumed, *estimates.fit_summary.notes], statsmodels=None)
    return replace(estimates, fit_summary=summary)


def _over_both_arms(design: RouteDesign, chunk: Dataset) -> tuple[Floats, list[Influence]]:
    """The error has three sources: each stage, and the share of rows that are treated."""
    (term,) = design.treatment
    treated = design.values(chunk, term)
    centred = treated - treated.mean(axis=1, keepdims=True)
    regressors = design.stage(chunk, term, design.outcome).features[:-1]
    mediators = design.stack(chunk, design.features(chunk, design.plan.route))
    count = mediators.width
    interactions = Feature(mediators.names, lambda span: mediators.raw(span) * centred[:, None, span])
    outcome = design.feature(chunk, design.outcome)
    second_stage = design.stack(chunk, [*regressors, *mediators.features, interactions, outcome])
    second = least_squares(second_stage, np.eye(2 * count))
    slopes, slope_gaps = np.hsplit(second.value, 2)
    carried = Feature(outcome.names, lambda span: slopes[:, None] @ mediators.raw(span))
    first = least_squares(design.stack(chunk, [*regressors, carried]), np.ones((1, 1)))

    on_mediators = np.matvec(mediators.whole(), first.influence.weights[:, 0])
    of_second = replace(second.influence, weights=on_mediators[:, None] @ second.influence.weights[:, :count])
    deviations = centred * np.vecdot(on_mediators, slope_gaps)[:, None]
    of_share = Influence.of_mean(deviations, first.influence.residual_df)
    return first.value, [first.influence, of_second, of_share]
