"""The joint model's data as one numeric table, with lags, calendar terms and categories as columns.

Its first ``max_lag`` periods are a warm-up. They fill the adstock, and their outcome is not fitted.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted
from causal_dag.errors import DataError
from causal_dag.estimators.calendar import calendar_columns, calendar_note
from causal_dag.estimators.curves.national import unit_sizes
from causal_dag.estimators.curves.table import media_table
from causal_dag.estimators.design import Design
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import make_plan
from causal_dag.fitting.equation import is_per_head
from causal_dag.fitting.grid import Grid, lagged
from causal_dag.graph.channels import SIZE
from causal_dag.graph.notation import format_terms
from causal_dag.interop.mmm.columns import POPULATION, Columns, ControlColumn, name_columns
from causal_dag.interop.mmm.handover import Tool, ToolTable
from causal_dag.interop.mmm.joint_model import JointModel
from causal_dag.interop.mmm.requirements import require_usable_amounts, tool_dates, varies
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.groups import is_pattern, member_key
from causal_dag.tables.media import MediaTable

Controls = dict[ControlColumn, Floats]  # Each of shape (units, periods).


def expected_controls(model: JointModel) -> Iterator[ControlColumn]:
    """The controls' columns, as far as the graph alone can tell. Any other has one, under its bare name."""
    one_period = Dataset({}, period=np.zeros(1, np.int64))
    for term in model.linear_controls:
        details = model.graph.details(term.name)
        endings = [""]
        if details.calendar and not details.country:
            endings = list(calendar_columns(details.calendar, one_period))
        elif details.columns and not any(map(is_pattern, details.patterns)):
            endings = [member_key("", header) for header in sorted(details.patterns)]
        for ending in endings:
            yield term, ending


def lay_out(
    model: JointModel, dataset: Dataset, tool: Tool, has_population: bool
) -> tuple[JointModel, Columns, ToolTable, list[Note]]:
    """The model comes back without any organic media that the table does not bear out."""
    design = _design(model, dataset)
    first_fitted = max(design.depth, model.max_lag)
    grid = Grid.of(dataset)
    media = _media(model, dataset)
    dates, about_dates = tool_dates(dataset, grid.shape[1], tool)
    size = _size(model, media, grid) if has_population else np.ones(grid.shape[0])
    table = ToolTable(
        media=media,
        grid=grid,
        first_fitted=first_fitted,
        dates=dates,
        size=size,
        exposure_factors={node: _exposure_factor(model, node, media, grid, size) for node in model.curved},
    )
    require_usable_amounts(model, table, tool)

    controls, constant = _control_columns(design, table)
    notes = [*filter(None, [about_dates]), *_notes(model, design, table, constant, has_population)]
    if unlike := tuple(node for node in model.organic if not _acts_as_media(node, model, table, controls)):
        model = replace(model, organic=tuple(node for node in model.organic if node not in unlike))
        notes.append(Note("export.not_organic", tool=tool.title, nodes=unlike))
    if rates := tuple(node for node in model.curved if _is_rescaled(node, model, table)):
        notes.append(Note("export.exposure_by_size", tool=tool.title, channels=rates))
    controls = {column: cells for column, cells in controls.items() if column[0] in model.linear_controls}
    names = name_columns(
        model,
        tool.reserved,
        time=dataset.time_column,
        unit=dataset.unit_column,
        controls=controls,
        has_population=has_population,
        has_own_time=about_dates is not None and dataset.dates is not None,
    )
    return (
        model,
        names,
        replace(table, controls=dict(zip(names.controls, controls.values(), strict=True))),
        notes,
    )


def exported_frame(model: JointModel, names: Columns, table: ToolTable, tool: Tool) -> pd.DataFrame:
    grid = table.grid
    dataset = table.media.dataset
    cells: dict[str, Any] = {names.time: table.dates}
    if names.unit:
        cells[names.unit] = np.array(dataset.unit_labels)[:, None]
    cells[names.outcome] = table.cells(model.outcome)
    cells |= {name: table.exported(node, table.cells(node)) for node, name in names.channels.items()}
    cells |= {name: table.spend(channel) for channel, name in names.spend.items()}
    cells |= {name: table.exported(node, table.cells(node)) for node, name in names.organic.items()}
    if names.value:
        cells[names.value] = grid.cells(table.media.value)
    if names.population:
        cells[names.population] = table.size[:, None]
    if names.own_time:
        cells[names.own_time] = dataset.times.reshape(grid.shape)
    cells |= table.controls
    if tool.has_media_only_rows:
        cells |= {
            name: np.where(table.fitted, cells[name], np.nan) for name in (names.outcome, *names.controls)
        }
    first = table.first_fitted - model.max_lag
    return pd.DataFrame(
        {name: np.broadcast_to(values, grid.shape)[:, first:].flatten() for name, values in cells.items()}
    )


