"""How often the 95% intervals of matching hold the truth: six mixed covariates and a 0/1 outcome."""

import numpy as np
from harness import note
from scipy.special import expit

import causal_dag as cd
from causal_dag.estimators.fitting import fit_batch
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import make_plan
from causal_dag.tables.dataset import Dataset

GRAPH = cd.Graph(["a, b, c, d, e, f -> t, y", "t -> y"], treatment="t", outcome="y")
PROPENSITY = {"method": "propensity_matching", "bias_correction": False}
CORRECTED = {"method": "mahalanobis_matching"}
# A label, the options, the rows of each user, and the replications at each size.
CASES = [
    ("Mahalanobis, corrected", CORRECTED, 1, {500: 1000, 2000: 600, 5000: 500}),
    ("Propensity, corrected", PROPENSITY | {"bias_correction": True}, 1, {500: 1000, 5000: 500}),
    ("Propensity", PROPENSITY, 1, {500: 1000, 5000: 500}),
    ("Propensity taken as known", PROPENSITY | {"errors": "hc1"}, 1, {500: 1000}),
    ("Prognostic score", PROPENSITY | {"fit_to": "outcome"}, 1, {500: 1000}),
    ("Mahalanobis, corrected, 5 rows a user", CORRECTED, 5, {1000: 500}),
    ("Propensity, 5 rows a user", PROPENSITY, 5, {1000: 500}),
]


def draw(replications, rows, per_user):
    """The data, and their average effects. A user's rows share four covariates and a hidden taste."""
    rng = np.random.default_rng([rows, per_user])
    by_row = (replications, rows)
    by_user = (replications, rows // per_user)
    traits = rng.normal(size=by_user), rng.poisson(2, by_user), rng.random(by_user) < 0.4
    traits += rng.choice(3, by_user, p=[0.5, 0.3, 0.2]), rng.normal(size=by_user) * (per_user > 1)
    a, c, d, f, taste = (np.repeat(1.0 * trait, per_user, axis=1) for trait in traits)
    b = rng.uniform(-1.7, 1.7, by_row)
    e = 1.0 * (rng.random(by_row) < 0.5)
    chance = expit(-1.3 + 0.5 * a + 0.3 * b + 0.2 * c + 0.5 * d - 0.4 * e + 0.4 * (f == 1) - 0.3 * (f == 2))
    index = -0.9 + 0.6 * a - 0.4 * b + 0.25 * c + 0.6 * d + 0.4 * e + 0.5 * (f == 2) + taste
    off = expit(index)
    on = expit(index + 0.5 + 0.3 * a + 0.5 * taste)
    t = 1.0 * (rng.random(by_row) < chance)
    y = 1.0 * (rng.random(by_row) < np.where(t, on, off))
    columns = dict(zip("abcdefty", (a, b, c, d, e, f, t, y), strict=True))
    data = Dataset(
        columns, {"f": ("p", "q", "r")}, unit=np.arange(rows) // per_user if per_user > 1 else None
    )
    return data, {"ate": np.mean(on - off), "att": np.average(on - off, weights=chance)}


def main():
    for label, options, per_user, sizes in CASES:
        for rows, replications in sizes.items():
            data, truths = draw(replications, rows, per_user)
            figures = []
            for estimand, truth in truths.items():
                chosen = EstimateOptions.parse(options | {"estimand": estimand})
                plan = make_plan(GRAPH, chosen, is_series=False, is_panel=per_user > 1, is_binary=True)
                fits = fit_batch(plan, data)
                figures.append(f"{estimand} {np.mean((fits.low < truth) & (truth < fits.high)):.1%}")
            note(f"{label}, {rows:,} rows", f"{', '.join(figures)} of {replications:,}")


if __name__ == "__main__":
    main()
