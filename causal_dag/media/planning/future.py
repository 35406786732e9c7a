"""A fitted model whose table goes on into the future, with today's plan in its new rows.

Today's plan repeats the spend, the prices and the controls of a year before. The outcome and the mediators
are predicted from those. They are only the point from which a change is measured, and matter where effects
multiply or a mediator saturates.
"""

from dataclasses import replace

import numpy as np

from causal_dag.estimators.curves.table import calendar_rows
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.fitted_equation import FittedEquation
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.model import FittedModel
from causal_dag.fitting.period_axis import period_dates
from causal_dag.graph.graph import Graph
from causal_dag.media.prediction import Targets, cycle, predict, repeated_periods
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.tables.media import MediaTable

_DRAWS = 400


def reach(model: FittedModel) -> int:
    """The periods for which spend goes on acting. An echo never ends, and is followed for one more cycle."""

    def window(equation: FittedEquation) -> int:
        curves = [
            response.max_lag for each in (equation, *equation.calibrated) for response in each.form.responses
        ]
        return max([0, *curves, *(term.lag for term in equation.specification.linear_causes)])

    lags = sum(map(window, model.equations))
    has_echo = any(each.echoes(each.draws[:1]) for each in model.equations)
    return int(lags + has_echo * cycle(model.grid))


def extended(graph: Graph, model: FittedModel, periods: int, seed: int) -> FittedModel:
    """With this many more periods, for each unit that has a row in the table's last quarter of a cycle."""
    table = model.table
    known = model.grid.shape[1]
    is_open = model.grid.observed[:, -max(cycle(model.grid) // 4, 1) :].any(axis=1, keepdims=True)
    unit, period = np.nonzero(np.hstack([model.grid.observed, np.repeat(is_open, periods, axis=1)]))
    source = repeated_periods(model.grid, period)

    def repeated(column: Floats) -> Floats:
        return model.grid.cells(column)[unit, source]

    dataset = replace(
        table.dataset,
        columns={},
        period=period,
        unit=None if table.dataset.unit is None else unit,
        dates=None if table.dataset.dates is None else period_dates(table.dataset, period),
        source_rows=None,
    )
    columns = {
        node: {name: repeated(each) for name, each in of.items()} for node, of in table.columns.items()
    }
    for node in graph.calendar_nodes & columns.keys():
        ahead = calendar_rows(graph, node, dataset, period)
        columns[node] |= {name: each for name, each in ahead.items() if name in columns[node]}
    longer = MediaTable(
        dataset=dataset,
        columns=columns,
        spend={channel: repeated(spend) for channel, spend in table.spend.items()},
        value=repeated(table.value),
        size=None if table.size is None else repeated(table.size),
        national=table.national,
    )
    grid = Grid(unit, period, model.grid.weeks_per_period)
    _predict_in_place(model.thinned(_DRAWS), longer, grid, np.flatnonzero(period >= known), seed)
    return replace(model, table=longer, grid=grid)


def _predict_in_place(model: FittedModel, table: MediaTable, grid: Grid, rows: Integers, seed: int) -> None:
    """Each mediator that is no channel, and then the outcome."""
    for count, equation in enumerate(model.equations, 1):
        node = equation.specification.outcome
        if node not in table.spend:
            column = only_column(table, node)
            so_far = replace(model, equations=model.equations[:count])
            column[rows] = predict(so_far, Targets(table, grid, rows, followed=()), 0.5, seed)[0]
