"""Every command, on a graph with channels and all their keys."""

import math

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

MODEL = """
channels: [tv, search]
outcome: orders
time: week
edges:
  - holidays, promo -> tv, orders
  - tv[t-2..t], search -> orders
nodes:
  orders: {value: 35}
  tv: {column: views, spend: cost, prior: {roas: [0.5, 8]}}
  search: {adstock: false, saturation: false}
  promo: {columns: "promo_*"}
  holidays: {calendar: holidays, country: US}
equations:
  promo: normal(0, 1)
  tv: exp(0.5 * holidays + 0.3 * promo + normal(0, 0.5))
  search: lognormal(0, 0.5)
  orders: 10 * hill(adstock(tv, 0.4, 2), 2, 1) + 2 * search + 5 * holidays + promo + normal(0, 0.3)
"""


@pytest.fixture
def model(write):
    return cd.load_model(write("model.yaml", MODEL))


@pytest.fixture
def table(model):
    rows = model.sample(156, seed=1)
    return rows.assign(cost=3 * rows.views, promo_other=np.random.default_rng(0).normal(size=len(rows)))


@pytest.fixture(scope="module")
def customers():
    """Both of the node's columns confound, and the true effect is 2."""
    rng = np.random.default_rng(2)
    age = rng.normal(size=2000)
    tier = rng.choice(["gold", "plain"], 2000)
    x = rng.random(2000) < 1 / (1 + np.exp(-0.5 * age - (tier == "gold") + 0.5))
    y = 2 * x + 2 * age + 3 * (tier == "gold") + rng.normal(size=2000)
    graph = cd.Graph("who -> x, y\nx -> y", treatment="x", outcome="y", nodes={"who": {"columns": "c_*"}})
    return graph, pd.DataFrame({"c_age": age, "c_tier": tier, "x": x.astype(int), "y": y})


def test_simulated_tables_fit_their_graph(model, caplog):
    rows = cd.simulate(model, 60, seed=1)
    assert set(rows) == {"week", "holidays", "views", "search", "promo_1", "orders"}
    assert "no column 'cost'" in caplog.text
    assert cd.estimate(model, model.sample(156, seed=1), "search", draws=100).value == pytest.approx(
        2, abs=0.2
    )


def test_estimate_answers_each_channel_and_names_its_units(model, table):
    found = cd.estimate(model, table, draws=100)
    assert list(found.each) == ["tv", "search"]
    assert found["search"].effect.value == pytest.approx(2, abs=0.2)
    assert found["search"].returns["average"].value == pytest.approx(35 * 2, rel=0.1)
    assert "in units of orders for each unit of views. A ROAS is money" in " ".join(str(found).split())
    unpriced = cd.estimate(model, table.drop(columns="cost"), "tv", draws=100)
    assert any("no column 'cost'" in note and "leaves out the prior of tv" in note for note in unpriced.notes)


def test_channels_are_never_added_up(model, table):
    for ask in (
        model.true_effect,
        lambda: cd.estimate(model, table, adjust="promo"),
        lambda: cd.run_study(model, estimators={"sum": {"treatment": ["tv", "search"]}}),
        lambda: cd.diagnose(model, table),
    ):
        with pytest.raises(cd.OptionError, match="Each channel has its own effect"):
            ask()


@pytest.mark.parametrize(
    ("column", "message"), [("cost", "is zero throughout"), ("search", "zero in every row")]
)
def test_faults_of_a_channel_stop_every_command(model, table, column, message):
    faulty = table.assign(**{column: 0})
    for command in (
        cd.estimate,
        lambda *given: cd.diagnose(*given, "tv"),
        lambda *given: cd.export(*given, to="robyn"),
    ):
        with pytest.raises(cd.DataError, match=message):
            command(model, faulty)


@pytest.mark.parametrize("method", ["auto", "regression", "spline", "aipw", "mahalanobis_matching"])
def test_every_column_of_a_node_is_a_control(customers, method):
    fit = cd.estimate(*customers, method=method)
    assert fit.naive > 3
    assert fit.value == pytest.approx(2, abs=0.2)


def test_other_commands_on_a_node_with_many_columns(customers):
    graph, rows = customers
    assert cd.diagnose(graph, rows).passed
    assert cd.uplift(graph, rows, method="t_learner").score(rows).mean() == pytest.approx(2, abs=0.3)
    with pytest.raises(cd.GraphError, match="many columns"):
        cd.rehearse(graph, rows)
    with pytest.raises(cd.GraphError, match="many columns"):
        cd.estimate(graph, rows, "who")
    with pytest.raises(cd.GraphError, match="many columns"):
        cd.to_dowhy(graph, rows)


def test_a_holiday_may_act_with_a_lag():
    nodes = {"days": {"calendar": "holidays", "country": "US"}}
    equations = {"x": "3 * days[t-1] + normal(0, 1)", "y": "x + 6 * days[t-1] + normal(0, 0.5)"}
    model = cd.Model(equations, nodes=nodes, treatment="x", outcome="y", time="week")
    fit = cd.estimate(model, model.sample(300, seed=1), method="regression")
    assert fit.naive > 2
    assert fit.value == pytest.approx(1, abs=0.1)


