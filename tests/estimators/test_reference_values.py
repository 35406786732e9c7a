"""Values computed in R and statsmodels from published tables."""

import json

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

pytestmark = pytest.mark.reference
TIMES = ("DATE", "time", "date_week", "date")


def confounded(treatment, outcome, controls, **settings):
    edges = [f"{treatment} -> {outcome}", *(f"{name} -> {treatment}, {outcome}" for name in controls)]
    return cd.Graph(edges, treatment=treatment, outcome=outcome, **settings)


@pytest.mark.parametrize("position", range(7))
def test_least_squares_and_its_errors_match_r(shared, position):
    case = json.loads((shared / "mmm/reference.json").read_text())["ols"][position]
    data = pd.read_csv(shared / "mmm" / case["file"])
    if "conversions" in data:
        data["revenue"] = data.conversions * data.revenue_per_conversion
    if "t" in data:
        data = data.assign(s1=np.sin(2 * np.pi * data.t / 52), c1=np.cos(2 * np.pi * data.t / 52))
    outcome, regressors = case["formula"].split(" ~ ")
    controls = set(regressors.split(" + ")) - {case["term"], "factor(geo)"}
    time = next(name for name in TIMES if name in data)
    graph = confounded(case["term"], outcome, controls, time=time, unit="geo" if "geo" in data else None)
    expected = {
        "hc3": case["se_hc3"],
        "classical": case["se_classical"],
        "newey-west": case.get("se_newey_west") or case["se_newey_west_within_geo"],
        "cluster": case.get("se_cluster_geo_hc1"),
    }
    for errors, std_error in expected.items():
        if std_error:
            fit = cd.estimate(graph, data, method="regression", errors=errors)
            assert (fit.value, fit.std_error, fit.n) == pytest.approx(
                (case["coef"], std_error, case["n"]), 1e-8
            )
            theirs = fit.to_statsmodels()
            assert (theirs.params[case["term"]], theirs.bse[case["term"]]) == pytest.approx(
                (fit.value, fit.std_error), 1e-6
            )
    if lagged := case.get("lag_augmented"):
        fit = cd.estimate(graph, data, method="regression", lags=1, errors="ewc")
        assert (fit.value, fit.std_error, fit.n) == pytest.approx(
            (lagged["coef"], lagged["se_ewc3"], lagged["n"]), 1e-8
        )


def test_lalonde(shared):
    graph = confounded("treat", "re78", ["age", "educ", "race", "married", "nodegree", "re74", "re75"])
    for errors, std_error in {
        "hc3": 749.9867588632,
        "hc1": 740.5760491330,
        "classical": 781.2792974599,
    }.items():
        fit = cd.estimate(graph, shared / "audiences/lalonde.csv", method="regression", errors=errors)
        assert (fit.value, fit.std_error) == pytest.approx((1548.243802, std_error), 1e-8)


def test_every_saving_of_one_table_gives_one_estimate(shared):
    folder = shared / "messy"
    clean = cd.estimate(folder / "graph.yaml", folder / "clean.csv")
    for path in folder.glob("same_*"):
        assert cd.estimate(folder / "graph.yaml", path).interval == pytest.approx(clean.interval, 1e-9), path


@pytest.mark.parametrize("method", ["auto", "regression"])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("constant_spend", "constant"),
        ("spend_fixed_by_queries", "fixed by the controls"),
        ("three_rows", "Too few rows"),
        ("misspelt_column", "Did you mean"),
        ("repeated_weeks", "repeated"),
        ("empty_spend_cell", "spend"),
        ("error_cell", "row|line"),
    ],
)
def test_tables_that_cannot_answer_are_refused(shared, name, cause, method):
    with pytest.raises(cd.DataError, match=cause):
        cd.estimate(shared / "messy/graph.yaml", shared / f"messy/refuse_{name}.csv", method=method)


@pytest.mark.parametrize(
    ("table", "position", "controls", "smooth"),
    [
        (0, 3, ["query"], None),
        (1, 1, ["general"], None),
        (1, 3, ["target", "competitors", "general"], "additive"),
        (1, 4, ["target", "competitors", "general"], "tensor"),
    ],
)
def test_splines_match_mgcv(shared, table, position, controls, smooth):
    case = json.loads((shared / "mmm/reference.json").read_text())["gam"][table]
    expected = case["fits"][position]
    graph = confounded("spend", "sales", controls)
    fit = cd.estimate(
        graph, shared / "mmm" / case["file"], method="spline", smooth=smooth, errors="classical"
    )
    assert fit.value == pytest.approx(expected["coef"], abs=0.3 * expected["se"])
    assert fit.std_error == pytest.approx(expected["se"], rel=0.03)
    assert fit.to_statsmodels().params["spend"] == pytest.approx(fit.value, 1e-7)
