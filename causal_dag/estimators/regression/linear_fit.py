"""What all methods that end in a linear fit share: intervals, refusals, notes and the hand-over."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from causal_dag.core.words import listing
from causal_dag.errors import DataError
from causal_dag.estimators.calendar import calendar_note
from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import Estimates, FitSummary, with_intervals
from causal_dag.estimators.rows import Rows
from causal_dag.graph.notation import format_terms, name_list
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.least_squares import Influence, LinearFit
from causal_dag.numerics.matrix import Matrix
from causal_dag.numerics.variances import StandardErrors, panel_errors, standard_errors, whitened_errors
from causal_dag.tables.dataset import Dataset

# Shares of the treatment's variance that the controls leave.
_NOTHING_LEFT = 1e-9
_PERHAPS_ONLY_ROUNDING = 1e-3
_FEWEST_CLUSTERS = 5


def spread_of(design: Rows, influence: Influence, whitened: bool = False) -> tuple[StandardErrors, str]:
    """The errors that the design calls for, and the name of those that the first replication got."""
    errors = design.errors
    is_chosen = design.errors_are_chosen
    axes = design.axes
    if whitened and errors == "ewc" and not is_chosen:
        chosen, persists = whitened_errors(influence, axes)
        return chosen, "ewc" if persists[0] else "hc3"
    is_default_for_groups = errors == "cr2" and not is_chosen and axes.period is None
    if is_default_for_groups and axes.unit is not None and axes.unit[-1] + 1 < _FEWEST_CLUSTERS:
        return standard_errors("hc3", influence, axes), "hc3"
    if errors != "cr2" or is_chosen or axes.period is None:
        return standard_errors(errors, influence, axes), errors
    chosen, uses_periods = panel_errors(influence, axes)
    return chosen, "ewc" if uses_periods[0] else "cr2"


def conclude(
    design: Design,
    chunk: Dataset,
    matrix: Matrix,
    fitted: LinearFit,
    spread: StandardErrors,
    explain: bool,
    description: str = "least squares",
    errors: str | None = None,
) -> Estimates:
    """The estimates of a fit to ``design.contrasts(explain)``, with an account of it if asked."""
    fixed = fixed_treatment(design, chunk, fitted)
    whole, *parts = with_intervals(fitted.value, spread, np.all(~fixed, axis=1), design.plan.options.level)
    if not explain:
        return whole
    errors = errors or design.plan.errors
    if np.isnan(whole.value[0]):
        raise _failure(design, fitted, fixed[0], errors)
    account = FitSummary(
        design.rows,
        description,
        errors,
        added_lags=tuple(term for term in design.plan.added_lags if term in design.controls),
        parts={label: part.first() for label, part in zip(design.contrasts(True)[0], parts, strict=True)},
        notes=[*_control_notes(design, matrix, fitted), *_dependence_notes(design, fitted, errors)],
        influence=(design, fitted.influence),
        statsmodels=partial(to_statsmodels, design, matrix, fitted, errors),
    )
    return replace(whole, account=account)


def fixed_treatment(design: Design, chunk: Dataset, fitted: LinearFit) -> Mask:
    """For each replication and treatment term: whether nothing of it is left, or only its rounding."""
    count = len(design.treatment)
    share = fitted.own_share[:, -count:]
    fixed: Mask = ~(share > _NOTHING_LEFT)
    for replication, position in np.argwhere(~fixed & (share < _PERHAPS_ONLY_ROUNDING)):
        left = share[replication, position] * fitted.squares[replication, position - count] / design.rows
        values = design.values(chunk, design.treatment[position])[replication]
        # Rounding to a step leaves a variance of step² / 12. Try the finest step that could leave this much.
        steps = values / 10 ** np.ceil(np.log10(np.sqrt(8 * left)))
        fixed[replication, position] = np.abs(steps - np.round(steps)).max() < 1e-6
    return fixed


def _failure(design: Design, fitted: LinearFit, fixed: Mask, errors: str) -> DataError:
    if not np.isfinite(fitted.squares).all():
        return DataError("The numbers are too large to square.", "State them in larger units.")
    if not fixed.any():
        if errors in ("cluster", "cr2"):
            return DataError(
                "The treatment varies in one unit only, so units cannot be compared for clustered errors.",
                "Give --errors ewc for a time series, or --errors hc3.",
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
    if design.axes.unit is not None:
        causes.append(
            "the unit and period effects" if design.plan.options.period_effects else "the unit effects"
        )
    return DataError(
        f"The treatment '{format_terms([term])[0]}' is fixed by the controls ({listing(causes)}): they "
        "predict it exactly, or to within rounding, so its effect cannot be told from theirs.",
        "It takes data in which the treatment also varies for other reasons, such as an experiment.",
    )


def _control_notes(design: Design, matrix: Matrix, fitted: LinearFit) -> Iterator[str]:
    redundant = []
    start = 0
    for term, feature in zip(design.controls, matrix.features, strict=False):
        shares = fitted.own_share[0, start : (start := start + len(feature.names))]
        kind = design.plan.graph.details(term.name).calendar
        if kind and (note := calendar_note(term.name, kind, design.dataset)):
            yield note
        if term in design.plan.controls and not shares.all():
            dropped = [name for name, share in zip(feature.names, shares, strict=True) if not share]
            redundant += format_terms([term]) if not shares.any() else [] if kind else dropped
    if redundant:
        yield (
            f"Left out {name_list(redundant)}: constant, or fixed by the other controls. The estimate is the "
            "same either way."
        )


def _dependence_notes(design: Design, fitted: LinearFit, errors: str) -> Iterator[str]:
    period = design.axes.period
    plan = design.plan
    if (plan.errors, errors) == ("cr2", "ewc") and design.effects.count > 1:
        yield (
            "The units are too few, too uneven or too alike in their shocks to be compared, so "
            "the interval compares periods."
            + (
                ""
                if plan.options.period_effects
                else " --period-effects takes out shocks that all units share."
            )
        )
    if period is None or plan.errors not in ("classical", "hc1", "hc3"):
        return
    residuals = fitted.influence.residuals[0]
    correlation = (residuals[1:] * residuals[:-1]) @ (np.diff(period) == 1) / (residuals @ residuals)
    if correlation > max(2 / np.sqrt(design.rows), 0.05):
        yield (
            f"The residuals are autocorrelated ({correlation:.2f} at lag 1), so this interval is probably "
            "too narrow. The default method and errors allow for that."
        )


def to_statsmodels(design: Design, matrix: Matrix, fitted: LinearFit, errors: str) -> Any:
    from causal_dag.estimators.regression.to_statsmodels import ols_results

    kept: Floats = fitted.own_share[0]
    return ols_results(design, matrix, kept > 0, errors, fitted.penalty)
