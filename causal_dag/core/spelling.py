"""How a message names an option: ``adjust=`` in Python, ``--adjust`` in the shell, ``adjust:`` in a file."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

Speller = Callable[[str, Any], str]


class Placeholder(str):
    """A word such as DATE, which stands for the user's own value and so takes no quotes."""


def flag(name: str, value: object = None) -> str:
    """An option, and perhaps a value for it, as the user would type them where they now are.

    Examples
    --------
    >>> flag("method", "iv")
    'method="iv"'
    >>> with spelt(as_flag):
    ...     flag("method", "iv"), flag("allow_biased", True), flag("adjust")
    ('--method iv', '--allow-biased', '--adjust')
    """
    return _SPELLER.get()(name, value)


@contextmanager
def spelt(speller: Speller) -> Iterator[None]:
    """Have `flag` use this speller inside the block, in this thread alone."""
    token = _SPELLER.set(speller)
    try:
        yield
    finally:
        _SPELLER.reset(token)


def as_keyword(name: str, value: object) -> str:
    if value is None:
        return f"{name}="
    if isinstance(value, bool | Placeholder):
        return f"{name}={value}"
    return f"{name}={json.dumps(value, ensure_ascii=False, default=str)}"


def as_flag(name: str, value: object, word: str | None = None) -> str:
    """``word`` is the flag, where that is not simply the name with hyphens."""
    word = word or f"--{name.replace('_', '-')}"
    if value is None or value is True:
        return word
    if value is False:
        return word.replace("--", "--no-", 1)
    if isinstance(value, Placeholder):
        return f"{word} {value}"
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return f"{word} {shlex.quote(text)}"


def as_key(name: str, value: object) -> str:
    if value is None:
        return f"'{name}:'"
    if isinstance(value, str):
        return f"'{name}: {value}'"
    return f"'{name}: {json.dumps(value, ensure_ascii=False, default=str)}'"


_SPELLER: ContextVar[Speller] = ContextVar("speller", default=as_keyword)