def test_diagnose(model, table):
    assert cd.diagnose(model, table, "tv", draws=100).passed


def test_discover_beside_the_graph(model, table):
    found = cd.discover(table, compare=model.graph, bootstrap=0)
    assert "many columns" in str(found)
    assert cd.parse_graph(cd.convert(found.graph)) == found.graph


@pytest.mark.usefixtures("short_chains")
@pytest.mark.slow
def test_rehearse_one_channel(model, table):
    nodes = {node: model.graph.declared_details(node) for node in model.graph.nodes}
    graph = model.graph.replace(nodes=nodes | {"promo": {"column": "promo_1"}})
    rehearsal = cd.rehearse(graph, table, "search", sizes=60, replications=2, draws=100, workers=1)
    assert any("not money for money" in note for note in rehearsal.notes)
    assert rehearsal.model.true_effect("search") == pytest.approx(2, abs=0.2)


@pytest.mark.usefixtures("short_chains")
@pytest.mark.slow
def test_a_study_scores_each_channel_and_is_stored(model, tmp_path):
    study = cd.study(model, sizes=[104], replications=2, draws=100, workers=1, out=tmp_path / "study")
    assert set(study.summary.estimator) == {
        "naive: tv",
        "recommended: tv",
        "naive: search",
        "recommended: search",
        *(
            f"recommended: {name} ({kind} ROAS)"
            for name in ("tv", "search")
            for kind in ("average", "marginal")
        ),
    }
    stored = cd.load_study(tmp_path / "study")
    pd.testing.assert_frame_equal(stored.summary, study.summary)


@pytest.mark.usefixtures("short_chains")
def test_pages_and_pictures(model, table, run, write, tmp_path):
    graph = write("graph.yaml", cd.convert(model))
    table.to_csv(tmp_path / "table.csv", index=False)
    page = tmp_path / "page.html"
    assert run("identify", graph, "--report", page).status == 0
    assert run("check", graph, "--report", page).status == 1
    assert run("estimate", graph, tmp_path / "table.csv", "--draws", 100, "--report", page).status == 0
    refused = run("estimate", graph, tmp_path / "table.csv", "--draws", 100, "--weights", tmp_path / "w.csv")
    assert refused.status == 2 and "weights" in refused.err
    assert run("implications", graph).status == 0
    assert b"joint" not in cd.draw(graph).render("svg")


def test_export_passes_spend_value_size_and_prior_to_meridian(model, table):
    panel = pd.concat([table.assign(geo=geo, people=people) for geo, people in (("a", 10), ("b", 30))])
    found = cd.export(model.graph.replace(unit="geo", size="people"), panel, to="meridian")
    settings = found.settings
    assert settings["kpi_type"] == "non_revenue"
    assert settings["with_media"]["media_cols"] == ["search", "tv"]
    assert settings["with_media"]["media_spend_cols"] == ["search", "tv_spend"]
    assert np.allclose(found.data.tv_spend, 3 * found.data.tv)
    assert set(found.data[settings["with_revenue_per_kpi"]["revenue_per_kpi_col"]]) == {35}
    assert set(found.data[settings["with_population"]["population_col"]]) == {10, 30}
    mean, sd = settings["PriorDistribution"]["roi_m"][1]
    assert [math.exp(mean + z * sd) for z in (-1.96, 1.96)] == pytest.approx([0.5, 8], rel=1e-3)
    assert {"holidays_Black_Friday", "promo_promo_1", "promo_promo_other"} <= set(found.controls)


def test_export_says_what_a_tool_does_not_get(model, table):
    notes = " ".join(cd.export(model, table, to="pymc-marketing").notes)
    assert all(words in notes for words in ("in units of orders", "prior of tv"))
    assert "does not get the prior of tv" in " ".join(cd.export(model, to="robyn").notes)
    assert cd.export(model, to="robyn").settings["paid_media_spends"] == ["search", "tv_spend"]


@pytest.mark.parametrize(
    ("method", "edges"), [("iv", "{} -> x -> y\nx <-> y"), ("frontdoor", "x -> {} -> y\nx <-> y")]
)
@pytest.mark.parametrize("is_binary", [False, True])
def test_many_columns_as_a_route_are_as_many_nodes(method, edges, is_binary):
    noise = np.random.default_rng(3).normal(size=(4, 500))
    x = noise[0] + noise[1] + noise[2]
    rows = pd.DataFrame(
        {"a": noise[0], "b": noise[1], "x": 1 * (x > 0) if is_binary else x, "y": x + noise[3]}
    )
    together = cd.Graph(edges.format("both"), nodes={"both": {"columns": ["a", "b"]}})
    fits = [
        cd.estimate(graph, rows, "x", "y", method=method)
        for graph in (together, cd.Graph(edges.format("a, b")))
    ]
    assert fits[0].interval == pytest.approx(fits[1].interval)
