"""A joint model in PyMC-Marketing's terms, as of its version 1.3."""

import math
import re
from collections.abc import Iterator

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.interop.mmm.calibration import Reading, lift_with_carry_over, readings_of
from causal_dag.interop.mmm.curves import forced_curves, unknown_slope
from causal_dag.interop.mmm.handover import Handover, Settings, Tool, ToolTable
from causal_dag.interop.mmm.joint_model import JointModel
from causal_dag.numerics.intervals import critical_value
from causal_dag.tables.formulas import guard

_TITLE = "PyMC-Marketing"
_SCRIPT = '''\
"""Builds a PyMC-Marketing model from the files beside it. To fit: mmm.fit(X, y)."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pymc_marketing.mmm as marketing
import xarray as xr
from pymc_extras.prior import Prior
from pymc_marketing.mmm.scaling import FixedScaling, Scaling

here = Path(__file__).parent
settings = json.loads((here / "settings.json").read_text(encoding="utf-8"))
options = settings["MMM"]
date, dims, channels = options["date_column"], list(options["dims"] or ()), options["channel_columns"]
options["dims"] = tuple(dims)
X = pd.read_csv(here / "data.csv", keep_default_na=False, parse_dates=[date], dtype=dict.fromkeys(dims, str))
y = X.pop(options["target_column"])
unit = X[dims[0]] if dims else pd.Series(0, X.index)

controls = list(options["control_columns"] or ())
for control in controls:  # All share one prior, and the library does not scale them.
    within = X[control].groupby(unit)
    X[control] = (X[control] - within.transform("mean")) / within.transform("std").replace(0, 1)

# The adstock takes earlier spend as zero. So each of the first periods gets an indicator, which takes its
# outcome out of the fit. In rows to predict, these columns are 0.
for number, day in enumerate(sorted(set(X[date]))[: settings["warm_up"]], 1):
    controls.append(f"warm-up {number}")
    X[controls[-1]] = (X[date] == day).astype(float)
options["control_columns"] = controls or None

if settings["size"]:  # The priors then hold per head, in large units and in small.
    size = X[settings["size"]].groupby(unit).mean()
    heads = unit.map(size)
    most = xr.DataArray(X[channels].div(heads, axis=0).max().rename_axis("channel"))
    options["scaling"] = Scaling(
        target=FixedScaling(dims=(), value=xr.DataArray(size * (y / heads).abs().max())),
        channel=FixedScaling(dims=(), value=xr.DataArray(size) * most),
    )

spend = X[[date, *dims]].assign(**{name: X[settings["spend"].get(name, name)] for name in channels})
if settings["spend"]:  # A price must be above 0 in every row. The totals are kept.
    prices = X[[date, *dims]].rename(columns={date: "date"})
    for name in settings["spend"]:
        is_priced = (spend[name] > 0) & (X[name] > 0)
        price = (spend[name] / X[name]).where(is_priced, spend[name].sum() / X[name].sum())
        prices[name] = price * spend[name].sum() / (price * X[name]).sum()
    options["cost_per_unit"] = prices


def by_channel(pairs):
    return (xr.DataArray(list(values), dims="channel") for values in zip(*pairs))


# A known decay or slope gets a narrow prior, and an unknown one (null) a wide one.
ends = [(0, 1) if each is None else (max(each - 1e-3, 0), min(each + 1e-3, 1)) for each in settings["alpha"]]
low, high = by_channel(ends)
decay = {"alpha": Prior("Uniform", lower=low, upper=high, dims="channel")}
shape = {}
if "slope" in settings:
    logs = [settings["unknown_slope"] if each is None else (np.log(each), 1e-3) for each in settings["slope"]]
    mu, sigma = by_channel(logs)
    shape["slope"] = Prior("LogNormal", mu=mu, sigma=sigma, dims="channel")
mmm = marketing.MMM(
    adstock=marketing.GeometricAdstock(priors=decay, **settings["GeometricAdstock"]),
    saturation=getattr(marketing, settings["saturation"])(priors=shape),
    **options,
)
mmm.build_model(X, y)
if "lift_tests" in settings:
    mmm.add_lift_test_measurements(pd.DataFrame(settings["lift_tests"]))
if "roas" in settings:
    mmm.add_cost_per_target_calibration(
        spend, pd.DataFrame(settings["roas"]), "roas", target_column="roas", target_per_cost=True
    )
'''


