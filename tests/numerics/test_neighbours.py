"""The neighbour searches against brute force on a full matrix of distances."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from causal_dag.numerics.neighbours.cells import kinds_of
from causal_dag.numerics.neighbours.greedy import greedy
from causal_dag.numerics.neighbours.search import Caliper, Rules, nearest
from causal_dag.numerics.neighbours.spaces import Labels, Line, Points, Sets, least_entries, whitened


def puzzle(seed):
    """A space with many ties, its distances with infinity where the rules bar a pair, and the rules."""
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([12, 60, 500]))
    grid = rng.choice([2, 5, 40, 10**6])
    columns = rng.integers(0, grid, (rng.integers(1, 5), rows)) / grid * 3
    if seed % 3 == 0:
        space, distances = Line(columns[0]), cdist(columns[:1].T, columns[:1].T)
    elif seed % 3 == 1:
        space, distances = Points(columns), cdist(columns.T, columns.T)
    else:
        members, labels = rng.random((rng.choice([3, 40]), rows)) < 0.3, rng.integers(0, 3, rows)
        space = Points(columns, [Sets(members, 2.0), Labels(labels, 0.7)])
        jaccard = 2 * cdist(members.T, members.T, "jaccard") + 0.7 * (labels[:, None] != labels)
        distances = np.sqrt(cdist(columns.T, columns.T, "sqeuclidean") + jaccard)
    line = space if seed % 3 == 0 and rng.random() < 0.8 else Line(rng.integers(0, 30, rows) / 10)
    strata = forbidden = caliper = None
    if rng.random() < 0.4:
        strata = rng.integers(0, rng.choice([2, 25]), rows)
        distances[strata[:, None] != strata] = np.inf
    if rng.random() < 0.3:
        forbidden = rng.integers(0, rows, (rng.choice([5, 3 * rows]), 2))
        distances[forbidden[:, 0], forbidden[:, 1]] = distances[forbidden[:, 1], forbidden[:, 0]] = np.inf
    if rng.random() < 0.4:
        caliper = Caliper(line, rng.choice([0.01, 0.3]))
        distances[np.abs(line.score[:, None] - line.score) > caliper.width + 1e-12] = np.inf
    asks = rng.random(rows) < rng.choice([0.25, 0.6])
    return (
        space,
        distances.round(11),
        asks,
        line,
        int(rng.choice([1, 2, 3, 15])),
        (strata, forbidden, caliper),
    )


def weight_matrix(found):
    row, match, share, _ = found.pairs()
    weights = np.zeros((found.rows, found.rows))
    np.add.at(weights, (row, match), share)
    return weights


def normalised(chosen):
    return chosen / np.maximum(chosen.sum(axis=1, keepdims=True), 1e-300)


@pytest.mark.parametrize("seed", range(90))
def test_nearest_keeps_exactly_the_ties(seed):
    space, distances, asks, _, count, rules = puzzle(seed)
    distances[~asks] = distances[:, asks] = np.inf
    limit = np.sort(distances, axis=1)[:, min(count, len(asks)) - 1, None]
    expected = normalised(np.isfinite(distances) & (distances <= limit + 2e-11))
    found = nearest(space, asks, ~asks, count, Rules(*rules))
    values = np.random.default_rng(0).normal(size=len(asks))
    assert np.allclose(weight_matrix(found), expected)
    assert np.allclose(found.mean(values), expected @ values)
    assert np.allclose(found.usage(values, 2), values @ expected**2)
    assert found.pair_count == np.count_nonzero(expected)


@pytest.mark.parametrize("seed", range(90, 135))
def test_ranks_give_a_tie_to_the_lowest_row(seed):
    space, distances, asks, _, count, rules = puzzle(seed)
    distances[~asks] = distances[:, asks] = np.inf
    place = np.argsort(np.argsort(distances, axis=1, kind="stable"), axis=1)
    found = nearest(space, asks, ~asks, count, Rules(*rules, ranks=np.arange(len(asks))))
    assert np.allclose(weight_matrix(found), normalised(np.isfinite(distances) & (place < count)))


@pytest.mark.parametrize("seed", range(135, 225))
def test_greedy_with_ranks_is_the_plain_loop(seed):
    space, distances, asks, line, count, rules = puzzle(seed)
    distances[:, asks], chosen = np.inf, np.zeros(distances.shape)
    for row in np.tile([row for row in np.argsort(-line.score, kind="stable") if asks[row]], count):
        if np.isfinite(distances[row, match := distances[row].argmin()]):
            chosen[row, match], distances[:, match] = 1, np.inf
    found = greedy(space, asks, ~asks, line, count, Rules(*rules, ranks=np.arange(len(asks))))
    assert np.allclose(weight_matrix(found), normalised(chosen))


@pytest.mark.parametrize("seed", range(225, 285))
def test_greedy_shares_no_more_than_there_is(seed):
    space, distances, asks, line, _, rules = puzzle(seed)
    found = greedy(space, asks, ~asks, line, 1, Rules(*rules))
    weights, used = weight_matrix(found), found.usage(found.matched)
    assert used.max() <= 1 + 1e-8
    assert np.isfinite(distances[weights > 0]).all()
    farthest = np.where(found.matched < 1, 1e9, np.where(weights > 0, distances, 0).max(axis=1))
    passed_over = distances[asks][:, ~asks & (used < 1 - 1e-7)] < farthest[asks, None] - 1e-9
    assert not passed_over.any()


@pytest.mark.parametrize("width", [3, 9])
def test_a_large_pool_far_from_the_origin_loses_no_tie(width):
    rng = np.random.default_rng(width)
    columns = rng.integers(0, 30 if width == 3 else 3, (width, 9000)) * 0.1 + 50
    asks = np.arange(9000) < 150
    distances = cdist(columns.T[asks], columns.T[~asks])
    found = nearest(Points(columns), asks, ~asks, 3)
    expected = distances <= np.sort(distances, axis=1)[:, 2:3] + 1e-9
    assert np.array_equal(found.counts[asks], expected.sum(axis=1))
    assert np.allclose(found.mean(np.arange(9000.0))[asks], normalised(expected) @ np.arange(150, 9000))


def test_heavy_ties_are_held_as_a_few_links():
    rng = np.random.default_rng(0)
    columns, asks = rng.integers(0, 2, (3, 100_000)) * 1.0, rng.random(100_000) < 0.5
    found = nearest(Points(whitened(columns)), asks, ~asks)
    assert len(found.query) == 8
    assert found.pair_count > 3e8


def test_whitening_gives_mahalanobis_distances_despite_redundant_columns():
    columns = np.random.default_rng(1).normal(size=(3, 40)) * [[1], [1e6], [1e-4]]
    padded = np.vstack([columns, columns[0] - columns[2], np.full(40, 0.1)])
    expected = cdist(columns.T, columns.T, "mahalanobis", VI=np.linalg.inv(np.cov(columns)))
    assert np.allclose(cdist(whitened(padded).T, whitened(padded).T), expected, atol=1e-6)


def test_kinds_tell_small_values_apart_beside_a_vast_one():
    columns = np.array([[1.0, 2, 1, 1e30, 2, 1], [5, 5, 5, 5, 5, 6]])
    codes = kinds_of(columns, 6).codes
    assert ((codes == codes[:, None]) == (columns[:, None] == columns[..., None]).all(axis=0)).all()


def test_least_entries_leave_out_those_tied_with_the_floor():
    listed, floor = least_entries(np.array([[3.0, 1, 3, 3], [4, 2, 3, 1]]), 2, padding=9)
    assert listed.T.tolist() == [[1, 9], [1, 3]]
    assert floor.tolist() == [3, 3]
