"""Arrow arrays as our columns. Arrow's own `to_numpy` imports pandas, which takes longer than a read."""

from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from causal_dag.tables.cells import Array, Column, on_one_clock, text_from_cells, text_from_distinct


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
        return _values(column, np.int64, pa.int64(), 0)
    if pa.types.is_decimal(kind):
        column = column.cast(pa.string())  # The direct cast does not give the nearest float.
    if is_numeric(kind):
        return _values(column, np.float64, pa.float64(), np.nan)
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
    codes = _values(indices, np.int32, pa.int32(), len(cells) - 1)
    if categorical:  # A stored dictionary may list what no row uses.
        used = np.bincount(codes, minlength=len(cells)) > 0
        return text_from_distinct(list(compress(cells, used)), (used.cumsum() - 1)[codes], categorical)
    return text_from_distinct(cells if column.null_count else cells[:-1], codes)


def _dates(column: Any) -> Array:
    zone = getattr(column.type, "tz", None)
    micros = pa.timestamp("us", zone)
    universal = _values(column, "datetime64[us]", micros, np.datetime64("NaT", "s"))
    if zone in (None, "UTC"):
        return universal
    from pyarrow.compute import local_timestamp

    return on_one_clock(_dates(local_timestamp(column)), universal)


def _values(column: Any, dtype: Any, kind: Any, empty: object) -> Array:
    values = np.empty(len(column), dtype)
    start = 0
    for chunk in column.chunks:
        if not len(chunk):
            continue
        if chunk.type != kind:
            chunk = chunk.cast(kind, safe=False)
        validity, data = chunk.buffers()
        part = values[start : start + len(chunk)]
        part[:] = np.frombuffer(data, dtype, len(chunk), chunk.offset * values.itemsize)
        if chunk.null_count:
            present = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
            part[present[chunk.offset : chunk.offset + len(chunk)] == 0] = empty
        start += len(chunk)
    return values
