import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import causal_dag as cd
from causal_dag.diagnostics.fake_treatments import with_fakes
from causal_dag.tables.dataset import Dataset

CHAIN = cd.Graph(["a -> b -> y", "a -> x -> y"], treatment="x", outcome="y")
PLAIN = cd.Graph(["x -> y"], treatment="x", outcome="y")


def chain(rng, bypass, rows=300):
    a, *noise = rng.standard_normal((4, rows))
    b, x = a + noise[0], a + noise[1]
    return pd.DataFrame({"a": a, "b": b, "x": x, "y": b + bypass * a + noise[2]})


def test_valid_sets_disagree_only_when_one_leaves_a_path_open(rng):
    assert cd.diagnose(CHAIN, chain(rng, 0))["valid_sets"].status == "passed"
    found = cd.diagnose(CHAIN, chain(rng, 1.5))["valid_sets"]
    values = {row["controls"]: row["value"] for row in found.details["estimates"]}
    assert not found.passed
    assert (values["a"], values["b"]) == pytest.approx((0, 0.5), abs=0.2)


def test_valid_sets_allow_for_the_noise_that_they_share(rng):
    frame = chain(rng, 0, 2000)
    # A common error swamps the gap in each estimate, but a near copy of the treatment shares all of it.
    frame["b"] = frame.a + 0.3 * rng.standard_normal(2000)
    frame["y"] = 12 * frame.a + 25 * rng.standard_normal(2000)
    found = cd.diagnose(CHAIN, frame, fakes=0)["valid_sets"]
    rows = found.details["estimates"]
    assert np.ptp([row["value"] for row in rows]) < 2 * np.hypot(rows[0]["std_error"], rows[1]["std_error"])
    assert not found.passed


def test_aa_catches_errors_that_ignore_persistence(processes, graph, rng):
    frame = processes.funnel(rng, 156, rho=0.9)
    assert cd.diagnose(graph, frame)["aa_test"].status == "passed"
    assert cd.diagnose(graph, frame, method="regression", errors="hc3")["aa_test"].status == "failed"


def test_fakes_keep_values_and_persistence_and_lose_the_timing(processes, rng):
    flights = (processes.persistent(rng, 300, 0.9) > 0.5).astype(float)
    fakes = with_fakes(Dataset({"x": flights[None]}, period=np.arange(300)), ("x",), 100, rng).columns["x"]

    def memory(series):
        return np.corrcoef(series[1:], series[:-1])[0, 1]

    assert (np.sort(fakes) == np.sort(flights)).all()
    assert np.mean([memory(fake) for fake in fakes]) == pytest.approx(memory(flights), abs=0.1)
    assert abs(np.corrcoef(flights, fakes)[0, 1:].mean()) < 0.05


def test_fakes_treat_whole_units_where_the_real_treatment_did(rng):
    unit = np.repeat(np.arange(20), np.arange(20) % 3 + 2)
    fakes = with_fakes(Dataset({"x": (unit % 2.0)[None]}, unit=unit), ("x",), 5, rng).columns["x"]
    assert (pd.DataFrame(fakes.T).groupby(unit).nunique() == 1).all(axis=None)
    assert (fakes != unit % 2).any(axis=1).all()


def test_row_order_changes_nothing_and_the_seed_changes_the_fakes(processes, rng):
    graph, frame = processes.PROCESSES["mixed_types"].graph, processes.audience(rng, 300)
    kept = frame.copy()
    first = cd.diagnose(graph, frame)
    assert str(first) == str(cd.diagnose(graph, frame.sample(frac=1, random_state=1)))
    assert first["aa_test"].details["mean"] != cd.diagnose(graph, frame, seed=2)["aa_test"].details["mean"]
    pd.testing.assert_frame_equal(frame, kept)


@pytest.mark.parametrize(("leak", "status"), [(0, "passed"), (1, "failed")])
def test_a_negative_control_shows_hidden_confounding(rng, leak, status):
    hidden, *noise = rng.standard_normal((4, 200))
    frame = pd.DataFrame({"x": leak * hidden + noise[0], "y": hidden + noise[1], "other": hidden + noise[2]})
    graph = cd.Graph(["x -> y", "y <-> other"], treatment="x", outcome="y")
    for named in (None, "other"):
        found = cd.diagnose(graph, frame, negative_control=named)["negative_control"]
        assert (found.status, found.details["outcomes"]) == (status, ["other"])


def test_a_negative_control_is_checked_against_the_graph(rng):
    frame = chain(rng, 0)
    with pytest.raises(cd.OptionError, match="treatment affects it"):
        cd.diagnose(CHAIN, frame, "a", negative_control="b")
    linked = cd.Graph(["x -> y", "x <-> a"], treatment="x", outcome="y")
    assert cd.diagnose(linked, frame, negative_control="a")["negative_control"].status == "not_applicable"


@pytest.mark.parametrize(
    ("edges", "status"),
    [([], "caution"), (["y[t-1] -> x"], "not_applicable"), (["x[t-1] -> x"], "failed")],
)
def test_budget_feedback_is_an_alarm_only_where_the_graph_denies_it(processes, rng, edges, status):
    x, y = rng.standard_normal((2, 156))
    frame = processes.dated({"x": x + np.roll(y, 1), "y": y}, 156)
    found = cd.diagnose(PLAIN.replace(edges=["x -> y", *edges]), frame)["future_treatment"]
    assert (found.status, found.passed) == (status, status != "failed")


def test_future_spend_shows_a_lasting_confounder(processes, rng):
    demand, (a, b) = processes.persistent(rng, 520, 0.9), rng.standard_normal((2, 520))
    for leak, status in (0, "passed"), (1, "caution"):
        x = leak * demand + a
        frame = processes.dated({"x": x, "y": x + 2 * demand + b}, 520)
        assert cd.diagnose(PLAIN, frame)["future_treatment"].status == status


def test_a_lift_test_is_judged_on_both_errors(rng):
    frame = chain(rng, 0, 3000)
    fit = cd.estimate(CHAIN, frame)
    for distance, status in (1, "passed"), (2.2, "caution"), (-3, "failed"):
        lift = fit.value + distance * np.hypot(fit.std_error, 0.05)
        for given in {"lift": lift, "lift_se": 0.05}, {"lift_interval": norm.interval(0.95, lift, 0.05)}:
            found = cd.diagnose(CHAIN, frame, fakes=0, **given)["lift_test"]
            assert found.status == status
            assert found.details["p_value"] == pytest.approx(2 * norm.sf(abs(distance)), rel=0.05)


def test_rounding_does_not_change_the_fakes_of_an_on_off_series():
    """A change of units changes only the rounding, as another processor would."""
    flights = (np.arange(24) % 8 < 3).astype(float)

    def fakes(series):
        data = Dataset({"x": series[None]}, period=np.arange(24))
        return with_fakes(data, ("x",), 200, np.random.default_rng(0)).columns["x"] > series.mean()

    assert (fakes(flights) == fakes(0.3 * flights + 7)).all()


def test_advice_is_spelt_for_python(rng):
    assert cd.diagnose(CHAIN, chain(rng, 0), fakes=0)["aa_test"].verdict == "Left out, by fakes=0."
