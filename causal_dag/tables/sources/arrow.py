"""Arrow arrays as our columns, and back.

Values cross by DLPack and by buffers. Arrow's `to_numpy`, `array` and `scalar` import pandas, which takes
longer than most reads, so the paths that a file takes avoid them.
"""

from collections.abc import Sequence
from decimal import Decimal
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from causal_dag.tables.cells import Array, Column, spell, text_from_cells, text_from_distinct

_NOT_A_TIME = np.datetime64("NaT", "us").astype(np.int64)


def is_numeric(kind: Any) -> bool:
    return any(
        test(kind)
        for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal)
    )


def from_arrow(column: Any, categorical: bool = False) -> Column:
    """``column`` is a chunked array. Times with a zone come out in UTC."""
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        return from_arrow(pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type))
    if pa.types.is_boolean(kind) and not column.null_count:
        return _values(column, pa.uint8()).view(bool)
    if pa.types.is_integer(kind) and not column.null_count:
        return _values(column, pa.int64())
    if pa.types.is_decimal(kind):
        column = column.cast(pa.string())  # The direct cast does not give the nearest float.
    if is_numeric(kind):
        return _values(column, pa.float64(), np.nan)
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        usual = pa.timestamp("us", getattr(kind, "tz", None))
        microseconds = column if kind == usual else column.cast(usual, safe=False)
        return _values(microseconds, pa.int64(), _NOT_A_TIME).view("datetime64[us]")
    if pa.types.is_nested(kind) or pa.types.is_null(kind) or not len(column):
        cells = column.to_pylist()
        return text_from_cells(cells if pa.types.is_union(kind) else map(spell, cells))
    if not pa.types.is_dictionary(kind):
        column = column.dictionary_encode()
    elif column.num_chunks > 1:
        column = with_plain_labels(column).unify_dictionaries()
    cells = [*column.chunk(0).dictionary.to_pylist(), None]
    indices = pa.chunked_array([chunk.indices for chunk in column.chunks])
    codes = _values(indices, pa.int32(), len(cells) - 1)
    if pa.types.is_dictionary(kind):  # A stored dictionary may list what no row uses.
        used = np.bincount(codes, minlength=len(cells)) > 0
        return text_from_distinct(list(compress(cells, used)), (used.cumsum() - 1)[codes], categorical)
    return text_from_distinct(cells if column.null_count else cells[:-1], codes)


def with_plain_labels(coded: Any) -> Any:
    """Arrow can neither join nor pick from a dictionary of string views, which polars hands over."""
    is_view = coded.type.value_type == pa.string_view()
    return coded.cast(pa.dictionary(pa.int32(), pa.large_string())) if is_view else coded


def to_numpy(array: Any, empty: object = 0) -> Array:
    """An array of integers or floats, with ``empty`` for its nulls. It may be Arrow's own memory."""
    if not array.null_count:
        return np.from_dlpack(array)
    present = np.from_dlpack(array.drop_null())
    values = np.full(len(array), empty, present.dtype)
    values[np.from_dlpack(array.is_valid().cast(pa.uint8())).view(bool)] = present
    return values


def _values(column: Any, kind: Any, empty: object = 0) -> Array:
    """A chunked array as one array of this kind of number."""
    chunks = column.chunks or [column.combine_chunks()]
    if column.type != kind:
        chunks = [chunk.cast(kind, safe=False) for chunk in chunks]
    pieces = [to_numpy(chunk, empty) for chunk in chunks]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def from_numpy(values: Array, kind: Any) -> Any:
    """``values`` have the width of ``kind``."""
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(np.ascontiguousarray(values))])


def from_strings(cells: Sequence[str]) -> Any:
    encoded = [cell.encode(errors="replace") for cell in cells]
    edges = np.zeros(len(cells) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(cells)), out=edges[1:])
    return pa.StringArray.from_buffers(len(cells), pa.py_buffer(edges), pa.py_buffer(b"".join(encoded)))


def from_cells(cells: Sequence[object]) -> Any:
    """Cells of any types as text, but for stored fractions, to which no decimal mark applies."""
    text = from_strings([spell(cell) for cell in cells])
    fractions = np.array(
        [cell if isinstance(cell, float | np.floating | Decimal) else 0 for cell in cells], float
    )
    is_fraction = np.isfinite(fractions) & (fractions != np.floor(fractions))
    if not is_fraction.any():
        return text
    return pa.UnionArray.from_sparse(
        from_numpy(is_fraction, pa.int8()), [text, from_numpy(fractions, pa.float64())]
    )


def as_strings(array: Any) -> Any:
    """An array of any type as the text that a CSV file would hold, with no nulls."""
    if array.type == pa.string() and not array.null_count:
        return array
    import pyarrow.compute as pc

    nothing = from_strings([""])[0]
    if pa.types.is_dictionary(array.type):
        array = with_plain_labels(array).dictionary_decode()
    try:
        text = array.cast(pa.string())
    except pa.ArrowException:  # Mixed cells, lists, or bytes that are no text.
        return from_strings([spell(cell) for cell in array.to_pylist()])
    if pa.types.is_floating(array.type):  # Arrow writes a long ID with an exponent.
        values = to_numpy(array.cast(pa.float64()), np.nan)
        is_whole = (np.floor(values) == values) & (np.abs(values) < 2.0**63)
        whole = from_numpy(np.where(is_whole, values, 0).astype(np.int64), pa.int64()).cast(pa.string())
        text = pc.if_else(from_numpy(is_whole, pa.uint8()).cast(pa.bool_()), whole, text)
        text = pc.if_else(pc.is_nan(array), nothing, text)
    return pc.coalesce(text, nothing)


def utf8_cells(array: Any) -> tuple[Array, Array, Array | None]:
    """Cells end to end and their edges. If labels repeat, each is spelt once, and each row has its code."""
    if pa.types.is_integer(array.type) or pa.types.is_boolean(array.type) or array.type == pa.float64():
        array = array.dictionary_encode()
    codes = None
    if pa.types.is_dictionary(array.type) and len(array.dictionary) <= len(array):
        codes = to_numpy(array.indices.cast(pa.int64()), empty=len(array.dictionary))
        array = pa.concat_arrays([as_strings(array.dictionary), from_strings([""])])
    text = as_strings(array)
    _, offsets, content = text.buffers()
    edges = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    data = np.frombuffer(content or b" ", np.uint8)
    for each in (edges, data):
        each.flags.writeable = False  # So that one compiled hasher serves every source.
    return data, edges, codes
