"""A click model as a NumPy .npz archive: a JSON header, the slots in use, and their two numbers each."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from causal_dag.campaigns.clicks.options import Settings
from causal_dag.campaigns.clicks.progress import Progress
from causal_dag.core.archive import ArchiveFormat
from causal_dag.core.output import PathLike
from causal_dag.core.spelling import flag
from causal_dag.learning import ftrl
from causal_dag.tables.cells import Array

MODEL_FORMAT = ArchiveFormat("click model", version=1, ending=".npz")


def write_model(settings: Settings, table: Array, progress: Progress, path: PathLike) -> None:
    header = {"settings": asdict(settings), "progress": asdict(progress)}
    slots = ftrl.used_slots(table)
    MODEL_FORMAT.write(path, header, {"slots": slots.astype(np.uint32), "state": table[slots]})


def read_model(path: PathLike) -> tuple[Settings, Array, Progress]:
    with MODEL_FORMAT.opened(path, f"Give a file that `clicks` wrote with {flag('save')}.") as (
        header,
        archive,
    ):
        return _unpack(header, archive)


def _unpack(header: Any, archive: Mapping[str, Array]) -> tuple[Settings, Array, Progress]:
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
