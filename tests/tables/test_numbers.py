import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causal_dag.errors import DataError, OptionError
from causal_dag.tables.numbers.spellings import parse_number


def column(*cells):
    return "x;other\n" + "".join(f"{cell};a\n" for cell in cells)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("-$5", -5),
        ("$-5", -5),
        ("(5.00)", -5),
        ("($1,200.50)", -1200.5),
        ("$ (5)", -5),
        ("−5", -5),
        ("5.00-", -5),
        ("+5", 5),
        ("1\u202f234,5 €", 1234.5),
        ("1\u00a0234", 1234),
        ("CHF 1'234.50", 1234.5),
        ("₹12,34,567.5", 1234567.5),
        ("R$ 1.234,56", 1234.56),
        ("1.234.567", 1234567),
        ("0,123", 0.123),
        ("1234.567", 1234.567),
        ("1,5E+06", 1.5e6),
        ("1.234e3", 1234),
        (".5", 0.5),
        ("１２．５", 12.5),
    ],
)
def test_spellings(read, cell, value):
    assert read(column(cell)).columns["x"].tolist() == [[value]]


@pytest.mark.parametrize(
    "cell", ["1.2k", "12 units", "--5", "(5", "-(5)", "1,23,4", "1 2", "0x10", "1_000", "no"]
)
def test_a_stray_cell_is_refused_even_when_missing_cells_are_dropped(read, cell):
    with pytest.raises(DataError, match=r"Column 'x' has .* in row 3"):
        read(column("2.5", cell, "4"), missing="drop")


@given(st.integers(-(10**13), 10**13), st.sampled_from([",.", ".,", " ,", "'."]), st.sampled_from(["", " €"]))
def test_formatted_cents_come_back(cents, marks, currency):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks)) + currency
    number = parse_number(text)
    assert number[:2] == ((cents / 100, None) if marks[1] == "." else (None, cents / 100))


def test_two_readings_are_refused_until_the_flag_decides(read):
    text = column("1.250", "980")
    with pytest.raises(DataError, match=r"'1.250' in column 'x', row 2.*1.25 or 1250.*decimal="):
        read(text)
    assert read(text, decimal=",").columns["x"].tolist() == [[1250, 980]]
    assert read(text, decimal=".").columns["x"].tolist() == [[1.25, 980]]


def test_an_unneeded_column_can_settle_the_convention(read):
    assert read("x;price\n1.250;3,5\n").columns["x"].tolist() == [[1250]]


def test_a_comma_separator_implies_a_decimal_point_unless_the_cells_say_otherwise(read):
    data = read('x,y\n1.250,"1,500"\n2.125,980\n', numbers=["x", "y"])
    assert (data.columns["x"].tolist(), data.columns["y"].tolist()) == ([[1.25, 2.125]], [[1500, 980]])
    assert "decimal=" in str(data.notes[0])
    with pytest.raises(DataError, match="decimal="):
        read("x,y\n1.250,a\n980,b\n")


@pytest.mark.parametrize(
    ("cells", "cause"),
    [(["1.5", "2,5"], "mixes decimal"), (["$5", "€5"], "currencies"), (["5%", "0.07"], "Percentages")],
)
def test_a_column_has_one_convention(read, cells, cause):
    with pytest.raises(DataError, match=cause):
        read(column(*cells))


def test_a_cell_must_fit_the_named_mark(read):
    with pytest.raises(DataError, match=r"'1\.5' in row 2.*decimal="):
        read(column("1.5"), decimal=",")


def test_percentages_are_fractions(read):
    data = read(column("12.3%", "0", "-7 %"))
    assert data.columns["x"].tolist() == [[0.123, 0, -0.07]]
    assert "5% is 0.05" in str(data.notes[0])


def test_a_value_under_a_small_limit_is_half_of_it(read):
    data = read(column(40, "<1", 100, "< 1"))
    assert data.columns["x"].tolist() == [[40, 0.5, 100, 0.5]]
    assert "read '<1' as 0.5" in str(data.notes[0])
    assert read(column("<1", 2)).columns["x"].tolist() == [[0.5, 2]]
    assert read(column("< 10%", "60%")).columns["x"].tolist() == [[0.05, 0.6]]
    with pytest.raises(DataError, match="'<10' in row 2, a limit too high"):
        read(column("<10", 12))


def test_stored_numbers_escape_the_convention_of_text_beside_them(read):
    assert read(pd.DataFrame({"x": [1.234, "1.234,5"]})).columns["x"].tolist() == [[1.234, 1234.5]]


def test_truth_values(read):
    assert read(column("Yes", "no", "TRUE", "false")).columns["x"].tolist() == [[1, 0, 1, 0]]
    assert read(pd.DataFrame({"x": [True, False]})).columns["x"].tolist() == [[1, 0]]
    with pytest.raises(DataError, match="labels 'blue' and 'test'"):
        read(column("blue", "test"))


@pytest.mark.parametrize("cell", ["", "NA", "#DIV/0!", "#N/A", "inf", "1e999", "-", "null"])
def test_missing_cells(read, cell):
    text = column(2, cell, 4)
    with pytest.raises(DataError, match=r"Column 'x' .* in row 3.*missing="):
        read(text)
    dropped, filled = read(text, missing="drop"), read(text, missing="zero")
    assert (dropped.columns["x"].tolist(), dropped.dropped_rows) == ([[2, 4]], 1)
    assert (filled.columns["x"].tolist(), filled.zero_filled_rows) == ([[2, 0, 4]], 1)
    assert "1 row" in str(dropped.notes[0])


def test_frames_name_a_row_by_its_index_and_are_not_changed(read):
    frame = pd.DataFrame({"x": [1, np.inf, 3]}, index=[10, 20, 30])
    with pytest.raises(DataError, match=r"'inf' .* index 20"):
        read(frame)
    assert read(frame, missing="zero").columns["x"].tolist() == [[1, 0, 3]]
    assert frame.x[20] == np.inf


def test_unknown_options(read):
    with pytest.raises(OptionError, match="drop"):
        read(column(1), missing="dorp")