def _design(model: JointModel, dataset: Dataset) -> Design:
    """The rows and columns of a regression on the controls. The tool does the channels' lags itself."""
    if dataset.period is None:
        raise DataError(
            "A media-mix model needs a time axis, and the table has none.",
            f"Name the column of dates with {flag('time')}, or with 'time:' in the graph.",
        )
    units = 1 if dataset.unit is None else len(dataset.unit_labels)
    if lacking := units * (int(dataset.period.max()) + 1) - dataset.rows:
        raise DataError(
            f"The table lacks {counted(lacking, 'row')}, and the tool would carry spend across the gaps.",
            "Give every period (and unit) a row, or cut the table to a stretch with no gap.",
        )
    options = EstimateOptions(
        treatment=tuple(model.windows),
        outcome=model.outcome,
        horizon=0,
        adjust=model.controls,
        method="regression",
        allow_biased=True,
    )
    graph = model.graph.for_question(tuple(model.windows), model.outcome)
    plan = make_plan(graph, options, is_series=True, is_panel=dataset.unit is not None)
    design = Design(plan, dataset)
    design.require_enough_rows()
    if design.spare_rows - units * (model.max_lag - design.depth) < 1:
        raise DataError(
            f"Too few rows are left after the {counted(model.max_lag, 'period')} that fill the adstock.",
            f"Add periods, or give a shorter {flag('horizon')}.",
        )
    return design


def _media(model: JointModel, dataset: Dataset) -> MediaTable:
    """With a national spend shared among the units. A category cannot be organic media, and is left out."""
    graph = model.graph
    if POPULATION in dataset.columns and POPULATION not in dataset.levels and not graph.size:
        dataset = replace(dataset, columns={**dataset.columns, SIZE: dataset.columns[POPULATION]})
    numbers = [node for node in model.curved if node not in dataset.levels]
    return media_table(graph, dataset, [model.outcome, *numbers], ())


def _size(model: JointModel, media: MediaTable, grid: Grid) -> Floats:
    """With none given, a graph of channels reads it off the outcome, as `fit` does."""
    if media.size is None and not model.graph.channels:
        return np.ones(grid.shape[0])
    if media.size is None:
        return unit_sizes(media, grid, model.outcome)
    size = grid.unit_means(media.size)
    if (size <= 0).any():
        raise DataError(f"Each unit's '{model.graph.size or POPULATION}' must be above 0.")
    return size


def _exposure_factor(model: JointModel, node: str, media: MediaTable, grid: Grid, size: Floats) -> Floats:
    """The tools divide exposure by size, so a national total, or a rate like GRPs, is scaled by it."""
    if node not in media.columns:
        return np.ones_like(size)
    if node in model.windows and not model.graph.details(node).spend:  # The column is also its spend.
        is_shared = node in media.national
    else:
        exposure = media.columns[node][node]
        is_shared = bool(np.ptp(size)) and is_per_head(exposure, media.spend.get(node), grid, size)
    return size / size.sum() if is_shared else np.ones_like(size)


def _is_rescaled(node: str, model: JointModel, table: ToolTable) -> bool:
    """Where the column is the channel's spend, the note on national spend says so already."""
    is_spend = node in model.windows and not model.graph.details(node).spend
    return not is_spend and bool((table.exposure_factors[node] != 1).any())


def _control_columns(design: Design, table: ToolTable) -> tuple[Controls, list[str]]:
    """Those that vary; and the names of those that never change within a unit, which the tools refuse.

    Where a lag reaches back before the table, the first known value stands in. No such row is fitted.
    """
    varying = {}
    constant = []
    for term in design.controls:
        feature = design.feature(design.dataset, term)
        label = format_terms([term])[0]
        values = np.asarray(feature.values(slice(0, design.rows)), float).reshape(-1, design.rows)
        for name, column in zip(feature.names, values, strict=True):
            cells = np.pad(column.reshape(table.grid.shape[0], -1), ((0, 0), (design.depth, 0)), "edge")
            if np.ptp(cells[:, table.first_fitted :], axis=1).any():
                varying[term, name.removeprefix(label)] = cells
            else:
                constant.append(name)
    return varying, constant


def _acts_as_media(node: str, model: JointModel, table: ToolTable, controls: Controls) -> bool:
    """The tools give media a positive effect, which would be wrong for a price or a rival's spend.

    So it must be an amount whose lags' least-squares coefficients, within units, add up to more than zero.
    """
    if node not in table.media.columns:
        return False
    own = table.cells(node)
    if (own < 0).any() or not varies(own[:, table.first_fitted :]):
        return False
    media = [lagged(table.cells(name), lag, 0.0) for name, lag in sorted(model.media)]
    columns = np.array([table.cells(model.outcome), *controls.values(), *media])[..., table.first_fitted :]
    columns = (columns - columns.mean(axis=2, keepdims=True)).reshape(len(columns), -1)
    lengths = np.linalg.norm(columns[1:], axis=1).clip(np.finfo(float).tiny)
    slopes = np.linalg.lstsq(columns[1:].T / lengths, columns[0])[0] / lengths
    return bool(
        sum(slope for (term, _), slope in zip(controls, slopes, strict=False) if term.name == node) > 0
    )


def _notes(
    model: JointModel, design: Design, table: ToolTable, constant: list[str], has_population: bool
) -> Iterator[Note]:
    dataset = design.dataset
    if has_population and table.media.size is None:
        if model.graph.channels:
            yield Note("export.size_from_outcome", outcome=model.outcome)
        else:
            yield Note("export.no_population", column=POPULATION)
    if table.media.national:
        by = None if table.media.size is None else model.graph.size or POPULATION
        yield Note("curves.national", names=table.media.national, by=by)
    for term in design.controls:
        kind = model.graph.details(term.name).calendar
        if kind and (note := calendar_note(term.name, kind, dataset)):
            yield note
    if constant:
        yield Note("export.constant_controls", names=tuple(constant))
    if table.first_fitted > model.max_lag:
        yield Note("export.history_rows", periods=table.first_fitted - model.max_lag)
