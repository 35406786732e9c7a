"""What each lever would gain alone, draw by draw, as a spline through a few contrasts of the fitted model.

The spline runs in asinh(sqrt(spend / usual spend)). Near zero that is a square root, in which a curve that
starts steeply is smooth too. Far out it is a logarithm, so that a very wide bound blurs nothing near today.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy.interpolate import CubicSpline

from causal_dag.media.planning.horizon import Horizon
from causal_dag.media.planning.levers import Levers
from causal_dag.media.planning.optimiser import Curve
from causal_dag.numerics.arrays import Floats

_KNOT_SPACING = 0.075  # It gives four knots to 30% either way.
_STEPS_PER_KNOT = 30  # They are the plan's resolution.


@dataclass(frozen=True, eq=False)
class Surface:
    FEWEST_KNOTS: ClassVar = 4

    levers: Levers
    at_knots: Floats  # Shape (levers, knots, draws), against any one spend.

    @staticmethod
    def knots(levers: Levers, count: int) -> Floats:
        """Their spend, of shape (knots, levers)."""
        least, most = _ends(levers)
        return _evenly(levers, least, most, count)

    @classmethod
    def of(cls, horizon: Horizon, levers: Levers, weights: Floats, around: Floats) -> Self:
        """The other levers stand at ``around``. Units do not interact, so a channel's levers move at once."""
        first, last = _position(levers, _ends(levers))
        count = max(int(np.ceil((last - first).max() / _KNOT_SPACING)) + 1, cls.FEWEST_KNOTS)
        knots = cls.knots(levers, count)
        others = horizon
        if (around != levers.today).any():
            others = horizon.under(horizon.draft(levers.moves(around - levers.today)))
        group = levers.groups.of_lever
        # Each knot is drafted from today's plan, whose timing and prices a dropped channel no longer shows.
        drafts = (
            horizon.draft({channel: ((spend - levers.today) * (group == each)) @ levers.shares})
            for each, channel in enumerate(levers.channels)
            for spend in knots
        )
        gains = others.model.unit_totals([others.scenario(each.exposure) for each in drafts], weights)
        gains = gains.reshape(len(levers.channels), count, -1, levers.shares.shape[1])
        is_national = np.array([channel in horizon.national for channel in levers.channels])
        reached = (levers.shares > 0) | is_national[group, None]
        at_knots = [gains[each] @ units for each, units in zip(group, reached, strict=True)]
        return cls(levers, np.array(at_knots))

    def basis(self, spend: Floats) -> Floats:
        """The knots' weights in the gain over today. From shape (..., levers) to (..., levers, knots)."""
        return np.asarray(self._weights_at(spend) - self._weights_today)

    def gains(self, spend: Floats) -> Floats:
        """Each lever's gain over today, of shape (levers, draws)."""
        return np.asarray(np.einsum("jk,jkd->jd", self.basis(spend), self.at_knots))

    def total_gains(self, spend: Floats) -> Floats:
        """Their sum over levers. From shape (..., levers) to (..., draws)."""
        return np.tensordot(self.basis(spend), self.at_knots)

    @cached_property
    def steps(self) -> Floats:
        """The amounts that a plan weighs, with today's among them if it is allowed. Shape (steps, levers)."""
        levers = self.levers
        steps = _evenly(levers, levers.least, levers.most, _STEPS_PER_KNOT * (self.at_knots.shape[1] - 1) + 1)
        today = levers.today.clip(levers.least, levers.most)
        nearest = np.abs(steps[1:-1] - today).argmin(axis=0) + 1
        steps[nearest, np.arange(len(today))] = today
        return np.sort(steps, axis=0)

    def curves(self, weights: Floats, least: Floats, most: Floats) -> list[Curve]:
        """Each lever's weighted sum of the draws' gains, between these ends."""
        values = np.einsum("jsk,jk->js", self._basis_of_steps, self.at_knots @ weights)
        return [
            Curve(spend, value).within(low, high)
            for spend, value, low, high in zip(self.steps.T, values, least, most, strict=True)
        ]

    @cached_property
    def _basis_of_steps(self) -> Floats:
        return np.ascontiguousarray(self.basis(self.steps).swapaxes(0, 1))

    def _weights_at(self, spend: Floats) -> Floats:
        first, last = self._span
        shares = (_position(self.levers, spend) - first) / np.where(last > first, last - first, 1)
        return np.asarray(self._spline(shares))

    @cached_property
    def _span(self) -> Floats:
        return _position(self.levers, _ends(self.levers))

    @cached_property
    def _weights_today(self) -> Floats:
        return self._weights_at(self.levers.today)

    @cached_property
    def _spline(self) -> CubicSpline:
        count = self.at_knots.shape[1]
        return CubicSpline(np.linspace(0, 1, count), np.eye(count))


def _ends(levers: Levers) -> Floats:
    """The spend at the first and the last knot, of shape (2, levers)."""
    return np.array([np.minimum(levers.least, levers.today), np.maximum(levers.most, levers.today)]).clip(
        min=0
    )


def _position(levers: Levers, spend: Floats) -> Floats:
    """On the spline's axis."""
    return np.asarray(np.arcsinh(np.sqrt(spend.clip(min=0) / levers.usual)))


def _evenly(levers: Levers, least: Floats, most: Floats, count: int) -> Floats:
    """Amounts that are evenly spaced on that axis. Shape (count, levers)."""
    positions = np.linspace(_position(levers, least), _position(levers, most), count)
    inner = (levers.usual * np.sinh(positions[1:-1]) ** 2).clip(least, most)
    return np.vstack([least, inner, most])
