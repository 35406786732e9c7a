import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_dag.errors import DataError
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import open_table

WEEKS = pd.date_range("2020-11-02", periods=30, freq="7D")  # Through ISO week 53.


def series(times, header="when"):
    return f"{header};x\n" + "".join(f"{time};{n}\n" for n, time in reversed(list(enumerate(times))))


def assert_unbroken(data, spacing):
    assert data.period.tolist() == data.columns["x"][0].tolist() == list(range(data.rows))
    assert data.spacing == spacing


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d", "%Y%m%d"),
        *("%b %d, %Y", "%d-%b-%y", "%A, %d %B %Y", "%G-W%V", "%G%V", "%G-%V", "Week %V %G", "%Y年%m月%d日"),
        *("%Y-%m-%dT00:00:00.000Z", "%m/%d/%Y 12:00:00 AM", "%Y-%m-%d - %Y-%m-%d"),
    ],
)
def test_weekly_spellings(read, spelling):
    data = read(series(WEEKS.strftime(spelling)), time="when")
    assert_unbroken(data, "week")
    assert (data.dates == WEEKS.to_numpy()).all()


@pytest.mark.parametrize(
    ("times", "spacing"),
    [
        (pd.date_range("2023-01-31", periods=30, freq="ME").date, "month"),
        (pd.date_range("2023-01-01", periods=30, freq="MS").strftime("%d/%m/%Y"), "month"),
        *(
            (pd.date_range("2023-01-01", periods=30, freq="MS").strftime(spelling), "month")
            for spelling in ("%Y-%m", "%Y%m", "%b-%y", "%B %Y", "%m/%Y", "%YM%m")
        ),
        (["Dez. 2023", "janvier 2024", "Februar 2024", "März 2024"], "month"),
        (pd.period_range("2021Q3", periods=9, freq="Q"), "quarter"),
        (["Q4 2023", "Q1 2024", "Q2 2024"], "quarter"),
        (pd.date_range("2024-03-20", periods=30, tz="Europe/Berlin"), "day"),
        (pd.date_range("2024-03-20", periods=30, tz="Europe/Berlin").tz_convert("UTC"), "day"),
        (pd.date_range("2024-10-26", periods=50, freq="h", tz="Europe/Berlin"), "hour"),
        (pd.Timestamp("2024-01-01") + pd.to_timedelta(np.cumsum([28, 28, 35] * 5), "D"), "month"),
        (range(45292, 45400, 7), "week"),
        (range(1, 20), "period"),
        ([f"Week {n}" for n in range(1, 20)], "period"),
    ],
)
def test_even_series_have_no_false_gaps(read, times, spacing):
    assert_unbroken(read(series(times), time="when"), spacing)


@pytest.mark.parametrize(
    ("index", "spacing"),
    [
        (pd.date_range("2024-03-20", periods=30, tz="America/New_York"), "day"),
        (pd.date_range("2024-11-02", periods=50, freq="h", tz="America/New_York"), "hour"),
        (pd.period_range("2020-01", periods=30, freq="M"), "month"),
        (pd.period_range("2020-01", periods=30, freq="W"), "week"),
    ],
)
@pytest.mark.parametrize("time", [None, "week"])
def test_an_index_of_dates_is_a_column(read, index, spacing, time):
    assert_unbroken(read(pd.DataFrame({"x": range(len(index))}, index)[::-1], time=time), spacing)


def test_day_or_month_first_is_refused_when_both_are_even(read):
    text = series(f"01/{month:02}/2024" for month in range(1, 13))
    with pytest.raises(DataError, match='date_order="dmy" or date_order="mdy"'):
        read(text)
    assert_unbroken(read(text, date_order="dmy"), "month")
    assert_unbroken(read(text, date_order="mdy"), "day")


@pytest.mark.parametrize("bad", ["02/30/2024", "soon", "15/01/2024"])
def test_a_cell_that_is_no_date_like_the_others(read, bad):
    with pytest.raises(DataError, match=f"'{bad}' in row 2"):
        read(series(["01/13/2024", "01/14/2024", "01/15/2024", bad]), missing="drop")