def _set_up(given: Handover) -> tuple[Settings, list[Note]]:
    model = given.model
    columns = given.columns
    curved = columns.curved
    saturation = _saturation(model)
    notes = list(forced_curves(model, _TITLE, saturation == "HillSaturation", saturation == "NoSaturation"))
    settings: Settings = {
        "MMM": {
            "date_column": columns.time,
            "target_column": columns.outcome,
            "channel_columns": list(curved.values()),
            "control_columns": list(columns.controls) or None,
            "dims": [columns.unit] if columns.unit else None,
            "adstock_first": True,
        },
        "GeometricAdstock": {"l_max": model.max_lag + 1, "normalize": True},
        "warm_up": model.max_lag,
        "alpha": [model.decay(node) for node in curved],
        "saturation": saturation,
        "size": columns.population,
        "spend": {
            name: columns.spend[channel]
            for channel, name in columns.channels.items()
            if columns.spend[channel] != name
        },
    }
    slopes = [model.slope(node) for node in curved]
    if any(slopes):
        settings |= {"slope": slopes, "unknown_slope": unknown_slope()}
    if columns.value:
        notes.append(Note("export.value_unused", tool=_TITLE, outcome=model.outcome, column=columns.value))
    return settings | _calibration(given, notes), notes


def _saturation(model: JointModel) -> str:
    """It has one family for all channels."""
    details = [model.graph.details(node) for node in model.curved]
    if all(each.no_saturation for each in details):
        return "NoSaturation"
    is_hill = any(each.saturation and each.saturation.curve == "hill" for each in details)
    return "HillSaturation" if is_hill else "LogisticSaturation"


def _calibration(given: Handover, notes: list[Note]) -> Settings:
    """A lift measurement for each test, and a ROAS calibration for each prior and whole-table result."""
    details = {channel: given.model.graph.details(channel) for channel in given.columns.channels}
    ranges = {channel: each.prior_roas for channel, each in details.items() if each.prior_roas}
    if given.table is None:
        if stated := tuple(sorted({*ranges, *(each.channel for each in given.experiments)})):
            notes.append(Note("export.prior_needs_table", tool=_TITLE, channels=stated))
        return {}
    readings = readings_of(given, _TITLE, notes)
    returns = [(each.channel, each.value, each.std_error) for each in readings if each.test is None]
    width = 2 * critical_value()  # Of a 95% range, in standard deviations.
    returns += [(name, (low + high) / 2, (high - low) / width) for name, (low, high) in ranges.items()]
    tests = [each for each in readings if each.test]
    if ranges:
        notes.append(Note("export.prior_as_calibration", channels=tuple(ranges)))
    if readings:
        tested = tuple(dict.fromkeys(each.channel for each in readings))
        notes.append(Note("export.experiments_as_lifts", channels=tested))
    if given.columns.unit and (tests or returns):
        notes.append(Note("export.evidence_by_unit"))
    rows = {
        "lift_tests": [row for each in tests for row in _lift_rows(given, given.table, each)],
        "roas": [row for each in returns for row in _roas_rows(given, given.table, *each)],
    }
    return {name: found for name, found in rows.items() if found}


def _lift_rows(given: Handover, table: ToolTable, reading: Reading) -> Iterator[Settings]:
    """A step along the saturation curve, for one period of each unit.

    A unit with the share w of the change gets w of the lift and sqrt(w) of its error, so both add up.
    """
    assert reading.test is not None
    contrast = reading.test.contrast
    lift, std_error = lift_with_carry_over(given, reading)
    before = table.exported(reading.channel, contrast.control)
    change = table.exported(reading.channel, contrast.treated) - before
    for unit in np.flatnonzero(change.sum(axis=1)).tolist():
        changed = change[unit] != 0
        periods = int(changed.sum())
        share = float(change[unit].sum() / change.sum())
        yield _labels(given, table, reading.channel, unit) | {
            "x": float(before[unit, changed].mean()),
            "delta_x": float(change[unit, changed].mean()),
            "delta_y": lift * share / periods,
            "sigma": std_error * math.sqrt(share) / periods,
        }


def _roas_rows(
    given: Handover, table: ToolTable, channel: str, roas: float, std_error: float
) -> Iterator[Settings]:
    """In units of the outcome. Each unit's error gives their spend-weighted mean the stated one."""
    spend = table.spend(channel)
    value = float(np.average(table.grid.cells(table.media.value), weights=spend))
    shares = spend.sum(axis=1) / spend.sum()
    for unit in np.flatnonzero(shares).tolist():
        sigma = std_error / math.sqrt(shares[unit])
        yield _labels(given, table, channel, unit) | {"roas": roas / value, "sigma": sigma / value}


def _labels(given: Handover, table: ToolTable, channel: str, unit: int) -> Settings:
    labels = {"channel": given.columns.channels[channel]}
    if given.columns.unit:
        labels[given.columns.unit] = guard(table.media.dataset.unit_labels[unit])
    return labels


PYMC_MARKETING = Tool(
    title=_TITLE,
    script_name="model.py",
    script=_SCRIPT,
    set_up=_set_up,
    reserved=re.compile("date"),  # It gives this name to the column of dates.
)
