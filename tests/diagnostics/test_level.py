import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import causal_dag as cd

GRAPH = cd.Graph(["z -> x, y", "x -> y"], treatment="x", outcome="y")


@pytest.fixture
def frame(rng):
    z, a, b = rng.standard_normal((3, 400))
    return pd.DataFrame({"z": z, "x": z + a, "y": 0.3 * (z + a) + z + b})


@pytest.mark.parametrize("level", [0.8, 0.99])
def test_the_robustness_value_brings_that_interval_to_zero(frame, level):
    result = cd.diagnose(GRAPH, frame, method="regression", level=level, fakes=0)
    strength = result["hidden_confounder"].details["robustness_value_alpha"]
    # A confounder with exactly that partial R² on both sides, made of the residuals and of pure noise.
    frame["noise"] = np.cos(np.arange(400))
    parts = [smf.ols(model, frame).fit().resid for model in ("x ~ z", "y ~ x + z", "noise ~ x + y + z")]
    shares = [strength, strength * (1 - strength), (1 - strength) ** 2]
    frame["hidden"] = np.sqrt(shares) @ [part / np.linalg.norm(part) for part in parts]
    assert smf.ols("y ~ x + z + hidden", frame).fit().pvalues["x"] == pytest.approx(1 - level)
    assert result.level == result.to_dict()["level"] == result.estimate.level == level


def test_an_experiments_interval_is_read_at_the_level(frame):
    interval = stats.norm.interval(0.8, 0.3, 0.05)
    found = cd.diagnose(GRAPH, frame, lift_interval=interval, level=0.8, fakes=0)["lift_test"]
    assert found.details["std_error"] == pytest.approx(0.05)


def test_the_level_moves_the_lift_tests_caution_and_not_its_alarm(frame):
    fit = cd.estimate(GRAPH, frame)
    gap_error = np.hypot(fit.std_error, 0.05)
    given = {"lift": fit.value + 1.6 * gap_error, "lift_se": 0.05, "fakes": 0}
    usual = cd.diagnose(GRAPH, frame, **given)["lift_test"]
    loose = cd.diagnose(GRAPH, frame, level=0.8, **given)["lift_test"]
    assert (usual.status, loose.status) == ("passed", "caution")
    assert loose.details["p_value"] == pytest.approx(usual.details["p_value"])
    assert loose.margin == pytest.approx(stats.norm.ppf(0.9) * gap_error, rel=0.01)


def test_the_aa_test_expects_the_share_that_the_level_implies(frame):
    found = cd.diagnose(GRAPH, frame, method="regression", level=0.7, fakes=400)["aa_test"]
    assert found.status == "passed" and "about 30% should" in found.verdict
    assert found.details["significant"] / 400 == pytest.approx(0.3, abs=0.07)


def test_the_aa_test_still_catches_narrow_errors_at_another_level(processes, graph, rng):
    frame = processes.funnel(rng, 156, rho=0.9)
    found = cd.diagnose(graph, frame, method="regression", errors="hc3", level=0.8)
    assert found["aa_test"].status == "failed"


def test_a_level_asks_for_no_question(graph, weeks):
    assert cd.diagnose(graph.replace(treatment=None, outcome=None), weeks, level=0.9).estimate is None
