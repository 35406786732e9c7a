import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import causal_dag as cd
from causal_dag.diagnostics.hidden_confounder import Sensitivity

GRAPH = cd.Graph(["z, w -> x, y", "x -> y"], treatment="x", outcome="y")


@pytest.fixture
def frame(rng):
    z, w, hidden, a, b = rng.standard_normal((5, 400))
    x = z + 0.5 * w + 0.6 * hidden + a
    return pd.DataFrame({"z": z, "w": w, "hidden": hidden, "x": x, "y": x + z - w + hidden + b})


def partial_r2(frame, formula, term):
    fit = smf.ols(formula, frame).fit()
    return fit.tvalues[term] ** 2 / (fit.tvalues[term] ** 2 + fit.df_resid)


@pytest.mark.reference
def test_darfur(run, write, shared):
    expected = json.loads((shared / "audiences/reference.json").read_text())["darfur"]["sensitivity"]
    controls = "age, farmer_dar, herder_dar, pastvoted, hhsize_darfur, female, village"
    graph = write(
        "g.yaml", f"edges:\n  - {controls} -> directlyharmed, peacefactor\n  - directlyharmed -> peacefactor"
    )
    done = run(
        "diagnose", graph, shared / "audiences/darfur.csv", "--treatment", "directlyharmed", "--outcome",
        "peacefactor", "--benchmark", "female", "--multiples", "1,2,3", "--fakes", 0, "--json",
    )  # fmt: skip
    (found,) = (check["details"] for check in done.json["checks"] if check["name"] == "hidden_confounder")
    keys = {"std_error": "se", "robustness_value": "rv", "robustness_value_alpha": "rv_alpha05"}
    for key in ("estimate", "dof", "partial_r2", *keys):
        assert found[key] == pytest.approx(expected[keys.get(key, key)], abs=1e-9)
    for ours, theirs in zip(found["bounds"], expected["bounds_female"], strict=True):
        for key in theirs.keys() - {"source"}:
            assert ours[key] == pytest.approx(theirs[key], abs=1e-9)


def test_the_true_strength_gives_the_fit_that_holds_the_confounder(frame):
    details = cd.diagnose(GRAPH, frame, method="regression")["hidden_confounder"].details
    found = Sensitivity(**details)
    with_x = partial_r2(frame, "x ~ z + w + hidden", "hidden")
    with_y = partial_r2(frame, "y ~ x + z + w + hidden", "hidden")
    assert found.adjusted(with_x, with_y) == pytest.approx(
        smf.ols("y ~ x + z + w + hidden", frame).fit().params.x
    )
    assert found.adjusted(found.robustness_value, found.robustness_value) == pytest.approx(0, abs=1e-12)
    assert found.partial_r2 == pytest.approx(partial_r2(frame, "y ~ x + z + w", "x"))


def test_bounds_follow_the_benchmark_and_say_when_they_are_impossible(frame):
    found = cd.diagnose(GRAPH, frame, benchmark="w", multiples=[2, 50], outcome_multiples=[1, 1])
    possible, impossible = found["hidden_confounder"].details["bounds"]
    share = partial_r2(frame, "x ~ z + w", "w")
    assert possible["r2dz_x"] == pytest.approx(2 * share / (1 - share))
    assert np.isnan(impossible["adjusted_estimate"]) and "impossibly strong" in str(found)


def test_a_long_run_effect_is_the_sum_over_its_window(graph, weeks):
    found = cd.diagnose(graph, weeks, horizon=2, method="regression", errors="classical", fakes=0)
    details = found["hidden_confounder"].details
    assert (details["estimate"], details["std_error"]) == pytest.approx(
        (found.estimate.value, found.estimate.std_error)
    )


def test_curved_confounding_is_judged_on_a_curved_fit(frame):
    bent = frame.assign(x=frame.x + 2 * frame.z**2, y=frame.y + 8 * frame.z**2)
    found = cd.diagnose(GRAPH, bent, fakes=0)
    assert found["hidden_confounder"].details["estimate"] == pytest.approx(found.estimate.value, abs=0.1)


def test_the_true_reliability_gives_back_the_true_effect(rng):
    demand, error, a, b = rng.standard_normal((4, 40_000))
    x = demand + a
    frame = pd.DataFrame({"trends": 2 * demand + error, "x": x, "y": 0.3 * x + 2 * demand + b})
    graph = cd.Graph(["trends -> x, y", "x -> y"], treatment="x", outcome="y")
    found = cd.diagnose(graph, frame, noisy_control="trends", reliability=0.8, fakes=0)[
        "noisy_control"
    ].details
    values = {row["reliability"]: row["value"] for row in found["estimates"]}
    assert values[1.0] == pytest.approx(0.3 + 2 * 0.2 / 1.2, abs=0.02)
    assert values[0.8] == pytest.approx(0.3, abs=0.03)
    assert found["lowest_reliability"] == pytest.approx(smf.ols("trends ~ x + y", frame).fit().rsquared)
    assert found["reliability_at_zero"] == pytest.approx(4 * 2.3 / 2.6 / 5, abs=0.01)


def test_variation_left(frame):
    found = cd.diagnose(GRAPH, frame, method="regression")["treatment_variation"]
    assert found.details["share_left"] == pytest.approx(1 - smf.ols("x ~ z + w", frame).fit().rsquared)
    scarce = cd.diagnose(GRAPH, frame.assign(x=frame.x + 30 * frame.z))["treatment_variation"]
    assert (found.status, scarce.status, scarce.passed) == ("informative", "caution", True)


def test_the_interval_behind_robustness_allows_for_rows_that_depend_on_each_other(rng):
    """The slope differs between twelve units, so its average is far less certain than 2,400 rows suggest."""
    unit = np.repeat(np.arange(12), 200)
    z, w, x, y = rng.standard_normal((4, len(unit)))
    slopes = np.array([-1.0, 1.7] * 6)
    frame = pd.DataFrame({"geo": [f"g{k}" for k in unit], "z": z, "w": w, "x": x, "y": slopes[unit] * x + y})
    reference = smf.ols("y ~ x + z + w + geo", frame)
    assert reference.fit(cov_type="HC3").pvalues["x"] < 0.01
    assert reference.fit(cov_type="cluster", cov_kwds={"groups": unit}).pvalues["x"] > 0.1
    found = cd.diagnose(GRAPH, frame, unit="geo", method="regression", fakes=20)
    assert found["hidden_confounder"].details["robustness_value_alpha"] == 0
