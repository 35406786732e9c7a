import subprocess
import sys
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from causal_dag.errors import DataError, OptionError
from causal_dag.tables.writing import write_table

DAYS = [date(2024, 3, 29) + timedelta(days=n) for n in range(4)]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_the_sheet_and_header_are_found(read, tmp_path):
    rows = [
        [],
        [None, "Title"],
        [None, "day", "x"],
        *([None, day, 1.234] for day in DAYS),
        [None, "Total", 4.936],
    ]
    data = read(workbook(tmp_path / "a.xlsx", Notes=[["About"]], Data=rows))
    assert (data.columns["x"].tolist(), data.spacing) == ([[1.234] * 4], "day")


def test_sheets_that_both_fit_need_a_name(read, tmp_path):
    path = workbook(tmp_path / "a.xlsx", A=[["x"], [1]], B=[[], ["x"], [2], ["#DIV/0!"]])
    with pytest.raises(DataError, match="sheet="):
        read(path)
    assert read(path, sheet="a").columns["x"].tolist() == [[1]]
    with pytest.raises(DataError, match=r"'#DIV/0!' .* row 4 of sheet 'B'"):
        read(path, sheet="B")
    with pytest.raises(OptionError, match="no sheet 'C'"):
        read(path, sheet="C")


@pytest.mark.parametrize("route", ["polars", "parquet", "pandas", "arrow-backed pandas"])
def test_typed_columns(read, tmp_path, route):
    source = pl.DataFrame(
        {
            "day": pl.Series(DAYS).cast(pl.Datetime("ns")).dt.replace_time_zone("Europe/Paris"),
            "x": [Decimal("0.1"), Decimal("2.3"), None, Decimal("-7")],
            "flag": [True, False, True, None],
            "count": pl.Series([1, 2, 3, 4], dtype=pl.UInt8),
            "z": pl.Series(["2", "1", "2", "2"], dtype=pl.Enum(["1", "2", "3"])),
            "word": ["b", "a", "b", "b"],
            "unneeded": [[1], [], [2], None],
        }
    ).reverse()
    if route == "parquet":
        source.write_parquet(source := tmp_path / "a.parquet")
    elif route != "polars":
        source = source.to_pandas(use_pyarrow_extension_array=route != "pandas")
    data = read(source, numbers=["x", "flag", "count"], controls=["z", "word"], missing="zero")
    assert {node: column[0].tolist() for node, column in data.columns.items()} == {
        "x": [0.1, 2.3, 0, -7],
        "flag": [1, 0, 1, 0],
        "count": [1, 2, 3, 4],
        "z": [1, 0, 1, 1],
        "word": [1, 0, 1, 1],
    }
    assert (data.period.tolist(), data.zero_filled_rows) == ([0, 1, 2, 3], 2)


@pytest.mark.parametrize("frequency", ["D", "W-SAT", "M", "Q-JUN", "Y"])
def test_periods_in_a_file_are_their_first_days(read, tmp_path, frequency):
    periods = pd.period_range("2019-07", periods=9, freq=frequency)
    frame = pd.DataFrame({"x": np.arange(9.0)}, periods)
    frame.to_parquet(tmp_path / "index.parquet")
    frame.reset_index(names="date").to_feather(tmp_path / "column.feather")
    for name in ("index.parquet", "column.feather"):
        assert (read(tmp_path / name, time="date").dates == periods.start_time).all()


def test_periods_are_known_before_pandas_is_imported(tmp_path):
    frame = pd.DataFrame({"x": [1.0, 2, 4], "month": pd.period_range("2019-07", periods=3, freq="M")})
    frame.to_parquet(tmp_path / "table.parquet")
    script = """
import sys
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import open_table
print(open_table(sys.argv[1], {}, ReadOptions()).dataset(numbers=["x"]).dates[-1])
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "table.parquet"]).startswith(
        b"2019-09-01"
    )


def test_the_parts_of_a_folder_are_one_table(read, tmp_path):
    for part in range(12):
        folder = tmp_path / f"geo={'ab'[part // 11]}"
        folder.mkdir(exist_ok=True)
        pd.DataFrame({"x": [part + 0.5 if part else 0]}).to_parquet(folder / f"part.{part}.parquet")
    (tmp_path / "_SUCCESS").touch()
    data = read(tmp_path, unit="geo")
    assert data.columns["x"][0].tolist() == [0, *np.arange(1.5, 12)]
    assert (data.unit_labels, data.unit.sum()) == (("a", "b"), 1)


@pytest.mark.parametrize("ending", ["csv", "tsv", "csv.gz", "parquet"])
def test_what_is_written_reads_back_exactly(read, tmp_path, ending):
    rng = np.random.default_rng(0)
    labels = ["=1+1", "'=x", 'a,"b"\tc', "@home"] * 10
    numbers = rng.normal(size=40) * 10.0 ** rng.integers(-300, 300, 40)
    frame = pd.DataFrame({"day": pd.date_range("2024", periods=40), "=x": numbers, "a, b": labels})
    write_table(frame, path := tmp_path / f"a.{ending}")
    data = read(path, numbers=["=x"], controls=["a, b"])
    assert data.columns["=x"][0].tolist() == numbers.tolist()
    assert [data.levels["a, b"][int(code)] for code in data.columns["a, b"][0]] == labels
    assert (data.dates == frame.day.to_numpy()).all()


def test_formulas_stay_text(tmp_path):
    frame = pd.DataFrame({"=1+1": pd.Categorical(["+A1", "-5"]), "x": [-1.5, np.nan]})
    write_table(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == '\'=1+1,x\n"\'+A1",-1.5\n"-5",\n'


def test_a_failed_write_leaves_the_old_file(write):
    path = write("a.csv", "old")
    with pytest.raises(DataError):
        write_table(pd.DataFrame({"x": [[1], [2]]}), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_reading_a_file_does_not_import_pandas(write):
    paths = [str(write(f"{rows}.csv", "x,z\n" + "1.5,a\n" * rows)) for rows in (3, 200_000)]
    script = f"""
import sys
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import open_table
for path in {paths}:
    open_table(path, {{"x": "x"}}, ReadOptions()).dataset(numbers=["x"], controls=["z"])
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
