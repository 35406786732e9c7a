"""How often `diagnose` raises an alarm on a true graph, and how often it names an edge that is missing.

The data come from plain NumPy. Most graphs leave out the persistence that their data have.

    python benchmarks/diagnose_error_rates.py [--runs 500] [--rows 156] [--level 0.95] [PROCESS ...]
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import causal_dag as cd

MOST_FALSE_ALARMS, LEAST_POWER = 0.07, 0.90
BURN_IN = 80
FUNNEL = (
    "demand -> queries -> spend, organic -> sales",
    "demand -> sales",
    "budget -> spend",
    "price -> sales",
)
CARRY_OVER = (*FUNNEL, "demand[t-1] -> demand", "spend[t-8..t] -> sales")
OWN_PAST = (
    *FUNNEL,
    *(f"{name}[t-1] -> {name}" for name in ("demand", "queries", "organic", "spend", "sales")),
)
DRIVERS = (*FUNNEL, *(f"driver_{i} -> spend, sales" for i in range(7)))


def persistent(rng, shape, rho):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.standard_normal(shape))


def dated(columns, rows):
    weeks = np.datetime64("2020-01-06") + 7 * np.arange(rows)
    return pd.DataFrame({"week": weeks, **{name: values[-rows:] for name, values in columns.items()}})


def funnel(rng, rows, rho=0.7, kind="", extra=0.0, shared=None):
    """Hidden demand drives queries and sales. ``extra`` is an edge from organic to spend."""
    count = rows + BURN_IN
    shocks = iter(() if shared is None else shared)

    def noise():
        own = persistent(rng, count, rho)
        if kind == "heavy":
            own *= np.exp(0.6 * persistent(rng, count, 0.8))
        return own + next(shocks, 0.0)

    def settle(values):
        return lfilter([1], [1, -0.6], values) if kind == "own_past" else values

    year = np.sin(2 * np.pi * np.arange(count) / 52.18) * (kind == "season")
    demand = settle(2 * noise() + 3 * year + 0.04 * np.arange(count) * (kind == "season"))
    queries = settle(0.7 * demand + noise())
    bend = np.logaddexp(0, 2 * queries - 1) * (kind == "curved")
    organic = settle(0.6 * queries + 1.5 * bend + noise())
    budget = noise()
    price = noise()
    drivers = {f"driver_{i}": noise() for i in range(7 * (kind == "drivers"))}
    plan = 2.0 * (persistent(rng, count, 0.8) > 0.7) + 0.2 * noise() if "flighted" in kind else noise()
    spend = settle(0.5 * queries + bend + 0.6 * budget + extra * organic + plan + 0.3 * sum(drivers.values()))
    base = 0.3 * demand + 0.3 * organic - 0.5 * price + 0.4 * sum(drivers.values())
    base += noise() * (np.sqrt(0.3 + 0.7 * plan**2) if kind == "uneven" else 1)
    if kind == "feedback":
        spend = lfilter([1], [1, -0.09], spend + 0.3 * np.roll(base, 1))
    kernel = 0.6 ** np.arange(9 if "carry" in kind else 1)
    response = 2 * np.tanh(spend / 3) if kind == "saturating" else 0.3 * lfilter(kernel, [1], spend)
    columns = {"queries": queries, "organic": organic, "budget": budget, "price": price, "spend": spend}
    return dated({**columns, **drivers, "sales": settle(base + response)}, rows)


def panel(rng, rows, geos=12, national=0.0, **process):
    """Larger regions spend and sell more. ``national`` shocks move each series in every region at once."""
    shared = national * persistent(rng, (7, rows + BURN_IN), 0.7)
    frames = [funnel(rng, rows, shared=shared, **process) for _ in range(geos)]
    sizes = rng.normal(0, 2, geos)
    return pd.concat(
        frame.assign(geo=f"g{geo}", spend=frame.spend + size, sales=frame.sales + 3 * size)
        for geo, (frame, size) in enumerate(zip(frames, sizes, strict=True))
    )


def audience(rng, rows, extra=0.0):
    """Labels, flags and counts. The treatment is binary, and its effect differs between people."""
    region = rng.integers(0, 4, rows)
    age = rng.lognormal(3.5, 0.3, rows)
    device = np.where(
        rng.random(rows) < 0.2 + 0.15 * region, "phone", rng.choice(["desk", "tv"], rows, p=[0.9, 0.1])
    )
    visits = rng.poisson(np.exp(0.02 * age + 0.3 * (region == 2) + extra * (device == "phone")))
    spend = rng.random(rows) < 1 / (1 + np.exp(1.5 - 0.03 * age - 0.8 * (device == "phone")))
    sales = 0.02 * age + 0.3 * visits + spend * (0.2 + 0.2 * region) + rng.standard_normal(rows)
    columns = {"region": np.array(list("NESW"))[region], "age": age, "device": device, "visits": visits}
    return pd.DataFrame({**columns, "spend": spend.astype(int), "sales": sales})


AUDIENCE = (
    "region -> device, visits, sales",
    "age -> visits, spend, sales",
    "device -> spend -> sales",
    "visits -> sales",
)
WEB = [f"n{i}" for i in range(12)] + ["spend", "sales"]
WEB_EDGES = tuple((WEB[i - back], WEB[i]) for i in range(1, 14) for back in (1, 3 + i % 3) if i >= back)


def web(rng, rows, extra=0.0):
    """Fourteen series, with some seventy implied independencies. ``extra`` is an edge from n2 to n9."""
    columns = {}
    for name in WEB:
        causes = sum(0.45 * columns[cause] for cause, effect in WEB_EDGES if effect == name)
        columns[name] = (
            causes + persistent(rng, rows + BURN_IN, 0.7) + (extra * columns["n2"] if name == "n9" else 0)
        )
    return dated(columns, rows)


@dataclass(frozen=True)
class Process:
    draw: Callable
    edges: tuple = FUNNEL
    missing: frozenset = frozenset()  # The ends of the edge that the graph lacks.
    settings: dict = field(default_factory=dict)

    @property
    def graph(self):
        latent = ["demand"] if FUNNEL[0] in self.edges else []
        return cd.Graph(self.edges, latent=latent, treatment="spend", outcome="sales", **self.settings)


def kind(name, **process):
    return partial(funnel, kind=name, **process)


GEO = {"unit": "geo"}
CALENDAR = {"nodes": {"season": {"calendar": "yearly"}, "trend": {"calendar": "trend"}}}
LACKED = frozenset(["organic", "spend"])
PROCESSES = {
    "independent": Process(partial(funnel, rho=0.0)),
    "persistent": Process(funnel),
    "very_persistent": Process(partial(funnel, rho=0.95)),
    # Spend reaches later sales through their own past, so an alarm of undeclared carry-over is true here.
    "own_past": Process(kind("own_past", rho=0.0)),
    "declared_own_past": Process(kind("own_past", rho=0.0), OWN_PAST),
    "uneven_noise": Process(kind("uneven")),
    "heavy_tails": Process(kind("heavy")),
    "flighted": Process(kind("flighted")),
    "spend_follows_sales": Process(kind("feedback")),
    "declared_feedback": Process(kind("feedback", rho=0.0), (*FUNNEL, "sales[t-1] -> spend")),
    "curved": Process(kind("curved")),
    "saturating": Process(kind("saturating")),
    "season_and_trend": Process(kind("season"), (*FUNNEL, "season, trend -> demand"), settings=CALENDAR),
    "many_controls": Process(kind("drivers"), DRIVERS),
    "many_implications": Process(web, WEB_EDGES),
    "carry_over": Process(kind("carry"), CARRY_OVER),
    "flighted_carry_over": Process(kind("flighted carry"), CARRY_OVER),
    "geo_panel": Process(panel, settings=GEO),
    "national_shocks": Process(partial(panel, geos=6, national=1.0), settings=GEO),
    "mixed_types": Process(audience, AUDIENCE),
    "missing_edge": Process(partial(funnel, extra=0.6), missing=LACKED),
    "missing_very_persistent": Process(partial(funnel, rho=0.95, extra=0.6), missing=LACKED),
    "missing_curved": Process(kind("curved", extra=0.6), missing=LACKED),
    "missing_carry_over": Process(kind("carry", extra=0.6), CARRY_OVER, LACKED),
    "missing_among_many": Process(partial(web, extra=0.6), WEB_EDGES, frozenset(["n2", "n9"])),
    "missing_mixed_types": Process(partial(audience, extra=0.8), AUDIENCE, frozenset(["device", "visits"])),
}


def measure(process: Process, rows: int, runs: int, seed: int = 0, level: float = 0.95) -> Counter:
    """How many runs raised any alarm, each check's alarm, and named the missing edge."""
    rng = np.random.default_rng([seed, rows])
    graph = process.graph
    counts = Counter()
    for _ in range(runs):
        result = cd.diagnose(graph, process.draw(rng, rows), level=level)
        edges = result["independencies"].details.get("missing_edges", ())
        counts.update(check.name for check in result.checks if not check.passed)
        counts.update(
            any=not result.passed, named=any(set(e.split(" -> ")) == process.missing for e in edges)
        )
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PROCESSES), metavar="PROCESS")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--rows", type=int, default=156)
    parser.add_argument("--level", type=float, default=0.95)
    args = parser.parse_args()
    misses = 0
    for name in args.names:
        process = PROCESSES[name]
        start = time.process_time()
        counts = measure(process, args.rows, args.runs, level=args.level)
        pace = (time.process_time() - start) / args.runs
        rates = {key: count / args.runs for key, count in counts.items() if count}
        alarms = rates.pop("any", 0)
        holds = alarms >= LEAST_POWER if process.missing else alarms <= MOST_FALSE_ALARMS
        misses += not holds
        parts = ", ".join(f"{key} {rate:.1%}" for key, rate in sorted(rates.items()))
        print(
            f"{name:24} {alarms:6.1%} {'ok  ' if holds else 'MISS'} {pace * 1e3:5.0f} ms  {parts}", flush=True
        )
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
