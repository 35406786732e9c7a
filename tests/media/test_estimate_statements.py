"""What `estimate` and `diagnose` say about channels must be true of the model that was fitted."""

import re

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.estimators.curves.equations import own_equation


@pytest.fixture(scope="module")
def funnel(root):
    examples = root / "docs/examples"
    return cd.load_graph(examples / "media_graph.yaml"), cd.simulate(
        examples / "media_model.yaml", 156, seed=1
    )


@pytest.fixture(scope="module")
def hidden_demand(root):
    examples = root / "docs/examples"
    return cd.load_graph(examples / "budget_graph.yaml"), cd.simulate(
        examples / "hidden_demand.yaml", 104, seed=1
    )


def test_a_column_that_moves_nothing_is_not_called_a_control(hidden_demand):
    graph, table = hidden_demand
    fit = cd.estimate(graph, table, "social", draws=100)
    shuffled = table.assign(search=np.random.default_rng(1).permutation(table.search))
    assert cd.estimate(graph, shuffled, "social", draws=100).value == fit.value
    assert {term.name for term in fit.plan.controls} == {"season", "tv"}


def test_no_caution_is_given_against_adding_a_total_that_is_not_there(hidden_demand):
    found = cd.estimate(*hidden_demand, draws=100)
    assert found.mediating_treatments["tv"] == ["search"] and not found.complete
    assert "add their totals" not in " ".join(str(found).split())


@pytest.mark.parametrize(("channel", "has_mediator"), [("social", False), ("tv", True)])
def test_only_a_path_through_another_node_adds_a_slope_beside_the_curve(funnel, channel, has_mediator):
    fit = cd.estimate(*funnel, channel, prefer="smallest", draws=100)
    assert own_equation(fit.plan).linear_causes == ((channel, 0),) * has_mediator
    assert any("through other nodes" in note for note in fit.notes) == has_mediator


def test_a_channels_default_curves_are_not_called_missing(funnel):
    fit = cd.estimate(*funnel, "search", effect="direct", draws=100)
    assert fit.curves["search"].saturation
    assert "leaves out" not in str(fit)


def test_the_text_of_a_page_gives_one_window_for_each_curve(funnel, tmp_path):
    fit = cd.estimate(*funnel, "social", draws=100)
    fit.save_report(tmp_path / "page.html")
    text = re.sub(r"<figure.*?</figure>", "", (tmp_path / "page.html").read_text("utf-8"), flags=re.S)
    assert f"[t-{fit.curves['tv'].max_lag}..t]" in text
    assert f"[t-{fit.plan.graph.max_lag}..t]" not in text


def test_carry_over_into_a_mediator_is_missing_only_where_it_is_not_fitted(funnel):
    assert cd.diagnose(*funnel, "search", draws=100)["independencies"].status == "passed"
    linear = cd.diagnose(*funnel, "search", method="regression")["independencies"]
    assert [edge[:3] for edge in linear.missing_edges] == [("tv", "brand_queries", 1)]


def test_a_missing_edge_from_a_channel_is_still_found(funnel):
    graph, table = funnel
    edges = [edge for edge in graph.declared_edges if edge[:2] != ("tv", "brand_queries")]
    found = cd.diagnose(graph.replace(edges=edges), table, "search", draws=100)["independencies"]
    assert {"tv", "brand_queries"} == {*found.missing_edges[0][:2]}


def test_a_calibrated_channel_is_not_called_a_control_of_the_others(hidden_demand):
    graph, table = hidden_demand
    graph = graph.replace(experiments=[{"channel": "search", "roas": 1.5, "std_error": 0.2}])
    assert cd.estimate(graph, table, "social", draws=100).adjustment == {"season", "tv[t-8..t]"}


def test_a_control_has_the_lags_that_the_equations_give_it():
    edges = ["queries -> tv, search, sales", "tv -> search", "tv, search -> sales"]
    graph = cd.Graph(edges, channels=["tv", "search"], outcome="sales", time="week")
    table = pd.DataFrame(np.random.default_rng(1).gamma(5, 100, (80, 4)), columns=graph.nodes)
    table["week"] = range(80)
    equations = cd.fit(graph, table, draws=100).model.equations
    fitted = {term for each in equations for term in each.specification.controls if term.name == "queries"}
    assert {*cd.estimate(graph, table, "tv", draws=100).plan.adjusted_for} == fitted


@pytest.mark.parametrize("follows", [False, True])
def test_figures_say_that_they_hold_a_reacting_budget_fixed(hidden_demand, follows):
    edges = ["tv, social -> sales", *["sales[t-1] -> social"] * follows]
    graph = cd.Graph(edges, channels=["tv", "social"], outcome="sales", time="week")
    table = hidden_demand[1]
    for result in (cd.estimate(graph, table, "tv", draws=100), cd.fit(graph, table, draws=100)):
        assert any("holds budgets fixed" in note for note in result.notes) == follows


def test_the_variation_left_in_a_window_is_that_of_its_mean():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(0, 800, (2000, 2)), columns=["tv", "sales"]).assign(week=range(2000))
    graph = cd.Graph("tv[t-3..t] -> sales", treatment="tv", outcome="sales", time="week")
    found = cd.diagnose(graph, table, method="regression", fakes=0)
    assert found["treatment_variation"].sd_left == pytest.approx(800 / 4**0.5, rel=0.1)
    assert "the mean of tv over 4 periods" in " ".join(str(found).split())
