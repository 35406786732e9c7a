"""What must hold for an estimate to be right: of the graph, of the method and of the interval."""

from collections.abc import Iterator, Sequence

from causal_dag.core.words import listing
from causal_dag.estimators.methods import Assumption
from causal_dag.estimators.options import CLUSTERED_ERRORS, SERIAL_ERRORS
from causal_dag.estimators.result import Estimate
from causal_dag.graph.notation import name_list
from causal_dag.reporting.estimates.steps import step_assumptions
from causal_dag.reporting.graphs.assumptions import (
    paragraphs,
    scope_assumptions,
    shared_assumptions,
)
from causal_dag.reporting.phrases import term_list


def estimate_assumptions(fits: Sequence[Estimate]) -> list[str]:
    """Each claim once, with what it means for each of the fits."""
    treatments = {name_list(fit.plan.question.treatment_names) for fit in fits}
    outcomes = {fit.plan.question.outcome for fit in fits}
    treatment = min(treatments) if len(treatments) == 1 else "the treatment"
    outcome = min(outcomes) if len(outcomes) == 1 else "the outcome"
    of_fits = (each for fit in fits for each in _of_fit(fit, treatment, outcome))
    return paragraphs([*_of_controls(fits), *of_fits])


def seed_used(fits: Sequence[Estimate]) -> int | None:
    """Only a fit with curves and the methods that compare two groups draw anything at random."""
    return next((fit.plan.options.seed for fit in fits if fit.evidence or fit.response), None)


def _of_controls(fits: Sequence[Estimate]) -> Iterator[Assumption]:
    """What the fits that adjust need of the graph."""
    fits = [fit for fit in fits if not (fit.plan.traits.route or fit.plan.steps)]
    if biased := [fit.plan.question.outcome for fit in fits if fit.biased]:
        yield Assumption(
            "The graph rules these controls out.",
            f"By it, the figure for {listing(dict.fromkeys(biased))} is not the causal effect.",
        )
    if fits:
        adjustments = [(fit.plan.question, fit.plan.controls) for fit in fits]
        yield from shared_assumptions(fits[0].plan.graph, adjustments, [fit.question for fit in fits])


def _of_fit(fit: Estimate, treatment: str, outcome: str) -> Iterator[Assumption]:
    plan = fit.plan
    if plan.traits.route:
        of_route = _of_instrument if plan.traits.route == "instrument" else _of_front_door
        yield from of_route(fit, treatment, outcome)
        yield from scope_assumptions(plan.graph, plan.question)
        yield from _declared(fit, treatment, outcome)
    elif plan.steps:
        yield from step_assumptions(fit, treatment, outcome)
        yield from _declared(fit, treatment, outcome)
    else:
        of_model = _of_groups if fit.evidence else _of_regression
        yield from of_model(fit, treatment, outcome)
    yield from _of_rows(fit, treatment, outcome)
    yield _of_errors(fit)


def _declared(fit: Estimate, treatment: str, outcome: str) -> Iterator[Assumption]:
    """The one in the method's entry, if it has any."""
    traits = fit.plan.traits
    description = fit.fit_summary.description
    is_blocked = description is not None and description.code == "groups.within_blocks"
    is_weighted = fit.evidence and traits.may_compare_groups and not is_blocked
    declared = traits.assumption_for_groups if is_weighted else traits.assumption
    if declared is not None:
        names = {"treatment": treatment, "outcome": outcome}
        yield Assumption(declared.claim.format_map(names), declared.detail.format_map(names))


def _of_instrument(fit: Estimate, treatment: str, outcome: str) -> Iterator[Assumption]:
    route = term_list(fit.plan.route)
    alike = f", among cases alike in {name_list(sorted(fit.adjustment))}" if fit.adjustment else ""
    yield Assumption(
        f"The instrument has no other link to {outcome}.",
        f"All that {route} does to {outcome} goes through {treatment}, and nothing else links {route} with "
        f"{outcome}{alike}. The data cannot prove this.",
    )
    yield Assumption(
        f"The instrument really moves {treatment}.",
        "The weaker that link, the wider the interval, and the more a small flaw in the instrument is "
        "magnified.",
    )
    yield Assumption(
        "The effect is the same for all.",
        f"If it is not, this is the effect where {route} moves {treatment}, and only if it moves it the same "
        "way everywhere.",
    )
    if fit.adjustment:
        yield Assumption(
            "Straight lines are enough for the controls.",
            f"A curve in how they act, on both the instrument and {outcome}, leaves some bias.",
        )


