"""Controls for one working model, censoring weights and row weights, against outside truths."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

import causal_dag as cd
from causal_dag.estimators.methods import METHODS

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
EDGES = ["x, z -> t, y", "t -> y"]
GRAPH = cd.Graph(EDGES, treatment="t", outcome="y")
OF_GROUPS = ("standardization", "ipw", "aipw", "auto")


def table(rows=400, is_binary=True):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, rows))
    t = rng.binomial(1, expit(0.5 * x - 0.3)) if is_binary else 0.5 * x + rng.normal(size=rows)
    y = x + z + t * (1 + x) + rng.normal(size=rows)
    return pd.DataFrame({"x": x, "z": z, "t": t, "y": y, "w": rng.integers(1, 4, rows) + 3 * (x > 0)})


def censored(rows=400):
    data = table(rows)
    is_lost = np.random.default_rng(1).random(rows) < expit(0.7 * data.x + 0.5 * data.t - 1)
    return data.assign(y=data.y.mask(is_lost))


def summary(model, n, replications, estimators):
    study = cd.run_study(model, n, replications, estimators=estimators, seed=1)
    return study.summary.set_index("estimator")


def test_each_model_gets_its_own_controls_and_terms():
    data = table()
    chance = smf.logit("t ~ x", data).fit(disp=0).predict()
    off, on = (smf.ols("y ~ x + z + I(z**2)", data[data.t == arm]).fit().predict(data) for arm in (0, 1))
    scores = on - off + np.where(data.t, (data.y - on) / chance, (off - data.y) / (1 - chance))
    fit = cd.estimate(GRAPH, data, method="aipw", propensity_adjust="x", terms="z^2", errors="hc1")
    assert (fit.value, fit.std_error) == pytest.approx((scores.mean(), scores.sem()))
    assert "vouches for the model of the outcome alone" in " ".join(fit.notes)


def test_kang_and_schafer():
    model = cd.load_model(EXAMPLES / "kang_schafer.yaml")
    found = cd.run_study(model, 1000, 60).summary.set_index("estimator")
    assert found.valid.tolist() == [True, True, True, False]
    assert (found.bias.abs()[:3] < 0.6).all() and found.bias["both wrong"] < -5


def test_a_valid_propensity_does_not_excuse_an_instrument_in_the_other_model():
    graph = cd.Graph(["x, z -> t", "x, t -> y"], treatment="t", outcome="y")
    options = {"method": "aipw", "propensity_adjust": "x", "outcome_adjust": "z"}
    with pytest.raises(cd.CausalDagError, match="each of the two models leaves out"):
        cd.estimate(graph, table(), **options)
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 20_000))
    t = rng.binomial(1, expit(x + 2 * z))
    fit = cd.estimate(graph, pd.DataFrame({"x": x, "z": z, "t": t, "y": x}), allow_biased=True, **options)
    assert fit.biased and fit.interval[0] > 0.1


def test_nhefs_with_censoring_weights():
    """Hernán and Robins (2020), section 12.6, who give 3.5."""
    data = pytest.importorskip("causaldata").nhefs.load_pandas().data
    controls = "sex, race, age, education, smokeintensity, smokeyrs, exercise, active, wt71"
    graph = cd.Graph(
        [f"{controls} -> qsmk, wt82_71, lost", "qsmk -> wt82_71, lost"],
        treatment="qsmk",
        outcome="wt82_71",
        nodes={
            "wt82_71": {"missing_if": "lost"},
            **{name: {"type": "category"} for name in ("education", "exercise", "active")},
        },
    )
    terms = "age^2,smokeintensity^2,smokeyrs^2,wt71^2"
    fit = cd.estimate(graph, data, method="ipw", terms=terms, censoring_weights=True)
    assert fit.value == pytest.approx(3.496493, abs=1e-6)
    assert fit.naive == pytest.approx(2.540581, abs=1e-6)
    assert "missing in 63 of 1,629 rows" in " ".join(fit.notes)


@pytest.mark.parametrize("method", ["ipw", "standardization"])
def test_errors_count_the_fit_of_the_weights(method):
    """The infinitesimal jackknife: the estimate's slope against each row's weight, refitting all."""
    data = censored(80).assign(w=1.0)
    options = {"method": method, "censoring_weights": True, "errors": "hc1", "trim": 0}
    fit = cd.estimate(GRAPH, data, **options)
    nudged = (data.assign(w=1 + 1e-4 * (data.index == row)) for row in data.index)
    slopes = [
        (cd.estimate(GRAPH, each, row_weights="w", **options).value - fit.value) / 1e-4 for each in nudged
    ]
    rows = data.y.count()
    parameters = 2 if method == "ipw" else 6
    assert fit.std_error == pytest.approx(
        np.linalg.norm(slopes) * np.sqrt(rows / (rows - parameters)), rel=2e-3
    )


def test_censoring_by_a_mediator():
    model = EXAMPLES / "dropout.yaml"
    estimators = {
        f"{method} {estimand}": {"method": method, "estimand": estimand, "censoring_weights": True}
        for method in OF_GROUPS
        for estimand in ("ate", "att")
    }
    found = summary(model, 600, 150, {"complete": {"adjust": "z"}, **estimators})
    weighted = found.drop("complete")
    assert found.bias["complete"] < -0.2 and (weighted.bias.abs() < 0.08).all()
    assert weighted.coverage.between(0.89, 0.99).all() and weighted.valid.all()


@pytest.mark.reference
def test_weights_remove_the_bias_of_complete_cases(shared, write):
    text = (shared / "faults" / "teaching" / "mar.yaml").read_text()
    estimators = {"complete": {}, "weighted": {"censoring_weights": True}}
    with pytest.raises(cd.CausalDagError, match="'missing_if' in place of 'selected'"):
        summary(write("selected.yaml", text), 100, 2, estimators)
    text = text.replace("selected: [r]", "nodes: {y: {missing_if: lost}}") + "  lost: 1 - r\n"
    found = summary(write("missing.yaml", text), 1000, 60, estimators)
    assert found.bias.tolist() == pytest.approx([0.607, 0], abs=0.07)


@pytest.mark.parametrize("edges", [["y -> lost"], ["y <-> lost"]])
def test_no_weights_for_an_outcome_missing_not_at_random(edges):
    graph = cd.Graph([*EDGES, *edges], treatment="t", outcome="y", nodes={"y": {"missing_if": "lost"}})
    with pytest.raises(cd.CausalDagError, match="missing at random"):
        cd.estimate(graph, censored(), censoring_weights=True)


def test_a_refusal_offers_the_weights_where_they_would_work():
    edges = [*EDGES, "t -> m -> y, lost"]
    graph = cd.Graph(edges, treatment="t", outcome="y", nodes={"y": {"missing_if": "lost"}})
    with pytest.raises(cd.CausalDagError, match="censoring_weights=True"):
        cd.estimate(graph, censored())


def test_rows_that_none_can_stand_for_are_refused():
    data = table().assign(z=lambda data: 1.0 * (data.z > 1))
    with pytest.raises(cd.CausalDagError, match="no weight can stand for them"):
        cd.estimate(GRAPH, data.assign(y=data.y.mask(data.z == 1)), censoring_weights=True)


@pytest.mark.parametrize("method", OF_GROUPS)
def test_with_no_missing_outcome_the_estimate_is_unchanged(method):
    plain, weighted = (
        cd.estimate(GRAPH, table(), method=method, censoring_weights=on) for on in (False, True)
    )
    assert weighted.value == pytest.approx(plain.value)


def test_a_file_keeps_its_censored_rows_and_refuses_words(write):
    data = censored()
    data.loc[0, "x"] = np.nan
    path = write("data.csv", data.to_csv(index=False, na_rep="NA"))
    for missing, same in (("drop", data[1:]), ("zero", data.fillna({"x": 0}))):
        fit = cd.estimate(GRAPH, path, censoring_weights=True, missing=missing)
        assert fit.value == pytest.approx(cd.estimate(GRAPH, same, censoring_weights=True).value)
    with pytest.raises(cd.CausalDagError, match="not a number"):
        cd.estimate(GRAPH, write("bad.csv", data[1:].to_csv(na_rep="12x")), censoring_weights=True)


@pytest.mark.parametrize("has_units", [False, True])
def test_regression_is_weighted_least_squares(has_units):
    data = table(is_binary=False).assign(geo=np.arange(400) % 8)
    known = smf.wls("y ~ t + x + z" + " + C(geo)" * has_units, data, weights=data.w).fit(cov_type="HC3")
    unit = "geo" if has_units else None
    fit = cd.estimate(GRAPH, data, method="regression", row_weights="w", unit=unit, errors="hc3")
    assert (fit.value, fit.std_error) == pytest.approx((known.params.t, known.bse.t))
    assert fit.to_statsmodels().params.t == pytest.approx(known.params.t)


@pytest.mark.parametrize("estimand", ["ate", "att"])
@pytest.mark.parametrize("is_censored", [False, True])
@pytest.mark.parametrize("method", OF_GROUPS)
def test_row_weights_are_repeated_rows(method, is_censored, estimand):
    data = censored() if is_censored else table()
    data.loc[:5, "w"] = 0
    if method == "auto":  # Repeated rows would pass for evidence of curves, which 0/1 controls cannot have.
        data = data.assign(x=1.0 * (data.x > 0.3), z=1.0 * (data.z > 0))
    options = {"method": method, "estimand": estimand, "censoring_weights": is_censored, "trim": 0}
    fit = cd.estimate(GRAPH, data, row_weights="w", **options)
    repeated = cd.estimate(
        GRAPH, data.loc[data.index.repeat(data.w)].sample(frac=1, random_state=0), **options
    )
    # The default's penalties go by the number of rows.
    assert fit.value == pytest.approx(repeated.value, abs=0.05 if method == "auto" else 1e-7)
    assert fit.naive == pytest.approx(repeated.naive)


@pytest.mark.parametrize("is_series", [False, True])
def test_the_default_averages_an_amount_over_the_weighted_rows(is_series):
    data = table(is_binary=False)
    data = data.assign(week=data.index) if is_series else data
    options = {"row_weights": "w", "time": "week" if is_series else None}
    fit = cd.estimate(GRAPH, data, **options)
    assert fit.value == pytest.approx(np.average(1 + data.x, weights=data.w), abs=0.12)
    assert fit.value > cd.estimate(GRAPH, data).value + 0.2
    assert cd.estimate(GRAPH, data.assign(w=data.w * 1000), **options).interval == pytest.approx(fit.interval)


@pytest.mark.reference
def test_weights_from_a_file(shared, run):
    folder = shared / "faults" / "sample_weights"
    data = pd.read_csv(folder / "data.csv")
    known = smf.wls("sales ~ spend + queries", data, weights=data.n_users).fit(cov_type="HC3")
    flags = ["--row-weights", "n_users", "--method", "regression", "--json"]
    fit = run("estimate", folder / "graph.yaml", folder / "data.csv", *flags).json
    assert (fit["value"], fit["std_error"]) == pytest.approx((known.params.spend, known.bse.spend))


@pytest.mark.parametrize(
    "options",
    [
        *({"method": method} for method in sorted(METHODS.keys() - {*OF_GROUPS, "regression"})),
        {"learner": "forest"},
        {"folds": 2},
        {"errors": "classical"},
        {"crosscheck": True},
    ],
)
def test_what_cannot_honour_row_weights_refuses_them(options):
    with pytest.raises(cd.CausalDagError, match="row_weights"):
        cd.estimate(GRAPH, table(), row_weights="w", **options)


def test_other_refusals():
    curved = cd.Graph(EDGES, treatment="t", outcome="y", nodes={"t": {"saturation": "hill"}})
    amounts = table(is_binary=False).abs()
    for command, graph in ((cd.diagnose, GRAPH), (cd.rehearse, GRAPH), (cd.estimate, curved)):
        with pytest.raises(cd.CausalDagError, match=r"(cannot honour |Unknown option ')row_weights"):
            command(graph, amounts, row_weights="w")
    with pytest.raises(cd.CausalDagError, match="cannot honour censoring_weights"):
        cd.estimate(GRAPH, amounts.assign(y=censored().y), censoring_weights=True)
    with pytest.raises(cd.CausalDagError, match="must be above 0"):
        cd.estimate(GRAPH, table(), row_weights="x")
    with pytest.raises(cd.CausalDagError, match="no column 'weight'"):
        cd.estimate(GRAPH, table(), row_weights="weight")
