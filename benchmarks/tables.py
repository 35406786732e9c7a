"""A million clean rows of CSV, read into a Dataset, against pandas.read_csv. Times are CPU seconds."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import compare, cpu_seconds

from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import open_table

ROWS = 1_000_000
RNG = np.random.default_rng(1)


def tables() -> dict[str, pd.DataFrame]:
    geos = [f"geo {number}" for number in range(1_000)]
    return {
        "numbers": pd.DataFrame(RNG.standard_normal((ROWS, 5)).round(6), columns=list("abcde")),
        "a panel": pd.DataFrame(RNG.gamma(3, 300, (ROWS, 3)).round(2), columns=list("abc")).assign(
            day=np.tile(pd.date_range("2020", periods=1_000), 1_000), geo=np.repeat(geos, 1_000)
        ),
        "counts and labels": pd.DataFrame(
            {
                "a": RNG.integers(2, size=ROWS),
                "b": RNG.integers(1_000, size=ROWS),
                "c": RNG.standard_normal(ROWS),
                "device": RNG.choice(["phone", "tablet", "pc"], ROWS),
            }
        ),
    }


def measure(name: str, table: pd.DataFrame, path: Path) -> None:
    table.to_csv(path, index=False)
    nodes = {node: node for node in table if node not in ("day", "geo")}
    options = ReadOptions(unit="geo" if "geo" in table else None)
    ours, theirs = (
        cpu_seconds(job, 9)
        for job in (
            lambda: open_table(path, nodes, options).dataset(numbers=["a"], controls=nodes.keys() - {"a"}),
            lambda: pd.read_csv(path),
        )
    )
    compare(f"a million rows of {name}", "pandas.read_csv", ours, theirs, 0.67)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, table in tables().items():
            measure(name, table, Path(scratch) / "table.csv")
