"""Who was treated and when: from names and dates, or from a 0/1 column."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from causal_dag.campaigns.lift.periods import Calendar
from causal_dag.errors import DataError, OptionError, suggest
from causal_dag.numerics.arrays import Floats, is_binary
from causal_dag.tables.cells import quoted, spell
from causal_dag.tables.headers import header_key


def as_list(given: object) -> list[object]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


class Units:
    """Finds units by name. Letter case matters only where it tells two apart."""

    def __init__(self, names: Sequence[str], header: str) -> None:
        self.names = names
        self._header = header
        self._exact = {name: position for position, name in enumerate(names)}

    def find(self, given: object, flag: str) -> list[int]:
        """A name, a collection of them, or text with commas between names that may hold commas too."""
        found = []
        for item in as_list(given):
            pieces = spell(item).split(",")
            while pieces:
                runs = ((n, self._one(",".join(pieces[:n]))) for n in range(len(pieces), 0, -1))
                used, position = next((run for run in runs if run[1] is not None), (1, None))
                if position is not None:
                    found.append(position)
                elif name := pieces[0].strip():
                    raise DataError(
                        f"{flag} names {quoted(name)}, which is no unit in the column '{self._header}'.",
                        suggest(name, self.names),
                    )
                pieces = pieces[used:]
        return sorted(set(found))

    def _one(self, text: str) -> int | None:
        if (name := text.strip()) in self._exact:
            return self._exact[name]
        key = header_key(name)
        alike = [position for position, other in enumerate(self.names) if header_key(other) == key]
        return alike[0] if len(alike) == 1 else None


def split_starts(start: object) -> tuple[object, list[tuple[object, object]]]:
    """The start that units share, if any, and the (units, start) pairs that have their own."""
    if isinstance(start, Mapping) or hasattr(start, "items"):
        return None, list(start.items())
    shared = []
    own = []
    for item in as_list(start):
        names, sign, when = item.rpartition("=") if isinstance(item, str) else ("", "", item)
        if sign:
            own.append((names, when))
        else:
            shared.append(item)
    if len(shared) > 1:
        raise OptionError(
            "There is more than one --start, and nothing says whose each is.",
            "For staggered starts, give --start UNIT=DATE for each unit, or a 0/1 column as --treated.",
        )
    return shared[0] if shared else None, list(own)


def named_starts(treated: list[int], start: object, units: Units, calendar: Calendar) -> dict[int, int]:
    """Each treated unit's first period."""
    shared, own = split_starts(start)
    starts: dict[int, int] = {}
    for names, when in own:
        period = calendar.first_from(when, "--start")
        for unit in units.find(names, "--start"):
            if starts.setdefault(unit, period) != period:
                raise OptionError(f"{quoted(units.names[unit])} has two starts.", "Give it one.")
    rest = [unit for unit in treated if unit not in starts]
    if rest and shared is None:
        raise OptionError(
            f"There is no start for {quoted(units.names[rest[0]])}.",
            "Give the campaign's first period as --start, or --duration to plan one that has not run.",
        )
    if shared is not None:
        starts |= dict.fromkeys(rest, calendar.first_from(shared, "--start"))
    return starts


def flagged_units(flags: Floats, column: str) -> list[int]:
    """The units that a 0/1 column ever marks. ``flags`` is NaN where the table has no row."""
    if not is_binary(flags[~np.isnan(flags)]):
        raise DataError(
            f"--treated names the column '{column}', which holds more than 0 and 1.",
            "Give a column that is 1 where the campaign ran, or the names of the treated units.",
        )
    return list(np.flatnonzero((flags == 1).any(1)).tolist())


def flagged_starts(flags: Floats, treated: list[int]) -> dict[int, int]:
    return {unit: int(np.argmax(flags[unit] == 1)) for unit in treated}


def flagged_stop(flags: Floats, starts: Mapping[int, int], units: Units, calendar: Calendar) -> int:
    """How many periods there are up to the last that is marked. All units must stay on until then."""
    stop = int(np.flatnonzero((flags[list(starts)] == 1).any(0))[-1]) + 1
    for unit, start in sorted(starts.items()):
        if (off := np.flatnonzero(flags[unit, start:stop] == 0)).size:
            last = start + int(off[0]) - 1
            raise DataError(
                f"The campaign switches off for {quoted(units.names[unit])} after {calendar.labels[last]}, "
                "and is on again later or elsewhere. Campaigns that switch on and off cannot be estimated.",
                f"Give --end {calendar.labels[last]} to stop there, or --exclude the unit.",
            )
    return stop
