import pickle

import numpy as np
import pytest
import statsmodels.formula.api as smf

import causal_dag as cd
from causal_dag.simulation.buffers import Buffers
from causal_dag.studies import tasks
from causal_dag.studies.options import PLOT_KINDS

CONFOUNDED = {"z": "normal()", "x": "z + normal()", "y": "b * x + c * z + normal()"}


def model(equations=CONFOUNDED, **settings):
    return cd.Model(equations, {"b": 1, "c": 1}, treatment="x", outcome="y", **settings)


def last(study):
    return study.summary.groupby("estimator").last()


@pytest.fixture(scope="module")
def simple(root):
    return cd.load_model(root / "simulations/paid_search_simple.yaml")


def test_adjusted_converges_and_naive_does_not(simple):
    summary = cd.study(simple, [52, 520, 2080], 2000).summary.set_index("estimator")
    adjusted = summary.loc["adjusted"]
    naive = summary.loc["naive"]
    assert adjusted.coverage.between(0.93, 0.97).all() and adjusted.valid.all()
    assert adjusted["mean"].iloc[-1] == pytest.approx(0.3, abs=0.002)
    assert naive["mean"].iloc[-1] == pytest.approx(0.3378, abs=0.002)
    assert naive.coverage.is_monotonic_decreasing and naive.coverage.iloc[-1] < 0.7


def test_numbers_depend_on_no_worker_count_chunk_or_total(simple, monkeypatch):
    whole = cd.run_study(simple, [52, 520], 600, workers=1)
    assert np.array_equal(cd.run_study(simple, [52, 520], 600, workers=3).figures, whole.figures)
    monkeypatch.setattr(tasks, "_TASK_BYTES", 500_000)
    assert np.array_equal(cd.run_study(simple, [52], 70).figures[:, :, 0], whole.figures[:, :, 0, :, :70])
    task = pickle.loads(pickle.dumps(tasks.task_for(whole.setup, 0, range(40, 50))))
    assert np.array_equal(task.run(), whole.figures[0, ..., 40:50])


def test_a_function_sees_the_same_data_as_a_method():
    def by_statsmodels(data):
        fit = smf.ols("y ~ x + z", data).fit(cov_type="HC3")
        return fit.params["x"], fit.bse["x"]

    estimators = {"ours": "regression", "theirs": by_statsmodels}
    figures = cd.run_study(model(), [40], 5, estimators=estimators).figures[0, :, 0, :2]
    assert np.allclose(figures[0], figures[1])


def test_a_panel_study_fits_what_estimate_fits():
    panel = model(
        {"size": "per_unit(normal())", "x": "size + ar1(0.5)", "y": "size + x + 0.5 * x[t-1] + normal()"},
        unit="geo",
        time="week",
        latent="size",
    )
    study = cd.run_study(
        panel, [30], 3, estimators={"auto": {}, "own": lambda data: cd.estimate(panel, data)}
    )
    assert np.allclose(study.figures[0, 0], study.figures[0, 1])
    assert study.summary.truth.tolist() == [1.5, 1.5]


def test_measures_and_their_monte_carlo_errors():
    """The spread over seeds is the real Monte Carlo error."""
    studies = [
        cd.run_study(model(), [30], 200, seed, estimators=["regression"], workers=1) for seed in range(80)
    ]
    rows = [study.to_dict()["summary"][0] for study in studies]
    for name in ("bias", "sd", "rmse", "model_se", "model_se_relative_error", "coverage", "width"):
        stated = np.mean([row[f"{name}_mcse"] for row in rows])
        assert stated == pytest.approx(np.std([row[name] for row in rows]), rel=0.3), name
    draws = studies[0].draws
    row = rows[0]
    assert row["sd"] == pytest.approx(draws.value.std())
    assert row["rmse"] == pytest.approx(np.sqrt(((draws.value - 1) ** 2).mean()))
    assert row["coverage"] == ((draws.low <= 1) & (draws.high >= 1)).mean()
    assert row["power"] == (draws.low > 0).mean()
    assert row["median"] == pytest.approx(draws.value.median())


def test_each_estimator_has_its_own_truth():
    chain = model({"x": "normal()", "m": "x + normal()", "y": "x + 2 * m + normal()"})
    study = cd.run_study(chain, [200], 100, estimators={"all": "regression", "direct": {"effect": "direct"}})
    assert last(study).truth.tolist() == [3, 1]
    assert last(study).bias.abs().max() < 0.05


