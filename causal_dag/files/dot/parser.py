"""The syntax that dagitty and DOT share: ``keyword { statements }``, with the line of every part.

Graphviz's own reader knows neither dagitty's arrows nor the line of anything that it accepted.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple, NoReturn

from causal_dag.core.limits import MAX_DEPTH, require_memory
from causal_dag.errors import FileError, LimitError

_TOKEN = re.compile(
    r"""(?P<space>(?:\s++|//.*+|\#.*+|/\*(?s:.*?)\*/)*+)
    (?:(?P<arrow><->|<-@|<--?|@->|@-@|@--|--@|-->|->|--)
    |(?P<word>[\w.%]++|(?<![\w.])-[\d.]++)
    |"(?P<quoted>(?:[^"\\]++|\\(?s:.))*+)"
    |(?P<mark>.))""",
    re.VERBOSE,
)
# Most of a large file is statements of one bare edge. Reading those whole saves going token by token.
_BARE_NAME = r'(?:(?!(?i:subgraph))(\w++)|"([^"\\\n]*+)")'
_BARE_EDGE = re.compile(rf'{_BARE_NAME} *+-> *+{_BARE_NAME} *+(?:;\s*+|\n\s*+(?=[\w"}}]))')
_NAMES = ("word", "quoted", "html")
_COMPASS = ("n", "ne", "e", "se", "s", "sw", "w", "nw", "c", "_")
_BYTES_PER_EDGE = 500


class Value(NamedTuple):
    """An attribute's value. That of a bare flag is True."""

    value: Any
    line: int | None = None


Attributes = dict[str, Value]


class Arrow(NamedTuple):
    left: str
    symbol: str
    right: str
    attributes: Attributes
    line: int | None = None


@dataclass
class Statements:
    settings: Attributes = field(default_factory=dict)
    nodes: dict[str, Attributes] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)


class _Token(NamedTuple):
    kind: str
    text: str
    line: int
    position: int


def parse_statements(text: str, keyword: str) -> Statements:
    """Read text that must open with ``keyword``: ``dag`` for dagitty, or ``digraph`` for DOT."""
    return _Parser(text, keyword).document()


def _tokens(text: str, position: int = 0, line: int = 1) -> Iterator[_Token]:
    while match := _TOKEN.match(text, position):
        kind = match.lastgroup or ""
        end = match.end()
        content = match[kind]
        line += match["space"].count("\n")
        start = line
        line += content.count("\n")
        if kind == "quoted" and "\\" in content:
            content = re.sub(r'\\(")|\\\r?\n|(\\\\)', r"\1\2", content)
        elif kind == "mark" and content == "<":
            end = _html_end(text, end - 1, line)
            kind = "html"
            content = text[match.end() : end - 1]
            line += content.count("\n")
        elif kind == "mark":
            kind = content
        yield _Token(kind, content, start, match.end("space"))
        position = end
    while True:
        yield _Token("end", "", line, len(text))


def _html_end(text: str, start: int, line: int) -> int:
    depth = 0
    for bracket in re.compile("[<>]").finditer(text, start):
        depth += 1 if bracket[0] == "<" else -1
        if not depth:
            return bracket.end()
    raise FileError("This '<' is never closed.", "The arrows are ->, <- and <->.", line=line)


