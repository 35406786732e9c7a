"""The time and memory of `causal-dag exposure`, from CSV files, on a large city and on a tenth of it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import PROGRAM, note

SIZES = (10_000, 100_000)
MOST_GIGABYTES = 4
MOST_GROWTH = 13


def measured(*arguments):
    """A command's JSON, seconds, CPU seconds and peak gigabytes."""
    start = time.perf_counter()
    with subprocess.Popen([PROGRAM, *map(str, arguments), "--json"], stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return json.loads(printed), time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def run(people):
    with TemporaryDirectory() as folder:
        city = measured("city", folder, "--people", people, "--seed", 1)[0]
        tables = [Path(folder, f"{name}.csv") for name in ("people", "passes", "visits")]
        found, wall, cpu, peak = measured(
            "exposure", *tables, "--start", city["start"], "--store", city["store"]
        )
    low, high = found["interval"]
    note(
        f"exposure, {people:,} people, {city['visits']:,} visits",
        f"{wall:.1f} s, {cpu:.1f} s of CPU, {peak:.2f} GB; "
        f"lift {low:.4f} to {high:.4f}, truth {city['true_lift']:.4f}",
    )
    return cpu, peak


if __name__ == "__main__":
    run(1_000)  # Fills the file cache.
    start_up = run(1_000)[0]  # Nearly all of it is imports, which would flatter the ratio.
    (small, _), (large, peak) = map(run, SIZES)
    growth = (large - start_up) / (small - start_up) * (SIZES[0] - 1_000) / (SIZES[1] - 1_000) * 10
    verdict = "ok" if growth <= MOST_GROWTH and peak <= MOST_GIGABYTES else "MISS"
    note(
        "ten times the people", f"{large / small:.1f} times the CPU, {growth:.1f} without start-up  {verdict}"
    )
