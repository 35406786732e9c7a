"""`discover` as a user meets it, on tables whose graph is known."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causal_dag as cd


def linear(edges, rows=2_000, seed=1):
    graph, rng, values = cd.Graph(edges), np.random.default_rng(seed), {}
    for node in graph.order:
        values[node] = rng.normal(size=rows) + sum(0.8 * values[name] for name, _ in graph.parents(node))
    return pd.DataFrame(values)


def learn(data, **options):
    return cd.discover(data, **{"bootstrap": 0, **options})


def texts(found):
    return {str(each) for each in found.edges}


def series(keep, shape, seed=4):
    return lfilter([1], [1, -keep], np.random.default_rng(seed).normal(size=shape))


@pytest.mark.parametrize("method", ["ges", "pc"])
def test_stability_and_direction(method):
    found = cd.discover(linear(["a, b -> c -> d", "e -> f"]), method=method, bootstrap=15)
    edges = {str(each): each for each in found.edges}
    assert edges.keys() == {"a -> c", "b -> c", "c -> d", "e -- f"}
    assert all(each.stability == 1 for each in found.edges)
    assert edges["c -> d"].forward > 0.8 > max(edges["e -- f"].forward, edges["e -- f"].backward)
    assert found.graph.hypothesis
    assert [edge[:2] for edge in found.graph.undecided] == [("e", "f")]


def test_an_edge_at_the_threshold_is_in_about_half_of_the_resamples():
    x, noise = np.linalg.qr((z := np.random.default_rng(0).normal(size=(3_000, 2))) - z.mean(0))[0].T
    data = pd.DataFrame({"x": x, "y": noise + 2.62 / 3_000**0.5 * x})
    assert 0.35 < cd.discover(data, method="pc", bootstrap=80).edges[0].stability < 0.7


def test_a_direction_that_resamples_dispute_is_written_as_undecided():
    data = linear(["a -> c", "b -> d"], 300)
    data["c"] += 0.2 * data.pop("b")
    found = cd.discover(data.assign(c=data.c + 0.07 * data.d), bootstrap=40)
    unstable = {each.edge for each in found.edges if each.direction == "unstable"}
    assert unstable
    assert unstable <= set(found.graph.undecided)


def test_labels_flags_and_what_is_no_variable():
    rng = np.random.default_rng(2)
    region, coupon = rng.integers(3, size=900), rng.random(900) < 0.4
    data = pd.DataFrame({
        "region": np.array(["east", "north", "west"])[region], "coupon": np.where(coupon, "yes", "no"),
        "spend": (region == 1) + coupon + rng.normal(size=900), "user_id": rng.permutation(900) * 7,
        "email": [f"u{n}@shop" for n in range(900)], "row": range(900), "country": "FR", "blank": np.nan,
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(10**8, size=900), unit="s"),
    })  # fmt: skip
    before = data.copy()
    found = learn(data)
    assert texts(found) == {"coupon -> spend", "region -> spend"}
    assert found.left_out == {
        "blank": "empty", "country": "constant", "email": "an ID", "joined": "dates", "row": "a row number",
        "user_id": "an ID",
    }  # fmt: skip
    assert "user_id (an ID)" in str(found)
    pd.testing.assert_frame_equal(data, before)


@pytest.mark.parametrize("unit", [None, "shop"])
def test_row_and_column_order_change_nothing(unit):
    data = linear(["a -> b -> c", "a -> d <- e"], 60).assign(shop=np.arange(60) % 10)
    shuffled = data.sample(frac=1, random_state=1).iloc[:, ::-1]
    assert learn(data, bootstrap=8, unit=unit).to_dict() == learn(shuffled, bootstrap=8, unit=unit).to_dict()


def test_the_hash_seed_changes_nothing_and_only_json_is_printed(run, tmp_path):
    linear(["a -> b -> c", "a -> d <- e"], 60).to_csv(path := tmp_path / "rows.csv", index=False)
    words = ["discover", str(path), "--json", "--bootstrap", "5", "--tier", "a,e", "--tier", "c,d"]
    done = subprocess.run(
        [sys.executable, "-m", "causal_dag", *words], capture_output=True, text=True,
        env={**os.environ, "PYTHONHASHSEED": "12345"},
    )  # fmt: skip
    assert (done.stdout, done.stderr) == (run(*words).out, "")
    quiet = run(*words, "--method", "pc")
    assert (quiet.json["method"], quiet.err) == ("pc", "")


@pytest.mark.parametrize("method", ["ges", "pc"])
def test_persistence_drift_and_seasons_make_no_links(method):
    weeks = np.arange(260)
    values = series(0.6, (3, 260)) + weeks / 40 + 2 * np.sin(2 * np.pi * weeks / 52.18)
    data = pd.DataFrame(dict(zip("abc", values, strict=True)))
    assert len(learn(data, method=method).edges) >= 2
    dated = data.assign(date=pd.date_range("2020-01-06", periods=260, freq="7D"))
    found = learn(dated, method=method, bootstrap=2)
    expected = {f"{cause} -> {x}" for x in "abc" for cause in ("trend", "season", f"{x}[t-1]")}
    assert texts(found) == expected
    assert (found.graph.details("season").calendar, found.resampled) == ("yearly", "blocks of 7 periods")
    assert cd.estimate(found.graph, dated, "a", "b").n > 250


def test_a_deeper_lag_is_found_and_does_not_cross_a_gap():
    tv, noise = np.random.default_rng(3).normal(size=(2, 300))
    data = pd.DataFrame({"week": range(300), "tv": tv, "sales": np.roll(tv, 3) + noise}).drop(index=100)
    found = learn(data)
    assert (texts(found), found.lags, found.n) == ({"tv[t-3] -> sales"}, 3, 293)
    assert "tv[t-3] -> sales" not in texts(learn(data, forbid="tv[t-3..t] -> sales"))
    assert "sales[t-5] -> tv" in texts(learn(data, require="sales[t-5] -> tv"))


def test_a_column_that_the_calendar_fixes_takes_its_place():
    wave = np.sin(2 * np.pi * np.arange(200) / 52)
    a, b = series(0, (2, 200), seed=2) + 2 * wave
    found = learn(pd.DataFrame({"week": range(200), "wave": wave, "a": a, "b": b}))
    assert texts(found) == {"wave -> a", "wave -> b"}


def test_months_and_holidays_have_no_causes():
    dates = pd.date_range("2020-01-06", periods=208, freq="7D")
    holiday = np.arange(208) % 52 == 50
    a, b = series(0, (2, 208), seed=2) + 2 * np.sin(2 * np.pi * dates.month.to_numpy() / 12)
    found = learn(
        pd.DataFrame(
            {"date": dates, "month": dates.month_name(), "holiday": holiday, "a": a + 5 * holiday, "b": b}
        )
    )
    assert {each.target for each in found.edges} == {"a", "b"}
    assert {each.source for each in found.edges} - {"month", "season"} == {"holiday"}


def test_a_short_panel_is_searched_within_units():
    x, y, z = series(0, (3, 300, 10)) + np.random.default_rng(0).normal(0, 3, (300, 1))
    shop, week = np.indices(x.shape).reshape(2, -1)
    data = pd.DataFrame({"shop": shop, "week": week, "x": x.ravel(), "y": (x + y).ravel(), "z": z.ravel()})
    found = learn(data.assign(area=shop % 7), unit="shop", bootstrap=2)
    assert (texts(found), found.resampled) == ({"x -- y"}, "whole units")
    assert found.left_out["area"] == "constant within each unit"


def test_what_all_units_share_counts_once_a_period():
    shop, week = np.indices((50, 40)).reshape(2, -1)
    tv, rain = series(0, (2, 40))[:, week]
    sales = tv + series(0, 2_000, seed=2)
    found = learn(
        pd.DataFrame({"shop": shop, "week": week, "tv": tv, "rain": rain, "sales": sales}), unit="shop"
    )
    assert texts(found) == {"tv -> sales"}


@pytest.mark.parametrize("method", ["ges", "pc"])
@pytest.mark.parametrize(
    ("true", "declared", "latent", "differences"),
    [
        (["a -> b -> c"], ["c -> b -> a"], [], {}),
        (["a -> b -> c"], ["a -> b -> c", "a -> c"], [], {"missing": ("a -> c",)}),
        (["a -> b -> c", "a -> c"], ["a -> b -> c"], [], {"extra": ("a -- c",)}),
        (["a, c -> b"], ["a -> b -> c"], [], {"reversed": ("b -> c",)}),
        (["a -> b -> c"], ["a, c -> b"], [], {"reversed": ("a -> b", "c -> b")}),
        (["a -> b <- u -> c <- d"], ["a -> b <- u -> c <- d"], ["u"], {}),
        (["a -> b <- u -> c <- d"], ["a -> b <-> c <- d"], [], {}),
        (["z -> x -> y", "u -> x, y"], ["z -> x -> y", "u -> x, y"], ["u"], {}),
        (["a -> u -> b", "c -> d"], ["a -> u -> b, c", "c -> d"], ["u"], {"missing": ("a -> c",)}),
    ],
)
def test_comparison_counts_only_real_differences(true, declared, latent, differences, method):
    found = learn(linear(true), method=method, compare=cd.Graph(declared, latent=latent)).comparison
    listed = {"missing": found.missing, "extra": found.extra, "reversed": found.reversed}
    assert {verdict: edges for verdict, edges in listed.items() if edges} == differences
    assert found.agrees == (not differences)


def test_comparison_follows_the_graphs_columns_and_says_what_it_did_not_test():
    data = linear(["a -> b", "c -> d"]).rename(columns={"a": "Ad spend"})
    graph = cd.Graph(["a[t-2..t] -> b", "gone -> b"], nodes={"a": {"column": "Ad spend"}})
    found = learn(data, compare=graph)
    assert (found.comparison.agrees, found.comparison.edges("untested")) == (True, ("a[t-2..t-1] -> b",))
    assert (found.left_out, found.graph.details("a").column) == ({"gone": "no such column"}, "Ad spend")


def test_what_the_units_absorb_excuses_no_edge():
    data = linear(["a -> b"], 400).assign(shop=np.arange(400) % 20, area=np.arange(400) % 4)
    found = learn(data, compare=cd.Graph(["shop, area -> a, b"], unit="shop"))
    assert found.comparison.extra == ("a -- b",)


def test_the_written_draft_warns_wherever_it_is_used(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = linear(["z -> x -> y", "z -> y"], 300).rename(columns={"z": "Size, <b>m²"})
    data.to_csv("rows.csv", index=False)
    flags = "--treatment x --outcome y --bootstrap 3 -o draft.yaml --plot draft.svg --report draft.html"
    assert run("discover", "rows.csv", *flags.split()).status == 0
    assert "cannot tell" in (tmp_path / "draft.svg").read_text()
    assert "<b>m²" not in (tmp_path / "draft.html").read_text()
    assert run("convert", "draft.yaml", "-o", "again.yaml").status == 0
    assert len(cd.load_graph("again.yaml").undecided) == 3
    for words in (
        ["identify"],
        ["check", "--adjust", ""],
        ["estimate", "rows.csv"],
        ["diagnose", "rows.csv"],
    ):
        notes = " ".join(run(words[0], "again.yaml", *words[1:], "--json").json["notes"])
        assert "rests on a hypothesis" in notes
        assert "Do not act on this answer" in notes
    assert run("discover", "rows.csv", "--compare", "draft.yaml", "-o", "draft.yaml").status == 2
    assert "destroy an input" in run("discover", "rows.csv", "--report", "rows.csv").err


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda d: d.head(12), {}, "Too few rows: the table gives 12"),
        (lambda d: d.assign(twin=3 * d.spend + 1), {}, "'twin' duplicates 'spend'"),
        (lambda d: d.assign(total=d.spend + d.visits), {}, "follows exactly from 'spend' and 'total'"),
        (lambda d: d.set_axis(["a", "a", "b"], axis=1), {}, "More than one column could be 'a'"),
        (lambda d: d[["spend"]].assign(k=1), {}, "only 'spend'. Left out k \\(constant\\)"),
        (lambda d: d.assign(k=1), {"require": "k -> sales"}, "'k' is left out"),
        (lambda d: d.assign(sales=d.sales.mask(d.index == 3)), {}, 'missing="drop"'),
        (None, {"require": "spnd -> sales"}, "Did you mean 'spend'"),
        (None, {"exclude": "vists"}, "Did you mean 'visits'"),
        (None, {"require": "spend -> sales", "forbid": "Spend -> sales"}, "both required and forbidden"),
        (None, {"require": "spend -> sales -> spend"}, "runs in a circle"),
        (None, {"require": "sales -> sales"}, "runs in a circle"),
        (None, {"require": "sales -> visits -> spend", "tiers": ["spend", "sales"]}, "put 'spend' before"),
        (None, {"tiers": ["spend", "spend, sales"]}, "in two tiers"),
        (None, {"tiers": "spend, sales"}, "One tier"),
        (None, {"forbid": "spend <-> sales"}, "forbid both directions"),
        (None, {"lags": 1}, "need a time axis"),
        (None, {"alpha": 5}, "between 0 and 1"),
        (None, {"bootstrap": -1}, "whole number"),
        (None, {"method": "gez"}, "Did you mean 'ges'"),
        (None, {"forbidden": "a -> b"}, "Did you mean 'forbid'"),
    ],
)
def test_bad_input(change, options, message):
    data = linear(["spend -> visits -> sales"], 50)
    with pytest.raises(cd.CausalDagError, match=message):
        learn(change(data) if change else data, **options)
