"""Small seeded versions of benchmarks/diagnose_error_rates.py, and the calibration of the test behind it."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

TRUE_GRAPHS = (
    "very_persistent", "spend_follows_sales", "curved", "season_and_trend", "many_implications",
    "mixed_types", "carry_over",
)  # fmt: skip
FORK = cd.Graph(["z -> a, b"])


@pytest.mark.slow
def test_true_graphs_seldom_raise_an_alarm(processes):
    alarms = sum(processes.measure(processes.PROCESSES[name], 156, 7)["any"] for name in TRUE_GRAPHS)
    alarms += processes.measure(processes.PROCESSES["national_shocks"], 40, 7)["any"]
    assert alarms <= 0.07 * 56


@pytest.mark.parametrize(
    "name", ["missing_edge", "missing_curved", "missing_among_many", "missing_mixed_types"]
)
def test_a_strong_missing_edge_is_named(processes, name):
    assert processes.measure(processes.PROCESSES[name], 156, 5)["named"] == 5


def alarm_rate(draw, runs=100, graph=FORK, **options):
    return np.mean([not cd.diagnose(graph, draw(), **options).passed for _ in range(runs)])


def test_smooth_drifting_series_are_not_taken_as_linked(processes, rng):
    def draw():
        z, a, b = np.cumsum(processes.persistent(rng, (3, 156), 0.8), axis=1)
        return processes.dated({"z": z, "a": z + a, "b": z + b}, 156)

    assert alarm_rate(draw) <= 0.07


def test_rare_labels_that_never_meet_are_no_evidence(rng):
    def draw():
        return pd.DataFrame({name: rng.choice(list("xyz"), 300, p=[0.9, 0.05, 0.05]) for name in "zab"})

    assert alarm_rate(draw) <= 0.07


def test_shared_curves_and_products_are_no_edge_in_a_long_table(rng):
    u, v, a, b = rng.standard_normal((4, 30_000))
    shape = np.abs(u) + u * v + np.exp(v / 2)
    frame = pd.DataFrame({"u": u, "v": v, "a": shape + a, "b": shape + b})
    assert cd.diagnose(cd.Graph(["u, v -> a, b"]), frame)["independencies"].status == "passed"


def test_a_u_shaped_edge_is_found(rng):
    z, a, b = rng.standard_normal((3, 156))
    found = cd.diagnose(FORK, pd.DataFrame({"z": z, "a": a, "b": z + a**2 + b}))["independencies"]
    assert not found.passed and "curve" in found.explanation
    assert found.details["missing_edges"] == ["a -> b", "b -> a"]


def test_a_missing_lagged_edge_is_named(processes, rng):
    tv, price, noise = processes.persistent(rng, (3, 157), 0.5)
    frame = processes.dated({"tv": tv, "price": price, "sales": np.roll(tv + price, 1) + noise}, 156)
    graph = cd.Graph(["tv[t-1] -> sales"], nodes=["price"])
    assert cd.diagnose(graph, frame)["independencies"].details["missing_edges"] == ["price[t-1] -> sales"]


def test_a_missing_cause_of_the_treatment_is_not_drowned_by_a_known_one(rng):
    graph = cd.Graph(
        ["queries -> spend", "queries, price, spend -> sales"], treatment="spend", outcome="sales"
    )
    queries, price, plan, noise = rng.standard_normal((4, 156))
    spend = 20 * queries + price + plan
    frame = pd.DataFrame({"queries": queries, "price": price, "spend": spend, "sales": spend - price + noise})
    assert "price -> spend" in cd.diagnose(graph, frame, fakes=0)["independencies"].details["missing_edges"]


@pytest.mark.parametrize(("edge", "least", "most"), [(0.0, 0, 0.07), (1.0, 0.9, 1)])
def test_long_tails_neither_hide_an_edge_nor_fake_one(rng, edge, least, most):
    def draw():
        z, a, b = rng.standard_normal((3, 156))
        return pd.DataFrame({"z": z, "a": a, "b": np.exp(z + edge * a + 1.5 * b)})

    assert least <= alarm_rate(draw, 40) <= most
