"""How often a test in the units that `lift --choose` picked finds a campaign that did nothing.

`python benchmarks/lift_choice.py [RUNS [SEED]]`. The units are picked on the history, and the weeks after
it are then measured by the default method. Beside them stand units that were drawn at random. Power is at the
lift that the choice called detectable.
"""

import sys

import numpy as np
from scipy.signal import lfilter

from causal_dag.campaigns.lift.analysis import measure_lift
from causal_dag.campaigns.lift.market_selection import choose_units
from causal_dag.campaigns.lift.options import MethodOptions
from causal_dag.campaigns.lift.panel import Panel

# Units to choose, all units, periods before, periods after, and what else is hard.
SHAPES = [
    (3, 40, 52, 8, "all alike"),
    (1, 40, 104, 8, "all alike"),
    (3, 30, 52, 8, "unequal sizes and noise"),
    (4, 30, 78, 8, "two hidden factors"),
    (3, 30, 52, 8, "all have their own slope"),
    (2, 25, 52, 6, "all wander"),
    # Nothing was tuned to these.
    (2, 10, 40, 6, "all alike"),
    (5, 50, 104, 12, "a third drift"),
    (3, 25, 104, 4, "all have their own season"),
    (10, 40, 26, 4, "independent weeks"),
]


def ar1(rng, series, periods, rho):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=(series, periods + 50)))[:, 50:]


def world(rng, units, periods, twist):
    clock = np.arange(periods)
    noise = ar1(rng, units, periods, 0.0 if twist == "independent weeks" else 0.7)
    sizes = np.ones((units, 1))
    if twist == "unequal sizes and noise":
        sizes = rng.lognormal(0, 1, (units, 1))
        noise *= sizes**-0.3 * rng.lognormal(0, 0.3, (units, 1))
    if twist == "two hidden factors":
        noise += rng.uniform(0, 2, (units, 2)) @ ar1(rng, 2, periods, 0.9)
    if twist == "all have their own slope":
        noise += rng.normal(0, 0.04, (units, 1)) * clock
    if twist == "all wander":
        noise += 0.3 * rng.normal(size=noise.shape).cumsum(axis=1)
    if twist == "a third drift":
        noise += (rng.random((units, 1)) < 1 / 3) * rng.uniform(-6, 6, (units, 1)) * (clock / periods) ** 1.5
    if twist == "all have their own season":
        noise += rng.uniform(0, 2, (units, 1)) * np.sin(2 * np.pi * (clock / 52 + rng.random((units, 1))))
    shared = 6 * np.sin(2 * np.pi * (clock / 52 + rng.uniform())) + 2 * ar1(rng, 1, periods, 0.7)
    return sizes * (rng.normal(100, 5, (units, 1)) + shared + noise)


def panel_of(sales, treated, start):
    donors = [unit for unit in range(len(sales)) if unit not in treated]
    names = tuple(map(str, treated)), tuple(map(str, donors))
    groups = sales[treated], np.full(len(treated), start), sales[donors]
    return Panel(*groups, *names, tuple(range(sales.shape[1])), "sales", "week")


def run(rng, count, units, before, after, twist):
    sales = world(rng, units, before + after, twist)
    options = MethodOptions()
    choice = choose_units(panel_of(sales[:, :before], [], before), options, count, after, None)
    chosen = measure_lift(panel_of(sales, [*map(int, choice.treated)], before), options)
    drawn = measure_lift(panel_of(sales, [*rng.choice(units, count, replace=False)], before), options)
    margins = [each.inference.margin / each.observed for each in (chosen, drawn)]
    detected = chosen.interval[0] + choice.detectable_lift > 0
    return chosen.p_value <= 0.05, drawn.p_value <= 0.05, detected, *margins


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 400
    seed = int(sys.argv[2]) if sys.argv[2:] else 0
    print(f"In percent of {runs} runs. The target is at most 7% false positives.")
    print(f"{'chosen, units, before, after':44} false: chosen  random   power   margin over random's")
    for position, shape in enumerate(SHAPES):
        rng = np.random.default_rng([seed, position])
        chosen, drawn, power, margin, usual = np.mean([run(rng, *shape) for _ in range(runs)], axis=0)
        figures = f"{100 * chosen:13.1f} {100 * drawn:7.1f} {100 * power:7.0f} {margin / usual:10.2f}"
        print(f"{' '.join(f'{part:<3}' for part in shape):44}", figures, flush=True)
