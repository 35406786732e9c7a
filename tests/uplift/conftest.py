import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import causal_dag as cd


@pytest.fixture(scope="session")
def trial():
    return cd.Graph(["a, b, t -> y"], treatment="t", outcome="y")


@pytest.fixture(scope="session")
def confounded():
    return cd.Graph(["a, b -> t", "a, b, t -> y"], treatment="t", outcome="y")


@pytest.fixture(scope="session")
def customers():
    """A table whose column `effect` is the truth. With ``confounding``, a high `b` raises both t and y."""

    def make(rows=2000, effect=lambda a, b: 1 + a, confounding=0.0, noise=1.0, seed=0):
        rng = np.random.default_rng(seed)
        a, b = rng.standard_normal((2, rows))
        t = (rng.uniform(size=rows) < expit(confounding * b)).astype(int)
        truth = effect(a, b) + np.zeros(rows)
        y = 2 * b + t * truth + noise * rng.standard_normal(rows)
        return pd.DataFrame({"a": a, "b": b, "t": t, "y": y, "effect": truth})

    return make
