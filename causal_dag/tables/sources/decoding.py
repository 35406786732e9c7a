"""Bytes to text, for tables and graph files alike."""

import codecs

from charset_normalizer import from_bytes

from causal_dag.core.spelling import flag
from causal_dag.errors import FileError, OptionError

_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    try:
        allowed = [codecs.lookup(encoding).name.removesuffix("-sig")] if encoding else _USUAL_ENCODINGS
    except LookupError:
        raise OptionError(
            f"Unknown value '{encoding}' for {flag('encoding')}.", "Give a name such as cp1250 or shift_jis."
        ) from None
    # Tables are mostly digits and signs, which the default threshold can take for garbled text.
    matches = from_bytes(data, cp_isolation=allowed, threshold=100, preemptive_behaviour=False)
    # `best` ranks by likeness to a language, and so reads a UTF-8 € among digits as Windows-1252.
    match = min(matches, key=lambda found: found.encoding != "utf_8", default=None)
    if match is None:
        raise FileError(
            f"This file is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}.",
            f"Save it as UTF-8 or, for a table, name its encoding with {flag('encoding')}.",
        )
    return str(match), match.encoding


def whole_characters(head: bytes) -> bytes:
    """Cut after two ASCII bytes at an even offset, which splits no character in UTF-8 or UTF-16."""
    end = len(head) - len(head) % 2
    while end > 2 and not head[end - 2 : end].isascii():
        end -= 2
    return head[:end]
