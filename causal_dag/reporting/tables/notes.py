"""The notes on what a reader decided on the user's behalf. A ``place`` is a row as its source names it."""

from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing
from causal_dag.tables.cells import quoted
from causal_dag.tables.labels import EMPTY_LABEL
from causal_dag.tables.times.readings import Notation
from causal_dag.tables.times.spacing import one_step

_NOTATIONS = {
    Notation.DAY_FIRST: "day first",
    Notation.MONTH_FIRST: "month first",
    Notation.YEAR_FIRST: "year first",
    Notation.YEAR_MONTH_DAY: "as year, month and day",
    Notation.WITH_HOUR: "as year, month, day and hour",
    Notation.WITH_MINUTE: "as year, month, day, hour and minute",
    Notation.WITH_SECOND: "as year, month, day, hour, minute and second",
    Notation.YEAR_MONTH: "as year and month",
    Notation.YEAR_ISO_WEEK: "as year and ISO week",
    Notation.YEAR_WEEK: "as year and week",
    Notation.SUNDAY_WEEK: "as year and week, with weeks from Sunday that are cut at New Year",
    Notation.MONDAY_WEEK: "as year and week, with weeks from Monday that are cut at New Year",
    Notation.NEW_YEAR_WEEK: "as year and week, with weeks that are counted from 1 January",
    Notation.EXCEL_DAYS: "as Excel day numbers",
    Notation.UNIX_TIME: "as Unix times",
}
_WEEKDAYS = ("Mondays", "Tuesdays", "Wednesdays", "Thursdays", "Fridays", "Saturdays", "Sundays")

# The layout of a file.


def chosen_sheet(sheet: str) -> str:
    return f"Read sheet '{sheet}'; {flag('sheet')} names another."


def skipped_remarks(rows: int, first_row: int, first_cell: str) -> str:
    return f"Skipped {counted(rows, 'row')} of remarks, from row {first_row} ({quoted(first_cell)})."


def repeated_headers(repeats: int) -> str:
    return f"Skipped {counted(repeats, 'repeat')} of the header."


def skipped_totals(rows: int, first_places: tuple[str, ...], label: str | None) -> str:
    labelled = "" if label is None else f", labelled {quoted(label)}"
    return f"Skipped {counted(rows, 'total row')} ({_places(rows, first_places)}{labelled})."


def kept_false_totals(rows: int, first_places: tuple[str, ...]) -> str:
    return f"Kept {_places(rows, first_places)}: labelled like a total, but not adding up as one."


def skipped_total_unit(unit: str) -> str:
    return f"Skipped the unit {quoted(unit)}, which is the sum of the others."


def long_table(column: str, labels: tuple[str, ...], added: tuple[str, ...]) -> str:
    sums = f" By itself, {listing(map(repr, added), 'or')} stands for their sum." if added else ""
    return (
        f"The table has a row for each date and '{column}', and was read as a column for each of "
        f"{listing(map(quoted, labels), most=4)}.{sums}"
    )


def absent_rows(column: str, label: str, periods: int) -> str:
    return (
        f"Took '{column}' as 0 for {quoted(label)} in {counted(periods, 'period')} in which that has no row."
    )


def skipped_total_label(column: str, label: str) -> str:
    return f"Left {quoted(label)} out of the sum of '{column}', as it is a total itself."


def _places(rows: int, first_places: tuple[str, ...]) -> str:
    others = rows - len(first_places)
    return listing([*first_places, f"{others:,} more"] if others else first_places)


# Numbers, labels and empty cells.


def assumed_decimal_point(cell: str, column: str, place: str) -> str:
    return (
        f"Took the point as the decimal mark in {quoted(cell)} in column '{column}', {place}, as the file is "
        f"separated by commas; {flag('decimal', ',')} reads it the other way."
    )


def decimal_comma() -> str:
    return "Read numbers with a decimal comma."


def percentages(column: str) -> str:
    return f"Read the percentages in '{column}' as fractions: 5% is 0.05."


def under_a_limit(column: str, cell: str, value: float) -> str:
    return f"In '{column}', read {quoted(cell)} as {value:g}, which is half of that limit."


def binary_labels(column: str, one: str, zero: str) -> str:
    return f"In '{column}', read {quoted(one)} as 1 and {quoted(zero)} as 0."


def merged_labels(column: str, merged: tuple[tuple[str, str], ...]) -> str:
    pairs = (f"{quoted(spelling)} as {quoted(label)}" for spelling, label in merged)
    return f"In '{column}', counted {listing(pairs, most=3)}."


