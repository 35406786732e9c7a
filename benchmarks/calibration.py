"""How often a calibrated 95% interval holds the true ROAS, where hidden demand drives both search and sales.

`python benchmarks/calibration.py national|geo|conflict [RUNS]`. Each run draws a new world: its curves, its
returns, whether effects multiply, and how far they drift over time. A national table has a search channel for
each form of experiment. A geo table's test is measured by `lift`, whose result goes straight into the graph.
"""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import causal_dag as cd

WEEKS = 104
LATER = 12  # Weeks that are simulated after the table.
DRAWS = 200
# The test's weeks, what it multiplies spend by, and the further weeks that it counts.
FORMS = {
    "ROAS of the whole table": None,
    "dark for 8 weeks": (range(60, 68), 0.0, 0),
    "dark for 4 weeks, counting 4 more": (range(30, 34), 0.0, 4),
    "50% more for 8 weeks": (range(80, 88), 1.5, 0),
    "dark, after the table": (range(WEEKS + 2, WEEKS + 10), 0.0, 0),
}


def ar1(rng, rho, units=1):
    shocks = rng.normal(size=(units, WEEKS + LATER + 50))
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks)[:, 50:]


class World:
    def __init__(self, rng, searches, geos=1):
        self.size = rng.lognormal(0, 0.5, (geos, 1))
        season = np.sin(2 * np.pi * (np.arange(WEEKS + LATER) / 52 + rng.random()))
        demand = 0.9 * ar1(rng, 0.6) + 0.45 * ar1(rng, 0.6, geos)
        noise = 0.05 * demand + 0.015 * ar1(rng, 0.4, geos)
        self.baseline = 1000 * self.size * (1 + 0.15 * season + noise * (0.5 if geos > 1 else 1))
        self.multiplies = rng.random() < 1 / 3
        self.spend = {"tv": 40 * self.size * np.maximum(0, 1 + ar1(rng, 0.5, geos))}
        for name in searches:
            budget = rng.uniform(20, 80) / np.sqrt(len(searches))
            self.spend[name] = budget * self.size * np.exp(0.25 * demand + 0.1 * ar1(rng, 0.3, geos))
        self.curves = {}
        for name, spend in self.spend.items():
            mean = (spend / self.size).mean()
            shape = rng.uniform(0, 0.6), mean * rng.uniform(0.5, 2), rng.uniform(0.8, 2)
            strength = np.exp(rng.uniform(0, 0.2) * ar1(rng, 0.95) + rng.normal(0, 0.2, (geos, 1)))
            self.curves[name] = (*shape, strength)
            self.curves[name] = (
                *shape,
                strength * rng.lognormal(0.5, 0.6) * mean / self.gain(name, spend).mean(),
            )

    def gain(self, name, spend):
        """Per head."""
        decay, half, slope, strength = self.curves[name]
        carried = lfilter([1 - decay], [1, -decay], spend / self.size)
        return strength * carried**slope / (carried**slope + half**slope)

    def sales(self, **changed):
        gains = sum(self.gain(name, spend) for name, spend in (self.spend | changed).items())
        return self.baseline * np.exp(gains / 1200) if self.multiplies else self.baseline + gains * self.size

    def returns(self, name):
        spend = self.spend[name]
        lost, more = ((self.sales(**{name: k * spend}) - self.sales())[:, :WEEKS].sum() for k in (0, 1.01))
        return {"average": -lost / spend[:, :WEEKS].sum(), "marginal": 100 * more / spend[:, :WEEKS].sum()}

    def run_test(self, name, weeks, factor, units=slice(None)):
        """Change the spend for good, and give what it would have been."""
        usual = self.spend[name].copy()
        self.spend[name][units, weeks.start : weeks.stop] *= factor
        return usual

    def table(self):
        columns = {
            name: cells[:, :WEEKS].ravel() for name, cells in (self.spend | {"sales": self.sales()}).items()
        }
        geo, week = np.divmod(np.arange(len(self.size) * WEEKS), WEEKS)
        return pd.DataFrame({"geo": [f"g{k}" for k in geo], "week": week, **columns})

    def graph(self, experiments, unit=None, knows_demand=True):
        searches = [name for name in self.spend if name != "tv"]
        edges = [(name, "sales") for name in self.spend]
        edges += [("demand", name) for name in (*searches, "sales")] * knows_demand
        settings = {"outcome": "sales", "time": "week", "unit": unit, "latent": ["demand"] * knows_demand}
        return cd.Graph(edges, channels=list(self.spend), experiments=experiments, **settings)


