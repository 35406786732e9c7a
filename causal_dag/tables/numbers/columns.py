"""Turn columns into numbers, under one decimal convention for the whole table."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import DataError
from causal_dag.tables.cells import Array, Column, Source, Text, quoted
from causal_dag.tables.numbers.spellings import (
    TRUTH_VALUES,
    Number,
    looks_numeric,
    parse_number,
    stands_for_nothing,
)

_BASELINE = re.compile(
    r"(?i)(?:control|ctrl|hold.?out|placebo|baseline|off|un(?:treated|exposed)|no[nt]?|without)(?:[\W_].*)?"
)
_SMALL_LIMIT = 0.25  # A judgement, as a share of the largest value in the column.
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{2,4}")


@dataclass(frozen=True)
class _Parsed:
    header: str
    text: Text
    numbers: list[Number | None]

    def first_place(self, code: int, source: Source) -> str:
        return source.place(int(np.argmax(self.text.codes == code)))

    def example(self, code: int, source: Source) -> str:
        return (
            f"{quoted(self.text.spellings[code])} in column '{self.header}', {self.first_place(code, source)}"
        )

    def readable(self) -> Iterator[tuple[int, Number]]:
        return ((code, number) for code, number in enumerate(self.numbers) if number is not None)


def holds_labels(column: Column) -> bool:
    """Whether a control is plainly made of labels."""
    if not isinstance(column, Text):
        return column.dtype.kind == "M"
    if column.categorical:
        return True
    counts = np.bincount(column.codes, minlength=len(column.spellings)).tolist()
    numeric = words = 0
    for spelling, count in zip(column.spellings, counts, strict=True):
        if looks_numeric(spelling) or spelling.casefold() in TRUTH_VALUES:
            numeric += count
        elif not stands_for_nothing(spelling):
            words += count
    if words > numeric:
        return True
    # Answers such as yes, no and maybe are labels.
    return words > 0 and not any(map(looks_numeric, column.spellings))


def read_numbers(
    columns: Mapping[int, Column], source: Source, decimal: str | None, notes: list[Note]
) -> dict[int, Array]:
    """Each column as floats, with NaN wherever a cell is not a number."""
    values = {}
    parsed = {}
    for position, column in columns.items():
        header = source.headers[position]
        if isinstance(column, Text) and (groups := _two_groups(column)):
            known = [groups.get(spelling.casefold(), np.nan) for spelling in column.spellings]
            values[position] = np.array(known)[column.codes]
            zero, one = groups
            notes.append(Note("tables.binary_labels", column=header, one=one, zero=zero))
        elif isinstance(column, Text):
            parsed[position] = _parse(header, column)
        elif column.dtype.kind == "M":
            raise DataError(f"Column '{header}' holds dates, where numbers are needed.")
        else:
            values[position] = column.astype(np.float64, copy=False)
    if parsed:
        # The source cast these from text, and their tops must agree with the rest on the decimal mark.
        cast = {p: top for p in columns if p not in parsed and isinstance(top := source.preview(p), Text)}
        tops = {position: _parse(source.headers[position], top) for position, top in cast.items()}
        decimal = decimal or _settle_decimal(tops | parsed, source, notes)
        for position, cells in parsed.items():
            _check_units(cells, source, notes)
            values[position] = _values(cells, decimal, notes)
    return values


def _two_groups(text: Text) -> dict[str, float]:
    """0 and 1 for two labels such as control and exposed, where just one says that it is the baseline."""
    if len(text.spellings) > 20 or any(map(parse_number, text.spellings)):
        return {}
    labels = {spelling.casefold() for spelling in text.spellings if not stands_for_nothing(spelling)}
    if len(labels) != 2 or len(zero := baselines(labels)) != 1 or labels <= TRUTH_VALUES.keys():
        return {}
    return {zero[0]: 0.0, min(labels - {*zero}): 1.0}


def baselines(labels: Collection[str]) -> list[str]:
    """The labels that say of themselves that they are the untreated group."""
    words = {label: label.casefold() for label in labels}
    zeros = (
        {"f"} if {*words.values()} == {"t", "f"} else {w for w, value in TRUTH_VALUES.items() if not value}
    )
    is_yes_no = any(TRUTH_VALUES.get(word) for word in words.values()) or zeros == {"f"}
    return [
        label for label, word in words.items() if _BASELINE.fullmatch(word) or (is_yes_no and word in zeros)
    ]


def _parse(header: str, text: Text) -> _Parsed:
    stored = text.stored_numbers
    numbers = [
        Number(stored[code], stored[code]) if code in stored else parse_number(spelling)
        for code, spelling in enumerate(text.spellings)
    ]
    return _Parsed(header, text, numbers)


def _values(cells: _Parsed, decimal: str, notes: list[Note]) -> Array:
    reading = ".,".index(decimal)
    distinct = np.array([number and number[reading] for number in cells.numbers], np.float64)
    if bounds := [code for code, number in cells.readable() if number.is_bound]:
        # Half of the limit is the usual stand-in for such a value. It will do if the limit is a small one.
        limits = distinct[bounds]
        are_rounded = not (distinct > np.floor(distinct)).any()  # Then <1 is as exact as any other cell.
        is_small = (limits > 0) & (limits <= max(_SMALL_LIMIT * np.fmax.reduce(distinct), are_rounded))
        distinct[bounds] = np.where(is_small, limits / 2, np.nan)
        cell = cells.text.spellings[bounds[0]]
        notes.append(
            Note("tables.under_a_limit", column=cells.header, cell=cell, value=float(distinct[bounds[0]]))
        )
    # Among amounts, "no" is a stray word rather than a zero.
    amounts = np.isfinite(distinct) & (distinct != 0) & (distinct != 1)
    if amounts.sum() <= 1:  # The one may be a total.
        for code, spelling in enumerate(cells.text.spellings):
            distinct[code] = TRUTH_VALUES.get(spelling.casefold(), distinct[code])
    values: Array = distinct[cells.text.codes]
    return values


def _witnesses(columns: Iterable[_Parsed]) -> dict[str, tuple[_Parsed, int]]:
    """A cell that allows only ``.``, one that allows only ``,`` and one that allows ``either``."""
    found: dict[str, tuple[_Parsed, int]] = {}
    for cells in columns:
        for code, (point, comma, *_) in cells.readable():
            if point != comma:
                mark = "." if comma is None else "," if point is None else "either"
                found.setdefault(mark, (cells, code))
    return found


def _settle_decimal(parsed: Mapping[int, _Parsed], source: Source, notes: list[Note]) -> str:
    found = _witnesses(parsed.values())
    examples = {mark: cells.example(code, source) for mark, (cells, code) in found.items()}
    if "." in found and "," in found:
        raise DataError(
            f"The table mixes decimal points ({examples['.']}) and decimal commas ({examples[',']}).",
            "Write every number the same way.",
        )
    marks = found.keys() - {"either"}
    if "either" in found and not marks:
        cells, code = found["either"]
        marks = _marks_elsewhere(source, parsed)
        if not marks and source.separator == "," and not _point_may_group(parsed.values(), source):
            cell = cells.text.spellings[code]
            place = cells.first_place(code, source)
            notes.append(Note("tables.assumed_decimal_point", cell=cell, column=cells.header, place=place))
            return "."
        if len(marks) != 1:
            number = cells.numbers[code]
            assert number is not None
            raise DataError(
                f"{examples['either']}, could be {number.with_point:g} or {number.with_comma:g}.",
                f"Give {flag('decimal', '.')} or {flag('decimal', ',')} to say which mark is the "
                "decimal one.",
            )
    if "," in marks:
        notes.append(Note("tables.decimal_comma"))
        return ","
    return "."


def _marks_elsewhere(source: Source, judged: Mapping[int, _Parsed]) -> set[str]:
    """The decimal marks that the table's other columns of numbers show."""
    others = []
    for position, header in enumerate(source.headers):
        top = None if position in judged else source.preview(position)
        if isinstance(top, Text) and not holds_labels(top):
            others.append(_parse(header, top))
    return _witnesses(others).keys() - {"either"}


