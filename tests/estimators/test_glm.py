"""Logistic and Poisson fits, against statsmodels and known effects."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

import causal_dag as cd
from causal_dag.estimators.fitting import fit_batch
from causal_dag.learning import glm
from causal_dag.tables.dataset import Dataset

GRAPH = cd.Graph(["c -> x -> y", "c -> y"], treatment="x", outcome="y")
PEERS = {"logistic": smf.logit, "poisson": smf.poisson}
METHODS = pytest.mark.parametrize("method", PEERS)


def draw(method, binary, shape=(400,)):
    """The columns, and each row's true effect. Counts are overdispersed."""
    rng = np.random.default_rng(1)
    c = rng.normal(size=shape)
    x = 1.0 * (rng.random(shape) < expit(c)) if binary else 0.5 * c + rng.normal(size=shape)
    mean = (lambda x: expit(x - c)) if method == "logistic" else (lambda x: np.exp(2 + 0.3 * x + 0.3 * c))
    y = (
        rng.random(shape) < mean(x)
        if method == "logistic"
        else rng.poisson(mean(x) * rng.gamma(4, 0.25, shape))
    )
    effects = mean(1) - mean(0) if binary else (mean(x + 1e-6) - mean(x)) / 1e-6
    return {"c": c, "x": x, "y": 1.0 * y}, effects


def frame(method, binary=False):
    return pd.DataFrame(draw(method, binary)[0])


@METHODS
@pytest.mark.parametrize("binary", [False, True])
def test_classical_effects_are_statsmodels_margins(method, binary):
    data = frame(method, binary)
    fit = cd.estimate(GRAPH, data, method=method, errors="classical")
    peer = PEERS[method]("y ~ x + c", data).fit(disp=0, tol=1e-12)
    margins = peer.get_margeff(dummy=binary)
    assert (fit.value, fit.std_error) == pytest.approx((margins.margeff[0], margins.margeff_se[0]), rel=1e-6)
    handed = fit.to_statsmodels()
    assert (handed.params["x"], handed.bse["x"]) == pytest.approx((peer.params["x"], peer.bse["x"]))


@METHODS
@pytest.mark.parametrize("estimand", ["ate", "att"])
def test_robust_errors_agree_with_the_jackknife(method, estimand):
    columns, _ = draw(method, True)
    fit = cd.estimate(GRAPH, pd.DataFrame(columns), method=method, estimand=estimand)
    others = np.array([np.delete(np.arange(400), row) for row in range(400)])
    values = fit_batch(fit.plan, Dataset({name: v[others] for name, v in columns.items()})).value
    assert fit.std_error == pytest.approx(np.sqrt(399 * values.var()), rel=0.02)


@METHODS
@pytest.mark.parametrize(("binary", "estimand"), [(False, "ate"), (True, "ate"), (True, "att")])
def test_coverage(method, binary, estimand):
    columns, effects = draw(method, binary, (700, 250))
    truth = effects[columns["x"] == 1].mean() if estimand == "att" else effects.mean()
    plan = cd.estimate(GRAPH, frame(method, binary), method=method, estimand=estimand).plan
    fits = fit_batch(plan, Dataset(columns))
    assert 0.925 < np.mean((fits.low <= truth) & (truth <= fits.high)) < 0.975


@METHODS
@pytest.mark.parametrize("period_effects", [False, True])
def test_panels_equal_indicator_columns(method, period_effects):
    data = frame(method).assign(geo=np.repeat(np.arange(20), 20), week=np.tile(np.arange(20), 20))
    options = {"method": method, "unit": "geo", "time": "week", "period_effects": period_effects}
    fit = cd.estimate(GRAPH, data, errors="classical", **options)
    peer = PEERS[method]("y ~ x + c + C(geo)" + " + C(week)" * period_effects, data).fit(disp=0, tol=1e-12)
    margins = peer.get_margeff()
    assert (fit.value, fit.std_error) == pytest.approx((margins.margeff[-2], margins.margeff_se[-2]))
    for errors in (None, "cluster", "ewc", "newey-west"):
        handed = cd.estimate(GRAPH, data, errors=errors, **options).to_statsmodels()
        assert handed.params["x"] == pytest.approx(peer.params["x"])


def test_a_unit_with_no_events_counts_as_no_effect():
    data = frame("logistic").assign(geo=np.repeat(list("abcd"), 100))
    rest = cd.estimate(GRAPH, data[data.geo != "a"], method="logistic", unit="geo")
    whole = cd.estimate(GRAPH, data.assign(y=data.y * (data.geo != "a")), method="logistic", unit="geo")
    assert whole.value == pytest.approx(0.75 * rest.value)


