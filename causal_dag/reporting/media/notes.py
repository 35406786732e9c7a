"""The words of a fit's notes."""

from collections.abc import Sequence

from causal_dag.core.spelling import flag
from causal_dag.core.words import listing


def unsettled(channels: Sequence[str]) -> str:
    return (
        f"The sampler has not settled for {listing(channels)}, so another seed may give other figures. "
        f"Raise {flag('draws')}."
    )


def negative_baseline(chance: float) -> str:
    return (
        f"There is a {chance:.0%} chance that the channels account for more than the whole outcome. "
        "The returns are probably too high, and a control may be missing."
    )


def prior_is_direct(channel: str) -> str:
    return f"The prior of {channel} applies to its direct return, and not to what passes through mediators."


def shrunk_lags(outcome: str, controls: Sequence[str]) -> str:
    return (
        f"The equation of {outcome} needs earlier periods of {listing(controls)}, and the table is too short "
        "to fit them all freely. They are shrunk towards zero, which may leave some bias."
    )


def no_column(nodes: Sequence[str]) -> str:
    return f"The table has no column for {listing(nodes)}, which the fit therefore takes as unmeasured."
