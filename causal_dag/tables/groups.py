"""Nodes that stand for many columns, which a list or a pattern names."""

import re
from collections.abc import Mapping, Sequence

from causal_dag.errors import DataError, suggest
from causal_dag.tables.formulas import unguard
from causal_dag.tables.headers import Headers, header_key


def is_pattern(text: str) -> bool:
    return "*" in text or "?" in text


def fits_pattern(header: str, text: str) -> bool:
    # The guards keep an underscore at either end, which a header's key would lose.
    wanted = re.escape(header_key(f"<{text}>")[1:-1]).replace(r"\*", ".*").replace(r"\?", ".")
    return re.fullmatch(wanted, header_key(header)) is not None


def member_key(node: str, header: str) -> str:
    """What a dataset calls one of a node's many columns."""
    return f"{node}[{header}]"


def find_members(
    groups: Mapping[str, Sequence[str]], headers: Sequence[str], lookup: Headers, owners: Mapping[int, str]
) -> dict[str, dict[str, str]]:
    """For each node, the header of each of its columns, by the column's key.

    ``owners`` says what already claims the column at a position. A node whose list has no pattern, and
    none of whose columns is there, is left out, like any node that the table lacks.
    """
    claimed = dict(owners)
    members: dict[str, dict[str, str]] = {}
    for node, patterns in sorted(groups.items()):
        if not any(is_pattern(text) or lookup.matches(text) for text in patterns):
            continue
        found: dict[int, str] = {}
        for text in patterns:
            found = _matches(node, text, headers, lookup) | found
        for position in found:
            if position in claimed:
                raise DataError(
                    f"The column '{headers[position]}' is claimed by both {claimed[position]} and '{node}'.",
                    f"Narrow the `columns:` of '{node}'.",
                )
            claimed[position] = f"'{node}'"
        # Sorted, so that nothing depends on the order of the table's columns.
        named = sorted((name, headers[position]) for position, name in found.items())
        members[node] = {member_key(node, name): header for name, header in named}
    return members


def _matches(node: str, text: str, headers: Sequence[str], lookup: Headers) -> dict[int, str]:
    """The name of each column that the text stands for, by position."""
    if (position := lookup.find(text)) is not None:
        return {position: text}
    if not is_pattern(text):
        raise DataError(f"There is no column '{text}' for '{node}'.", suggest(text, lookup.unused()))
    found = {
        position: unguard(header.strip())
        for position, header in enumerate(headers)
        if header.strip() and fits_pattern(header, text)
    }
    if not found:
        raise DataError(
            f"The pattern '{text}' of '{node}' matches no column.",
            f"In a pattern, * stands for any text. {suggest(text, lookup.unused())}".rstrip(),
        )
    return found
