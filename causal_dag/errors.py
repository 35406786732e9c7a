"""Every error that the package raises on purpose. Each gives the cause and, where it can, the repair."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher, get_close_matches
from importlib import import_module
from os import PathLike
from types import ModuleType
from typing import Self

MOST_CHOICES = 100  # An error that lists what to choose from shows this many in full.
_NEAREST_CHOICES = 20


class CausalDagError(Exception):
    """The base of all our errors. Prints as ``file, line N: cause repair``."""

    exit_status = 2

    def __init__(
        self,
        cause: str,
        repair: str = "",
        *,
        file: str | PathLike[str] | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.repair = repair
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = ", ".join(filter(None, [str(self.file or ""), f"line {self.line}" if self.line else ""]))
        return " ".join(filter(None, [place and f"{place}:", self.cause, self.repair]))


class FileError(CausalDagError):
    """A file cannot be read or written, or its syntax is wrong."""


class GraphError(CausalDagError):
    """A graph, or a name that should be in it, is wrong."""

    # Where a declaration is at fault, so that the reader of a file can find the line.
    key = "nodes"
    node: str | None = None
    detail: str | None = None

    def about(self, node: str | None, key: str = "nodes", detail: str | None = None) -> Self:
        self.detail = detail
        self.node = node
        self.key = key
        return self


class ModelError(CausalDagError):
    """An equation or a parameter is wrong."""


class DataError(CausalDagError):
    """A table cannot be read, or cannot answer the question."""


class OptionError(CausalDagError):
    """An argument or a flag is wrong."""


class LimitError(CausalDagError):
    """A job is larger than a documented limit."""


class MissingExtraError(CausalDagError):
    """An optional library is not installed."""


class NotIdentifiedError(CausalDagError):
    """The graph offers no way to the effect."""

    exit_status = 1


class InvalidAdjustmentError(CausalDagError):
    """The given controls would bias the estimate."""

    exit_status = 1


@contextmanager
def located(file: str | PathLike[str] | None = None, line: int | None = None) -> Iterator[None]:
    """Give errors raised inside a place, unless they already have a more exact one."""
    try:
        yield
    except CausalDagError as error:
        if error.file is None:
            error.file = file
            error.line = error.line or line
        raise


def closest(name: str, candidates: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The candidate that ``name`` most likely misspells."""
    by_folded = {candidate.casefold(): candidate for candidate in sorted(candidates)}
    matches = get_close_matches(name.casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def suggest(name: str, candidates: Iterable[str]) -> str:
    """A repair sentence for an unknown name: the likely spelling, or else the choices.

    Where they are too many to list, those most like the name are shown, so the answer is not cut off.
    """
    choices = sorted(candidates)
    match = closest(name, choices)
    # 'indirect' is no slip for 'direct', where it is a whole word of other choices.
    holding = [choice for choice in choices if name in choice.split("_")]
    if match is not None and len(match) < len(name) and holding:
        match = min(holding, key=len)
    if match is not None:
        return f"Did you mean '{match}'?"
    if len(choices) <= MOST_CHOICES:
        return f"Choose from: {', '.join(choices)}." if choices else ""
    nearest = sorted(choices, key=lambda choice: _likeness(name, choice), reverse=True)[:_NEAREST_CHOICES]
    return f"Of the {len(choices):,} choices, these are most like it: {', '.join(nearest)}."


def _likeness(name: str, choice: str) -> tuple[int, float]:
    """The longest run of letters in common comes first, so that 'tv' finds 'weekly_tv_spend'."""
    matcher = SequenceMatcher(None, name.casefold(), choice.casefold())
    return matcher.find_longest_match().size, matcher.ratio()


def require_choice(option: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a value that is none of an option's choices."""
    allowed = list(choices)
    if value not in allowed:
        raise OptionError(f"Unknown {option} '{value}'.", suggest(str(value), allowed))


def import_extra(module: str) -> ModuleType:
    """Import from an optional library, whose package has the module's own name."""
    library = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError as error:
        reason = " ".join(str(error).split())
        raise MissingExtraError(
            f"This needs {library}, which cannot be imported ({reason}).",
            f'Install it: pip install "{_requirement(library)}"',
        ) from error


def _requirement(library: str) -> str:
    """The library with the versions that our extra allows, since its newest may not be among them."""
    from importlib.metadata import distributions

    stated = (text for ours in distributions(name="causal-dag") for text in ours.requires or ())
    return next(
        (text.partition(";")[0].strip() for text in stated if re.match(rf"{library}[<>=]", text)), library
    )
