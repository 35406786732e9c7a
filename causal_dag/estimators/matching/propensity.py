"""Matching on one score: the chance of treatment, or the outcome that one group's rows predict."""

from collections.abc import Callable
from functools import partial

import numpy as np

from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups import nuisance
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.matching.pipeline import Search, fit_with_propensity
from causal_dag.estimators.matching.task import Task
from causal_dag.estimators.matching.variance import LogisticScore
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.terms import term_features
from causal_dag.learning.glm import FAMILIES
from causal_dag.learning.weighted_glm import fit_weighted, standardised
from causal_dag.numerics.arrays import Floats, reciprocal
from causal_dag.numerics.neighbours.spaces import Line
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    return fit_with_propensity(plan, dataset, explain, partial(_prepare, explain=explain), covers_wide=True)


def _prepare(groups: Groups, explain: bool) -> tuple[Floats, Callable[[Task, int], Search]]:
    options = groups.plan.options
    learner = nuisance.learner_of(groups, "propensity")
    if options.fit_to == "outcome":
        # Each arm's rows are sought by the outcome that they alone predict, so no effect leaks into a score.
        means = nuisance.outcome_means(groups)
        words = nuisance.learner_words(groups, "outcome")
        return nuisance.propensity(groups), lambda _, number: Search(
            Line(means[0][number]), f"the prognostic score ({words})", Line(means[1][number]), True
        )
    words = "the logit of " * (options.scale == "logit")
    words += f"the propensity ({nuisance.learner_words(groups, 'propensity')})"
    if learner != "linear" or nuisance.fold_count(groups, learner) > 1:
        return nuisance.propensity(groups), lambda task, _: Search(task.line, words)
    # The errors and the report need the fit itself, and not only its predictions.
    columns = nuisance.working_columns(groups)
    basis = standardised(columns)
    model = fit_weighted(
        FAMILIES["logistic"], basis, groups.treated.astype(float), np.ones_like(groups.treated)
    )

    def search_for(task: Task, number: int) -> Search:
        fields = {}
        if explain:
            terms = [name for each in term_features(groups.design, groups.chunk) for name in each.names]
            slopes = _in_own_units(model.coefficients[0], basis[0], columns[0]).tolist()
            names = ["(Intercept)", *groups.names, *terms]
            fields["propensity_coefficients"] = dict(zip(names, slopes, strict=True))
        score = LogisticScore(basis[number], model.whitener[number])
        return Search(task.line, words, score=score, fields=fields)

    return model.mean.clip(nuisance.NEAREST_TO_CERTAIN, 1 - nuisance.NEAREST_TO_CERTAIN), search_for


def _in_own_units(coefficients: Floats, basis: Floats, columns: Floats) -> Floats:
    """A column's scale is read off the two rows with its extremes."""
    each = np.arange(len(columns))
    low = columns.argmin(axis=1)
    high = columns.argmax(axis=1)
    spans = columns[each, high] - columns[each, low]
    slopes = coefficients[1:] * (basis[each + 1, high] - basis[each + 1, low]) * reciprocal(spans, spans > 0)
    return np.concatenate([[coefficients @ basis[:, 0] - slopes @ columns[:, 0]], slopes])
