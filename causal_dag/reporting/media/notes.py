"""The words of a fit's notes."""

from collections.abc import Mapping, Sequence

from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing

BENCHMARKS = {
    "seasonal": "the outcome of a year before",
    "last": "the last outcome before each stretch",
    "mixed": "the outcome of a year before, or else the last one,",
}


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


def persistence_left(lag: int, correlation: float, has_feedback: bool) -> str:
    bias = " Since budgets follow the outcome's past, the returns may also be biased." if has_feedback else ""
    return (
        f"The residuals still follow those of {counted(lag, 'period')} before (a correlation of "
        f"{correlation:.2f}). A cycle or a control may be missing, and the intervals may be too narrow."
        f"{bias}"
    )


def outliers(count: int, worst: Sequence[tuple[str, str | None]]) -> str:
    named = listing(time if unit is None else f"{time} in {unit}" for time, unit in worst)
    which = (
        f"{count:,} rows, most of all at {named}"
        if count > len(worst)
        else f"{counted(count, 'row')}: {named}"
    )
    return (
        f"The outcome is far from the fit in {which}. Such rows get little weight. Check them for an error, "
        "or for an event that the graph lacks."
    )


def misfit(against: str | None) -> str:
    if against is None:
        return (
            "The residuals curve with the fitted outcome, so the causes may not add up as the model assumes. "
            "Returns may be biased."
        )
    return (
        f"The residuals curve with {against}, so its effect may not have the shape that was fitted, and "
        "returns may be biased. If it is a control, add a column for its square, or declare a `saturation`."
    )


def worse_than_naive(benchmark: str) -> str:
    return (
        f"The model predicts held-out periods worse than {BENCHMARKS[benchmark]} does. The baseline may "
        "have shifted, or a control may be missing."
    )


def fewer_folds(kept: int, asked: int, name: str, is_unit: bool) -> str:
    cause = f"the unit {name} has no row" if is_unit else f"{name} had not yet run"
    if not kept:
        return f"Nothing was held out, since {cause} before the last stretch. Lower {flag('horizon')}."
    return f"The hold-out has {kept} of its {asked} stretches, since {cause} before the earlier ones."


def prior_conflict(directions: Mapping[str, str]) -> str:
    each = listing(f"{direction} for {channel}" for channel, direction in directions.items())
    return (
        f"The table points to a return that is {each} than its declared prior allows. The figure is a "
        "compromise that neither supports, and other channels may take up the difference. Check the prior's "
        "units, look for a missing control, and compare with a fit without the prior."
    )


def one_step(channel: str, time: str) -> str:
    return (
        f"{channel} changes in one step, at {time}, and hardly otherwise. Anything else that changed then is "
        "counted as its return, and the interval does not allow for that. Its marginal ROAS and its curve "
        "rest on the priors, since the table has no range of spend to learn them from."
    )


def effect_after_the_end(shares: Mapping[str, float]) -> str:
    each = listing(f"{share:.0%} for {channel}" for channel, share in shares.items())
    return f"Some of this spend acts after the table ends, and that return is not counted: about {each}."


def stored(text: str) -> str:
    return text


def shrunk_lags(outcome: str, controls: Sequence[str]) -> str:
    return (
        f"The equation of {outcome} needs earlier periods of {listing(controls)}, and the table is too short "
        "to fit them all freely. They are shrunk towards zero, which may leave some bias."
    )


def no_column(nodes: Sequence[str]) -> str:
    return f"The table has no column for {listing(nodes)}, which the fit therefore takes as unmeasured."


def size_unused(column: str) -> str:
    return (
        f"The rows change '{column}', but the prediction keeps each unit at the size that it was fitted with."
    )


def spend_unused(spend: str, exposure: str) -> str:
    return (
        f"The rows change '{spend}' out of step with '{exposure}', and the prediction follows only "
        f"'{exposure}'. To try another budget, change that."
    )


def plan_future(periods: int, is_a_year: bool) -> str:
    before = "a year" if is_a_year else counted(periods, "period")
    return (
        f"Today's plan repeats the spend, the prices and the controls of {before} before. The gain counts "
        "what the planned spend brings later too."
    )


def plan_on_prior(channels: Sequence[str]) -> str:
    return f"The plan moves {listing(channels)}, where the table says little and the answer is mostly prior."


def plan_extrapolates(channels: Sequence[str]) -> str:
    return (
        f"The plan takes {listing(channels)} well above the most that any period has seen. There, the gain "
        "rests on the curve's form."
    )


def plan_driven(channel: str, drivers: Sequence[str], is_held: bool) -> str:
    opening = f"In the graph, the spend on {channel} follows {listing(drivers)}."
    if is_held:
        return f"{opening} A plan fixes every budget, so here it does not follow."
    return f"{opening} The gain counts what passes through {channel}, but the budget omits its cost."


def plan_lacks_columns(channels: Sequence[str]) -> str:
    return f"The table of spend has no column for {listing(channels)}, so today's plan holds there."


def plan_unknown(columns: Sequence[str]) -> str:
    return f"The fit knows nothing of the table's {listing(columns)}, so no change there is counted."


def plan_lacks_rows(count: int) -> str:
    return f"The table of spend lacks {counted(count, 'row')} of its periods, so today's plan holds there."


def plan_ignored(channels: Sequence[str]) -> str:
    return (
        f"The table of spend changes {listing(channels)}, whose effect is not identified. That change is "
        "left out of the gain and of the budget."
    )
