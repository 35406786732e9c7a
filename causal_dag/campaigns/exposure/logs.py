"""The three tables as arrays in a fixed order. People and places are codes, and times are local seconds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.rounding import stable_order

Sparse = Any  # A csr_array, whose stubs allow neither indexing by rows nor sums along an axis.

DAY = 86_400
WEEK = 604_800
BUCKET = 300  # A convention: a phone that stays in one place reports again within five minutes.


@dataclass(frozen=True)
class People:
    ids: tuple[str, ...]  # Sorted.
    segment_names: tuple[str, ...]
    segments: Sparse  # (people, segments), 1 for a member.
    traits: dict[str, Floats]


@dataclass(frozen=True)
class Passes:
    """Sorted by person and time."""

    person: Integers
    time: Integers
    viewable: Mask


@dataclass(frozen=True)
class Visits:
    """Sorted by person, place and time."""

    person: Integers
    place: Integers
    time: Integers

    def where(self, rows: Mask) -> "Visits":
        return Visits(self.person[rows], self.place[rows], self.time[rows])


@dataclass(frozen=True)
class Logs:
    people: People
    passes: Passes
    visits: Visits
    store_visits: Visits

    @property
    def count(self) -> int:
        return len(self.people.ids)


def row_order(*keys: Integers) -> Integers:
    """Sort by the first key, then the second, and so on. One packed key sorts ten times faster."""
    if not len(keys[0]):
        return np.zeros(0, np.int64)
    widths = [int(np.ptp(key)).bit_length() for key in keys]
    if sum(widths) > 63:
        return np.lexsort(keys[::-1])
    packed = np.zeros(len(keys[0]), np.int64)
    for key, width in zip(keys, widths, strict=True):
        packed <<= width
        packed |= key - key.min()
    return stable_order(packed)


def distinct_passes(person: Integers, time: Integers, viewable: Mask) -> Passes:
    """Rows that follow each other within five minutes are one pass, which is viewable if any of them is."""
    order = row_order(person, time, viewable.astype(np.int64))
    person = person[order]
    time = time[order]
    viewable = viewable[order]
    if not (time % DAY).any():  # With dates alone, a repeat cannot be told from a second pass.
        return Passes(person, time, viewable)
    starts = np.flatnonzero(_opens_a_stay(time, person))
    return Passes(person[starts], time[starts], np.logical_or.reduceat(viewable, starts))


def distinct_visits(person: Integers, place: Integers, time: Integers) -> Visits:
    order = row_order(person, place, time)
    visits = Visits(person[order], place[order], time[order])
    return visits.where(_opens_a_stay(visits.time, visits.person, visits.place))


def _opens_a_stay(time: Integers, *keys: Integers) -> Mask:
    opens = np.ones(len(time), bool)
    opens[1:] = np.diff(time) >= BUCKET
    for key in keys:
        opens[1:] |= key[1:] != key[:-1]
    return opens
