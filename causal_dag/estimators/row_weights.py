"""Row weights from a column: how much of the population each row stands for.

They are sampling weights, so only their ratios count, and the errors go by the rows that the table has.
"""

from dataclasses import replace

import numpy as np

from causal_dag.core.words import counted
from causal_dag.errors import DataError
from causal_dag.estimators.design import Design
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.fixed_effects import WeightedEffects
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.tables.dataset import ROW_WEIGHTS, Dataset


def row_weights(design: Design, chunk: Dataset) -> Floats | None:
    """Shape (replications, rows), with a mean of one. None where the rows count alike."""
    name = design.plan.options.row_weights
    if name is None:
        return None
    weights = design.values(chunk, Term(ROW_WEIGHTS))
    if wrong := np.count_nonzero(~(weights > 0)):
        raise DataError(
            f"Row weights must be above 0, and '{name}' is not in {counted(int(wrong), 'row')}.",
            "Correct those cells.",
        )
    return np.asarray(weights / weights.mean(axis=1, keepdims=True))


def weighted_matrix(design: Design, matrix: Matrix, weights: Floats) -> Matrix:
    """Each row times the root of its weight, which turns least squares into weighted least squares."""
    roots = np.sqrt(weights)

    def scaled(feature: Feature) -> Feature:
        return replace(feature, values=lambda span: feature.values(span) * roots[:, None, span])

    unit = design.axes.unit
    if unit is None or not design.unit_effects:
        unit = np.zeros(design.rows, np.int64)
    features = [scaled(feature) for feature in matrix.features]
    return Matrix(features, matrix.replications, matrix.rows, WeightedEffects(unit, roots))
