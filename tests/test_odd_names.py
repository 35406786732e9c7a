"""Names and labels that look like markup, code or lists stay text in every output."""

import ast
import csv
import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

X, Y, Z, W, V = "=1+1", "[red]$a$ \\b", "<script>alert(1)</script>", 'it\'s "so"', "TV, national"
LABEL = '<script>"$x^$" [/red]'
MODEL = {
    "name": LABEL,
    "treatment": [X],
    "outcome": [Y],
    "time": "week",
    "nodes": {X: {"label": LABEL}},
    "equations": {
        Z: "normal(0, 1)",
        W: "normal(0, 1)",
        V: "normal(0, 1)",
        X: f"20 + `{Z}` + `{V}` + normal(0, 1)",
        Y: f"50 + 2 * `{X}` + `{Z}` + `{W}` + `{V}` + normal(0, 1)",
    },
    "study": {"sizes": [40], "replications": 10, "estimators": {LABEL: {}, X: {"adjust": []}}},
}


@pytest.fixture
def answer(run, tmp_path, monkeypatch):
    """Runs a command that must succeed, in a folder that holds the model and a table from it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.yaml").write_text(json.dumps(MODEL))

    def answer(words):
        done = run(*words.split())
        assert done.status == 0, done.err
        return done

    answer("simulate model.yaml -n 80 --seed 1 -o rows.csv")
    return answer


def picture_text(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


def formulas(path):
    with path.open(newline="") as file:
        return [cell for row in csv.reader(file) for cell in row if cell.startswith("=")]


@pytest.mark.parametrize(
    "words",
    [
        "identify model.yaml --explain",
        "implications model.yaml",
        "estimate model.yaml rows.csv",
        "diagnose model.yaml rows.csv --fakes 20 --plot plot.svg",
        "rehearse model.yaml rows.csv --sizes 80 -r 10 --plot plot.svg",
        "study model.yaml --plot plot.svg",
        "export model.yaml rows.csv --to robyn",
    ],
)
@pytest.mark.slow
def test_results(answer, tmp_path, words):
    printed = answer(f"{words} --report page.html").out
    assert X in printed and (Y in printed or Z in printed)
    page = (tmp_path / "page.html").read_text()
    assert "<script>alert" not in page and '<script>"' not in page and "&lt;script&gt;" in page
    if "--plot" in words:
        assert "<script" not in (tmp_path / "plot.svg").read_text()


def test_a_printed_list_can_be_typed_back(answer, run):
    assert answer("identify model.yaml --json").json["recommended"] == sorted([Z, W, V])
    assert f"`{V}`" in answer("identify model.yaml").out.partition("\n")[0]
    assert f"`{V}`" in answer("estimate model.yaml rows.csv").out
    assert run("check", "model.yaml", "--adjust", f"{Z}, `{V}`").status == 0


def test_graphs(answer, tmp_path):
    graph = cd.load_graph("model.yaml")
    for command, name in [
        ("convert", "g.yaml"),
        ("convert", "g.dagitty"),
        ("convert", "g.dot"),
        ("draw", "d.dot"),
    ]:
        answer(f"{command} model.yaml -o {name}")
        assert cd.load_graph(name) == graph
    answer("draw model.yaml -o g.svg")
    assert all(text in picture_text("g.svg") for text in (Y, W, V, "<script>"))
    answer("draw model.yaml -o g.mmd")
    assert not any(text in (tmp_path / "g.mmd").read_text() for text in ("<script", '"so"', "$a$"))


@pytest.mark.parametrize("name", ["TV\nspend", "TV\r\nspend", "TV\tspend", "TV\u2028spend", "TV\n# `1`"])
def test_a_line_break_in_a_name_or_a_label_is_rehearsed_and_saved(tmp_path, name):
    rng = np.random.default_rng(0)
    kind = rng.choice([name, "other"], 60)
    spend = rng.normal(size=60) + (kind == "other")
    table = pd.DataFrame({"kind": kind, name: spend, "sales": spend + rng.normal(size=60)})
    graph = cd.Graph([("kind", name), ("kind", "sales"), (name, "sales")], treatment=[name], outcome="sales")
    cd.rehearse(graph, table, plant=2, sizes=[60], replications=2, save=tmp_path / "fitted.yaml")
    saved = cd.load_model(tmp_path / "fitted.yaml")
    assert set(saved.graph.nodes) == set(table) and saved.true_effect() == pytest.approx(2)


def test_a_name_that_wraps_in_an_equation_still_has_a_space():
    model = cd.Model({"TV spend": "normal()", "y": "2 * `TV\nspend`"}, treatment=["TV spend"], outcome="y")
    assert model.true_effect() == pytest.approx(2)


def test_stored_files(answer, tmp_path):
    assert not formulas(tmp_path / "rows.csv")
    answer("rehearse model.yaml rows.csv --sizes 80 -r 10 --save fitted.yaml")
    fitted = cd.load_graph("fitted.yaml")
    assert {X, Y, Z, W, V} <= set(fitted.nodes) and fitted.label(X) == LABEL
    first = answer("study model.yaml --out kept --json").json
    assert [row["estimator"] for row in first["summary"]] == [LABEL, X]
    assert answer("study kept --json").json["summary"] == first["summary"]


@pytest.mark.parametrize("tool", ["meridian", "pymc-marketing", "robyn"])
def test_exports(answer, tmp_path, tool):
    answer(f"export model.yaml rows.csv --to {tool} -o out")
    assert not formulas(tmp_path / "out/data.csv")
    (script,) = (path for path in (tmp_path / "out").iterdir() if path.suffix in (".py", ".R"))
    assert "alert" not in script.read_text()
    if script.suffix == ".py":
        ast.parse(script.read_text())
    with (tmp_path / "out/data.csv").open(newline="") as file:
        assert set((tmp_path / "out/controls.txt").read_text().splitlines()) < set(next(csv.reader(file)))
