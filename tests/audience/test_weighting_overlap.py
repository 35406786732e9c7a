"""Whose effect is estimated where the groups overlap poorly."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import causal_dag as cd

GRAPH = cd.Graph(["x, kind -> t, y", "t -> y"], treatment="t", outcome="y")
each_method = pytest.mark.parametrize("method", ["standardization", "ipw", "aipw", "auto"])


def table(chance, rows=1500):
    """The effect is 1, except that it is 10 where x is above 1."""
    rng = np.random.default_rng(3)
    x = rng.normal(size=rows)
    t = 1 * (rng.random(rows) < chance(x))
    y = x + t * np.where(x > 1, 10, 1) + rng.normal(size=rows)
    return pd.DataFrame({"x": x, "kind": rng.choice(["a", "b"], rows), "t": t, "y": y})


@each_method
@pytest.mark.parametrize("chance", [lambda x: expit(6 * x), lambda x: np.where(x > 0.9, 1, 0.4)])
def test_rows_with_no_counterpart_are_left_out_and_named(method, chance):
    fit = cd.estimate(GRAPH, table(chance), method=method)
    assert fit.estimand == "overlap_ate"
    assert "overlap population" in fit.meaning
    assert abs(fit.value - 1) < 3 * fit.std_error < 0.6


@each_method
@pytest.mark.parametrize("chance", [lambda x: x > 0, lambda x: abs(x) > 1])
def test_separation_is_refused(method, chance):
    with pytest.raises(cd.CausalDagError, match="do not overlap"):
        cd.estimate(GRAPH, table(chance, 400), method=method)


@each_method
def test_only_the_target_needs_look_alikes(method):
    data = table(lambda x: 0.5, 500)
    lone = data.index[data.t == 0][:30]
    data.loc[lone, "kind"] = "_never treated"
    assert cd.estimate(GRAPH, data, method=method, estimand="att").estimand == "att"
    fit = cd.estimate(GRAPH, data, method=method)
    assert fit.estimand == "overlap_ate"
    assert list(fit.weights.query("dropped != ''").row) == list(lone)
    if method != "auto":
        assert fit.value == pytest.approx(cd.estimate(GRAPH, data.drop(lone), method=method).value)


def test_trim_is_the_user_s_word():
    data = table(lambda x: expit(4 * x))
    everyone = cd.estimate(GRAPH, data, method="ipw", trim=0)
    assert everyone.estimand == "ate"
    assert any("Overlap is thin" in note for note in everyone.notes)
    rows = cd.estimate(GRAPH, data, method="ipw", trim=0.2).weights
    assert list(rows.weight > 0) == list(rows.propensity.between(0.2, 0.8))


def test_users_who_keep_their_treatment_are_no_gap():
    data = table(expit, 60).assign(user=range(60))
    assert cd.estimate(GRAPH, pd.concat([data] * 50), method="ipw", unit="user").estimand == "ate"


@pytest.mark.reference
@each_method
@pytest.mark.parametrize("estimand", ["ate", "att"])
def test_lalonde_is_thin_but_tolerable(shared, method, estimand):
    graph = cd.Graph(["age, educ, race, married, nodegree, re74, re75 -> treat, re78", "treat -> re78"])
    fit = cd.estimate(
        graph, shared / "audiences/lalonde.csv", "treat", "re78", method=method, estimand=estimand
    )
    assert fit.estimand == estimand


@pytest.mark.parametrize(("method", "rows"), [("mahalanobis_matching", 1500), ("aipw", 40_000)])
def test_a_band_in_which_everyone_is_treated_is_left_out(method, rows):
    rng = np.random.default_rng(3)
    age = rng.integers(18, 70, rows)
    is_targeted = (age >= 38) & (age < 50)
    t = is_targeted | (rng.random(rows) < 0.4)
    data = pd.DataFrame({"age": age, "t": t, "y": rng.normal(t + 3 * is_targeted)})
    found = cd.estimate(cd.Graph(["age -> t, y", "t -> y"]), data, "t", "y", method=method)
    assert found.to_dict()["estimand"] == "overlap_ate"
    assert found.value == pytest.approx(1, abs=3 * found.std_error)
