"""The default method where nodes declare an adstock or a saturation: the outcome on their fitted curves."""

from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.curves.channel import KINDS
from causal_dag.estimators.curves.fit import CurveFit
from causal_dag.estimators.curves.model import CurveDesign, CurveModel
from causal_dag.estimators.curves.response import ResponseCurve
from causal_dag.estimators.curves.returns import explain_curves, observed_spend, with_returns
from causal_dag.estimators.curves.terms import lay_out
from causal_dag.estimators.estimates import Estimates, by_chunks
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression.linear_fit import design_errors, linear_estimates
from causal_dag.estimators.series.auto import refuse_options_of_groups
from causal_dag.estimators.series.basis_expansion import select_basis
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import least_squares
from causal_dag.numerics.matrix import given
from causal_dag.tables.dataset import Dataset

# Judgements on speed.
_ROWS_IN_A_CHUNK = 8_000
_ROWS_TO_SCOUT = 12_000
_POINTS_ON_A_CURVE = 48


def fit(plan: Plan, dataset: Dataset, explain: bool) -> Estimates:
    refuse_options_of_groups(plan, "the graph declares a curve")
    design = _design(plan, dataset)

    def fit_chunk(chunk: Dataset) -> Estimates:
        screened = _screen(design, chunk, explain)
        model = CurveModel(design, chunk)
        failures = sum((channel.failures(explain) for channel in model.channels), 0 * screened.value)
        fitted, expansion = _fit_with_expansion(model)
        if screened.fit_summary is None:
            return Estimates(*fitted.figures(np.zeros(1, np.int64))[0][..., 0] + failures)
        return explain_curves(fitted, screened.fit_summary, expansion, partial(_trace, plan, dataset))

    return by_chunks(dataset, fit_chunk, _ROWS_IN_A_CHUNK)


def _design(plan: Plan, dataset: Dataset) -> CurveDesign:
    """With the added lags, unless they are our own idea and leave a short or broken series too few rows."""
    design = CurveDesign(plan, dataset, lay_out(plan, True))
    if plan.options.lags is None and plan.added_lags and design.spare_rows < design.rows // 4 + 2:
        layout = lay_out(plan, False)
        note = Note("curves.too_few_rows_for_lags")
        design = CurveDesign(plan, dataset, replace(layout, notes=(*layout.notes, note)))
    design.require_enough_rows()
    return design


def _fit_with_expansion(model: CurveModel) -> tuple[CurveFit, Note]:
    """Fit, let the linear controls bend where that fit calls for it, and go on from its optima."""
    design = model.design
    chunk = model.chunk
    fitted = CurveFit(model, _scouted_starts(model))
    held = [position for position, name in enumerate(model.names) if name not in model.treatments]
    weights = 1.0 if model.weights is None else model.weights
    held += range(-len(model.names) - 1, 0) if design.layout.persists else ()
    basis, expansion = select_basis(
        design, chunk, [given("", fitted.columns[:, column] / weights) for column in held]
    )
    return CurveFit(CurveModel(design, chunk, basis), fitted.optima) if basis else fitted, expansion


def _scouted_starts(model: CurveModel) -> Floats | None:
    """In a large panel, the distinct optima of some of its units, which spares most of the search."""
    design = model.design
    chunk = model.chunk
    if chunk.unit is None or (step := design.rows // _ROWS_TO_SCOUT) < 2 or design.effects.count < 8 * step:
        return None
    kept = np.unique(chunk.unit, return_inverse=True)[1] % step == 0
    sample = replace(
        chunk,
        columns={name: values[:, kept] for name, values in chunk.columns.items()},
        period=None if chunk.period is None else chunk.period[kept],
        unit=chunk.unit[kept],
    )
    smaller = CurveDesign(design.plan, sample, design.layout)
    if smaller.spare_rows < _ROWS_TO_SCOUT // 4:
        return None
    optima = CurveFit(CurveModel(smaller, sample)).optima
    is_repeat = np.tril(np.abs(optima[0, :, None] - optima[0]).max(axis=2, initial=0) < 0.1, -1).any(axis=1)
    return optima[:, ~is_repeat]


def _screen(design: CurveDesign, chunk: Dataset, explain: bool) -> Estimates:
    """A linear fit, for its refusals and notes. A curve's shape alone must never tell two causes apart."""
    plain = copy(design)
    treatments = design.plan.question.treatment_names
    others = {min(curve.terms) for curve in design.layout.curves if curve.name not in treatments}
    plain.controls = tuple(sorted(others.union(design.controls)))
    matrix = plain.matrix(chunk)
    fitted = least_squares(matrix, plain.contrasts(explain)[1])
    return linear_estimates(plain, chunk, matrix, fitted, design_errors(plain, fitted.influence)[0], explain)


def _trace(plan: Plan, dataset: Dataset) -> dict[str, ResponseCurve]:
    """Fits again, so that a result need not keep the design."""
    with np.errstate(all="ignore"):
        fitted, _ = _fit_with_expansion(CurveModel(_design(plan, dataset), dataset))
        model = fitted.model
        observed = {name: observed_spend(fitted, name) for name in model.treatments}
        steps = (
            np.linspace(0, 1, _POINTS_ON_A_CURVE) ** 1.5
        )  # Closest together near zero, where curves bend most.
        for name, seen in observed.items():
            model.levels[name] = min(seen.min(), 0) * (1 - steps) + 1.15 * max(seen.max(), 0) * steps
        fitted = CurveFit(model, fitted.optima)
        traces = {}
        for name in with_returns(model):
            first = model.figure_layout()[0][name] + len(KINDS)
            value, low, high = fitted.intervals(first + np.arange(_POINTS_ON_A_CURVE), plan.options.level)[
                :, 0
            ]
            traces[name] = ResponseCurve(model.levels[name], value, low, high, observed[name])
    return traces
