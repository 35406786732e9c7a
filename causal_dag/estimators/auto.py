"""The default: least squares with last period's values added, and controls that bend with the data."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from causal_dag.display.words import listing, number
from causal_dag.errors import DataError
from causal_dag.estimators.bends import Bends
from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import Estimates, by_chunks
from causal_dag.estimators.linear import conclude, spread_of, to_statsmodels
from causal_dag.estimators.long_run import fit_long_run, previous_outcome
from causal_dag.estimators.planning import Plan
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.least_squares import either_fit, least_squares
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.selection import select_columns
from causal_dag.numerics.short_panels import feeds_back, without_nickell_bias
from causal_dag.numerics.variances import allow_for_few_rows
from causal_dag.tables.dataset import Dataset

_SPARE_ROWS_FOR_LAGS = 8
_SHARE_KEPT_BY_LAGS = 0.6
_SPARE_ROWS_FOR_A_BEND = 6
_MOST_BENDS = 60
_CELLS_IN_A_CHUNK = 50_000
# The bias from unit effects, in standard errors, grows as the root of units / periods.
_UNITS_A_PERIOD_IN_A_SHORT_PANEL = 3
_FEWEST_PERIODS_TO_INSTRUMENT = 4
_WITHOUT_LAGS = (
    "Last period's values were not added as controls: too few rows follow each other, or they fix the "
    "treatment. If treatment and outcome persist from period to period, the interval may be too narrow."
)


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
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
    bends, shape = _bends(design, chunk, [])
    matrix = design.matrix(chunk, bends)
    fitted = least_squares(matrix, contrasts)
    description = f"least squares{shape}"
    biased = _nickell_biased(design, matrix)
    if design.axes.unit is not None and biased.any():
        fitted = either_fit(biased, without_nickell_bias(matrix, design.axes.unit, contrasts, fitted), fitted)
        description = f"instruments from each unit's past, as the panel is short and has feedback{shape}"
    spread, errors = spread_of(design, fitted.influence)
    if design.axes.unit is None and not design.plan.options.errors:
        spread = allow_for_few_rows(spread, fitted.influence, errors)
    estimates = conclude(design, chunk, matrix, fitted, spread, explain, description, errors)
    if biased[0] and estimates.account:
        return replace(estimates, account=replace(estimates.account, statsmodels=None))
    return estimates


def _fit_whitened(design: Design, chunk: Dataset, contrasts: Floats, explain: bool) -> Estimates:
    bends, shape = _bends(design, chunk, [previous_outcome(design, chunk)])
    run = fit_long_run(design, chunk, bends, contrasts)
    spread, errors = spread_of(design, run.fitted.influence, whitened=True)
    lags = "lags that fade out" if run.fading else "free lags"
    description = f"least squares on {lags}, with autoregressive errors{shape}"
    estimates = conclude(design, chunk, run.matrix, run.fitted, spread, explain, description, errors)
    if (account := estimates.account) is None or run.fading is None:
        return estimates
    fitted, matrix, free_value = run.fading
    note = (
        f"The effect was taken to fade out by lag {design.plan.question.horizon}, as the data allow. With "
        f"every lag free it is {number(free_value)}. If it may last longer, lengthen the window."
    )
    handover = partial(to_statsmodels, design, matrix, fitted, errors)
    return replace(estimates, account=replace(account, notes=[note, *account.notes], statsmodels=handover))


def _bends(design: Design, chunk: Dataset, also: list[Feature]) -> tuple[list[Feature], str]:
    """The curves and products of controls that the data call for, and a clause that names them."""
    most = min(design.spare_rows // _SPARE_ROWS_FOR_A_BEND, _MOST_BENDS)
    if not (most and design.shaped_controls) or not (bends := Bends(design, chunk)).count:
        return [], ""
    offered = design.matrix(chunk, [*also, bends.all()])
    controls = offered.width - bends.count - len(design.treatment) - 1
    chosen = select_columns(*offered.rough_gram(), controls, bends.families, design.spare_rows, most)
    if not chosen.any():
        return [], "; the data called for no curve in the controls"
    return [bends.only(bends.with_twins(chosen))], f"; curves in {listing(bends.shaped(chosen))}"


def _nickell_biased(design: Design, matrix: Matrix) -> Mask:
    """The replications in which unit effects would bias the fit by a fair part of its standard error."""
    unit, previous = design.axes.unit, Term(design.outcome.name, 1)
    if unit is not None and previous in design.controls and design.plan.errors in ("cluster", "cr2"):
        units = int(unit[-1]) + 1
        if _FEWEST_PERIODS_TO_INSTRUMENT <= design.rows / units < units / _UNITS_A_PERIOD_IN_A_SHORT_PANEL:
            column = sum(len(each.names) for each in matrix.features[: design.controls.index(previous)])
            return feeds_back(matrix, column, len(design.treatment))
    return np.zeros(matrix.replications, bool)
