"""A stored model as a NumPy .npz archive: a JSON header, with its format and version, and named arrays."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_dag.core.output import PathLike, is_stream, require_writable, whole_file, write_errors
from causal_dag.errors import FileError, GraphError, OptionError, located

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    RuntimeError,
    GraphError,
    OptionError,
)
# The header comes first and is not compressed, so even a file that was cut short shows its kind here.
_HEADER_START_BYTES = 1024


@dataclass(frozen=True)
class ArchiveFormat:
    noun: str  # What such a file holds, such as "click model".
    version: int  # The one that is written. All up to it are read.
    ending: str  # The usual one, such as ".npz".

    def write(self, path: PathLike, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> None:
        text = json.dumps({"format": f"causal-dag {self.noun}", "version": self.version, **header})
        self.require_room(path)
        with whole_file(path) as scratch, scratch.open("wb") as file:
            np.savez(file, header=np.frombuffer(text.encode(), np.uint8), allow_pickle=False, **arrays)

    def require_room(self, path: PathLike) -> None:
        """Refuse to replace a file of another kind. Any name will do here, so a slip could cost a table."""
        require_writable(path)
        target = Path(path).expanduser()
        if is_stream(path) or target.suffix.lower() == self.ending or not target.exists():
            return
        with write_errors(path), target.open("rb") as file:
            start = file.read(_HEADER_START_BYTES)
        if start and json.dumps({"format": f"causal-dag {self.noun}"})[:-1].encode() not in start:
            raise FileError(
                f"This file is no {self.noun}, so it is not replaced.",
                "Choose another name, or delete it.",
                file=path,
            )

    @contextmanager
    def opened(self, path: PathLike, repair: str) -> Iterator[tuple[Any, Mapping[str, NDArray[Any]]]]:
        """The header and the arrays. A missing or impossible value inside the block counts as damage."""
        with located(path):
            try:
                with Path(path).expanduser().open("rb") as file:
                    archive = np.load(file, allow_pickle=False)
                    yield self._header(archive), archive
            except OSError as error:
                raise FileError(f"Cannot read this {self.noun}: {error.strerror or error}.") from error
            except _DAMAGE as error:
                raise FileError(f"This is no {self.noun}, or it is damaged.", repair) from error

    def _header(self, archive: Any) -> Any:
        if archive.zip.testzip() is not None:  # NumPy trusts an array's shape before it reaches the checksum.
            raise ValueError("a wrong checksum")
        header = json.loads(archive["header"].tobytes())
        if header["format"] != f"causal-dag {self.noun}" or header["version"] < 1:
            raise ValueError("another format")
        if header["version"] > self.version:
            raise FileError(
                f"This {self.noun} has format version {header['version']}, and this program reads up to "
                f"version {self.version}.",
                "Upgrade causal-dag.",
            )
        return header
