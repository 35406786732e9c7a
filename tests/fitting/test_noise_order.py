"""Budgets that follow past sales, where the noise remembers more than one period."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causal_dag as cd
from causal_dag.fitting.feedback import feedback_lag

GEOS = 12
WEEKS = 104
BURN_IN = 30
FEEDBACK = [f"sales[t-{lag}] -> tv" for lag in range(1, 5)]


def graph_with(edges):
    return cd.Graph(["tv -> sales", *edges], channels=["tv"], outcome="sales", time="week", unit="geo")


def world(cycle=0.0):
    """The table, and the true marginal ROAS. The noise is lasting demand plus white noise."""
    rng = np.random.default_rng(0)
    shape = (BURN_IN + WEEKS, GEOS)
    sales = 1000 + lfilter([26], [1, -0.9], rng.normal(size=shape), axis=0) + rng.normal(0, 40, shape)
    sales += cycle * np.tile(rng.normal(size=(11, GEOS)), (13, 1))[: len(sales)]
    tv = np.full(shape, 100.0)
    stock = tv.copy()
    for week in range(4, len(sales)):
        tv[week] = 100 * (sales[week - 4 : week].mean(axis=0) / 1100) ** 3 * rng.lognormal(0, 0.1, GEOS)
        stock[week] = 0.4 * stock[week - 1] + 0.6 * tv[week]
        sales[week] += 250 * (1 - np.exp(-stock[week] / 200))
    week, geo = np.indices(shape).reshape(2, -1)
    table = pd.DataFrame({"week": week, "geo": geo, "tv": tv.ravel(), "sales": sales.ravel()})
    gains = 1.25 * stock * np.exp(-stock / 200)
    return table[week >= BURN_IN], gains[BURN_IN:].sum() / tv[BURN_IN:].sum()


@pytest.mark.slow
def test_a_budget_that_follows_sales_is_not_credited_with_lasting_demand(tmp_path):
    table, truth = world()
    fitted = cd.fit(graph_with(FEEDBACK), table, draws=200)
    found = fitted.roas["tv"].marginal
    assert found.interval[0] < truth < found.interval[1]
    assert found.value == pytest.approx(truth, rel=0.6)  # AR(1) noise gives well over twice the truth.
    assert fitted.checks["persistence"].passed
    fitted.save(tmp_path / "q3.fit")
    later = table[table.week == table.week.max()].assign(week=BURN_IN + WEEKS).drop(columns="sales")
    pd.testing.assert_frame_equal(cd.load_fit(tmp_path / "q3.fit").predict(later), fitted.predict(later))


@pytest.mark.usefixtures("short_chains")
@pytest.mark.parametrize("edges", [FEEDBACK, []])
def test_persistence_that_is_left_warns_of_bias_only_under_feedback(edges):
    fitted = cd.fit(graph_with(edges), world(cycle=40)[0], draws=100)
    (note,) = (each for each in fitted.notes if "residuals still follow" in each)
    assert ("biased" in note) == bool(edges)
    assert (fitted.model.equations[-1].draws.rho.shape[1] > 1) == bool(edges)


@pytest.mark.parametrize(
    ("edges", "node", "lag"),
    [
        ([], "sales", 0),
        (["sales[t-2] -> sales", "sales[t-3] -> stock"], "sales", 0),
        (FEEDBACK, "sales", 4),
        (["sales[t-1] -> tv", "sales[t-2] -> plan", "plan[t-3] -> tv"], "sales", 5),
        (["tv -> visits -> sales", "sales[t-2] -> tv"], "visits", 2),
        (["tv -> visits -> sales"], "visits", 0),
    ],
)
def test_how_far_back_a_budget_reads(edges, node, lag):
    assert feedback_lag(graph_with(edges), node, ["tv"]) == lag
