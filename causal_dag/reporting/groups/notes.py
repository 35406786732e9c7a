"""The words for the coded notes of overlap, weighting and matching."""

from collections.abc import Sequence

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing, number
from causal_dag.learning.balance import TOLERABLE_DIFFERENCE

_MOST_NAMED = 4
_FAMILIES = {"linear": "linear", "logistic": "logistic", "poisson": "Poisson"}
_LEARNERS = {"forest": "a random forest", "boosting": "gradient boosting", "ftrl": "FTRL"}
_MATCHING_ERRORS = {
    "robust": "Abadie-Imbens, heteroskedasticity-robust",
    "homoskedastic": "Abadie-Imbens, homoskedastic",
    "by_unit": "Abadie-Imbens, clustered by unit",
    "paired": "from paired differences",
    "by_pair": "clustered by pair (HC1)",
}


def _member(among_treated: bool) -> str:
    return "treated row" if among_treated else "row"


def _group(are_treated: bool) -> str:
    return "treated" if are_treated else "untreated"


def _with_figures(figures: Sequence[tuple[str, float]]) -> str:
    return listing([f"{name} ({figure:.2f})" for name, figure in figures], most=_MOST_NAMED)


# What was fitted.


def working_model(learner: str, folds: int, of_treatment: bool) -> str:
    name = _LEARNERS.get(learner, learner)
    if learner == "linear":
        name = "logistic regression" if of_treatment else "regression"
    return f"{name} (cross-fitted in {folds} folds)" if folds > 1 else name


def regression_in_each_group(family: str) -> str:
    return f"a {_FAMILIES[family]} regression in each group"


def ipw(propensity: Note) -> str:
    return f"inverse propensity weights from {propensity}"


def aipw(propensity: Note, outcome: Note) -> str:
    return f"doubly robust, with {propensity} for the treatment and {outcome} for the outcome"


def weighted_regression(family: str, curves: Sequence[Note]) -> str:
    method = f"doubly robust: {_FAMILIES[family]} regression weighted by the inverse propensity"
    return method + "".join(map(str, curves))


def within_blocks(name: str, blocks: int, curves: Sequence[Note]) -> str:
    return f"differences within the {blocks:,} blocks of {name}" + "".join(map(str, curves))


def block_errors() -> str:
    return "HC2, over the blocks' differences"


def standardization(family: str, modifiers: Sequence[str] | None) -> str:
    if modifiers is None:
        form = "for each group"
    elif modifiers:
        form = f"in which the effect varies with {listing(modifiers)}"
    else:
        form = "with one coefficient for the treatment"
    return f"a {_FAMILIES[family]} regression {form}, averaged over rows"


def matching(
    matches: int,
    distance: Note,
    replacement: bool,
    shares_ties: bool,
    caliper: float | None,
    is_logit: bool,
    exact: Sequence[str],
    correction: Note | None,
    curves: Sequence[Note],
) -> str:
    parts = [
        f"1:{matches} on {distance}",
        "with replacement" if replacement else "greedy without replacement",
        "ties shared" if shares_ties else "ties to the first row",
    ]
    if caliper:
        parts.append(f"within {caliper:g} SD of the {'logit' if is_logit else 'propensity'}")
    if exact:
        parts.append(f"exact on {listing(exact)}")
    if correction is not None:
        parts.append(f"bias-corrected by {correction}")
    return ", ".join(parts) + "".join(map(str, curves))


def propensity_distance(model: Note, is_logit: bool) -> str:
    score = f"the propensity ({model})"
    return f"the logit of {score}" if is_logit else score


def prognostic_distance(model: Note) -> str:
    return f"the prognostic score ({model})"


def mahalanobis_distance(is_pooled: bool, has_jaccard: bool) -> str:
    name = "the Mahalanobis distance (pooled covariance)" if is_pooled else "the Mahalanobis distance"
    return f"{name} plus Jaccard's" if has_jaccard else name


def genetic_distance(seed: int) -> str:
    return f"a distance with weights evolved for balance (seed {seed})"


