"""Read the tables of people, passes and visits, and join them by person and onto one clock."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from causal_dag.campaigns.exposure.logs import Logs, People, Sparse, distinct_passes, distinct_visits
from causal_dag.campaigns.exposure.options import LogOptions
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted
from causal_dag.errors import DataError, OptionError, closest, located, suggest
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.tables.cells import quoted, spell, text_from_cells
from causal_dag.tables.errors import AmbiguousDateError
from causal_dag.tables.events import EventTable, Stamps
from causal_dag.tables.headers import header_key
from causal_dag.tables.labels import Labels
from causal_dag.tables.times.columns import read_times

# The headers that are tried, in order, for each column that the user does not name.
_USUAL = {
    "person": ("person", "person_id", "user", "user_id", "device", "device_id", "who"),
    "time": ("time", "timestamp", "datetime", "when", "date"),
    "place": ("place", "place_id", "venue", "venue_id", "location", "where"),
    "viewable": ("viewable", "visible", "exposed", "seen"),
}
_SEGMENTS = ("segments", "segment")
_PLAIN_NUMBER = re.compile(r"0|[1-9][0-9]{0,14}")
_BETWEEN_SEGMENTS = re.compile(r"[|;,]|'\s+'")  # The last is how a frame's cell of arrays prints.


class LogReader:
    def __init__(self, options: LogOptions) -> None:
        named = {role: (header,) for role in _USUAL if (header := getattr(options, role))}
        self._names = {**_USUAL, **named}
        self._options = options
        self._zone = _named_zone(options.timezone) if options.timezone else None
        self.notes: list[Note] = []

    def read(
        self, people: Any, passes: Any, visits: Any, stores: Sequence[object], adjust: Sequence[str] | None
    ) -> Logs:
        known = self._people(people, adjust)
        # Numbers are read far faster than text, and lose nothing where every ID is a plain one.
        as_text = ("place",) if all(map(_PLAIN_NUMBER.fullmatch, known.ids)) else ("place", "person")
        with self._events("passes", passes, "viewable", as_text) as (table, positions):
            viewable = table.flags(positions["viewable"])
            passer, passed, rows = self._who_and_when("passes", table, positions, known)
            viewable = viewable[rows]
        with self._events("visits", visits, "place", as_text) as (table, positions):
            places = table.labels(positions["place"])
            visitor, visited, rows = self._who_and_when("visits", table, positions, known)
            place = places.codes[rows]
            is_store = _stores(places.names, stores)
        del table, places  # They hold the raw columns.
        self._settle_zone(passed, visited)
        all_passes = distinct_passes(passer, self.local_seconds(passed), viewable)
        all_visits = distinct_visits(visitor, place, self.local_seconds(visited))
        merged = {"passes": len(passer) - len(all_passes.time), "visits": len(visitor) - len(all_visits.time)}
        self.notes += [Note("exposure.merged_repeats", table=name, rows=n) for name, n in merged.items() if n]
        return Logs(known, all_passes, all_visits, all_visits.where(is_store[all_visits.place]))

    def moment(self, option: str, given: object) -> Stamps:
        """An option's date or time, read as the tables' are."""
        try:
            stamps = Stamps.of(
                read_times(text_from_cells([spell(given)]), option, self._options.date_order), option
            )
        except AmbiguousDateError as error:
            raise OptionError(error.cause_for(flag(option)), error.repair) from None
        except DataError as error:
            raise OptionError(error.cause, error.repair) from None
        if np.isnat(stamps.times[0]):
            raise OptionError(f"{flag(option)} is '{given}', which is not a date.", "Write it as 2024-01-31.")
        return stamps

    def local_seconds(self, stamps: Stamps) -> Integers:
        """Habits and whole weeks follow the clock on the wall."""
        times = stamps.times
        if stamps.zone is not None:
            if self._zone is None:
                raise OptionError(
                    f"{flag('start')} or {flag('end')} has a time zone, and the tables have none.",
                    f"Leave it out, or name the tables' zone with {flag('timezone')}.",
                )
            times = pd.DatetimeIndex(times, tz="UTC").tz_convert(self._zone).tz_localize(None).to_numpy()
        return np.asarray(times, "datetime64[s]").view(np.int64)

    def _settle_zone(self, passed: Stamps, visited: Stamps) -> None:
        zones = [stamps.zone for stamps in (passed, visited) if stamps.zone is not None]
        if self._zone is not None or not zones:
            return
        if len(zones) == 1:
            zoned, plain = ("passes", "visits") if visited.zone is None else ("visits", "passes")
            raise DataError(
                f"The times of the {zoned} have a time zone and those of the {plain} have none, so it is "
                "not known which came first.",
                f"Name the zone of the {plain} with {flag('timezone')}, such as Europe/Paris or UTC.",
            )
        self._zone = next((zone for zone in zones if str(zone) != "UTC"), zones[0])
        self.notes.append(Note("exposure.assumed_zone", zone=str(self._zone)))

    @contextmanager
    def _table(self, name: str, given: Any, wanted: Sequence[str]) -> Iterator[EventTable]:
        with located(given if isinstance(given, str | os.PathLike) else f"The {name} table"):
            table = EventTable(given, wanted, self._options)
            yield table
        self.notes += [Note("exposure.of_table", table=name, note=note) for note in table.notes]

    @contextmanager
    def _events(
        self, name: str, given: Any, third: str, as_text: Sequence[str]
    ) -> Iterator[tuple[EventTable, dict[str, int]]]:
        roles = ("person", "time", third)
        with self._table(name, given, [header for role in roles for header in self._names[role]]) as table:
            positions = {role: table.require(self._names[role], flag(role)) for role in roles}
            table.load(positions.values(), [positions[role] for role in roles if role in as_text])
            yield table, positions

    def _who_and_when(
        self, name: str, table: EventTable, positions: Mapping[str, int], people: People
    ) -> tuple[Integers, Stamps, Mask]:
        """For the usable rows of known people, which are also returned as a mask."""
        ids = table.ids(positions["person"])
        stamps = table.stamps(positions["time"])
        rows = table.usable_rows()
        position = {person: code for code, person in enumerate(people.ids)}
        codes = np.array([position.get(person, -1) for person in ids.names], np.int64)
        strangers = tuple(ids.names[code] for code in np.flatnonzero(codes < 0).tolist())
        if strangers:
            if len(strangers) == len(codes):
                raise DataError(
                    f"No person here is in the people table: this has IDs such as {quoted(strangers[0])}, "
                    f"and that has {quoted(people.ids[0])}.",
                    "Write the IDs the same way in all three tables.",
                )
            self.notes.append(Note("exposure.unknown_people", table=name, ids=strangers, total=len(codes)))
        person = codes[ids.codes]
        rows &= person >= 0
        return person[rows], Stamps(stamps.times[rows], stamps.zone), rows

    def _people(self, given: Any, adjust: Sequence[str] | None) -> People:
        person = (*self._names["person"], "id")  # In a log, `id` may number the rows.
        with self._table("people", given, [*person, *(adjust or _SEGMENTS)]) as table:
            key = table.require(person, flag("person"))
            headers = table.source.headers
            if adjust is None:
                found = table.find(_SEGMENTS)
                chosen = [] if found is None else [found]
            else:
                chosen = sorted({table.require([name], flag("adjust")) for name in adjust} - {key})
            chosen.sort(key=headers.__getitem__)
            sets = [position for position in chosen if header_key(headers[position]) in _SEGMENTS]
            table.load([key, *chosen], [key, *sets])
            ids = table.ids(key)
            labels = {
                headers[p]: table.labels(p, may_be_empty=True)
                for p in chosen
                if p in sets or table.holds_labels(p)
            }
            numbers = {headers[p]: table.numbers(p) for p in chosen if headers[p] not in labels}
            rows = np.flatnonzero(table.usable_rows())
            ids = ids.take(rows)
            traits = {name: _one_each(name, values[rows], ids) for name, values in numbers.items()}
        unused = tuple(header for at, header in enumerate(headers) if header and at not in (key, *chosen))
        if adjust is None and unused:
            self.notes.append(Note("exposure.unused_columns", headers=unused))
        names: list[str] = []
        blocks = [csr_array((len(ids.names), 0))]
        for header, column in labels.items():
            members, block = _memberships(column.names, column.codes[rows], ids)
            names += [f"{header}: {member}" for member in members]
            blocks.append(block)
        return People(ids.names, tuple(names), csr_array(hstack(blocks, format="csr")), traits)


def _memberships(cells: Sequence[str], codes: Integers, ids: Labels) -> tuple[list[str], csr_array]:
    """A cell may list several segments, and a person may have a row for each."""
    lists = [
        {part.strip(" '\"[]{}").casefold() for part in _BETWEEN_SEGMENTS.split(cell)} - {""} for cell in cells
    ]
    names = sorted(set().union(*lists))
    position = {name: code for code, name in enumerate(names)}
    members = [position[name] for listed in lists for name in sorted(listed)]
    starts = np.cumsum([0, *map(len, lists)])
    by_cell = csr_array((np.ones(len(members)), members, starts), (len(cells), len(names)))
    filled = codes >= 0
    held: Sparse = csr_array(
        (np.ones(filled.sum()), (ids.codes[filled], codes[filled])), (len(ids.names), len(cells))
    )
    return names, csr_array((held @ by_cell > 0).astype(float))


def _one_each(header: str, values: Floats, ids: Labels) -> Floats:
    trait = np.empty(len(ids.names))
    trait[ids.codes] = values
    if (differs := trait[ids.codes] != values).any():
        person = quoted(ids.names[ids.codes[differs].min()])
        raise DataError(
            f"Person {person} has rows that differ in '{header}'.", "Keep one row for each person."
        )
    return trait


def _stores(places: Sequence[str], wanted: Sequence[object]) -> Mask:
    """Which places the ad is for."""
    if not wanted and len(places) > 1:
        raise OptionError(
            f"The visits are to {counted(len(places), 'place')}.",
            f"Say which the ad is for with {flag('store')}.",
        )
    chosen = np.full(len(places), not wanted)
    exact = {place: code for code, place in enumerate(places)}
    loose = {place.casefold(): code for place, code in exact.items()}
    for text in map(spell, wanted):
        # A name that holds a comma is taken whole if there is such a place.
        for name in [text] if text.casefold() in loose else map(str.strip, text.split(",")):
            if name.casefold() not in loose:
                raise DataError(f"No visit is to the place '{name}'.", suggest(name, places))
            chosen[exact.get(name, loose[name.casefold()])] = True
    return chosen


def _named_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        likely = closest(name, available_timezones())
        repair = f"Did you mean '{likely}'?" if likely else "Give a name such as Europe/Paris or UTC."
        raise OptionError(f"Unknown value '{name}' for {flag('timezone')}.", repair) from None
