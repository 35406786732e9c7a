"""The searches against brute force over all graphs."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import causal_dag as cd
from causal_dag.discovery.pattern import Constraints, pattern_of
from causal_dag.discovery.search import search
from causal_dag.discovery.statistics import SufficientStatistics

METHODS = pytest.mark.parametrize("method", ["ges", "pc"])


def random_graph(rng, size, density=0.4):
    order = rng.permutation(size).tolist()
    return order, {pair for pair in combinations(order, 2) if rng.random() < density}


def covariance(rng, size, edges):
    slopes = np.zeros((size, size))
    for a, b in sorted(edges):
        slopes[b, a] = rng.choice([-1, 1]) * rng.uniform(0.4, 0.9)
    mixing = np.linalg.inv(np.eye(size) - slopes)
    return mixing @ mixing.T


def colliders(edges):
    return {
        (a, m, b)
        for (a, m), (b, other) in permutations(edges, 2)
        if m == other and not {(a, b), (b, a)} & edges
    }


def equivalent_arrows(size, edges, required=frozenset(), forbidden=frozenset(), tiers=()):
    """Every arrow of every graph with these links and colliders that obeys the knowledge."""
    arrows = set()
    for order in permutations(range(size)):
        if [node for node in order if node in tiers] == list(tiers):
            turned = {(a, b) if order.index(a) < order.index(b) else (b, a) for a, b in edges}
            if required <= turned and not forbidden & turned and colliders(turned) == colliders(edges):
                arrows |= turned
    return arrows


def make_constraints(size, required=frozenset(), forbidden=frozenset(), tiers=()):
    nodes = range(size)
    later = [frozenset(tiers[tiers.index(b) + 1 :] if b in tiers else ()) for b in nodes]
    barred = forbidden | {(b, a) for a, b in required}
    allowed = [frozenset(a for a in nodes if a != b and (a, b) not in barred) - later[b] for b in nodes]
    return Constraints(allowed, [frozenset(a for a in nodes if (a, b) in required) for b in nodes], later)


def true_knowledge(rng, order, edges):
    required = {edge for edge in sorted(edges) if rng.random() < 0.15}
    forbidden = {pair for pair in permutations(order, 2) if pair not in edges and rng.random() < 0.1}
    return required, forbidden


def arrows_of(pattern):
    return {*pattern.arrows(), *((a, b) for a, others in enumerate(pattern.undirected) for b in others)}


def test_a_class_has_the_arrows_of_all_its_graphs_and_no_others():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        order, edges = random_graph(rng, 5, 0.65)
        known = true_knowledge(rng, order, edges) if seed % 3 else ()
        parents = [{a for a, b in edges if b == node} for node in range(5)]
        pattern = pattern_of(parents, make_constraints(5, *known))
        assert arrows_of(pattern) == equivalent_arrows(5, edges, *known), seed
        member = {(a, b) for b, nodes in enumerate(pattern.extension()) for a in nodes}
        assert colliders(member) == colliders(edges)
        assert len(member) == len(edges)


@METHODS
@pytest.mark.parametrize("knowing", ["nothing", "edges", "tiers"])
def test_endless_data_give_the_true_class(method, knowing):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        order, edges = random_graph(rng, 6)
        known = {
            "nothing": (),
            "edges": true_knowledge(rng, order, edges),
            "tiers": (set(), set(), tuple(order)),
        }[knowing]
        statistics = SufficientStatistics(covariance(rng, 6, edges), [[n] for n in range(6)], [10**9] * 6)
        found = search(statistics, method, make_constraints(6, *known), frozenset(), 0.01)
        assert arrows_of(found) == equivalent_arrows(6, edges, *known), seed


@METHODS
def test_knowledge_holds_even_against_the_data(method):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        _, edges = random_graph(rng, 6, 0.5)
        rows = rng.multivariate_normal(np.zeros(6), covariance(rng, 6, edges), 200)
        names = rng.permutation(list("abcdef")).tolist()
        required = [pair for pair in combinations(names, 2) if rng.random() < 0.12]
        forbidden = [pair for pair in permutations(names, 2) if pair not in required and rng.random() < 0.2]
        found = cd.discover(
            pd.DataFrame(rows, columns=list("abcdef")), method=method, bootstrap=0,
            require=required, forbid=forbidden, tiers=[names[:2], names[4:]],
        )  # fmt: skip
        learnt = {edge[:2] for edge in found.graph.edges}
        possible = learnt | {(b, a) for a, b, *_ in found.graph.undecided}
        assert learnt >= set(required)
        assert possible.isdisjoint(forbidden)
        # Building the graph would find a cycle if any path led back to the first tier.
        cd.Graph([*learnt, *((early, late) for early in names[:2] for late in names[4:])])


def test_the_p_value_is_that_of_regression_and_of_anova():
    rng = np.random.default_rng(0)
    x, group = rng.normal(size=60), rng.integers(3, size=60)
    y = 0.3 * x + 0.5 * group + rng.normal(size=60)
    statistics = SufficientStatistics(np.cov([x, y, group == 1, group == 2]), [[0], [1], [2, 3]], [60] * 3)
    assert statistics.p_value(0, 1) == pytest.approx(stats.pearsonr(x, y).pvalue, rel=0.02)
    anova = stats.f_oneway(*(y[group == each] for each in range(3))).pvalue
    assert statistics.p_value(1, 2) == pytest.approx(anova, rel=0.02)


@METHODS
def test_tiers_let_a_mediator_of_the_later_tier_explain_a_link(method):
    """pgmpy's own ``temporal_order`` keeps a -> c here."""
    a, b, c = np.random.default_rng(1).normal(size=(3, 500)).cumsum(0)
    found = cd.discover(
        pd.DataFrame({"a": a, "b": b, "c": c}), method=method, tiers=["a", "b, c"], bootstrap=0
    )
    assert [(str(each), each.direction) for each in found.edges] == [
        ("a -> b", "knowledge"),
        ("b -> c", "data"),
    ]