def undeclared_set(node: str, example: str) -> str:
    return (
        f"Each cell of '{node}' counts as one label. If {quoted(example)} lists segments, give the "
        "node `type: set` in the graph."
    )


def dropped_rows(rows: int, empty_cells: tuple[tuple[str, int], ...]) -> str:
    return f"Dropped {_rows_without_values(rows, empty_cells)}."


def weightless_rows(rows: int) -> str:
    return f"Left out {counted(rows, 'row')} with a weight of 0."


def zero_filled_rows(rows: int, empty_cells: tuple[tuple[str, int], ...], has_labels: bool) -> str:
    category = f" A missing label became the category '{EMPTY_LABEL}'." if has_labels else ""
    return f"Filled with zero {_rows_without_values(rows, empty_cells)}.{category}"


def _rows_without_values(rows: int, empty_cells: tuple[tuple[str, int], ...]) -> str:
    columns = listing(f"'{column}' ({cells:,})" for column, cells in empty_cells)
    return f"{counted(rows, 'row')} with no value in {columns}"


# Time and units.


def detected_time(column: str, spacing: str) -> str:
    return (
        f"Took the table as a time series in '{column}', with steps of {one_step(spacing)}; "
        f"{flag('time', 'none')} takes the rows as independent."
    )


def separate_events(column: str) -> str:
    return f"Took the rows as separate events, not as periods of '{column}'."


def uneven_dates(columns: tuple[str, ...]) -> str:
    names = listing(f"'{column}'" for column in columns)
    return f"Took the rows as independent, as the dates in {names} are not evenly spaced."


def date_notation(column: str, notation: Notation, earliest: str) -> str:
    return f"Read the dates in '{column}' {_NOTATIONS[notation]}: the earliest is {earliest}."


def completed_times(column: str, others: tuple[str, ...], earliest: str) -> str:
    return f"Read the time from {listing(map(repr, (column, *others)))} together: the earliest is {earliest}."


def rounded_dates(column: str, spacing: str) -> str:
    return f"The dates in '{column}' are only roughly {one_step(spacing)} apart, and count as such."


def part_periods(column: str, periods: tuple[str, ...]) -> str:
    count = counted(len(periods), "period")
    return f"Left out {count} of '{column}' with fewer days than the rest: {listing(periods, most=8)}."


def sunken_ends(column: str, periods: tuple[str, ...]) -> str:
    return (
        f"Left out {listing(periods)} of '{column}' as only part of a period: the amounts fall together "
        "there, as they do nowhere else. A column of each period's last day, such as 'end_date', settles it."
    )


def clock_changes(column: str) -> str:
    return (
        f"The clocks change for daylight saving in '{column}'. Every time is read on the first one's clock."
    )


def closed_times(column: str, absent_days: tuple[int, ...]) -> str:
    absent = (
        listing(_WEEKDAYS[day] for day in absent_days) if absent_days else "the times that it usually lacks"
    )
    return f"In '{column}', {absent} are no gaps: a lag reaches back to the period before them."


def persistent_rows() -> str:
    return (
        "The table has no time column, but each row resembles the one before, so the rows were taken "
        f"as a series. Name a time with {flag('time')}, or give {flag('time', 'none')} if the "
        "rows are independent."
    )


def gaps(gaps: int, missing_periods: int) -> str:
    return f"{_gap_count(gaps, missing_periods)} Lags do not cross a gap."


def bridged_gaps(gaps: int, missing_periods: int) -> str:
    count = _gap_count(gaps, missing_periods)
    return f"{count} Spend carries over a gap, in which it is taken to have been its unit's mean."


def _gap_count(gaps: int, missing_periods: int) -> str:
    return f"The series has {counted(gaps, 'gap')} ({counted(missing_periods, 'period')} missing)."


def single_row_units(units: tuple[str, ...]) -> str:
    names = listing(map(quoted, units), most=3)
    return f"A unit with one row adds nothing to the fit. Check the spelling of {names}."


# The arms of a treatment.


def dropped_mixed_units(treatment: str, units: int, all_units: int, rows: int) -> str:
    return (
        f"Left out {counted(units, 'unit')} of {all_units:,} ({counted(rows, 'row')}) with more than one "
        f"value of '{treatment}'. The effect is that among the rest, who tend to have fewer rows and a more "
        "certain treatment."
    )


def arm_and_control_only() -> str:
    return (
        "Only the rows of the arm and of the control are used, so unless arms were assigned at random, each "
        "arm's effect is for different people."
    )
