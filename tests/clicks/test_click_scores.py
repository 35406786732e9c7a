"""The learner and its scores, against a plain transcription of the paper and against scikit-learn."""

import json
import math
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import log_loss, roc_auc_score

import causal_dag as cd


def by_the_paper(rows, labels, alpha=0.1, beta=1.0, l1=1.0, l2=1.0, stop_after=math.inf):
    z, n, predictions = defaultdict(float), defaultdict(float), []
    for step, (row, label) in enumerate(zip(rows, labels, strict=True)):
        weights = {
            i: 0
            if abs(z[i]) <= l1
            else -(z[i] - math.copysign(l1, z[i])) / ((beta + n[i] ** 0.5) / alpha + l2)
            for i in ["intercept", *enumerate(row)]
        }
        predictions.append(1 / (1 + math.exp(-sum(weights.values()))))
        gradient = predictions[-1] - label
        for i, weight in weights.items() if step < stop_after else ():
            z[i] += gradient - ((n[i] + gradient**2) ** 0.5 - n[i] ** 0.5) / alpha * weight
            n[i] += gradient**2
    return np.array(predictions)


def pairs(log):
    return list(zip(log.site, log.device, strict=True))


@pytest.mark.parametrize("rates", [{}, {"alpha": 0.5, "beta": 0.2, "l1": 0, "l2": 3}, {"beta": 0, "l2": 0}])
def test_follows_the_paper(log, rates):
    expected = by_the_paper(pairs(log), log.click, **rates)
    result = cd.clicks(log, "click", **rates)
    assert result.log_loss == pytest.approx(log_loss(log.click, expected), rel=1e-10)
    assert result.last_prediction == pytest.approx(expected[-1], rel=1e-10)


def test_a_cross_is_one_more_feature(log):
    expected = by_the_paper([(*pair, pair) for pair in pairs(log)], log.click)
    for crosses in ("site:device", [("Device", "site")]):
        found = cd.clicks(log, "click", crosses=crosses).log_loss
        assert found == pytest.approx(log_loss(log.click, expected), rel=1e-10)


def test_scores_overall_over_time_and_by_segment(log):
    log["p"] = by_the_paper(pairs(log), log.click)
    log["running"] = (log.click.cumsum() - log.click + 0.5) / (log.index + 1)
    result = cd.clicks(log, "click", features="site,device", time="ts", by="device")
    groups = [(result.total, log)]
    groups += [(each, log[log.device == each.name]) for each in result.segments["device"]]
    groups += [(each, log[log.ts.dt.floor("h") == pd.Timestamp(each.name)]) for each in result.over_time]
    assert len(groups) == 1 + 3 + 17
    for found, rows in groups:
        loss, rate = log_loss(rows.click, rows.p), np.full(len(rows), rows.click.mean())
        assert (found.n, found.positives) == (len(rows), rows.click.sum())
        assert found.model.log_loss == pytest.approx(loss)
        assert found.model.normalised_entropy == pytest.approx(loss / log_loss(rows.click, rate))
        assert found.model.calibration == pytest.approx(rows.p.sum() / rows.click.sum())
        tolerance = 1e-5 if found is result.total else 5e-3
        assert found.model.auc == pytest.approx(roc_auc_score(rows.click, rows.p), abs=tolerance)
        assert found.relative_change == pytest.approx(loss / log_loss(rows.click, rows.running) - 1)


def test_the_level_sets_the_intervals_and_nothing_else(log):
    log["p"] = by_the_paper(pairs(log), log.click)
    log["old"] = 0.3
    usual = cd.clicks(log, "click", features="site,device", baseline="old", by="site")
    result = cd.clicks(log, "click", features="site,device", baseline="old", by="site", level=0.8)
    assert result.to_dict() == usual.to_dict() | {"level": 0.8}
    assert "80% intervals" in result.report().figures[0].caption

    first = log[: result.over_time[0].n]
    ours, theirs = (-stats.bernoulli.logpmf(first.click, first[column]) for column in ("p", "old"))
    differences = 100 * (ours - theirs) / theirs.mean()
    expected = stats.norm.interval(0.8, differences.mean(), stats.sem(differences, ddof=0))
    first_bar = result.plot().axes[0].collections[0].get_segments()[0]
    assert first_bar[:, 1] == pytest.approx(expected)


def test_periods_widen_across_batches(make_log):
    log = make_log(70_000).assign(ts=lambda frame: frame.ts + pd.Timedelta(hours=31))
    found = cd.clicks(log, "click", time="ts", bits=10).over_time
    days = log.groupby(log.ts.dt.floor("D")).click.agg(["size", "sum"])
    assert [(pd.Timestamp(each.name), each.n, each.positives) for each in found] == list(days.itertuples())


