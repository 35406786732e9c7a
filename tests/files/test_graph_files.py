"""Graph files as people type and save them."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import causal_dag as cd
from causal_dag.graph.notation import Edge, clean_name

CLEAN = """\
treatment: dépense
outcome: sales
latent: [demand]
edges:
  - demand -> queries -> dépense -> sales
  - demand -> sales
"""
EXPECTED = cd.Graph(
    [("demand", "queries"), ("queries", "dépense"), ("dépense", "sales"), ("demand", "sales")],
    latent=["demand"],
    treatment="dépense",
    outcome="sales",
)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "---\n" + CLEAN + "...\n",
        CLEAN.replace("-> dépense", "-> de\u0301pense"),
        CLEAN.replace(" -> ", "->"),
        CLEAN.replace("->", "→"),
        CLEAN.replace(" -> ", "\xa0->\xa0"),
        CLEAN.replace("[demand]", "demand"),
        CLEAN.replace("demand -> sales", "sales <- demand"),
        CLEAN.replace("demand -> sales", 'demand -> "sales",'),
        CLEAN.replace("demand -> sales", "demand[t] -> `sales`  # why"),
        CLEAN.replace("queries -> ", "queries ->\n      "),
        CLEAN.replace("edges:", "edges: |").replace("  - ", "  "),
        CLEAN.replace("edges:", "edges: |").replace("  - ", "  ").replace("-> sales", "-> sales # why")
        + "  # a -> b\n",
        CLEAN.replace("outcome: ", "outcome:\xa0"),
        CLEAN + "nodes: [sales, demand]\nunit:\nselected: []\n",
    ],
)
def test_each_spelling_gives_the_same_graph(write, content):
    assert cd.load_graph(write("graph.yaml", content)) == EXPECTED


def test_names_stay_text(write):
    text = "treatment: on\noutcome: 2024\nlatent: [no, 007, null]\nedges: no, 007, null, 1e3 -> on -> 2024\n"
    graph = cd.load_graph(write("graph.yaml", text))
    assert graph.nodes == ("007", "1e3", "2024", "no", "null", "on")
    assert (graph.treatment, graph.outcome, graph.latent) == ("on", "2024", {"no", "007", "null"})


def test_details(write):
    nodes = """\
nodes:
  queries: &shared {label: Searched for us?, column: 2024, cost: 2}
  sales: {<<: *shared, cost: 1e-3}
  dépense: {adstock: {decay: 0.5}, saturation: hill}
  season: {calendar: yearly}
