"""YAML as a tree in which every value is still text and knows its line.

Nothing is converted unasked, so ``no``, ``007`` and ``2024`` stay names.
"""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from causal_dag.core.limits import MAX_DEPTH, MAX_FILE_BYTES
from causal_dag.errors import FileError, LimitError, suggest

# The C parser is twenty times faster, but wants quotes round a '?' or ':' inside braces.
_LARGE_TEXT = 100_000
_SYNTAX_REPAIRS = (
    ("^```", "Remove the Markdown fence lines."),
    (r"^ *\t", "Indent with spaces, not tabs."),
    (
        r"^\s*(- +|[^:]*: +)`",
        'YAML lets no value start with a backtick, so put "quotes" round the whole value.',
    ),
    (
        r"[\[{].*\[\s*t",
        "Inside brackets a lag needs \"quotes\"; or put each item on its own line after '- '.",
    ),
    (
        r"^\s*(- +|[^:]*: +)[\"']",
        "Quotes must enclose the whole value. Inside it, put `backticks` round a name.",
    ),
    (r"^[^:]*:[^ ]", "Put a space after the colon."),
    (r": .*: ", 'Put "quotes" round a value that holds a colon.'),
    (r"^\s*-[^ ]", "Put a space after the dash."),
    ("", "Check the indentation, brackets and quotes at and just before this line."),
)


@dataclass(slots=True)
class Entry:
    """A value of a YAML file. In a mapping, its line is its key's."""

    value: "str | list[Entry] | dict[str, Entry]"
    line: int
    # Text, unquoted, that YAML reads as "nothing".
    is_empty: bool = False
    # The line on which text ends; lines joined by mistake show here.
    last_line: int = 0
    is_quoted: bool = False

    def text(self, what: str) -> str:
        if not isinstance(self.value, str) or not self.value.strip():
            raise FileError(f"{what} must be a single piece of text.", self._text_repair(), line=self.line)
        return self.value

    def number(self, what: str) -> float:
        try:
            if math.isfinite(value := float(self.text(what))):
                return value
        except ValueError:
            pass
        raise FileError(
            f"{what} is '{self.value}', but must be a number.", "Write it like 0.25.", line=self.line
        )

    def integer(self, what: str) -> int:
        if self.text(what).isdecimal():
            return int(self.text(what)[:100])
        if (value := self.number(what)) % 1:
            raise FileError(f"{what} is '{self.value}', but must be a whole number.", line=self.line)
        return int(value)

    def items(self) -> "list[Entry]":
        """A list's entries. One value alone is a list of one, and nothing is an empty list."""
        return self.value if isinstance(self.value, list) else [] if self.is_empty else [self]

    def mapping(self, what: str, keys: Iterable[str] | None = None) -> "dict[str, Entry]":
        """A mapping's entries. With ``keys``, any other key is an error."""
        if self.is_empty:
            return {}
        if not isinstance(self.value, dict):
            raise FileError(
                f"{what} must be 'key: value' lines.", "Put a space after each colon.", line=self.line
            )
        for key, entry in self.value.items():
            if keys is not None and key not in keys:
                raise FileError(f"Unknown key '{key}'.", suggest(key, keys), line=entry.line)
        return self.value

    def plain(self) -> Any:
        """Text, lists, dicts and None."""
        if isinstance(self.value, dict):
            return {key: entry.plain() for key, entry in self.value.items()}
        if isinstance(self.value, list):
            return [entry.plain() for entry in self.value]
        return None if self.is_empty else self.value

    def _text_repair(self) -> str:
        return 'If it holds a colon or brackets, put "quotes" round it.' if self.value else ""


def parse_yaml(text: str) -> Entry:
    try:
        return _build(YAML(typ="safe", pure=len(text) < _LARGE_TEXT).parse(text))
    except MarkedYAMLError as error:
        lines = text.split("\n")
        line = min((error.problem_mark or error.context_mark).line, len(lines) - 1)
        repair = next(repair for pattern, repair in _SYNTAX_REPAIRS if re.search(pattern, lines[line][:500]))
        raise FileError(f"This is not valid YAML: {error.problem}.", repair, line=line + 1) from None
    except (YAMLError, ValueError, AssertionError) as error:
        raise FileError(f"This is not valid YAML: {str(error).splitlines()[0]}.") from None


def _build(stream: Iterator[Any]) -> Entry:
    """Assemble the tree, counting its size with aliases expanded but never expanding them."""
    anchors: dict[str, tuple[Entry, int, int]] = {}
    size = deepest = 0

    def read(event: Any, depth: int) -> Entry:
        nonlocal size, deepest
        line = event.start_mark.line + 1
        size_before = size
        deepest_before = deepest
        if isinstance(event, events.AliasEvent):
            if event.anchor not in anchors:
                raise FileError(
                    f"'*{event.anchor}' refers to nothing before it.", "Put quotes round it.", line=line
                )
            entry, expanded, height = anchors[event.anchor]
            size = size + expanded
            deepest = max(deepest, depth + height)
            _require_within_limits(size, deepest, line)
            return Entry(entry.value, line, entry.is_empty)
        size = size + 1
        deepest = depth
        _require_within_limits(size, deepest, line)
        if event.tag is not None and str(event.tag) != "tag:yaml.org,2002:str":
            raise FileError(
                "YAML tags are not supported.", "Put quotes round a value that starts with '!'.", line=line
            )
        if isinstance(event, events.ScalarEvent):
            size += len(event.value)
            is_empty = not event.style and event.value in ("", "~", "null")
            entry = Entry(event.value, line, is_empty, event.end_mark.line + 1, bool(event.style))
        else:
            members = []
            while not isinstance(member := next(stream), events.CollectionEndEvent):
                members.append(read(member, depth + 1))
            entry = Entry(members if isinstance(event, events.SequenceStartEvent) else _paired(members), line)
        if event.anchor:
            anchors[event.anchor] = entry, size - size_before, deepest - depth
        deepest = max(deepest, deepest_before)
        return entry

    documents = [read(event, 0) for event in stream if isinstance(event, events.NodeEvent)]
    filled = [document for document in documents if not document.is_empty]
    if len(filled) > 1:
        raise FileError("The file holds more than one document.", "Remove the '---'.", line=filled[1].line)
    if not filled:
        raise FileError("The file is empty.")
    return filled[0]


def _paired(members: list[Entry]) -> dict[str, Entry]:
    merged: dict[str, Entry] = {}
    pairs: dict[str, Entry] = {}
    for key_entry, entry in zip(members[::2], members[1::2], strict=True):
        key = key_entry.text("A key").strip()
        if key == "<<" and not key_entry.is_quoted:
            for source in reversed(entry.items()):
                merged |= source.mapping("What '<<' merges")
            continue
        if key in pairs:
            cause = f"The key '{key}' is given twice; the first is on line {pairs[key].line}."
            raise FileError(cause, "Merge the two.", line=key_entry.line)
        entry.line = key_entry.line
        pairs[key] = entry
    return merged | pairs


def _require_within_limits(size: int, depth: int, line: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError(
            f"With its aliases expanded, this file is past the limit of {MAX_FILE_BYTES // 10**6} MB."
        )
    if depth > MAX_DEPTH:
        raise LimitError(f"This is nested past the limit of {MAX_DEPTH} levels.", line=line)
