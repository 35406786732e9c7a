"""What a fit with curves says about real data: returns, parameters, and where it leans on its assumptions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.curves.cautions import (
    MOSTLY_PRIOR,
    extrapolation_notes,
    fixed_budget_notes,
    is_extrapolated,
    last_curves,
    long_tail_notes,
    observed_spend,
    of_the_total,
    shrunk_lag_notes,
)
from causal_dag.estimators.curves.experiments import conflict_note, experiment_notes
from causal_dag.estimators.curves.parameters import fitted_curve
from causal_dag.estimators.curves.response import Response, ResponseCurve, Roas
from causal_dag.estimators.curves.returns import (
    counted_window,
    effect_draws,
    median_and_interval,
    money_per_unit,
    roas_draws,
    summarised,
)
from causal_dag.estimators.curves.terms import with_returns
from causal_dag.estimators.curves.window_effect import WindowChange, window_effects
from causal_dag.estimators.estimates import FitSummary, IntervalEstimate
from causal_dag.estimators.planning import Plan
from causal_dag.fitting.convergence import is_unsettled, r_hat_and_ess
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.model import FittedModel
from causal_dag.fitting.posterior import unusable_priors
from causal_dag.fitting.sampler import CHAINS
from causal_dag.graph.notation import Term
from causal_dag.graph.question import unused_experiments
from causal_dag.numerics.arrays import Floats

_POINTS_ON_A_CURVE = 32
_DRAWS_FOR_A_BAND = 400
# When a caution is worth giving. These are judgements, and change no estimate.
_OFTEN_IDLE = 0.02
_IDLE = 0.01  # Of mean spend.


def explain_curves(plan: Plan, model: FittedModel) -> tuple[IntervalEstimate, FitSummary]:
    graph = plan.graph
    level = plan.options.level
    names = plan.question.treatment_names
    windows = {name: counted_window(plan, model, name) for name in names}
    calibrated = {*model.equations[-1].calibrated_channels}
    modelled = {each.specification.outcome for each in model.equations} - calibrated
    can_split = plan.is_joint and plan.carriers <= (set() if names[0] in calibrated else modelled)
    draws = {}
    for name, terms in windows.items():
        asked = [terms, [Term(name)], *[terms] * can_split]
        draws[name] = effect_draws(plan, model, asked, [False, False, *[True] * can_split])
    long_run = np.sum([each[0] for each in draws.values()], axis=0)
    direct = draws[names[0]][-1]

    seen = {name: observed_spend(model, name) for name in with_returns(plan)}
    averages = {name: roas_draws(plan, model, name, "average") for name in seen}
    roas = {name: _roas(plan, model, name, draws[name], averages[name], seen[name]) for name in seen}
    curves = {
        node: fitted_curve(equation, position, graph, level)
        for node, (equation, position) in last_curves(model).items()
    }
    response = Response(
        roas=roas,
        curves=curves,
        labels={name: graph.label(name) for name in roas},
        outcome=graph.label(plan.question.outcome),
        period=model.table.dataset.spacing or "period" if model.grid.is_series else None,
        question=replace(
            plan.question, treatment=tuple(term for terms in windows.values() for term in terms)
        ),
        split=(summarised(direct, level), summarised(long_run - direct, level)) if can_split else None,
        level=level,
        trace=partial(_trace, model.thinned(_DRAWS_FOR_A_BAND), windows, seen, level),
    )

    parts = {name: draws[name][0] for name in names if len(names) > 1}
    for name, terms in windows.items():
        if len(terms) > 1 and Term(name) in terms:
            parts[f"{name}, same period" if len(names) > 1 else "same period"] = draws[name][1]
    notes = [*_form_notes(plan, model), *_cautions(plan, model, response, seen, averages)]
    if model.experiments:
        notes += filter(None, [conflict_note(graph, model), *experiment_notes(graph, model, names)])
    if not plan.is_joint:
        notes += unused_experiments(graph)
        if priors := unusable_priors(graph, [model.equations[-1].specification]):
            notes.append(Note("graphs.prior_unused", names=priors))
    # The reweighted draws of an effect would hide how slowly the chains move.
    judged = {name: averages.get(name, draws[name][0]).reshape(-1, CHAINS) for name in names}
    if unsettled := tuple(name for name in names if is_unsettled(*r_hat_and_ess(judged[name]))):
        notes.append(Note("media.unsettled", channels=unsettled))
    used = model.equations[-1].specification.other_controls
    return summarised(long_run, level), FitSummary(
        rows=model.table.dataset.rows,
        description=Note("curves.description", names=tuple(curves), is_joint=plan.is_joint),
        errors=Note("curves.posterior", draws=model.draws, seed=plan.options.seed),
        added_lags=() if plan.is_joint else tuple(term for term in plan.added_lags if term in used),
        parts={label: summarised(values, level) for label, values in parts.items()},
        notes=notes,
        has_autoregressive_errors=model.grid.is_series,
        details=response,
    )


def _roas(plan: Plan, model: FittedModel, name: str, effects: Floats, average: Floats, seen: Floats) -> Roas:
    level = plan.options.level
    in_money = effects * money_per_unit(model, name)
    return Roas(
        long_run=summarised(in_money[0], level),
        same_period=summarised(in_money[1], level),
        average=summarised(average, level),
        marginal=summarised(roas_draws(plan, model, name, "marginal"), level),
        extrapolated=is_extrapolated(seen),
    )


def _trace(
    model: FittedModel, windows: Mapping[str, tuple[Term, ...]], seen: Mapping[str, Floats], level: float
) -> dict[str, ResponseCurve]:
    # Closest together near zero, where curves bend most.
    steps = np.linspace(0, 1, _POINTS_ON_A_CURVE) ** 1.5
    traces = {}
    for name, observed in seen.items():
        equation, position = last_curves(model)[name]
        scale = equation.form.responses[position].scale
        stretch = (scale / scale.mean())[:, None]
        spend = min(observed.min(), 0) * (1 - steps) + 1.15 * max(observed.max(), 0) * steps
        changes = [WindowChange(windows[name], each * stretch - model.causes[name]) for each in (0, *spend)]
        with np.errstate(all="ignore"):
            effects = window_effects(model, changes).sum(axis=-1)
        value, low, high = median_and_interval((effects[1:] - effects[0]).T, level)
        traces[name] = ResponseCurve(spend, value, low, high, observed)
    return traces


def _form_notes(plan: Plan, model: FittedModel) -> Iterator[Note]:
    equation = model.equations[-1]
    specification = equation.specification
    outcome = specification.outcome
    for response in equation.form.responses:
        node = response.node
        details = plan.graph.details(node)
        if response.max_lag and details.adstock is None:
            yield Note("curves.decay_added", name=node)
        if details.saturation and (rows := np.count_nonzero(only_column(model.table, node) < 0)):
            yield Note("curves.negative_spend", name=node, rows=int(rows))
    linear = {term.name for term in specification.linear_causes}
    if indirect := sorted(linear & specification.curves.keys()):
        yield Note("curves.indirect_effect", names=tuple(indirect), outcome=outcome)
    if outcome in linear:
        yield Note("curves.outcome_feedback", outcome=outcome)
    if plan.is_joint:
        yield from fixed_budget_notes(plan.graph)
    yield from shrunk_lag_notes(model)
    if plan.options.errors:
        yield Note("curves.errors_unused")


def _cautions(
    plan: Plan,
    model: FittedModel,
    response: Response,
    seen: Mapping[str, Floats],
    averages: Mapping[str, Floats],
) -> Iterator[Note]:
    for name, (equation, position) in last_curves(model).items():
        if name not in plan.question.treatment_names:
            continue
        curve = response.curves[name]
        from_data = float(equation.from_data[position])
        if name in averages:
            from_data = of_the_total(plan.graph, model, name, averages[name], from_data)
        if from_data < MOSTLY_PRIOR:
            yield Note("curves.mostly_prior", name=name, from_data=from_data)
        yield from long_tail_notes(name, curve)
        if name in model.equations[-1].calibrated_channels:
            continue
        if name not in seen:
            yield from () if plan.is_binary else [Note("curves.short_horizon", name=name)]
            continue
        spend = seen[name]
        yield from extrapolation_notes(name, curve, spend)
        idle = float(np.mean(spend < _IDLE * spend.mean()))
        if curve.saturation == "hill" and idle > _OFTEN_IDLE and not plan.is_binary:
            yield Note("curves.often_idle", name=name, share=idle)
