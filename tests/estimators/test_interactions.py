"""Several treatments that interact, and two that cannot be told apart."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

FLIGHTS = {"a": "max(0, ar1(0.6, 1))", "b": "max(0, 0.5 * a + ar1(0.6, 1))"}
SWITCHES = {"a": "bernoulli(0.5)", "b": "bernoulli(0.2 + 0.3 * a)"}
CHANNELS = cd.Graph(["queries -> tv, radio, sales", "tv, radio -> sales"], treatment="tv", outcome="sales")


@pytest.mark.parametrize(
    ("treatments", "outcome"),
    [
        (SWITCHES, "10 * a * b + normal()"),
        (SWITCHES | {"c": "bernoulli(0.3 + 0.3 * b)"}, "5 * a * b * c + a + normal()"),
        ({"a": "bernoulli(0.3)", "b": "a + (1 + a) * normal()"}, "2 * a * b + normal()"),
        pytest.param(FLIGHTS, "2 * a * b + ar1(0.6, 1)", marks=pytest.mark.slow),
        ({"a": "bernoulli(0.3)", "b": "bernoulli(0.5 * (1 - a))"}, "a + b + normal()"),
    ],
)
def test_the_joint_effect_holds_whether_or_not_treatments_add_up(treatments, outcome):
    model = cd.Model(treatments | {"y": outcome}, treatment=list(treatments), outcome="y")
    (row,) = cd.run_study(model, 300, 200, estimators=["auto"], workers=1).summary.itertuples()
    assert 0.9 < row.coverage < 0.99


def test_two_switches_give_both_on_against_both_off():
    model = cd.Model(SWITCHES | {"y": "10 * a * b + normal()"}, treatment=["a", "b"], outcome="y")
    data = model.sample(500, seed=1)
    means = data.groupby(["a", "b"]).y.mean()
    fit = cd.estimate(model, data)
    assert fit.value == pytest.approx(means[1, 1] - means[0, 0])
    assert sum(part.value for part in fit.parts.values()) == pytest.approx(fit.value)
    assert "interactions among a and b" in str(fit)


def channels(radio_share, digits, own_variation=0.0):
    rng = np.random.default_rng(2)
    queries = rng.poisson(50, 156)
    tv = (20 * queries + rng.normal(500, 300, 156)).round(2)
    radio = (radio_share * tv + rng.normal(0, own_variation, 156)).round(digits)
    sales = 2 * tv + radio + 30 * queries + rng.normal(0, 5, 156)
    return pd.DataFrame({"queries": queries, "tv": tv, "radio": radio, "sales": sales})


@pytest.mark.parametrize("method", ["auto", "regression", "poisson"])
@pytest.mark.parametrize(("share", "digits"), [(0.25, 2), (0.013, 2), (0.1, 0), (3.7, 0)])
def test_a_channel_that_is_a_rounded_share_of_another_is_refused(method, share, digits):
    for treatment in ("tv", "radio", ["tv", "radio"]):
        with pytest.raises(cd.DataError, match="neither can be told from the other"):
            cd.estimate(CHANNELS, channels(share, digits), treatment, method=method)


def test_a_little_variation_of_its_own_is_enough():
    fit = cd.estimate(CHANNELS, channels(0.25, 2, own_variation=1.0))
    assert fit.interval[0] < 2 < fit.interval[1] < fit.interval[0] + 1
