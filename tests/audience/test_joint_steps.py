import numpy as np
import pandas as pd
from scipy.special import expit

import causal_dag as cd


def test_a_cut_off_on_a_score_is_found_beside_other_slopes():
    """Curves take up much of this step. A table in which it is missed is off by 0.3, or five errors."""
    graph = cd.Graph(["a, b, c, d -> t, y", "t -> y"], treatment="t", outcome="y")
    errors = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        a, b, c, d = rng.standard_normal((4, 2000))
        is_over = a - 2 * c > 0
        t = rng.random(2000) < expit(-1 + 2 * is_over + 0.6 * b)
        y = 2.5 * is_over - a + 2 * d + 0.5 * t + rng.standard_normal(2000)
        table = pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "t": t, "y": y})
        errors.append(cd.estimate(graph, table).value - 0.5)
    assert np.abs(errors).max() < 0.2
