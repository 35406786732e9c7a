import numpy as np
import pandas as pd
import pytest

from causal_dag.errors import DataError

pytestmark = pytest.mark.reference
MESSY = {"numbers": ["spend", "sales"], "controls": ["queries", "campaign"]}


@pytest.mark.parametrize("time", ["week", None])
def test_one_table_saved_many_ways(read, shared, time):
    truth = pd.read_csv(shared / "messy/clean.csv", parse_dates=["week"])
    paths = sorted(shared.glob("messy/same_*"))
    assert paths
    for path in paths:
        data = read(path, time=time, **MESSY)
        for node in ("spend", "sales", "queries"):
            assert data.columns[node][0].tolist() == truth[node].tolist(), path
        assert data.levels["campaign"] == tuple(sorted(set(truth.campaign))), path
        assert (data.dates == truth.week.to_numpy()).all(), path


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("empty_spend_cell", "'spend' is empty in row 19"),
        ("error_cell", "'sales' has '#DIV/0!' .* row 32"),
        ("misspelt_column", "Did you mean 'querys'"),
        ("repeated_weeks", "repeated dates"),
    ],
)
def test_refusals(read, shared, name, cause):
    with pytest.raises(DataError, match=cause):
        read(shared / f"messy/refuse_{name}.csv", time="week", **MESSY)


def test_published_tables_agree_with_pandas(read, shared):
    for path in [*shared.glob("mmm/*.csv"), *shared.glob("audiences/*.csv*")]:
        truth = pd.read_csv(path).select_dtypes("number").dropna(axis=1)
        data = read(path, numbers=list(truth), time="none")
        assert data.notes == (), path
        for node in truth:
            assert np.allclose(data.columns[node][0], truth[node], rtol=1e-12, atol=0), (path, node)


@pytest.mark.parametrize(
    ("name", "outcome", "unit", "time"),
    [
        ("mmm/robyn_dt_simulated_weekly", "revenue", None, "DATE"),
        ("mmm/pymc_mmm_roas_data", "y", None, "date"),
        ("mmm/pymc_mmm_example", "y", None, "date_week"),
        ("mmm/meridian_geo_full_funnel_data", "conversions", "geo", "time"),
        ("audiences/prop99", "packs", "state", "year"),
        ("audiences/lalonde", "re78", None, None),
    ],
)
def test_published_time_columns_are_detected(read, shared, name, outcome, unit, time):
    assert read(shared / f"{name}.csv", numbers=[outcome], unit=unit).time_column == time


def test_robyn_events(read, shared):
    data = read(shared / "mmm/robyn_dt_simulated_weekly.csv", numbers=["revenue"], controls=["events"])
    assert data.levels["events"] == ("event1", "event2", "na")
