"""What a fit with curves says about itself: returns, parameters, and where it leans on the curve's form."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from causal_dag.core.results import presenter
from causal_dag.core.words import listing, number
from causal_dag.errors import DataError
from causal_dag.estimators.curves.channel import KINDS, Channel
from causal_dag.estimators.curves.fit import CurveFit
from causal_dag.estimators.curves.model import CurveModel
from causal_dag.estimators.curves.response import Curve, Response, ResponseCurve, Roas
from causal_dag.estimators.estimates import Estimates, FitSummary, IntervalEstimate
from causal_dag.estimators.planning import Plan
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.dataset import Dataset

_FIRST = np.zeros(1, np.int64)
_NEAR_ZERO = 0.2  # Of mean spend.
_FEWEST_ROWS_NEAR_ZERO = 3
_LONG_TAIL = 0.1
_OFTEN_IDLE = 0.02
_LEVELS = 48


def explain_curves(fitted: CurveFit, account: FitSummary, shape: str) -> Estimates:
    """``account`` is the linear fit's, and ``shape`` the clause on bends in the controls."""
    model = fitted.model
    design = fitted.model.design
    plan = design.plan
    is_joint = len(model.treatments) > 1
    figures, errors = fitted.figures(np.arange(not is_joint, 1 + len(KINDS) * len(model.treatments)))
    if not np.isfinite(figures[:, 0, 0]).all():
        raise DataError("The curves cannot be fitted to these data.", "Give their parameters in the graph.")
    parts = iter(
        IntervalEstimate(value, error, (low, high))
        for value, error, low, high in figures[:, 0].T.tolist()[is_joint:]
    )
    kinds = {name: dict(zip(KINDS, parts, strict=False)) for name in model.treatments}
    observed = {name: _observed(fitted, name) for name in model.treatments}
    roas = {
        name: Roas(**kinds[name], extrapolated=_extrapolates(observed[name])) for name in _with_returns(model)
    }
    ranges = fitted.shape_ranges()
    curves = {
        channel.name: _curve(channel, ranges[:, slot], float(coefficient))
        for channel, slot, coefficient in zip(
            model.channels, model.slots, fitted.coefficients[0], strict=False
        )
    }
    response = Response(
        roas=roas,
        curves=curves,
        labels={name: plan.graph.label(name) for name in roas},
        outcome=plan.graph.label(plan.question.outcome),
        period=None if design.dataset.period is None else design.dataset.spacing or "period",
        horizon=plan.question.horizon,
        level=plan.options.level,
        trace=partial(_trace, plan, design.dataset),
    )
    shown = presenter("curves.response")  # TRANSITIONAL
    shares = {name: kinds[name]["long_run"] for name in kinds if is_joint}
    if plan.question.horizon:
        shares |= {
            f"{name}, same period" if is_joint else "same period": kinds[name]["same_period"]
            for name in kinds
        }
    persistence = ", with autoregressive errors" if design.layout.persists else ""
    account = replace(
        account,
        description=f"least squares on the declared curves of {listing(curves)}{persistence}{shape}",
        errors=errors,
        parts=shares,
        notes=[*design.layout.notes, *_notes(model, response, observed), *account.notes],
        tables=shown.response_tables(response),
        figures=shown.response_figures(response),
        fields=shown.response_fields(response),
        statsmodels=None,
        response=response,
    )
    return replace(Estimates(*figures[..., 0]), account=account)


def _with_returns(model: CurveModel) -> list[str]:
    """The treatments with a curve whose whole carry-over the question counts."""
    plan = model.design.plan
    whole = [c.name for c in model.channels if c.declared.terms <= set(plan.question.treatment)]
    return [] if plan.is_binary else whole


def _observed(fitted: CurveFit, name: str) -> Floats:
    model = fitted.model
    rows = model.design.positions(slice(0, model.design.rows))
    for channel, slot in zip(model.channels, model.slots, strict=True):
        if channel.name == name:
            values = channel.natural(fitted.best.at[:, None, slot], _FIRST)
            return channel.carried(values, _FIRST)[0][0, 0, rows]
    return model.chunk.columns[name][0, rows]


def _extrapolates(observed: Floats) -> bool:
    return int((np.abs(observed) <= _NEAR_ZERO * np.abs(observed).mean()).sum()) < _FEWEST_ROWS_NEAR_ZERO


