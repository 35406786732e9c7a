"""The words of each coded note on fitted curves."""

from collections.abc import Sequence

from causal_dag.core.notes import Note
from causal_dag.core.words import listing, number

_DECLARED = "the adstock or saturation declared for"

# What was fitted.


def description(names: Sequence[str], is_autoregressive: bool, expansion: Note) -> str:
    errors = ", with autoregressive errors" if is_autoregressive else ""
    return f"least squares on the declared curves of {listing(names)}{errors}{expansion}"


def decay_added(name: str) -> str:
    return f"{name} saturates and acts over several periods, so a geometric decay is fitted too."


def indirect_effect(names: Sequence[str], outcome: str) -> str:
    return (
        f"{listing(names)} also acts on {outcome} through other nodes. That part is fitted as a "
        "straight line beside the curve, and every figure counts both."
    )


def outcome_feedback(outcome: str) -> str:
    return (
        f"{outcome} depends on its own past, which prolongs the effect. That part is fitted as a "
        "straight line at each lag, and every figure counts it."
    )


def too_few_rows_for_lags() -> str:
    return "Too few rows are left to allow for last period's values, so the interval may be too narrow."


def window_lengthened(name: str, default: int, max_lag: int) -> str:
    return (
        f"The carry-over of {name} outlasts the default {default} periods, so {max_lag} are "
        "counted. Give its adstock a max_lag to fix that number."
    )


# Declared curves that were not fitted.


def unusable(names: Sequence[str], outcome: str) -> str:
    return (
        f"Did not use {_DECLARED} {listing(names)}: a curve needs a number that is a cause of "
        f"{outcome}, and all of its lags must be valid controls."
    )


def unused_by_method(names: Sequence[str], method: str) -> str:
    return f"The method '{method}' does not use {_DECLARED} {listing(names)}. The default method does."


def on_mediator(names: Sequence[str]) -> str:
    return (
        f"Did not use {_DECLARED} {listing(names)}: a mediator is not in the fit, so what passes through it "
        "is fitted as a straight line at each lag."
    )


# Cautions on the returns.


def negative_spend(name: str, rows: int) -> str:
    return (
        f"{name} is negative in {rows:,} of the rows. "
        "Where its carried-over sum is negative too, that counts as zero."
    )


def short_horizon(name: str) -> str:
    return (
        f"The horizon leaves out part of the carry-over of {name}, so there is no average ROAS and "
        "no response curve."
    )


def extrapolated(name: str, low_spend: float, mean_spend: float) -> str:
    return (
        f"The average ROAS of {name} is an extrapolation: it compares with no spend at all, and spend, "
        f"averaged over its carry-over, is hardly ever below {number(low_spend, 3)} "
        f"(mean {number(mean_spend, 3)}). It rests on the assumed form of the curve."
    )


def often_idle(name: str, share: float, floor: float) -> str:
    return (
        f"{name} is idle, or nearly so, in {share:.0%} of the rows. A Hill curve's steepness there is "
        f"hard to learn, and is read at a spend of {number(floor, 2)}. Marginal and average ROAS give "
        "those rows little weight, and are firmer than the long-run figure."
    )


def long_tail(name: str, share: float, max_lag: int) -> str:
    return (
        f"At the fitted decay, {share:.0%} of the effect of {name} would come after lag {max_lag}, "
        "and is not counted. If it lasts that long, raise its max_lag."
    )
