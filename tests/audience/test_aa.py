import numpy as np
import pandas as pd

import causal_dag as cd

NAMES = [f"x{k}" for k in range(12)]
GRAPH = cd.Graph([f"{', '.join(NAMES)} -> seen, spend", "seen -> spend"], treatment="seen", outcome="spend")


def test_aa_test_sees_the_bias_that_loose_matches_leave():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(800, 12))
    seen = rng.random(800) < 1 / (1 + np.exp(0.8 - 0.25 * x.sum(axis=1)))
    data = pd.DataFrame(x, columns=NAMES).assign(seen=seen, spend=seen + x.sum(axis=1) + rng.normal(size=800))

    def check(frame, **options):
        return cd.diagnose(GRAPH, frame, method="mahalanobis_matching", estimand="att", **options)["aa_test"]

    loose, corrected = check(data, fakes=30, bias_correction=False), check(data, fakes=30)
    assert not loose.passed and loose.details["mean"] > 0.5
    assert corrected.passed and abs(corrected.details["mean"]) < 0.15
    assert check(data.sample(frac=1, random_state=1), fakes=30).details == corrected.details
