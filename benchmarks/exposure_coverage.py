"""How often the interval of `exposure` covers the true lift, and how often its placebo raises an alarm.

Each run is a new simulated city. The truth is the lift among all the exposed, including any that the
analysis leaves out. The last cities have no effect, and logs that are changed in a way that misleads.

    python benchmarks/exposure_coverage.py [--runs 40] [CITY ...]
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing import Pool

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import causal_dag as cd

LEAST_COVERAGE = 0.90
MOST_FALSE_ALARMS = 0.10


def beside_the_store(city, rng):
    """The ad is on the way to the store, so that a visit causes a pass."""
    visits = city.visits[city.visits["place"] == city.store]
    on_the_way = visits[["person"]].assign(
        time=visits["time"] - pd.Timedelta(minutes=3), viewable=(rng.random(len(visits)) < 0.3).astype(int)
    )
    others = city.passes.assign(viewable=(rng.random(len(city.passes)) < 0.3).astype(int))
    return pd.concat([others, on_the_way])


def fixed_routes(city, rng):
    """A person always faces the ad or never does, and commuters mostly do."""
    faces = rng.random(len(city.truth)) < 0.3 + 0.35 * city.truth["commuter"]
    return city.passes.assign(viewable=faces[city.passes["person"]].to_numpy())


def no_earlier_passes(city, rng):
    return city.passes[city.passes["time"] >= city.start]


@dataclass(frozen=True)
class Setting:
    people: int = 2_000
    effect: float = 0.1
    confounding: float = 1.0
    passes: Callable | None = None
    share_of_runs: float = 1.0


CITIES = {
    "usual": Setting(),
    "no_effect": Setting(effect=0),
    "no_confounding": Setting(confounding=0),
    "strong_confounding": Setting(confounding=2),
    "small": Setting(people=600),
    "large": Setting(people=20_000, share_of_runs=0.2),
    "beside_the_store": Setting(effect=0, passes=beside_the_store),
    "fixed_routes": Setting(effect=0, passes=fixed_routes),
    "no_earlier_passes": Setting(effect=0, passes=no_earlier_passes),
}


def one_run(name, seed):
    setting = CITIES[name]
    city = cd.city(people=setting.people, effect=setting.effect, confounding=setting.confounding, seed=seed)
    passes = setting.passes(city, np.random.default_rng([seed, 1])) if setting.passes else city.passes
    found = cd.exposure(city.people, passes, city.visits, start=city.start, store=city.store)
    truth = city.true_lift
    low, high = found.interval
    folds = found.estimates["matching"].folds
    return {
        "truth": truth,
        "raw bias": found.naive - truth,
        "bias": found.value - truth,
        "std_error": found.std_error,
        "coverage": low <= truth <= high,
        "folds cover": min(folds) <= truth <= max(folds),
        "left out": found.left_out / (found.left_out + found.exposed),
        "placebo": found.placebo.value,
        "alarms": not found.placebo.passed,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("cities", nargs="*", default=list(CITIES))
    given = parser.parse_args()
    rows = {}
    with Pool(initializer=threadpool_limits, initargs=(1,)) as pool:
        for name in given.cities:
            count = round(given.runs * CITIES[name].share_of_runs)
            first = 10_000 * list(CITIES).index(name)
            runs = pd.DataFrame(pool.starmap(one_run, [(name, first + run) for run in range(count)]))
            rows[name] = {"runs": count, **runs.mean(), "sd": runs["bias"].std()}
            print(name, {key: round(float(value), 4) for key, value in rows[name].items()}, file=sys.stderr)
    table = pd.DataFrame(rows).T
    print(table.round(4).to_string())
    coverage, alarms = (np.average(table[key], weights=table["runs"]) for key in ("coverage", "alarms"))
    print(f"All runs: coverage {coverage:.1%}, false alarms of the placebo {alarms:.1%}")
    return 0 if coverage >= LEAST_COVERAGE and alarms <= MOST_FALSE_ALARMS else 1


if __name__ == "__main__":
    sys.exit(main())
