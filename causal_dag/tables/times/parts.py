"""Find the periods that cover fewer days than the rest.

Their spend and their sales are both low, so they would pass for proof that spend works.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from causal_dag.tables.cells import Array, Column, Mask, Source
from causal_dag.tables.times.columns import possible_times
from causal_dag.tables.times.headers import ends_periods, starts_periods
from causal_dag.tables.times.readings import Times

_SHORT = 0.9  # Of the usual length: six days are a short week, and 28 are no short month.
_LONG_STEPS = {"week": 7.0, "month": 28.0, "quarter": 84.0}  # The fewest days in a whole one.
_WORKING_DAYS = 0.7  # A week may be given as Monday to Friday.
_NEIGHBOURS = 3
# Judgements, which tests/tables/test_part_periods.py checks on series with no part period.
_FEWEST_PERIODS = 12
_SUDDEN = 4.0  # In standard deviations of the change from one period to the next.
_ALIKE = 3.0
_DAY = np.timedelta64(1, "D")


def limit_columns(source: Source) -> list[int]:
    """Those headed like the first or the last day of a row's period."""
    return [at for at, header in enumerate(source.headers) if starts_periods(header) or ends_periods(header)]


def stated_days(times: Times, header: str, limits: Mapping[int, Column], source: Source) -> Array | None:
    """Each row's length, or NaN, by its cell, by the dates around it, or by its first and last day."""
    if (
        not times.are_dates
        or len(times.distinct) < 3
        or (step := np.median(np.diff(times.distinct)) / _DAY) < 2
    ):
        return None
    found = [days_from_dates(times, ends_periods(header)) if times.days is None else times.by_row(times.days)]
    firsts = [times]
    lasts = [times]
    for position, column in limits.items():
        name = source.headers[position]
        limit = possible_times(column, name, next(iter(times.orders), None), source.time_zone(position))[0]
        if limit.are_dates:
            (lasts if ends_periods(name) else firsts).append(limit)
    for first, last in product(firsts, lasts) if limits else ():
        start, end = (each.by_row(each.values).astype("datetime64[D]") for each in (first, last))
        days = (end - start) / _DAY + 1
        # Other dates, such as a campaign's end, do not span one step in most rows.
        if np.mean((days >= _WORKING_DAYS * step) & (days <= step / _WORKING_DAYS)) > 0.5:
            found.append(days)
    known = [days for days in found if days is not None]
    return np.fmin.reduce(known) if known else None


def summary_rows(times: Times, source: Source) -> Mask:
    """Meta puts a total above the table, whose first and last days are those of the whole report."""
    found = np.zeros(len(times.ranks), bool)
    ends = [at for at in limit_columns(source) if ends_periods(source.headers[at])]
    if not (ends and times.are_dates and len(times.distinct) > 2 and (times.ranks == 0).sum() > 1):
        return found
    for position, column in source.read(ends).items():
        last = possible_times(column, source.headers[position], next(iter(times.orders), None))[0]
        if last.are_dates and len(last.distinct) >= len(times.distinct):
            found |= (times.ranks == 0) & (last.ranks == len(last.distinct) - 1)
    return found


def are_short(days: Array) -> Mask:
    known = days[days > 0]
    return days < _SHORT * np.median(known) if len(known) else np.zeros(len(days), bool)


def days_from_dates(times: Times, dates_end_periods: bool) -> Array | None:
    """Each row's days, where weeks are cut as a month or a year turns, or where the table starts or ends."""
    if not times.are_dates or len(times.distinct) < 4:
        return None
    dates = times.distinct.astype("datetime64[D]")
    jumps = np.diff(dates) / _DAY
    whole = next((days for days in _LONG_STEPS.values() if 1 <= np.median(jumps) / days < 1.15), 0)
    # A date that is a day or two out of place makes a long step, and then a short one.
    is_short = (jumps < whole) & ~np.isin(np.append(0, jumps[:-1]), (whole + 1, whole + 2))
    is_short &= ~np.isin(np.append(jumps[1:], 0), (whole + 1, whole + 2))
    if not is_short.any():
        return None
    for are_ends in (dates_end_periods, not dates_end_periods):
        edges = dates + _DAY if are_ends else dates
        is_cut = edges == edges.astype("datetime64[M]") if whole == 7 else np.zeros(len(dates), bool)
        is_cut[-1 if are_ends else 0] = True
        if (is_cut[:-1] | is_cut[1:])[is_short].all():
            lengths = np.where(is_short, jumps, np.median(jumps))
            days = np.concatenate([[np.nan], lengths, [np.nan]] if are_ends else [lengths, [np.nan] * 2])
            return days[times.ranks]
    return None


