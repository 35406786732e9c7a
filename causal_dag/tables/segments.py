"""Cells that each hold a set of labels, such as the audience segments "sports|travel"."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from causal_dag.tables.labels import EMPTY_LABEL, usual_spellings

_BETWEEN = re.compile(r"[|;,]")
_WRAPPING = " \t'\"[]{}"  # As in a Python list or a JSON array that was saved as text.


@lru_cache(maxsize=16)
def segment_table(cells: tuple[str, ...]) -> tuple[tuple[str, ...], NDArray[np.bool_]]:
    """The sorted segments, and which of them each cell holds, of shape (segments, cells)."""
    members = [_members(cell) for cell in cells]
    usual = usual_spellings(name for each in members for name in each)
    names = tuple(dict.fromkeys(usual.values()))
    rank = {name: position for position, name in enumerate(names)}
    table = np.zeros((len(names), len(cells)), bool)
    owners = np.repeat(np.arange(len(cells)), [len(each) for each in members])
    table[[rank[usual[name]] for each in members for name in each], owners] = True
    return names, table


def _members(cell: str) -> list[str]:
    parts = [] if cell == EMPTY_LABEL else _BETWEEN.split(cell)
    return [name for part in parts if (name := part.strip(_WRAPPING))]


def listed_segments(cells: tuple[str, ...]) -> str | None:
    """A cell that seems to list segments, as each of its parts is also a cell by itself."""
    alone = set(cells)
    lists = (cell for cell in cells if _BETWEEN.search(cell))
    return next((c for c in lists if alone.issuperset(map(str.strip, _BETWEEN.split(c)))), None)
