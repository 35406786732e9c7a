from itertools import combinations

import numpy as np
import pytest

import causal_dag as cd
from causal_dag.graph.general_id import Conditional, effect_formula, general_id
from causal_dag.graph.question import ask


def answer(*edges, effect="total", **settings):
    graph = cd.Graph(edges, treatment="x", outcome="y", **settings)
    found = general_id(graph, ask(graph, effect=effect))
    return None if found is None else str(found)


def test_front_door_and_napkin_formulas():
    assert answer("x -> m -> y", "u -> x, y", latent="u") == (
        "P(y | do(x)) = Σ_{m} P(m | x) [Σ_{x'} P(x') P(y | m, x')]"
    )
    assert answer("w -> z -> x -> y", "w <-> x, y") == (
        "P(y | do(x)) = [Σ_{w} P(w) P(x | w, z) P(y | w, x, z)] / [Σ_{w} P(w) P(x | w, z)], at any value of z"
    )


@pytest.mark.parametrize(  # From figure 3.9 of Pearl's Causality.
    "edges",
    [
        ["x -> y", "x <-> y"],
        ["x -> z -> y", "x <-> z"],
        ["x -> z -> y", "x -> y", "z <-> x"],
        ["z -> x -> y", "x <-> z", "z <-> y"],
        ["x -> z -> y", "x <-> y", "z <-> y"],
        ["x -> a -> y", "b -> y", "x <-> b", "a <-> b"],
    ],
)
def test_known_hopeless_graphs(edges):
    assert answer(*edges).startswith("No formula exists")


def test_silent_where_it_does_not_apply():
    assert answer("x[t-1] -> y") is None
    assert answer("x -> y -> s", selected="s") is None
    assert answer("x -> y", effect="direct") is None
    assert answer("x -> y", latent="y") is None


def evaluate(formula, joint):
    value = np.ones([1] * joint.ndim)
    for factor, power in formula.items():
        if isinstance(factor, Conditional):
            margin = joint.sum(tuple(set(range(joint.ndim)) - factor.free), keepdims=True)
            part = margin / margin.sum(factor.node, keepdims=True)
        else:
            part = np.broadcast_to(evaluate(dict(factor.powers), joint), joint.shape)
            part = part.sum(tuple(factor.over), keepdims=True)
        value = value * part**power
    return value


def test_formulas_equal_the_intervention_in_random_binary_models():
    rng = np.random.default_rng(1)
    beyond_adjustment = 0
    for _ in range(500):
        names = list("abcdef")
        pairs = list(combinations(names, 2))
        edges = [f"{a} -> {b}" for a, b in pairs if rng.random() < (0.8 if ord(b) - ord(a) == 1 else 0.2)]
        edges += [" <-> ".join(pairs[k]) for k in rng.choice(len(pairs), 3)]
        treatment = [str(name) for name in rng.choice(names[1:5], rng.integers(1, 3), replace=False)]
        graph = cd.Graph(
            edges, nodes=names, treatment=treatment, outcome="f", latent="a" * int(rng.integers(2))
        )
        window = graph.window()
        x = {graph.positions[name] for name in treatment}
        formula = effect_formula(window.dag, window.unmeasured, x, {5})
        adjustable = cd.identify(graph).identified
        if formula is None:
            assert not adjustable
            continue
        beyond_adjustment += not adjustable
        size = len(window.dag)
        joint = np.ones([2] * size)
        intervened = np.ones([2] * size)
        for node, parents in enumerate(window.dag.parents):
            table = rng.uniform(0.05, 1, [2 if k == node or k in parents else 1 for k in range(size)])
            table /= table.sum(node, keepdims=True)
            joint = joint * table
            intervened = intervened * (1 if node in x else table)
        truth = intervened.sum(tuple(set(range(size)) - x - {5}), keepdims=True)
        assert np.allclose(evaluate(formula, joint), truth)
        assert window.names(set().union(*(factor.free for factor in formula))).isdisjoint(graph.latent)
        assert general_id(graph, ask(graph))
    assert beyond_adjustment > 30
