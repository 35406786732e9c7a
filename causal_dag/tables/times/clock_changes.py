"""Times with no zone, on a clock that skips an hour each spring and repeats one each autumn."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from causal_dag.tables.cells import DAY, Array
from causal_dag.tables.times.readings import NO_DATE, Times

_HOUR = np.timedelta64(1, "h")
_NIGHT_HOURS = (23, 0, 1, 2, 3)  # Every zone changes its clocks in one of these.
_MOST_TRIED = 20


def on_a_steady_clock(times: Times, units: Array | None) -> Times | None:
    """The times as the first one's clock would show them. None unless a real zone's changes explain the
    hour that repeats or is missing. Of two rows with one time, the table's order says which came first."""
    if not times.are_dates or times.offsets is not None or len(times.distinct) < 3:
        return None
    distinct = times.distinct
    jumps = np.diff(distinct)
    if (step := jumps.min()) > _HOUR or np.mean(jumps == step) < 0.5:
        return None
    ranks = times.ranks
    is_later = _second_occurrences(ranks, units)
    twice = np.bincount(ranks[is_later], minlength=len(distinct)) > 0
    odd = np.concatenate([distinct[twice], distinct[:-1][jumps == step + _HOUR] + step])
    if twice.mean() > 0.5:
        return None
    at_night = odd[np.isin(odd.view(np.int64) % DAY * 24 // DAY, _NIGHT_HOURS)]
    for zone in _zones_that_change(at_night[:_MOST_TRIED].tolist()):
        first, second = (
            np.array([_offset(moment, zone, fold) for moment in distinct.tolist()], "timedelta64[us]")
            for fold in (0, 1)
        )
        # The two offsets differ only where the clock showed a time twice, or never.
        if np.array_equal(first > second, twice) and (first >= second).all():
            steady = distinct[ranks] - np.where(is_later, second[ranks], first[ranks]) + first[0]
            return replace(times, values=np.where(ranks < 0, NO_DATE, steady), codes=None, days=None)
    return None


def is_repeated_hour(moment: datetime) -> bool:
    """Whether the clocks of some zone showed this time twice."""
    return any(_offset(moment, zone, 0) > _offset(moment, zone, 1) for zone in _zones_that_change([moment]))


def _offset(moment: datetime, zone: ZoneInfo, fold: int) -> timedelta:
    return zone.utcoffset(moment.replace(fold=fold)) or timedelta(0)


def _zones_that_change(moments: list[datetime]) -> Iterator[ZoneInfo]:
    """One zone for each set of these moments that falls in its changes, the largest sets first."""
    zones: dict[tuple[bool, ...], ZoneInfo] = {}
    for zone in map(ZoneInfo, sorted(available_timezones()) if moments else ()):
        zones.setdefault(tuple(_offset(at, zone, 0) != _offset(at, zone, 1) for at in moments), zone)
    return (zones[changes] for changes in sorted(zones, key=sum, reverse=True) if any(changes))


def _second_occurrences(ranks: Array, units: Array | None) -> Array:
    keys = ranks if units is None else units * (int(ranks.max()) + 1) + ranks
    steps = np.sign(np.diff(ranks))
    newest_first = steps.sum() < 0
    firsts = np.unique(keys[::-1] if newest_first else keys, return_index=True)[1]
    is_later = ranks >= 0
    is_later[len(keys) - 1 - firsts if newest_first else firsts] = False
    return is_later
