"""The joint model's data as one numeric table, under column names that every tool accepts."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.core.words import counted
from causal_dag.errors import DataError
from causal_dag.estimators.calendar import calendar_columns, calendar_note
from causal_dag.estimators.design import Design
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import make_plan
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.interop.mmm.model import JointModel
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd

POPULATION = "population"
# R's reserved words, and names that the tools give to columns or dimensions of their own.
_RESERVED = re.compile(
    "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA"
    "|ds|dep_var|auto|intercept|channel|control"
)
_FIRST_MADE_UP_DATE = np.datetime64("2000-01-03")


@dataclass(frozen=True)
class Columns:
    """Names in the exported table. ``sources`` says what each column holds, in the graph's own words."""

    time: str
    unit: str | None
    outcome: str
    channels: dict[str, str]
    controls: tuple[str, ...]
    population: str | None
    sources: dict[str, str]
    notes: tuple[str, ...]
    frame: "pd.DataFrame | None"


class _Namer:
    def __init__(self) -> None:
        self.sources: dict[str, str] = {}

    def __call__(self, source: str, wanted: str | None = None) -> str:
        stem = re.sub(r"\W+", "_", wanted or source).strip("_")
        name = stem = stem if stem[:1].isalpha() and not _RESERVED.fullmatch(stem) else f"x_{stem}"
        count = 1
        while name in self.sources:
            name = f"{stem}_{(count := count + 1)}"
        self.sources[name] = source
        return name


def lay_out(
    model: JointModel, dataset: Dataset | None, time: str | None, unit: str | None, sized: bool
) -> Columns:
    """``sized``: whether a panel needs a population. Without data, ``time`` and ``unit`` name the axes."""
    if dataset is not None:
        time = dataset.time_column
        unit = dataset.unit_column
    name = _Namer()
    time = name(time or "date")
    unit = unit and name(unit)
    outcome = name(model.outcome)
    channels = {channel: name(channel) for channel in model.windows}
    # A tool may sort its channels, and the lists of settings must still line up with them.
    channels = dict(sorted(channels.items(), key=lambda item: item[1]))
    population = name(POPULATION) if sized and unit else None
    if dataset is None:
        controls = [name(*_labels(term, part)) for term in model.controls for part in _parts(model, term)]
        return Columns(time, unit, outcome, channels, tuple(controls), population, name.sources, (), None)
    import pandas as pd

    design = _design(model, dataset)
    notes: list[str] = []
    rows = design.positions(slice(0, design.rows))
    columns: dict[str, Any] = {time: _dates(dataset, notes)[rows]}
    if unit and dataset.unit is not None:
        columns[unit] = np.array(dataset.unit_labels)[dataset.unit[rows]]
    for node, column in {model.outcome: outcome, **channels}.items():
        columns[column] = dataset.columns[node][0, rows]
    if population:
        columns[population] = dataset.columns.get(POPULATION, np.ones((1, dataset.rows)))[0, rows]
        if POPULATION not in dataset.columns:
            notes.append(f"The table has no '{POPULATION}' column, so every unit gets 1. Add the real sizes.")
    varying = _control_columns(design, name, notes)
    notes += _media_notes(model, dataset, design)
    frame = pd.DataFrame(columns | varying)
    return Columns(time, unit, outcome, channels, tuple(varying), population, name.sources, (*notes,), frame)


def _labels(term: Term, part: str) -> tuple[str, str]:
    """A column as the graph spells it, and as the table does."""
    return format_terms([term])[0] + part, f"{term.name}{f' lag{term.lag}' if term.lag else ''}{part}"


def _parts(model: JointModel, term: Term) -> list[str]:
    kind = model.graph.details(term.name).calendar
    return list(calendar_columns(kind, Dataset({}, period=np.zeros(1, np.int64)))) if kind else [""]


def _design(model: JointModel, dataset: Dataset) -> Design:
    """The rows and columns of a regression on the controls. The tool does the channels' lags itself."""
    if dataset.period is None:
        raise DataError(
            "A media-mix model needs a time axis, and the table has none.",
            "Name the column of dates with --time, or with 'time:' in the graph.",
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
    design = Design(
        make_plan(model.graph, options, is_series=True, is_panel=dataset.unit is not None), dataset
    )
    design.require_enough_rows()
    return design


def _dates(dataset: Dataset, notes: list[str]) -> Any:
    assert dataset.period is not None
    if dataset.dates is not None:
        return dataset.dates
    notes.append(f"The tool needs dates, so the periods are written as weeks from {_FIRST_MADE_UP_DATE}.")
    return _FIRST_MADE_UP_DATE + 7 * dataset.period


def _control_columns(design: Design, name: _Namer, notes: list[str]) -> dict[str, Floats]:
    """Without those that never change within a unit, which the intercepts cover and the tools refuse."""
    columns = {}
    constant = []
    dataset = design.dataset
    for term in design.controls:
        feature = design.feature(dataset, term)
        label = format_terms([term])[0]
        values = np.asarray(feature.values(slice(0, design.rows)), float).reshape(-1, design.rows)
        for full, column in zip(feature.names, values, strict=True):
            if np.ptp(column.reshape(design.effects.count, -1), axis=1).any():
                columns[name(*_labels(term, full.removeprefix(label)))] = column
            else:
                constant.append(full)
        kind = design.plan.graph.details(term.name).calendar
        if kind and (note := calendar_note(term.name, kind, dataset)):
            notes.append(note)
    if constant:
        notes.append(
            f"Left out {name_list(constant)}: constant over time, so the intercept stands in for it."
        )
    return columns


def _media_notes(model: JointModel, dataset: Dataset, design: Design) -> list[str]:
    notes = []
    if design.depth:
        notes.append(f"The first {counted(design.depth, 'period')} only supply lags, and have no row.")
    if negative := [channel for channel in model.windows if dataset.columns[channel].min() < 0]:
        notes.append(f"Spend is negative in some rows of {name_list(negative)}. Correct that before fitting.")
    return notes
