"""Every state of identify's page, against `check`, `draw` and the model's exact answers."""

import random

import numpy as np
import pytest

import causal_dag as cd
from causal_dag.reporting.graphs.drawing import graph_diagram

QUESTION = {"treatment": "x", "outcome": "y"}
AS_TYPED = str.maketrans({"→": "->", "←": "<-", "↔": "<->"})
BUSY = ["z -> x, y", "i -> x -> m -> y", "x -> y", "m -> d", "x, y -> c", "c -> e", "p -> y"]
CASES = {
    "every role": (cd.Graph(BUSY, **QUESTION), {}),
    "direct": (cd.Graph([*BUSY[:3], "u -> m, y", "m -> d"], **QUESTION), {"effect": "direct"}),
    "m-bias": (cd.Graph(["a -> x, c", "b -> c, y", "c -> d", "x -> y"], latent=["a"], **QUESTION), {}),
    "unidentified": (cd.Graph(["i -> x -> m -> y", "x <-> y", "z -> x, y"], **QUESTION), {}),
    "selected": (cd.Graph(["x -> y, s", "z -> s, y", "w -> z"], selected=["s"], **QUESTION), {}),
    "lagged": (
        cd.Graph(["x[t-1..t] -> y", "d -> x, y", "d[t-1] -> d", "p[t-2] -> x, y", "y -> c"], **QUESTION),
        {},
    ),
    "feedback": (cd.Graph(["x -> y", "y[t-1] -> x, y", "z -> x, y"], **QUESTION), {}),
    "joint": (cd.Graph(["z -> x, w, y", "x, w -> y", "x -> m -> y"]), {"treatment": "x,w", "outcome": "y"}),
}


def states(explorer):
    for state in range(2 ** len(explorer.switches)):
        chosen = [switch for k, switch in enumerate(explorer.switches) if state >> k & 1]
        yield state, [member for switch in chosen for member in switch.members]


def random_graph(seed):
    rng = random.Random(seed)
    names = ["a", "b", "x", "c", "d", "y", "e"]
    edges = [f"{u} -> {v}" for k, u in enumerate(names) for v in names[k + 1 :] if rng.random() < 0.4]
    edges += [f"{u}[t-1] -> {v}" for u in names for v in names if seed % 2 and rng.random() < 0.05]
    return cd.Graph([*edges, "x -> y"], nodes=names, latent=[rng.choice("abcd")], **QUESTION), {}


@pytest.mark.parametrize("case", [*CASES, *range(8)])
def test_every_state_on_the_page_agrees_with_check(case, page_of):
    graph, question = CASES.get(case) or random_graph(case)
    found = cd.identify(graph, **question)
    page = page_of(found)
    verdict = page.root.one(class_="verdict")
    ruling, reasons = (each.attributes["data-text"] for each in verdict.all("span"))
    lines = {
        item.one(class_="path").text.translate(AS_TYPED): item
        for item in page.root.all("li", data_moods=True)
    }
    compared = 0
    for state, controls in states(found.full_report().explorer):
        checked = cd.check(graph, controls, **question)
        assert page.look_up(ruling, state).startswith("Valid" if checked.valid else "Not valid")
        assert page.look_up(verdict.attributes["data-moods"], state) == ("good" if checked.valid else "bad")
        assert checked.valid or " ".join(checked.reasons).startswith(
            page.look_up(reasons, state).translate(AS_TYPED)
        )
        for path in checked.causal_paths() + checked.biasing_paths():
            if path.text in lines:
                slot = lines[path.text].one(data_text=True).attributes["data-text"]
                assert page.look_up(slot, state) == path.status
                compared += 1
    assert compared


@pytest.mark.parametrize("case", CASES)
def test_every_state_is_painted_as_draw_paints_it(case):
    graph, question = CASES[case]
    found = cd.identify(graph, **question)
    explorer = found.full_report().explorer

    def shown(parts, state):
        return [(part, part.looks.get(explorer.looks[part.key][state])) for part in parts]

    for state, controls in states(explorer):
        drawn = graph_diagram(graph, found.question, graph.terms(controls))
        for ours, theirs in ((explorer.diagram.boxes, drawn.boxes), (explorer.diagram.links, drawn.links)):
            assert [style for _, style in shown(ours, state)] == [part.style for part in theirs]
        opened = [
            (part.source, part.target) for part, style in shown(explorer.diagram.overlays, state) if style
        ]
        assert opened == [(link.source, link.target) for link in drawn.overlays]


@pytest.mark.parametrize("case", CASES)
def test_the_page_opens_on_the_recommended_set_or_on_none(case):
    graph, question = CASES[case]
    found = cd.identify(graph, **question)
    explorer = found.full_report().explorer
    first = next(iter(explorer.presets.values()))
    assert set(dict(states(explorer))[first]) == (found.recommended or set())
    assert explorer.presets["No controls"] == 0
    assert ("Recommended set" in explorer.presets) == found.identified
    assert not {switch.box for switch in explorer.switches} & (graph.latent | graph.selected)


