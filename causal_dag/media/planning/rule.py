"""The rule by which a plan moves money only as far as the evidence carries.

The plan with the highest expected gain moves money on any difference between estimates, however slight, and
so is led by their errors (the optimiser's curse; Smith and Winkler 2006). With z as the normal quantile of
the certainty, and the gain taken over today's plan, the rule has two steps:

    1. maximise  mean(gain) - z / 2 * sd(gain)
    2. take that plan only if it beats the plainest one with a chance of the certainty or more

The plainest plan is today's with what the bounds force or, for another budget, the best one that only adds to
that or only cuts. The steps are a soft and a hard threshold on the evidence. The first alone would have to
hold back even a clear move, and the second alone would let noisy moves ride along with it.

The mean is a sum over levers, and its maximum is found exactly. From there, each step of Frank and Wolfe
(1956) makes the standard deviation linear in the draws, solves that problem exactly, and moves towards it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from causal_dag.media.planning.horizon import ROUNDING
from causal_dag.media.planning.optimiser import best_spend
from causal_dag.media.planning.surface import Surface
from causal_dag.numerics.arrays import Floats

_MOST_STEPS = 30
_STEP_LENGTHS = np.geomspace(1, 1 / 128, 15)[:, None]
_SETTLED = 1e-4  # The improvement that is worth no further step, as a share of the gain's deviation.


@dataclass(frozen=True, eq=False)
class Rule:
    surface: Surface
    chances: Floats  # Of the surface's draws.
    certainty: float
    price: float = 0.0  # What the next unit of a free budget must return.
    is_quick: bool = False  # Whether to take one step, on the curves' concave envelopes.

    def choice(self, budget: float | None) -> Floats:
        """Each lever's spend, for a budget that the bounds allow, or for a free one."""
        levers = self.surface.levers
        total = None if budget is None else budget - levers.held_spend
        best = self._cautious(levers.least, levers.most, total)
        nearest = levers.nearest
        extra = 0.0 if total is None else total - nearest.sum()
        least = levers.least if extra < -levers.rounding else nearest
        most = levers.most if extra > levers.rounding else nearest
        if self.certainty == 0.5 or ((least <= best) & (best <= most)).all():
            return best
        plainest = nearest if abs(extra) <= levers.rounding else self._cautious(least, most, total)
        chance = self.chances @ (self.net_gains(best) > self.net_gains(plainest))
        return best if chance >= self.certainty - ROUNDING else plainest

    def net_gains(self, spend: Floats) -> Floats:
        """Over today's plan, less the price of any extra spend. From (..., levers) to (..., draws)."""
        extra = (spend - self.surface.levers.today).sum(axis=-1, keepdims=True)
        return np.asarray(self.surface.total_gains(spend) - self.price * extra)

    def merit(self, net_gains: Floats) -> float:
        """What the first step maximises."""
        mean, deviation = self._moments(net_gains)
        return float(mean - self._caution * deviation)

    @property
    def _caution(self) -> float:
        return float(ndtri(self.certainty)) / 2

    def _cautious(self, least: Floats, most: Floats, total: float | None) -> Floats:
        """The first step's plan within these ends."""
        caution = self._caution
        spend = self._linear(self.chances, least, most, total)
        if not caution or (least == most).all():
            return spend
        for _ in range(1 if self.is_quick else _MOST_STEPS):
            gains = self.net_gains(spend)
            mean, deviation = self._moments(gains)
            if not deviation:
                break
            weights = self.chances * (1 - caution * (gains - mean) / deviation)
            aim = self._linear(weights, least, most, total)
            candidates = spend + _STEP_LENGTHS * (aim - spend)
            means, deviations = self._moments(self.net_gains(candidates))
            improvements = means - mean - caution * (deviations - deviation)
            if improvements.max() <= _SETTLED * deviation:
                break
            spend = self._without_rounding(candidates[improvements.argmax()])
        return spend

    def _linear(self, weights: Floats, least: Floats, most: Floats, total: float | None) -> Floats:
        """The plan with the highest weighted sum of the draws' gains."""
        curves = self.surface.curves(weights, least, most)
        spend = best_spend(curves, self.surface.levers.groups, total, self.price, quickly=self.is_quick)
        assert spend is not None  # Only budgets that the bounds allow are asked for.
        return self._without_rounding(spend)

    def _moments(self, gains: Floats) -> tuple[Floats, Floats]:
        mean = gains @ self.chances
        return mean, np.sqrt((gains - np.expand_dims(mean, -1)) ** 2 @ self.chances)

    def _without_rounding(self, spend: Floats) -> Floats:
        levers = self.surface.levers
        return np.where(np.abs(spend - levers.today) <= levers.rounding, levers.today, spend)
