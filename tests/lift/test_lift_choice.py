"""Picking the units of a test, and a test that goes dark."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causal_dag as cd

COLUMNS = {"unit": "geo", "time": "week", "outcome": "sales"}


def geos(noise, seed=0, weeks=60):
    rng = np.random.default_rng(seed)
    sales = 100 + 5 * rng.normal(size=weeks) + np.c_[noise] * rng.normal(size=(len(noise), weeks))
    geo, week = np.indices(sales.shape)
    return pd.DataFrame({"geo": [f"g{k}" for k in geo.ravel()], "week": week.ravel(), "sales": sales.ravel()})


TABLE = geos([4, 4, 0.5, 4, 4, 0.5, 4, 2.5])


def test_the_choice_is_the_truly_quietest_pair_and_has_its_own_plan():
    choice = cd.lift(TABLE, choose=2, duration=6, **COLUMNS)
    pairs = combinations(sorted(set(TABLE.geo)), 2)
    plans = {pair: cd.lift(TABLE, treated=pair, duration=6, **COLUMNS).detectable_percent for pair in pairs}
    assert choice.treated == ("g2", "g5") and 1 < choice.detectable_percent / plans["g2", "g5"] < 1.1
    assert choice.detectable_percent < np.median(list(plans.values()))


def test_units_may_be_required_left_out_or_kept_as_donors():
    assert "g0" in cd.lift(TABLE, choose=2, treated="g0", **COLUMNS).treated
    assert cd.lift(TABLE, choose=2, exclude="g2", **COLUMNS).treated == ("g5", "g7")
    kept = cd.lift(TABLE, choose=2, donors=["g0", "g1", "g5"], **COLUMNS).to_dict()
    assert (kept["treated"], kept["donors"]) == (["g2", "g7"], ["g0", "g1", "g5"])


def test_a_unit_that_stands_still_is_not_taken_for_a_quiet_one():
    closed = TABLE.assign(sales=TABLE.sales.where(TABLE.geo != "g2", 100.0))
    assert "g2" not in cd.lift(closed, choose=2, **COLUMNS).treated


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"choose": 8}, "at most 7 units"),
        ({"choose": 1, "treated": "g0,g1"}, "fewer than the 2 units"),
        ({"choose": 2, "start": 50}, "has not run"),
        ({"choose": 2, "duration": 58}, "too short"),
        ({"choose": 2, "end": 5}, "needs 12 periods"),
    ],
)
def test_an_impossible_choice_is_refused(options, message):
    with pytest.raises(cd.CausalDagError, match=message):
        cd.lift(TABLE, **options, **COLUMNS)


def test_the_detectable_lift_is_found_four_times_in_five():
    """With persistent noise and a year of history, the margin of the real test is far from its plan's."""
    found = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        noise = lfilter([1], [1, -0.7], rng.normal(size=(24, 110)))[:, 50:]
        table = geos(np.zeros(24), seed)
        table["sales"] += noise.ravel()
        choice = cd.lift(table[table.week < 52], choose=3, duration=8, **COLUMNS)
        low, high = cd.lift(table, treated=choice.treated, start=52, **COLUMNS).interval
        found += [low + choice.detectable_lift > 0, high - choice.detectable_lift < 0]
    assert 0.78 <= np.mean(found) <= 0.92


def test_an_earlier_test_in_the_history_is_named():
    table = geos(np.ones(12))
    assert "most steadily from 0 to 59" in cd.lift(table, choose=2, **COLUMNS).notes[0]
    table["was_on"] = (table.geo.isin(["g3", "g4"]) & table.week.between(30, 37)).astype(int)
    table["sales"] += 6 * table.was_on
    note = cd.lift(table, choose=2, **COLUMNS).notes[0]
    assert "earlier test: g3 and g4" in note and "30 to 37" in note
    with pytest.raises(cd.OptionError, match=r"marks an earlier campaign.* end=29"):
        cd.lift(table, choose=2, treated="was_on", **COLUMNS)


def test_a_test_that_goes_dark_has_a_positive_return():
    dark = TABLE.assign(sales=TABLE.sales - 20 * (TABLE.geo == "g2") * (TABLE.week >= 52))
    found = cd.lift(dark, treated="g2", start=52, cost="-$0.08k", **COLUMNS)
    assert found.roas_interval[0] < 2 < found.roas_interval[1] and found.roas == pytest.approx(2, rel=0.1)
    graph = cd.Graph(
        "tv -> sales", channels="tv", outcome="sales", experiments=[{"channel": "tv", "from": found}]
    )
    assert (graph.experiments[0].spend_change, graph.experiments[0].lift) == (-80, found.total)
