import random
from itertools import combinations, pairwise

import networkx as nx

import causal_dag as cd
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.edge_flows import trace_flows
from causal_dag.graph.notation import format_edges
from causal_dag.graph.question import ask


def flows(edges, adjust=(), effect="total", **settings):
    graph = cd.Graph(edges, **{"treatment": "x", "outcome": "y", **settings})
    terms = graph.terms(adjust)
    criterion = Criterion(graph, ask(graph, effect=effect), terms)
    return trace_flows(criterion, criterion.window.nodes(terms))


def listed_paths(network, x, y, given):
    """The edges of open causal paths and of all open paths, by listing every path."""
    causal = set()
    opened = set()
    for path in nx.all_simple_paths(network.to_undirected(), x, y):
        if all(
            ({node} | nx.descendants(network, node)) & given
            if network.has_edge(before, node) and network.has_edge(after, node)
            else node not in given
            for before, node, after in zip(path, path[1:], path[2:], strict=False)
        ):
            edges = {pair if network.has_edge(*pair) else pair[::-1] for pair in pairwise(path)}
            opened |= edges
            causal |= edges if edges == set(pairwise(path)) else set()
    return causal, opened


def test_agrees_with_listing_every_path():
    rng = random.Random(1)
    cases = 600
    exact = 0
    for _ in range(cases):
        names = list("abcdefg")
        edges = [pair for pair in combinations(names, 2) if rng.random() < 0.35]
        x, y = sorted(rng.sample(names, 2))
        given = {name for name in names if name not in (x, y) and rng.random() < 0.3}
        network = nx.DiGraph(edges)
        network.add_nodes_from(names)
        causal, opened = listed_paths(network, x, y, given)
        found = flows(edges, given, nodes=names, treatment=x, outcome=y)
        biasing = {edge[:2] for edge in found.biasing}
        assert {edge[:2] for edge in found.causal} == causal
        assert biasing >= opened - causal
        if cd.check(cd.Graph(edges, nodes=names), given, x, y).valid:
            assert not biasing and not found.induced
        exact += biasing == opened - causal
    assert exact >= 0.98 * cases


def test_adjusting_blocks_a_fork_and_leaves_its_causes_alone():
    edges = ["w -> z -> x, y", "x -> y"]
    assert format_edges(flows(edges).biasing) == ["z -> x", "z -> y"]
    assert format_edges(flows(edges, "z").blocked) == ["z -> x", "z -> y"]


def test_colliders_link_their_causes():
    m_shape = ["a -> x, c", "b -> c, y", "x -> y", "c -> d"]
    assert not flows(m_shape).biasing
    assert flows(m_shape, "c").induced == flows(m_shape, "d").induced == {("a", "b")}
    assert flows(m_shape, selected="d").induced == {("a", "b")}
    assert flows(["x <-> c <-> y"], "c").induced == {("x", "y")}


def test_lags_and_direct_effects():
    edges = ["x[t-2..t] -> y", "z[t-1] -> x", "z -> y", "z[t-1] -> z"]
    assert format_edges(flows(edges).causal) == ["x[t-2..t] -> y"]
    assert format_edges(flows(edges).biasing) == ["z[t-1] -> x", "z -> y", "z[t-1] -> z"]
    assert not flows(edges, "z").biasing
    direct = flows(["x -> m -> y", "x -> y"], effect="direct")
    assert (format_edges(direct.causal), format_edges(direct.biasing)) == (["x -> y"], ["m -> y", "x -> m"])


def test_work_does_not_grow_with_the_number_of_paths():
    ladder = [f"a{k}, b{k} -> a{k + 1}, b{k + 1}" for k in range(60)]
    found = flows([*ladder, "u -> a0, b0, y", "a60, b60 -> x"])
    assert len(found.biasing) == 4 * 60 + 5
