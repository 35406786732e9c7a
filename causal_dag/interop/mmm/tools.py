"""A joint model in each tool's own names and adstock convention.

Names and numbers go into settings.json. The script beside it is the same for everyone, and only reads them.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from causal_dag.core.notes import Note
from causal_dag.interop.mmm import scripts
from causal_dag.interop.mmm.columns import Columns
from causal_dag.interop.mmm.joint_model import JointModel
from causal_dag.scm.curves.adstock import GeometricAdstock

Settings = dict[str, Any]
# Ranges for what Robyn is to search. They are a judgement, meant to be wide enough for any kind of channel.
_THETAS = [0.0, 0.8]
_ALPHAS = [0.5, 3.0]
_GAMMAS = [0.3, 1.0]
_MERIDIAN_ROI = [0.2, 0.9]  # The log-normal prior that Meridian gives a return by default.


@dataclass(frozen=True)
class Tool:
    title: str
    script_name: str
    script: str
    settings: Callable[[JointModel, Columns, bool], Settings]  # The flag: whether the outcome is revenue.
    is_normalised: bool = True  # Whether the weights of its adstock add up to one.
    takes_panels: bool = True
    takes_population: bool = False
    takes_spend: bool = True
    takes_value: bool = False


def _meridian(model: JointModel, columns: Columns, is_revenue: bool) -> Settings:
    media = list(columns.channels.values())
    axes = {"time_col": columns.time, "geo_col": columns.unit}
    sizes = {"with_population": {"population_col": columns.population, "geo_col": columns.unit}}
    values = {"with_revenue_per_kpi": {"revenue_per_kpi_col": columns.value, **axes}}
    priors: Settings = {"alpha_m": [model.decay(channel) for channel in columns.channels]}
    ranges = [model.graph.details(channel).prior_roas for channel in columns.channels]
    # Meridian's default suits money only. For a count it derives another, but only if none is given.
    if all(ranges) or (any(ranges) and (is_revenue or columns.value)):
        priors["roi_m"] = [_log_normal(*ends) if ends else _MERIDIAN_ROI for ends in ranges]
    spend = list(columns.spend.values())
    return {
        "kpi_type": "revenue" if is_revenue else "non_revenue",
        "with_kpi": {"kpi_col": columns.outcome, **axes},
        "with_media": {"media_cols": media, "media_spend_cols": spend, "media_channels": media, **axes},
        "with_controls": {"control_cols": list(columns.controls), **axes},
        **(values if columns.value else {}),
        **(sizes if columns.unit else {}),
        # One knot is one intercept. The default, one a period in a geo model, refuses calendar columns.
        "ModelSpec": {
            "max_lag": model.max_lag,
            "adstock_decay_spec": "geometric",
            "hill_before_adstock": False,
            "knots": 1,
        },
        "PriorDistribution": priors,
    }


def _log_normal(low: float, high: float) -> list[float]:
    """The mean and standard deviation of a logarithm that lies in this range with a chance of 95%."""
    return [math.log(low * high) / 2, math.log(high / low) / (2 * NormalDist().inv_cdf(0.975))]


def _pymc_marketing(model: JointModel, columns: Columns, is_revenue: bool) -> Settings:
    curves = {curve.curve for name in columns.channels if (curve := model.graph.details(name).saturation)}
    return {
        "MMM": {
            "date_column": columns.time,
            "target_column": columns.outcome,
            "channel_columns": list(columns.channels.values()),
            "control_columns": list(columns.controls) or None,
            "dims": [columns.unit] if columns.unit else None,
            "adstock_first": True,
        },
        "GeometricAdstock": {"l_max": model.max_lag + 1, "normalize": True},
        "alpha": [model.decay(channel) for channel in columns.channels],
        "saturation": "HillSaturation" if "hill" in curves else "LogisticSaturation",
    }


def _robyn(model: JointModel, columns: Columns, is_revenue: bool) -> Settings:
    ranges = {}
    for channel, column in columns.channels.items():
        decay = model.decay(channel)
        curve = model.graph.details(channel).saturation
        ranges[f"{column}_alphas"] = [curve.slope] if curve and curve.slope else _ALPHAS
        ranges[f"{column}_gammas"] = _GAMMAS
        ranges[f"{column}_thetas"] = _THETAS if decay is None else [decay]
    media = list(columns.channels.values())
    return {
        "date_var": columns.time,
        "dep_var": columns.outcome,
        "dep_var_type": "revenue" if is_revenue else "conversion",
        "paid_media_spends": list(columns.spend.values()),
        "paid_media_vars": media,
        "context_vars": list(columns.controls) or None,
        "prophet_vars": None,  # The graph's calendar nodes are among the context_vars.
        "adstock": "geometric",
        "hyperparameters": {**ranges, "train_size": [0.5, 0.8]},
    }


def key_notes(model: JointModel, tool: Tool, columns: Columns, settings: Settings) -> Iterator[Note]:
    """What of the graph's keys about money the settings do not pass on."""
    details = {channel: model.graph.details(channel) for channel in model.windows}
    if not tool.takes_spend and (spent := tuple(name for name, each in details.items() if each.spend)):
        yield Note("export.spend_unused", tool=tool.title, channels=spent)
    if columns.value and not tool.takes_value:
        yield Note("export.value_unused", tool=tool.title, outcome=model.outcome, column=columns.value)
    with_prior = tuple(name for name, each in details.items() if each.prior_roas)
    if with_prior and "roi_m" not in settings.get("PriorDistribution", ()):
        yield Note("export.prior_unused", tool=tool.title, channels=with_prior)
    if model.graph.size and not columns.population:
        yield Note("graphs.size_unused", column=model.graph.size)
    if linear := tuple(name for name, each in details.items() if each.no_saturation):
        yield Note("export.saturated_anyway", tool=tool.title, channels=linear)


def curve_notes(model: JointModel, tool: Tool) -> Iterator[Note]:
    """What of the graph's curves the settings do not pass on."""
    if not model.max_lag:
        yield Note("export.no_adstock")
    for channel, window in model.windows.items():
        curve = model.graph.details(channel).saturation
        decay = model.decay(channel)
        if curve is None or not (curve.half or curve.slope):
            continue
        half = None
        if curve.half and decay is not None and tool.is_normalised:
            half = curve.half / sum(GeometricAdstock(decay).weight(term.lag) for term in window)
        yield Note("export.saturation_refitted", tool=tool.title, channel=channel, normalised_half=half)


TOOLS = {
    "meridian": Tool(
        title="Meridian",
        script_name="model.py",
        script=scripts.MERIDIAN,
        settings=_meridian,
        takes_population=True,
        takes_value=True,
    ),
    "pymc-marketing": Tool(
        title="PyMC-Marketing",
        script_name="model.py",
        script=scripts.PYMC_MARKETING,
        settings=_pymc_marketing,
        takes_spend=False,
    ),
    "robyn": Tool(
        title="Robyn",
        script_name="model.R",
        script=scripts.ROBYN,
        settings=_robyn,
        is_normalised=False,
        takes_panels=False,
    ),
}
