"""The kinds of value that an option can take. Each reads what Python, the shell or a file gives."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from typing import Any

from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError, suggest

_MOST_DIGITS = 40


class Kind:
    """Any value, passed on as it is. A subclass checks and converts it in `parse`."""

    annotation = "Any"  # The type that Python's help and an editor show.
    metavar = "VALUE"  # What stands for the value in the shell's help.
    is_repeatable = False  # Whether the flag may be given again, so that the shell hands over a tuple.
    choices: tuple[str, ...] = ()

    def parse(self, name: str, value: Any) -> Any:
        return value

    def schema(self) -> dict[str, Any]:
        """The shape of the value in a file, in JSON Schema."""
        return {}


def refusal(name: str, value: object, rule: str, repair: str = "") -> OptionError:
    """The error for a value that breaks its option's rule."""
    return OptionError(f"{flag(name)} must be {rule}, not '{value}'.", repair)


def as_list(given: Any) -> list[Any]:
    """The items of a collection, or else the one value."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


class Text(Kind):
    """A name or a label. A number, such as the label 2024, is taken as its text."""

    annotation = "str"
    metavar = "NAME"

    def parse(self, name: str, value: Any) -> Any:
        return str(value)


class File(Kind):
    annotation = "str | PathLike[str]"
    metavar = "FILE"

    def parse(self, name: str, value: Any) -> Any:
        if not isinstance(value, str | os.PathLike):
            raise refusal(name, value, "a path")
        return value


class Switch(Kind):
    annotation = "bool"

    def parse(self, name: str, value: Any) -> bool:
        text = str(value).lower()
        if text not in ("true", "yes", "1", "false", "no", "0"):
            raise refusal(name, value, "true or false")
        return text in ("true", "yes", "1")

    def schema(self) -> dict[str, Any]:
        return {"type": "boolean"}


class Choice(Kind):
    """One of some words, in any letter case and with hyphens for underscores.

    ``aliases`` gives the value of each further word, which the help does not list.
    """

    annotation = "str"

    def __init__(self, choices: Iterable[str], aliases: Mapping[str, str | None] | None = None) -> None:
        self.choices = tuple(choices)
        self.metavar = "|".join(self.choices)
        meanings = {**(aliases or {}), **{choice: choice for choice in self.choices}}
        self._meanings = {_folded(word): meaning for word, meaning in meanings.items()}

    def parse(self, name: str, value: Any) -> Any:
        if _folded(value) not in self._meanings:
            raise OptionError(f"Unknown value '{value}' for {flag(name)}.", suggest(str(value), self.choices))
        return self._meanings[_folded(value)]

    def schema(self) -> dict[str, Any]:
        return {"enum": list(self.choices)}


def _folded(word: object) -> str:
    return str(word).lower().replace("-", "_")


class Whole(Kind):
    """A whole number from ``least`` to ``most``."""

    annotation = "int"
    metavar = "N"

    def __init__(self, least: int = 0, most: int | None = None) -> None:
        self._least = least
        self._most = math.inf if most is None else most
        limits = f", {least} or more" if most is None else f" from {least} to {most:,}"
        self._rule = f"a whole number{limits}"

    def parse(self, name: str, value: Any) -> int:
        is_whole_float = isinstance(value, float) and value.is_integer()  # Such as 1e6.
        text = str(int(value) if is_whole_float else value).strip()
        if text.isdecimal() and len(text) <= _MOST_DIGITS and self._least <= int(text) <= self._most:
            return int(text)
        raise refusal(name, value, self._rule)


class Number(Kind):
    """A finite number for which ``holds`` is true. ``rule`` says the same in words, as in "above 0"."""

    annotation = "float"
    metavar = "NUMBER"

    def __init__(
        self, rule: str = "", holds: Callable[[float], bool] = math.isfinite, repair: str = ""
    ) -> None:
        self._rule = f"a number {rule}".strip()
        self._holds = holds
        self._repair = repair

    def parse(self, name: str, value: Any) -> float:
        with suppress(ValueError):
            number = float(str(value))
            if math.isfinite(number) and self._holds(number):
                return number
        raise refusal(name, value, self._rule, self._repair)


class Names(Kind):
    """A tuple of texts, each of which may itself be a list with commas, for the graph or table to split."""

    annotation = "str | Iterable[str]"
    metavar = "A,B"
    is_repeatable = True
    item_type: type = str  # A value of this type is one item, and is kept as it is.

    def parse(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            return (str(value),)
        if isinstance(value, self.item_type):
            return (value,)
        if isinstance(value, Mapping | bool):
            raise refusal(name, value, "a name or a list of names")
        items = value if isinstance(value, Iterable) else [value]
        names = [item if isinstance(item, self.item_type) else str(item) for item in items]
        return tuple(sorted(names, key=str) if isinstance(value, Set) else names)


class OneName(Names):
    """Exactly one name. A flag that is given twice is refused, where the second would replace the first."""

    annotation = "str"
    metavar = "NAME"

    def parse(self, name: str, value: Any) -> str:
        names = super().parse(name, value)
        if len(names) != 1:
            raise OptionError(f"Exactly one {name} is needed, but {len(names)} were given.")
        return str(names[0])


class Assignments(Kind):
    """Values by name: a mapping in Python, and a repeated NAME=VALUE in the shell."""

    annotation = "Mapping[str, Any]"
    metavar = "NAME=VALUE"
    is_repeatable = True

    def parse(self, name: str, value: Any) -> dict[str, Any]:
        if isinstance(value, Mapping):
            return dict(value)
        values: dict[str, Any] = {}
        for text in Names().parse(name, value):
            key, _, assigned = map(str.strip, text.partition("="))
            if not (key and assigned):
                raise OptionError(f"Cannot read {flag(name, text)}.", f"Write {self.metavar}.")
            if key in values:
                raise OptionError(f"{flag(name)} names '{key}' twice.", f"Give one {self.metavar} for it.")
            values[key] = assigned
        return values
