"""Bias and coverage where a publisher with very many labels confounds exposure and conversion.

By default, one log of each of two kinds with 100,000 labels. Coverage takes many more: see --help.
"""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd
from harness import note
from scipy.special import expit

import causal_dag as cd


class Case(NamedTuple):
    rows_a_label: int
    sizes: str = "even"
    exposure: float = -1.0  # The log odds of a middling row.
    outcome: str = "conversion"
    traits: str = "normal"


CASES = {
    "even10": Case(10),
    "even20": Case(20),
    "even50": Case(50),
    "zipf10": Case(10, "zipf"),
    "zipf30": Case(30, "zipf"),
    "rare": Case(20, exposure=-3.0),
    "holdout": Case(20, exposure=2.0),
    "revenue": Case(15, "zipf", outcome="revenue"),
    "score": Case(15, outcome="score"),
    "skewed": Case(12, traits="skewed"),
    "two_kinds": Case(12, "zipf", traits="two kinds"),
    "thin": Case(4),
}
FITS = [("auto", "ate"), ("ipw", "ate"), ("aipw", "att"), ("ipw", "att"), ("propensity_matching", "att")]
GRAPH = cd.Graph(
    ["publisher, intent -> exposed, outcome", "exposed -> outcome"],
    nodes={"publisher": {"type": "category"}},
    treatment="exposed",
    outcome="outcome",
)


def simulate(case: Case, labels: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A log, and each row's true effect."""
    rng, rows = np.random.default_rng(seed), labels * case.rows_a_label
    shares = 1 / np.arange(1, labels + 1) ** (case.sizes == "zipf")
    publisher = rng.choice(labels, rows, p=shares / shares.sum())
    traits = {
        "normal": rng.normal(size=labels),
        "skewed": (rng.gamma(4, size=labels) - 4) / 2,
        "two kinds": np.where(rng.random(labels) < 0.3, 1.5, -0.65),
    }
    quality, own = traits[case.traits][publisher], rng.normal(size=labels)[publisher]
    intent = 0.3 * quality + rng.normal(size=rows)
    exposed = rng.random(rows) < expit(case.exposure + quality + 0.3 * intent + 0.2 * np.abs(intent))
    index = -5 + 0.7 * quality + 0.3 * own + 0.4 * np.abs(intent)
    off, on = (index, index + 0.2) if case.outcome == "score" else (expit(index), expit(index + 0.2))
    if case.outcome == "score":
        outcome = np.where(exposed, on, off) + rng.normal(size=rows)
    else:
        outcome = 1.0 * (rng.random(rows) < np.where(exposed, on, off))
    if case.outcome == "revenue":
        outcome *= rng.exponential(size=rows)
    return pd.DataFrame(
        {"publisher": publisher, "intent": intent, "exposed": 1 * exposed, "outcome": outcome}
    ), on - off


def measure(name: str, labels: int, seeds: range, fits: list[tuple[str, str]]) -> None:
    found: dict[tuple[str, str], list] = {fit: [] for fit in fits}
    for seed in seeds:
        log, effects = simulate(CASES[name], labels, seed)
        naive = log.groupby("exposed")["outcome"].mean().diff().iloc[1]
        for method, estimand in fits:
            truth = effects[log["exposed"] == 1].mean() if estimand == "att" else effects.mean()
            try:
                fit = cd.estimate(GRAPH, log, method=method, estimand=estimand)
            except cd.DataError:
                continue
            covers = fit.interval[0] <= truth <= fit.interval[1]
            found[method, estimand].append(
                (fit.value - truth, naive - truth, covers, fit.estimand != estimand, fit.std_error)
            )
    for (method, estimand), draws in found.items():
        job = f"{name}: {method}, {estimand}"
        if not draws:
            note(job, "refused")
            continue
        error, bias, coverage, narrowed, std_error = np.mean(draws, axis=0)
        note(
            job,
            f"bias removed {1 - error / bias:6.1%} ± {std_error / bias / len(draws) ** 0.5:.1%}  "
            f"coverage {coverage:4.0%} of {len(draws)}  narrower estimand {narrowed:4.0%}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=["even10", "zipf10"], help=" ".join(CASES))
    parser.add_argument("--labels", type=int, default=100_000)
    parser.add_argument("--replications", type=int, default=1)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--auto", action="store_true", help="Fit only the default method.")
    given = parser.parse_args()
    for case_name in given.cases:
        chosen = range(given.seed, given.seed + given.replications)
        measure(case_name, given.labels, chosen, FITS[:1] if given.auto else FITS)
