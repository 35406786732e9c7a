"""What all methods that end in a linear fit share: intervals, refusals, notes and the hand-over."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import DataError
from causal_dag.estimators.calendar import calendar_note
from causal_dag.estimators.collinearity import fixed_treatment, twin_of
from causal_dag.estimators.design import FEWEST_CLUSTERS, Design
from causal_dag.estimators.estimates import Estimates, FitSummary, with_intervals
from causal_dag.estimators.options import CLUSTERED_ERRORS, INDEPENDENT_ERRORS
from causal_dag.estimators.regression.to_statsmodels import ols_results
from causal_dag.estimators.rows import Rows
from causal_dag.graph.notation import format_terms
from causal_dag.numerics.arrays import Mask
from causal_dag.numerics.between_units import between_unit_errors
from causal_dag.numerics.least_squares import Influence, LinearFit
from causal_dag.numerics.matrix import Matrix
from causal_dag.numerics.variances import StandardErrors, cosine_errors, panel_errors, standard_errors
from causal_dag.tables.dataset import Dataset, has_predecessor

_LEAST_AUTOCORRELATION = 0.05  # A judgement: less is not worth a note, however significant.


def design_errors(design: Rows, influence: Influence, whitened: bool = False) -> tuple[StandardErrors, str]:
    """The errors that the design and the data call for, and the kind that the first replication got."""
    kind = design.errors
    axes = design.axes
    if not design.errors_are_chosen:
        if kind == "ewc" and whitened:
            return cosine_errors(influence, axes, is_filtered=True), kind
        if kind == "cr2" and axes.period is not None:
            errors, uses_periods = panel_errors(influence, axes)
            return errors, "ewc" if uses_periods[0] else "cr2"
    return planned_errors(design, influence)


def planned_errors(design: Rows, influence: Influence) -> tuple[StandardErrors, str]:
    """The errors that the design alone calls for, and their kind. A panel's stay clustered by unit."""
    kind = design.errors
    axes = design.axes
    if kind == "cr2" and axes.unit is not None:
        if design.is_by_unit:
            return between_unit_errors(influence, axes.unit), kind
        if not design.errors_are_chosen and axes.period is None and axes.unit[-1] + 1 < FEWEST_CLUSTERS:
            kind = "hc3"
    return standard_errors(kind, influence, axes), kind


def linear_estimates(
    design: Design,
    chunk: Dataset,
    matrix: Matrix,
    fitted: LinearFit,
    errors: StandardErrors,
    explain: bool,
    description: Note | None = None,
    kind: str | None = None,
) -> Estimates:
    """The estimates of a fit to ``design.contrasts(explain)``, with a summary of it if asked.

    ``kind`` names the errors, where they are not the plan's.
    """
    fixed = fixed_treatment(design, chunk, fitted)
    whole, *parts = with_intervals(fitted.value, errors, np.all(~fixed, axis=1), design.plan.options.level)
    if not explain:
        return whole
    kind = kind or design.plan.errors
    if np.isnan(whole.value[0]):
        raise _failure(design, fitted, fixed[0], kind)
    labels, _ = design.contrasts(explain)
    summary = FitSummary(
        rows=design.rows,
        description=description,
        errors=kind,
        added_lags=tuple(term for term in design.plan.added_lags if term in design.controls),
        parts={label: part.first() for label, part in zip(labels, parts, strict=True)},
        notes=[*_control_notes(design, matrix, fitted), *_dependence_notes(design, fitted, kind)],
        influence=(design, fitted.influence),
        statsmodels=partial(ols_results, design, matrix, fitted, kind),
    )
    return replace(whole, fit_summary=summary)


def _failure(design: Design, fitted: LinearFit, fixed: Mask, kind: str) -> DataError:
    if not np.isfinite(fitted.squares).all():
        return DataError("The numbers are too large to square.", "State them in larger units.")
    if not fixed.any():
        if kind in CLUSTERED_ERRORS:
            return DataError(
                "The treatment varies in one unit only, so units cannot be compared for clustered errors.",
                f"Give {flag('errors', 'ewc')} for a time series, or {flag('errors', 'hc3')}.",
            )
        return DataError("The outcome's numbers are too large to square.", "State them in larger units.")
    position = int(np.argmax(fixed))
    term = design.treatment[position]
    values = design.values(design.dataset, term)
    if values.min() == values.max():
        return DataError(
            f"The treatment '{term.name}' is constant: it is {values.min():.10g} in every row used.",
            "An effect can only be learnt from rows where the treatment differs.",
        )
    causes = format_terms((*design.controls, *design.treatment[:position]))
    if design.axes.unit is not None and design.unit_effects:
        causes.append(
            "the unit and period effects" if design.plan.options.period_effects else "the unit effects"
        )
    repair = "It takes data in which the treatment also varies for other reasons, such as an experiment."
    if twin := twin_of(design, position):
        repair = (
            f"It moves in step with '{format_terms([twin])[0]}', so neither can be told from the other. Add "
            "the two up in one column, or get data in which one moves without the other."
        )
    return DataError(
        f"The treatment '{format_terms([term])[0]}' is fixed by the controls ({listing(causes)}): they "
        "predict it exactly, or to within rounding, so its effect cannot be told from theirs.",
        repair,
    )


def _control_notes(design: Design, matrix: Matrix, fitted: LinearFit) -> Iterator[Note]:
    redundant = []
    start = 0
    for term, feature in zip(design.controls, matrix.features, strict=False):
        shares = fitted.own_share[0, start : start + len(feature.names)].tolist()
        start += len(feature.names)
        calendar = design.plan.graph.details(term.name).calendar
        if calendar and (note := calendar_note(term.name, calendar, design.dataset)):
            yield note
        if term not in design.plan.controls:
            continue
        dropped = [name for name, share in zip(feature.names, shares, strict=True) if not share]
        if dropped and not any(shares):
            redundant += format_terms([term])
        elif not calendar:
            redundant += dropped
    if redundant:
        yield Note("estimates.redundant_controls", names=tuple(redundant))


def _dependence_notes(design: Design, fitted: LinearFit, kind: str) -> Iterator[Note]:
    period = design.axes.period
    plan = design.plan
    if plan.errors == "cr2" and kind == "ewc" and design.effects.count > 1:
        yield Note("estimates.periods_compared", has_period_effects=plan.options.period_effects)
    if period is None or plan.errors not in INDEPENDENT_ERRORS:
        return
    residuals = fitted.influence.residuals[0]
    follows = has_predecessor(period, design.axes.unit)[1:]
    correlation = (residuals[1:] * residuals[:-1]) @ follows / (residuals @ residuals)
    if correlation > max(2 / np.sqrt(design.rows), _LEAST_AUTOCORRELATION):
        yield Note("estimates.autocorrelated_residuals", correlation=float(correlation))
