"""Ordinary least squares of the outcome on the treatment and the controls.

The model is ``y = x'β + c'γ + intercepts + error``. The effect is the sum of β over the treatment's terms.
With row weights it is weighted least squares.
"""

from causal_dag.core.notes import Note
from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import Estimates, by_chunks
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression.default_errors import default_errors
from causal_dag.estimators.regression.linear_fit import linear_estimates
from causal_dag.estimators.row_weights import row_weights, weighted_matrix
from causal_dag.estimators.terms import term_features
from causal_dag.numerics.least_squares import least_squares
from causal_dag.tables.dataset import Dataset

_CELLS_IN_A_CHUNK = 400_000  # For speed alone; benchmarks/studies.py times it.


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    design = Design(plan, dataset)
    design.require_enough_rows()
    _, contrasts = design.contrasts(explain)
    description = Note("estimates.least_squares")

    def fit_chunk(chunk: Dataset) -> Estimates:
        matrix = design.matrix(chunk, term_features(design, chunk))
        weights = row_weights(design, chunk)
        scaled = matrix if weights is None else weighted_matrix(design, matrix, weights)
        fitted = least_squares(scaled, contrasts)
        errors, kind = default_errors(design, fitted.influence, scaled)
        return linear_estimates(design, chunk, matrix, fitted, errors, explain, description, kind)

    return by_chunks(dataset, fit_chunk, rows=_CELLS_IN_A_CHUNK // (design.width + 1))
