import numpy as np
import pandas as pd
import pytest

import causal_dag as cd


def drifting_walks(rng):
    return (0.3 + rng.normal(size=(4, 104))).cumsum(1)


def one_shared_season(rng):
    return rng.normal(size=(4, 60)) + 2 * np.sin(2 * np.pi * np.arange(60) / 52 + rng.uniform(0, 1, (4, 1)))


def linked_pairs(values):
    table = pd.DataFrame(dict(zip("abcd", values, strict=True)))
    found = cd.discover(table.assign(week=np.arange(len(table))), bootstrap=0)
    pairs = {frozenset((edge.source, edge.target)) for edge in found.edges if edge.source in table}
    return {pair for pair in pairs if len(pair) == 2}


@pytest.mark.parametrize("make", [drifting_walks, one_shared_season])
def test_the_default_seldom_links_unrelated_series(make):
    false = sum(len(linked_pairs(make(np.random.default_rng(seed)))) for seed in range(20))
    assert false / (20 * 6) <= 0.06


def test_a_real_link_between_walks_is_still_found():
    for seed in range(5):
        values = drifting_walks(np.random.default_rng(seed))
        values[1] += values[0]
        assert frozenset("ab") in linked_pairs(values)
