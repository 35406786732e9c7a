"""The default: least squares with last period's values added, and controls that bend with the data.

Two groups with no time axis go to `audience.doubly_robust` instead.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from causal_dag.core.words import listing
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import Estimates, by_chunks
from causal_dag.estimators.groups.sample import unit_controls
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression.linear_fit import conclude, spread_of
from causal_dag.estimators.series.basis_expansion import choose_bends
from causal_dag.estimators.series.heterogeneous_effects import effect_departures
from causal_dag.estimators.series.long_run import (
    SHORTEST_FADING_WINDOW,
    fit_long_run,
    lean_to_fading,
    previous_outcome,
)
from causal_dag.estimators.series.residual_checks import Repair, fit_with_repairs
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.least_squares import Influence, LinearFit, either_fit, least_squares
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.short_panels import feeds_back, without_nickell_bias
from causal_dag.numerics.variances import StandardErrors, allow_for_few_rows
from causal_dag.tables.dataset import Dataset

_SPARE_ROWS_FOR_LAGS = 8
_SHARE_KEPT_BY_LAGS = 0.6
_FEWEST_USERS = 30
_CELLS_IN_A_CHUNK = 50_000
# The bias from unit effects, in standard errors, grows as the root of units / periods.
_UNITS_A_PERIOD_IN_A_SHORT_PANEL = 3
_FEWEST_PERIODS_TO_INSTRUMENT = 4
_WITHOUT_LAGS = (
    "Last period's values were not added as controls: too few rows follow each other, or they fix the "
    "treatment. If treatment and outcome persist from period to period, the interval may be too narrow."
)
_LEANING = (
    "The estimate leaves every lag free. Its interval is not centred on it: it leans towards a response that "
    "fades out, and widens as far as the two disagree."
)


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    if not (reason := _why_least_squares(plan, dataset)):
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
    if (account := estimates.account) is None:
        return estimates
    return replace(estimates, account=replace(account, notes=[_WITHOUT_LAGS, *account.notes]))


def refuse_options_of_groups(plan: Plan, reason: str) -> None:
    """``reason`` completes "`auto` uses least squares here, since"."""
    keys = ("trim", "terms", "learner", "propensity_learner", "outcome_learner", "folds")
    given = [f"--{key.replace('_', '-')}" for key in keys if getattr(plan.options, key) not in (None, ())]
    if given := ["--estimand att"] * (plan.estimand == "att") + given:
        others = "--method aipw, which takes units only as clusters" if plan.is_binary else "another --method"
        raise OptionError(
            f"The method 'auto' cannot honour {listing(given)} here: it fits least squares, since {reason}.",
            f"Leave that out, or use {others}.",
        )


def _why_least_squares(plan: Plan, dataset: Dataset) -> str:
    """Nothing, where two groups are to be compared."""
    if not plan.is_binary or len(plan.question.treatment) > 1:
        return "the question is not about one 0/1 treatment"
    if dataset.period is not None:
        return "the table has a time axis"
    if dataset.unit is None:
        return ""
    if unit_controls(plan, dataset):
        return "the unit is among the controls"
    if len(dataset.unit_labels) >= _FEWEST_USERS:
        return ""
    treated = np.bincount(dataset.unit, dataset.columns[plan.question.treatment[0].name][0])
    # Unit effects would absorb a treatment that whole units get.
    return "the units are few" if ((treated > 0) & (treated < np.bincount(dataset.unit))).any() else ""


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
    bends, shape = choose_bends(design, chunk, [])

    def regress(extra: list[Feature]) -> tuple[Matrix, LinearFit]:
        matrix = design.matrix(chunk, [*bends, *extra])
        return matrix, least_squares(matrix, contrasts)

    matrix, fitted, repairs = fit_with_repairs(design, chunk, regress)
    shape += _in_words(repairs)
    slopes = [(each.feature, each.slopes) for each in repairs if each.slopes]
    departures = effect_departures(matrix, slopes) if slopes else None
    description = f"least squares{shape}"
    biased = _nickell_biased(design, matrix)
    if design.axes.unit is not None and biased.any():
        fitted = either_fit(biased, without_nickell_bias(matrix, design.axes.unit, contrasts, fitted), fitted)
        description = f"instruments from each unit's past, as the panel is short and has feedback{shape}"
    spread, errors = spread_of(design, fitted.influence)
    if design.axes.unit is None and not design.plan.options.errors:
        spread = allow_for_few_rows(spread, fitted.influence, errors)
    if departures is not None:
        spread = _allow_for_other_rows(design, spread, departures)
    estimates = conclude(design, chunk, matrix, fitted, spread, explain, description, errors)
    if biased[0] and estimates.account:
        return replace(estimates, account=replace(estimates.account, statsmodels=None))
    return estimates


def _allow_for_other_rows(design: Design, found: StandardErrors, departures: Floats) -> StandardErrors:
    """Where rows differ in their effect, other rows would have given another average."""
    evenly = np.full_like(departures, 1 / design.rows)
    df = np.full(len(departures), design.rows - 1.0)
    other, _ = spread_of(design, Influence(evenly[:, None], departures, evenly, df))
    return found.plus(other)


def _fit_whitened(design: Design, chunk: Dataset, contrasts: Floats, explain: bool) -> Estimates:
    bends, shape = choose_bends(design, chunk, [previous_outcome(design, chunk)])
    matrix, fitted, repairs = fit_with_repairs(
        design, chunk, lambda extra: fit_long_run(design, chunk, [*bends, *extra], contrasts)
    )
    description = f"least squares on free lags, with autoregressive errors{shape}{_in_words(repairs)}"
    plan = design.plan
    lags = len(design.treatment)
    influence = fitted.influence
    is_one_window = len(plan.question.treatment_names) == 1 and design.axes.unit is None
    if plan.options.errors or not is_one_window or lags < SHORTEST_FADING_WINDOW:
        spread, errors = spread_of(design, influence, whitened=True)
        return conclude(design, chunk, matrix, fitted, spread, explain, description, errors)
    # HC3 overstates the error of so wide a regression. With this leverage, it is the unbiased HC2.
    halved = replace(influence, leverage=1 - np.sqrt(np.maximum(1 - influence.leverage, 0)).round(6))
    spread, errors = spread_of(design, halved, whitened=True)
    free = conclude(design, chunk, matrix, fitted, spread, explain, description, errors.replace("3", "2"))
    shift, factor = lean_to_fading(matrix, lags, free.std_error)
    centre = free.value + shift
    margin = factor * spread.margin()[:, 0]
    low = np.minimum(centre - margin, free.value)
    high = np.maximum(centre + margin, free.value)
    account = free.account and replace(free.account, notes=[_LEANING, *free.account.notes])
    return replace(free, low=low, high=high, account=account)


def _in_words(repairs: list[Repair]) -> str:
    words = sorted({each.words for each in repairs})
    return f"; allows for {listing(words)}" if words else ""


def _nickell_biased(design: Design, matrix: Matrix) -> Mask:
    """The replications in which unit effects would bias the fit by a fair part of its standard error."""
    unit = design.axes.unit
    previous = Term(design.outcome.name, 1)
    if unit is not None and previous in design.controls and design.plan.errors in ("cluster", "cr2"):
        units = int(unit[-1]) + 1
        if _FEWEST_PERIODS_TO_INSTRUMENT <= design.rows / units < units / _UNITS_A_PERIOD_IN_A_SHORT_PANEL:
            column = sum(len(each.names) for each in matrix.features[: design.controls.index(previous)])
            return feeds_back(matrix, column, len(design.treatment))
    return np.zeros(matrix.replications, bool)
