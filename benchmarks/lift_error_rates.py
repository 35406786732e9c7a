"""How often each lift method finds a campaign that did nothing, and one that worked, under AR(1) 0.7 noise.

`python benchmarks/lift_error_rates.py [RUNS [LEVEL [DRIFT]]]`. Power is at a lift of 2.5 standard deviations
of one period's gap. The last column is how often `auto` finds the lift that it calls detectable.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from causal_dag.campaigns.lift.analysis import measure_lift
from causal_dag.campaigns.lift.methods import registry
from causal_dag.campaigns.lift.options import MethodOptions
from causal_dag.campaigns.lift.panel import Panel

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 400
LEVEL = float(sys.argv[2]) if len(sys.argv) > 2 else 0.95
DRIFT = sys.argv[3] if len(sys.argv) > 3 else "graded"
ALPHA = round(1 - LEVEL, 12)
METHODS = ("auto", *registry.METHODS)
# Treated units, donors, periods before, periods after, and what else is hard.
SHAPES = [
    (1, 39, 52, 8, ""),
    (1, 19, 12, 6, ""),
    (1, 5, 12, 6, ""),
    (1, 5, 104, 12, ""),
    (1, 1, 30, 10, ""),
    (3, 20, 30, 10, ""),
    (3, 8, 30, 10, ""),
    (20, 20, 30, 10, ""),
    (1, 20, 30, 10, "unequal sizes"),
    (3, 8, 30, 10, "unequal sizes"),
    (12, 20, 30, 10, "unequal sizes"),
    (1, 20, 30, 10, "treated far the largest"),
    (1, 20, 30, 10, "treated 3 times as noisy"),
    (12, 20, 30, 10, "treated share a shock"),
    (3, 20, 40, 10, "two hidden factors"),
    (6, 20, 30, 12, "staggered"),
    (1, 20, 104, 8, "treated have their own season"),
    (1, 20, 40, 10, "treated drift away"),
    (1, 20, 40, 10, "treated drift gently"),
    # The allowance for drift was not tuned to these.
    (2, 30, 60, 12, "treated drift at random"),
    (5, 10, 26, 6, "treated drift at random"),
    (1, 25, 78, 13, "treated drift in a curve"),
    (1, 20, 40, 10, "treated wander"),
    (2, 20, 40, 10, "all have their own slope"),
]


def ar1(rng, series, periods, rho=0.7):
    noise = rng.normal(size=(periods, series))
    for period in range(1, periods):
        noise[period] = rho * noise[period - 1] + np.sqrt(1 - rho**2) * noise[period]
    return noise.T


def world(rng, treated, donors, before, after, twist):
    """A panel with no lift, and the standard deviation of one period's gap."""
    units = treated + donors
    clock = np.arange(before + after)
    noise = ar1(rng, units, len(clock))
    sizes = np.ones((units, 1))
    loudness = np.ones((units, 1))
    shared = 6 * np.sin(2 * np.pi * (clock / 52 + rng.uniform())) + 2 * ar1(rng, 1, len(clock))
    starts = before + np.arange(treated) % 3 * (after // 3) * (twist == "staggered")
    if twist in ("unequal sizes", "treated far the largest"):
        sizes = rng.lognormal(0, 1, (units, 1))
    if twist == "treated far the largest":
        sizes[:treated] = 3 * sizes.max()
    if twist == "treated 3 times as noisy":
        loudness[:treated] = 3
    if twist == "treated share a shock":
        noise[:treated] += 0.5 * ar1(rng, 1, len(clock))
    if twist == "two hidden factors":
        noise += rng.uniform(0, 2, (units, 2)) @ ar1(rng, 2, len(clock), 0.9)
    if twist == "treated have their own season":
        noise[:treated] += 2 * np.sin(2 * np.pi * (clock / 52 + rng.uniform()))
    # Drift breaks the assumption of every method but prepost.
    if twist in ("treated drift away", "treated drift gently"):
        noise[:treated] += (0.05 if "gently" in twist else 0.1) * clock
    if twist == "treated drift at random":
        noise[:treated] += rng.uniform(-5, 5) / np.sqrt(treated) * clock / len(clock)
    if twist == "treated drift in a curve":
        noise[:treated] += 2.5 * (clock / len(clock)) ** 1.5
    if twist == "treated wander":
        noise[:treated] += 0.25 * rng.normal(size=len(clock)).cumsum()
    if twist == "all have their own slope":
        noise += rng.normal(0, 0.04, (units, 1)) * clock
    sales = sizes * (rng.normal(100, 5, (units, 1)) + shared + loudness * noise)
    names = tuple(map(str, range(units)))
    groups = sales[:treated], starts, sales[treated:], names[:treated], names[treated:]
    own = np.mean((sizes * loudness)[:treated] ** 2) / treated
    return Panel(*groups, tuple(clock), "sales", "week"), np.sqrt(own + sizes[:treated].mean() ** 2 / donors)


def rates(shape):
    rng = np.random.default_rng(SHAPES.index(shape))
    found = []
    detected = []
    options = [MethodOptions(method=method, level=LEVEL, drift=DRIFT) for method in METHODS]
    with threadpool_limits(1):
        for _ in range(RUNS):
            panel, gap = world(rng, *shape)
            fits = [measure_lift(panel, each) for each in options]
            assert all(
                (fit.p_value <= ALPHA) == (not fit.interval[0] <= 0 <= fit.interval[1]) for fit in fits
            )
            # A constant lift moves the interval and changes nothing else.
            found.append([(fit.p_value <= ALPHA, fit.interval[0] + 2.5 * gap > 0) for fit in fits])
            detected.append(fits[0].interval[0] + fits[0].detectable_lift > 0)
    return 100 * np.mean(found, 0), 100 * np.mean(detected)


if __name__ == "__main__":
    print(f"False positives and power, in percent of {RUNS} runs, for a test at {ALPHA:.0%}.")
    print("At 5%, the target is at most 7% false positives.")
    print(f"{'treated, donors, before, after':44}", *(f"{method:>17}" for method in METHODS), " detectable")
    with ProcessPoolExecutor() as pool:
        for shape, (found, detected) in zip(SHAPES, pool.map(rates, SHAPES), strict=True):
            cells = (f"{false:12.1f} {power:4.0f}" for false, power in found)
            print(f"{' '.join(f'{part:<3}' for part in shape):44}", *cells, f"{detected:11.0f}", flush=True)
