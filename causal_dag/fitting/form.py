"""An equation's form, and draws of its parameters. With a table, these give its outcome.

    outcome on its scale = baseline + sum over curves of effect[unit, period] * response + noise

Neither holds a prior or anything of the sampler's, so they are all that a fitted equation has to keep.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from causal_dag.fitting.baseline import Control
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.outcome_scale import OutcomeScale
from causal_dag.fitting.response import Response, Shapes
from causal_dag.fitting.time_parts import Line, Season, TimePart
from causal_dag.numerics.arrays import Floats


@dataclass(frozen=True)
class Modifiers:
    """What effects may vary with: a line over the fitted ``periods``, and the year. With none, nothing."""

    periods: int = 0
    periods_per_year: float = 0.0

    @classmethod
    def of(cls, grid: Grid) -> "Modifiers":
        return cls(grid.shape[1], grid.periods_per_year) if grid.is_series else cls()

    def columns(self, periods: int) -> Floats:
        """Of shape (modifiers, periods). Past the table, the season goes on and the line stays level."""
        if not self.periods:
            return np.empty((0, periods))
        time = np.arange(periods)
        line = Line(self.periods).columns(np.minimum(time, self.periods - 1))
        return np.concatenate([line, Season(self.periods_per_year, 1, 1).columns(time)])


@dataclass(frozen=True, eq=False)
class Form:
    scale: OutcomeScale
    responses: tuple[Response, ...]
    time_parts: tuple[TimePart, ...]
    controls: tuple[Control, ...]  # The linear causes, such as mediators, are among them.
    modifiers: Modifiers = Modifiers()

    def time_factors(self, draws: "Draws", position: int, periods: int) -> Floats:
        """What multiplies a curve's effect in each period, of shape (draws, 1, periods).

        The last drift that was drawn holds from then on.
        """
        variation = draws.variation[:, position]
        factors = variation[:, :1] + variation[:, 1:] @ self.modifiers.columns(periods)
        if draws.drift.size:
            factors *= 1 + draws.drift.take(np.arange(periods), axis=1, mode="clip")
        return np.asarray(factors[:, None])

    def time_coefficients(self, draws: "Draws") -> Iterator[tuple[TimePart, Floats]]:
        """Each part of time, with its coefficients, of shape (draws, columns)."""
        widths = [len(part.columns(np.arange(1))) for part in self.time_parts]
        return zip(self.time_parts, np.split(draws.baseline, np.cumsum(widths), axis=1), strict=False)


@dataclass(frozen=True, eq=False)
class Draws:
    """Each array starts with an axis of draws, in which the chains take turns. Effects are standardised."""

    power: Floats  # Of that scale.
    shapes: Shapes  # (draws, curves)
    effects: Floats  # (draws, curves, units): of a response of one.
    variation: Floats  # (draws, curves, 1 + modifiers): the intercept and the slopes of an effect's factor.
    baseline: Floats  # (draws, coefficients): those of time's parts, and then of the controls.
    departures: Floats  # (draws, units, coefficients): each unit's, for a baseline's `by_unit` columns.
    rho: Floats  # The noise's partial autocorrelations, of shape (draws, lags), ...
    df: Floats  # ... its innovations' degrees of freedom, ...
    innovation_scale: Floats  # ... and their scale, of shape (draws, units).
    drift: Floats  # (draws, periods): the share by which a calibrated effect departs in each, if any.

    @classmethod
    def of_curves(cls, shapes: Shapes, effects: Floats, drift: Floats) -> "Draws":
        """For curves alone, on the outcome's level: they have no baseline and no noise."""
        nothing = np.zeros((len(effects), 0))
        ones = np.ones(len(effects))
        return cls(
            power=ones,
            shapes=shapes,
            effects=effects,
            variation=np.ones((*effects.shape[:2], 1)),
            baseline=nothing,
            departures=nothing[:, None],
            rho=nothing,
            df=np.inf * ones,
            innovation_scale=nothing,
            drift=drift,
        )

    def __len__(self) -> int:
        return len(self.power)

    def __getitem__(self, index: Any) -> "Draws":
        return Draws(*(getattr(self, each.name)[index] for each in fields(self)))
