"""A study's tables."""

import math
from collections.abc import Sequence

from causal_dag.core.words import Cell, listing
from causal_dag.reporting.digits import rounded_by_error, std_error_text
from causal_dag.reporting.render.report import Table
from causal_dag.reporting.studies.headlines import share_one_effect
from causal_dag.reporting.studies.labels import cell_label, effect_label, in_cells
from causal_dag.reporting.studies.measure_text import measure_text, shared_decimals
from causal_dag.reporting.studies.sample_size import crossover_sentence, goal_text, size_text
from causal_dag.studies.estimators import MethodEstimator
from causal_dag.studies.measures import MEASURES
from causal_dag.studies.performance import Performance
from causal_dag.studies.study import Study

ERROR_ROW = "MC error"
OWN_ERROR = "+/-"
_WIDELY = 4  # A judgement: just above the ratio that a tenfold range of sizes gives by itself.
_SHOWN = ("truth", "mean", "bias", "sd", "rmse", "coverage", "width", "power")
_VALIDITY = {True: "valid", False: "biased", None: ""}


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
    decimals = shared_decimals(study)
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
            figures = [measure_text(name, row[name], decimals) for name in _SHOWN]
            if has_own_errors:
                figures.insert(after_bias, measure_text("bias", row["bias_mcse"], decimals))
            rows.append([each.estimator.name, *values, n, *figures, int(row["failures"])])
    errors = [measure_text(name, _largest_error(name, measured), decimals) for name in _SHOWN]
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


def _largest_error(name: str, rows: Sequence[dict[str, float]]) -> float:
    errors = (row[f"{name}_mcse"] for row in rows)
    return max((error for error in errors if not math.isnan(error)), default=math.nan)


def sizes_table(study: Study) -> Table:
    rows = [
        [
            each.estimator,
            *(f"{v:g}" for v in each.sweep.values()),
            goal_text(each),
            size_text(each),
            each.explanation,
        ]
        for each in study.sizes_asked_for()
    ]
    return Table("Sample size", ["estimator", *study.setup.cells[0].values, "goal", "n", ""], rows)


def crossovers_table(study: Study) -> Table:
    setup = study.setup
    # One size cannot show a crossing. In a sweep they would crowd out the results, unless sizes are wanted.
    is_shown = len(setup.sizes) > 1 and (len(setup.cells) == 1 or study.sizes_asked_for())
    rows = [
        [*filter(None, [cell_label(each.sweep.items())]), crossover_sentence(each)]
        for each in (study.crossovers() if is_shown else ())
    ]
    return Table("Accuracy, by root mean squared error (RMSE)", (), rows)


def measures_table(performance: Performance) -> Table:
    rows = [
        [
            name.replace("_", " "),
            *(_with_error(row, name) for row in performance.rows),
        ]
        for name in MEASURES
    ]
    subject = performance.estimator.name + in_cells([performance.cell.values.items()])
    columns = ["", *(f"n = {n:,}" for n in performance.sizes)]
    return Table(f"{subject}: each measure, with its Monte Carlo error", columns, rows)


def _with_error(row: dict[str, float], name: str) -> str:
    error = row[f"{name}_mcse"]
    return f"{rounded_by_error(row[name], error).value} ({std_error_text(error)})"
