"""What must hold for an estimate to be right: of the graph, of the method and of the interval."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from causal_dag.core.words import listing
from causal_dag.graph.notation import format_terms, name_list
from causal_dag.reporting.graphs.assumptions import adjustment_assumptions, scope_assumptions

if TYPE_CHECKING:
    from causal_dag.estimators.result import Estimate

_MATCHED = "Matched rows are close enough. Whatever differences in the controls remain after matching {}."
_OF_GROUPS = {
    "standardization": (
        "The model of {outcome} has the right form. It predicts each row with and without {treatment}, and "
        "nothing makes up for a curve or an interaction that it misses."
    ),
    "ipw": (
        "The model of who gets {treatment} is right. Rows are weighted by the chances that it gives, and "
        "nothing makes up for an error in them."
    ),
    "propensity_matching": (
        "The score captures how the groups differ. Rows are matched on that one number, so rows with like "
        "scores must be alike, on average, in every control. The balance table tests this."
    ),
}
_DOUBLY_ROBUST = (
    "One of the two working models is right. The estimate uses a model of who gets {treatment} and a model "
    "of {outcome}. It survives an error in either, but not in both."
)
_BENDING = (
    "The fitted form is close to the truth. The controls may bend, but a sharp or tangled dependence of "
    "{outcome} on them can be missed, and would leave some bias."
)
_FORMS = {
    "regression": (
        "Straight lines are enough. Each control adds to {outcome} in the form fitted, a straight "
        "line unless "
        "terms were added, and the effect is the same for all rows. A missed curve leaves some bias."
    ),
    "logistic": (
        "The odds have the form fitted. The log of the odds of {outcome} moves in a straight line with "
        "{treatment} and with each control."
    ),
    "poisson": (
        "Effects multiply. Each unit of {treatment}, and of each control, changes {outcome} by "
        "a fixed percentage."
    ),
}


def estimate_assumptions(fits: Sequence["Estimate"]) -> list[str]:
    """Each claim once, with what it means for each of the fits."""
    treatments = {name_list(fit.plan.question.treatment_names) for fit in fits}
    outcomes = {fit.plan.question.outcome for fit in fits}
    names = {
        "treatment": min(treatments) if len(treatments) == 1 else "the treatment",
        "outcome": min(outcomes) if len(outcomes) == 1 else "the outcome",
    }
    details: dict[str, dict[str, None]] = {}
    for text in (text for fit in fits for text in _of_one(fit, names)):
        claim, _, detail = text.partition(". ")
        details.setdefault(claim, {})[detail] = None
    return [f"{claim}. {' '.join(said)}" for claim, said in details.items()]


def seed_used(fits: Sequence["Estimate"]) -> int | None:
    """Only the methods that compare two groups draw anything at random."""
    return next((fit.plan.options.seed for fit in fits if fit.account.evidence), None)


def _of_one(fit: "Estimate", names: dict[str, str]) -> list[str]:
    plan = fit.plan
    if plan.route:
        route = _instrument if fit.method == "iv" else _front_door
        of_graph = [*route(fit, **names), *scope_assumptions(plan.graph, plan.question)]
    else:
        of_graph = list(adjustment_assumptions(plan.graph, plan.question, plan.controls))
        if fit.biased:
            of_graph.insert(
                0,
                "The graph rules these controls out. By it, the figure for "
                f"{plan.question.outcome} is not the causal effect.",
            )
        of_graph += (_of_groups if fit.account.evidence else _of_regression)(fit, **names)
    return [*of_graph, *_of_rows(fit, **names)]


def _instrument(fit: "Estimate", treatment: str, outcome: str) -> Iterator[str]:
    route = name_list(format_terms(fit.plan.route))
    alike = f", among cases alike in {name_list(sorted(fit.adjustment))}" if fit.adjustment else ""
    yield (
        f"The instrument has no other link to {outcome}. All that {route} does to {outcome} goes through "
        f"{treatment}, and nothing else links {route} with {outcome}{alike}. The data cannot prove this."
    )
    yield (
        f"The instrument really moves {treatment}. The weaker that link, the wider the interval, and "
        "the more "
        "a small flaw in the instrument is magnified."
    )
    yield (
        f"The effect is the same for all. If it is not, this is the effect where {route} moves {treatment}, "
        "and only if it moves it the same way everywhere."
    )
    if fit.adjustment:
        yield (
            "Straight lines are enough for the controls. A curve in how they act, on both the instrument and "
            f"{outcome}, leaves some bias."
        )


def _front_door(fit: "Estimate", treatment: str, outcome: str) -> Iterator[str]:
    route = name_list(format_terms(fit.plan.route))
    yield f"The whole effect passes through {route}. Any other way from {treatment} to {outcome} is missed."
    yield (
        f"No hidden cause touches {route}. What confounds {treatment} and {outcome} reaches it only through "
        f"{treatment}, or through a control."
    )
    yield f"Both steps are straight lines. They are {treatment} to {route}, and from there to {outcome}."


def _of_groups(fit: "Estimate", **names: str) -> Iterator[str]:
    if fit.plan.controls:
        whom = (
            "treated row could have gone untreated"
            if fit.estimand == "att"
            else "row could be in either group"
        )
        yield f"The groups overlap. Every kind of {whom}, so that each has look-alikes to be compared with."
        if fit.method in _OF_GROUPS or not fit.method.endswith("matching"):
            yield _OF_GROUPS.get(fit.method, _DOUBLY_ROBUST).format(**names)
        if fit.method.endswith("matching"):
            corrected = fit.plan.options.bias_correction
            yield _MATCHED.format(
                "are small enough for a regression to correct" if corrected else "are left as bias"
            )


def _of_regression(fit: "Estimate", **names: str) -> Iterator[str]:
    if fit.curves:
        yield (
            f"The response has the declared shape. The carry-over and saturation of {listing(fit.curves)} "
            "follow the curves that the graph names; the data only tune them."
        )
    if fit.plan.controls or fit.method in ("logistic", "poisson"):
        yield _FORMS.get(fit.method, _BENDING).format(**names)
    if not fit.plan.is_binary:
        yield (
            "A change stays within the range seen. The figure averages over the levels of "
            f"{names['treatment']} "
            "in the data, and says little about far higher or lower ones."
        )


def _of_rows(fit: "Estimate", treatment: str, outcome: str) -> Iterator[str]:
    data = fit.dataset
    errors = fit.account.errors
    if data.unit is not None or data.period is None:
        one = data.unit_column if data.unit is not None else "row"
        yield f"Nothing spills over. For each {one}, {outcome} does not depend on {treatment} in any other."
    if data.period is not None:
        yield (
            "The relationship is stable. It is the same throughout the data, and in any period it is "
            "used for."
        )
    if data.dropped_rows:
        yield (
            "The rows left out are like the rest. Whether a cell is empty has nothing to do with the outcome."
        )
    if data.zero_filled_rows:
        yield (
            "Empty cells mean zero. They were filled with zeros, which is wrong if a value only went "
            "unrecorded."
        )
    is_clustered = data.unit is not None and (errors in ("cluster", "cr2") or fit.account.evidence)
    if errors in ("newey-west", "ewc"):
        yield (
            "Chance shocks fade. The interval allows for noise that lingers, but not for noise that "
            "never dies out."
        )
    elif not is_clustered and (
        fit.account.has_autoregressive_errors or "autoregressive errors" in str(fit.account.description)
    ):
        yield (
            "Chance shocks fade at a steady rate. The fit allows for noise that carries a fixed share of "
            "itself into the next period. The interval takes what is left as fresh evidence."
        )
    elif is_clustered:
        yield (
            f"Units are independent. The interval lets the rows of one {data.unit_column} be related, but "
            "no others."
        )
    else:
        even = ", and that the noise is equally large in all" if errors == "classical" else ""
        yield f"Rows are independent. The interval takes it that each row is fresh evidence{even}."
