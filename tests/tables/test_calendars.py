"""Fiscal years, closed days and changing clocks make no false gaps, and one parser reads every time."""

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.tables.events import EventTable
from causal_dag.tables.logs import TimeColumn, open_log
from causal_dag.tables.options import ReadOptions


def series(times, header="date"):
    return pd.DataFrame({header: times, "x": np.arange(len(times), dtype=float)})


def assert_unbroken(data):
    assert data.period.tolist() == data.columns["x"][0].tolist() == list(range(data.rows))


@pytest.mark.parametrize("spelling", ["FY{} W{:02}", "FY20{}-W{}", "20{} Wk {}", "20{}{:02}", "W{1} FY{0}"])
@pytest.mark.parametrize("lengths", [{22: 52, 23: 53, 24: 20}, {19: 52, 20: 52, 21: 20}])
def test_fiscal_weeks(read, spelling, lengths):
    weeks = [spelling.format(year, week + 1) for year, length in lengths.items() for week in range(length)]
    assert_unbroken(read(series(weeks, "week")[::-1]))


def test_a_missing_iso_week_53_is_a_gap(read):
    assert read(series(["2020-W51", "2020-W52", "2021-W01", "2021-W02"])).period.tolist() == [0, 1, 3, 4]


DAYS = pd.date_range("2023-01-02", periods=100)
HOURS = pd.date_range("2023-01-02", periods=24 * 30, freq="h")


@pytest.mark.parametrize(
    "times",
    [
        DAYS[DAYS.day_of_week < 6],
        DAYS[DAYS.day_of_week < 5],
        DAYS[DAYS.day_of_week.isin([0, 2, 4])],
        DAYS[(DAYS.day_of_week < 6) | (DAYS == "2023-03-05")],
        HOURS[(HOURS.hour >= 9) & (HOURS.hour < 18) & (HOURS.day_of_week < 6)],
        HOURS[:120][HOURS[:120].hour >= 8],
    ],
)
def test_closed_times_are_no_gaps_but_a_missing_open_one_is(read, times):
    assert_unbroken(read(series(times)))
    data = read(series(times).drop(10))
    assert data.period.tolist() == data.columns["x"][0].tolist()
    assert "1 gap (1 period missing)" in str(data.notes[-1])


@pytest.mark.parametrize(
    ("start", "periods", "step", "zone"),
    [
        ("2023-10-27", 100, "h", "Europe/Berlin"),
        ("2024-03-09", 60, "h", "America/New_York"),
        ("2024-04-06", 200, "15min", "Australia/Sydney"),
        ("2023-03-01", 6500, "h", "Europe/London"),
    ],
)
def test_a_clock_with_no_zone_may_change(read, start, periods, step, zone):
    table = series(pd.date_range(start, periods=periods, freq=step, tz=zone).tz_localize(None))
    assert_unbroken(read(table))
    assert_unbroken(read(table[::-1]))
    panel = read(pd.concat([table.assign(geo=geo) for geo in "ab"]), unit="geo")
    assert panel.period.tolist() == panel.columns["x"][0].tolist()
    assert "daylight saving" in str(panel.notes[0])


def test_an_hour_that_no_clock_repeats_is_refused(read):
    with pytest.raises(cd.DataError, match="repeated dates: 2023-01-03T02"):
        read(series(HOURS[:50].insert(26, HOURS[26])))


@pytest.mark.parametrize("rows", [30, 1500])
@pytest.mark.parametrize(
    "spell",
    [
        *(
            lambda times, form=form: times.strftime(form)
            for form in (
                "%Y%m%d%H",
                "%Y%m%d%H%M",
                "%Y%m%d%H%M%S",
                "%FT%TZ",
                "%d.%m.%Y %H:%M",
                "%b %d, %Y %I:%M %p",
            )
        ),
        lambda times: times.tz_localize("UTC").tz_convert("Asia/Kolkata"),
        lambda times: (times - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
        *(lambda times, unit=unit: times.as_unit(unit).astype("int64") for unit in ("s", "ms", "us", "ns")),
    ],
)
def test_series_events_and_logs_agree_on_a_time(read, write, spell, rows):
    times = pd.date_range("2024-01-13", periods=rows, freq="h", unit="us")
    table = series(spell(times), "time")
    for given in (table, write("table.csv", table.to_csv(index=False))):
        assert (read(given).dates == times).all()
        events = EventTable(given, ["time"], ReadOptions())
        events.load([0], [])
        assert (events.stamps(0).times == times).all()
        with open_log(given, ["time"]) as log:
            batch = next(log.batches([0]))
            assert (TimeColumn(batch, 0, None, False).read(batch) == times.astype("int64")).all()
