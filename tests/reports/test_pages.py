"""What every page holds, and how it is written."""

import shlex
import shutil

import pytest

import causal_dag as cd

QUESTION = {"treatment": "x", "outcome": "y"}
ODD = ["<script>alert(1)</script>", "</script>", 'it\'s "so"', "$a$ & $b$", "[red]", "=1+1", "{{ 7 * 7 }}"]
COMMANDS = {
    "identify model.yaml": None,
    "identify model.yaml --each": None,
    "check model.yaml --adjust ''": None,
    "check model.yaml --regression x,z": None,
    "implications model.yaml": None,
    "estimate model.yaml rows.csv": None,
    "estimate model.yaml rows.csv --each": None,
    "estimate model.yaml rows.csv "
    "--treatment b --method propensity_matching --estimand att --no-replacement": 0,
    "diagnose model.yaml rows.csv --fakes 20": 1,
    "study model.yaml --sizes 30 --replications 20 --seed 7": 7,
    "rehearse model.yaml rows.csv --sizes 60 --replications 20": 1,
}
MODEL = """
treatment: x
outcome: y
equations:
  z: normal(0, 1)
  b: bernoulli(logistic(z - 1))
  x: z + normal(0, 1)
  y: 2 * x + z + b + normal(0, 1)
"""


