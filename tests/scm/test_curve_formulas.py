"""Each curve against its textbook formula and SciPy's distributions."""

from dataclasses import fields

import numpy as np
import pytest
from scipy import signal, special, stats

from causal_dag.graph.details import CURVE_PARAMETERS
from causal_dag.scm.curves.adstock import GeometricAdstock
from causal_dag.scm.curves.priors import Kumaraswamy, LogNormal
from causal_dag.scm.curves.saturation import Hill, Logistic

pytestmark = pytest.mark.filterwarnings("error")
SPEND = np.array([3.0, 0.0, 12.0, 40.0, 0.0, 0.0, 7.5, 90.0])
SATURATING = [Hill(20.0, 0.6), Hill(20.0), Hill(20.0, 3.0), Logistic(20.0)]
FAMILIES = [GeometricAdstock, Hill, Logistic]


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


@pytest.mark.parametrize("family", FAMILIES)
def test_draws_broadcast_over_units_and_periods(family):
    assert list(family.priors) == [field.name for field in fields(family)]
    scores = np.random.default_rng(0).normal(size=(len(family.priors), 5, 1, 1))
    spend = np.array([SPEND, SPEND[::-1]]) / 20
    together = response(family.from_scores(*scores), spend)
    assert together.shape == (5, 2, len(SPEND))
    for draw, unit in np.ndindex(5, 2):
        alone = family.from_scores(*scores[:, draw, 0, 0])
        assert together[draw, unit] == pytest.approx(response(alone, spend[unit]))


@pytest.mark.parametrize(
    ("prior", "reference"),
    [
        (Kumaraswamy(1, 2), stats.beta(1, 2)),
        (Kumaraswamy(3, 1), stats.beta(3, 1)),
        (LogNormal(0.2, 0.5), stats.lognorm(0.5, scale=np.exp(0.2))),
    ],
)
def test_priors_agree_with_scipy(prior, reference):
    scores = np.linspace(-4, 4, 21)
    assert prior.at_score(scores) == pytest.approx(reference.ppf(stats.norm.cdf(scores)))


def test_the_priors_have_the_stated_ranges():
    ends = np.array([-1.96, 1.96])
    hill = Hill.from_scores(ends, ends)
    assert GeometricAdstock.from_scores(ends).decay == pytest.approx([0.014, 0.88], abs=0.005)
    assert hill.half == pytest.approx([0.28, 4.4], rel=0.02)
    assert hill.slope == pytest.approx([0.57, 4.1], rel=0.02)


def test_a_graph_can_declare_just_these_curves():
    assert {
        name: tuple(curve.priors) for name, curve in {"hill": Hill, "logistic": Logistic}.items()
    } == CURVE_PARAMETERS
