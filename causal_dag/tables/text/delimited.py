"""Text files: decode them, and find the separator and the header by looking for the graph's columns."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from inspect import GEN_CLOSED, getgeneratorstate
from itertools import islice

from causal_dag.core.limits import require_memory
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, FileError
from causal_dag.tables.grid import HEADER_SEARCH_ROWS, Grid
from causal_dag.tables.headers import best_header_row

# `splitlines` also breaks at characters that cells may hold.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SEPARATORS = ",;\t|"
_MEMORY_PER_BYTE = 16  # Every cell becomes a Python string.


class OpenQuoteError(FileError):
    """The text ends inside a quoted cell."""


def records(text: str, separator: str, *, strict: bool = False) -> Iterator[tuple[list[str], int]]:
    """Each row, with the line that it starts on."""
    lines = (match[0] for match in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            yield row, line
            line = reader.line_num + 1
    except csv.Error as error:
        wanted_more_lines = getgeneratorstate(lines) == GEN_CLOSED
        kind = OpenQuoteError if wanted_more_lines else FileError
        raise kind(
            f"The row that starts here cannot be split into cells ({error}).",
            "Look for a quotation mark that is never closed, or is not doubled inside a quoted cell.",
            line=line,
        ) from error


def find_header(text: str, wanted: Collection[str]) -> tuple[str, int]:
    """The separator, and the header's position among the rows."""
    found = {}
    for separator in _SEPARATORS:
        top = []
        with suppress(FileError):  # The wrong separator can make quotes look unbalanced.
            for row, _ in islice(records(text, separator), HEADER_SEARCH_ROWS):
                top.append([cell.strip() for cell in row])
        found[separator] = best_header_row(top, wanted)
    separator = max(found, key=lambda choice: found[choice][0])
    return separator, found[separator][1]


def require_grid_memory(size: float) -> None:
    require_memory(size * _MEMORY_PER_BYTE, "Reading this file", "Save it as Parquet, or with fewer columns.")


def require_text(text: str) -> None:
    if not text.strip():
        raise DataError("The file is empty.")
    if "\0" in text:
        raise FileError(
            "This file is not a table in a known format: it holds zero bytes.",
            f"Save it as CSV, xlsx or Parquet, or name its encoding with {flag('encoding')}, "
            "such as utf_16_le.",
        )


def read_grid(text: str, wanted: Collection[str]) -> Grid:
    require_text(text)
    separator, header_row = find_header(text, wanted)
    rows = []
    lines = {}
    for index, (row, line) in enumerate(records(text, separator, strict=True)):
        rows.append(row)
        if line != index + 1:
            lines[index] = line
    return Grid(rows, header_row, separator=separator, lines=lines)
