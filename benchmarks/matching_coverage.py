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
    ("Propensity, corrected", {"method": "propensity_matching"}, 1, {500: 1000, 5000: 500}),
    ("Propensity", PROPENSITY, 1, {500: 1000, 5000: 500}),
    ("Propensity taken as known", PROPENSITY | {"errors": "hc1"}, 1, {500: 1000}),
    ("Prognostic score", PROPENSITY | {"fit_to": "outcome"}, 1, {500: 1000}),
    ("Mahalanobis, corrected, 5 rows a user", CORRECTED, 5, {1000: 500}),
    ("Propensity, 5 rows a user", PROPENSITY, 5, {1000: 500}),
]
# The logit of treatment, and the untreated outcome.
CURVED = {
    "saturating": (lambda a, b, c: np.tanh(2 * a) + 0.4 * b - 0.7, lambda a, b, c: 4 * np.tanh(2 * a) + b),
    "waves": (lambda a, b, c: np.cos(2 * a) + 0.3 * c - 1, lambda a, b, c: 3 * np.cos(2 * a) + c**2),
    "cut-off": (lambda a, b, c: 1.5 * (a > 0.5) - 1.3, lambda a, b, c: 3 * (a > 0.5) + b * c),
    "log-linear": (lambda a, b, c: 0.5 * (a + b) - 1, lambda a, b, c: 3 * np.exp(0.4 * (a + b) + 0.2 * c)),
    "hinge of a sum": (
        lambda a, b, c: 0.8 * np.maximum(a + b, 0) - 1.3,
        lambda a, b, c: 2 * np.maximum(a + b, 0) + c,
    ),
}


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


def curved_confounding(replications=200, rows=1000):
    """The default correction and the linear one. None of these processes had a say in any tuning."""
    for label, (index, baseline) in CURVED.items():
        rng = np.random.default_rng(7)
        x = rng.normal(size=(6, replications, rows))
        t = 1.0 * (rng.random(x[0].shape) < expit(index(*x[:3])))
        y = baseline(*x[:3]) + t * (1 + x[3]) + rng.normal(size=t.shape)
        data = Dataset(dict(zip("abcdefty", (*x, t, y), strict=True)))
        for method in ("mahalanobis_matching", "propensity_matching"):
            figures = []
            for name, options in (("default", {}), ("linear", {"bias_correction": True})):
                chosen = EstimateOptions.parse(options | {"method": method, "estimand": "att"})
                fits = fit_batch(
                    make_plan(GRAPH, chosen, is_series=False, is_panel=False, is_binary=True), data
                )
                covers = np.mean((fits.low < 1) & (fits.high > 1))
                figures.append(f"{name} {covers:.1%}, bias {fits.value.mean() - 1:+.3f}")
            note(f"{method}, {label}", "; ".join(figures))


def main():
    curved_confounding()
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
