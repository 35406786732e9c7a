import numpy as np
import pandas as pd
import pytest

import causal_dag as cd


class Panels:
    """Simulated panels, whose units are u0, u1... and whose weeks count from 1."""

    @staticmethod
    def noise(seed, units, periods, rho=0.7):
        noise = np.random.default_rng(seed).normal(size=(units, periods))
        for period in range(1, periods):
            noise[:, period] = rho * noise[:, period - 1] + np.sqrt(1 - rho**2) * noise[:, period]
        return noise

    @classmethod
    def sales(cls, seed=0, units=8, periods=30):
        return 100 + 5 * np.sin(np.arange(periods) / 4) + cls.noise(seed, units, periods)

    @staticmethod
    def frame(sales, names=None, weeks=None):
        units, periods = sales.shape
        names = [f"u{unit}" for unit in range(units)] if names is None else names
        weeks = np.arange(1, periods + 1) if weeks is None else weeks
        return pd.DataFrame(
            {"geo": np.repeat(names, periods), "week": np.tile(weeks, units), "sales": sales.ravel()}
        )

    @classmethod
    def lift(cls, data, **options):
        data = cls.frame(data) if isinstance(data, np.ndarray) else data
        defaults = {"unit": "geo", "time": "week", "outcome": "sales", "treated": "u0", "start": 21}
        return cd.lift(data, **defaults | options)


@pytest.fixture(scope="session")
def panels():
    return Panels
