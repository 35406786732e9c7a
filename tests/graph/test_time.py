"""Lagged graphs, against exact covariances over a history far longer than the window."""

import random
from itertools import islice, product

import networkx as nx
import numpy as np
import pytest
from graph_oracles import Linear

import causal_dag as cd

SEARCH = ["demand -> queries -> spend", "demand, queries -> sales", "demand[t-1] -> demand"]


def search_graph(*edges, **options):
    return cd.Graph([*SEARCH, *edges], latent="demand", treatment="spend", outcome="sales", **options)


def random_lagged_graph(seed):
    rng = random.Random(seed)
    names = ["a", "b", "x", "c", "y"]
    edges = [f"x[t-{rng.choice([0, 1, 2])}..t] -> y"]
    for (i, source), (j, target) in product(enumerate(names), repeat=2):
        if i < j and rng.random() < 0.3:
            edges.append(f"{source} -> {target}")
        if rng.random() < (0.35 if i == j else 0.1):
            edges.append(f"{source}[t-{rng.choice([1, 1, 2])}] -> {target}")
        if rng.random() < 0.015:
            edges.append(f"{source}[t-1] <-> {target}")
    return cd.Graph(edges, nodes=names, latent=rng.sample("abc", seed % 3), treatment="x", outcome="y")


def long_model(graph, periods):
    dag = nx.DiGraph()
    dag.add_nodes_from(product(graph.nodes, range(periods)))
    rng = random.Random(0)
    for edge in graph.edges:
        weight = rng.uniform(0.3, 0.55) * rng.choice([-1, 1])
        for lag in range(periods - edge.lag):
            source = (edge.source, lag + edge.lag)
            target = (edge.target, lag)
            links = [((edge, lag), source), ((edge, lag), target)] if edge.bidirected else [(source, target)]
            dag.add_edges_from(links, weight=weight)
    return Linear(dag, weight=lambda a, b: dag.edges[a, b]["weight"])


@pytest.mark.slow
def test_every_set_called_valid_is_unbiased_over_a_long_history():
    valid = missed = invalid = 0
    for seed in range(150):
        graph = random_lagged_graph(seed)
        rng = random.Random(seed)
        model = long_model(graph, 70)
        for horizon in (None, 0):
            found = cd.identify(graph, horizon=horizon)
            assert found.criterion.window.depth < 35
            treatment = [tuple(term) for term in found.question.treatment]
            truth = model.effect(treatment, ("y", 0))
            offered = (
                [found.recommended, found.canonical_set, *islice(found.minimal_sets(), 5)]
                if found.identified
                else []
            )
            pool = [
                f"{name}[t-{lag}]" for name in graph.nodes if name not in graph.latent for lag in range(5)
            ]
            pool = [name for name in pool if graph.terms(name)[0] not in [*treatment, ("y", 0)]]
            guesses = [[name for name in pool if rng.random() < share] for share in (0.2, 0.5, 0.9)]
            for adjust in offered + guesses:
                given = [tuple(term) for term in graph.terms(adjust)]
                bias = np.abs(model.coefficients(treatment, ("y", 0), given) - truth).max()
                if cd.check(graph, adjust, horizon=horizon).valid:
                    valid += 1
                    assert bias < 1e-8, (graph, adjust)
                else:
                    assert adjust not in offered
                    invalid += 1
                    missed += bias < 1e-13
    assert valid > 500 and invalid > 300
    assert missed <= 0.02 * invalid


def test_carry_over_needs_the_controls_of_every_period():
    graph = search_graph("spend[t-8..t] -> sales")
    found = cd.identify(graph)
    assert found.recommended == {"queries[t-8..t]"}
    assert list(found.minimal_sets()) == [{"queries[t-8..t]"}]
    assert cd.check(graph, "queries").repair.add == {"queries[t-8..t-1]"}
    assert cd.check(graph, "queries[t-8..t]").valid


def test_history_before_the_window_still_confounds():
    # Every measured period of the chain is a descendant of an earlier, shared one.
    graph = cd.Graph(
        ["u[t-1] -> u", "u[t-3] -> x", "u -> y", "x -> y"], latent="u", treatment="x", outcome="y"
    )
    assert not cd.identify(graph).identified
    assert not cd.check(graph, "x[t-300..t-1], y[t-300..t-1]").valid
    far_apart = cd.Graph(["u[t-1] -> u", "u -> a"], latent="u")
    assert not far_apart.is_d_separated("a", "a[t-900]", given="a[t-899..t-1]")


def test_a_control_far_behind_a_hidden_delay_is_found():
    edges = [
        "z[t-3] -> u",
        "u[t-3] -> v",
        "v[t-3] -> x",
        "z[t-3] -> p",
        "p[t-3] -> q",
        "q[t-3] -> y",
        "x -> y",
    ]
    graph = cd.Graph(edges, latent="u, v, p, q", treatment="x", outcome="y")
    assert cd.identify(graph).recommended == {"z[t-9]"}


