"""National spend in a panel: one total for each period, repeated on every unit's row.

    a row's spend = the period's total * its unit's size / the sum of all units' sizes

A unit's size is the mean of the graph's ``size``, or else of the outcome, as in the fit. A missing row takes
its share with it, since what it returned is not counted either.
"""

from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.errors import DataError
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.grid import Grid
from causal_dag.graph.channels import NOT_NATIONAL, NOT_NATIONAL_REPAIR
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.media import MediaTable


def with_national_spend_shared(graph: Graph, table: MediaTable, lacking_spend: set[str]) -> MediaTable:
    """``lacking_spend`` are channels whose exposure stands in for a spend column that was not read."""
    dataset = table.dataset
    if dataset.unit is None or dataset.period is None or graph.outcome not in table.columns:
        return table
    grid = Grid.of(dataset)
    national = []
    for channel, spend in table.spend.items():
        declared = graph.details(channel).national
        if declared is False:
            continue
        if is_same_in_all_units(spend, grid):
            national.append(channel)
        elif declared and channel not in lacking_spend and _differs(spend, grid):
            raise DataError(NOT_NATIONAL.format(channel), NOT_NATIONAL_REPAIR)
    if not national:
        return table
    shares = row_shares(table, grid, graph.outcome or "")
    note = Note("curves.national", names=tuple(national), by=graph.size if table.size is not None else None)
    return replace(
        table,
        dataset=replace(dataset, notes=(*dataset.notes, note)),
        spend={**table.spend, **{channel: table.spend[channel] * shares for channel in national}},
        national=tuple(national),
    )


def row_shares(table: MediaTable, grid: Grid, outcome: str) -> Floats:
    """The part of a national total that falls to each row."""
    size = unit_sizes(table, grid, outcome)
    return np.asarray(size / size.sum())[grid.unit]


def unit_sizes(table: MediaTable, grid: Grid, outcome: str) -> Floats:
    size = grid.unit_means(np.abs(only_column(table, outcome)) if table.size is None else table.size)
    return np.where(size > 0, size, size.mean() or 1.0)


def is_same_in_all_units(spend: Floats, grid: Grid) -> bool:
    """And is seen to be so: some period with spend has several units."""
    has_company = np.bincount(grid.period)[grid.period] > 1
    return bool(spend[has_company].any()) and not _differs(spend, grid)


def _differs(spend: Floats, grid: Grid) -> bool:
    of_one_unit = np.zeros(grid.shape[1])
    of_one_unit[grid.period] = spend
    return not np.allclose(spend, of_one_unit[grid.period], rtol=1e-9, atol=0)
