"""Which natural and controlled effects a graph identifies, on the graphs of the literature."""

import random

import pytest

import causal_dag as cd

TRIANGLE = "x -> m -> y; x -> y"


def graph(*edges, **settings):
    return cd.Graph([*TRIANGLE.split("; "), *edges], treatment="x", outcome="y", **settings)


@pytest.mark.parametrize(
    ("edges", "natural", "controlled", "adjustment"),
    [
        ([], True, True, set()),
        (["a -> x, y", "b -> m, y", "c -> x, m", "d -> y"], True, True, {"a", "b", "c"}),
        (["x -> l -> m, y"], False, True, None),  # Avin, Shpitser and Pearl's recanting witness.
        (["x -> l -> y", "l <-> m"], False, True, None),  # Shpitser's recanting district.
        (["x -> l -> y"], True, True, set()),
        (["x -> l -> m"], True, True, set()),
        (["m <-> y"], False, False, None),
        (["x <-> m"], False, True, None),
    ],
)
def test_the_textbook_graphs(edges, natural, controlled, adjustment):
    found = cd.identify(graph(*edges), effect="natural_direct", mediator="m")
    assert (found.identified, found.controlled.identified) == (natural, controlled)
    assert found.recommended == adjustment
    assert bool(found.reasons) != natural


def test_the_recommended_set_gives_the_natural_direct_effect_of_random_linear_models():
    rng = random.Random(1)
    order = ["u", "a", "b", "x", "l", "m", "k", "y"]
    verdicts = []
    for _ in range(150):
        equations = {}
        for place, node in enumerate(order):
            causes = [cause for cause in order[:place] if rng.random() < 0.35 or cause + node in ("xm", "my")]
            equations[node] = " + ".join(
                [*(f"{rng.uniform(0.5, 2):.2f} * {each}" for each in causes), "normal()"]
            )
        model = cd.Model(equations, latent="u", treatment="x", outcome="y")
        found = cd.identify(model, effect="natural_direct", mediator="m")
        verdicts.append(found.recommended is not None)
        if found.recommended is not None:
            limit = cd.check(model, [*found.recommended, "m"]).exact.limit
            assert limit == pytest.approx(model.true_effect(effect="natural_direct", mediator="m"), abs=1e-6)
    assert 30 < sum(verdicts) < 120


def test_all_mediators_together_have_no_witness():
    assert cd.identify(graph("x -> l -> m, y"), effect="natural_indirect").identified


def test_a_hidden_mediator_cannot_be_told_from_the_direct_edge():
    assert not cd.identify(graph(latent="m"), effect="natural_direct").identified


def test_the_command_names_the_witness_and_gives_the_g_formula(run, write):
    path = write("g.yaml", "treatment: x\noutcome: y\nedges:\n- x -> l -> m -> y\n- x, l -> y\n- x -> m")
    natural = run("identify", path, "--effect", "natural-indirect", "--mediator", "m")
    assert natural.status == 1 and "recanting witness" in natural.out
    controlled = run("identify", path, "--effect", "controlled_direct", "--at", "m=0", "--json")
    assert controlled.status == 0
    assert controlled.json["controlled"]["formula"].endswith("Σ_{l} P(l | x) P(y | l, m, x)")
    assert (
        run("identify", path, "--effect", "natural_direct", "--report", path.with_suffix(".html")).status == 0
    )


@pytest.mark.parametrize("effect", ["natural_direct", "natural_indirect", "controlled_direct"])
def test_commands_with_one_set_of_controls_refuse(effect):
    model = cd.Model({"x": "normal()", "m": "x + normal()", "y": "x + m"}, treatment="x", outcome="y")
    data = model.sample(50, seed=1)
    for command in (cd.diagnose, cd.rehearse):
        with pytest.raises(cd.OptionError, match="cannot be judged"):
            command(model, data, effect=effect)
    with pytest.raises(cd.OptionError, match="cannot be judged"):
        cd.check(model, effect=effect)
