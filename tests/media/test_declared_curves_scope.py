"""A declared curve describes one edge, and must not be forced on a node's other paths."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

WEEKS = 208
HILL = {"saturation": "hill"}


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def spend(rng):
    return rng.gamma(2, 50, WEEKS)


def lagged(values, lag):
    return np.concatenate([np.full(lag, values.mean()), values[: len(values) - lag]])


def carried(values, decay, max_lag):
    return sum(decay**lag * lagged(values, lag) for lag in range(max_lag + 1))


def fit(rng, edges, nodes, effects, latent=(), **columns):
    weeks = pd.date_range("2020-01-06", periods=WEEKS, freq="7D")
    table = pd.DataFrame({"week": weeks, "sales": 3000 + effects + rng.normal(0, 40, WEEKS), **columns})
    graph = cd.Graph(edges, nodes=nodes, latent=latent, channels=["tv"], outcome="sales", time="week")
    return cd.fit(graph, table, draws=200)


def assert_returns(fitted, truth):
    assert fitted.roas["tv"].marginal.value == pytest.approx(truth, rel=0.25)


def test_a_declared_decay_is_not_that_of_a_mediator(rng):
    tv = spend(rng)
    visits = 500 + 2 * tv + rng.normal(0, 20, WEEKS)
    effects = 2 * visits + 0.3 * carried(tv, 0.8, 20)
    edges = ["tv -> visits -> sales", "tv -> sales"]
    assert_returns(fit(rng, edges, {"tv": {"adstock": {"decay": 0.8}}}, effects, tv=tv, visits=visits), 5.5)


def test_a_declared_window_starts_where_a_latent_node_passes_the_effect_on(rng):
    tv = spend(rng)
    nodes = {"tv": {"adstock": {"decay": 0.5, "max_lag": 3}}}
    effects = lagged(carried(tv, 0.5, 3), 4)
    assert_returns(fit(rng, ["tv -> brand", "brand[t-4] -> sales"], nodes, effects, "brand", tv=tv), 1.875)


def test_a_latent_stock_carries_over_though_the_channel_does_not(rng):
    tv = spend(rng)
    edges = ["tv -> brand -> sales", "brand[t-1] -> brand"]
    assert_returns(fit(rng, edges, {"tv": {"adstock": False}}, carried(tv, 0.6, 30), "brand", tv=tv), 2.5)


def test_a_saturating_mediator_keeps_its_delayed_path(rng):
    tv = spend(rng)
    visits = 500 + tv + rng.normal(0, 30, WEEKS)
    edges = ["tv -> visits -> sales", "visits -> leads", "leads[t-2] -> sales"]
    nodes = {"visits": HILL, "tv": {"adstock": False}}
    assert_returns(fit(rng, edges, nodes, visits + 2 * lagged(visits, 2), "leads", tv=tv, visits=visits), 3)


@pytest.mark.parametrize(
    ("edges", "latent", "later_effect"),
    [(["promo -> stock, sales", "stock[t-1] -> sales"], "stock", 3), (["promo[t-1..t] -> sales"], (), -2)],
    ids=["through a latent node", "a dip after the promotion"],
)
def test_a_saturating_confounder_keeps_its_lags(rng, edges, latent, later_effect):
    promo = spend(rng)
    tv = 0.5 * spend(rng) + lagged(promo, 1)
    effects = tv + 3 * promo + later_effect * lagged(promo, 1)
    edges = [*edges, "promo[t-1] -> tv -> sales"]
    assert_returns(fit(rng, edges, {"promo": HILL}, effects, latent, tv=tv, promo=promo), 1)


def test_a_confounder_with_an_adstock_still_blocks_its_hidden_cause(rng):
    hidden = spend(rng)
    promo = hidden + 0.05 * spend(rng)
    tv = 0.5 * spend(rng) + promo
    effects = tv + 3 * hidden + 3 * carried(promo, 0.5, 6)
    edges = ["promo -> tv, sales", "promo <-> sales", "tv -> sales"]
    assert_returns(fit(rng, edges, {"promo": {"adstock": {"decay": 0.5}}}, effects, tv=tv, promo=promo), 1)


def test_an_adstock_beside_a_single_lag_is_refused_with_the_window_to_write(rng):
    tv = spend(rng)
    with pytest.raises(cd.GraphError, match=r"tv\[t-14\.\.t-2\] -> sales"):
        fit(rng, ["tv[t-2] -> sales"], {"tv": {"adstock": {"decay": 0.7}}}, tv, tv=tv)


def test_spend_in_idle_weeks_buys_at_last_years_price(rng):
    impressions = spend(rng)
    impressions[-52:-39] = 0
    price = np.where(np.arange(WEEKS) < WEEKS / 2, 0.1, 0.5)
    nodes = {"tv": {"adstock": False, "saturation": False, "spend": "cost"}}
    fitted = fit(rng, ["tv -> sales"], nodes, 2 * impressions, tv=impressions, cost=price * impressions)
    tried = pd.DataFrame({"week": pd.date_range("2024-01-01", periods=13, freq="7D"), "cost": 40.0})
    assert cd.plan(fitted, scenario=tried).gain.value == pytest.approx(13 * 40 / 0.5 * 2, rel=0.1)
