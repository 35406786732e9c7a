"""Each curve against its textbook formula, numerical derivatives and SciPy's distributions."""

from dataclasses import fields, replace

import numpy as np
import pytest
from scipy import signal, special, stats

from causal_dag.graph.details import CURVE_PARAMETERS
from causal_dag.scm.curves.adstock import GeometricAdstock
from causal_dag.scm.curves.priors import Beta, LogNormal
from causal_dag.scm.curves.saturation import SATURATIONS, Hill, Logistic

pytestmark = pytest.mark.filterwarnings("error")
SPEND = np.array([3.0, 0.0, 12.0, 40.0, 0.0, 0.0, 7.5, 90.0])
SATURATING = [Hill(20.0, 0.6), Hill(20.0), Hill(20.0, 3.0), Logistic(20.0)]
FAMILIES = [GeometricAdstock, Hill, Logistic]


def central_difference(function, at, step=1e-6):
    return (function(at + step) - function(at - step)) / (2 * step)


def response(curve, spend):
    return curve(spend, 3) if isinstance(curve, GeometricAdstock) else curve(spend)


def test_the_formulas():
    assert Hill(20.0, 2.5)(SPEND) == pytest.approx(SPEND**2.5 / (SPEND**2.5 + 20**2.5))
    assert Logistic(20.0)(SPEND) == pytest.approx(2 * special.expit(np.log(3) * SPEND / 20) - 1)
    for max_lag in (0, 3, 20):
        weights = 0.6 ** np.arange(max_lag + 1)
        carried = signal.lfilter(weights, 1, SPEND)
        assert GeometricAdstock(0.6)(SPEND, max_lag) == pytest.approx(carried)
        assert GeometricAdstock(0.6)(SPEND, max_lag, normalize=True) == pytest.approx(carried / weights.sum())


@pytest.mark.parametrize("curve", SATURATING, ids=repr)
def test_saturation_at_the_edges(curve):
    edges = np.array([-5.0, -0.0, 0.0, 1e-320, 20.0, 1e300, np.nan])
    assert curve(edges) == pytest.approx([0, 0, 0, 0, 0.5, 1, np.nan], nan_ok=True)
    assert curve(20.0) == pytest.approx(0.5)
    assert curve.derivative(-5.0) == 0
    assert curve.semi_elasticity(0.0) == 0


def test_the_derivative_at_zero_is_the_limit_from_above():
    assert Hill(20.0, np.array([0.5, 1.0, 2.0])).derivative(0.0).tolist() == [np.inf, 0.05, 0.0]
    assert Logistic(20.0).derivative(0.0) == pytest.approx(Logistic(20.0)(1e-6) / 1e-6)


@pytest.mark.parametrize("curve", SATURATING, ids=repr)
def test_the_derivatives_of_saturation(curve):
    spend = SPEND[SPEND > 0]
    assert curve.derivative(spend) == pytest.approx(central_difference(curve, spend), rel=1e-5)
    assert curve.semi_elasticity(spend) == pytest.approx(spend * curve.derivative(spend))
    for name in curve.parameters:
        numerical = central_difference(
            lambda v, n=name: replace(curve, **{n: v})(SPEND), getattr(curve, name)
        )
        assert curve.gradient(SPEND)[name] == pytest.approx(numerical, rel=1e-5)


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("decay", [0.0, 0.6, 1.0])
def test_the_derivative_of_adstock(decay, normalize):
    numerical = central_difference(lambda v: GeometricAdstock(v)(SPEND, 4, normalize=normalize), decay)
    exact = GeometricAdstock(decay).gradient(SPEND, 4, normalize=normalize)["decay"]
    assert exact == pytest.approx(numerical, abs=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_draws_broadcast_over_units_and_periods(family):
    quantiles = np.random.default_rng(0).random((5, 1, 1, len(family.parameters)))
    spend = np.array([SPEND, SPEND[::-1]])
    together = response(family.from_quantiles(quantiles, 20.0), spend)
    assert together.shape == (5, 2, len(SPEND))
    for draw, unit in np.ndindex(5, 2):
        alone = family.from_quantiles(quantiles[draw, 0, 0], 20.0)
        assert together[draw, unit] == pytest.approx(response(alone, spend[unit]))


@pytest.mark.parametrize(
    ("prior", "reference"),
    [
        (Beta(1, 2), stats.beta(1, 2)),
        (Beta(3, 1.5), stats.beta(3, 1.5)),
        (LogNormal(0.2, 0.5), stats.lognorm(0.5, scale=np.exp(0.2))),
    ],
)
def test_priors_agree_with_scipy(prior, reference):
    probabilities = np.linspace(0, 1, 21)
    values = np.array([-1.0, 0.0, 0.01, 0.4, 0.99, 1.0, 3.0])
    assert prior.quantile(probabilities) == pytest.approx(reference.ppf(probabilities))
    assert prior.log_density(values) == pytest.approx(reference.logpdf(values))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_prior_fills_the_bounds(family):
    assert list(family.parameters) == [field.name for field in fields(family)]
    for parameter in family.parameters.values():
        assert parameter.quantile(np.array([0.0, 1.0]), 20.0).tolist() == [parameter.low, parameter.high]
    with pytest.raises(ValueError, match="last axis"):
        family.from_quantiles(np.full((4, 3), 0.5))


@pytest.mark.parametrize("family", SATURATIONS.values())
def test_the_prior_does_not_depend_on_the_units(family):
    quantiles = np.random.default_rng(0).random((50, 1, len(family.parameters)))
    in_dollars = family.from_quantiles(quantiles, 20.0)
    in_cents = family.from_quantiles(quantiles, 2000.0)
    assert in_cents(100 * SPEND) == pytest.approx(in_dollars(SPEND))
    assert in_cents.log_prior(2000.0) + np.log(100) == pytest.approx(in_dollars.log_prior(20.0))


def test_the_priors_have_the_stated_ranges():
    ends = np.array([[0.025], [0.975]])
    hill = Hill.from_quantiles(ends.repeat(2, axis=1))
    assert GeometricAdstock.from_quantiles(ends).decay == pytest.approx([0.01, 0.84], abs=0.005)
    assert hill.half == pytest.approx([0.14, 7.1], rel=0.02)
    assert hill.slope == pytest.approx([0.56, 4.0], rel=0.02)


def test_a_graph_can_declare_just_these_curves():
    assert {name: tuple(curve.parameters) for name, curve in SATURATIONS.items()} == CURVE_PARAMETERS
