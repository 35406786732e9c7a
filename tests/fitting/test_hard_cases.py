"""Graphs and tables on which a plain regression of the outcome on its causes is confidently wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causal_dag as cd
from causal_dag.studies.rehearsal.central_equation import central_equation

WEEKS = 156


def fitted_roas(edges, table, **graph):
    graph = cd.Graph(edges, channels=["tv"], outcome="sales", time="week", **graph)
    table = pd.DataFrame({"week": np.arange(WEEKS), **table})
    return cd.fit(graph, table, draws=300).roas["tv"].average


def assert_recovers(estimate, truth):
    assert estimate.interval[0] < truth < estimate.interval[1]
    assert estimate.value == pytest.approx(truth, rel=0.25)


def carried(spend, decay):
    return lfilter([1 - decay], [1, -decay], spend)


def saturated(spend, half):
    return 1 - 0.5 ** (spend / half)


def test_spend_that_follows_the_same_weeks_sales_is_no_effect():
    rng = np.random.default_rng(0)
    sales = 1000 + rng.normal(0, 20, WEEKS)
    tv = rng.gamma(2, 20, WEEKS)
    for week in range(WEEKS):
        sales[week] += 0.5 * tv[week - 1] * (week > 0)
        tv[week] += max(sales[week] - 950, 0)
    estimate = fitted_roas(["tv[t-1] -> sales", "sales -> tv"], {"tv": tv, "sales": sales})
    assert estimate.interval[0] < 0.5 < estimate.interval[1] < 1.3


@pytest.mark.parametrize(
    "decay",
    [
        0.6,
        pytest.param(0.9, marks=pytest.mark.slow),
    ],
)
def test_a_lagged_edge_does_not_cut_a_channels_carry_over_short(decay):
    rng = np.random.default_rng(0)
    tv = rng.gamma(0.5, 200, WEEKS)
    effect = 400 * saturated(carried(tv, decay), 100)
    table = {"tv": tv, "sales": 1000 + effect + rng.normal(0, 8, WEEKS)}
    assert_recovers(fitted_roas(["tv, tv[t-1] -> sales"], table), effect.sum() / tv.sum())


@pytest.mark.parametrize("fault", [pytest.param("carries over", marks=pytest.mark.slow), "is noisy"])
def test_a_mediator_that_is_not_as_modelled_leaves_the_total(fault):
    rng = np.random.default_rng(0)
    tv = rng.gamma(1, 100, WEEKS)
    queries = 200 + 2 * tv + rng.normal(0, 40, WEEKS)
    acting = carried(queries - 200, 0.7) if fault == "carries over" else queries
    measured = queries + (fault == "is noisy") * rng.normal(0, 80, WEEKS)
    table = {"tv": tv, "queries": measured, "sales": 1000 + acting + rng.normal(0, 20, WEEKS)}
    assert fitted_roas(["tv -> queries -> sales"], table).value == pytest.approx(2, rel=0.2)


@pytest.mark.slow
def test_rating_points_give_the_return_that_impressions_do():
    rng = np.random.default_rng(0)
    size = np.geomspace(1, 30, 5)[:, None]
    points = rng.lognormal(4.5, 0.7, (5, WEEKS))
    effect = size * 400 * saturated(carried(points, 0.4), 100)
    cells = {
        "geo": np.array(list("abcde"))[:, None],
        "week": np.arange(WEEKS),
        "points": points,
        "impressions": 50 * size * points,
        "cost": size * points,
        "sales": effect + size * rng.normal(1000, 15, points.shape),
    }
    table = {name: np.broadcast_to(values, points.shape).ravel() for name, values in cells.items()}
    for column in ("points", "impressions"):
        nodes = {"tv": {"column": column, "spend": "cost"}}
        estimate = fitted_roas(["tv -> sales"], table, unit="geo", nodes=nodes)
        assert estimate.value == pytest.approx(effect.sum() / table["cost"].sum(), rel=0.15)


def test_one_week_of_no_sales_does_not_rule_out_the_log_scale():
    rng = np.random.default_rng(0)
    week = np.arange(WEEKS)
    baseline = 1000 * np.exp(0.008 * week + 0.5 * np.sin(2 * np.pi * week / 52.18))
    tv = baseline * rng.gamma(2, 0.05, WEEKS)
    lift = 0.3 * saturated(carried(tv, 0.3), 250)
    sales = baseline * np.exp(lift + rng.normal(0, 0.02, WEEKS)) * (week != 70)
    truth = -np.sum(sales * np.expm1(-lift)) / tv.sum()
    assert_recovers(fitted_roas(["tv -> sales"], {"tv": tv, "sales": sales}), truth)


def test_a_short_panel_whose_budgets_follow_sales_is_refused():
    rng = np.random.default_rng(0)
    geo, week = np.indices((10, 24)).reshape(2, -1)
    table = {"geo": geo, "week": week, "tv": rng.gamma(2, size=240), "sales": rng.normal(20, 1, 240)}
    with pytest.raises(cd.DataError, match="at least 52 periods"):
        fitted_roas(["tv -> sales", "sales[t-1] -> tv"], table, unit="geo")


def test_the_headline_gives_no_figure_for_a_return_that_may_be_zero():
    rng = np.random.default_rng(0)
    tv = rng.gamma(4, 25, WEEKS)
    table = pd.DataFrame({"week": np.arange(WEEKS), "tv": tv, "sales": 2 * tv + rng.normal(1e5, 3000, WEEKS)})
    fitted = cd.fit(cd.Graph("tv -> sales", channels=["tv"], outcome="sales", time="week"), table, draws=300)
    assert str(fitted).startswith("The table cannot tell the return of tv from zero.")


@pytest.mark.parametrize("course", ["follows the season", "wears off"])
def test_an_effect_that_varies_over_time_is_averaged_and_dated(course):
    rng = np.random.default_rng(0)
    weeks = np.arange(WEEKS)
    modifier = np.sin(2 * np.pi * weeks / 52) if course == "follows the season" else 1 - weeks / 78
    tv = rng.gamma(0.7, 100, WEEKS) * np.exp(-0.6 * modifier)
    effect = 2 * (1 + 0.6 * modifier) * carried(tv, 0.4)
    table = pd.DataFrame({"week": weeks, "tv": tv, "sales": 1000 + effect + rng.normal(0, 15, WEEKS)})
    graph = cd.Graph(["tv -> sales"], channels=["tv"], outcome="sales", time="week")
    fitted = cd.fit(graph, table, draws=300)
    assert fitted.roas["tv"].average.value == pytest.approx(effect.sum() / tv.sum(), rel=0.08)
    found = fitted.contributions()["tv"].to_numpy()
    for part in (modifier > 0.5, modifier < -0.5):
        assert found[part].sum() == pytest.approx(effect[part].sum(), rel=0.15)


def test_a_late_peak_keeps_its_long_tail():
    rng = np.random.default_rng(0)
    lags = np.arange(27)
    weights = (lags + 0.5) ** 2 * np.exp(-lags / 1.3)  # A gamma density.
    tv = rng.gamma(0.2, 400, WEEKS)
    effect = 2 * lfilter(weights / weights.sum(), [1], tv)
    table = {"tv": tv, "sales": 1000 + effect + rng.normal(0, 10, WEEKS)}
    assert fitted_roas(["tv -> sales"], table).value == pytest.approx(effect.sum() / tv.sum(), rel=0.05)


def test_spend_that_peaks_with_demand_every_year_does_not_take_the_peak():
    nodes = {"season": {"calendar": "yearly"}, "tv": {"adstock": False, "saturation": False}}
    found = []
    for rng in map(np.random.default_rng, range(3)):
        is_peak = np.arange(WEEKS) % 52 == 46
        tv = rng.normal(50, 8, WEEKS) + 150 * is_peak
        table = {"tv": tv, "sales": 1000 + 2 * tv + 120 * is_peak + rng.normal(0, 20, WEEKS)}
        found.append(fitted_roas(["season -> tv, sales", "tv -> sales"], table, nodes=nodes).value)
    assert np.mean(found) == pytest.approx(2, abs=0.25)  # With the peak, the slope is 2.7.


def test_a_rehearsal_keeps_the_peak_that_spend_shares():
    rng = np.random.default_rng(0)
    is_peak = np.arange(WEEKS) % 52 == 46
    tv = rng.normal(50, 8, WEEKS) + 150 * is_peak
    sales = 1000 + 2 * tv + 400 * is_peak + rng.normal(0, 10, WEEKS)
    nodes = {"season": {"calendar": "yearly"}, "tv": {"adstock": False, "saturation": False}}
    edges = ["season -> tv, sales", "tv -> sales"]
    graph = cd.Graph(edges, channels=["tv"], outcome="sales", time="week", nodes=nodes)
    model = cd.fit(graph, pd.DataFrame({"week": np.arange(WEEKS), "tv": tv, "sales": sales}), draws=200).model
    central = central_equation(model.equations[-1], model.table, model.grid, ["tv"], ["tv"], is_log=False)
    assert central.spikes == (46,)


def test_a_declared_prior_holds_for_the_average_of_a_varying_effect():
    rng = np.random.default_rng(0)
    season = np.sin(2 * np.pi * np.arange(WEEKS) / 52)
    tv = 100 * np.exp(1.2 * season + rng.normal(0, 0.5, WEEKS))
    effect = 400 * tv / (tv + 40) * (1 - 0.4 * season)
    truth = effect.sum() / tv.sum()
    table = {"tv": tv, "sales": effect - 200 + rng.normal(0, 10, WEEKS)}
    nodes = {"tv": {"prior": {"roas": [0.98 * truth, 1.02 * truth]}}}
    found = fitted_roas(["tv -> sales"], table, nodes=nodes)
    assert found.interval == pytest.approx((0.98 * truth, 1.02 * truth), rel=0.015)
