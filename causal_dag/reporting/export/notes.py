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


def rests_on_experiments() -> str:
    return "Its experiments pull the number towards the total, but the table pulls too, so some bias stays."


def run_experiment(to_measure: Sequence[str]) -> str:
    alternative = f", or measure {name_list(to_measure)}" if to_measure else ""
    return f"No controls give its total. Run an experiment{alternative}."


# What the settings do not pass on.


def no_adstock() -> str:
    return f"Adstock is off. For carry-over, and the lagged controls that it needs, give {flag('horizon')}."


def half_refitted(tool: str, channel: str, normalised_half: float | None) -> str:
    sentence = f"{tool} fits the half-way point of {channel} itself, on its own scale."
    if normalised_half is None:
        return sentence
    half = number(normalised_half)
    return f"{sentence} The graph's is {half} in units of normalised adstock."


def saturated_anyway(tool: str, channels: Sequence[str]) -> str:
    return f"These settings let {tool} fit a saturation to every channel, {name_list(channels)} included."


def value_unused(tool: str, outcome: str, column: str) -> str:
    return f"The returns of {tool} are in units of {outcome}. For money, multiply by the column '{column}'."


def prior_unused(tool: str, channels: Sequence[str]) -> str:
    return f"{tool} has no priors, so it does not get the prior of {name_list(channels)}."


def hill_for_logistic(tool: str, channels: Sequence[str]) -> str:
    return f"{tool} gives {name_list(channels)} a Hill curve, in place of the declared logistic one."


def set_window_start(periods: int) -> str:
    return f"Set window_start to the date of row {periods + 1}, so that the rows before it fill the adstock."


# Organic media.


def organic(tool: str, nodes: Sequence[str]) -> str:
    return (
        f"{tool} gets {name_list(nodes)} as organic media, with curves and a positive effect. "
        "That is for adjustment, and need not be a total effect."
    )


def not_organic(tool: str, nodes: Sequence[str]) -> str:
    return (
        f"{tool} gives curves only to amounts that raise the outcome, and the table does not show that of "
        f"{name_list(nodes)}. It gets plain controls there, with their lags."
    )


def organic_outlasts(nodes: Sequence[str], horizon: int) -> str:
    return (
        f"The carry-over of {name_list(nodes)} outlasts the channels', so the tool gets plain lags. "
        f"For curves, as organic media, give {flag('horizon', horizon)}."
    )


# Priors and experiments.


def prior_needs_table(tool: str, channels: Sequence[str]) -> str:
    return f"Give a table, or {tool} cannot be told what is known of the return of {name_list(channels)}."


def prior_as_calibration(channels: Sequence[str]) -> str:
    return f"The prior of {name_list(channels)} is a ROAS calibration: a normal with the same 95% range."


def experiments_need_table(tool: str, channels: Sequence[str]) -> str:
    return (
        f"An experiment on {name_list(channels)} is not passed on, since {tool} needs the spend around it. "
        "Give a table."
    )


def experiments_are_totals(channels: Sequence[str]) -> str:
    return (
        f"The experiments on {name_list(channels)} are not passed on. They measure a total effect, and this "
        f"model holds a mediator fixed. To use them, export that channel alone with {flag('treatment')}."
    )


def experiments_as_priors(channels: Sequence[str]) -> str:
    return f"The ROI prior of {name_list(channels)} is the average return that the experiments imply."


def experiments_as_lifts(channels: Sequence[str]) -> str:
    return (
        f"The experiments on {name_list(channels)} enter the likelihood: a test as a lift measurement, and "
        "a ROAS of the whole table as a calibration."
    )


def evidence_by_unit() -> str:
    return "The tool takes such evidence unit by unit, so each unit gets its share, with a wider error."


def experiments_as_contributions(channels: Sequence[str]) -> str:
    return (
        f"calibration_input holds the contribution of {name_list(channels)} that each experiment implies. "
        "Robyn takes no standard error, so a noisy test counts as much as a precise one."
    )


# The table.


def spared_controls(names: Sequence[str]) -> str:
    return f"The table has no column for {name_list(names)}, which can be spared."


def no_population(column: str) -> str:
    return f"The table has no '{column}' column, so every unit gets 1. Add the real sizes."


def size_from_outcome(outcome: str) -> str:
    return f"Each unit's size is taken to be its mean {outcome}. To give the real ones, declare 'size'."


def exposure_by_size(tool: str, channels: Sequence[str]) -> str:
    return (
        f"{tool} divides exposure by size, but that of {name_list(channels)} does not grow with a unit's "
        "size. So it is multiplied by the unit's share of the total size."
    )


def evened_dates(tool: str) -> str:
    return (
        f"{tool} needs evenly spaced dates, so it gets made-up ones. The table's own are in another column."
    )


def made_up_dates(first: str) -> str:
    return f"The tool needs dates, so the periods are written as weeks from {first}."


def constant_controls(names: Sequence[str]) -> str:
    return f"Left out {name_list(names)}: constant over time, so the intercept stands in for it."


def history_rows(periods: int) -> str:
    return f"The first {counted(periods, 'period')} only supply lagged controls, and have no row."


# The folder.


def removed_files(names: Sequence[str]) -> str:
    return f"Removed {listing(names)}, which an earlier export wrote for other settings."


def kept_files(names: Sequence[str]) -> str:
    return f"Your own {listing(names)} stayed in the folder, and may not fit the new settings."
