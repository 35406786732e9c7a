"""A study on disk: `study.json`, and the draws as Parquet parts. See docs/reference/outputs.md."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from causal_dag.core.locks import locked
from causal_dag.core.notes import Note, in_words
from causal_dag.core.output import PathLike, require_writable, require_writable_folder, whole_file, write_text
from causal_dag.core.partial_files import remove_abandoned
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import FileError, OptionError, located
from causal_dag.simulation.streams import Array
from causal_dag.studies.estimators import DRAWN
from causal_dag.studies.performance import Truths, find_truths
from causal_dag.studies.running import DrawTable, Listener, empty_table
from causal_dag.studies.setup import Setup
from causal_dag.studies.storage import record
from causal_dag.studies.storage.record import FORMAT
from causal_dag.studies.tasks import Task

RECORD_FILE = "study.json"
_KIND = "causal-dag study"
_KEYS = ("cell", "estimator", "n", "replication")
# The work that a kill may lose, against the number of small files.
_SECONDS_A_PART = 2.0
_ELSEWHERE = "Choose another folder."


class Folder:
    def __init__(self, path: PathLike) -> None:
        if not str(path):
            raise OptionError("The study's folder has no name.", "Give one, such as runs/first.")
        self._path = Path(path).expanduser()
        self._file = self._path / RECORD_FILE
        self._draws = self._path / "draws"
        self._record: record.Record = {}
        self._on_disk: record.Record = {}

    def load(self) -> tuple[Setup, Truths, Array]:
        """An unfinished study is cut to the replications that all its cells have."""
        with self._reading():
            if not self._file.is_file():
                raise FileError(
                    "No study is stored here.", f"Name the folder that was given to {flag('out')}."
                )
            self._record = self._read_record()
            setup = record.restored_setup(self._record)
            truths = record.stored_truths(self._record, setup)
            figures, done = self._read_draws(setup)
            count = int(done.all(axis=0).cumprod().sum())
            if count < setup.replications:
                note = Note("studies.unfinished", stored=int(done.sum()), wanted=done.size)
                if not count:
                    raise FileError(str(note))
                setup = replace(setup, replications=count, notes=(note, *setup.notes))
        figures.flags.writeable = False
        return setup, truths, figures[..., :count]

    @contextmanager
    def resumed(self, definition: record.Record, setup: Setup) -> Iterator[tuple[Truths, DrawTable]]:
        """What the folder already has of this study. No other run can add to it until the block ends."""
        with self._reading():
            is_file = self._path.is_file()
            is_read_only = self._file.exists() and not os.access(self._path, os.W_OK)
        if is_file:
            raise FileError("This is a file, and a study is stored in a folder.", _ELSEWHERE, file=self._path)
        with nullcontext() if is_read_only else locked(self._path):
            truths, table = self._resume(definition, setup)
            remove_abandoned(self._path)
            remove_abandoned(self._draws)
            if not table.done.all():
                require_writable(self._file)
                require_writable_folder(self._draws)
            yield truths, table

    def _resume(self, definition: record.Record, setup: Setup) -> tuple[Truths, DrawTable]:
        """Nothing is written until there are draws to keep."""
        if not self._file.exists():
            return self._begin(definition, setup), empty_table(setup)
        with self._reading():
            stored = self._read_record()
            _require_same_study(stored, definition)
            self._on_disk = stored
            self._record = stored | {"replications": max(stored["replications"], setup.replications)}
            table = self._read_draws(setup)
            release = version("causal-dag")
            if stored["release"] != release and not table.done.all():
                raise OptionError(
                    f"These draws came from causal-dag {stored['release']}, and {release} may give others.",
                    "Add to them with that release, or choose another folder.",
                )
            if setup.replications > stored["replications"] and any(e.roas for e in setup.cells[0].estimators):
                self._record["cells"] = record.outcomes(setup, find_truths(setup))  # Each table has its own.
            return record.stored_truths(self._record, setup), table

    def _begin(self, definition: record.Record, setup: Setup) -> Truths:
        if self._draws.exists() and (not self._draws.is_dir() or any(self._draws.iterdir())):
            raise FileError(f"This is in the way, and has no {RECORD_FILE}.", _ELSEWHERE, file=self._draws)
        truths = find_truths(setup)
        self._record = {
            "kind": _KIND,
            "format": FORMAT,
            "release": version("causal-dag"),
            "id": blake2b(json.dumps(definition, sort_keys=True).encode(), digest_size=8).hexdigest(),
            **definition,
            "replications": setup.replications,
            "notes": in_words(setup.notes),
            "cells": record.outcomes(setup, truths),
        }
        return truths

    @contextmanager
    def keeping(self) -> Iterator[Listener]:
        """Yield a function that stores a task's result. What is in hand is also stored on an interrupt."""
        held: list[tuple[Task, Array]] = []
        due = 0.0

        def keep(task: Task, figures: Array) -> None:
            nonlocal due
            held.append((task, figures))
            if time.monotonic() >= due:
                write()
                due = time.monotonic() + _SECONDS_A_PART

        def write() -> None:
            if held:
                self._write_part(held)
                held.clear()

        try:
            yield keep
        finally:
            write()

    def _write_part(self, results: list[tuple[Task, Array]]) -> None:
        if self._on_disk != self._record:
            write_text(self._file, json.dumps(self._record, indent=1, allow_nan=False) + "\n")
            self._on_disk = self._record
        table = pa.concat_tables(_rows(*each) for each in results)
        # No other part has this first draw, so none has this name.
        first = results[0][0]
        name = f"part-{first.position:04}-{first.replications.start:09}.parquet"
        with whole_file(self._draws / name) as scratch, scratch.open("wb") as stream:
            table = table.replace_schema_metadata({"study": self._record["id"]})
            pq.write_table(table, stream, use_dictionary=list(_KEYS), write_page_checksum=True)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with located(self._path):
            try:
                yield
            except OSError as error:
                raise FileError(f"Cannot read this study: {error.strerror or error}.") from error
            except (LookupError, TypeError, ValueError, AttributeError) as error:
                raise FileError(
                    f"This file is damaged, or no study's ({type(error).__name__}: {error}).",
                    "Restore it, or choose another folder.",
                    file=self._file,
                ) from error

    def _read_record(self) -> record.Record:
        stored = json.loads(self._file.read_bytes())
        if not isinstance(stored, dict) or stored.get("kind") != _KIND:
            raise FileError("This file is not that of a stored study.", _ELSEWHERE, file=self._file)
        if stored["format"] > FORMAT:
            raise FileError(
                f"This study is stored in format {stored['format']}, newer than this release's {FORMAT}.",
                "Upgrade causal-dag to open it.",
            )
        record.upgrade(stored)
        return stored

    def _read_draws(self, setup: Setup) -> DrawTable:
        figures, _ = empty_table(setup)
        seen = np.zeros(figures[..., 0, :].shape, bool)
        for path in sorted(self._draws.glob("part-*.parquet")):
            try:
                with path.open("rb") as stream:
                    table = pq.ParquetFile(stream, page_checksum_verification=True).read(use_threads=False)
                if table.schema.metadata[b"study"].decode() != self._record["id"]:
                    raise ValueError("it belongs to another study")
                cell = table["cell"].to_numpy()
                replication = table["replication"].to_numpy()
                estimator = _positions(table["estimator"], setup.names)
                size = _positions(table["n"], setup.sizes)
                wanted = replication < setup.replications
                place = tuple(each[wanted] for each in (cell, estimator, size, replication))
                for k, name in enumerate(DRAWN):
                    figures[..., k, :][place] = table[name].to_numpy()[wanted]
                seen[place] = True
            except (MemoryError, PermissionError):  # The file may be sound, so it must not be deleted.
                raise
            except (OSError, LookupError, TypeError, ValueError, pa.ArrowException) as error:
                raise FileError(
                    f"Cannot use these draws: {str(error).strip().rstrip('.')}.",
                    "Delete this file, and run the study again to replace them.",
                    file=path,
                ) from error
        return DrawTable(figures, np.asarray(seen.all(axis=(1, 2))))


