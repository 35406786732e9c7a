"""A panel's periods, with a note where a campaign starts between two of them."""

from collections.abc import Sequence

from causal_dag.core.notes import Note
from causal_dag.tables.cells import Array, spell
from causal_dag.tables.times.periods import Periods


class Calendar(Periods):
    def __init__(self, spellings: Sequence[str], dates: Array | None, header: str, order: str | None) -> None:
        super().__init__(spellings, dates, header, order)
        self.notes: list[Note] = []

    def first_from(self, when: object) -> int:
        moment = self._moment(when, "start")
        position = super().first_from(when)
        if 0 < position < len(self._times) and self._times[position] != moment:
            earlier, later = self.labels[position - 1 : position + 1]
            start = spell(moment.item())
            self.notes.append(Note("lift.start_between_periods", start=start, earlier=earlier, later=later))
        return position
