"""A joint model in Meridian's terms, as of its version 2.1."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.fitting.measurements import log_normal
from causal_dag.fitting.unit_size import grows_with_size
from causal_dag.interop.mmm.calibration import Reading, average_roas, readings_of
from causal_dag.interop.mmm.curves import forced_curves, unknown_slope
from causal_dag.interop.mmm.handover import Handover, Settings, Tool, ToolTable
from causal_dag.interop.mmm.joint_model import JointModel
from causal_dag.numerics.arrays import Floats

_DEFAULT_ROI = [0.2, 0.9]  # The log-normal prior that Meridian gives a return in money.
# For a count with no value, it expects paid media to bring this share of the outcome, give or take this.
_MEDIA_SHARE = 0.4
_MEDIA_SHARE_SD = 0.2
# A judgement. Its own Beta(1, 99) on the share of the outcome would shrink a confounder to almost nothing.
_ORGANIC_SHARE = [1.0, 4.0]
_MONTH_LIKE_STEPS = ((28, 29, 30, 31), (90, 91, 92), (365, 366))

_SCRIPT = '''\
"""Builds a Meridian model from the files beside it. To fit: mmm.sample_posterior(...)."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from meridian import backend
from meridian.data.data_frame_input_data_builder import DataFrameInputDataBuilder
from meridian.model.model import Meridian
from meridian.model.prior_distribution import PriorDistribution
from meridian.model.spec import ModelSpec

here = Path(__file__).parent
settings = json.loads((here / "settings.json").read_text(encoding="utf-8"))
time, geo = settings["with_kpi"]["time_col"], settings["with_kpi"]["geo_col"]
labels = {column: str for column in (time, geo) if column}
data = pd.read_csv(here / "data.csv", keep_default_na=False, na_values=[""], dtype=labels)

# The first periods are media only. They fill the adstock, which would take earlier media as zero.
periods = sorted(set(data[time]))[settings["warm_up"] :]
fitted = data[data[time].isin(periods)]
builder = DataFrameInputDataBuilder(kpi_type=settings["kpi_type"])
for step in ("with_kpi", "with_revenue_per_kpi", "with_population", "with_controls"):
    if step in settings:
        builder = getattr(builder, step)(fitted, **settings[step])
history = DataFrameInputDataBuilder(kpi_type=settings["kpi_type"]).with_media(data, **settings["with_media"])
builder.media = history.media
builder.media_spend = history.media_spend.sel(time=periods)
if "with_organic_media" in settings:
    builder = builder.with_organic_media(data, **settings["with_organic_media"])


def columns(rows):
    return np.array(rows, backend.np_float_dtype).T


# A known decay or slope gets a narrow prior, and an unknown one (null) a wide one.
priors = {}
for name, values in settings["PriorDistribution"].items():
    if name.startswith("alpha"):
        ends = [(0, 1) if each is None else (max(each - 1e-3, 0), min(each + 1e-3, 1)) for each in values]
        priors[name] = backend.tfd.Uniform(*columns(ends), name=name)
    elif name.startswith("slope") and None not in values:
        priors[name] = backend.tfd.Deterministic(columns(values), name=name)
    elif name.startswith("slope"):
        logs = [settings["unknown_slope"] if each is None else (np.log(each), 1e-3) for each in values]
        priors[name] = backend.tfd.LogNormal(*columns(logs), name=name)
    elif name == "roi_m":  # The mean and standard deviation of each log return.
        priors[name] = backend.tfd.LogNormal(*columns(values), name=name)
    elif name == "contribution_om":
        priors[name] = backend.tfd.Beta(*columns(values), name=name)