def test_failures_are_counted_and_explained():
    def fragile(data):
        return 1 / int(data.x[0] > 0)

    study = cd.run_study(model(), [3, 30], 50, estimators=["regression", fragile])
    failures = study.summary.failures.tolist()
    assert failures[:2] == [50, 0] and 10 < failures[3] < 40
    assert "Too few rows" in study.notes[0] and "ZeroDivisionError" in study.notes[1]
    assert study.to_dict()["summary"][3]["coverage"] is None


def test_sweep_and_assume():
    study = cd.run_study(model(), [400], 100, sweep={"b": [0, 2], "c": [1, 2]}, assume=cd.Graph("x -> y"))
    rows = study.summary.query("estimator == 'recommended'")
    assert rows.truth.tolist() == rows.b.tolist() == [0, 0, 2, 2]
    assert np.allclose(rows.bias, rows.c / 2, atol=0.04) and not rows.valid.any()


def test_default_estimators_follow_the_graph():
    hidden = model(latent="z")
    alone = cd.run_study(hidden, [50], 10)
    assert alone.setup.names == ["naive"] and "studied alone" in alone.notes[0]
    instrumented = model({**CONFOUNDED, "w": "normal()", "x": "z + w + normal()"}, latent="z")
    assert abs(last(cd.run_study(instrumented, [500], 100)).bias["iv"]) < 0.03


def test_sample_sizes_match_theory():
    estimators = {"naive": {"method": "regression", "adjust": []}, "adjusted": "regression"}
    study = cd.run_study(model(), [100, 200, 400], 1500, estimators=estimators, parameters={"b": 0.2})
    # The adjusted estimator's variance is 1/n.
    naive, adjusted = study.sample_size(width=0.1)
    assert naive.n is None and "No sample size is enough" in naive.explanation
    assert adjusted.extrapolated and adjusted.n == pytest.approx((2 * 1.96 / 0.1) ** 2, rel=0.05)
    assert study.sample_size(power=0.8)[1].n == pytest.approx((2.8 / 0.2) ** 2, rel=0.1)
    # Naive has bias c/2 and variance 0.5/n, so it loses past 2/c².
    weak = cd.run_study(model(), [100, 200, 400], 3000, estimators=estimators, parameters={"b": 0, "c": 0.1})
    assert weak.crossovers()[0].n == pytest.approx(200, rel=0.2)
    assert weak.sample_size(power=0.8)[1].n is None


@pytest.mark.parametrize("kind", PLOT_KINDS)
def test_plots_show_the_truth_or_the_measure(kind):
    study = cd.run_study(model(), [20, 40], 20, estimators=["regression"], sweep={"c": [0, 1]})
    drawn = {float(v) for line in study.plot(kind).axes[0].lines for v in np.ravel(line.get_xydata())}
    assert study.summary[kind if kind in ("rmse", "coverage") else "truth"][1] in drawn


def test_the_command(run, root, tmp_path, write):
    path = root / "simulations/paid_search.yaml"
    done = run("study", path, "--sizes", "52,156", "-r", 100, "--json", "--plot", tmp_path / "p.svg")
    assert done.err == f"Wrote {tmp_path / 'p.svg'}\n" and (tmp_path / "p.svg").stat().st_size
    row = done.json["summary"][1]
    assert row.keys() >= {"estimator", "n", "truth", "mean", "bias", "sd", "rmse", "coverage", "failures"}
    assert row["bias"] > 4 * row["sd"]
    assert "biased" in run("study", path, "-r", 20, "--all-measures", "--power", 0.8).out
    assert "Did you mean 'roas'" in run("study", path, "--sweep", "raos=1,2").err
    text = (root / "simulations/paid_search_simple.yaml").read_text().replace("adjust: []", "ajust: []")
    assert "line 19: Unknown option 'ajust'" in run("study", write("m.yaml", text)).err


def test_tasks_reuse_their_buffers_and_draw_the_same(simple):
    whole = cd.run_study(simple, [52], 200, workers=1)
    first = tasks.task_for(whole.setup, 0, range(128))
    second = tasks.task_for(whole.setup, 0, range(128, 200))
    buffers = Buffers()
    earlier = first.sample(first.sizes[-1], buffers).columns
    for node, column in second.sample(second.sizes[-1], buffers).columns.items():
        assert np.shares_memory(column, earlier[node])
    assert np.array_equal(second.run(buffers), whole.figures[0, ..., 128:])


def test_a_function_may_keep_its_frames():
    frames = []

    def keep(frame):
        frames.append(frame)
        return frame["y"].mean()

    study = cd.run_study(model(), [20], 130, estimators={"keep": keep})
    assert [frame["y"].mean() for frame in frames] == study.figures[0, 0, 0, 0].tolist()
