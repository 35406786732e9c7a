"""Totals, pivots and split times as ad platforms and spreadsheets write them, against the clean table."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.errors import DataError

TOTAL = cd.Graph(["queries -> spend, sales", "spend -> sales"], treatment="spend", outcome="sales")
SOCIAL = cd.Graph(["social, queries -> sales", "queries -> social"], treatment="social", outcome="sales")
WEEKS = pd.Series(pd.date_range("2024-06-03", periods=40, freq="7D"))
LAST_DAYS = WEEKS + pd.Timedelta(days=6)


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.uniform(100, 300, (40, 4)).round(2), columns=["search", "social", "tv", "queries"]
    )
    frame["spend"] = frame.search + frame.social + frame.tv
    frame["sales"] = (2 * frame.spend + frame.queries + rng.normal(0, 30, 40)).round(2)
    return frame.assign(week=WEEKS)


@pytest.fixture(scope="module")
def long(wide):
    frame = wide.drop(columns="spend").melt(["week", "queries", "sales"], None, "channel", "spend")
    return frame.sort_values("week", kind="stable", ignore_index=True)


def assert_read_as(graph, table, wide, **options):
    data = cd.estimate(graph, table, method="regression", **options).dataset
    assert data.period.tolist() == list(range(len(wide)))
    for node, values in data.columns.items():
        assert values[0] == pytest.approx(wide[node].to_numpy())


def totals(long, **labels):
    return long.groupby(["week", "queries", "sales"], as_index=False).spend.sum().assign(**labels)


def as_meta(table):
    """With the row above the table that sums the whole report."""
    table = table.rename(columns={"week": "Reporting starts"})
    table["Reporting ends"] = table["Reporting starts"] + pd.Timedelta(days=6)
    summary = {"Reporting starts": WEEKS.min(), "Reporting ends": LAST_DAYS.max(), "spend": table.spend.sum()}
    return pd.concat([pd.DataFrame([summary]), table], ignore_index=True)


def pivoted(long):
    return long.assign(week=long.week.where(long.channel == "search"))


SHAPES = {
    "totals with no label": lambda long: pd.concat([long, totals(long, channel="")]),
    "totals in German": lambda long: pd.concat([long, totals(long, channel="Alle")]),
    "totals by type": lambda long: pd.concat(
        [
            long,
            totals(long, channel="Total: Account"),
            long[long.channel == "tv"].assign(channel="Total: Video"),
        ]
    ),
    "totals in another column": lambda long: pd.concat(
        [long.assign(status="Enabled"), totals(long, channel=" --", status="Total: Account")]
    ),
    "totals over devices": lambda long: pd.concat(
        [
            long.assign(device=name, spend=long.spend * n)
            for name, n in [("pc", 0.3), ("tel", 0.7), ("All", 1)]
        ]
    ),
    "a large campaign called All": lambda long: pd.concat(
        [
            long.assign(campaign=name, spend=long.spend * n)
            for name, n in [("Brand", 0.2), ("All products", 0.8)]
        ]
    ),
    "spend with no label": lambda long: long.replace({"tv": ""}),
    "numbers in two spellings": lambda long: long.assign(
        sales=long.sales.astype(str).where(long.channel == "tv", long.sales.map("${:,.2f}".format))
    ),
    "a pivot table": pivoted,
    "Nth week": lambda long: long.drop(columns="week").assign(**{"Nth week": long.index // 3}),
    "t": lambda long: long.drop(columns="week").assign(t=long.index // 3),
    "Meta's summary": as_meta,
}


@pytest.mark.parametrize("graph", [TOTAL, SOCIAL], ids=["sum", "one channel"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_amount_counts_once(wide, long, write, graph, shape):
    assert_read_as(graph, write("long.csv", SHAPES[shape](long).to_csv(index=False)), wide)


def test_a_pivot_table_loses_no_rows_to_missing(wide, long):
    assert_read_as(TOTAL, pivoted(long), wide, missing="drop")


def test_metas_summary_above_a_series(wide):
    assert_read_as(TOTAL, as_meta(wide), wide)


def test_a_campaign_that_stops_early_makes_no_part_week(wide, long):
    table = as_meta(long)[1:].copy()
    table.loc[[31, 118, 119, 120], "Reporting ends"] -= pd.Timedelta(days=2)
    assert_read_as(TOTAL, table, wide[:-1])


def test_a_channel_stands_for_its_cost_and_not_its_budget(wide, long):
    table = long.rename(columns={"spend": "Cost"}).assign(
        **{"Cost / conv.": long.index, "Budget": long.index}
    )
    assert_read_as(SOCIAL, table, wide)


def test_a_melted_file_keeps_its_header(wide, write):
    melted = wide.melt("week", ["spend", "queries", "sales"], "metric", "amount")
    assert_read_as(TOTAL, write("melted.csv", melted.to_csv(index=False)), wide)
    with pytest.raises(DataError, match="'sales' is empty"):
        cd.estimate(TOTAL, melted.drop(index=100))


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda long: long.assign(sales=long.sales + (long.index == 7)), {}, "one value for nearly every"),
        (
            lambda long: long.assign(queries=long.queries + (long.index == 7)),
            {},
            "one value for nearly every",
        ),
        (lambda long: long.assign(sales=long.sales + (long.index == 7)), {"unit": "channel"}, "no separate"),
        (lambda long: long.assign(spend=long.queries / 3), {}, "their total, or an equal share"),
        (lambda long: long.assign(Currency=np.where(long.channel == "tv", "JPY", "USD")), {}, "JPY and USD"),
    ],
)
def test_what_cannot_be_added_up_is_refused(long, change, options, cause):
    with pytest.raises(DataError, match=cause):
        cd.estimate(TOTAL, change(long), **options)


def test_two_spellings_of_a_channel_are_refused(long):
    table = long.assign(channel=long.channel.mask((long.index > 60) & (long.channel == "social"), "_social"))
    with pytest.raises(DataError, match="'social' could be"):
        cd.estimate(SOCIAL, table)


def test_google_analytics_reports(wide, write):
    table = wide[["spend", "queries", "sales"]]
    header, *rows = table.rename("{:04}".format).to_csv(index_label="Nth week").splitlines(keepends=True)
    total = ",{},{},{},Grand total\n".format(*table.sum())
    report = "".join(["# All Users\n", header, total, *rows, "\n# Start date: 20240603\n"])
    other = "Nth week,New users\n" + "".join(f"{week:04},7\n" for week in range(9))
    assert_read_as(TOTAL, write("snapshot.csv", report + other), wide)
    with pytest.raises(DataError, match="'Nth week' has repeated"):
        cd.estimate(TOTAL, write("comparison.csv", "".join([header, *rows, "\n# Paid\n", header, *rows])))


def spelt(first, last=""):
    return {"Periods": WEEKS.dt.strftime(first) + (LAST_DAYS.dt.strftime(last) if last else "")}


MONTHS = pd.Series(pd.date_range("2020-04-01", periods=40, freq="MS"))
DAYS = pd.Series(pd.date_range("2023-12-10", periods=40))
HOURS = pd.Series(pd.date_range("2023-12-10", periods=40, freq="h"))
TIMES = {
    "Nielsen": spelt("1 w/e %m/%d/%y"),
    "WE": spelt("WE %m/%d/%y"),
    "tilde": spelt("%Y-%m-%d ~ ", "%Y-%m-%d"),
    "dash": spelt("%b %d, %Y–", "%b %d, %Y"),
    "hyphen": spelt("%b %d-", "%b %d, %Y"),
    "number and date": spelt("W%V (%Y-%m-%d)"),
    "JavaScript": spelt("%a %b %d %Y 00:00:00 GMT+0100 (Central European Standard Time)"),
    "of a year": {"Week": WEEKS.dt.strftime("Week %V of %G")},
    "an ISO week in its first day's year": {"Week": WEEKS.dt.strftime("%Y-%V")},
    "the same in two columns": {"Year": WEEKS.dt.year, "Week": WEEKS.dt.isocalendar().week},
    "periods": {"Period": [f"P{n + 1}" for n in range(40)]},
    "fiscal periods": {"Period": [f"FY{20 + n // 12} P{n % 12 + 1:02}" for n in range(40)]},
    "a year from April": {"FY": 2021 + MONTHS.index // 12, "Month": MONTHS.dt.strftime("%b")},
    "Power BI": {"Year": DAYS.dt.year, "Month": DAYS.dt.strftime("%B"), "Day": DAYS.dt.day},
    "hours": {"Day": HOURS.dt.date, "Hour of the day": HOURS.dt.hour},
    "clock": {"Date": HOURS.dt.date, "Time": HOURS.dt.strftime("%H:%M")},
}


@pytest.mark.parametrize("name", TIMES)
def test_times(wide, write, name):
    table = wide.drop(columns="week").assign(**TIMES[name])[::-1]
    assert_read_as(TOTAL, write("times.csv", table.to_csv(index=False)), wide)


def test_a_year_that_is_merged_down_its_weeks(wide, tmp_path):
    weeks = WEEKS.dt.isocalendar()
    wide.drop(columns="week").set_index([weeks.year, weeks.week]).to_excel(tmp_path / "weeks.xlsx")
    assert_read_as(TOTAL, tmp_path / "weeks.xlsx", wide)
