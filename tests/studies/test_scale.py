"""The same numbers wherever a study runs, and however often it is interrupted."""

import signal
import socket
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.studies import cluster as clustering

SETTINGS = {"sizes": [30, 80], "replications": 70, "sweep": {"b": [0, 1]}}
# Lags, feedback, a batched method and a Python function. The first process to reach the replication
# that starts with `deadly`, while the file `fuse` exists, takes the file away and is killed.
STUDY = """
import os, signal, sys
import causal_dag as cd

model = cd.Model(
    {"z": "ar1(0.5)", "x": "z + 0.2 * y[t-1] + normal()", "y": "b * x + z + normal()"},
    {"b": 1}, treatment="x", outcome="y",
)

def slope(data):
    if os.path.exists(fuse) and data.x.iloc[0] == deadly:
        os.rename(fuse, fuse + ".blown")
        os.kill(os.getpid(), signal.SIGKILL)
    return data.x.cov(data.y) / data.x.var()

estimators = {"auto": {}, "naive": {"method": "regression", "adjust": []}, "slope": slope}
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """The study's source, its objects, and its numbers on one core."""
    fuse = tmp_path_factory.mktemp("job") / "fuse"
    names = {"__name__": "__main__", "fuse": str(fuse), "deadly": None}
    firsts = []
    exec(STUDY, names)
    cd.run_study(names["model"], 30, 50, estimators=[lambda data: firsts.append(data.x.iloc[0]) or 0])
    names["deadly"] = float(firsts[-1])

    def run(**options):
        return cd.run_study(
            names["model"], estimators=names["estimators"], version=1, **SETTINGS, **options
        ).figures

    return run, run(workers=1), fuse, f"fuse, deadly = {str(fuse)!r}, {names['deadly']!r}\n{STUDY}"


def local_cluster(workers):
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        protocol="tcp://",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address=None,
        silence_logs=100,
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as started:
        yield started


def same(first, second):
    return np.isfinite(first[:, :, :, 0]).all() and np.array_equal(first, second, equal_nan=True)


def test_two_cores(job):
    run, expected, *_ = job
    assert same(run(workers=2), expected)


def test_dask_by_address_and_from_the_command_line(job, cluster, run, root, tmp_path):
    study, expected, *_ = job
    assert same(study(scheduler=cluster.scheduler_address, out=tmp_path), expected)
    assert same(cd.load_study(tmp_path).figures, expected)
    command = "study", root / "simulations/paid_search_simple.yaml", "--json"
    assert run(*command, "--scheduler", cluster.scheduler_address).json == run(*command).json


def test_faults_on_workers_are_clear(cluster):
    model = cd.Model({"x": "normal()", "y": "x + normal()"}, treatment="x", outcome="y")
    lock = threading.Lock()
    for function, message in [
        (lambda data: "text", "Cannot read what"),
        (lambda data: lock, "cannot be sent"),
    ]:
        with pytest.raises(cd.OptionError, match=message):
            cd.run_study(model, 20, 5, estimators=[function], scheduler=cluster)


@pytest.mark.slow
def test_dask_with_a_worker_killed(job, cluster):
    run, expected, fuse, _ = job
    fuse.touch()
    with cluster.get_client() as client:
        assert same(run(scheduler=client), expected)
        assert client.status == "running"
    assert not fuse.exists()


@pytest.mark.slow
def test_a_run_killed_and_resumed(job, tmp_path):
    run, expected, fuse, source = job
    fuse.touch()
    code = f"{source}\ncd.run_study(model, estimators=estimators, out=sys.argv[1], version=1, **{SETTINGS})"
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == -signal.SIGKILL
    before = {path: path.read_bytes() for path in tmp_path.glob("draws/part*")}
    assert 0 < len(pd.read_parquet(tmp_path / "draws")) < expected[..., 0, :].size
    assert same(run(out=tmp_path), expected)
    assert before.items() < {path: path.read_bytes() for path in tmp_path.glob("draws/part*")}.items()
    assert len(pd.read_parquet(tmp_path / "draws")) == expected[..., 0, :].size


@pytest.mark.parametrize("listens", [False, True])
@pytest.mark.slow
def test_an_address_that_refuses_or_stays_silent(run, root, monkeypatch, listens):
    monkeypatch.setattr(clustering, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        if listens:
            reserved.listen()
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        done = run("study", root / "simulations/paid_search_simple.yaml", "--scheduler", address)
    assert done.status == 2 and f"No Dask scheduler answers at '{address}'" in done.err


@pytest.mark.slow
def test_no_address_no_workers_and_no_dask(job, monkeypatch):
    run = job[0]
    with pytest.raises(cd.OptionError, match="Cannot read '' as a scheduler's address"):
        run(scheduler="")
    monkeypatch.setattr(clustering, "_SECONDS_WITHOUT_WORKERS", 0.1)
    monkeypatch.setattr(clustering, "_SECONDS_BETWEEN_COUNTS", 0.1)
    with local_cluster(0) as empty, pytest.raises(cd.OptionError, match="has no workers"):
        run(scheduler=empty.scheduler_address)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(cd.MissingExtraError, match=r'^.*pip install "distributed>=[\d.]+"$'):
        run(scheduler="")
