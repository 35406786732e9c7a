"""The default method where nodes have an adstock or a saturation: a contrast of the Bayesian fit.

A channel's question goes to the one model of all channels where it can. Any other gets one equation with the
plan's own controls.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from causal_dag.errors import DataError
from causal_dag.estimators.curves.amounts import amount_notes, lacking_amounts, with_usable_priors
from causal_dag.estimators.curves.equations import own_equation
from causal_dag.estimators.curves.returns import (
    MOST_NEGATIVE,
    counted_window,
    effect_draws,
    roas_draws,
    summarised,
)
from causal_dag.estimators.curves.summary import explain_curves
from causal_dag.estimators.curves.table import media_table
from causal_dag.estimators.curves.terms import usable_curves
from causal_dag.estimators.design import Design
from causal_dag.estimators.details import MissingCurve
from causal_dag.estimators.estimates import Estimates, FitSummary, IntervalEstimate, by_chunks
from causal_dag.estimators.planning import Plan, SharedFits
from causal_dag.estimators.regression.linear_fit import design_errors, linear_estimates
from causal_dag.estimators.series import auto
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.grid import FEWEST_PERIODS, Grid
from causal_dag.fitting.model import FittedModel
from causal_dag.fitting.posterior import fit_model, fit_structure
from causal_dag.fitting.structure import Specification, measured_causes, structure_for
from causal_dag.graph.channels import VALUE, spend_key
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.numerics.least_squares import least_squares
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.media import MediaTable

_OF_LINEAR_ERRORS = ("estimates.autocorrelated_residuals", "estimates.periods_compared")


def fit(plan: Plan, dataset: Dataset, explain: bool, shared: SharedFits | None = None) -> Estimates:
    """``shared`` is for a dataset of one replication."""
    auto.refuse_options_of_groups(plan, "the graph declares a curve", "a Bayesian model")
    plan.options.refuse_weights("The Bayesian model of a graph with curves")
    if explain:
        return _explained(plan, dataset, {} if shared is None else shared)

    def fit_one(one: Dataset) -> Estimates:
        with suppress(DataError, np.linalg.LinAlgError):
            model, _ = _fitted(plan, one, {} if shared is None else shared)
            return _as_estimates(_scored(plan, model))
        return Estimates.failed(1)

    return by_chunks(dataset, fit_one, 1)


def _scored(plan: Plan, model: FittedModel) -> IntervalEstimate:
    names = plan.question.treatment_names
    if plan.roas:
        return summarised(roas_draws(plan, model, names[0], plan.roas), plan.options.level)
    effects = [effect_draws(plan, model, [counted_window(plan, model, name)])[0] for name in names]
    return summarised(np.sum(effects, axis=0), plan.options.level)


def _as_estimates(effect: IntervalEstimate) -> Estimates:
    return Estimates(*np.array([[effect.value], [effect.std_error], *np.reshape(effect.interval, (2, 1))]))


def _explained(plan: Plan, dataset: Dataset, shared: SharedFits) -> Estimates:
    try:
        model, linear = _fitted(plan, dataset, shared)
    except np.linalg.LinAlgError:
        raise DataError(
            "The curves cannot be fitted to these data.", "Look for wild values in the table."
        ) from None
    effect, summary = explain_curves(plan, model)
    of_calendar = model.table.dataset.notes[len(dataset.notes) :]
    notes = [
        *amount_notes(plan, dataset.columns),
        *summary.notes,
        *(linear.notes if linear else ()),
        *of_calendar,
    ]
    summary = replace(summary, notes=[*dict.fromkeys(notes)], influence=linear.influence if linear else None)
    summary = replace(summary, missing_curves=_missing_curves(plan, dataset))
    return replace(_as_estimates(effect), fit_summary=summary)


def _missing_curves(plan: Plan, dataset: Dataset) -> tuple[MissingCurve, ...] | None:
    """Where a treatment has one curve or none, the default method's tests for the other."""
    details = map(plan.graph.details, plan.question.treatment_names)
    if plan.is_joint or all(each.adstock and each.saturation for each in details):
        return None
    with suppress(DataError):
        summary = auto.fit(replace(plan, ignores_curves=True), dataset, explain=True).fit_summary
        return summary.missing_curves if summary else None
    return None


