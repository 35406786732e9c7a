import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, ttest_ind

import causal_dag as cd


def test_curves_match_brute_force_with_ties(trial, customers):
    data = customers(600).assign(mine=lambda frame: frame["a"].clip(-1.5, 1.5).round())
    result = cd.uplift(trial, data, rank_by="mine")
    assert result.curve["score"].tolist()[1:] == sorted(set(data["mine"]), reverse=True)
    for point in result.curve[1:].itertuples():
        top = data[data["mine"] >= point.score]
        untreated, treated = (arm["y"] for _, arm in top.groupby("t"))
        gap, error = treated.mean() - untreated.mean(), np.hypot(treated.sem(), untreated.sem())
        assert (point.rows, point.uplift) == pytest.approx((len(top), gap * len(top)))
        assert (point.qini, point.qini_high) == pytest.approx(
            len(treated) * (gap + np.array([0, 1.959964]) * error)
        )
    means = data.groupby(["mine", "t"])["y"].mean().unstack()[::-1]
    assert result.deciles["effect"].tolist() == pytest.approx((means[1] - means[0]).tolist())


def test_the_area_takes_every_distinct_score(trial, customers):
    data = customers(20_000).round({"a": 4})
    running = data.assign(n=1, hit=data["y"] * data["t"]).groupby("a").sum()[::-1].cumsum()
    untreated = ((running["y"] - running["hit"]) / (running["n"] - running["t"])).where(
        running["n"] > running["t"], 0
    )
    qini = np.append(0, running["hit"] - untreated * running["t"])
    area = np.trapezoid(qini, np.append(0, running["n"])) - qini[-1] * len(data) / 2
    assert cd.uplift(trial, data, rank_by="a").qini_area == pytest.approx(area / len(data) ** 2)


def test_equal_and_reversed_scores(trial, customers):
    data = customers()
    flat = cd.uplift(trial, data, rank_by=np.ones(len(data)), cost=0.1)
    assert (flat.qini_area, len(flat.deciles), flat.targeting.share) == (0, 1, 1)
    assert "worse than chance" in str(cd.uplift(trial, data, rank_by=-data["a"][::-1]))


def test_weights_undo_confounding(confounded, customers):
    data = customers(4000, lambda a, b: 1, confounding=1)
    result = cd.uplift(confounded, data, rank_by="a")
    assert np.diff(data.groupby("t")["y"].mean())[0] > 2.5
    assert (result.curve["uplift"] / result.curve["rows"])[30:].tolist() == pytest.approx([1] * 71, abs=0.2)
    assert not result.effects_differ


def test_a_graph_that_wrongly_says_random_is_caught(trial, customers):
    result = cd.uplift(trial, customers(confounding=1), method="t")
    assert "features predict it" in str(result)
    assert result.curve["uplift"].iloc[-1] / result.n == pytest.approx(1, abs=0.2)


def test_rows_with_no_look_alikes_are_left_out(confounded, customers):
    data = customers(confounding=0.5)
    data = data[(data["b"] < 0.5) | (data["t"] == 1)]
    result = cd.uplift(confounded, data, method="t")
    assert result.estimand == "overlap_ate" and result.n == len(result.scores) < len(data)
    assert (data["b"].to_numpy()[result.scores["row"]] > 0.7).mean() < 0.01


def test_noise_is_seldom_called_a_difference(trial, customers):
    tables = (customers(300, lambda a, b: 1, seed=seed) for seed in range(60))
    assert sum(cd.uplift(trial, table, method="t").effects_differ for table in tables) <= 3


def test_the_share_is_right_and_its_profit_is_not_flattered(trial, customers):
    # Treating pays where 2 * (1 + a) > 3, which is for 31%.
    chosen = cd.uplift(trial, customers(8000), method="t", cost=3, margin=2).targeting
    assert (chosen.share, chosen.profit.value) == pytest.approx((0.31, 0.396), abs=0.06)
    peaks, reported, true = [], [], []
    for seed in range(40):
        data = customers(400, lambda a, b: 0.6 * a, seed=seed)
        result = cd.uplift(trial, data.assign(y=data["y"] - 2 * data["b"]), rank_by="a", cost=0)
        peaks.append(result.curve["profit"].max())
        reported.append(result.targeting.profit.value)
        true.append((data["effect"] * result.scores["target"]).mean())
    assert np.mean(reported) < np.mean(true) + 0.015 < np.mean(peaks)


