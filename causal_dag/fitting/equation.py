"""One equation on a table, in the standard units in which its priors are stated.

    (outcome[g, t] / size[g] - mean) / deviation = sum of coefficient * column + baseline + noise

A curve's column is its response per head, scaled so that a coefficient of one is a fixed total effect
whatever the curve's shape. The prior is then on the return itself, as Zhang et al. (2024) advise.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.errors import DataError
from causal_dag.fitting.baseline import Baseline, build_baseline
from causal_dag.fitting.grid import Grid, lagged
from causal_dag.fitting.response import Response
from causal_dag.fitting.returns_prior import UNPOOLED_SPREAD, USUAL_SHARE, ReturnsPrior
from causal_dag.fitting.structure import Specification
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.intervals import critical_value
from causal_dag.tables.media import MediaTable

_MOST_WIDE_SHARE = 0.25  # A judgement: more unshrunk columns than this, for each row, swamp the table.
_CONSTANT = 1e-12  # A standard deviation that is this share of a column's size is rounding error.


@dataclass(frozen=True, eq=False)
class Equation:
    outcome: Floats  # Standardised. Shape (units, periods), or one for each chain on a first axis.
    observed: Mask
    size: Floats  # Shape (units,), with a mean of one.
    deviation: float
    responses: Sequence[Response]
    unit_effects: (
        Floats  # For each curve, the total effect on the outcome that a coefficient of one stands for.
    )
    prior: ReturnsPrior
    baseline: Baseline
    mediator_scales: Floats  # (mediators, units): what the first controls, the mediators, were divided by.
    shrinks_lags: bool = False  # Whether the confounders' lags were too many to go unshrunk.

    def curve(self, position: int, scores: Floats) -> tuple[Floats, Floats]:
        """For shapes' scores: the curve's columns, and the effects on the outcome per unit of response."""
        responses, totals = self.responses[position].with_totals(scores, self.observed)
        effects = self.unit_effects[position] / np.maximum(totals, np.finfo(float).tiny ** 0.25)
        return responses * (effects[:, None, None] / (self.size[:, None] * self.deviation)), effects


def build_equation(graph: Graph, specification: Specification, table: MediaTable, grid: Grid) -> Equation:
    outcome = only_column(table, specification.outcome)
    size = grid.unit_means(np.abs(outcome) if table.size is None else table.size)
    size = np.where(size > 0, size, size.mean())
    per_head = outcome * size.mean() / size[grid.unit] if size.any() else outcome
    deviation = _deviations(per_head, grid).mean()
    if not deviation > _CONSTANT * np.abs(per_head).max():
        raise DataError(f"'{specification.outcome}' never changes, so nothing can be learnt of its causes.")
    size /= size.mean()

    def standardised(terms: Sequence[Term]) -> list[tuple[Floats, Floats]]:
        columns = ((term.lag, column) for term in terms for column in table.columns[term.name].values())
        return [_standardised(column, lag, grid, size) for lag, column in columns]

    mediators = standardised(specification.linear_causes)
    wide = [cells for cells, _ in (*mediators, *standardised(specification.confounders))]
    shrunk = [cells for cells, _ in standardised(specification.other_controls)]
    earlier = [cells for cells, _ in standardised(specification.lagged_confounders)]
    shrinks_lags = len(earlier) > max(_MOST_WIDE_SHARE * len(outcome) - len(wide), 0)
    (shrunk if shrinks_lags else wide).extend(earlier)
    total = float(np.abs(outcome).sum())
    unit_effects, prior = _prior(graph, specification, table, total)
    return Equation(
        outcome=(grid.cells(per_head) - per_head.mean()) / deviation,
        observed=grid.observed,
        size=size,
        deviation=float(deviation),
        responses=[
            Response.of(graph.declared_details(node), max_lag, only_column(table, node), grid, size)
            for node, max_lag in specification.curves.items()
        ],
        unit_effects=unit_effects,
        prior=prior,
        baseline=build_baseline(grid, wide, shrunk, level=float(np.abs(per_head).mean() / deviation)),
        shrinks_lags=shrinks_lags,
        mediator_scales=np.array([scale for _, scale in mediators]).reshape(-1, len(size)),
    )


def only_column(table: MediaTable, node: str) -> Floats:
    (column,) = table.columns[node].values()
    return column


def _deviations(column: Floats, grid: Grid) -> Floats:
    return np.sqrt(grid.unit_means((column - grid.unit_means(column)[grid.unit]) ** 2))


def _standardised(column: Floats, lag: int, grid: Grid, size: Floats) -> tuple[Floats, Floats]:
    """A control's cells, and each unit's divisor. It is taken per head if that makes the units more alike."""
    deviations = _deviations(column, grid)
    varies = deviations > _CONSTANT * np.abs(column).max()
    if not varies.any():
        return np.zeros(grid.shape), np.full(len(size), np.inf)
    logarithms = np.log(deviations[varies])
    grows_with_size = np.var(logarithms - np.log(size[varies])) < np.var(logarithms) - _CONSTANT
    scale = size if grows_with_size else np.ones_like(size)
    scale = scale * (deviations / scale).mean()
    cells = (grid.cells(column) - grid.unit_means(column)[:, None]) / scale[:, None]
    return lagged(cells, lag, 0.0), scale


def _prior(
    graph: Graph, specification: Specification, table: MediaTable, total: float
) -> tuple[Floats, ReturnsPrior]:
    """The effect that a coefficient of one stands for, and the prior on each coefficient."""
    nodes = list(specification.curves)
    spend: Mapping[str, float] = {
        node: float(np.abs(table.spend[node]).sum()) for node in specification.causes if node in table.spend
    }
    shares = [spend[node] / sum(spend.values()) if node in spend else 1 / len(nodes) for node in nodes]
    unit_effects = USUAL_SHARE * total * np.array(shares)
    location = np.zeros(len(nodes))
    spread = np.full(len(nodes), UNPOOLED_SPREAD)
    is_declared = np.zeros(len(nodes), bool)
    for position, node in enumerate(nodes):
        declared = graph.declared_details(node).prior_roas
        if declared and node in spend and specification.outcome == graph.outcome:
            low, high = declared
            effect = math.sqrt(low * high) * spend[node] / abs(float(table.value.mean()))
            location[position] = math.log(effect / unit_effects[position])
            spread[position] = math.log(high / low) / (2 * critical_value(DEFAULT_LEVEL))
            is_declared[position] = True
    is_pooled = np.array([node in spend for node in nodes], bool) & ~is_declared
    return unit_effects, ReturnsPrior(is_pooled, is_declared, location, spread)
