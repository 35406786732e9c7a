import datetime

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

MONDAYS = pd.date_range("2024-01-01", periods=30, freq="7D")  # The 19th is 6 May.
FLAGS = ("--unit", "geo", "--time", "week", "--outcome", "sales")


@pytest.mark.parametrize(
    ("spelling", "start"),
    [
        (None, "2024-05-06"),
        (None, datetime.date(2024, 5, 6)),
        (None, pd.Timestamp("2024-05-06")),
        (None, np.datetime64("2024-05-06T00:00:00.000000000")),
        (None, "6 May 2024"),
        (None, 20240506),
        (None, "2024-W19"),
        (None, "2024-05"),
        ("%d/%m/%Y", "06/05/2024"),
        ("%d/%m/%Y", "2/5/2024"),
        ("%m/%d/%Y", "5/2/2024"),
        ("%d.%m.%Y", "2024-05-06"),
        ("%G%V", 202419),
        ("%G-%V", "2024-19"),
        ("%G-W%V", "2024-05-06"),
        ("Week %V", "Week 19"),
        ("Week %V", 19),
    ],
)
def test_a_start_in_any_spelling(panels, spelling, start):
    sales = panels.sales()
    data = panels.frame(sales, weeks=MONDAYS.strftime(spelling) if spelling else MONDAYS)
    assert panels.lift(data, start=start).interval == panels.lift(sales, start=19).interval


def test_a_start_between_periods_is_noted_and_a_doubtful_one_refused(panels):
    data = panels.frame(panels.sales(), weeks=MONDAYS)
    assert any("counts from 2024-05-06" in note for note in panels.lift(data, start="2024-05-01").notes)
    with pytest.raises(cd.OptionError, match="could be 2024-05-06 or 2024-06-05"):
        panels.lift(data, start="06/05/2024")
    assert panels.lift(data, start="06/05/2024", date_order="dmy").periods[0].period == "2024-05-06"


def test_an_end_day_counts_to_its_last_hour(panels):
    data = panels.frame(panels.sales(), weeks=pd.date_range("2024-01-01", periods=30, freq="6h"))
    assert len(panels.lift(data, start="2024-01-06", end="2024-01-07").periods) == 8
    assert len(panels.lift(data, start="2024-01-06", end="2024-01-07 00:00").periods) == 5


@pytest.mark.parametrize(
    ("names", "treated"),
    [
        ([501, 502, 7, 8], [501, 502.0]),
        ([501, 502, 7, 8], "501, 502"),
        ([501, 502, 7, 8], np.array([501, 502])),
        (["Portland, OR", "Austin, TX", "Portland", "OR"], "Portland, OR,Austin, TX"),
        (["Portland, OR", "Austin, TX", "Portland", "OR"], {"portland, or", "Austin, TX"}),
    ],
)
def test_unit_names_that_are_numbers_or_hold_commas(panels, names, treated):
    sales = panels.sales(units=4)
    fit = panels.lift(panels.frame(sales, names), treated=treated)
    assert fit.interval == panels.lift(sales, treated="u0,u1").interval


def test_donors_exclude_and_end_are_the_same_as_cutting_the_table(panels):
    sales = panels.sales()
    cut = panels.lift(sales[:5, :26]).interval
    data = panels.frame(sales).iloc[:-1]  # The hole is in a part that is not used.
    assert panels.lift(data, donors="u1,u2,u3,u4", end=26).interval == cut
    assert panels.lift(data, exclude=["u5", "u6", "u7"], end=26).interval == cut


def test_a_column_marks_the_group_or_the_campaign(panels):
    data = panels.frame(panels.sales())
    data["group"] = data.geo == "u0"
    data["on"] = data.group & data.week.between(21, 26)
    kept = data.copy()
    assert panels.lift(data, treated="group").interval == panels.lift(data).interval
    assert panels.lift(data, treated="on", start=None).interval == panels.lift(data, end=26).interval
    pd.testing.assert_frame_equal(data, kept)


