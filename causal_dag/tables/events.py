"""Plain columns, row for row: IDs, labels, flags and times to the second, with no time axis or order."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

import numpy as np

from causal_dag.core.notes import Note, in_words
from causal_dag.errors import DataError, suggest
from causal_dag.tables.cells import Array, Column, Mask, Source, Text, as_text, cell_at, empty_cells, quoted
from causal_dag.tables.faults import MissingCells, refuse_ragged, refuse_unreadable, resolve_missing
from causal_dag.tables.formulas import unguard
from causal_dag.tables.headers import Headers
from causal_dag.tables.labels import Labels, read_labels, sorted_labels
from causal_dag.tables.numbers.columns import holds_labels, read_numbers
from causal_dag.tables.numbers.spellings import stands_for_nothing
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.sources import open_source
from causal_dag.tables.times.columns import possible_times, settle_order
from causal_dag.tables.times.spellings import UNIX_SECONDS, parse_date

_DAY_AND_CLOCK = r"^(?P<day>.*?)(?:(?:[Tt]|,?\s+)(?P<clock>\d\d?:\d\d(?::\d\d)?)(?:[.,]\d+)?(?P<rest>.*))?$"
_ZONED = re.compile(r"(?i):\d\d.*(?:z|utc|gmt|[-+]\d\d:?(?:\d\d)?)$")
_WHOLE_FLOAT = re.compile(r"(?<=\d)\.0$")  # 501 becomes 501.0 in a frame with an empty cell.
_EXCEL_1970 = 25_569.0
_SECONDS = "datetime64[s]"
_MIDNIGHT = datetime(2000, 1, 1)


@dataclass(frozen=True)
class Stamps:
    """Times to the second. With a zone they are in UTC, and without one they are as the clock showed them."""

    times: Array
    zone: Any = None  # A name or a tzinfo.


class EventTable:
    """A path or a frame. `find` the columns, `load` them, interpret each, and then ask for `usable_rows`."""

    def __init__(self, given: Any, wanted: Collection[str], options: ReadOptions) -> None:
        """``wanted`` holds the headers that may be asked for, which guide the search for the header row."""
        self._options = options
        self.source: Source = open_source(given, wanted, None, options)
        self._headers = Headers(self.source.headers, wanted)
        self._raw: dict[int, Column] = {}
        self._missing_cells: list[MissingCells] = []
        self._notes: list[Note] = []

    @property
    def notes(self) -> list[Note]:
        return [*self.source.notes, *self._notes]

    def find(self, names: Sequence[str]) -> int | None:
        """The position of the first of these headers that the table has."""
        return next((found for name in names if (found := self._headers.find(name)) is not None), None)

    def require(self, names: Sequence[str], option: str) -> int:
        """As `find`. ``option`` names the column, and is spelt as a message would show it."""
        if (position := self.find(names)) is None:
            repair = f"{suggest(names[0], filter(None, self.source.headers))} Name it with {option}."
            raise DataError(f"There is no column '{names[0]}'.", repair.lstrip())
        return position

    def load(self, positions: Collection[int], verbatim: Collection[int]) -> None:
        """Those in ``verbatim`` are IDs or labels, in which 007 is not 7."""
        self._raw = self.source.read(dict.fromkeys(positions), verbatim)
        if not len(next(iter(self._raw.values()))):
            raise DataError("The table has no rows below its header.")

    def ids(self, position: int) -> Labels:
        """Unlike labels, IDs that differ only in letter case are different."""
        column = self._raw[position]
        if not isinstance(column, Text) and column.dtype.kind in "iu":
            distinct, codes = np.unique(column, return_inverse=True)
            return sorted_labels(list(map(str, distinct.tolist())), codes)
        text = as_text(column)
        names = [_WHOLE_FLOAT.sub("", unguard(spelling)) for spelling in text.spellings]
        ids = sorted_labels(["" if stands_for_nothing(name) else name for name in names], text.codes)
        self._lacks(position, ids.codes < 0)
        return ids

    def labels(self, position: int, may_be_empty: bool = False) -> Labels:
        labels = read_labels(self._raw[position], self.source, position, self._notes)
        if not may_be_empty:
            self._lacks(position, labels.codes < 0)
        return labels

    def holds_labels(self, position: int) -> bool:
        return holds_labels(self._raw[position])

    def numbers(self, position: int) -> Array:
        column = self._raw[position]
        values = read_numbers({position: column}, self.source, self._options.decimal, self._notes)[position]
        if (lacking := ~np.isfinite(values)).any():
            refuse_unreadable(
                MissingCells(self.source.headers[position], column, lacking, "number"), self.source
            )
        self._lacks(position, lacking)
        return values

    def flags(self, position: int) -> Mask:
        values = self.numbers(position)
        odd = np.isfinite(values) & (values != 0) & (values != 1)
        self._refuse(position, odd, "is neither yes nor no", "Write 1 and 0, yes and no, or true and false.")
        return np.asarray(values == 1)

    def stamps(self, position: int) -> Stamps:
        column = self._raw[position]
        header = self.source.headers[position]
        if not isinstance(column, Text) and column.dtype.kind == "M":
            times = column.astype(_SECONDS)
            stamps = Stamps(times, self._stored_zone(position, times))
        else:
            stamps = _counted_times(column) or spelt_times(as_text(column), header, self._options.date_order)
        if (lacking := np.isnat(stamps.times)).any():
            repair = "Write the date and the time in one column, such as 2024-01-31 08:15:00."
            said = ~empty_cells(column)
            if isinstance(column, Text):
                said &= ~column.where(map(stands_for_nothing, column.spellings))
            self._refuse(position, lacking & said, "is not a time like the others", repair)
            self._lacks(position, lacking)
        return stamps

    def usable_rows(self) -> Mask:
        """The rows with a value in every interpreted column. Others are refused, or dropped if so asked."""
        blank = np.ones(len(next(iter(self._raw.values()))), bool)
        for column in self._raw.values():
            blank &= empty_cells(column)
        refuse_ragged(self.source, blank)
        lacking = [replace(cells, rows=cells.rows & ~blank) for cells in self._missing_cells]
        lacking = [cells for cells in lacking if cells.rows.any()]
        if lacking:
            blank |= resolve_missing(lacking, self._options.missing, self.source, self._notes)
        if blank.all():
            raise DataError("No rows are left to use.", " ".join(in_words(self._notes)))
        return ~blank

    def _lacks(self, position: int, rows: Mask) -> None:
        # Like a unit's, these cells cannot be filled with zero.
        self._missing_cells.append(
            MissingCells(self.source.headers[position], self._raw[position], rows, "unit")
        )

    def _refuse(self, position: int, rows: Mask, fault: str, repair: str) -> None:
        if rows.any():
            row = int(rows.argmax())
            cell = quoted(cell_at(self._raw[position], row))
            header = self.source.headers[position]
            raise DataError(
                f"Column '{header}' has {cell} in {self.source.place(row)}, which {fault}.", repair
            )

    def _stored_zone(self, position: int, times: Array) -> Any:
        """Sources hand zoned times over in UTC without saying so, and dates alone as they stand."""
        of_day = times[~np.isnat(times)].view(np.int64) % 86_400
        if not (of_day != of_day[:1]).any():
            return None
        top = self.source.preview(position)
        spelt = UTC if isinstance(top, Text) and any(map(_ZONED.search, top.spellings)) else None
        return self.source.time_zone(position) or spelt


def _counted_times(column: Column) -> Stamps | None:
    """Excel's days, or seconds since 1970, or thousandths, millionths or billionths of those."""
    if isinstance(column, Text):
        try:
            column = np.array([float(spelling or "nan") for spelling in column.spellings])[column.codes]
        except ValueError:
            return None
    known = np.isfinite(column)
    low, high = UNIX_SECONDS
    as_days = np.round((column - _EXCEL_1970) * 86_400.0)
    zone = None if ((as_days >= low) & (as_days <= high)).sum() > known.sum() / 2 else UTC
    column = column if zone else as_days
    for scale in (1, 10**3, 10**6, 10**9) if known.any() else ():
        if low <= np.median(column[known]) / scale <= high:
            known &= (column >= low * scale) & (column <= high * scale)
            times = (np.where(known, column, 0) // scale).astype(np.int64).view(_SECONDS)
            return Stamps(np.where(known, times, np.datetime64("NaT", "s")), zone)
    return None


def spelt_times(text: Text, header: str, date_order: str | None) -> Stamps:
    """Nearly every cell differs, but there are few days and few times of day, so those are parsed apart."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def distinct(cells: Any) -> Text:
        encoded = cells.fill_null("").dictionary_encode()
        return Text(encoded.dictionary.to_pylist(), encoded.indices.to_numpy()[text.codes])

    parts = pc.extract_regex(pa.array(text.spellings, pa.string()), _DAY_AND_CLOCK)
    days = distinct(parts.field("day"))
    clocks = distinct(parts.field("clock"))
    read = settle_order(possible_times(days, header, date_order), days, header)
    if not read.are_dates:
        return Stamps(np.full(len(text), "NaT", _SECONDS))
    dates = np.append(read.distinct.astype(_SECONDS), np.datetime64("NaT", "s"))[read.ranks]

    faces = np.array([[*map(int, (clock or "0:0").split(":")), 0][:3] for clock in clocks.spellings])
    hour, minute, second = faces[clocks.codes].T
    # What follows the clock, such as "pm" or "+01:00", is parsed once for each hour that it follows.
    rests = distinct(parts.field("rest"))
    pairs, pair = np.unique(rests.codes * 100 + hour, return_inverse=True)
    spelt = [f"{_MIDNIGHT:%F} {code % 100}:00{rests.spellings[code // 100]}" for code in pairs.tolist()]
    moments = [parse_date(each).get("ymd") for each in spelt]
    shifts = np.array([at and at.local - at.offset - _MIDNIGHT for at in moments], "timedelta64[s]")
    past_the_hour = (60 * minute + second).astype("timedelta64[s]")
    times = np.where(minute < 60, dates + shifts[pair] + past_the_hour, np.datetime64("NaT", "s"))

    zoned = np.array([bool(_ZONED.search(each)) for each in spelt])[pair][~np.isnat(times)]
    if not zoned.any():
        return Stamps(times)
    if not zoned.all():
        raise DataError(
            f"Some times in column '{header}' have a time zone and some have none.", "Write them all one way."
        )
    offsets = np.array([at.offset.total_seconds() if at else 0 for at in moments])[pair]
    usual = np.quantile(offsets, 0.5, method="lower")
    return Stamps(times, timezone(timedelta(seconds=float(usual))))