def _of_front_door(fit: Estimate, treatment: str, outcome: str) -> Iterator[Assumption]:
    route = term_list(fit.plan.route)
    yield Assumption(
        f"The whole effect passes through {route}.", f"Any other way from {treatment} to {outcome} is missed."
    )
    yield Assumption(
        f"No hidden cause touches {route}.",
        f"What confounds {treatment} and {outcome} reaches it only through {treatment}, or through a "
        "control.",
    )
    yield Assumption(
        "Both steps are straight lines.", f"They are {treatment} to {route}, and from there to {outcome}."
    )


def _of_groups(fit: Estimate, treatment: str, outcome: str) -> Iterator[Assumption]:
    plan = fit.plan
    if not plan.controls:
        return
    whom = (
        "treated row could have gone untreated" if fit.estimand == "att" else "row could be in either group"
    )
    yield Assumption(
        "The groups overlap.", f"Every kind of {whom}, so that each has look-alikes to be compared with."
    )
    yield from _declared(fit, treatment, outcome)
    if plan.traits.is_matching:
        fate = "small enough for a regression to correct" if plan.options.corrects_bias else "left as bias"
        yield Assumption(
            "Matched rows are close enough.",
            f"Whatever differences in the controls remain after matching are {fate}.",
        )


def _of_regression(fit: Estimate, treatment: str, outcome: str) -> Iterator[Assumption]:
    if fit.curves:
        yield Assumption(
            "The response has the declared shape.",
            "Carry-over and saturation follow the curves that the graph names, or else the usual families. "
            "The data only tune them.",
        )
        yield Assumption(
            "The priors are reasonable.",
            "Where the table says little, the figures lean on priors for the curves and for the size of an "
            "effect. Each control acts in a straight line.",
        )
    elif fit.plan.controls or fit.plan.traits.has_link:
        yield from _declared(fit, treatment, outcome)
    if not fit.plan.is_binary:
        yield Assumption(
            "A change stays within the range seen.",
            f"The figure averages over the levels of {treatment} in the data, and says little about far "
            "higher or lower ones.",
        )


def _of_rows(fit: Estimate, treatment: str, outcome: str) -> Iterator[Assumption]:
    data = fit.dataset
    if data.unit is not None or data.period is None:
        one = "row" if data.unit is None else data.unit_column
        yield Assumption(
            "Nothing spills over.", f"For each {one}, {outcome} does not depend on {treatment} in any other."
        )
    if data.period is not None:
        yield Assumption(
            "The relationship is stable.",
            "It is the same throughout the data, and in any period it is used for.",
        )
    if data.dropped_rows:
        yield Assumption(
            "The rows left out are like the rest.",
            "Whether a cell is empty has nothing to do with the outcome.",
        )
    if data.zero_filled_rows:
        yield Assumption(
            "Empty cells mean zero.",
            "They were filled with zeros, which is wrong if a value only went unrecorded.",
        )


def _of_errors(fit: Estimate) -> Assumption:
    errors = fit.fit_summary.errors
    if errors in SERIAL_ERRORS:
        return Assumption(
            "Chance shocks fade.",
            "The interval allows for noise that lingers, but not for noise that never dies out.",
        )
    if fit.dataset.unit is not None and (errors in CLUSTERED_ERRORS or fit.evidence):
        return Assumption(
            "Units are independent.",
            f"The interval lets the rows of one {fit.dataset.unit_column} be related, but no others.",
        )
    if fit.fit_summary.has_autoregressive_errors:
        return Assumption(
            "Chance shocks fade at a steady rate.",
            "The fit allows for noise that carries a fixed share of itself into the next period. The "
            "interval takes what is left as fresh evidence.",
        )
    even = ", and that the noise is equally large in all" if errors == "classical" else ""
    return Assumption(
        "Rows are independent.", f"The interval takes it that each row is fresh evidence{even}."
    )
