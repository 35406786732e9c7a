"""What `identify`, `check` and `implications` say, as a user reads it."""

import os
import subprocess
import sys
from itertools import islice

import pytest

import causal_dag as cd
from causal_dag.cli.main import COMMANDS
from causal_dag.graph.roles import Role, Verdict


@pytest.fixture
def graph_file(write):
    def make(*edges, extra=""):
        return write(
            "graph.yaml",
            f"treatment: x\noutcome: y\n{extra}\nedges:\n" + "".join(f"  - {e}\n" for e in edges),
        )

    return make


def test_paid_search_needs_search_queries(run, root):
    answer = run("identify", root / "graphs/paid_search.yaml", "--json")
    assert answer.status == 0
    assert answer.json["minimal_sets"] == [["search_queries"]]
    assert answer.json["recommended"] == ["organic_search", "search_queries"]


def test_the_three_answers_are_distinct(run, graph_file):
    nothing = run("identify", graph_file("x -> y"))
    assert (nothing.status, nothing.out[:23]) == (0, "No adjustment is needed")
    something = run("identify", graph_file("z -> x -> y", "z -> y"))
    assert something.status == 0 and "adjust for z." in something.out
    path = graph_file("z -> x -> y", "u -> x, y", extra="latent: [u]")
    impossible = run("identify", path)
    assert impossible.status == 1 and "The path x <- u -> y stays open" in impossible.out
    stated = run("identify", path, "--json").json
    assert (stated["identified"], stated["recommended"], stated["minimal_sets"]) == (False, None, [])
    assert stated["latent_to_measure"] == [["u"]]
    assert stated["instruments"] == [{"name": "z", "given": []}]


@pytest.mark.parametrize(
    ("edges", "adjust", "reason", "repair"),
    [
        (["z -> x -> y", "z -> y"], "", "back-door path x <- z -> y is open", {"add": ["z"]}),
        (["x -> m -> y"], "m", "m is a mediator, on x -> m -> y", {"remove": ["m"]}),
        (["x -> m -> y, d"], "d", "d is a descendant of a mediator (m -> d)", {"remove": ["d"]}),
        (["x -> y", "x, y -> c"], "c", "c is a collider, on x -> c <- y", {"remove": ["c"]}),
        (["x -> y", "x, y -> c -> d"], "d", "descendant of the collider c", {"remove": ["d"]}),
        (["x -> y -> d"], "d", "d is a descendant of the outcome", {"remove": ["d"]}),
        (
            ["x -> y", "x <-> c <-> y"],
            "c",
            "x <-> c <-> y is opened by adjusting for the collider c",
            {"remove": ["c"]},
        ),
        (["x -> y", "x <-> c <-> y", "c -> d"], "d", "d, a descendant of the collider c", {"remove": ["d"]}),
        (["x -> y"], "y", "y is the outcome", {"remove": ["y"]}),
    ],
)
def test_check_names_the_fault_and_the_repair(run, graph_file, edges, adjust, reason, repair):
    answer = run("check", graph_file(*edges), "--adjust", adjust, "--json")
    assert (answer.status, answer.json["valid"]) == (1, False)
    assert reason in answer.json["reasons"][0]
    assert {key: names for key, names in answer.json["repair"].items() if names and key != "result"} == repair


def test_a_latent_control_is_invalid(run, root):
    answer = run("check", root / "graphs/paid_search.yaml", "--adjust", "consumer_demand,search_queries")
    assert answer.status == 1 and "consumer_demand is latent" in answer.out


def test_a_repeated_flag_adds_to_the_list(run, graph_file):
    assert run("check", graph_file("a, b -> x, y", "x -> y"), "--adjust", "a", "--adjust", "b").status == 0


def test_selection_on_the_outcome_cannot_be_repaired(run, graph_file):
    answer = run("check", graph_file("x -> y -> s", extra="selected: [s]"), "--json")
    assert "selected on s" in answer.json["reasons"][0] and answer.json["repair"] is None


FUNNEL = ["tv -> queries -> search -> y", "tv, queries, price -> y", "price -> x"]


def test_audit_of_a_funnel(run, graph_file):
    answer = run("check", graph_file(*FUNNEL), "--regression", "tv,search,queries,price", "--json")
    meanings = {each["variable"]: each["meaning"] for each in answer.json["coefficients"]}
    assert meanings == {"tv": "direct", "search": "total", "queries": "direct", "price": "total"}
    assert answer.status == 1 and "queries is a mediator" in answer.json["reasons"][0]


def test_each_channel_gets_its_own_set(run, graph_file):
    answer = run("identify", graph_file(*FUNNEL), "--treatment", "tv,search", "--each", "--json")
    assert answer.json["minimal_sets"] == {"tv": [[]], "search": [["queries"]]}


def test_implications(run, graph_file):
    stated = run("implications", graph_file("a -> x -> y <- b"), "--json").json
    assert {"x": "a", "y": "y", "given": ["x"]} in stated["independencies"]
    assert stated["reversible_edges"] == ["a -> x"]


