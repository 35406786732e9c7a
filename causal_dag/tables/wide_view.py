"""A table with a row for each date and channel, as platforms export it, seen with a column for each channel.

A column that is the same in all of a date's rows, as total sales are, counts once. An amount that differs
gives a column for each label, such as ``search_spend``, and under its own header their sum.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.words import listing
from causal_dag.errors import DataError
from causal_dag.tables.cells import (
    PREVIEW_ROWS,
    Array,
    Column,
    Mask,
    Source,
    Text,
    cell_at,
    empty_cells,
)
from causal_dag.tables.faults import MissingCells, resolve_missing
from causal_dag.tables.headers import Headers, header_key, names_money, words_of
from causal_dag.tables.labels import Labels, read_labels
from causal_dag.tables.numbers.columns import holds_labels, read_numbers
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.sameness import (
    comparable,
    is_constant_within,
    stray_rows,
)
from causal_dag.tables.times.axis import TimeAxis
from causal_dag.tables.times.columns import possible_times
from causal_dag.tables.times.headers import ends_periods
from causal_dag.tables.times.parts import limit_columns
from causal_dag.tables.totals import is_no_label, rows_to_skip, total_labels

_CHANNEL_WORDS = re.compile(
    r"channels?|source|medium|media|platform|network|campaign|ad(?:set|group)?|publisher|partner|tactic|vehicle"
    r"|placement|kanal|canal"
)
_METRIC_WORDS = re.compile(r"variables?|metrics?|measures?|kpis?")
_SPEND_WORDS = re.compile(r"spend|spent|costs?")
_CURRENCY_WORDS = re.compile(r"currency|währung|devise|moneda")
_RATE_WORDS = re.compile(
    r"e?cp[acimlpv]|ctr|cvr|roas|roi|rate|ratio|price|avg|average|mean|per|share|frequency|index|pct|percent"
)
_ANY_VALUE = ("value", "values", "val", "wert")  # The one column of a melted table, which may hold anything.


def may_be_key(source: Source, position: int) -> bool:
    """Numbers name channels only under a header such as campaign_id."""
    words = set(words_of(source.headers[position])) - {"id", "code", "no"}
    top = source.preview(position)
    return (isinstance(top, Text) and holds_labels(top)) or (bool(words) and all(map(names_channels, words)))


def names_channels(header: str) -> bool:
    return _has_word(_CHANNEL_WORDS, header) or _has_word(_METRIC_WORDS, header)


def _has_word(words: re.Pattern[str], header: str) -> bool:
    return any(map(words.fullmatch, words_of(header)))


def _names_rate(header: str) -> bool:
    return _has_word(_RATE_WORDS, header) or "%" in header or " / " in header


def plain(name: str) -> str:
    """So that spend[paid search], Paid Search spend and paid_search_spend differ only in order."""
    return "".join(re.findall(r"[^\W_]|[*?+]", header_key(name)))


def spellings_of(label: str, header: str) -> set[str]:
    return {plain(label + header), plain(header + label)}


@dataclass(frozen=True)
class _Part:
    """A column of the view: one of the table's, for one label or for all."""

    position: int
    label: int | None = None


