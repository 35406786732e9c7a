"""Matching on all controls at once, by Mahalanobis's distance, with Jaccard's for categories and sets.

    distance**2 = (x - x')' inverse(covariance) (x - x') + sum of weight * (1 - |A & B| / |A | B|)

The first part is Rubin's (1980). In the mixed distance, the sum is over the categories and sets.
"""

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.matching.pipeline import fit_matching
from causal_dag.estimators.matching.problem import Distance, Problem
from causal_dag.estimators.planning import Plan
from causal_dag.graph.notation import Term
from causal_dag.numerics.neighbours.cells import kinds_of
from causal_dag.numerics.neighbours.spaces import Labels, Points, Sets, whitened
from causal_dag.tables.dataset import Dataset

_MEAN_SQUARED_GAP = 2.0  # Between two random rows, in one whitened column.


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    has_set = any(plan.graph.details(term.name).type == "set" for term in plan.controls)
    is_mixed = plan.options.distance == "mixed" or (plan.options.distance is None and has_set)
    return fit_matching(
        plan, dataset, explain, lambda problem: _distance(problem, is_mixed), sees_many_labels=is_mixed
    )


def _distance(problem: Problem, is_mixed: bool) -> Distance:
    groups = problem.groups
    is_pooled = problem.options.covariance == "pooled"
    labelled = [term for term in groups.design.controls if is_mixed and term.name in groups.chunk.levels]
    numbers = groups.columns[0]
    if labelled:
        numbers = np.vstack(
            [numbers[:0], *(numbers[span] for t, span in groups.spans.items() if t not in labelled)]
        )
    jaccards = [_jaccard(groups, term) for term in labelled]
    kinds = kinds_of([*numbers, *(each.codes for each in jaccards)], groups.design.rows)
    space = Points(whitened(numbers, problem.treated if is_pooled else None), jaccards, kinds)
    return Distance(
        space, Note("groups.mahalanobis_distance", is_pooled=is_pooled, has_jaccard=bool(jaccards))
    )


def _jaccard(groups: Groups, term: Term) -> Labels | Sets:
    """Weighted so that, between two random rows, it counts about as much as one numeric control."""
    if not groups.is_set(term):
        codes = groups.codes(term)[0]
        differ = 1 - float(np.square(np.bincount(codes) / len(codes)).sum())
        return Labels(codes, _MEAN_SQUARED_GAP / differ if differ else 0)
    members = groups.columns[0, groups.spans[term]] > 0
    shares = members.mean(axis=1)
    in_one = 2 * shares @ (1 - shares)
    in_either = shares @ (2 - shares)
    return Sets(members, _MEAN_SQUARED_GAP * in_either / in_one if in_one else 0)
