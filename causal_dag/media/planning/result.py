"""What ``plan`` returns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.results import Plottable
from causal_dag.media.planning.cautions import plan_notes
from causal_dag.media.planning.horizon import ROUNDING, Draft, Horizon
from causal_dag.media.planning.levers import Hold, find_levers
from causal_dag.media.planning.options import PlanOptions
from causal_dag.media.planning.search import Search
from causal_dag.media.planning.tried import national_shares
from causal_dag.media.result import Fit
from causal_dag.media.returns import PosteriorEstimate
from causal_dag.media.rows import row_index
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.interventions import ROAS_SHARES

if TYPE_CHECKING:
    import pandas as pd

_BUDGET_STEPS = 20
_MOST_MULTIPLE = 2


@dataclass(frozen=True, repr=False, eq=False)
class Plan(Plottable, HasNotes):
    """A plan of spend, and what it would gain over today's.

    Attributes
    ----------
    spend, today : mapping of str to float
        Each channel's total in the planned periods, under this plan and under today's.
    budget, extra_spend : float
        The plan's total, and how far that is above today's.
    gain, net_gain : PosteriorEstimate
        The change in the outcome, in money, with a ``value`` and an ``interval``; and that less the extra
        spend.
    chance_of_gain, chance_of_net_gain : float
        The posterior chance that each is above zero.
    keeps_today : bool
        Whether the plan is today's. Its gain, and the chance of one, are then zero.
    outcome : float
        The posterior median of its total in the planned periods, in the outcome's own units.
    marginal_roas : mapping of str to PosteriorEstimate
        What 1% more would return under the plan, for each identified channel that spends.
    held : mapping of str to str
        Why a channel could not move: ``not identified``, ``national``, ``no spend`` or ``fixed``.
    summary : DataFrame
        A row for each channel.
    start, end, level, notes
        The planned periods, the level of the intervals, and what else a reader should know.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("docs/examples/media_model.yaml")
    >>> plan = cd.plan(cd.fit(model, model.sample(104, seed=1), draws=200), periods=13)
    >>> plan.schedule().shape
    (13, 3)
    >>> list(plan.by_budget().columns[:4])
    ['gain', 'low', 'high', 'chance_of_net_gain']
    """

    presented_by = "media.plan"

    fit: Fit
    horizon: Horizon
    draft: Draft
    level: float
    search: Search | None = None  # None for a plan that the user brought.
    reading_notes: tuple[Note, ...] = ()

    @classmethod
    def found_by(cls, search: Search, fit: Fit, level: float) -> Self:
        return cls(fit, search.horizon, search.draft(search.best()), level, search)

    @classmethod
    def by_default(cls, fit: Fit) -> Self:
        options = PlanOptions()
        horizon = Horizon.of(fit, options)
        return cls.found_by(Search(horizon, find_levers(fit, horizon, options), options), fit, fit.level)

    @cached_property
    def today(self) -> dict[str, float]:
        return {channel: float(self.horizon.today[channel].sum()) for channel in self.fit.graph.channels}

    @cached_property
    def spend(self) -> dict[str, float]:
        return {channel: today + float(self._moved(channel).sum()) for channel, today in self.today.items()}

    @property
    def budget(self) -> float:
        return sum(self.spend.values())

    @property
    def extra_spend(self) -> float:
        extra = self.budget - sum(self.today.values())
        return extra if abs(extra) > 100 * ROUNDING * self.budget else 0.0

    @property
    def keeps_today(self) -> bool:
        return not self.draft.spend and not self.gain_draws.any()

    @cached_property
    def gain_draws(self) -> Floats:
        return self.horizon.model.total_changes([self.draft.scenario], self.horizon.money).ravel()

    @property
    def gain(self) -> PosteriorEstimate:
        return PosteriorEstimate.of(self.gain_draws, self.level)

    @property
    def net_gain(self) -> PosteriorEstimate:
        return PosteriorEstimate.of(self.gain_draws - self.extra_spend, self.level)

    @property
    def chance_of_gain(self) -> float:
        return float(np.mean(self.gain_draws > 0))

    @property
    def chance_of_net_gain(self) -> float:
        return float(np.mean(self.gain_draws > self.extra_spend))

    @cached_property
    def outcome(self) -> float:
        horizon = self.horizon
        changes = horizon.model.total_changes([self.draft.scenario], horizon.window.rows.astype(float))
        return horizon.outcome + float(np.median(changes))

    @cached_property
    def marginal_roas(self) -> dict[str, PosteriorEstimate]:
        planned = self._planned
        more = {
            channel: ROAS_SHARES["marginal"] * spend.clip(min=0)
            for channel, spend in planned.today.items()
            if channel in planned.model.causes and self.spend[channel] > ROUNDING * self.budget
        }
        gains = (
            planned.gains([{channel: each} for channel, each in more.items()], planned.money) if more else ()
        )
        return {
            channel: PosteriorEstimate.of(gain.sum(axis=-1) / more[channel].sum(), self.level)
            for channel, gain in zip(more, gains, strict=True)
        }

    @property
    def held(self) -> Mapping[str, Hold]:
        if self.search is None:
            return {
                name: "not identified"
                for name, each in self.fit.return_draws.items()
                if not each.is_identified
            }
        return {channel: each.hold for channel, each in self.search.levers.limits.items() if each.hold}

    @property
    def start(self) -> str:
        return self.horizon.window.start

    @property
    def end(self) -> str:
        return self.horizon.window.end

    @cached_property
    def coded_notes(self) -> tuple[Note, ...]:
        return (*plan_notes(self.fit, self.horizon, self.draft, self.search is not None), *self.reading_notes)

    @property
    def summary(self) -> "pd.DataFrame":
        """Each channel's spend today and in the plan, with its marginal return there."""
        import pandas as pd

        rows = {}
        for channel, today in self.today.items():
            marginal = self.marginal_roas.get(channel, PosteriorEstimate(math.nan, (math.nan, math.nan)))
            spend = self.spend[channel]
            rows[channel] = (
                today,
                spend,
                spend - today,
                marginal.value,
                *marginal.interval,
                self.held.get(channel),
            )
        columns = ["today", "spend", "change", "marginal", "marginal_low", "marginal_high", "held"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("channel")

    def by_unit(self) -> "pd.DataFrame":
        """Give the plan's totals in each unit.

        Returns
        -------
        DataFrame
            Indexed by unit and channel, with the spend ``today`` and the plan's ``spend``.
        """
        import pandas as pd

        dataset = self.horizon.model.table.dataset
        rows = {}
        for unit in self.horizon.units:
            for channel in self.today:
                today = self.horizon.today[channel][unit]
                name = dataset.unit_labels[unit] if dataset.unit_labels else "all"
                rows[name, channel] = (today, today + self._moved(channel)[unit])
        index = pd.MultiIndex.from_tuples(rows, names=[dataset.unit_column or "unit", "channel"])
        return pd.DataFrame(rows.values(), index, ["today", "spend"])

    def schedule(self) -> "pd.DataFrame":
        """Give the plan row by row, as a table that ``scenario=`` takes back.

        Returns
        -------
        DataFrame
            Indexed by any unit and by period. It has each channel's spend, under the fitted table's header.
            A national channel's total stands in every unit's row.
        """
        import pandas as pd

        graph = self.fit.graph
        table = self.horizon.model.table
        columns = {}
        for channel in graph.channels:
            header = graph.details(channel).spend or graph.headers[channel]
            spend = self.draft.spend.get(channel, table.spend[channel])
            columns[header] = spend / national_shares(self.fit, self.horizon, channel)
        return pd.DataFrame(columns, row_index(table.dataset))[self.horizon.window.rows]

    def by_budget(self) -> "pd.DataFrame":
        """Give the best split of each budget that the bounds allow, in about 20 steps, up to twice this one.

        Returns
        -------
        DataFrame
            Indexed by budget, with this plan's among them. It has the ``gain`` over today's plan, from
            ``low`` to ``high``, the ``chance_of_net_gain``, and then each channel's spend. For a plan that
            was only tried, that plan is the one row.
        """
        import pandas as pd

        rows = {}
        for plan in self.alternatives:
            rows[plan.budget] = (
                plan.gain.value,
                *plan.gain.interval,
                plan.chance_of_net_gain,
                *plan.spend.values(),
            )
        columns = ["gain", "low", "high", "chance_of_net_gain", *self.spend]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("budget")

    @cached_property
    def alternatives(self) -> list["Plan"]:
        """This plan among those for other budgets, from the least. Theirs use only the search's draws."""
        search = self.search
        if search is None or not search.levers.channels:
            return [self]
        least, most = search.levers.budgets
        most = min(most, _MOST_MULTIPLE * max(self.budget, sum(self.today.values())))
        step = (most - least) / _BUDGET_STEPS
        budgets = [
            each for each in np.linspace(least, most, _BUDGET_STEPS + 1) if abs(each - self.budget) > step / 2
        ]
        rule = search.rule(search.surface)
        drafts = (search.draft(rule.choice(each)) for each in budgets if step > ROUNDING * most)
        others = [Plan(self.fit, search.few, each, self.level, search) for each in drafts]
        return sorted([self, *others], key=lambda each: each.budget)

    @cached_property
    def _planned(self) -> Horizon:
        return self.horizon.under(self.draft)

    def _moved(self, channel: str) -> Floats:
        """By unit. A channel that another drives may also cost more after the planned periods."""
        today = self.horizon.model.table.spend[channel]
        return np.asarray(
            np.bincount(self.horizon.model.grid.unit, self.draft.spend.get(channel, today) - today)
        )
