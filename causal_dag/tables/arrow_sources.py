"""Parquet files and polars frames, which both hand over Arrow arrays."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from causal_dag.errors import FileError
from causal_dag.limits import require_memory
from causal_dag.tables.arrow_columns import from_arrow, is_numeric
from causal_dag.tables.cells import PREVIEW_ROWS, Column, Source


def _column(array: Any) -> Column:
    chunked = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
    return from_arrow(chunked, categorical=pa.types.is_dictionary(chunked.type))


class PolarsFrame(Source):
    def __init__(self, frame: Any) -> None:
        super().__init__()
        self._frame = frame
        self.headers = frame.columns

    def read(self, positions: Collection[int], verbatim: Collection[int] = ()) -> dict[int, Column]:
        return {position: _column(self._frame.to_series(position).to_arrow()) for position in positions}

    def preview(self, position: int) -> Column | None:
        series = self._frame.to_series(position)
        return None if series.dtype.is_numeric() else _column(series.head(PREVIEW_ROWS).to_arrow())

    def place(self, row: int) -> str:
        return f"the row with index {row}"


class ParquetFile(Source):
    def __init__(self, data: str | bytes) -> None:
        """``data`` is the file's path or its content."""
        super().__init__()
        self._data = data
        with self._open() as file:
            self._schema, self._rows = file.schema_arrow, file.metadata.num_rows
        self.headers = self._schema.names

    @contextmanager
    def _open(self) -> Iterator[Any]:
        from pyarrow import parquet

        try:
            data = self._data
            with pa.OSFile(data) if isinstance(data, str) else pa.BufferReader(data) as stream:
                yield parquet.ParquetFile(stream)
        except (pa.ArrowException, OSError) as error:
            raise FileError(f"Cannot read this Parquet file: {error}") from error

    def read(self, positions: Collection[int], verbatim: Collection[int] = ()) -> dict[int, Column]:
        if not positions:
            return {}
        require_memory(24 * self._rows * len(positions), "Reading this file", "Use fewer rows or controls.")
        with self._open() as file:
            return {
                position: _column(file.read([self.headers[position]]).column(0)) for position in positions
            }

    def preview(self, position: int) -> Column | None:
        if is_numeric(self._schema.types[position]):
            return None
        with self._open() as file:
            top = next(file.iter_batches(PREVIEW_ROWS, columns=[self.headers[position]]), None)
            return None if top is None else _column(top.column(0))
