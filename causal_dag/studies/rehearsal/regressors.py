"""What each measured node is fitted on: its parents, with their carry-over and curves, and the calendar."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np

from causal_dag.errors import GraphError
from causal_dag.estimators.calendar import HARMONICS
from causal_dag.graph.details import Saturation
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats
from causal_dag.studies.rehearsal.observed import Observed
from causal_dag.studies.rehearsal.spelling import figure, grouped, less, rounded, spell, total

# The p-value below which the data overrule the graph, or a simpler form.
CLEAR = 0.002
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


def regressors_of(node: str, seen: Observed) -> list[Regressor]:
    graph = seen.graph
    values = seen.column(node)
    groups = {
        name: [lag for _, lag in terms]
        for name, terms in groupby(sorted(graph.parents(node)), lambda term: term.name)
        if name in seen.nodes or name in graph.calendar_nodes
    }
    chosen = {name: _straight(name, lags, seen) for name, lags in groups.items()}
    chosen = {name: [each for each in own if seen.varies(each.values)] for name, own in chosen.items()}

    def all_but(name: str | None) -> list[Regressor]:
        return [each for other, own in chosen.items() if other != name for each in own]

    if node in seen.dataset.levels or not seen.varies(values):
        return all_but(None)
    free = dict(chosen)
    shapes = {name: list(_shapes(name, node, groups[name], seen)) for name in groups if chosen[name]}
    chosen |= {name: [found[len(found) // 2]] for name, found in shapes.items() if found}
    seen.require_rows(len(all_but(None)), node)
    # Each parent's best shape depends on the others', so go round twice.
    for name, found in [item for item in shapes.items() if item[1]] * 2:
        rest = columns_of(all_but(name))
        rho = seen.regress(values, [*rest, *columns_of(chosen[name])]).rho
        best = min(found, key=lambda each: seen.regress(values, [*rest, each.values], rho).squares)
        is_declared = graph.details(name).adstock or graph.details(name).saturation
        if is_declared or seen.chance(values, [*rest, best.values], columns_of(free[name])) > CLEAR:
            chosen[name] = [best]
        else:
            chosen[name] = free[name]
    return all_but(None) + _undeclared_season(node, all_but(None), seen)


def _straight(name: str, lags: list[int], seen: Observed) -> list[Regressor]:
    if kind := seen.graph.details(name).calendar:
        return _calendar(name, kind, seen)
    if name not in seen.dataset.levels:
        return [
            Regressor(grouped(less(Term(name, lag), seen.centre(name))), seen.column(name, lag), name, lag)
            for lag in lags
        ]
    return [
        _centred(f"({spell(name, lag)} == {code})", 1.0 * (seen.column(name, lag) == code), name, lag)
        for lag, code in product(lags, range(1, len(seen.dataset.levels[name])))
    ]


def _centred(text: str, values: Floats, node: str, lag: int = 0) -> Regressor:
    return Regressor(grouped([text, figure(-values.mean(), 6)]), values, node, lag)


def _calendar(name: str, kind: str, seen: Observed) -> list[Regressor]:
    if kind == "trend":
        return [_centred(spell(name), seen.period / _YEAR.get(seen.clock.spacing, _YEAR["week"]), name)]
    if "t" in seen.graph.nodes:
        raise GraphError(f"The node 't' hides the period, which '{name}' is built from.", "Rename the node.")
    if kind == "weekly":
        return [_centred(f"(t % 7 == {day})", 1.0 * (seen.period % 7 == day), name) for day in range(1, 7)]
    return _waves(name, seen)


def _year(seen: Observed) -> float:
    """In the table's periods."""
    data = seen.dataset
    if data.spacing in _YEAR or data.dates is None or data.period is None:
        return _YEAR.get(data.spacing or "", _UNDATED_YEAR)
    days = (data.dates - data.dates.min()) / np.timedelta64(1, "D")
    return float(_YEAR["day"] * np.ptp(data.period) / days.max())


def _waves(name: str | None, seen: Observed) -> list[Regressor]:
    """A declared season is replayed on the model's own calendar, which is where estimators will seek it."""
    year = _year(seen)
    replayed = year if name is None else _YEAR[seen.clock.spacing]
    return [
        Regressor(
            f"{wave.__name__}({figure(2 * np.pi * order / replayed, 7)} * t)",
            wave(2 * np.pi * order * seen.period / year),
            name,
        )
        for order, wave in product(range(1, HARMONICS + 1), (np.sin, np.cos))
        if 2 * order < year or (2 * order == year and wave is np.cos)
    ]


def _undeclared_season(node: str, others: list[Regressor], seen: Observed) -> list[Regressor]:
    graph = seen.graph
    is_declared = any(graph.details(name).calendar == "yearly" for name, _ in graph.parents(node))
    if is_declared or "t" in graph.nodes or np.ptp(seen.period) < _FEWEST_YEARS_FOR_A_SEASON * _year(seen):
        return []
    waves = _waves(None, seen)
    # One plain wave would be lost in a test of all the harmonics.
    tests = (
        seen.chance(seen.column(node), columns_of(others), columns_of(some)) for some in (waves[:2], waves)
    )
    return waves if min(tests) < CLEAR / 2 else []


def _shapes(name: str, child: str, lags: list[int], seen: Observed) -> Iterator[Regressor]:
    """The geometric carry-overs and saturation curves that could stand for a parent's lags."""
    details = seen.graph.details(name)
    reach = lags[-1]
    curve = details.saturation if child == seen.graph.outcome else None
    fades = reach >= _FEWEST_LAGS_TO_FADE or (reach and details.adstock)
    if details.calendar or name in seen.dataset.levels or len(lags) <= reach or not (fades or curve):
        return
    past = np.array([seen.column(name, lag) for lag in lags])
    stated = details.adstock.decay if details.adstock else None
    for decay in (0.0,) if not reach else _DECAYS if stated is None else (stated,):
        stock = decay ** np.arange(reach + 1) @ past
        if curve is None or stock.max() <= 0:
            inner = total(less(Term(name), seen.centre(name)))
            yield Regressor(f"adstock({inner}, {decay:g}, {reach})", stock, name)
        else:
            text = f"adstock({spell(name)}, {decay:g}, {reach})" if reach else spell(name)
            yield from _saturated(text, np.maximum(stock, 0), curve, name)


def _saturated(text: str, stock: Floats, curve: Saturation, name: str) -> Iterator[Regressor]:
    typical = float(np.median(stock[stock > 0]))
    for half in [curve.half] if curve.half else [rounded(share * typical, 3) for share in _HALVES]:
        if curve.curve == "logistic":
            rate = rounded(np.log(3) / half)
            yield _centred(
                f"logistic({figure(rate)} * max({text}, 0))", 1 / (1 + np.exp(-rate * stock)), name
            )
            continue
        # Below a slope of 1, the first unit spent would have an infinite return.
        for slope in [max(curve.slope, 1.0)] if curve.slope else _SLOPES:
            height = (stock / half) ** slope
            yield _centred(f"hill({text}, {figure(half, 6)}, {slope:g})", height / (1 + height), name)
