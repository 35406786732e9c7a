"""What each measured node is fitted on: its parents, with their carry-over and curves, and the calendar."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby, product

import numpy as np

from causal_dag.errors import GraphError
from causal_dag.estimators.calendar import HARMONICS
from causal_dag.fitting.response import saturation_curve
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats
from causal_dag.simulation.clock import PER_YEAR
from causal_dag.studies.rehearsal.central_equation import Curve
from causal_dag.studies.rehearsal.equation_text import figure, grouped, less, negated, spell, times, total
from causal_dag.studies.rehearsal.observed import ObservedData

# Judgements, checked together by benchmarks/rehearse_accuracy.py.
# The p-value below which the data overrule the graph, or a simpler form.
SIGNIFICANCE = 0.002
_UNDATED_YEAR = 52.0
_FEWEST_YEARS_FOR_A_SEASON = 1.5
_NEGLIGIBLE_WEIGHT = 1e-3
_ALIKE = 0.002
_TIME_OF_YEAR = ""  # In place of a node, for a spike.


@dataclass(frozen=True, eq=False)
class Regressor:
    """``text`` is centred on zero, and can be a factor. ``node`` is None for an undeclared season."""

    text: str
    values: Floats
    node: str | None
    lag: int = 0  # The shortest.
    held: float | None = None  # Its coefficient, where the Bayesian fit has settled that.
    unit_constants: Mapping[str, Floats] = field(default_factory=dict)  # Those that the text names.


def columns_of(regressors: list[Regressor]) -> list[Floats]:
    return [each.values for each in regressors]


def free_of(regressors: list[Regressor]) -> list[Regressor]:
    return [each for each in regressors if each.held is None]


def remainder(node: str, regressors: list[Regressor], observed: ObservedData) -> Floats:
    """The node on its scale, less the effects that the Bayesian fit has settled."""
    return observed.on_scale(node) - sum(each.held * each.values for each in regressors if each.held)


def regressors_of(node: str, observed: ObservedData) -> list[Regressor]:
    graph = observed.graph
    central = observed.central.get(node)
    chosen = {
        name: _linear_terms(name, [lag for _, lag in terms], observed)
        for name, terms in groupby(sorted(graph.parents(node)), lambda term: term.name)
        if name in observed.nodes or name in graph.calendar_nodes
    }
    chosen = {name: [each for each in own if observed.varies(each.values)] for name, own in chosen.items()}

    def all_but(name: str | None) -> list[Regressor]:
        return [each for other, own in chosen.items() if other != name for each in own]

    if node in observed.dataset.levels or not observed.varies(observed.column(node)):
        return all_but(None)
    if central is None:
        observed.require_rows(len(all_but(None)), node)
        return all_but(None) + _undeclared_season(node, all_but(None), observed)

    lines = {name: [_by_unit(each, node, observed) for each in own] for name, own in chosen.items()}
    chosen |= lines | {name: [_curve(name, node, observed)] for name in central.curves if lines[name]}
    observed.require_rows(len(all_but(None)), node)
    for name in central.curves:
        details = graph.details(name)
        if details.adstock or details.saturation or name in graph.channels:
            continue
        # A carry-over that was not declared must fit as well as a coefficient for each lag.
        fewer = columns_of(all_but(None))
        if observed.p_value(observed.on_scale(node), fewer, columns_of(lines[name])) <= SIGNIFICANCE:
            chosen[name] = lines[name]
    known = all_but(None) + [_by_unit(each, node, observed) for each in _spikes(node, observed)]
    return known + [_by_unit(each, node, observed) for each in _undeclared_season(node, known, observed)]


def _curve(name: str, node: str, observed: ObservedData) -> Regressor:
    curve = observed.central[node].curves[name]
    lags = [lag for lag in range(len(curve.weights)) if (name, lag) in observed.graph.parents(node)]
    stock = curve.weights[lags] @ np.array([observed.column(name, lag) for lag in lags])
    centre = "0" if curve.family else observed.centre(name)
    if curve.decay is None or lags != list(range(len(lags))):
        felt = (lag for lag in lags if curve.weights[lag] > _NEGLIGIBLE_WEIGHT)
        text = grouped(times(figure(curve.weights[k]), grouped(less(Term(name, k), centre))) for k in felt)
    elif lags[-1]:
        text = f"adstock({total(less(Term(name), centre))}, {figure(curve.decay)}, {lags[-1]})"
    else:
        text = grouped(less(Term(name), centre))
    regressor = Regressor(text, stock, name, lags[0])
    if curve.family:
        regressor = _saturated(regressor, curve, node, observed)
    effect = observed.of_units(curve.effect)
    return _weighted(regressor, effect, f"{name}_weight", node, observed, is_held=curve.is_held)


def _saturated(stock: Regressor, curve: Curve, node: str, observed: ObservedData) -> Regressor:
    half = observed.of_units(curve.half)
    values = saturation_curve(curve.family, half[observed.unit], curve.slope)(stock.values)
    constants: dict[str, Floats] = {}
    half_text = _unit_constant(half, observed.helper(node, f"{stock.node}_half"), constants)
    if curve.family == "logistic":
        # An equation's logistic() is the whole function, of which the curve is the upper half.
        text = f"2 * logistic(log(3) * max({stock.text}, 0) / {half_text})"
        offset = 1.0
    elif curve.family == "hill":
        text = f"hill({stock.text}, {half_text}, {figure(curve.slope)})"
        offset = 0.0
    else:
        text = f"1 - 0.5 ** (max({stock.text}, 0) / {half_text})"
        offset = 0.0
    mean = _unit_constant(
        observed.by_unit(values) + offset, observed.helper(node, f"{stock.node}_mean"), constants
    )
    return replace(stock, text=grouped([text, negated(mean)]), values=values, unit_constants=constants)


def _by_unit(regressor: Regressor, node: str, observed: ObservedData) -> Regressor:
    """A straight line whose slope differs between units as it does in the Bayesian fit."""
    central = observed.central[node]
    name = regressor.node
    if name is None or name in (_TIME_OF_YEAR, *observed.graph.calendar_nodes):
        return _weighted(regressor, observed.of_units(central.time_weights), "size", node, observed)
    if (slope := central.slopes.get(Term(name, regressor.lag))) is not None:
        role = f"{name}_weight_{regressor.lag}"
        return _weighted(regressor, observed.of_units(slope), role, node, observed, is_held=True)
    if name not in central.control_weights:
        return regressor
    return _weighted(
        regressor, observed.of_units(central.control_weights[name]), f"{name}_size", node, observed
    )


def _weighted(
    regressor: Regressor, effects: Floats, role: str, node: str, observed: ObservedData, is_held: bool = False
) -> Regressor:
    """With the units' ``effects`` as weights whose mean is one. Their own mean is the coefficient to hold."""
    mean = float(effects.mean())
    weights = effects / mean if mean else np.ones_like(effects)
    constants = dict(regressor.unit_constants)
    factor = _unit_constant(weights, observed.helper(node, role), constants)
    return replace(
        regressor,
        text=times(factor, regressor.text),
        values=weights[observed.unit] * regressor.values,
        held=mean if is_held else None,
        unit_constants=constants,
    )


