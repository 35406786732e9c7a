"""The words of the notes on a lift."""

from collections.abc import Sequence

from causal_dag.campaigns.lift.fitting import Specification
from causal_dag.core.notes import Note, in_words
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing, number, percentage
from causal_dag.reporting.digits import significant
from causal_dag.tables.cells import quoted

_MODEL = "a model of how the gaps wander, and cannot foresee a shock unlike those in the data"


# What was chosen for the user, and the clauses that give the reasons.


def auto_choice(specification: Specification, reasons: tuple[Note, ...]) -> str:
    options = [flag("align", specification.align)]
    if specification.trend:
        options.append(flag("trend", True))
    why = ", and ".join(in_words(reasons))
    return f"The default method picked {specification.name} with {listing(options)}, because {why}."


def proportional_movements() -> str:
    return "units rise and fall in proportion to their size"


def too_small_for_weights() -> str:
    return "there are too few periods or donors to fit weights"


def weights_help(gain: float) -> str:
    return f"weights cut the error on held-out history by {gain:.0%}"


def weights_do_not_help() -> str:
    return "fitted weights predict held-out history little or no better than equal ones"


def clear_pretrend() -> str:
    return "the treated units were already drawing apart from the donors"


def step_rejected(value: float) -> str:
    return (
        f"The lift is not a sudden, lasting jump, so {flag('trend', True)} is used. Taken as such a jump, it "
        f"would be {significant(value, 3)}."
    )


# The specification tests, and the clauses that give their evidence.


def misspecification(evidence: Note, option: str, setting: str | bool, value: float) -> str:
    change = f"With {flag(option, setting)}" if setting else f"With no {option}"
    return f"{evidence}. {change} the lift is {significant(value, 3)}, and the interval covers both."


def possible_ramp() -> str:
    return "The lift may not be a sudden, lasting jump"


def possible_pretrend() -> str:
    return "The treated units may have been drawing apart from the donors before the start"


def drift_not_ruled_out() -> str:
    return "The history shows no drift from the donors, but cannot rule out a gentle one"


def trend_may_be_overstated() -> str:
    return "Chance may have made the history's trend look steeper than it is"


def outside_donor_range() -> str:
    return "The treated units lie outside the donors' range, so no weights can match them"


def unlike_in_size(ratio: float) -> str:
    return (
        f"The treated units are {number(ratio, 2)} times the donors' size, and units rise and fall in "
        "proportion to theirs, so seasons and growth are counted as lift"
    )


# The test.


def no_interval(periods: int, step: str) -> str:
    return (
        f"A history of {counted(periods, step)} cannot show how noisy the treated units are, so there is no "
        "interval."
    )


def short_history(periods: int, step: str) -> str:
    return f"A history of {counted(periods, step)} is short: a trend or a season in the gap could go unseen."


def few_donors(placebos: int, alpha: float, needed: int, uses_dates: bool) -> str:
    dates = "placebos at every date, and on " if uses_dates else ""
    return (
        f"{_out_of_reach(placebos, 'placebo unit', alpha)}. That takes {needed:,} donors. The p-value and "
        f"the interval rest instead on {dates}{_MODEL}."
    )


def level_beyond_ranks(placebos: int, alpha: float, needed: int) -> str:
    return (
        f"{_out_of_reach(placebos, 'placebo', alpha)}. That takes {needed:,}. So the lift must rank first, "
        f"and beyond that the p-value and the interval rest on {_MODEL}."
    )


def _out_of_reach(placebos: int, noun: str, alpha: float) -> str:
    claim = f"no rank can reach {percentage(alpha)}"
    if not placebos:
        return f"A single donor leaves no placebo units, so {claim}"
    return f"With {counted(placebos, noun)}, {claim}: the best is 1 in {placebos + 1:,}"


def sampled_placebos(placebos: int) -> str:
    return f"The placebos are {placebos} of the donors, spread evenly by size."


# The method.


def linear_trend() -> str:
    return "The answer assumes that the history's trend would have gone on in a straight line."


def staggered_starts(cohorts: int) -> str:
    return (
        f"The starts are staggered. Each of the {cohorts} cohorts is compared only with units that stay "
        "untreated, and counts by its treated unit-periods."
    )


def overfitted_weights(in_sample: float, held_out: float) -> str:
    return (
        f"The weights overfit: they miss the history by {number(in_sample)}, but held-out parts of it by "
        f"{number(held_out)}. The interval uses the latter."
    )


def step_only() -> str:
    return (
        "This method measures a jump at the start. For a lift that builds or fades, use "
        f"{flag('method', 'auto')}."
    )


# The panel and its donor pool.


def outlying_donor(name: str) -> str:
    return (
        f"The donor {quoted(name)} changed during the campaign far more than any other. If something "
        f"happened there, leave it out with {flag('exclude')}: it can move the estimate and widen the "
        "interval."
    )


def start_between_periods(start: str, earlier: str | int, later: str | int) -> str:
    return (
        f"The start {start} falls between two periods, so the campaign counts from {later}. If the period "
        f"{earlier} holds some of it, start there."
    )


def absent_periods(count: int) -> str:
    return f"No unit has a row for {counted(count, 'period')}, which the lift leaves out."


def periods_after_end(count: int, end: str | int) -> str:
    return f"Left out {counted(count, 'period')} after {end}."


def holes_filled(count: int) -> str:
    return f"Counted {counted(count, 'absent row')} as zero."


def donors_with_holes(names: tuple[str, ...]) -> str:
    return _left_out(names, "holes in the data")


def donor_is_total(names: tuple[str, ...]) -> str:
    return _left_out(names, "being the sum of the other units")


def donors_unopened(names: tuple[str, ...]) -> str:
    return _left_out(names, "having only zeros before the start")


def _left_out(names: tuple[str, ...], reason: str) -> str:
    return f"Left out {listing(map(quoted, names))}, for {reason}."


def chosen_on(start: str | int, end: str | int) -> str:
    return (
        f"These units followed the others most steadily from {start} to {end}. Any earlier test in that time "
        f"counts as noise, and raises the detectable lift. To leave one out, give {flag('end')} or "
        f"{flag('exclude')}."
    )


def earlier_test(names: Sequence[str], clearest: str, start: str | int, end: str | int) -> str:
    most = f", most clearly {clearest}" if len(names) > 1 else ""
    return (
        f"The history may hold an earlier test: {listing(names)} stood far from the other units{most} from "
        f"about {start} to {end}. That counts as noise, so it weighs against picking such a unit, and raises "
        f"the detectable lift. If it was a test, stop before it with {flag('end')}, or give its units to "
        f"{flag('exclude')}."
    )
