"""Carry-over and saturation, against data made with plain NumPy."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter

import causal_dag as cd
from causal_dag.estimators.curves.response import ResponseCurve
from causal_dag.estimators.fitting import fit_batch
from causal_dag.reporting.curves.plot import draw_response
from causal_dag.tables.dataset import Dataset

BOTH = {"adstock": {}, "saturation": "hill"}
EDGES = ("z -> x -> y", "z -> y")
quick = partial(cd.estimate, draws=100)


def adstock(x, decay, max_lag=8):
    return lfilter(decay ** np.arange(max_lag + 1), [1], x)


def hill(x, half, slope):
    return x**slope / (x**slope + half**slope)


def effect(x):
    return 20 * hill(adstock(x, 0.5), 20, 2)


def ar1(rng, shape, rho=0.7):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.standard_normal(shape))


def graph(edges=EDGES, nodes=None, **settings):
    return cd.Graph(edges, nodes=nodes or {"x": BOTH}, treatment="x", outcome="y", time="week", **settings)


def weeks(seed=0, n=200, noise=0.3, response=effect):
    rng = np.random.default_rng(seed)
    z = rng.standard_normal(n)
    x = 10 * np.exp(0.3 * z + 0.6 * rng.standard_normal(n))
    y = 50 + z + response(x) + noise * rng.standard_normal(n)
    return pd.DataFrame({"week": np.arange(n), "x": x, "y": y, "z": z})


def long_run(response, x, first=9):
    return (response(np.asarray(x) + 1e-6) - response(x))[..., first:].mean() / 1e-6


def holds(part, truth):
    return part.interval[0] <= truth <= part.interval[1]


def batch(fit, columns):
    return fit_batch(fit.plan, Dataset(columns, period=np.arange(columns["x"].shape[1])))


@pytest.fixture(scope="module")
def usual():
    return quick(graph(), weeks())


def test_each_return_matches_an_intervention():
    data = weeks(noise=0.1)
    fit = cd.estimate(graph(), data)
    x = data.x.to_numpy()
    roas = fit.roas["x"]
    at_once = [effect(x + 1e-6 * (np.arange(200) == t))[t] - effect(x)[t] for t in range(9, 200)]
    assert fit.value == roas.long_run.value == pytest.approx(long_run(effect, x), rel=0.03)
    assert roas.same_period.value == pytest.approx(np.mean(at_once) / 1e-6, rel=0.03)
    assert roas.average.value == pytest.approx(effect(x).sum() / x.sum(), rel=0.15)
    larger = (effect(1.01 * x) - effect(x)).sum()
    assert roas.marginal.value == pytest.approx(larger / (0.01 * x.sum()), rel=0.03)
    truth = {"decay": 0.5, "half": 20, "slope": 2, "coefficient": 20}
    assert fit.curves["x"].parameters == pytest.approx(truth, rel=0.12)
    assert set(fit.curves["x"].ranges) == {"decay", "half", "slope"}


def test_with_a_given_curve_the_fit_is_close_to_least_squares():
    data = weeks(response=lambda x: 9 * np.tanh(adstock(x, 0.4, 5) * np.log(3) / 30))
    nodes = {"x": {"adstock": {"decay": 0.4, "max_lag": 5}, "saturation": {"curve": "logistic", "half": 15}}}
    fit = cd.estimate(graph(nodes=nodes), data)
    height = np.tanh(adstock(data.x, 0.4, 5) * np.log(3) / 30)
    plain = sm.OLS(data.y[5:].to_numpy(), np.c_[height, data.z, np.ones(200)][5:]).fit()
    expected = {"decay": 0.4, "half": 15, "coefficient": plain.params[0]}
    assert fit.curves["x"].parameters == pytest.approx(expected, abs=1.5 * plain.bse[0])
    assert not fit.curves["x"].ranges
    per_height = height.sum() / data.x.sum()
    assert fit.roas["x"].average.std_error == pytest.approx(per_height * plain.bse[0], rel=0.4)


@pytest.mark.slow
def test_an_open_window_counts_all_of_the_fitted_carry_over_and_a_stated_one_is_kept():
    data = weeks(noise=0.1, response=lambda x: 0.5 * adstock(x, 0.8, 26))
    fit = cd.estimate(graph(nodes={"x": {"adstock": "geometric"}}), data)
    assert fit.value == pytest.approx(0.5 * sum(0.8 ** np.arange(27)), rel=0.03)
    assert fit.curves["x"].parameters == pytest.approx({"decay": 0.8, "coefficient": 0.5}, rel=0.03)
    assert fit.question.horizon == fit.curves["x"].max_lag > 8
    stated = cd.estimate(graph(nodes={"x": {"adstock": {"max_lag": 4}}}), data)
    assert stated.question.horizon == 4
    assert any("would come after lag 4" in note for note in stated.notes)


@pytest.mark.slow
@pytest.mark.parametrize("size", [0, 1], ids=["no effect", "an effect"])
def test_intervals_hold_under_persistent_confounding(size, usual):
    rng = np.random.default_rng(2)
    shape = (20, 140)
    z = ar1(rng, shape)
    x = 10 * np.exp(0.25 * z + 0.4 * ar1(rng, shape))
    y = 30 + z + 0.5 * size * effect(x) + ar1(rng, shape)
    fits = batch(usual, {"x": x, "y": y, "z": z})
    truth = 0.5 * size * long_run(effect, x)
    assert np.mean((fits.low <= truth) & (truth <= fits.high)) >= 0.75
    assert fits.value.mean() == pytest.approx(truth, abs=0.07)


@pytest.mark.usefixtures("short_chains")
def test_the_level_moves_every_interval_and_nothing_else():
    usual = quick(graph(), weeks())
    narrow = quick(graph(), weeks(), level=0.8)
    for kind in ("long_run", "same_period", "average", "marginal"):
        outer = getattr(usual.roas["x"], kind)
        inner = getattr(narrow.roas["x"], kind)
        assert (inner.value, inner.std_error) == (outer.value, outer.std_error)
        assert outer.interval[0] < inner.interval[0] < inner.interval[1] < outer.interval[1]
    for name, ends in narrow.curves["x"].ranges.items():
        assert np.ptp(ends) < np.ptp(usual.curves["x"].ranges[name])
    assert np.all(narrow.response.trace()["x"].high[1:] < usual.response.trace()["x"].high[1:])
    assert "80% band" in narrow.plot().axes[0].get_legend_handles_labels()[1]
    assert "80% low" in str(narrow)
    assert "95%" not in str(narrow)


@pytest.mark.usefixtures("short_chains")
def test_a_batch_gives_what_single_fits_give_and_survives_a_failure():
    tables = [weeks(seed) for seed in range(3)]
    fits = [quick(graph(), table) for table in tables]
    tables.append(weeks().assign(x=1.0))
    together = batch(fits[0], {name: np.array([table[name] for table in tables]) for name in "xyz"})
    alone = np.array([(fit.value, *fit.interval) for fit in fits])
    assert np.c_[together.value, together.low, together.high][:3] == pytest.approx(alone, rel=1e-9)
    assert np.isnan(together.value[3])


@pytest.mark.usefixtures("short_chains")
def test_draws_and_seed_fix_the_figures():
    first, again, other = (quick(graph(), weeks(), draws=200, seed=seed) for seed in (1, 1, 2))
    assert first.interval == again.interval != other.interval
    assert other.value == pytest.approx(first.value, abs=first.std_error)
    assert "200 draws with seed 1" in str(first)
    with pytest.raises(cd.OptionError, match="not for the method"):
        quick(graph(), weeks(), draws=200, method="regression")


@pytest.mark.slow
def test_lagged_controls_remove_the_overstatement():
    rng = np.random.default_rng(3)
    shape = (12, 300)
    demand = 5 * ar1(rng, shape, 0.9)
    z = 0.3 * demand + ar1(rng, shape, 0.0)
    x = 20 + 0.5 * z + ar1(rng, shape)
    columns = {"x": x, "z": z, "y": 0.3 * adstock(x, 0.6) + 0.12 * z + 0.1 * demand + ar1(rng, shape, 0.0)}
    edges = [*EDGES, "demand -> z, y", "demand[t-1] -> demand"]
    search = graph(edges, {"x": {"adstock": {}}}, latent=["demand"])
    truth = 0.3 * sum(0.6 ** np.arange(9))
    right = quick(search, weeks())
    wrong = quick(search, weeks(), adjust="", lags=0, allow_biased=True)
    assert right.adjustment == {"z[t-8..t]"}
    assert batch(right, columns).value.mean() == pytest.approx(truth, rel=0.1)
    assert batch(wrong, columns).value.mean() > 1.1 * truth


def test_a_total_effect_counts_the_path_through_a_mediator():
    data = weeks(noise=0.05)
    data["m"] = 0.5 * data.x + 0.2 * np.random.default_rng(1).standard_normal(200)
    data["y"] += 0.4 * data.m
    funnel = graph([*EDGES, "x -> m -> y"])
    direct = long_run(effect, data.x)
    assert quick(funnel, data).value == pytest.approx(direct + 0.2, abs=0.03)
    assert quick(funnel, data, effect="direct").value == pytest.approx(direct, abs=0.04)


@pytest.mark.parametrize("adjust", [None, "z,w"])
def test_another_channel_is_held_fixed_through_its_own_curve(adjust):
    data = weeks(noise=0.02)
    data["w"] = 5 * np.exp(0.6 * np.random.default_rng(1).standard_normal(200))
    data["y"] += 10 * hill(adstock(data.w, 0.3), 6, 2)
    fit = quick(graph([*EDGES, "w -> y"], {"x": BOTH, "w": BOTH}), data, adjust=adjust)
    truth = {"decay": 0.3, "half": 6, "slope": 2, "coefficient": 10}
    assert fit.curves["w"].parameters == pytest.approx(truth, rel=0.15)
    assert fit.value == pytest.approx(long_run(effect, data.x), rel=0.03)
    assert list(fit.roas) == ["x"]


def test_a_channel_that_also_blocks_a_hidden_cause_keeps_its_own_lags():
    rng = np.random.default_rng(4)
    data = weeks(n=1500, noise=0.05)
    hidden = rng.standard_normal(1500)
    data["w"] = 8 + hidden + 0.3 * rng.standard_normal(1500)
    data["x"] += 3 * data.w
    data["y"] = data.z + 0.3 * data.x + adstock(data.w, 0.8) + 4 * hidden
    edges = [*EDGES, "w -> x, y", "hidden -> w, y"]
    fit = quick(graph(edges, {"w": {"adstock": {}}}, latent=["hidden"]), data)
    assert fit.value == pytest.approx(0.3, abs=0.025)


def geos(count, n, seed=0):
    """Everything grows with a geo's size, the noise and the effect of z included. Also the true effect."""
    rng = np.random.default_rng(seed)
    size = np.geomspace(0.2, 5, count)[:, None]
    z = rng.standard_normal((count, n))
    x = 10 * np.exp(0.3 * z + 0.5 * rng.standard_normal(z.shape) + 0.4 * rng.standard_normal(size.shape))
    y = 500 + 3 * z + effect(x) + 0.3 * rng.standard_normal(z.shape)
    geo, week = np.indices(z.shape)
    columns = {"geo": geo, "week": week, "x": size * x, "y": size * y, "z": z}
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}), long_run(effect, x)


