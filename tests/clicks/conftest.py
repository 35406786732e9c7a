import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def make_log():
    """A log in time order, whose clicks depend on site and device."""

    def make(rows=3000, seed=0, level=-1.5):
        rng = np.random.default_rng(seed)
        site, device = rng.integers(20, size=rows), rng.integers(3, size=rows)
        logits = level + rng.normal(size=20)[site] + 0.5 * device
        return pd.DataFrame(
            {
                "ts": pd.Timestamp("2024-03-18") + pd.to_timedelta(np.arange(rows) // 3, "min"),
                "site": site,
                "device": np.array(["phone", "tablet", "télé"])[device],
                "click": 1 * (rng.random(rows) < 1 / (1 + np.exp(-logits))),
            }
        )

    return make


@pytest.fixture
def log(make_log):
    return make_log()
