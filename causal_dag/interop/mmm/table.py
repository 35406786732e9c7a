"""The joint model's data as one numeric table, with lags, calendar terms and categories as columns."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted
from causal_dag.errors import DataError
from causal_dag.estimators.calendar import calendar_columns, calendar_note
from causal_dag.estimators.design import Design
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import make_plan
from causal_dag.graph.channels import SIZE, VALUE, spend_key
from causal_dag.graph.notation import format_terms
from causal_dag.interop.mmm.columns import POPULATION, Columns, ControlColumn, name_columns
from causal_dag.interop.mmm.joint_model import JointModel
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.groups import is_pattern, member_key

if TYPE_CHECKING:
    import pandas as pd

_FIRST_MADE_UP_DATE = np.datetime64("2000-01-03")  # A Monday.


def expected_controls(model: JointModel) -> Iterator[ControlColumn]:
    """The controls' columns, as far as the graph alone can tell. Any other has one, under its bare name."""
    one_period = Dataset({}, period=np.zeros(1, np.int64))
    for term in model.controls:
        details = model.graph.details(term.name)
        endings = [""]
        if details.calendar and not details.country:
            endings = list(calendar_columns(details.calendar, one_period))
        elif details.columns and not any(map(is_pattern, details.patterns)):
            endings = [member_key("", header) for header in sorted(details.patterns)]
        for ending in endings:
            yield term, ending


def lay_out(
    model: JointModel, dataset: Dataset, needs_population: bool
) -> tuple[Columns, "pd.DataFrame", list[Note]]:
    import pandas as pd

    design = _design(model, dataset)
    rows = design.positions(slice(0, design.rows))
    controls, constant = _control_columns(design)
    names = name_columns(model, dataset.time_column, dataset.unit_column, needs_population)
    names = names.with_controls(controls)

    columns: dict[str, Any] = {names.time: _dates(dataset)[rows]}
    if names.unit and dataset.unit is not None:
        columns[names.unit] = np.array(dataset.unit_labels)[dataset.unit[rows]]
    for node, name in {model.outcome: names.outcome, **names.channels}.items():
        columns[name] = dataset.columns[node][0, rows]
    for channel, name in names.spend.items():
        columns[name] = dataset.columns.get(spend_key(channel), dataset.columns[channel])[0, rows]
    if names.value:
        is_column = VALUE in dataset.columns
        columns[names.value] = dataset.columns[VALUE][0, rows] if is_column else model.value
    if names.population:
        size = SIZE if model.graph.size else POPULATION
        columns[names.population] = dataset.columns.get(size, np.ones((1, dataset.rows)))[0, rows]
    columns.update(zip(names.controls, controls.values(), strict=True))
    return names, pd.DataFrame(columns), list(_notes(model, design, names, constant))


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
    return design


def _dates(dataset: Dataset) -> Any:
    assert dataset.period is not None
    return _FIRST_MADE_UP_DATE + 7 * dataset.period if dataset.dates is None else dataset.dates


def _control_columns(design: Design) -> tuple[dict[ControlColumn, Floats], list[str]]:
    """Those that vary; and the names of those that never change within a unit, which the tools refuse."""
    varying = {}
    constant = []
    for term in design.controls:
        feature = design.feature(design.dataset, term)
        label = format_terms([term])[0]
        values = np.asarray(feature.values(slice(0, design.rows)), float).reshape(-1, design.rows)
        for name, column in zip(feature.names, values, strict=True):
            if np.ptp(column.reshape(design.effects.count, -1), axis=1).any():
                varying[term, name.removeprefix(label)] = column
            else:
                constant.append(name)
    return varying, constant


def _least(dataset: Dataset, channel: str) -> float:
    return min(
        float(dataset.columns[key].min()) for key in (channel, spend_key(channel)) if key in dataset.columns
    )


def _notes(model: JointModel, design: Design, names: Columns, constant: list[str]) -> Iterator[Note]:
    dataset = design.dataset
    if dataset.dates is None:
        yield Note("export.made_up_dates", first=str(_FIRST_MADE_UP_DATE))
    if names.population and not model.graph.size and POPULATION not in dataset.columns:
        yield Note("export.no_population", column=POPULATION)
    for term in design.controls:
        kind = model.graph.details(term.name).calendar
        if kind and (note := calendar_note(term.name, kind, dataset)):
            yield note
    if constant:
        yield Note("export.constant_controls", names=tuple(constant))
    if design.depth:
        yield Note("export.history_rows", periods=design.depth)
    if negative := [channel for channel in model.windows if _least(dataset, channel) < 0]:
        yield Note("export.negative_spend", channels=tuple(negative))
