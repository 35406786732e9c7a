import re

import pygraphviz
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causal_dag as cd
from causal_dag.files.dot.dagitty import parse_dagitty
from causal_dag.files.dot.graphviz import parse_dot
from causal_dag.files.formats import top_level
from causal_dag.files.yaml.graph import graph_from_entries
from causal_dag.graph.notation import Edge

READERS = {
    "yaml": lambda text: graph_from_entries(top_level(text), text),
    "dagitty": parse_dagitty,
    "dot": parse_dot,
}
ODD = ["<b>", 'a"b', "a\\", "\\N", "a:b", "node", "graph", "end", "&amp;", "no", "null", "~", "007",
       "a, b", "a -> b", "x[t-1]", "`", "a%20b", "%1", "5%", "# c", "größe", "a  b", "it's",
       "😀", "a\tb", "- a", "*a"]  # fmt: skip
TEXTS = st.sampled_from(ODD) | st.text(" ab\\\"'%:,#&<>[]{}-_.é", min_size=1, max_size=6).filter(str.strip)
DETAILS = st.fixed_dictionaries(
    {},
    optional={
        "label": TEXTS | st.just("Two\nlines, and long enough to wrap"),
        "column": TEXTS,
        "cost": st.sampled_from([0, 2, 1e-7]),
        "type": st.just("category"),
        "saturation": st.sampled_from(["logistic", {"half": 3.5, "slope": 2}]),
    },
)


@st.composite
def graphs(draw, lags):
    names = draw(st.lists(TEXTS.map(str.strip), min_size=4, max_size=6, unique=True))
    pairs = [(a, b) for i, a in enumerate(names) for b in names[i + 1 :]]
    edges = [
        Edge(*pair, draw(st.integers(0, 3 * lags)), draw(st.booleans()))
        for pair in draw(st.lists(st.sampled_from(pairs), max_size=6))
    ]
    nodes = {name: draw(DETAILS) for name in names}
    if lags:
        edges += [Edge(names[2], names[2], 1, draw(st.booleans())), Edge(names[3], names[2], 2)]
        nodes[names[0]]["adstock"] = draw(st.sampled_from(["true", "false", {"decay": 0.5}]))
    roles = {"treatment": names[0], "outcome": names[1], "latent": [names[2]], "selected": [names[3]]}
    return cd.Graph(edges, nodes=nodes, name=draw(st.none() | TEXTS), time=draw(st.none() | TEXTS), **roles)


@pytest.mark.parametrize("to", READERS)
@settings(max_examples=60)
@given(data=st.data())
def test_every_graph_reads_back(to, data):
    graph = data.draw(graphs(lags=to != "dagitty"))
    assert READERS[to](cd.convert(graph, to=to)) == graph


@settings(max_examples=40)
@given(graphs(lags=True))
def test_drawn_dot_and_networkx_read_back(graph):
    text = cd.draw(graph, adjust=graph.nodes).render("dot").decode()
    assert parse_dot(text) == graph
    assert len(pygraphviz.AGraph(string=text)) == len(graph.nodes)
    assert cd.from_networkx(cd.to_networkx(graph)) == graph


def test_refuses_what_a_format_cannot_hold():
    with pytest.raises(cd.GraphError, match=r"no lags.*x\[t-1\] -> y"):
        cd.convert(cd.Graph("x[t-1] -> y"), to="dagitty")
    broken = cd.Graph([("a\nb", "c")])
    assert cd.parse_graph(cd.convert(broken)) == parse_dot(cd.convert(broken, to="dot")) == broken
    with pytest.raises(cd.GraphError, match="cannot hold the name"):
        cd.convert(cd.Graph([("a" * 2000, "c")], nodes={"a" * 2000: {"label": "A"}}))


def test_command_picks_the_format_and_spares_its_input(run, write, tmp_path):
    source = write("g.yaml", "treatment: x\nedges:\n  - x -> y\n")
    assert run("convert", source).out == source.read_text()
    assert run("convert", source, "--to", "dagitty").out == "dag {\nx [exposure]\ny\nx -> y\n}\n"
    assert run("convert", source, "-o", tmp_path / "g.gv").status == 0
    assert (tmp_path / "g.gv").read_text().startswith("digraph {")
    for bad in (["-o", source], ["-o", tmp_path / "g.png"], ["--to", "gml"]):
        assert run("convert", source, *bad).status == 2
    model = write("m.yaml", "graph: g.yaml\nequations:\n  x: normal()\n  y: x + normal()\n")
    assert "destroy an input" in run("convert", model, "-o", source).err


@pytest.mark.reference
def test_dagitty_examples_load_and_round_trip(shared):
    paths = sorted((shared / "graphs" / "dagitty_text").glob("*.txt"))
    assert len(paths) == 6
    for path in paths:
        graph = cd.load_graph(path)
        printed = re.findall(r"^(\S+) (<?->) (\S+)", path.read_text(), re.MULTILINE)
        assert graph.edges == cd.Graph([" ".join(edge) for edge in printed]).edges
        assert graph.treatment and graph.outcome
        for to, read in READERS.items():
            assert read(cd.convert(graph, to=to)) == graph
