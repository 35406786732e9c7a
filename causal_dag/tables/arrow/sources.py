"""Parquet files and polars frames, which both hand over Arrow arrays."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from causal_dag.core.limits import require_memory
from causal_dag.errors import FileError
from causal_dag.tables.arrow.conversion import from_arrow, is_numeric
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

    def time_zone(self, position: int) -> Any:
        return getattr(self._frame.dtypes[position], "time_zone", None)

    def place(self, row: int) -> str:
        return f"the row with index {row}"


class ParquetFile(Source):
    def __init__(self, data: str | bytes) -> None:
        """``data`` is the file's path or its content."""
        super().__init__()
        self._data = data
        with self._open() as file:
            self._schema = file.schema_arrow
            self._rows = file.metadata.num_rows
        self.headers = self._schema.names

    @contextmanager
    def _open(self, **options: Any) -> Iterator[Any]:
        from pyarrow import parquet

        try:
            data = self._data
            with pa.OSFile(data) if isinstance(data, str) else pa.BufferReader(data) as stream:
                yield parquet.ParquetFile(stream, **options)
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

    def time_zone(self, position: int) -> Any:
        return getattr(self._schema.types[position], "tz", None)

    def batches(self, positions: Sequence[int], rows: int) -> Iterator[list[Any]]:
        """These columns as Arrow arrays of up to ``rows`` rows, in memory that does not grow."""
        names = [self.headers[position] for position in positions]
        with self._open() as file:
            coded = _columns_of_few_labels(file.metadata).intersection(names)
        with self._open(read_dictionary=sorted(coded), pre_buffer=False, buffer_size=1 << 16) as file:
            # Asked for all row groups at once, Arrow keeps what it has read.
            for group in range(file.num_row_groups):
                for batch in file.iter_batches(rows, [group], names, use_threads=False):
                    yield [batch[name] for name in names]


def _columns_of_few_labels(metadata: Any) -> set[str]:
    """Those stored as short codes throughout. Any other is slower to read as a dictionary than as text."""
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    return {
        metadata.schema.column(column).path
        for column in range(metadata.num_columns)
        if all(_is_coded(group.column(column)) for group in groups)
    }


def _is_coded(chunk: Any) -> bool:
    return bool(
        chunk.has_dictionary_page
        and chunk.total_uncompressed_size < 3 * chunk.num_values + 1000
        and not any(encoding.startswith("DELTA") for encoding in chunk.encodings)
    )