def test_geos_of_unlike_sizes_share_a_curve_per_head():
    data, truth = geos(10, 60)
    fit = quick(graph(unit="geo"), data)
    assert fit.value == pytest.approx(truth, rel=0.05)
    assert fit.curves["x"].parameters["scaling"] == 1


@pytest.mark.parametrize("time", ["week", "none"])
@pytest.mark.slow
def test_the_units_of_a_short_panel_absorb_a_hidden_cause(time):
    rng = np.random.default_rng(6)
    hidden = rng.standard_normal((120, 1))
    z = rng.standard_normal((120, 6))
    x = np.exp(0.3 * z + 0.3 * hidden + 0.5 * rng.standard_normal(z.shape))
    y = 30 + z + 5 * hill(x, 1, 1) + hidden + 0.5 * rng.standard_normal(z.shape)
    geo, week = np.indices(z.shape)
    data = pd.DataFrame(
        {"geo": geo.ravel(), "week": week.ravel(), "x": x.ravel(), "y": y.ravel(), "z": z.ravel()}
    )
    fit = quick(graph(nodes={"x": {"saturation": "hill"}}, unit="geo"), data, time=time)
    assert fit.value == pytest.approx(np.mean(5 / (x + 1) ** 2), rel=0.15)


def test_period_effects_remove_a_hidden_cause_that_all_geos_share():
    rng = np.random.default_rng(5)
    shared = rng.standard_normal(50)
    x = 10 * np.exp(0.4 * shared + 0.3 * rng.standard_normal((8, 50)))
    y = 100 + 0.5 * adstock(x, 0.4, 2) + 6 * shared + rng.standard_normal(x.shape)
    geo, week = np.indices(x.shape)
    data = pd.DataFrame({"geo": geo.ravel(), "week": week.ravel(), "x": x.ravel(), "y": y.ravel()})
    panel = graph(["x -> y"], {"x": {"adstock": {"max_lag": 2}}}, unit="geo")
    assert quick(panel, data, period_effects=True).value == pytest.approx(0.5 * 1.56, rel=0.1)


