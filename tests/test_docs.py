"""The commands and Python examples of the README and docs run, and print what the pages show."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest

import causal_dag as cd
from causal_dag.cli.main import COMMANDS
from causal_dag.estimators.methods import METHODS

REFRESH = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "refresh.py"))
NOTEBOOKS = sorted((REFRESH["ROOT"] / "notebooks").glob("*.ipynb"))
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# These stand for the reader's own files and cluster.
PLACEHOLDER = re.compile(r"\sgraph\.yaml|--scheduler")


def numbers(text):
    return [float(found.replace(",", "")) for found in re.findall(r"-?\d[\d,]*\.\d+", text)]


@pytest.mark.parametrize("page", REFRESH["PAGES"], ids=lambda page: page.name)
def test_a_page_runs_as_written(page, run, tmp_path, monkeypatch):
    REFRESH["copy_examples"](tmp_path)
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for language, block in BLOCK.findall(text):
        if language == "yaml" and (named := re.match(r"# (\w+\.yaml)\n", block)):
            Path(named[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, {"__name__": "example"})
        elif language == "console":
            for command, shown in REFRESH["COMMAND"].findall(block):
                outcome = run(*shlex.split(command))
                assert outcome.status == shown.startswith("Error"), outcome.err
                assert numbers(outcome.out or outcome.err) == pytest.approx(
                    numbers(shown), rel=0.02, abs=0.002
                )
        elif language == "sh":
            for command in re.findall(r"^causal-dag( .*)", block, re.MULTILINE):
                if not PLACEHOLDER.search(command):
                    outcome = run(*shlex.split(command, comments=True))
                    assert outcome.status < 2, outcome.err


def test_the_references_list_every_public_name_and_method(root):
    pages = "".join((root / "docs" / name).read_text("utf-8") for name in ("reference.md", "methods.md"))
    assert {*cd.__all__, *COMMANDS, *METHODS} <= set(re.findall(r"`(\w+)`", pages))


def test_the_readme_shows_the_real_graph(root):
    shown = next(
        block for language, block in BLOCK.findall((root / "README.md").read_text()) if language == "yaml"
    )
    assert cd.parse_graph(shown) == cd.load_graph(root / "graphs/paid_search.yaml").replace(name=None)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_a_notebook_runs_and_holds_its_outputs(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    cells = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    assert all(cell["execution_count"] for cell in cells) and any(cell["outputs"] for cell in cells)
    names = {}
    for cell in cells:
        exec("".join(cell["source"]), names)
