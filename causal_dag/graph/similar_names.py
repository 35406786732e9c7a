"""Find names that look like one name misspelt, in time linear in their number."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from causal_dag.core.notes import Note
from causal_dag.graph.notation import Edge

_SHORTEST_WORD = 4  # Shorter words are codes, such as us_sales and uk_sales.
_SHORTEST_WITH_A_WRONG_LETTER = 6
_LONGEST_NAME = 100  # A name has a key for each letter, so a very long one would cost too much.
MOST_NOTES = 10  # As many as are worth reading.
_WORD = re.compile(r"[^\W\d_]+")
_DIGITS = re.compile(r"\d+")
_JOINER = re.compile(r"\s*\+\s*|\s+(?:&|and)\s+")
_SUFFIXED = re.compile(r"(.+?)(?:[\[(#]|_t-\d)")


def similar_name_notes(names: Sequence[str], edges: Iterable[Edge]) -> list[Note]:
    similar = {pair for pair in _similar_pairs(names) if _may_be_a_slip(*pair)}
    for edge in edges if similar else ():
        if not edge.lag:  # Nobody draws an arrow from a node to itself.
            similar -= {(edge.source, edge.target), (edge.target, edge.source)}
    pairs = sorted(similar)[:MOST_NOTES]
    notes = [Note("graphs.similar_names", first=first, second=second) for first, second in pairs]
    known = set(names)
    for name in names:
        if name.isalnum():
            continue
        parts = _JOINER.split(name)
        suffixed = _SUFFIXED.match(name)
        if len(parts) > 1 and known.intersection(parts):
            notes.append(Note("graphs.name_like_list", name=name))
        elif suffixed and suffixed[1] in known:
            notes.append(Note("graphs.name_like_lag", name=name, stem=suffixed[1]))
    return notes[:MOST_NOTES]


def _similar_pairs(names: Sequence[str]) -> set[tuple[str, str]]:
    # Names with different numbers in them are different on purpose.
    by_digits = defaultdict(list)
    for name in names:
        by_digits[tuple(_DIGITS.findall(name))].append(name)
    pairs = set()
    for group in by_digits.values():
        if len(group) == 1:
            continue
        first_with: dict[str, str] = {}
        for name in group:
            for key in _keys(name):
                if first_with.setdefault(key, name) != name:
                    pairs.add((first_with[key], name))
    return pairs


def _may_be_a_slip(first: str, second: str) -> bool:
    """Ordinary words differ in their first letter, as age and wage do, or in one letter of a short word or
    of an ending, as price and prize, or employer and employee. Slips seldom do."""
    words, others = (_WORD.findall(name.casefold()) for name in (first, second))
    for word, other in zip(words, others, strict=True) if len(words) == len(others) else ():
        if word == other:
            continue
        if word[0] != other[0] and word[:2] != other[1::-1]:
            return False
        if len(word) == len(other) and sorted(word) != sorted(other):
            return len(word) >= _SHORTEST_WITH_A_WRONG_LETTER and word[-1] == other[-1]
    return True


def _keys(name: str) -> Iterator[str]:
    """Two names share a key if they differ by case, spacing, a plural or one slip in a word."""
    words = _WORD.findall(name.casefold())
    if not words or len(name) > _LONGEST_NAME:
        return
    yield "".join(words)
    for position, word in enumerate(words):
        if len(word) >= _SHORTEST_WORD:
            before = "".join(words[:position])
            after = "".join(words[position + 1 :])
            yield before + re.sub("ies$", "y", word) + after
            yield from (before + word[:cut] + word[cut + 1 :] + after for cut in range(len(word)))