"""
    graph = cd.load_graph(write("graph.yaml", CLEAN + nodes))
    assert graph.details("sales").to_dict() == {"label": "Searched for us?", "column": "2024", "cost": 0.001}
    assert graph.details("dépense").saturation.curve == "hill"
    # Lags 0..6 hold 99% of a decay of one half.
    assert "dépense[t-6..t] -> sales" in graph.to_dict()["edges"]
    assert pickle.loads(pickle.dumps(graph)) == graph


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        (
            CLEAN + "  - sales -> queries\n",
            7,
            r"queries -> dépense -> sales -> queries \(lines 5, 7\).*sales\[t-1\] -> queries",
        ),
        (CLEAN + "  - sales -> sales\n", 7, r"sales\[t-1\] -> sales"),
        (CLEAN.replace("outcome:", "outcom:"), 2, "Did you mean 'outcome'"),
        (CLEAN.replace("outcome: sales", "outcome: sale"), 2, "Did you mean 'sales'"),
        (CLEAN.replace("outcome: sales", "outcome: [sales, queries]"), 2, "Exactly one outcome"),
        (CLEAN.replace("outcome: sales", "outcome: dépense"), 1, "both the treatment and the outcome"),
        (CLEAN.replace("[demand]", "\n  - demand\n  - quries"), 5, "Did you mean 'queries'"),
        (CLEAN + "latent: [queries]\n", 7, "given twice; the first is on line 3"),
        (CLEAN + "  - price sales\n", 7, "has no arrow"),
        (CLEAN + "  - price ->\n", 7, "no name beside it"),
        (CLEAN + "  - price --> sales\n", 7, "part of an arrow"),
        (CLEAN + "  - price ->> sales\n", 7, "part of an arrow"),
        (CLEAN + "  - a -> b; c -> d\n", 7, "as one name"),
        (CLEAN + "  - a -> {b c}\n", 7, "as one name"),
        (CLEAN + "  - a -> {b, c}\n", 7, "as one name"),
        (CLEAN + "  - a -> (b, c)\n", 7, "as one name"),
        (CLEAN + "  - a -> b, and c\n", 7, "as one name"),
        (CLEAN + "  - a -> b // why\n", 7, "as one name"),
        (CLEAN + "  - tv[0..8] -> sales\n", 7, "Cannot read the lag"),
        (CLEAN + "  - tv[w-1] -> sales\n", 7, "Cannot read the lag"),
        (CLEAN + "nodes:\n  a: {calendar: trend}\n  b: {calendar: trend}\n", 9, "same calendar variable"),
        (CLEAN + "  - a -> [b, c]\n", 7, "as one name"),
        (CLEAN + "    price -> sales\n", 7, "runs on from the one before"),
        (CLEAN.replace("  - ", "  "), 6, "runs on from the one before"),
        (CLEAN.replace("edges:", "edges: >").replace("  - ", "  "), 6, "runs on from the one before"),
        (CLEAN + "  - tv[-1] -> sales\n", 7, "Cannot read the lag"),
        (CLEAN + "  - tv(t-1) -> sales\n", 7, "Cannot read the lag"),
        (CLEAN + "  - tv[t-8:t] -> sales\n", 7, "Cannot read the lag"),
        (CLEAN + "  - tv[t-k] -> sales\n", 7, "Cannot read the lag"),
        (CLEAN + "  - tv -> sales[t-1]\n", 7, "cause an earlier"),
        (CLEAN + "  - tv[t-5000] -> sales\n", 7, "limit of 1,000"),
        (CLEAN + "  - price: sales\n", 7, "must be text"),
        (CLEAN + "  - `a, b` -> sales\n", 7, "quotes"),
        (CLEAN + "\t- a -> b\n", 7, "not tabs"),
        (CLEAN + "nodes:\n  sales:\n    label: Sales\n    colum: x\n", 10, "Did you mean 'column'"),
        (CLEAN + "nodes:\n  sales: {cost: -1}\n", 8, "0 or more"),
        (CLEAN + "nodes:\n  sales: {adstock: {decay: 1.5}}\n", 8, "below 1"),
        (CLEAN + "nodes:\n  sales: {saturation: hil}\n", 8, "Did you mean 'hill'"),
        (CLEAN + "nodes:\n  sales: {calendar: yearly}\n", 8, "nothing can cause it"),
        (CLEAN + "name: !!python/name:os.getcwd\n", 7, "tags are not supported"),
        (CLEAN + "---\nname: other\n", 8, "more than one document"),
        ("- a -> b\n", 1, "under 'edges:'"),
        ("edges:a\n", 1, "'key: value' lines"),
        ("name: nothing\n", None, "declares no graph"),
        ("# nothing\n", None, "is empty"),
        ("edges: " + "[" * 200 + "]" * 200, 1, "limit of 100"),
    ],
)
def test_errors_give_file_line_cause_and_repair(write, content, line, message):
    path = write("graph.yaml", content)
    with pytest.raises(cd.CausalDagError, match=message) as caught:
        cd.load_graph(path)
    assert str(caught.value).startswith(f"{path}, line {line}:" if line else f"{path}:")


def test_aliases_may_not_expand_past_the_size_limit(write):
    lines = ["a0: &a0 [x, x]"] + [f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]" for i in range(1, 40)]
    with pytest.raises(cd.LimitError, match="20 MB"):
        cd.load_graph(write("graph.yaml", "\n".join(lines)))


def test_a_missing_file_gets_a_suggestion(write):
    with pytest.raises(cd.FileError, match=r"Did you mean 'graph\.yaml'"):
        cd.load_graph(write("graph.yaml", CLEAN).with_suffix(".yml"))


def test_a_large_file_reads_like_a_small_one(write):
    edges = [f"node {i} -> node {i + 1}" for i in range(6000)]
    path = write("graph.yaml", "edges:\n" + "".join(f"  - {edge}\n" for edge in edges))
    assert cd.load_graph(path) == cd.Graph(edges)


@pytest.mark.parametrize(
    ("a", "b", "noted"),
    [
        ("search_queries", "search_querys", True),
        ("search_queries", "search query", True),
        ("sales", "Sales", True),
        ("sales", "slaes", True),
        ("paid_search", "paidsearch", True),
        ("price", "demand and price", True),
        ("tv", "tv_t-1", True),
        ("tv", "tv+radio", True),
        ("tv_1", "tv_2", False),
        ("channel_a", "channel_b", False),
        ("us_sales", "uk_sales", False),
        ("paid_search", "organic_search", False),
    ],
)
def test_lookalike_names_get_a_note(a, b, noted):
    assert bool(cd.Graph([(a, "y"), (b, "y")]).notes) == noted


ODD_TEXT = st.text("ab ,`\"'<->[]t-1.;{}:#\n→é", max_size=14)


@given(ODD_TEXT.filter(str.strip), st.integers(0, 2))
def test_any_name_survives_being_written_as_an_edge(name, lag):
    graph = cd.Graph([Edge(name, "zz", lag)], latent=[clean_name(name)])
    assert cd.Graph(**graph.to_dict()) == graph


@given(text=ODD_TEXT)
def test_any_text_gives_a_graph_or_our_own_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "odd.yaml"
    path.write_text(f"edges:\n  - a -> {text}\nnodes: {text}", encoding="utf-8")
    try:
        assert "a" in cd.load_graph(path).nodes
    except cd.CausalDagError as error:
        assert error.file == path


def test_details_reach_the_nodes_that_were_meant(write):
    graph = cd.load_graph(
        write("graph.yaml", CLEAN + "nodes:\n  queries, sales: {cost: 2}\n  tv: {cost: 3}\n")
    )
    assert graph.details("queries").cost == graph.details("sales").cost == 2
    assert graph.notes == ("'tv' has details but no edges. Is it misspelt?",)


def test_a_quoted_merge_key_is_a_name(write):
    graph = cd.load_graph(write("graph.yaml", CLEAN + 'nodes:\n  "<<": {cost: 2}\n'))
    assert graph.details("<<").cost == 2


def test_a_tilde_does_not_hide_that_the_output_is_the_input(write, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = write("g.yaml", text := "edges: [a -> b]  # Mine.\n")
    with pytest.raises(cd.OptionError, match="destroy an input"):
        cd.convert("~/g.yaml", "~/g.yaml")
    assert path.read_text() == text
