"""dagitty's text, as its R package and its web page write it."""

import re
from collections.abc import Collection

from causal_dag.core.words import listing
from causal_dag.errors import FileError, suggest
from causal_dag.files.dot.attributes import (
    DAGITTY_ROLES,
    DETAILS,
    LAG_KEYS,
    ROLES,
    SETTINGS,
    build_graph,
    note,
    truth,
)
from causal_dag.files.dot.escaping import unescape, web_name
from causal_dag.files.dot.parser import Attributes, parse_statements
from causal_dag.graph.graph import Graph

_LAYOUT = ("pos", "bb", "style")
_NUMBER = r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?\s*"
_POINT = re.compile(f"{_NUMBER},{_NUMBER}")


def parse_dagitty(text: str) -> Graph:
    found = parse_statements(text, "dag")
    spell = unescape(found, otherwise=web_name)
    dropped = _unknown(found.settings, SETTINGS)
    for node, written in found.nodes.items():
        found.nodes[node] = attributes = {
            DAGITTY_ROLES.get(key, key): given for key, given in written.items()
        }
        if "pos" in attributes and _POINT.fullmatch(str(attributes["pos"].value)):
            point = list(map(float, str(attributes["pos"].value).split(",")))
            attributes["position"] = attributes["pos"]._replace(value=point)
        dropped |= _unknown(attributes, [*ROLES, *DETAILS])
        for key, given in attributes.items():
            if key in ROLES and key != "observed" and not truth(key, given):
                raise FileError(
                    f"'{key}={given.value}' is not supported, because dagitty reads it as '{key}'.",
                    "Remove the attribute.",
                    line=given.line,
                )
    for arrow in found.arrows:
        if "dir" in arrow.attributes:
            raise FileError("'dir' is not supported in dagitty text.", "Use ->, <- or <->.", line=arrow.line)
        dropped |= _unknown(arrow.attributes, LAG_KEYS)
    graph = build_graph(found, spell)
    if dropped:
        note(f"Dropped what a graph here has no place for: {listing(map(repr, sorted(dropped)))}.")
    return graph


def _unknown(attributes: Attributes, known: Collection[str]) -> set[str]:
    """The attributes that hold a value of no use here. An unknown flag may be a misspelt role: an error."""
    unknown = [key for key in attributes if key not in known and key not in _LAYOUT]
    for key in unknown:
        value, line = attributes[key]
        if value is True:
            repair = "Give it to a node, on a line of its own." if key in ROLES else suggest(key, known)
            raise FileError(f"The attribute '{key}' is not supported here.", repair, line=line)
    return set(unknown)
