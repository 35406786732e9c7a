"""Time that no header announces."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causal_dag as cd
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.row_order import persists

GRAPH = cd.Graph(["z -> x, y", "x -> y"], treatment="x", outcome="y")


def table(seed, persistence, rows=156):
    z, x, e = lfilter([1], [1, -persistence], np.random.default_rng(seed).normal(size=(3, rows + 50)))[:, 50:]
    return pd.DataFrame({"z": z, "x": x + z, "y": 2 * (x + z) + z + e})


@pytest.mark.parametrize("header", ["Nth week", "t", "obs", "Semana nº", "Nr.", "index"])
def test_a_counter_under_any_header_is_the_time(header, write):
    frame = table(0, 0.8).assign(**{header: np.arange(156) + 7}).sample(frac=1, random_state=0)
    expected = cd.estimate(GRAPH, frame, time=header).interval
    for given in (frame, write("table.csv", frame.to_csv(index=False))):
        found = cd.estimate(GRAPH, given)
        assert found.interval == expected
        assert f"time series in '{header}'" in " ".join(found.notes)


def test_numbered_people_are_no_series_unless_the_graph_has_lags():
    frame = table(0, 0.0).assign(customer=range(156))
    assert cd.estimate(GRAPH, frame).interval == cd.estimate(GRAPH, frame, time="none").interval
    lagged = GRAPH.replace(edges=["z -> x, y", "x, y[t-1] -> y"])
    assert cd.estimate(lagged, frame).interval == cd.estimate(lagged, frame, time="customer").interval


@pytest.mark.parametrize("method", ["auto", "regression"])
def test_rows_that_persist_get_an_interval_that_covers(method):
    fits = [cd.estimate(GRAPH, table(seed, 0.85), method=method) for seed in range(60)]
    naive = [cd.estimate(GRAPH, table(seed, 0.85), method=method, time="none") for seed in range(60)]
    covered, naively = (
        np.mean([fit.interval[0] < 2 < fit.interval[1] for fit in each]) for each in (fits, naive)
    )
    assert covered >= 0.88 > 0.7 > naively
    assert "each row resembles the one before" in " ".join(fits[0].notes)


def test_a_sort_by_a_consequence_of_the_outcome_moves_no_estimate():
    frame = table(0, 0.0, 1000).eval("profit = y - x - 2 * z").sort_values("profit").assign(row=range(1000))
    found = cd.estimate(GRAPH, frame)
    assert found.value == pytest.approx(cd.estimate(GRAPH, frame, method="regression", time="none").value)


@pytest.mark.parametrize("by", [[], ["x"], ["y"], ["z"]])
def test_independent_rows_do_not_seem_to_persist_however_they_are_sorted(by):
    frames = (table(seed, 0.0, rows).sort_values(by) for seed in range(50) for rows in (40, 400))
    datasets = (Dataset({name: frame[name].to_numpy()[None] for name in frame}) for frame in frames)
    assert sum(persists(data, "y", ["x"]) for data in datasets) <= 2
