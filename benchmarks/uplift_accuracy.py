"""The default uplift learner's error against the true individual effects, beside econml's and causalml's.

Each figure is a root mean squared error on 10,000 new customers. The learner was tuned on the first eight
models only. The peers take a quarter of an hour on all, so a plain run keeps to those of 2,000 rows.
On one seed a ratio is uncertain by a tenth or more, so settle a close one with more seeds.

    python benchmarks/uplift_accuracy.py [--all] [--seeds 1] [MODEL ...]
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

import causal_dag as cd

NEW_ROWS = 10_000


def normal(rng, rows):
    return rng.standard_normal((8, rows))


def uniform(rng, rows):
    return rng.uniform(size=(6, rows))


def customers(rng, rows):
    """Months since the last order, past spend, three flags and two idle numbers."""
    flags = rng.uniform(size=(3, rows)) < [[0.5], [0.3], [0.15]]
    return np.vstack([rng.integers(1, 13, rows), rng.lognormal(0, 0.8, rows), flags, normal(rng, rows)[:2]])


def correlated(rng, rows):
    return (rng.standard_normal((20, rows)) + 0.7 * rng.standard_normal(rows)) / 1.22


@dataclass(frozen=True)
class World:
    rows: int
    draw: Callable
    mean: Callable  # Of the features and the treatment.
    propensity: Callable | float = 0.5
    noise: float | None = 1.0  # None for a 0/1 outcome.

    def sample(self, seed):
        rng = np.random.default_rng(seed)
        x = self.draw(rng, self.rows)
        new = self.draw(rng, NEW_ROWS)
        propensity = self.propensity(x) if callable(self.propensity) else self.propensity
        treated = (rng.uniform(size=self.rows) < propensity).astype(int)
        mean = self.mean(x, treated)
        y = rng.binomial(1, mean) if self.noise is None else rng.normal(mean, self.noise)
        return x.T, treated, y, new.T, self.mean(new, 1) - self.mean(new, 0)


WORLDS = {
    "constant": World(2_000, normal, lambda x, t: x[0] + 0.5 * x[1] + 0.5 * t),
    "linear_confounded": World(
        5_000, normal, lambda x, t: 2 * x[0] + x[2] + t * (1 + 0.5 * x[0] - 0.3 * x[1]), lambda x: expit(x[0])
    ),
    "stepped": World(5_000, normal, lambda x, t: x[2] + t * (1.0 * (x[0] > 0) - 1.5 * (x[1] > 1))),
    "curved_confounded": World(
        5_000,
        normal,
        lambda x, t: x[0] ** 2 + np.sin(2 * x[1]) + t * (np.sin(1.5 * x[0]) + 0.3 * x[2] ** 2),
        lambda x: expit(0.8 * x[1] + 0.5 * np.abs(x[0]) - 0.4),
    ),
    "binary_logistic": World(
        20_000,
        customers,
        lambda x, t: expit(-1 - 0.1 * x[0] + 0.3 * x[1] + t * (0.6 * x[2] - 0.8 * x[4])),
        noise=None,
    ),
    "binary_stepped_confounded": World(
        5_000,
        uniform,
        lambda x, t: 0.2 + 0.3 * x[0] + t * (0.25 * (x[1] > 0.6) - 0.15 * (x[0] > 0.8)),
        lambda x: 0.2 + 0.6 * x[0],
        None,
    ),
    "binary_constant": World(2_000, uniform, lambda x, t: 0.1 + 0.4 * x[0] + 0.08 * t, noise=None),
    "dense_linear": World(
        2_000,
        normal,
        lambda x, t: x.sum(0) / 2 + t * (np.linspace(-0.4, 0.5, 8) @ x),
        lambda x: expit(x[0] / 2),
    ),
    # Not tuned to. The first four follow Nie and Wager (2021), and the fifth Wager and Athey (2018).
    "hard_nuisances": World(
        2_000,
        uniform,
        lambda x, t: (
            np.sin(np.pi * x[0] * x[1]) + 2 * (x[2] - 0.5) ** 2 + x[3] + (t - 0.5) * (x[0] + x[1]) / 2
        ),
        lambda x: np.clip(np.sin(np.pi * x[0] * x[1]), 0.1, 0.9),
    ),
    "softplus_trial": World(
        2_000,
        normal,
        lambda x, t: np.maximum(x[0] + x[1], x[2]).clip(0) + (t - 0.5) * (x[0] + np.logaddexp(0, x[1])),
    ),
    "constant_confounded": World(
        5_000, normal, lambda x, t: 2 * np.logaddexp(0, x[:3].sum(0)) + t, lambda x: expit(-x[1] - x[2])
    ),
    "unrelated_arms": World(
        5_000,
        normal,
        lambda x, t: np.where(t, x[:3].sum(0), x[3] + x[4]).clip(0),
        lambda x: 1 / (1 + np.exp(-x[0]) + np.exp(-x[1])),
    ),
    "corner": World(
        20_000, uniform, lambda x, t: (t - 0.5) * (1 + expit(20 * x[0] - 7)) * (1 + expit(20 * x[1] - 7))
    ),
    "small_treated_arm": World(
        10_000, customers, lambda x, t: 3 * x[1] + t * (np.log(x[1]) + 2 * x[2] * (x[0] < 5)), 0.15, 3.0
    ),
    "binary_curved_confounded": World(
        10_000,
        customers,
        lambda x, t: expit(-1.5 + 0.6 * np.log(x[1]) + x[3] + t * (0.8 - 0.05 * (x[0] - 5) ** 2)),
        lambda x: expit(np.log(x[1]) - 0.1 * x[0] + 0.5),
        None,
    ),
    "binary_wide": World(
        2_000,
        correlated,
        lambda x, t: expit(x[:5].sum(0) / 3 + t * (0.3 + 0.6 * x[5] - 0.4 * x[6])),
        noise=None,
    ),
}


def ours(world, x, treated, y, new):
    names = [f"x{i}" for i in range(x.shape[1])]
    targets = "t, y" if callable(world.propensity) else "y"
    graph = cd.Graph([f"{', '.join(names)} -> {targets}", "t -> y"], treatment="t", outcome="y")
    result = cd.uplift(graph, pd.DataFrame(x, columns=names).assign(t=treated, y=y))
    return result.score(pd.DataFrame(new, columns=names)).to_numpy()


def peers(world, x, treated, y, new):
    """Each with its own defaults, told only that the treatment is discrete."""
    from causalml.inference import meta
    from econml.dml import CausalForestDML, LinearDML
    from econml.dr import DRLearner
    from xgboost import XGBRegressor

    for model in (
        LinearDML(discrete_treatment=True, random_state=0),
        CausalForestDML(discrete_treatment=True, random_state=0, n_jobs=1),
        DRLearner(random_state=0),
    ):
        yield type(model).__name__, model.fit(y, treated, X=x).effect(new)
    propensity = np.full(len(y), treated.mean())
    if callable(world.propensity):
        from causalml.propensity import compute_propensity_score

        propensity = compute_propensity_score(x, treated)[0]
    for name in "STXR":
        model = getattr(meta, f"Base{name}Regressor")(XGBRegressor())
        model.fit(
            x, treated, y, **({"p": propensity} if name == "R" or not callable(world.propensity) else {})
        )
        given = (
            {"p": np.full(len(new), propensity[0])} if name == "X" and not callable(world.propensity) else {}
        )
        yield f"{name}-XGBoost", model.predict(new, **given)
    if world.noise is None:
        try:
            from causalml.inference.tree import UpliftRandomForestClassifier
        except TypeError:  # Its compiled trees load only with the scikit-learn that they were built for.
            print("causalml's uplift forest does not load with this scikit-learn, and is left out.")
            return
        forest = UpliftRandomForestClassifier(control_name="0", random_state=0, n_jobs=1)
        forest.fit(x, treated.astype(str), y)
        yield "UpliftForest", forest.predict(new)


def error(scores, truth):
    return float(np.sqrt(np.mean((np.ravel(scores) - truth) ** 2)))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("models", nargs="*")
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in given.models or [name for name, world in WORLDS.items() if given.all or world.rows <= 2_000]:
        world = WORLDS[name]
        runs = []
        for seed in range(given.seeds):
            *data, truth = world.sample(seed)
            scores = {"ours": ours(world, *data), **dict(peers(world, *data))}
            runs.append({who: error(each, truth) for who, each in scores.items()})
        errors = pd.DataFrame(runs).mean()
        ratio = errors["ours"] / errors.drop("ours").min()
        figures = "  ".join(f"{who} {value:.3f}" for who, value in errors.items())
        verdict = "ok" if ratio <= 1 else "MISS"
        print(f"{name:26} {world.rows:6,}  {ratio:.2f} of the best peer's  {verdict}  {figures}", flush=True)


if __name__ == "__main__":
    main()
