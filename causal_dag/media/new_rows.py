"""Rows that a user wants predicted, laid over the fitted table, whose spend carries over into them."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.errors import DataError, suggest
from causal_dag.estimators.curves.national import row_shares
from causal_dag.estimators.curves.table import calendar_rows
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.fitted_equation import FittedEquation
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.model import FittedModel
from causal_dag.graph.graph import Graph
from causal_dag.media.prediction import Targets
from causal_dag.media.rows import row_label, row_place, unit_positions
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.tables.dataset import Dataset, has_predecessor
from causal_dag.tables.labels import label_key
from causal_dag.tables.media import MediaTable
from causal_dag.tables.times.spacing import find_spacing, one_step

_PRICE_DRIFT = 0.05  # A judgement: how far the cost of exposure may leave its fitted range unremarked.


def inputs(equation: FittedEquation) -> set[str]:
    return {each.node for each in equation.form.responses} | {each.node for each in equation.form.controls}


def _to_predict(model: FittedModel, given: Set[str]) -> tuple[set[str], set[str]]:
    """The outcome and the mediators that have to be predicted, and all the nodes that they need."""
    *mediators, last = model.equations
    needed = inputs(last)
    followed = {last.specification.outcome}
    for equation in reversed(mediators):
        if equation.specification.outcome in needed - given:
            followed.add(equation.specification.outcome)
            needed |= inputs(equation)
    return followed, needed


def overlaid(graph: Graph, model: FittedModel, new: MediaTable) -> Targets:
    """A table with a row for every cell, in which the new rows replace or follow the fitted ones."""
    fitted = model.table.dataset
    followed, needed = _to_predict(model, new.columns.keys())
    needed |= new.columns.keys() & model.equations[-1].calibrated_channels
    unit = _units(fitted, new.dataset)
    period, axis = _periods(fitted, new.dataset)
    units, known = model.grid.shape
    periods = max(known, int(period.max()) + 1)
    _require_unbroken(new.dataset, unit, period, known)
    for channel in sorted({*graph.channels} & needed & new.columns.keys()):
        _require_no_negative(channel, model, new, unit, period)
    columns: dict[str, dict[str, Floats]] = {}
    for node in sorted(needed):
        if node in graph.calendar_nodes:
            given = calendar_rows(graph, node, axis, period)
        else:
            given = {} if node in followed else dict(_matched(graph, node, model.table, new))
        columns[node] = {}
        for name, values in model.table.columns[node].items():
            cells = np.pad(model.grid.cells(values), ((0, 0), (0, periods - known)))
            if node not in followed:
                cells[unit, period] = given.get(name, 0.0)  # No new row has that label or holiday.
            columns[node][name] = cells.ravel()
    every_unit, every_period = np.divmod(np.arange(units * periods), periods)
    dataset = Dataset({}, period=every_period, unit=every_unit)
    table = MediaTable(dataset, columns, spend={}, value=np.ones(units * periods), size=None)
    grid = Grid(every_unit, every_period, model.grid.weeks_per_period)
    return Targets(table, grid, unit * periods + period, followed)


def new_cells(model: FittedModel, new: Dataset) -> tuple[Integers, Integers]:
    """Each new row's unit and period, counted as the fit does."""
    return _units(model.table.dataset, new), _periods(model.table.dataset, new)[0]


def unused_amounts(graph: Graph, model: FittedModel, new: MediaTable) -> Iterator[Note]:
    """A prediction reads no size and no spend, so this names those that the rows seem to change."""
    table = model.table
    unit, period = new_cells(model, new.dataset)
    if table.size is not None and new.size is not None:
        sizes = model.grid.cells(table.size)[unit]
        if not np.allclose(new.size, new.size.clip(sizes.min(axis=1), sizes.max(axis=1)), atol=0):
            yield Note("media.size_unused", column=graph.size)
    for channel, spend in new.spend.items():
        exposure = only_column(new, channel)
        if np.array_equal(spend, exposure):  # The rows have no other column for it.
            continue
        paid = table.spend[channel]
        if channel in table.national:
            paid = paid / row_shares(table, model.grid, graph.outcome or "")
        bought = only_column(table, channel)
        prices = paid[bought > 0] / bought[bought > 0]
        usual = np.clip(spend.sum(), prices.min() * exposure.sum(), prices.max() * exposure.sum())
        is_as_bought = np.isclose(exposure, _as_fitted(model, bought, unit, period))
        is_as_paid = np.isclose(spend, _as_fitted(model, paid, unit, period))
        if (is_as_bought & ~is_as_paid & (exposure > 0)).any() or not np.isclose(
            spend.sum(), usual, _PRICE_DRIFT
        ):
            yield Note(
                "media.spend_unused", spend=graph.details(channel).spend, exposure=graph.headers[channel]
            )


