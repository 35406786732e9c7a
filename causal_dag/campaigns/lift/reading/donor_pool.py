"""Keep out the donors that cannot say what would have happened, and tell the user."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted
from causal_dag.errors import DataError
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.cells import quoted

_SHORTEST_TO_SEEM_CLOSED = 6  # A judgement: a shorter run of zeros could be chance.
_TOTAL_TOLERANCE = 1e-4  # A judgement: a total may be the sum of the figures before they were rounded.


@dataclass
class DonorPool:
    """`treated` and `donors` are positions among the units."""

    values: Floats  # (units, periods), with NaN for a hole.
    names: Sequence[str]
    treated: list[int]
    donors: list[int]
    notes: list[Note] = field(default_factory=list)

    def mend_holes(self, missing: str | None, labels: Sequence[object]) -> None:
        holes = np.isnan(self.values)
        has_hole = np.asarray(holes.any(1))
        holed = [unit for unit in self.treated + self.donors if has_hole[unit]]
        if not holed:
            return
        first = holed[0]
        count = int(holes[holed].sum())
        if missing == "zero":
            self.values[holes] = 0.0
            self.notes.append(Note("lift.holes_filled", count=count))
        elif missing == "drop" and first not in self.treated:
            self._drop(holed, Note("lift.donors_with_holes", names=self._names(holed)))
        else:
            more = f" ({count:,} holes in {counted(len(holed), 'unit')} in all)" if count > 1 else ""
            way_out = flag("exclude", self.names[first]) if first in self.treated else flag("missing", "drop")
            raise DataError(
                f"The panel has a hole: {quoted(self.names[first])} is missing its value for "
                f"{labels[int(holes[first].argmax())]}{more}.",
                f"Add the row, give {way_out} to leave it out, or give {flag('missing', 'zero')} if no row "
                "means none.",
            )

    def drop_total(self) -> None:
        """A national total holds the treated units, so as a donor it would hide their lift."""
        largest = int(np.nansum(self.values, axis=1).argmax())
        total = np.nansum(self.values, axis=0)
        is_total = np.allclose(2 * self.values[largest], total, rtol=_TOTAL_TOLERANCE, atol=0)
        if len(self.values) > 2 and largest in self.donors and is_total:
            self._drop([largest], Note("lift.donor_is_total", names=self._names([largest])))

    def drop_unopened(self, history: int) -> None:
        """Among units that sell in every period, one that sold nothing at all was not yet open."""
        before = self.values[:, :history]
        is_open = np.asarray(before.any(1))
        closed = [unit for unit in self.donors if not is_open[unit]]
        is_clear = history >= _SHORTEST_TO_SEEM_CLOSED and before[self.treated].all()
        if is_clear and 0 < len(closed) < len(self.donors):
            self._drop(closed, Note("lift.donors_unopened", names=self._names(closed)))

    def ordered_donors(self) -> list[int]:
        """By size, so that no answer depends on their names."""
        rows = self.values[self.donors]
        return [self.donors[row] for row in np.lexsort((rows[:, -1], rows[:, 0], rows.sum(1)))]

    def _names(self, units: list[int]) -> tuple[str, ...]:
        return tuple(self.names[unit] for unit in units)

    def _drop(self, units: list[int], note: Note) -> None:
        self.notes.append(note)
        self.donors = sorted(set(self.donors) - set(units))
