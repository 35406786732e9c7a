"""The text form of names, lags and edges: ``tv[t-8..t], price -> sales``."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from causal_dag.core.limits import MAX_LAG
from causal_dag.core.words import listing
from causal_dag.errors import GraphError, LimitError


class Term(NamedTuple):
    """A variable, ``lag`` periods before period t."""

    name: str
    lag: int = 0


class Edge(NamedTuple):
    """``source[t-lag] -> target``, or ``<->`` for a hidden common cause."""

    source: str
    target: str
    lag: int = 0
    bidirected: bool = False


_QUOTED = r'`[^`]*`|(?<!\w)"[^"]*"'
_ARROW = re.compile(_QUOTED + r"|(<->|->|<-|→|⟶|←|↔)")
_COMMA = re.compile(_QUOTED + r"|([,，])")
_COMMENT = re.compile(_QUOTED + r"|((?:^|\s)#)")
_LINE_END = re.compile(r'`[^`]*`|(?<!\w)"[^"\n]*"|(?<!\S)#.*|(\n)')  # A name in backticks may hold one.
_PLAIN = re.compile(r"\w+(?:[ .]\w+)*")
_MOMENT = r"\s*[tT]\s*(?:([-+−–—])\s*(\d{1,9})\s*)?"
_LAGGED = re.compile(rf"(.*?)\s*\[{_MOMENT}(?:\.\.{_MOMENT})?\]", re.DOTALL)
_BROKEN_LAG = re.compile(
    r"[\[({]\s*(?:[tT]\s*(?:[-+−–]\s*(?:\d|\w?\s*[\])}])|\.\.|:)|[-−]\s*\d+\s*[\].])"
    r"|\[\s*(?:\d+\s*(?:\.\.|:)\s*\d+|[a-z]\s*-\s*\d+)\s*\]"
)
_STRAY_SYNTAX = re.compile(r";|^\[.*\]$|^\{.*\}$|^(?:and|&)\s|\s//|\s#\s|^#\s")
_BROKEN_ARROW = re.compile(r"^[->]|[-<=]$|\s--+\s|=>|-\s+>|<\s+-|[–—]>")
_HOW_TO_QUOTE = "If that is part of the name, put `backticks` round the name."


def clean_name(name: object) -> str:
    """One spelling for names that look the same on screen."""
    text = str(name).strip()
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    if not text:
        raise GraphError("A name is empty.")
    return text


def parse_terms(text: str) -> list[Term]:
    """Read a comma-separated list such as ``price, tv[t-2..t]``."""
    text = text.strip()
    if _PLAIN.fullmatch(text):
        return [Term(clean_name(text))]
    items = [item.strip() for item in _split(_COMMA, text)[::2]]
    return [term for item in items if item for term in _parse_item(item)]


def parse_edges(text: str) -> Iterator[Edge]:
    """Read a chain of lists joined by arrows."""
    pieces = _split(_ARROW, text)
    if len(pieces) == 1:
        raise GraphError(
            f"The edge '{text}' has no arrow.",
            "Write 'cause -> effect', or 'a <-> b' for a hidden common cause, one to a line. "
            "A node with no edges goes under 'nodes'.",
        )
    sides = [parse_terms(side) for side in pieces[::2]]
    if not all(sides):
        raise GraphError(
            f"The edge '{text}' has an arrow with no name beside it.", "Write 'cause -> effect'."
        )
    for left, arrow, right in zip(sides, pieces[1::2], sides[1:], strict=False):
        sources, targets = (right, left) if arrow in ("<-", "←") else (left, right)
        bidirected = arrow in ("<->", "↔")
        for source in sources:
            for target in targets:
                yield Edge(source.name, target.name, source.lag - target.lag, bidirected)


def edge_lines(block: str) -> list[str]:
    """The lines of a block of edges, without blank lines and ``#`` comments."""
    if "\n" not in block:
        return [block] if block.strip() else []
    texts = (_split(_COMMENT, line)[0].strip() for line in _split(_LINE_END, block)[::2])
    return [text for text in texts if text]


def quote(name: str) -> str:
    """The name as it must be written in an edge or a list."""
    try:
        is_one_piece = len(_split(_ARROW, name)) == 1 and '"' not in name and "\n" not in name
        if is_one_piece and parse_terms(name) == [Term(name)]:
            return name
    except (GraphError, LimitError):
        pass
    return "`" + name.replace("`", "``") + "`"


def format_span(name: str, newest: int, oldest: int) -> str:
    """``x``, ``x[t-1]`` or ``x[t-8..t]``."""
    if oldest == 0:
        return name
    return f"{quote(name)}[{format_periods(newest, oldest)}]"


