"""Saving, continuing and scoring."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

VERSION_1 = Path(__file__).with_name("version_1.npz")


@pytest.mark.parametrize("options", [{}, {"time": "ts", "keep_negatives": 0.3, "crosses": "site:device"}])
def test_save_and_continue_equals_one_pass(log, tmp_path, options):
    whole = cd.clicks(log, "click", **options)
    first = cd.clicks(log[:1000], "click", save=tmp_path / "model", **options)
    second = cd.clicks(log[1000:], model=tmp_path / "model")
    assert np.array_equal(second.model.table, whole.model.table)
    assert second.model.progress == whole.model.progress
    for side in ("model", "baseline"):
        losses = [getattr(each.total, side).log_loss * each.n for each in (first, second, whole)]
        assert losses[0] + losses[1] == pytest.approx(losses[2], rel=1e-12)


def test_a_continued_model_is_left_alone_and_is_the_frozen_one(log):
    model, later = cd.clicks(log[:1000], "click").model, log[1000:]
    chances = model.predict(later.drop(columns="click"))
    result = cd.clicks(later, model=model)
    assert np.array_equal(model.predict(later), chances)
    frozen = sum(age.model.log_loss * age.n for age in result.freshness)
    assert frozen == pytest.approx(-np.log(np.where(later.click, chances, 1 - chances)).sum(), rel=1e-6)


@pytest.mark.parametrize("change", [{"alpha": 0.2}, {"features": "site"}, {"bits": 20}, {"time": "ts"}])
def test_other_settings_are_refused(log, change):
    model = cd.clicks(log[:1000], "click").model
    assert cd.clicks(log[1000:], "Click", features=["site", "device"], alpha=0.1, model=model).n == 2000
    with pytest.raises(cd.OptionError, match=f"Leave out {next(iter(change))}="):
        cd.clicks(log[1000:], model=model, **change)


def test_a_stated_default_is_still_held_against_the_saved_settings(log):
    model = cd.clicks(log[:1000], "click", alpha=0.2, time="ts").model
    assert cd.clicks(log[1000:], model=model, alpha=None, time="none").model.settings == model.settings
    with pytest.raises(cd.OptionError, match=r"learnt with alpha=0.2, and cannot go on with 0.1"):
        cd.clicks(log[1000:], model=model, alpha=0.1)


def test_a_name_in_a_list_may_hold_a_comma_and_a_repeated_flag_adds(run, log, tmp_path):
    renamed = log.rename(columns={"site": "site, app"})
    saved = cd.clicks(renamed, "click", features=["site, app"], save=tmp_path / "model").model
    assert cd.load_click_model(tmp_path / "model").settings == saved.settings
    log.to_csv(path := tmp_path / "log.csv", index=False)
    found = run("clicks", path, "--label", "click", "--features", "site,ts", "--features", "device", "--json")
    assert found.json["features"] == ["device", "site", "ts"]


@pytest.mark.parametrize(
    ("time", "message"), [("ts", "has learnt up to 2024-03-18 05:33"), (None, "up to the row with index 999")]
)
def test_an_overlapping_log_is_refused(log, time, message):
    model = cd.clicks(log[:1000], "click", time=time).model
    with pytest.raises(cd.DataError, match=message):
        cd.clicks(log[800:], model=model)


def test_a_log_that_only_cycles_is_no_overlap():
    log = pd.DataFrame({"site": np.arange(400) % 20, "click": np.arange(400) % 2})
    assert cd.clicks(log[200:], model=cd.clicks(log[:200], "click").model).n == 200


def test_the_command_saves_continues_and_scores(run, log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log[:1000].to_csv("a.csv", index=False)
    log[1000:].to_csv("b.csv", index=False)
    assert run("clicks", "a.csv", "--label", "click", "--save", "a.npz").status == 0
    found = run("clicks", "b.csv", "--model", "a.npz", "--save", "b.npz", "--json").json
    assert (found["n"], found["rows_learnt"]) == (2000, 3000)
    assert run("clicks", "a.csv", "--model", "b.npz", "--score", "p.csv").status == 0
    assert pd.read_csv("p.csv").prediction.to_numpy() == pytest.approx(
        cd.clicks(log, "click").model.predict(log[:1000])
    )
    for flags in (["--save", "b.csv"], ["--report", "a.npz"], ["--score", "b.csv"]):
        assert "would destroy" in run("clicks", "b.csv", "--model", "a.npz", *flags).err


def test_an_hourly_job_replaces_its_model_whole_or_not_at_all(run, log, write, tmp_path):
    model = tmp_path / "model.npz"
    cd.clicks(log[:1000], "click", bits=12, save=model)
    before, hour = model.read_bytes(), log[1000:].to_csv(index=False)
    assert run("clicks", write("hour.csv", hour + "cut,"), "--model", model, "--save", model).status == 2
    assert model.read_bytes() == before
    assert run("clicks", write("hour.csv", hour), "--model", model, "--save", model).status == 0
    assert np.array_equal(cd.load_click_model(model).table, cd.clicks(log, "click", bits=12).model.table)


def test_a_version_1_file_opens_and_its_labels_keep_their_slots():
    """It learnt from 400 rows of each of these pairs, which clicked at the rates 0.1, 0.5 and 0.8."""
    rows = pd.DataFrame({"site": ["007", "7", "é.example"], "device": [True, False, True]})
    model = cd.load_click_model(VERSION_1)
    assert model.settings.crosses == (("device", "site"),)
    assert model.predict(rows) == pytest.approx([0.1, 0.5, 0.8], abs=0.04)
    assert cd.clicks(rows.assign(click=1, ts="2025-01-01"), model=model).model.progress.rows == 1203


def test_a_damaged_shape_is_refused(make_log, write, tmp_path):
    cd.clicks(make_log(), "click", features="ts", bits=12, save=tmp_path / "model.npz")
    content = (tmp_path / "model.npz").read_bytes()
    with pytest.raises(cd.FileError, match="damaged"):
        cd.load_click_model(write("model.npz", content.replace(b", 2), }", b", 1), }")))


def test_a_damaged_or_newer_file_is_refused(write, tmp_path):
    content = VERSION_1.read_bytes()
    flipped = content[:600] + bytes([content[600] ^ 1]) + content[601:]
    for damaged in (b"", b"site,click\n", content[:-100], flipped):
        with pytest.raises(cd.FileError, match="no click model, or it is damaged"):
            cd.load_click_model(write("model.npz", damaged))
    with np.load(VERSION_1) as archive:
        header = json.dumps(json.loads(archive["header"].tobytes()) | {"version": 2})
    np.savez(tmp_path / "newer.npz", header=np.frombuffer(header.encode(), np.uint8))
    with pytest.raises(cd.FileError, match="format version 2"):
        cd.load_click_model(tmp_path / "newer.npz")