def test_a_long_list_shares_a_switch_and_leaves_room_for_mistakes(page_of):
    edges = [f"z{k:02} -> x, y" for k in range(14)] + ["x -> m -> y", "x, y -> c", "far -> away"]
    page = page_of(cd.identify(cd.Graph(edges, **QUESTION)))
    labels = [label.one(class_="name").text for label in page.root.all("label")]
    assert len(labels) == 12 and {"m", "c", "z09, z10, z11, z12 and z13"} < set(labels)
    mood = page.root.one(class_="verdict").attributes["data-moods"]
    assert [state for state in range(4096) if page.look_up(mood, state) == "good"] == [page.data["start"]]
    assert len(page.source) < 250_000


def test_excluded_nodes_get_no_switch():
    graph = cd.Graph(["a -> x, b", "b -> y", "x -> y"], **QUESTION)
    explorer = cd.identify(graph, exclude="b").full_report().explorer
    assert [switch.label for switch in explorer.switches] == ["a"]
    assert "exclude=" in explorer.fixed_boxes["b"]


def gauged(model, **question):
    return cd.identify(model, **question).full_report().explorer


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("paid_search", {}),
        ("budget_feedback", {}),
        ("m_bias", {}),
        ("tv_search_funnel", {"effect": "direct"}),
    ],
)
def test_a_linear_models_bias_is_that_of_check(root, name, question):
    model = cd.load_model(root / f"simulations/{name}.yaml")
    explorer = gauged(model, **question)
    assert explorer.gauge.margins is None
    for state, controls in states(explorer):
        exact = cd.check(model, controls, **question).exact
        assert explorer.gauge.values[state] == pytest.approx(exact.limit, rel=1e-6)
        assert explorer.gauge.values[state] - explorer.gauge.target == pytest.approx(
            exact.bias, rel=1e-6, abs=0
        )


def test_a_control_that_fixes_the_treatment_gives_no_figure():
    model = cd.Model({"z": "normal(0, 1)", "x": "2 * z", "y": "x + z + normal(0, 1)"}, **QUESTION)
    plain, adjusted = gauged(model).gauge.values
    assert plain == pytest.approx(1.5) and np.isnan(adjusted)


def test_another_models_bias_is_simulated_and_says_so():
    # cov(x, z**3) is 3 and var(x) is 2, so the plain slope is 2 + 3 / 2.
    model = cd.Model(
        {"z": "normal(0, 1)", "x": "z + normal(0, 1)", "y": "2 * x + z**3 + normal(0, 1)"}, **QUESTION
    )
    explorer = gauged(model)
    assert explorer.gauge.target == pytest.approx(2)
    for value, margin, expected in zip(explorer.gauge.values, explorer.gauge.margins, (3.5, 2), strict=True):
        assert abs(value - expected) < 2 * margin < 0.1
    assert "simulated" in explorer.notes[0]


def test_the_margin_of_a_simulated_bias_follows_the_level():
    model = cd.Model({"z": "normal(0, 1)", "x": "z + normal(0, 1)", "y": "x + z**3"}, **QUESTION)
    usual = gauged(model)
    narrow = gauged(model, level=0.8)
    assert narrow.gauge.values == usual.gauge.values
    # Student's t with 9 degrees of freedom, from a printed table.
    assert np.divide(narrow.gauge.margins, usual.gauge.margins) == pytest.approx(1.383 / 2.262, rel=1e-3)
    assert "the 95% margin" in usual.notes[0] and "the 80% margin" in narrow.notes[0]
    assert cd.identify(model, level=0.8).to_dict()["level"] == 0.8


def test_a_category_is_adjusted_for_level_by_level():
    equations = {
        "g": "categorical(a=0.3, b=0.4, c=0.3)",
        "x": '3 * (g == "b") + normal(0, 1)',
        "y": 'x + 5 * (g == "b") + normal(0, 1)',
    }
    expected = [1 + 15 * 0.24 / (9 * 0.24 + 1), 1]
    assert gauged(cd.Model(equations, **QUESTION)).gauge.values == pytest.approx(expected, abs=0.02)


def test_where_no_bias_can_be_given_the_page_says_why(write, page_of):
    equations = "  g: poisson(900)\n  x: g + normal(0, 1)\n  y: x + g + normal(0, 1)\n"
    model = "treatment: x\noutcome: y\nnodes: {g: {type: category}}\nequations:\n" + equations
    page = page_of("identify", write("model.yaml", model))
    assert "The size of the bias is not shown" in page.section("graph") and not page.root.all(class_="gauge")
