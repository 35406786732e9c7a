"""The optimiser against brute force."""

from itertools import product

import numpy as np
import pytest

from causal_dag.media.planning.optimiser import Curve, Groups, best_spend

SPEND = np.arange(41.0)


def random_curves(rng):
    """Concave, S-shaped and harmful ones."""
    half, slope, size = rng.uniform([5, 0.5, -10], [35, 6, 60], (3, 3)).T
    return [
        Curve(SPEND, top * SPEND**s / (SPEND**s + h**s)) for h, s, top in zip(half, slope, size, strict=True)
    ]


@pytest.mark.parametrize("seed", range(25))
def test_it_finds_the_best_of_all_splits(seed):
    rng = np.random.default_rng(seed)
    curves = random_curves(rng)
    groups = Groups(np.array([0, 0, 1]), np.array([15.0, 3.0]), np.array([50.0, 40.0]))
    splits = np.array(list(product(range(41), repeat=3)))
    pair = splits[:, :2].sum(axis=1)
    splits = splits[(pair >= 15) & (pair <= 50) & (splits[:, 2] >= 3)]
    values = sum(curve.value[column] for curve, column in zip(curves, splits.T, strict=True))
    totals = splits.sum(axis=1)

    def value_of(spend):
        assert 15 - 1e-6 <= spend[:2].sum() <= 50 + 1e-6 and spend[2] >= 3 - 1e-6
        return sum(curve(at) for curve, at in zip(curves, spend, strict=True))

    for total in (18, 30, 55, 90):
        found = best_spend(curves, groups, total)
        assert found.sum() == pytest.approx(total)
        assert value_of(found) == pytest.approx(values[totals == total].max(), abs=1e-3)
    free = best_spend(curves, groups, price=0.8)
    assert value_of(free) - 0.8 * free.sum() == pytest.approx((values - 0.8 * totals).max(), abs=1e-3)
