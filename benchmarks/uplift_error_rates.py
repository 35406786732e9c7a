"""Whether `uplift` sells noise: false findings, the coverage of its band, and how honest its profit is.

python benchmarks/uplift_error_rates.py [--runs 100] [--auto-runs 20] [--rows 2000]
python benchmarks/uplift_error_rates.py --average [--no-steps | --estimate METHOD] [--runs 100] [--rows 2000]

The second measures the average effect where the treatment and the outcome step at the same places.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

import causal_dag as cd

NAMES = ["a", "b", "c", "d", "e"]
COST = 0.5
SCORE = np.array([0.7, -0.4, 0.3, 0.5, -0.2])
# The effect, which averages to the cost, and the chance of treatment.
WORLDS = {
    "one effect, random": (lambda x: 0.5 + 0 * x[0], None),
    "one effect, confounded": (lambda x: 0.5 + 0 * x[0], lambda x: expit(0.7 * x[0] + np.abs(x[1]) - 0.8)),
    "effects differ, random": (lambda x: 0.5 + 0.3 * x[2], None),
}
# The chance of treatment, and the untreated outcome. Only the first five and the plain sum were tuned to.
STEPPED = {
    "one cut-off": (lambda x: 0.15 + 0.7 * (x[0] > 0.3), lambda x: 2 * (x[0] > 0.3) + x[1]),
    "two cut-offs": (
        lambda x: expit(-1 + 2 * (x[0] > 0) - 1.5 * (x[1] > 0.7) + 0.5 * x[2]),
        lambda x: 3 * (x[0] > 0) - 2 * (x[1] > 0.7) + x[2],
    ),
    "corner": (
        lambda x: 0.2 + 0.6 * (x[0] > 0) * (x[1] > -0.5),
        lambda x: 3 * (x[0] > 0) * (x[1] > -0.5) + x[2],
    ),
    "staircase": (
        lambda x: expit(0.8 * np.floor(1.5 * x[0]).clip(-2, 2)),
        lambda x: 2 * np.floor(1.5 * x[0]),
    ),
    "smooth": (lambda x: expit(0.7 * x[0] + np.abs(x[1]) - 0.8), lambda x: x[0] + np.abs(x[1])),
    "band": (
        lambda x: 0.25 + 0.5 * (abs(x[0] - 0.4) < 0.5),
        lambda x: 3 * (abs(x[0] - 0.4) < 0.5) + x[1] ** 2,
    ),
    "either of two": (
        lambda x: 0.2 + 0.5 * ((x[0] > 0.8) | (x[1] < -0.6)),
        lambda x: 2.5 * ((x[0] > 0.8) | (x[1] < -0.6)) + np.sin(2 * x[2]),
    ),
    "three at once": (
        lambda x: 0.3 + 0.5 * (x[:3] > -0.4).all(0),
        lambda x: 2 * (x[:3] > -0.4).all(0) + 0.5 * x[0],
    ),
    "faint in treatment": (lambda x: 0.4 + 0.15 * (x[0] > 0.5), lambda x: 6 * (x[0] > 0.5) + x[0]),
    "cut-off of a sum": (
        lambda x: 0.25 + 0.5 * (x[0] + x[1] > 0.3),
        lambda x: 2 * (x[0] + x[1] > 0.3) + x[2],
    ),
    "score of five": (
        lambda x: 0.2 + 0.55 * (SCORE @ x > 0.6),
        lambda x: 3 * (SCORE @ x > 0.6) + x[1] - np.abs(x[4]),
    ),
    "score beside slopes": (
        lambda x: expit(-1 + 2 * (x[0] - 2 * x[2] > 0) + 0.6 * x[1]),
        lambda x: 2.5 * (x[0] - 2 * x[2] > 0) - x[0] + 2 * x[3],
    ),
    "tiers of a score": (
        lambda x: 0.2 + 0.3 * np.digitize(x[1] + x[2] + x[3], [-1, 1]),
        lambda x: 2 * np.digitize(x[1] + x[2] + x[3], [-1, 1]) + x[0],
    ),
    "band of a score": (
        lambda x: 0.25 + 0.5 * (abs(x[0] + x[3] - 0.5) < 0.8),
        lambda x: 2 * (abs(x[0] + x[3] - 0.5) < 0.8) + x[1],
    ),
    "score and a cut-off": (
        lambda x: 0.25 + 0.5 * (x[1] + 2 * x[4] > 0) * (x[0] < 0.8),
        lambda x: 2 * (x[1] + 2 * x[4] > 0) * (x[0] < 0.8) + np.tanh(x[2]),
    ),
    "cut-off of a ratio": (
        lambda x: 0.25 + 0.5 * (np.exp(0.5 * x[0]) / (4 + x[1]) > 0.3),
        lambda x: 2 * (np.exp(0.5 * x[0]) / (4 + x[1]) > 0.3) + x[2],
    ),
}


def average_effect(world, rows, seed, steps, method=None):
    propensity, baseline = STEPPED[world]
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((len(NAMES), rows))
    treated = rng.uniform(size=rows) < propensity(x)
    y = baseline(x) + 0.5 * treated + rng.standard_normal(rows)
    graph = cd.Graph([f"{', '.join(NAMES)} -> t, y", "t -> y"], treatment="t", outcome="y")
    frame = pd.DataFrame(x.T, columns=NAMES).assign(t=treated, y=y)
    # The average is the same whatever ranks the rows, and a given ranking spares the effect's models.
    if method:
        result = cd.estimate(graph, frame, method=method)
    else:
        result = cd.uplift(graph, frame, rank_by="e", steps=steps)
    low, high = result.interval
    return {"bias": result.value - 0.5, "std_error": result.std_error, "covers": low <= 0.5 <= high}


def report(label, runs):
    figures = "  ".join(f"{name} {value:.3f}" for name, value in pd.DataFrame(runs).mean().items())
    print(f"{label:34} {len(runs):4} runs  {figures}", flush=True)


def run(world, method, rows, seed):
    effect_of, propensity = WORLDS[world]
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((len(NAMES), rows))
    treated = rng.uniform(size=rows) < (propensity(x) if propensity else 0.5)
    effect = effect_of(x)
    y = x[0] + np.abs(x[1]) + treated * effect + rng.standard_normal(rows)
    edges = [f"{', '.join(NAMES)} -> {'t, y' if propensity else 'y'}", "t -> y"]
    frame = pd.DataFrame(x.T, columns=NAMES).assign(t=treated, y=y)
    result = cd.uplift(cd.Graph(edges, treatment="t", outcome="y"), frame, method=method, cost=COST)
    scores = result.scores
    curve = result.curve
    profit = result.targeting.profit
    effect = effect[scores["row"]]
    point = curve[curve["share"] >= 0.3].iloc[0]
    true_uplift = effect[scores["score"] >= point["score"]].sum()
    true_profit = np.mean((effect - COST) * scores["target"])
    return {
        "finds a difference": result.effects_differ,
        "band covers": point["uplift_low"] <= true_uplift <= point["uplift_high"],
        "profit covers": profit.interval[0] - 1e-9 <= true_profit <= profit.interval[1] + 1e-9,
        "true profit": true_profit,
        "reported profit": profit.value,
        "curve's peak": curve["profit"].max(),
    }


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--auto-runs", type=int, default=20)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--average", action="store_true")
    parser.add_argument("--steps", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--estimate", metavar="METHOD", help="With --average, try `estimate` in its place.")
    given = parser.parse_args()
    if given.average:
        for world in STEPPED:
            report(
                world,
                [
                    average_effect(world, given.rows, seed, given.steps, given.estimate)
                    for seed in range(given.runs)
                ],
            )
        return
    for method, runs in (("t_learner", given.runs), ("auto", given.auto_runs)):
        for world in WORLDS if runs else ():
            report(f"{method:10} {world}", [run(world, method, given.rows, seed) for seed in range(runs)])


if __name__ == "__main__":
    main()
