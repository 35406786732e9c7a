"""Arrow arrays as our columns.

Numbers cross by DLPack. Arrow's `to_numpy`, `array` and `scalar` import pandas, which takes longer than most
reads, so the paths that a file takes avoid them.
"""

from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from causal_dag.tables.cells import Array, Column, on_one_clock, text_from_cells, text_from_distinct

_NOT_A_TIME = np.datetime64("NaT", "us").astype(np.int64)


def is_numeric(kind: Any) -> bool:
    return any(
        test(kind)
        for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal)
    )


def from_arrow(column: Any, categorical: bool = False) -> Column:
    """``column`` is a chunked array."""
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        return from_arrow(pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type))
    if pa.types.is_integer(kind) and not column.null_count:
        return _values(column, pa.int64())
    if pa.types.is_decimal(kind):
        column = column.cast(pa.string())  # The direct cast does not give the nearest float.
    if is_numeric(kind):
        return _values(column, pa.float64(), np.nan)
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return _dates(column)
    if pa.types.is_nested(kind) or pa.types.is_null(kind) or not len(column):
        return text_from_cells(None if cell is None else str(cell) for cell in column.to_pylist())
    if not pa.types.is_dictionary(kind):
        column = column.dictionary_encode()
    elif kind.value_type == pa.string_view():
        column = column.cast(pa.dictionary(pa.int32(), pa.large_string()))
    column = column.unify_dictionaries()
    cells = [*column.chunk(0).dictionary.to_pylist(), None]
    indices = pa.chunked_array([chunk.indices for chunk in column.chunks])
    codes = _values(indices, pa.int32(), len(cells) - 1)
    if categorical:  # A stored dictionary may list what no row uses.
        used = np.bincount(codes, minlength=len(cells)) > 0
        return text_from_distinct(list(compress(cells, used)), (used.cumsum() - 1)[codes], categorical)
    return text_from_distinct(cells if column.null_count else cells[:-1], codes)


def _dates(column: Any) -> Array:
    zone = getattr(column.type, "tz", None)
    microseconds = column.cast(pa.timestamp("us", zone), safe=False)
    universal = _values(microseconds, pa.int64(), _NOT_A_TIME).view("datetime64[us]")
    if zone in (None, "UTC"):
        return universal
    from pyarrow.compute import local_timestamp

    return on_one_clock(_dates(local_timestamp(column)), universal)


def to_numpy(array: Any, empty: object = 0) -> Array:
    """An array of integers or floats, with ``empty`` for its nulls. It may be Arrow's own memory."""
    if not array.null_count:
        return np.from_dlpack(array)
    present = np.from_dlpack(array.drop_null())
    values = np.full(len(array), empty, present.dtype)
    values[np.from_dlpack(array.is_valid().cast(pa.uint8())).view(bool)] = present
    return values


def _values(column: Any, kind: Any, empty: object = 0) -> Array:
    """A chunked array as one new array of this kind of number."""
    chunks = column.chunks or [column.combine_chunks()]
    if column.type != kind:
        chunks = (chunk.cast(kind, safe=False) for chunk in chunks)
    return np.concatenate([to_numpy(chunk, empty) for chunk in chunks])
