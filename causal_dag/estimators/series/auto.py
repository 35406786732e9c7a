"""The default: least squares with last period's values added, and nonlinear terms in the controls.

`basis_expansion` picks those terms by double selection, and `residual_checks` adds any that the residuals
still call for. A long-run effect goes through `long_run`, and a short panel with feedback through
`numerics.short_panels`. Two groups with no time axis go to `weighting.doubly_robust` instead.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import Estimates, by_chunks
from causal_dag.estimators.groups.sample import unit_controls
from causal_dag.estimators.options import CLUSTERED_ERRORS
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression.linear_fit import design_errors, linear_estimates
from causal_dag.estimators.series.basis_expansion import select_basis
from causal_dag.estimators.series.heterogeneous_effects import effect_deviations
from causal_dag.estimators.series.long_run import (
    SHORTEST_FADING_WINDOW,
    fit_long_run,
    previous_outcome,
    shrink_interval,
)
from causal_dag.estimators.series.residual_checks import corrections_note, fit_with_corrections
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.least_squares import Influence, LinearFit, either_fit, least_squares
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.short_panels import feeds_back, without_nickell_bias
from causal_dag.numerics.variances import StandardErrors, allow_for_few_rows
from causal_dag.tables.dataset import Dataset

# These are judgements. tests/estimators/test_coverage.py checks the coverage that they lead to.
_SPARE_ROWS_FOR_LAGS = 8
_SHARE_KEPT_BY_LAGS = 0.6
_FEWEST_USERS = 30
# The bias from unit effects, in standard errors, grows as the root of units / periods.
_UNITS_A_PERIOD_IN_A_SHORT_PANEL = 3
_FEWEST_PERIODS_TO_INSTRUMENT = 4

_CELLS_IN_A_CHUNK = 50_000  # For speed alone.


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    reason = _why_least_squares(plan, dataset)
    if reason is None:
        from causal_dag.estimators.weighting import doubly_robust

        return doubly_robust.fit(plan, dataset, explain)
    refuse_options_of_groups(plan, reason)
    design = Design(plan, dataset)
    if plan.options.lags is not None or not plan.added_lags:
        return _fit(design, plan.may_whiten, explain)
    if _can_afford_lags(design):
        # A schedule such as one week on, one week off leaves nothing once last week is known.
        with suppress(DataError):
            estimates = _fit(design, plan.may_whiten, explain)
            if not np.isnan(estimates.value).all():
                return estimates
    estimates = _fit(Design(plan, dataset, plan.controls), False, explain)
    return estimates.noting(Note("estimates.lags_left_out"))


def refuse_options_of_groups(plan: Plan, reason: str, fitted: str = "least squares") -> None:
    """``reason`` completes the error's "it fits least squares, since"."""
    given = [flag("estimand", "att")] if plan.estimand == "att" else []
    # A seed is harmless, and a study hands one to every estimator.
    names = [name for name in plan.traits.options if name not in ("seed", "draws")]
    given += [flag(name) for name in names if getattr(plan.options, name) not in (None, ())]
    if given:
        aipw = f"{flag('method', 'aipw')}, which takes units only as clusters"
        other = aipw if plan.is_binary else f"another {flag('method')}"
        raise OptionError(
            f"The method 'auto' cannot honour {listing(given)} here: it fits {fitted}, since {reason}.",
            f"Leave that out, or use {other}.",
        )


def _why_least_squares(plan: Plan, dataset: Dataset) -> str | None:
    """For the error above. None where two groups are to be compared."""
    if not plan.is_binary or len(plan.question.treatment) > 1:
        return "the question is not about one 0/1 treatment"
    if dataset.period is not None:
        return "the table has a time axis"
    if dataset.unit is None:
        return None
    if unit_controls(plan, dataset):
        return "the unit is among the controls"
    if len(dataset.unit_labels) >= _FEWEST_USERS:
        return None
    treated = np.bincount(dataset.unit, dataset.columns[plan.question.treatment[0].name][0])
    # Unit effects would absorb a treatment that whole units get.
    return "the units are few" if ((treated > 0) & (treated < np.bincount(dataset.unit))).any() else None


