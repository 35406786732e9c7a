"""What each measured node is fitted on: its parents, with their carry-over and curves, and the calendar."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np
from scipy.special import expit

from causal_dag.errors import GraphError
from causal_dag.estimators.calendar import HARMONICS
from causal_dag.graph.details import Saturation
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.curves.adstock import GeometricAdstock
from causal_dag.scm.curves.saturation import Hill, Logistic
from causal_dag.studies.rehearsal.equation_text import figure, grouped, less, rounded, spell, total
from causal_dag.studies.rehearsal.observed import ObservedData

# Judgements, checked together by benchmarks/rehearse_accuracy.py.
# The p-value below which the data overrule the graph, or a simpler form.
SIGNIFICANCE = 0.002
_YEAR = {"day": 365.25, "week": 365.25 / 7, "month": 12.0, "quarter": 4.0}
_UNDATED_YEAR = 52.0
_FEWEST_YEARS_FOR_A_SEASON = 1.5
_DECAYS = tuple(step / 10 for step in range(10))
_HALVES = (0.25, 0.5, 1.0, 2.0, 4.0)
_SLOPES = (1.0, 2.0, 3.0)
_FEWEST_LAGS_TO_FADE = 3


@dataclass(frozen=True, eq=False)
class Regressor:
    """``text`` is centred on zero, and can be a factor. ``node`` is None for an undeclared season."""

    text: str
    values: Floats
    node: str | None
    lag: int = 0  # The shortest.


def columns_of(regressors: list[Regressor]) -> list[Floats]:
    return [each.values for each in regressors]


def regressors_of(node: str, observed: ObservedData) -> list[Regressor]:
    graph = observed.graph
    values = observed.column(node)
    groups = {
        name: [lag for _, lag in terms]
        for name, terms in groupby(sorted(graph.parents(node)), lambda term: term.name)
        if name in observed.nodes or name in graph.calendar_nodes
    }
    chosen = {name: _linear_terms(name, lags, observed) for name, lags in groups.items()}
    chosen = {name: [each for each in own if observed.varies(each.values)] for name, own in chosen.items()}

    def all_but(name: str | None) -> list[Regressor]:
        return [each for other, own in chosen.items() if other != name for each in own]

    if node in observed.dataset.levels or not observed.varies(values):
        return all_but(None)
    free = dict(chosen)
    shapes = {name: list(_shapes(name, node, groups[name], observed)) for name in groups if chosen[name]}
    chosen |= {name: [found[len(found) // 2]] for name, found in shapes.items() if found}
    observed.require_rows(len(all_but(None)), node)
    # Each parent's best shape depends on the others', so go round twice.
    for name, found in [item for item in shapes.items() if item[1]] * 2:
        rest = columns_of(all_but(name))
        rho = observed.regress(values, [*rest, *columns_of(chosen[name])]).rho
        best = min(found, key=lambda each: observed.regress(values, [*rest, each.values], rho).squares)
        is_declared = graph.details(name).adstock or graph.details(name).saturation
        if (
            is_declared
            or observed.p_value(values, [*rest, best.values], columns_of(free[name])) > SIGNIFICANCE
        ):
            chosen[name] = [best]
        else:
            chosen[name] = free[name]
    return all_but(None) + _undeclared_season(node, all_but(None), observed)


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
            _centred(spell(name), observed.period / _YEAR.get(observed.clock.spacing, _YEAR["week"]), name)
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
    if data.spacing in _YEAR or data.dates is None or data.period is None:
        return _YEAR.get(data.spacing or "", _UNDATED_YEAR)
    days = (data.dates - data.dates.min()) / np.timedelta64(1, "D")
    return float(_YEAR["day"] * np.ptp(data.period) / days.max())


def _harmonics(name: str | None, observed: ObservedData) -> list[Regressor]:
    """A declared season is replayed on the model's own calendar, which is where estimators will seek it."""
    year = _year(observed)
    replayed = year if name is None else _YEAR[observed.clock.spacing]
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
        observed.p_value(observed.column(node), columns_of(others), columns_of(some))
        for some in (harmonics[:2], harmonics)
    )
    return harmonics if min(tests) < SIGNIFICANCE / 2 else []


def _shapes(name: str, child: str, lags: list[int], observed: ObservedData) -> Iterator[Regressor]:
    """The geometric carry-overs and saturation curves that could stand for a parent's lags."""
    details = observed.graph.details(name)
    reach = lags[-1]
    curve = details.saturation if child == observed.graph.outcome else None
    fades = reach >= _FEWEST_LAGS_TO_FADE or (reach and details.adstock)
    if details.calendar or name in observed.dataset.levels or len(lags) <= reach or not (fades or curve):
        return
    past = np.array([observed.column(name, lag) for lag in lags])
    stated = details.adstock.decay if details.adstock else None
    decays = _DECAYS if stated is None else (stated,)
    for decay in decays if reach else (0.0,):
        stock = GeometricAdstock(decay).weights(reach) @ past
        if curve is None or stock.max() <= 0:
            inner = total(less(Term(name), observed.centre(name)))
            yield Regressor(f"adstock({inner}, {decay:g}, {reach})", stock, name)
        else:
            text = f"adstock({spell(name)}, {decay:g}, {reach})" if reach else spell(name)
            yield from _saturated(text, np.maximum(stock, 0), curve, name)


def _saturated(text: str, stock: Floats, curve: Saturation, name: str) -> Iterator[Regressor]:
    typical = float(np.median(stock[stock > 0]))
    for half in [curve.half] if curve.half else [rounded(share * typical, 3) for share in _HALVES]:
        if curve.curve == "logistic":
            # An equation's logistic() is the whole function, of which the curve is the upper half.
            rate = rounded(Logistic(half).rate)
            yield _centred(f"logistic({figure(rate)} * max({text}, 0))", expit(rate * stock), name)
            continue
        # Below a slope of 1, the first unit spent would have an infinite return.
        for slope in [max(curve.slope, 1.0)] if curve.slope else _SLOPES:
            yield _centred(f"hill({text}, {figure(half, 6)}, {slope:g})", Hill(half, slope)(stock), name)
