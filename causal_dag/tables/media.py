"""A table of channels, as the named numeric columns of each node and the money that goes with them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from causal_dag.core.notes import Note
from causal_dag.tables.dataset import Dataset


@dataclass(frozen=True)
class MediaTable:
    """Every array has the shape (rows,), in the dataset's order."""

    dataset: Dataset
    # By node, then by a name that other rows would give the same column: "price", "region[north]",
    # "promotions[promo_a]", "season[sin 1]", "holidays[Black Friday]". A label or a holiday that no row
    # holds has no column.
    columns: Mapping[str, Mapping[str, NDArray[np.float64]]]
    # By channel. Its own column, where it names no other. Of a national spend, each row has its share.
    spend: Mapping[str, NDArray[np.float64]]
    # Money per unit of the outcome. Ones, where the graph gives none.
    value: NDArray[np.float64]
    size: NDArray[np.float64] | None
    national: tuple[str, ...] = ()  # The channels whose spend was shared out.


def with_gaps_bridged(notes: Iterable[Note]) -> tuple[Note, ...]:
    """The reader's notes, as they hold for a fit, whose carry-over crosses a gap."""
    return tuple(
        Note("tables.bridged_gaps", gaps=note.facts["gaps"], missing_periods=note.facts["missing_periods"])
        if note.code == "tables.gaps"
        else note
        for note in notes
    )
