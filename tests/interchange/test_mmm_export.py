"""`export`: the joint model's controls, its table, and each tool's conventions."""

import ast
import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import causal_dag as cd

TOOLS = ("meridian", "pymc-marketing", "robyn")
CARRY = cd.Graph(
    [
        "demand[t-1] -> demand -> queries -> search -> sales",
        "demand, radio, kind -> sales",
        "season -> radio, sales",
    ],
    nodes={"search": {"adstock": {"decay": 0.6, "max_lag": 3}}, "season": {"calendar": "yearly"}},
    latent=["demand"],
    treatment=["search", "radio"],
    outcome="sales",
    time="week",
)


def table(names=("queries", "search", "radio", "sales"), n=80):
    data = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (n, len(names))), columns=list(names))
    return data.assign(week=pd.date_range("2023-01-02", periods=n, freq="7D"), kind=["a", "b c"] * (n // 2))


def test_each_tool_gets_its_own_adstock_convention():
    meridian, pymc, robyn = (cd.export(CARRY, to=tool).settings for tool in TOOLS)
    assert meridian["with_media"]["media_channels"] == pymc["MMM"]["channel_columns"] == ["radio", "search"]
    assert (meridian["ModelSpec"]["max_lag"], meridian["PriorDistribution"]["alpha_m"]) == (3, [0, 0.6])
    assert (pymc["GeometricAdstock"], pymc["alpha"]) == ({"l_max": 4, "normalize": True}, [0, 0.6])
    assert robyn["hyperparameters"]["search_thetas"] == [0.6] and robyn["adstock"] == "geometric"


@pytest.mark.parametrize("tool", TOOLS)
def test_the_files_hold_lagged_and_calendar_columns(tool, tmp_path):
    data = table()
    result = cd.export(CARRY, data.sample(frac=1, random_state=0), tool, tmp_path)
    written = pd.read_csv(tmp_path / "data.csv")[3:].reset_index(drop=True)  # After the warm-up.
    assert result.adjustment == {"queries[t-3..t]", "season", "kind"}
    assert (tmp_path / "controls.txt").read_text().split() == list(written.columns[4:])
    assert written.week[0] == "2023-01-23" and list(written.kind_b_c[:2]) == [1, 0]
    np.testing.assert_allclose(written.queries_lag2, data.queries[1:-2])
    np.testing.assert_allclose(written.season_sin_1**2 + written.season_cos_1**2, 1)
    assert json.loads((tmp_path / "settings.json").read_text()) == result.to_dict()["settings"]
    assert set(result.controls) - {"kind_b_c"} == set(cd.export(CARRY, to=tool).controls) - {"kind"}


def test_the_verdicts_are_what_a_joint_regression_finds(root):
    model = cd.load_model(root / "docs/examples/geo_model.yaml")
    result = cd.export(model, model.sample(1500, seed=1), "meridian")
    assert {name: each.meaning for name, each in result.channels.items()} == {
        "display": "total",
        "native": "total",
        "video": "direct",
    }
    within = result.data.drop(columns="time").groupby("geo").transform(lambda column: column - column.mean())
    fit = sm.OLS(within.conversions, within[[*result.channels, *result.controls]]).fit()
    assert list(fit.params[:3]) == pytest.approx([3, 2, 1], abs=0.2)
    assert "generic_queries" in result.channels["video"].advice and "cannot give" in str(result)


def test_a_window_that_cuts_the_effect_short_is_named():
    result = cd.export(CARRY, to="meridian", horizon=1)
    assert result.channels["search"].meaning == "partial" and "A larger horizon=" in str(result)


def test_a_funnel_keeps_the_control_that_search_needs(root):
    result = cd.export(root / "graphs/tv_search_funnel.yaml", to="robyn", treatment="tv,brand_search")
    assert [each.meaning for each in result.channels.values()] == ["total", "biased"]
    assert "brand_queries" in result.controls


def test_one_hopeless_channel_does_not_spoil_the_controls_of_others():
    edges = ["a -> tv -> sales", "b -> radio -> sales", "a, b, print -> sales", "print <-> sales"]
    result = cd.export(cd.Graph(edges, outcome="sales"), to="robyn", treatment="tv,radio,print")
    assert result.adjustment == {"a", "b"} and "experiment" in result.channels["print"].advice
    with pytest.raises(cd.NotIdentifiedError, match="experiment"):
        cd.export(cd.Graph(edges, outcome="sales"), to="robyn", treatment="print")


@pytest.mark.parametrize("tool", TOOLS)
def test_names_stay_out_of_code(tool, tmp_path):
    names = ["=1+1", "TV (€)", "TV €", "if", "sales"]
    graph = cd.Graph([(name, "sales") for name in names[:-1]], treatment=names[:2], outcome="sales")
    result = cd.export(graph, table(names), tool, tmp_path)
    written = pd.read_csv(tmp_path / "data.csv")
    assert all(column.isidentifier() for column in written)
    for column, source in result.to_dict()["columns"].items():
        assert column == "week" or np.allclose(written[column], table(names)[source])
    script = next(tmp_path.glob("model.*")).read_text()
    assert "TV" not in script and (tool == "robyn" or ast.parse(script))


def test_a_panel_for_meridian_takes_the_population_and_drops_fixed_controls():
    graph = cd.Graph(["size, price -> tv -> sales", "size, price -> sales"], treatment="tv", outcome="sales")
    parts = [
        table(("tv", "price", "sales")).assign(geo=g, size=n, population=n) for g, n in [("N", 5), ("S", 7)]
    ]
    result = cd.export(graph, pd.concat(parts), "meridian", unit="geo")
    assert result.controls == ("price",) and set(result.data.population) == {5, 7}
    with pytest.raises(cd.OptionError, match="one series"):
        cd.export(graph, pd.concat(parts), "robyn", unit="geo")


def test_what_a_tool_would_misread_is_refused():
    with pytest.raises(cd.DataError, match="lacks 1 row"):
        cd.export(CARRY, table().drop(index=40), "meridian")
    with pytest.raises(cd.DataError, match="no column 'queries'"):
        cd.export(CARRY, table().drop(columns="queries"), "meridian")
    assert "kind" not in cd.export(CARRY, table().drop(columns="kind"), "meridian").adjustment
    with pytest.raises(cd.OptionError, match="meridian"):
        cd.export(CARRY, to="meridan")


def test_the_command_never_replaces_its_input(run, write, tmp_path):
    graph = write("g.yaml", json.dumps(CARRY.to_dict()))
    table().to_csv(data := tmp_path / "data.csv", index=False)
    before = data.read_bytes()
    assert run("export", graph, data, "--to", "robyn", "-o", tmp_path).status == 2
    assert data.read_bytes() == before and not (tmp_path / "settings.json").exists()
    files = run("export", graph, "--to", "robyn", "-o", tmp_path / "out", "--json").json["files"]
    assert [name.rpartition("/")[2] for name in files] == ["controls.txt", "settings.json", "model.R"]


def test_advice_names_options_as_they_are_typed(run, root):
    graph = root / "docs/examples/national_graph.yaml"
    verdict = cd.export(graph, to="PyMC_Marketing").channels["tv"]
    assert verdict.coded_advice.code == "export.fit_alone"
    assert "with each=True" in verdict.advice
    assert "with --each" in run("export", graph, "--to", "robyn", "--json").json["channels"]["tv"]["advice"]
    with pytest.raises(cd.OptionError, match="Set to= to meridian"):
        cd.export(graph)
    with pytest.raises(cd.OptionError, match="Unknown option 'effect'"):
        cd.export(graph, to="robyn", effect="direct")