def forest_distance(trees: int, seed: int, of_treatment: bool, among_treated: bool) -> str:
    target = "the outcome of the untreated" if among_treated else "each group's outcome apart"
    if of_treatment:
        target = "the treatment"
    return f"leaf proximity in an honest forest of {trees} trees (seed {seed}), fitted to {target}"


def matching_errors(kind: str, allows_for_propensity: bool) -> str:
    name = _MATCHING_ERRORS[kind]
    return f"{name}, allowing for the fitted propensity" if allows_for_propensity else name


# Why rows were left out. Each reads on from "the rows that".


def absent_value(names: Sequence[str]) -> str:
    return f"had a value of {listing(names, 'or')} that the other group lacks"


def trimmed(trim: float, among_treated: bool) -> str:
    ends = f"above {1 - trim:g}" if among_treated else f"outside {trim:g} to {1 - trim:g}"
    return f"had a propensity {ends}"


def too_few_counterparts() -> str:
    return "had too few look-alikes in the other group"


def no_exact_match(names: Sequence[str]) -> str:
    return f"had no match with the same {listing(names)}"


def no_match(has_caliper: bool, replacement: bool) -> str:
    if has_caliper:
        return f"had {'no match' if replacement else 'no match left'} within the caliper"
    return "may match no row" if replacement else "came after their possible matches ran out"


# Whose effect it is.


def matched_population(matched: int, rows: int, among_treated: bool) -> str:
    return f"averaged over the {matched:,} of {counted(rows, _member(among_treated))} that were matched"


def overlap_population(kept: int, rows: int, among_treated: bool) -> str:
    return (
        f"averaged over the overlap population: the {kept:,} of {counted(rows, _member(among_treated))} "
        "that have look-alikes in the other group"
    )


# Remarks.


def thin_overlap(thin: int, unmatched: int, rows: int, among_treated: bool) -> str:
    none = f", and {unmatched:,} of them next to none" if unmatched else ""
    return (
        f"Overlap is thin: {thin:,} of {counted(rows, _member(among_treated))} have few look-alikes in the "
        f"other group{none}. Their part of the effect rests on a few rows or on extrapolation. "
        f"{flag('trim')} leaves out the rows with extreme propensities."
    )


def uneven_means(
    differences: Sequence[tuple[str, float]], may_be_chance: bool, models_outcome: bool, is_matching: bool
) -> str:
    if models_outcome:
        advice = "The model of the outcome makes up for that, as far as it is right."
    elif is_matching:
        advice = (
            f"Leave out {flag('bias_correction', False)}, or narrow the matches with {flag('exact')} or "
            f"{flag('caliper')}."
        )
    else:
        advice = f"Add powers or products with {flag('terms')}, or use {flag('method', 'aipw')}."
    if may_be_chance:
        advice = f"In groups of this size, chance can leave such gaps. {advice}"
    return (
        f"Imbalance remains: the standardised difference is beyond {TOLERABLE_DIFFERENCE} for "
        f"{_with_figures(differences)}. {advice}"
    )


def uneven_variances(ratios: Sequence[tuple[str, float]]) -> str:
    return (
        f"The groups still differ in spread: the ratio of variances is far from 1 for "
        f"{_with_figures(ratios)}. That matters where the outcome depends on a covariate along a curve."
    )


def dropped(reasons: Sequence[tuple[Note, int, int]], cost: Note | None) -> str:
    """Each reason comes with its counts of treated and of untreated rows."""
    causes = []
    for reason, treated, untreated in reasons:
        counts = {"treated row": treated, "untreated row": untreated}
        who = listing(counted(count, noun) for noun, count in counts.items() if count)
        causes.append(f"{who} that {reason}")
    sentence = f"Dropped {'; and '.join(causes)}."
    return sentence if cost is None else f"{sentence} {cost}"


