"""pandas frames. Named index levels, and an index of dates, count as columns."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from causal_dag.tables.cells import (
    PREVIEW_ROWS,
    Array,
    Column,
    Source,
    on_one_clock,
    spell,
    text_from_distinct,
)
from causal_dag.tables.headers import header_key

_DATE_INDEXES = (pd.DatetimeIndex, pd.PeriodIndex)


class PandasFrame(Source):
    def __init__(self, frame: pd.DataFrame, time_header: str | None) -> None:
        """An index of dates with no name goes by ``time_header``, if no column does."""
        super().__init__()
        self._frame = frame
        self._keys: list[Any] = frame.columns.tolist()
        self._keys_are_unique = frame.columns.is_unique and frame.columns.nlevels == 1
        headers = [_header(key) for key in self._keys]
        self._levels = []
        for level, name in enumerate(frame.index.names):
            if name is None and isinstance(frame.index.get_level_values(level), _DATE_INDEXES):
                taken = {header_key(header) for header in headers}
                name = time_header if time_header and header_key(time_header) not in taken else "index"
            if name is not None and _header(name) not in headers:
                self._levels.append(level)
                headers.append(_header(name))
        self.headers = headers

    def _values(self, position: int) -> Any:
        if position >= len(self._keys):
            return self._frame.index.get_level_values(self._levels[position - len(self._keys)])
        return self._frame[self._keys[position]] if self._keys_are_unique else self._frame.iloc[:, position]

    @cached_property
    def _kinds(self) -> list[str]:
        return [dtype.kind for dtype in self._frame.dtypes.tolist()] + ["O"] * len(self._levels)

    def read(self, positions: Collection[int], verbatim: Collection[int] = ()) -> dict[int, Column]:
        return {position: _column(self._values(position).array) for position in positions}

    def preview(self, position: int) -> Column | None:
        if self._kinds[position] in "biuf":
            return None
        return _column(self._values(position).array[:PREVIEW_ROWS])

    def time_zone(self, position: int) -> Any:
        kind = self._values(position).dtype
        return getattr(getattr(kind, "pyarrow_dtype", kind), "tz", None)

    def place(self, row: int) -> str:
        label = self._frame.index[row]
        return f"the row with index {_header(label)}"


def _header(key: object) -> str:
    if isinstance(key, tuple):
        return " ".join(filter(None, map(spell, key)))
    return key if isinstance(key, str) else spell(key)


def _column(values: Any) -> Column:
    dtype = values.dtype
    if dtype.kind in "biuf":
        if isinstance(values, pd.arrays.NumpyExtensionArray) or not values.isna().any():
            return np.asarray(values)
        floats: Array = values.to_numpy(np.float64, na_value=np.nan)
        return floats
    if isinstance(dtype, pd.PeriodDtype):
        return _dates(values.to_timestamp())
    if dtype.kind == "M":
        return _dates(values if isinstance(dtype, np.dtype) else pd.DatetimeIndex(values))
    try:
        codes, distinct = values.factorize()
    except (TypeError, NotImplementedError):  # Cells such as lists cannot be hashed.
        codes, distinct = pd.factorize(np.array([str(cell) for cell in values], object))
    cells = list(distinct)
    if (empty := codes < 0).any():
        codes = np.where(empty, len(cells), codes)
        cells.append(None)
    return text_from_distinct(cells, codes, dtype.name.startswith(("category", "dictionary")))


def _dates(values: Any) -> Array:
    if values.tz is None:
        return np.asarray(values).astype("datetime64[us]", copy=False)
    return on_one_clock(_dates(values.tz_localize(None)), _dates(values.tz_convert(None)))