def test_a_lagged_cause_settles_a_direction():
    assert cd.implications(cd.Graph(["x -> y"])).reversible_edges == ("x -> y",)
    lagged = cd.implications(cd.Graph(["x -> y", "x[t-1] -> x"]))
    assert lagged.reversible_edges == ()
    assert "x[t-1] ⊥ y | x" in map(str, lagged.independencies())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--treatment", "pricee"], "Did you mean 'price'"),
        (["--treatment", "y"], "both the treatment and the outcome"),
        (["--effect", "drect"], "Did you mean 'direct'"),
        (["--horizon", "-1"], "0 or more"),
        (["--include", "tv", "--exclude", "tv"], "both included and excluded"),
        (["--nonsense"], "No such option"),
    ],
)
def test_bad_input_exits_with_two(run, graph_file, arguments, message):
    answer = run("identify", graph_file(*FUNNEL), *arguments)
    assert (answer.status, answer.out) == (2, "")
    assert message in answer.err


def test_names_stay_text_in_every_output(run, graph_file, tmp_path):
    path = graph_file('"`<script>[red]\\e[2J` -> x, y"', "x -> y")
    answer = run("identify", path, "--report", tmp_path / "page.html")
    assert "<script>[red]\\x1b[2J" in answer.out
    page = (tmp_path / "page.html").read_text()
    assert "&lt;script&gt;[red]" in page and "<script>" not in page


def test_a_report_never_replaces_the_graph(run, graph_file):
    path = graph_file("x -> y")
    assert run("identify", path, "--report", path).status == 2
    assert cd.load_graph(path).nodes == ("x", "y")


def test_minimal_sets_are_lazy():
    edges = [f"x <- a{i} -> b{i} -> y" for i in range(60)]
    sets = list(islice(cd.identify(cd.Graph([*edges, "x -> y"]), "x", "y").minimal_sets(), 200))
    assert len(set(sets)) == 200 and {len(names) for names in sets} == {60}


def test_a_long_chain_needs_no_recursion():
    edges = [(f"v{i + 1}", f"v{i}") for i in range(5000)] + [("v5000", "y"), ("v0", "y")]
    found = cd.identify(cd.Graph(edges), "v0", "y", explain=True)
    assert found.recommended == {"v5000"}
    assert found.to_dict()["biasing_paths"][0]["blocked_by"] == ["v5000"]


def test_identify_is_light_and_ignores_the_hash_seed(root):
    code = (
        "import sys; from causal_dag.cli.main import main; main(['identify', sys.argv[1], '--explain']);"
        "assert not {'pandas', 'scipy', 'statsmodels', 'networkx'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", code, root / "simulations/paid_search.yaml"]
    outputs = {subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed}) for seed in "12"}
    assert len(outputs) == 1


def test_advice_on_each_node_agrees_with_the_repair():
    checked = cd.check(cd.Graph(["a -> x, c", "b -> c, y", "x -> y"]), "c", "x", "y")
    assert {each.node: each.adjusting[:5] for each in checked.roles} == {
        "a": "helps",
        "b": "helps",
        "c": "harms",
    }


def test_roles_verdicts_and_reasons_are_typed():
    graph = cd.Graph(["i -> x -> m -> y", "z -> x, y"], treatment="x", outcome="y")
    facts = {each.node: (each.role, each.verdict) for each in cd.identify(graph).roles}
    assert facts == {
        "i": (Role.INSTRUMENT, Verdict.COSTS_PRECISION),
        "m": (Role.MEDIATOR, Verdict.REMOVES_EFFECT),
        "z": (Role.CONFOUNDER, Verdict.NEEDED),
    }
    mediator, back_door = cd.check(graph, "m").coded_reasons
    assert (mediator.code, mediator.facts["names"]) == ("graphs.mediator_as_control", ("m",))
    assert (back_door.code, back_door.facts["path"].text) == ("graphs.open_backdoor_path", "x <- z -> y")


def test_a_costly_control_is_noted_whatever_its_name():
    graph = cd.Graph([("a, b", "x"), ("x", "y")], treatment="x", outcome="y")
    assert cd.check(graph, ["a, b"]).to_dict()["notes"][0].startswith("Leaving out `a, b` keeps")


def test_advice_names_an_option_as_it_is_typed(run, graph_file):
    path = graph_file("z -> x -> y", "x <-> y")
    assert "z (--method iv)" in run("identify", path).out
    assert 'z (method="iv")' in str(cd.identify(path))
    assert "--regression takes no --adjust" in run("check", path, "--regression", "x", "--explain").err
    with pytest.raises(cd.OptionError, match="regression= takes no adjust="):
        cd.check(path, "z", regression="x")


def test_an_instrument_for_a_direct_effect():
    graph = cd.Graph(["z -> m -> y", "z -> x -> y", "x <-> y"])
    assert list(map(str, cd.identify(graph, "x", "y", "direct").instruments())) == ["z, given m"]


@pytest.mark.parametrize("command", ["identify", "check", "implications", "estimate", "export"])
def test_a_report_never_replaces_the_graph_that_a_model_names(run, write, graph_file, command):
    graph = graph_file("x -> y")
    model = write("model.yaml", "graph: graph.yaml\nequations:\n  x: normal(9, 1)\n  y: x + normal(0, 1)\n")
    data = write("data.csv", cd.load_model(model).sample(30, seed=1).to_csv(index=False))
    extra = {"estimate": [data], "export": ["--to", "meridian"]}.get(command, [])
    answer = run(command, model, *extra, "--report", graph)
    assert answer.status == 2 and "would destroy an input file" in answer.err
    assert cd.load_graph(graph).nodes == ("x", "y")


def test_help_lists_the_commands_whole(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    listed = run("--help").out.partition("Commands:\n")[2]
    assert [line.split()[0] for line in listed.splitlines()] == list(COMMANDS) and "..." not in listed