def test_flags_the_segment_that_moves_against_the_total(make_log):
    log = make_log(20_000)
    # The old model is poor, except on tablets, where it has inside knowledge.
    log["old"] = np.where(log.device == "tablet", 0.3 + 0.25 * log.click, 0.05)
    result = cd.clicks(log, "click", baseline="old", by="device")
    assert result.total.baseline.log_loss == pytest.approx(log_loss(log.click, log.old))
    assert result.relative_change < 0
    assert result.against_total == (("device", "tablet"),)
    assert [row["segment"] for row in result.to_dict()["segments"] if row["against_total"]] == ["tablet"]


def test_segments_of_pure_noise_are_seldom_flagged():
    rng, rows, alarms = np.random.default_rng(0), 100_000, 0
    for _ in range(8):
        site = rng.integers(50, size=rows)
        click = rng.random(rows) < 0.015 * np.exp(np.linspace(-1.1, 1.1, 50))[site]
        log = pd.DataFrame({"site": site, "noise": rng.integers(200, size=rows), "click": click})
        alarms += bool(cd.clicks(log, "click", features="site", by="noise", bits=10).against_total)
    assert alarms <= 1


def test_segments_past_the_limit_are_pooled(log):
    result = cd.clicks(log.assign(user=log.index // 2), "click", features="site", by="user")
    assert (result.segments["user"][0].name, result.segments["user"][0].n) == ("(other)", 1000)
    assert len(result.segments["user"]) == 1001
    assert not result.against_total


def test_downsampling_keeps_predictions_calibrated(make_log):
    log = make_log(200_000, level=-5.3)
    full, sampled = (cd.clicks(log, "click", keep_negatives=share, bits=12) for share in (1, 0.05))
    assert sampled.n == len(log)
    assert sampled.calibration == pytest.approx(1, abs=0.06)
    assert sampled.model.predict(log).mean() == pytest.approx(log.click.mean(), rel=0.1)
    assert sampled.log_loss == pytest.approx(full.log_loss, rel=0.02)
    assert sampled.log_loss != full.log_loss


def test_freshness_scores_a_frozen_model_as_the_world_drifts(make_log):
    log = pd.concat([make_log(2000, seed=1), make_log(2000, seed=2)], ignore_index=True).drop(columns="ts")
    result = cd.clicks(log, "click")
    assert result.frozen_after == 1024
    frozen = by_the_paper(pairs(log), log.click, stop_after=1024)
    for age, start in zip(result.freshness, range(1024, 4000, 500), strict=True):
        rows = slice(start, start + 500)
        assert age.model.log_loss == pytest.approx(log_loss(log.click[rows], frozen[rows]), rel=1e-6)
    assert result.freshness[-1].relative_change > 0.05 > result.freshness[0].relative_change


def test_default_features_leave_out_what_would_mislead(log):
    rng, rows = np.random.default_rng(1), len(log)
    log = log.assign(
        request=[f"r{n}" for n in rng.permutation(rows)],
        bid=rng.random(rows).round(3),
        unix=1_700_000_000 + log.index // 5,
        purchase=log.click * (rng.random(rows) < 0.2),
        engaged=log.click | (rng.random(rows) < 0.1),
    )
    result = cd.clicks(log, "click")
    assert result.model.settings.features == ("device", "site")
    assert all(
        f"'{name}'" in result.notes[0] for name in ("ts", "request", "bid", "unix", "purchase", "engaged")
    )
    assert "gives the label away" in cd.clicks(log, "click", features="site,purchase").notes[0]
    with pytest.raises(cd.DataError, match="No column can serve"):
        cd.clicks(log[["bid", "click"]], "click")


def test_notes_a_sorted_label_and_a_full_table(log):
    notes = " ".join(cd.clicks(log.sort_values("click"), "click", bits=5).notes)
    assert "sorted by its label" in notes
    assert "Raise bits=" in notes


def test_a_log_with_no_positives_gives_strict_json_and_a_page(run, log, tmp_path):
    log.assign(click=0).to_csv(path := tmp_path / "log.csv", index=False)
    found = run("clicks", path, "--label", "click", "--json", "--report", tmp_path / "page.html").json
    assert found["auc"] is None
    assert found["log_loss"] > 0
    assert "<img" in (tmp_path / "page.html").read_text()


@pytest.mark.reference
@pytest.mark.parametrize(("name", "label"), [("hillstrom", "visit"), ("obd_men", "click")])
def test_reference_values(run, shared, name, label):
    expected = json.loads((shared / "audiences/reference.json").read_text())[name]["ftrl"]
    found = run("clicks", shared / "audiences" / expected["file"], "--label", label, "--json").json
    found |= {"progressive_logloss": found["log_loss"], "baseline_logloss": found["baseline"]["log_loss"]}
    for key in expected.keys() - {"file", "peer", "spec", "tol", "vowpalwabbit_9_11_logloss"}:
        assert found[key] == pytest.approx(expected[key], rel=expected["tol"]), key
