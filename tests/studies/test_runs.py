"""A task simulates its replications in several runs, and fits them together."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import statsmodels.api as sm

import causal_dag as cd
from causal_dag.simulation.samples import replications_a_run, simulate_sample
from causal_dag.simulation.streams import Streams
from causal_dag.simulation.world import World
from causal_dag.studies.tasks import tasks_of

ROWS = 2_500


@pytest.fixture(scope="module")
def model():
    equations = {"z": "normal(100, 5)", "x": "z + normal()", "y": "x + z + normal()"}
    return cd.Model(equations, treatment="x", outcome="y")


@pytest.mark.parametrize(
    "streams", [Streams(3, range(100)), Streams(3, range(7, 90)), Streams(3, range(70), 50)]
)
def test_runs_give_the_numbers_of_one_world(model, streams):
    assert replications_a_run(model, ROWS) < len(streams.replications)
    world = World(model, streams, ROWS)
    for node, column in simulate_sample(model, streams, ROWS, ["x", "y"]).columns.items():
        assert np.array_equal(column, world.read(node, 0, ROWS).T)


def test_a_replication_of_a_later_run_agrees_with_statsmodels(model):
    study = cd.run_study(model, [300, ROWS], 100, estimators=["regression"])
    task = next(tasks_of(study.setup))
    assert len(task.replications) > replications_a_run(model, ROWS)
    last = task.replications[-1]
    world = World(model, Streams(study.seed, range(last, last + 1)), ROWS)
    for position, n in enumerate([300, ROWS]):
        x, z, y = (world.read(node, 0, n).ravel() for node in "xzy")
        fit = sm.OLS(y, np.column_stack([x, z, np.ones(n)])).fit(cov_type="HC3")
        assert study.figures[0, 0, position, :2, last] == pytest.approx([fit.params[0], fit.bse[0]], rel=1e-9)


def test_a_slow_method_keeps_its_small_tasks(model):
    setup = cd.run_study(model, ROWS, 40, estimators=["regression", "spline"]).setup
    assert [len(task.replications) for task in tasks_of(setup)] == [32, 8]


def test_a_study_leaves_the_size_of_numpys_buffer_alone(model):
    def size_after_study():
        np.setbufsize(4096)
        cd.run_study(model, 50, 10, estimators=["regression"], workers=1)
        return np.getbufsize()

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(size_after_study).result() == 4096
