"""Match the names in a graph to the headers of a table."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from causal_dag.core.words import listing
from causal_dag.errors import DataError
from causal_dag.tables.formulas import unguard

_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_MOST_HEADER_ROWS = 3
_MONEY = re.compile(r"spend|spent|costs?|budgets?|investments?|usd|eur|gbp|dollars?|euros?")


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """What is left of a header once case, spacing and Unicode form are set aside."""
    text = unicodedata.normalize("NFKC", unguard(_INVISIBLE.sub("", header).strip()))
    return "_".join(text.casefold().replace("_", " ").split())


def words_of(header: str) -> list[str]:
    """Those of a header such as ``adCost (EUR)``, in lower case."""
    return re.findall(r"[^\W\d_]+", header_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)))


def names_money(header: str) -> bool:
    return any(map(_MONEY.fullmatch, words_of(header)))


def index_header(time_header: str | None, headers: Iterable[str]) -> str:
    """What a frame's index of dates goes by, if it has no name."""
    is_free = time_header and header_key(time_header) not in map(header_key, headers)
    return str(time_header) if is_free else "index"


class Headers:
    def __init__(self, headers: Sequence[str], wanted: Collection[str]) -> None:
        self._headers = headers
        self._wanted = wanted
        self._by_key: dict[str, list[int]] = {}
        for position, header in enumerate(headers):
            self._by_key.setdefault(header_key(header), []).append(position)

    def matches(self, name: str) -> list[int]:
        alike = self._by_key.get(header_key(name), [])
        exact = [position for position in alike if self._headers[position] == name]
        # A header that is exactly another node's name belongs to that node.
        return exact or [position for position in alike if self._headers[position] not in self._wanted]

    def find(self, name: str) -> int | None:
        found = self.matches(name)
        if len(found) > 1:
            columns = listing(f"{position + 1} ('{self._headers[position]}')" for position in found)
            raise DataError(
                f"More than one column could be '{name}': columns {columns}.", "Rename all but one."
            )
        return found[0] if found else None

    def unused(self) -> list[str]:
        used = {position for name in self._wanted for position in self.matches(name)}
        return [header for position, header in enumerate(self._headers) if header and position not in used]

    def misspelling(self, name: str) -> str | None:
        """The unused header that is most like ``name`` misspelt."""
        key = header_key(name)
        likely = [header for header in sorted(self.unused()) if _is_misspelling(key, header_key(header))]
        return max(likely, key=lambda header: _likeness(key, header_key(header)), default=None)


def _likeness(first: str, second: str) -> float:
    return SequenceMatcher(None, first, second).ratio()


def _is_misspelling(first: str, second: str) -> bool:
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False
    words, others = (re.findall(r"[^\W_]+", key) for key in (first, second))
    if len(words) != len(others):
        return "".join(words) == "".join(others)
    # Word by word, since tv_S and tv_I are nearly the same string but different things.
    # A slip spares the first letter, in which age and wage differ.
    return all(
        word[0] == other[0] and _likeness(word, other) >= 0.75
        for word, other in zip(words, others, strict=True)
    )


def best_header_row(rows: Iterable[Sequence[str]], wanted: Collection[str]) -> tuple[tuple[int, int], int]:
    """The score and position of the first row that names most of ``wanted``, and then has most words."""
    keys = {header_key(name) for name in wanted}
    best = (0, 0)
    best_position = 0
    table = [[cell for cell in row if cell] for row in rows]
    names = [keys.intersection(map(header_key, filled)) for filled in table]
    # A name that keeps coming beside other cells is a label of a long table. A header only repeats whole.
    distinct = {tuple(filled): found for filled, found in zip(table, names, strict=True)}
    rows_with = Counter(name for found in distinct.values() for name in found)
    labels = {name for name, count in rows_with.items() if count > _MOST_HEADER_ROWS}
    for position, (filled, found) in enumerate(zip(table, names, strict=True)):
        has_values = any(cell[0].isdigit() for cell in filled)
        named = len(found - labels if has_values else found)
        score = (named, sum(not cell[0].isdigit() or header_key(cell) in keys for cell in filled))
        if score > best:
            best = score
            best_position = position
    return best, best_position
