"""A page's assumptions belong to its graph and its method."""

import random

import pytest

import causal_dag as cd
from causal_dag.reporting.graphs.assumptions import critical_arrows

QUESTION = {"treatment": "x", "outcome": "y"}


def said(result):
    return " ".join(result.full_report().assumptions)


def test_the_arrows_named_are_exactly_those_that_would_break_the_set():
    named = 0
    for seed in range(40):
        rng, names = random.Random(seed), ["a", "b", "c", "d", "x", "m", "y"]
        edges = [(u, v) for k, u in enumerate(names) for v in names[k + 1 :] if rng.random() < 0.35]
        graph = cd.Graph([*edges, ("x", "y")], nodes=names, **QUESTION)
        found = cd.identify(graph, prefer="smallest")
        critical = critical_arrows(found.criterion, found.recommended_nodes)
        for cause, target in ((cause, target) for cause in "abcd" for target in "xy"):
            wider = graph.replace(edges=[*graph.edges, (cause, target)])
            breaks = not cd.check(wider, found.recommended).valid
            assert breaks == (cause in critical.get(target, ())), (seed, cause, target)
            named += breaks
    assert named > 20


@pytest.mark.parametrize(
    ("model", "options", "expected", "absent"),
    [
        ("paid_search", {"method": "regression"}, "Straight lines are enough", "overlap"),
        ("paid_search", {}, "from auction straight to sales", "Straight lines"),
        ("paid_search", {"adjust": [], "allow_biased": True}, "not the causal effect", "No common cause"),
        ("budget_feedback", {}, "The delays are as declared", "Rows are independent"),
        ("budget_feedback", {}, "alike in sales[t-1]", "overlap"),
        ("instrument", {"method": "iv"}, "The instrument has no other link", "No common cause"),
        ("front_door", {"method": "frontdoor"}, "The whole effect passes through", "No common cause"),
        ("loyalty", {"method": "ipw"}, "Rows are weighted", "Matched rows"),
        ("loyalty", {"method": "aipw"}, "One of the two working models", "Matched rows"),
        ("loyalty", {"method": "mahalanobis_matching"}, "a regression to correct", "working models"),
        ("mediator", {"effect": "direct"}, "can be held fixed", "overlap"),
    ],
)
def test_they_follow_the_method(root, model, options, expected, absent):
    loaded = cd.load_model(root / f"simulations/{model}.yaml")
    text = said(cd.estimate(loaded, loaded.sample(400, seed=1), **options))
    assert expected in text and absent not in text


def test_several_fits_state_each_claim_once(root):
    model = cd.load_model(root / "simulations/tv_search_funnel.yaml")
    result = cd.estimate(model, model.sample(200, seed=1), treatment="tv,brand_search", each=True)
    claims = [text.partition(". ")[0] for text in result.full_report().assumptions]
    assert len(claims) == len(set(claims)) and "makes tv or brand_search vary" in said(result)


def test_channels_share_each_sentence_and_keep_their_own_periods():
    equations = dict.fromkeys("abc", "z + normal(0, 1)")
    equations |= {"z": "normal(0, 1)", "y": "a + b + c + c[t-1] + z + normal(0, 1)"}
    model = cd.Model(equations, treatment=["a", "b", "c"], outcome="y", time="week")
    text = said(cd.estimate(model, model.sample(100, seed=1), each=True, method="regression"))
    openings = [tuple(sentence.split()[:5]) for sentence in text.split(". ")]
    assert len(openings) == len(set(openings))
    assert "For a and b, the effect counts the same period only." in text
    assert "For c, the effect counts the same period and the 1 period after it." in text


def test_no_claim_contradicts_a_drawn_arrow():
    lagged = cd.Graph(["x[t-1] -> v", "v, x -> y", "x[t-1] -> x"], **QUESTION)
    assert "in x[t-1..t] does not move v[t-1]." in said(cd.check(lagged, "v[t-1], x[t-2]"))
    backwards = cd.check(cd.Graph(["y -> m -> x"], **QUESTION), "m")
    assert backwards.valid and "in y does not move" not in said(backwards)


def test_a_fit_that_models_lingering_noise_does_not_call_its_rows_independent():
    equations = {"x": "normal(0, 1)", "y": "adstock(x, 0.5, 6) + ar1(0.6)"}
    model = cd.Model(equations, time="week", **QUESTION)
    text = said(cd.estimate(model, model.sample(156, seed=1)))
    assert "Chance shocks fade" in text and "Rows are independent" not in text


def test_selection_and_a_draft_graph_are_owned_up_to():
    graph = cd.Graph(["x -> y, s"], selected=["s"], hypothesis=True, **QUESTION)
    assert "among the rows kept" in said(cd.identify(graph)) and "hypothesis" in said(cd.identify(graph))
