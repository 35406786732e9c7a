"""Keep out the donors that cannot say what would have happened, and tell the user."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.core.words import counted, listing
from causal_dag.errors import DataError
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.cells import quoted

_SHORTEST_TO_SEEM_CLOSED = 6


@dataclass
class Pool:
    values: Floats  # (units, periods), with NaN for a hole.
    names: Sequence[str]
    treated: list[int]
    donors: list[int]
    notes: list[str]

    def mend_holes(self, missing: str | None, labels: Sequence[object]) -> None:
        holes = np.isnan(self.values)
        lacking = np.asarray(holes.any(1))
        if not (holed := [unit for unit in self.treated + self.donors if lacking[unit]]):
            return
        first = holed[0]
        count = int(holes[holed].sum())
        if missing == "zero":
            self.values[holes] = 0.0
            self.notes.append(f"Counted {counted(count, 'absent row')} as zero.")
        elif missing == "drop" and first not in self.treated:
            self._drop(holed, "for holes in the data")
        else:
            more = f" ({count:,} holes in {counted(len(holed), 'unit')} in all)" if count > 1 else ""
            drop = "--exclude the unit" if first in self.treated else "give --missing drop to leave it out"
            raise DataError(
                f"The panel has a hole: {quoted(self.names[first])} is missing its value for "
                f"{labels[int(holes[first].argmax())]}{more}.",
                f"Add the row, {drop}, or give --missing zero if no row means none.",
            )

    def drop_total(self) -> None:
        """A national total holds the treated units, so as a donor it would hide their lift."""
        top = int(np.nansum(self.values, axis=1).argmax())
        total = np.nansum(self.values, axis=0)
        if len(self.values) > 2 and top in self.donors and np.allclose(2 * self.values[top], total, 1e-4, 0):
            self._drop([top], "for being the sum of the other units")

    def drop_unopened(self, history: int) -> None:
        """Among units that sell in every period, one that sold nothing at all was not yet open."""
        before = self.values[:, :history]
        opened = np.asarray(before.any(1))
        closed = [unit for unit in self.donors if not opened[unit]]
        is_clear = history >= _SHORTEST_TO_SEEM_CLOSED and before[self.treated].all()
        if is_clear and 0 < len(closed) < len(self.donors):
            self._drop(closed, "for having only zeros before the start")

    def _drop(self, units: list[int], reason: str) -> None:
        self.notes.append(f"Left out {listing(quoted(self.names[unit]) for unit in units)}, {reason}.")
        self.donors = sorted(set(self.donors) - set(units))
