"""The engine against the definitions, on seeded random graphs."""

import random
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from graph_oracles import ByPaths, Linear, candidates, digraph, random_graph, subsets

import causal_dag as cd


def graphs(count, **options):
    return (random_graph(seed, **options) for seed in range(count))


def minimal(sets):
    return sorted(sorted(s) for s in sets if not any(other < s for other in sets))


def test_d_separation():
    rng = random.Random(0)
    for graph in graphs(150):
        truth = ByPaths(graph)
        for _ in range(8):
            nodes = rng.sample(graph.nodes, rng.randint(3, 7))
            split = rng.randint(1, 2)
            x = nodes[:split]
            y = nodes[split]
            given = nodes[split + 1 :]
            assert graph.is_d_separated(x, y, given) == all(truth.separated(a, y, given) for a in x)


@pytest.mark.parametrize("treatments", [1, 2, 3])
def test_valid_minimal_and_canonical_sets(treatments):
    for graph in graphs(150, size=7 + (treatments > 1), treatments=treatments):
        valid = ByPaths(graph).valid_sets()
        assert [s for s in subsets(candidates(graph)) if cd.check(graph, s).valid] == valid
        found = cd.identify(graph)
        assert sorted(map(sorted, found.minimal_sets())) == minimal(valid)
        assert found.identified == bool(valid) != bool(found.reasons)
        assert found.needs_adjustment == (frozenset() not in valid)
        for chosen in (found.recommended, found.canonical_set):
            assert chosen in valid if valid else chosen is None


def test_many_minimal_sets_each_come_once():
    most = 0
    for seed in range(25):
        rng = random.Random(seed)
        names = [f"v{i}" for i in range(10)]
        edges = [pair for pair in combinations(names, 2) if rng.random() < 0.3]
        edges += [(name, end) for name, end in zip(names[-4:], "xxyy", strict=True)]
        graph = cd.Graph([*edges, "x -> y"], latent=[edges[0][0]] * (seed % 2), treatment="x", outcome="y")
        valid = [s for s in subsets(candidates(graph)) if cd.check(graph, s).valid]
        sets = sorted(map(sorted, cd.identify(graph).minimal_sets()))
        assert sets == minimal(valid)
        most = max(most, len(sets))
    assert most >= 6


def test_selection_counts_as_adjusting():
    for seed, graph in enumerate(graphs(150)):
        if options := sorted(candidates(graph)):
            selected = graph.replace(selected=random.Random(seed).choice(options))
            valid = ByPaths(selected).valid_sets()
            found = cd.identify(selected)
            assert sorted(map(sorted, found.minimal_sets())) == minimal(valid)
            assert found.recommended in valid if valid else found.reasons


