"""The search for a plan, which moves money only as far as the evidence carries.

The plan with the highest expected gain moves money on any difference between estimates, however slight, and
so is led by their errors (the optimiser's curse; Smith and Winkler 2006). With z as the normal quantile of
the certainty, the plan here is found in two steps:

    1. maximise the sum over levers of  mean(gain) - z / 2 * sd(gain)
    2. take that plan if it beats the plainest one with a chance of the certainty or more

A lever's gain is measured from today's spend. So a rise counts at a low estimate of what it brings, and a cut
at a high estimate of what it costs. The plainest plan is today's or, for another budget, the best one that
only adds or only cuts. The steps are a soft and a hard threshold on the evidence. The first alone would hold
back even a clear move, and the second alone would let noisy moves ride along with it.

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
class Rule:
    """The two steps, on a surface whose draws have these ``chances``."""

    surface: Surface
    chances: Floats
    certainty: float
    price: float = 0.0  # What the next unit of a free budget must return.
    is_quick: bool = False  # As for `best_spend`.

    def choice(self, budget: float | None) -> Floats:
        """Each lever's spend, for a budget that the bounds allow, or for a free one."""
        levers = self.surface.levers
        total = None if budget is None else budget - levers.held_spend
        best = self._best(self._curves, total)
        assert best is not None
        nearest = levers.today.clip(levers.least, levers.most)
        least = nearest if total is None or total >= nearest.sum() else levers.least
        most = nearest if total is None or total < nearest.sum() else levers.most
        if ((least <= best) & (best <= most)).all():
            return best
        one_way = [curve.within(*ends) for curve, *ends in zip(self._curves, least, most, strict=True)]
        plainest = self._best(one_way, total)
        if plainest is None or self.certainty == 0.5:
            return best
        chance = self.chances @ (self.net_gains(best) > self.net_gains(plainest))
        return best if chance >= self.certainty else plainest

    def net_gains(self, spend: Floats) -> Floats:
        """In each draw, over today's plan, and less the price of the extra spend."""
        extra = (spend - self.surface.levers.today).sum()
        return np.asarray(self.surface.gains(spend).sum(axis=0) - self.price * extra)

    @cached_property
    def _curves(self) -> list[Curve]:
        return self.surface.cautious_curves(float(ndtri(self.certainty)) / 2, self.chances)

    def _best(self, curves: list[Curve], total: float | None) -> Floats | None:
        levers = self.surface.levers
        spend = best_spend(curves, levers.groups, total, self.price, quickly=self.is_quick)
        if spend is None:
            return None
        return np.where(np.abs(spend - levers.today) <= ROUNDING * levers.most.sum(), levers.today, spend)


@dataclass(frozen=True, eq=False)
class Search:
    horizon: Horizon
    levers: Levers
    options: GoalOptions

    def __post_init__(self) -> None:
        if self.fixed_budget is not None:
            self.levers.require_within_reach(self.fixed_budget)

    @property
    def fixed_budget(self) -> float | None:
        if self.options.marginal_roas is not None or self.options.target is not None:
            return None
        today = sum(each.today for each in self.levers.limits.values())
        return today if self.options.budget is None else self.options.budget.given(today)

    @cached_property
    def few(self) -> Horizon:
        """The horizon, with the search's draws."""
        cells = self.horizon.model.grid.observed.size * max(len(self.levers.channels), 1)
        return self.horizon.thinned(int(np.clip(_MOST_CELLS // cells, _FEWEST_DRAWS, _MOST_DRAWS)))

    @cached_property
    def surface(self) -> Surface:
        """Around today's plan."""
        return Surface.of(self.few, self.levers, self._weights, self.levers.today)

    def rule(self, surface: Surface) -> Rule:
        draws = surface.at_knots.shape[-1]
        price = self.options.marginal_roas or 0.0
        return Rule(surface, np.full(draws, 1 / draws), self.options.certainty, price)

    def best(self) -> Floats:
        """Each lever's spend."""
        levers = self.levers
        if not levers.channels:
            if self.options.target is not None and self._needed > 0:
                raise self._out_of_reach(0.0)
            return levers.today
        surface = self.surface
        missed = 0.0
        for _ in range(_MOST_ROUNDS):
            spend = self._solve(self.rule(surface), missed)
            if len(moves := levers.moves(spend - levers.today)) < 2 and surface is self.surface:
                break
            exact = float(self.few.gains([moves], self._weights).sum(axis=-1).mean())
            parts = surface.gains(spend).mean(axis=1)
            # A target is a promise of the sum itself.
            size = np.abs(parts).sum() if self.options.target is None else abs(parts.sum())
            if abs(exact - parts.sum() - missed) <= _ADDITIVE * size:
                break
            surface = Surface.of(self.few, levers, self._weights, spend)
            missed = exact - surface.gains(spend).mean(axis=1).sum()
        return spend

    def draft(self, spend: Floats) -> Draft:
        return self.horizon.draft(self.levers.moves(spend - self.levers.today))

    def _solve(self, rule: Rule, missed: float) -> Floats:
        """``missed`` is what the levers gain together beyond the sum of their curves."""
        if self.options.target is None:
            return rule.choice(self.fixed_budget)
        enough = {}

        def surplus(budget: float) -> float:
            spend = rule.choice(budget)
            beyond = float(rule.net_gains(spend).mean() + missed - self._needed)
            if beyond >= 0:
                enough[budget] = spend
            return beyond

        budgets = np.linspace(*self.levers.budgets, _BUDGETS_TRIED)
        surpluses = np.array([surplus(each) for each in budgets])
        if not enough:
            raise self._out_of_reach(surpluses.max() + self._needed)
        if first := int(np.argmax(surpluses >= 0)):
            # The plan may jump at the root, so the answer is the least budget seen to be enough.
            brentq(surplus, budgets[first - 1], budgets[first], rtol=ROUNDING)
        return enough[min(enough)]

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
            f"{number(today)}, and the best one within the bounds gives {number(today + most_gain)}.",
            f"Widen {flag('bounds')} or {flag('max_change')}, or lower {flag('target')}.",
        )
