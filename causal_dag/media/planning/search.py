"""The search for a plan, which moves money only as far as the evidence carries.

    maximise  sum over levers of  mean(gain) - z * sd(gain),    z = the normal quantile of the certainty

A lever's gain is measured from today's spend. So a rise counts at a low estimate of what it brings, and a cut
at a high estimate of what it costs. The plan with the highest mean would move money on any difference between
estimates, however slight, and is led by their errors (the optimiser's curse; Smith and Winkler 2006). Here,
today's plan stays unless some move gains even on those terms. Standard deviations add up to at least that of
their sum, so a plan that moves has a mean gain of z of its own standard deviations or more.

Levers' gains add up exactly where effects do. Otherwise each lever's curve is taken again, with the others at
their planned spend.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri

from causal_dag.core.spelling import flag
from causal_dag.core.words import number
from causal_dag.errors import OptionError
from causal_dag.media.planning.horizon import Draft, Horizon
from causal_dag.media.planning.levers import ROUNDING, Levers
from causal_dag.media.planning.optimiser import Curve, best_spend
from causal_dag.media.planning.options import GoalOptions
from causal_dag.media.planning.surface import Surface
from causal_dag.numerics.arrays import Floats

# The search's draws, which bound its cost. The gain of the plan that it finds comes from all of them.
_MOST_DRAWS = 1000
_FEWEST_DRAWS = 200
_MOST_CELLS = 5_000_000
# A judgement: how far the levers' gains may fail to add up, as a share of their sizes.
_ADDITIVE = 0.01
_MOST_ROUNDS = 3
_BUDGETS_TRIED = 11


@dataclass(frozen=True, eq=False)
class Search:
    horizon: Horizon
    levers: Levers
    options: GoalOptions

    @property
    def fixed_budget(self) -> float | None:
        if self.options.marginal_roas is not None or self.options.target is not None:
            return None
        today = sum(each.today for each in self.levers.limits.values())
        return today if self.options.budget is None else self.options.budget.given(today)

    @property
    def caution(self) -> float:
        return float(ndtri(self.options.certainty))

    @cached_property
    def surface(self) -> Surface:
        """Around today's plan."""
        return Surface.of(self.few, self.levers, self._weights, self.levers.today)

    @cached_property
    def few(self) -> Horizon:
        cells = self.horizon.model.grid.observed.size * max(len(self.levers.channels), 1)
        return self.horizon.thinned(int(np.clip(_MOST_CELLS // cells, _FEWEST_DRAWS, _MOST_DRAWS)))

    def require_possible(self) -> None:
        if self.fixed_budget is not None:
            self.levers.require_within_reach(self.fixed_budget)

    def best(self) -> Floats:
        """Each lever's spend."""
        levers = self.levers
        self.require_possible()
        if not levers.channels:
            if self.options.target is not None and self._needed > 0:
                raise self._out_of_reach(0.0)
            return levers.today
        surface = self.surface
        missed = 0.0
        for _ in range(_MOST_ROUNDS):
            spend = self._solve(surface, missed)
            if len(moves := levers.moves(spend - levers.today)) < 2 and surface is self.surface:
                break
            exact = float(self.few.gains([moves], self._weights).sum(axis=-1).mean())
            parts = surface.gains(spend).mean(axis=1)
            if abs(exact - parts.sum() - missed) <= self._tolerance(parts):
                break
            surface = Surface.of(self.few, levers, self._weights, spend)
            missed = exact - surface.gains(spend).mean(axis=1).sum()
        return spend

    def split(self, curves: list[Curve], budget: float | None, *, quickly: bool = False) -> Floats:
        """The best spend on these curves. With no budget, it is free up to the target marginal return."""
        levers = self.levers
        total = None if budget is None else budget - levers.held_spend
        price = self.options.marginal_roas if budget is None else None
        spend = best_spend(curves, levers.groups, total, price or 0.0, quickly=quickly)
        return np.where(np.abs(spend - levers.today) <= ROUNDING * levers.most.sum(), levers.today, spend)

    def draft(self, spend: Floats) -> Draft:
        return self.horizon.draft(self.levers.moves(spend - self.levers.today))

    def _tolerance(self, parts: Floats) -> float:
        """A target is a promise of the sum itself."""
        return float(_ADDITIVE * (np.abs(parts).sum() if self.options.target is None else abs(parts.sum())))

    def _solve(self, surface: Surface, missed: float) -> Floats:
        """``missed`` is what the levers gain together beyond the sum of their curves."""
        curves = surface.cautious_curves(self.caution)
        if self.options.target is None:
            return self.split(curves, self.fixed_budget)

        def surplus(budget: float) -> float:
            return float(surface.gains(self.split(curves, budget)).mean(axis=1).sum() + missed - self._needed)

        budgets = np.linspace(*self.levers.budgets, _BUDGETS_TRIED)
        surpluses = np.array([surplus(each) for each in budgets])
        if surpluses.max() < 0:
            raise self._out_of_reach(surpluses.max() + self._needed)
        first = int(np.argmax(surpluses >= 0))
        least = budgets[0] if first == 0 else brentq(surplus, budgets[first - 1], budgets[first], rtol=1e-9)
        # The plan may jump from one S-curve to another, so take the side of the root that reaches the target.
        return self.split(curves, least if first == 0 else min(least * (1 + 1e-8), budgets[first]))

    @property
    def _weights(self) -> Floats:
        """A target counts the outcome itself, and only in the planned periods."""
        return self.horizon.money if self.options.target is None else self.horizon.window.rows.astype(float)

    @property
    def _needed(self) -> float:
        assert self.options.target is not None
        return self.options.target.given(self.horizon.outcome) - self.horizon.outcome

    def _out_of_reach(self, most_gain: float) -> OptionError:
        today = self.horizon.outcome
        return OptionError(
            f"The target of {number(today + self._needed)} is out of reach. Today's plan gives "
            f"{number(today)}, and the most within the bounds is {number(today + most_gain)}.",
            f"Widen {flag('bounds')} or {flag('max_change')}, or lower {flag('target')}.",
        )
