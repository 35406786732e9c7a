"""True effects against values worked out by hand."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import digamma

import causal_dag as cd


def truth(equations, selected=(), **options):
    return cd.Model(equations, treatment="x", outcome="y", selected=selected).true_effect(**options)


def test_linear_models_are_exact(root):
    assert cd.load_model(root / "simulations/paid_search_simple.yaml").true_effect() == 0.3
    chain = {"x": "gamma(2)", "m": "poisson(3 * x)", "y": "0.5 * x + 2 * m + normal()"}
    assert (truth(chain), truth(chain, effect="direct")) == (6.5, 0.5)
    assert truth(chain, treatment="y", outcome="x") == 0
    assert truth({"x": "normal()", "m": "0.3 * x + normal()", "y": "75 + m - 0.3 * x"}) == 0
    assert truth({"x": "normal()", "y": "1e7 + 0.3 * x + normal()"}) == 0.3


def test_a_window_holds_the_treatment_against_feedback():
    loop = {"x": "0.4 * y[t-1] + normal()", "y": "0.5 * y[t-1] + x + ar1(0.6)"}
    assert [truth(loop, horizon=h) for h in (0, 1, 2)] == [1, 1.5, 1.75]
    # With only x[t-1] set, x[t] is free to respond.
    assert truth(loop, treatment="x[t-1]") == 0.9
    assert truth({"x": "normal()", "y": "2 * adstock(x, 0.5, 3)"}) == 3.75


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ("normal(3, 1)", "x**2 + normal()", 6),
        ("normal()", "poisson(exp(0.5 * x))", 0.5 * np.exp(0.125)),
        ("normal()", "x + normal() > 0", stats.norm(0, np.sqrt(2)).pdf(0)),
        ("uniform(5, 6)", "log(gamma(x)) / 2", 0.5 * (digamma(6) - digamma(5))),
        ("where(bernoulli(0.5), 0, uniform(0, 1))", "hill(x, 1)", 0.75),
        ("poisson(4)", "binomial(x, 0.5) + x**2", 8.5),
        ("poisson(4)", "x > 4", stats.poisson(4).pmf(4)),
        ("normal(3, 1)", lambda x, rng: x**2 + rng.normal(), 6),
        ("normal()", lambda x, rng: x + rng.normal() > 0, stats.norm(0, np.sqrt(2)).pdf(0)),
    ],
)
def test_average_marginal_effects(x, y, expected):
    assert truth({"x": x, "y": y}) == pytest.approx(expected, rel=0.005)


def test_binary_treatments_and_selection():
    model = {"z": "uniform()", "x": "bernoulli(z)", "y": "6 * z * x + normal()", "kept": "z > 0.8"}
    assert truth(model) == pytest.approx(3, rel=0.002)
    assert truth(model, estimand="att") == pytest.approx(4, rel=0.002)
    assert truth(model, selected="kept") == pytest.approx(3, rel=0.002)
    assert truth(model, selected="kept", population="selected") == pytest.approx(5.4, rel=0.002)
    with pytest.raises(cd.OptionError, match="0/1 treatment"):
        truth({"x": "normal()", "y": "x"}, estimand="att")


def test_an_infinite_slope_is_refused():
    with pytest.raises(cd.ModelError, match="infinite"):
        truth({"x": "max(normal(), 0)", "y": "sqrt(x)"})


def test_an_effect_that_drifts_is_averaged_over_the_periods():
    assert truth({"x": "normal()", "y": "t * x"}, n=11) == 5


def test_a_jump_does_not_blunt_the_curve_near_zero():
    exact = 0.1 + 10 * stats.gamma.pdf(2000, 2, scale=1000)
    assert truth({"x": "gamma(2, 1000)", "y": "100 * log(x) + 10 * (x > 2000)"}) == pytest.approx(exact, 0.01)
    assert truth({"x": "lognormal()", "y": "x > 0.3"}) == pytest.approx(stats.lognorm.pdf(0.3, 1), 0.01)


def test_a_jump_where_spend_rests_has_no_slope():
    with pytest.raises(cd.CausalDagError, match="infinite"):
        truth({"x": "max(normal(), 0)", "y": "5 * (x > 0) + 2 * x"})
    assert truth({"x": "max(normal(), 0)", "y": "where(x > 0, 2 * x, 0)"}) == pytest.approx(2)
