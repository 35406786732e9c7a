"""Two-stage least squares, with an interval that stays right when the instruments are weak.

With the controls taken out of everything, and x̂ the treatment's projection on the instruments, the estimate
is x̂'y / x̂'x̂. The first-stage F chooses the interval: Wald's from `STRONG_F` up, Anderson and Rubin's below
`WEAK_F`, and one that spans both in between. With several instruments and robust errors, that F is the
effective F of Montiel Olea and Pflueger (2013). Columns have shape (replications, rows).
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.errors import DataError
from causal_dag.estimators.collinearity import fixed_treatment
from causal_dag.estimators.details import EXACT_F, STRONG_F, WEAK_F, InstrumentDetails
from causal_dag.estimators.estimates import Estimates, FitSummary, by_chunks
from causal_dag.estimators.instruments.anderson_rubin import anderson_rubin
from causal_dag.estimators.instruments.design import RouteDesign
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression.default_errors import errors_in_time
from causal_dag.estimators.regression.linear_fit import design_errors, linear_estimates
from causal_dag.graph.notation import format_terms, name_list
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import Influence, least_squares, whiten
from causal_dag.numerics.variances import StandardErrors, either, standard_errors
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    design = RouteDesign(plan, dataset)
    return by_chunks(dataset, lambda chunk: _fit_chunk(design, chunk, explain))


def _fit_chunk(design: RouteDesign, chunk: Dataset, explain: bool) -> Estimates:
    plan = design.plan
    matrix = design.stage(chunk, *design.treatment, design.outcome)
    ols = least_squares(matrix, np.ones((1, 1)))
    first_stage = _first_stage(design, chunk)
    instruments = first_stage.weights
    if explain and not instruments.any() and not fixed_treatment(design, chunk, ols).any():
        raise _idle_instrument(design)

    # Treatment and outcome with the controls taken out are by-products of the plain regression.
    ols_weights = ols.influence.weights[:, 0]
    treatment = ols_weights / np.vecdot(ols_weights, ols_weights)[:, None]
    outcome = ols.influence.residuals + ols.value * treatment
    coefficients = np.matvec(instruments, treatment)
    explained = np.vecdot(coefficients, coefficients)
    predicted = np.vecmat(coefficients, instruments)
    weights = predicted / explained[:, None]
    value = np.vecdot(weights, outcome)
    residuals = outcome - value[:, None] * treatment
    leverage = ols.influence.leverage - ols_weights * treatment + weights * predicted
    influence = Influence(weights[:, None], residuals, leverage, ols.influence.residual_df)
    fitted = replace(ols, value=value[:, None], influence=influence)
    errors_of, kind = _errors_like_the_estimates(design, chunk, influence)
    wald = linear_estimates(design, chunk, matrix, fitted, errors_of(influence), explain, kind=kind)

    f = explained / np.nansum(errors_of(first_stage).std_error ** 2, axis=1)
    needs_robust = (f < STRONG_F) & np.isfinite(wald.value)
    if not (explain or needs_robust.any()):
        return wald
    is_classical = plan.errors == "classical"
    robust = anderson_rubin(
        errors_of,
        first_stage,
        value,
        treatment,
        residuals,
        is_classical=is_classical,
        level=plan.options.level,
    )
    low, high = np.where(robust.bounded, [robust.low, robust.high], [[-np.inf], [np.inf]])
    # Going straight from one interval to the other, by the same data's F, would add up their misses.
    spans_both = (f >= WEAK_F) & robust.bounded
    if instruments.shape[1] > 1:  # The set shrinks as instruments disagree, which is not precision.
        spans_both |= ~(high - low >= wald.high - wald.low)
    low, high = np.where(spans_both, [np.fmin(low, wald.low), np.fmax(high, wald.high)], [low, high])
    low, high = np.where(needs_robust, [low, high], [wald.low, wald.high])
    if wald.fit_summary is None:
        return replace(wald, low=low, high=high)

    details = InstrumentDetails(float(f[0]), wald.first().interval, robust.pieces(), "wald")
    if needs_robust[0]:
        details = replace(details, interval_method="both" if spans_both[0] else "anderson-rubin")
    return replace(wald, low=low, high=high, fit_summary=_summary(plan, wald.fit_summary, details))


def _first_stage(design: RouteDesign, chunk: Dataset) -> Influence:
    """The treatment on controls and instruments. The weights are the instruments, made orthonormal."""
    route = design.plan.route
    count = sum(len(feature.names) for feature in design.features(chunk, route))
    if not count:
        raise _idle_instrument(design)
    influence = least_squares(design.stage(chunk, *route, *design.treatment), np.eye(count)).influence
    weights: Floats = influence.weights
    return replace(influence, weights=whiten(weights @ weights.mT)[0] @ weights)


def _idle_instrument(design: RouteDesign) -> DataError:
    return DataError(
        f"The instrument ({name_list(format_terms(design.plan.route))}) is constant, or fixed by the controls"
        + ("." if design.axes.unit is None else " and the unit effects."),
        "It takes data in which the instrument varies for reasons of its own.",
    )


def _errors_like_the_estimates(
    design: RouteDesign, chunk: Dataset, influence: Influence
) -> tuple[Callable[[Influence], StandardErrors], str]:
    """A function for the errors that each replication's estimate calls for, and the first one's kind."""
    axes = design.axes
    if design.errors_are_chosen or axes.period is None:
        _, kind = design_errors(design, influence)
        return lambda other: standard_errors(kind, other, axes), kind
    reduced_form = design.stage(chunk, *design.plan.route, design.outcome)
    _, uses_cosines, factor = errors_in_time(axes, influence, reduced_form)

    def errors_of(other: Influence) -> StandardErrors:
        by_period = standard_errors("ewc", other, axes).widened(factor)
        if uses_cosines.all():
            return by_period
        return either(uses_cosines, by_period, standard_errors("cr2", other, axes))

    return errors_of, "ewc" if uses_cosines[0] else "cr2"


def _summary(plan: Plan, summary: FitSummary, details: InstrumentDetails) -> FitSummary:
    treatment = plan.question.treatment_names[0]
    assumed = Note(
        "estimates.instrument_assumed",
        treatment=treatment,
        outcome=plan.question.outcome,
        instruments=plan.route,
        has_controls=bool(plan.controls),
    )
    return replace(
        summary,
        estimand="late",
        scope=Note("estimates.compliers", treatment=treatment, instruments=plan.route),
        notes=[*_strength_notes(details), assumed, *summary.notes],
        details=details,
        statsmodels=None,
    )


def _strength_notes(details: InstrumentDetails) -> Iterator[Note]:
    f = details.first_stage_f
    if f < WEAK_F:
        yield Note("estimates.weak_instrument", first_stage_f=f)
    elif f < STRONG_F:
        yield Note("estimates.moderate_instrument")
    if f < STRONG_F and np.isinf(details.anderson_rubin).any():
        yield Note("estimates.unbounded_interval")
    if f < EXACT_F and not details.anderson_rubin:
        yield Note("estimates.instruments_disagree")
