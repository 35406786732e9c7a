"""`rehearse` on tables whose process is known."""

import importlib.util
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import causal_dag as cd

QUICK = {"replications": 64, "workers": 1}
FORK = cd.Graph(["z -> x -> y", "z -> y"], treatment="x", outcome="y")


def fork(n=200, seed=0):
    z, u, e = np.random.default_rng(seed).normal(size=(3, n))
    return pd.DataFrame({"z": 50 + 4 * z, "x": 1000 + 60 * z + 80 * u}).assign(
        y=lambda t: 2 * t.x + 30 * t.z + 100 * e
    )


def row(study, name):
    return study.summary.query("estimator == @name").iloc[0]


@pytest.fixture(scope="module")
def accuracy(root):
    spec = importlib.util.spec_from_file_location(
        "rehearse_accuracy", root / "benchmarks/rehearse_accuracy.py"
    )
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.slow
@pytest.mark.parametrize("name", ["persistent", "seasonal"])
def test_one_table_predicts_the_sampling_sd_and_the_naive_bias(accuracy, name):
    process = accuracy.PROCESSES[name]
    sd, bias = accuracy.real(process, 120)
    sds, biases = np.array([accuracy.predicted(process, draw, 96) for draw in range(3)]).T
    assert (abs(sds / sd - 1) < 0.25).sum() >= 2
    assert biases.mean() == pytest.approx(bias, abs=0.15)


def test_independent_rows_match_least_squares():
    table = fork()
    before = table.copy()
    study = cd.rehearse(FORK, table, replications=400, adjust=[])
    fit = sm.OLS(table.y, sm.add_constant(table[["x", "z"]])).fit()
    assert study.setup.sizes == (200, 400, 800)
    assert row(study, "recommended").truth == pytest.approx(cd.estimate(FORK, table).value, rel=1e-3)
    assert row(study, "recommended").truth == pytest.approx(fit.params.x, abs=fit.bse.x / 4)
    assert row(study, "recommended").sd == pytest.approx(fit.bse.x, rel=0.12)
    assert row(study, "naive")["mean"] == pytest.approx(np.polyfit(table.x, table.y, 1)[0], rel=0.01)
    assert "yours (biased)" in study.report().headline
    np.testing.assert_allclose(study.model.sample(50_000, seed=1)[[*table]].cov(), table.cov(), rtol=0.04)
    pd.testing.assert_frame_equal(table, before)


def test_the_size_for_power_follows_the_planted_effect():
    study = cd.rehearse(FORK, fork(), plant=0.15, replications=300)
    needed = next(each.n for each in study.sizes_asked_for() if each.estimator == "recommended")
    assert row(study, "recommended").truth == pytest.approx(0.15)
    assert needed == pytest.approx((2.8 * 100 / 80 / 0.15) ** 2, rel=0.3)


@pytest.mark.parametrize(
    ("equations", "options"),
    [
        ({"m": "2 * x + normal()", "y": "m + normal()"}, {}),
        ({"m": "2 * x + normal()", "y": "m + x + normal()"}, {}),
        ({"m": "2 * x + normal()", "y": "m + x + normal()"}, {"effect": "direct"}),
        ({"y": "adstock(x, 0.5, 4) + 0.3 * y[t-1] + normal()"}, {}),
        ({"y": "x[t-2] + normal()"}, {}),
        ({"w": "normal()", "y": "x - w + normal()"}, {"treatment": ["x", "w"]}),
    ],
)
def test_the_planted_effect_is_the_truth(equations, options):
    model = cd.Model({"x": "normal(5, 1)", **equations}, treatment="x", outcome="y")
    study = cd.rehearse(model, model.sample(150, seed=1), plant=-0.7, sizes=150, **QUICK, **options)
    found = row(study, "recommended")
    assert found.truth == pytest.approx(-0.7, rel=1e-3)
    assert abs(found.bias) < 0.6 * found.sd


