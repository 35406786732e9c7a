"""Instruments and front doors, against statsmodels, the definition of each test, and known effects."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.signal import lfilter
from statsmodels.sandbox.regression.gmm import IV2SLS

import causal_dag as cd
from causal_dag.estimators.fitting import fit_batch
from causal_dag.tables.dataset import Dataset

IV = ["z -> x -> y", "x <-> y", "c -> z, x, y"]
DOOR = ["x -> m, n -> y", "x <-> y", "c -> x, m, y"]


def graph(edges, **settings):
    return cd.Graph(edges, treatment="x", outcome="y", **settings)


def draw(strength=1.0, shape=(300,), seed=0, uneven=0.0):
    z, w, c, u, d, e = np.random.default_rng(seed).normal(size=(6, *shape))
    x = strength * (z + w) + c + u
    y = 2 * x + c + d + (0.9 * u + 0.4 * e) * (1 + uneven * abs(z))
    return {"z": z + c, "w": w, "c": c, "d": d, "x": x, "y": y}


def draw_door(shape=(300,), seed=0):
    c, u, *noise = np.random.default_rng(seed).normal(size=(6, *shape))
    x = c + u + noise[0]
    m, n = x + c + noise[1], 0.5 * x + noise[2]
    return {"c": c, "x": x, "m": m, "n": n, "y": m + 2 * n + c + 2 * u + noise[3]}


def coverage(edges, columns, method, **axes):
    """The plan of one replication, run on the whole batch."""
    frame = pd.DataFrame({name: values[0] for name, values in columns.items()} | axes)
    named = {"time": "period" if "period" in axes else None, "unit": "unit" if "unit" in axes else None}
    one = cd.estimate(graph(edges), frame, method=method, **named)
    fits = fit_batch(one.plan, Dataset(columns, **axes))
    assert (fits.value[0], fits.low[0]) == pytest.approx((one.value, one.interval[0]))
    return np.mean((fits.low <= 2) & (fits.high >= 2))


@pytest.mark.reference
@pytest.mark.parametrize("targets", ["nearc4, educ, lwage", "educ, lwage"])
def test_card(shared, run, write, targets):
    wanted = json.loads((shared / "audiences/reference.json").read_text())["card"]["2sls"]
    controls = "exper, expersq, black, smsa, south, smsa66, " + ", ".join(f"reg66{i}" for i in range(1, 10))
    edges = [f"{controls} -> {targets}", "nearc4 -> educ -> lwage", "educ <-> lwage"]
    path = write("card.yaml", json.dumps({"treatment": "educ", "outcome": "lwage", "edges": edges}))
    fit = run(
        "estimate", path, shared / "audiences/card.csv", "--method=iv", "--errors=classical", "--json"
    ).json
    assert (fit["value"], fit["std_error"], fit["first_stage_f"]) == pytest.approx(
        (wanted["estimate"], wanted["se_classical"], wanted["first_stage_F"]), abs=1e-6
    )


def test_two_instruments_match_statsmodels_and_take_the_outcomes_causes():
    data = pd.DataFrame(draw()).assign(one=1.0)
    fit = cd.estimate(graph([*IV, "w -> x", "d -> y"]), data, method="iv", errors="classical")
    peer = IV2SLS(data.y, data[["x", "c", "d", "one"]], data[["z", "w", "c", "d", "one"]]).fit()
    assert (fit.value, fit.std_error) == pytest.approx((peer.params["x"], peer.bse["x"]))
    assert (fit.estimand, fit.adjustment, fit.to_dict()["instruments"]) == ("late", {"c", "d"}, ["w", "z"])
    first = smf.ols("x ~ z + w + c + d", data).fit()
    assert fit.to_dict()["first_stage_f"] == pytest.approx(first.f_test("z = 0, w = 0").fvalue)


@pytest.mark.parametrize(("errors", "instruments"), [("classical", "z"), ("hc3", "z"), ("classical", "z,w")])
def test_the_anderson_rubin_ends_are_where_its_test_turns(errors, instruments):
    data = pd.DataFrame(draw(0.25))
    fit = cd.estimate(
        graph([*IV, "w -> x"]), data, method="iv", errors=errors, instrument=instruments
    ).to_dict()
    terms, kind = instruments.replace(",", "+"), "nonrobust" if errors == "classical" else "HC3"
    hypothesis = instruments.replace(",", "=0,") + "=0"
    for end in fit["anderson_rubin"][0]:
        peer = smf.ols(f"left ~ {terms} + c", data.assign(left=data.y - end * data.x)).fit(cov_type=kind)
        assert peer.f_test(hypothesis).pvalue == pytest.approx(0.05)
    first = smf.ols(f"x ~ {terms} + c", data).fit(cov_type=kind)
    assert fit["first_stage_f"] == pytest.approx(first.f_test(hypothesis).fvalue)
    assert (
        fit["interval"][0] <= fit["anderson_rubin"][0][0] < fit["anderson_rubin"][0][1] <= fit["interval"][1]
    )


def test_an_unbounded_interval_is_said_plainly_in_strict_json(run, write, tmp_path):
    path, pieces = write("g.yaml", json.dumps({"treatment": "x", "outcome": "y", "edges": IV})), set()
    for seed in range(8):
        pd.DataFrame(draw(0.05, seed=seed)).to_csv(tmp_path / "d.csv", index=False)
        fit = run("estimate", path, tmp_path / "d.csv", "--method", "iv", "--json").json
        if fit["interval"] == [None, None]:
            pieces.add(len(fit["anderson_rubin"]))
            text = run("estimate", path, tmp_path / "d.csv", "--method", "iv").out
            assert fit["weak"] and "interval unbounded" in text and "is weak" in text
    assert pieces == {1, 2}


@pytest.mark.parametrize("strength", [0, 0.1, 0.2, 0.5, 1.5])
@pytest.mark.parametrize("more", [[], ["w -> x"]])
def test_coverage_holds_at_every_strength(strength, more):
    assert 0.92 < coverage([*IV, *more], draw(strength, (600, 200), uneven=1), "iv") < 0.995


@pytest.mark.parametrize("units", [1, 12])
def test_both_routes_cover_in_series_and_panels(units):
    axes = {"period": np.tile(np.arange(240 // units), units)}
    axes |= {"unit": np.repeat(np.arange(units), 240 // units)} if units > 1 else {}
    assert 0.92 < coverage(IV, draw(0.3, (500, 240)), "iv", **axes) < 0.995
    assert 0.92 < coverage(DOOR, draw_door((500, 240)), "frontdoor", **axes) < 0.98


def test_a_study_counts_unbounded_intervals():
    equations = {
        "u": "normal(0, 1)",
        "z": "normal(0, 1)",
        "x": "0.02 * z + u",
        "y": "2 * x + u + normal(0, 0.3)",
    }
    model = cd.Model(equations, latent=["u"], treatment="x", outcome="y")
    study = cd.run_study(model, sizes=[100], replications=400, seed=1, estimators={"iv": {"method": "iv"}})
    row = study.summary.iloc[0]
    assert row.failures == 0 and row.coverage > 0.93


def test_disagreeing_instruments_are_named_and_do_not_narrow_the_interval():
    data = pd.DataFrame(draw(0.3))
    fit = cd.estimate(graph([*IV, "w -> x"]), data.assign(y=data.y + 2 * data.w), method="iv")
    assert fit.interval == tuple(fit.to_dict()["wald_interval"]) and "disagree" in " ".join(fit.notes)


def test_choices_are_checked_against_the_graph():
    data, known = pd.DataFrame(draw()), graph([*IV, "w -> z", "d -> y"])
    assert cd.estimate(known, data, method="iv").to_dict()["instruments"] == ["z"]  # w adds nothing to it.
    assert cd.estimate(known, data.drop(columns="d"), method="iv").adjustment == {"c"}
    assert cd.estimate(known, data, method="iv", adjust=[]).to_dict()["instruments"] == ["w"]
    faults = {
        "z <- c -> y": {"instrument": "z", "adjust": []},
        "c -> y": {"instrument": "c"},
        "is the treatment or": {"instrument": "y"},
    }
    for words, options in faults.items():
        with pytest.raises(cd.InvalidAdjustmentError, match=words):
            cd.estimate(known, data, method="iv", **options)
    assert cd.estimate(known, data, method="iv", instrument="c", allow_biased=True).biased
    with pytest.raises(cd.OptionError, match="instrument= is not for the method"):
        cd.estimate(known, data, instrument="z")


def test_lags_join_only_where_the_instrument_stays_valid():
    data = pd.DataFrame(draw()).assign(week=range(300))
    fit = cd.estimate(graph(IV, time="week"), data, method="iv", lags=1)
    assert set(fit.to_dict()["added_lags"]) == {"c[t-1]", "x[t-1]", "y[t-1]", "z[t-1]"}
    edges = ["z -> x -> y", "x <-> y", "d[t-1] -> z", "w[t-1] -> y", "d, w -> x"]
    fit = cd.estimate(graph(edges, time="week", latent=["d", "w"]), data, method="iv", lags=1, horizon=0)
    assert "x[t-1]" not in fit.to_dict()["added_lags"]  # A collider between z's cause and y's.


@pytest.mark.parametrize(
    ("edges", "method", "words"),
    [
        (IV, "auto", 'method="iv"'),
        (DOOR, "auto", 'method="frontdoor"'),
        (IV, "frontdoor", 'method="iv"'),
        (DOOR, "iv", 'method="frontdoor"'),
        (["x[t-1..t] -> y", "z -> x"], "iv", "horizon=0"),
    ],
)
def test_a_missing_route_names_the_one_that_exists(edges, method, words):
    with pytest.raises(cd.NotIdentifiedError, match=words):
        cd.estimate(graph(edges), "never_read.csv", method=method)


def test_data_that_cannot_answer_are_refused():
    data, door = pd.DataFrame(draw()), pd.DataFrame(draw_door())
    for change, words in [
        ({"z": 1.0}, "instrument"),
        ({"z": 2 * data.c}, "instrument"),
        ({"x": 1.0}, "'x' is con"),
    ]:
        with pytest.raises(cd.DataError, match=words):
            cd.estimate(graph(IV), data.assign(**change), method="iv")
    with pytest.raises(cd.DataError, match="mediators that also vary"):
        cd.estimate(graph(DOOR), door.assign(n=2 * door.x), method="frontdoor")


def test_an_exact_fit_has_no_width():
    data = pd.DataFrame(draw(0.2))
    fit = cd.estimate(graph([*IV, "w -> x"]), data.assign(y=2 * data.x), method="iv")
    assert fit.interval == pytest.approx((2, 2))


def test_perfect_compliance_is_least_squares():
    data = pd.DataFrame(draw())
    fit = cd.estimate(graph(IV), data.assign(z=data.x), method="iv")
    peer = smf.ols("y ~ x + c", data).fit(cov_type="HC3")
    assert (fit.value, fit.std_error) == pytest.approx((peer.params["x"], peer.bse["x"]))


def test_the_front_door_is_a_sum_of_products():
    data = pd.DataFrame(draw_door())
    fit = cd.estimate(graph(DOOR), data, method="frontdoor")
    second = smf.ols("y ~ m + n + x + c", data).fit()
    products = [smf.ols(f"{m} ~ x + c", data).fit().params["x"] * second.params[m] for m in "mn"]
    assert fit.value == pytest.approx(sum(products))
    assert (fit.adjustment, fit.to_dict()["mediators"]) == ({"c"}, ["m", "n"])
    assert 0.93 < coverage(DOOR, draw_door((1000, 150)), "frontdoor") < 0.97
    with pytest.raises(cd.InvalidAdjustmentError):
        cd.estimate(graph(DOOR), data, method="frontdoor", adjust=[])


def test_the_front_doors_classical_error_is_sobels():
    data = pd.DataFrame(draw_door())
    fit = cd.estimate(graph(["x -> n -> y", "x <-> y"]), data, method="frontdoor", errors="classical")
    first, second = smf.ols("n ~ x", data).fit(), smf.ols("y ~ n + x", data).fit()
    sobel = np.hypot(first.params["x"] * second.bse["n"], second.params["n"] * first.bse["x"])
    assert fit.std_error == pytest.approx(sobel, rel=0.003)


def test_a_binary_front_door_is_pearls_formula():
    rng, shape = np.random.default_rng(5), (400, 600)
    hidden = rng.random(shape) < 0.3
    x = rng.random(shape) < 0.1 + 0.5 * hidden
    m = rng.random(shape) < 0.1 + 0.5 * x
    # The mediator works only where the hidden cause is present, so the effect is 0.5 x 0.3 x 40/3 = 2.
    columns = {"x": 1.0 * x, "m": 1.0 * m, "y": 40 / 3 * m * hidden + rng.normal(size=shape)}
    edges, data = ["x -> m -> y", "x <-> y"], pd.DataFrame({name: v[0] for name, v in columns.items()})
    cells, moved = data.groupby(["m", "x"]).y.mean(), data.groupby("x").m.mean().diff()[1]
    pearl = moved * ((cells[1] - cells[0]) * data.x.value_counts(normalize=True)).sum()
    assert cd.estimate(graph(edges), data, method="frontdoor").value == pytest.approx(pearl)
    assert 0.92 < coverage(edges, columns, "frontdoor") < 0.985


def test_an_instruments_interval_allows_for_very_persistent_series():
    z, u, e = lfilter([1], [1, -0.92], np.random.default_rng(6).normal(size=(3, 600, 200)))[..., 44:]
    columns = {"z": z, "x": 3 * z + u, "y": 2 * (3 * z + u) + u + e}
    assert 0.93 < coverage(["z -> x -> y", "x <-> y"], columns, "iv", period=np.arange(156)) < 0.99
