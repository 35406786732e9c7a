"""Write a data frame as a table that reads back exactly, and that a spreadsheet opens safely."""

import csv
import gzip
import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causal_dag.core.output import PathLike, file_format, whole_file
from causal_dag.errors import DataError
from causal_dag.tables.formulas import guard

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("csv", "tsv", "csv.gz", "parquet")


def write_table(frame: "pd.DataFrame", path: PathLike) -> None:
    """Write the columns, without the index, in the format that the name ends in: whole or not at all."""
    import pyarrow as pa

    ending = file_format(path, FORMATS)
    headers = [str(header) for header in frame.columns]
    try:
        columns = [pa.array(column) for _, column in frame.items()]
        with whole_file(path) as scratch:
            if ending == "parquet":
                from pyarrow import parquet

                parquet.write_table(pa.table(columns, names=headers), str(scratch))
            else:
                _write_text(headers, columns, scratch, ending)
    except pa.ArrowException as error:
        raise DataError(f"A column holds values that cannot be written: {error}", file=path) from error


def _write_text(headers: list[str], columns: list[Any], path: Path, ending: str) -> None:
    import pyarrow as pa
    from pyarrow.csv import WriteOptions, write_csv

    separator = "\t" if ending == "tsv" else ","
    # Arrow would quote every header.
    header = io.StringIO()
    csv.writer(header, delimiter=separator).writerow(map(guard, headers))
    table = pa.table([_for_text(column) for column in columns], names=headers)
    with path.open("wb") as file:
        # With no name or time inside, the same data give the same bytes. Level 1 suffices for digits.
        stream = gzip.GzipFile("", "wb", 1, file, mtime=0) if ending == "csv.gz" else file
        with stream:
            stream.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
            write_csv(
                table, stream, WriteOptions(include_header=False, delimiter=separator, batch_size=16_384)
            )


def _for_text(column: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = column.type
    if pa.types.is_dictionary(kind):
        return _for_text(column.cast(kind.value_type))
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        labels = pc.unique(column)
        guarded = pa.array([label and guard(label) for label in labels.to_pylist()], kind)
        return column if guarded.equals(labels) else guarded.take(pc.index_in(column, labels))
    if pa.types.is_timestamp(kind) and kind.tz is None:
        days = column.cast(pa.date32())
        return days if days.cast(kind).equals(column) else column
    return column
