import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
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


def whole_weeks(folder):
    return pd.read_csv(folder / "data.csv").query("yearWeek not in (202101, 202153, 202201, 202353)")


def in_a_row(folder):
    return pd.read_csv(folder / "../fiscal_week_53/data.csv").drop(columns="week")


@pytest.mark.parametrize(
    ("name", "clean"),
    [
        ("nth_week/data.csv", lambda folder: pd.read_csv(folder / "data.csv").iloc[:, 1:]),
        ("partial_weeks/data.csv", whole_weeks),
        ("partial_weeks/meta.csv", lambda folder: pd.read_csv(folder / "meta.csv")[:-1]),
        ("fiscal_week_53/data.csv", in_a_row),
        ("fiscal_week_53/fy20.csv", in_a_row),
        ("space_separated/data.csv", in_a_row),
        ("clock_change/data.csv", in_a_row),
        ("closed_sundays/data.csv", lambda folder: pd.read_csv(folder / "data.csv")),
        ("trends_under_one/data.csv", lambda folder: pd.read_csv(folder / "data.csv").replace("<1", "0.5")),
        ("period_parquet/data.parquet", lambda folder: pd.read_parquet(folder / "data.parquet")),
        (
            "long_table/data.csv",
            lambda folder: (
                pd.read_csv(folder / "data.csv")
                .groupby(["week", "queries", "sales"], as_index=False)
                .spend.sum()
            ),
        ),
    ],
)
def test_exports_that_went_wrong(read, shared, name, clean):
    path = shared / "faults" / name
    truth = clean(path.parent)
    nodes = sorted({"spend", "sales", "queries", "x", "y"} & {*truth})
    graph = cd.load_graph(path.parent / "graph.yaml")
    data = cd.estimate(
        graph.replace(nodes={}) if "spend" in nodes else graph, path, method="regression"
    ).dataset
    for node in nodes:
        assert data.columns[node][0] == pytest.approx(truth[node].astype(float).to_numpy())
    assert data.period[-1] == len(truth) - (name != "partial_weeks/data.csv")


def test_an_open_document_sheet_with_a_blank_cell(read, shared):
    path = shared / "faults/blank_ods/data.ods"
    assert read(path).columns["x"][0].tolist() == pd.read_excel(path, engine="calamine").x.tolist()
