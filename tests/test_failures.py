"""Running out of memory or disk, closed pipes, signals, narrow encodings, and waits."""

import io
import os
import signal
import subprocess
import sys
import threading
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.cli.flags import Command
from causal_dag.cli.main import COMMANDS
from causal_dag.core import memory
from causal_dag.core.progress import tracked
from causal_dag.reporting.render import progress
from causal_dag.reporting.render.report import Report, Table
from causal_dag.reporting.render.text import render_text

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit, /dev/full and control groups")
MODEL = "simulations/confounder.yaml"


@pytest.fixture
def shell(root):
    def run_in_shell(words, limit=":", **streams):
        script = f'{limit}; exec "$0" -m causal_dag {words}'
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        settings = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | streams.pop("env", {})
        return subprocess.run(["sh", "-c", script, sys.executable], cwd=root, env=settings, **streams)

    return run_in_shell


def is_one_line(done, words):
    return done.returncode == 2 and words in done.stderr.decode() and done.stderr.count(b"\n") == 1


@linux_only
def test_the_guard_respects_ulimit(shell):
    done = shell(f"simulate {MODEL} -n 100000000 > /dev/null", "ulimit -v 4000000")
    assert is_one_line(done, "of the 4.1 GB that ulimit allows")


@pytest.fixture
def container(tmp_path, monkeypatch):
    def capped(membership, caps):
        for name, text in {"membership": membership, **caps}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        monkeypatch.setattr(memory, "_GROUPS", tmp_path)
        monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "membership")

    return capped


@linux_only
@pytest.mark.parametrize(
    ("membership", "caps"),
    [
        ("0::/", {"memory.max": 10**9}),
        ("0::/pod/job", {"pod/job/memory.max": "max", "pod/memory.max": 10**9}),
        ("5:cpu:/\n4:memory:/docker/1f\n0::/", {"memory/memory.limit_in_bytes": 10**9}),
        ("4:memory:/a", {"memory/memory.limit_in_bytes": 2**63, "memory/a/memory.limit_in_bytes": 10**9}),
    ],
)
def test_a_containers_cap_is_found(container, membership, caps):
    container(membership, caps)
    assert memory.allowance()[1:] == (10**9, "this container")


@linux_only
def test_large_tables_of_weights_and_of_matches_are_refused_at_once(container):
    container("0::/", {"memory.max": 2 * 10**9})
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"z": rng.random(20_000), "x": rng.integers(0, 2, 20_000), "y": rng.random(20_000)})
    with pytest.raises(cd.LimitError, match=r"this container allows\. Lower bits"):
        cd.clicks(rows, "x", features="z", bits=28)
    graph = cd.Graph(["z -> x -> y", "z -> y"], treatment="x", outcome="y")
    with pytest.raises(cd.LimitError, match="Keeping this many matches"):
        cd.estimate(graph, rows, method="mahalanobis_matching", matches=5000)


def blamed_on_a_file():
    error = cd.FileError("Cannot read this file.")
    error.__cause__ = MemoryError()
    return error


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (MemoryError(), 2, "Ran out of memory"),
        (blamed_on_a_file(), 2, "Ran out of memory"),
        (RuntimeError("can't start new thread"), 2, "Ran out of memory"),
        (ImportError("libarrow.so: failed to map segment from shared object"), 2, "Ran out of memory"),
        (ZeroDivisionError(), 70, "fault of causal-dag"),
    ],
)
def test_no_failure_reads_as_the_answer_no(run, monkeypatch, error, status, words):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("causal_dag.cli.identify.identify", fail)
    done = run("identify", MODEL)
    assert done.status == status and words in done.err and (done.err.count("\n") == 1) == (status == 2)


def test_a_lack_of_memory_is_not_stored_as_an_estimators_failure(root):
    def greedy(data):
        raise MemoryError

    with pytest.raises(MemoryError):
        cd.run_study(root / MODEL, 20, 2, estimators=[greedy])


@linux_only
@pytest.mark.parametrize("words", [f"identify {MODEL}", f"simulate {MODEL} -n 9", "--version"])
@pytest.mark.slow
def test_a_full_disk_and_a_closed_pipe(shell, words):
    assert is_one_line(shell(f"{words} > /dev/full"), "No space left on device")
    reader, writer = os.pipe()
    os.close(reader)
    done = shell(words, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@linux_only
def test_a_disk_that_fills_leaves_the_old_file(shell, write):
    old = write("rows.parquet", "old")
    assert is_one_line(shell(f"simulate {MODEL} -n 9000 -o {old}", "ulimit -f 8"), "File too large")
    assert list(old.parent.iterdir()) == [old] and old.read_text() == "old"
    assert shell("identify absent.yaml 2> /dev/full").returncode == 2


@linux_only
def test_a_terminated_command_removes_its_partial_file(run, root, tmp_path, monkeypatch):
    def write_and_die(path, *_, **__):
        path.write_bytes(b"half")
        signal.raise_signal(signal.SIGTERM)

    if threading.current_thread() is not threading.main_thread():
        pytest.skip("only the main thread takes signals")
    monkeypatch.setattr(Path, "write_text", write_and_die)
    with pytest.raises(SystemExit, match="143"):
        run("convert", root / MODEL, "-o", tmp_path / "graph.dot")
    assert not any(tmp_path.iterdir()) and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "utf-8"])
def test_our_symbols_survive_any_pipe(run, monkeypatch, encoding):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    print(render_text(Report("Σ_{z} P(z)", [Table("", ("Node",), [("z",)])], [])))
    run("examples")
    printed = pipe.buffer.getvalue().decode(encoding)
    rule, total = ("─", "Σ_") if encoding == "utf-8" else ("-", "sum_")
    assert rule * 20 in printed and total in printed and "\\u" not in printed


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.written = threading.Condition()

    def isatty(self):
        return True

    def write(self, text):
        with self.written:
            self.written.notify_all()
            return super().write(text)

    def shows(self, text):
        with self.written:
            return self.written.wait_for(lambda: text in self.getvalue(), timeout=30)


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_SHOWING", 0)
    monkeypatch.setattr(progress, "_SECONDS_A_FRAME", 0.005)

    def attach():
        monkeypatch.setattr(sys, "stderr", Terminal())
        return sys.stderr

    return attach


def test_a_wait_shows_its_time_and_its_steps_on_a_terminal(terminal, run, monkeypatch):
    def slow(*_, **__):
        for step in tracked(range(4), "Counting"):
            assert screen.shows("Counting") and screen.shows(f"{25 * step}%")
        raise cd.OptionError("Enough.")

    screen = terminal()
    monkeypatch.setattr("causal_dag.cli.identify.identify", slow)
    assert run("identify", MODEL).status == 2
    assert "causal-dag identify" in screen.getvalue() and screen.getvalue().endswith("Error: Enough.\n")


def test_a_bar_shows_in_python_too_but_never_in_a_pipe(terminal, capsys):
    assert list(progress.with_progress(range(3), "Counting")) == [0, 1, 2] and not capsys.readouterr().err
    screen = terminal()
    assert all(screen.shows("Counting") for _ in progress.with_progress(range(3), "Counting"))


def test_every_command_that_can_wait_is_watched():
    commands = {name: import_module(f"causal_dag.cli.{name}").command for name in COMMANDS}
    assert [name for name, each in commands.items() if not isinstance(each, Command)] == ["schema"]