def test_undeclared_persistence_and_season_are_kept(accuracy):
    table = accuracy.brand(np.random.default_rng(3), season=2.0)
    study = cd.rehearse(accuracy.PROCESSES["persistent"].graph, table, sizes=156, **QUICK)
    drawn = study.model.sample(5200, seed=1)
    for lag in (1, 26, 52):
        assert drawn.spend.autocorr(lag) == pytest.approx(table.spend.autocorr(lag), abs=0.12)
    assert any("It confounds the effect" in note for note in study.notes)


def test_binary_flighted_and_categorical_nodes_keep_their_form():
    model = cd.Model(
        {
            "region": "categorical(north=0.6, south=0.3, west=0.1)",
            "tv": "max(0, 10 * ar1(0.7) - 3)",
            "promo": '0.05 * tv + (region == "north") + ar1(0.8) > 1',
            "sales": '2 * promo + 0.2 * tv + 3 * (region == "north") + normal()',
        },
        treatment="promo",
        outcome="sales",
    )
    table = model.sample(1500, seed=1)
    drawn = cd.rehearse(model, table, sizes=100, **QUICK).model.sample(20_000, seed=1)
    assert set(drawn.promo) == {0, 1}
    assert drawn.region.value_counts(normalize=True).to_numpy() == pytest.approx([0.6, 0.3, 0.1], abs=0.04)
    assert (drawn.tv == 0).mean() == pytest.approx((table.tv == 0).mean(), abs=0.05)
    for node in ("tv", "promo"):
        assert drawn[node].mean() == pytest.approx(table[node].mean(), rel=0.1)
        assert drawn[node].autocorr() == pytest.approx(table[node].autocorr(), abs=0.08)
    assert drawn.promo.corr(drawn.sales) == pytest.approx(table.promo.corr(table.sales), abs=0.05)


def test_flighted_spend_in_a_short_table_keeps_its_persistence():
    model = cd.Model({"tv": "max(0, 40 + 50 * ar1(0.4))", "sales": "tv + normal()"}, time="week")
    table = model.sample(80, seed=1)
    graph = cd.Graph("tv[t-8..t] -> sales", treatment="tv", outcome="sales", time="week")
    drawn = cd.rehearse(graph, table, sizes=80, **QUICK).model.sample(20_000, seed=1)
    assert drawn.tv.autocorr() == pytest.approx(table.tv.autocorr(), abs=0.06)


def test_a_binary_outcome_stays_binary():
    table = fork(600).assign(y=lambda t: (t.y > t.y.median()) * 1, x=lambda t: (t.x > 1000) * 1)
    study = cd.rehearse(FORK, table, plant=0.2, sizes=600, **QUICK)
    assert set(study.model.sample(100, seed=1).y) == {0, 1}
    assert row(study, "recommended").truth == pytest.approx(0.2, rel=0.02)


def test_a_panel_keeps_its_units_and_their_sizes(accuracy):
    process = accuracy.PROCESSES["panel_of_mixed_sizes"]
    table = process.draw(np.random.default_rng(1))
    graph = process.graph.replace(edges=[*process.graph.edges, "geo -> spend, sales"])
    study = cd.rehearse(graph, table, sizes=20, **QUICK)
    drawn = study.model.sample(600, seed=1)
    assert study.n == 156
    for summary in ("mean", "std"):
        real, made = (np.sort(each.groupby("geo").sales.agg(summary)) for each in (table, drawn))
        np.testing.assert_allclose(made, real, rtol=0.25)


@pytest.mark.slow
def test_shocks_that_units_share_widen_the_spread(accuracy):
    process = accuracy.PROCESSES["panel_with_shared_shocks"]
    study = cd.rehearse(process.graph, process.draw(np.random.default_rng(1)), sizes=156, **QUICK)
    assert row(study, "recommended").sd == pytest.approx(study.estimate.std_error, rel=0.3)
    assert any("units share" in note for note in study.notes)


def test_an_unidentified_effect_is_swept_with_the_covariances_kept():
    table = fork(400)[["x", "y"]]
    graph = cd.Graph(["x -> y", "x <-> y"], treatment="x", outcome="y")
    study = cd.rehearse(graph, table, sizes=400, **QUICK)
    slope = np.polyfit(table.x, table.y, 1)[0]
    spread = (table.y.var() * (1 - table.x.corr(table.y) ** 2)) ** 0.5
    assert "not identified" in study.report().headline
    assert len(study.summary) == 4
    for each in study.summary.itertuples():
        # The bias of one hidden cause that correlates alike with both ends.
        r2 = each.strength**2
        bias = spread / table.x.std() * r2 / (1 - r2**2) ** 0.5
        assert each.truth == pytest.approx(slope - bias, abs=0.01)
        assert each.mean == pytest.approx(slope, abs=0.04)


