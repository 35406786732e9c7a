"""One equation on a table: its form, its columns and its priors, which are free of the table's units."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import networkx as nx
import numpy as np

from causal_dag.errors import DataError
from causal_dag.fitting.baseline import Baseline, Control
from causal_dag.fitting.columns import CurveColumns
from causal_dag.fitting.feedback import feedback_lag
from causal_dag.fitting.form import Form, Modifiers
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.measurements import log_normal
from causal_dag.fitting.noise import noise_order
from causal_dag.fitting.outcome_scale import MOST_ZEROS, OutcomeScale, geometric_centre
from causal_dag.fitting.response import Response
from causal_dag.fitting.returns_prior import (
    BYPASS,
    USUAL_SHARE,
    WIDE_NORMAL,
    OwnPrior,
    ReturnsPrior,
    normal_prior,
)
from causal_dag.fitting.shape_prior import ShapePrior, StatedCurve, lag_moments
from causal_dag.fitting.stated_curve import stated_curve
from causal_dag.fitting.structure import Specification, is_bypass
from causal_dag.fitting.time_parts import time_parts
from causal_dag.fitting.unit_size import grows_with_size, relative_size
from causal_dag.fitting.varying_effects import Variation
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.summary_graph import summary_graph
from causal_dag.numerics.arrays import CONSTANT, Floats
from causal_dag.tables.media import MediaTable

_MOST_WIDE_SHARE = 0.25  # A judgement: more unshrunk columns than this, for each row, swamp the table.
_FLAT = 5  # A normal prior with this many times a range's upper end as its deviation is flat over that range.


@dataclass(frozen=True, eq=False)
class Equation:
    form: Form
    grid: Grid
    outcome: Floats  # Shape (units, periods), or one for each chain on a first axis.
    has_box_cox: bool  # Whether its scale may be other than the level.
    baseline: Baseline
    curves: CurveColumns
    variation: Variation
    shape_prior: ShapePrior
    returns_prior: ReturnsPrior
    noise_order: int


def build_equation(
    graph: Graph,
    specification: Specification,
    table: MediaTable,
    grid: Grid,
    with_indirect_effect: Collection[str] = (),
) -> Equation:
    """A declared prior of a channel ``with_indirect_effect`` is left to the caller, as it is on the total."""
    outcome = only_column(table, specification.outcome)
    feeds_on_itself = any(term.name == specification.outcome for term in specification.linear_causes)
    has_box_cox = bool(outcome.min() >= 0 and np.mean(outcome == 0) <= MOST_ZEROS) and not feeds_on_itself
    scale = _outcome_scale(specification.outcome, outcome, table, grid, has_box_cox)
    curves = {node: stated_curve(graph, specification, node, grid) for node in specification.curves}
    responses = [_response(node, curve, table, grid, scale.size) for node, curve in curves.items()]
    heights = np.where(np.reshape([each.has_half for each in curves.values()], (-1, 1)), 1 / scale.size, 1.0)
    media = [node for node, curve in curves.items() if curve.is_medium]
    totals, returns_prior = _returns_prior(graph, specification, media, table, scale, with_indirect_effect)
    exposures = [grid.cells(only_column(table, node)) for node in curves]
    controls = _controls(specification, table, grid, scale.size)
    seasonal = [
        cells for node, cells in zip(curves, exposures, strict=True) if _follows_the_year(graph, node)
    ]
    form = Form(scale, tuple(responses), time_parts(grid, seasonal), controls, Modifiers.of(grid))
    longest = max((each.max_lag for each in responses), default=0)
    moments = [
        lag_moments(exposure / each.scale[:, None], scale.size, longest)
        for each, exposure in zip(responses, exposures, strict=True)
    ]
    return Equation(
        form=form,
        grid=grid,
        outcome=grid.cells(outcome),
        has_box_cox=has_box_cox,
        baseline=Baseline.of(form.time_parts, form.controls, table, grid),
        curves=CurveColumns.of(responses, exposures, heights, totals, scale.size, grid.observed),
        variation=Variation.of(form.modifiers, exposures, grid.observed),
        shape_prior=ShapePrior.of(
            list(curves.values()), np.reshape(moments, (-1, longest + 1, longest + 1)), grid.weeks_per_period
        ),
        returns_prior=returns_prior,
        noise_order=noise_order(feedback_lag(graph, specification.outcome, specification.causes), grid),
    )


def only_column(table: MediaTable, node: str) -> Floats:
    (column,) = table.columns[node].values()
    return column


def _outcome_scale(
    node: str, outcome: Floats, table: MediaTable, grid: Grid, has_box_cox: bool
) -> OutcomeScale:
    size = relative_size(grid.unit_means(np.abs(outcome) if table.size is None else table.size))
    per_head = outcome / size[grid.unit]
    deviation = float(grid.unit_deviations(per_head).mean())
    if not deviation > CONSTANT * np.abs(per_head).max():
        raise DataError(f"'{node}' never changes, so nothing can be learnt of its causes.")
    centre = geometric_centre(per_head) if has_box_cox else float(per_head.mean())
    return OutcomeScale(size, centre, deviation)


def _follows_the_year(graph: Graph, node: str) -> bool:
    return any(graph.details(each).calendar == "yearly" for each in nx.ancestors(summary_graph(graph), node))


def _response(node: str, curve: StatedCurve, table: MediaTable, grid: Grid, size: Floats) -> Response:
    """Units share one curve per head. An exposure such as rating points is per head as it stands."""
    exposure = only_column(table, node)
    earlier = grid.cells(exposure)[:, : curve.max_lag // 2 + 1].mean(axis=1)
    if not curve.is_medium:
        linear = Control.of(node, node, 0, False, exposure, grid, size)
        return Response(node, curve.max_lag, linear.centre, linear.scale, earlier)
    scale = np.ones_like(size)
    if not curve.has_half:
        scale = scale if is_per_head(exposure, table.spend.get(node), grid, size) else size
        scale = scale * np.average(np.abs(exposure) / scale[grid.unit], weights=size[grid.unit])
    return Response(node, curve.max_lag, np.zeros_like(size), scale, earlier)


def is_per_head(exposure: Floats, spend: Floats | None, grid: Grid, size: Floats) -> bool:
    """A count, such as impressions, costs about the same in every unit, and a rate costs more in a larger.

    With no spend to go by, a count grows with the unit's size.
    """
    amounts = grid.unit_means(np.abs(exposure))
    costs = size if spend is None else grid.unit_means(np.abs(spend))
    known = (amounts > 0) & (costs > 0)
    return bool(known.any() and grows_with_size(costs[known] / amounts[known], size[known]))


def _controls(
    specification: Specification, table: MediaTable, grid: Grid, size: Floats
) -> tuple[Control, ...]:
    """The confounders' lags are shrunk only where they are too many for the table."""

    def controls(terms: Iterable[Term], is_shrunk: bool) -> Iterator[Control]:
        for term in terms:
            for column, values in table.columns[term.name].items():
                yield Control.of(term.name, column, term.lag, is_shrunk, values, grid, size)

    wide = tuple(controls((*specification.linear_causes, *specification.confounders), False))
    lags = sum(len(table.columns[term.name]) for term in specification.lagged_confounders)
    are_too_many = len(wide) + lags > _MOST_WIDE_SHARE * len(grid.unit)
    earlier = controls(specification.lagged_confounders, are_too_many)
    return (*wide, *earlier, *controls(specification.other_controls, True))