def test_a_stray_date_does_not_make_a_weekly_series_daily(read):
    with pytest.raises(DataError, match=r"not evenly spaced.*one week.*2020-11-10"):
        read(series([*WEEKS.date, "2020-11-10"]))


def test_weeks_that_restart_each_january(read):
    weeks = [
        *pd.date_range("2023-01-01", periods=52, freq="7D"),
        *pd.date_range("2024", periods=9, freq="7D"),
    ]
    data = read(series(weeks))
    assert_unbroken(data, "week")
    assert "roughly" in str(data.notes[1])


def test_dropping_leaves_a_gap(read):
    frame = pd.DataFrame({"week": WEEKS[:6], "x": [np.nan, 1, 2, np.nan, 4, 5]})
    data = read(frame, missing="drop")
    assert data.period.tolist() == [0, 1, 3, 4]
    assert "1 gap (1 period missing)" in str(data.notes[-1])
    assert read(frame.assign(x=[0, np.nan] * 3), missing="drop").period.tolist() == [0, 2, 4]


def test_a_missing_date_cannot_be_zero(read):
    frame = pd.DataFrame({"week": WEEKS.where(np.arange(30) != 4), "x": np.ones(30)})
    with pytest.raises(DataError, match=r"'week' is empty in the row with index 4"):
        read(frame, missing="zero")
    assert read(frame, missing="drop").dropped_rows == 1


def test_detection(read):
    frame = pd.DataFrame({"start": WEEKS, "end": WEEKS + pd.Timedelta(days=6), "x": range(30)})
    frame["quarter"] = WEEKS.to_period("Q").astype(str)
    data = read(frame)
    assert_unbroken(data, "week")
    assert "time series in 'start'" in str(data.notes[0])
    assert read(frame, time="none").period is None
    with pytest.raises(DataError, match="More than one column could be the time"):
        read(frame.assign(end=WEEKS[::-1]))


def test_what_is_not_a_time_series(read):
    rng = np.random.default_rng(0)
    joined = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(10**8, size=50), "s")
    data = read(
        pd.DataFrame({"joined": joined, "month": np.arange(50) % 12, "time": rng.random(50), "x": 1.0})
    )
    assert data.period is None
    assert "not evenly spaced" in str(data.notes[0])


def test_repeated_dates_ask_for_a_unit(read):
    frame = pd.DataFrame({"week": WEEKS.repeat(2), "geo": ["b", "a"] * 30, "x": 1.0})
    with pytest.raises(DataError, match=r"repeated dates: 2020-11-02.*unit=.*time=\"none\""):
        read(frame)
    with pytest.raises(DataError, match="for 'a'"):
        read(frame.assign(geo="a"), unit="geo")
    assert read(frame.set_index(["geo", "week"]), unit="geo").unit_labels == ("a", "b")


def test_a_unit_alone_gives_clusters(read):
    data = read("geo,x\nb,1\na,2\nb,3\n", unit="geo")
    assert (data.period, data.unit.tolist(), data.unit_labels) == (None, [1, 0, 1], ("a", "b"))


@settings(max_examples=30)
@given(rows=st.permutations([(geo, week) for geo in "abc" for week in range(8)]), absent=st.integers(0, 2))
def test_panels_come_back_in_order_however_they_are_shuffled(rows, absent):
    rows = rows[absent:]
    frame = pd.DataFrame([(geo, WEEKS[week], ord(geo) + week / 8) for geo, week in rows], columns=list("gtx"))
    data = open_table(frame, {"x": "x"}, ReadOptions(unit="g")).dataset(numbers=["x"])
    assert [(data.unit_labels[u], p) for u, p in zip(data.unit, data.period, strict=True)] == sorted(rows)
    assert data.columns["x"][0].tolist() == [ord(geo) + week / 8 for geo, week in sorted(rows)]


def test_dates_in_an_unknown_spelling_are_not_taken_as_independent_rows(read):
    with pytest.raises(DataError, match=r"'1 stycznia 2024' cannot be read.*time=\"none\""):
        read(series((f"{day} stycznia 2024" for day in (1, 8, 15, 22)), header="week"))
