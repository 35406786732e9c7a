"""Find time in a table whose headers do not show it: a counter, or rows that resemble the one before.

Errors that take rows as independent are too small by the root of 1 + 2 Σ ρx(k) ρe(k), where ρx is the
autocorrelation of the treatment given the controls, and ρe that of the residual (Bartlett 1935).
"""

import re
from collections.abc import Collection, Sequence

import numpy as np

from causal_dag.tables.cells import Array, Source, Text
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.impressions import is_log
from causal_dag.tables.labels import names_an_id
from causal_dag.tables.times.columns import possible_times
from causal_dag.tables.times.headers import hints_at_time
from causal_dag.tables.times.readings import Notation, Times

# Judgements, which tests/tables/test_row_order.py checks on independent, sorted and persistent rows.
_FEWEST_ROWS = 12
_LEAST_INFLATION = 1.15
_SIGNIFICANT = 2.5
_ROWS_TESTED = 5_000
_MOST_ROWS_OF_A_COUNTER = 200_000
_MOST_LABELS = 60
_TREND_DEGREE = 6
_UNNAMED = re.compile(r"Unnamed: \d+|__index_level_\d+__|")
_DIGITS = re.compile(r"\D{0,8}\d+(?:\.0*)?")


def find_counter(
    source: Source,
    data: Dataset,
    taken: Collection[int | None],
    outcome: str | None,
    treatments: Sequence[str],
    needs_time: bool,
) -> int | None:
    """A column that numbers the rows of ``data`` step by step. People are numbered so too, so it is the time
    only if its header or the graph says so, or if the rows persist in its order."""
    if not _FEWEST_ROWS <= data.rows <= _MOST_ROWS_OF_A_COUNTER:
        return None
    rows = slice(None) if data.source_rows is None else data.source_rows
    candidates = [at for at in range(len(source.headers)) if at not in taken and _may_count(source, at)]
    counters = {}
    for position, column in source.read(candidates).items():
        if isinstance(column, Text) or np.array_equal(column[:10], np.round(column[:10] * 1)):
            times = possible_times(column, source.headers[position], None)[0]
            if _counts_rows(times, times.ranks[rows], data.unit):
                counters[position] = times
    for position, times in counters.items():
        header = source.headers[position]
        # Numbers that go up by one may be IDs, even in the range of Excel's days.
        is_dated = times.are_dates and (
            times.notation is not Notation.EXCEL_DAYS or times.spacing.name != "day"
        )
        if is_dated or hints_at_time(header):
            return position
    for position, times in counters.items():
        if needs_time or (
            data.unit is None
            and persists(
                data, outcome, treatments, np.argsort(times.ranks[rows], kind="stable"), beyond_trend=True
            )
        ):
            return position
    return None


def _may_count(source: Source, position: int) -> bool:
    """A frame's saved index and an ID may have been given out after a sort, and so tell nothing."""
    header = source.headers[position]
    if _UNNAMED.fullmatch(header) or (names_an_id(header) and not hints_at_time(header)):
        return False
    top = source.preview(position)
    return top is None or (
        isinstance(top, Text)
        and any(top.spellings)
        and all(map(_DIGITS.fullmatch, filter(None, top.spellings[:5])))
    )


def _counts_rows(times: Times, ranks: Array, units: Array | None) -> bool:
    if len(times.distinct) < _FEWEST_ROWS or ranks.min() < 0:
        return False
    if units is None:
        is_once_each = np.bincount(ranks).max() == 1
    else:
        cells = len(np.unique(units * len(times.distinct) + ranks))
        is_once_each = cells == len(ranks) >= 2 * len(times.distinct) and not is_log(ranks, units)
    return bool(is_once_each) and times.spacing.first_uneven is None and times.spacing.regularity >= 0.9


def persists(
    data: Dataset,
    outcome: str | None,
    treatments: Sequence[str],
    order: Array | None = None,
    beyond_trend: bool = False,
) -> bool:
    """Whether errors for independent rows would be plainly too small, with the rows in this order.

    A table that was sorted by its outcome has residuals that persist too, but there the treatment does not,
    once the outcome is held fixed. So that is asked as well. A sort by any other column leaves a smooth
    trend, which is steep only at the ends. Only a true series persists ``beyond_trend``.
    """
    if outcome is None or outcome not in data.columns or data.rows < _FEWEST_ROWS:
        return False
    ends = data.rows // 10 if beyond_trend else 0
    tested = slice(ends, min(data.rows - ends, ends + _ROWS_TESTED))
    rows = tested if order is None else order[tested]
    columns = {
        key: _regressors(values[0, rows], len(data.levels.get(key, ())))
        for key, values in data.columns.items()
    }

    def residual(key: str, *without: str) -> Array:
        others = [each for name, each in columns.items() if name not in (key, *without)]
        return _autocorrelations(columns[key][:, 0], np.hstack([trend, *others]))

    count = len(columns[outcome])
    trend = np.polynomial.legendre.legvander(np.linspace(-1, 1, count), _TREND_DEGREE if beyond_trend else 0)
    if outcome in data.levels or not _is_significant(errors := residual(outcome), count):
        return False
    for treatment in (name for name in treatments if name in columns and name not in data.levels):
        own = residual(treatment, outcome)
        inflation = 1 + 2 * np.cumsum(own * errors).max()
        if (
            inflation > _LEAST_INFLATION
            and _is_significant(own, count)
            and _is_significant(residual(treatment), count)
        ):
            return True
    return False


def _regressors(values: Array, labels: int) -> Array:
    """Centred, and scaled so that no square overflows."""
    columns = (
        values[:, None] == np.arange(min(labels, _MOST_LABELS))
        if labels
        else values[:, None] / (np.abs(values).max() or 1)
    )
    return np.asarray(columns - columns.mean(axis=0))


def _autocorrelations(target: Array, regressors: Array) -> Array:
    """Of the residual, at lags from 1 to the root of its length."""
    left = target - regressors @ np.linalg.lstsq(regressors, target)[0]
    lags = range(1, int(np.sqrt(len(left))) + 1)
    if left @ left <= 1e-16 * (target @ target):
        return np.zeros(len(lags))
    return np.array([left[lag:] @ left[:-lag] for lag in lags]) / float(left @ left)


def _is_significant(autocorrelations: Array, rows: int) -> bool:
    """At the first lag, or at all together. For independent rows, each has a variance of 1 / rows."""
    together = autocorrelations.sum() / np.sqrt(len(autocorrelations))
    return bool(max(autocorrelations[0], together) * np.sqrt(rows) > _SIGNIFICANT)