def test_bounds_hold_the_true_shares(trial):
    rng = np.random.default_rng(0)
    a, t, luck = rng.integers(2, size=6000), rng.integers(2, size=6000), rng.uniform(size=6000)
    without, with_it = luck < np.where(a, 0.1, 0.9), luck < np.where(a, 0.6, 0.6)
    data = pd.DataFrame({"a": a, "b": rng.uniform(size=6000), "t": t, "y": np.where(t, with_it, without)})
    bounds = cd.uplift(trial, data, method="t").bounds
    kinds = with_it & ~without, with_it & without, ~with_it & ~without, ~with_it & without
    for (low, high), kind in zip(bounds.values(), kinds, strict=True):
        assert low - 0.015 <= kind.mean() <= high + 0.015
    # The response rates alone give 0 to 0.4, and within the two groups 0.15 to 0.25.
    assert bounds["sleeping dog"] == pytest.approx((0.15, 0.25), abs=0.04)


def test_ab_table_is_welch(trial, customers):
    data = customers(90)
    row = cd.uplift(trial, data, method="t").ab_table.iloc[0]
    welch = ttest_ind(data["y"][data["t"] == 1], data["y"][data["t"] == 0], equal_var=False)
    assert (row["low"], row["high"], row["p_value"]) == pytest.approx(
        (*welch.confidence_interval(), welch.pvalue)
    )


def test_a_customers_repeated_rows_count_once(trial, customers):
    data = customers(500).assign(customer=lambda frame: "c" + frame.index.astype(str))
    once, thrice = (cd.uplift(trial, pd.concat([data] * k), rank_by="a", unit="customer") for k in (1, 3))
    assert thrice.std_error == pytest.approx(once.std_error)
    assert thrice.ab_table["std_error"][0] == pytest.approx(once.ab_table["std_error"][0])
    assert thrice.curve["uplift_high"].iloc[-1] == pytest.approx(
        3 * once.curve["uplift_high"].iloc[-1], rel=1e-3
    )
    assert once.scores["unit"].tolist() == data["customer"].tolist()


def test_the_level_sets_every_interval_and_no_decision(trial, customers):
    data = customers(600)
    usual, narrow = (cd.uplift(trial, data, method="t", cost=1, level=level) for level in (None, 0.8))
    z = norm.ppf(0.9)
    assert (narrow.value, narrow.std_error, narrow.level) == (usual.value, usual.std_error, 0.8)
    assert narrow.scores.equals(usual.scores) and narrow.bounds == usual.bounds
    for each in (narrow, narrow.slope, narrow.targeting.profit, narrow.targeting.profit_of_everyone):
        assert each.interval == pytest.approx(norm.interval(0.8, each.value, each.std_error))
    for table in (narrow.deciles, narrow.segments.dropna()):
        assert (table["high"] - table["effect"]).tolist() == pytest.approx((z * table["std_error"]).tolist())
    for name in ("qini", "uplift"):
        wide, thin = ((each.curve[f"{name}_high"] - each.curve[name]).dropna() for each in (usual, narrow))
        assert thin.tolist() == pytest.approx((wide * z / norm.ppf(0.975)).tolist())
    welch = ttest_ind(data["y"][data["t"] == 1], data["y"][data["t"] == 0], equal_var=False)
    assert narrow.ab_table[["low", "high"]].iloc[0].tolist() == pytest.approx(welch.confidence_interval(0.8))
    legends = " ".join(label for axes in narrow.plot().axes for label in axes.get_legend_handles_labels()[1])
    for text in (str(narrow), legends):
        assert "80% interval" in text and not re.search("95% (interval|low|high|band)", text)
    assert narrow.to_dict()["level"] == 0.8
