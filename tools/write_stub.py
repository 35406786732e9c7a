"""Write causal_dag/__init__.pyi, from which editors and type checkers learn each function's keywords.

`public` builds those signatures at run time, where an editor cannot see them. `make docs` runs this, and a
test fails while the stub is out of date.
"""

import ast
import inspect
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import causal_dag

STUB = Path(causal_dag.__file__).with_suffix(".pyi")
HEADER = "# Written by tools/write_stub.py from the declared options. Do not edit it: run `make docs`."
# The names that options use in their annotations. ruff drops those that turn out to be unused.
IMPORTS = """
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from os import PathLike
from typing import Any, Literal, overload
from sklearn.base import BaseEstimator
from causal_dag.graph.graph import Graph
from causal_dag.simulation.model import Model
"""


def stub_text():
    imports = IMPORTS.strip().splitlines()
    definitions = []
    for module, names in causal_dag._PUBLIC_NAMES.items():
        for name in names:
            value = getattr(causal_dag, name)
            if hasattr(value, "interface"):
                source = ast.parse(inspect.getsource(sys.modules[value.__module__]))
                definitions += overloads(name, value, source)
                imports += imports_of(value.__module__, source)
            else:
                imports.append(f"from causal_dag.{module} import {name} as {name}")
    public = set(causal_dag.__all__)
    imports = [line for line in dict.fromkeys(imports) if " as " in line or line.split()[-1] not in public]
    text = "\n".join([HEADER, *imports, *definitions])
    for step in (["check", "--fix-only", "--unsafe-fixes", "--select", "I,F401"], ["format"]):
        command = [sys.executable, "-m", "ruff", *step, "--quiet", "--stdin-filename", str(STUB)]
        text = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True).stdout
    return text


def imports_of(module, source):
    """The names that the module defines or imports, which its annotations may use."""
    for node in ast.walk(source):
        if isinstance(node, ast.ImportFrom):
            yield from (f"from {node.module} import {x.name}" for x in node.names if x.name != "PathLike")
        elif isinstance(node, ast.Import):
            yield ast.unparse(node)
        elif isinstance(node, ast.ClassDef):
            yield f"from {module} import {node.name}"


def overloads(name, function, source):
    """One definition or, where an option changes the result's type, one without it and one with."""
    written = next(x for x in source.body if getattr(x, "name", None) == function.__name__)
    annotations = {x.arg: type_text(x.annotation) for x in (*written.args.args, *written.args.kwonlyargs)}
    parameters = [
        each if each.name in function.interface.options else annotated(each, annotations[each.name])
        for each in inspect.signature(function).parameters.values()
    ]
    returns = type_text(written.returns)
    variants = function.interface.variants
    docstring = textwrap.indent(f'"""{function.__doc__}\n"""'.replace("\\", "\\\\"), "    ")
    if not variants:
        return [f"def {name}{inspect.Signature(parameters)} -> {returns}:\n{docstring}"]
    types = returns.split(" | ", len(variants))
    plain = [each for each in parameters if each.name not in variants]
    overloads = [f"@overload\ndef {name}{inspect.Signature(plain)} -> {types[0]}:\n{docstring}"]
    for position, variant in enumerate(variants, 1):
        offered = (each for each in parameters if each.name not in variants[position:])
        varied = [each.replace(default=each.empty) if each.name == variant else each for each in offered]
        is_switch = function.interface.options[variant].default is False
        result = returns if is_switch else types[position]
        overloads.append(f"@overload\ndef {name}{inspect.Signature(varied)} -> {result}: ...")
    return overloads


class Verbatim(str):
    __repr__ = str.__str__


def annotated(parameter, text):
    return parameter.replace(annotation=Verbatim(text))


def type_text(node):
    text = node.value if isinstance(node, ast.Constant) and node.value else ast.unparse(node)
    return re.sub(r"\bPathLike\b(?!\[)", "str | PathLike[str]", text)


if __name__ == "__main__":
    STUB.write_text(stub_text(), encoding="utf-8")