@pytest.mark.parametrize("sizes", [[2], [1, 1, 3, 12]])
def test_few_rows_a_unit_do_not_bias_a_logistic_effect(sizes):
    rng, unit = np.random.default_rng(2), np.repeat(np.arange(240), np.resize(sizes, 240))
    own = rng.normal(size=(150, 240))[:, unit]
    c = rng.normal(size=own.shape)
    x = 0.5 * (own + c) + rng.normal(size=own.shape)
    p = expit(own + x - c)
    columns = {"c": c, "x": x, "y": 1.0 * (rng.random(p.shape) < p)}
    first = pd.DataFrame({name: values[0] for name, values in columns.items()}).assign(user=unit)
    plan = cd.estimate(GRAPH, first, method="logistic", unit="user").plan
    fits, truth = fit_batch(plan, Dataset(columns, unit=unit)), np.mean(p * (1 - p))
    assert fits.value.mean() == pytest.approx(truth, rel=0.03)
    assert np.mean((fits.low <= truth) & (truth <= fits.high)) > 0.9


def test_a_lag_window_is_summed():
    data = frame("poisson").assign(week=range(400))
    fit = cd.estimate(GRAPH.replace(edges=[*GRAPH.edges, "x[t-1] -> y"], time="week"), data, method="poisson")
    peer = (
        smf.poisson("y ~ x + before + c", data.assign(before=data.x.shift()))
        .fit(disp=0)
        .get_margeff()
        .margeff
    )
    assert (fit.value, fit.parts["same period"].value) == pytest.approx((peer[0] + peer[1], peer[0]))


def test_units_of_measure_do_not_matter():
    data = frame("poisson")
    fit = cd.estimate(GRAPH, data, method="poisson")
    scaled = cd.estimate(GRAPH, data.assign(x=1e6 * data.x + 1e9, y=1e7 * data.y / 3), method="poisson")
    assert (scaled.value, scaled.std_error) == pytest.approx((fit.value / 0.3, fit.std_error / 0.3))


@pytest.mark.parametrize(
    ("method", "change", "words"),
    [
        ("logistic", lambda d: {"y": 1.0 * (d.x > 0)}, "separated: 'x'"),
        ("logistic", lambda d: {"c": 1.0 * (d.c > 1), "y": d.y.where(d.c <= 1, 1)}, "separated: 'c'"),
        ("poisson", lambda d: {"c": 1.0 * (d.c > 1), "y": d.y.where(d.c <= 1, 0)}, "separated: 'c'"),
        ("logistic", lambda d: {"y": d.y + 1}, "0s and 1s"),
        ("poisson", lambda d: {"y": d.y - 3}, "0 or more"),
        ("logistic", lambda d: {"y": 0.0}, "does not vary"),
        ("logistic", lambda d: {"x": 2 * d.c}, "fixed by the controls"),
    ],
)
def test_refusals_give_the_cause_and_fail_one_replication_only(method, change, words):
    good = frame(method)
    bad, fit = good.assign(**change(good)), cd.estimate(GRAPH, good, method=method)
    with pytest.raises(cd.DataError, match=words):
        cd.estimate(GRAPH, bad, method=method)
    values = fit_batch(fit.plan, Dataset({name: np.array([bad[name], good[name]]) for name in good})).value
    assert np.isnan(values[0]) and values[1] == pytest.approx(fit.value)


def test_running_out_of_steps_is_refused(monkeypatch):
    monkeypatch.setattr(glm, "MOST_STEPS", 2)
    with pytest.raises(cd.DataError, match="did not converge"):
        cd.estimate(GRAPH, frame("logistic"), method="logistic")


def test_att_needs_a_binary_treatment():
    with pytest.raises(cd.OptionError, match="0/1 treatment"):
        cd.estimate(GRAPH, frame("logistic"), method="logistic", estimand="att")


@METHODS
@pytest.mark.parametrize("gap", [0.8e-6, 1e-6, 1.3e-6])
def test_a_nearly_collinear_control_is_kept(method, gap):
    """The two controls span what c and the noise do, so the estimate must be the same."""
    data = pd.DataFrame(draw(method, binary=True)[0]).astype(float)
    noise = np.random.default_rng(2).normal(size=len(data)) + data.x
    graph = cd.Graph(["c, d -> x, y", "x -> y"], treatment="x", outcome="y")
    apart = cd.estimate(graph, data.assign(d=noise), method=method)
    close = cd.estimate(graph, data.assign(d=data.c + gap * noise), method=method)
    assert close.value == pytest.approx(apart.value, rel=1e-3)
