"""Numbers and lists as they read in a sentence or a table cell."""

import math
import re
from collections.abc import Iterable

Cell = str | int | float | None
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def number(value: float, digits: int = 4) -> str:
    """``digits`` significant digits, with no exponent at everyday sizes."""
    if math.isnan(value):
        return "n/a"
    if value == 0:
        return "0"
    if not 1e-5 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    # From the rounded value, so that 1 and 0.9999999999999999 look alike.
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return f"{value:,.{max(0, digits - 1 - exponent)}f}"


def percentage(level: float) -> str:
    """A confidence level as ``95%`` or ``99.9%``."""
    return f"{100 * level:.10g}%"


def cell(value: Cell) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    return number(value) if isinstance(value, float) else f"{value:,}"


def listing(items: Iterable[str], conjunction: str = "and", most: int = 12) -> str:
    """``a, b and c``, cut short after ``most`` items."""
    words = list(items)
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str) -> str:
    """``1 row``, ``2 rows``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def by_name(sayings: dict[str, list[str]]) -> list[str]:
    """Each saying once, led by the names that it holds for unless it holds for all or starts with them."""
    holders: dict[str, list[str]] = {}
    for name, texts in sayings.items():
        for text in dict.fromkeys(texts):
            holders.setdefault(text, []).append(name)
    return [
        text
        if len(names) == len(sayings) or text.startswith(f"{listing(names)} ")
        else f"{listing(names)}: {text}"
        for text, names in holders.items()
    ]
