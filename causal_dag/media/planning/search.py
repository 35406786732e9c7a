"""The search for the plan that meets a goal: a budget, a marginal return or a target.

Levers' gains add up exactly where effects do. Otherwise each lever's curve is taken again, with the others at
their planned spend. If those rounds do not settle, the best of their plans is kept.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from causal_dag.core.spelling import flag
from causal_dag.core.words import number
from causal_dag.errors import OptionError
from causal_dag.media.planning.horizon import ROUNDING, Draft, Horizon
from causal_dag.media.planning.levers import Levers
from causal_dag.media.planning.options import GoalOptions
from causal_dag.media.planning.rule import Rule
from causal_dag.media.planning.surface import Surface
from causal_dag.numerics.arrays import Floats

# The search's draws, which bound its cost. The gain of the plan that it finds comes from all of them.
_MOST_DRAWS = 1000
_FEWEST_DRAWS = 200
_MOST_CELLS = 5_000_000
# A judgement: how far the levers' gains may fail to add up, as a share of their sizes.
_ADDITIVE = 0.01
_ON_TARGET = 0.001  # As a share of the gain.
_MOST_ROUNDS = 3
_BUDGETS_TRIED = 11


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
        if self.options.target is not None:
            return self._for_the_target()
        if not levers.channels:
            return levers.today
        surface = self.surface
        missed = 0.0
        rounds = []
        for _ in range(_MOST_ROUNDS):
            rule = self.rule(surface)
            spend = rule.choice(self.fixed_budget)
            if len(moves := levers.moves(spend - levers.today)) < 2 and surface is self.surface:
                return spend
            gains = self.few.gains([moves], self._weights)[0].sum(axis=-1)
            exact = float(gains.mean())
            parts = surface.gains(spend).mean(axis=1)
            if abs(exact - parts.sum() - missed) <= _ADDITIVE * np.abs(parts).sum():
                return spend
            rounds.append((rule.merit(gains - rule.price * (spend - levers.today).sum()), spend))
            surface = Surface.of(self.few, levers, self._weights, spend)
            missed = exact - surface.gains(spend).mean(axis=1).sum()
        return max(rounds, key=lambda each: each[0])[1]

    def draft(self, spend: Floats) -> Draft:
        return self.horizon.draft(self.levers.moves(spend - self.levers.today))

    def _for_the_target(self) -> Floats:
        """A plan reports the median gain of all draws, so each round makes up for what that one missed."""
        levers = self.levers
        if not levers.channels:
            if self._needed > 0:
                raise self._out_of_reach(0.0)
            return levers.today
        surface = self.surface
        missed = 0.0
        for turn in range(_MOST_ROUNDS + 1):
            spend = self._cheapest(self.rule(surface), missed)
            gains = self.horizon.gains([levers.moves(spend - levers.today)], self._weights)[0].sum(axis=-1)
            exact = float(np.median(gains))
            gap = abs(exact - np.median(surface.total_gains(spend)) - missed)
            if gap <= _ON_TARGET * np.abs(gains).mean():
                break
            if turn < _MOST_ROUNDS - 1 and gap > _ADDITIVE * np.abs(gains).mean():
                surface = Surface.of(self.few, levers, self._weights, spend)
            missed = exact - float(np.median(surface.total_gains(spend)))
        return spend

    def _cheapest(self, rule: Rule, missed: float) -> Floats:
        """``missed`` is what the levers gain together beyond the sum of their curves."""
        enough = {}

        def surplus(budget: float) -> float:
            spend = rule.choice(budget)
            beyond = float(np.median(rule.net_gains(spend)) + missed - self._needed)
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
