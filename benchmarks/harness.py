"""Timing and reporting for the benchmarks. Every figure is a ratio to a peer measured in the same run.

`make benchmarks` installs the peers (benchmarks/requirements.txt, and R into .r-peers) and runs them all.
One script runs alone as `.venv-benchmarks/bin/python benchmarks/NAME.py`.
"""

import json
import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
PROGRAM = str(Path(sys.executable).with_name("causal-dag"))
RSCRIPT = ROOT / ".r-peers" / "bin" / "Rscript"


def seconds(job: Callable[[], object], budget: float = 1.0) -> float:
    """The best time of as many runs as fit in the budget. Other work on the machine only adds time."""
    times: list[float] = []
    while not times or sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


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
