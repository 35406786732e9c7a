"""`fit` where an outcome or a mediator feeds on its own past, against interventions in plain NumPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causal_dag as cd
from causal_dag.fitting.feedback import loop_through, own_lags

WEEKS = 200
NO_CARRY_OVER = {"tv": {"adstock": False}}  # So that only the echo can explain what comes later.


def world(loop, scale):
    rng = np.random.default_rng(1)
    tv = scale * 100 * rng.gamma(3, 1 / 3, WEEKS) * (rng.random(WEEKS) < 0.7)
    lift = 200 * tv / (tv + 120)
    noise = rng.normal(0, 8, (2, WEEKS))

    def echoed(fresh, share):
        return 1000 + lfilter([1], [1, -share], fresh)

    if loop == "sales":
        sales = echoed(lift + noise[0], 0.5)
        buzz = 50 + noise[1]
    elif loop == "buzz":
        buzz = echoed(lift + noise[1], 0.6)
        sales = 500 + 1.5 * buzz + noise[0]
    else:
        sales = echoed(lift + 2 * noise[1] + noise[0], 0.4)
        buzz = 0.2 * np.r_[1000, sales[:-1]] + noise[1]
    return pd.DataFrame({"week": range(WEEKS), "tv": tv, "buzz": buzz, "sales": sales})


@pytest.mark.parametrize(
    ("loop", "edges"),
    [
        ("sales", ["tv -> sales", "sales[t-1] -> sales"]),
        ("buzz", ["tv -> buzz -> sales", "buzz[t-1] -> buzz"]),
        ("both", ["tv -> sales", "sales[t-1] -> buzz -> sales"]),
    ],
)
@pytest.mark.slow
def test_returns_count_the_echo(loop, edges):
    graph = cd.Graph(edges, channels=["tv"], outcome="sales", time="week", nodes=NO_CARRY_OVER)
    data = world(loop, 1)
    found = cd.fit(graph, data, draws=300, level=0.99).roas["tv"]
    for part, scale in ((found.average, 0), (found.marginal, 1.01)):
        truth = (world(loop, scale).sales - data.sales).sum() / ((scale - 1) * data.tv.sum())
        assert part.interval[0] < truth < part.interval[1]
        assert part.value == pytest.approx(truth, rel=0.12)


@pytest.mark.parametrize(
    ("loop", "edges"),
    [
        ("sales", ["tv -> sales", "sales[t-1] -> sales"]),
        pytest.param("buzz", ["tv -> buzz -> sales", "buzz[t-1] -> buzz"], marks=pytest.mark.slow),
    ],
)
def test_predictions_carry_over_and_checks_allow_for_the_echo(loop, edges):
    graph = cd.Graph(edges, channels=["tv"], outcome="sales", time="week", nodes=NO_CARRY_OVER)
    data = world(loop, 1)
    found = cd.fit(graph, data[:187], draws=200)
    predicted = found.predict(data.loc[187:, ["week", "tv"]])
    assert np.abs(predicted.value - data.sales[187:]).mean() < data.sales.std() / 3
    assert found.checks["misfit"].passed
    share = {"sales": 0.5, "buzz": 0.6}[loop]
    assert found.carry_over()["tv"][loop].at_once.value == pytest.approx(1 - share, abs=0.05)
    # A held-out row's own past is predicted too, and so cannot leak.
    is_held = data.week >= 187
    shifted = data.assign(sales=data.sales + 300 * is_held, buzz=data.buzz + 300 * is_held)
    holdout = cd.fit(graph, shifted, draws=200, holdout=1).holdout
    np.testing.assert_allclose(holdout.value, predicted.value)


def test_the_echo_in_units_of_unlike_sizes():
    def panel(scale):
        one = world("sales", scale)
        parts = [one[:100], one[100:].assign(week=range(100), tv=5 * one.tv, sales=5 * one.sales)]
        return pd.concat([part.assign(geo=geo) for geo, part in zip("ab", parts, strict=True)])

    edges = ["tv -> sales", "sales[t-1] -> sales"]
    graph = cd.Graph(edges, channels=["tv"], outcome="sales", time="week", unit="geo", nodes=NO_CARRY_OVER)
    truth = (panel(1).sales.sum() - panel(0).sales.sum()) / panel(1).tv.sum()
    assert cd.fit(graph, panel(1), draws=300).roas["tv"].average.value == pytest.approx(truth, rel=0.12)


@pytest.mark.parametrize(
    ("edges", "lags"),
    [
        (["y[t-1] -> y", "y[t-12] -> y"], [1, 12]),
        (["y[t-1] -> m", "m[t-2] -> y"], [3]),
        (["y[t-1] -> m -> y", "m[t-1] -> m"], [1, 2, 3, 4]),
        (["y[t-1] -> budget -> x"], []),
    ],
)
def test_own_lags_are_the_lengths_of_the_loops(edges, lags):
    graph = cd.Graph(["x -> y", *edges], channels=["x"], outcome="y")
    assert [term.lag for term in own_lags(graph, "y", loop_through(graph, "y", ["x"]))] == lags
