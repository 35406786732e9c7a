"""A click model as a NumPy .npz archive: a JSON header, the slots in use, and their two numbers each."""

import json
import os
import zipfile
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from causal_dag.campaigns.clicks.model import ClickModel, Progress
from causal_dag.campaigns.clicks.settings import Settings
from causal_dag.core.output import PathLike, whole_file
from causal_dag.errors import FileError, OptionError, located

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


def write_model(model: ClickModel, path: PathLike) -> None:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "settings": asdict(model.settings),
        "progress": asdict(model.progress),
    }
    slots = model.used_slots()
    with whole_file(path) as scratch, scratch.open("wb") as file:
        np.savez(
            file,
            header=np.frombuffer(json.dumps(header).encode(), np.uint8),
            slots=slots.astype(np.uint32),
            state=model.table[slots],
        )
        if scratch.is_file():  # It may replace the only copy, so it must outlast a power cut.
            file.flush()
            os.fsync(file.fileno())


def read_model(path: PathLike) -> ClickModel:
    with located(path):
        try:
            with Path(path).expanduser().open("rb") as file:
                return _unpack(np.load(file, allow_pickle=False))
        except OSError as error:
            raise FileError(f"Cannot read this model: {error.strerror or error}.") from error
        except _DAMAGE as error:
            raise FileError(
                "This is no click model, or it is damaged.", "Give a file that `clicks --save` wrote."
            ) from error


def _unpack(archive: Any) -> ClickModel:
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
    model = ClickModel.blank(Settings(**_with_tuples(header["settings"])))
    progress = Progress(**_with_tuples(header["progress"]))
    state = archive["state"]
    if not np.isfinite(state).all() or not 0 <= progress.positives <= progress.rows:
        raise ValueError("impossible numbers")
    model.table[archive["slots"]] = state
    return replace(model, progress=progress)


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_tuples(item) for key, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
