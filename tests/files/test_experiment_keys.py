"""The key `experiments`: its three forms, its errors, and writing it back."""

import datetime
import json
import pickle

import jsonschema
import pytest
from ruamel.yaml import YAML

import causal_dag as cd

GRAPH = "channels: [tv, search]\noutcome: sales\nedges:\n  - tv, search -> sales\nexperiments:\n"
LIFT = "channel: tv, start: 2024-03-04, end: 2024-04-28, spend_change: -80000, lift: -5200, std_error: 900"
BOTH = f"{GRAPH}  - {{channel: search, roas: 2.1, std_error: 0.3}}\n  - {{{LIFT}, units: [north, 007]}}\n"


@pytest.fixture(scope="module")
def lift():
    geos = cd.load_model("simulations/geo_campaign.yaml").sample(112, seed=1)
    starts = {"geo_10": "2022-01-03", "geo_11": "2022-01-17"}
    return cd.lift(geos, unit="geo", outcome="sales", start=starts, cost=-800, level=0.9)


def test_a_file_and_python_state_the_same_experiments():
    dates = {"start": datetime.date(2024, 3, 4), "end": datetime.datetime(2024, 4, 28)}
    test = {"channel": "tv", "spend_change": -8e4, "lift": -5200, "std_error": 900, "units": ["007", "north"]}
    experiments = [{"channel": "search", "roas": 2.1, "std_error": 0.3}, test | dates]
    graph = cd.Graph(
        "tv, search -> sales", channels=["tv", "search"], outcome="sales", experiments=experiments
    )
    assert graph == cd.parse_graph(BOTH) == pickle.loads(pickle.dumps(graph))
    assert graph != graph.replace(experiments=experiments[:1])
    jsonschema.validate(YAML(typ="safe").load(cd.convert(graph)), cd.schema())


@pytest.mark.parametrize("to", ["yaml", "dot", "dagitty"])
def test_every_format_keeps_them(to, lift):
    graph = cd.parse_graph(BOTH)
    graph = graph.replace(experiments=[*graph.experiments, {"channel": "tv", "from": lift}])
    assert cd.parse_graph(cd.convert(graph, to=to)) == graph
    assert cd.from_networkx(cd.to_networkx(graph)) == graph


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_output_of_lift_is_found_beside_the_graph_and_then_not_needed(lift, tmp_path, encoding):
    (tmp_path / "test.json").write_text(json.dumps(lift.to_dict()), encoding)
    (tmp_path / "graph.yaml").write_text(GRAPH + "  - {channel: tv, from: test.json, end: 2022-01-31}\n")
    graph = cd.load_graph(tmp_path / "graph.yaml")
    (tmp_path / "test.json").unlink()
    low, high = lift.total_interval
    assert cd.Graph(**graph.to_dict()).experiments[0].to_dict() == {
        "channel": "tv",
        "start": "2022-01-03",
        "end": "2022-01-31",
        "measured_until": "2022-02-21",
        "units": ["geo_10", "geo_11"],
        "later_starts": {"geo_11": "2022-01-17"},
        "spend_change": -800,
        "lift": lift.total,
        "observed": pytest.approx(14 * lift.observed),
        "std_error": pytest.approx((high - low) / 2 / 1.644854),
    }


def test_a_lift_in_another_outcome_is_refused_until_the_graph_says_that_they_are_one(lift):
    graph = cd.Graph("tv -> orders", channels="tv", outcome="orders")
    with pytest.raises(cd.GraphError, match="measured 'sales', but the graph's outcome is 'orders'"):
        graph.replace(experiments=[{"channel": "tv", "from": lift}])
    assert graph.replace(experiments=[{"channel": "tv", "from": lift, "outcome": "orders"}]).experiments


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("channel: serch, roas: 2, std_error: 1", "not a channel. Did you mean 'search'"),
        ("roas: 2, std_error: 1", "names no channel"),
        ("channel: tv, roas: 2", "no 'std_error'"),
        ("channel: tv, roas: 2, std_error: 0", "above 0"),
        ("channel: tv, roas: high, std_error: 1", "'high', but must be a number"),
        ("channel: tv, roas: 2, stderror: 1", "Did you mean 'std_error'"),
        ("channel: tv, std_error: 1", "no result"),
        ("channel: tv, lift: 5, std_error: 1", "no 'spend_change'"),
        (f"{LIFT}, roas: 2", "both a 'roas' and a 'lift'"),
        (f"{LIFT}, units: []", "an empty list"),
        (f"{LIFT}, later_starts: {{east: 2024-03-11}}", "not among its 'units'"),
        ("channel: search, roas: 2.1, std_error: 0.3", "listed twice"),
        ("channel: tv, from: nowhere.json", "no file 'nowhere.json'"),
        ("channel: tv, from: README.md", "is not JSON"),
        ("channel: tv, from: {value: 3}", "not the output of lift"),
        ("channel: tv, from: test.json, lift: 3", "cannot stand beside 'from'"),
    ],
)
def test_a_wrong_entry_is_refused_at_its_line(entry, message):
    with pytest.raises(cd.CausalDagError, match=message) as caught:
        cd.parse_graph(f"{BOTH}  - {{{entry}}}\n")
    assert caught.value.line == 8