def _curve(channel: Channel, ranges: Floats, coefficient: float) -> Curve:
    """``ranges`` holds the free parameters, their lower ends and their upper ends."""
    declared = channel.declared
    values = channel.natural(ranges[None], _FIRST)
    total = values["total"][0, 0, 0]
    shown = {"decay": values["decay"]} if len(declared.lags) > 1 else {}
    if (saturation := declared.saturation) is not None:
        shown["half"] = np.full((1, 3, 1), saturation.half) if saturation.half else values["half"] * total
        shown |= {"slope": values["slope"]} if saturation.curve == "hill" else {}
        shown |= {"scaling": values["scaling"]} if "scaling" in values else {}
    parameters = {name: float(value[0, 0, 0]) for name, value in shown.items()}
    return Curve(
        saturation.curve if saturation else None,
        declared.lags[-1],
        {**parameters, "coefficient": coefficient if saturation else float(coefficient / total)},
        {name: (float(shown[name][0, 1, 0]), float(shown[name][0, 2, 0])) for name in channel.free},
    )


def _trace(plan: Plan, dataset: Dataset) -> dict[str, ResponseCurve]:
    """Fits again, so that a result need not keep the design."""
    from causal_dag.estimators.curves.method import curve_design, fit_with_bends

    with np.errstate(all="ignore"):
        fitted, _ = fit_with_bends(CurveModel(curve_design(plan, dataset), dataset))
        model = fitted.model
        observed = {name: _observed(fitted, name) for name in model.treatments}
        steps = np.linspace(0, 1, _LEVELS) ** 1.5  # Closest together near zero, where curves bend most.
        for name, seen in observed.items():
            model.levels[name] = min(seen.min(), 0) * (1 - steps) + 1.15 * max(seen.max(), 0) * steps
        fitted = CurveFit(model, fitted.optima)
        traces = {}
        for name in _with_returns(model):
            first = model.figure_layout()[0][name] + len(KINDS)
            value, _, low, high = fitted.figures(first + np.arange(_LEVELS))[0][:, 0]
            traces[name] = ResponseCurve(model.levels[name], value, low, high, observed[name])
    return traces


def _notes(model: CurveModel, response: Response, observed: dict[str, Floats]) -> Iterator[str]:
    for channel in model.channels:
        name = channel.name
        if channel.is_negative[0]:
            yield (
                f"{name} is negative in {round(channel.is_negative[0] * model.chunk.rows):,} of the rows. "
                "Where its carried-over sum is negative too, that counts as zero."
            )
        if name not in observed or model.design.plan.is_binary:
            continue
        if name in response.roas:
            yield from _cautions(channel, response, observed[name])
        else:
            yield (
                f"The horizon leaves out part of the carry-over of {name}, so there is no average ROAS and "
                "no response curve."
            )


def _cautions(channel: Channel, response: Response, seen: Floats) -> Iterator[str]:
    name = channel.name
    curve = response.curves[channel.name]
    floor = channel.floor(np.array(curve.parameters.get("slope", 1)), channel.typical)[0]
    if response.roas[name].extrapolated:
        yield (
            f"The average ROAS of {name} is an extrapolation: it compares with no spend at all, and spend, "
            f"averaged over its carry-over, is hardly ever below {number(np.quantile(seen, 0.02), 3)} "
            f"(mean {number(seen.mean(), 3)}). It rests on the assumed form of the curve."
        )
    if curve.saturation == "hill" and (idle := np.mean(seen < floor)) > _OFTEN_IDLE:
        yield (
            f"{name} is idle, or nearly so, in {idle:.0%} of the rows. A Hill curve's steepness there is "
            f"hard to learn, and is read at a spend of {number(floor, 2)}. Marginal and average ROAS give "
            "those rows little weight, and are firmer than the long-run figure."
        )
    tail = curve.parameters.get("decay", 0) ** len(channel.declared.lags)
    if "decay" in curve.ranges and tail > _LONG_TAIL:
        yield (
            f"At the fitted decay, {tail:.0%} of the effect of {name} would come after lag {curve.max_lag}, "
            "and is not counted. If it lasts that long, raise its max_lag."
        )
