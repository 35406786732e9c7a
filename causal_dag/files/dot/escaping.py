"""Text that dagitty and DOT cannot quote, such as a name that ends in a backslash.

A file that holds any says ``escaped="percent"``, and then spells such characters as a URL does.
"""

import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from causal_dag.files.dot.parser import Statements

MARK = {"escaped": "percent"}


def needs_escaping(text: str) -> bool:
    # Graphviz takes a name that starts with % for one of its own.
    return "\\" in text or not text.isprintable() or text.startswith("%") or web_name(text) != text


def escape(text: str) -> str:
    return "".join(
        quote(letter) if letter in "\\%" or not letter.isprintable() else letter for letter in text
    )


def web_name(name: str) -> str:
    """Decode a name that dagitty's web page encoded, and leave one such as ``top 10%`` alone."""
    if "%" not in name or not re.fullmatch(r"(?:[\w.!~*'()-]|%[0-9A-F]{2})+", name):
        return name
    return name if "\ufffd" in (decoded := unquote(name)) else decoded


def unescape(found: Statements, otherwise: Callable[[str], str]) -> Callable[[str], str]:
    """Decode the attributes of a marked file in place. Returns how the file's names are to be read."""
    if (mark := found.settings.pop("escaped", None)) is None or mark.value != MARK["escaped"]:
        return otherwise
    for attributes in (found.settings, *found.nodes.values()):
        for key, given in attributes.items():
            if isinstance(given.value, str):
                attributes[key] = given._replace(value=unquote(given.value))
    return unquote
