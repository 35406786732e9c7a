"""What every source shares: rows come as batches of Arrow arrays, and whole columns are those joined."""

from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

import pyarrow as pa

from causal_dag.core.limits import require_memory
from causal_dag.tables.cells import Column, Source, text_from_cells
from causal_dag.tables.sources.arrow import from_arrow, from_strings

Arrays = dict[int, Any]  # Consecutive rows: a chunked array for each column, by position.
Kinds = Mapping[int, Any]  # The columns to read, each with its Arrow type, or None for the source's own.
NO_NUMBER = ("NA", "-", "--", " --")
_BYTES_PER_CELL = 24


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
            pieces = self._pieces(kinds)
            while pieces:
                position, chunks = pieces.popitem()
                columns[position] = (
                    from_arrow(pa.chunked_array(chunks), self.is_categorical(position))
                    if chunks
                    else text_from_cells([])
                )
        return {position: columns[position] for position in positions}

    def _pieces(self, kinds: Kinds) -> dict[int, list[Any]]:
        """The chunks of each column that fits its type throughout."""
        pieces: dict[int, list[Any]] = {position: [] for position in kinds}
        with closing(self.batches(kinds)) as each:
            for batch in each:
                for position in list(pieces):
                    kind = kinds[position]
                    if (cells := batch[position] if kind is None else _cast(batch[position], kind)) is None:
                        del pieces[position]
                    else:
                        pieces[position] += cells.chunks
        return pieces


def _cast(cells: Any, kind: Any) -> Any:
    """Text as this type, with null for no value. None if a cell is anything else."""
    import pyarrow.compute as pc

    with suppress(pa.ArrowInvalid):
        return cells if cells.type == kind else cells.cast(kind)
    with suppress(pa.ArrowInvalid):
        is_empty = pc.is_in(cells, from_strings(["", *NO_NUMBER]))
        return pc.if_else(is_empty, pa.nulls(len(cells), cells.type), cells).cast(kind)
    return None
