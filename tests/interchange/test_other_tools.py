"""Graphs as other tools export them."""

import networkx as nx
import pytest

import causal_dag as cd

ASKED = cd.Graph("x -> y", treatment="x", outcome="y")


@pytest.mark.parametrize(
    ("text", "graph"),
    [
        ("library(dagitty)\ng <- dagitty('dag {\nx [exposure]\ny [outcome]\nx -> y\n}')\n", ASKED),
        ('dagitty::dagitty("dag { \\"a b\\" -> c }")', cd.Graph("a b -> c")),
        ('g = dagitty("x -> y <- z")', cd.Graph("x, z -> y")),
        ("digraph G // a note\n{ x -> y }", cd.Graph("x -> y")),
        ("digraph { a -> b [dir=both, arrowhead=normal, arrowtail=none] }", cd.Graph("a -> b")),
        ("digraph { a -> b [dir=both, arrowhead=none, arrowtail=normal] }", cd.Graph("b -> a")),
        ("digraph { a -> b [dir=both, arrowhead=normal, arrowtail=normal] }", cd.Graph("a <-> b")),
        ("digraph { a -> b [arrowhead=normal, arrowtail=none] }", cd.Graph("a -> b")),
        ("treatment: x\noutcome: y\nedges: [x -> y]", ASKED),
    ],
)
def test_reads_text_and_files_alike(text, graph, write):
    assert cd.parse_graph(text) == graph == cd.load_graph(write("graph.txt", text))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("digraph { a -> b [arrowtail=normal, arrowhead=normal] }", "arrowtail=normal"),
        ("digraph { a -> b [arrowtail=odot, arrowhead=normal] }", "arrowtail=odot"),
        ("digraph { a -> b [dir=both, arrowtail=none, arrowhead=none] }", "arrowhead=none"),
        ("digraph { a -> b [dir=both, arrowtail=none, arrowhead=odot] }", "arrowhead=odot"),
        ("digraph { a -> b [lags=2] }", "lags=2"),
        ("digraph { a -> b [Lag=2] }", "Lag=2"),
        ('digraph { a -> b [xlabel="t-1"] }', "looks like a lag"),
        ("g <- dagitty('dag { x -> y }')\nlatents(g) <- 'x'", "R code"),
        ("g <- dagify(y ~ x)", "R code"),
        ("\ng <- dagitty('dag {\nx -- y }')", "line 3"),
        ('graph [\n directed 1\n node [id 0 label "x"]\n]', "GML"),
        ("flowchart LR\n a --> b", "Mermaid"),
        ("E E @-2.2,1.6\nD O @1.4,1.6\n\nE D", "old model code"),
        ("tv spend -> sales\nprice -> sales", "bare list of edges"),
    ],
)
def test_refuses_by_name(text, named):
    with pytest.raises(cd.CausalDagError, match=named):
        cd.parse_graph(text)


def test_text_given_as_a_path_points_to_parse_graph():
    with pytest.raises(cd.OptionError, match="parse_graph"):
        cd.identify("dag { x -> y }")


@pytest.mark.parametrize(
    ("mark", "noted"),
    [
        ("style=dashed", True),
        ('label="Unobserved Confounders"', True),
        ("style=dashed, observed=yes", False),
        ("color=red", False),
    ],
)
def test_a_node_that_only_looks_hidden_gets_a_note(mark, noted, caplog):
    assert not cd.parse_graph(f"digraph {{ u [{mark}]; u -> x }}").latent
    assert ("Taken as measured: u" in caplog.text) == noted


@pytest.mark.parametrize(
    "marks",
    [
        "x [e] y [o] u [u]",
        "x [exposure] y [outcome] u [l]",
        """u [roles="{'latents'}"]; x [roles="{'exposures'}"]; y [roles="{'outcomes'}"]; z [roles="set()"]""",
        *(
            f"x [treatment=true] y [outcome=true] z [type=observed] u [{mark}]"
            for mark in ("hidden=true", "measured=no", "type=Latent", 'status="unobserved"', "Latent=True")
        ),
    ],
)
def test_latent_marks_of_other_tools_are_kept_in_dot(marks):
    graph = cd.parse_graph(f"digraph {{ {marks} u -> x; u -> y; x -> y }}")
    assert (graph.latent, graph.treatments, graph.outcome) == ({"u"}, ("x",), "y")
    assert not cd.identify(graph).identified


def test_networkx_edge_marks_are_never_lost():
    def read(**attributes):
        return cd.from_networkx(nx.DiGraph([("a", "b", attributes)]))

    assert read(bidirected=True) == cd.Graph("a <-> b")
    assert read(lag=2.0) == cd.Graph("a[t-2] -> b")
    with pytest.raises(cd.GraphError, match="undirected edge"):
        read(type="undirected")


def test_a_label_given_for_a_name_points_to_the_node():
    graph = cd.parse_graph("digraph { 0 [label=tv]; 1 [label=sales]; 0 -> 1 }")
    with pytest.raises(cd.GraphError, match="label of the node '0'"):
        cd.identify(graph, "tv", "1")
