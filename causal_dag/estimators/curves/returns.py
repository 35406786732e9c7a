"""What a fit with curves says about itself: returns, parameters, and where it leans on the curve's form."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.errors import DataError
from causal_dag.estimators.curves.channel import KINDS, Channel
from causal_dag.estimators.curves.fit import CurveFit
from causal_dag.estimators.curves.model import CurveModel
from causal_dag.estimators.curves.response import Curve, Response, ResponseCurve, Roas
from causal_dag.estimators.estimates import Estimates, FitSummary, IntervalEstimate
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.curves.adstock import GeometricAdstock

_FIRST = np.zeros(1, np.int64)
# When a caution is worth giving. These are judgements, and change no estimate.
_NEAR_ZERO = 0.2  # Of mean spend.
_FEWEST_ROWS_NEAR_ZERO = 3
_LONG_TAIL = 0.1
_OFTEN_IDLE = 0.02


def explain_curves(
    fitted: CurveFit,
    fit_summary: FitSummary,
    expansion: Note,
    trace: Callable[[], dict[str, ResponseCurve]],
) -> Estimates:
    """``fit_summary`` is the linear fit's, and ``expansion`` the clause on curves in the controls."""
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
    observed = {name: observed_spend(fitted, name) for name in model.treatments}
    roas = {
        name: Roas(**kinds[name], extrapolated=_extrapolates(observed[name])) for name in with_returns(model)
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
        trace=trace,
    )
    shares = {name: kinds[name]["long_run"] for name in kinds if is_joint}
    if plan.question.horizon:
        shares |= {
            f"{name}, same period" if is_joint else "same period": kinds[name]["same_period"]
            for name in kinds
        }
    description = Note(
        "curves.description",
        names=tuple(curves),
        is_autoregressive=design.layout.persists,
        expansion=expansion,
    )
    fit_summary = replace(
        fit_summary,
        description=description,
        has_autoregressive_errors=design.layout.persists,
        errors=errors,
        parts=shares,
        notes=[*design.layout.notes, *_notes(model, response, observed), *fit_summary.notes],
        statsmodels=None,
        details=response,
    )
    return replace(Estimates(*figures[..., 0]), fit_summary=fit_summary)


def with_returns(model: CurveModel) -> list[str]:
    """The treatments with a curve whose whole carry-over the question counts."""
    plan = model.design.plan
    whole = [c.name for c in model.channels if c.declared.terms <= set(plan.question.treatment)]
    return [] if plan.is_binary else whole


def observed_spend(fitted: CurveFit, name: str) -> Floats:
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


def _notes(model: CurveModel, response: Response, observed: dict[str, Floats]) -> Iterator[Note]:
    for channel in model.channels:
        name = channel.name
        if channel.is_negative[0]:
            yield Note(
                "curves.negative_spend", name=name, rows=round(channel.is_negative[0] * model.chunk.rows)
            )
        if name not in observed or model.design.plan.is_binary:
            continue
        if name in response.roas:
            yield from _cautions(channel, response, observed[name])
        else:
            yield Note("curves.short_horizon", name=name)


def _cautions(channel: Channel, response: Response, seen: Floats) -> Iterator[Note]:
    name = channel.name
    curve = response.curves[channel.name]
    floor = channel.floor(np.array(curve.parameters.get("slope", 1)), channel.typical)[0]
    if response.roas[name].extrapolated:
        low = float(np.quantile(seen, 0.02))
        yield Note("curves.extrapolated", name=name, low_spend=low, mean_spend=float(seen.mean()))
    idle = float(np.mean(seen < floor))
    if curve.saturation == "hill" and idle > _OFTEN_IDLE:
        yield Note("curves.often_idle", name=name, share=idle, floor=float(floor))
    tail = GeometricAdstock(curve.parameters.get("decay", 0)).weight(len(channel.declared.lags))
    if "decay" in curve.ranges and tail > _LONG_TAIL:
        yield Note("curves.long_tail", name=name, share=tail, max_lag=curve.max_lag)