def test_include_exclude_smallest_and_cheapest():
    for seed, plain in enumerate(graphs(150, size=8)):
        rng = random.Random(seed)
        cost = {name: rng.choice([0, 0.1, 1, 2.5, 7]) for name in plain.nodes}
        graph = plain.replace(nodes={name: {"cost": value} for name, value in cost.items()})
        pool = sorted(candidates(graph))
        rng.shuffle(pool)
        include = set(pool[: seed % 2])
        exclude = set(pool[1 : 1 + seed // 2 % 2])
        valid = [s for s in ByPaths(graph).valid_sets() if include <= s and not exclude & s]
        found = cd.identify(graph, include=include, exclude=exclude)
        assert sorted(map(sorted, found.minimal_sets())) == minimal(valid)
        if valid:
            assert {found.recommended, found.smallest_set, found.cheapest_set, found.canonical_set} <= set(
                valid
            )
            assert len(found.smallest_set) == min(map(len, valid))
            price = {s: (round(sum(cost[name] for name in s), 9), len(s)) for s in valid}
            assert price[found.cheapest_set] == min(price.values())


def test_recommended_set_has_the_least_variance_wherever_one_set_always_does():
    decided = 0
    for graph in graphs(240):
        truth = ByPaths(graph)
        valid = truth.valid_sets()
        if len(valid) < 2 or not truth.causal:
            continue
        models = [Linear(truth.dag, seed) for seed in range(12)]
        variance = np.array([[m.variance(graph.treatment, graph.outcome, s) for m in models] for s in valid])
        always_best = [
            s for s, row in zip(valid, variance, strict=True) if np.allclose(row, variance.min(axis=0))
        ]
        if not graph.latent and not any(edge.bidirected for edge in graph.edges):
            assert always_best
        if always_best:
            decided += 1
            assert cd.identify(graph).recommended in always_best, graph
    assert decided > 50


def test_repair_is_the_smallest():
    for seed, graph in enumerate(graphs(200, size=8)):
        valid = ByPaths(graph).valid_sets()
        rng = random.Random(seed)
        chosen = {name for name in sorted(candidates(graph) | graph.latent) if rng.random() < 0.5}
        checked = cd.check(graph, chosen)
        if checked.valid or not valid:
            assert checked.repair is None
        else:
            repair = checked.repair
            assert repair.result in valid and repair.result == (chosen - repair.remove) | repair.add
            assert len(repair.add | repair.remove) == min(len(s ^ chosen) for s in valid)


def test_latent_nodes_to_measure():
    fixable = 0
    for seed, plain in enumerate(graphs(200)):
        graph = plain.replace(latent=random.Random(seed).sample(sorted(candidates(plain) | plain.latent), 4))
        found = cd.identify(graph)
        fixes = [
            s for s in subsets(graph.latent) if cd.identify(graph.replace(latent=graph.latent - s)).identified
        ]
        if not found.identified:
            fixable += bool(fixes)
            assert set(found.latent_to_measure) == {s for s in fixes if len(s) == len(fixes[0])}
    assert fixable > 20


def test_paths_come_shortest_first_with_the_right_status():
    for graph in graphs(120, size=6):
        truth = ByPaths(graph)
        found = cd.identify(graph)
        given = set(found.recommended or ())

        def named(path):
            return [node for node in path if isinstance(node, str)]

        for ours, paths in [
            (found.causal_paths(999), truth.causal),
            (found.biasing_paths(999), truth.biasing),
        ]:
            listed = [(path.text.split()[::2], path.open) for path in ours]
            assert sorted(listed) == sorted((named(path), truth.is_open(path, given)) for path in paths)
            lengths = [len(path.text.split()) + 2 * path.text.count("<->") for path in ours]
            assert lengths == sorted(lengths)
        unadjusted = [named(path) for path in truth.biasing if truth.is_open(path, set())]
        assert sorted(path.text.split()[::2] for path in found.paths_to_block(999)) == sorted(unadjusted)


def test_roles_and_what_adding_a_node_does():
    for graph in graphs(200):
        truth = ByPaths(graph)
        found = cd.identify(graph)
        if not truth.causal:
            continue
        roles = {each.node: each for each in found.roles}
        mediators = {node for path in truth.causal for node in path[1:-1]}
        on_back_door = {node for path in truth.biasing if truth.is_open(path, set()) for node in path[1:-1]}
        colliders = set().union(*map(truth.colliders, truth.biasing))
        model = Linear(truth.dag)
        x = graph.treatment
        y = graph.outcome
        for name, each in roles.items():
            assert (each.role == "mediator") == (name in mediators)
            assert (each.role == "confounder") == (name in on_back_door - mediators), (graph, name)
            assert each.role != "collider" or name in colliders
            if not found.identified or name in graph.latent:
                continue
            with_it = found.recommended | {name}
            without = found.recommended - {name}
            assert each.adjusting.startswith("harms") == (not truth.valid(with_it))
            assert ("needed" in each.adjusting) == (not truth.valid(without))
            gain = model.variance(x, y, without) - model.variance(x, y, with_it)
            expected = {"helps precision": 1, "costs precision": -1, "makes no difference": 0}
            if each.adjusting in expected:
                assert np.sign(round(gain, 11)) == expected[each.adjusting], (graph, name)


def test_direct_effect_sets_give_the_edge_weight():
    for graph in graphs(150):
        model = Linear(digraph(graph))
        x = graph.treatment
        y = graph.outcome
        found = cd.identify(graph, effect="direct")
        if not model.weights[model.at[y], model.at[x]]:
            continue
        for adjust in subsets(candidates(graph)):
            right = np.isclose(
                model.coefficients([x], y, adjust)[0], model.weights[model.at[y], model.at[x]], atol=1e-10
            )
            assert cd.check(graph, adjust, effect="direct").valid == right
            assert found.identified or not right


def test_regression_audit():
    for graph in graphs(120, size=6):
        regressors = sorted(set(graph.nodes) - graph.latent - {graph.outcome})[:4]
        y = graph.outcome
        model = Linear(digraph(graph))
        audited = cd.check(graph, regression=regressors).coefficients
        for name, value in zip(regressors, model.coefficients(regressors, y, []), strict=True):
            total = model.effect([name], y)[0]
            direct = model.weights[model.at[y], model.at[name]]
            expected = (
                "total" if np.isclose(value, total) else "direct" if np.isclose(value, direct) else "biased"
            )
            assert audited[name].meaning == expected, (graph, name)


def test_instruments_are_right_and_none_is_missed():
    total = 0
    for graph in graphs(200):
        truth = ByPaths(graph)
        x = graph.treatment
        y = graph.outcome
        model = Linear(truth.dag)
        ours = {each.name: each.given for each in cd.identify(graph).instruments()}
        assert all(model.instrument_works(name, x, y, given) for name, given in ours.items())
        pool = candidates(graph) - truth.forbidden
        for name in pool - set(ours):
            ancestors = (nx.ancestors(truth.dag, name) | nx.ancestors(truth.dag, y)) & pool
            assert not any(model.instrument_works(name, x, y, given) for given in subsets(ancestors - {name}))
        total += len(ours)
    assert total > 50


def test_front_doors_are_right_and_no_classical_one_is_missed():
    total = 0
    for plain in graphs(500, size=6):
        x = plain.treatment
        y = plain.outcome
        edges = [edge for edge in plain.edges if {edge.source, edge.target} != {x, y}]
        graph = plain.replace(edges=[*edges, f"{x} <-> {y}"])
        truth = ByPaths(graph)
        door = cd.identify(graph).frontdoor
        if door:
            total += 1
            model = Linear(truth.dag)
            mediators = sorted(door.mediators)
            first = [model.coefficients([x], m, door.given)[0] for m in mediators]
            assert first @ model.coefficients(mediators, y, [x, *door.given]) == pytest.approx(
                model.effect([x], y)[0]
            )
            continue

        def back_door_open(a, b, given, avoiding=frozenset(), truth=truth):
            paths = (
                p for p in truth.paths(a, b) if truth.dag.has_edge(p[1], a) and not avoiding & set(p[1:])
            )
            return any(truth.is_open(path, given) for path in paths)

        for mediators in subsets(candidates(graph)) if truth.causal else ():
            assert (
                any(mediators.isdisjoint(path) for path in truth.causal)
                or any(back_door_open(x, m, set()) for m in mediators)
                or any(back_door_open(m, y, {x}, mediators) for m in mediators)
            ), graph
    assert total > 20


def test_independencies_are_true_minimal_and_cover_every_separable_pair():
    for graph in graphs(60, size=6):
        truth = ByPaths(graph)
        measured = set(graph.nodes) - graph.latent
        listed = {frozenset([each.x, each.y]): each.given for each in cd.implications(graph).independencies()}
        for pair in combinations(sorted(measured), 2):
            separators = [s for s in subsets(measured - set(pair)) if truth.separated(*pair, s)]
            given = listed.get(frozenset(pair))
            assert sorted(given) in minimal(separators) if separators else given is None


def test_reversible_edges_match_the_equivalence_class():
    def colliders(edges):
        linked = set(map(frozenset, edges))
        return {(a, b, c) for a, c in edges for b, d in edges if c == d and a < b and {a, b} not in linked}

    for seed in range(0, 240, 3):
        graph = random_graph(seed, size=5)
        edges = [edge[:2] for edge in graph.edges]
        reversible = set()
        for turned in product(*([edge, edge[::-1]] for edge in edges)):
            if colliders(turned) == colliders(edges) and nx.is_directed_acyclic_graph(
                nx.DiGraph(list(turned))
            ):
                reversible |= set(edges) - set(turned)
        assert set(cd.implications(graph).reversible_edges) == {f"{a} -> {b}" for a, b in reversible}


def test_no_answer_depends_on_the_order_of_edges():
    for seed, graph in enumerate(graphs(30, size=8)):
        stated = graph.to_dict()
        random.Random(seed).shuffle(stated["edges"])
        reordered = cd.Graph(**stated)
        assert reordered == graph
        if cd.identify(graph).identified:
            assert (
                cd.identify(reordered, explain=True).to_dict() == cd.identify(graph, explain=True).to_dict()
            )
