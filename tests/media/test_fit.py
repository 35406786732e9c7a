"""`fit` against known effects, from plain NumPy."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from media_funnel import DRAWS, FUNNEL, WEEKS, carried, concave, flights, funnel, holds

import causal_dag as cd
from causal_dag.fitting.structure import find_structure


def test_returns_are_total_effects(fitted):
    data = funnel()
    for channel in FUNNEL.channels:
        spend = data[channel].sum()
        average = (data.sales - funnel(**{channel: 0}).sales).sum() / spend
        marginal = (funnel(**{channel: 1.01}).sales - data.sales).sum() / (0.01 * spend)
        assert holds(fitted.roas[channel].average, average, 0.15)
        assert holds(fitted.roas[channel].marginal, marginal, 0.15)
        assert fitted.roas[channel].status == "identified" and fitted.roas[channel].from_data > 0.7
    low, high = fitted.roas["tv"].indirect.interval
    assert 0 < low < 0.2 * 3 < high
    assert fitted.roas["search"].indirect.interval == (0, 0)


def test_a_scenario_changes_the_outcome_as_the_truth_does(fitted):
    truth = (funnel(tv=1.3).sales - funnel(tv=0.7).sales).mean()
    assert holds(fitted.effect("tv *= 1.3", against="tv *= 0.7"), truth, 0.15)
    assert holds(fitted.effect("search[10..22] += 50"), 3 * 50 * 13 / WEEKS, 0.1)
    # Search is set after TV has moved it, so only TV's direct effect is left.
    direct = (funnel(tv=0, search=0).sales - funnel(search=0).sales).mean()
    found = fitted.effect(["tv = 0", "search = 0"], against={"search": 0})
    assert found.value == pytest.approx(direct, rel=0.15)
    for scenario, words in [("price = 1", "no effect of 'price'"), ("tv[0..999] = 1", "past the table")]:
        with pytest.raises(cd.OptionError, match=words):
            fitted.effect(scenario)


def test_contributions_add_up_and_count_each_sale_once(fitted):
    parts = fitted.contributions()
    np.testing.assert_allclose(parts.sum(axis=1), funnel().sales)
    assert parts.baseline.mean() == pytest.approx(funnel(tv=0, search=0).sales.mean(), rel=0.04)
    assert parts.index.name == "week"


def test_units_of_measure_and_the_order_of_rows_change_nothing(fitted):
    data = funnel()
    other = data.assign(
        tv=data.tv * 1024, search=data.search * 1024, sales=data.sales / 4, price=data.price + 9
    )
    graph = FUNNEL.replace(nodes={"search": FUNNEL.declared_details("search"), "sales": {"value": 4096}})
    again = cd.fit(graph, other.sample(frac=1, random_state=0), draws=DRAWS)
    # The same draws, unless rounding has tipped a choice, and then within the sampler's error.
    pd.testing.assert_frame_equal(
        again.summary.drop(columns="spend"), fitted.summary.drop(columns="spend"), rtol=0.1
    )
    assert pickle.loads(pickle.dumps(again)).to_dict() == again.to_dict()


def test_a_confounded_channel_is_marked_and_spoils_no_other():
    rng = np.random.default_rng(2)
    demand = rng.normal(size=WEEKS)
    tv = flights(rng, 100)
    search = 100 + 20 * demand + 0.3 * tv + rng.normal(0, 5, WEEKS)
    sales = 1000 + 60 * demand + 2 * tv + search + rng.normal(0, 10, WEEKS)
    data = pd.DataFrame({"week": range(WEEKS), "tv": tv, "search": search, "sales": sales})
    edges = ["demand -> search, sales", "tv -> search", "tv, search -> sales"]
    graph = cd.Graph(edges, channels=["tv", "search"], outcome="sales", latent="demand", time="week")
    found = cd.fit(graph, data, draws=DRAWS)
    assert holds(found.roas["tv"].average, 2.3, 0.15)  # Holding search fixed would give about 1.1.
    assert found.roas["search"].status == "not identified"
    assert "<- demand" in found.roas["search"].open_path
    assert "search is not identified" in str(found) and "search" not in found.contributions()
    with pytest.raises(cd.NotIdentifiedError):
        found.effect("search *= 2")


def test_a_panel_of_unlike_sizes_with_a_gap_a_harmful_channel_and_exposure():
    rng = np.random.default_rng(3)
    frames = []
    gained = 0.0
    for geo, size in enumerate([1, 3, 10, 30]):
        views = flights(rng, 5000)
        mail = flights(rng, 20)
        effect = size * rng.lognormal(0, 0.2) * 200 * concave(carried(views, 0.4), 4000)
        sales = size * (500 - 2 * mail + rng.normal(0, 15, WEEKS)) + effect
        columns = {"views": size * views, "cost": size * views / 100, "mail": size * mail, "sales": sales}
        frame = pd.DataFrame({"geo": f"g{geo}", "week": range(WEEKS), **columns})
        kept = frame.week.ne(50) | (geo > 0)
        frames.append(frame[kept])
        gained += effect[kept].sum()
    data = pd.concat(frames)
    nodes = {"video": {"column": "views", "spend": "cost"}}
    graph = cd.Graph("video, mail -> sales", channels=["video", "mail"], outcome="sales", nodes=nodes)
    found = cd.fit(graph, data, time="week", unit="geo", draws=DRAWS)
    assert holds(found.roas["video"].average, gained / data.cost.sum(), 0.1)
    assert holds(found.roas["mail"].average, -2, 0.2)
    assert found.contributions().index.names == ["geo", "week"]


@pytest.mark.slow
def test_twins_get_a_joint_return_and_an_idle_table_gives_back_the_prior():
    rng = np.random.default_rng(4)
    tv = flights(rng, 100)
    tiny = flights(rng, 1e-3)
    data = pd.DataFrame(
        {"week": range(WEEKS), "tv": tv, "radio": tv * rng.normal(1, 0.005, WEEKS), "tiny": tiny}
    )
    data["sales"] = 1000 + 3 * data.tv + data.radio + rng.normal(0, 20, WEEKS)
    nodes = {"tiny": {"prior": {"roas": [0.5, 8]}}}
    channels = ["tv", "radio", "tiny"]
    graph = cd.Graph("tv, radio, tiny -> sales", channels=channels, outcome="sales", time="week", nodes=nodes)
    found = cd.fit(graph, data, draws=600)
    assert holds(found.joint_roas["tv", "radio"], 2, 0.1)
    assert found.roas["tiny"].average.interval == pytest.approx((0.5, 8), rel=0.3)
    assert found.roas["tiny"].from_data < 0.15 and "mostly prior" in found.report().headline


def causes(edges, **settings):
    graph = cd.Graph(edges, channels=["a", "b"], outcome="y", **settings)
    structure = find_structure(graph, absent=set(), grouped=set())
    return {
        each.outcome: (each.causes, {term.name for term in each.controls}) for each in structure.equations
    }


def test_the_graph_chooses_the_equations():
    assert causes(["a -> m -> y", "b -> y", "z -> a, y"]) == {
        "m": (("a",), set()),
        "y": (("a", "b", "m"), {"z"}),
    }
    # A mediator that shares a hidden cause with the outcome is passed through.
    assert causes(["a -> m -> y", "b -> y", "m <-> y"]) == {"y": (("a", "b"), set())}
    # A collider is no control, and a budget may follow past sales.
    assert causes(["a, b -> y", "a, y -> c", "y[t-1] -> a"]) == {"y": (("a", "b"), set())}
    # A channel that is not identified can still be another's confounder.
    assert causes(["b -> a", "a, b -> y", "b <-> y"]) == {"y": (("a",), {"b"})}


@pytest.mark.parametrize(
    ("graph", "change", "error", "words"),
    [
        (cd.Graph("tv -> sales", treatment="tv", outcome="sales"), {}, cd.GraphError, "'channels'"),
        (FUNNEL.replace(edges=[*FUNNEL.declared_edges, "search[t-1] -> tv"]), {}, cd.GraphError, "reacts"),
        (FUNNEL.replace(edges=["tv -> sales", "price -> search"]), {}, cd.GraphError, "No path"),
        (
            FUNNEL.replace(edges=[*FUNNEL.declared_edges, "tv, search <-> sales"]),
            {},
            cd.NotIdentifiedError,
            "open",
        ),
        (FUNNEL, {"sales": 5.0}, cd.DataError, "never changes"),
        (FUNNEL, {"tv": -funnel().tv}, cd.DataError, "zero or less"),
    ],
)
def test_refusals_name_their_cause(graph, change, error, words):
    with pytest.raises(error, match=words):
        cd.fit(graph, funnel().assign(**change), draws=100)


@pytest.mark.usefixtures("short_chains")
def test_the_command(run, write, tmp_path):
    graph = write("graph.yaml", cd.convert(FUNNEL))
    data = write("rows.csv", funnel().to_csv(index=False))
    files = [
        "--plot",
        tmp_path / "p.png",
        "--report",
        tmp_path / "p.html",
        "--contributions",
        tmp_path / "c.csv",
    ]
    done = run("fit", graph, data, "--draws", 100, "--level", 0.8, "--json", *files)
    assert done.status == 0, done.err
    assert (
        done.json["roas"]
        == json.loads(json.dumps(cd.fit(graph, data, draws=100, level=0.8).to_dict()))["roas"]
    )
    assert "80% interval" in (tmp_path / "p.html").read_text("utf-8")
    assert list(pd.read_csv(tmp_path / "c.csv")) == ["week", "baseline", "tv", "search", "measured_in"]
    assert (tmp_path / "p.png").stat().st_size
