"""Rules on the source as a whole. import-linter holds the layers, in `make lint`."""

import ast
import inspect
import re
import runpy
from importlib import import_module
from pathlib import Path

import grimp
import networkx as nx
import pytest

import causal_dag as cd
from causal_dag.cli.main import COMMANDS

PACKAGE = Path(__file__).parents[1] / "causal_dag"


@pytest.fixture(scope="module")
def nodes():
    """The nodes of the package's syntax trees that a rule reads, each with its place."""
    kinds = ast.Call | ast.Assign | ast.Constant | ast.Expr | ast.keyword
    trees = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}
    return [
        (f"{path}:{node.lineno}", node)
        for path in sorted(trees)
        for node in ast.walk(trees[path])
        if isinstance(node, kinds)
    ]


def calls(nodes, *names):
    for place, node in nodes:
        if isinstance(node, ast.Call) and getattr(node.func, "attr", getattr(node.func, "id", "")) in names:
            yield place, node


def refuse(faults):
    if faults := list(faults):
        pytest.fail("\n".join(map(str, faults)), pytrace=False)


def circles(package):
    """The sets of modules that import each other, in functions and for type checkers too."""
    found = grimp.build_graph(package, cache_dir=None)
    imports = nx.DiGraph(
        {module: found.find_modules_directly_imported_by(module) for module in found.modules}
    )
    return [sorted(modules) for modules in nx.strongly_connected_components(imports) if len(modules) > 1]


def test_no_modules_import_each_other():
    refuse(circles("causal_dag"))


def test_a_circle_inside_a_function_is_found(tmp_path, monkeypatch):
    (tmp_path / "circular").mkdir()
    (tmp_path / "circular/__init__.py").touch()
    (tmp_path / "circular/a.py").write_text("from circular import b")
    (tmp_path / "circular/b.py").write_text("def late():\n    from circular.a import b")
    monkeypatch.syspath_prepend(tmp_path)
    assert circles("circular") == [["circular.a", "circular.b"]]


def test_no_import_hides_from_the_checks(nodes):
    """Loading by name is for commands, methods, presenters and optional libraries."""
    loaders = ("cli/main.py", "estimators/fitting.py", "core/results.py", "errors.py")
    refuse(place for place, _ in calls(nodes, "import_module", "__import__") if not place.startswith(loaders))


def test_every_note_has_words_that_take_its_facts(nodes):
    worded = {
        f"{'.'.join(path.parent.relative_to(PACKAGE / 'reporting').parts)}.{node.name}"
        for path in (PACKAGE / "reporting").rglob("notes.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
    }
    used = set()
    for place, call in calls(nodes, "Note"):
        assert isinstance(call.args[0], ast.Constant), f"{place}: spell the code out"
        code = call.args[0].value
        assert code in worded, place
        subject, _, name = code.rpartition(".")
        wording = getattr(import_module(f"causal_dag.reporting.{subject}.notes"), name)
        inspect.signature(wording).bind(**{fact.arg: None for fact in call.keywords})
        used.add(code)
    assert used == worded


def test_the_order_of_ties_never_depends_on_the_processor(nodes):
    """NumPy's default sort and its partition put equal values in an order that varies with the CPU."""
    unstable = [
        place
        for place, call in calls(nodes, "argsort", "sort_values", "sort_index")
        if "kind='stable'" not in ast.unparse(call)
    ]
    refuse([*unstable, *(place for place, _ in calls(nodes, "argpartition"))])


def test_a_line_holds_one_assignment(nodes):
    def is_packed(node):
        if not (isinstance(node, ast.Assign) and isinstance(node.value, ast.Tuple)):
            return False
        targets = node.targets[0]
        if not isinstance(targets, ast.Tuple):
            return False
        is_swap = sorted(map(ast.unparse, targets.elts)) == sorted(map(ast.unparse, node.value.elts))
        return not is_swap

    refuse(place for place, node in nodes if is_packed(node))


def test_the_stub_shows_editors_the_present_keywords():
    """If this fails, run `python tools/write_stub.py`."""
    written = runpy.run_path(str(PACKAGE.parent / "tools" / "write_stub.py"))["stub_text"]()
    assert written == (PACKAGE / "__init__.pyi").read_text("utf-8")


def test_no_flag_is_spelt_out_below_the_command_line(nodes):
    """A message must name `--adjust` in the shell and `adjust=` in Python, which `flag` sees to."""
    flags = {word for name in COMMANDS for each in command(name).params for word in each.opts if "--" in word}
    exempt = {
        id(part)
        for _, node in nodes
        if (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))  # A docstring.
        or (isinstance(node, ast.keyword) and node.arg == "flags")
        for part in ast.walk(node)
    }
    refuse(
        place
        for place, node in nodes
        if isinstance(node, ast.Constant) and id(node) not in exempt and not place.startswith("cli/")
        if flags.intersection(re.findall(r"--[a-z][a-z-]+", str(node.value)))
    )


@pytest.mark.parametrize("name", [name for name in cd.__all__ if inspect.isfunction(getattr(cd, name))])
def test_a_public_function_documents_each_parameter_and_gives_an_example(name):
    function = getattr(cd, name)
    documented = re.findall(r"^\**(\w+(?:, \w+)*)(?: : .*)?$", inspect.getdoc(function), re.MULTILINE)
    assert set(inspect.signature(function).parameters) <= set(", ".join(documented).split(", "))
    assert {"Returns", "Examples"} <= set(documented)


def command(name):
    return import_module(f"causal_dag.cli.{name}").command
