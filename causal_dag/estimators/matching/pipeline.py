"""The pipeline that all matching methods share. A method only says how far apart two rows are.

    def fit(plan, dataset, explain):
        return fit_matching(plan, dataset, explain, lambda problem: Distance(Points(...), Note(...)))

Each row's effect is its outcome against the mean of its matches', and the estimate is the mean of those
(Abadie and Imbens 2006). The propensities are fitted to a whole batch, and rows are then matched one
replication at a time.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.estimators.estimates import Estimates, joined
from causal_dag.estimators.groups.sample import Groups, fit_groups
from causal_dag.estimators.matching.directions import match_direction, matched_rows
from causal_dag.estimators.matching.problem import Batch, Distance, Problem, require_sound_options
from causal_dag.estimators.matching.summary import summarise_matching
from causal_dag.estimators.matching.variance import matching_errors
from causal_dag.estimators.planning import Plan
from causal_dag.tables.dataset import Dataset


def fit_matching(
    plan: Plan,
    dataset: Dataset,
    explain: bool,
    distance_for: Callable[[Problem], Distance],
    *,
    sees_many_labels: bool = False,
) -> Estimates:
    """Unless the distance ``sees_many_labels``, matches must agree on each category that has very many."""
    require_sound_options(plan)

    def fit_batch(groups: Groups) -> Estimates:
        batch = Batch(groups, sees_many_labels)
        count = groups.chunk.replications
        if count == 1:
            problem = Problem(batch, 0)
            return _match(problem, distance_for(problem), explain)
        found = [Estimates.failed(1)] * count
        for number in np.flatnonzero(batch.overlap.kept.any(axis=1)).tolist():
            problem = Problem(batch, number)
            with suppress(DataError):
                found[number] = _match(problem, distance_for(problem), explain=False)
        return joined(found)

    return fit_groups(plan, dataset, fit_batch)


def _match(problem: Problem, distance: Distance, explain: bool) -> Estimates:
    directions = [match_direction(problem, distance, pool) for pool in problem.pools]
    if min(each.matches.matched.sum() for each in directions) < 2:
        raise DataError(
            "Fewer than two rows found a match.",
            f"Widen {flag('caliper')}, or ask for less with {flag('exact')} or {flag('forbid')}.",
        )
    total = sum(float(each.matches.matched @ each.effects) for each in directions)
    value = total / float(matched_rows(directions).sum())
    std_errors, errors = matching_errors(problem, directions, value, distance.score)
    margin = std_errors.margin(problem.options.level)
    if not np.isfinite(value + margin[0]):
        raise DataError(
            "The outcome or a control is too large to compute with.", "Divide it by a power of ten."
        )
    found = Estimates(np.array([value]), std_errors.std_error, value - margin, value + margin)
    if not explain:
        return found
    summary = summarise_matching(problem, distance, directions, errors, float(std_errors.std_error[0]))
    return replace(found, fit_summary=summary)
