"""Tell whether a table has a row for each date and channel, as platforms export it."""

import re
from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.tables.cells import Array, Column, Source, as_text, empty_cells
from causal_dag.tables.headers import Headers
from causal_dag.tables.labels import Labels, read_labels
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.sameness import (
    comparable,
    is_nearly_one_for_each,
    is_one_for_each,
)
from causal_dag.tables.times.axis import TimeAxis, find_axis, likely_unit, may_be_time, repeats
from causal_dag.tables.times.several_columns import completing_columns
from causal_dag.tables.totals import TOTAL_PHRASE
from causal_dag.tables.wide_view import WideView, may_be_key, names_channels, plain, spellings_of

_MOST_LABELS = 500
_MOST_PERIODS = 0.9  # With a value in fewer, the outcome may be a rare event in a log.


def widened(
    source: Source,
    wanted: Collection[str],
    time: int | None,
    unit: int | None,
    outcome: int | None,
    options: ReadOptions,
    only_if_named: bool,
) -> Source | None:
    """None unless the table is long. It is if ``wanted`` headers or patterns name the labels of a column, or
    if its outcome is the same in all of a date's rows. A panel's outcome differs between them."""
    others = [position for position in range(len(source.headers)) if position not in (unit, outcome)]
    times = [time] if time is not None else [position for position in others if may_be_time(source, position)]
    keys = [at for at in others if at not in times and may_be_key(source, at)] if times else []
    lookup = Headers(source.headers, wanted)
    keys = [at for at in keys if not any(at in lookup.matches(name) for name in wanted)]
    if not keys:
        return None
    labels = {
        at: read_labels(cells, source, at, []).filled().take(None)
        for at, cells in source.read(keys, keys).items()
    }
    absent = [name for name in wanted if not lookup.matches(name)]
    labels = {at: each for at, each in labels.items() if 1 < len(each.names) <= len(each.codes) / 2}
    named = [at for at, each in labels.items() if _are_named(each, absent, source.headers)]
    channels = [at for at in labels if names_channels(source.headers[at])]
    if not (named or (not only_if_named and (labels if outcome is not None else channels))):
        return None
    times += completing_columns(source, times)
    raw = source.read(
        {*times, *(at for at in (unit, outcome) if at is not None)}, [] if unit is None else [unit]
    )
    units = None if unit is None else read_labels(raw[unit], source, unit, [])
    axis = find_axis(
        time,
        {at: raw[at] for at in times},
        source,
        units,
        options.date_order,
        [],
        may_repeat=bool(named) or outcome is not None,
    )
    if axis is None:
        return None
    if named or channels:
        axis = _filled_down(axis, raw[axis.position], labels[[*named, *channels][0]], units)
    if not repeats(axis.times, units):
        return None
    periods = _periods(axis, units)
    has_one_outcome = outcome is not None and is_nearly_one_for_each(comparable(raw[outcome]), periods)
    if outcome is not None and channels and not has_one_outcome:  # Its other rows may hold 0.
        text = as_text(raw[outcome])
        counts = np.bincount(periods, text.where(re.search("[1-9]", cell) for cell in text.spellings))
        has_one_outcome = bool(counts.max() == 1 and counts.mean() > _MOST_PERIODS)
    # Rows are added up only where labels tell them apart, so that none that was pasted twice counts twice.
    apart = list(dict.fromkeys([*named, *channels, *(labels if has_one_outcome else ())]))
    cells = periods
    for position in apart:
        cells = np.unique(cells * len(labels[position].names) + labels[position].codes, return_inverse=True)[
            1
        ]
    if cells.max() + 1 < len(cells):
        series = (
            likely_unit(cells, np.arange(len(cells)), source, [] if outcome is None else [outcome])
            if named or channels
            else None
        )
        if named or (channels and (has_one_outcome or (series and axis.times.are_dates))):
            raise _repeated(source, cells, apart[0], series)
        return None
    if not (named or has_one_outcome or outcome is None):
        return None
    key = next((at for at in apart if not is_one_for_each(labels[at].codes * 1.0, periods)), apart[0])
    if len(labels[key].names) > _MOST_LABELS:
        return None
    return WideView(source, wanted, axis, unit, periods, key, labels[key], options)


def _filled_down(axis: TimeAxis, cells: Column, channels: Labels, units: Labels | None) -> TimeAxis:
    """A pivot table writes each date once, in the first of its rows. Its grand total keeps no date."""
    times = axis.times
    is_dated = times.ranks >= 0
    blank = empty_cells(cells)
    blank &= ~np.array([bool(TOTAL_PHRASE.fullmatch(name)) for name in channels.names])[channels.codes]
    if 4 * blank.sum() < len(blank) or not is_dated[0] or repeats(times, units):
        return axis
    rows = np.arange(len(blank))
    above = np.maximum.accumulate(np.where(blank, 0, rows))
    return replace(axis, times=replace(times, codes=above if times.codes is None else times.codes[above]))


def _periods(axis: TimeAxis, units: Labels | None) -> Array:
    """Each row's date and unit as one code, in order of appearance. A row that lacks either stands alone."""
    ranks = axis.times.ranks.astype(np.int64)
    keys = (
        ranks
        if units is None
        else np.where(units.codes < 0, -1, units.codes * len(axis.times.distinct) + ranks)
    )
    keys = np.where((ranks < 0) | (keys < 0), -1 - np.arange(len(keys)), keys)
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    return np.unique(firsts, return_inverse=True)[1][codes]


def _are_named(labels: Labels, names: Collection[str], headers: Collection[str]) -> bool:
    if len(labels.names) > _MOST_LABELS:
        return False
    spelt = {
        each for label in labels.names for header in ("", *headers) for each in spellings_of(label, header)
    }
    # A pattern that fits a header of the table's own is about that column.
    patterns = [
        p
        for p in map(plain, names)
        if p and not any(fnmatchcase(plain(h), p.replace("*", "?*")) for h in headers)
    ]
    return any(fnmatchcase(each, pattern) for pattern in patterns for each in spelt)


def _repeated(source: Source, cells: Array, key: int, unit: str | None) -> DataError:
    first, second = np.flatnonzero(cells == np.argmax(np.bincount(cells) > 1))[:2].tolist()
    name_unit = f", or name the column that tells the series apart with {flag('unit')} ('{unit}' does)"
    return DataError(
        f"The table has a row for each date and '{source.headers[key]}', but {source.place(first)} and "
        f"{source.place(second)} have the same of both.",
        f"Keep one row for each{name_unit if unit else ''}.",
    )
