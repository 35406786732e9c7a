"""What a matching found: who was matched to whom, who was not, and whose effect is left."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.estimates import FitSummary
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.groups.summary import describe_model, summarise
from causal_dag.estimators.groups.weights import GroupWeights, Matching, Pairs
from causal_dag.estimators.matching.directions import Direction, matched_rows, matching_bias, uses_learner
from causal_dag.estimators.matching.problem import Distance, LogisticScore, Problem, exact_terms
from causal_dag.estimators.terms import term_features
from causal_dag.graph.notation import format_terms
from causal_dag.learning.basis import Scaler
from causal_dag.learning.working_models import WorkingModel
from causal_dag.numerics.arrays import Floats, Mask

_MOST_TIED_PAIRS = 2_000_000  # Beyond those that were asked for. They take some 64 MB.
_BIAS_WORTH_A_NOTE = 0.5  # In standard errors. A 95% interval then covers 92%.


def summarise_matching(
    problem: Problem, distance: Distance, directions: Sequence[Direction], errors: Note, std_error: float
) -> FitSummary:
    groups = problem.groups
    overlap = problem.batch.overlap
    matched = matched_rows(directions)
    target = groups.sample.target[0]
    notes = [*_notes(problem, directions, matched), *_bias_notes(problem, directions, std_error)]
    pair_count = sum(each.matches.pair_count for each in directions)
    pairs = None
    if pair_count <= _MOST_TIED_PAIRS + problem.options.matches * len(matched):
        pairs = Pairs(*map(np.concatenate, zip(*(each.matches.pairs() for each in directions), strict=True)))
    else:
        notes.append(Note("groups.too_many_pairs", count=pair_count))
    coefficients = None if distance.score is None else _coefficients(groups, distance.score)
    comparison = GroupWeights(
        weights=sum((each.usage for each in directions), matched),
        propensity=problem.propensity,
        dropped={**overlap.dropped, **dict(_reasons(problem, target & problem.kept & (matched == 0)))},
        matching=Matching(pair_count, pairs, coefficients, distance.covariate_weights),
    )
    summary = summarise(
        groups, comparison, overlap, _description(problem, distance, directions), errors, notes
    )
    served = round(float(matched.sum()))
    if served >= np.count_nonzero(target & problem.kept):
        return summary
    rows = int(target.sum())
    scope = Note("groups.matched_population", matched=served, rows=rows, among_treated=groups.among_treated)
    return replace(summary, estimand=f"matched_{groups.plan.estimand}", scope=scope)


def _coefficients(groups: Groups, score: LogisticScore) -> dict[str, float]:
    """In the columns' own units."""
    scaler = Scaler.of(groups.working_columns[0])
    slopes = score.coefficients[1:] * scaler.scale[:, 0]
    intercept = float(score.coefficients[0] - slopes @ scaler.centre[:, 0])
    names = [name for own in groups.column_names.values() for name in own]
    names += [name for term in term_features(groups.design, groups.chunk) for name in term.names]
    return {"(Intercept)": intercept, **dict(zip(names, slopes.tolist(), strict=True))}


def _description(problem: Problem, distance: Distance, directions: Sequence[Direction]) -> Note:
    options = problem.options
    correction = None
    if options.corrects_bias:
        model = problem.groups.outcome_model if uses_learner(problem) else WorkingModel()
        correction = describe_model(model, of_treatment=False)
    return Note(
        "groups.matching",
        matches=options.matches,
        distance=distance.description,
        replacement=options.replacement,
        shares_ties=options.ties == "share",
        caliper=options.caliper,
        is_logit=options.scale == "logit",
        exact=tuple(format_terms(problem.exact)),
        correction=correction,
        curves=problem.batch.curves[1] if any(each.has_curves for each in directions) else (),
    )


def _reasons(problem: Problem, unmatched: Mask) -> Iterator[tuple[Note, Mask]]:
    """A row counts under the first reason that it has."""
    options = problem.options
    strata = problem.rules.strata
    if strata is not None and unmatched.any():
        is_shared = np.isin(strata, np.intersect1d(strata[problem.arms[0]], strata[problem.arms[1]]))
        if (unmatched & ~is_shared).any():
            yield (
                Note("groups.no_exact_match", names=tuple(format_terms(problem.exact))),
                unmatched & ~is_shared,
            )
        unmatched = unmatched & is_shared
    if unmatched.any():
        reason = Note("groups.no_match", has_caliper=bool(options.caliper), replacement=options.replacement)
        yield reason, unmatched


def _notes(problem: Problem, directions: Sequence[Direction], matched: Floats) -> Iterator[Note]:
    options = problem.options
    if unasked := [term for term in problem.exact if term not in exact_terms(problem.groups.plan)]:
        yield Note("groups.exact_on_many_labels", names=tuple(format_terms(unasked)))
    partly = (matched > 0) & (matched < 1)
    if partly.any():
        yield Note("groups.shared_matches", rows=int(partly.sum()), count_as=float(matched[partly].sum()))
    if options.matches > 1:
        counts = sum(each.matches.counts for each in directions)
        if short := np.count_nonzero((matched > 0) & (counts < options.matches)):
            yield Note("groups.fewer_matches", rows=int(short), matches=options.matches)
    if options.ties == "first":
        yield Note("groups.order_decides_ties")


def _bias_notes(problem: Problem, directions: Sequence[Direction], std_error: float) -> Iterator[Note]:
    """Matches that all fall a little short bias a large table's estimate, though the balance looks good."""
    if problem.options.corrects_bias:
        return
    bias = sum(matching_bias(problem, each) for each in directions) / float(matched_rows(directions).sum())
    if abs(bias) > _BIAS_WORTH_A_NOTE * std_error > 0:
        yield Note("groups.inexact_matches", bias=bias, std_error=std_error)
