"""One log gives one result however it is saved, and a faulty one names its row."""

import csv
import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest

import causal_dag as cd

OPTIONS = {"label": "click", "time": "ts", "by": "device,site", "bits": 16}


def text(log, **options):
    return log.to_csv(index=False, **options)


def spelt(log, pattern):
    codes, times = log.ts.factorize()
    return text(log.assign(ts=times.strftime(pattern)[codes])).encode()


SAVED = {
    "plain": lambda log: text(log).encode(),
    "gzip": lambda log: gzip.compress(text(log).encode(), 1),
    "parquet": lambda log: log.astype({"device": "category"}).to_parquet(row_group_size=9000),
    "typed parquet": lambda log: log.astype({"click": bool, "site": float}).to_parquet(),
    "excel": lambda log: text(log, sep=";", lineterminator="\r\n").encode("utf-8-sig"),
    "old mac": lambda log: text(log, lineterminator="\r").encode(),
    "utf-16": lambda log: text(log, sep="\t").encode("utf-16"),
    "windows": lambda log: text(log).encode("cp1252"),
    "quoted": lambda log: text(log, quoting=csv.QUOTE_ALL).encode(),
    "floats": lambda log: text(log.astype({"site": float, "click": float})).encode(),
    "words": lambda log: text(log.astype({"click": bool})).replace(",", ", ").encode(),
    "title": lambda log: f"Export\n\n{text(log)},,,\n\n".encode(),
    "joined": lambda log: (text(log[:1000]) + text(log[1000:])).rstrip().encode(),
    "day first": lambda log: spelt(log, "%d/%m/%Y %H:%M"),
    "unix": lambda log: text(log.assign(ts=log.ts.astype("datetime64[ms]").astype("int64"))).encode(),
    "zoned": lambda log: spelt(log.assign(ts=log.ts + pd.Timedelta(hours=9)), "%Y-%m-%d %H:%M:%S+09:00"),
    "packed": lambda log: spelt(log, "%Y%m%d%H"),
    "bigquery": lambda log: spelt(log, "%Y-%m-%d %H:%M:%S UTC"),
    "columns reversed": lambda log: text(log[log.columns[::-1]]).encode(),
}


@pytest.fixture(scope="module")
def long_log(make_log):
    """More than one block, and more than one batch."""
    log = make_log(40_000).assign(ts=lambda frame: frame.ts.dt.floor("h"))
    return log, cd.clicks(log, **OPTIONS).to_dict()


@pytest.fixture(scope="module")
def log_lines(long_log):
    return text(long_log[0]).splitlines()


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.slow
def test_every_format_gives_the_very_same_numbers(way, long_log, write):
    log, expected = long_log
    notes = ["Skipped 1 repeat of the header."] if way == "joined" else []
    assert cd.clicks(write("log", SAVED[way](log)), **OPTIONS).to_dict() == {**expected, "notes": notes}


def test_frames_agree_and_are_left_alone(long_log):
    log, expected = long_log
    before = log.copy()
    assert cd.clicks(pl.from_pandas(log), **OPTIONS).to_dict() == expected
    assert cd.clicks(log.set_index("ts"), **OPTIONS).to_dict() == expected
    pd.testing.assert_frame_equal(log, before)


def test_awkward_labels_survive_a_file(make_log, write):
    log = make_log(40_000)
    labels = np.array(["a,b", 'say "hi"', "two\nlines", "", "NA", "007", "7"], object)
    log["device"] = labels[log.site % 7]
    log["site"] = (log.site + 123_456_789_012_345).where(log.site > 0)
    log["app"] = log.index % 3 == 0
    found = cd.clicks(write("log.csv", text(log)), **OPTIONS)
    assert found.to_dict() == cd.clicks(log, **OPTIONS).to_dict()
    assert found.to_dict()["n_weights"] == 7 + 20 + 2 + 1
    assert (found.model.predict(log) == found.model.predict(write("log.parquet", log.to_parquet()))).all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2030-01-01,3,phone,maybe", "'maybe' in row {}, where a label of 0 or 1"),
        ("2030-01-01,3,phone,-1", "'-1' in row {},"),
        ("2030-01-01,3,phone,", "is empty in row {},"),
        ("2030-01-01,3,1", "row {} has 3 cells"),
        ("2030-01-01,3,phone,x,1", "row {} has 5 cells"),
        ('2030-01-01,3,"phone,1', "line {}: The row that starts here"),
        ("soon,3,phone,1", "'soon' in row {}, where a time"),
        ("2020-01-01 00:00:00,3,phone,1", "out of time order. .* in row {},"),
    ],
)
@pytest.mark.parametrize("row", [5, 40_001])
def test_a_faulty_row_is_named_and_saves_nothing(line, message, row, log_lines, write):
    lines = log_lines[: row + 100]
    lines[row - 1] = line
    saved = write("model.npz", b"as it was")
    with pytest.raises(cd.CausalDagError, match=message.format(row)):
        cd.clicks(write("log.csv", "\n".join(lines)), **OPTIONS, save=saved)
    assert saved.read_bytes() == b"as it was"