def _returns_prior(
    graph: Graph,
    specification: Specification,
    media: list[str],
    table: MediaTable,
    scale: OutcomeScale,
    with_indirect_effect: Collection[str],
) -> tuple[Floats, ReturnsPrior]:
    """The total effect that a coefficient of one stands for, in deviations, and each coefficient's prior."""
    outcome = only_column(table, specification.outcome)
    # A share of an outcome that changes sign means nothing, so its deviation takes the place of that.
    usual = USUAL_SHARE * outcome.sum() / scale.deviation if outcome.min() >= 0 else len(outcome)
    spend = {
        node: float(np.abs(table.spend[node]).sum())
        for node in specification.causes
        if node in table.spend and node in media
    }
    # Channels that are not identified, and so are left out, make their part of the outcome too.
    absent = table.spend.keys() - spend.keys() if specification.outcome == graph.outcome else set()
    budget = sum(spend.values()) + sum(float(np.abs(table.spend[node]).sum()) for node in sorted(absent))
    totals = []
    priors = []
    for node in specification.curves:
        share = spend[node] / budget if node in spend else 1 / len(specification.curves)
        totals.append(usual * share if node in media else math.nan)
        stated = graph.declared_details(node).prior_roas
        if stated and node in spend and specification.outcome == graph.outcome:
            per_roas = spend[node] / abs(float(table.value.mean())) / scale.deviation / totals[-1]
            location, spread = log_normal(stated)
            own = OwnPrior(location + math.log(per_roas), spread, 0.0, 0.0)
            priors.append(normal_prior(_FLAT * stated[1] * per_roas) if node in with_indirect_effect else own)
        elif is_bypass(graph, specification, node):
            priors.append(BYPASS)
        else:
            priors.append(OwnPrior() if node in media else WIDE_NORMAL)
    is_pooled = [
        node in spend and prior == OwnPrior()
        for node, prior in zip(specification.curves, priors, strict=True)
    ]
    return np.array(totals), ReturnsPrior.of(priors, is_pooled)