def _require_same_study(stored: record.Record, asked: record.Record) -> None:
    if names := record.unverifiable(stored):
        raise OptionError(
            f"This folder cannot show whether the Python code of {_quoted(names)} has changed: its source "
            "could not be examined, or an earlier release stored it.",
            f"Open it with load_study. To run more, choose another folder, and give {flag('version')}.",
        )
    names = record.unverifiable(asked)
    if names and stored["study"]["version"] is None:
        raise OptionError(
            f"Cannot tell whether the Python code of {_quoted(names)} has changed: it has no source, its "
            "file was edited after it was loaded, or it holds an object that cannot be examined.",
            "Run it afresh from its file, or choose another folder.",
        )
    if changed := record.changes(stored, asked):
        raise OptionError(
            f"This folder holds another study: {listing(changed, most=6)}.",
            "Undo that, or choose another folder.",
        )


def _quoted(names: list[str]) -> str:
    return listing((f"'{name}'" for name in names), most=6)


def _rows(task: Task, figures: Array) -> Any:
    estimator, size, replication = np.indices(figures[:, :, 0].shape).reshape(3, -1)
    keys = (
        np.full(len(size), task.position),
        pa.array([each.name for each in task.cell.estimators]).take(estimator),
        np.array(task.sizes)[size],
        replication + task.replications.start,
    )
    return pa.table([*keys, *figures.transpose(2, 0, 1, 3).reshape(len(DRAWN), -1)], names=[*_KEYS, *DRAWN])


def _positions(column: Any, choices: Any) -> Any:
    coded = column.combine_chunks().dictionary_encode()
    return np.array([choices.index(each) for each in coded.dictionary.to_pylist()])[coded.indices.to_numpy()]
