"""Matched pairs and other small blocks."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import causal_dag as cd
from causal_dag.estimators.fitting import fit_batch
from causal_dag.tables.dataset import Dataset

PLAIN = cd.Graph(["block -> ad, sales", "ad -> sales"], treatment="ad", outcome="sales")
WITH_AGE = cd.Graph(["block, age -> ad, sales", "ad -> sales"], treatment="ad", outcome="sales")


def draw(blocks, size, replications=1, *, by_age=0.0):
    """One row of each block is treated. The effect is 1 + by_age x age, and 1 on average."""
    rng = np.random.default_rng(blocks)
    age, noise = rng.normal(size=(2, replications, blocks, size))
    keenness = by_age * age + rng.gumbel(size=age.shape)
    ad = 1.0 * (keenness == keenness.max(axis=2, keepdims=True))
    sales = 5 * rng.normal(size=(replications, blocks, 1)) + ad + by_age * age * (1 + ad) + noise
    columns = {"block": np.indices(age.shape)[1] * 1.0, "age": age, "ad": ad, "sales": sales}
    return {name: values.reshape(replications, -1) for name, values in columns.items()}


def table(columns):
    data = pd.DataFrame({name: values[0] for name, values in columns.items()})
    return data.assign(block=[f"b{code:03.0f}" for code in data.block])


def paired_interval(data, level=0.95):
    wide = data.pivot(index="block", columns="ad", values="sales").dropna()
    return tuple(stats.ttest_rel(wide[1], wide[0]).confidence_interval(level))


@pytest.mark.parametrize("pairs", [5, 30, 400])
@pytest.mark.parametrize("estimand", ["ate", "att"])
def test_pairs_get_the_paired_t_interval(pairs, estimand):
    data = table(draw(pairs, 2)).sample(frac=1, random_state=1)
    fit = cd.estimate(PLAIN, data, estimand=estimand, level=0.9)
    assert fit.interval == pytest.approx(paired_interval(data, 0.9))
    assert f"{pairs} blocks of block" in str(fit)


@pytest.mark.parametrize("pairs", [5, 30, 150])
def test_regression_on_pairs_gets_the_paired_t_interval(pairs):
    data = table(draw(pairs, 2))
    fit = cd.estimate(PLAIN, data, method="regression")
    assert fit.interval == pytest.approx(paired_interval(data))
    assert fit.to_statsmodels().bse["ad"] == pytest.approx(fit.std_error)
    assert cd.estimate(PLAIN, data, method="regression", errors="hc3").std_error > 1.4 * fit.std_error


def test_exact_matches_need_no_rows_for_a_bias_correction():
    data = table(draw(30, 2))
    options = {"method": "mahalanobis_matching", "estimand": "att", "exact": "block", "replacement": False}
    assert cd.estimate(PLAIN, data, **options).interval == pytest.approx(paired_interval(data))
    with pytest.raises(cd.DataError, match="would fit its 30 matched rows exactly"):
        cd.estimate(WITH_AGE, data, **options)


@pytest.mark.parametrize("pairs", [30, 400])
def test_a_pair_that_lost_a_row_is_left_out(pairs):
    data = table(draw(pairs, 2)).drop([0, 2, 4, 7, 9])
    fit = cd.estimate(PLAIN, data)
    assert fit.interval == pytest.approx(paired_interval(data))
    assert fit.estimand == "overlap_ate"
    assert (fit.weights.weight > 0).sum() == 2 * (pairs - 5)


@pytest.mark.parametrize(("blocks", "size"), [(30, 2), (60, 3)])
def test_a_confounder_within_blocks_is_adjusted_for(blocks, size):
    columns = draw(blocks, size, 200, by_age=1.0)
    first = cd.estimate(WITH_AGE, table(columns))
    fits = fit_batch(first.plan, Dataset(columns, levels=first.dataset.levels))
    assert fits.value[0] == pytest.approx(first.value)
    assert 0.91 < np.mean((fits.low < 1) & (fits.high > 1)) < 0.99


@pytest.mark.reference
def test_thirty_randomised_pairs(shared):
    folder = shared / "faults" / "matched_pairs"
    fit = cd.estimate(folder / "graph.yaml", folder / "data.csv")
    assert fit.interval == pytest.approx((0.577, 1.690), abs=1e-3)
