"""Evidence from outside a table, as the sampler sees it: further rows of a linear model, with unit variance.

On the level scale, a contrast is linear in each block of parameters that the sampler draws together, and the
rows are exact. On another scale, or with an echo, they are its tangent at the chain's current state. Their
error is then of the second order in one step of the chain.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from causal_dag.fitting.form import Draws
from causal_dag.fitting.response import Shapes
from causal_dag.numerics.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Tangent:
    """Each array starts with the axes (chains, measurements), and is in standard errors."""

    misfit: Floats  # (..., powers): the value less the contrast, for each candidate power.
    of_curves: Floats  # (..., curves, candidates, units): the derivative by each of `Draws.effects`.
    of_variation: Floats  # (..., curves, 1 + modifiers): that by `Draws.variation`, for each first candidate.
    of_controls: Floats  # (..., controls, units): that by each control's coefficient in a unit.


class Evidence(Protocol):
    """``draws`` hold each chain's current state."""

    # For each chain, the draw of the mediators' equations that it is paired with.
    partners: Integers

    def update(self, draws: Draws, rng: np.random.Generator) -> None:
        """Draw its own parameters. This comes before any `tangent`."""

    def tangent(self, draws: Draws, shapes: Shapes, power: Floats) -> Tangent:
        """For candidates of the shapes (chains, curves, candidates) and (chains, powers)."""


@dataclass(frozen=True, eq=False)
class ExtraRows:
    """One chain's. Each array starts with an axis of measurements."""

    of_baseline: Floats  # (..., coefficients)
    of_columns: Floats  # (..., candidate columns)
    of_units: Floats  # (..., units, each unit's own columns)


def padded(of_controls: Floats, width: int) -> Floats:
    """The controls are a baseline's last columns, and the others cancel in a contrast."""
    entries = np.zeros((*of_controls.shape[:-1], width))
    if width:
        entries[..., width - of_controls.shape[-1] :] = of_controls
    return entries
