"""pandas frames. Named index levels, and an index of dates, count as columns."""

from collections.abc import Generator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from causal_dag.tables.cells import PREVIEW_ROWS, Column, spell
from causal_dag.tables.headers import index_header
from causal_dag.tables.sources.arrow import from_cells
from causal_dag.tables.sources.batches import Arrays, BatchSource, Kinds

_NUMPY_ARRAYS = (pd.arrays.NumpyExtensionArray, pd.arrays.SparseArray)
_DATE_INDEXES = (pd.DatetimeIndex, pd.PeriodIndex)


class PandasFrame(BatchSource):
    def __init__(self, frame: pd.DataFrame, time_header: str | None) -> None:
        """An index of dates with no name goes by ``time_header``, if no column does."""
        super().__init__()
        self._frame = frame
        self._keys: list[Any] = frame.columns.tolist()
        self._keys_are_unique = frame.columns.is_unique and frame.columns.nlevels == 1
        headers = [_header(key) for key in self._keys]
        self._previews: dict[int, Column] = {}
        self._levels = []
        for level, name in enumerate(frame.index.names):
            if name is None and isinstance(frame.index.get_level_values(level), _DATE_INDEXES):
                name = index_header(time_header, headers)
            if name is not None and _header(name) not in headers:
                self._levels.append(level)
                headers.append(_header(name))
        self.headers = headers

    def _values(self, position: int) -> Any:
        if position >= len(self._keys):
            return self._frame.index.get_level_values(self._levels[position - len(self._keys)])
        return self._frame[self._keys[position]] if self._keys_are_unique else self._frame.iloc[:, position]

    @cached_property
    def _dtypes(self) -> list[Any]:
        levels = (self._frame.index.get_level_values(level).dtype for level in self._levels)
        return [*self._frame.dtypes.tolist(), *levels]

    def batches(self, kinds: Kinds) -> Generator[Arrays, None, None]:
        yield {position: _cells(self._values(position).array) for position in kinds}

    def preview(self, position: int) -> Column | None:
        if self._dtypes[position].kind in "biuf":
            return None
        if position not in self._previews:
            self._previews[position] = self.column(
                position, _cells(self._values(position).array[:PREVIEW_ROWS])
            )
        return self._previews[position]

    def is_categorical(self, position: int) -> bool:
        return bool(self._dtypes[position].name.startswith(("category", "dictionary")))

    def time_zone(self, position: int) -> str | None:
        dtype = self._dtypes[position]
        if dtype.kind != "M" or isinstance(dtype, np.dtype):
            return None
        return getattr(_cells(self._values(position).array[:0]).type, "tz", None)

    def place(self, row: int) -> str:
        label = self._frame.index[row]
        return f"the row with index {_header(label)}"


def _header(key: object) -> str:
    if isinstance(key, tuple):
        return " ".join(filter(None, map(spell, key)))
    return key if isinstance(key, str) else spell(key)


def _cells(values: Any) -> Any:
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.to_timestamp()
    if values.dtype.kind in "biufM":
        is_plain = isinstance(values.dtype, np.dtype) or isinstance(values, _NUMPY_ARRAYS)
        cells = pa.array(np.asarray(values) if is_plain else pd.Series(values))
        return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    # A column of objects may mix types, which Arrow would refuse or coerce.
    try:
        codes, distinct = values.factorize()
    except (TypeError, NotImplementedError):  # Cells such as lists cannot be hashed.
        codes, distinct = pd.factorize(np.array([str(cell) for cell in values], object))
    is_text = isinstance(distinct.dtype, pd.StringDtype)
    labels = pa.array(distinct.to_numpy(), pa.string()) if is_text else from_cells(list(distinct))
    return pa.chunked_array([pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), labels)])