@pytest.fixture
def files(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cd.load_model(write("model.yaml", MODEL)).sample(200, seed=1).to_csv("rows.csv", index=False)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.slow
def test_a_page_runs_from_the_finding_to_its_command(command, files, page_of):
    page = page_of(*shlex.split(command))
    root, seed = page.root, COMMANDS[command]
    assert root.one("h1").text.endswith(".")
    sections = [each.attributes["id"] for each in root.all("section")]
    assert sections == ["graph", "evidence", "assumptions", "terms", "reproduce"]
    assert root.one("section").all("img") or root.one("section").all("svg")
    assert set(shlex.split(command)) < set(shlex.split(root.one("pre").text))
    assert (f"Random seed{seed}" in page.section("reproduce")) == (seed is not None)
    assert (f"--seed {seed}" in root.one("pre").text) == (seed is not None)
    assert "<code>" not in root.text
    assert "causal-dag 0." in page.section("reproduce")
    for attribute in ("src", "href"):
        assert all(e.attributes[attribute].startswith(("data:", "#")) for e in root.all(**{attribute: True}))
    assert all(root.all(id=link.attributes["href"][1:]) for link in root.all("a"))
    assert all(image.attributes["alt"] for image in root.all("img"))
    assert all(heading.attributes["scope"] and heading.text for heading in root.all("th"))


def test_the_pasted_command_writes_the_same_page(files, run, tmp_path):
    shutil.copy("model.yaml", "-my $model's.yaml")
    flags = ["--adjust", "z", "--adjust", "b", "--effect=direct", "-n", "10", "--explain"]
    assert run("check", *flags, "--report", "a b.html", "--", "-my $model's.yaml").status == 0
    first = (tmp_path / "a b.html").read_text()
    (tmp_path / "a b.html").unlink()
    typed = (
        first.partition("<pre><code>")[2].partition("</code>")[0].replace("&#39;", "'").replace("&#34;", '"')
    )
    program, *words = shlex.split(typed)
    assert program == "causal-dag"
    assert run(*words).status == 0 and (tmp_path / "a b.html").read_text() == first


@pytest.mark.slow
def test_a_studys_page_says_first_that_it_is_simulated(files, run, page_of):
    run("study", "model.yaml", "--sizes", 200, "-r", 200, "--out", "kept")
    root = page_of("study", "kept").root
    heading = root.one("h1").text
    assert heading.startswith("On simulated data") and "‘naive’ is biased" in heading
    assert "‘recommended’ is on target" in heading
    assert "--seed" not in root.one("pre").text  # A stored study would refuse it.


def test_a_natural_effect_has_a_page(root, page_of):
    model = cd.load_model(root / "simulations/mediator.yaml")
    page = page_of(cd.estimate(model.graph, model.sample(200, seed=1), effect="natural_indirect"))
    assert page.root.one("section", id="evidence").all("img") and "Natural and" in page.section("terms")


def test_python_writes_the_same_page_but_for_the_command(files, page_of):
    typed, called = (
        page_of("estimate", "model.yaml", "rows.csv"),
        page_of(cd.estimate("model.yaml", "rows.csv")),
    )
    assert typed.source.partition('id="reproduce"')[0] == called.source.partition('id="reproduce"')[0]


def test_a_page_is_named_as_one(files, run):
    with pytest.raises(cd.CausalDagError, match=r"\.html"):
        cd.identify("model.yaml").save_report("model.yaml")
    assert cd.load_model("model.yaml").graph.outcome == "y"
    assert run("identify", "model.yaml", "--report", "page.pdf").status == 2


def test_odd_names_stay_text(page_of):
    graph = cd.Graph([("x", "y"), *((name, end) for name in ODD for end in "xy")], **QUESTION)
    page = page_of(cd.identify(graph))
    assert len(page.root.all("script")) == 2
    labels = " ".join(label.text for label in page.root.all("label"))
    drawn = "".join(text.text for text in page.root.one("svg").all("text")).replace(" ", "")
    for name in ODD:
        assert name in labels and name in page.root.one("header").text and name.replace(" ", "") in drawn
        assert any(name in text for text in page.data["texts"])
    assert not page_of(cd.check(graph, ODD)).root.all("script")
    assert "<script" not in cd.check(graph, ODD)._repr_html_()


def test_only_the_terms_on_the_page_are_explained(page_of):
    graph = cd.Graph(["x -> y", "x, y -> c"], **QUESTION)
    terms = [each.text for each in page_of(cd.check(graph, "c")).root.one(class_="terms").all("dt")]
    assert "Collider" in terms and "Propensity" not in terms


def test_a_bayesian_page_explains_its_own_interval_and_its_checks(media_page):
    terms = media_page.read_text("utf-8").partition('id="terms"')[2]
    assert all(f"<dt>{term}</dt>" in terms for term in ("Credible interval", "R-hat", "Residual", "Baseline"))
    assert "Confidence interval" not in terms


def test_a_large_graph_gives_a_small_page(page_of):
    chain = [f"n{k} -> n{k + 1}" for k in range(3000)]
    page = page_of(cd.identify(cd.Graph([*chain, "n0 -> y", "n3000 -> x -> y"], **QUESTION), explain=True))
    assert "too large to read on a page" in page.section("graph") and page.root.all("input")
    assert "more rows" in page.section("evidence") and len(page.source) < 150_000


def test_a_plot_of_many_replications_stays_small(files):
    figures = cd.run_study("model.yaml", [20], 5000).report().figures
    assert len(next(each for each in figures if "replication" in each.title).svg()) < 200_000


def test_a_notebook_gets_no_more_than_the_plain_report():
    fragment = cd.identify(cd.Graph(["z -> x, y", "x -> y"], **QUESTION))._repr_html_()
    assert fragment.count("<img") == 1 and len(fragment) < 20_000
    assert not any(word in fragment for word in ("<script", "<h1", "<html", "assumptions"))


def test_each_with_no_estimate_still_says_that_the_graph_is_a_hypothesis(files):
    graph = cd.Graph(["x -> y", "x <-> y"], hypothesis=True, **QUESTION)
    result = cd.estimate(graph, "rows.csv", each=True)
    assert not result.complete and "rests on a hypothesis" in str(result)
    assert any("rests on a hypothesis" in note for note in result.to_dict()["notes"])


def test_only_comments_marked_as_the_lesson_reach_the_page(write, page_of):
    graph = write(
        "graph.yaml",
        "# Private.\n# Lesson: Beware <b>z</b>,\n# a collider.\nedges: ['x -> y', 'x, y -> z']\n",
    )
    equations = "{x: 'normal(0, 1)', y: 'x + normal(0, 1)', z: 'x + y + normal(0, 1)'}"
    model = write(
        "model.yaml", f"# Lesson:\n# The truth is 1.\ngraph: graph.yaml\n# Private.\nequations: {equations}\n"
    )

    def lesson(source):
        root = page_of(cd.identify(source, "x", "y")).root
        return [each.text for each in root.one(class_="lesson").all("p")]

    assert lesson(graph) == ["Beware <b>z</b>, a collider."]
    assert lesson(model) == lesson(cd.load_model(model)) == [*lesson(graph), "The truth is 1."]
