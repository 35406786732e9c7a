"""Rows of a log, whose cells can be hashed where they lie: in a block of text, or in Arrow's arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from causal_dag.tables.arrow.conversion import to_numpy
from causal_dag.tables.cells import Array

Hasher = Callable[[Array, Array, Array, Array, Array, Array], None]
"""Takes UTF-8 bytes, the cells' starts and stops, the columns to hash, their seeds, and keys to fill."""


@dataclass(frozen=True)
class PlainCells:
    """Places in a block of text that has one row on each line."""

    data: Array
    starts: Array  # Shape (rows, columns), like `stops`.
    stops: Array
    numbers: Array  # By which `Source.place` knows each row.

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice) -> "PlainCells":
        return replace(self, starts=self.starts[rows], stops=self.stops[rows], numbers=self.numbers[rows])

    def bounds(self, position: int) -> tuple[Array, Array, Array]:
        return self.data, self.starts[:, position], self.stops[:, position]

    def hash(self, hasher: Hasher, positions: Sequence[int], seeds: Array, keys: Array) -> None:
        hasher(self.data, self.starts, self.stops, np.array(positions), seeds, keys)

    def to_arrow(self, position: int, typed: bool = False) -> Any:
        """One column: every other item of an array of its cells and the stretches between them."""
        edges = np.stack(self.bounds(position)[1:], axis=1)
        both = _text_array(self.data, edges.ravel())
        return both.take(_integer_array(np.arange(0, 2 * len(self), 2)))


@dataclass(frozen=True)
class ArrowCells:
    """Arrays of any type, by their position in the log. They count as the text that a CSV file would hold."""

    columns: Mapping[int, Any]
    numbers: Array

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice) -> "ArrowCells":
        return ArrowCells(
            {position: each[rows] for position, each in self.columns.items()}, self.numbers[rows]
        )

    def bounds(self, position: int) -> tuple[Array, Array, Array]:
        labels, codes = _coded(self.columns[position])
        data, starts, stops = _bounds(labels)
        return data, starts[codes], stops[codes]

    def hash(self, hasher: Hasher, positions: Sequence[int], seeds: Array, keys: Array) -> None:
        by_field = np.empty((len(positions), len(self)), keys.dtype)
        for field, position in enumerate(positions):
            labels, codes = _coded(self.columns[position])
            data, starts, stops = _bounds(labels)
            own = np.empty((len(labels), 1), keys.dtype)
            hasher(data, starts[:, None], stops[:, None], np.array([0]), seeds[field:], own)
            by_field[field] = own.ravel()[codes]
        keys[: len(self), : len(positions)] = by_field.T

    def to_arrow(self, position: int, typed: bool = False) -> Any:
        column = self.columns[position]
        is_exact = pa.types.is_timestamp(column.type) or pa.types.is_integer(column.type)
        return column if typed and (is_exact or column.type == pa.float64()) else _spelt(column)


Cells = PlainCells | ArrowCells


def lone_bytes(cells: Cells, position: int) -> Array:
    """A column's cells of one byte, and 0 for any other."""
    data, starts, stops = cells.bounds(position)
    return np.where(stops - starts == 1, data.take(starts, mode="clip"), 0)


def has_blank_row(cells: Cells, positions: Sequence[int]) -> bool:
    blank = np.ones(len(cells), bool)
    for position in positions:
        _, starts, stops = cells.bounds(position)
        blank &= starts == stops
        if not blank.any():
            return False
    return True


def _coded(column: Any) -> tuple[Any, Any]:
    """Text, and each row's index into it. A label that comes often is then spelt and hashed only once."""
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type) or column.type == pa.float64():
        column = column.dictionary_encode(null_encoding="encode")
    if not pa.types.is_dictionary(column.type) or len(column.dictionary) > len(column):
        return _spelt(column), slice(None)
    labels = _spelt(column.dictionary)
    indices = column.indices
    if not indices.null_count:
        return labels, to_numpy(indices).astype(np.intp)
    codes = to_numpy(indices.cast(pa.int64()), empty=len(labels))
    return pa.concat_arrays([labels, _empty_text()]), codes


def _bounds(text: Any) -> tuple[Array, Array, Array]:
    """The cells of an array with no nulls, end to end, and where each starts and stops."""
    import pyarrow.compute as pc

    edges = np.zeros(len(text) + 1, np.int32)
    np.cumsum(to_numpy(pc.binary_length(text)), out=edges[1:])
    one_list = pa.LargeListArray.from_arrays(_integer_array(np.array([0, len(text)])), text)
    joined = pc.binary_join(one_list, _empty_text())[0].as_buffer()
    content = np.frombuffer(joined or b" ", np.uint8)
    content.flags.writeable = False  # As a block of text is, so that one compiled hasher serves both.
    return content, edges[:-1], edges[1:]


def _text_array(data: Array | bytes, edges: Array) -> Any:
    """The stretches of UTF-8 between 32-bit edges."""
    return pa.StringArray.from_buffers(len(edges) - 1, pa.py_buffer(edges), pa.py_buffer(data))


@cache
def _empty_text() -> Any:
    return _text_array(b"", np.zeros(2, np.int32))


def _integer_array(values: Array) -> Any:
    """`pa.array` would import pandas."""
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(np.asarray(values, np.int64))])


def _spelt(column: Any) -> Any:
    """An array of text with no nulls."""
    if pa.types.is_dictionary(column.type):
        if column.type.value_type == pa.string_view():  # Arrow cannot pick from these.
            column = column.cast(pa.dictionary(pa.int32(), pa.large_string()))
        column = column.dictionary_decode()
    try:
        text = column if column.type == pa.string() else column.cast(pa.string())
    except pa.ArrowException:  # Lists, or bytes that are no text.
        text = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
    if pa.types.is_floating(column.type):  # Arrow writes a long ID with an exponent.
        import pyarrow.compute as pc

        values = column.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        text = pc.if_else(whole, values.cast(pa.int64(), safe=False).cast(pa.string()), text)
        text = pc.if_else(pc.is_nan(values), "", text)
    return text.fill_null("") if text.null_count else text
