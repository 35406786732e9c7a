"""Make the true effect a parameter, by moving the outcome's coefficients on the causal paths."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from causal_dag.errors import OptionError
from causal_dag.graph.graph import Graph
from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import Floats
from causal_dag.studies.rehearsal.equation_text import StrengthSweep, figure, grouped, times
from causal_dag.studies.rehearsal.fitting import EquationFits

Coefficients = tuple[tuple[int, str], ...]  # Some of the outcome's, by position.
TrueEffect = Callable[[float, Coefficients], float]  # At a strength, with those replaced.
_DIGITS = 6
# The secant search stops within this share of the effect. tests/rehearsal checks what it reaches.
_CLOSE_ENOUGH = 0.005
_MOST_STEPS = 4


def fitted_effect(fit: EquationFits, question: Question, truth: TrueEffect) -> float:
    """With nothing planted, at the first strength. Planting starts from the same call."""
    carriers = _carriers(fit, question)
    fitted = fit.equations[question.outcome][0].coefficients[list(carriers)]
    return _truth_at(truth, fit.strengths[0], carriers, fitted)


def planted_coefficients(
    fit: EquationFits, question: Question, sweep: StrengthSweep, truth: TrueEffect, name: str, value: float
) -> dict[int, str]:
    """Coefficients in terms of the parameter ``name``. In a curved model they are right near ``value``."""
    carriers = _carriers(fit, question)
    if not carriers:
        if value:
            raise OptionError(
                f"No path in the graph carries the {question}, so none can be planted.",
                "Add an edge, or plant 0.",
            )
        return {}
    lines = [
        _line(
            partial(_truth_at, truth, strength, carriers), each.coefficients[list(carriers)], carriers, value
        )
        for strength, each in zip(fit.strengths, fit.equations[question.outcome], strict=True)
    ]
    bases, slopes = np.array(lines).transpose(1, 2, 0)
    return {
        position: grouped([times(sweep.through(slope, _DIGITS), name), sweep.through(base, _DIGITS)])
        for position, base, slope in zip(carriers, bases, slopes, strict=True)
    }


def _truth_at(truth: TrueEffect, strength: float, carriers: Mapping[int, float], values: Floats) -> float:
    return truth(strength, tuple((k, figure(value, 12)) for k, value in zip(carriers, values, strict=True)))


def _line(
    truth: Callable[[Floats], float], fitted: Floats, carriers: Mapping[int, float], value: float
) -> tuple[Floats, Floats]:
    """The coefficients as ``base + slope * effect``, by the secant method. One step is exact on a line."""
    direction = np.array(list(carriers.values()))
    step = 0.0
    reached = truth(fitted)
    rate = truth(fitted + direction) - reached
    if abs(rate) <= 1e-7 * abs(reached):
        raise OptionError(
            "In the fitted model the treatment does not move its mediators, so no effect can be planted.",
            "Declare an edge from the treatment to the outcome.",
        )
    for _ in range(_MOST_STEPS):
        move = (value - reached) / rate
        if abs(value - reached) <= _CLOSE_ENOUGH * abs(value) or abs(move) < 1e-3:
            break
        step += move
        before = reached
        reached = truth(fitted + step * direction)
        rate = (reached - before) / move or rate
    base = fitted + (step - reached / rate) * direction
    return np.where(np.abs(base) < 1e-5 * (np.abs(fitted) + np.abs(direction)), 0, base), direction / rate


def _carriers(fit: EquationFits, question: Question) -> dict[int, float]:
    """The coefficients to move, each with a modest step: the treatment's own, or else its mediators'."""
    observed = fit.observed
    regressors = fit.regressors[question.outcome]
    fitted = fit.equations[question.outcome][0].coefficients
    direct = [k for k, each in enumerate(regressors) if (each.node, each.lag) in question.treatment]
    if direct:
        sizes = np.abs(fitted[direct]) + 1e-300
        sd = observed.within(sizes / sizes.max() @ np.array([regressors[k].values for k in direct])).std()
        steps = 0.1 * observed.within(observed.on_scale(question.outcome)).std() / sd * sizes / sizes.max()
        return dict(zip(direct, steps, strict=True))
    delays = _delays(observed.graph, question) if question.effect == "total" else {}
    return {
        k: 0.5 * fitted[k]
        for k, each in enumerate(regressors)
        if each.node in delays and delays[each.node] + each.lag <= question.horizon
    }


def _delays(graph: Graph, question: Question) -> dict[str, int]:
    """How soon the treatment reaches each node, other than through the outcome."""
    delays = dict.fromkeys(question.treatment_names, 0)
    while sooner := {
        target: delays[source] + lag
        for source, target, lag, _ in graph.edges
        if source in delays
        and target != question.outcome
        and delays[source] + lag < delays.get(target, np.inf)
    }:
        delays |= sooner
    return delays
