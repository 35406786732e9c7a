"""Natural, controlled and local effects, against values worked out by hand."""

import pytest
from scipy.special import expit

import causal_dag as cd

INTERACTING = {"x": "bernoulli(p)", "m": "2 + x + normal()", "y": "x + 0.5 * m + x * m + normal()"}


def model(equations, parameters=None, **settings):
    return cd.Model(equations, parameters, treatment="x", outcome="y", **settings)


def near(value):
    return pytest.approx(value, rel=0.005)


@pytest.mark.parametrize("p", [0.1, 0.5])
def test_the_direct_effects_are_the_textbooks_whatever_share_is_treated(p, caplog):
    truth = model(INTERACTING, {"p": p}).true_effect
    assert truth(effect="natural_direct") == near(3)
    assert truth(effect="natural_indirect") == 1.5
    assert truth(effect="total_natural_direct") == near(4)
    assert truth(effect="pure_natural_indirect") == 0.5
    assert truth(effect="controlled_direct", at={"m": 0}) == 1
    assert truth(effect="direct", at={"m": 2}) == 3
    assert not caplog.text
    assert truth(effect="direct") == truth(effect="natural_direct")
    assert "pure natural direct effect" in caplog.text


def test_a_binary_mediator_and_outcome_follow_the_mediation_formula():
    truth = model(
        {
            "x": "bernoulli(0.3)",
            "m": "bernoulli(0.2 + 0.5 * x)",
            "y": "bernoulli(logistic(x + m + x * m - 1))",
        }
    ).true_effect

    def mean(x, share):
        return share * expit(2 * x) + (1 - share) * expit(x - 1)

    assert truth(effect="natural_direct") == near(mean(1, 0.2) - mean(0, 0.2))
    assert truth(effect="natural_indirect") == near(mean(1, 0.7) - mean(1, 0.2))


def test_named_mediators_leave_the_other_paths_direct():
    truth = model({"x": "normal()", "l": "2 * x", "m": "x + 3 * l", "y": "x + 5 * l + 10 * m"}).true_effect
    assert truth(effect="natural_direct") == 1
    assert truth(effect="natural_direct", mediator="m") == 11
    assert truth(effect="natural_indirect", mediator="m") == 70
    assert truth(effect="natural_indirect", mediator="l") == 70
    assert truth(effect="controlled_direct", at={"l": 4}) == 11


@pytest.mark.parametrize(
    "equations",
    [
        {"x": "normal(1, 1)", "m": "x**2 + normal()", "y": "x * m"},
        {"x": "poisson(2)", "m": "x > 1", "y": "(x > 2) * (1 + 3 * m) + m"},
        {"x": "bernoulli(0.5)", "m": "x[t-1] + normal()", "y": "x * m + m[t-1] + x + 0.5 * y[t-1]"},
    ],
)
def test_direct_and_indirect_add_up_to_the_total(equations):
    truth = model(equations).true_effect
    assert truth(effect="natural_direct") + truth(effect="natural_indirect") == near(truth())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effect": "controlled_direct"}, "needs the values"),
        ({"effect": "natural_direct", "at": {"m": 0}}, "only a controlled"),
        ({"mediator": "m"}, "takes no mediator"),
        ({"effect": "natural_direct", "mediator": "y"}, "is no mediator"),
        ({"effect": "controlled_direct", "at": {"m": "high"}}, "needs a number"),
        ({"estimand": "late"}, "needs an instrument"),
    ],
)
def test_a_question_that_is_not_whole_is_refused(options, message):
    with pytest.raises(cd.OptionError, match=message):
        model(INTERACTING, {"p": 0.5}).true_effect(**options)


def test_the_local_effect_is_the_compliers_and_leaves_out_defiers():
    equations = {
        "u": "uniform()",
        "z": "bernoulli(0.5)",
        "x": "where(u < 0.5, z, where(u < 0.6, 1 - z, 1))",
        "y": "x * where(u < 0.5, 1, 4) + u",
    }
    assert model(equations, latent="u").true_effect(estimand="late") == 1


def test_with_amounts_the_local_effect_weighs_rows_by_how_far_they_are_moved():
    equations = {
        "w": "normal()",
        "u": "bernoulli(0.5)",
        "z": "w + normal()",
        "x": "(1 + 2 * u) * z + u + normal()",
        "y": "(1 + 4 * u) * x + 3 * w + normal()",
    }
    assert model(equations, latent="u").true_effect(estimand="late") == near((1 * 1 + 3 * 5) / 4)
