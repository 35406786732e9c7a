"""The level of the intervals of weighting and matching, and their indifference to rounding error."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import causal_dag as cd

GRAPH = cd.Graph(["a -> ad, sales", "b -> ad, sales", "ad -> sales"], treatment="ad", outcome="sales")


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 300))
    ad = rng.binomial(1, expit(0.5 * a - 0.7))
    return pd.DataFrame({"a": a, "b": b, "ad": ad, "sales": ad + a + b**2 + rng.normal(size=300)})


@pytest.mark.parametrize("method", ["auto", "standardization", "ipw", "aipw", "mahalanobis_matching"])
def test_the_level_moves_the_interval_and_nothing_else(data, method):
    usual = cd.estimate(GRAPH, data, method=method)
    narrow = cd.estimate(GRAPH, data, method=method, level=0.8)
    assert (narrow.value, narrow.std_error) == (usual.value, usual.std_error)
    ratio = stats.norm.ppf(0.9) / stats.norm.ppf(0.975)
    assert np.ptp(narrow.interval) / np.ptp(usual.interval) == pytest.approx(ratio, rel=0.02)


def test_paired_and_naive_intervals_are_student_s_at_any_level(data):
    options = {"estimand": "att", "replacement": False, "errors": "classical", "level": 0.8}
    fit = cd.estimate(GRAPH, data, method="propensity_matching", bias_correction=False, **options)
    sales = data.sales.to_numpy()
    paired = stats.ttest_rel(sales[fit.pairs.row], sales[fit.pairs.match])
    plain = stats.ttest_ind(sales[data.ad == 1], sales[data.ad == 0])
    assert fit.interval == pytest.approx(tuple(paired.confidence_interval(0.8)))
    assert fit.naive_interval == pytest.approx(tuple(plain.confidence_interval(0.8)))


@pytest.mark.parametrize(
    "options",
    [
        {"method": "genetic_matching"},
        {"method": "forest_matching"},
        {"method": "aipw", "learner": "boosting", "folds": 2},
    ],
)
def test_the_last_bit_of_the_data_decides_nothing(data, options):
    """Another processor's exp and log would leave such differences in a simulated table."""
    other = data.copy()
    other.loc[::3, ["a", "b", "sales"]] *= 1 + 2.0**-52
    first = cd.estimate(GRAPH, data, estimand="att", **options)
    second = cd.estimate(GRAPH, other, estimand="att", **options)
    assert second.value == pytest.approx(first.value, abs=1e-9)
