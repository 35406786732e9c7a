"""The columns of a log that are no labels: 0 or 1, probabilities and times."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa

from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import DataError
from causal_dag.tables.arrow.conversion import from_arrow
from causal_dag.tables.cells import DAY, Array, Mask, Text, spell, text_from_cells
from causal_dag.tables.logs.cells import lone_bytes
from causal_dag.tables.logs.stream import Batch
from causal_dag.tables.numbers.spellings import TRUTH_VALUES, parse_number
from causal_dag.tables.times.spellings import ORDERS, UNIX_SECONDS, Moment, parse_date

SECOND = 1_000_000  # Dates are held as microseconds since 1970, which floats hold exactly.
_EPOCH = datetime(1970, 1, 1)
_SECONDS = re.compile(r"(?<=\d:\d\d:)([0-5]\d(?:\.\d+)?)")
# Ten digits that start with 19 are a Unix time.
_PACKED = re.compile(r"(20\d\d|19\d\d(?=\d{4}$))(\d\d)(\d\d)(\d\d)?(\d\d)?(\d\d)?")


def as_number(cell: str) -> float:
    """NaN for what is no number."""
    found = parse_number(cell)
    value = found and (found.with_comma if found.with_point is None else found.with_point)
    return math.nan if value is None else value


def _numbers(batch: Batch, position: int) -> Array:
    with suppress(pa.ArrowInvalid):
        return np.asarray(from_arrow(batch.cells(position, typed=True).cast(pa.float64(), safe=False)))
    text = batch.text(position)
    return np.array([as_number(cell) for cell in text.spellings])[text.codes]


def _require(valid: Mask, batch: Batch, position: int, expected: str, repair: str) -> None:
    if not valid.all():
        raise DataError(f"{batch.describe(position, int(valid.argmin()))}, where {expected} belongs.", repair)


def read_zero_or_one(batch: Batch, position: int) -> Array:
    digits: Array = np.concatenate([lone_bytes(piece, position) for piece in batch.pieces]) - float(ord("0"))
    if ((digits == 0) | (digits == 1)).all():
        return digits
    text = batch.text(position)
    meanings = [TRUTH_VALUES.get(cell.casefold(), as_number(cell)) for cell in text.spellings]
    values: Array = np.array(meanings)[text.codes]
    repair = "Give every row 0 or 1 (or true or false) there, or take the row out."
    _require((values == 0) | (values == 1), batch, position, "a label of 0 or 1", repair)
    return values


def read_probabilities(batch: Batch, position: int) -> Array:
    values = _numbers(batch, position)
    repair = "Give every row a number above 0 and below 1 there."
    _require((values > 0) & (values < 1), batch, position, "a probability", repair)
    return values


class TimeColumn:
    """Dates, Unix times or a counter. The first batch settles which, and how they are written."""

    def __init__(self, first: Batch, position: int, date_order: str | None) -> None:
        self._position = position
        self._given_order = date_order
        self._order: str | None = None
        number = as_number(first.cells(position)[0].as_py().strip())
        self._is_text = math.isnan(number)
        self._is_packed = not math.isnan(_unpacked(number))
        ticks = (10**power for power in (0, 3, 6, 9))
        self._per_second = next((n for n in ticks if UNIX_SECONDS[0] <= number / n <= UNIX_SECONDS[1]), 0)
        self.are_dates = self._is_text or self._is_packed or self._per_second > 0

    @property
    def date_order(self) -> str | None:
        """The order of day and month, if the dates so far have needed one."""
        return self._order

    def read(self, batch: Batch) -> Array:
        times: Array = self._dates(batch) if self._is_text else _numbers(batch, self._position)
        if self._is_packed:
            distinct, codes = np.unique(times, return_inverse=True)
            times = np.array([_unpacked(number) for number in distinct.tolist()])[codes]
        elif self._per_second:
            seconds = times / self._per_second
            plausible = (seconds >= 0) & (seconds <= UNIX_SECONDS[1])
            times = np.where(plausible, np.round(times * (SECOND / self._per_second)), np.nan)
        repair = "Give every row a time, written as in the first row."
        _require(np.isfinite(times), batch, self._position, "a time", repair)
        return times

    def _dates(self, batch: Batch) -> Array:
        cells = batch.cells(self._position, typed=True)
        if cells.type == pa.string() and cells[0].as_py().endswith(" UTC"):  # As BigQuery writes them.
            from pyarrow.compute import replace_substring

            cells = replace_substring(cells, " UTC", "Z")
        # A cast that fails is slow, so the first cell is tried alone.
        for kind in (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
            with suppress(pa.ArrowInvalid):
                cells[:1].cast(kind)
                nanoseconds = np.asarray(from_arrow(cells.cast(kind).cast(pa.int64())))
                return np.asarray(nanoseconds // 1000, np.float64)
        text = batch.text(self._position)
        minutes, seconds = _without_seconds(text.spellings)
        parsed = [parse_date(cell) for cell in minutes.spellings]
        codes = minutes.codes[text.codes]
        orders = [order] if (order := self._order or self._given_order) else list(ORDERS)
        readings = {order: np.array([_ticks(each.get(order)) for each in parsed]) for order in orders}
        unread = {order: int(np.isnan(times).sum()) for order, times in readings.items()}
        fitting = [order for order in orders if unread[order] == min(unread.values())]
        times = readings[fitting[0]]
        for other in fitting[1:]:
            if (differs := (np.abs(readings[other] - times) > 0)[codes]).any():
                raise DataError(
                    f"{batch.describe(self._position, int(differs.argmax()))}, a date that can be read in "
                    "more than one way.",
                    f"Give {listing((flag('date_order', order) for order in fitting), 'or')}.",
                )
        if len(fitting) == 1:
            self._order = fitting[0]
        spread: Array = times[codes] + seconds[text.codes]
        return spread


def _without_seconds(cells: Sequence[str]) -> tuple[Text, Array]:
    """Each cell's minute, of which there are few to parse, and the time since."""
    parts = [_SECONDS.split(cell, 1) for cell in cells]
    seconds = np.array([float(each[1]) if each[1:] else 0.0 for each in parts])
    return text_from_cells("00".join(each[::2]) for each in parts), np.round(seconds * SECOND)


def _unpacked(number: float) -> float:
    """From digits such as 20240131, which may go on to the hour, the minute and the second."""
    with suppress(ValueError):
        if found := _PACKED.fullmatch(spell(number)):
            year, month, day, hour, minute, second = map(int, found.groups("0"))
            return (datetime(year, month, day, hour, minute, second) - _EPOCH) / timedelta(microseconds=1)
    return math.nan


def _ticks(moment: Moment | None) -> float:
    return math.nan if moment is None else (moment.local - _EPOCH - moment.offset) / timedelta(microseconds=1)


def show_time(time: float, is_date: bool, with_clock: bool = False) -> str:
    """Midnight is shown as its day alone, unless ``with_clock``."""
    if not is_date:
        return spell(float(time))
    moment = _EPOCH + timedelta(microseconds=time)
    return str(moment) if with_clock or time % DAY else str(moment.date())
