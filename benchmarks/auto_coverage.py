"""Coverage of `auto` on mixtures of marketing's twists, and how often it reports a missing curve.

Only the paydays, which showed a fault, had a say in how `auto` was built or tuned.
"""

import sys
from pathlib import Path

import numpy as np
from harness import note

import causal_dag as cd

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from marketing_processes import brand

REPLICATIONS = 300
DECAY = tuple(0.5**lag for lag in range(7))
MIXTURES = {
    "season, peak and heavy tails": {"season": 0.15, "peak": 0.4, "tails": 3},
    "log-log, growth and a peak": {"elasticity": 0.12, "growth": 0.2, "peak": 0.3},
    "slump and a falling return": {"slump": 0.25, "roas_by_time": -0.4},
    "growth, season and a return that follows both": {
        "growth": 0.2,
        "season": 0.3,
        "roas_by_time": 0.3,
        "roas_by_season": 0.3,
    },
    "paydays and drift": {"paydays": 0.06, "drift": 0.2},
    "return by demand, two years": {"periods": 104, "roas_by_demand": 0.4, "season": 0.2},
    "a switch in a season": {"switch": True, "season": 0.2},
    "a month's flight and drift": {"flight": 4, "drift": 0.1},
    "daily, with Black Friday": {"periods": 800, "step": 1, "peak": 0.8, "season": 0.1},
    "carry-over, feedback and drift": {"kernel": DECAY, "feedback": 0.1, "drift": 0.15},
    "carry-over, season and a peak": {"kernel": DECAY, "season": 0.15, "peak": 0.3},
    "geos: own growth, return by size": {"geos": 12, "largest": 50, "own_growth": 0.05, "roas_by_size": 0.4},
    "geos: peak, slump, shared shocks": {"geos": 10, "largest": 20, "peak": 0.3, "slump": 0.2, "shared": 0.4},
    "geos: national spend": {"geos": 15, "largest": 30, "national": True, "shared": 0.3, "season": 0.1},
    "geos: log-log, few": {"geos": 4, "largest": 10, "elasticity": 0.1, "season": 0.2},
    "geos: a switch": {"geos": 10, "largest": 30, "switch": True, "season": 0.1, "periods": 104},
}
ALARMS = {
    "nothing missing": {},
    "nothing missing, with a falling return": {"growth": 0.2, "roas_by_time": -0.4},
    "nothing missing, with feedback and drift": {"feedback": 0.1, "drift": 0.3},
    "carry-over of 0.5": {"kernel": tuple(2 * np.array(DECAY)), "declared": False},
    "saturation": {"half": 20, "swing": 0.8},
}


def coverage() -> None:
    for name, twists in MIXTURES.items():
        tables = brand(REPLICATIONS // (1 + ("geos" in twists)), seed=1, **twists)
        figures = []
        for method in ("auto", "regression"):
            found = tables.estimates(method=method)
            covered = np.mean((found.low <= tables.truth) & (tables.truth <= found.high))
            error = np.sqrt(np.mean((found.value - tables.truth) ** 2)) / tables.truth.mean()
            figures.append(f"{method}: coverage {covered:.0%}, RMSE {error:.0%}")
        note(name, "; ".join(figures))


def alarms() -> None:
    for name, twists in ALARMS.items():
        tables = brand(REPLICATIONS, seed=1, **twists)
        fits = (cd.estimate(tables.graph, tables.frame(each)) for each in range(REPLICATIONS))
        kinds = [curve.kind for fit in fits for curve in fit.fit_summary.missing_curves or ()]
        note(
            name,
            ", ".join(f"{kind} {kinds.count(kind) / REPLICATIONS:.1%}" for kind in ("adstock", "saturation")),
        )


if __name__ == "__main__":
    coverage()
    alarms()