def test_holes_can_be_dropped_or_zero_and_a_total_is_no_donor(panels):
    sales = panels.sales()
    holed = panels.frame(sales).iloc[:-1]
    assert panels.lift(holed, missing="drop").interval == panels.lift(sales[:-1]).interval
    assert panels.lift(np.vstack([sales, sales.sum(0)])).interval == panels.lift(sales).interval
    sales[-1, -1] = 0
    assert panels.lift(holed, missing="zero").interval == panels.lift(sales).interval


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"start": 1}, "no period before the start"),
        (None, {"start": 31}, "no period from the start on"),
        (None, {"start": "soon"}, 'Cannot read start="soon"'),
        (None, {"start": "2024-01-01"}, "run from 1 to 30"),
        (None, {"start": None}, "no start for 'u0'"),
        (None, {"start": [21, 22]}, "more than one start="),
        (None, {"end": 20}, "before the start"),
        (None, {"start": 2, "method": "synthetic_control"}, "needs 2 periods"),
        (None, {"treated": "u_3x"}, "Did you mean 'u3'"),
        (None, {"treated": []}, "No unit is treated"),
        (None, {"treated": [f"u{n}" for n in range(8)]}, "no donors"),
        (None, {"start": {f"u{n}": 15 + n for n in range(8)}}, "Staggered starts need.*end=21"),
        (None, {"donors": "u0,u1"}, "both treated and a donor"),
        (None, {"outcome": "sale"}, "Did you mean 'sales'"),
        (None, {"unit": "geos"}, "Did you mean 'geo'"),
        (None, {"time": "weak"}, "Did you mean 'week'"),
        (None, {"method": "synthetic"}, "Did you mean 'synthetic_control'"),
        (None, {"metod": "did"}, "Unknown option"),
        (None, {"cost": 0}, "other than 0"),
        (None, {"duration": 4}, "Give one of them"),
        (None, {"duration": 28, "start": None}, "too short"),
        (lambda data: data[data.geo == "u0"], {}, "no donors"),
        (lambda data: data.drop(index=34), {}, "hole: 'u1' is missing its value for 5"),
        (lambda data: data.drop(index=4), {"missing": "drop"}, "hole: 'u0'"),
        (lambda data: pd.concat([data, data[:1]]), {}, "repeated dates"),
        (lambda data: data.assign(sales=data.sales - 100), {"align": "ratio"}, "needs amounts"),
        (lambda data: data.assign(on=data.week), {"treated": "on"}, "more than 0 and 1"),
        (lambda data: data.assign(on=0), {"treated": "on"}, "No unit is treated"),
        (lambda data: data.assign(on=data.index.isin([28, 29])), {"treated": "on"}, "contradicts"),
        (lambda data: data.assign(on=data.index.isin([20, 29])), {"treated": "on"}, "switch on and off"),
    ],
)
def test_bad_input_is_refused_with_its_cause(panels, change, options, message):
    data = panels.frame(panels.sales())
    with pytest.raises(cd.CausalDagError, match=message):
        panels.lift(change(data) if change else data, **options)


def test_the_command(panels, run, write, tmp_path):
    data = panels.frame(panels.sales(), ["<b>$a$", "b=c", *"defghi"], MONDAYS)
    path = write("geos.csv", data.to_csv(index=False))
    starts = ("--treated", "<b>$a$", "--start", "2024-05-06", "--start", "b=c=2024-06-03")
    page, plot = tmp_path / "lift.html", tmp_path / "lift.png"
    found = run("lift", path, *FLAGS, *starts, "--json", "--report", page, "--plot", plot).json
    assert found.keys() >= {
        *("value", "std_error", "interval", "method", "estimand", "adjustment", "naive", "n", "notes"),
        *("p_value", "weights", "placebo_rank", "periods", "total", "percent", "roas"),
    }
    same = panels.lift(data, treated=None, start={"<b>$a$": MONDAYS[18], "b=c": MONDAYS[22]})
    assert found["interval"] == pytest.approx(same.interval)
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert "image/svg" in page.read_text() and "<b>$a$" not in page.read_text()
    assert "would destroy" in run("lift", path, *FLAGS, *starts, "--plot", path).err
    planned = run("lift", path, *FLAGS, "--treated", "d", "--duration", 4, "--cost", 10, "--json").json
    assert planned["detectable_roas"] == pytest.approx(planned["detectable_lift"] * 4 / 10)