class _Parser:
    def __init__(self, text: str, keyword: str) -> None:
        self.text = text
        self.keyword = keyword
        self.is_dot = keyword == "digraph"
        self.stream = _tokens(text)
        self.token = next(self.stream)
        self.found = Statements()
        self.subgraphs: dict[str, dict[str, None]] = {}
        # In a strict graph, a repeated edge adds its attributes to the first.
        self.merged: dict[tuple[str, str, str], Attributes] | None = None

    def document(self) -> Statements:
        if self.take_word("strict"):
            self.merged = {}
        if not self.take_word(self.keyword):
            kind = "An undirected 'graph'" if self.is_dot else f"A graph of type '{self.token.text}'"
            raise FileError(
                f"{kind} is not supported.",
                f"Give every edge a direction, and start with '{self.keyword} {{'.",
                line=self.token.line,
            )
        if self.token.kind in _NAMES:
            self.name()
        self.block({"node": {}, "edge": {}}, 0)
        self.take(";")
        if self.token.kind != "end":
            self.fail("the end of the file, after the graph's closing brace")
        return self.found

    def block(self, outer: dict[str, Attributes], depth: int) -> dict[str, None]:
        """The statements between two braces. Returns the nodes that they name."""
        if depth > MAX_DEPTH:
            raise LimitError(f"This is nested past the limit of {MAX_DEPTH} levels.", line=self.token.line)
        self.expect("{")
        defaults = {kind: dict(attributes) for kind, attributes in outer.items()}
        defaults["graph"] = {} if depth else self.found.settings
        members: dict[str, None] = {}
        while not self.take("}"):
            if not self.take(";"):
                members |= self.bare_edges(defaults) or self.statement(defaults, depth)
        return members

    def bare_edges(self, defaults: dict[str, Attributes]) -> dict[str, None]:
        """Any run of statements like ``a -> b`` that starts here."""
        position = self.token.position
        line = self.token.line
        nodes = self.found.nodes
        members: dict[str, None] = {}
        while match := _BARE_EDGE.match(self.text, position):
            left = match[1] or match[2]
            right = match[3] or match[4]
            for name in (left, right):
                members[name] = None
                if name not in nodes:
                    nodes[name] = dict(defaults["node"])
            self.add(Arrow(left, "->", right, dict(defaults["edge"]), line), {})
            position = match.end()
            line = line + match[0].count("\n")
        if members:
            self.stream = _tokens(self.text, position, line)
            self.advance()
        return members

    def statement(self, defaults: dict[str, Attributes], depth: int) -> dict[str, None]:
        first = self.token
        name = None
        if first.kind in _NAMES and not self.at_subgraph():
            name = self.name()
            if self.take("="):
                defaults["graph"][name] = Value(self.name(), first.line)
                return {}
            keywords = defaults if self.is_dot else ("graph",)
            if first.kind == "word" and name.lower() in keywords and self.token.kind == "[":
                defaults[name.lower()] |= self.attributes()
                return {}
        is_group = name is None
        sides = [self.side(defaults, depth, name)]
        arrows = []
        while (arrow := self.token).kind == "arrow":
            if arrow.text not in ("->", "<-", "<->"):
                raise FileError(
                    f"The edge type '{arrow.text}' is not supported.",
                    "Use -> for a cause, or <-> for a hidden common cause."
                    if not self.is_dot
                    else "Use -> for a cause, and add [dir=both] for a hidden common cause.",
                    line=arrow.line,
                )
            arrows.append(self.advance())
            sides.append(self.side(defaults, depth))
        stated = self.attributes()
        if stated and not arrows:
            if is_group:
                raise FileError(
                    "A group in braces takes no attributes.", "Give them to each node.", line=first.line
                )
            for node in sides[0]:
                self.found.nodes[node] |= stated
        for lefts, arrow, rights in zip(sides, arrows, sides[1:], strict=False):
            count = len(self.found.arrows) + len(lefts) * len(rights)
            require_memory(count * _BYTES_PER_EDGE, "This many edges", "Use smaller groups.")
            for left, right in product(lefts, rights):
                self.add(Arrow(left, arrow.text, right, defaults["edge"] | stated, arrow.line), stated)
        return {node: None for side in sides for node in side}

    def add(self, arrow: Arrow, stated: Attributes) -> None:
        if self.merged is not None:
            first = self.merged.setdefault(arrow[:3], arrow.attributes)
            if first is not arrow.attributes:
                first |= stated
                return
        self.found.arrows.append(arrow)

    def side(self, defaults: dict[str, Attributes], depth: int, name: str | None = None) -> dict[str, None]:
        """What stands beside an arrow: a group in braces, a node, or in DOT a list of nodes."""
        if name is None and (self.token.kind == "{" or self.at_subgraph()):
            title = self.name() if self.take_word("subgraph") and self.token.kind in _NAMES else None
            members = self.subgraphs.setdefault(title, {}) if title else {}
            members |= self.block(defaults, depth + 1)
            return members
        members = {}
        while True:
            name = self.name() if name is None else name
            while self.is_dot and self.take(":"):
                if (port := self.advance()).text not in _COMPASS:
                    raise FileError(
                        f"The port '{name}:{port.text}' is not supported.",
                        'If the colon is part of the name, put "quotes" round it.',
                        line=port.line,
                    )
            if name not in self.found.nodes:
                self.found.nodes[name] = dict(defaults["node"])
            members[name] = None
            name = None
            if not (self.is_dot and self.take(",")):
                return members

    def attributes(self) -> Attributes:
        found: Attributes = {}
        while self.take("["):
            while not self.take("]"):
                line = self.token.line
                key = self.name("an attribute or ']'")
                if not self.take("="):
                    found[key] = Value(True, line)
                elif self.token.kind == "html":  # Markup is a matter of display alone.
                    self.advance()
                else:
                    found[key] = Value(self.name("a value"), line)
                _ = self.take(",") or self.take(";")
        return found

    def name(self, what: str = "a name") -> str:
        if self.token.kind not in _NAMES:
            self.fail(what)
        token = self.advance()
        text = token.text
        while token.kind == "quoted" and self.take("+"):
            text += self.expect("quoted").text
        return text

    def at_subgraph(self) -> bool:
        return self.is_dot and self.token.kind == "word" and self.token.text.lower() == "subgraph"

    def advance(self) -> _Token:
        token = self.token
        self.token = next(self.stream)
        return token

    def take(self, kind: str) -> bool:
        return self.token.kind == kind and bool(self.advance())

    def take_word(self, word: str) -> bool:
        return self.token.text.lower() == word and self.take("word")

    def expect(self, kind: str) -> _Token:
        if self.token.kind != kind:
            self.fail("quoted text" if kind == "quoted" else f"'{kind}'")
        return self.advance()

    def fail(self, expected: str) -> NoReturn:
        kind, text, line, _ = self.token
        if kind == "end":
            raise FileError("The file ends too early.", "Close every brace and bracket.", line=line)
        repairs = {'"': "Close the quote.", ",": "Write a group as {a b}, and part statements with ';'."}
        plain = 'Put straight "quotes" round a name that holds spaces or punctuation.'
        repair = repairs.get(kind, "" if kind in (*_NAMES, "arrow", "{", "}", ";") else plain)
        raise FileError(f"Expected {expected}, but found '{text}'.", repair, line=line)
