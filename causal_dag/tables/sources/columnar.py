"""Tables that are stored as Arrow's types: Parquet, folders of it, Feather, and polars and Arrow frames."""

import json
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from causal_dag.errors import FileError
from causal_dag.tables.cells import PREVIEW_ROWS, Column
from causal_dag.tables.headers import index_header
from causal_dag.tables.sources.arrow import from_arrow, is_numeric
from causal_dag.tables.sources.batches import Arrays, BatchSource, Kinds

_BATCH_ROWS = 1 << 15
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


class Columnar(BatchSource):
    format = "table"

    def __init__(self, schema: Any, time_header: str | None) -> None:
        """An index of dates that pandas saved with no name goes by ``time_header``, if no column does."""
        super().__init__()
        self._schema = schema
        self._previews: dict[int, Column | None] = {}
        self.headers = [
            index_header(time_header, schema.names)
            if _UNNAMED_INDEX.fullmatch(field.name)
            and (pa.types.is_temporal(field.type) or _frequency(field))
            else field.name
            for field in schema
        ]

    def _record_batches(self, names: list[str], rows: int) -> Iterator[Any]:
        raise NotImplementedError

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except (pa.ArrowException, OSError) as error:
            raise FileError(f"Cannot read this {self.format}: {error}") from error

    def batches(self, kinds: Kinds, rows: int = _BATCH_ROWS) -> Generator[Arrays, None, None]:
        fields = {position: self._schema.field(position) for position in kinds}
        with self._errors():
            for batch in self._record_batches([field.name for field in fields.values()], rows):
                yield {position: _cells(batch[field.name], field) for position, field in fields.items()}

    def preview(self, position: int) -> Column | None:
        field = self._schema.field(position)
        if is_numeric(field.type) and not _frequency(field):
            return None
        if position not in self._previews:
            with closing(self.batches({position: None}, PREVIEW_ROWS)) as batches:
                top = next(batches, None)
            self._previews[position] = self.column(position, top[position][:PREVIEW_ROWS]) if top else None
        return self._previews[position]

    def is_categorical(self, position: int) -> bool:
        return bool(pa.types.is_dictionary(self._schema.types[position]))

    def time_zone(self, position: int) -> str | None:
        return getattr(self._schema.types[position], "tz", None)


def _frequency(field: Any) -> str | None:
    """That of pandas' periods. Arrow knows their type only once pandas has used it in this process."""
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return str(field.type.freq)
    about = field.metadata or {}
    is_period = about.get(b"ARROW:extension:name") == b"pandas.period"
    return str(json.loads(about[b"ARROW:extension:metadata"])["freq"]) if is_period else None


def _cells(array: Any, field: Any) -> Any:
    cells = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
    if (frequency := _frequency(field)) is None:
        return cells
    import pandas as pd

    ordinals = pd.Series(from_arrow(cells)).fillna(pd.NaT.value).astype("int64").to_numpy()
    return pa.chunked_array([pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).to_timestamp())])


class ArrowFrame(Columnar):
    def __init__(self, table: Any) -> None:
        super().__init__(table.schema, None)
        self._table = table

    def _record_batches(self, names: list[str], rows: int) -> Iterator[Any]:
        yield self._table

    def place(self, row: int) -> str:
        return f"the row with index {row}"


class PolarsFrame(ArrowFrame):
    def __init__(self, frame: Any) -> None:
        super().__init__(frame.head(0).to_arrow())
        self._frame = frame

    def _record_batches(self, names: list[str], rows: int) -> Iterator[Any]:
        frame = self._frame.head(rows) if rows == PREVIEW_ROWS else self._frame
        yield {name: frame.get_column(name).to_arrow() for name in names}


def _opened(data: Path | bytes) -> Any:
    return pa.OSFile(str(data)) if isinstance(data, Path) else pa.BufferReader(data)


class FeatherFile(Columnar):
    format = "Feather file"

    def __init__(self, data: Path | bytes, time_header: str | None) -> None:
        self._data = data
        with self._errors(), _opened(data) as stream:
            super().__init__(pa.ipc.open_file(stream).schema, time_header)

    def _record_batches(self, names: list[str], rows: int) -> Iterator[Any]:
        only = pa.ipc.IpcReadOptions(included_fields=[self._schema.names.index(name) for name in names])
        with _opened(self._data) as stream:
            file = pa.ipc.open_file(stream, options=only)
            yield from map(file.get_batch, range(file.num_record_batches))


class ParquetFile(Columnar):
    format = "Parquet file"

    def __init__(self, data: Path | bytes, time_header: str | None) -> None:
        from pyarrow import parquet

        self._data = data
        with self._errors(), _opened(data) as stream:
            file = parquet.ParquetFile(stream)
            super().__init__(file.schema_arrow, time_header)
            self._metadata = file.metadata
        self.expected_rows = self._metadata.num_rows

    def _record_batches(self, names: list[str], rows: int) -> Iterator[Any]:
        from pyarrow import parquet

        coded = _columns_of_few_labels(self._metadata, names)
        with _opened(self._data) as stream:
            file = parquet.ParquetFile(stream, read_dictionary=coded, pre_buffer=False, buffer_size=1 << 16)
            # Asked for all row groups at once, Arrow keeps what it has read.
            for group in range(file.num_row_groups):
                yield from file.iter_batches(rows, [group], names, use_threads=False)


def _columns_of_few_labels(metadata: Any, names: Sequence[str]) -> list[str]:
    """Those stored as short codes throughout. Any other is slower to read as a dictionary than as text."""
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    paths = [metadata.schema.column(column).path for column in range(metadata.num_columns)]
    return [
        path
        for column, path in enumerate(paths)
        if path in names and all(_is_coded(group.column(column)) for group in groups)
    ]


def _is_coded(chunk: Any) -> bool:
    return bool(
        chunk.has_dictionary_page
        and chunk.total_uncompressed_size < 3 * chunk.num_values + 1000
        and not any(encoding.startswith("DELTA") for encoding in chunk.encodings)
    )


class ParquetFolder(Columnar):
    """The parts that Spark, Dask or a warehouse writes. A folder named ``geo=north`` gives a column."""

    format = "directory as the parts of a Parquet table"

    def __init__(self, folder: Path, time_header: str | None) -> None:
        from pyarrow import dataset

        with self._errors():
            found = dataset.dataset(folder, format="parquet", partitioning="hive")
            self._parts = sorted(found.get_fragments(), key=lambda part: _natural_order(part.path))
            if not self._parts:
                raise FileError("This is a directory with no Parquet files in it.", "Name the table's file.")
            # One part may hold whole numbers, or nothing at all, where another holds fractions.
            schemas = [found.schema, *(part.physical_schema for part in self._parts)]
            super().__init__(pa.unify_schemas(schemas, promote_options="permissive"), time_header)
            self.expected_rows = found.count_rows()

    def _record_batches(self, names: list[str], rows: int) -> Iterator[Any]:
        for part in self._parts:
            for group in part.split_by_row_group(schema=self._schema):
                yield from group.to_batches(self._schema, names, batch_size=rows, use_threads=False)


def _natural_order(path: str) -> str:
    """So that part 2 comes before part 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)
