"""What a matching says about itself: who was matched to whom, who was not, and whose effect is left."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from causal_dag.core.words import counted, listing, number
from causal_dag.estimators.estimates import FitSummary
from causal_dag.estimators.groups.evidence import describe
from causal_dag.estimators.groups.nuisance import learner_words
from causal_dag.estimators.groups.weights import GroupWeights, Links
from causal_dag.estimators.matching.sides import Side, bias_of, uses_learner
from causal_dag.estimators.matching.task import Task, exact_terms
from causal_dag.graph.notation import format_terms
from causal_dag.numerics.arrays import Floats, Mask

_MOST_TIED_PAIRS = 2_000_000  # Beyond those that were asked for.
_BIAS_WORTH_A_NOTE = 0.5  # In standard errors. A 95% interval then covers 92%.


def account_of(
    task: Task, sides: Sequence[Side], distance: str, errors: str, notes: Sequence[str]
) -> FitSummary:
    plan = task.groups.plan
    overlap = task.overlap
    matched = sum((side.matches.matched for side in sides[1:]), sides[0].matches.matched)
    target = task.arms[1] if plan.estimand == "att" else overlap.kept[0]
    pairs = sum(side.matches.pair_count for side in sides)
    links = None
    if pairs <= _MOST_TIED_PAIRS + plan.options.matches * len(matched):
        links = Links(*map(np.concatenate, zip(*(side.matches.pairs() for side in sides), strict=True)))
    else:
        notes = [*notes, f"Tied matches make {pairs:,} pairs, too many to list. The weights hold them all."]
    dropped = {**overlap.dropped, **_reasons(task, target & (matched == 0))}
    comparison = GroupWeights(sum((side.usage for side in sides), matched), task.propensity, dropped, links)
    estimand = overlap.estimand
    scope = overlap.scope
    if (served := round(float(matched.sum()))) < np.count_nonzero(target):
        whole = counted(int(task.treated.sum()), "treated row")
        whole = whole if plan.estimand == "att" else counted(len(matched), "row")
        estimand = f"matched_{plan.estimand}"
        scope = f"averaged over the {served:,} of {whole} that were matched"
    notes = [*overlap.notes, *_notes(task, sides, matched), *notes]
    account = describe(task.groups, comparison, _description(task, distance), errors, notes, estimand, scope)
    return replace(account, fields={**account.fields, "n_links": pairs})


def bias_notes(task: Task, sides: Sequence[Side], std_error: float) -> Iterator[str]:
    """Matches that all fall a little short bias a large table's estimate, though the balance looks good."""
    if task.groups.plan.options.bias_correction:
        return
    bias = sum(bias_of(task, side) for side in sides) / sum(side.matches.matched.sum() for side in sides)
    if abs(bias) > _BIAS_WORTH_A_NOTE * std_error > 0:
        yield (
            f"The matches are not exact, and that biases this estimate by about {number(bias, 2)}, or "
            f"{abs(bias) / std_error:.1f} standard errors, which the interval does not allow for. "
            "--bias-correction takes that out."
        )


def _description(task: Task, distance: str) -> str:
    options = task.groups.plan.options
    parts = [
        f"1:{options.matches} on {distance}",
        "with replacement" if options.replacement else "greedy without replacement",
        "ties shared" if options.ties == "share" else "ties to the first row",
    ]
    if options.caliper:
        parts.append(
            f"within {options.caliper:g} SD of the {'logit' if options.scale == 'logit' else 'propensity'}"
        )
    if task.exact:
        parts.append(f"exact on {listing(format_terms(task.exact))}")
    if options.bias_correction:
        learner = learner_words(task.groups, "outcome") if uses_learner(task) else "regression"
        parts.append(f"bias-corrected by {learner}")
    return ", ".join(parts)


def _reasons(task: Task, unmatched: Mask) -> dict[str, Mask]:
    """A row counts under the first reason that it has."""
    options = task.groups.plan.options
    strata = task.rules.strata
    reasons = {}
    if not unmatched.any():
        return {}
    if strata is not None:
        is_shared = np.isin(strata, np.intersect1d(strata[task.arms[0]], strata[task.arms[1]]))
        reasons[f"had no match with the same {listing(format_terms(task.exact))}"] = unmatched & ~is_shared
        unmatched = unmatched & is_shared
    if options.caliper:
        reason = f"had no match{'' if options.replacement else ' left'} within the caliper"
    else:
        reason = "may match no row" if options.replacement else "came after their possible matches ran out"
    return reasons | {reason: unmatched}


def _notes(task: Task, sides: Sequence[Side], matched: Floats) -> Iterator[str]:
    options = task.groups.plan.options
    if unasked := [term for term in task.exact if term not in exact_terms(task.groups.plan)]:
        yield f"Matches agree on {listing(format_terms(unasked))}, with too many labels for this distance."
    if (partly := (matched > 0) & (matched < 1)).any():
        yield (
            f"{counted(int(partly.sum()), 'treated row')} had equals, and too few matches were left for all. "
            f"They share those, and count as {matched[partly].sum():,.0f}."
        )
    if options.matches > 1:
        counts = sum(side.matches.counts for side in sides)
        if short := np.count_nonzero((matched > 0) & (counts < options.matches)):
            yield f"{counted(int(short), 'row')} found fewer than {options.matches} matches."
    if options.ties == "first":
        yield "With --ties first, the order of the table's rows decides between equally near matches."