def test_line_breaks_in_cells_may_cross_blocks_and_keep_the_count_of_rows(write):
    rows = ['5" screen,1', *['"' + "line\n" * 300 + '",0'] * 400]
    assert cd.clicks(write("log.csv", "\n".join(["site,click", *rows])), "click", bits=8).n == 401
    with pytest.raises(cd.DataError, match=r"'x' in row 403 \(line 120403\)"):
        cd.clicks(write("log.csv", "\n".join(["site,click", *rows, "a,x"])), "click", bits=8)


def test_parquet_codes_and_empty_cells_count_as_their_text(log, write):
    log = log.assign(device=log.device.where(log.site > 3), site=log.site.astype("Int64").where(log.site > 0))
    log = log.assign(none=pd.Series(None, log.index, "string"), ts=log.ts.dt.tz_localize("Asia/Tokyo"))
    expected = cd.clicks(write("log.csv", text(log)), **OPTIONS).to_dict()
    for coded in (True, False):
        path = write("log.parquet", log.to_parquet(row_group_size=700, use_dictionary=coded))
        assert cd.clicks(path, **OPTIONS).to_dict() == expected
    frame = pl.from_pandas(log).cast({"device": pl.Categorical})
    assert cd.clicks(frame, **OPTIONS).to_dict() == expected


def test_a_cut_archive_is_an_error(long_log, write):
    with pytest.raises(cd.FileError, match="cut short"):
        cd.clicks(write("log.csv.gz", SAVED["gzip"](long_log[0])[:-500]), **OPTIONS)


def test_a_fault_in_the_reading_thread_names_the_flag(run, write):
    path = write("log.csv", b"site,click\n" + b"caf\xe9,1\n" * 50_000 + b"\x81,0\n")
    assert "Give its --encoding." in run("clicks", path, "--label", "click").err


def test_seconds_count_in_dates_of_any_spelling(write):
    path = write("log.csv", "ts,site,click\n3/18/2024 1:05:07.5 PM,a,1\n3/18/2024 1:05:07.25 PM,b,0\n")
    with pytest.raises(cd.DataError, match=r"row 3, .* later \(2024-03-18 13:05:07.5"):
        cd.clicks(path, "click", time="ts")


def test_doubtful_dates_need_their_order(write):
    path = write("log.csv", "ts,site,click\n01/02/2024,a,1\n01/03/2024,b,0\n")
    with pytest.raises(cd.DataError, match='date_order="dmy"'):
        cd.clicks(path, "click", time="ts")
    assert cd.clicks(path, "click", time="ts", date_order="mdy").over_time[0].name == "2024-01-02"


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", "--label click", "empty"),
        ("site,click\n", "--label click", "no rows"),
        ('click,"site\n', "--label click", "quotation mark"),
        ("site,click\na,1\n", "--label click --save a.html --report a.html", "Two outputs"),
        ("site,click\na,1\n", "--label clik", "Did you mean 'click'"),
        ("site,click\na,1\n", "", "--label"),
        ("site,click\na,1\n", "--label click --features site,Click", "cannot be a feature"),
        ("site,click\na,1\n", "--label click --crosses site", "two or more"),
        ("site,click\na,1\n", "--label click --alpha 0", "above 0"),
        ("site,click\na,1\n", "--label click --l1 nan", "0 or more"),
        ("site,click\na,1\n", "--label click --bits 40", "4 to 30"),
        ("site,click\na,1\n", "--label click --keep-negatives 10", "at most 1"),
        ("site,click,p\na,1,2\n", "--label click --baseline p", "a probability"),
        ("site,click\na,1\n", "--score out.csv", "needs a saved model"),
    ],
)
def test_bad_input(run, write, content, flags, message):
    outcome = run("clicks", write("log.csv", content), *flags.split())
    assert outcome.status == 2
    assert message in outcome.err
