"""Whether `uplift` sells noise: false findings, the coverage of its band, and how honest its profit is.

python benchmarks/uplift_error_rates.py [--runs 100] [--auto-runs 20] [--rows 2000]
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

import causal_dag as cd

NAMES = ["a", "b", "c", "d", "e"]
COST = 0.5
# The effect, which averages to the cost, and the chance of treatment.
WORLDS = {
    "one effect, random": (lambda x: 0.5 + 0 * x[0], None),
    "one effect, confounded": (lambda x: 0.5 + 0 * x[0], lambda x: expit(0.7 * x[0] + np.abs(x[1]) - 0.8)),
    "effects differ, random": (lambda x: 0.5 + 0.3 * x[2], None),
}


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
    given = parser.parse_args()
    for method, runs in (("t_learner", given.runs), ("auto", given.auto_runs)):
        for world in WORLDS if runs else ():
            means = pd.DataFrame([run(world, method, given.rows, seed) for seed in range(runs)]).mean()
            figures = "  ".join(f"{name} {value:.3f}" for name, value in means.items())
            print(f"{method:10} {world:23} {runs:4} runs  {figures}", flush=True)


if __name__ == "__main__":
    main()
