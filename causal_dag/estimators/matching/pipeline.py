"""The pipeline that all matching methods share. A method only says how far apart two rows are.

def fit(plan, dataset, explain):
    return fit_matching(plan, dataset, explain, lambda task: Search(Points(...), "the ... distance"))
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from causal_dag.errors import DataError
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups import nuisance
from causal_dag.estimators.groups.overlap import find_overlap
from causal_dag.estimators.groups.sample import Groups, fit_groups, require_both_groups
from causal_dag.estimators.matching.account import account_of, bias_notes
from causal_dag.estimators.matching.sides import match_side
from causal_dag.estimators.matching.task import Task, require_sound_options
from causal_dag.estimators.matching.variance import LogisticScore, matching_spread
from causal_dag.estimators.planning import Plan
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.neighbours.spaces import Space
from causal_dag.tables.dataset import Dataset


@dataclass(frozen=True)
class Search:
    """A method's way to measure distance, in one replication."""

    space: Space
    description: str  # What rows are matched on, as in "the Mahalanobis distance".
    # For the effect among all rows, where untreated rows seek treated ones, if not in `space`.
    treated_space: Space | None = None
    learns_from_outcome: bool = False  # The errors then allow for the imbalance that the space overlooks.
    score: LogisticScore | None = None  # Where the space is this propensity.
    notes: Sequence[str] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)  # Further JSON keys.


def fit_matching(
    plan: Plan,
    dataset: Dataset,
    explain: bool,
    search_for: Callable[[Task], Search],
    *,
    covers_wide: bool = False,
) -> Estimates:
    """``covers_wide``: the distance sees `Groups.wide`. If not, matches must agree on those categories."""

    def prepare(groups: Groups) -> tuple[Floats, Callable[[Task, int], Search]]:
        return nuisance.propensity(groups), lambda task, _: search_for(task)

    return fit_with_propensity(plan, dataset, explain, prepare, covers_wide=covers_wide)


def fit_with_propensity(
    plan: Plan,
    dataset: Dataset,
    explain: bool,
    prepare: Callable[[Groups], tuple[Floats, Callable[[Task, int], Search]]],
    *,
    covers_wide: bool,
) -> Estimates:
    """``prepare`` fits a batch's propensities at once, and gives the search of each replication by number."""
    require_sound_options(plan)

    def fit_batch(groups: Groups) -> Estimates:
        if is_alone := groups.chunk.replications == 1:
            require_both_groups(groups)
        propensity, search_for = prepare(groups)
        overlap = find_overlap(groups, propensity)
        if is_alone:
            task = Task(groups, propensity[0], overlap, covers_wide)
            return match(task, search_for(task, 0), explain)
        figures = np.full((4, len(propensity)), np.nan)
        for number in np.flatnonzero(overlap.kept.any(axis=1)):
            own = slice(number, number + 1)
            chunk = replace(groups.chunk, columns={k: v[own] for k, v in groups.chunk.columns.items()})
            kept = replace(overlap, kept=overlap.kept[own])
            task = Task(Groups(groups.design, chunk), propensity[number], kept, covers_wide)
            try:
                found = match(task, search_for(task, int(number)), False)
            except DataError:
                continue
            figures[:, own] = found.value, found.std_error, found.low, found.high
        return Estimates(*figures)

    return fit_groups(plan, dataset, fit_batch, batched=True)


def match(task: Task, search: Search, explain: bool) -> Estimates:
    spaces = search.space, search.treated_space or search.space
    sides = [
        match_side(task, spaces[pool], pool, learns_from_outcome=search.learns_from_outcome)
        for pool in task.pools
    ]
    if min(side.matches.matched.sum() for side in sides) < 2:
        raise DataError(
            "Fewer than two rows found a match.", "Widen --caliper, or ask for less with --exact or --forbid."
        )
    total = sum(float(side.matches.matched @ side.effects) for side in sides)
    value = total / sum(float(side.matches.matched.sum()) for side in sides)
    spread, errors = matching_spread(task, sides, value, search.score)
    if not np.isfinite(value + spread.margin()[0]):
        raise DataError(
            "The outcome or a control is too large to compute with.", "Divide it by a power of ten."
        )
    found = Estimates(np.array([value]), spread.std_error, value - spread.margin(), value + spread.margin())
    if not explain:
        return found
    notes = [*bias_notes(task, sides, float(spread.std_error[0])), *search.notes]
    account = account_of(task, sides, search.description, errors, notes)
    return replace(found, account=replace(account, fields={**account.fields, **search.fields}))
