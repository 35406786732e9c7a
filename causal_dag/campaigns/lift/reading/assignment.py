"""Who was treated and when: from names and dates, or from a 0/1 column."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from causal_dag.campaigns.lift.options import Start
from causal_dag.campaigns.lift.reading.calendar import Calendar
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, OptionError, suggest
from causal_dag.numerics.arrays import Floats, is_binary
from causal_dag.tables.cells import quoted, spell
from causal_dag.tables.headers import header_key


class Units:
    """Finds units by name. Letter case matters only where it tells two apart."""

    def __init__(self, names: Sequence[str], header: str) -> None:
        self.names = names
        self._header = header
        self._exact = {name: position for position, name in enumerate(names)}

    def find(self, given: Iterable[object], option: str) -> list[int]:
        """Each item is a name, or text with commas between names that may hold commas too."""
        found = set()
        for item in given:
            pieces = spell(item).split(",")
            while pieces:
                used, position = self._longest_name(pieces)
                if position is not None:
                    found.add(position)
                elif name := pieces[0].strip():
                    raise DataError(
                        f"{flag(option)} names {quoted(name)}, which is no unit in the column "
                        f"'{self._header}'.",
                        suggest(name, self.names),
                    )
                pieces = pieces[used:]
        return sorted(found)

    def _longest_name(self, pieces: list[str]) -> tuple[int, int | None]:
        """How many of the first pieces make a name, and its position. If none do, one piece and None."""
        for count in range(len(pieces), 0, -1):
            position = self._position(",".join(pieces[:count]).strip())
            if position is not None:
                return count, position
        return 1, None

    def _position(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        key = header_key(name)
        alike = [position for position, other in enumerate(self.names) if header_key(other) == key]
        return alike[0] if len(alike) == 1 else None


def named_starts(
    treated: list[int], given: Sequence[Start], units: Units, calendar: Calendar
) -> dict[int, int]:
    """Each treated unit's first period."""
    starts: dict[int, int] = {}
    shared = None
    for start in given:
        period = calendar.first_from(start.period)
        if start.units is None:
            shared = period
        for unit in units.find(start.units or (), "start"):
            if starts.setdefault(unit, period) != period:
                raise OptionError(f"{quoted(units.names[unit])} has two starts.", "Give it one.")
    for unit in treated:
        if unit in starts:
            continue
        if shared is None:
            raise OptionError(
                f"There is no start for {quoted(units.names[unit])}.",
                f"Give the campaign's first period as {flag('start')}, or {flag('duration')} to plan one "
                "that has not run.",
            )
        starts[unit] = shared
    return starts


def indicated_units(indicator: Floats, column: str) -> list[int]:
    """The units that a 0/1 column ever marks. ``indicator`` is NaN where the table has no row."""
    if not is_binary(indicator[~np.isnan(indicator)]):
        raise DataError(
            f"{flag('treated')} names the column '{column}', which holds more than 0 and 1.",
            "Give a column that is 1 where the campaign ran, or the names of the treated units.",
        )
    return list(np.flatnonzero((indicator == 1).any(1)).tolist())


def indicated_starts(indicator: Floats, treated: list[int]) -> dict[int, int]:
    return {unit: int(np.argmax(indicator[unit] == 1)) for unit in treated}


def indicated_stop(indicator: Floats, starts: Mapping[int, int], units: Units, calendar: Calendar) -> int:
    """How many periods there are up to the last that is marked. All units must stay on until then."""
    stop = int(np.flatnonzero((indicator[list(starts)] == 1).any(0))[-1]) + 1
    for unit, start in sorted(starts.items()):
        off = np.flatnonzero(indicator[unit, start:stop] == 0)
        if off.size:
            last = calendar.labels[start + int(off[0]) - 1]
            raise DataError(
                f"The campaign switches off for {quoted(units.names[unit])} after {last}, "
                "and is on again later or elsewhere. Campaigns that switch on and off cannot be estimated.",
                f"Give {flag('end', last)} to stop there, or leave the unit out with {flag('exclude')}.",
            )
    return stop
