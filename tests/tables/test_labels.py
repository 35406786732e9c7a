import pandas as pd
import pytest

from causal_dag.errors import DataError


def table(*cells, header="z"):
    return f"x;{header}\n" + "".join(f"1;{cell}\n" for cell in cells)


def labels(data):
    return [data.levels["z"][int(code)] for code in data.columns["z"][0]]


@pytest.mark.parametrize(
    "cells",
    [
        ["na"] * 30 + ["event2", "event1"],
        ["NA", "EU", "NO"],
        ["18-24", "25-34", "65+"],
        ["yes", "no", "yes", "maybe"],
    ],
)
def test_plain_labels_are_categories(read, cells):
    data = read(table(*cells), controls=["z"])
    assert labels(data) == cells
    assert data.levels["z"] == tuple(sorted(set(cells)))


@pytest.mark.parametrize("cells", [["1", "2", "three"], ["1.2k", "3.4k", "1.2k"], ["<10", "<10", "20"]])
def test_numeric_looking_text_is_never_a_category(read, cells):
    with pytest.raises(DataError, match="Column 'z'"):
        read(table(*cells), controls=["z"])


def test_numbers_are_labels_only_when_declared(read):
    assert read(table("007", "7"), controls=["z"]).columns["z"].tolist() == [[7, 7]]
    assert labels(read(table("007", "7"), categories=["z"])) == ["007", "7"]
    frame = pd.DataFrame({"x": [1, 2], "z": pd.Categorical([3, 1], categories=[1, 2, 3])})
    assert read(frame, controls=["z"]).levels == {"z": ("1", "3")}


def test_a_word_typed_in_two_cases_is_one_label_but_a_code_is_not(read):
    data = read(table("brand", "Brand ", "a1B", "A1b"), controls=["z"])
    assert labels(data) == ["Brand", "Brand", "a1B", "A1b"]
    assert "'brand' as 'Brand'" in str(data.notes[0])


def test_missing_labels(read):
    text = table("b", "", "a")
    with pytest.raises(DataError, match="'z' is empty in row 3"):
        read(text, controls=["z"])
    assert labels(read(text, controls=["z"], missing="zero")) == ["b", "(empty)", "a"]
    assert read("x,z\n1,a\n,b\n", controls=["z"], missing="drop").levels == {"z": ("a",)}


def test_an_id_is_no_control(read):
    with pytest.raises(DataError, match="looks like an ID"):
        read(table(*(f"user{n}" for n in range(20))), controls=["z"])
    with pytest.raises(DataError, match="looks like an ID"):
        read(table(*range(20), header="store_id"), controls=["store_id"])
    assert read(table(*range(20), header="paid"), controls=["paid"]).rows == 20
