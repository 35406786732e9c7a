"""Tables as ad platforms, finance systems and pivot tables write them."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from causal_dag.errors import DataError

WEEKS = [date(2024, 1, 1) + timedelta(weeks=n) for n in range(60)]
SIX_DAYS = timedelta(6)


def weekly(spell, header="week"):
    return f"{header};x\n" + "".join(f"{spell(day)};{n}\n" for n, day in reversed(list(enumerate(WEEKS))))


def days(data):
    return data.dates.astype("datetime64[D]").tolist()


def panel():
    sizes = {"East": 1, "North": 2, "West": 3}  # West is as large as the others together, but not their sum.
    rng = np.random.default_rng(1)
    rows = [(geo, day, *size * rng.normal(100, 5, 2)) for geo, size in sizes.items() for day in WEEKS[:10]]
    return pd.DataFrame(rows, columns=["geo", "week", "x", "y"])


@pytest.mark.parametrize(
    "spell",
    [
        lambda day: f"{day:%b %d} - {day + SIX_DAYS:%b %d, %Y}",
        lambda day: f"{day:%m/%d/%Y}-{day + SIX_DAYS:%m/%d/%Y}",
        lambda day: f"{day:%Y%m%d}-{day + SIX_DAYS:%Y%m%d}",
        *(
            lambda day, form=form: day.strftime(form)
            for form in ("Mo., %d.%m.%Y", "%V/%G", "%G.%V", "FY%g W%V", "%d%b%Y:00:00:00", "%F 00:00:00 PST")
        ),
    ],
)
def test_spellings_of_weeks(read, spell):
    data = read(weekly(spell))
    assert (days(data), data.columns["x"][0].tolist()) == (WEEKS, list(range(60)))


@pytest.mark.parametrize("header", ["report_date", "Datum", "ds"])
def test_packed_dates_are_found_under_any_header_that_speaks_of_time(read, header):
    assert days(read(weekly(lambda day: f"{day:%Y%m%d}", header))) == WEEKS


def test_other_numbers_under_such_a_header_are_no_time(read):
    assert (
        read(
            pd.DataFrame({"x": [1.0, 5, 3], "time_spent": [1, 2, 3], "day_rate": [40000, 40001, 40002]})
        ).period
        is None
    )


@pytest.mark.parametrize("time", ["day", None])
def test_a_day_without_its_year_is_not_a_month_of_some_year(read, time):
    with pytest.raises(DataError, match="'01-Jan'"):
        read("day,x\n" + "".join(f"{n:02}-Jan,{n}\n" for n in range(1, 30)), time=time)


@pytest.mark.parametrize("time", ["week", None])
def test_a_year_column_completes_the_weeks(read, time):
    assert days(read(weekly(lambda day: f"{day:%G;%V}", "Year;week"), time=time)) == WEEKS


def test_years_and_weeks_that_repeat_ask_for_the_unit(read):
    frame = panel().assign(year="FY24", week=list(range(1, 11)) * 3)
    with pytest.raises(DataError, match="'geo' does"):
        read(frame)
    assert days(read(frame, unit="geo")) == WEEKS[:10] * 3


def test_a_year_column_completes_month_names(read):
    data = read("year,month,x\n2025,Jan,3\n2024,Nov,1\n2024,Dec,2\n")
    assert (data.spacing, data.columns["x"].tolist()) == ("month", [[1, 2, 3]])


def test_a_count_that_runs_on_needs_no_year(read):
    frame = pd.DataFrame({"year": [2024] * 3 + [2025] * 3, "week": range(1, 7), "x": range(6)})
    assert read(frame, time="week").period.tolist() == list(range(6))


def test_a_fiscal_year_has_its_own_53rd_week(read):
    data = read("week,x\n202352,1\n202353,2\n202401,3\n202402,4\n")
    assert (data.spacing, data.period.tolist()) == ("week", [0, 1, 2, 3])


def test_a_unit_that_is_the_sum_of_the_others_is_skipped(read):
    frame = panel()
    national = frame.groupby("week", as_index=False)[["x", "y"]].sum().assign(geo="US")
    for table in (frame, pd.concat([national, frame])):
        data = read(table, numbers=["x", "y"], unit="geo")
        assert data.unit_labels == ("East", "North", "West")
        assert data.columns["x"][0].tolist() == frame.x.tolist()
    assert "'US'" in str(data.notes[0])


def test_repeated_dates_name_the_column_that_tells_them_apart(read):
    with pytest.raises(DataError, match=r"unit= \('geo' does\)"):
        read(panel())


def test_a_stray_unit_is_pointed_out(read):
    frame = panel()
    frame.loc[0, "geo"] = "East."
    assert "'East.'" in str(read(frame, unit="geo").notes[-1])


def test_a_code_is_one_unit_with_or_without_its_decimal(read):
    assert read("geo,x\n501,1\n501.0,2\n502,3\n", unit="geo").unit_labels == ("501", "502")


def test_merged_labels_fill_their_rows_and_merged_amounts_do_not(read, tmp_path):
    frame, path = panel(), tmp_path / "pivot.xlsx"
    frame.set_index(["geo", "week"]).to_excel(path)
    assert read(path, unit="geo").unit.tolist() == [0] * 10 + [1] * 10 + [2] * 10
    frame.assign(x=7).set_index(["x", "week"]).to_excel(path)
    with pytest.raises(DataError, match="'x' is empty in row 3"):
        read(path, unit="geo")


@pytest.mark.parametrize("caption", [",USD,visits", ",(USD),", "---,---,---", ",-,-"])
def test_a_caption_under_the_header_is_skipped(read, caption):
    data = read(f"name,x,y\n{caption}\na,1,2\nb,3,4\n")
    assert data.columns["x"].tolist() == [[1, 3]]
    assert "row 2" in str(data.notes[0])


def test_a_first_row_of_missing_values_is_no_caption(read):
    with pytest.raises(DataError, match="'n/a' instead of a value in row 2"):
        read("name,x,y\nc,n/a,n/a\na,1,2\nb,3,4\n")


@pytest.mark.parametrize(
    ("one", "zero"), [("exposed", "Control"), ("Mens E-Mail", "No E-Mail"), ("t", "f"), ("ja", "nein")]
)
def test_two_labels_with_a_baseline_are_one_and_zero(read, one, zero):
    assert read(f"x\n{one}\n{zero}\n{one.upper()}\n").columns["x"].tolist() == [[1, 0, 1]]


@pytest.mark.parametrize("labels", ["A B", "north south", "control holdout", "control tv radio"])
def test_labels_without_one_baseline_are_refused(read, labels):
    with pytest.raises(DataError, match="holds the labels"):
        read("\n".join(["x", *labels.split()]))


@pytest.mark.parametrize("text", ["x,z\n1.250 €,a\n2.500 €,b\n", "x,z\n1.250,31.01.2024\n2.500,29.02.2024\n"])
def test_a_comma_separator_does_not_outweigh_signs_of_a_thousands_point(read, text):
    with pytest.raises(DataError, match="decimal="):
        read(text)
    assert read(text, decimal=",").columns["x"].tolist() == [[1250, 2500]]


@pytest.mark.parametrize("cell", ["$12.5 CAD", '="12.5"', "NGN 12.5", "12,5 TL"])
def test_more_amounts(read, cell):
    assert read(pd.DataFrame({"x": [cell]})).columns["x"].tolist() == [[12.5]]


def test_an_integer_beyond_any_float_is_refused(read):
    with pytest.raises(DataError, match="too large"):
        read(pd.DataFrame({"x": pd.Series([1, 10**400], dtype=object)}))


def test_dates_as_a_control_point_to_a_calendar_node(read):
    with pytest.raises(DataError, match="calendar: trend"):
        read(weekly(str), controls=["week"])