def likeliest_calendar(times: Times, amounts: Sequence[Array], used: Mask) -> Times:
    """Of the calendars that fit the weeks' numbers, the one whose short weeks are those with low amounts."""
    calendars = (times, *times.other_calendars)
    if len(calendars) == 1 or not amounts:
        return times
    used = used & (times.ranks >= 0)
    shares = np.ones((len(calendars), len(times.distinct)))
    for share, calendar in zip(shares, calendars, strict=True):
        if calendar.days is not None:
            share[times.ranks[used]] = calendar.by_row(calendar.days)[used] / 7
    doubtful = np.flatnonzero((shares < 1).any(axis=0))
    whole = np.flatnonzero((shares == 1).all(axis=0))
    if not len(whole):
        return times
    nearest = whole[np.argsort(np.abs(doubtful[:, None] - whole), kind="stable")[:, : 2 * _NEIGHBOURS]]
    logs = np.array([_log_means(values, times.ranks, used) for values in amounts])
    falls = logs[:, doubtful] - np.median(logs[:, nearest], axis=-1)
    misfits = np.nansum(np.abs(falls - np.log(shares[:, None, doubtful])), axis=(1, 2))
    return replace(calendars[int(np.round(misfits, 9).argmin())], completed_by=times.completed_by)


def sunken_ends(
    times: Times, outcome: Array, others: Sequence[Array], units: Array | None, used: Mask
) -> Mask:
    """The rows of a first or last period in which the outcome falls as it never does elsewhere, and so does
    another amount, or the outcome of every unit. An export's range of dates does that, and says nothing."""
    found = np.zeros(len(used), bool)
    count = len(times.distinct)
    if count < _FEWEST_PERIODS or (times.are_dates and not _is_weeks_or_months(times.spacing.name)):
        return found
    ranks = times.ranks
    used = used & (ranks >= 0)
    logs = _log_means(outcome, ranks, used)
    for end, inwards in ((0, slice(None)), (count - 1, slice(None, None, -1))):
        fall, noise, deepest = _fall(logs[inwards])
        if not fall < min(np.log(_SHORT), -_SUDDEN * noise, deepest):
            continue
        changes = [_fall(_log_means(values, ranks, used)[inwards]) for values in others]
        is_shared = any(
            other < fall / 2 and abs(other - fall) < _ALIKE * np.hypot(noise, own)
            for other, own, _ in changes
        )
        if not others and units is not None:
            last, before = (
                np.bincount(units[rows], outcome[rows], units.max() + 1)
                for rows in (used & (ranks == end), used & (ranks == abs(end - 1)))
            )
            is_shared = len(last) > 2 and bool(((last > 0) & (last < np.exp(fall / 2) * before)).all())
        found |= is_shared & (ranks == end)
    return found


def _is_weeks_or_months(step: str) -> bool:
    return step in _LONG_STEPS or step.endswith(" weeks")


def _log_means(values: Array, ranks: Array, used: Mask) -> Array:
    """By period, with NaN for a mean that is not positive."""
    rows = used & np.isfinite(values)
    sums, counts = (np.bincount(ranks[rows], weights, ranks.max() + 1) for weights in (values[rows], None))
    return np.log(np.where(sums > 0, sums, np.nan) / np.maximum(counts, 1))


def _fall(logs: Array) -> tuple[float, float, float]:
    """The first period against the next few, the usual size of a change, and the deepest fall elsewhere."""
    windows = np.lib.stride_tricks.sliding_window_view(logs[:-1], 1 + _NEIGHBOURS)
    first, *others = (windows[:, 0] - np.median(windows[:, 1:], axis=1)).tolist()
    changes = np.abs(np.diff(logs[1:-1]))
    changes = changes[np.isfinite(changes)]
    if 2 * len(changes) < _FEWEST_PERIODS:
        return np.nan, np.nan, np.nan
    return first, float(np.median(changes)) / 0.6745, min(filter(np.isfinite, others), default=0.0)
