"""An equation's form, and draws of its parameters. With a table, these give its outcome.

    outcome on its scale = baseline + sum over curves of effect[unit] * response + noise

Neither holds a prior or anything of the sampler's, so they are all that a fitted equation has to keep.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from causal_dag.fitting.baseline import Control
from causal_dag.fitting.outcome_scale import OutcomeScale
from causal_dag.fitting.response import Response, Shapes
from causal_dag.fitting.time_parts import TimePart
from causal_dag.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Form:
    scale: OutcomeScale
    responses: tuple[Response, ...]
    time_parts: tuple[TimePart, ...]
    controls: tuple[Control, ...]  # The linear causes, such as mediators, are among them.


@dataclass(frozen=True, eq=False)
class Draws:
    """Each array starts with an axis of draws, in which the chains take turns. Effects are standardised."""

    power: Floats  # Of that scale.
    shapes: Shapes  # (draws, curves)
    effects: Floats  # (draws, curves, units): of a response of one.
    baseline: Floats  # (draws, coefficients): those of time's parts, and then of the controls.
    departures: Floats  # (draws, units, coefficients): each unit's, for a baseline's `by_unit` columns.
    rho: Floats  # The noise's partial autocorrelations, of shape (draws, lags), ...
    df: Floats  # ... its innovations' degrees of freedom, ...
    innovation_scale: Floats  # ... and their scale, of shape (draws, units).
    drift: Floats  # (draws, periods): the share by which effects depart in each. With no periods, none do.

    @classmethod
    def of_curves(cls, shapes: Shapes, effects: Floats, drift: Floats) -> "Draws":
        """For curves alone, on the outcome's level: they have no baseline and no noise."""
        nothing = np.zeros((len(effects), 0))
        ones = np.ones(len(effects))
        return cls(ones, shapes, effects, nothing, nothing[:, None], nothing, np.inf * ones, nothing, drift)

    def drift_factors(self, periods: int) -> Floats:
        """Of shape (draws, 1, periods). The last one that was drawn holds from then on."""
        return 1 + self.drift.take(np.arange(periods), axis=1, mode="clip")[:, None]

    def __len__(self) -> int:
        return len(self.power)

    def __getitem__(self, index: Any) -> "Draws":
        return Draws(*(getattr(self, each.name)[index] for each in fields(self)))
