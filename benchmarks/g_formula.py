"""The g-formula with its interval, beside zEpid's iterated g-formula with a bootstrap, in CPU seconds.

Both give always against never, on three visits and a 0/1 outcome, which is the kind that zEpid takes.
"""

import time
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from harness import compare, note
from zepid.causal.gformula import IterativeCondGFormula

import causal_dag as cd

RESAMPLES = 200
TREATMENTS = ["a0", "a1", "a2"]
MODEL = cd.Model(
    {
        "u": "normal()",
        "l0": "0.5 * u + normal()",
        "a0": "bernoulli(logistic(0.5 * l0))",
        "l1": "0.4 * l0 - 0.5 * a0 + 0.5 * u + normal()",
        "a1": "bernoulli(logistic(-0.5 + 0.5 * l1 + a0))",
        "l2": "0.4 * l1 - 0.5 * a1 + 0.5 * u + normal()",
        "a2": "bernoulli(logistic(-0.5 + 0.5 * l2 + a1))",
        "y": "bernoulli(logistic(0.7 * u + 0.3 * l2 - 0.3 * (a0 + a1 + a2) - 0.3 * a2 * l2))",
    },
    treatment=TREATMENTS,
    outcome="y",
    latent="u",
)
FORMULAS = ["a0 + l0", "a0 + a1 + l0 + l1", "a0 + a1 + a2 * l2 + l0 + l1"]


def zepid_effect(data: pd.DataFrame) -> float:
    """zEpid wants an outcome at each visit, and nobody has it before the last."""
    fit = IterativeCondGFormula(data.assign(y0=0, y1=0), TREATMENTS, ["y0", "y1", "y"])
    fit.outcome_model(FORMULAS, print_results=False)
    means = []
    for value in (1, 0):
        fit.fit([value] * len(TREATMENTS))
        means.append(fit.marginal_outcome)
    return means[0] - means[1]


def zepid_interval(data: pd.DataFrame) -> tuple[float, float]:
    """The estimate, and the standard error of its bootstrap."""
    resampled = (data.sample(frac=1, replace=True, random_state=seed) for seed in range(RESAMPLES))
    draws = [zepid_effect(each.reset_index(drop=True)) for each in resampled]
    return zepid_effect(data), float(np.std(draws, ddof=1))


def timed(job: Callable, *arguments: object) -> tuple[float, object]:
    start = time.process_time()
    answer = job(*arguments)
    return time.process_time() - start, answer


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for rows in (1000, 10_000):
        data = MODEL.sample(rows, seed=1)
        ours = min(timed(cd.estimate, MODEL, data)[0] for _ in range(3))
        theirs, (value, std_error) = timed(zepid_interval, data)
        compare(f"The g-formula and its interval, {rows:,} rows", "zEpid", ours, theirs, target=10)
        fit = cd.estimate(MODEL, data)
        note(
            f"  Estimates, where the truth is {MODEL.true_effect():.3f}",
            f"ours {fit.value:.3f} ({fit.std_error:.3f}), zEpid's {value:.3f} ({std_error:.3f})",
        )
