"""Users' Python functions in a stored study. A folder holds no code, only enough to tell one from another."""

import dis
import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

from causal_dag.errors import ModelError

_MUTATORS = {"append", "extend", "add", "update", "setdefault", "pop", "clear"}
_ITEM_STORES = {"STORE_SUBSCR", "COPY"}
_LAYOUT = {"NOP", "EXTENDED_ARG"}


class Absent:
    """Stands in for a function in a study that was opened from its folder."""

    def __init__(self, described: Mapping[str, Any]) -> None:
        self.__name__ = described["function"]
        kind = inspect.Parameter.KEYWORD_ONLY
        empty = inspect.Parameter.empty
        arguments = described.get("arguments", {}).items()
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(name, kind, default=text or empty) for name, text in arguments]
        )

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise ModelError(f"A stored study does not keep the code of '{self.__name__}'.")


class AbsentLearner(Absent):
    """The same for a scikit-learn estimator."""

    fit = get_params = Absent.__call__


def describe(function: Callable[..., Any]) -> dict[str, Any]:
    """Its name, and a digest of its code and of the values that it reads. Comments do not count."""
    digest = blake2b(digest_size=12)
    innermost = inspect.unwrap(getattr(function, "func", function))
    for piece in _pieces(function, getattr(innermost, "__module__", None), {}):
        digest.update(piece if isinstance(piece, bytes) else ascii(piece).encode())
    return {"function": getattr(function, "__name__", type(function).__name__), "digest": digest.hexdigest()}


def _pieces(value: Any, module: str | None, seen: dict[int, Any]) -> Iterator[object]:
    """What defines a value. Functions and classes are followed, except those of installed libraries."""
    inner: Any = ()
    if isinstance(value, Set):
        yield sorted(map(_text, value))
    elif isinstance(value, tuple):
        inner = value
    elif isinstance(value, str | float | int | None):
        yield value
    elif id(value) not in seen:
        seen[id(value)] = value
        if isinstance(value, list | Mapping):
            inner = value if isinstance(value, list) else sorted(value.items(), key=lambda p: _text(p[0]))
        elif isinstance(value, partial):
            inner = value.func, value.args, value.keywords
        elif isinstance(value, staticmethod | classmethod | property):
            inner = [value.fget if isinstance(value, property) else value.__func__]
        elif isinstance(value, MethodType):
            inner = value.__func__, value.__self__
        elif isinstance(value, FunctionType) and _is_users(value.__module__, module):
            inner = *_steps(value.__code__), value.__defaults__, value.__kwdefaults__, _inputs(value)
        elif isinstance(value, type | ModuleType) and _is_users(
            getattr(value, "__module__", value.__name__), module
        ):
            inner = [
                each
                for name, each in sorted(vars(value).items())
                if inspect.isfunction(each) or name[0] != "_"
            ]
        elif inspect.ismodule(value) or inspect.isroutine(value):
            yield getattr(value, "__name__", "")
            inner = [getattr(value, "__wrapped__", None)]
        elif _is_users(type(value).__module__, module) and hasattr(value, "__dict__"):
            inner = type(value), vars(value)
        elif type(value).__module__.startswith("pandas") and hasattr(value, "to_csv"):
            yield value.to_csv()
        elif type(value).__name__ == "ndarray":
            yield value.tolist() if value.dtype.hasobject else value.tobytes()
        else:
            yield _text(value)
    yield len(inner)
    for each in inner:
        yield from _pieces(each, module, seen)


def _is_users(name: str | None, own: str | None) -> bool:
    if name in (own, "__main__"):
        return True
    if name is None or name.partition(".")[0] in ("causal_dag", *sys.stdlib_module_names):
        return False
    file = getattr(sys.modules.get(name), "__file__", None)
    return file is not None and {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def _text(value: object) -> str:
    return re.sub(r" at 0x\w+", "", repr(value))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _instructions(step.argval)
        elif step.opname not in _LAYOUT:
            yield step


def _steps(code: CodeType) -> Iterator[tuple[str, Any]]:
    return ((step.opname, step.argval) for step in _instructions(code))


def _inputs(function: FunctionType) -> dict[str, Any]:
    """The outer variables that it reads. One that it changes, such as a log or a cache, is no setting."""
    steps = list(_instructions(function.__code__))
    names = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"} & function.__globals__.keys()
    found = {name: function.__globals__[name] for name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            found[name] = cell.cell_contents
    for step, second, third in zip(steps, steps[1:], steps[2:], strict=False):
        is_changed = step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and (
            (second.opname in ("LOAD_ATTR", "LOAD_METHOD") and second.argval in _MUTATORS)
            or (second.opname.startswith("LOAD") and third.opname in _ITEM_STORES)
        )
        if step.opname in ("STORE_GLOBAL", "STORE_DEREF") or (
            is_changed and isinstance(found.get(step.argval), list | dict | set)
        ):
            found.pop(step.argval, None)
    return found
