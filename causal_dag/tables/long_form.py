"""A table with a row for each date and channel, as platforms export it, seen with a column for each channel.

A column that is the same in all of a date's rows, as total sales are, counts once. An amount that differs
gives a column for each label, such as ``search_spend``, and under its own header their sum.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError
from causal_dag.tables.cells import PREVIEW_ROWS, Array, Column, Mask, Source, Text, as_text, empty_cells
from causal_dag.tables.faults import MissingCells, resolve_missing
from causal_dag.tables.headers import Headers, header_key, names_money, words_of
from causal_dag.tables.labels import Labels, read_labels
from causal_dag.tables.numbers.columns import holds_labels, read_numbers
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.times.axis import TimeAxis, find_axis, likely_unit, may_be_time, repeats, year_columns
from causal_dag.tables.totals import TOTAL_PHRASE, rows_to_skip

_CHANNEL_WORDS = re.compile(
    r"channels?|source|medium|media|platform|network|campaign|ad(?:set|group)?|publisher|partner|tactic|vehicle"
    r"|placement|kanal|canal|variable|metric"
)
_RATE_WORDS = re.compile(
    r"e?cp[acimlpv]|ctr|cvr|roas|roi|rate|ratio|price|avg|average|mean|per|share|frequency|index|pct|percent"
)
_ANY_VALUE = ("value", "values", "val", "wert")  # The one column of a melted table, which may hold anything.
_MOST_LABELS = 500
_MOST_PERIODS = 0.9  # With a value in fewer, the outcome may be a rare event in a log.
_TOLERANCE = 1e-3  # A total is often worked out before its parts are rounded.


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
    keys = [at for at in others if at not in times and _may_be_key(source, at)] if times else []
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
    channels = [at for at in labels if _has_word(_CHANNEL_WORDS, source.headers[at])]
    if not (named or (not only_if_named and (labels if outcome is not None else channels))):
        return None
    times += year_columns(source, times)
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
    if axis is None or not repeats(axis.times, units):
        return None
    periods = _periods(axis, units)
    has_one_outcome = outcome is not None and is_one_for_each(_comparable(raw[outcome]), periods)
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
    return _WideView(source, wanted, axis, unit, periods, key, labels[key], options)


def is_one_for_each(values: Array, groups: Array) -> bool:
    """Whether the values, apart from NaN, differ between groups but never within one."""
    known = ~np.isnan(values) & (groups >= 0)
    return _is_constant_within(values[known], groups[known]) and len(np.unique(values[known])) > 1


def _is_constant_within(values: Array, groups: Array) -> bool:
    one = np.empty(groups.max(initial=0) + 1)
    one[groups] = values
    return bool((one[groups] == values).all())


def _comparable(column: Column) -> Array:
    """Numbers that are equal where the cells are, and NaN where a cell is empty."""
    if isinstance(column, Text):
        values = np.unique(column.spellings, return_inverse=True)[1][column.codes]
    else:
        values = column.view(np.int64) if column.dtype.kind == "M" else column
    return np.where(empty_cells(column), np.nan, values)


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


def _may_be_key(source: Source, position: int) -> bool:
    """Numbers name channels only under a header such as campaign_id."""
    words = set(words_of(source.headers[position])) - {"id", "code", "no"}
    top = source.preview(position)
    return (isinstance(top, Text) and holds_labels(top)) or (
        bool(words) and all(map(_CHANNEL_WORDS.fullmatch, words))
    )


def _has_word(words: re.Pattern[str], header: str) -> bool:
    return any(map(words.fullmatch, words_of(header)))


def _names_rate(header: str) -> bool:
    return _has_word(_RATE_WORDS, header) or "%" in header


def _plain(name: str) -> str:
    """So that spend[paid search], Paid Search spend and paid_search_spend differ only in order."""
    return "".join(re.findall(r"[^\W_]|[*?]", header_key(name)))


def _spellings(label: str, header: str) -> set[str]:
    return {_plain(label + header), _plain(header + label)}


def _are_named(labels: Labels, names: Collection[str], headers: Collection[str]) -> bool:
    if len(labels.names) > _MOST_LABELS:
        return False
    spelt = {
        each for label in labels.names for header in ("", *headers) for each in _spellings(label, header)
    }
    # A pattern that fits a header of the table's own is about that column.
    patterns = [
        p
        for p in map(_plain, names)
        if p and not any(fnmatchcase(_plain(h), p.replace("*", "?*")) for h in headers)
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


@dataclass(frozen=True)
class _Part:
    """A column of the view: one of the table's, for one label or for all."""

    position: int
    label: int | None = None


