"""Weighting and standardization against DoWhy and statsmodels' TreatmentEffect, with 10 covariates.

Ours include errors, overlap and balance. DoWhy's times are for the estimate alone, with no interval.
"""

import logging
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from dowhy import CausalModel
from harness import compare, note, seconds, seconds_or_timeout
from scipy.special import expit
from statsmodels.treatment.treatment_effects import TreatmentEffect

import causal_dag as cd

NAMES = [f"x{number}" for number in range(10)]
GRAPH = cd.Graph([f"{', '.join(NAMES)} -> t, y", "t -> y"], treatment="t", outcome="y")
IN_STATSMODELS = {"ipw": "ipw", "standardization": "ra", "aipw": "aipw", "auto": "aipw"}
IN_DOWHY = {
    "ipw": "propensity_score_weighting",
    "standardization": "linear_regression",
    "aipw": "doubly_robust",
}


def table(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    x = rng.normal(size=(rows, len(NAMES)))
    t = rng.binomial(1, expit(0.25 * x.sum(axis=1) - 0.7))
    return pd.DataFrame(x, columns=NAMES).assign(t=t, y=x.sum(axis=1) + t + rng.normal(size=rows))


def ours(data: pd.DataFrame, method: str) -> object:
    return cd.estimate(GRAPH, data, method=method)


def statsmodels(data: pd.DataFrame, method: str) -> object:
    columns = sm.add_constant(data[NAMES].to_numpy())
    treated = data.t.to_numpy()
    selection = sm.Logit(treated, columns).fit(disp=0)
    effect = TreatmentEffect(sm.OLS(data.y.to_numpy(), columns), treated, results_select=selection)
    return getattr(effect, IN_STATSMODELS[method])()


def dowhy(data: pd.DataFrame, method: str) -> object:
    modifiers = NAMES if method == "standardization" else []
    model = CausalModel(data.copy(), "t", "y", common_causes=NAMES)
    return model.estimate_effect(
        model.identify_effect(),
        f"backdoor.{IN_DOWHY[method]}",
        effect_modifiers=modifiers,
        method_params={"need_conditional_estimates": False},
    )


def main(sizes: list[int]) -> None:
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    for rows in sizes:
        data = table(rows)
        for method in IN_STATSMODELS:
            job = f"{method}, {rows:,} rows"
            taken = seconds(partial(ours, data, method), 0.5)
            if rows >= 1_000_000:
                note(job, f"{taken:.2f} s")
                continue
            for peer in (statsmodels, dowhy) if method in IN_DOWHY else (statsmodels,):
                theirs, finished = seconds_or_timeout(partial(peer, data, method), 10)
                compare(job, peer.__name__, taken, theirs, 2, finished)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1_000, 100_000, 1_000_000])
