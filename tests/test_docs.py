"""The examples of the README and the manual run and print what is shown, and the reference is current."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest

import causal_dag as cd
from causal_dag.estimators.methods import METHODS
from causal_dag.scm.vocabulary import SIGNATURES

ROOT = Path(__file__).parents[1]
REFRESH = runpy.run_path(str(ROOT / "docs" / "refresh.py"))
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
LONG = re.compile(r"README|modeller|study|returns|budget|rehearse|[347]_.*")
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NUMBER = r"-?\d[\d,]*(?:\.\d+)?"


def marked(paths):
    return [
        pytest.param(path, marks=pytest.mark.slow) if LONG.fullmatch(path.stem) else path for path in paths
    ]


def numbers(text):
    return [float(found.replace(",", "")) for found in re.findall(NUMBER, text) if "." in found]


def sampled_estimates(text):
    """The estimates in the tables. Another processor gives other draws, which move intervals most."""
    tables = text.partition("\n\n")[2]
    return numbers(re.sub(f"{NUMBER} to {NUMBER}", "", tables))


def check_output(command, shown, run):
    words = shlex.split(command)
    outcome = run(*words)
    assert outcome.status < 2 and not outcome.err.startswith("Error"), outcome.err
    output = REFRESH["excerpt"](outcome.out, shown)
    if words[0] in ("fit", "plan"):
        assert sampled_estimates(output) == pytest.approx(sampled_estimates(shown), rel=0.1, abs=0.15)
    else:
        assert numbers(output) == pytest.approx(numbers(shown), rel=0.02, abs=0.002)


@pytest.mark.parametrize("page", marked(REFRESH["PAGES"]), ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_page_runs_as_written(page, run, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    REFRESH["prepare"](tmp_path, text)
    monkeypatch.chdir(tmp_path)
    for language, block in BLOCK.findall(text):
        if language == "yaml":
            name = re.match(r"# (\S+\.yaml)\n", block)[1]
            assert cd.parse_graph(block) == cd.load_graph(name)
        elif language in ("dagitty", "dot"):
            assert cd.parse_graph(block).edges
        elif language == "python":
            exec(block, {"__name__": "example"})
        elif language == "console":
            for command, shown in REFRESH["COMMAND"].findall(block):
                check_output(command, shown, run)
        elif language == "sh":
            for command in re.findall(r"^causal-dag( .*)", block, re.MULTILINE):
                outcome = run(*shlex.split(command, comments=True))
                assert outcome.status < 2 and not outcome.err.startswith("Error"), outcome.err
        else:
            assert language in ("text", "pycon")  # Formulas, and docstrings' examples, which run as doctests.


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md"])
def test_links_outside_the_site_lead_somewhere(name):
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", (ROOT / name).read_text("utf-8")):
        assert (ROOT / link).exists(), link


def test_the_generated_reference_is_current():
    pages = runpy.run_path(str(ROOT / "tools" / "write_reference.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert not stale, "Run `make docs`."


@pytest.mark.parametrize(
    ("page", "names"), [("methods/index.md", METHODS), ("reference/equations.md", SIGNATURES)]
)
def test_a_written_list_is_complete(page, names):
    assert set(names) <= set(re.findall(r"`(\w+)", (ROOT / "docs" / page).read_text("utf-8")))


@pytest.mark.parametrize(
    "path",
    marked(NOTEBOOKS),
    ids=lambda path: path.name,
)
def test_a_notebook_runs_and_holds_its_outputs(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    cells = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    assert all(cell["execution_count"] for cell in cells) and any(cell["outputs"] for cell in cells)
    names = {}
    for cell in cells:
        exec("".join(cell["source"]), names)
