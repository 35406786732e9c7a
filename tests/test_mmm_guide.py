"""The manual's media-mix examples have known returns, and their graphs fit the tools' own sample tables."""

import pytest

import causal_dag as cd

CASES = {
    "national": (208, "robyn_dt_simulated_weekly.csv", "robyn", "tv", (2.5, 1.2),
                 {"facebook": 3, "ooh": 1, "print": 2, "search": 4, "tv": 3.7}),
    "geo": (156, "meridian_geo_full_funnel_data.csv", "meridian", "video", (1, 3),
            {"display": 3, "native": 2, "video": 4}),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_stated_returns_are_true_and_recovered(case, root):
    periods, _, _, split, parts, totals = CASES[case]
    model = cd.load_model(root / f"docs/examples/{case}_model.yaml")
    result = cd.estimate(model, model.sample(10 * periods, seed=2), each=True)
    pairs = [(result[name].effect, truth) for name, truth in totals.items()]
    for part, truth in [*pairs, *zip((result[split].direct, result[split].indirect), parts, strict=True)]:
        assert abs(part.value - truth) < 3.5 * part.std_error < 0.7


@pytest.mark.reference
@pytest.mark.parametrize("case", CASES)
def test_the_graphs_run_on_the_tools_own_tables(case, root, shared, run, tmp_path):
    _, name, tool, split, _, totals = CASES[case]
    inputs = root / f"docs/examples/{case}_graph.yaml", shared / "mmm" / name
    each = run("estimate", *inputs, "--each", "--json").json["each"]
    assert each.keys() == totals.keys() and all(row["std_error"] > 0 for row in each.values())
    assert each[split]["value"] == pytest.approx(
        each[split]["direct"]["value"] + each[split]["indirect"]["value"]
    )
    channels = run("export", *inputs, "--to", tool, "-o", tmp_path, "--json").json["channels"]
    assert [name for name, row in channels.items() if row["meaning"] != "total"] == [split]
