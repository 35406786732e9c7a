"""A page's opening claims no more than its figures show."""

import re

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

QUESTION = {"treatment": "x", "outcome": "y"}
PLAIN = {"x": "normal(0, 1)", "y": "x + normal(0, 1)"}


def headline(result):
    return result.full_report().headline


def studied(equations, replications, size, seed=1, time=None, **options):
    model, estimators = cd.Model(equations, time=time, **QUESTION), {"e": {"method": "regression", **options}}
    return cd.run_study(
        model, sizes=[size], replications=replications, seed=seed, estimators=estimators, progress=False
    )


def test_on_target_takes_evidence_coverage_and_few_failures():
    assert "‘e’ is on target" in headline(studied(PLAIN, 300, 50))
    lingering = studied({"x": "ar1(0.9)", "y": "x + ar1(0.9)"}, 300, 100, time="week", errors="classical")
    assert "miss too often" in headline(lingering)
    assert "often fails" in headline(studied(PLAIN | {"x": "bernoulli(0.03)"}, 200, 30))


@pytest.mark.parametrize("seed", range(20))
def test_two_replications_neither_clear_nor_convict(seed):
    assert "cannot be judged" in headline(studied(PLAIN, 2, 30, seed))


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    z, noise, other = rng.normal(size=(3, 600))
    arm, geo = rng.choice(["control", "a", "b"], 600), np.arange(600) // 30
    x = z + geo + other
    return pd.DataFrame(
        {"z": z, "arm": arm, "geo": geo, "x": x, "y": x + z + 5 * geo + noise, "w": (arm == "a") + noise}
    )


def test_arms_are_named_with_what_they_are_compared_with(table):
    graph = cd.Graph(["arm -> w"], treatment="arm", outcome="w")
    result = cd.estimate(graph, table)
    assert "against 'control'" in headline(result) and "For b, the 95% interval includes" in headline(result)
    assert result["a"].meaning == "w under 'a' against 'control', averaged over the rows of those two arms"
    assert "w under an arm against 'control'" in str(result) and "Group sizes, for a" in str(result)


def test_only_the_outcome_with_invalid_controls_is_called_biased(table):
    graph = cd.Graph(["z -> x, y", "x -> y, w"], **QUESTION)
    text = headline(cd.estimate(graph, table, outcome=["y", "w"], adjust=[], allow_biased=True))
    biased, sound = text.split(". ")[:2]
    assert biased.startswith("Biased") and " for y (95% interval " in biased and "for w" in sound


def test_an_instrument_has_no_look_alikes(table):
    graph = cd.Graph(["z -> x -> y, w", "x <-> y, w"], **QUESTION)
    assert "look-alikes" not in headline(cd.estimate(graph, table, outcome=["y", "w"], method="iv"))


def test_a_naive_figure_with_unit_effects_is_not_called_a_plain_comparison(table):
    graph = cd.Graph(["z -> x, y", "x -> y"], **QUESTION)
    within = table[["x", "y"]] - table.groupby("geo")[["x", "y"]].transform("mean")
    slope = np.polyfit(within.x, within.y, 1)[0]
    assert f"level of each geo gives {slope:.3f}" in headline(cd.estimate(graph, table, unit="geo"))


def test_a_finding_has_its_labels_its_unit_and_its_interval(table):
    nodes = {"x": {"label": "Paid search"}, "y": {"label": "Revenue"}, "z": {"label": "Demand"}}
    graph = cd.Graph(["z -> x, y", "x -> y"], nodes=nodes, **QUESTION)
    fit = cd.estimate(graph, table, method="regression")
    figures = f"{fit.value:.3f} per extra unit (95% interval {fit.interval[0]:.3f} to {fit.interval[1]:.3f})"
    assert headline(fit).startswith(f"The total effect of Paid search on Revenue is {figures}.")
    each = headline(cd.estimate(graph, table, treatment=["x", "z"], each=True, method="regression"))
    assert each.startswith(
        f"Each extra unit changes Revenue by {fit.value:.3f} for Paid search (95% interval"
    )
    found = cd.identify(graph)
    assert headline(found) == "To get the total effect of Paid search on Revenue, adjust for Demand."
    assert "adjust for z." in str(found) and "adjusting for Demand" in headline(cd.check(graph, "z"))


def test_a_diagnosis_opens_with_the_bias_that_the_graph_shows(table):
    graph = cd.Graph(["z -> x, y", "x -> y"], **QUESTION)
    text = headline(cd.diagnose(graph, table, adjust=[], allow_biased=True, method="regression", fakes=0))
    assert text.startswith("Biased: ") and "No alarm" not in text


def test_a_rehearsal_opens_with_the_weeks_needed():
    model = cd.Model(PLAIN, time="week", **QUESTION)
    rehearsal = cd.rehearse(
        model.graph, model.sample(60, seed=1), plant=0.2, sizes=[60, 240], replications=30
    )
    needed = re.match(r"You need about (\d+) \w+ for 80% power", headline(rehearsal))
    assert 130 < int(needed[1]) < 330  # (2.8 / 0.2)² is 196.
    assert any(needed[1] in row for row in rehearsal.report().tables[0].rows)
