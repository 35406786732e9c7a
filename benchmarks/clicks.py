"""`causal-dag clicks` against Vowpal Wabbit's FTRL, from file to metrics. Usage: clicks.py [ROWS]"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from harness import PROGRAM, compare, note
from pyarrow import csv, parquet

ROWS = int(sys.argv[1]) if len(sys.argv) > 1 else 5_000_000
LEVELS = np.geomspace(4, 1_000_000, 20).astype(int)
NAMES = [f"{letter}_field" for letter in "abcdefghijklmnopqrst"]
STEP = 100_000
VOWPAL_WABBIT = """
import sys, vowpalwabbit
settings = "--ftrl --ftrl_alpha 0.1 --ftrl_beta 1 --l1 1 --l2 1 -b 22 --loss_function logistic --quiet"
learner = vowpalwabbit.Workspace(f"{settings} -d {sys.argv[1]}")
print(learner.get_sum_loss() / learner.get_weighted_examples())
"""
# A child starts with its parent's peak memory, so a small process in between does the measuring.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=sys.stderr)
"""


def write_logs(folder: Path, rows: int) -> None:
    """One log of Zipf-like fields with about 1.5% clicks: as CSV, as Parquet and in the peer's own format."""
    rng = np.random.default_rng(1)
    effects = [rng.normal(0, 0.25, levels) for levels in LEVELS]
    labels = [pa.array([f"{code:08x}" for code in rng.integers(2**32, size=n).tolist()]) for n in LEVELS]
    schema = pa.schema([("click", pa.int8()), *((name, pa.string()) for name in NAMES)])
    plain = csv.WriteOptions(include_header=False, quoting_style="none")
    with (
        (folder / "log.csv").open("wb") as text,
        (folder / "log.vw").open("wb") as theirs,
        parquet.ParquetWriter(folder / "log.parquet", schema) as columns,
    ):
        text.write(",".join(schema.names).encode() + b"\n")
        for _ in range(rows // STEP):
            codes = [((levels + 1) ** rng.random(STEP)).astype(int) - 1 for levels in LEVELS]
            logits = sum(effect[code] for effect, code in zip(effects, codes, strict=True))
            clicks = rng.random(STEP) < 1 / (1 + np.exp(4.6 - logits + logits.mean()))
            fields = [each.take(code) for each, code in zip(labels, codes, strict=True)]
            table = pa.table([clicks.astype(np.int8), *fields], schema=schema)
            csv.write_csv(table, text, plain)
            columns.write_table(table)
            # One namespace is the peer's quickest form. The random labels differ from field to field.
            lines = pc.binary_join_element_wise(pc.if_else(clicks, "1 |", "-1 |"), *fields, " ")
            csv.write_csv(pa.table({"line": lines}), theirs, plain)


def measure(*command: object, runs: int = 4) -> tuple[float, float, float, str]:
    """The best run's seconds, CPU seconds, peak megabytes and output."""
    found = []
    for _ in range(runs):
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", MEASURE, *map(str, command)], capture_output=True, text=True, check=True
        )
        cpu, peak = map(float, done.stderr.split()[-2:])
        found.append((time.perf_counter() - start, cpu, peak, done.stdout))
    return min(found)


def ours(log: Path) -> tuple[float, float, float, str]:
    return measure(PROGRAM, "clicks", log, "--label", "click", "--features", ",".join(NAMES), "--json")


def main(folder: Path) -> None:
    for rows in (ROWS // 10, ROWS):
        write_logs(folder, rows)
        os.sync()  # Or the first program to be timed shares the machine with the writing.
        runs = {name: ours(folder / f"log.{name.lower()}") for name in ("CSV", "Parquet")}
        for name, (_, _, peak, _) in runs.items():
            note(f"clicks: peak memory, {rows:,} rows of {name}", f"{peak:.0f} MB")
    seconds, cpu, _, printed = measure(sys.executable, "-c", VOWPAL_WABBIT, folder / "log.vw")
    for name, (our_seconds, our_cpu, _, result) in runs.items():
        compare(f"clicks: {ROWS:,} rows of 20 fields, {name}", "Vowpal Wabbit", our_seconds, seconds, 2)
        note("  CPU seconds", f"{our_cpu:.1f} against {cpu:.1f}")
        note("  log loss", f"{json.loads(result)['log_loss']:.6f} against {float(printed):.6f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