def measured(rng, world, name, form, usual):
    """An experiment with a standard error of 5% to 25% of its true result."""
    if form is None:
        key, truth, entry = "roas", world.returns(name)["average"], {}
    else:
        weeks, _, more = form
        lifts = world.sales() - world.sales(**{name: usual})
        key, truth = "lift", lifts[:, weeks.start : weeks.stop + more].sum()
        entry = {"start": weeks[0], "end": weeks[-1], "measured_until": weeks[-1] + more}
        entry["spend_change"] = (world.spend[name] - usual).sum()
    error = abs(truth) * rng.uniform(0.05, 0.25)
    return {"channel": name, key: rng.normal(truth, error), "std_error": error, **entry}


def score(scores, label, fitted, world, name):
    row = []
    for kind, truth in world.returns(name).items():
        estimate = getattr(fitted.roas[name], kind)
        low, high = estimate.interval
        row += [low <= truth <= high, abs(estimate.value / truth - 1), (high - low) / truth]
    scores[label].append([*row, not fitted.checks["experiments"].passed])


def national(rng, scores):
    forms = {f"search{k}": pair for k, pair in enumerate(FORMS.items())}
    world = World(rng, forms)
    usual = {name: form and world.run_test(name, *form[:2]) for name, (_, form) in forms.items()}
    experiments = [measured(rng, world, name, form, usual[name]) for name, (_, form) in forms.items()]
    fitted = cd.fit(world.graph(experiments), world.table().drop(columns="geo"), draws=DRAWS)
    for name, (label, _) in forms.items():
        score(scores, label, fitted, world, name)
    score(scores, "tv beside them, with no experiment", fitted, world, "tv")


def geo(rng, scores):
    world = World(rng, ["search"], geos=12)
    usual = world.run_test("search", range(88, 96), 0.0, slice(3))
    table = world.table()
    cost = (world.spend["search"] - usual).sum()
    test = cd.lift(
        table, unit="geo", time="week", outcome="sales", treated="g0,g1,g2", start=88, end=95, cost=cost
    )
    experiments = [{"channel": "search", "from": test}]
    fitted = cd.fit(world.graph(experiments, "geo"), table, draws=DRAWS)
    score(scores, "3 of 12 geos dark, from lift", fitted, world, "search")
    total = table.drop(columns="geo").groupby("week", as_index=False).sum()
    score(
        scores,
        "the same, on the geos' total",
        cd.fit(world.graph(experiments), total, draws=DRAWS),
        world,
        "search",
    )


def conflict(rng, scores):
    """The graph has every channel identified, which is right for tv and wrong for search."""
    for label, name in (("tv, rightly identified", "tv"), ("search, with demand left out", "search")):
        world = World(rng, ["search"])
        form = FORMS["dark for 8 weeks"]
        experiment = measured(rng, world, name, form, world.run_test(name, *form[:2]))
        table = world.table().drop(columns="geo")
        fitted = cd.fit(world.graph([experiment], knows_demand=name == "tv"), table, draws=DRAWS)
        score(scores, label, fitted, world, name)


if __name__ == "__main__":
    design = {"national": national, "geo": geo, "conflict": conflict}[
        sys.argv[1] if sys.argv[1:] else "national"
    ]
    runs = int(sys.argv[2]) if sys.argv[2:] else 100
    scores = defaultdict(list)
    for run in range(runs):
        design(np.random.default_rng(run), scores)
    print(f"{runs} runs. Errors and widths are medians, over the truth. The target for coverage is 90%.")
    print(f"{'':36} average: covers, error, width   marginal: covers, error, width   in doubt")
    for label, rows in scores.items():
        means, medians = np.mean(rows, axis=0), np.median(rows, axis=0)
        cells = (f"{means[k]:16.0%} {medians[k + 1]:6.2f} {medians[k + 2]:6.2f}" for k in (0, 3))
        print(f"{label:36}", *cells, f"{means[6]:13.0%}")
