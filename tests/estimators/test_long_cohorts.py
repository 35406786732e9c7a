"""The g-methods on a table with a row for each person and visit."""

import pytest

import causal_dag as cd

COHORT = {
    "frailty": "per_unit(normal())",
    "low": "bernoulli(logistic(-frailty - 1.5 * art[t-1]))",
    "art": "bernoulli(logistic(-1 + 2 * low + art[t-1]))",
    "cd4": "2 * frailty + art + 0.5 * art[t-1] - low + normal()",
}
QUESTION = {"treatment": "art", "outcome": "cd4", "time": "visit"}
EDGES = ["art[t-1] -> low, art, cd4", "low -> art, cd4", "art -> cd4"]
# 1.5, and what last visit's treatment takes off the chance of `low`: 1/2 - E logistic(normal() - 1.5).
TRUTH = 1.7785
MODEL = cd.Model(COHORT, latent="frailty", unit="id", units=4000, burn_in=0, **QUESTION)


def with_frailty(*edges):
    return cd.Graph([*EDGES, "frailty -> low, cd4", *edges], latent="frailty", unit="id", **QUESTION)


@pytest.fixture(scope="module")
def visits():
    return MODEL.sample(3, seed=1)


@pytest.mark.parametrize("method", ["g_formula", "msm"])
@pytest.mark.parametrize(
    "graph",
    [
        MODEL,
        with_frailty("frailty[t-1] -> frailty"),
        with_frailty(),  # It does not say that frailty lasts.
        cd.Graph([*EDGES, "id -> low, cd4"], **QUESTION),
    ],
    ids=["model", "persistent", "undeclared", "unit by option"],
)
def test_three_visits_give_the_effect_despite_a_lasting_hidden_cause(graph, method, visits):
    fit = cd.estimate(graph, visits, method=method, unit="id")
    assert fit.std_error < 0.2
    assert fit.value == pytest.approx(TRUTH, abs=3 * fit.std_error)


def test_the_unit_is_one_variable_for_all_periods():
    graph = cd.Graph(["id -> x, y", "x[t-1] -> y"], unit="id")
    assert not graph.is_d_separated("x[t-2]", "x")
    assert graph.is_d_separated("x[t-2]", "x", given="id")


def test_the_default_names_the_g_formula(visits):
    assert "g_formula" in str(cd.identify(MODEL))
    with pytest.raises(cd.NotIdentifiedError, match="g_formula"):
        cd.estimate(MODEL, visits)


def test_too_few_visits_are_named_as_the_cause(visits):
    with pytest.raises(cd.DataError, match=r"need 3 periods in a row.*one row for each person"):
        cd.estimate(MODEL, visits[visits.visit < 2], method="g_formula")


def test_dropout_gets_a_note(visits):
    assert not any("break off" in note for note in cd.estimate(MODEL, visits, method="g_formula").notes)
    fit = cd.estimate(MODEL, visits.drop(index=[2, 5]), method="g_formula")
    assert any("break off early 2 times" in note for note in fit.notes)
