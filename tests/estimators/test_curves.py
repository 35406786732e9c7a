"""Carry-over and saturation, against data made with plain NumPy."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import least_squares, minimize
from scipy.signal import lfilter

import causal_dag as cd
from causal_dag.estimators.curves import method as curves
from causal_dag.estimators.curves.response import ResponseCurve
from causal_dag.estimators.fitting import fit_batch
from causal_dag.numerics.nonlinear_least_squares import Profile
from causal_dag.reporting.curves.plot import draw_response
from causal_dag.tables.dataset import Dataset

BOTH = {"adstock": {}, "saturation": "hill"}
EDGES = ("z -> x -> y", "z -> y")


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


def test_each_return_matches_an_intervention_on_noiseless_data():
    data = weeks(noise=0)
    fit = cd.estimate(graph(), data)
    x = data.x.to_numpy()
    roas = fit.roas["x"]
    spend = adstock(x, 0.5)[9:].sum() / adstock(np.ones(9), 0.5)[-1]
    at_once = [effect(x + 1e-6 * (np.arange(200) == t))[t] - effect(x)[t] for t in range(9, 200)]
    assert fit.value == roas.long_run.value == pytest.approx(long_run(effect, x), rel=1e-4)
    assert roas.same_period.value == pytest.approx(np.mean(at_once) / 1e-6, rel=1e-4)
    assert roas.average.value == pytest.approx(effect(x)[9:].sum() / spend, rel=1e-4)
    larger = (effect(x * (1 + 1e-6)) - effect(x))[9:].sum()
    assert roas.marginal.value == pytest.approx(larger / (1e-6 * spend), rel=1e-4)
    truth = {"decay": 0.5, "half": 20, "slope": 2, "coefficient": 20}
    assert fit.curves["x"].parameters == pytest.approx(truth, rel=1e-4)


def test_given_parameters_give_the_plain_regression():
    data = weeks(response=lambda x: 9 * np.tanh(adstock(x, 0.4, 5) * np.log(3) / 30))
    data["z"] = (data.z > 0) * 1.0
    nodes = {"x": {"adstock": {"decay": 0.4, "max_lag": 5}, "saturation": {"curve": "logistic", "half": 15}}}
    fit = cd.estimate(graph(nodes=nodes), data, lags=0)
    columns = np.c_[np.tanh(adstock(data.x, 0.4, 5) * np.log(3) / 30), data.z, np.ones(200)]
    expected = np.linalg.lstsq(columns[5:], data.y[5:])[0][0]
    assert fit.curves["x"].parameters == pytest.approx({"decay": 0.4, "half": 15, "coefficient": expected})
    assert not fit.curves["x"].ranges


def test_the_fit_agrees_with_a_general_optimiser():
    data = weeks()
    data["y"] = 50 + effect(data.x) + 0.1 * np.random.default_rng(1).standard_normal(200)
    found = least_squares(
        lambda p: (data.y - p[4] - p[3] * hill(adstock(data.x, p[0]), p[1], p[2]))[8:], [0.4, 15, 1.5, 15, 50]
    )
    fit = cd.estimate(graph(["x -> y"]), data, lags=0)
    assert list(fit.curves["x"].parameters.values()) == pytest.approx(found.x[:4], rel=3e-3)


@pytest.mark.parametrize("seed", range(3))
def test_no_shapes_reach_beyond_the_ends_of_an_interval(seed, monkeypatch):
    """On a ridge: the curve is only seen far from zero, where many shapes fit alike."""
    searches = []
    reach = Profile.reach

    def recording(profile, optima, *rest):
        searches.append((profile, optima.at[0].copy(), reach(profile, optima, *rest).copy()))
        return searches[-1][2]

    monkeypatch.setattr(Profile, "reach", recording)
    cd.estimate(graph(), weeks(seed, noise=0.5, response=lambda x: 30 * hill(adstock(x, 0.5), 20, 1)))
    profile, start, ends = searches[-1]
    bounds = list(zip(profile._surface.shapes.low, profile._surface.shapes.high, strict=True))
    first = [0]
    for trial in (0, 4):  # The lower ends of the long-run and the average return.

        def shortfall(at, trial=trial):
            return -max(profile._held(profile._surface(at[None], np.array(first)), [trial]).furthest[0], -1e3)

        best = -minimize(shortfall, start, method="Nelder-Mead", bounds=bounds, options={"maxfev": 400}).fun
        assert best <= ends[trial] + 0.01 * abs(ends[trial])


@pytest.mark.parametrize("size", [0, 1], ids=["no effect", "an effect"])
def test_intervals_hold_under_persistent_confounding(size):
    rng = np.random.default_rng(2)
    shape = (200, 140)
    z = ar1(rng, shape)
    x = 10 * np.exp(0.25 * z + 0.4 * ar1(rng, shape))
    y = z + 0.5 * size * effect(x) + ar1(rng, shape)
    fits = batch(cd.estimate(graph(), weeks()), {"x": x, "y": y, "z": z})
    truth = 0.5 * size * long_run(effect, x)
    assert 0.91 <= np.mean((fits.low <= truth) & (truth <= fits.high)) <= 0.99
    assert fits.value.mean() == pytest.approx(truth, abs=0.02)


@pytest.mark.parametrize("size", [0, 1], ids=["no effect", "an effect"])
@pytest.mark.parametrize("level", [0.5, 0.8])
def test_intervals_hold_at_other_levels(size, level):
    """The allowance for the search errs on the wide side."""
    rng = np.random.default_rng(3)
    z = ar1(rng, (300, 140))
    x = 10 * np.exp(0.25 * z + 0.4 * ar1(rng, z.shape))
    y = z + 0.5 * size * effect(x) + ar1(rng, z.shape)
    fits = batch(cd.estimate(graph(), weeks(), level=level), {"x": x, "y": y, "z": z})
    truth = 0.5 * size * long_run(effect, x)
    assert level - 0.04 <= np.mean((fits.low <= truth) & (truth <= fits.high)) <= level + 0.15


@pytest.mark.parametrize("level", [0.6, 0.99])
def test_with_a_given_curve_the_interval_is_that_of_least_squares(level):
    data = weeks()
    nodes = {"x": {"adstock": {"decay": 0.5, "max_lag": 8}, "saturation": {"half": 20, "slope": 2}}}
    fit = cd.estimate(graph(["x -> y"], nodes), data, lags=0, errors="classical", level=level)
    carried = adstock(data.x, 0.5)[8:]
    height = hill(carried, 20, 2)
    ends = sm.OLS(data.y[8:].to_numpy(), sm.add_constant(height)).fit().conf_int(1 - level)[1]
    spend = carried.sum() / sum(0.5 ** np.arange(9))
    assert fit.roas["x"].average.interval == pytest.approx(ends * height.sum() / spend)


def test_the_level_moves_every_interval_and_nothing_else():
    usual = cd.estimate(graph(), weeks())
    narrow = cd.estimate(graph(), weeks(), level=0.8)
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


def test_a_batch_gives_what_single_fits_give_and_survives_a_failure():
    tables = [weeks(seed) for seed in range(3)]
    fits = [cd.estimate(graph(), table) for table in tables]
    tables.append(weeks().assign(x=1.0))
    together = batch(fits[0], {name: np.array([table[name] for table in tables]) for name in "xyz"})
    alone = np.array([(fit.value, *fit.interval) for fit in fits])
    assert np.c_[together.value, together.low, together.high][:3] == pytest.approx(alone, rel=2e-3)
    assert np.isnan(together.value[3])


def test_lagged_controls_remove_the_overstatement():
    rng = np.random.default_rng(3)
    shape = (100, 200)
    demand = 5 * ar1(rng, shape, 0.9)
    z = 0.3 * demand + ar1(rng, shape, 0.0)
    x = 20 + 0.5 * z + ar1(rng, shape)
    columns = {"x": x, "z": z, "y": 0.3 * adstock(x, 0.6) + 0.12 * z + 0.1 * demand + ar1(rng, shape, 0.0)}
    edges = [*EDGES, "demand -> z, y", "demand[t-1] -> demand"]
    search = graph(edges, {"x": {"adstock": {}}}, latent=["demand"])
    truth = 0.3 * sum(0.6 ** np.arange(9))
    right = cd.estimate(search, weeks())
    wrong = cd.estimate(search, weeks(), adjust="z", lags=0, allow_biased=True)
    assert right.adjustment == {"z[t-8..t]"}
    assert batch(right, columns).value.mean() == pytest.approx(truth, rel=0.03)
    assert batch(wrong, columns).value.mean() > 1.1 * truth


def test_a_total_effect_counts_the_path_through_a_mediator():
    data = weeks(noise=0.05)
    data["m"] = 0.5 * data.x + 0.2 * np.random.default_rng(1).standard_normal(200)
    data["y"] += 0.4 * data.m
    funnel = graph([*EDGES, "x -> m -> y"])
    direct = long_run(effect, data.x)
    assert cd.estimate(funnel, data).value == pytest.approx(direct + 0.2, abs=0.01)
    assert cd.estimate(funnel, data, effect="direct").value == pytest.approx(direct, abs=0.02)


@pytest.mark.parametrize("adjust", [None, "z,w"])
def test_another_channel_is_held_fixed_through_its_own_curve(adjust):
    data = weeks(noise=0.02)
    data["w"] = 5 * np.exp(0.6 * np.random.default_rng(1).standard_normal(200))
    data["y"] += 10 * hill(adstock(data.w, 0.3), 6, 2)
    fit = cd.estimate(graph([*EDGES, "w -> y"], {"x": BOTH, "w": BOTH}), data, adjust=adjust)
    truth = {"decay": 0.3, "half": 6, "slope": 2, "coefficient": 10}
    assert fit.curves["w"].parameters == pytest.approx(truth, rel=0.03)
    assert fit.value == pytest.approx(long_run(effect, data.x), rel=0.003)
    assert list(fit.roas) == ["x"]


def test_a_channel_that_also_blocks_a_hidden_cause_keeps_its_own_lags():
    rng = np.random.default_rng(4)
    data = weeks(n=1500, noise=0.05)
    hidden = rng.standard_normal(1500)
    data["w"] = 8 + hidden + 0.3 * rng.standard_normal(1500)
    data["x"] += 3 * data.w
    data["y"] = data.z + 0.3 * data.x + adstock(data.w, 0.8) + 4 * hidden
    edges = [*EDGES, "w -> x, y", "hidden -> w, y"]
    fit = cd.estimate(graph(edges, {"w": {"adstock": {}}}, latent=["hidden"]), data)
    assert fit.value == pytest.approx(0.3, abs=0.012)


@pytest.mark.parametrize("scaling", [0, 1])
def test_geos_share_a_curve_or_stretch_it_by_their_size(scaling):
    tables = []
    truths = []
    for geo, size in enumerate([0.2, 0.5, 1, 2, 5]):

        def response(x, stretch=size**scaling):
            return stretch * effect(x / stretch)

        table = weeks(geo, n=80, noise=0.1, response=lambda x: 0)
        table["x"] *= size
        tables.append(table.assign(geo=f"g{geo}", y=table.y + 500 * size - 50 + response(table.x)))
        truths.append(long_run(response, table.x))
    fit = cd.estimate(graph(unit="geo"), pd.concat(tables))
    assert fit.value == pytest.approx(np.mean(truths), rel=0.01)
    assert fit.curves["x"].parameters["scaling"] == pytest.approx(scaling, abs=0.03)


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


@pytest.mark.parametrize("seed", range(3))
def test_the_largest_geos_do_not_settle_the_curve_for_all(seed):
    data, truth = geos(10, 60, seed)
    assert cd.estimate(graph(unit="geo"), data).value == pytest.approx(truth, rel=0.03)


def test_starting_from_a_sample_of_geos_ends_at_the_same_fit(monkeypatch):
    data, _ = geos(24, 60)
    whole = cd.estimate(graph(unit="geo"), data)
    monkeypatch.setattr(curves, "_ROWS_TO_SCOUT", 400)
    assert cd.estimate(graph(unit="geo"), data).interval == pytest.approx(whole.interval, rel=2e-3)


def test_another_outcome_gets_the_adstock_too():
    data = weeks()
    other = graph([*EDGES, "z, x -> q"])
    fit = cd.estimate(other, data.assign(q=data.y), outcome="q")
    assert fit.interval == pytest.approx(cd.estimate(graph(), data).interval)
    assert fit.curves["x"].max_lag == 8


@pytest.mark.parametrize("echo", ["y[t-1] -> y", "y[t-1] -> buzz -> y"])
def test_an_outcome_that_feeds_on_its_past_prolongs_the_effect(echo):
    data = weeks(noise=0.05, response=lambda x: adstock(x, 0.3))
    data["y"] = lfilter([1], [1, -0.5], data.y - data.z - 50)
    fit = cd.estimate(graph(["x -> y", echo], {"x": {"adstock": {"decay": 0.3, "max_lag": 8}}}), data)
    assert fit.value == pytest.approx(lfilter([1], [1, -0.5], 0.3 ** np.arange(9)).sum(), rel=0.02)


def test_an_average_that_the_data_leave_open_is_not_printed():
    data = weeks(response=lambda x: 0)
    data["x"] = 10 + 0.15 * data.x
    fit = cd.estimate(graph(), data.assign(y=data.y + effect(data.x)))
    assert "unknown" in str(fit)
    assert "unknown" not in str(cd.estimate(graph(), weeks()))


def test_carry_over_never_crosses_a_gap_and_row_order_does_not_matter():
    data = weeks(noise=0).drop(index=[50, 51, 120])
    fit = cd.estimate(graph(), data.sample(frac=1, random_state=0))
    assert fit.n == 197 - 3 * 9
    assert fit.curves["x"].parameters["decay"] == pytest.approx(0.5, abs=1e-4)


def test_units_of_measure_do_not_matter():
    data = weeks()
    fit, scaled = (cd.estimate(graph(), d) for d in (data, data.assign(x=data.x * 1e7, y=data.y * 1e4)))
    assert np.multiply(scaled.interval, 1e3) == pytest.approx(fit.interval, rel=1e-4)
    assert scaled.curves["x"].parameters["half"] == pytest.approx(
        1e7 * fit.curves["x"].parameters["half"], 1e-4
    )


def test_flights_show_zero_spend_so_the_average_is_no_extrapolation():
    data = weeks(response=lambda x: 0)
    data["x"] *= np.arange(200) % 25 < 10
    fit = cd.estimate(graph(), data.assign(y=data.y + effect(data.x)))
    assert holds(fit.roas["x"].average, effect(data.x).sum() / data.x.sum())
    assert not fit.roas["x"].extrapolated
    assert "is idle" in str(fit)
    always_on = cd.estimate(graph(), weeks())
    assert always_on.roas["x"].extrapolated
    assert any("is an extrapolation" in note for note in always_on.notes)


def test_a_switch_is_compared_on_against_off():
    data = weeks(noise=0.02, response=lambda x: 0).assign(x=lambda d: (d.x > 12) * 1.0)
    fit = cd.estimate(graph(), data.assign(y=data.y + 5 * hill(adstock(data.x, 0.5), 1, 1)))
    assert fit.value == pytest.approx(5 * hill(sum(0.5 ** np.arange(9)), 1, 1), rel=0.02)


def test_a_short_horizon_counts_only_its_own_lags():
    whole, now = (cd.estimate(graph(), weeks(), horizon=horizon) for horizon in (None, 0))
    assert now.value == pytest.approx(whole.roas["x"].same_period.value, rel=0.01)
    with pytest.raises(cd.CausalDagError, match="no response curve"):
        now.plot()


def test_a_curve_that_is_not_used_is_named():
    textbook = cd.estimate(graph(), weeks(), method="regression")
    assert "'regression' does not use the adstock or saturation declared for x" in textbook.notes[0]
    passing = cd.estimate(graph(["z -> x -> m -> y", "z -> y"], {"m": BOTH}), weeks())
    assert any("declared for m: a mediator" in note for note in passing.notes)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data.assign(x=data.x - data.x.mean()), "is negative in"),
        (lambda data: data.assign(x=3.0), "is constant"),
        (lambda data: data.assign(w=2 * data.x), "fixed by the controls"),
        (lambda data: data.assign(w=np.where(data.z > 0, "a", "b")), "is a category"),
        (lambda data: data[:15], "Too few rows"),
    ],
)
def test_data_that_cannot_show_a_curve_are_refused(change, cause):
    with pytest.raises(cd.CausalDagError, match=cause):
        cd.estimate(graph([*EDGES, "w -> y"], {"x": BOTH, "w": BOTH}), change(weeks().assign(w=0.0)))


def test_the_plotted_band_holds_the_true_curve():
    axes = cd.estimate(graph(), weeks()).plot().axes[0]
    band = axes.collections[0].get_paths()[0]
    steady = np.array([3.0, 8, 15, 25])
    assert band.contains_points(np.c_[steady, 20 * hill(steady * sum(0.5 ** np.arange(9)), 20, 2)]).all()


def test_a_vast_band_does_not_flatten_the_plotted_curve():
    fit = cd.estimate(graph(), weeks())
    spend = np.arange(11.0)
    trace = ResponseCurve(spend, spend, spend - 1, np.where(spend < 9, spend + 1, 1e11), spend[:6])
    figure = draw_response(replace(fit.response, trace=lambda: {"x": trace}))
    assert 10 < figure.axes[0].get_ylim()[1] <= 20


def test_the_command_gives_json_a_plot_and_a_page(run, write, tmp_path):
    text = "treatment: x\noutcome: y\nedges: [z -> x -> y, z -> y]\nnodes: {x: {saturation: hill}}"
    files = write("graph.yaml", text), write("data.csv", weeks().to_csv(index=False))
    done = run("estimate", *files, "--json", "--plot", tmp_path / "a.png", "--report", tmp_path / "a.html")
    assert done.json["roas"]["x"]["long_run"]["value"] == done.json["value"]
    assert set(done.json["curves"]["x"]["parameters"]) == {"half", "slope", "coefficient"}
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "Response curve" in (tmp_path / "a.html").read_text()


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
