import numpy as np
import pandas as pd
import pytest

import causal_dag as cd
from causal_dag.tables.events import EventTable
from causal_dag.tables.options import ReadOptions

TIMES = pd.Series(pd.date_range("2024-03-09 07:05:09", periods=40, freq="25003s", unit="s"))
ZONED = TIMES.dt.tz_localize("UTC").dt.tz_convert("America/New_York")  # Across a change of the clocks.


def opened(given, **options):
    table = EventTable(given, ["person", "time"], ReadOptions(**options))
    table.load([0, 1], [0])
    return table


@pytest.mark.parametrize("repeats", [1, 2_000], ids=["small", "large"])
@pytest.mark.parametrize(
    ("spelt", "is_zoned"),
    [
        (TIMES.astype(str), False),
        (TIMES.dt.strftime("%Y-%m-%dT%H:%M:%S.250Z"), True),
        (TIMES.dt.strftime("%m/%d/%Y %I:%M:%S %p"), False),
        (TIMES.dt.strftime("%d.%m.%Y %H:%M:%S"), False),
        (TIMES.dt.strftime("%d %b %Y, %H:%M:%S UTC"), True),
        (ZONED.astype(str), True),
        (TIMES.astype("int64"), True),
        ((TIMES - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1), False),
        (TIMES.astype("int64") * 1000, True),
    ],
)
def test_times_in_text(write, spelt, is_zoned, repeats):
    body = "".join(f"someone;{cell}\n" for cell in spelt)
    stamps = opened(write("log.csv", "person;time\n" + body * repeats)).stamps(1)
    assert (stamps.times == np.tile(TIMES, repeats)).all()
    assert (stamps.zone is not None) == is_zoned


def test_stored_zones(tmp_path):
    frame = pd.DataFrame({"person": 1, "time": ZONED})
    frame.to_parquet(tmp_path / "log.parquet")
    for given in (frame, frame.set_index(["person", "time"]), tmp_path / "log.parquet"):
        stamps = opened(given).stamps(1)
        assert (stamps.times == TIMES).all() and str(stamps.zone) == "America/New_York"
    days = opened(frame.assign(time=ZONED.dt.normalize())).stamps(1)
    assert days.zone is None and days.times[0] == np.datetime64("2024-03-09")


def test_ids_keep_their_case_and_zeros(write):
    ids = opened(write("log.csv", "person,time\nabc,1\nABC,1\n007,1\n7,1\n7.0,1\n")).ids(0)
    assert [ids.names[code] for code in ids.codes] == ["abc", "ABC", "007", "7", "7"]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("2024-01-02 25:00", "row 3, which is not a time"),
        ("2024-01-02 08:61", "row 3, which is not a time"),
        ("08:15", "row 3, which is not a time"),
        ("2024-01-02 08:15+01:00", "some have none"),
        ("", 'empty in row 3.*missing="drop"'),
    ],
)
def test_bad_times(write, cell, message):
    table = opened(write("log.csv", f"person,time\na,2024-01-01 08:00\nb,{cell}\nc,2024-01-03 09:00\n"))
    with pytest.raises(cd.DataError, match=message):
        table.stamps(1)
        table.usable_rows()


def test_missing_cells_can_be_dropped(write):
    table = opened(write("log.csv", "person,time\na,NA\n,2024-01-02\nc,2024-01-03\n"), missing="drop")
    table.ids(0), table.stamps(1)
    assert table.usable_rows().tolist() == [False, False, True]
    assert "Dropped 2 rows" in str(table.notes[0])
