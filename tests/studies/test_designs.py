"""Studies of clustered trials and of tables with missing values."""

import pytest
from scipy import stats

import causal_dag as cd

QUESTION = {"treatment": "x", "outcome": "y"}
INCOMPLETE = {"z": "normal()", "x": "bernoulli(0.5)", "y": "x + 2 * z + normal()"}


def incomplete(lost, node="y"):
    return cd.Model({**INCOMPLETE, "lost": lost}, nodes={node: {"missing_if": "lost"}}, **QUESTION)


def test_a_trial_of_classes_needs_clustered_errors(tmp_path):
    model = cd.Model(
        {
            "x": "assign(cluster=class)",
            "y": "0.3 * x + per(school, normal()) + per(class, normal()) + normal()",
        },
        clusters={"school": 2, "class": [5, 10, 15]},
        **QUESTION,
    )
    estimators = {
        "pupils": {"method": "regression", "adjust": [], "unit": "none"},
        "classes": {"method": "regression", "adjust": [], "unit": "class"},
        "default": {},
    }
    study = cd.run_study(model, 600, 400, estimators=estimators, out=tmp_path)
    assert study.summary.bias.abs().max() < 0.05
    assert study.summary.coverage[0] < 0.65 and study.summary.coverage[1:].between(0.92, 0.98).all()
    assert str(cd.load_study(tmp_path)) == str(study)


def test_a_hidden_cause_of_the_cluster_is_absorbed_only_where_the_treatment_varies_within_it():
    def found(x):
        equations = {"c": "per(s, normal())", "x": x, "y": "x + c + normal()"}
        return cd.identify(cd.Model(equations, clusters={"s": 10}, latent="c", **QUESTION)).recommended

    assert found("c + normal()") == {"s"}
    assert found("per(s, c + normal())") is None
    assert found("per(s, normal())") == set()


def test_a_table_of_a_cluster_trial_gives_the_test_of_cluster_means():
    model = cd.Model(
        {"x": "assign(cluster=s)", "y": "x + per(s, normal()) + normal()"}, clusters={"s": 8}, **QUESTION
    )
    data = model.sample(160, seed=1)
    means = data.groupby("s")[["x", "y"]].mean()
    test = stats.ttest_ind(means.y[means.x == 1], means.y[means.x == 0])
    for graph in (model, cd.Graph("x, s -> y", unit="s", **QUESTION)):
        fit = cd.estimate(graph, data, method="regression")
        assert fit.value / fit.std_error == pytest.approx(test.statistic)
        assert fit.interval == pytest.approx(tuple(test.confidence_interval()))
        assert "Clusters" in str(fit)


@pytest.mark.parametrize(
    ("lost", "node", "mechanism", "controls"),
    [
        ("bernoulli(0.3)", "y", "MCAR", set()),
        ("bernoulli(logistic(2 * x + 2 * z - 1))", "y", "MAR", {"z"}),
        ("bernoulli(logistic(2 * y))", "y", "MNAR", None),
        ("bernoulli(logistic(2 * y))", "z", "MAR", set()),  # The outcome's rows are kept by doing without z.
        ("bernoulli(0.1 + 0.5 * x)", "x", "MNAR", set()),
    ],
)
def test_the_graph_tells_the_mechanisms_apart_and_its_verdict_holds(lost, node, mechanism, controls):
    model = incomplete(lost, node)
    found = cd.identify(model, prefer="smallest")
    assert (found.missingness, found.recommended) == ({node: mechanism}, controls)
    fits = {"plain": {"method": "regression", "adjust": []}, "z": {"method": "regression", "adjust": "z"}}
    summary = cd.run_study(model, 1000, 40, estimators=fits).summary
    assert (summary.truth == 1).all()
    assert summary.valid.tolist() == (summary.bias.abs() < 4 * summary.bias_mcse).tolist()


def test_a_confounder_with_missing_values_is_used_unless_the_outcome_decides_them():
    def found(cause):
        edges = ["z -> x, y", "x -> y", f"{cause} -> lost"]
        return cd.identify(cd.Graph(edges, nodes={"z": {"missing_if": "lost"}}, **QUESTION))

    assert found("z").recommended == {"z"}
    assert not found("y").identified and "affects whether z is missing" in found("y").reasons[0]


def test_a_study_drops_the_rows_that_estimate_drops(tmp_path):
    model = incomplete("bernoulli(logistic(z))")
    estimators = {
        "method": "regression",
        "table": lambda data: cd.estimate(model, data, method="regression", missing="drop"),
    }
    draws = cd.run_study(model, 100, 3, estimators=estimators, out=tmp_path).draws
    assert draws.value[:3].tolist() == pytest.approx(draws.value[3:].tolist())
    assert cd.load_study(tmp_path).draws.equals(draws)


def test_the_default_adjusts_for_traits_of_few_unequal_clusters_without_fitting_each():
    equations = {
        "w": "per(s, normal())",
        "v": "per(s, normal())",
        "x": "assign(cluster=s)",
        "y": "0.5 * x + w + v + per(s, normal(0, 0.5)) + normal()",
    }
    model = cd.Model(equations, clusters={"s": [5, 10, 45]}, **QUESTION)
    summary = cd.run_study(model, 600, 200, estimators=["regression", "auto"]).summary
    assert not summary.failures.any() and summary.coverage.between(0.92, 0.99).all()
    assert summary.rmse[1] < 1.15 * summary.rmse[0]


def test_only_what_complete_cases_can_show_is_tested():
    model = incomplete("bernoulli(logistic(2 * x + 2 * z - 1))")
    assert [{each.x, each.y} for each in cd.implications(model).independencies()] == [{"x", "z"}]
    diagnosis = cd.diagnose(model, model.sample(2000, seed=1), missing="drop", method="regression", fakes=20)
    assert "failed" not in diagnosis.report().headline


@pytest.mark.parametrize(
    ("x", "shock", "settings", "n"),
    [
        ("per_unit(bernoulli(0.5))", "per_unit(normal())", {"unit": "s", "units": 30}, 10),
        ("per(s, normal())", "per(s, normal())", {"clusters": {"s": 10}}, 300),
    ],
)
def test_the_default_compares_whole_units_over_time_and_by_dose(x, shock, settings, n):
    model = cd.Model({"x": x, "y": f"x + {shock} + normal()"}, **settings, **QUESTION)
    (row,) = cd.run_study(model, n, 400, estimators=["auto"]).summary.itertuples()
    assert not row.failures and abs(row.bias) < 0.05 and 0.92 < row.coverage < 0.98
