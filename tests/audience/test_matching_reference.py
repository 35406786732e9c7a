"""The lalonde figures of R's MatchIt and Matching."""

import json

import pandas as pd
import pytest

import causal_dag as cd

pytestmark = pytest.mark.reference

CONTROLS = "age, educ, race, married, nodegree, re74, re75"
GRAPH = cd.Graph([f"{CONTROLS} -> treat, re78", "treat -> re78"], treatment="treat", outcome="re78")
PROPENSITY = {"method": "propensity_matching", "estimand": "att", "bias_correction": False}
MAHALANOBIS = PROPENSITY | {"method": "mahalanobis_matching", "errors": "classical"}
LOGIT = {"scale": "logit", "caliper": 0.2}
ABADIE_IMBENS = {
    "mahalanobis_ai_m1": MAHALANOBIS,
    "mahalanobis_ai_m1_biasadj": MAHALANOBIS | {"bias_correction": True},
    "mahalanobis_ai_m4": MAHALANOBIS | {"matches": 4},
    "mahalanobis_ai_m4_biasadj": MAHALANOBIS | {"matches": 4, "bias_correction": True},
    "mahalanobis_ai_m1_robust": MAHALANOBIS | {"errors": None},
    "mahalanobis_ai_m1_ate": MAHALANOBIS | {"estimand": "ate"},
    "psm_ties_averaged": PROPENSITY | {"errors": "classical"},
}
MATCHIT = {
    "psm_noreplace": PROPENSITY | {"replacement": False},
    "psm_replace": PROPENSITY,
    "psm_logit_caliper_noreplace": PROPENSITY | LOGIT | {"replacement": False},
}


@pytest.fixture(scope="module")
def lalonde(shared):
    return pd.read_csv(shared / "audiences" / "lalonde.csv")


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "audiences" / "reference.json").read_text())["lalonde"]


def close(value):
    return pytest.approx(value, rel=1e-6, abs=1e-9)


def differences(fit, column):
    found = fit.balance[column].rename({"race[black]": "black", "race[hispan]": "hispan"})
    return found.drop("race[white]").to_dict()


@pytest.mark.parametrize("entry", ABADIE_IMBENS)
def test_estimates_and_errors_are_those_of_matching(lalonde, reference, entry):
    fit, expected = cd.estimate(GRAPH, lalonde, **ABADIE_IMBENS[entry]), reference[entry]
    assert (fit.value, fit.std_error) == close((expected["estimate"], expected["se_abadie_imbens"]))
    assert fit.to_dict()["n_links"] == len(fit.pairs) == expected["n_links"]


@pytest.mark.parametrize("entry", MATCHIT)
def test_balance_and_first_row_estimates_are_those_of_matchit(lalonde, reference, entry):
    fit, expected = cd.estimate(GRAPH, lalonde, **MATCHIT[entry], ties="first"), reference[entry]
    assert differences(fit, "smd_after") == close(expected["smd_after"])
    assert fit.to_dict()["n_treated"] == expected["n_treated"]
    if "att_if_ties_go_to_lowest_row" in expected:
        assert fit.value == close(expected["att_if_ties_go_to_lowest_row"])
    shared = cd.estimate(GRAPH, lalonde, **MATCHIT[entry])
    assert differences(shared, "smd_after") == close(expected["smd_after"])


@pytest.mark.parametrize("entry", ["psm_noreplace", "psm_logit_caliper_noreplace"])
def test_paired_errors_are_near_matchits_whose_ties_pair_differently(lalonde, reference, entry):
    paired, by_pair = (
        cd.estimate(GRAPH, lalonde, **MATCHIT[entry], ties="first", errors=errors).std_error
        for errors in ("classical", "hc1")
    )
    expected = reference[entry]
    assert paired == pytest.approx(expected["se_paired"], rel=0.02)
    assert by_pair / paired == close(expected["se_pair_cluster_hc1"] / expected["se_paired"])


def test_the_pooled_covariance_is_matchits_but_for_ties_in_age(lalonde, reference):
    found = differences(cd.estimate(GRAPH, lalonde, **MAHALANOBIS, covariance="pooled"), "smd_after")
    expected = dict(reference["mahalanobis_matchit_replace"]["smd_after"])
    assert found.pop("age") == pytest.approx(expected.pop("age"), abs=0.005)
    assert found == close(expected)


def test_a_caliper_renames_the_estimand(lalonde, reference):
    fit = cd.estimate(GRAPH, lalonde, **PROPENSITY, **LOGIT)
    assert fit.to_dict()["n_treated"] == reference["psm_logit_caliper_replace"]["n_treated"]
    assert fit.estimand == "matched_att"
    assert "184 of 185 treated rows" in fit.meaning


def test_the_propensity_model(lalonde, reference):
    # The base label is the first in alphabetical order, and the reference's is white.
    fit = cd.estimate(GRAPH, lalonde.replace({"white": "base"}), **PROPENSITY)
    found = fit.to_dict()["propensity_coefficients"]
    assert {k.removeprefix("race[").rstrip("]"): v for k, v in found.items()} == pytest.approx(
        reference["propensity"]["coef"], rel=1e-6
    )
    fit = cd.estimate(GRAPH, lalonde, **PROPENSITY)
    assert differences(fit, "smd_before") == close(reference["propensity"]["smd_before"])
    assert fit.naive == close(reference["propensity"]["naive_difference"])


@pytest.mark.parametrize(
    "options", [*MATCHIT.values(), PROPENSITY | LOGIT, {"method": "mahalanobis_matching"}]
)
def test_shuffling_changes_nothing(lalonde, options):
    fits = [cd.estimate(GRAPH, lalonde.sample(frac=1, random_state=seed), **options) for seed in range(3)]
    for fit in fits[1:]:
        assert (fit.value, fit.std_error) == pytest.approx((fits[0].value, fits[0].std_error), rel=1e-9)
