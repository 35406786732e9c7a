"""Tables as marketing makes them, from plain NumPy. Each keyword of `brand` adds one twist, and they mix.

The truth is each table's own: what one more unit of spend in every period would add, with the same noise.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import causal_dag as cd
from causal_dag.estimators.fitting import fit_batch
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import make_plan
from causal_dag.tables.dataset import Dataset

WARM_UP = 60


@dataclass(frozen=True)
class Tables:
    graph: cd.Graph
    dataset: Dataset
    truth: np.ndarray

    def estimates(self, **options):
        is_panel = self.dataset.unit is not None
        is_binary = bool(np.isin(self.dataset.columns["spend"], (0, 1)).all())
        shape = {"is_series": True, "is_panel": is_panel, "is_binary": is_binary}
        return fit_batch(make_plan(self.graph, EstimateOptions.parse(options), **shape), self.dataset)

    def coverage(self, **options):
        found = self.estimates(**options)
        return np.mean((found.low <= self.truth) & (self.truth <= found.high))

    def frame(self, replication=0):
        frame = pd.DataFrame({name: values[replication] for name, values in self.dataset.columns.items()})
        frame["date"] = self.dataset.dates
        return frame if self.dataset.unit is None else frame.assign(geo=self.dataset.unit)


def brand(
    replications,
    periods=156,
    *,
    seed=0,
    step=7,  # Days.
    geos=1,
    largest=1.0,  # The largest geo over the smallest.
    rho=0.6,
    swing=0.25,  # Of the budget, on the log scale.
    drift=0.0,  # The step of a random walk in the baseline.
    tails=None,  # The noise's degrees of freedom.
    shared=0.0,  # The share of the noise that all geos have in common.
    season=0.0,  # In baseline and budget alike, as are the next five.
    growth=0.0,
    peak=0.0,  # In the week or on the day of Black Friday.
    paydays=0.0,  # A pattern over all the weeks of the year.
    slump=0.0,
    own_growth=0.0,  # How the growth differs between geos.
    roas_by_time=0.0,
    roas_by_season=0.0,
    roas_by_demand=0.0,
    roas_by_size=0.0,
    elasticity=None,  # Sales are then log-log.
    half=None,  # Spend then saturates, and has half its effect here.
    switch=False,  # Spend is 0 or 1, and multiplies sales.
    flight=0,  # Spend runs once, for so many periods.
    national=False,
    feedback=0.0,
    kernel=(1.0,),
    declared=True,  # Whether the graph has the kernel's lags.
):
    rng = np.random.default_rng([seed, periods, geos])
    length = WARM_UP + periods
    dates = np.datetime64("2021-01-04") + step * np.arange(-WARM_UP, periods)
    years = step * np.arange(-WARM_UP, periods) / 365.25
    along = 2 * years / years[-1] - 1
    wave = np.cos(2 * np.pi * (years + 0.1))
    rank = np.linspace(-1, 1, geos)[:, None] * (geos > 1)
    size = largest ** (rank / 2)

    def slow(width=geos, df=None):
        shape = (replications, width, length)
        shocks = rng.standard_t(df, shape) * np.sqrt(1 - 2 / df) if df else rng.standard_normal(shape)
        return lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks)

    fridays = np.busday_offset([f"{year}-11" for year in range(2019, 2035)], 3, "forward", "Thu") + 1
    is_peak = ((dates[:, None] <= fridays) & (fridays < dates[:, None] + step)).any(axis=1)
    since = np.arange(length) - WARM_UP - rng.integers(periods // 4, 3 * periods // 4, (replications, 1, 1))
    calendar = (
        season * wave
        + (growth + own_growth * rng.standard_normal((replications, geos, 1))) * years
        + peak * is_peak
        + paydays * rng.standard_normal((replications, 1, 52))[..., np.arange(length) % 52]
        - slump * (since >= 0) * 0.97 ** np.maximum(since, 0)
    )
    demand = slow()
    noise = np.sqrt(1 - shared) * slow(df=tails) + np.sqrt(shared) * slow(1)
    noise += drift * rng.standard_normal(noise.shape).cumsum(axis=2)
    base = 400 * np.exp(calendar + 0.05 * demand) + 14 * noise
    plan = slow(1) if national else 0.6 * demand + slow()
    spend = 30 * np.exp(1.5 * calendar + swing * plan)
    if switch:
        spend = 1.0 * (plan + 4 * calendar > 0.5)
    if flight:
        spend = 3 * spend * ((since >= 0) & (since < flight))
    roas = 1.5 * (
        1 + roas_by_time * along + roas_by_season * wave + roas_by_demand * demand + roas_by_size * rank
    )
    for period in range(len(kernel), length) if feedback else ():
        carried = spend[..., period - len(kernel) : period] @ np.array(kernel[::-1])
        spend[..., period] += feedback * (base[..., period - 1] + 1.5 * carried - 400)

    def sales(amount):
        if switch:
            return base * 1.2**amount
        if elasticity:
            return base * (amount / 30) ** elasticity
        carried = lfilter(kernel, [1], amount)
        return base + roas * (carried if half is None else 4 * half * carried / (half + carried))

    if switch:
        gains = size * (sales(1 + 0 * spend) - sales(0 * spend))
    else:
        gains = (sales(spend + 1e-4) - sales(spend)) / 1e-4
    edges = ["searches -> spend, sales", "spend -> sales"]
    edges += ["season -> spend, sales"] * bool(season or peak or paydays)
    edges += ["trend -> spend, sales"] * bool(growth or slump or own_growth)
    edges += ["sales[t-1] -> spend"] * bool(feedback)
    if len(kernel) > 1 and declared:
        edges += [f"spend[t-{len(kernel) - 1}..t] -> sales", "searches[t-1] -> searches"]
    calendars = {"season": "yearly", "trend": "trend"}
    nodes = {name: {"calendar": kind} for name, kind in calendars.items() if name in " ".join(edges)}
    columns = {
        "searches": size * (20 + demand),
        "spend": spend * size ** (not switch),
        "sales": size * sales(spend),
    }
    kept = {name: np.broadcast_to(values, base.shape)[..., WARM_UP:] for name, values in columns.items()}
    dataset = Dataset(
        {name: values.reshape(replications, -1) for name, values in kept.items()},
        period=np.tile(np.arange(periods), geos),
        unit=np.repeat(np.arange(geos), periods) if geos > 1 else None,
        dates=np.tile(dates[WARM_UP:], geos),
        spacing="week" if step == 7 else "day",
    )
    keys = {"treatment": "spend", "outcome": "sales", "time": "date", "unit": "geo" if geos > 1 else None}
    return Tables(cd.Graph(edges, nodes=nodes, **keys), dataset, gains[..., WARM_UP + 1 :].mean(axis=(1, 2)))
