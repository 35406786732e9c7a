"""What a study prints, and options that contradict each other."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import causal_dag as cd
from causal_dag.core.spelling import as_flag, flag, spelt

MODEL = """treatment: x
outcome: y
parameters: {b: 1}
equations:
  z: normal()
  x: z + normal()
  y: b * x + z + normal()
study: {sizes: [50], replications: 40}
"""


@pytest.fixture
def path(write):
    return write("m.yaml", MODEL)


def test_the_table_ends_in_its_largest_monte_carlo_errors(path):
    study = cd.run_study(path, [50, 200])
    table = study.report().tables[1]
    last = dict(zip(table.columns, table.rows[-1], strict=True))
    spread = study.draws.groupby(["estimator", "n"]).value.std().max()
    assert float(last["bias"]) == pytest.approx(spread / 40**0.5, abs=0.001)


def test_one_size_shows_no_crossover(path):
    assert "is more accurate than" not in str(cd.run_study(path, power=0.8))
    assert "is more accurate than" in str(cd.run_study(path, [50, 100]))


def test_a_sweep_does_not_call_failed_fits_unbiased(path):
    study = cd.run_study(path, estimators=["logistic", "regression"], sweep={"b": [1, "1.0", 2]})
    assert "every fit of logistic fails" in study.report().headline
    assert study.summary.b.tolist() == [1, 1, 2, 2]


def test_method_and_adjust_are_keywords_too(path, run):
    study = cd.run_study(path, method="spline", adjust="z")
    printed = run("study", path, "--method", "spline", "--adjust", "z", "--json").json
    assert study.summary["mean"].tolist() == [row["mean"] for row in printed["summary"]]
    assert study.summary["mean"].tolist() == pytest.approx([1.5, 1], abs=0.08)


def test_an_assumed_graph_that_changes_nothing_is_pointed_out(path):
    assume = cd.Graph(["x -> y"], nodes=["z"])
    assert "picks no controls" in cd.run_study(path, method="auto", adjust="z", assume=assume).notes[0]
    assert not any("picks no" in note for note in cd.run_study(path, assume=assume).notes)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--sweep b=0,1 --sweep b=2", "names 'b' twice"),
        ("--sweep b=0,1 --set b=2", "both set and swept"),
        ("--sweep b=1,000,2,000", "thousands separator"),
        ("--plot p.svg --report p.svg", "Two outputs"),
        ("--plot p.svg --plot-kind sweep --out draws", "no sweep"),
    ],
)
def test_flags_that_would_lose_something_are_refused_at_once(path, run, monkeypatch, flags, message):
    monkeypatch.chdir(path.parent)
    outcome = run("study", path, *flags.split())
    assert outcome.status == 2 and message in outcome.err
    assert list(path.parent.iterdir()) == [path]


def test_diagnose_spares_the_graph_that_a_model_names(write, run):
    graph = write("g.yaml", text := "edges: ['z -> x -> y', 'z -> y']")
    model = write("m.yaml", f"graph: g.yaml\n{MODEL}")
    data = write("d.csv", cd.simulate(model, 50, 1).to_csv(index=False))
    assert run("diagnose", model, data, "--report", graph).status == 2 and graph.read_text() == text


def test_a_rehearsal_says_when_the_effect_cannot_be_planted():
    model = cd.Model({"x": "bernoulli(0.5)", "y": "bernoulli(0.3 + 0.3 * x)"}, treatment="x", outcome="y")
    rehearsal = cd.rehearse(model, model.sample(100, 1), plant=3, sizes=100, replications=10)
    assert "cannot hold an effect of 3" in rehearsal.report().headline


def test_a_function_is_not_scored_against_an_effect_that_it_does_not_estimate():
    model = cd.Model({"x": "normal()", "y": "x + 2 * x[t-1] + normal()"}, treatment="x", outcome="y")

    def same_period(data):
        return cd.estimate(model, data, method="regression", horizon=0)

    with pytest.raises(cd.CausalDagError, match="'horizon': 0"):
        cd.run_study(model, 50, 2, estimators=[same_period])
    both = {str(horizon): {"function": same_period, "horizon": horizon} for horizon in (0, 1)}
    assert cd.run_study(model, 50, 2, estimators=both).summary.truth.tolist() == pytest.approx([1, 3])


def test_messages_name_options_as_they_were_written(path, write, run):
    assert "all_measures=True gives all" in str(cd.run_study(path))
    assert "--all-measures gives all" in run("study", path).out
    wrong = write("wrong.yaml", MODEL.replace("40}", "40, estimators: {mine: {lags: many}}}"))
    assert "line 8: 'lags:' must be a whole number" in run("study", wrong).err


def test_threads_name_options_as_their_caller_does(path):
    spellings = set()
    with spelt(as_flag):
        cd.run_study(path, estimators=[lambda data: spellings.add(flag("out")) or 0], workers=2)
    assert spellings == {"--out"}


def test_a_study_restores_the_threads_of_blas(path):
    cd.run_study(path)
    with threadpool_limits(2):
        before = threadpool_info()
        cd.run_study(path, workers=2)
        assert threadpool_info() == before


def test_counts_may_be_floats_and_arrays(path):
    study = cd.run_study(path, np.array([20.0, 10.0]), 1e1, np.int64(3), sweep={"b": np.arange(2)})
    assert (study.setup.sizes, study.setup.replications, study.seed) == ((10, 20), 10, 3)


def test_forbidden_pairs_are_those_of_estimate(tmp_path):
    equations = {"z": "normal()", "x": "bernoulli(logistic(z))", "y": "x + z + normal()"}
    model = cd.Model(equations, treatment="x", outcome="y")
    pairs = [(str(first), second) for first in range(20) for second in range(20, 60)]

    def by_estimate(data):
        present = [pair for pair in pairs if pair[1] < len(data)]
        return cd.estimate(model, data, method="mahalanobis_matching", forbid=present)

    estimators = {
        "forbidding": {"method": "mahalanobis_matching", "forbid": pairs},
        "function": by_estimate,
        "free": "mahalanobis_matching",
    }
    cd.run_study(model, [50, 80], 3, estimators=estimators, out=tmp_path)
    forbidding, function, free = cd.load_study(tmp_path).figures[0]
    np.testing.assert_allclose(forbidding, function)
    assert not np.allclose(forbidding, free)
    with pytest.raises(cd.DataError, match="no row number"):
        cd.run_study(model, 50, 2, estimators={"m": {"method": "mahalanobis_matching", "forbid": [("a", 1)]}})
    rehearsal = cd.rehearse(model, model.sample(80, 1), sizes=80, replications=3, **estimators["forbidding"])
    assert not rehearsal.summary.failures.any()


@pytest.mark.parametrize(
    ("options", "advice", "mended"),
    [
        (
            {"method": "regression", "errors": "cluster"},
            "give the model 'units:'",
            {"units": 5, "unit": "geo"},
        ),
        ({"method": "regression", "errors": "ewc"}, "Give the model a 'time:'", {"time": "week"}),
    ],
)
def test_advice_in_a_study_is_about_the_model_and_works(options, advice, mended):
    def study(**settings):
        model = cd.Model({"x": "normal()", "y": "x + normal()"}, treatment="x", outcome="y", **settings)
        return cd.run_study(model, 40, 3, estimators={"a": options})

    with pytest.raises(cd.OptionError, match=advice):
        study()
    assert study(**mended).draws.value.notna().all()
