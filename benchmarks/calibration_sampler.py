"""The sampler with an experiment, against draws without it that are weighted by the experiment's likelihood.

`python benchmarks/calibration_sampler.py [DRAWS]`. It takes each quantity's weighted 10%, 50% and
90% quantiles, and prints how far the sampler's share below any of them is from that. Beside it stands the
same for draws that ignore the experiment.
"""

import sys

import numpy as np
from scipy import stats

import causal_dag as cd
from causal_dag.scm.interventions import scaled

SPEND = {"tv": "max(0, 40 + 40 * ar1(0.5))", "social": "max(0, 20 + 15 * ar1(0.3))"}
VISITS = {"visits": "200 + 80 * hill(adstock(tv, 0.4, 8), 90, 1) + 12 * ar1(0.3)"}
MEDIA = "100 * hill(adstock(tv, 0.6, 8), 120, 1) + 60 * hill(social, 30, 1)"
MEDIATED = VISITS | {"sales": f"600 + 1.5 * visits + {MEDIA} + 30 * ar1(0.4)"}
MULTIPLIED = f"300 * exp(0.6 * sin(t / 8.3) + (0.4 * visits + {MEDIA} + 12 * ar1(0.4)) / 200)"
WORLDS = {
    "a mediator": (MEDIATED, {}),
    "the same, on the log scale": (VISITS | {"sales": MULTIPLIED}, {}),
    "an echo": ({"sales": f"300 + 0.5 * sales[t-1] + {MEDIA} + normal(0, 15)"}, {}),
    "a mediator, in 3 geos": (MEDIATED, {"unit": "geo", "units": 3}),
}
SHARES = np.array([0.1, 0.5, 0.9])
TEST = range(30, 38)


def quantities(fitted):
    tv = fitted.return_draws["tv"]
    return [
        each.ravel() for each in (tv.average, tv.marginal, tv.direct, fitted.return_draws["social"].average)
    ]


def gaps(equations, panel, draws):
    model = cd.Model(SPEND | equations, channels=["tv", "social"], outcome="sales", time="week", **panel)
    table = model.sample(52, seed=2)
    alone = cd.fit(model, table, draws=draws)
    grid = alone.model.grid
    rows = (grid.unit == 0) & np.isin(grid.period, TEST)
    lifts = alone.model.total_change(scaled("tv", 0, TEST), 1.0 * rows).ravel()
    test = {"channel": "tv", "start": table.week[TEST[0]], "end": table.week[TEST[-1]], "in_table": False}
    test |= {"spend_change": -alone.model.table.spend["tv"][rows].sum()}
    test |= {"lift": np.quantile(lifts, 0.15), "std_error": 0.4 * lifts.std()}
    test |= {"units": alone.model.table.dataset.unit_labels[:1]} if panel else {}
    fitted = cd.fit(model.graph.replace(experiments=[test]), table, draws=draws // 2)
    weights = stats.norm.pdf(lifts, test["lift"], test["std_error"])
    found = []
    for without, drawn in zip(
        [lifts, *quantities(alone)], [fitted.model.experiments[0].fitted, *quantities(fitted)], strict=True
    ):
        quantiles = np.quantile(without, SHARES, weights=weights, method="inverted_cdf")[:, None]
        found.append([np.abs(np.mean(each < quantiles, axis=1) - SHARES).max() for each in (drawn, without)])
    return np.max(found, axis=0)


if __name__ == "__main__":
    draws = int(sys.argv[1]) if sys.argv[1:] else 4000
    print(f"{'The largest gap in probability':30} sampler  ignoring it")
    for name, world in WORLDS.items():
        print(f"{name:30}", *(f"{gap:7.3f}" for gap in gaps(*world, draws)), flush=True)
