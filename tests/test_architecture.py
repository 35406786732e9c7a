"""Rules on the source as a whole. import-linter holds the layers, in `make lint`."""

import ast
import inspect
from importlib import import_module
from pathlib import Path

import grimp
import networkx as nx
import pytest

PACKAGE = Path(__file__).parents[1] / "causal_dag"


@pytest.fixture(scope="module")
def nodes():
    """Every node of the package's syntax trees, with its place."""
    return [
        (f"{path.relative_to(PACKAGE)}:{getattr(node, 'lineno', '')}", node)
        for path in sorted(PACKAGE.rglob("*.py"))
        for node in ast.walk(ast.parse(path.read_bytes()))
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
