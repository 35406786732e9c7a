"""Standardization, IPW and AIPW against reference values and statsmodels."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

import causal_dag as cd
from causal_dag.estimators.fitting import fit_batch
from causal_dag.tables.dataset import Dataset

GRAPH = cd.Graph(["x, z -> t, y", "t -> y"], treatment="t", outcome="y")
METHODS = ("standardization", "ipw", "aipw", "auto")
SQUARES = "age^2,smokeintensity^2,smokeyrs^2,wt71^2"


def table(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, rows))
    t = rng.binomial(1, expit(0.7 * x - 0.3))
    return pd.DataFrame({"x": x, "z": z, "t": t, "y": x + z + t * (1 + x) + rng.normal(size=rows)})


@pytest.mark.reference
@pytest.mark.parametrize(
    ("entry", "key", "flags"),
    [
        ("ipw_ate", "estimate", "ipw"),
        ("ipw_att", "estimate", "ipw --estimand att"),
        ("aipw_ate", "estimate", "aipw --errors hc1"),
        ("standardisation_per_arm", "estimate", "standardization"),
        ("standardisation_per_arm", "att", "standardization --estimand att"),
        ("standardisation_book", "estimate", "standardization --interactions smokeintensity"),
        ("ols", "estimate", "regression"),
    ],
)
def test_nhefs(shared, run, write, entry, key, flags):
    graph = write(
        "nhefs.yaml",
        "treatment: qsmk\noutcome: wt82_71\nedges:\n  - qsmk -> wt82_71\n"
        "  - sex, race, age, education, smokeintensity, smokeyrs, exercise, active, wt71 -> qsmk, wt82_71\n"
        "nodes: {education: {type: category}, exercise: {type: category}, active: {type: category}}\n",
    )
    folder = shared / "audiences"
    known = json.loads((folder / "reference.json").read_text())["nhefs"][entry]
    fit = run(
        "estimate", graph, folder / "nhefs.csv", "--json", "--terms", SQUARES, "--method", *flags.split()
    ).json
    assert fit["value"] == pytest.approx(known[key], rel=1e-6)
    assert fit["std_error"] == pytest.approx(known.get("se", known.get("se_hc3", fit["std_error"])), rel=1e-6)
    assert fit["interval"] == pytest.approx(known.get("ci95", fit["interval"]), rel=1e-6)


@pytest.mark.parametrize(("errors", "kind"), [(None, "HC0"), ("hc1", "HC1")])
def test_ipw_is_weighted_least_squares(errors, kind):
    data = table()
    chance = smf.logit("t ~ x + z", data).fit(disp=0).predict()
    known = smf.wls("y ~ t", data, weights=1 / np.where(data.t, chance, 1 - chance)).fit(cov_type=kind)
    fit = cd.estimate(GRAPH, data, method="ipw", errors=errors)
    assert (fit.value, fit.std_error) == pytest.approx((known.params["t"], known.bse["t"]))
    assert fit.weights.propensity.to_numpy() == pytest.approx(chance)


def test_aipw_among_the_treated():
    data = table()
    chance = smf.logit("t ~ x + z", data).fit(disp=0).predict()
    gaps = data.y - smf.ols("y ~ x + z", data[data.t == 0]).fit().predict(data)
    scores = np.where(data.t, 1, -chance / (1 - chance)) * gaps / data.t.mean()
    fit = cd.estimate(GRAPH, data, method="aipw", estimand="att", errors="hc1")
    assert fit.value == pytest.approx(scores.mean())
    assert fit.std_error == pytest.approx((scores - scores.mean() * data.t / data.t.mean()).sem())


@pytest.mark.parametrize("estimand", ["ate", "att"])
@pytest.mark.parametrize("wrong", ["treatment", "outcome"])
def test_aipw_has_the_jackknife_s_error_where_one_model_is_wrong(wrong, estimand):
    rng = np.random.default_rng(0)
    x, z, noise = rng.uniform(-2, 2, (3, 400))
    t = rng.random(400) < expit(2.5 * np.maximum(x, 0) - 2 if wrong == "treatment" else 0.9 * x)
    y = t + noise * (0.2 + x**2) if wrong == "treatment" else t + noise + 4 * np.abs(x - 0.5)
    columns = {"x": x, "z": z, "t": 1.0 * t, "y": y}
    options = {"method": "aipw", "estimand": estimand, "trim": 0}
    fit = cd.estimate(GRAPH, pd.DataFrame(columns), **options)
    others = np.nonzero(~np.eye(400, dtype=bool))[1].reshape(400, -1)
    refits = fit_batch(fit.plan, Dataset({name: values[others] for name, values in columns.items()}))
    jackknife = np.sqrt(399) * refits.value.std()
    textbook = cd.estimate(GRAPH, pd.DataFrame(columns), errors="hc1", **options)
    assert fit.std_error == pytest.approx(jackknife, rel=0.07)  # They agree to first order.
    assert abs(fit.std_error - jackknife) < abs(textbook.std_error - jackknife)
    assert fit.value == textbook.value


@pytest.mark.parametrize("interactions", [None, ["x"], []])
@pytest.mark.parametrize("family", [sm.families.Gaussian, sm.families.Binomial, sm.families.Poisson])
def test_standardization_is_a_glm_with_the_jackknife_s_error(family, interactions):
    data, rng = table(120), np.random.default_rng(1)
    index = 0.5 * data.x + 0.5 * data.t
    draws = {"Binomial": rng.binomial(1, expit(index)), "Poisson": rng.poisson(np.exp(index))}
    data["y"] = draws.get(family.__name__, data.y)

    def columns(t):
        varying = ["x", "z"] if interactions is None else interactions
        return np.column_stack([np.ones(120), data.x, data.z, t, *(t * data[name] for name in varying)])

    seen, off, on = columns(data.t), columns(np.zeros(120)), columns(np.ones(120))
    model = sm.GLM(data.y.to_numpy(), seen, family()).fit(tol=1e-12)
    others = model.params - model.get_influence(observed=False).d_params
    effects = model.model.family.link.inverse(others @ on.T) - model.model.family.link.inverse(others @ off.T)
    left_out = (effects.sum(axis=1) - effects.diagonal()) / 119
    fit = cd.estimate(GRAPH, data, method="standardization", interactions=interactions)
    assert fit.value == pytest.approx((model.predict(on) - model.predict(off)).mean())
    assert fit.std_error == pytest.approx(np.sqrt(119 * left_out.var()), rel=0.05)


def test_whole_numbers_that_add_keep_a_line():
    data = table(2000).assign(y=lambda d: (3 * (d.y - d.y.min())).round())
    fit = cd.estimate(GRAPH, data, method="standardization")
    assert fit.value == cd.estimate(GRAPH, data, method="standardization", family="linear").value


def test_terms_are_columns():
    data = table().assign(z=lambda d: np.where(d.z > 0.5, "a", np.where(d.z > -0.5, "b", "c")))
    fit = cd.estimate(GRAPH, data, method="regression", terms=["x**3", "z * x"])
    assert fit.value == pytest.approx(smf.ols("y ~ t + x * z + I(x**3)", data).fit().params["t"])


@pytest.mark.parametrize("method", METHODS[:3])
def test_copies_of_a_user_add_no_certainty(method):
    data = table(300).assign(user=range(300))
    once = cd.estimate(GRAPH, data.drop(columns="user"), method=method, errors="hc1")
    often = cd.estimate(GRAPH, pd.concat([data] * 4), method=method, unit="user")
    assert often.value == pytest.approx(once.value)
    assert often.std_error == pytest.approx(once.std_error, rel=0.04)


@pytest.mark.parametrize("method", METHODS)
def test_a_numbered_unit_among_the_controls_is_controlled_for(method):
    rng, shop = np.random.default_rng(2), np.arange(2000) % 40
    t = rng.binomial(1, 0.3 + 0.4 * (shop % 2))
    data = pd.DataFrame({"shop": shop, "t": t, "y": t + 5 * (shop % 2) + rng.normal(size=2000)})
    graph = cd.Graph(["shop -> t, y", "t -> y"], treatment="t", outcome="y")
    assert cd.estimate(graph, data, method=method, unit="shop").value == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("options", [{}, {"method": "aipw", "folds": 3}, {"learner": "boosting", "folds": 2}])
def test_row_order_changes_nothing(options):
    data = table(200).round(1)
    first, second = (cd.estimate(GRAPH, d, **options) for d in (data, data.sample(frac=1, random_state=1)))
    assert (first.value, *first.interval) == pytest.approx((second.value, *second.interval))


def test_a_learner_that_memorises_is_cross_fitted():
    from sklearn.tree import DecisionTreeRegressor

    data = table(1500)
    fit = cd.estimate(GRAPH, data, method="aipw", outcome_learner=DecisionTreeRegressor())
    assert abs(fit.value - 1) < 2.5 * fit.std_error
    assert fit.std_error > 1.1 * cd.estimate(GRAPH, data, method="aipw").std_error


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "aipw", "learner": "forest", "folds": 1}, "folds=2"),
        ({"method": "aipw", "terms": "w^2"}, "not a control"),
        ({"method": "aipw", "terms": "x"}, "neither a power nor a product"),
        ({"method": "standardization", "interactions": "y"}, "not a control"),
        ({"method": "standardization", "family": "logistic"}, "0s and 1s"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(cd.CausalDagError, match=words):
        cd.estimate(GRAPH, table(), **options)
