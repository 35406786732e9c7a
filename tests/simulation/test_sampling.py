import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import causal_dag as cd

LAWS = {
    "normal({}, 3)": stats.norm(2, 3),
    "lognormal({}, 0.5)": stats.lognorm(0.5, scale=np.exp(2)),
    "uniform({}, 5)": stats.uniform(2, 3),
    "student_t({}, 1, 2)": stats.t(2, 1, 2),
    "gamma({}, 3)": stats.gamma(2, scale=3),
    "bernoulli({} / 10)": stats.bernoulli(0.2),
    "binomial(6 * {}, 0.9)": stats.binom(12, 0.9),
    "poisson({})": stats.poisson(2),
    "poisson(1000 * {})": stats.poisson(2000),
    "negative_binomial(50 * {}, 0.5)": stats.nbinom(0.5, 0.5 / 100.5),
    "categorical(1, {}, 1)": stats.binom(2, 0.5),
}
BUSY = {
    "a": "ar1(0.8) + gamma(2)",
    "x": "poisson(exp(0.2 * a + 0.05 * min(y[t-1], 10)))",
    "y": "adstock(x, 0.5, 3) + normal()",
    "side": "binomial(10, 0.5)",
}


@pytest.mark.parametrize("argument", ["2", "two"])
@pytest.mark.parametrize("call", LAWS)
def test_distributions_match_scipy(call, argument):
    drawn = cd.Model({"two": 2, "x": call.format(argument)}).sample(20_000, 1).x.to_numpy()
    points = LAWS[call].ppf(np.linspace(0.02, 0.98, 25))
    assert np.abs((drawn[:, None] <= points).mean(axis=0) - LAWS[call].cdf(points)).max() < 0.013


def test_ar1_is_stationary_with_the_stated_sd():
    data = cd.Model({"x": "ar1(0.9, 2)"}, unit="geo", units=4000).sample(40, 1)
    x = data.x.to_numpy().reshape(4000, 40)
    assert x[:, [0, -1]].std(axis=0) == pytest.approx([2, 2], rel=0.04)
    assert np.corrcoef(x[:, 30], x[:, 35])[0, 1] == pytest.approx(0.9**5, abs=0.03)


def test_functions_and_lags_follow_their_definitions():
    data = cd.Model(
        {"x": "gamma(2)", "a": "adstock(hill(x, 2, 3), 0.5, 2)", "b": "0.5 * b[t-2] + x", "c": "1 < x <= 3"}
    ).sample(30, 1)
    hill = data.x**3 / (data.x**3 + 8)
    assert np.allclose(data.a[2:], (hill + 0.5 * hill.shift(1) + 0.25 * hill.shift(2))[2:])
    assert np.allclose(data.b[2:], (0.5 * data.b.shift(2) + data.x)[2:])
    assert data.c.tolist() == data.x.between(1, 3).tolist()


def test_burn_in_forgets_the_start():
    assert cd.Model({"x": "10 + 0.99 * x[t-1]"}).sample(1, 1).x[0] == pytest.approx(1000, rel=1e-4)


def test_streams_give_prefixes_and_ignore_order():
    data = cd.Model(BUSY).sample(80, 3)
    assert_frame_equal(cd.Model(BUSY).sample(30, 3), data[:30])
    assert_frame_equal(cd.Model(dict(reversed(BUSY.items()))).sample(80, 3), data, check_like=True)
    assert not cd.Model(BUSY).sample(80, 4).equals(data)


def test_a_large_sample_drawn_in_threads_starts_like_a_small_one():
    model = cd.Model({"x": "normal() + gamma(2)", "y": "x + ar1(0.5)", "twin": "y"})
    large = model.sample(100_000, 1)
    assert_frame_equal(large[:50], model.sample(50, 1))
    large.loc[0, "y"] = 99
    assert large.twin[0] != 99


def test_an_intervention_keeps_all_other_noise():
    model = cd.Model(BUSY)
    before = model.sample(80, 3)
    after = model.do("a[20..29] += 2").sample(80, 3)
    assert_frame_equal(before[:20], after[:20])
    assert before.side.equals(after.side)
    assert np.allclose(after.a - before.a, 2 * before.period.between(20, 29))
    assert (after.x >= before.x).all() and (after.x > before.x).any()
    assert np.allclose(model.do("a*=1.5", periods=(0, 79)).sample(80, 3).a, 1.5 * before.a)