def _as_fitted(model: FittedModel, column: Floats, unit: Integers, period: Integers) -> Floats:
    """The fitted column in these cells, and NaN where it had no row."""
    cells = np.full((model.grid.shape[0], max(model.grid.shape[1], period.max() + 1)), np.nan)
    cells[model.grid.unit, model.grid.period] = column
    return cells[unit, period]


def _require_no_negative(
    channel: str, model: FittedModel, new: MediaTable, unit: Integers, period: Integers
) -> None:
    """A refund that the fitted table holds may stay."""
    was_negative = _as_fitted(model, only_column(model.table, channel), unit, period) < 0
    for values in new.columns[channel].values():
        if (negative := np.flatnonzero((values < 0) & ~was_negative)).size:
            place = row_place(new.dataset, negative[0])
            raise DataError(f"'{channel}' is negative at {place}.", "Give it 0 or more.")


def _units(fitted: Dataset, new: Dataset) -> Integers:
    if new.unit is None:
        return np.zeros(new.rows, np.int64)
    positions = unit_positions(fitted)
    for name in new.unit_labels:
        if label_key(name) not in positions:
            raise DataError(f"The fit has no unit '{name}'.", suggest(name, fitted.unit_labels))
    return np.array([positions[label_key(name)] for name in new.unit_labels])[new.unit]


def _periods(fitted: Dataset, new: Dataset) -> tuple[Integers, Dataset]:
    """Each new row's period, counted as the fit does, and the time axis of both tables."""
    first, _ = row_label(fitted, int(fitted.times.argmin()))
    if (fitted.dates is None) != (new.dates is None):
        raise DataError(f"The rows' times are not of the same kind as the fitted table's, such as {first}.")
    if new.times.min() < fitted.times.min():
        early, _ = row_label(new, int(new.times.argmin()))
        raise DataError(f"The row for {early} comes before the fitted table, which starts at {first}.")
    _require_same_weekday(fitted, new)
    times = np.union1d(fitted.times, new.times)
    spacing = find_spacing(times)
    if spacing.first_uneven is not None or not np.array_equal(
        spacing.periods[np.searchsorted(times, fitted.times)], np.asarray(fitted.period)
    ):
        raise DataError(
            "The rows' times do not fall on the fitted table's periods.",
            f"Those start at {first}, and are {one_step(str(fitted.spacing))} apart.",
        )
    dates = None if fitted.dates is None else times
    axis = replace(fitted, columns={}, period=spacing.periods, dates=dates, unit=None)
    return spacing.periods[np.searchsorted(times, new.times)], axis


def _require_same_weekday(fitted: Dataset, new: Dataset) -> None:
    """A week that is dated by its last day would pass for the next, which starts a day later."""
    if fitted.spacing != "week" or fitted.dates is None or new.dates is None:
        return
    usual, given = (
        {f"{day:%A}" for day in np.unique(dates).astype("datetime64[D]").tolist()}
        for dates in (fitted.dates, new.dates)
    )
    if len(usual) == 1 and usual.isdisjoint(given):
        raise DataError(
            f"The fitted table dates each week by its {usual.pop()}, and these rows do not.",
            "Date each row by that day of its week.",
        )


def _require_unbroken(new: Dataset, unit: Integers, period: Integers, known: int) -> None:
    """Rows come by unit and then by period."""
    if (broken := np.flatnonzero((period > known) & ~has_predecessor(period, unit))).size:
        place = row_place(new, broken[0])
        raise DataError(
            f"There is no row for the period before {place}, whose spend would carry over.",
            "Give every period from the end of the fitted table on.",
        )


def _matched(graph: Graph, node: str, fitted: MediaTable, new: MediaTable) -> Mapping[str, Floats]:
    """The node's new columns, once it is sure that any that they lack stands for a label in no row."""
    for key in fitted.dataset.keys_of(node):
        if key not in new.dataset.columns:
            raise DataError(
                f"There is no column '{graph.headers.get(key, key)}', which the prediction needs."
            )
        labels = fitted.dataset.levels.get(key)
        if (labels is None) != (key not in new.dataset.levels):
            raise DataError(
                f"'{key}' holds labels in one table and numbers in the other.",
                "If they are labels, declare the node `type: category`.",
            )
        if labels is None:
            continue
        # The first label of a category has no column in a fit.
        is_set = graph.details(node).type == "set"
        seen = {*fitted.columns[node], *([] if is_set else [f"{key}[{labels[0]}]"])}
        for name in new.columns[node]:
            if name.startswith(f"{key}[") and name not in seen:
                label = name[len(key) + 1 : -1]
                raise DataError(f"The fit never saw the label '{label}' of '{key}'.", suggest(label, labels))
    return new.columns[node]