def test_independent_rows_and_a_control_with_labels():
    data = weeks(n=400, response=lambda x: 20 * hill(x, 10, 2)).drop(columns="week")
    data["shop"] = np.where(data.x + 5 * data.z > 12, "large", "small")
    data["y"] += 4 * (data.shop == "large")
    rows = cd.Graph([*EDGES, "shop -> x, y"], nodes={"x": {"saturation": "hill"}}, treatment="x", outcome="y")
    fit = quick(rows, data)
    assert fit.value == pytest.approx(long_run(lambda x: 20 * hill(x, 10, 2), data.x.to_numpy(), 0), rel=0.05)
    assert fit.roas["x"].same_period == fit.roas["x"].long_run


def test_a_centred_column_may_carry_over():
    data = weeks(response=lambda x: 0).assign(x=lambda d: d.x - d.x.mean())
    data["y"] -= 0.4 * adstock(data.x, 0.5)
    roas = quick(graph(nodes={"x": {"adstock": {}}}), data).roas["x"]
    assert roas.average.value == roas.marginal.value == pytest.approx(-0.8, rel=0.05)


def test_several_treatments_are_headlined_one_by_one():
    data = weeks(noise=0.1)
    data["w"] = 5 * np.exp(0.6 * np.random.default_rng(1).standard_normal(200))
    data["y"] += 0.3 * adstock(data.w, 0.3)
    fit = quick(graph([*EDGES, "w -> y"], {"x": BOTH, "w": {"adstock": {}}}), data, ["x", "w"])
    assert fit.parts["w"].value == pytest.approx(0.3 / 0.7, rel=0.05)
    assert fit.parts["x"].value == pytest.approx(long_run(effect, data.x), rel=0.05)
    assert " for w (95% interval " in fit.report().headline
    assert "joint" not in fit.report().headline


