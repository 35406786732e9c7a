"""Media-mix worlds of our own, with unlike channels, and how well `fit` recovers their returns.

    python benchmarks/mmm_worlds.py [WORLD | tuning | held_out ...] [--tables N] [--draws N]

The worlds are plain NumPy and share no code with the package. Choose priors on TUNING alone, and run HELD_OUT
to see whether the choice carries over. A seed draws the table, and also moves each return and curve a little.

The truth is a brute-force counterfactual with the noise held fixed. Average ROAS is the sales lost over the
table's rows if the channel spends nothing in them, over its spend; marginal ROAS is the same for 1% more.
Spend before the first row stays as it was. Mediators follow, and budgets do not react to the changed sales.

A channel's scale is its true return, or a quarter of the table's spend-weighted return if that is larger.
Marginal returns are scaled by marginal returns. The overall figures are means over worlds.

    error      |estimate - truth| / scale
    coverage   how often the 95% interval holds the truth
    width      the interval's median width / scale
    score      the interval score (Gneiting and Raftery 2007) / scale: its width, plus 40 times any miss
"""

import argparse
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

import causal_dag as cd

Curve = Callable[[np.ndarray], np.ndarray]
Pattern = Callable[[np.random.Generator, tuple[int, int], float], np.ndarray]

DAYS = {"day": 1.0, "week": 7.0, "month": 30.44}
FREQUENCIES = {"day": "D", "week": "7D", "month": "MS"}
FIRST_DATE = "2019-04-01"  # A Monday and a month's first day, so it starts a period of each length.
WEEKLY_SALES = 1e6
ORGANIC_QUERIES = 0.2  # Queries are counted by the sales that they bring, as a fraction of the usual sales.
BUSY_DAYS = np.array([0.9, 0.88, 0.92, 0.97, 1.1, 1.25, 0.98])


def ar1(rng: np.random.Generator, shape: tuple[int, int], persistence: float, df: float = 0) -> np.ndarray:
    """A stationary series down each column. Its variance is 1, or more with Student's t shocks."""
    series = rng.standard_t(df, shape) if df else rng.standard_normal(shape)
    for t in range(1, len(series)):
        series[t] = persistence * series[t - 1] + np.sqrt(1 - persistence**2) * series[t]
    return series


# Spend patterns: an array of periods by geos, given the weeks in one period.


def always_on(variation: float) -> Pattern:
    def draw(rng, shape, weeks):
        return np.exp(variation * (0.8 * ar1(rng, shape, 0.8**weeks) + 0.6 * rng.standard_normal(shape)))

    return draw


def flighted(on: float, off: float, floor: float = 0.0) -> Pattern:
    """Campaigns of about `on` weeks, each with its own weight, about `off` weeks apart."""

    def draw(rng, shape, weeks):
        spend = np.full(shape, floor)
        for column in spend.T:
            start = rng.integers(1 + round(off / weeks))
            while start < len(column):
                end = start + max(1, round(rng.gamma(6, on / 6) / weeks))
                column[start:end] += rng.lognormal(0, 0.4)
                start = end + max(1, round(rng.gamma(3, off / 3) / weeks))
        return spend * rng.lognormal(0, 0.15, shape)

    return draw


