"""`estimate` and `study` on graphs with channels, against `fit` and against known returns."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.estimators.curves import method
from causal_dag.simulation.true_roas import true_roas

FUNNEL = {
    "price": "normal(0, 1)",
    "tv": "100 * lognormal(0, 0.6) * exp(0.2 * price)",
    "search": "40 * lognormal(0, 0.5)",
    "cost": "0.5 * tv",
    "queries": "500 + 0.8 * tv + normal(0, 20)",
    "sales": "queries - 30 * price + 0.5 * adstock(tv, 0.5, 3) + 300 * hill(search, 40) + normal(900, 15)",
}
NODES = {"tv": {"spend": "cost", "prior": {"roas": [0.5, 30]}}, "sales": {"value": 3}}


def funnel(**equations):
    return cd.Model(FUNNEL | equations, channels=["tv", "search"], outcome="sales", time="week", nodes=NODES)


@pytest.fixture
def fits(monkeypatch):
    """The tables that the sampler has been run on."""
    tables = []

    def counting(fit, graph, equations, table, *rest):
        tables.append(table)
        return fit(graph, equations, table, *rest)

    for name in ("fit_model", "fit_structure"):
        monkeypatch.setattr(method, name, partial(counting, getattr(method, name)))
    return tables


@pytest.mark.parametrize(
    "equations",
    [
        {},
        pytest.param({"search": "40 * lognormal(0, 0.5) * (sales[t-1] / 1700)"}, marks=pytest.mark.slow),
    ],
    ids=["plain", "a budget follows sales"],
)
@pytest.mark.slow
def test_estimate_gives_the_returns_of_fit_from_one_run_of_the_sampler(equations, fits):
    model = funnel(**equations)
    data = model.sample(120, seed=1)
    options = {"draws": 200, "seed": 3, "level": 0.9}
    each = cd.estimate(model, data, **options)
    assert len(fits) == 1
    fitted = cd.fit(model, data, **options)
    for name in ("tv", "search"):
        for kind, part in each[name].returns.items():
            same = getattr(fitted.roas[name], kind)
            assert (part.value, *part.interval) == pytest.approx((same.value, *same.interval), rel=1e-9)
    assert cd.estimate(model, data, "tv", **options).roas == each["tv"].estimate.roas
    assert each["tv"].direct.value == pytest.approx(0.5 * 1.875, rel=0.2)
    assert each["tv"].indirect.value == pytest.approx(0.8, rel=0.2)
    assert each["tv"].estimate.roas["tv"].long_run.value == pytest.approx(6 * each["tv"].effect.value)


def test_diagnose_where_a_budget_follows_sales():
    model = funnel(
        search="40 * lognormal(0, 0.5) * (sales[t-1] / 1700)", price="ar1(0.5)", queries="ar1(0.5, 20)"
    )
    graph = model.graph.replace(latent=[*model.graph.latent, "queries"])
    diagnosis = cd.diagnose(graph, model.sample(150, seed=1), "search", draws=100)
    assert diagnosis.estimate.roas["search"].marginal.interval[0] > 0
    assert diagnosis["valid_sets"].status == "not_applicable"


def test_own_controls_and_a_channel_that_is_not_identified():
    model = funnel(
        demand="normal(0, 1)",
        search="40 * exp(0.5 * demand + normal(0, 0.2))",
        queries="0.8 * tv + 50 * demand",
    )
    graph = model.graph.replace(latent=["demand", "queries"])
    data = model.sample(200, seed=1)
    each = cd.estimate(graph, data, draws=100)
    assert not each["search"].identified
    assert each["tv"].effect.value == pytest.approx(0.8 + 0.5 * 1.875, rel=0.25)
    own = cd.estimate(graph, data, "tv", adjust="price[t-3..t], search", draws=100)
    assert own.adjustment == {"price[t-3..t]", "search"}
    assert own.value == pytest.approx(0.8 + 0.5 * 1.875, rel=0.25)


@pytest.mark.slow
def test_many_channels_with_long_windows_fit_a_short_table():
    rng = np.random.default_rng(1)
    names = [f"c{k}" for k in range(8)]
    data = pd.DataFrame(rng.gamma(2, 10, (60, 8)), columns=names).assign(week=range(60))
    data["y"] = 500 + data[names] @ np.arange(8, 0, -1) + rng.normal(0, 5, 60)
    graph = cd.Graph([f"{name} -> y" for name in names], channels=names, outcome="y", time="week")
    diagnosis = cd.diagnose(graph, data, "c0", draws=100)
    assert diagnosis.estimate.roas["c0"].marginal.value == pytest.approx(8, rel=0.3)
    assert diagnosis.passed


def test_true_returns_match_their_formulas():
    def truth(model, channel, kind, n):
        return true_roas(model, model.graph, channel, kind, [n])[0].value

    # Over 10 periods, the last three periods' carry-over is partly lost.
    direct = 0.5 * sum(0.5**lag * (10 - lag) / 10 for lag in range(4))
    assert truth(funnel(), "tv", "average", 10) == pytest.approx(3 * (0.8 + direct) / 0.5, rel=2e-3)
    search = 40 * np.random.default_rng(0).lognormal(0, 0.5, 10**6)
    average = 3 * 300 * np.mean(search / (search + 40)) / search.mean()
    marginal = 3 * 300 * np.mean(40 * search / (search + 40) ** 2) / search.mean()
    assert truth(funnel(), "search", "average", 10) == pytest.approx(average, rel=5e-3)
    assert truth(funnel(), "search", "marginal", 10) == pytest.approx(marginal, rel=0.01)

    # The outcome echoes, but neither budget reacts to it, and tv's own habit does not compound the change.
    equations = {
        "tv": "5 + 0.5 * tv[t-1] + 0.02 * y[t-1] + normal(0, 1)",
        "plan": "0.1 * y[t-1]",
        "mail": "plan + 0.5 * tv + normal(0, 1)",
        "y": "20 + 0.5 * y[t-1] + 2 * tv + mail + normal(0, 1)",
    }
    loops = cd.Model(equations, channels=["tv", "mail"], outcome="y", time="week")
    echo = sum(0.5**lag * (20 - lag) / 20 for lag in range(20))
    for kind in ("average", "marginal"):
        assert truth(loops, "tv", kind, 20) == pytest.approx(2.5 * echo, rel=2e-3)


@pytest.mark.usefixtures("short_chains")
@pytest.mark.slow
def test_a_study_scores_each_return_with_the_code_of_estimate(fits, tmp_path):
    model = funnel()
    study = cd.study(model, [104], 4, estimators={"fit": {"draws": 100}}, out=tmp_path / "study", workers=1)
    assert len(fits) == 4
    summary = study.summary.set_index("estimator")
    assert len(summary) == 6
    assert summary.truth["fit: tv (average ROAS)"] == pytest.approx(6 * (0.8 + 0.5 * 1.875), rel=0.01)
    np.testing.assert_allclose(summary["mean"], summary.truth, rtol=0.3)
    pd.testing.assert_frame_equal(cd.load_study(tmp_path / "study").summary, study.summary)
    assert "marginal ROAS of search" in " ".join(str(study).split())

    table = fits[0]
    data = pd.DataFrame({node: values[0] for node, values in table.dataset.columns.items()})
    alone = cd.estimate(model, data.assign(week=table.dataset.dates), "search", draws=100)
    first = study.draws.query("replication == 0").set_index("estimator").value
    assert first["fit: search (marginal ROAS)"] == pytest.approx(alone.roas["search"].marginal.value)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"roas": "average", "method": "regression"}, "has no average ROAS"), ({"roas": "mean"}, "marginal")],
)
def test_a_return_that_cannot_be_scored_is_refused(options, words):
    with pytest.raises(cd.OptionError, match=words):
        cd.study(funnel(), [52], 2, estimators={"mine": options})


@pytest.mark.slow
def test_a_return_is_scored_against_each_tables_own_truth(fits, tmp_path):
    """With so little noise, a table's return is known far better than it varies between tables."""
    equations = {"x": "10 * exp(0.8 * ar1(0.6))", "y": "100 + 50 * hill(x, 10) + normal(0, 0.3)"}
    nodes = {"x": {"saturation": {"half": 10, "slope": 1}}}
    model = cd.Model(equations, nodes=nodes, treatment="x", outcome="y", time="week")
    estimators = {"effect": {"draws": 100}, "average": {"draws": 100, "roas": "average"}}
    settings = {"estimators": estimators, "out": tmp_path / "study", "workers": 1}
    cd.study(model, [80], 5, **settings)
    study = cd.study(model, [80], 30, **settings)
    spend = np.array([table.columns["x"]["x"] for table in fits])
    own = (50 * spend / (spend + 10)).sum(axis=1) / spend.sum(axis=1)
    np.testing.assert_allclose(study.draws.query("estimator == 'average'").truth, own)
    summary = study.summary.set_index("estimator")
    assert summary.rmse["average"] < own.std() / 5
    # The effect's truth is one number, and its interval allows for other periods having other spend.
    assert summary.coverage.min() >= 0.75
    pd.testing.assert_frame_equal(cd.load_study(tmp_path / "study").summary, study.summary)
