"""Name a table's periods, and find the one that a user means."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import OptionError
from causal_dag.tables.cells import Array, spell, text_from_cells
from causal_dag.tables.times.columns import possible_times
from causal_dag.tables.times.readings import Times
from causal_dag.tables.times.spellings import ORDERS, months_named, names_a_week, parse_date, year_and_part


class Periods:
    """The periods of a table, as it spells them and, unless they are a counter, as dates."""

    def __init__(self, spellings: Sequence[str], dates: Array | None, header: str, order: str | None) -> None:
        self._spellings = list(spellings)
        self._header = header
        self._order = order
        self._has_dates = dates is not None
        self._times = _readings(self._spellings, header, order)[0].distinct if dates is None else dates
        self.labels: tuple[str | int, ...] = tuple(
            map(spell, self._times.tolist()) if self._has_dates else self._times.tolist()
        )

    def first_from(self, when: object) -> int:
        """The position of the first period that is dated ``when`` or later."""
        return int(np.searchsorted(self._times, self._moment(when, "start")))

    def count_to(self, when: object) -> int:
        """How many periods are dated ``when`` or earlier. A span, such as a month, counts to its end."""
        moment = self._moment(when, "end")
        if self._has_dates and moment == moment.astype("datetime64[D]") and ":" not in str(when):
            moment = self._next_after(moment, str(when)) - np.timedelta64(1, "us")
        return int(np.searchsorted(self._times, moment, "right"))

    def _next_after(self, day: Array, text: str) -> Array:
        """The first day after the span that ``text`` names, and that starts on ``day``."""
        month = day.astype("datetime64[M]")
        months = months_named(text)
        # 2024-14 may be a week, and then the table spells its periods so.
        is_like_the_table = months == months_named(self._spellings[-1]) == 1
        if months and day == month and not is_like_the_table:
            return np.asarray(month + np.timedelta64(months, "M"))
        return day + np.timedelta64(7 if names_a_week(text) else 1, "D")

    def _moment(self, when: object, option: str) -> Array:
        text = spell(when.astype("datetime64[us]").item() if isinstance(when, np.datetime64) else when)
        if self._spellings.count(text) == 1:
            return self._times[self._spellings.index(text)]  # type: ignore[no-any-return]
        if names_a_week(text) and (week := year_and_part(text)) in (own := list(map(_week, self._spellings))):
            return self._times[own.index(week)]  # type: ignore[no-any-return]
        moments = sorted({times.distinct[0] for times in self._meanings(text)})
        if not moments:
            raise OptionError(
                f"Cannot read {flag(option, text)} as a period of '{self._header}'.",
                f"The periods run from {self.labels[0]} to {self.labels[-1]}: write it like those.",
            )
        if len(moments) > 1:
            meanings = listing((spell(moment.item()) for moment in moments), "or")
            raise OptionError(f"{flag(option, text)} could be {meanings}.", "Write it in one of those ways.")
        return moments[0]  # type: ignore[no-any-return]

    def _meanings(self, text: str) -> list[Times]:
        if self._has_dates and len(text) == 4 and text.isdigit():
            text += "-01-01"
        # Under a header such as "week", 2024-03 is a week only if the table's own cells are no dates.
        header = "" if parse_date(self._spellings[-1]) else self._header
        orders = [self._order] if self._order else self._own_orders()
        found = [times for order in orders for times in _readings([text], header, order)]
        found = [times for times in found if len(times.distinct) and times.are_dates == self._has_dates]
        if not found and self._has_dates:
            found = [times for times in _readings([text], header, None) if times.are_dates]
        return [times for times in found if len(times.distinct)]

    def _own_orders(self) -> list[str]:
        """The orders of day and month that give the table's own dates."""
        if not self._has_dates:
            return [ORDERS[0]]
        fitting = []
        for order in ORDERS:
            with suppress(KeyError):
                if [parse_date(cell)[order].local for cell in self._spellings] == self._times.tolist():
                    fitting.append(order)
        return fitting or list(ORDERS)


def _readings(cells: Sequence[str], header: str, order: str | None) -> list[Times]:
    return possible_times(text_from_cells(cells), header, order)


def _week(spelling: str) -> int | None:
    """A named week is dated by the table's own calendar, which need not be ISO's."""
    return year_and_part(spelling) if names_a_week(spelling) else None