def _fitted(plan: Plan, dataset: Dataset, shared: SharedFits) -> tuple[FittedModel, FitSummary | None]:
    """The model, and the summary of any linear fit that screened the data."""
    graph = with_usable_priors(plan.graph, lacking_amounts(plan.graph, dataset.columns))
    linear = None
    if plan.is_joint:
        _require_amounts_of_experiments(plan.graph, dataset)
        dated = () if dataset.period is None else graph.calendar_nodes & measured_causes(graph)
        table = media_table(graph, dataset, plan.variables, dated)
        structure = structure_for(graph, table)
        equations = (*structure.calibrated, *structure.equations)
    else:
        equation = own_equation(plan)
        table = media_table(
            graph, dataset, plan.variables, graph.calendar_nodes & {t.name for t in equation.controls}
        )
        # A control that never ran adds nothing, as the linear fit will say.
        idle = {node for node in equation.curves if not dataset.columns[node].any()} - {*equation.causes}
        equations = (
            replace(equation, curves={k: lag for k, lag in equation.curves.items() if k not in idle}),
        )
    _require_usable(graph, table, equations)
    if not plan.is_joint:
        linear = _screen(plan, dataset)
    if plan.options.period_effects:
        table, equations = _with_period_means(plan, table, equations[-1])
    options = plan.options
    key = graph, repr(equations), options.draws, options.seed, dataset.period is None, dataset.unit is None
    if key not in shared and plan.is_joint:
        shared[key] = fit_structure(graph, structure, table, options.draws, options.seed)
    elif key not in shared:
        shared[key] = fit_model(graph, equations, table, options.draws, options.seed)
    return shared[key], linear


def _require_amounts_of_experiments(graph: Graph, dataset: Dataset) -> None:
    lacking = lacking_amounts(graph, dataset.columns)
    for each in graph.experiments:
        for key in (spend_key(each.channel), *[VALUE] * (each.roas is not None)):
            if key in lacking:
                raise DataError(
                    f"The experiment on '{each.channel}' is in money, but there is no column "
                    f"'{graph.amount_headers[key]}'.",
                    "Add the column, or take the experiment out of the graph.",
                )
    if graph.experiments and dataset.period is None:
        raise DataError("The graph has experiments, but the table has no time axis.")


def _require_usable(graph: Graph, table: MediaTable, equations: tuple[Specification, ...]) -> None:
    dataset = table.dataset
    if dataset.rows < FEWEST_PERIODS:
        raise DataError(f"Too few rows: a curve needs {FEWEST_PERIODS}, and the table has {dataset.rows}.")
    for node in sorted({node for each in equations for node in (each.outcome, *each.causes, *each.curves)}):
        if node in dataset.levels and any(node in each.curves for each in equations):
            raise DataError(f"'{node}' has a curve, but is a category.", "A curve needs a column of numbers.")
        if len(table.columns[node]) != 1:
            raise DataError(f"'{node}' must be one column of numbers, for a fit with curves.")
        column = only_column(table, node)
        if not np.isfinite(column @ column):
            raise DataError(
                f"The numbers of '{node}' are too large to square.", "State them in larger units."
            )
        negative = float(np.mean(column < 0))
        if graph.details(node).saturation and any(node in each.curves for each in equations):
            if negative > MOST_NEGATIVE:
                raise DataError(
                    f"'{node}' saturates, but is negative in {negative:.0%} of the rows.",
                    "A saturation curve starts at zero. Give raw spend, not centred or differenced values.",
                )
            if not column.any():
                raise DataError(f"'{node}' is constant: it is 0 in every row.", "Use rows in which it ran.")


def _screen(plan: Plan, dataset: Dataset) -> FitSummary:
    """A linear fit, for its refusals and notes. A curve's shape alone must never tell two causes apart."""
    equation = own_equation(plan)
    others = [Term(name) for name in usable_curves(plan) if name not in equation.causes]
    dated = [term for term in plan.controls if term.name in plan.graph.calendar_nodes]
    design = Design(plan, dataset, sorted({*others, *dated, *equation.confounders}))
    if design.spare_rows < design.rows // 4 + 2:  # A curve has far fewer parameters than lags.
        latest = tuple(map(Term._make, sorted(dict(reversed(design.treatment)).items())))
        design = Design(
            replace(plan, question=replace(plan.question, treatment=latest)), dataset, design.controls
        )
    design.require_enough_rows()
    matrix = design.matrix(dataset)
    fitted = least_squares(matrix, design.contrasts(True)[1])
    errors, kind = design_errors(design, fitted.influence)
    summary = linear_estimates(design, dataset, matrix, fitted, errors, True, kind=kind).fit_summary
    assert summary is not None
    return replace(summary, notes=[note for note in summary.notes if note.code not in _OF_LINEAR_ERRORS])


def _with_period_means(
    plan: Plan, table: MediaTable, equation: Specification
) -> tuple[MediaTable, tuple[Specification, ...]]:
    """Each period's mean treatment as a control, which stands for period effects (Mundlak 1978).

    The baseline's shared shocks take up the rest of them.
    """
    grid = Grid.of(table.dataset)
    columns = dict(table.columns)
    means = []
    for name, lag in plan.question.treatment:
        values = only_column(table, name)
        departures = values - grid.unit_means(values)[grid.unit]
        by_period = np.bincount(grid.period, departures) / np.maximum(np.bincount(grid.period), 1)
        label = f"the period's mean of '{name}'"
        columns[label] = {label: by_period[grid.period]}
        means.append(Term(label, lag))
    return replace(table, columns=columns), (replace(equation, confounders=(*equation.confounders, *means)),)