class _WideView(Source):
    def __init__(
        self,
        source: Source,
        wanted: Collection[str],
        axis: TimeAxis,
        unit: int | None,
        periods: Array,
        key: int,
        labels: Labels,
        options: ReadOptions,
    ) -> None:
        super().__init__()
        self._source = source
        self._options = options
        self._labels = labels
        self.separator = source.separator
        self._raw = source.read(range(len(source.headers)), [key] if unit is None else [key, unit])
        self._own_notes: list[Note] = []
        undated = axis.times.ranks < 0
        self._skipped = (
            undated & rows_to_skip(source, self._raw, (), undated, self._own_notes)
            if undated.any()
            else undated
        )
        self._rows = np.flatnonzero(~self._skipped)
        _, firsts, self._periods = np.unique(periods[self._rows], return_index=True, return_inverse=True)
        self._firsts = self._rows[firsts]
        self._shared = {at: rows for at in self._raw if (rows := self._shared_rows(at)) is not None}
        self._shared.setdefault(axis.position, self._firsts)
        parts = dict(self._parts(wanted))
        self.headers = list(parts)
        self._parts_by_place = list(parts.values())
        added = [
            name for name, part in parts.items() if part.label is None and part.position not in self._shared
        ]
        used = labels.take(self._rows).names
        note = Note("tables.long_table", column=source.headers[key], labels=used, added=tuple(added))
        self.notes = [*source.notes, *self._own_notes, note]

    def _shared_rows(self, position: int) -> Array | None:
        """For each period, a row that holds the column's one value. None if it has several."""
        values = _comparable(self._raw[position])[self._rows]
        known = ~np.isnan(values)
        if not _is_constant_within(values[known], self._periods[known]):
            return None
        rows = self._firsts.copy()
        rows[self._periods[known]] = self._rows[known]
        return rows

    def _parts(self, wanted: Collection[str]) -> Iterator[tuple[str, _Part]]:
        headers = self._source.headers
        lookup = Headers(headers, wanted)
        asked = {position for name in wanted for position in lookup.matches(name)}
        amounts = [
            at
            for at, cells in self._raw.items()
            if at not in self._shared
            and headers[at]
            and not holds_labels(cells)
            and not _may_be_key(self._source, at)
        ]
        yield from (
            (headers[at], _Part(at))
            for at in self._raw
            if at in self._shared or (at in amounts and at in asked)
        )
        names = {_plain(name): name for name in sorted(wanted) if not lookup.matches(name)}
        # A label by itself stands for its one amount, or else for its money.
        main = (
            amounts
            if len(amounts) == 1
            else [at for at in amounts if names_money(headers[at]) and not _names_rate(headers[at])]
        )
        for code, label in enumerate(self._labels.names):
            for at in amounts:
                spellings = _spellings(label, headers[at]) | ({_plain(label)} if main == [at] else set())
                usual = label if header_key(headers[at]) in _ANY_VALUE else f"{label}_{headers[at]}"
                for name in [names[each] for each in sorted(spellings & names.keys())] or [usual]:
                    yield name, _Part(at, code)

    def read(self, positions: Collection[int], verbatim: Collection[int] = ()) -> dict[int, Column]:
        parts = {position: self._parts_by_place[position] for position in positions}
        varying = {
            part.position: self._raw[part.position]
            for part in parts.values()
            if part.position not in self._shared
        }
        notes: list[Note] = []
        numbers = read_numbers(varying, self._source, self._options.decimal, notes)
        members = {
            at: self._members(part, numbers, notes) for at, part in parts.items() if part.position in numbers
        }
        lacking = {position: np.zeros_like(self._skipped) for position in numbers}
        for position, rows in members.items():
            lacking[parts[position].position] |= rows & ~np.isfinite(numbers[parts[position].position])
        cells = [
            MissingCells(self._source.headers[at], self._raw[at], rows, "number")
            for at, rows in lacking.items()
        ]
        # A period that is to be dropped is left empty here, and counted where the others are.
        missing = self._options.missing
        found = resolve_missing(
            cells, self._skipped, missing, self._source, [] if missing == "drop" else notes
        )
        for position, values in numbers.items():
            numbers[position] = np.where(found.filled & lacking[position], 0.0, values)
        columns = {
            position: self._added_up(part, numbers[part.position], members[position], notes)
            if position in members
            else _taken(self._raw[part.position], self._shared[part.position])
            for position, part in parts.items()
        }
        self.notes = list(dict.fromkeys([*self.notes, *notes]))
        return columns

    def _members(self, part: _Part, numbers: Mapping[int, Array], notes: list[Note]) -> Mask:
        """The rows that add up to a column. A sum leaves out a label such as Total, if it covers the rest."""
        names = self._labels.names
        codes = self._labels.codes
        if part.label is not None:
            return np.asarray(codes == part.label)
        values = np.nan_to_num(numbers[part.position], posinf=0, neginf=0)
        suspects = [code for code, name in enumerate(names) if TOTAL_PHRASE.fullmatch(name)]
        rest = np.bincount(self._periods, (values * ~np.isin(codes, suspects))[self._rows])
        members = np.ones(len(codes), bool)
        for code in suspects:
            own = np.bincount(self._periods, (values * (codes == code))[self._rows])
            if rest.any() and (own >= rest - _TOLERANCE * np.abs(rest)).all():
                notes.append(
                    Note(
                        "tables.skipped_total_label",
                        column=self._source.headers[part.position],
                        label=names[code],
                    )
                )
                members &= codes != code
        return members

    def _added_up(self, part: _Part, values: Array, members: Mask, notes: list[Note]) -> Array:
        header = self._source.headers[part.position]
        kept = members[self._rows]
        counts, sums = (
            np.bincount(self._periods[kept], each, len(self._firsts))
            for each in (None, values[self._rows][kept])
        )
        is_rate = _names_rate(header)
        if is_rate and counts.max() > 1:
            name_one = f", or name one of them, as in `column: {self._labels.names[-1]}_{header}`"
            raise DataError(
                f"Column '{header}' has several values on one date, and as a rate it cannot be added up.",
                f"Keep one value for each date{name_one if part.label is None else ''}.",
            )
        if is_rate or header_key(header) in _ANY_VALUE:
            return np.where(counts > 0, sums, np.nan)
        # Ad platforms write no row for a channel that did not run.
        if part.label is not None and (absent := int(np.count_nonzero(counts == 0))):
            notes.append(
                Note(
                    "tables.absent_rows", column=header, label=self._labels.names[part.label], periods=absent
                )
            )
        return sums

    def preview(self, position: int) -> Column | None:
        at = self._parts_by_place[position].position
        return _taken(self._raw[at], self._shared[at][:PREVIEW_ROWS]) if at in self._shared else None

    def time_zone(self, position: int) -> str | None:
        return self._source.time_zone(self._parts_by_place[position].position)

    def place(self, row: int) -> str:
        return self._source.place(int(self._firsts[row]))


def _taken(column: Column, rows: Array) -> Column:
    return replace(column, codes=column.codes[rows]) if isinstance(column, Text) else column[rows]
