"""One set of parameters from the centre of an equation's posterior, in the units of the table.

Each parameter's own median would not do, since a curve's height and shape trade off, and its family differs
from draw to draw. Nor would one draw, which is far from the median in some channel or other. So:

1. The scale is the logarithm if the median Box-Cox power is below one half, and otherwise the level.
2. Each draw of a curve's shape gets the height at which its total effect is the posterior median.
3. Of those, the curve is taken whose effects by period, and whose marginal effect, are nearest to their
   posterior medians, with each squared distance over its posterior variance.
4. A mediator's slope, each unit's share of an effect, and the noise's tails are posterior medians.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.fitting.equation import only_column
from causal_dag.fitting.fitted_equation import FittedEquation
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.response import FAMILIES, Response, Shapes
from causal_dag.fitting.time_parts import Peaks, TimesOfYear
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.interventions import ROAS_SHARES
from causal_dag.tables.media import MediaTable

_LOG_BELOW = 0.5
_STEPS_TO_A_HEIGHT = 12  # On the log scale, each leaves about half the channel's share of the error.
_MOST_CELLS = 2_000_000  # Over all candidates. A bound on memory, which thins the draws of a large table.
_FEWEST_CANDIDATES = 40
# Judgements. With more degrees of freedom, the noise is as good as normal.
_HEAVY_TAILS = 10
_CLEAR_SPIKE = 0.99  # The posterior chance of its sign.


@dataclass(frozen=True, eq=False)
class Curve:
    """``effect * saturation(sum of weights[lag] * exposure[t - lag])``. Arrays but the first are by unit."""

    weights: Floats  # The greatest is one.
    decay: float | None  # None for a late peak.
    family: str | None  # Of its saturation, if it has one.
    half: Floats
    slope: float  # NaN, but in a Hill curve.
    effect: Floats
    is_held: bool = True  # Otherwise only its shape is used, and its height is fitted with the baseline.


@dataclass(frozen=True, eq=False)
class CentralEquation:
    """Effects add to the node, or to its logarithm. Arrays are by unit."""

    is_log: bool
    curves: Mapping[str, Curve]
    slopes: Mapping[Term, Floats]
    # How the effects of time and of each control compare between units.
    time_weights: Floats
    control_weights: Mapping[str, Floats]
    spikes: tuple[int, ...]  # The times of the year that clearly stand out, from the first period.
    df: float | None  # None for normal noise.


def central_equation(
    fitted: FittedEquation,
    table: MediaTable,
    grid: Grid,
    causes: Collection[str],
    channels: Collection[str],
    is_log: bool,
) -> CentralEquation:
    """With the effects of ``causes`` alone."""
    form = fitted.form
    draws = fitted.draws
    # What one deviation on the fitted scale adds to a typical row.
    weights = np.ones_like(form.scale.size) if is_log else form.scale.size
    deviation = weights * form.scale.deviation / (form.scale.centre if is_log else 1)
    curves = {
        response.node: _Candidates(fitted, position, table, grid, weights, is_log).central(channels)
        for position, response in enumerate(form.responses)
        if response.node in causes
    }
    df = float(np.quantile(draws.df, 0.5, method="higher"))
    return CentralEquation(
        is_log=is_log,
        curves=curves,
        slopes={
            term: np.median(slope[..., 0], axis=0) * deviation
            for term, slope in fitted.slopes(draws).items()
            if term.name in causes
        },
        time_weights=weights,
        control_weights={each.node: weights / each.scale for each in form.controls},
        spikes=_spikes(fitted),
        df=df if df <= _HEAVY_TAILS else None,
    )


def prefers_log(fitted: FittedEquation) -> bool:
    return bool(np.median(fitted.draws.power) < _LOG_BELOW)


def _spikes(fitted: FittedEquation) -> tuple[int, ...]:
    """A time of year in which spend peaks has two coefficients, of which `Peaks` holds the first."""
    peaks: dict[int, Floats] = {}
    for part, by_draw in fitted.form.time_coefficients(fitted.draws):
        coefficients = by_draw.T
        if isinstance(part, Peaks):
            peaks = dict(zip(part.positions, coefficients, strict=True))
        elif isinstance(part, TimesOfYear) and len(coefficients) == round(part.periods_per_year):
            effects = np.array([each + peaks.get(position, 0) for position, each in enumerate(coefficients)])
            chance = (effects > 0).mean(axis=1)
            return tuple(np.flatnonzero(np.maximum(chance, 1 - chance) >= _CLEAR_SPIKE).tolist())
    return ()


class _Candidates:
    """The draws of one curve. Changes in the outcome have the shape (draws, units, periods)."""

    def __init__(
        self, fitted: FittedEquation, position: int, table: MediaTable, grid: Grid, size: Floats, is_log: bool
    ) -> None:
        count = max(_MOST_CELLS // grid.observed.size, _FEWEST_CANDIDATES)
        # The model has the outcome's own lags too, and would count their echo twice.
        curved = replace(fitted.specification, causes=tuple(fitted.specification.curves), linear_causes=())
        self._fitted = replace(fitted, specification=curved)
        self._draws = fitted.draws[
            np.linspace(0, len(fitted.draws) - 1, min(count, len(fitted.draws)), dtype=int)
        ]
        self._response = fitted.form.responses[position]
        self._observed = grid.observed
        self._is_log = is_log
        self._outcome = grid.cells(only_column(table, fitted.specification.outcome))
        self._exposure = grid.cells(only_column(table, self._response.node))
        shapes = self._draws.shapes[:, position]
        # Below a slope of 1, the first unit spent would have an infinite return.
        self._shapes = replace(shapes, slope=np.maximum(shapes.slope, 1.0))
        effects = self._draws.effects[:, position]
        self._shares = size * np.median(effects / effects.mean(axis=1, keepdims=True), axis=0)

    def central(self, channels: Collection[str]) -> Curve:
        # A straight line has one slope throughout, so it need not be followed beyond the data.
        from_zero = self._response.node in channels or not np.isnan(self._shapes.half).all()
        least = np.full_like(self._exposure, 0.0 if from_zero else self._exposure.min())
        more = (1 + ROAS_SHARES["marginal"]) * self._exposure
        lost = self._posterior_change(least)
        gained = self._posterior_change(more).sum(axis=(1, 2))

        shift = self._shift(least)
        heights = self._heights(shift, float(np.median(lost.sum(axis=(1, 2)))))
        own_gain = self._change(heights, self._shift(more)).sum(axis=(1, 2))
        distance = _distance(self._centred(self._change(heights, shift)), self._centred(lost))
        best = int(np.argmin(distance + _distance(own_gain, gained)))
        return _curve(self._response, self._shapes[best : best + 1], heights[best] * self._shares)

    def _posterior_change(self, exposure: Floats) -> Floats:
        node = self._response.node
        observed = {node: self._exposure, self._fitted.specification.outcome: self._outcome}
        return self._fitted.change({node: exposure}, observed, self._draws) * self._observed

    def _shift(self, exposure: Floats) -> Floats:
        """On the chosen scale, for a height of one."""
        gain = self._response(self._shapes, exposure) - self._response(self._shapes, self._exposure)
        return np.asarray(gain * self._shares[:, None] * self._observed)

    def _change(self, heights: Floats, shift: Floats) -> Floats:
        shift = heights[:, None, None] * shift
        return self._outcome * np.expm1(shift) if self._is_log else shift

    def _heights(self, shift: Floats, total: float) -> Floats:
        """Those at which each shape changes the outcome by ``total``."""
        heights = total / (shift * (self._outcome if self._is_log else 1)).sum(axis=(1, 2))
        for _ in range(_STEPS_TO_A_HEIGHT if self._is_log else 0):
            heights *= total / self._change(heights, shift).sum(axis=(1, 2))
        return np.asarray(heights)

    def _centred(self, change: Floats) -> Floats:
        means = change.sum(axis=2, keepdims=True) / self._observed.sum(axis=1, keepdims=True)
        return np.asarray((change - means) * self._observed)


def _distance(candidates: Floats, posterior: Floats) -> Floats:
    """Each candidate's from the posterior median: its square, over the posterior variance."""
    squares = (candidates - np.median(posterior, axis=0)).reshape(len(candidates), -1) ** 2
    return np.asarray(squares.sum(axis=1) / (posterior.var(axis=0).sum() or 1.0))


def _curve(response: Response, shape: Shapes, effect: Floats) -> Curve:
    """From weights that sum to one, and exposure on the fit's scale, to the table's units."""
    (weights,) = shape.weights(response.max_lag)
    scale = response.scale / weights.max()
    family = FAMILIES[shape.family[0]]
    return Curve(
        weights=weights / weights.max(),
        decay=None if np.isnan(shape.decay[0]) else float(shape.decay[0]),
        family=family,
        half=shape.half[0] * scale,
        slope=float(shape.slope[0]),
        effect=effect if family else effect / scale,
    )
