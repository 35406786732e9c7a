"""Matching on one score: the propensity (Rosenbaum and Rubin 1983), or a prognostic score (Hansen 2008).

The distance is the absolute difference of two rows' scores.
"""

from causal_dag.core.notes import Note
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.groups.summary import describe_model
from causal_dag.estimators.matching.pipeline import fit_matching
from causal_dag.estimators.matching.problem import Distance, Problem
from causal_dag.estimators.planning import Plan
from causal_dag.numerics.neighbours.spaces import Line
from causal_dag.tables.dataset import Dataset


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    distance_for = _prognostic if plan.options.fit_to == "outcome" else _propensity
    return fit_matching(plan, dataset, explain, distance_for, sees_many_labels=True)


def _propensity(problem: Problem) -> Distance:
    model = describe_model(problem.batch.groups.propensity_model, of_treatment=True)
    description = Note("groups.propensity_distance", model=model, is_logit=problem.options.scale == "logit")
    return Distance(problem.line, description, score=problem.logistic_score)


def _prognostic(problem: Problem) -> Distance:
    """A group's rows are sought by the outcome that they alone predict, so no effect leaks into a score."""
    untreated, treated = problem.batch.outcome_means
    model = describe_model(problem.batch.groups.outcome_model, of_treatment=False)
    return Distance(
        space=Line(untreated[problem.number]),
        description=Note("groups.prognostic_distance", model=model),
        treated_space=Line(treated[problem.number]),
        learns_from_outcome=True,
    )
