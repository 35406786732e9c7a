"""Synthetic control with all its placebos, against pysyncon on the same weights-only problem."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import PROGRAM, SHARED, command_seconds, compare, note, seconds, seconds_or_timeout
from pysyncon import Synth

import causal_dag as cd


def geos(units, periods):
    """Sales that follow three shared factors, with persistent noise."""
    rng = np.random.default_rng(1)
    wander = rng.normal(size=(units + 3, periods))
    for period in range(1, periods):
        wander[:, period] += 0.7 * wander[:, period - 1]
    sales = 100 + rng.uniform(0, 3, (units, 3)) @ wander[:3] + wander[3:]
    names = [f"geo{unit}" for unit in range(units)]
    return pd.DataFrame(
        {"geo": np.repeat(names, periods), "week": np.tile(np.arange(periods), units), "sales": sales.ravel()}
    )


def peer(data, treated, start):
    """pysyncon at its quickest: matrices, a fixed V, no search over V, and no pool of processes to start."""
    unit, period, outcome = data.columns[:3]
    wide = data.pivot(index=period, columns=unit, values=outcome)
    before = wide.loc[: start - 1]
    ratios = {}
    for name in wide.columns:
        pool = [other for other in wide.columns if other not in (name, treated)]
        fit = Synth()
        fit.fit(
            X0=before[pool], X1=before[name], Z0=before[pool], Z1=before[name], custom_V=np.ones(len(before))
        )
        gaps = (wide[name] - wide[pool] @ fit.W) ** 2
        ratios[name] = gaps.loc[start:].mean() / gaps.loc[: start - 1].mean()
    return sum(ratio >= ratios[treated] for ratio in ratios.values())


def ours(data, treated, start, method="synthetic_control"):
    """From the frame to the rank, with the interval and its held-out fits on top."""
    unit, period, outcome = data.columns[:3]
    lift = cd.lift(data, unit=unit, time=period, outcome=outcome, treated=treated, start=start, method=method)
    return lift.placebo_rank


def race(job, *problem):
    theirs, finished = seconds_or_timeout(lambda: peer(*problem), 30)
    compare(job, "pysyncon", seconds(lambda: ours(*problem)), theirs, 20, finished)


if __name__ == "__main__":
    if (prop99 := SHARED / "audiences" / "prop99.csv").exists():
        race("all placebos, Prop 99 (39 units, 31 years)", pd.read_csv(prop99), "California", 1989)
    race("all placebos, 50 geos, 116 weeks", geos(50, 116), "geo0", 104)
    race("all placebos, 210 geos, 116 weeks", geos(210, 116), "geo0", 104)
    stores = geos(5000, 156)
    many = [f"geo{unit}" for unit in range(500)]
    taken = seconds(lambda: ours(stores, many, 140, "did"))
    note("did, 500 of 5,000 stores, 156 weeks", f"{taken * 1e3:10.3f} ms")
    with TemporaryDirectory() as folder:
        geos(210, 116).to_csv(path := Path(folder, "geos.csv"), index=False)
        flags = "--unit geo --time week --outcome sales --treated geo0 --start 104"
        taken = command_seconds(PROGRAM, "lift", path, *flags.split())
        note("the command, auto, 210 geos, 116 weeks", f"{taken * 1e3:10.3f} ms")
