import gc
import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    # With every library and test in memory, the default threshold makes collections 4% of the run.
    gc.set_threshold(50_000)


def pytest_runtest_setup(item):
    if item.get_closest_marker("reference") and not SHARED.is_dir():
        pytest.skip("the reference data folder is absent")


@pytest.fixture(autouse=True)
def wide_terminal(monkeypatch):
    """Printed sentences stay on one line, whatever terminal the tests run in."""
    monkeypatch.setenv("COLUMNS", "400")


@pytest.fixture
def short_chains(monkeypatch):
    """The sampler stops at its first check, settled or not. For tests of wording and plumbing alone."""
    monkeypatch.setattr("causal_dag.fitting.sampler._MOST_SWEEPS", 1)


@pytest.fixture(scope="session")
def root():
    """The checkout, which holds graphs/ and simulations/."""
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """The reference data. Tests that use it carry the marker `reference`."""
    return SHARED


@pytest.fixture
def write(tmp_path):
    """Write a scratch file and return its path."""

    def write_file(name, text):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write_file


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not strict JSON"))


@pytest.fixture
def run(capsys):
    """Run `causal-dag ARGS` in this process."""
    from causal_dag.cli.main import main

    def run_command(*args):
        capsys.readouterr()
        status = main([str(arg) for arg in args])
        return Outcome(status, *capsys.readouterr())

    return run_command
