"""The words of the notes on experiments."""

from collections.abc import Mapping, Sequence

from causal_dag.core.words import counted, listing


def conflict(directions: Mapping[str, str], irreconcilable: Sequence[str]) -> str:
    sentences = []
    if directions:
        each = listing(f"{direction} for {channel}" for channel, direction in directions.items())
        sentences.append(
            f"The graph is in doubt: the table's return is {each} than the experiment's, beyond chance. The "
            "figure is a compromise that neither supports. Check the experiment's dates and units, and look "
            "for a cause of both the spend and the outcome. If you declare it under 'latent', with an edge "
            "to each, the experiment alone decides."
        )
    if irreconcilable:
        sentences.append(
            f"No one curve suits the experiments and the prior of {listing(irreconcilable)}. Check their "
            "dates, signs and units of measure."
        )
    return " ".join(sentences)


def calibrated(channel: str, is_of_a_part: bool) -> str:
    reach = "Other periods, units and levels of spend" if is_of_a_part else "Other levels of spend"
    return (
        f"The table confounds {channel}, so its return comes from experiments alone. {reach} than were "
        "tested rest on the priors, and the intervals allow for that."
    )


def short(channel: str, counted_periods: int, share: float, needed: int) -> str:
    seen = f"only {share:.0%}" if share >= 0.01 else "under 1%"
    return (
        f"The experiment on {channel} counted {counted(counted_periods, 'period')}. If the channel acts "
        f"slowly, that was {seen} of its effect, which is why its interval reaches so high. To narrow it, "
        f"count {counted(needed, 'period')} after the test's end, under 'measured_until', or declare the "
        "'decay' of its 'adstock' if you know it."
    )


def overlap(channel: str, driven: Sequence[str]) -> str:
    return (
        f"The experiments on {channel} include what passes through {listing(driven)}, and cannot set that "
        "apart. So contributions, or a scenario that sets both, count that part twice."
    )


def outside(channel: str, start: str, end: str) -> str:
    return (
        f"The experiment on {channel}, from {start} to {end}, reaches beyond the table. It is taken to have "
        "started from the usual spend of the table's nearest year."
    )


def not_shown(channel: str, start: str, end: str) -> str:
    return (
        f"The table's spend on {channel} does not show the change from {start} to {end}, so it is taken as "
        "the spend without that experiment. If it does hold the change, add 'in_table: true'."
    )


def unused(channels: Sequence[str]) -> str:
    return (
        f"This leaves out the graph's experiments on {listing(channels)}. fit uses them, as does estimate "
        "with its default method and controls."
    )
