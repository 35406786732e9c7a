"""Matching on all controls at once, by Mahalanobis's distance, with Jaccard's for categories and sets."""

import numpy as np

from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.matching.pipeline import Search, fit_matching
from causal_dag.estimators.matching.task import Task
from causal_dag.estimators.planning import Plan
from causal_dag.graph.notation import Term
from causal_dag.numerics.neighbours.cells import kinds_of
from causal_dag.numerics.neighbours.spaces import Labels, Points, Sets, whitened
from causal_dag.tables.dataset import Dataset

_MEAN_SQUARED_GAP = 2.0  # Between two random rows, in one whitened column.


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    has_set = any(plan.graph.details(term.name).type == "set" for term in plan.controls)
    is_mixed = plan.options.distance == "mixed" or (plan.options.distance is None and has_set)
    return fit_matching(plan, dataset, explain, lambda task: _search(task, is_mixed), covers_wide=is_mixed)


def _search(task: Task, is_mixed: bool) -> Search:
    groups = task.groups
    is_pooled = task.groups.plan.options.covariance == "pooled"
    labelled = [term for term in groups.design.controls if is_mixed and term.name in groups.chunk.levels]
    numbers = groups.columns[0]
    if labelled:
        numbers = numbers[[position for position, (t, _) in enumerate(groups.sources) if t not in labelled]]
    jaccards = [_jaccard(groups, term) for term in labelled]
    kinds = kinds_of([*numbers, *(each.codes for each in jaccards)], groups.design.rows)
    space = Points(whitened(numbers, task.treated if is_pooled else None), jaccards, kinds)
    words = "the Mahalanobis distance" + " (pooled covariance)" * is_pooled
    return Search(space, words + " plus Jaccard's" * bool(jaccards))


def _jaccard(groups: Groups, term: Term) -> Labels | Sets:
    """Weighted so that, between two random rows, it counts about as much as one numeric control."""
    if groups.plan.graph.details(term.name).type != "set":
        codes = groups.design.values(groups.chunk, term)[0].astype(np.int64)
        usual = 1 - float(np.square(np.bincount(codes) / len(codes)).sum())
        return Labels(codes, _MEAN_SQUARED_GAP / usual if usual else 0)
    members = groups.columns[0][[position for position, (t, _) in enumerate(groups.sources) if t == term]] > 0
    shares = members.mean(axis=1)
    in_one = 2 * shares @ (1 - shares)
    in_either = shares @ (2 - shares)
    return Sets(members, _MEAN_SQUARED_GAP * in_either / in_one if in_one else 0)