def dropped_share(
    share: float, among_treated: bool, means: Sequence[tuple[str, float, float]], sees_every_control: bool
) -> str:
    """``means`` are those of the dropped and of the kept rows, where they differ."""
    part = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    sentence = f"The estimate leaves out {part} of the {_member(among_treated)}s, whose effect may differ."
    if means:
        named = [
            f"{name} (mean {number(own, 3)} against {number(rest, 3)})"
            for name, own, rest in means[:_MOST_NAMED]
        ]
        return f"{sentence} They differ from the rest most in {listing(named)}."
    return f"{sentence} They look like the rest." if sees_every_control else sentence


def effect_of_similar_labels(share: float, names: Sequence[str]) -> str:
    return f"{_one_sided(share, names)} They are given the effect that is found within similar labels."


def similar_labels_stand_in(share: float, names: Sequence[str]) -> str:
    return (
        f"{_one_sided(share, names)} Similar labels stand in for theirs, which may leave some confounding "
        f"that the interval does not allow for. The defaults of {flag('method', 'aipw')} avoid it."
    )


def _one_sided(share: float, names: Sequence[str]) -> str:
    categories = listing((f"'{name}'" for name in names), "or")
    return (
        f"{share:.0%} of the rows that the effect is averaged over have a label of {categories} that the "
        "other group lacks."
    )


def dropped_for_label(are_treated: bool, dropped_mean: float, kept_mean: float) -> str:
    advice = "" if are_treated else f" {flag('estimand', 'att')} needs none of them."
    return (
        f"The {_group(are_treated)} rows that were left out for their label have a mean outcome of "
        f"{number(dropped_mean, 3)}, against {number(kept_mean, 3)} for the others.{advice}"
    )


def few_effective_rows(are_treated: bool, rows: int, effective: float) -> str:
    return (
        f"A few {_group(are_treated)} rows carry most of the weight: the {rows:,} count for only "
        f"{effective:.1f}, so the interval itself is uncertain."
    )


def many_labels(name: str, labels: int) -> str:
    return f"'{name}' has {labels:,} labels, and the balance shows only the least alike."


def capped_weights(count: int) -> str:
    which = f"{count:,} largest weights" if count > 1 else "largest weight"
    return f"Capped the {which}, to steady the fit."


def censoring_weights(missing: int, rows: int, causes: Sequence[str], largest: float) -> str:
    if not missing:
        return "No outcome is missing, so the censoring weights are all 1."
    return (
        f"The outcome is missing in {missing:,} of {rows:,} rows. The others are weighted to stand for them, "
        f"by a logistic regression on {listing(['the treatment', *causes], most=_MOST_NAMED + 1)}. The "
        f"largest such weight is {number(largest)}."
    )


def implied_weights() -> str:
    return "The balance and weights are those that a linear fit implies. Some weights may be negative."


def separated_by_chance() -> str:
    return (
        "The controls separate the treated rows from the untreated ones. With so few rows that may be "
        "chance, but the estimate is an extrapolation by the model of the outcome."
    )


def too_many_pairs(count: int) -> str:
    return f"Tied matches make {count:,} pairs, too many to list. The weights hold them all."


def exact_on_many_labels(names: Sequence[str]) -> str:
    return f"Matches agree on {listing(names)}, with too many labels for this distance."


def shared_matches(rows: int, count_as: float) -> str:
    return (
        f"{counted(rows, 'treated row')} had equals, and too few matches were left for all. "
        f"They share those, and count as {count_as:,.0f}."
    )


def fewer_matches(rows: int, matches: int) -> str:
    return f"{counted(rows, 'row')} found fewer than {matches} matches."


def order_decides_ties() -> str:
    return (
        f"With {flag('ties', 'first')}, the order of the table's rows decides between equally near matches."
    )


def inexact_matches(bias: float, std_error: float) -> str:
    return (
        f"The matches are not exact, and that biases this estimate by about {number(bias, 2)}, or "
        f"{abs(bias) / std_error:.1f} standard errors, which the interval does not allow for. "
        f"Leave out {flag('bias_correction', False)} to correct it."
    )