@pytest.mark.usefixtures("short_chains")
def test_another_outcome_gets_the_adstock_too():
    data = weeks()
    other = graph([*EDGES, "z, x -> q"])
    fit = quick(other, data.assign(q=data.y), outcome="q")
    assert fit.interval == pytest.approx(quick(graph(), data).interval)
    assert fit.curves["x"].max_lag >= 8


@pytest.mark.parametrize("echo", ["y[t-1] -> y", "y[t-1] -> buzz -> y"])
def test_an_outcome_that_feeds_on_its_past_prolongs_the_effect(echo):
    data = weeks(noise=0.05, response=lambda x: adstock(x, 0.3))
    data["y"] = lfilter([1], [1, -0.5], data.y - data.z - 50)
    nodes = {"x": {"adstock": {"decay": 0.3, "max_lag": 8}}}
    fit = quick(graph(["x -> y", echo], nodes), data)
    assert fit.roas["x"].marginal.value == pytest.approx(1 / 0.7 / 0.5, rel=0.03)
    assert fit.value == pytest.approx(lfilter([1], [1, -0.5], 0.3 ** np.arange(9)).sum(), rel=0.02)


@pytest.mark.slow
def test_gaps_and_the_order_of_rows_do_little():
    data = weeks().drop(index=[50, 51, 120])
    fit = quick(graph(), data.sample(frac=1, random_state=0))
    assert fit.n == 197
    assert fit.interval == quick(graph(), data).interval
    assert fit.curves["x"].parameters["decay"] == pytest.approx(0.5, abs=0.03)


@pytest.mark.slow
def test_units_of_measure_do_not_matter(usual):
    data = weeks()
    scaled = quick(graph(), data.assign(x=data.x * 1e7, y=data.y * 1e4))
    assert np.multiply(scaled.interval, 1e3) == pytest.approx(usual.interval, rel=0.03)
    assert scaled.curves["x"].parameters["half"] == pytest.approx(
        1e7 * usual.curves["x"].parameters["half"], 0.1
    )


def test_flights_show_zero_spend_so_the_average_is_no_extrapolation(usual):
    data = weeks(response=lambda x: 0)
    data["x"] *= np.arange(200) % 25 < 10
    fit = quick(graph(), data.assign(y=data.y + effect(data.x)))
    assert holds(fit.roas["x"].average, effect(data.x).sum() / data.x.sum())
    assert not fit.roas["x"].extrapolated
    assert "is idle" in str(fit)
    assert usual.roas["x"].extrapolated
    assert any("is an extrapolation" in note for note in usual.notes)


def test_a_switch_is_compared_on_against_off():
    data = weeks(noise=0.02, response=lambda x: 0).assign(x=lambda d: (d.x > 12) * 1.0)
    fit = quick(graph(), data.assign(y=data.y + 5 * hill(adstock(data.x, 0.5), 1, 1)))
    assert fit.value == pytest.approx(5 * hill(sum(0.5 ** np.arange(9)), 1, 1), rel=0.1)


