"""A click model as a NumPy .npz archive: a JSON header, the slots in use, and their two numbers each."""

import json
import os
import zipfile
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from causal_dag.campaigns.clicks.options import Settings
from causal_dag.campaigns.clicks.progress import Progress
from causal_dag.core.output import PathLike, whole_file
from causal_dag.core.spelling import flag
from causal_dag.errors import FileError, OptionError, located
from causal_dag.learning import ftrl
from causal_dag.tables.cells import Array

FORMAT = "causal-dag click model"
VERSION = 1
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    RuntimeError,
    OptionError,
)


def write_model(settings: Settings, table: Array, progress: Progress, path: PathLike) -> None:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "settings": asdict(settings),
        "progress": asdict(progress),
    }
    slots = ftrl.used_slots(table)
    with whole_file(path) as scratch, scratch.open("wb") as file:
        np.savez(
            file,
            header=np.frombuffer(json.dumps(header).encode(), np.uint8),
            slots=slots.astype(np.uint32),
            state=table[slots],
        )
        if scratch.is_file():  # It may replace the only copy, so it must outlast a power cut.
            file.flush()
            os.fsync(file.fileno())


def read_model(path: PathLike) -> tuple[Settings, Array, Progress]:
    with located(path):
        try:
            with Path(path).expanduser().open("rb") as file:
                return _unpack(np.load(file, allow_pickle=False))
        except OSError as error:
            raise FileError(f"Cannot read this model: {error.strerror or error}.") from error
        except _DAMAGE as error:
            raise FileError(
                "This is no click model, or it is damaged.",
                f"Give a file that `clicks` wrote with {flag('save')}.",
            ) from error


def _unpack(archive: Any) -> tuple[Settings, Array, Progress]:
    if archive.zip.testzip() is not None:  # NumPy trusts an array's shape before it reaches the checksum.
        raise ValueError("a wrong checksum")
    header = json.loads(archive["header"].tobytes())
    if header["format"] != FORMAT:
        raise ValueError("another format")
    if header["version"] != VERSION:
        raise FileError(
            f"This model has format version {header['version']}, and this program reads version {VERSION}.",
            "Upgrade causal-dag.",
        )
    settings = Settings.parse(header["settings"])
    if header["settings"]["label"] is None:
        raise ValueError("no label")
    settings.require_memory()
    progress = Progress(**header["progress"])
    state = archive["state"]
    if not np.isfinite(state).all() or not 0 <= progress.positives <= progress.rows:
        raise ValueError("impossible numbers")
    table = ftrl.new_table(settings.bits)
    table[archive["slots"]] = state
    return settings, table, replace(progress, last_rows=tuple(progress.last_rows))
