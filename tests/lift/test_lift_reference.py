import json

import pytest

import causal_dag as cd

pytestmark = pytest.mark.reference
CASES = {
    "prop99": {"unit": "state", "outcome": "packs", "treated": "California", "start": 1989},
    "germany": {"unit": "country", "outcome": "gdp", "treated": "West Germany", "start": 1990},
}


def fit_and_reference(shared, case, method, entry=None):
    folder = shared / "audiences"
    reference = json.loads((folder / "reference.json").read_text())[case][entry or method]
    return cd.lift(folder / reference["file"], time="year", method=method, **CASES[case]).to_dict(), reference


@pytest.mark.parametrize("case", CASES)
def test_synthetic_control(shared, case):
    fit, reference = fit_and_reference(shared, case, "synthetic_control")
    placebo = fit["placebo"]
    found = {
        "avg_gap": fit["value"],
        "last_gap": fit["periods"][-1]["lift"],
        "pre_rmspe": placebo["pre_rmspe"],
        "post_pre_ratio": placebo["post_pre_ratio"],
        "placebo_rank": fit["placebo_rank"],
        "n_units": placebo["units"],
        "placebo_p": placebo["p_value"],
    }
    assert found == pytest.approx({key: reference[key] for key in found}, rel=1e-8)
    assert fit["weights"] == pytest.approx(reference["weights"], rel=1e-7)
    assert fit["p_value"] >= reference["placebo_p"] - 1e-12


@pytest.mark.parametrize("case", CASES)
def test_did(shared, case):
    fit, reference = fit_and_reference(shared, case, "did")
    assert fit["value"] == pytest.approx(reference["estimate"], rel=1e-9)


def test_prepost(shared):
    fit, reference = fit_and_reference(shared, "prop99", "prepost", "prepost_gls")
    expected = [reference[key] for key in ("estimate", "se", "rho")]
    assert [fit["value"], fit["std_error"], fit["rho"]] == pytest.approx(expected, rel=1e-7)
