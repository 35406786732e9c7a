"""The advice in an error works when it is followed."""

import re

import numpy as np
import pandas as pd
import pytest

GRAPH = "treatment: x\noutcome: y\nedges:\n  - z -> x, y\n  - x, a, b, c -> y\n"


def weeks(rows=40, seed=0):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(50, 9, (rows, 6)).round(2), columns=[*"xyzabc"])
    return frame.assign(z=frame.z // 5, week=pd.date_range("2023-01-02", periods=rows, freq="7D").astype(str))


def changed(column, cell):
    frame = weeks().astype(object)
    frame.loc[7, column] = cell
    return frame


def followed(advice):
    """The options of each way out. A flag that wants a column takes the one in brackets."""
    named = re.findall(r"(--unit) \('(\w+)' does\)", advice)
    return [*named, *re.findall(r"(--[a-z-]+) (none|drop|zero|smallest|dmy|mdy|0)\b", advice)]


CASES = {
    "a panel": (pd.concat([weeks(seed=n).assign(geo=f"g{n}") for n in range(3)]), [], 2),
    "numbered geos": (pd.concat([weeks(seed=n).assign(dma=501 + n) for n in range(3)]), [], 2),
    "too wide a unit": (
        pd.concat([weeks(seed=n).assign(region=f"r{n // 2}", store=f"s{n}") for n in range(4)]),
        ["--unit", "region", "--time", "week"],
        2,
    ),
    "one repeated date": (changed("week", "2023-01-02"), [], 1),
    "a stray date": (changed("week", "2023-02-23"), [], 1),
    "an empty cell": (changed("x", None), [], 2),
    "an empty date": (changed("week", None), [], 1),
    "doubtful dates": (weeks(12).assign(week=[f"01/{n + 1}/2023" for n in range(12)]), ["--lags", "0"], 2),
    "few rows": (weeks(7).drop(columns="week"), [], 1),
    "few weeks": (weeks(7), ["--prefer", "smallest", "--method", "regression", "--lags", "1"], 1),
    "channels as units": (
        pd.concat([weeks().assign(channel=f"c{n}", x=weeks(seed=n).x) for n in range(3)]),
        ["--unit", "channel"],
        1,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_option_that_is_offered_gives_an_estimate(run, write, case):
    table, given, count = CASES[case]
    command = ["estimate", write("graph.yaml", GRAPH), write("data.csv", table.to_csv(index=False)), *given]
    refused = run(*command)
    ways = followed(" ".join(refused.err.split()))
    assert (refused.status, len(ways)) == (2, count), refused.err
    assert refused.err.count("--") == count
    for way in ways:
        assert run(*command, *way).status == 0


def test_a_graph_with_lags_is_not_offered_independent_rows(run, write):
    graph = write("graph.yaml", f"{GRAPH}  - y[t-1] -> y\n")
    refused = run("estimate", graph, write("data.csv", changed("week", "2023-01-02").to_csv(index=False)))
    assert "Keep one row for each period." in refused.err
