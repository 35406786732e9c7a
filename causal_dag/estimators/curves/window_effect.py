"""The effect on a period's outcome of changing a treatment in a window of periods up to it.

Every row gets its own intervention, as in a simulation's true effect. With D(node, lag) the change in a node
``lag`` periods before the row, an equation gives

    D(outcome, lag) = f(observed + D(cause, lag + k) at each of its lags k) - f(observed)

That follows mediators and the outcome's own past back to the window. Changes have the shape (draws, units,
periods), or one that broadcasts to it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.fitting.equation import only_column
from causal_dag.fitting.fitted_equation import FittedEquation
from causal_dag.fitting.grid import lagged
from causal_dag.fitting.model import FittedModel
from causal_dag.fitting.response import Response, Shapes
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, reciprocal
from causal_dag.numerics.variances import cosine_count, cosines


@dataclass(frozen=True, eq=False)
class WindowChange:
    """One node's ``terms`` are each moved by ``amount``, of shape (units, periods) or (units, 1)."""

    terms: Collection[Term]
    amount: Floats
    direct: bool = False  # Whether mediators and the outcome's past stay as they were.


def window_effects(
    model: FittedModel, changes: Sequence[WindowChange], rng: np.random.Generator | None = None
) -> Floats:
    """Each unit's share of the mean effect over the rows, of shape (changes, draws, units).

    The first periods do not count, since their windows start before the table. With ``rng``, the draws
    also allow for other periods having other spend.
    """
    grid = model.grid
    horizon = max(term.lag for change in changes for term in change.terms)
    counted = grid.observed & (np.arange(grid.shape[1]) >= min(horizon, grid.shape[1] // 2))
    weights = counted / counted.sum()
    outcome = Term(model.equations[-1].specification.outcome)
    effects = np.zeros((len(changes), model.draws, grid.shape[0]))
    for chunk in model.chunks(grid):
        equations = {each.specification.outcome: _Equation(model, each, chunk) for each in model.equations}
        last = model.equations[-1]
        alone = {
            node: {outcome.name: _Equation(model, curve, chunk)}
            for node, curve in zip(last.calibrated_channels, last.calibrated, strict=True)
        }
        drawn = (
            weights if rng is None else _reweighted(weights, chunk.stop - chunk.start, grid.is_series, rng)
        )
        for position, change in enumerate(changes):
            followed = {outcome.name: equations[outcome.name]} if change.direct else equations
            followed = alone.get(min(change.terms).name, followed)  # One curve holds all of its effect.
            if (effect := _Counterfactual(followed, change, outcome).of(outcome)) is not None:
                effects[position, chunk] = np.vecdot(effect, drawn)
    return effects


def _reweighted(weights: Floats, draws: int, is_series: bool, rng: np.random.Generator) -> Floats:
    """Random weights of the rows, under which a mean varies by its standard error: a multiplier bootstrap.

    In a series the multipliers are slow waves, which gives the `ewc` error and its t distribution. Each unit
    keeps its total weight.
    """
    if is_series:
        waves = cosines(weights.shape[1], cosine_count(weights.shape[1]))
        count = waves.shape[1]
        scores = rng.standard_normal((draws, 2, count))
        multipliers = (scores[:, 0] @ waves.T / np.linalg.norm(scores[:, 1], axis=1, keepdims=True))[:, None]
    else:
        multipliers = rng.standard_normal((draws, *weights.shape))
    totals = weights.sum(axis=1)
    means = np.vecdot(multipliers, weights) * reciprocal(totals, totals > 0)
    return np.asarray(weights * (1 + multipliers - means[..., None]))


class _Curve:
    """One cause's response in some draws, at the observed exposure."""

    def __init__(self, response: Response, shapes: Shapes, effects: Floats, exposure: Floats) -> None:
        self._scale = response.scale[:, None]
        self._shapes = shapes
        self._effects = effects[..., None]
        self._weights = shapes.weights(response.max_lag)[..., None, None]
        self._carried = response.carried(shapes, exposure)
        self._height = self._saturated(self._carried.copy())

    def shift(self, moves: Mapping[int, Floats]) -> Floats:
        """On the outcome's scale, where the exposure at each lag moves by so much."""
        extra = sum(self._weights[:, lag] * move for lag, move in moves.items())
        height = self._saturated(self._carried + extra / self._scale)
        return self._effects * (height - self._height)

    def _saturated(self, carried: Floats) -> Floats:
        return self._shapes.saturate(carried.reshape(len(carried), -1)).reshape(carried.shape)


class _Equation:
    """A fitted equation in some draws. It keeps the curves that it has worked out."""

    def __init__(self, model: FittedModel, fitted: FittedEquation, chunk: slice) -> None:
        self._model = model
        self._fitted = fitted
        self._draws = fitted.draws[chunk]
        self._slopes = fitted.slopes(self._draws)
        self._observed = model.grid.cells(only_column(model.table, fitted.specification.outcome))
        self._curves: dict[int, _Curve] = {}
        self.echoes = bool(fitted.echoes(self._draws))

    def change(self, world: "_Counterfactual", lag: int) -> Floats | None:
        """In its outcome, ``lag`` periods before the row. None where no change reaches it."""
        shifts = [
            slope * move
            for term, slope in self._slopes.items()
            if (move := world.earlier(Term(term.name, lag + term.lag), term.lag)) is not None
        ]
        for position, response in enumerate(self._fitted.form.responses):
            if response.node in self._fitted.specification.causes:
                moves = {
                    k: world.earlier(Term(response.node, lag + k), k) for k in range(response.max_lag + 1)
                }
                if moved := {k: move for k, move in moves.items() if move is not None}:
                    factors = self._fitted.form.time_factors(self._draws, position, self._observed.shape[1])
                    shifts.append(factors * self._curve(position).shift(moved))
        if not shifts:
            return None
        shift = sum(shifts, np.zeros((len(self._draws), *self._observed.shape)))
        return self._fitted.form.scale.change(self._observed, shift, self._draws.power)

    def _curve(self, position: int) -> _Curve:
        if position not in self._curves:
            draws = self._draws
            response = self._fitted.form.responses[position]
            exposure = self._model.causes[response.node]
            self._curves[position] = _Curve(
                response, draws.shapes[:, position], draws.effects[:, position], exposure
            )
        return self._curves[position]


class _Counterfactual:
    def __init__(self, equations: Mapping[str, _Equation], change: WindowChange, outcome: Term) -> None:
        self._equations = equations
        self._known: dict[Term, Floats | None] = dict.fromkeys(change.terms, change.amount)
        self._treatments = {term.name for term in change.terms}
        self._horizon = 0 if change.direct else max(term.lag for term in change.terms)
        # From the earliest on, which keeps the recursion shallow where the outcome feeds on its past.
        for lag in range(self._horizon, 0, -1) if equations[outcome.name].echoes else ():
            self.of(Term(outcome.name, lag))

    def of(self, term: Term) -> Floats | None:
        """The change in a term, at the term's own period."""
        if term not in self._known:
            follows = term.name in self._equations.keys() - self._treatments and term.lag <= self._horizon
            self._known[term] = self._equations[term.name].change(self, term.lag) if follows else None
        return self._known[term]

    def earlier(self, term: Term, lag: int) -> Floats | None:
        """The same, at the period ``lag`` later in which it acts."""
        change = self.of(term)
        if change is None or not lag or change.shape[-1] == 1:
            return change
        return lagged(change, lag, change[..., :1])
