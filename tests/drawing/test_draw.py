import random
import re
from itertools import pairwise
from xml.etree import ElementTree

import pytest

import causal_dag as cd
from causal_dag.graph.notation import Edge
from causal_dag.reporting.render.diagram.shapes import wrapped

SVG = "{http://www.w3.org/2000/svg}"
ODD = ["<b>", 'a"b', "a\\", "\\N", "a:b", "node", "end", "&amp;", "a--b", "%1", "größe", "{a|b}", "`a`"]
M_BIAS = cd.Graph(["a -> x, c", "b -> c, y", "x -> y", "z -> x, y"], treatment="x", outcome="y")


def texts(svg):
    """Each piece of text, and where it stands."""
    found = ElementTree.fromstring(svg).iter(f"{SVG}text")
    return {text.text: (float(text.get("x")), float(text.get("y"))) for text in found}


@pytest.mark.parametrize(
    ("ending", "start"),
    [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph"), ("mmd", b"flowchart")],
)
def test_every_format_with_no_graphviz_program(ending, start, run, write, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    source = write("graph.dot", cd.convert(cd.Graph(pairwise(ODD)), to="dot"))
    assert run("draw", source, "-o", tmp_path / f"out.{ending}").status == 0
    assert (tmp_path / f"out.{ending}").read_bytes().startswith(start)


def test_names_stay_text():
    graph = cd.Graph([(name, "y") for name in ODD], treatment="<b>", outcome="y", name="R&amp;D \\G")
    drawing = cd.draw(graph, adjust=["a\\"])
    assert texts(drawing.render()).keys() >= {*ODD, graph.name}
    labels = re.findall(r'^  n\d+\W+?"([^"]*)"\W+$', drawing.render("mmd").decode(), re.MULTILINE)
    assert not re.search(r"[<>&`\\|]", "".join(labels))
    assert {re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels} == {*ODD, "y"}


def test_adjusting_moves_nothing():
    before, after = (texts(cd.draw(M_BIAS, adjust=adjust).render()) for adjust in ([], ["c", "z"]))
    assert [before[node] for node in M_BIAS.nodes] == [after[node] for node in M_BIAS.nodes]


def test_legend_holds_only_what_is_used():
    def legend(graph, **options):
        drawing = cd.draw(graph, **options)
        meanings = {entry.meaning for entry in drawing.diagram.legend}
        assert meanings <= texts(drawing.render()).keys()
        return meanings - {"treatment", "outcome", "causal path"}

    assert legend(M_BIAS) == {"open biasing path"}
    assert legend(M_BIAS, recommended=True) == {"adjusted for", "blocked by adjustment"}
    assert legend(M_BIAS, adjust="c") == {"adjusted for", "open biasing path", "link opened by a collider"}
    assert legend(cd.Graph("a -> b")) == set()
    assert legend(cd.Graph(["a[t-1] -> a", "a <-> b", "b -> s"], latent="b", selected="s")) == {
        "acts with a lag",
        "hidden common cause",
        "not measured",
        "selected on",
    }


def test_carry_over_is_one_dashed_labelled_arrow():
    svg = cd.draw(cd.Graph("tv[t-8..t] -> sales")).render()
    groups = ElementTree.fromstring(svg).iter(f"{SVG}g")
    (edge,) = [group for group in groups if group.findtext(f"{SVG}title") == "tv->sales"]
    assert edge.find(f"{SVG}path").get("stroke-dasharray")
    assert edge.findtext(f"{SVG}text").strip() == "t-8..t"


def test_long_names_wrap_without_losing_a_letter():
    assert wrapped("paid_social_prospecting_spend") == ["paid_social_", "prospecting_spend"]
    assert wrapped("IntraGameProprioception") == ["IntraGame", "Proprioception"]
    assert "".join(wrapped("x" * 70)) == "x" * 70


def test_notebooks():
    assert "treatment" in texts(M_BIAS._repr_svg_())
    assert "a" in texts(cd.Graph("a -> b")._repr_svg_())


def test_too_large_is_refused_but_can_be_written_as_text(tmp_path):
    long = cd.Graph([f"n{k} -> n{k + 1}" for k in range(1300)])
    tangled = cd.Graph([f"n{k} -> n{k + 1}, y" for k in range(300)])
    for graph in (long, tangled):
        assert graph._repr_svg_() is None
        with pytest.raises(cd.LimitError, match="too large to lay out"):
            cd.draw(graph, tmp_path / "graph.svg")
        cd.draw(graph, tmp_path / "graph.dot")
    assert [path.name for path in tmp_path.iterdir()] == ["graph.dot"]


def test_bad_requests(run, write, tmp_path):
    source = write("g.dot", "digraph { x -> y; x -> y [dir=both]; x [treatment=yes]; y [outcome=yes] }")
    out = tmp_path / "g.svg"
    assert run("draw", source, "-o", out, "--recommended").status == 1
    assert "not in the graph" in run("draw", source, "-o", out, "--adjust", "q").err
    assert "destroy an input" in run("draw", source, "-o", source).err
    assert ".svg" in run("draw", source, "-o", tmp_path / "g.jpg").err
    assert not out.exists()


def test_tangles_of_lags_and_hidden_causes_keep_every_arrow():
    for seed in range(25):
        rng = random.Random(seed)
        names = list("abcdefgh")
        edges = [Edge(*sorted(rng.sample(names, 2)), 0, rng.random() < 0.3) for _ in range(12)]
        edges += [Edge(*rng.choices(names, k=2), rng.randint(1, 3)) for _ in range(8)]
        drawing = cd.draw(cd.Graph(edges))
        titles = [title.text for title in ElementTree.fromstring(drawing.render()).iter(f"{SVG}title")]
        assert sum(bool(re.fullmatch(r"\w->\w", title)) for title in titles) == len(drawing.diagram.links)


M_SHAPE = """dag { u [pos="0,0"] v [pos="2,0"] z [pos="1,1"] x [exposure,pos="0,2"] y [outcome,pos="2,2"]
u -> x u -> z v -> z v -> y x -> y }"""


@pytest.mark.parametrize("ending", ["yaml", "dot", "dagitty"])
def test_positions_survive_a_conversion_and_draw_an_m(ending, write, tmp_path):
    cd.convert(write("m.dagitty", M_SHAPE), tmp_path / f"copy.{ending}")
    graph = cd.load_graph(tmp_path / f"copy.{ending}")
    assert graph.details("z").position == (1, 1)
    cd.draw(graph, tmp_path / "m.svg", adjust="z")
    labels = re.findall(
        r'<text[^>]* x="([-\d.]+)" y="([-\d.]+)"[^>]*>(\w)<', (tmp_path / "m.svg").read_text()
    )
    at = {name: complex(float(x), float(y)) for x, y, name in labels}
    step = (at["z"] - at["u"]).real
    shape = [(at[name] - at["u"]) / step for name in "vzxy"]
    assert step > 0 and shape == pytest.approx([2, 1 + 1j, 2j, 2 + 2j], abs=0.05)
