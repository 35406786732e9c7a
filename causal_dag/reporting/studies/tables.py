"""A study's tables."""

import math
from collections.abc import Sequence

from causal_dag.core.words import Cell, listing, number
from causal_dag.reporting.render.report import Table
from causal_dag.reporting.studies.headlines import share_one_effect
from causal_dag.reporting.studies.labels import effect_label, in_cells
from causal_dag.studies.estimators import MethodEstimator
from causal_dag.studies.measures import MEASURES
from causal_dag.studies.performance import Performance
from causal_dag.studies.study import Study

ERROR_ROW = "MC error"
OWN_ERROR = "+/-"
_WIDELY = 4  # A judgement: just above the ratio that a tenfold range of sizes gives by itself.
_SHOWN = ("truth", "mean", "bias", "sd", "rmse", "coverage", "width", "power")
_SHARES = ("coverage", "power")
_VALIDITY = {True: "valid", False: "biased", None: ""}
_MOST_DECIMALS = 8


def estimators_table(study: Study) -> Table:
    columns = ["estimator", "method", "controls", "by the true graph"]
    model = study.setup.cells[0].model
    if not share_one_effect(study.performances):
        columns.append("scored against")
    rows = []
    for each in study.setup.cells[0].estimators:
        method = "your function"
        controls = ""
        if isinstance(each, MethodEstimator):
            method = each.plan.method
            controls = listing(sorted(each.plan.adjustment)) or "none"
        row = [each.name, method, controls, _VALIDITY[each.valid], effect_label(each, model)]
        rows.append(row[: len(columns)])
    return Table("", columns, rows, page_title="The estimators")


def results_table(study: Study) -> Table:
    measured = [row for each in study.performances for row in each.rows]
    decimals = _decimals(measured)
    swept = study.setup.cells[0].values
    columns = ["estimator", *swept, "n", *_SHOWN]
    has_own_errors = errors_differ_widely(study)
    after_bias = _SHOWN.index("bias") + 1
    if has_own_errors:
        columns.insert(columns.index("n", 1 + len(swept)) + 1 + after_bias, OWN_ERROR)
    if any(row["failures"] for row in measured):
        columns.append("failures")
    rows: list[list[Cell]] = []
    for each in study.performances:
        values = [f"{value:g}" for value in each.cell.values.values()]
        for n, row in zip(each.sizes, each.rows, strict=True):
            figures = [_figure(name, row[name], decimals) for name in _SHOWN]
            if has_own_errors:
                figures.insert(after_bias, _figure("bias", row["bias_mcse"], decimals))
            rows.append([each.estimator.name, *values, n, *figures, int(row["failures"])])
    errors = [_figure(name, _largest_error(name, measured), decimals) for name in _SHOWN]
    if has_own_errors:
        errors[after_bias - 2 : after_bias] = ["", "", ""]
    rows.append([ERROR_ROW, *("" for _ in swept), "", *errors, ""])
    caption = (
        "Each row sums up one estimator over many simulated data sets of size n. Width is that of its "
        "interval."
    )
    return Table("", columns, [row[: len(columns)] for row in rows], caption, page_title="How each did")


def errors_differ_widely(study: Study) -> bool:
    """Whether the largest Monte Carlo error of a bias would mislead about some row's."""
    errors = [row["bias_mcse"] for each in study.performances for row in each.rows if row["bias_mcse"] > 0]
    return bool(errors) and max(errors) > _WIDELY * min(errors)


def _decimals(rows: Sequence[dict[str, float]]) -> int:
    """One number of decimals, enough for three digits of the least SD, keeps the columns comparable."""
    sds = [row["sd"] for row in rows if row["sd"] > 1e-9 * abs(row["truth"])]
    return max(2 - math.floor(math.log10(min(sds))), 0) if sds else 4


def _figure(name: str, value: float, decimals: int) -> str:
    if math.isnan(value):
        return "n/a"
    if name in _SHARES:
        return f"{value:.1%}"
    return f"{value:z,.{decimals}f}" if decimals <= _MOST_DECIMALS else number(value)


def _largest_error(name: str, rows: Sequence[dict[str, float]]) -> float:
    errors = (row[f"{name}_mcse"] for row in rows)
    return max((error for error in errors if not math.isnan(error)), default=math.nan)


def sizes_table(study: Study) -> Table:
    sizes = study.sizes_asked_for()
    # One size cannot show a crossing. In a sweep they would crowd out the results, unless sizes are wanted.
    if len(study.setup.sizes) > 1 and (sizes or len(study.setup.cells) == 1):
        sizes += study.crossovers()
    rows: list[list[Cell]] = [
        [each.estimator, *(f"{v:g}" for v in each.sweep.values()), each.goal, each.n, each.explanation]
        for each in sizes
    ]
    return Table("Sample size", ["estimator", *study.setup.cells[0].values, "goal", "n", ""], rows)


def measures_table(performance: Performance) -> Table:
    rows = [
        [
            name.replace("_", " "),
            *(f"{number(row[name])} ({number(row[f'{name}_mcse'], 2)})" for row in performance.rows),
        ]
        for name in MEASURES
    ]
    subject = performance.estimator.name + in_cells([performance.cell.values.items()])
    columns = ["", *(f"n = {n:,}" for n in performance.sizes)]
    return Table(f"{subject}: each measure, with its Monte Carlo error", columns, rows)