class WideView(Source):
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
        self._wanted = wanted
        self._labels = labels
        self._key = key
        self.separator = source.separator
        self._raw = source.read(range(len(source.headers)), [key] if unit is None else [key, unit])
        self._own_notes: list[Note] = []
        undated = axis.times.ranks < 0
        self._skipped = (
            undated & rows_to_skip(source, self._raw, self._money(), undated, self._own_notes)
            if undated.any()
            else undated
        )
        self._rows = np.flatnonzero(~self._skipped)
        _, firsts, self._periods = np.unique(periods[self._rows], return_index=True, return_inverse=True)
        self._firsts = self._rows[firsts]
        self._shared = {at: rows for at in self._raw if (rows := self._shared_rows(at)) is not None}
        self._shared.setdefault(axis.position, self._firsts)
        for position in set(limit_columns(source)) - self._shared.keys():
            if (rows := self._widest_rows(position, axis)) is not None:
                self._shared[position] = rows
        parts: dict[str, _Part] = {}
        for name, part in self._parts(wanted):
            if (other := parts.setdefault(name, part)) != part and name in wanted:
                raise self._ambiguous(name, other, part)
        self.headers = list(parts)
        self._parts_by_place = list(parts.values())
        added = [
            name for name, part in parts.items() if part.label is None and part.position not in self._shared
        ]
        used = labels.take(self._rows).names
        note = Note("tables.long_table", column=source.headers[key], labels=used, added=tuple(added))
        self.notes = [*source.notes, *self._own_notes, note]

    def _money(self) -> Collection[Array]:
        """The amounts in which a total with no label shows."""
        source = self._source
        columns = {
            at: cells
            for at, cells in self._raw.items()
            if names_money(header := source.headers[at]) and not (_names_rate(header) or holds_labels(cells))
        }
        return read_numbers(columns, source, self._options.decimal, []).values()

    def _widest_rows(self, position: int, axis: TimeAxis) -> Array | None:
        """A campaign may stop early, so a period has its rows' earliest first day and latest last one."""
        header = self._source.headers[position]
        limit = possible_times(self._raw[position], header, next(iter(axis.times.orders), None))[0]
        if not limit.are_dates:
            return None
        ranks = limit.ranks[self._rows]
        order = np.lexsort((-ranks if ends_periods(header) else ranks, ranks < 0, self._periods))
        return np.asarray(self._rows[order[np.unique(self._periods[order], return_index=True)[1]]])

    def _ambiguous(self, name: str, *parts: _Part) -> DataError:
        meanings = (
            f"'{self._source.headers[part.position]}'"
            + ("" if part.label is None else f" of '{self._labels.names[part.label]}'")
            for part in parts
        )
        return DataError(
            f"'{name}' could be {listing(meanings, 'or')}.",
            "Spell them alike if they are one, or else rename one of them.",
        )

    def _shared_rows(self, position: int) -> Array | None:
        """For each period, a row that holds the column's one value. None if it has several."""
        values = comparable(self._raw[position])[self._rows]
        known = ~np.isnan(values)
        if not is_constant_within(values[known], self._periods[known]):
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
            and not may_be_key(self._source, at)
        ]
        yield from (
            (headers[at], _Part(at))
            for at in self._raw
            if at in self._shared or (at in amounts and at in asked)
        )
        names = {plain(name): name for name in sorted(wanted) if not lookup.matches(name)}
        # A label by itself stands for its one amount, or else for its money.
        money = [at for at in amounts if names_money(headers[at]) and not _names_rate(headers[at])]
        main = [at for at in money if _has_word(_SPEND_WORDS, headers[at])] or money or amounts
        for code, label in enumerate(self._labels.names):
            for at in amounts:
                spellings = spellings_of(label, headers[at]) | ({plain(label)} if main == [at] else set())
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
        totals = {at: self._totals(values) for at, values in numbers.items()}
        members = {
            at: self._members(part, totals[part.position], notes)
            for at, part in parts.items()
            if part.position in numbers
        }
        for position, part in parts.items():
            if position in members:
                self._require_addable(part, numbers[part.position], members[position])
            elif self.headers[position] in self._wanted:
                self._refuse_equal_spend(part.position)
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

    @cached_property
    def _breakdowns(self) -> dict[int, Labels]:
        """The columns of labels that differ between a date's rows, such as the channel and the device."""
        return {self._key: self._labels} | {
            at: read_labels(cells, self._source, at, []).filled()
            for at, cells in self._raw.items()
            if at != self._key and at not in self._shared and may_be_key(self._source, at)
        }

    def _totals(self, values: Array) -> list[tuple[int, int]]:
        """The column and the code of each label that stands for a total of other rows."""
        found = []
        amounts = np.nan_to_num(values[self._rows], posinf=0, neginf=0)
        for position, labels in self._breakdowns.items():
            codes = labels.codes[self._rows]
            own = total_labels(Labels(labels.names, codes), self._periods, amounts)
            amounts = np.where(np.isin(codes, own), 0, amounts)
            found += [(position, code) for code in own]
        return found

    def _members(self, part: _Part, totals: Collection[tuple[int, int]], notes: list[Note]) -> Mask:
        """The rows that add up to a column. A total is left out, unless it is the label asked for."""
        members = (
            ~self._skipped if part.label is None else ~self._skipped & (self._labels.codes == part.label)
        )
        for position, code in totals:
            labels = self._breakdowns[position]
            rows = members & (labels.codes == code)
            if (part.label is None or position != self._key) and rows.any():
                header = self._source.headers[part.position]
                notes.append(Note("tables.skipped_total_label", column=header, label=labels.names[code]))
                members &= ~rows
        return members

    def _require_addable(self, part: _Part, values: Array, members: Mask) -> None:
        headers = self._source.headers
        header = headers[part.position]
        strays = stray_rows(np.where(members, values, np.nan)[self._rows], self._periods)
        if strays and part.label is None and not self._is_own_spend(part.position):
            rows = self._rows[list(strays)].tolist()
            cells = (f"{cell_at(self._raw[part.position], row)} in {self._source.place(row)}" for row in rows)
            raise DataError(
                f"Column '{header}' has one value for nearly every date, but has {listing(cells)}.",
                "Give all of a date's rows the same value.",
            )
        for position, labels in self._breakdowns.items() if names_money(header) else ():
            if _has_word(_CURRENCY_WORDS, headers[position]):
                names = labels.take(np.flatnonzero(members & (values > 0))).names
                if len(currencies := [name for name in names if not is_no_label(name)]) > 1:
                    raise DataError(
                        f"Column '{header}' mixes currencies: {listing(currencies)}.", "Convert them to one."
                    )

    def _is_own_spend(self, position: int) -> bool:
        """Whether it is the one column of costs beside a column of channels."""
        headers = self._source.headers
        costs = [
            at
            for at, header in enumerate(headers)
            if _has_word(_SPEND_WORDS, header) and not _names_rate(header)
        ]
        is_bare = all(names_money(word) or word in ("amount", "ad") for word in words_of(headers[position]))
        return is_bare and costs == [position] and _has_word(_CHANNEL_WORDS, headers[self._key])

    def _refuse_equal_spend(self, position: int) -> None:
        filled = ~empty_cells(self._raw[position])[self._rows]
        if self._is_own_spend(position) and np.bincount(self._periods, filled).max() > 1:
            headers = self._source.headers
            raise DataError(
                f"On each date, '{headers[position]}' is the same for every '{headers[self._key]}', so it "
                "could be their total, or an equal share of it.",
                "Keep one row for each date, with the total.",
            )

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
        is_melted = header_key(header) in _ANY_VALUE or _has_word(
            _METRIC_WORDS, self._source.headers[self._key]
        )
        if is_rate or is_melted:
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
