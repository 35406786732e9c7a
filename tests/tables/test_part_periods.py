"""Daily figures are added up as platforms do it. Only the periods with all their days may stay."""

import numpy as np
import pandas as pd
import pytest

from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import NodeColumns, OpenTable


def daily(start, end, seed=0):
    days = pd.date_range(start, end)
    rng = np.random.default_rng(seed)
    spend = rng.normal(100, 15, len(days))
    return pd.DataFrame(
        {"day": days, "spend": spend, "sales": 500 + 2 * spend + rng.normal(0, 40, len(days))}
    )


def read(table, **options):
    nodes = {"spend": "spend", "sales": "sales"}
    opened = OpenTable(table, nodes, ReadOptions(**options), further=NodeColumns(outcome="sales"))
    return opened.dataset(numbers=nodes)


def added_up(days, keys):
    sums = {"spend": ("spend", "sum"), "sales": ("sales", "sum")}
    grouped = days.groupby(keys, sort=False).agg(**sums, first=("day", "min"), last=("day", "max"))
    return grouped.reset_index(drop=True), grouped.index


def assert_whole_weeks(data, weeks):
    whole = weeks[(weeks["last"] - weeks["first"]).dt.days == 6]
    assert data.columns["sales"][0].tolist() == whole.sales.tolist()
    assert data.period.tolist() == ((whole["first"] - whole["first"].min()).dt.days / 7).round().tolist()
    assert any(str(note).startswith("Left out") for note in data.notes) == (len(whole) < len(weeks))


def from_one(day, pattern):
    """Google Analytics and Excel count the week of 1 January as the first."""
    number = day.dt.strftime(pattern).astype(int)
    new_year = pd.to_datetime(day.dt.strftime("%Y-01-01")).dt.strftime(pattern)
    return 100 * day.dt.year + number + (new_year == "00")


NUMBERINGS = {
    "from Sunday": lambda day: from_one(day, "%U"),
    "from Monday": lambda day: from_one(day, "%W"),
    "week 00 from Sunday": lambda day: day.dt.strftime("%Y-%U"),
    "week 00 from Monday": lambda day: day.dt.strftime("%Y-W%W"),
    "ISO": lambda day: day.dt.strftime("%G%V").astype(int),
}


@pytest.mark.parametrize(
    "span", [("2021-01-01", "2023-12-31"), ("2019-01-01", "2021-12-30"), ("2021-01-01", "2022-12-29")]
)
@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_numbered_weeks(numbering, span):
    days = daily(*span)
    weeks, numbers = added_up(days, NUMBERINGS[numbering](days.day).rename("week"))
    assert_whole_weeks(read(weeks[["spend", "sales"]].assign(week=numbers)), weeks)


@pytest.mark.parametrize("span", [("2021-01-01", "2023-12-31"), ("2022-03-05", "2024-06-30")])
def test_weeks_that_are_counted_from_1_january(span):
    days = daily(*span)
    weeks, numbers = added_up(days, 100 * days.day.dt.year + (days.day.dt.day_of_year + 6) // 7)
    assert_whole_weeks(read(weeks[["spend", "sales"]].assign(week=numbers)), weeks)


def test_years_and_weeks_in_two_columns():
    days = daily("2021-01-01", "2022-12-31")
    weeks, keys = added_up(days, [days.day.dt.year.rename("year"), days.day.dt.strftime("%W").rename("week")])
    assert_whole_weeks(read(weeks[["spend", "sales"]].join(keys.to_frame(index=False))), weeks)


LABELS = {
    "a range": lambda weeks: {"week": weeks["first"].astype(str) + " - " + weeks["last"].astype(str)},
    "two columns": lambda weeks: {"Reporting starts": weeks["first"], "Reporting ends": weeks["last"]},
    "Excel's numbers": lambda weeks: {
        header: (weeks[day] - pd.Timestamp("1899-12-30")).dt.days
        for header, day in (("From", "first"), ("To", "last"))
    },
    "first days": lambda weeks: {"date": weeks["first"]},
    "last days": lambda weeks: {"week_ending": weeks["last"]},
}


@pytest.mark.parametrize("cut", ["%Y", "%Y%m", ""])
@pytest.mark.parametrize("labels", LABELS)
def test_dated_weeks(labels, cut):
    days = daily("2021-03-04", "2022-09-20")
    weeks, _ = added_up(days, days.day.dt.strftime(f"%G%V {cut}"))
    assert_whole_weeks(read(weeks[["spend", "sales"]].assign(**LABELS[labels](weeks))[::-1]), weeks)


def test_a_week_that_is_labelled_like_a_whole_one_shows_in_its_amounts():
    days = daily("2021-03-04", "2022-09-20")
    weeks, mondays = added_up(days, days.day.dt.to_period("W"))
    table = weeks[["spend", "sales"]].assign(week=mondays.start_time)
    assert_whole_weeks(read(table), weeks)
    assert_whole_weeks(read(weeks[["spend", "sales"]].assign(**{"Nth week": range(len(weeks))})), weeks)
    assert_whole_weeks(read(table.assign(week=mondays.astype(str))), weeks)
    assert_whole_weeks(read(table.assign(week=mondays)), weeks)
    assert read(table.assign(end_date=mondays.end_time.normalize())).rows == len(table)


def test_a_fortnight_in_progress():
    days = daily("2021-03-04", "2022-09-20")
    table, _ = added_up(days, days.index // 14)
    assert read(table[["spend", "sales"]].assign(date=table["first"])).rows == len(days) // 14


def test_a_month_in_progress():
    days = daily("2020-01-01", "2022-09-12")
    months, names = added_up(days, days.day.dt.strftime("%b %Y"))
    assert read(months[["spend", "sales"]].assign(month=names)).rows == len(months) - 1


def test_whole_weeks_are_kept_whatever_happens_in_them():
    weeks = pd.date_range("2022-01-03", periods=52, freq="7D")
    for seed in range(150):
        rng = np.random.default_rng(seed)
        spend = 100 * np.exp(0.2 * rng.standard_t(3, 52))
        spend[-1] *= (1, 0.3, 0)[seed % 3]  # The budget may run out.
        sales = 1000 + 2 * spend + 30 * rng.standard_t(3, 52)
        assert read(pd.DataFrame({"week": weeks, "spend": spend, "sales": sales})).rows == 52
