"""Genetic matching against GenMatch on lalonde, for time and balance; and its time on larger tables."""

import json
import time
from functools import partial

import numpy as np
import pandas as pd
from forest_accuracy import GRAPH, sample
from harness import SHARED, compare, note, run_r, seconds
from scipy.stats import kstwobign, ttest_rel

import causal_dag as cd
from causal_dag.estimators.result import Estimate

LALONDE = SHARED / "audiences" / "lalonde.csv"
CONTROLS = ["age", "educ", "black", "hispan", "married", "nodegree", "re74", "re75"]
GENMATCH = f"""
d <- read.csv({json.dumps(str(LALONDE))})
X <- with(d, cbind(age, educ, race == "black", race == "hispan", married, nodegree, re74, re75))
search <- function(seed) Matching::GenMatch(
  d$treat, X, pop.size = 100, print.level = 0, unif.seed = seed, int.seed = seed)
invisible(loadNamespace("Matching"))
cat("\\n", median(sapply(1:3, function(seed) {{ set.seed(seed); system.time(search(seed))[["elapsed"]] }})))
"""


def least_p(fit: Estimate, data: pd.DataFrame) -> float:
    """GenMatch's own measure: the smallest p-value of the paired t-tests and the KS tests."""
    pairs = fit.pairs
    values = data[CONTROLS].to_numpy(float)
    matches = pd.DataFrame(values[pairs.match] * pairs[["share"]].to_numpy()).groupby(pairs.row).sum()
    paired = np.nanmin(ttest_rel(values[matches.index], matches).pvalue)
    return float(min(paired, kstwobign.sf(fit.balance.ks_after.max() * np.sqrt(len(matches) / 2))))


def balance(job: str, figures: object) -> None:
    low = np.min(figures, axis=0)
    high = np.max(figures, axis=0)
    labels = ("largest SMD", "mean SMD", "least p")
    note(job, "  ".join(f"{x} {a:.3f} to {b:.3f}" for x, a, b in zip(labels, low, high, strict=True)))


def main() -> None:
    data = pd.read_csv(LALONDE)
    data = data.assign(black=(data.race == "black") * 1, hispan=(data.race == "hispan") * 1)
    graph = cd.Graph([f"{', '.join(CONTROLS)} -> treat, re78", "treat -> re78"])
    fit = partial(cd.estimate, graph, data, "treat", "re78", method="genetic_matching", estimand="att")
    fits = [fit(seed=seed) for seed in range(10)]
    gaps = [each.balance.smd_after.abs() for each in fits]
    ours = [(gap.max(), gap.mean(), least_p(each, data)) for gap, each in zip(gaps, fits, strict=True)]
    balance("Genetic matching on lalonde, 10 seeds", ours)
    runs = json.loads(LALONDE.with_name("reference.json").read_text())["lalonde"]["genmatch"]["runs"]
    balance("GenMatch, 3 seeds", [(run["max_abs_smd"], run["mean_abs_smd"], run["min_p"]) for run in runs])
    compare("Genetic matching on lalonde", "GenMatch", seconds(fit), run_r(GENMATCH), 10)
    for rows in (10_000, 100_000):
        table = sample("products", rows, 0)
        for method in ("mahalanobis_matching", "genetic_matching", "forest_matching"):
            start = time.perf_counter()
            found = cd.estimate(GRAPH, table, method=method, estimand="att")
            taken = time.perf_counter() - start
            gap = found.balance.smd_after.abs().max()
            note(
                f"{method}, {rows:,} rows",
                f"{taken:.1f} s  largest SMD {gap:.3f}  error {found.value - 1:+.3f}",
            )


if __name__ == "__main__":
    main()