def test_feedback_spoils_the_long_run_effect_but_not_the_same_period_one():
    found = cd.identify(search_graph("spend[t-2..t] -> sales", "sales[t-1] -> spend"))
    assert not found.identified
    assert found.same_period.identified
    assert "horizon=0" in str(found)
    assert found.latent_to_measure == ({"demand"},)


@pytest.mark.parametrize(
    ("edges", "horizon"),
    [
        (["x[t-3] -> m", "m[t-2..t] -> y", "x -> y"], 5),
        (["x -> y", "y[t-1] -> y", "x[t-4] -> x", "y[t-6] -> x"], 0),
        (["x -> a -> y", "a[t-1] -> b", "b[t-2] -> a", "b[t-3] -> y"], 4),
        (["y[t-1] -> x"], 0),
    ],
)
def test_the_horizon_is_the_longest_declared_delay(edges, horizon):
    assert cd.identify(cd.Graph(edges), "x", "y").question.horizon == horizon


def test_an_effect_that_outlasts_the_horizon_is_noted():
    assert "horizon=" in cd.identify(cd.Graph(["x -> y", "y[t-1] -> y"]), "x", "y").notes[0]
    assert not cd.identify(cd.Graph(["x -> y", "x[t-1] -> x", "y[t-1] -> x"]), "x", "y").notes


def test_an_adstock_implies_its_lags():
    graph = search_graph("spend -> sales", nodes={"spend": {"adstock": {"max_lag": 3}}})
    assert cd.identify(graph).recommended == {"queries[t-3..t]"}
    with pytest.raises(cd.GraphError, match="max_lag 3, but its edge reaches back 8"):
        search_graph("spend[t-8..t] -> sales", nodes={"spend": {"adstock": {"max_lag": 3}}})


def test_a_calendar_node_is_one_variable_in_every_period():
    edges = ["season -> tv", "season[t-2] -> sales", "tv -> sales"]
    graph = cd.Graph(edges, nodes={"season": {"calendar": "yearly"}}, treatment="tv", outcome="sales")
    assert list(cd.identify(graph).minimal_sets()) == [{"season"}]


def test_excluding_a_series_excludes_all_its_periods():
    graph = cd.Graph(["z[t-1] -> x, w", "w -> y", "x -> y"], treatment="x", outcome="y")
    assert list(cd.identify(graph, exclude="z").minimal_sets()) == [{"w"}]


def test_limits_are_refused_by_name():
    with pytest.raises(cd.LimitError, match="1,000"):
        cd.Graph(["x[t-1001] -> y"])
    wide = cd.Graph(["x[t-1000] -> y"], nodes=[f"v{i}" for i in range(300)])
    with pytest.raises(cd.LimitError, match="200,000"):
        cd.identify(wide, "x", "y")


def question(*edges, **options):
    return cd.Graph(edges, treatment="x", outcome="y", **options)


def test_an_effect_that_arrives_from_before_the_window_is_not_called_zero():
    found = cd.identify(question("x[t-3] -> a", "a[t-3] -> b", "b[t-3] -> y"), horizon=0)
    assert "earlier periods" in found.notes[0] and "zero" not in str(found)


@pytest.mark.parametrize(
    ("regression", "missing"),
    [("x[t-8..t-1]", "on x too"), ("x, x[t-8]", "x[t-7..t-1]"), ("x", "x[t-8..t-1]")],
)
def test_a_regression_on_some_periods_is_not_the_total_effect(regression, missing):
    graph = question("x[t-8..t] -> y")
    audited = cd.check(graph, regression=regression)
    assert not audited.valid and audited.coefficients["x"].meaning == "partial"
    assert missing in audited.reasons[0]
    assert cd.check(graph, regression="x[t-8..t]").valid


def test_history_makes_no_instrument_relevant():
    names = [each.name for each in cd.identify(question("x[t-4] -> x", "x -> y", "x <-> y")).instruments()]
    assert "x[t-4]" in names and all(name.endswith(("[t-4]", "[t-8]")) for name in names)


def test_an_adstock_follows_the_outcome_that_is_asked_for():
    graph = question("x -> y, w", nodes={"x": {"adstock": {"max_lag": 3}}})
    assert cd.identify(graph, outcome="w").question.horizon == 3
    assert cd.identify(graph, treatment="x[t]").question.horizon == 0


def test_the_window_reaches_behind_excluded_series():
    graph = question("z[t-1] -> a, c", "a[t-1] -> b", "b[t-1] -> x", "c[t-1] -> d", "d[t-1] -> y", "x -> y")
    assert cd.identify(graph, exclude="a,b,c,d").recommended == {"z[t-3]"}


def test_feedback_is_blamed_only_where_there_is_some():
    assert "later treatment" not in str(cd.identify(question("x[t-1..t] -> y", "x[t-1] <-> y")))
