"""A digest of a user's function or learner, which tells whether a stored study's code has changed.

It covers the function's source, without comments and layout; its defaults; the outer variables that it
names; and, in the same way, all of the user's own code that those hold. Any other object counts as what
`pickle` would save of it. Where a part cannot be examined there is no digest, and never a partial one.
"""

import ast
import copyreg
import inspect
import linecache
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cache, cached_property, partial
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from causal_dag.graph.graph import Graph
from causal_dag.simulation.model import Model

_Definition = ast.FunctionDef | ast.Lambda


class _Opaque(Exception):
    """A part whose changes could not be seen."""


def digest(value: object) -> str | None:
    """None where a part has no source, as in a REPL, or has a hidden state, as a connection does."""
    try:
        return _digest(value, {})
    except Exception:  # Beside _Opaque, an object may raise anything when it is asked for its state.
        return None


def _digest(value: Any, seen: dict[int, tuple[Any, str]]) -> str:
    if isinstance(value, str | float | int | None):
        return repr(value)
    if isinstance(value, bytes):
        return blake2b(value, digest_size=12).hexdigest()
    # An entry keeps its value alive, so that no other takes its id.
    if id(value) not in seen:
        seen[id(value)] = (value, "itself")
        parts = [_digest(part, seen) for part in _parts(value)]
        if isinstance(value, set | frozenset):
            parts.sort()
        seen[id(value)] = (value, _digest(ascii([type(value).__name__, *parts]).encode(), seen))
    return seen[id(value)][1]


def _parts(value: Any) -> list[Any]:
    """The values that define a value."""
    if type(value) in (tuple, list):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if type(value) is dict:
        return list(value.items())
    if isinstance(value, FunctionType):
        return _function_parts(value)
    if isinstance(value, ModuleType):
        return [value.__name__, _members(value) if _is_users_module(value) else None]
    if isinstance(value, type):
        module = sys.modules.get(value.__module__)
        if module is not None and not _is_users_module(module):
            return [value.__module__, value.__qualname__]
        return [value.__qualname__, value.__bases__, _members(value)]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, cached_property):
        return [value.func]
    # Graphs and models fill caches as they are used.
    if isinstance(value, Graph):
        return [value.to_dict()]
    if isinstance(value, Model):
        settings = (value.parameters, value.counts, value.clusters, value.start)
        return [value.graph, value.equations, *settings, value.interventions]
    if _is_installed_wrapper(value):
        return [value.__wrapped__]
    return _pickled_parts(value)


def _is_installed_wrapper(value: Any) -> bool:
    """As `functools.cache`, `staticmethod` and numba make. A partial or a method also holds arguments."""
    module = type(value).__module__.partition(".")[0]
    is_wrapper = module in ("builtins", "functools", "numba") and not isinstance(value, partial | MethodType)
    return is_wrapper and hasattr(value, "__wrapped__")


def _pickled_parts(value: Any) -> list[Any]:
    reducer = copyreg.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):  # It is saved by name, as a builtin is.
        return [getattr(value, "__module__", None), reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _members(owner: type | ModuleType) -> list[tuple[str, Any]]:
    """What the user wrote in a class or a module."""
    members: list[tuple[str, Any]] = []
    for name, member in sorted(vars(owner).items()):
        if name == "__dataclass_fields__":
            members.append((name, [field.default_factory for field in member.values()]))
        elif name.startswith("__"):
            function = getattr(member, "__func__", member)
            if inspect.isfunction(function) and not _is_generated(owner, name, function):
                members.append((name, function))
        elif name != "_abc_impl":
            members.append((name, member))
    return members


def _is_generated(owner: Any, name: str, function: FunctionType) -> bool:
    """Dataclasses and named tuples write some of their own methods, which have no source."""
    has_such = is_dataclass(owner) or (isinstance(owner, type) and issubclass(owner, tuple))
    is_generated = inspect.getfile(inspect.unwrap(function)) == "<string>"
    return has_such and is_generated and name not in ("__call__", "__post_init__")


def _function_parts(function: FunctionType) -> list[Any]:
    outer = _closure(function)
    file = inspect.getfile(function)
    if _is_installed(file):
        # A library's function may be a closure around the user's settings.
        source = "".join(linecache.getlines(file))
        return [function.__qualname__, source, outer if "<locals>" in function.__code__.co_qualname else None]
    definitions = _definitions(function)
    statements = [part for each in definitions for part in _body(each)]
    nodes = [node for statement in statements for node in ast.walk(statement)]
    _require_no_own_imports(nodes)
    # From Python 3.12 a comprehension's variable is listed as the function's, yet hides no outer one.
    targets = (node.target for node in nodes if isinstance(node, ast.comprehension))
    looped = {name.id for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)}
    own = {*function.__code__.co_varnames, *function.__code__.co_cellvars} - looped
    variables = {**function.__globals__, **outer}
    read = {
        name: variables[name]
        for name in _names_read(nodes, variables)
        if name in variables and name not in own
    }
    source = "\n".join(ast.unparse(part) for part in (*(each.args for each in definitions), *statements))
    return [source, function.__defaults__, function.__kwdefaults__, vars(function), read]


