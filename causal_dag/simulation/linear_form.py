"""A model's equations as weights and independent shocks, where they are linear. Needs no NumPy."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from causal_dag.graph.notation import Term
from causal_dag.scm.expression import Call, CarryOver, Expression, Noise, Number, Reference
from causal_dag.simulation.structural_model import StructuralModel


class NotLinearError(Exception):
    """There is no exact answer. The argument says why, as a clause."""


@dataclass(frozen=True)
class Shock:
    """One noise of one equation. With ``rho``, the variance is that of the persistent series."""

    node: str
    site: int
    variance: float
    excess_kurtosis: float = 0.0
    rho: float = 0.0


@dataclass
class LinearForm:
    """An equation less its constant: weights on nodes, and on shocks, each at some lag."""

    weights: dict[Term, float] = field(default_factory=dict)
    shocks: dict[tuple[Shock, int], float] = field(default_factory=dict)


def _lognormal(mean: float, sd: float) -> tuple[float, float]:
    w = math.exp(sd**2)
    variance = (w - 1) * w * math.exp(2 * mean)
    return variance, w**4 + 2 * w**3 + 3 * w**2 - 6


def _binomial(n: float, p: float) -> tuple[float, float]:
    variance = n * p * (1 - p)
    return variance, (1 - 6 * p * (1 - p)) / variance if variance else 0


def _student_t(df: float, _: float, scale: float) -> tuple[float, float]:
    variance = scale**2 * df / (df - 2) if df > 2 else math.inf
    excess_kurtosis = 6 / (df - 4) if df > 4 else math.inf
    return variance, excess_kurtosis


def _negative_binomial(mean: float, dispersion: float) -> tuple[float, float]:
    variance = mean + mean**2 / dispersion
    return variance, 6 / dispersion + 1 / variance if variance else 0


# Variance and excess kurtosis, from constant arguments.
_MOMENTS: dict[str, Callable[..., tuple[float, float]]] = {
    "normal": lambda _, sd: (sd**2, 0),
    "ar1": lambda _, sd, df: (sd**2, _student_t(df, 0, 1)[1]),  # The kurtosis is that of its shocks.
    "uniform": lambda low, high: ((high - low) ** 2 / 12, -1.2),
    "gamma": lambda shape, scale: (shape * scale**2, 6 / shape),
    "exponential": lambda scale: (scale**2, 6),
    "poisson": lambda mean: (mean, 1 / mean if mean else 0),
    "bernoulli": lambda p: _binomial(1, p),
    "binomial": _binomial,
    "lognormal": _lognormal,
    "student_t": _student_t,
    "negative_binomial": _negative_binomial,
}
# The argument that only shifts the noise, and so may be any linear expression.
_LOCATION = {"normal": 0, "student_t": 1}


def linear_forms(model: StructuralModel, names: Iterable[str]) -> dict[str, LinearForm]:
    """The equations of these nodes and all their ancestors. Others may be anything."""
    graph = model.graph
    if graph.selected:
        raise NotLinearError("the model keeps only some of its rows")
    if graph.unit:
        raise NotLinearError("the model has clusters" if model.clusters else "the model is a panel")
    if graph.indicators:
        raise NotLinearError("the model has missing values")
    if model.start:
        raise NotLinearError("the model has start values")
    if model.interventions:
        raise NotLinearError("an intervention has changed the model")
    forms: dict[str, LinearForm] = {}
    queue = sorted(set(names))
    for node in queue:
        if node not in forms:
            if node not in model.expressions or node in graph.calendar_nodes:
                raise NotLinearError(f"{node} follows the calendar")
            forms[node] = LinearForm()
            _add(forms[node], node, model.expressions[node], 1.0, 0)
            queue += sorted({term.name for term in forms[node].weights})
    return forms


def _add(form: LinearForm, node: str, expression: Expression, scale: float, lag: int) -> None:
    """Add ``scale`` times the expression, as it was ``lag`` periods ago."""
    match expression:
        case _ if scale == 0:
            pass
        case Number():
            pass
        case Reference(name, back):
            term = Term(name, lag + back)
            form.weights[term] = form.weights.get(term, 0) + scale
        case Call("+", arguments):
            for argument in arguments:
                _add(form, node, argument, scale, lag)
        case Call("negative", (argument,)):
            _add(form, node, argument, -scale, lag)
        case Call("*", (Number(factor), argument) | (argument, Number(factor))):
            _add(form, node, argument, scale * factor, lag)
        case Call("/", (argument, Number(divisor))) if divisor:
            _add(form, node, argument, scale / divisor, lag)
        case CarryOver((argument,), weights):
            for back, weight in enumerate(weights):
                _add(form, node, argument, scale * weight, lag + back)
        case Noise(distribution, arguments) if distribution in _MOMENTS:
            if (location := _LOCATION.get(distribution)) is not None:
                _add(form, node, arguments[location], scale, lag)
            key = _shock(node, expression), lag
            form.shocks[key] = form.shocks.get(key, 0) + scale
        case _:
            raise NotLinearError(
                f"the equation of {node} is not linear: it is more than a weighted sum plus noise"
            )


def _shock(node: str, noise: Noise) -> Shock:
    constants = []
    for position, argument in enumerate(noise.arguments):
        if not isinstance(argument, Number) and position != _LOCATION.get(noise.distribution):
            raise NotLinearError(f"the noise of {node} depends on other nodes")
        constants.append(argument.value if isinstance(argument, Number) else 0.0)
    try:
        variance, kurtosis = _MOMENTS[noise.distribution](*constants)
    except OverflowError:
        variance = kurtosis = math.inf
    if math.isinf(variance):
        raise NotLinearError(f"the noise of {node} has no finite variance")
    rho = constants[0] if noise.distribution == "ar1" else 0.0
    return Shock(node=node, site=noise.site, variance=variance, excess_kurtosis=kurtosis, rho=rho)
