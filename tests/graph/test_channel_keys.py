"""Channels, and the keys about columns and money, in a graph and in its files."""

import pickle
from pathlib import Path

import jsonschema
import networkx as nx
import pytest
from ruamel.yaml import YAML

import causal_dag as cd
from causal_dag.graph.details import Adstock, NodeDetails, Saturation

EVERY_KEY = Path(__file__).parents[1] / "files/format_2/channels.yaml"
PLAIN = "channels: [tv, search]\noutcome: sales\nedges:\n  - tv, search, promo, price -> sales\n"


@pytest.fixture
def graph():
    return cd.load_graph(EVERY_KEY)


def test_every_key_is_read(graph):
    assert graph.channels == ("tv", "social", "search")
    assert graph.treatments == ("search", "social", "tv")
    assert graph.size == "population"
    assert graph.declared_details("tv") == NodeDetails(column="tv_impressions", spend="tv_cost")
    assert graph.details("social").prior_roas == (0.5, 6)
    assert graph.details("orders").value == 35
    assert graph.details("holidays").country == "US"
    assert graph.column_groups == {"promotions": ("promo_*",), "weather": ("rain", "heat")}
    jsonschema.validate(YAML().load(EVERY_KEY), cd.schema())


def test_a_channel_has_curves_unless_it_switches_them_off(graph):
    assert (graph.details("tv").adstock, graph.details("tv").saturation) == (Adstock(), Saturation("hill"))
    assert (graph.details("search").adstock, graph.details("search").saturation) == (None, None)
    assert {edge.source for edge in graph.edges if edge.lag} == {"tv", "social"}
    assert not any(edge.lag for edge in graph.declared_edges)


@pytest.mark.parametrize("to", ["yaml", "dot", "dagitty"])
def test_files_keep_what_was_declared(graph, to):
    text = cd.convert(graph, to=to)
    assert cd.parse_graph(text) == graph
    assert cd.parse_graph(text).open_ended == {"tv", "social"}
    assert "hill" not in text and "t-8" not in text


def test_other_round_trips(graph):
    assert cd.from_networkx(cd.to_networkx(graph)) == graph
    assert pickle.loads(pickle.dumps(graph)) == graph
    assert cd.Graph(**graph.to_dict()) == graph.replace() == graph
    assert cd.parse_graph(cd.draw(graph, treatment="tv").render("dot").decode()) == graph


@pytest.mark.parametrize("to", ["yaml", "dot", "dagitty"])
def test_odd_headers_survive(to):
    nodes = {
        "promo": {"columns": ['say "hi", twice', "back\\slash", "50%", "[EUR]"]},
        "tv, local": {"spend": "cost\\"},
        "sales": {"value": "price: net"},
    }
    graph = cd.Graph(
        [("promo", "sales"), ("tv, local", "sales")], nodes=nodes, channels=["tv, local"], outcome="sales"
    )
    assert cd.parse_graph(cd.convert(graph, to=to)) == graph


def test_attributes_that_other_tools_use_keep_their_meaning():
    graph = cd.parse_graph('digraph { size="7,7"; a [value=3, spend=1, country=FR]; a -> b }')
    assert graph == cd.Graph("a -> b")
    assert cd.from_networkx(nx.DiGraph([("a", "b")]), channels="a", size="people").size == "people"


@pytest.mark.parametrize(
    ("more", "line", "message"),
    [
        ("treatment: tv", 5, "both 'channels' and 'treatment'"),
        ("latent:\n  - price\n  - tv", 7, "The channel 'tv' is latent"),
        ("nodes:\n  tv:\n    label: TV\n    columns: tv_*", 8, "'tv' is a channel, so it cannot have"),
        ("nodes:\n  sales: {columns: [a, b]}", 6, "'sales' is the outcome, so it cannot have"),
        ("nodes:\n  price: {spend: cost}", 6, "'price' has a 'spend', but is not a channel"),
        ("nodes:\n  price: {prior: {roas: [1, 2]}}", 6, "'price' has a 'prior', but is not a channel"),
        ("nodes:\n  tv: {value: 3}", 6, "'tv' has a 'value', but is not the outcome"),
        ("nodes:\n  sales: {value: 0}", 6, "must be a number above 0"),
        ("nodes:\n  tv: {prior: {roas: [0, 2]}}", 6, "must be a number above 0"),
        ("nodes:\n  tv: {prior: {roas: [3, 2]}}", 6, "must rise"),
        ("nodes:\n  tv: {prior: [1, 2]}", 6, "a low and a high return"),
        ("nodes:\n  tv: {type: category}", 6, "must be a column of amounts"),
        ("nodes:\n  promo:\n    calendar: holidays\n    country: Narnia", 8, "holidays are not known"),
        ("nodes:\n  promo: {calendar: holidays}", 6, "need a country"),
        ("nodes:\n  promo: {country: US}", 6, "is no calendar of holidays"),
        ("nodes:\n  promo: {columns: []}", 6, "a pattern or a list"),
        ("nodes:\n  promo: {columns: [a], column: b}", 6, "both 'columns' and 'column'"),
        ("nodes:\n  promo: {columns: [a, price]}", 6, "'price' is claimed by both"),
        ("nodes:\n  search: {spend: cost}\n  tv: {spend: cost}", 7, "'cost' is claimed by both"),
        ("nodes:\n  price: {column: tv}", 6, "'tv' is claimed by both"),
    ],
)
def test_errors_have_their_lines(more, line, message):
    with pytest.raises(cd.GraphError, match=message) as raised:
        cd.parse_graph(PLAIN + more)
    assert raised.value.line == line


def test_errors_in_dot_have_their_lines():
    with pytest.raises(cd.GraphError, match="is not a channel") as raised:
        cd.parse_graph("digraph {\nchannels=a\na -> b\nb [spend_column=c]\n}")
    assert raised.value.line == 4


def test_several_channels_are_answered_one_by_one():
    graph = cd.parse_graph(PLAIN + "  - price -> search\n")
    assert list(cd.identify(graph).each) == ["tv", "search"]
    assert cd.identify(graph, "tv").identified
    checked = cd.check(graph)
    assert (checked.valid, checked["tv"].valid, checked["search"].valid) == (False, True, False)
    assert "search" in str(checked) and checked.to_dict()["each"]["tv"]["valid"]
    assert cd.check(graph, adjust="price[t-8..t]").valid


def test_another_outcome_takes_no_value_along(graph):
    other = graph.for_outcome("search")
    assert other.channels == ("tv", "social")
    assert other.details("orders").value is None


@pytest.mark.reference
def test_the_reference_graphs_load(shared):
    paths = sorted(shared.glob("mmm*/*.yaml"))
    assert paths and all(cd.load_graph(path).channels for path in paths)