def _fit(design: Design, may_whiten: bool, explain: bool) -> Estimates:
    design.require_enough_rows()
    method = _fit_whitened if may_whiten and design.spare_rows > _SPARE_ROWS_FOR_LAGS else _fit_plain
    fit_chunk = partial(method, design, contrasts=design.contrasts(explain)[1], explain=explain)
    return by_chunks(design.dataset, fit_chunk, rows=_CELLS_IN_A_CHUNK // (design.width + 1))


def _can_afford_lags(design: Design) -> bool:
    """Added lags must not use up a short or broken series."""
    if design.spare_rows < _SPARE_ROWS_FOR_LAGS:
        return False
    if design.rows >= _SHARE_KEPT_BY_LAGS * design.dataset.rows:
        return True
    return design.rows >= _SHARE_KEPT_BY_LAGS * Design(design.plan, design.dataset, design.plan.controls).rows


def _fit_plain(design: Design, chunk: Dataset, contrasts: Floats, explain: bool) -> Estimates:
    basis, basis_note = select_basis(design, chunk, [])

    def regress(extra: list[Feature]) -> tuple[Matrix, LinearFit]:
        matrix = design.matrix(chunk, [*basis, *extra])
        return matrix, least_squares(matrix, contrasts)

    matrix, fitted, corrections = fit_with_corrections(design, chunk, regress)
    corrected = corrections_note(corrections)
    slopes = [(each.feature, each.slopes) for each in corrections if each.slopes]
    deviations = effect_deviations(matrix, slopes) if slopes else None
    description = Note("estimates.flexible_least_squares", basis=basis_note, corrections=corrected)
    biased = _nickell_biased(design, matrix)
    if design.axes.unit is not None and biased.any():
        fitted = either_fit(biased, without_nickell_bias(matrix, design.axes.unit, contrasts, fitted), fitted)
        description = Note("estimates.dynamic_panel", basis=basis_note, corrections=corrected)
    errors, kind = design_errors(design, fitted.influence)
    if design.axes.unit is None and not design.plan.options.errors:
        errors = allow_for_few_rows(errors, fitted.influence, kind)
    if deviations is not None:
        errors = errors.plus(_averaging_errors(design, deviations))
    estimates = linear_estimates(design, chunk, matrix, fitted, errors, explain, description, kind)
    if biased[0] and estimates.fit_summary:
        return replace(estimates, fit_summary=replace(estimates.fit_summary, statsmodels=None))
    return estimates


def _averaging_errors(design: Design, deviations: Floats) -> StandardErrors:
    """Where rows differ in their effect, other rows would have given another average."""
    df = np.full(len(deviations), design.rows - 1.0)
    errors, _ = design_errors(design, Influence.of_mean(deviations, df))
    return errors


def _fit_whitened(design: Design, chunk: Dataset, contrasts: Floats, explain: bool) -> Estimates:
    plan = design.plan
    basis, basis_note = select_basis(design, chunk, [previous_outcome(design, chunk)])
    matrix, fitted, corrections = fit_with_corrections(
        design, chunk, lambda extra: fit_long_run(design, chunk, [*basis, *extra], contrasts)
    )
    description = Note(
        "estimates.distributed_lags", basis=basis_note, corrections=corrections_note(corrections)
    )
    lags = len(design.treatment)
    influence = fitted.influence
    is_one_window = len(plan.question.treatment_names) == 1 and design.axes.unit is None
    shifts_interval = is_one_window and lags >= SHORTEST_FADING_WINDOW and not plan.options.errors
    if shifts_interval:
        # HC3 overstates the error of so wide a regression. With this leverage, it is the unbiased HC2.
        influence = replace(influence, leverage=1 - np.sqrt(np.maximum(1 - influence.leverage, 0)).round(6))
    errors, kind = design_errors(design, influence, whitened=True)
    if shifts_interval and kind == "hc3":
        kind = "hc2"
    free = linear_estimates(design, chunk, matrix, fitted, errors, explain, description, kind)
    if free.fit_summary:
        free = replace(free, fit_summary=replace(free.fit_summary, has_autoregressive_errors=True))
    if not shifts_interval:
        return free
    shift, factor = shrink_interval(matrix, lags, free.std_error)
    centre = free.value + shift
    margin = factor * errors.margin(plan.options.level)[:, 0]
    low = np.minimum(centre - margin, free.value)
    high = np.maximum(centre + margin, free.value)
    return replace(free, low=low, high=high).noting(Note("estimates.shifted_interval"))


def _nickell_biased(design: Design, matrix: Matrix) -> Mask:
    """The replications in which unit effects would bias the fit by a fair part of its standard error."""
    unit = design.axes.unit
    previous = Term(design.outcome.name, 1)
    if unit is not None and previous in design.controls and design.plan.errors in CLUSTERED_ERRORS:
        units = int(unit[-1]) + 1
        if _FEWEST_PERIODS_TO_INSTRUMENT <= design.rows / units < units / _UNITS_A_PERIOD_IN_A_SHORT_PANEL:
            column = matrix.columns_of(matrix.features[design.controls.index(previous)]).start
            return feeds_back(matrix, column, len(design.treatment))
    return np.zeros(matrix.replications, bool)
