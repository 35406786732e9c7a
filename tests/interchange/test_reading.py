import pygraphviz
import pytest

import causal_dag as cd
from causal_dag.files.dot.dagitty import parse_dagitty
from causal_dag.files.dot.graphviz import parse_dot

# Each reading was checked against R dagitty 0.3-4, except for comments and percent-encoded names.
DAGITTY = {
    "dag{a->b<-c<->d;e}": cd.Graph(["a -> b", "c -> b", "c <-> d"], nodes="e"),
    "dag { a -> {b c} -> d }": cd.Graph(["a -> b, c -> d"]),
    "dag { {a -> b} -> c }": cd.Graph(["a -> b", "a, b -> c"]),
    "dag G { a->b c->d }": cd.Graph(["a -> b", "c -> d"]),
    "dag { a b [exposure] }": cd.Graph(nodes=["a", "b"], treatment="b"),
    "dag { a[e] b[o] c[u] d[l] f[s] g[source] h[unobserved] }": cd.Graph(
        nodes=list("abcdfgh"), treatment="a, g", outcome="b", latent="c, d, h", selected="f"
    ),
    'dag { graph [bb="0,0,1,1"] a [target pos="1,2"] b -> a [pos="3,4"] }': cd.Graph("b -> a", outcome="a"),
    'dag { "TV spend" -> "q\\"r" 1.5 -> 2x }': cd.Graph([("TV spend", 'q"r'), ("1.5", "2x")]),
    'dag { "a" + "b" -> "c\\\nd" }': cd.Graph("ab -> cd"),
    'dag { "TV%20spend" -> "caf%C3%A9" -> "top 10%" }': cd.Graph("TV spend -> café -> top 10%"),
    "// a note\ndag { a -> b # another\n /* and\n more */ }": cd.Graph("a -> b"),
}
DOT = {
    "digraph { a -> b [dir=both]; c -> d [dir=back] }": cd.Graph(["a <-> b", "d -> c"]),
    'digraph { U [label="Unobserved\\nConfounders", observed="no"]; U -> x; x [observed=yes] }': cd.Graph(
        "U -> x", latent="U", nodes={"U": {"label": "Unobserved Confounders"}}
    ),
    "digraph { a; subgraph s { node [observed=no]; edge [dir=both]; a -> u } u -> b }": cd.Graph(
        ["a <-> u", "u -> b"], latent="u"
    ),
    'digraph { node [label="\\N"]; a [label=<<b>A</b>>]; a:e -> b:w [color=red] }': cd.Graph("a -> b"),
    'digraph { a -> b [lag="0..2"]; b -> a [time_lag="(1, 3)"] }': cd.Graph(
        ["a[t-2..t] -> b", "b[t-1], b[t-3] -> a"]
    ),
    "strict digraph { a -> b; a -> b [dir=both] }": cd.Graph("a <-> b"),
    "digraph { treatment=a; b [outcome=true]; a -> b }": cd.Graph("a -> b", treatment="a", outcome="b"),
}


@pytest.mark.parametrize(("text", "graph"), [*DAGITTY.items(), *DOT.items()])
def test_reads_by_content(text, graph, write):
    assert cd.load_graph(write("graph.any", text)) == graph


@pytest.mark.parametrize(
    "text",
    [
        "digraph G { rankdir=LR; a, b -> c, d -> e }",
        "DiGraph { subgraph cluster_0 { label=x; a -> b } -> { c; d }; { rank=same e f } }",
        "digraph { subgraph s { a } b -> subgraph s { c } }",
        'digraph { "a\\\\" -> "b\\"c" -> "d\\Ne" -> <f> -> -1.5 -> "node" -> größe }',
        'digraph { a -> b [label="x -> y; }"][color=red] // c -> d\n}',
    ],
)
def test_agrees_with_graphviz(text):
    theirs, ours = pygraphviz.AGraph(string=text), parse_dot(text)
    assert set(ours.nodes) == set(theirs.nodes())
    assert {edge[:2] for edge in ours.edges} == {tuple(edge) for edge in theirs.edges()}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        *((f"\n{kind} {{ a -> b }}", f"'{kind}'") for kind in ("pdag", "mag", "pag")),
        *((f"dag {{\na {edge} b }}", f"'{edge}'") for edge in ("--", "@->", "<-@", "@-@", "@--", "--@")),
        ("dag {\na [exposur] }", "Did you mean 'exposure'"),
        ("dag {\na -> b [exposure] }", "Give it to a node"),
        ("dag {\na [latent=false] }", "latent=false"),
        ("dag {\na -> b [dir=both] }", "'dir'"),
        ("dag { a [outcome]\nb [outcome] }", "Several outcomes"),
        ("dag {\na -> b, c -> d }", "found ','"),
        ("dag {\npaid-search -> b }", "found '-'"),
        ("dag { a -> b\nb -> a }", "cycle"),
        ("dag { a -> b }\nc", "end of the file"),
        ("dag {\na -> b\n", "ends too early"),
        ('dag {\n"a -> b }', "Close the quote"),
        ("dag {\n" + "{" * 200, "nested"),
        ("\ngraph { a -- b }", "undirected"),
        ("digraph {\na -- b }", "'--'"),
        ("digraph {\na -> b [dir=none] }", "dir=none"),
        ("digraph {\nedge [arrowhead=none]\na -> b }", "arrowhead=none"),
        ("digraph {\na -> b [style=invis] }", "style=invis"),
        ('digraph {\na -> b [label="t-1"] }', "looks like a lag"),
        ("digraph {\na -> b [lag=soon] }", "lag 'soon'"),
        ("digraph {\na -> b [lag=5000] }", "limit"),
        ("digraph {\ntv:spend -> b }", "tv:spend"),
        ("digraph {\na [obseved=no] }", "Did you mean 'observed'"),
        ("digraph {\na [observed=maybe] }", "yes or no"),
        ("digraph {\na [cost=dear] }", "cost"),
        ("digraph {\n{a b} [observed=no] }", "group"),
    ],
)
def test_refuses_by_name_and_line(text, named, write, run):
    outcome = run("convert", write("graph.txt", text))
    assert outcome.status == 2
    assert "graph.txt, line 2:" in outcome.err
    assert named in outcome.err


def test_reports_what_it_drops(caplog):
    assert parse_dagitty("dag { z [adjusted] z -> y [beta=.3] }") == cd.Graph("z -> y")
    assert "z is marked 'adjusted'" in caplog.text
    assert "'beta'" in caplog.text


def test_two_spellings_never_merge_into_one_node():
    with pytest.raises(cd.GraphError, match="would both be 'a b'"):
        parse_dagitty('dag { "a b" -> y "a%20b" -> z }')
