import runpy
from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture(scope="session")
def processes(root):
    """The benchmark's plain NumPy processes, so that tests and measurements share them."""
    return SimpleNamespace(**runpy.run_path(str(root / "benchmarks" / "diagnose_error_rates.py")))


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture
def graph(processes):
    return processes.PROCESSES["persistent"].graph


@pytest.fixture
def weeks(processes, rng):
    return processes.funnel(rng, 156)
