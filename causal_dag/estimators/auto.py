"""The default: least squares with last period's values added, and controls that bend where the data say so."""

from dataclasses import replace

from causal_dag.display.words import listing
from causal_dag.estimators.bends import Bends
from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import Estimates, by_chunks
from causal_dag.estimators.linear import conclude, spread_of
from causal_dag.estimators.planning import Plan
from causal_dag.numerics.least_squares import least_squares
from causal_dag.numerics.matrix import Feature
from causal_dag.numerics.selection import select_columns
from causal_dag.tables.dataset import Dataset

_SPARE_ROWS_FOR_LAGS = 8
_SHARE_KEPT_BY_LAGS = 0.6
_SPARE_ROWS_FOR_A_BEND = 6
_MOST_BENDS = 60


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    design, notes = _affordable_design(plan, dataset)
    design.require_enough_rows()
    _, contrasts = design.contrasts(explain)

    def fit_chunk(chunk: Dataset) -> Estimates:
        bends, shape = _bends(design, chunk)
        matrix = design.matrix(chunk, bends)
        fitted = least_squares(matrix, contrasts)
        spread, errors = spread_of(design, fitted.influence)
        return conclude(design, chunk, matrix, fitted, spread, explain, f"least squares{shape}", errors)

    estimates = by_chunks(dataset, fit_chunk, rows=40_000 // (len(design.controls) + 2))
    if notes and (account := estimates.account):
        return replace(estimates, account=replace(account, notes=[*notes, *account.notes]))
    return estimates


def _affordable_design(plan: Plan, dataset: Dataset) -> tuple[Design, list[str]]:
    """The plan's design, without its lags where they would use up a short or broken series."""
    design = Design(plan, dataset)
    if plan.options.lags is not None or not plan.added_lags:
        return design, []
    if design.spare_rows >= _SPARE_ROWS_FOR_LAGS and design.rows >= _SHARE_KEPT_BY_LAGS * dataset.rows:
        return design, []
    plain = Design(plan, dataset, plan.controls)
    if design.spare_rows >= _SPARE_ROWS_FOR_LAGS and design.rows >= _SHARE_KEPT_BY_LAGS * plain.rows:
        return design, []
    return plain, [
        "Too few rows follow each other to add last period's values as controls. If spend or sales persist "
        "from period to period, the interval may be too narrow."
    ]


def _bends(design: Design, chunk: Dataset) -> tuple[list[Feature], str]:
    """The curves and products of controls that the data call for, and a clause that names them."""
    most = min(design.spare_rows // _SPARE_ROWS_FOR_A_BEND, _MOST_BENDS)
    if not (most and design.controls) or not (bends := Bends(design, chunk)).count:
        return [], ""
    offered = design.matrix(chunk, [bends.all()])
    controls = offered.width - bends.count - len(design.treatment) - 1
    chosen = select_columns(*offered.rough_gram(), controls, bends.count, design.spare_rows, most)
    if not chosen.any():
        return [], "; the data called for no curve in the controls"
    return [bends.only(bends.with_twins(chosen))], f", with curves in {listing(bends.shaped(chosen))}"
