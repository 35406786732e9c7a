"""Channels that are bought for all units at once, and so cannot move in some units alone."""

import numpy as np

from causal_dag.estimators.curves.national import is_same_in_all_units
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.model import FittedModel
from causal_dag.media.record import FitRecord
from causal_dag.numerics.arrays import Floats, Mask


def national_channels(record: FitRecord) -> frozenset[str]:
    """Those whose spend or exposure is the same in every unit, or that reach a unit which never pays."""
    model = record.model

    def is_national(channel: str) -> bool:
        if channel in model.table.national:
            return True
        if record.graph.details(channel).national is False:
            return False
        exposure = only_column(model.table, channel)
        return is_same_in_all_units(exposure, model.grid) or bool(exposure[~is_billed(model, channel)].any())

    return frozenset(filter(is_national, record.graph.channels))


def is_billed(model: FittedModel, channel: str) -> Mask:
    """For each row, whether its unit ever bears any of the channel's cost."""
    return np.asarray(np.bincount(model.grid.unit, model.table.spend[channel] != 0)[model.grid.unit] > 0)


def shared_out(totals: Floats, today: Floats, grid: Grid) -> Floats:
    """Each period's total among its rows: in today's proportions, or else in those of the whole table."""
    has_some = np.bincount(grid.period, today)[grid.period] != 0
    weights = np.where(has_some, today, grid.unit_means(today)[grid.unit])
    sums = np.bincount(grid.period, weights)[grid.period]
    return totals[grid.period] * np.divide(weights, sums, out=np.zeros(len(sums)), where=sums != 0)
