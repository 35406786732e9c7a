"""How often `rehearse`, given one table, predicts the real sampling SD to within 25%.

The tables come from plain NumPy. The real SD and the real naive bias come from `estimate` on many tables.

    python benchmarks/rehearse_accuracy.py [--channels] [--draws 40] [--tables 1000] [--replications 300]
        [PROCESS ...]
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import causal_dag as cd

WEEKS = 156
WARM_UP = 52
ROAS = 0.3
EDGES = ("demand -> queries -> spend -> sales", "demand, queries -> sales")
FADING = 0.6 ** np.arange(9)


def brand(
    rng: np.random.Generator,
    rho: float = 0.7,
    demand_rho: float | None = None,
    season: float = 0.0,
    flights: bool = False,
    budget_share: float = 0.0,
    uneven: bool = False,
    response: np.ndarray = FADING[:1],
) -> pd.DataFrame:
    periods = np.arange(-WARM_UP, WEEKS)

    def series(memory: float = rho) -> np.ndarray:
        return lfilter([(1 - memory**2) ** 0.5], [1, -memory], rng.normal(size=len(periods)))

    wave = season * np.cos(2 * np.pi * periods / 52.18 + 1)
    demand = 5 * (series(rho if demand_rho is None else demand_rho) + wave)
    queries = 0.3 * demand + series()
    choice = series()
    spend = 0.5 * queries + choice + wave
    if flights:
        spend = np.where(series(0.8) + 0.2 * queries > 0.5, 4 + 0.5 * np.abs(spend), 0)
    organic = 0.1 * demand + 0.12 * queries + wave + series() * (np.hypot(0.5, 0.9 * choice) if uneven else 1)
    for week in range(1, len(periods)) if budget_share else ():
        spend[week] += budget_share * (organic[week - 1] + ROAS * spend[week - 1])
    sales = 75 + organic + ROAS * np.convolve(spend, response)[: len(periods)]
    table = pd.DataFrame({"queries": 50 + queries, "spend": spend + 20 * (not flights), "sales": sales})
    return table[WARM_UP:].assign(week=pd.date_range("2021-01-04", periods=WEEKS, freq="7D"))


def geos(rng: np.random.Generator, spread: float = 0.0, national: float = 0.0) -> pd.DataFrame:
    tables = []
    shared = national * rng.normal(size=(WEEKS, 2)) @ [[1, ROAS], [0, 1]]
    for geo, size in enumerate(np.linspace(-1.5, 1.5, 12)):
        table = brand(rng).assign(geo=f"geo {geo}")
        table[["spend", "sales"]] += shared + np.array([2, 6]) * size
        table[["queries", "spend", "sales"]] *= np.exp(spread * size)
        tables.append(table)
    return pd.concat(tables)


def channel(
    rng: np.random.Generator,
    response: np.ndarray = FADING,
    multiplies: bool = False,
    weeks: int = WEEKS,
    extra_spend: float = 0.0,
) -> pd.DataFrame:
    """Skewed spend that carries over and saturates, with heavy-tailed noise in sales."""
    queries, choice = lfilter([0.8], [1, -0.6], rng.normal(size=(2, WARM_UP + weeks)))
    noise = lfilter([1], [1, -0.4], rng.standard_t(4, WARM_UP + weeks))
    spend = 10 * np.exp(0.3 * queries + 0.6 * choice) + extra_spend
    stock = np.convolve(spend, response / response.sum())[: len(spend)]
    gain = 40 * stock / (stock + 12) + noise
    sales = 100 * np.exp(0.01 * gain + 0.3 * queries) if multiplies else 100 + gain + 3 * queries
    table = pd.DataFrame({"queries": 50 + queries, "spend": spend, "sales": sales})
    return table[WARM_UP:].assign(week=pd.date_range("2021-01-04", periods=weeks, freq="7D"))


class Process(NamedTuple):
    draw: Callable[[np.random.Generator], pd.DataFrame]
    edges: tuple[str, ...] = ()
    truth: float = ROAS
    unit: str | None = None
    is_channel: bool = False

    @property
    def graph(self) -> cd.Graph:
        if self.is_channel:
            edges = ["queries -> spend -> sales", "queries -> sales"]
            return cd.Graph(edges, channels=["spend"], outcome="sales", time="week")
        nodes = {"season": {"calendar": "yearly"}} if "season" in str(self.edges) else {}
        question = {"treatment": "spend", "outcome": "sales", "time": "week", "unit": self.unit}
        return cd.Graph(EDGES + self.edges, nodes=nodes, latent="demand", **question)


def channel_process(**settings: np.ndarray | bool) -> Process:
    """The truth is the mean slope, by a finite difference on shared noise."""
    draw = partial(channel, **settings)
    usual, more = (draw(np.random.default_rng(0), weeks=10_000, extra_spend=step) for step in (0, 0.001))
    return Process(draw, truth=(more.sales - usual.sales).mean() / 0.001, is_channel=True)


PROCESSES = {
    "independent": Process(partial(brand, rho=0.0)),
    "persistent": Process(brand),
    "very_persistent": Process(partial(brand, rho=0.9)),
    "only_demand_persists": Process(partial(brand, rho=0.0, demand_rho=0.9)),
    "feedback": Process(partial(brand, budget_share=0.5), ("sales[t-1] -> spend",)),
    "undeclared_feedback": Process(partial(brand, budget_share=0.5)),
    "seasonal": Process(partial(brand, season=1.0), ("season -> demand, spend, sales",)),
    "flighted": Process(partial(brand, flights=True)),
    "uneven_noise": Process(partial(brand, uneven=True)),
    "carry_over": Process(
        partial(brand, response=FADING),
        ("demand[t-1] -> demand", "spend[t-8..t] -> sales"),
        ROAS * FADING.sum(),
    ),
    "channel": channel_process(),
    "channel_with_late_peak": channel_process(response=np.array([0.2, 0.6, 1, 0.6, 0.2])),
    "channel_that_multiplies": channel_process(multiplies=True),
    "panel": Process(geos, unit="geo"),
    "panel_of_mixed_sizes": Process(partial(geos, spread=0.8), unit="geo"),
    "panel_with_shared_shocks": Process(partial(geos, national=0.7), unit="geo"),
}


def real(process: Process, tables: int) -> tuple[float, float]:
    """The sampling SD of the default estimate, and the naive estimate's bias."""
    rng = np.random.default_rng(0)
    graph = process.graph
    fits = [cd.estimate(graph, process.draw(rng)) for _ in range(tables)]
    return np.std([fit.value for fit in fits]), np.mean([fit.naive for fit in fits]) - process.truth