def _unit_constant(values: Floats, name: str, constants: dict[str, Floats]) -> str:
    """A number where the units are alike. Otherwise ``name``, which is added to ``constants``."""
    if values.std() <= _ALIKE * abs(values.mean()):
        return figure(float(values.mean()), 6)
    constants[name] = values
    return spell(name)


def _spikes(node: str, observed: ObservedData) -> list[Regressor]:
    year = round(_year(observed))
    times_of_year = () if "t" in observed.graph.nodes else observed.central[node].spikes
    spikes = (
        _centred(f"(t % {year} == {each})", 1.0 * (observed.period % year == each), _TIME_OF_YEAR)
        for each in times_of_year
    )
    return [each for each in spikes if observed.varies(each.values)]


def _linear_terms(name: str, lags: list[int], observed: ObservedData) -> list[Regressor]:
    if country := observed.graph.details(name).country:
        return [_centred(spell(name, lag), observed.holds_holiday(country, lag), name, lag) for lag in lags]
    if kind := observed.graph.details(name).calendar:
        return _calendar(name, kind, observed)
    if name not in observed.dataset.levels:
        return [
            Regressor(
                grouped(less(Term(name, lag), observed.centre(name))), observed.column(name, lag), name, lag
            )
            for lag in lags
        ]
    return [
        _centred(f"({spell(name, lag)} == {code})", 1.0 * (observed.column(name, lag) == code), name, lag)
        for lag, code in product(lags, range(1, len(observed.dataset.levels[name])))
    ]


def _centred(text: str, values: Floats, node: str, lag: int = 0) -> Regressor:
    return Regressor(grouped([text, figure(-values.mean(), 6)]), values, node, lag)


def _calendar(name: str, kind: str, observed: ObservedData) -> list[Regressor]:
    if kind == "trend":
        return [
            _centred(
                spell(name), observed.period / PER_YEAR.get(observed.clock.spacing, PER_YEAR["week"]), name
            )
        ]
    if "t" in observed.graph.nodes:
        raise GraphError(f"The node 't' hides the period, which '{name}' is built from.", "Rename the node.")
    if kind == "weekly":
        return [
            _centred(f"(t % 7 == {day})", 1.0 * (observed.period % 7 == day), name) for day in range(1, 7)
        ]
    return _harmonics(name, observed)


def _year(observed: ObservedData) -> float:
    """In the table's periods."""
    data = observed.dataset
    if data.spacing in PER_YEAR or data.dates is None or data.period is None:
        return PER_YEAR.get(data.spacing or "", _UNDATED_YEAR)
    days = (data.dates - data.dates.min()) / np.timedelta64(1, "D")
    return float(PER_YEAR["day"] * np.ptp(data.period) / days.max())


def _harmonics(name: str | None, observed: ObservedData) -> list[Regressor]:
    """A declared season is replayed on the model's own calendar, which is where estimators will seek it."""
    year = _year(observed)
    replayed = year if name is None else PER_YEAR[observed.clock.spacing]
    return [
        Regressor(
            f"{wave.__name__}({figure(2 * np.pi * order / replayed, 7)} * t)",
            wave(2 * np.pi * order * observed.period / year),
            name,
        )
        for order, wave in product(range(1, HARMONICS + 1), (np.sin, np.cos))
        if 2 * order < year or (2 * order == year and wave is np.cos)
    ]


def _undeclared_season(node: str, others: list[Regressor], observed: ObservedData) -> list[Regressor]:
    graph = observed.graph
    is_declared = any(graph.details(name).calendar == "yearly" for name, _ in graph.parents(node))
    if (
        is_declared
        or "t" in graph.nodes
        or np.ptp(observed.period) < _FEWEST_YEARS_FOR_A_SEASON * _year(observed)
    ):
        return []
    harmonics = _harmonics(None, observed)
    # One plain wave would be lost in a test of all the harmonics.
    tests = (
        observed.p_value(observed.on_scale(node), columns_of(others), columns_of(some))
        for some in (harmonics[:2], harmonics)
    )
    return harmonics if min(tests) < SIGNIFICANCE / 2 else []