def test_a_short_horizon_counts_only_its_own_lags(usual):
    now = quick(graph(), weeks(), horizon=0)
    assert now.value == pytest.approx(usual.roas["x"].same_period.value, rel=0.03)
    with pytest.raises(cd.CausalDagError, match="no response curve"):
        now.plot()


@pytest.mark.usefixtures("short_chains")
def test_a_curve_that_is_not_used_is_named():
    textbook = cd.estimate(graph(), weeks(), method="regression")
    assert "'regression' does not use the adstock or saturation declared for x" in textbook.notes[0]
    passing = quick(graph(["z -> x -> m -> y", "z -> y"], {"m": BOTH}), weeks())
    assert any("declared for m: a mediator" in note for note in passing.notes)
    late = quick(graph(["x[t-2..t-1] -> y"], {"x": BOTH}), weeks())
    assert any("from the same period on" in note for note in late.notes)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data.assign(x=data.x - data.x.mean()), "is negative in"),
        (lambda data: data.assign(x=3.0), "is constant"),
        (lambda data: data.assign(w=2 * data.x), "fixed by the controls"),
        (lambda data: data.assign(w=np.where(data.z > 0, "a", "b")), "is a category"),
        (lambda data: data[:11], "Too few rows"),
    ],
)
def test_data_that_cannot_show_a_curve_are_refused(change, cause):
    with pytest.raises(cd.CausalDagError, match=cause):
        quick(graph([*EDGES, "w -> y"], {"x": BOTH, "w": BOTH}), change(weeks().assign(w=0.0)))


def test_the_plotted_band_holds_the_true_curve(usual):
    axes = usual.plot().axes[0]
    band = axes.collections[0].get_paths()[0]
    steady = np.array([3.0, 8, 15, 25])
    assert band.contains_points(np.c_[steady, 20 * hill(steady * sum(0.5 ** np.arange(9)), 20, 2)]).all()


def test_a_vast_band_does_not_flatten_the_plotted_curve(usual):
    spend = np.arange(11.0)
    trace = ResponseCurve(spend, spend, spend - 1, np.where(spend < 9, spend + 1, 1e11), spend[:6])
    figure = draw_response(replace(usual.response, trace=lambda: {"x": trace}))
    assert 10 < figure.axes[0].get_ylim()[1] <= 20


@pytest.mark.usefixtures("short_chains")
def test_the_command_gives_json_a_plot_and_a_page(run, write, tmp_path):
    text = "treatment: x\noutcome: y\nedges: [z -> x -> y, z -> y]\nnodes: {x: {saturation: hill}}"
    files = write("graph.yaml", text), write("data.csv", weeks().to_csv(index=False))
    done = run(
        "estimate",
        *files,
        "--draws",
        100,
        "--json",
        "--plot",
        tmp_path / "a.png",
        "--report",
        tmp_path / "a.html",
    )
    assert done.json["roas"]["x"]["long_run"]["value"] == done.json["value"]
    assert set(done.json["curves"]["x"]["parameters"]) == {"half", "slope", "coefficient"}
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "Response curve" in (tmp_path / "a.html").read_text()


@pytest.mark.slow
@pytest.mark.reference
@pytest.mark.parametrize("saturation", ["logistic", "hill"])
@pytest.mark.parametrize("channel", ["x1", "x2"])
@pytest.mark.parametrize("name", ["example", "roas_data"])
def test_intervals_hold_the_true_average_roas_in_the_pymc_files(shared, name, channel, saturation):
    data = pd.read_csv(shared / "mmm" / f"pymc_mmm_{name}.csv")
    if name == "example":
        edges = ["event_1, event_2 -> y"]
        max_lag = 7
        decay, steepness, height = {"x1": (0.4, 4, 3000), "x2": (0.2, 3, 2000)}[channel]
        carried = adstock(data[channel], decay, 7) / sum(decay ** np.arange(8))
        added = height * np.tanh(steepness * carried / 2)
    else:
        edges = ["z -> x1, y"]
        max_lag = 3
        added = 100 * data[f"{channel}_effect"]
    curve = {"adstock": {"max_lag": max_lag}, "saturation": saturation}
    nodes = {"x1": curve, "x2": curve, "season": {"calendar": "yearly"}, "growth": {"calendar": "trend"}}
    fit = cd.estimate(cd.Graph([*edges, "x1, x2, season, growth -> y"], nodes=nodes), data, channel, "y")
    truth = added.sum() / data[channel].sum()
    assert min(abs(truth / stated - 1) for stated in (4967.83, 2274.88, 93.388, 171.409)) < 1e-4
    assert holds(fit.roas[channel].average, truth)
