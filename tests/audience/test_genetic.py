"""Matching with weights that evolve for balance."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import causal_dag as cd
from causal_dag.estimators.matching import genetic as genetic_matching

GRAPH = cd.Graph(["a, b, c, d, kind -> ad, sales", "ad -> sales"], treatment="ad", outcome="sales")


def audience(rows=300):
    """The groups have like means, and differ in the spread of a and in how b and c go together."""
    rng = np.random.default_rng(2)
    data = pd.DataFrame(rng.normal(size=(rows, 4)).round(1), columns=list("abcd"))
    data["kind"], shape = rng.choice(list("xyz"), rows), np.abs(data.a) + 0.6 * data.b * data.c
    data["ad"] = (rng.random(rows) < expit(shape - 1.7)).astype(int)
    return data.assign(sales=shape + data.ad + rng.normal(0, 0.1, rows))


def fit(data, **options):
    return cd.estimate(GRAPH, data, **{"method": "genetic_matching", "estimand": "att", **options})


@pytest.mark.reference
@pytest.mark.parametrize("seed", range(3))
def test_lalonde_is_as_balanced_as_by_genmatch(shared, seed):
    runs = json.loads((shared / "audiences/reference.json").read_text())["lalonde"]["genmatch"]["runs"]
    graph = cd.Graph(["age, educ, race, married, nodegree, re74, re75 -> treat, re78", "treat -> re78"])
    options = {"method": "genetic_matching", "estimand": "att", "seed": seed}
    found = cd.estimate(graph, shared / "audiences/lalonde.csv", "treat", "re78", **options)
    gaps = found.balance.smd_after.drop("race[white]").abs()
    assert gaps.max() <= min(run["max_abs_smd"] for run in runs)
    assert gaps.mean() <= min(run["mean_abs_smd"] for run in runs)


def test_spreads_and_products_are_balanced_too():
    data = audience(700)
    evolved, plain = fit(data), fit(data, method="mahalanobis_matching")
    assert abs(evolved.value - 1) < 0.8 * abs(plain.value - 1)


@pytest.mark.parametrize("pairs", [10**6, 3_000])
def test_matches_ignore_the_outcome_and_the_order_of_rows(monkeypatch, pairs):
    monkeypatch.setattr(genetic_matching, "_MOST_PAIRS", pairs)  # The second is searched in a sample.
    data = pd.concat([audience(200), audience(200)[:40]], ignore_index=True)
    shuffled = data.sample(frac=1, random_state=0).assign(sales=np.arange(len(data)))
    first, second = (fit(each, estimand="ate").weights.weight.values for each in (data, shuffled))
    assert second == pytest.approx(first[shuffled.index])


def test_the_seed_steers_the_search():
    first, second = (fit(audience(), seed=seed).to_dict()["covariate_weights"] for seed in (0, 1))
    assert list(first) == ["a", "b", "c", "d", "kind", "(propensity)", "(curved propensity)"]
    assert sum(first.values()) == pytest.approx(1)
    assert first != second


def test_the_shared_options_hold():
    data = audience()
    pairs = fit(data, exact="kind", matches=3).pairs
    assert (data.kind.values[pairs.row] == data.kind.values[pairs.match]).all()
    assert pairs.groupby("row").size().min() >= 3
    assert fit(data, replacement=False).pairs.groupby("match").share.sum().max() == pytest.approx(1)


@pytest.mark.parametrize("method", ["genetic_matching", "forest_matching"])
@pytest.mark.parametrize("controls", [[], ["kind"], ["kind", "a"]])
def test_where_exact_matches_exist_they_are_taken(method, controls):
    data = audience().assign(a=lambda frame: (frame.a > 0) * 1)
    found = fit(data, method=method, adjust=controls, allow_biased=True)
    cells = [data[name] for name in controls] or np.zeros(len(data))
    gaps = data.sales - data.sales.where(data.ad == 0).groupby(cells).transform("mean")
    assert found.value == pytest.approx(gaps[data.ad == 1].mean())
