"""The periods and units that are planned, today's plan in them, and what another plan would change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np

from causal_dag.errors import OptionError
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.measurements import exposure_price
from causal_dag.fitting.model import FittedModel, Scenario, intervened
from causal_dag.media.options import WindowOptions
from causal_dag.media.planning.future import extended, reach
from causal_dag.media.planning.national import national_channels
from causal_dag.media.planning.options import HorizonOptions
from causal_dag.media.record import FitRecord
from causal_dag.media.rows import Window, period_label
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.scm.interventions import Schedule

# By channel, the money that it adds in each unit, of shape (units,). A cut is negative.
Moves = Mapping[str, Floats]
ROUNDING = 1e-9  # As a share of a sum of money.


@dataclass(frozen=True, eq=False)
class Draft:
    """A plan before it is judged. The columns are those of the channels that it changes, in every row."""

    spend: Mapping[str, Floats]
    exposure: Mapping[str, Floats]
    scenario: Scenario


@dataclass(frozen=True, eq=False)
class Horizon:
    """The model's table holds today's plan. It goes on after a future window for as long as spend acts."""

    model: FittedModel
    window: Window
    known: int  # The periods of the fitted table.
    national: frozenset[str]  # The channels that move in all units at once.

    @classmethod
    def of(cls, record: FitRecord, options: HorizonOptions) -> Self:
        model = record.model
        known = model.grid.shape[1]
        if options.periods is not None:
            return cls.over(record, range(known, known + options.periods), options.units)
        chosen = WindowOptions(start=options.start, end=options.end, units=options.units)
        return cls(
            model, Window.of(model.table.dataset, model.grid, chosen), known, national_channels(record)
        )

    @classmethod
    def over(cls, record: FitRecord, periods: range, units: tuple[str, ...] | None = None) -> Self:
        """The first and the last of the periods must have rows, or come after the table."""
        model = record.model
        known = model.grid.shape[1]
        if periods.stop > known:
            model = extended(record.graph, model, periods.stop - known + reach(model), record.seed)
        dataset = model.table.dataset
        start, end = (period_label(dataset, periods[k]) for k in (0, -1))
        window = Window.of(dataset, model.grid, WindowOptions(start=start, end=end, units=units))
        return cls(model, window, known, national_channels(record))

    def __post_init__(self) -> None:
        if not self.window.rows.any():
            raise OptionError(f"Those units have no rows from {self.window.start} to {self.window.end}.")

    @property
    def is_future(self) -> bool:
        return self.window.periods.stop > self.known

    @property
    def units(self) -> Integers:
        return np.unique(self.model.grid.unit[self.window.rows])

    @property
    def money(self) -> Floats:
        """What a unit of the outcome is worth in each row."""
        return self.model.table.value * self.window.of_units

    @property
    def outcome(self) -> float:
        """Its total in the window, under today's plan."""
        outcome = self.model.equations[-1].specification.outcome
        return float(only_column(self.model.table, outcome) @ self.window.rows)

    @cached_property
    def today(self) -> dict[str, Floats]:
        """By channel, its spend in each unit."""
        return {channel: self.by_unit(spend) for channel, spend in self.model.table.spend.items()}

    def by_unit(self, column: Floats) -> Floats:
        """The sums over the window."""
        return np.asarray(np.bincount(self.model.grid.unit, column * self.window.rows))

    def price(self, channel: str) -> Floats:
        """What a unit of exposure costs in each row."""
        return exposure_price(self.model.table, self.model.grid, channel)

    def _pattern(self, channel: str) -> tuple[Floats, Floats]:
        """For each row, the spend and the exposure that one more unit of money buys in its unit.

        They follow today's timing, and are even over the window where today's plan spends nothing.
        """
        if channel in self.national:
            return self._national_pattern(channel)
        unit = self.model.grid.unit
        is_idle = (self.today[channel] <= 0)[unit]
        table = self.model.table
        spend = np.where(is_idle, 1, table.spend[channel]) * self.window.rows
        exposure = np.where(is_idle, 1 / self.price(channel), only_column(table, channel)) * self.window.rows
        totals = self.by_unit(spend)
        per_money = np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)[unit]
        return spend * per_money, exposure * per_money

    def _national_pattern(self, channel: str) -> tuple[Floats, Floats]:
        """The same for money in any unit, since it buys exposure in all."""
        grid = self.model.grid
        columns = [self.model.table.spend[channel], only_column(self.model.table, channel)]
        if self.today[channel].sum() <= 0:
            columns = [grid.unit_means(each)[grid.unit] for each in columns]
        spend, exposure = (each * self.window.rows for each in columns)
        return spend / spend.sum(), exposure / spend.sum()

    @cached_property
    def _patterns(self) -> Callable[[str], tuple[Floats, Floats]]:
        """Each is made when it is asked for, since a channel that a plan has dropped has no price."""
        return cache(self._pattern)

    def shares(self, channel: str) -> Floats:
        """How the units share a channel's money: as today, or else as over the whole table."""
        today = self.today[channel].clip(min=0)
        usual = self.by_unit(
            self.model.grid.unit_means(self.model.table.spend[channel])[self.model.grid.unit]
        )
        weights = next(each for each in (today, usual.clip(min=0), self.by_unit(np.ones(1))) if each.any())
        return np.asarray(weights / weights.sum())

    def draft(self, moves: Moves) -> Draft:
        table = self.model.table
        spend = {}
        exposure = {}
        for channel, money in moves.items():
            by_row = money.sum() if channel in self.national else money[self.model.grid.unit]
            paid, bought = by_row * np.array(self._patterns(channel))
            spend[channel] = _added(table.spend[channel], paid)
            exposure[channel] = _added(only_column(table, channel), bought)
        return Draft(spend, exposure, self.scenario(exposure))

    def scenario(self, exposure: Mapping[str, Floats]) -> Scenario:
        """A plan fixes every budget, so a channel that another drives is held too. Other mediators follow."""
        model = self.model
        driven = model.table.spend.keys() & {each.specification.outcome for each in model.equations}
        cells = {channel: model.causes[channel] for channel in driven}
        for channel, column in exposure.items():
            cells[channel] = model.causes[channel].copy()
            cells[channel][model.grid.unit, model.grid.period] = column
        return Scenario([Schedule(channel, "=", 0.0, cells=each) for channel, each in cells.items()])

    def gains(self, plans: Sequence[Moves], weights: Floats) -> Floats:
        """The weighted sum of each plan's change in the outcome. Shape (plans, draws, units)."""
        return self.model.unit_totals([self.draft(each).scenario for each in plans], weights)

    def thinned(self, draws: int) -> Self:
        return replace(self, model=self.model.thinned(draws))

    def under(self, draft: Draft) -> Self:
        """With this plan as today's, and the posterior means of the mediators and the outcome under it."""
        model = self.model
        table = model.table
        values = dict(draft.exposure)
        for node in (each.specification.outcome for each in model.equations):
            if node not in table.spend:
                values[node] = value_under(model, node, only_column(table, node), draft.scenario)
        columns = {node: dict.fromkeys(table.columns[node], column) for node, column in values.items()}
        table = replace(table, columns={**table.columns, **columns}, spend={**table.spend, **draft.spend})
        return replace(self, model=replace(model, table=table))


def _added(today: Floats, change: Floats) -> Floats:
    """A cut of all leaves exactly nothing."""
    return np.where(np.abs(today + change) <= ROUNDING * np.abs(today), 0.0, today + change)


def value_under(model: FittedModel, node: str, column: Floats, scenario: Scenario) -> Floats:
    """A column in the node's units, once it has followed its causes and then the changes to it."""
    followed = model.grid.cells(column + _mean_change(model, node, scenario))
    return model.grid.rows(intervened(followed, node, scenario.interventions))


def _mean_change(model: FittedModel, node: str, scenario: Scenario) -> Floats:
    """The posterior mean of what a node's causes add to it, in each row. Nothing, if it has no equation."""
    outcomes = [each.specification.outcome for each in model.equations]
    if node not in outcomes:
        return np.zeros(len(model.grid.unit))
    so_far = replace(model, equations=model.equations[: outcomes.index(node) + 1])
    upstream = [each for each in scenario.interventions if each.node in so_far.causes]
    return np.asarray(so_far.mean_changes([Scenario(upstream)])[0])
