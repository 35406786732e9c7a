"""Choose the columns of a table that are variables, where no graph says which."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.words import listing
from causal_dag.errors import DataError, OptionError, located, suggest
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import clean_name
from causal_dag.tables.cells import Column, Text, empty_cells
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.headers import header_key
from causal_dag.tables.labels import read_labels, refuse_label_id, refuse_number_id
from causal_dag.tables.numbers.columns import holds_labels
from causal_dag.tables.numbers.spellings import parse_number
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import OpenTable
from causal_dag.tables.times.several_columns import completing_columns
from causal_dag.tables.times.spellings import parse_date

_MOST_LABELS = 60  # Enough for the weeks of a year, or the states of the US.
_UNNAMED = re.compile(r"Unnamed: \d+|")
_SPELLINGS_TRIED = 20


class Exclusion(StrEnum):
    """Why a column is no variable, as the JSON gives it."""

    NOT_CHOSEN = "not chosen"
    ABSENT = "no such column"
    MANY_COLUMNS = "many columns"
    TIME = "the time"
    UNIT = "the unit"
    FIXED_IN_UNIT = "constant within each unit"
    CONSTANT = "constant"
    ROW_NUMBER = "a row number"
    EMPTY = "empty"
    DATES = "dates"
    IDENTIFIER = "an ID"


Reasons = Mapping[str, Exclusion | Note]


@dataclass(frozen=True)
class Variables:
    dataset: Dataset
    names: tuple[str, ...]  # Sorted.
    left_out: Reasons  # Why, for each other column.


def read_variables(
    data: object, reading: ReadOptions, only: Collection[str], exclude: Collection[str], graph: Graph | None
) -> Variables:
    """With ``graph``, the variables are its measured nodes. Otherwise each goes by its header."""
    if graph is None:
        table = _WholeTable(data, {name: name for name in (*only, *exclude)}, reading)
        nodes = table.own_names()
    else:
        nodes = {node: header for node, header in graph.headers.items() if node not in graph.selected}
        table = _WholeTable(data, nodes, reading)
    names = [*nodes, *(graph.column_groups if graph else ())]
    chosen = {find_name(name, names) for name in only or nodes}.intersection(nodes)
    chosen -= {find_name(name, names) for name in exclude}
    left_out: dict[str, Exclusion | Note] = dict.fromkeys(nodes.keys() - chosen, Exclusion.NOT_CHOSEN)
    if graph is not None:
        left_out |= dict.fromkeys(graph.column_groups, Exclusion.MANY_COLUMNS)
        absent = {node for node in chosen if not table.has(node) and not table.misspelt_as(node)}
        left_out |= dict.fromkeys(absent, Exclusion.ABSENT)
        chosen -= absent
    types = {node: graph.details(node).type if graph else None for node in chosen}
    left_out |= table.unusable([node for node in sorted(chosen) if types[node] != "category"])
    chosen -= left_out.keys()
    require_two(chosen, left_out)
    categories = {node for node in chosen if types[node] == "category"}
    numbers = {node for node in chosen if types[node] == "number"}
    dataset = table.dataset(numbers=numbers, controls=chosen - numbers - categories, categories=categories)
    clock = table.clock(dataset)
    for node in chosen:
        values = dataset.columns[node][0]
        low = values.min()
        high = values.max()
        if nodes[node] in clock:
            left_out[node] = Exclusion.TIME
        elif low == high:
            left_out[node] = Exclusion.CONSTANT
        elif high - low == len(values) - 1 > 8 and np.array_equal(np.sort(values), np.arange(low, high + 1)):
            left_out[node] = Exclusion.ROW_NUMBER
    chosen -= left_out.keys()
    require_two(chosen, left_out)
    return Variables(dataset, tuple(sorted(chosen)), left_out)


def find_name(name: str, names: Collection[str], left_out: Reasons | None = None) -> str:
    """The one of ``names`` that is meant, whatever the letter case and spacing."""
    if name in names:
        return name
    if alike := [other for other in sorted(names) if header_key(other) == header_key(name)]:
        return alike[0]
    for other, why in (left_out or {}).items():
        if header_key(other) == header_key(name):
            raise OptionError(f"'{other}' is left out of the search ({why}).", "Say nothing about it.")
    raise OptionError(f"There is no variable '{name}'.", suggest(name, names))


def left_out_text(left_out: Mapping[str, object]) -> str:
    return f"Left out {listing(f'{name} ({why})' for name, why in sorted(left_out.items()))}."


def require_two(names: Collection[str], left_out: Reasons) -> None:
    if len(names) < 2:
        found = f"only '{min(names)}'" if names else "none"
        raise DataError(
            f"A graph needs two variables or more, and the table gives {found}.",
            left_out_text(left_out) if left_out else "Add columns of numbers or labels.",
        )


class _WholeTable(OpenTable):
    def own_names(self) -> dict[str, str]:
        """Make a node of every column that has a header."""
        with located(self.file):
            self._widen()
        nodes: dict[str, str] = {}
        for header in self._source.headers:
            if not _UNNAMED.fullmatch(header):
                nodes[clean_name(header)] = header
        self._headers = nodes
        return nodes

    def unusable(self, nodes: Collection[str]) -> Reasons:
        """Why each of these that cannot be a variable cannot."""
        positions = {node: self._node(node) for node in nodes}
        axes = {
            self._axis("time", self._time): Exclusion.TIME,
            self._axis("unit", self._unit): Exclusion.UNIT,
        }
        raw = self._source.read(set(positions.values())) if positions else {}
        found = {node: axes.get(at) or self._flaw(at, raw[at]) for node, at in positions.items()}
        return {node: why for node, why in found.items() if why}

    def clock(self, dataset: Dataset) -> set[str]:
        """The headers from which the time axis was read."""
        headers = self._source.headers
        if dataset.time_column is None:
            return set()
        rest = completing_columns(self._source, [headers.index(dataset.time_column)])
        return {dataset.time_column, *(headers[position] for position in rest)}

    def _flaw(self, position: int, column: Column) -> Exclusion | Note | None:
        header = self._source.headers[position]
        filled = ~empty_cells(column)
        if not filled.any():
            return Exclusion.EMPTY if len(column) else None
        if _holds_dates(column):
            return Exclusion.DATES
        try:
            if not holds_labels(column):
                refuse_number_id(header, (column.codes if isinstance(column, Text) else column)[filled] * 1)
                return None
            labels = read_labels(column, self._source, position, [])
            refuse_label_id(header, labels)
        except DataError:
            return Exclusion.IDENTIFIER
        count = len(labels.names)
        return Note("discovery.label_count", count=count) if count > _MOST_LABELS else None


def _holds_dates(column: Column) -> bool:
    if not isinstance(column, Text):
        return column.dtype.kind == "M"
    if any(map(parse_number, column.spellings[:_SPELLINGS_TRIED])) and not holds_labels(column):
        return False
    cells = sorted(filter(None, column.spellings))[:_SPELLINGS_TRIED]
    return 2 * sum(not parse_number(cell) and bool(parse_date(cell)) for cell in cells) > len(cells)
