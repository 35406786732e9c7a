"""Every command gives one result for one table, however it was saved."""

import bz2
import lzma
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import causal_dag as cd

SERIES = cd.Graph(["price -> tv, sales", "tv -> sales"], treatment="tv", outcome="sales")
MEDIA = cd.Graph(["price -> tv, sales", "tv -> sales"], channels="tv", outcome="sales")
TRIAL = cd.Graph(["age, device, mail -> click"], treatment="mail", outcome="click")


def text(frame, **options):
    return frame.to_csv(index=False, **options)


def folder(frame, path):
    path.mkdir()
    for part, start in enumerate(range(0, len(frame), 1 + len(frame) // 11)):
        frame[start : start + 1 + len(frame) // 11].to_parquet(path / f"part.{part}.parquet")


def zipped(frame, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("export.csv", text(frame))


def sheet(frame, path):
    with path.open("wb") as file:
        frame.to_excel(file, index=False, startrow=2)


FILES = {
    "spaces, xz": lambda frame, path: path.write_bytes(
        lzma.compress(text(frame, sep=" ").encode(), preset=0)
    ),
    "German, bzip2": lambda frame, path: path.write_bytes(
        bz2.compress(
            f"Bericht\n{text(frame, sep=';', decimal=',', date_format='%d.%m.%Y %H:%M:%S')}".encode("cp1252")
        )
    ),
    "packed times, UTF-16, zstd": lambda frame, path: path.write_bytes(
        pa.compress(text(frame, sep="\t", date_format="%Y%m%d%H%M%S").encode("utf-16"), "zstd", asbytes=True)
    ),
    "zip": zipped,
    "workbook": sheet,
    "Feather": lambda frame, path: frame.to_feather(path),
    "folder": folder,
}
FRAMES = {"polars": pl.from_pandas, "Arrow": pa.Table.from_pandas}


@pytest.fixture(scope="module")
def tables():
    rng = np.random.default_rng(0)
    weeks = pd.date_range("2023-01-02", periods=40, freq="7D")
    price, tv = rng.uniform(1, 9, (2, 40)).round(2)
    series = pd.DataFrame(
        {
            "week": weeks,
            "price": price,
            "tv": tv,
            "sales": (50 + 2 * tv - price + rng.normal(size=40)).round(2),
        }
    )
    panel = pd.DataFrame(
        {
            "geo": np.repeat([*"abcd", "Île de Ré"], 40),
            "week": np.tile(weeks, 5),
            "sales": rng.normal(100, 3, 200).round(2),
        }
    )
    log = pd.DataFrame(
        {
            "time": pd.Timestamp("2024-01-13") + pd.to_timedelta(np.sort(rng.integers(10**6, size=300)), "s"),
            "age": rng.uniform(18, 70, 300).round(1),
            "device": rng.choice(["phone", "télé"], 300),
            "mail": rng.integers(2, size=300),
            "click": rng.integers(2, size=300),
        }
    )
    town = cd.city(people=150, seed=3)
    return {"series": series, "panel": panel, "log": log, "passes": town.passes, "town": town}


COMMANDS = {
    "estimate": ("series", lambda data, _: cd.estimate(SERIES, data).interval),
    "fit": ("series", lambda data, _: cd.fit(MEDIA, data, draws=100).summary.to_dict()),
    "diagnose": ("series", lambda data, _: cd.diagnose(SERIES, data).to_dict()),
    "discover": ("series", lambda data, _: cd.discover(data, bootstrap=2).graph.to_dict()),
    "export": ("series", lambda data, _: cd.export(SERIES, data, to="robyn").data.to_dict()),
    "lift": (
        "panel",
        lambda data, _: cd.lift(
            data, unit="geo", outcome="sales", treated="a", start="2023-08-07", method="did"
        ).to_dict(),
    ),
    "uplift": ("log", lambda data, _: cd.uplift(TRIAL, data, method="t_learner", learner="linear").to_dict()),
    "clicks": (
        "log",
        lambda data, _: cd.clicks(data, "click", features="device,mail", time="time", bits=8).to_dict(),
    ),
    "exposure": (
        "passes",
        lambda data, town: cd.exposure(
            town.people, data, town.visits, start=town.start, store=town.store, learner="logistic"
        ).to_dict(),
    ),
}


def without_notes(result):
    if not isinstance(result, dict):
        return result
    return {key: without_notes(value) for key, value in result.items() if key != "notes"}


@pytest.mark.usefixtures("short_chains")
@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.slow
def test_a_table_is_read_alike_however_it_was_saved(command, tables, tmp_path):
    name, run = COMMANDS[command]
    frame = tables[name]
    saved = {way: convert(frame) for way, convert in FRAMES.items()}
    for way, save in FILES.items():
        save(frame, tmp_path / way)
        saved[way] = tmp_path / way
    expected = without_notes(run(frame, tables["town"]))
    for way, given in saved.items():
        np.testing.assert_equal(without_notes(run(given, tables["town"])), expected, err_msg=way)
