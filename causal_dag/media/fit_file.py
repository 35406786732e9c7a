"""A fit as an archive. docs/reference/outputs.md describes the format.

Every name that a file holds is spelt out here, so that no class can change it. To store one more thing after
a release, give the reader the value that stands for its absence, and raise the version if an older program
would answer wrongly without it.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_dag.core.archive import ArchiveFormat
from causal_dag.core.notes import Note, in_words
from causal_dag.core.output import PathLike
from causal_dag.fitting import time_parts
from causal_dag.fitting.baseline import Control
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.fitted_equation import FittedEquation
from causal_dag.fitting.form import Draws, Form, Modifiers
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.model import FittedExperiment, FittedModel
from causal_dag.fitting.outcome_scale import OutcomeScale
from causal_dag.fitting.response import Response, Shapes
from causal_dag.fitting.structure import Specification
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.media.holdout import Holdout
from causal_dag.media.record import FitRecord
from causal_dag.media.returns import ReturnDraws
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.media import MediaTable

FIT_FORMAT = ArchiveFormat("fit", version=1, ending=".fit")
_ARRAY = "$array"  # In the header, {"$array": name} stands for the archive's array of that name.

_SHAPES = ("delay", "decay", "peak", "width", "family", "half", "slope", "history")
_DRAWS = ("power", "effects", "variation", "baseline", "departures", "rho", "df", "innovation_scale", "drift")
_SCALE = ("size", "centre", "deviation")
_MODIFIERS = ("periods", "periods_per_year")
_RESPONSE = ("node", "max_lag", "centre", "scale", "earlier")
_CONTROL = ("node", "column", "lag", "is_shrunk", "centre", "scale")
_TERMS = ("linear_causes", "confounders", "lagged_confounders", "other_controls")
_TIME_PARTS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "level": (time_parts.Level, ()),
    "line": (time_parts.Line, ("periods",)),
    "season": (time_parts.Season, ("periods_per_year", "first", "last")),
    "changing_season": (time_parts.ChangingSeason, ("periods_per_year", "periods")),
    "weekdays": (time_parts.Weekdays, ()),
    "breaks": (time_parts.Breaks, ("periods", "count")),
    "bends": (time_parts.Hinges, ("periods", "count")),
    "times_of_year": (time_parts.TimesOfYear, ("periods_per_year",)),
    "peaks": (time_parts.Peaks, ("periods_per_year", "positions")),
    "shared_shocks": (time_parts.SharedShocks, ("periods", "stretch")),
    "start_up": (time_parts.StartUp, ("weeks_per_period",)),
}
_AXES = ("period", "unit", "dates", "spacing", "time_column", "unit_column")
_RETURN = (
    "average",
    "marginal",
    "direct",
    "spend",
    "from_data",
    "is_identified",
    "open_path",
    "is_calibrated",
)
_EXPERIMENT = (
    *("channel", "value", "std_error", "placement", "start", "end", "spend", "control_spend"),
    *("rows_left_out", "fitted", "table_alone"),
)
_HOLDOUT = ("folds", "horizon", "level", "rows", "observed", "value", "low", "high", "naive")


def write_fit(record: FitRecord, path: PathLike) -> None:
    content = {
        "graph": record.graph.to_dict(),
        "level": record.level,
        "seed": record.seed,
        "table": _table_content(record.model),
        "equations": [_equation_content(each) for each in record.model.equations],
        "returns": [{"channel": name, **_of(each, _RETURN)} for name, each in record.return_draws.items()],
        "experiments": [_of(each, _EXPERIMENT) for each in record.model.experiments],
        "from_media": record.from_media,
        "holdout": record.holdout and _of(record.holdout, _HOLDOUT),
    }
    arrays: dict[str, NDArray[Any]] = {}
    header = {key: _packed(value, key, arrays) for key, value in content.items()}
    FIT_FORMAT.write(path, header, arrays)


def read_fit(path: PathLike) -> FitRecord:
    with FIT_FORMAT.opened(path, "Give a file that `fit` saved.") as (header, arrays):
        content = {
            key: value if key == "graph" else _unpacked(value, arrays) for key, value in header.items()
        }
        table, grid = _table(content["table"])
        experiments = tuple(FittedExperiment(**_at(each, _EXPERIMENT)) for each in content["experiments"])
        holdout = content["holdout"]
        record = FitRecord(
            graph=Graph(**content["graph"]),
            model=FittedModel([_equation(each) for each in content["equations"]], table, grid, experiments),
            return_draws={each["channel"]: ReturnDraws(**_at(each, _RETURN)) for each in content["returns"]},
            from_media=content["from_media"],
            holdout=holdout and Holdout(dataset=table.dataset, **_at(holdout, _HOLDOUT)),
            level=content["level"],
            seed=content["seed"],
        )
        _require_whole(record)
        return record


def _table_content(model: FittedModel) -> dict[str, Any]:
    table = model.table
    dataset = table.dataset
    return {
        **_of(dataset, _AXES),
        "counter": dataset.counter,
        "unit_labels": dataset.unit_labels,
        "weeks_per_period": model.grid.weeks_per_period,
        "columns": [
            {"node": node, "names": list(columns), "values": np.array(list(columns.values()))}
            for node, columns in table.columns.items()
        ],
        "labels": list(dataset.levels.items()),
        "groups": list(dataset.members.items()),
        "spend": [{"channel": channel, "values": values} for channel, values in table.spend.items()],
        "value": table.value,
        "size": table.size,
        "national": table.national,
        "notes": in_words(dataset.notes),
    }


def _table(content: Any) -> tuple[MediaTable, Grid]:
    columns = {
        each["node"]: dict(zip(each["names"], each["values"], strict=True)) for each in content["columns"]
    }
    dataset = Dataset(
        {name: values[None] for of_node in columns.values() for name, values in of_node.items()},
        **_at(content, _AXES),
        counter=tuple(content["counter"]),
        unit_labels=tuple(content["unit_labels"]),
        levels={key: tuple(labels) for key, labels in content["labels"]},
        members={node: tuple(keys) for node, keys in content["groups"]},
        notes=tuple(Note("media.stored", text=text) for text in content["notes"]),
    )
    spend = {each["channel"]: each["values"] for each in content["spend"]}
    unit = np.zeros_like(content["period"]) if dataset.unit is None else dataset.unit
    grid = Grid(unit, content["period"], content["weeks_per_period"])
    national = tuple(content.get("national", ()))
    return MediaTable(dataset, columns, spend, content["value"], content["size"], national), grid


def _equation_content(equation: FittedEquation) -> dict[str, Any]:
    specification = equation.specification
    form = equation.form
    kinds = {part: (kind, names) for kind, (part, names) in _TIME_PARTS.items()}
    return {
        "outcome": specification.outcome,
        "causes": specification.causes,
        "stated_lags": list(specification.curves.items()),
        **_of(specification, _TERMS),
        "scale": _of(form.scale, _SCALE),
        "curves": [_of(each, _RESPONSE) for each in form.responses],
        "time_parts": [
            {"kind": kinds[type(each)][0], **_of(each, kinds[type(each)][1])} for each in form.time_parts
        ],
        "controls": [_of(each, _CONTROL) for each in form.controls],
        "modifiers": _of(form.modifiers, _MODIFIERS),
        "draws": _of(equation.draws, _DRAWS) | _of(equation.draws.shapes, _SHAPES),
        "from_data": equation.from_data,
        "calibrated": [_equation_content(each) for each in equation.calibrated],
    }


def _equation(content: Any) -> FittedEquation:
    specification = Specification(
        outcome=content["outcome"],
        causes=tuple(content["causes"]),
        curves=dict(content["stated_lags"]),
        **{role: tuple(Term(name, lag) for name, lag in content[role]) for role in _TERMS},
    )
    parts = ((each, *_TIME_PARTS[each["kind"]]) for each in content["time_parts"])
    form = Form(
        scale=OutcomeScale(**_at(content["scale"], _SCALE)),
        responses=tuple(Response(**_at(each, _RESPONSE)) for each in content["curves"]),
        time_parts=tuple(part(**_at(each, names)) for each, part, names in parts),
        controls=tuple(Control(**_at(each, _CONTROL)) for each in content["controls"]),
        modifiers=Modifiers(**_at(content["modifiers"], _MODIFIERS)),
    )
    draws = Draws(shapes=Shapes(**_at(content["draws"], _SHAPES)), **_at(content["draws"], _DRAWS))
    calibrated = tuple(map(_equation, content["calibrated"]))
    return FittedEquation(specification, form, draws, content["from_data"], calibrated)


def _require_whole(record: FitRecord) -> None:
    """Parts that do not fit together fail here, and not at some later question."""
    model = record.model
    only_column(model.table, record.graph.outcome or "")
    if tuple(record.return_draws) != record.graph.channels or not 0 < record.level < 1:
        raise ValueError("impossible settings")
    if [each.channel for each in model.experiments] != [each.channel for each in record.graph.experiments]:
        raise ValueError("unlike experiments")
    for equation in model.with_calibrated:
        draws = equation.draws
        arrays = _of(draws, _DRAWS) | _of(draws.shapes, _SHAPES)
        if any(len(array) != model.draws for array in arrays.values()):
            raise ValueError("unlike numbers of draws")
        if draws.rho.ndim != 2 or not (np.abs(draws.rho) < 1).all():
            raise ValueError("impossible noise")
    for equation in model.equations:
        if not np.isfinite(equation.residuals(model.table, model.grid, equation.draws[:1])).all():
            raise ValueError("impossible draws")
    for curve in model.equations[-1].calibrated:
        if not np.isfinite(curve.change(model.causes, model.observed, curve.draws[:1])).all():
            raise ValueError("impossible curve")


def _of(source: object, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def _at(content: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: content[name] for name in names}


def _packed(value: Any, place: str, arrays: dict[str, NDArray[Any]]) -> Any:
    """The value for JSON. Each array moves to ``arrays``, under a name such as equations.0.draws.rho."""
    if isinstance(value, np.ndarray):
        arrays[place] = value
        return {_ARRAY: place}
    if isinstance(value, Mapping):
        return {key: _packed(item, f"{place}.{key}", arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_packed(item, f"{place}.{position}", arrays) for position, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _unpacked(value: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    if isinstance(value, dict):
        if _ARRAY in value:
            return arrays[value[_ARRAY]]
        return {key: _unpacked(item, arrays) for key, item in value.items()}
    return [_unpacked(item, arrays) for item in value] if isinstance(value, list) else value
