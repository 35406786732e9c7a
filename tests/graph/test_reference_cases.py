"""Every answer that dagitty gave on the reference graphs."""

import json

import pytest
from graph_oracles import Linear, digraph

import causal_dag as cd

pytestmark = pytest.mark.reference


@pytest.fixture(scope="module")
def cases(shared):
    loaded = []
    for line in (shared / "graphs" / "identification.jsonl").read_text().splitlines():
        case = json.loads(line)
        edges = [tuple(edge) for edge in case["edges"]] + [f"{a} <-> {b}" for a, b in case["bidirected"]]
        question = {"treatment": case["treatment"], "outcome": case["outcome"][0]}
        graph = cd.Graph(edges, nodes=case["nodes"], latent=case["latent"], **question)
        loaded.append((case["name"], graph, case["expected"]))
    assert len(loaded) > 300
    return loaded


def listed(sets):
    return sorted(map(sorted, sets))


def test_d_separation(cases):
    for name, graph, expected in cases:
        for query in expected["dsep"]:
            assert graph.is_d_separated(query["x"], query["y"], query["z"]) == query["separated"], (
                name,
                query,
            )


def test_validity(cases):
    for name, graph, expected in cases:
        for query in expected["validity"]:
            checked = cd.check(graph, adjust=query["set"])
            assert checked.valid == query["valid"] != bool(checked.reasons), (name, query)


def test_minimal_canonical_and_recommended_sets(cases):
    for name, graph, expected in cases:
        found = cd.identify(graph)
        assert listed(found.minimal_sets()) == listed(expected["minimal_sets"]), name
        canonical = expected["canonical_set"]
        assert found.canonical_set == (None if canonical is None else set(canonical)), name
        assert found.identified == bool(expected["minimal_sets"]) == (found.recommended is not None), name
        assert not found.identified or cd.check(graph, adjust=found.recommended).valid, name


def test_minimal_sets_for_the_direct_effect(cases):
    for name, graph, expected in cases:
        if expected["minimal_sets_direct"] is not None:
            found = cd.identify(graph, effect="direct")
            assert listed(found.minimal_sets()) == listed(expected["minimal_sets_direct"]), name


def test_listed_instruments_are_found_and_ours_are_right(cases):
    for name, graph, expected in cases:
        if expected["instruments"] is None:
            continue
        model = Linear(digraph(graph))
        ours = {each.name: each.given for each in cd.identify(graph).instruments()}
        for instrument, given in ours.items():
            assert model.instrument_works(instrument, graph.treatment, graph.outcome, given), (
                name,
                instrument,
            )
        assert set(expected["instruments"]) <= set(ours), name
