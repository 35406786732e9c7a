"""What a user is told to do next must work when it is done."""

import pytest

import causal_dag as cd

FUNNEL = cd.Graph(
    ["demand -> queries, y", "tv -> queries -> search -> y", "tv -> y"], latent="demand", outcome="y"
)
FEEDBACK = cd.Graph(["x[t-2..t] -> y", "y[t-1] -> x", "u[t-1] -> u", "u -> y"], latent="u", outcome="y")


@pytest.mark.parametrize(
    ("treatment", "flag", "free"), [("search", "exclude", ["queries", "tv"]), ("tv", "include", [])]
)
def test_a_flag_in_the_way_is_blamed_and_not_the_graph(treatment, flag, free):
    found = cd.identify(FUNNEL, treatment, **{flag: "queries"})
    assert not found.identified
    assert str(found).startswith(f"No set that obeys {flag}=")
    assert found.to_dict()["unconstrained"] == free
    assert cd.identify(FUNNEL, "tv", effect="direct", exclude="search").unconstrained is None


def test_an_open_path_says_why_its_measured_node_is_no_help():
    graph = cd.Graph(["a -> m -> b -> y", "m -> y"], outcome="y")
    assert cd.identify(graph, "a,b").reasons[1].startswith("m is a mediator, on a -> m -> y")


def test_a_joint_question_points_to_each():
    assert any("each=True" in note for note in cd.identify(FUNNEL, "tv,search").to_dict()["notes"])


def test_each_takes_one_include_list_for_all_treatments():
    found = cd.identify(cd.Graph("a, b -> y", outcome="y"), "a,b", each=True, include="a,b")
    assert (found["a"].recommended, found["b"].recommended) == ({"b"}, {"a"})
    with pytest.raises(cd.OptionError, match="Did you mean 'a'"):
        found["A"]


@pytest.mark.parametrize(
    ("edges", "route"),
    [
        (["z -> x -> y", "x[t-1] -> y"], "an instrument (z)"),
        (["x -> m", "m[t-1..t] -> y"], "a front door (m"),
    ],
)
def test_a_route_to_the_same_period_effect_is_offered(edges, route):
    found = cd.identify(cd.Graph([*edges, "x <-> y"]), "x", "y")
    assert any(f"same-period effect has {route}" in note for note in found.to_dict()["notes"])


def test_a_node_that_closes_one_path_and_opens_another_is_not_called_helpful():
    verdicts = {each.node: each.adjusting for each in cd.identify(FUNNEL, "tv", effect="direct").roles}
    assert verdicts["queries"] == verdicts["search"] == "closes one biasing path, but opens another"


def test_the_audit_advises_only_what_gives_the_total_effect():
    def advice(graph, regression):
        return cd.check(graph, regression=regression).coefficients["x"].advice

    carried = cd.Graph(["x[t-2..t] -> y", "z -> x, y"], outcome="y")
    assert advice(carried, "x") == "For its total effect, list x[t-2..t]; then add z."
    assert cd.check(carried, regression="x[t-2..t],z", treatment="x").valid
    assert advice(FEEDBACK, "x,y[t-1]") == "No regression gives its total effect over all periods."
    assert not cd.identify(FEEDBACK, "x").identified


def test_the_audit_says_when_a_direct_effect_is_zero():
    audited = cd.check(cd.Graph("x -> m -> y", outcome="y"), regression="x,m").coefficients["x"]
    assert audited.meaning == "direct" and audited.reasons[-1].endswith("direct effect is zero.")