def _point_may_group(columns: Iterable[_Parsed], source: Source) -> bool:
    """Signs that 1.250 is 1250: 980 in its column, a currency sign, or dates written 31.01.2024."""
    dotted = False
    for cells in columns:
        amounts = [
            (cells.text.spellings[code], number) for code, number in cells.readable() if number.with_point
        ]
        own = [number for spelling, number in amounts if "." in spelling]
        if own and (len(own) < len(amounts) or any(number.currency for number in own)):
            return True
        dotted = dotted or bool(own)
    tops = (source.preview(position) for position in range(len(source.headers)))
    return dotted and any(isinstance(top, Text) and _DOTTED_DATE.fullmatch(top.spellings[0]) for top in tops)


def _check_units(cells: _Parsed, source: Source, notes: list[Note]) -> None:
    amounts = [(code, number) for code, number in cells.readable() if number.with_point or number.with_comma]
    currencies = {number.currency for _, number in amounts} - {""}
    if len(currencies) > 1:
        raise DataError(
            f"Column '{cells.header}' mixes currencies: {listing(sorted(currencies))}.",
            "Convert them to one.",
        )
    by_percent = {number.percent: code for code, number in reversed(amounts)}
    if len(by_percent) == 2:
        raise DataError(
            f"Percentages ({cells.example(by_percent[True], source)}) are mixed with plain numbers "
            f"({cells.example(by_percent[False], source)}).",
            "Write the whole column one way.",
        )
    if True in by_percent:
        notes.append(Note("tables.percentages", column=cells.header))