def format_periods(newest: int, oldest: int) -> str:
    """``t-1``, ``t-8..t`` or ``t-8..t-1``, for a run of lags that reaches before period t."""
    if newest == oldest:
        return f"t-{oldest}"
    return f"t-{oldest}..t-{newest}" if newest else f"t-{oldest}..t"


def format_terms(terms: Iterable[Term]) -> list[str]:
    """Sorted names, with each run of consecutive lags written as one span."""
    return [
        format_span(name, newest, oldest)
        for name, group in groupby(sorted(terms), key=lambda term: term.name)
        for newest, oldest in lag_runs(term.lag for term in group)
    ]


def set_apart(name: str) -> str:
    """A name with a comma would read as two. One with a lag has its backticks already."""
    return quote(name) if "," in name and not name.startswith("`") else name


def name_list(names: Iterable[str], conjunction: str = "and", most: int = 12) -> str:
    """Names in a sentence: ``a, b and c``."""
    return listing(map(set_apart, names), conjunction, most)


def set_text(names: Iterable[str]) -> str:
    """A whole set, for a table's cell."""
    return ", ".join(map(set_apart, sorted(names))) or "nothing"


def format_edges(edges: Iterable[Edge]) -> list[str]:
    """One line for each pair of nodes and run of lags. ``parse_edges`` reads them back."""
    return [
        f"{format_span(source, newest, oldest) if oldest else quote(source)} "
        f"{'<->' if bidirected else '->'} {quote(target)}"
        for source, target, bidirected, newest, oldest in edge_runs(edges)
    ]


def edge_runs(edges: Iterable[Edge]) -> Iterator[tuple[str, str, bool, int, int]]:
    """Source, target, whether bidirected, and the newest and oldest lag of each run."""
    ordered = sorted((edge.source, edge.target, edge.bidirected, edge.lag) for edge in edges)
    for (source, target, bidirected), group in groupby(ordered, key=lambda row: row[:3]):
        for newest, oldest in lag_runs(row[3] for row in group):
            yield source, target, bidirected, newest, oldest


def lag_runs(lags: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each run of consecutive numbers in a sorted sequence."""
    for _, run in groupby(enumerate(lags), key=lambda pair: pair[1] - pair[0]):
        members = [lag for _, lag in run]
        yield members[0], members[-1]


def require_lag_in_limit(lag: int) -> None:
    if abs(lag) > MAX_LAG:
        raise LimitError(f"A lag of {abs(lag):,} is past the limit of {MAX_LAG:,}.", "Use coarser periods.")


def _split(separator: re.Pattern[str], text: str) -> list[str]:
    """Pieces and separators in turn, with quoted stretches left whole."""
    pieces = []
    start = 0
    for match in separator.finditer(text):
        if match[1]:
            pieces += [text[start : match.start()], match[1]]
            start = match.end()
    return [*pieces, text[start:]]


def _parse_item(item: str) -> list[Term]:
    match = _LAGGED.fullmatch(item) if item.endswith("]") else None
    if match is None:
        return [Term(_parse_name(item))]
    name = _parse_name(match[1])
    first = _lag(match[2], match[3])
    last = _lag(match[4], match[5]) if ".." in item[match.end(1) :] else first
    return [Term(name, lag) for lag in range(min(first, last), max(first, last) + 1)]


def _lag(sign: str | None, digits: str | None) -> int:
    lag = int(digits or 0)
    require_lag_in_limit(lag)
    return -lag if sign == "+" else lag


def _parse_name(text: str) -> str:
    if re.fullmatch(r"(?:`[^`]*`)+", text):
        return clean_name(text[1:-1].replace("``", "`"))
    if re.fullmatch(r"\"[^\"]*\"|'[^']*'", text):
        return clean_name(text[1:-1])
    if "`" in text:
        raise GraphError(f"The backticks in '{text}' do not enclose the name.", "Write `the whole name`.")
    if _BROKEN_LAG.search(text):
        raise GraphError(f"Cannot read the lag in '{text}'.", f"Write x[t-1] or x[t-8..t]. {_HOW_TO_QUOTE}")
    if _BROKEN_ARROW.search(text):
        raise GraphError(
            f"'{text}' holds part of an arrow.", f"The arrows are ->, <- and <->. {_HOW_TO_QUOTE}"
        )
    if _STRAY_SYNTAX.search(text) or any(text.count(a) != text.count(b) for a, b in ("[]", "{}", "()")):
        raise GraphError(
            f"Cannot read '{text}' as one name.",
            f"Separate names with commas alone, and put each edge on its own line. {_HOW_TO_QUOTE}",
        )
    return clean_name(text)
