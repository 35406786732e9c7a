"""The words of each coded note on fitted curves."""

from collections.abc import Sequence

from causal_dag.core.spelling import flag
from causal_dag.core.words import listing, number

_DECLARED = "the adstock or saturation declared for"

# What was fitted.


def description(names: Sequence[str], is_joint: bool) -> str:
    if is_joint:
        return "the Bayesian model of all channels, as in fit"
    return f"a Bayesian fit of the declared curves of {listing(names)}"


def posterior(draws: int, seed: int) -> str:
    return f"credible intervals, from {draws:,} draws with seed {seed}"


def errors_unused() -> str:
    return f"A fit with curves models its own noise, so {flag('errors')} changes only the naive figure."


def money(outcome: str, exposures: Sequence[str]) -> str:
    per_unit = f" for each unit of {listing(exposures, 'or')}" if exposures else ""
    return f"The effect is in units of {outcome}{per_unit}. A ROAS is money for money."


def amounts_lacking(columns: Sequence[str], priors: Sequence[str]) -> str:
    text = (
        f"There is no column {listing(map(repr, columns), 'or')}, so the fit does without. With no spend or "
        "value, a ROAS is in the units of the channel's or the outcome's own column, not money for money."
    )
    return f"{text} That leaves out the prior of {listing(priors)}." if priors else text


def national(names: Sequence[str], by: str | None) -> str:
    return (
        f"The spend of {listing(names)} is the same in all units, so it counts once, as a national total, "
        f"and is shared among them by {by or 'their mean outcome'}. If each unit spent that much, declare "
        "`national: false`."
    )


def decay_added(name: str) -> str:
    return f"{name} saturates and acts over several periods, so a carry-over is fitted too."


def indirect_effect(names: Sequence[str], outcome: str) -> str:
    return (
        f"{listing(names)} also acts on {outcome} through other nodes. That part is fitted as a "
        "straight line beside the curve, and every figure counts both."
    )


def budgets_fixed(names: Sequence[str], outcome: str) -> str:
    return (
        f"In the graph, the spend on {listing(names)} follows {outcome}. Every figure holds budgets fixed, "
        "so it counts neither the further spend that an effect would prompt nor what that spend would bring."
    )


def outcome_feedback(outcome: str) -> str:
    return (
        f"{outcome} depends on its own past, which prolongs the effect. The long-run figure counts that echo "
        "within its lags, and marginal and average ROAS count it to the end of the table."
    )


# Declared curves that were not fitted.


def unusable(names: Sequence[str], outcome: str) -> str:
    return (
        f"Did not use {_DECLARED} {listing(names)}: a curve needs a number that is a cause of "
        f"{outcome} from the same period on, and all of its lags must be valid controls."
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


def often_idle(name: str, share: float) -> str:
    return (
        f"{name} is idle, or nearly so, in {share:.0%} of the rows. A Hill curve's steepness there is "
        "hard to learn. Marginal and average ROAS give those rows little weight, and are firmer than the "
        "long-run figure."
    )


def mostly_prior(name: str, from_data: float) -> str:
    return f"The table says little about {name}: its figures are mostly prior ({from_data:.0%} from data)."


def long_tail(name: str, share: float, max_lag: int) -> str:
    return (
        f"At the fitted decay, {share:.0%} of the effect of {name} would come after lag {max_lag}, "
        "and is not counted. If it lasts that long, raise its max_lag."
    )
