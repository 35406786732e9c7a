"""Tell what kind of table we were given. A file goes by its content, as names often mislead."""

import gzip
import io
import os
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, FileError, OptionError, closest
from causal_dag.tables.cells import Source
from causal_dag.tables.options import ReadOptions

HEAD_BYTES = 1 << 20  # A text file longer than this is read in blocks.
_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_source(given: Any, wanted: Collection[str], time_header: str | None, options: ReadOptions) -> Source:
    if isinstance(given, str | os.PathLike):
        return _open_file(Path(given).expanduser(), wanted, options)
    families = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(given).__mro__}
    if ("pandas", "DataFrame") in families:
        from causal_dag.tables.pandas_frames import PandasFrame

        return PandasFrame(given, time_header)
    if ("polars", "DataFrame") in families:
        from causal_dag.tables.arrow.sources import PolarsFrame

        return PolarsFrame(given)
    repair = "Call .collect() on it first." if ("polars", "LazyFrame") in families else ""
    raise DataError(
        f"Data must be a path, or a pandas or polars DataFrame, not a {type(given).__name__}.", repair
    )


def is_text(head: bytes) -> bool:
    """Whether a file that starts so, once unpacked, is neither Parquet nor a workbook."""
    return not head.startswith(_WORKBOOKS) and not (head.startswith(_PARQUET) and b"\0" in head)


@contextmanager
def read_errors() -> Iterator[None]:
    try:
        yield
    except EOFError as error:
        raise FileError("Cannot read this file: it is cut short.", "Copy or export it again.") from error
    except (OSError, zlib.error) as error:
        raise FileError(f"Cannot read this file: {getattr(error, 'strerror', None) or error}.") from error


@contextmanager
def open_bytes(content: Path | bytes, unpack: bool = True) -> Iterator[IO[bytes]]:
    """A stream that undoes gzip. It never seeks, so a pipe will do."""
    with read_errors():
        stream: Any = (
            content.open("rb") if isinstance(content, Path) else io.BufferedReader(io.BytesIO(content))
        )
        with stream:
            packed = unpack and stream.peek(2).startswith(_GZIP)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if packed else stream


def _open_file(path: Path, wanted: Collection[str], options: ReadOptions) -> Source:
    if not os.path.exists(path):  # noqa: PTH110  Path.exists raises on a name that is too long.
        near = (
            closest(path.name, (other.name for other in path.parent.glob("*")))
            if len(path.name) < 256
            else None
        )
        raise FileError("There is no such file.", f"Did you mean '{near}'?" if near else "")
    content: Path | bytes = path
    if not path.is_file():  # A pipe can be read only once.
        with open_bytes(path, unpack=False) as stream:
            content = stream.read()
    with open_bytes(content) as stream:
        head = stream.read(HEAD_BYTES + 1)
        if head.startswith(_WORKBOOKS):
            from causal_dag.tables.workbooks import read_workbook

            return read_workbook(head + stream.read(), wanted, options.sheet)
        if options.sheet is not None:
            raise OptionError(f"{flag('sheet')} is for workbooks, and this file is not one.")
        packed = isinstance(stream, gzip.GzipFile)
        if not is_text(head):
            from causal_dag.tables.arrow.sources import ParquetFile

            return ParquetFile(head + stream.read() if packed or content is not path else str(path))
    if len(head) <= HEAD_BYTES:
        from causal_dag.tables.text.decoding import decode
        from causal_dag.tables.text.delimited import read_grid

        return read_grid(decode(head, options.encoding)[0], wanted)
    from causal_dag.tables.text.large_files import LargeText

    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    sample = head[: 1 << 16]
    unpacked_size = size * len(sample) / len(zlib.compress(sample)) if packed else size
    return LargeText(head, unpacked_size, partial(open_bytes, content), wanted, options)
