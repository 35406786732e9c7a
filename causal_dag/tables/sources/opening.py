"""Tell what kind of table we were given. A file goes by its content, as names often mislead."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, FileError, OptionError, closest
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.sources import text
from causal_dag.tables.sources.batches import BatchSource
from causal_dag.tables.sources.columnar import (
    ArrowFrame,
    FeatherFile,
    ParquetFile,
    ParquetFolder,
    PolarsFrame,
)

_ZIP = b"PK\x03\x04"
_WORKBOOKS = (_ZIP, b"\xd0\xcf\x11\xe0")
_COLUMNAR = {b"PAR1": ParquetFile, b"ARRO": FeatherFile}
_UNPACKERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda stream: pa.CompressedInputStream(stream, "zstd"),
}


def open_source(
    given: Any,
    wanted: Collection[str],
    time_header: str | None,
    options: ReadOptions,
    one_pass: ExitStack | None = None,
) -> BatchSource:
    """With ``one_pass``, which will close it, text from a pipe is streamed and not kept in memory."""
    if isinstance(given, str | os.PathLike):
        return _open_file(Path(given).expanduser(), wanted, time_header, options, one_pass)
    families = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(given).__mro__}
    if ("pandas", "DataFrame") in families:
        from causal_dag.tables.sources.pandas_frames import PandasFrame

        return PandasFrame(given, time_header)
    if ("polars", "DataFrame") in families:
        return PolarsFrame(given)
    if isinstance(given, pa.Table):
        return ArrowFrame(given)
    repair = "Call .collect() on it first." if ("polars", "LazyFrame") in families else ""
    raise DataError(
        f"Data must be a path, or a pandas or polars DataFrame, not a {type(given).__name__}.", repair
    )


@contextmanager
def _read_errors() -> Iterator[None]:
    try:
        yield
    except EOFError as error:
        raise FileError("Cannot read this file: it is cut short.", "Copy or export it again.") from error
    except (OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise FileError(f"Cannot read this file: {getattr(error, 'strerror', None) or error}.") from error


def _chunks(content: Path | bytes) -> Generator[bytes, None, None]:
    """The unpacked content: its head, and then blocks. Only a zip archive needs to seek."""
    with _read_errors(), ExitStack() as cleanup:
        file = content.open("rb") if isinstance(content, Path) else io.BufferedReader(io.BytesIO(content))
        stream: IO[bytes] = cleanup.enter_context(file)
        start = file.peek(10)
        for magic, unpack in _UNPACKERS.items():
            if re.match(magic, start):
                stream = cleanup.enter_context(unpack(file))
        if start.startswith(_ZIP) and file.seekable():
            stream = cleanup.enter_context(_lone_member(file))
        yield stream.read(text.HEAD_BYTES)
        yield from iter(partial(stream.read, text.BLOCK_BYTES), b"")


def _lone_member(file: IO[bytes]) -> IO[bytes]:
    """The one file in a zip archive. An archive of several, as a workbook is, stands for itself."""
    if zipfile.is_zipfile(file):
        archive = zipfile.ZipFile(file)
        members = [each for each in archive.infolist() if not (each.is_dir() or "__MACOSX" in each.filename)]
        if len(members) == 1 and not members[0].flag_bits & 1:  # That bit marks encryption.
            return archive.open(members[0])
    file.seek(0)
    return file


def _open_file(
    path: Path,
    wanted: Collection[str],
    time_header: str | None,
    options: ReadOptions,
    one_pass: ExitStack | None,
) -> BatchSource:
    if not os.path.exists(path):  # noqa: PTH110  Path.exists raises on a name that is too long.
        near = (
            closest(path.name, (other.name for other in path.parent.glob("*")))
            if len(path.name) < 256
            else None
        )
        raise FileError("There is no such file.", f"Did you mean '{near}'?" if near else "")
    if path.is_dir():
        return ParquetFolder(path, time_header)
    with _read_errors():
        content = path if one_pass or path.is_file() else path.read_bytes()  # A pipe can be read only once.
    with ExitStack() as cleanup:
        rest = (one_pass or cleanup).enter_context(closing(_chunks(content)))
        head = next(rest)
        if head.startswith(_WORKBOOKS):
            from causal_dag.tables.sources.workbooks import read_workbook

            return read_workbook(b"".join([head, *rest]), wanted, options.sheet)
        if options.sheet is not None:
            raise OptionError(f"{flag('sheet')} is for workbooks, and this file is not one.")
        is_stored = path.is_file() and _starts_with(path, head[:4])
        if (columnar := _COLUMNAR.get(head[:4])) and b"\0" in head:
            return columnar(path if is_stored else b"".join([head, *rest]), time_header)
    size: float = len(content) if isinstance(content, bytes) else content.stat().st_size
    if len(head) < text.HEAD_BYTES:
        size = len(head)
    elif not is_stored:
        size = max(size, len(head)) * len(head) / len(zlib.compress(head, 1))
    chunks = partial(chain, [head], rest) if one_pass else partial(_chunks, content)
    return text.TextFile(head, chunks, size, wanted, options)


def _starts_with(path: Path, start: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(start)) == start
