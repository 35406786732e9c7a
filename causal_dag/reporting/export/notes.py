"""The words of each coded note on an export to a media-mix tool."""

from collections.abc import Sequence

from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing, number
from causal_dag.graph.notation import name_list

# What to do for a channel whose coefficient is not its total effect.


def lengthen_window() -> str:
    return f"A larger {flag('horizon')} counts more."


def fit_alone(controls: Sequence[str]) -> str:
    return (
        f"Its total takes a model of its own, adjusted for {name_list(controls) or 'nothing'}: "
        f"use 'estimate' with {flag('each', True)}, or export it alone with {flag('treatment')}."
    )


def same_period_only() -> str:
    return f"No model gives its long-run total. For one period, use 'estimate' with {flag('horizon', 0)}."


def other_route(method: str, route: object) -> str:
    return f"No controls give its total. Use 'estimate' with {flag('method', method)} ({route})."


def run_experiment(to_measure: Sequence[str]) -> str:
    alternative = f", or measure {name_list(to_measure)}" if to_measure else ""
    return f"No controls give its total. Run an experiment{alternative}."


# What the settings do not pass on.


def no_adstock() -> str:
    return f"Adstock is off. For carry-over, and the lagged controls that it needs, give {flag('horizon')}."


def saturation_refitted(tool: str, channel: str, normalised_half: float | None) -> str:
    sentence = f"{tool} fits the saturation of {channel} itself, on its own scale."
    if normalised_half is None:
        return sentence
    half = number(normalised_half)
    return f"{sentence} The graph's half-way point is {half} in units of normalised adstock."


def saturated_anyway(tool: str, channels: Sequence[str]) -> str:
    return f"These settings let {tool} fit a saturation to every channel, {name_list(channels)} included."


def spend_unused(tool: str, channels: Sequence[str]) -> str:
    return (
        f"{tool} gets the exposure of {name_list(channels)}, so its returns there are per unit of exposure. "
        "For a ROAS, divide a channel's contribution by its column of spend."
    )


def value_unused(tool: str, outcome: str, column: str) -> str:
    return f"The returns of {tool} are in units of {outcome}. For money, multiply by the column '{column}'."


def prior_unused(tool: str, channels: Sequence[str]) -> str:
    return f"These settings do not pass the prior of {name_list(channels)} on to {tool}."


# The table.


def spared_controls(names: Sequence[str]) -> str:
    return f"The table has no column for {name_list(names)}, which can be spared."


def no_population(column: str) -> str:
    return f"The table has no '{column}' column, so every unit gets 1. Add the real sizes."


def made_up_dates(first: str) -> str:
    return f"The tool needs dates, so the periods are written as weeks from {first}."


def constant_controls(names: Sequence[str]) -> str:
    return f"Left out {name_list(names)}: constant over time, so the intercept stands in for it."


def history_rows(periods: int) -> str:
    return f"The first {counted(periods, 'period')} only supply lags, and have no row."


def negative_spend(channels: Sequence[str]) -> str:
    return f"Spend is negative in some rows of {name_list(channels)}. Correct that before fitting."


# The folder.


def removed_files(names: Sequence[str]) -> str:
    return f"Removed {listing(names)}, which an earlier export wrote for other settings."


def kept_files(names: Sequence[str]) -> str:
    return f"Your own {listing(names)} stayed in the folder, and may not fit the new settings."