prior = PriorDistribution(**priors)
mmm = Meridian(input_data=builder.build(), model_spec=ModelSpec(prior=prior, **settings["ModelSpec"]))
'''


def _set_up(given: Handover) -> tuple[Settings, list[Note]]:
    model = given.model
    columns = given.columns
    notes = list(forced_curves(model, "Meridian", is_hill=True, can_be_linear=True))
    axes = {"time_col": columns.time, "geo_col": columns.unit}
    media = list(columns.channels.values())
    spend = list(columns.spend.values())
    settings: Settings = {
        "kpi_type": "revenue" if given.is_revenue else "non_revenue",
        "warm_up": model.max_lag,
        "with_kpi": {"kpi_col": columns.outcome, **axes},
        "with_media": {"media_cols": media, "media_spend_cols": spend, "media_channels": media, **axes},
        "with_controls": {"control_cols": list(columns.controls), **axes},
    }
    if columns.value:
        settings["with_revenue_per_kpi"] = {"revenue_per_kpi_col": columns.value, **axes}
    if columns.unit:
        settings["with_population"] = {"population_col": columns.population, "geo_col": columns.unit}
    priors = dict(_curve_priors(model, list(columns.channels), "m"))
    if columns.organic:
        settings["with_organic_media"] = {
            "organic_media_cols": list(columns.organic.values()),
            "media_time_col": columns.time,
            "geo_col": columns.unit,
        }
        priors |= _curve_priors(model, list(columns.organic), "om")
        priors["contribution_om"] = _ORGANIC_SHARE
    if any(None in values for name, values in priors.items() if name.startswith("slope")):
        settings["unknown_slope"] = unknown_slope()
    priors |= _roi_priors(given, notes)
    return settings | {"ModelSpec": _model_spec(given), "PriorDistribution": priors}, notes


def _model_spec(given: Handover) -> Settings:
    model = given.model
    # One knot is one intercept. The default, one a period in a geo model, refuses calendar columns.
    spec: Settings = {
        "max_lag": model.max_lag,
        "adstock_decay_spec": "geometric",
        "hill_before_adstock": False,
        "knots": 1,
    }
    curved = given.columns.curved
    if linear := [name for node, name in curved.items() if model.graph.details(node).no_saturation]:
        spec["saturation_spec"] = dict.fromkeys(linear, "none")
    if given.table and (counts := list(_per_head_controls(given.table))):
        spec["population_scaled_controls"] = counts
    return spec


def _per_head_controls(table: ToolTable) -> Iterator[str]:
    """Meridian divides the outcome by the population, so a control that is a count must be divided too."""
    for name, cells in table.controls.items():
        deviations = cells.std(axis=1)
        if grows_with_size(deviations[deviations > 0], table.size[deviations > 0]):
            yield name


def _curve_priors(model: JointModel, nodes: list[str], suffix: str) -> Iterator[tuple[str, Any]]:
    yield f"alpha_{suffix}", [model.decay(node) for node in nodes]
    slopes = [_slope(model, node) for node in nodes]
    if any(slope != 1 for slope in slopes):
        yield f"slope_{suffix}", slopes


def _slope(model: JointModel, node: str) -> float | None:
    """Meridian's own 1, unless a Hill curve is declared. None where that leaves its slope to be fitted."""
    curve = model.graph.declared_details(node).saturation
    return curve.slope if curve and curve.curve == "hill" else 1.0


def _roi_priors(given: Handover, notes: list[Note]) -> Settings:
    """From each channel's prior and experiments. Meridian wants one for every channel, or for none."""
    model = given.model
    readings = readings_of(given, "Meridian", notes)
    found = {channel: _roi_prior(given, channel, readings) for channel in given.columns.channels}
    stated = tuple(channel for channel, prior in found.items() if prior)
    if not stated:
        return {}
    default = _default_roi(given)
    if default is None and len(stated) < len(found):
        notes.append(Note("export.prior_needs_table", tool="Meridian", channels=stated))
        return {}
    if tested := tuple(name for name in model.windows if any(each.channel == name for each in readings)):
        notes.append(Note("export.experiments_as_priors", channels=tested))
    return {"roi_m": [prior or default for prior in found.values()]}


def _roi_prior(given: Handover, channel: str, readings: list[Reading]) -> list[float] | None:
    ends = given.model.graph.details(channel).prior_roas
    if own := [each for each in readings if each.channel == channel]:
        return _log_normal_with(*average_roas(given, own, _slope(given.model, channel), ends))
    return None if ends is None else list(log_normal(ends))


def _default_roi(given: Handover) -> list[float] | None:
    """What Meridian would give a channel itself. For a count with no value, that depends on the table."""
    table = given.table
    if given.is_revenue or given.columns.value:
        return _DEFAULT_ROI
    if table is None:
        return None
    outcome = table.cells(given.model.outcome)[table.fitted].sum()
    spend = np.array([table.spend(channel)[table.fitted].sum() for channel in given.model.windows])
    mean = _MEDIA_SHARE * outcome / spend.sum()
    return _log_normal_with(mean, _MEDIA_SHARE_SD * outcome / math.hypot(*spend))


def _log_normal_with(mean: float, sd: float) -> list[float]:
    variance = math.log1p((sd / mean) ** 2)
    return [math.log(mean) - variance / 2, math.sqrt(variance)]


def _takes_steps(days: Floats) -> bool:
    is_even = (days == days[0]).all() and days[0] >= 1
    return bool(is_even or any(np.isin(days, steps).all() for steps in _MONTH_LIKE_STEPS))


MERIDIAN = Tool(
    title="Meridian",
    script_name="model.py",
    script=_SCRIPT,
    set_up=_set_up,
    reserved=re.compile("geo"),  # In a national table, it takes a column of this name for the geos.
    needs_population=True,
    has_media_only_rows=True,
    takes_steps=_takes_steps,
    step_names="days or longer periods",
    outcome_fault=lambda values: "is negative in some rows" if (values < 0).any() else None,
)
