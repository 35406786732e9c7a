"""Matching on leaf proximity."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import causal_dag as cd
from causal_dag.estimators.matching import forest as forest_matching
from causal_dag.estimators.matching.proximity import TREES, Proximity
from causal_dag.numerics.neighbours.cells import kinds_of
from causal_dag.numerics.neighbours.search import nearest

GRAPH = cd.Graph(["a, b, c, d -> ad, sales", "ad -> sales"], treatment="ad", outcome="sales")


def audience(rows=300):
    rng = np.random.default_rng(3)
    data = pd.DataFrame(rng.normal(size=(rows, 4)).round(1), columns=list("abcd"))
    shape = np.abs(data.a) + (data.b > 0)
    data["ad"] = (rng.random(rows) < expit(shape - 2)).astype(int)
    return data.assign(sales=2 * shape + data.ad + rng.normal(0, 0.5, rows))


def fit(data, **options):
    return cd.estimate(GRAPH, data, **{"method": "forest_matching", "estimand": "att", **options})


@pytest.mark.parametrize(("count", "leaves_in_a_tree"), [(1, 8), (3, 8), (2, 3_000)])
def test_the_search_agrees_with_a_matrix_of_all_pairs(count, leaves_in_a_tree):
    rng = np.random.default_rng(0)
    leaves = rng.integers(0, leaves_in_a_tree, (400, TREES)) + leaves_in_a_tree * np.arange(TREES)
    leaves[rng.random(leaves.shape) < 0.5] = -1
    score, asking = 1e-5 * rng.random(400), rng.random(400) < 0.7
    space = Proximity(kinds_of([score], 400), leaves.astype(np.int32), score)
    judged = (leaves[:, None] >= 0) & (leaves >= 0)
    distances = 1 - (judged & (leaves[:, None] == leaves)).sum(axis=2) / judged.sum(axis=2)
    distances = np.where(asking, np.inf, distances + np.abs(score[:, None] - score))
    expected = {(i, j) for i in np.flatnonzero(asking) for j in np.argsort(distances[i])[:count]}
    assert set(zip(*nearest(space, asking, ~asking, count).pairs()[:2], strict=True)) == expected


@pytest.mark.parametrize("options", [{}, {"fit_to": "treatment"}, {"estimand": "ate"}])
def test_a_known_effect_is_found_through_curved_confounding(options):
    found = fit(audience(1500), **options)
    assert found.naive > 1.9
    assert found.value == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("fit_to", ["outcome", "treatment"])
def test_the_order_of_rows_changes_nothing(fit_to):
    data = pd.concat([audience(), audience()[:60].assign(sales=0.3)])
    first, second = (fit(each, fit_to=fit_to) for each in (data, data.sample(frac=1, random_state=0)))
    assert (second.value, second.std_error) == pytest.approx((first.value, first.std_error))


def test_outcomes_of_the_treated_choose_no_match():
    data = audience()
    other = data.assign(sales=data.sales + 50 * data.c * data.ad)
    pd.testing.assert_frame_equal(fit(data).pairs, fit(other).pairs)


@pytest.mark.parametrize("copies", [1, 3])
def test_a_user_s_own_outcome_does_not_place_them(monkeypatch, copies):
    """The outcome is pure noise, so only a tree that had seen a user could put like outcomes together."""
    users = audience(400).assign(user=range(400), sales=np.random.default_rng(0).normal(size=400))
    data = pd.concat([users.assign(d=users.d + copy / 100) for copy in range(copies)])
    search, seen = forest_matching._distance, []

    def spy(problem):
        seen.extend([problem.arms[0], problem.groups.outcome[0], search(problem)])
        return seen[-1]

    monkeypatch.setattr(forest_matching, "_distance", spy)
    fit(data, unit="user")
    untreated, outcome, found = seen
    assert np.corrcoef(found.space.score[untreated], outcome[untreated])[0, 1] < 0.2


def test_a_rare_outcome_leaves_few_ties():
    data = audience(1000).assign(sales=lambda frame: (frame.index % 200 == 0) * 1)
    assert len(fit(data).pairs) < 1.2 * data.ad.sum()


def test_the_shared_options_hold():
    data = audience().assign(d=lambda frame: (frame.d > 0) * 1)
    pairs = fit(data, exact="d", replacement=False, caliper=0.5).pairs
    assert (data.d.values[pairs.row] == data.d.values[pairs.match]).all()
    assert pairs.groupby("match").share.sum().max() == pytest.approx(1)
