"""Times with no zone, on a clock that skips an hour each spring and repeats one each autumn."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from causal_dag.tables.cells import DAY, Array
from causal_dag.tables.times.readings import NO_DATE, Times

_HOUR = np.timedelta64(1, "h")
_SET_BACK = timedelta(hours=1)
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
    absent = distinct[:-1][jumps == step + _HOUR] + step
    if not len(absent) and np.count_nonzero(ranks >= 0) == len(distinct):
        return None
    is_later = _second_occurrences(ranks, units)
    twice = np.bincount(ranks[is_later], minlength=len(distinct)) > 0
    if twice.mean() > 0.5:
        return None
    changes = dict.fromkeys(_at_night(distinct[twice]), _SET_BACK) | dict.fromkeys(
        _at_night(absent), -_SET_BACK
    )
    for zone in _zones_with(changes):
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
    return moment.hour in _NIGHT_HOURS and any(_zones_with({moment: _SET_BACK}))


def _at_night(times: Array) -> list[datetime]:
    return list(times[np.isin(times.view(np.int64) % DAY * 24 // DAY, _NIGHT_HOURS)][:_MOST_TRIED].tolist())


def _offset(moment: datetime, zone: ZoneInfo, fold: int) -> timedelta:
    return zone.utcoffset(moment.replace(fold=fold)) or timedelta(0)


def _zones_with(changes: Mapping[datetime, timedelta]) -> Iterator[ZoneInfo]:
    """A zone for each set of these moments at which clocks were set back so far, the largest sets first."""
    zones: dict[tuple[bool, ...], ZoneInfo] = {}
    for zone in map(ZoneInfo, sorted(available_timezones()) if changes else ()):
        has = tuple(_offset(at, zone, 0) - _offset(at, zone, 1) == shift for at, shift in changes.items())
        zones.setdefault(has, zone)
    return (zones[has] for has in sorted(zones, key=sum, reverse=True) if any(has))


def _second_occurrences(ranks: Array, units: Array | None) -> Array:
    keys = ranks if units is None else units * (int(ranks.max()) + 1) + ranks
    steps = np.sign(np.diff(ranks))
    newest_first = steps.sum() < 0
    firsts = np.unique(keys[::-1] if newest_first else keys, return_index=True)[1]
    is_later = ranks >= 0
    is_later[len(keys) - 1 - firsts if newest_first else firsts] = False
    return is_later
