"""Bias and coverage of forest matching by what the forest is fitted to, beside Mahalanobis matching."""

import numpy as np
import pandas as pd
from harness import note
from scipy.special import expit

import causal_dag as cd

ROWS = 1_000
REPLICATIONS = 40
NAMES = [f"x{number}" for number in range(8)]
GRAPH = cd.Graph([f"{', '.join(NAMES)} -> ad, sales", "ad -> sales"], treatment="ad", outcome="sales")
# The log odds of treatment, and the mean outcome. The true effect is 1.
PROCESSES = {
    "linear": lambda x: (0.35 * x[:6].sum(axis=0) - 0.6, 0.6 * x[2:].sum(axis=0)),
    "products": lambda x: (
        0.5 * x[0] ** 2 + 0.6 * x[1] * x[2] + 0.4 * x[3] - 1.1,
        0.7 * x[0] ** 2 + x[1] * x[2] + np.sin(1.5 * x[3]) + 0.5 * x[4],
    ),
    "waves": lambda x: (
        np.sin(2 * x[0]) + 0.8 * np.abs(x[1]) + 0.6 * x[2:4].max(axis=0) - 1.7,
        1.5 * np.sin(2 * x[0]) + 1.5 * np.abs(x[1]) + np.exp(0.5 * x[2]) + x[2:4].max(axis=0),
    ),
    "steps": lambda x: (
        1.2 * (x[0] > 0.3) + (np.abs(x[1]) > 1) + 0.8 * x[5] - 1.4,
        2 * (x[0] > 0.3) + 1.5 * (np.abs(x[1]) > 1) + x[2] * (x[3] > 0),
    ),
    "weak confounder": lambda x: (0.9 * x[0] + 0.3 * x[1] - 0.7, 0.25 * x[0] + 1.5 * x[2] + x[3] ** 2 + x[4]),
}
METHODS = {
    "forest, outcome": {"method": "forest_matching", "bias_correction": False},
    "forest, treatment": {"method": "forest_matching", "bias_correction": False, "fit_to": "treatment"},
    "Mahalanobis": {"method": "mahalanobis_matching", "bias_correction": False},
}


def sample(process: str, rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    controls = rng.normal(size=(len(NAMES), rows))
    log_odds, mean = PROCESSES[process](controls)
    ad = (rng.random(rows) < expit(log_odds)).astype(int)
    return pd.DataFrame(controls.T, columns=NAMES).assign(ad=ad, sales=mean + ad + rng.normal(size=rows))


if __name__ == "__main__":
    for process in PROCESSES:
        tables = [sample(process, ROWS, seed) for seed in range(REPLICATIONS)]
        for name, options in METHODS.items():
            fits = [cd.estimate(GRAPH, table, estimand="att", **options) for table in tables]
            errors = np.array([fit.value - 1 for fit in fits])
            coverage = np.mean([fit.interval[0] <= 1 <= fit.interval[1] for fit in fits])
            figures = f"bias {errors.mean():+.3f}  sd {errors.std(ddof=1):.3f}  coverage {coverage:.0%}"
            note(f"{process}: {name}", figures)
