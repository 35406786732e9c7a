"""What every source shares: rows come as batches of Arrow arrays, and whole columns are those joined."""

from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

import numpy as np
import pyarrow as pa

from causal_dag.core.limits import require_memory
from causal_dag.tables.cells import Array, Column, Source, text_from_cells
from causal_dag.tables.sources.arrow import from_arrow, from_strings

Arrays = dict[int, Any]  # Consecutive rows: a chunked array for each column, by position.
Kinds = Mapping[int, Any]  # The columns to read, each with its Arrow type, or None for the source's own.
NO_NUMBER = ("NA", "-", "--", " --")
_BYTES_PER_CELL = 24
_SPARE = 1.2  # Rows are only estimated, from the top of a file.


class BatchSource(Source):
    expected_rows: float = 0  # Roughly, if reading them takes memory.

    def batches(self, kinds: Kinds) -> Generator[Arrays, None, None]:
        """Every row, from the first. Of a file, only a little is in memory at a time. A source may give a
        column the type that is asked for, where that is quicker than a cast."""
        raise NotImplementedError

    def plain_types(self, position: int) -> Sequence[Any]:
        """The types that a column of text may be cast to, best first, where that changes no meaning."""
        return ()

    def is_categorical(self, position: int) -> bool:
        return False

    def column(self, position: int, cells: Any) -> Column:
        """One batch's cells as `read` would give them."""
        for kind in self.plain_types(position):
            if (typed := _cast(cells, kind)) is not None:
                return from_arrow(typed)
        return from_arrow(cells, self.is_categorical(position))

    def read(self, positions: Collection[int], verbatim: Collection[int] = ()) -> dict[int, Column]:
        needed = _BYTES_PER_CELL * self.expected_rows * len(positions)
        require_memory(needed, "Reading this file", "Use fewer rows or controls.")
        untried = {p: [None] if p in verbatim else [*self.plain_types(p), None] for p in positions}
        columns: dict[int, Column] = {}
        # A column that does not keep to its type is read again, with the next.
        while kinds := {p: each.pop(0) for p, each in untried.items() if p not in columns}:
            columns |= self._read_as(kinds)
        return {position: columns[position] for position in positions}

    def _read_as(self, kinds: Kinds) -> dict[int, Column]:
        """The columns that fit their types throughout."""
        chunks: dict[int, list[Any]] = {position: [] for position, kind in kinds.items() if kind is None}
        typed = {position: _GrowingArray(self.expected_rows) for position in kinds.keys() - chunks.keys()}
        with closing(self.batches(kinds)) as batches:
            for batch in batches:
                for position, earlier in chunks.items():
                    earlier += batch[position].chunks
                for position in list(typed):
                    if (cells := _cast(batch[position], kinds[position])) is None:
                        del typed[position]
                    else:
                        typed[position].extend(np.asarray(from_arrow(cells)))
        columns: dict[int, Column] = {position: array.values for position, array in typed.items()}
        while chunks:  # Each is freed as it is joined.
            position, own = chunks.popitem()
            columns[position] = (
                from_arrow(pa.chunked_array(own), self.is_categorical(position))
                if own
                else text_from_cells([])
            )
        return columns


class _GrowingArray:
    """Filled batch by batch, so that a column is never in memory twice."""

    def __init__(self, expected_rows: float) -> None:
        self._capacity = int(_SPARE * expected_rows)  # Pages that are never written take no memory.
        self._room: Array | None = None
        self.values: Array = np.empty(0)

    def extend(self, piece: Array) -> None:
        start = len(self.values)
        end = start + len(piece)
        # Whole numbers turn into floats at their first empty cell.
        dtype = np.result_type(self.values, piece) if start else piece.dtype
        if self._room is None or end > len(self._room) or dtype != self._room.dtype:
            self._room = np.empty(max(self._capacity, 2 * end), dtype)
            if start:
                self._room[:start] = self.values
        self._room[start:end] = piece
        self.values = self._room[:end]


def _cast(cells: Any, kind: Any) -> Any:
    """Text as this type, with null for no value. None if a cell is anything else."""
    import pyarrow.compute as pc

    with suppress(pa.ArrowInvalid):
        return cells if cells.type == kind else cells.cast(kind)
    with suppress(pa.ArrowInvalid):
        is_empty = pc.is_in(cells, from_strings(["", *NO_NUMBER]))
        return pc.if_else(is_empty, pa.nulls(len(cells), cells.type), cells).cast(kind)
    return None