def quarterly(variation: float) -> Pattern:
    """A budget that is set once a quarter and paced evenly, so it looks like a break in the baseline."""

    def draw(rng, shape, weeks):
        quarter = (np.arange(shape[0]) * weeks // 13).astype(int)
        budgets = rng.lognormal(0, variation, (quarter[-1] + 1, shape[1]))
        return budgets[quarter] * rng.lognormal(0, 0.1, shape)

    return draw


def launched(fraction: float) -> Pattern:
    """A new channel, which is on for only the last fraction of the simulated periods."""

    def draw(rng, shape, weeks):
        age = np.arange(shape[0])[:, None] - (1 - fraction) * shape[0]
        return np.clip(age * weeks / 10, 0, 1) * always_on(0.35)(rng, shape, weeks)

    return draw


# Carry-over: the weight of each lag, in weeks.


def geometric(decay: float) -> Curve:
    return lambda lag: decay**lag


def weibull(shape: float, scale: float) -> Curve:
    """The survival function. A shape under 1 gives a quick drop and then a long tail."""
    return lambda lag: np.exp(-((lag / scale) ** shape))


def delayed(peak: float, decay: float) -> Curve:
    """The late-peaking weights of Jin et al. (2017)."""
    return lambda lag: decay ** ((lag - peak) ** 2)


# Saturation: the response to spend, where 1 is the spend of a typical period that has any.


def hill(half: float, slope: float = 1.0) -> Curve:
    return lambda spend: spend**slope / (spend**slope + half**slope)


def exponential(scale: float) -> Curve:
    return lambda spend: -np.expm1(-spend / scale)


def power(exponent: float) -> Curve:
    return lambda spend: spend**exponent


def logarithmic(scale: float) -> Curve:
    return lambda spend: np.log1p(spend / scale)


@dataclass(frozen=True)
class Channel:
    name: str
    budget: float  # Relative to the world's other channels.
    roas: float  # Roughly: the truth comes from the counterfactual.
    pattern: Pattern
    carry_over: Curve
    saturation: Curve
    saturates_first: bool = False  # Each period's spend saturates, and its effect is then spread out.
    national: bool = False  # Every geo gets the same rating points, and pays by its population.
    follows_sales: float = 0.0  # The elasticity of its spend to last period's sales.
    follows_queries: bool = False  # It buys clicks on the brand's queries.
    through_queries: float = 0.0  # The part of its effect that passes through brand queries.


@dataclass(frozen=True)
class World:
    media_share: float
    channels: tuple[Channel, ...]
    periods: int = 156
    period: str = "week"
    geos: int = 1
    has_population: bool = True
    has_history: bool = True  # Spend began before the first row.
    multiplicative: bool = False
    noise: float = 0.03  # This and the baseline's parts below are fractions of sales.
    persistence: float = 0.3
    tail_df: float = 0
    season: float = 0.1
    growth: float = 0.04  # A year.
    drift: float = 0.015  # Slow changes of demand that nothing measures.
    trend_break: float = 0.0
    holiday_spike: float = 0.0

    @property
    def has_funnel(self) -> bool:
        return any(channel.through_queries for channel in self.channels)


class Sample(NamedTuple):
    graph: cd.Graph
    table: pd.DataFrame
    average: dict[str, float]
    marginal: dict[str, float]


# fmt: off
TUNING = {
    "packaged_goods": World(0.12, noise=0.02, channels=(
        Channel("tv", 50, 0.7, flighted(5, 7), geometric(0.7), hill(0.8, 1.5)),
        Channel("video", 20, 1.6, flighted(7, 5), geometric(0.45), exponential(1.2)),
        Channel("social", 12, 1.1, always_on(0.4), geometric(0.25), power(0.6)),
        Channel("retail_media", 8, 4.5, always_on(0.45), geometric(0.05), hill(1.5)),
        Channel("print", 5, 0.5, flighted(2, 9), delayed(1, 0.6), power(0.9)),
    )),
    "multiplicative": World(0.35, multiplicative=True, season=0.3, growth=0.18, noise=0.04, channels=(
        Channel("tv", 35, 1.5, flighted(4, 8), weibull(0.8, 2.5), logarithmic(0.5)),
        Channel("search", 30, 4.0, always_on(0.35), geometric(0.1), logarithmic(0.6)),
        Channel("social", 25, 0.7, always_on(0.5), geometric(0.4), hill(0.7)),
        Channel("podcasts", 6, 2.5, flighted(6, 10), delayed(2, 0.75), exponential(3)),
    )),
    "dead_channel": World(0.2, periods=130, has_history=False, tail_df=3, noise=0.02, channels=(
        Channel("display", 30, 0.0, always_on(0.45), geometric(0.3), hill(1)),
        Channel("tv", 40, 1.2, flighted(4, 6), geometric(0.6), exponential(0.8)),
        Channel("search", 22, 3.0, always_on(0.3), geometric(0.15), hill(0.6)),
        Channel("email", 3, 8.0, flighted(1, 3), weibull(1.5, 0.8), power(0.5), saturates_first=True),
    )),
    "holiday_retailer": World(0.18, periods=208, holiday_spike=0.9, season=0.15, channels=(
        Channel("circulars", 25, 1.0, flighted(2, 2), weibull(2, 1.2), hill(2)),
        Channel("tv", 30, 1.8, flighted(5, 9), delayed(1.5, 0.7), hill(0.7, 2.2)),
        Channel("search", 20, 5.5, always_on(0.3), geometric(0.1), power(0.7)),
        Channel("social", 12, 2.5, always_on(0.5), geometric(0.35), exponential(1)),
        Channel("radio", 8, 0.7, flighted(3, 8), geometric(0.5), logarithmic(1)),
        Channel("display", 5, 0.6, quarterly(0.5), geometric(0.2), hill(0.5)),
    )),
    "budget_follows_sales": World(0.45, periods=104, noise=0.04, persistence=0.6, trend_break=0.15, channels=(
        Channel("social", 55, 2.2, always_on(0.3), geometric(0.3), power(0.75), follows_sales=1.5),
        Channel("search", 20, 4.5, always_on(0.25), geometric(0.05), exponential(0.9), follows_sales=1.0),
        Channel("streaming", 25, 0.7, flighted(6, 6), weibull(0.7, 2), hill(1.5)),
    )),
    "brand_funnel": World(0.25, channels=(
        Channel("tv", 45, 2.4, flighted(4, 7), geometric(0.65), hill(1), through_queries=0.6),
        Channel("video", 20, 1.0, flighted(8, 4), weibull(1.5, 2), power(0.6), through_queries=0.3),
        Channel("search", 25, 0.6, always_on(0.25), geometric(0.05), hill(1.2), follows_queries=True),
        Channel("affiliates", 8, 4.0, always_on(0.5), geometric(0.1), exponential(6)),
    )),
    "unequal_geos": World(0.2, periods=104, geos=12, noise=0.025, channels=(
        Channel("tv", 45, 1.3, flighted(4, 7), geometric(0.7), hill(0.9, 1.8), national=True),
        Channel("search", 25, 4.0, always_on(0.35), geometric(0.1), logarithmic(0.5)),
        Channel("radio", 12, 0.6, flighted(3, 8), weibull(1.2, 1.5), exponential(1.5)),
        Channel("social", 18, 2.0, always_on(0.5), delayed(1, 0.5), power(0.8)),
    )),
    "monthly_pair": World(0.3, periods=60, period="month", noise=0.02, channels=(
        Channel("tv", 70, 0.9, flighted(10, 9), geometric(0.82), exponential(1.2)),
        Channel("digital", 30, 4.5, always_on(0.4), geometric(0.3), power(0.65)),
    )),
}

HELD_OUT = {
    "eight_channels": World(0.3, periods=182, holiday_spike=0.3, noise=0.025, channels=(
        Channel("tv", 32, 1.4, flighted(6, 6, floor=0.1), weibull(0.7, 3), hill(1.2)),
        Channel("search", 24, 3.5, always_on(0.3), geometric(0.1), exponential(1.1)),
        Channel("social", 15, 2.0, always_on(0.45), geometric(0.35), hill(0.9, 2)),
        Channel("video", 10, 0.9, quarterly(0.6), geometric(0.5), power(0.5)),
        Channel("outdoor", 8, 0.5, flighted(4, 14), delayed(2, 0.8), logarithmic(0.7)),
        Channel("mail", 6, 3.0, flighted(1, 6), delayed(2, 0.55), power(0.95)),
        Channel("influencers", 3, 5.0, launched(0.35), weibull(0.8, 1), hill(2)),
        Channel("radio", 2, 1.0, flighted(3, 10), geometric(0.4), exponential(2)),
    )),
    "faint_media": World(0.05, noise=0.012, drift=0.008, season=0.06, growth=-0.02, channels=(
        Channel("tv", 60, 0.4, flighted(4, 9), geometric(0.75), exponential(1)),
        Channel("sponsorship", 15, 0.3, quarterly(0.5), weibull(1, 4), power(0.5)),
        Channel("search", 25, 2.4, always_on(0.5), geometric(0.15), hill(2.5)),
    )),
    "harmful_channel": World(0.22, has_history=False, trend_break=-0.2, channels=(
        Channel("pop_ups", 12, -1.2, flighted(5, 5), geometric(0.4), exponential(2)),
        Channel("tv", 40, 1.1, flighted(5, 8), delayed(3, 0.8), hill(0.8, 1.3)),
        Channel("search", 25, 5.0, always_on(0.35), geometric(0.05), logarithmic(0.8)),
        Channel("social", 18, 2.2, always_on(0.5), weibull(2, 2), hill(1, 3)),
        Channel("display", 10, 0.0, always_on(0.6), geometric(0.2), hill(1)),
    )),
    "growing_startup": World(
        0.4, periods=117, multiplicative=True, growth=0.4, noise=0.04, tail_df=4, drift=0.03, channels=(
            Channel("social", 60, 1.3, always_on(0.4), geometric(0.3), power(0.7), follows_sales=0.8),
            Channel("search", 15, 4.0, always_on(0.35), geometric(0.1), hill(0.8)),
            Channel("tv", 25, 0.6, flighted(4, 12), weibull(0.9, 3), exponential(2.5)),
        ),
    ),
    "daily_shop": World(0.3, periods=546, period="day", noise=0.06, holiday_spike=0.6, tail_df=5, channels=(
        Channel("search", 35, 3.5, always_on(0.35), geometric(0.002), hill(1.3)),
        Channel("social", 35, 1.4, always_on(0.45), geometric(0.15), exponential(1.2)),
        Channel("tv", 27, 0.8, flighted(3, 6), weibull(0.7, 1), power(0.8), saturates_first=True),
        Channel("email", 3, 7.0, flighted(0.15, 0.8), geometric(0.01), logarithmic(0.5)),
    )),
    "considered_purchase": World(0.28, periods=208, noise=0.04, persistence=0.6, channels=(
        Channel("tv", 45, 3.0, flighted(6, 10), delayed(4, 0.9), hill(0.7, 2), through_queries=0.4),
        Channel("outdoor", 15, 0.6, flighted(8, 12), geometric(0.85), power(0.6), through_queries=0.8),
        Channel("search", 25, 1.5, always_on(0.4), weibull(0.6, 1), exponential(0.7)),
        Channel("mail", 10, 5.0, flighted(1, 7), delayed(2, 0.7), exponential(8)),
    )),
    "regional_chain": World(
        0.15, periods=130, geos=8, has_population=False, multiplicative=True, holiday_spike=0.4, channels=(
            Channel("tv", 40, 2.5, flighted(5, 8), weibull(1.3, 3), logarithmic(0.6), national=True),
            Channel("leaflets", 30, 0.5, flighted(2, 4), geometric(0.3), hill(1), saturates_first=True),
            Channel("search", 15, 4.0, always_on(0.4), geometric(0.1), exponential(1.5)),
            Channel("outdoor", 10, 1.2, flighted(6, 14), geometric(0.6), power(0.9)),
            Channel("social", 5, 2.0, launched(0.45), geometric(0.35), hill(0.8, 1.5)),
        ),
    ),
    "monthly_insurer": World(0.2, periods=48, period="month", noise=0.015, season=0.07, channels=(
        Channel("tv", 50, 1.5, flighted(9, 9, floor=0.15), weibull(0.9, 5), hill(1.1)),
        Channel("mail", 30, 0.6, always_on(0.5), delayed(3, 0.9), power(0.9)),
        Channel("search", 20, 4.0, always_on(0.35), geometric(0.2), logarithmic(0.7)),
    )),
}
# fmt: on

WORLDS = TUNING | HELD_OUT
HALVES = {"tuning": TUNING, "held_out": HELD_OUT}


def holiday_demand(dates: pd.DatetimeIndex, period: str) -> np.ndarray:
    """Each period's mean extra demand, built day by day so that it drifts across week numbers."""
    days = pd.date_range(dates[0], dates[-1] + pd.tseries.frequencies.to_offset(FREQUENCIES[period]))[:-1]
    demand = np.zeros(len(days))
    for year in days.year.unique():
        thanksgiving = pd.date_range(f"{year}-11-01", periods=4, freq="W-THU")[-1]
        since = (days - thanksgiving).days.to_numpy()
        demand += 3.5 * (since == 1) + 1.2 * np.isin(since, (2, 3)) + 2.0 * (since == 4)
        until = (pd.Timestamp(year, 12, 25) - days).days.to_numpy()
        demand += np.where((until > 0) & (until <= 14), 1 - until / 20, 0) - 0.7 * (until == 0)
    row = dates.searchsorted(days, side="right") - 1
    return (np.bincount(row, demand) / np.bincount(row))[:, None]


class Market:
    """One draw of a world. Arrays are periods by geos, per head, and begin a year before the table."""

    def __init__(self, world: World, rng: np.random.Generator) -> None:
        self.world = world
        self.rng = rng
        self.weeks = DAYS[world.period] / 7
        history = round(52 / self.weeks)
        self.rows = slice(history, None)
        self.shape = (history + world.periods, world.geos)
        self.dates = pd.date_range(FIRST_DATE, periods=self.shape[0], freq=FREQUENCIES[world.period])
        sizes = np.geomspace(1, 0.015, world.geos) * rng.lognormal(0, 0.2, world.geos)
        self.population = sizes / sizes.sum()
        self.draw_baseline()
        self.draw_media()
        if any(channel.follows_sales for channel in world.channels):
            self.let_budgets_follow_sales()

    def total(self, per_head: np.ndarray) -> float:
        return float((per_head[self.rows] @ self.population).sum())

    def by_geo(self, spread: float) -> np.ndarray:
        return self.rng.lognormal(0, spread * (self.world.geos > 1), self.world.geos)

    def draw_baseline(self) -> None:
        world = self.world
        rng = self.rng
        shared = (self.shape[0], 1)
        years = (np.arange(self.shape[0]) - self.rows.start)[:, None] * self.weeks / 52.18
        phases = rng.uniform(0, 2 * np.pi, 3)
        self.season = sum(np.cos(2 * np.pi * k * years + phases[k - 1]) / k**1.5 for k in (1, 2, 3))
        self.trend = np.exp(world.growth * (years - years[-1] / 2))
        self.holidays = holiday_demand(self.dates, world.period) * (world.holiday_spike > 0)
        self.promotion = 1.0 * (flighted(1.5, 9)(rng, self.shape, self.weeks) > 0)
        self.price = 20 * np.exp(0.04 * ar1(rng, self.shape, 0.9**self.weeks))
        since_break = years - rng.uniform(0.3, 0.7) * years[-1]
        parts = [
            self.trend - 1,
            world.season * self.season * self.by_geo(0.2),
            world.holiday_spike * self.holidays * self.by_geo(0.15),
            world.trend_break * (since_break > 0) * (1 - 0.4 * since_break),
            world.drift * ar1(rng, shared, 0.97**self.weeks),
            0.08 * self.promotion * self.by_geo(0.2),
            (self.price / 20) ** -1.2 - 1,
        ]
        if world.period == "day":
            parts.append(BUSY_DAYS[self.dates.day_of_week, None] - 1)
        self.level = self.by_geo(0.25)
        if world.multiplicative:
            baseline = (1 - world.media_share) * np.prod(np.broadcast_arrays(*[1 + p for p in parts]), axis=0)
        else:
            baseline = (1 - world.media_share) * (1 + sum(parts))
        self.baseline = self.level * baseline
        # Small geos are noisier for their size, and part of each shock reaches every geo.
        local = ar1(rng, self.shape, world.persistence, world.tail_df) * self.population**-0.2
        common = 0.5 * ar1(rng, shared, world.persistence) * (world.geos > 1)
        self.noise = world.noise * (local + common)
        self.organic_queries = ORGANIC_QUERIES * (1 + 0.1 * self.season + 0.06 * ar1(rng, self.shape, 0.4))

    def draw_media(self) -> None:
        world = self.world
        rng = self.rng
        returns = {each.name: each.roas * rng.lognormal(0, 0.15) for each in world.channels}
        earned = sum(each.budget * max(returns[each.name], 0) for each in world.channels)
        self.plans = {}
        self.responses = {}
        for channel in world.channels:
            cost = world.media_share * world.periods * channel.budget / earned
            plan = self.draw_plan(channel)
            self.plans[channel.name] = plan * cost / self.total(plan)
            self.responses[channel.name] = self.draw_response(channel, cost * returns[channel.name])

    def draw_plan(self, channel: Channel) -> np.ndarray:
        """Planners spend more in the high season, as the business grows, and on promotions and holidays."""
        rng = self.rng
        plan = channel.pattern(rng, (self.shape[0], 1), self.weeks)
        if self.world.geos > 1 and not channel.national:
            plan = (0.4 * plan + 0.6 * channel.pattern(rng, self.shape, self.weeks)) * self.by_geo(0.35)
        if not channel.national:
            plan = plan * (1 + rng.uniform(0, 0.4) * self.promotion)
        plan = plan * np.exp(rng.uniform(0, 0.3) * self.season) * self.trend ** rng.uniform(0.3, 1.3)
        plan = plan * (1 + rng.uniform(0.2, 1) * np.clip(self.holidays, 0, 1))
        plan[: self.rows.start] *= self.world.has_history
        return np.broadcast_to(plan, self.shape).copy()

    def draw_response(self, channel: Channel, effect: float) -> Curve:
        """The channel's part of sales as a function of its spend, scaled to give `effect` under the plan."""
        plan = self.plans[channel.name]
        typical = plan[plan > 0].mean() * self.rng.lognormal(0, 0.2)
        lags = np.arange(round(39 / self.weeks))
        weights = channel.carry_over(lags * self.weeks * self.rng.lognormal(0, 0.15))
        weights = weights / weights.sum()
        strength = self.level * self.by_geo(0.25)

        def carry(series):
            return np.column_stack([np.convolve(column, weights)[: len(column)] for column in series.T])

        def unscaled(spend):
            if channel.saturates_first:
                return strength * carry(channel.saturation(spend / typical))
            return strength * channel.saturation(carry(spend / typical))

        coefficient = effect / self.total(unscaled(plan))
        return lambda spend: coefficient * unscaled(spend)

    def let_budgets_follow_sales(self) -> None:
        """Each pass settles one more period, since spend depends only on earlier sales."""
        intended = dict(self.plans)
        expected = self.level * self.trend
        for _ in range(self.shape[0]):
            surprise = np.ones(self.shape)
            surprise[1:] = np.clip(self.run()["sales"] / expected, 0.5, 1.5)[:-1]
            for channel in self.world.channels:
                self.plans[channel.name] = intended[channel.name] * surprise**channel.follows_sales

    def run(self, changed: str | None = None, multiple: float = 1.0) -> dict[str, np.ndarray]:
        """Spend, queries and sales, with one channel's spend multiplied over the table's rows."""
        world = self.world
        columns = {}
        queries = self.organic_queries
        media = np.zeros(self.shape)
        for channel in sorted(world.channels, key=lambda each: each.follows_queries):
            spend = self.plans[channel.name].copy()
            if channel.follows_queries:
                spend *= queries / ORGANIC_QUERIES
            if channel.name == changed:
                spend[self.rows] *= multiple
            effect = self.responses[channel.name](spend)
            queries = queries + channel.through_queries * effect
            media += (1 - channel.through_queries) * effect
            columns[channel.name] = spend
        if world.has_funnel:
            columns["brand_queries"] = queries
            media += queries - ORGANIC_QUERIES
        if world.multiplicative:
            # At their usual level, the channels together still make `media_share` of sales.
            gain = -np.log1p(-world.media_share) / world.media_share
            columns["sales"] = self.baseline * np.exp(gain * media / self.level + self.noise)
        else:
            columns["sales"] = self.baseline + media + self.level * self.noise
        return columns

    def roas(self, multiple: float) -> dict[str, float]:
        actual = self.run()
        return {
            name: self.total(self.run(name, multiple)["sales"] - actual["sales"])
            / ((multiple - 1) * self.total(actual[name]))
            for name in self.plans
        }

    def table(self) -> pd.DataFrame:
        world = self.world
        actual = self.run()
        money = WEEKLY_SALES * self.weeks * self.population
        columns = {name: per_head * money for name, per_head in actual.items()}
        columns["price"] = self.price
        columns["promotion"] = self.promotion
        for channel in world.channels:
            if channel.national:
                columns[f"{channel.name}_points"] = 100 * actual[channel.name] / actual[channel.name].mean()
        if world.geos > 1:
            columns["geo"] = np.array([f"geo_{k:02}" for k in range(world.geos)])
            if world.has_population:
                columns["population"] = np.round(3e7 * self.population)
        flat = {name: np.broadcast_to(each, self.shape)[self.rows].ravel() for name, each in columns.items()}
        return pd.DataFrame({world.period: self.dates[self.rows].repeat(world.geos), **flat})


def graph_of(world: World) -> cd.Graph:
    """The true graph, as a modeller would draw it. It declares no curve and no prior."""
    nodes = {"season": {"calendar": "yearly"}, "trend": {"calendar": "trend"}}
    if world.holiday_spike:
        nodes["holidays"] = {"calendar": "holidays", "country": "US"}
    names = [channel.name for channel in world.channels]
    edges = [f"{', '.join(nodes)} -> {', '.join(names)}, sales", "price, promotion -> sales"]
    if world.period == "day":
        nodes["weekday"] = {"calendar": "weekly"}
        edges.append("weekday -> sales")
    if world.has_funnel:
        edges.append("season -> brand_queries -> sales")
    for channel in world.channels:
        edges.append(f"{channel.name} -> sales")
        if channel.national:
            nodes[channel.name] = {"column": f"{channel.name}_points", "spend": f"{channel.name}_cost"}
        else:
            edges.append(f"promotion -> {channel.name}")
        if channel.follows_sales:
            edges.append(f"sales[t-1] -> {channel.name}")
        if channel.follows_queries:
            edges.append(f"brand_queries -> {channel.name}")
        if channel.through_queries:
            edges.append(f"{channel.name} -> brand_queries")
    panel = {}
    if world.geos > 1:
        panel["unit"] = "geo"
        if world.has_population:
            panel["size"] = "population"
    return cd.Graph(edges, nodes=nodes, channels=names, outcome="sales", time=world.period, **panel)


def sample(name: str, seed: int) -> Sample:
    """A world's graph, one table, and each channel's true average and marginal ROAS over that table."""
    world = WORLDS[name]
    market = Market(world, np.random.default_rng([zlib.crc32(name.encode()), seed]))
    costs = {channel.name: f"{channel.name}_cost" for channel in world.channels if channel.national}
    return Sample(graph_of(world), market.table().rename(columns=costs), market.roas(0.0), market.roas(1.01))


def score_table(name: str, seed: int, **options: int) -> Iterator[dict[str, object]]:
    """A row for each channel and kind of return."""
    drawn = sample(name, seed)
    started = time.process_time()
    fitted = cd.fit(drawn.graph, drawn.table, seed=seed, **options)
    seconds = time.process_time() - started
    spend = [drawn.table[each if each in drawn.table else f"{each}_cost"].sum() for each in drawn.average]
    for kind, truths in (("average", drawn.average), ("marginal", drawn.marginal)):
        least_scale = np.average(np.abs(list(truths.values())), weights=spend) / 4
        for channel, truth in truths.items():
            returns = fitted.roas[channel]
            estimate = getattr(returns, kind)
            low, high = estimate.interval
            scale = max(abs(truth), least_scale)
            miss = max(low - truth, 0) + max(truth - high, 0)
            yield {
                "kind": kind,
                "world": name,
                "seed": seed,
                "channel": channel,
                "truth": truth,
                "value": estimate.value,
                "low": low,
                "high": high,
                "error": abs(estimate.value - truth) / scale,
                "coverage": low <= truth <= high,
                "width": (high - low) / scale,
                "score": (high - low + 40 * miss) / scale,
                "r_hat": returns.r_hat,
                "effective_draws": returns.effective_draws,
                "seconds": seconds,
            }


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each world, and one for all. A missing answer shows as NaN, and is never skipped."""
    statistics = {"error": "mean", "coverage": "mean", "width": "median", "score": "mean"}
    statistics |= {"r_hat": "max", "effective_draws": "min", "seconds": "mean"}

    def reduce(frame, rules):
        return pd.Series({column: frame[column].agg(rule, skipna=False) for column, rule in rules.items()})

    by_world = pd.DataFrame(
        {name: reduce(each, statistics) for name, each in rows.groupby("world", sort=False)}
    ).T
    by_world.loc["overall"] = reduce(by_world, statistics | {"width": "mean"})
    return by_world


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("worlds", nargs="*", metavar="WORLD", help=", ".join([*HALVES, *WORLDS]))
    parser.add_argument("--tables", type=int, default=3, help="tables of each world (default: 3)")
    parser.add_argument("--draws", type=int, help="draws of each fit (default: that of `fit`)")
    parser.add_argument("--channels", action="store_true", help="also print each channel's answer and truth")
    args = parser.parse_args()
    names = [name for word in args.worlds or HALVES for name in HALVES.get(word.lower(), [word])]
    if unknown := [name for name in names if name not in WORLDS]:
        parser.error(f"no such world: {', '.join(unknown)}")
    options = {"draws": args.draws} if args.draws else {}
    rows = pd.DataFrame(
        row for name in names for seed in range(args.tables) for row in score_table(name, seed, **options)
    )
    for kind, of_kind in rows.groupby("kind"):
        print(f"{kind.capitalize()} ROAS")
        if args.channels:
            print(of_kind.loc[:, "world":"error"].round(2).to_string(index=False), end="\n\n")
        print(summarise(of_kind).round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