def test_what_is_not_kept_is_said():
    table = fork(400)
    assert not any("Not kept" in note for note in cd.rehearse(FORK, table, sizes=50, **QUICK).notes)
    bent = table.assign(y=table.y + 8 * (table.z - 50) ** 2)
    assert any("curvature of z -> y" in note for note in cd.rehearse(FORK, bent, sizes=50, **QUICK).notes)


def test_a_saved_model_with_odd_names_gives_the_same_numbers(run, write, tmp_path):
    graph = write(
        "graph.yaml",
        'treatment: "TV, #1: `a`"\noutcome: "no"\nlatent: [effect]\nnodes: {season: {calendar: yearly}}\n'
        'edges:\n  - "effect, season -> strength, no"\n  - "strength -> `TV, #1: ``a``` -> no"\n',
    )
    table = fork(60).set_axis(["strength", "TV, #1: `a`", "no"], axis=1)
    table.assign(Date=pd.date_range("2019-01-01", periods=60, freq="MS")).to_csv(data := tmp_path / "t.csv")
    saved = tmp_path / "fitted.yaml"
    first = run("rehearse", graph, data, "-r", 32, "--seed", 4, "--adjust", "", "--save", saved, "--json")
    assert first.status == 0, first.err
    assert run("study", saved, "--json").json["summary"] == first.json["summary"]
    assert cd.load_model(saved).with_parameters(effect_=7).true_effect() == pytest.approx(7, rel=1e-3)


def test_row_order_changes_nothing_and_the_seed_does():
    table = fork(80)
    first, shuffled, reseeded = (
        cd.rehearse(FORK, rows, seed=seed, sizes=80, **QUICK).summary
        for rows, seed in ((table, 1), (table[::-1], 1), (table, 2))
    )
    pd.testing.assert_frame_equal(first, shuffled)
    assert not np.allclose(first["mean"], reseeded["mean"])


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (8, [], "Too few rows"),
        (50, ["--plant", "nan"], "finite number"),
        (50, ["--save", "graph.yaml"], "destroy an input"),
        (50, ["--save", "fitted.csv"], ".yaml"),
        (50, ["--adjust", "q"], "not in the graph"),
        (50, ["--treatment", "y", "--outcome", "x", "--plant", "1"], "No path"),
    ],
)
def test_bad_input_is_refused(run, write, tmp_path, monkeypatch, rows, flags, message):
    monkeypatch.chdir(tmp_path)
    write("graph.yaml", "treatment: x\noutcome: y\nedges: [z -> x -> y, z -> y]\n")
    fork(rows).to_csv("t.csv", index=False)
    outcome = run("rehearse", "graph.yaml", "t.csv", *flags)
    assert outcome.status == 2
    assert message in outcome.err


def test_the_headline_keeps_the_alarm_for_missing_curves():
    rng = np.random.default_rng(0)
    tv = rng.gamma(2, 1, 156)
    carried = np.convolve(tv, 0.7 ** np.arange(12))[:156]
    graph = cd.Graph(["tv -> sales"], treatment="tv", outcome="sales", time="week")
    table = pd.DataFrame({"week": np.arange(156), "tv": tv, "sales": rng.normal(size=156)})
    options = {"sizes": [156], "replications": 4, "workers": 1}
    assert "leaves out" not in str(cd.rehearse(graph, table.assign(sales=table.sales + tv), **options))
    table["sales"] += carried
    rehearsal = cd.rehearse(graph, table, **options)
    assert rehearsal.to_dict()["missing_curves"] == cd.estimate(graph, table).to_dict()["missing_curves"]
    headline = " ".join(str(rehearsal).split("\n\n")[0].split())
    assert "The graph leaves out what the table shows: carry-over" in headline
