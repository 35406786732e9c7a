"""Timing and reporting for the benchmarks. Every figure is a ratio to a peer measured in the same run.

`make benchmarks` installs the peers (benchmarks/requirements.txt, and R into .r-peers) and runs them all,
as runs.mk lists them. One script runs alone as `.venv-benchmarks/bin/python benchmarks/NAME.py`.
"""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
PROGRAM = str(Path(sys.executable).with_name("causal-dag"))
RSCRIPT = ROOT / ".r-peers" / "bin" / "Rscript"
PEERS = ROOT / "benchmarks" / "peers"  # Scripts that run in environments of their own.
BYTES_PER_UNIT = 1 if sys.platform == "darwin" else 1024  # Of ru_maxrss.


@dataclass(frozen=True)
class Process:
    seconds: float
    cpu_seconds: float
    megabytes: float  # At its peak.
    finished: bool


def seconds(job: Callable[[], object], budget: float = 1.0) -> float:
    """The best time of as many runs as fit in the budget. Other work on the machine only adds time."""
    times: list[float] = []
    while not times or sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def cpu_seconds(job: Callable[[], object], runs: int) -> float:
    """The least of some runs. On a busy machine, the clock would flatter the shorter job."""
    return min(timeit.repeat(job, timer=time.process_time, number=1, repeat=runs))


def seconds_or_timeout(job: Callable[[], object], limit: float = 20.0) -> tuple[float, bool]:
    """For a peer that may hang: its time and whether it finished. The limit is a lower bound if not."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(seconds(job)))
    process.start()
    process.join(limit)
    if process.is_alive():
        process.kill()
        return limit, False
    if not receiver.poll():
        raise RuntimeError("The peer failed.")
    return receiver.recv(), True


def command_seconds(*arguments: object, budget: float = 3.0) -> float:
    """The best time of a whole process."""
    words = [str(argument) for argument in arguments]
    return seconds(lambda: subprocess.run(words, capture_output=True, check=True), budget)


def run_process(*arguments: object, limit: float | None = None, statuses: tuple[int, ...] = (0,)) -> Process:
    """The cost of a whole process. It must end with one of ``statuses``, or is stopped after ``limit`` s."""
    words = [str(argument) for argument in arguments]
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=errors)
        timer = threading.Timer(limit, os.kill, (process.pid, signal.SIGKILL))
        if limit is not None:
            timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            timer.cancel()
        taken = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        message = errors.read().decode()
    stopped = limit is not None and taken >= limit and process.returncode == -signal.SIGKILL
    # An error ends Python with a status of 1, which a command may also give for a verdict.
    erred = process.returncode != 0 and ("Traceback" in message or "Error:" in message)
    if not stopped and (erred or process.returncode not in statuses):
        raise RuntimeError(f"{words} ended with status {process.returncode}: {message[-2000:]}")
    megabytes = usage.ru_maxrss * BYTES_PER_UNIT / 1e6
    return Process(taken, usage.ru_utime + usage.ru_stime, megabytes, not stopped)


def in_child(function: Callable, *arguments: object) -> object:
    """A process inherits its parent's peak memory, so one that measures others does its heavy work here."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(function, arguments)


def run_r(code: str) -> object:
    """Run R code that ends by printing one JSON value."""
    done = subprocess.run([RSCRIPT, "-"], input=code, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.strip().splitlines()[-1])


def compare(job: str, peer: str, ours: float, theirs: float, target: float, finished: bool = True) -> None:
    """Print one line: how many times faster than the peer we are, against the target."""
    ratio = theirs / ours
    verdict = "ok" if ratio >= target else "MISS"
    figures = f"{ours * 1e3:10.3f} ms  {theirs * 1e3:10.3f} ms  {'' if finished else '>':>1}{ratio:9.2f}x"
    print(f"{job:52} {peer:22} {figures}  target {target:g}x  {verdict}", flush=True)


def note(job: str, figure: str) -> None:
    """Print a figure that is no ratio of times."""
    print(f"{job:52} {figure}", flush=True)
