"""Bias and coverage where a publisher with very many labels confounds exposure and conversion.

By default, one log of each of two kinds with 100,000 labels. Counting coverage takes many more: see --help.
The outcomes' luck is known here, and is taken out of the bias. What is left gives the expected coverage: the
chance that the interval would cover if the log's outcomes were drawn again.
"""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd
from harness import note
from scipy.special import expit, ndtr

import causal_dag as cd


class Case(NamedTuple):
    rows_a_label: int
    sizes: str = "even"
    exposure: float = -1.0  # The log odds of a middling row.
    outcome: str = "conversion"
    traits: str = "normal"
    power: float = 1.0  # Of Zipf's law.
    effect_slope: float = 0.0  # How much the effect rises with the publisher's quality.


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
    "steep": Case(10, "zipf", outcome="score", power=1.2),
    "varied": Case(12, "zipf", outcome="score", traits="skewed", effect_slope=0.1),
    "common": Case(12, "zipf", exposure=0.5, power=0.9, effect_slope=0.1),
}
FITS = [  # `auto` is `aipw` here, but for the kind of errors.
    (method, estimand) for estimand in ("ate", "att") for method in ("auto", "ipw", "propensity_matching")
]
GRAPH = cd.Graph(
    ["publisher, intent -> exposed, outcome", "exposed -> outcome"],
    nodes={"publisher": {"type": "category"}},
    treatment="exposed",
    outcome="outcome",
)


def simulate(case: Case, labels: int, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """A log, and each row's expected outcome without and with the ad."""
    rng = np.random.default_rng(seed)
    rows = labels * case.rows_a_label
    shares = 1 / np.arange(1, labels + 1) ** (case.power * (case.sizes == "zipf"))
    publisher = rng.choice(labels, rows, p=shares / shares.sum())
    traits = {
        "normal": rng.normal(size=labels),
        "skewed": (rng.gamma(4, size=labels) - 4) / 2,
        "two kinds": np.where(rng.random(labels) < 0.3, 1.5, -0.65),
    }
    quality = traits[case.traits][publisher]
    own = rng.normal(size=labels)[publisher]
    intent = 0.3 * quality + rng.normal(size=rows)
    exposed = rng.random(rows) < expit(case.exposure + quality + 0.3 * intent + 0.2 * np.abs(intent))
    index = -5 + 0.7 * quality + 0.3 * own + 0.4 * np.abs(intent)
    lifted = index + 0.2 + case.effect_slope * quality
    off, on = (index, lifted) if case.outcome == "score" else (expit(index), expit(lifted))
    if case.outcome == "score":
        outcome = np.where(exposed, on, off) + rng.normal(size=rows)
    else:
        outcome = 1.0 * (rng.random(rows) < np.where(exposed, on, off))
    if case.outcome == "revenue":
        outcome *= rng.exponential(size=rows)
    return (
        pd.DataFrame({"publisher": publisher, "intent": intent, "exposed": 1 * exposed, "outcome": outcome}),
        off,
        on,
    )


def outcome_noise(table: pd.DataFrame, log: pd.DataFrame, means: np.ndarray) -> tuple[float, float]:
    """The part of the estimate that is the outcomes' own luck, and its standard deviation."""
    weights = table["weight"].to_numpy()
    exposed = log["exposed"].to_numpy()
    parts = weights / np.bincount(exposed, weights)[exposed] * (2 * exposed - 1) * (log["outcome"] - means)
    return parts.sum(), np.linalg.norm(parts)


def measure(name: str, labels: int, seeds: range, fits: list[tuple[str, str]], borrow: str) -> None:
    found: dict[tuple[str, str], list] = {fit: [] for fit in fits}
    for seed in seeds:
        log, off, on = simulate(CASES[name], labels, seed)
        exposed = log["exposed"].to_numpy() == 1
        naive = on[exposed].mean() - off[~exposed].mean()
        for method, estimand in fits:
            truth = (on - off)[exposed].mean() if estimand == "att" else (on - off).mean()
            options = {} if method == "propensity_matching" else {"borrow": borrow}
            try:
                fit = cd.estimate(GRAPH, log, method=method, estimand=estimand, **options)
            except cd.DataError:
                continue
            noise, deviation = outcome_noise(fit.weights, log, np.where(exposed, on, off))
            ends = np.array(fit.interval) - truth
            found[method, estimand].append(
                (
                    1 - (fit.value - noise - truth) / (naive - truth),
                    deviation / (naive - truth),
                    ends[0] <= 0 <= ends[1],
                    np.diff(ndtr((ends - noise) / deviation)).item(),
                    fit.estimand != estimand,
                )
            )
    for (method, estimand), draws in found.items():
        job = f"{name}: {method}, {estimand}"
        if not draws:
            note(job, "refused")
            continue
        removed, luck, covered, expected, narrowed = np.mean(draws, axis=0)
        note(
            job,
            f"bias removed {removed:6.1%} (one log ± {luck:.1%})  covered {covered:4.0%} of {len(draws)}  "
            f"expected {expected:4.0%}  narrower estimand {narrowed:4.0%}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=["even10", "zipf10"], help=" ".join(CASES))
    parser.add_argument("--labels", type=int, default=100_000)
    parser.add_argument("--replications", type=int, default=1)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--auto", action="store_true", help="Fit only the default method.")
    parser.add_argument("--borrow", default="effects", help="As for `estimate`.")
    given = parser.parse_args()
    for case_name in given.cases:
        chosen = range(given.seed, given.seed + given.replications)
        measure(case_name, given.labels, chosen, FITS[:1] if given.auto else FITS, given.borrow)