def predicted(process: Process, draw: int, replications: int = 300) -> tuple[float, float]:
    """The same two figures from one table, at the strength that `rehearse` prints."""
    table = process.draw(np.random.default_rng([1, draw]))
    study = cd.rehearse(process.graph, table, sizes=[WEEKS], replications=replications, seed=draw, workers=1)
    rows = study.summary.groupby("estimator").first()
    return rows.sd["recommended"], rows.bias["naive"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PROCESS")
    parser.add_argument("--channels", action="store_true", help="try the slow processes, which have curves")
    parser.add_argument("--draws", type=int, default=40)
    parser.add_argument("--tables", type=int, default=1000)
    parser.add_argument("--replications", type=int, default=300)
    given = parser.parse_args()
    print(f"{'process':24} real SD  median ratio  within 25%  real naive bias  predicted (SD)")
    usual = [name for name, process in PROCESSES.items() if process.is_channel == given.channels]
    for name in given.names or usual:
        sd, bias = real(PROCESSES[name], given.tables)
        figures = [predicted(PROCESSES[name], draw, given.replications) for draw in range(given.draws)]
        sds, biases = np.array(figures).T
        print(
            f"{name:24} {sd:7.4f} {np.median(sds / sd):13.2f} {np.mean(abs(sds / sd - 1) <= 0.25):11.0%} "
            f"{bias:16.3f} {biases.mean():10.3f} ({biases.std():.3f})",
            flush=True,
        )


if __name__ == "__main__":
    main()
