"""How often `fit --compare` says that a return moved, where a quarter of weeks is added to two years.

`python benchmarks/fit_refresh.py [RUNS]`. The last rows triple the return of tv in the new weeks.
"""

import sys

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import causal_dag as cd

OLD = 104
NEW = 13
DRAWS = 200
GRAPH = cd.Graph(
    "tv, social, search -> sales", channels=["tv", "social", "search"], outcome="sales", time="week"
)


def ar1(rng, rho):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=OLD + NEW))


def world(rng):
    """A table, and what tv adds to each row."""
    week = np.arange(OLD + NEW)
    table = pd.DataFrame(
        {"week": week, "sales": 1000 + 150 * np.sin(2 * np.pi * week / 52) + 20 * ar1(rng, 0.4)}
    )
    gains = {}
    for channel in GRAPH.channels:
        table[channel] = 40 * np.maximum(0, 1 + ar1(rng, 0.5))
        decay = rng.uniform(0, 0.6)
        carried = lfilter([1 - decay], [1, -decay], table[channel])
        gains[channel] = rng.uniform(80, 250) * carried / (carried + rng.uniform(30, 90))
        table["sales"] += gains[channel]
    return table, gains["tv"]


def run(rng):
    table, of_tv = world(rng)
    old = cd.fit(GRAPH, table[:OLD], draws=DRAWS)
    changed = table.assign(sales=table.sales + 2 * of_tv * (table.week >= OLD))
    longer, rolled, tripled = (
        cd.fit(GRAPH, rows, draws=DRAWS, seed=1).compare(old).moved for rows in (table, table[NEW:], changed)
    )
    return len(longer) / 3, len(rolled) / 3, "tv" in tripled, len({*tripled} - {"tv"}) / 2


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 100
    rates = np.mean([run(np.random.default_rng(seed)) for seed in range(runs)], axis=0)
    print(f"Channels that are said to have moved, in {runs} runs of three. The test is at 5%.")
    for label, rate in zip(
        ("weeks added", "as many dropped too", "tv tripled", "the others then"), rates, strict=True
    ):
        print(f"{label:20} {rate:6.1%}")