def _closure(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            values[name] = cell.cell_contents
    return values


def _definitions(function: FunctionType) -> list[_Definition]:
    """Its ``def`` or lambda, and any lambda around it on the same line."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    # A file may have been edited since it was imported, and then is not the source of what runs.
    if Path(code.co_filename).is_file() and not _holds(compile(source, "", "exec", dont_inherit=True), code):
        raise _Opaque
    found = [
        node
        for node in ast.walk(ast.parse(source))
        if isinstance(node, _Definition) and _is_definition_of(node, code)
    ]
    if not found:
        raise _Opaque
    return found


def _holds(compiled: CodeType, code: CodeType) -> bool:
    inner = (each for each in compiled.co_consts if isinstance(each, CodeType))
    return compiled == code or any(_holds(each, code) for each in inner)


def _is_definition_of(node: _Definition, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
        return node.name == code.co_name and first_line == code.co_firstlineno
    # Columns tell apart the lambdas of one line.
    ends = [(line, column) for _, line, _, column in code.co_positions() if line and column]
    start = (node.lineno, node.col_offset)
    end = (node.end_lineno, node.end_col_offset)
    is_on_the_line = code.co_name == "<lambda>" and node.lineno == code.co_firstlineno
    return is_on_the_line and all(start <= each <= end for each in ends)


def _body(definition: _Definition) -> list[ast.AST]:
    if isinstance(definition, ast.Lambda):
        return [definition.body]
    has_docstring = ast.get_docstring(definition) is not None
    return list(definition.body[1:] if has_docstring else definition.body)


def _names_read(nodes: list[ast.AST], variables: Mapping[str, Any]) -> Iterator[str]:
    appended = {node.value for node in nodes if isinstance(node, ast.Attribute) and node.attr == "append"}
    for node in nodes:
        if isinstance(node, ast.Name):
            # A list that is only ever appended to is a log, and no setting.
            if not (node in appended and type(variables.get(node.id)) is list):
                yield node.id
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and re.search("[~@]", node.value):
            # statsmodels' formulas and pandas' queries look up the caller's variables.
            yield from re.findall(r"\w+", node.value)


def _require_no_own_imports(nodes: list[ast.AST]) -> None:
    """A module that the function imports as it runs is not loaded yet, so it cannot be examined."""
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            if node.level:
                raise _Opaque
            names.append(str(node.module))
    for name in names:
        spec = find_spec(name.partition(".")[0])
        if spec is not None and _is_users_place(spec.origin if spec.has_location else None, spec.name):
            raise _Opaque


def _is_users_module(module: ModuleType) -> bool:
    return _is_users_place(getattr(module, "__file__", None), module.__name__)


def _is_users_place(file: str | None, module: str) -> bool:
    if file is not None:
        return not _is_installed(file)
    # With no file, it is built into Python, or is a notebook, a bare folder or a library's inner part.
    top = module.partition(".")[0]
    if top != module and top in sys.modules:
        return _is_users_module(sys.modules[top])
    return top not in sys.stdlib_module_names


@cache
def _is_installed(file: str) -> bool:
    """Whether it belongs to Python, to an installed library or to this package."""
    folders = (sysconfig.get_path("stdlib"), Path(__file__).parents[2])
    path = Path(file).resolve()
    if file.startswith("<frozen ") or {"site-packages", "dist-packages"} & set(path.parts):
        return True
    return any(path.is_relative_to(Path(folder).resolve()) for folder in folders)
