"""A partially linear model: a linear treatment, and numeric controls as penalised smooths.

It is the search bias correction of Chen et al. (2018). With a natural cubic spline f for each control, or one
tensor product for all, it minimises::

    |y - x'β - Σ f(c)|² + Σ λ ∫ f''²

REML chooses each λ. As in mgcv's Bayesian covariance, the interval also allows for the bias that smoothing
causes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import Estimates, by_chunks
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression import ols
from causal_dag.estimators.regression.default_errors import default_errors
from causal_dag.estimators.regression.linear_fit import linear_estimates
from causal_dag.graph.notation import Term, format_terms
from causal_dag.learning.basis import Spline
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import least_squares, partial_out
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.reml import reml_penalty
from causal_dag.numerics.variances import error_variance
from causal_dag.tables.dataset import Dataset

# The defaults of mgcv's s() and te().
_KNOTS = 10
_KNOTS_OF_A_MARGIN = 5
_MOST_MARGINS = 4  # A fifth would make 3,125 columns.
_ROWS_IN_A_CHUNK = 5_000  # For speed alone.


@dataclass(frozen=True)
class _Smooth:
    feature: Feature
    roughness: Floats  # (replications, penalties, columns)


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    design = Design(plan, dataset)
    design.require_enough_rows()
    groups = _groups(design)
    if not groups:
        return ols.fit(plan, dataset, explain)
    _, contrasts = design.contrasts(explain)
    description = Note("estimates.smooths", terms=tuple(groups))

    def fit_chunk(chunk: Dataset) -> Estimates:
        smooths = [_smooth(design, chunk, group) for group in groups]
        matrix = design.matrix(chunk, [smooth.feature for smooth in smooths])
        fitted = least_squares(matrix, contrasts, _penalty(matrix, smooths))
        sampling, kind = default_errors(design, fitted.influence, matrix)
        errors = sampling.with_bias(fitted.shrinkage * error_variance(fitted.influence))
        return linear_estimates(design, chunk, matrix, fitted, errors, explain, description, kind)

    return by_chunks(dataset, fit_chunk, rows=_ROWS_IN_A_CHUNK)


def _groups(design: Design) -> list[tuple[Term, ...]]:
    """The controls of each smooth. One with two values has no curve to fit."""
    plan = design.plan
    curved = design.curved_controls
    if plan.options.smooth != "tensor":
        return [(term,) for term in curved]
    joined = tuple(t for t in curved if t in plan.controls and t.name not in plan.graph.calendar_nodes)
    if len(joined) > _MOST_MARGINS:
        raise OptionError(
            f"A tensor product takes at most {_MOST_MARGINS} numeric controls, and there are {len(joined)}.",
            f"Use {flag('smooth', 'additive')}, or {flag('method', 'auto')}, which also tries products of "
            "controls.",
        )
    alone: list[tuple[Term, ...]] = [(term,) for term in curved if term not in joined]
    return [joined, *alone] if joined else alone


def _smooth(design: Design, chunk: Dataset, terms: Sequence[Term]) -> _Smooth:
    size = _KNOTS if len(terms) == 1 else _KNOTS_OF_A_MARGIN
    splines = [Spline(design.values(chunk, term), size) for term in terms]
    # Every product of the margins' columns, but for the constant and the lines, which the design has.
    orders = np.array([order for order in product(range(size), repeat=len(terms)) if sum(order) > 1]).T

    def values(span: slice) -> Floats:
        margins: list[Floats] = [
            spline(design.values(chunk, term, span)).take(order, axis=1)
            for spline, term, order in zip(splines, terms, orders, strict=True)
        ]
        return np.prod(margins, axis=0) if len(margins) > 1 else margins[0]

    names = [f"s({', '.join(format_terms(terms))}).{number + 1}" for number in range(orders.shape[1])]
    roughness = [spline.roughness[:, order] for spline, order in zip(splines, orders, strict=True)]
    return _Smooth(Feature(names, values), np.stack(roughness, axis=1))


def _penalty(matrix: Matrix, smooths: Sequence[_Smooth]) -> Floats:
    """The penalty on each regressor, of shape (replications, regressors)."""
    count = matrix.width - 1
    padded = []
    for smooth in smooths:
        columns = matrix.columns_of(smooth.feature)
        padded.append(np.pad(smooth.roughness, ((0, 0), (0, 0), (columns.start, count - columns.stop))))
    roughness = np.concatenate(padded, axis=1)
    is_penalised = roughness[0].any(axis=0)
    order = np.append(np.argsort(is_penalised, kind="stable"), count)
    free = count - int(is_penalised.sum())
    gram, rank = partial_out(matrix.gram[:, order[:, None], order], free, matrix.noise[:, order])
    penalty = np.zeros((matrix.replications, count))
    df = float(matrix.rows - matrix.effects.count) - rank
    penalty[:, is_penalised] = reml_penalty(gram, roughness[..., is_penalised], df)
    return penalty
