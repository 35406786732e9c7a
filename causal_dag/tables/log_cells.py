"""Rows of a log as places in one run of UTF-8 bytes, so that hashing a cell needs no copy of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from causal_dag.tables.cells import Array


@dataclass(frozen=True)
class Cells:
    data: Array
    starts: Array  # Shape (rows, columns), like `stops`.
    stops: Array
    columns: Mapping[int, int]  # By position in the log.
    numbers: Array  # By which `Source.place` knows each row.

    @classmethod
    def of_arrow(cls, columns: Mapping[int, Any], numbers: Array) -> "Cells":
        """From Arrow arrays of text with no nulls."""
        bounds, runs, size = np.zeros((len(columns), len(numbers) + 1), np.int64), [b""], 0
        for edges, column in zip(bounds, columns.values() if len(numbers) else (), strict=False):
            _, offsets, data = column.buffers()
            own = np.frombuffer(offsets, np.int32, len(edges), 4 * column.offset)
            np.add(own, np.int64(size - int(own[0])), out=edges)
            runs.append(data[own[0] : own[-1]] if data else b"")
            size = int(edges[-1])
        bounds = np.ascontiguousarray(bounds.T)
        places = {position: place for place, position in enumerate(columns)}
        return cls(np.frombuffer(b"".join(runs), np.uint8), bounds[:-1], bounds[1:], places, numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice) -> "Cells":
        return replace(self, starts=self.starts[rows], stops=self.stops[rows], numbers=self.numbers[rows])

    def has_blank_row(self) -> bool:
        rows: Any = slice(None)
        for column in self.columns.values():
            rows = np.arange(len(self))[rows][self.starts[rows, column] == self.stops[rows, column]]
            if not len(rows):
                return False
        return True

    def lone_bytes(self, position: int) -> Array:
        """A column's cells of one byte, and 0 for any other."""
        starts, stops = self.starts[:, self.columns[position]], self.stops[:, self.columns[position]]
        if not len(self.data):
            return np.zeros(len(self), np.uint8)
        return np.where(stops - starts == 1, self.data.take(starts, mode="clip"), 0)

    def to_arrow(self, position: int) -> Any:
        """One column: every other item of an array of its cells and the stretches between them."""
        column, rows = self.columns[position], len(self)
        edges = np.stack([self.starts[:, column], self.stops[:, column]], axis=1).astype(np.int32)
        both = pa.StringArray.from_buffers(2 * rows - 1, pa.py_buffer(edges), pa.py_buffer(self.data))
        even = pa.py_buffer(np.arange(0, 2 * rows, 2, dtype=np.int64))
        return both.take(pa.Array.from_buffers(pa.int64(), rows, [None, even]))