def test_selection_and_counterfactuals():
    model = cd.Model({"x": "normal()", "y": "2 * x + normal()", "kept": "y > 3"}, selected="kept")
    data = model.sample(200, 1)
    assert len(data) == 200 and data.y.min() > 3
    assert_frame_equal(model.sample(20, 1), data[:20])
    rows = data[data.x > 1.5]
    assert np.allclose(model.counterfactual(rows, x=0).y, rows.y - 2 * rows.x)
    with pytest.raises(cd.OptionError, match="not rows of this model"):
        model.counterfactual(rows.assign(x=1.0), x=0)
    with pytest.raises(cd.ModelError, match="are selected"):
        cd.Model({"kept": "normal() > 9"}, selected="kept").sample(5, 1)


def test_python_equations():
    model = cd.Model(
        {
            "x": lambda rng: rng.beta(2, 2),
            "y": lambda x, k, rng, last="x[t-1]": k * x + last + rng.normal(0, 0.1),
        },
        {"k": 2},
    )
    data = model.sample(2000, 1)
    assert (data.y - 2 * data.x - data.x.shift()).std() == pytest.approx(0.1, rel=0.1)
    with pytest.raises(cd.ModelError, match="mixes rows"):
        cd.Model({"x": "normal()", "y": lambda x: x - x.mean()}).sample(50, 1)


@pytest.mark.parametrize(
    ("equation", "message"),
    [("log(x)", "no finite number"), ("log(x) > 0", "no finite number"), ("poisson(x)", "mean of poisson")],
)
def test_undefined_values_name_their_node(write, equation, message):
    with pytest.raises(cd.ModelError, match=f"line 3: .*'y'.*{message}"):
        cd.simulate(write("m.yaml", f"equations:\n  x: normal()\n  y: {equation}\n"), 50, 1)


def test_an_impossible_size_is_refused():
    with pytest.raises(cd.LimitError, match="memory"):
        cd.Model({"x": "normal()"}).sample(10**13)


PANEL = """
treatment: spend
outcome: sales
time: week
unit: geo
latent: [size]
nodes: {season: {calendar: yearly}, spend: {column: Ad spend}}
units: 6
equations:
  size: per_unit(normal(0, 3))
  offer: categorical(none=0.6, sale=0.3, gift=0.1)
  spend: size + season + (offer == "sale") + normal()
  sales: 2 * size + 3 * season + 2 * (offer == "sale") + 0.5 * adstock(spend, 0.5, 1) + normal(0, 0.3)
"""


def test_simulate_feeds_estimate(run, write, tmp_path):
    model = write("m.yaml", PANEL)
    assert run("simulate", model, "-n", 150, "--seed", 1, "-o", tmp_path / "d.csv").status == 0
    fit = run("estimate", model, tmp_path / "d.csv", "--method", "regression", "--json").json
    assert fit["value"] == pytest.approx(0.75, abs=0.05) and fit["n"] == 6 * 149


def test_simulate_prints_csv_and_its_seed(run, root):
    model = root / "simulations/paid_search_simple.yaml"
    first = run("simulate", model, "-n", 5, "--do", "paid_search=3")
    seed = first.err.split()[-1].rstrip(".")
    assert run("simulate", model, "-n", 5, "--do", "paid_search=3", "--seed", seed).out == first.out
    assert pd.read_csv(io.StringIO(first.out)).paid_search.tolist() == [3] * 5
    assert "Did you mean 'paid_search'" in run("simulate", model, "--do", "paid_serch=3").err


def test_burn_in_outlasts_a_floor_that_merges_two_starts():
    assert cd.Model({"x": "max(100 + 0.97 * x[t-1], 200)"}).sample(1, 1).x[0] == pytest.approx(
        100 / 0.03, 1e-3
    )
    assert not cd.Model({"x": "max(x[t-1] + 1, 5)"}).schedule.is_stationary


def test_ar1_may_have_heavy_tailed_shocks():
    model = cd.Model({"x": "ar1(0.6, 2, df=4)"})
    x = model.sample(40_000, seed=1).x.to_numpy()
    shocks = (x[1:] - 0.6 * x[:-1]) / (2 * 0.8)
    assert stats.kstest(shocks, stats.t(4, scale=0.5**0.5).cdf).pvalue > 0.01
    np.testing.assert_allclose(model.sample(50, seed=1).x, x[:50])
    for equation in ("ar1(0.6, df=2)", "ar1(0.6, df=5 + z)"):
        with pytest.raises(cd.ModelError, match="the df of ar1"):
            cd.Model({"z": "uniform()", "x": equation})
