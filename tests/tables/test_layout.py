import gzip
import unicodedata

import numpy as np
import pandas as pd
import pytest

from causal_dag.errors import DataError, FileError
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import open_table

X, Y = [3, 14, 15, 9, 26, 5], [35, 8, 97, 9, 32, 38]
BODY = "name,x,y\n" + "".join(f"{name},{x},{y}\n" for name, x, y in zip("abcdef", X, Y, strict=True))


def values(data):
    return data.columns["x"][0].tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("separator", "newline"), [(",", "\n"), (";", "\r\n"), ("\t", "\r"), ("|", "\n")])
def test_separators_and_encodings(read, encoding, separator, newline):
    text = "Report, of x\n\nÉté,x\nAño,5 €\nb,6 €\n".replace(",", separator).replace("\n", newline)
    data = read(text.encode(encoding), controls=["Été"])
    assert (values(data), data.levels["Été"]) == ([5, 6], ("Año", "b"))


@pytest.mark.parametrize(
    "text",
    [
        '"name" "x" "y"\n"a b" 3 1\n"c" 14 2\n"d" 15 3\n',
        '"name" "x" "y"\n"1" "a b" 3 1\n"2" "c" 14 2\n"3" "d" 15 3\n',  # R's write.table.
        "name x y\n 3 1\nc 14 \nd 15 3\n",
        "  name    x  y \r\n     a    3  1 \r\n     c   14  2 \r\n     d   15  3 \r\n",
        "  name   x  y\n0    a   3  1\n1    c  14  2\n2    d  15  3\n",  # A printed frame.
        "Sales, 2024\nname x y\na 3,0 1,5\nc 14,0 2,5\nd 15,0 3,5\n",
    ],
)
def test_spaces_as_separators(read, text):
    assert values(read(text)) == X[:3]


def test_named_encoding_and_gzip(read):
    content = gzip.compress("売上,x\n1,2\n".encode("shift_jis"))
    assert read(content, numbers=["売上"], encoding="shift-jis").columns["売上"].tolist() == [[1]]


@pytest.mark.parametrize(
    "ending",
    [
        "Total,72,219\n",
        ",72,219\n",
        "Yhteensä,72,219\n",
        "Total: account,900,4000\n",
        "Grand total,72,219\nAverage,12,36.5\n",
        ",,\n\nTotal,72\nSource: our own\n",
        "\nGenerated,2025-01-01\n",
        "name,x,y\n",
    ],
)
def test_totals_and_remarks_are_skipped_with_a_note(read, ending):
    data = read(BODY + ending, numbers=["x", "y"])
    assert values(data) == X
    assert all(str(note).startswith("Skipped") for note in data.notes) and data.notes


@pytest.mark.parametrize("name", ["Total", "Total Gym", "All", ""])
def test_a_genuine_row_is_kept_whatever_its_name(read, name):
    assert values(read(f"{BODY}{name},20,50\n", numbers=["x", "y"])) == [*X, 20]


def test_subtotals_are_skipped(read):
    text = "name,x\na,1\na,2\na Total,3\nb,4\nb,6\nb Total,10\nGrand Total,13\n"
    assert values(read(text)) == [1, 2, 4, 6]


def test_a_unit_that_is_the_sum_of_the_others_is_skipped(read):
    rows = [
        (week, geo, week * size) for week in (1, 2, 3) for geo, size in (("a", 2), ("b", 5), ("Total", 7))
    ]
    frame = pd.DataFrame(rows, columns=["week", "geo", "x"])
    assert read(frame, unit="geo").unit_labels == ("a", "b")
    frame.loc[frame.geo == "Total", "x"] = 4
    assert read(frame, unit="geo").unit_labels == ("Total", "a", "b")


def test_only_a_wholly_empty_row_is_blank(read):
    assert values(read(pd.DataFrame({"name": ["a", None], "x": [1, np.nan]}))) == [1]
    with pytest.raises(DataError, match="'x' is empty"):
        read(pd.DataFrame({"name": ["a", "b"], "x": [1, np.nan]}))
    with pytest.raises(DataError, match="'x' is empty in row 8"):
        read(f"{BODY}g,,\n")


@pytest.mark.parametrize("row", ["g,1,200,5", "g,7", "g,1,200,"])
def test_ragged_rows(read, row):
    with pytest.raises(DataError, match="3 columns, but row 8 has"):
        read(f"{BODY}{row}\nh,1,2\n")


def test_harmless_uneven_endings(read):
    assert values(read("x,note\n1\n2,see\n3\n")) == [1, 2, 3]
    assert values(read("x,y\n1,2,\n3,4,\n")) == [1, 3]


def test_an_unclosed_quote_swallows_nothing(read):
    with pytest.raises(FileError, match="line 3"):
        read('x,note\n1,a\n2,"b\n3,c\n')


def test_rows_are_numbered_as_the_user_sees_them(read):
    with pytest.raises(DataError, match=r"table.csv: .* row 6 \(line 7\)"):
        read('Title\n\nx,note\n1,"two\nlines"\n\n,c\n4,d\n')


def test_headers_match_loosely_and_an_exact_match_wins(read):
    text = f" Paid  Search ,{unicodedata.normalize('NFD', 'ÉTÉ')},TV,tv\n1,2,3,4\n"
    data = read(text, numbers=["paid_search", "été", "TV", "tv"])
    assert {node: column.item() for node, column in data.columns.items()} == {
        "paid_search": 1,
        "été": 2,
        "TV": 3,
        "tv": 4,
    }
    with pytest.raises(DataError, match="More than one column could be 'Tv'"):
        read(text, numbers=["Tv"])


def test_only_needed_columns_are_judged(read):
    assert values(read("x,y,y\n1,#REF!,\n")) == [1]
    with pytest.raises(DataError, match="More than one column could be 'y'"):
        read("x,y,y\n1,2,3\n", numbers=["y"])


def test_misspellings():
    frame = pd.DataFrame(columns=["querys", "tv_2", "radio_S", "sale", "Amount"])
    nodes = {name: name for name in ("queries", "tv_1", "radio_I", "sales", "sale")} | {"spend": "amount"}
    table = open_table(frame, nodes, ReadOptions())
    assert [node for node in nodes if table.has(node)] == ["sale", "spend"]
    assert [table.misspelt_as(node) for node in nodes] == ["querys", None, None, None, None, None]
    with pytest.raises(DataError, match=r"Did you mean 'querys'.*`column:`.*`latent:`"):
        table.dataset(numbers=["queries"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"x,y\n", "no rows"),
        (b"PK\x03\x04junk", "workbook"),
        (b"PAR1\0junk", "Parquet"),
        (gzip.compress(b"x\n1\n", mtime=0)[:-9], "Cannot read"),
        (b"\x89PNG\0\0\0", "not a table"),
    ],
)
def test_broken_files(read, content, cause):
    with pytest.raises((DataError, FileError), match=cause):
        read(content)


def test_no_table(read, write, tmp_path):
    write("weekly.csv", "x\n1\n")
    with pytest.raises(FileError, match=r"Did you mean 'weekly\.csv'"):
        read(tmp_path / "weekly.cvs")
    with pytest.raises(FileError, match="directory"):
        read(tmp_path)
    with pytest.raises(DataError, match="not a dict"):
        read({"x": [1]})
