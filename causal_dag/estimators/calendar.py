"""The columns that stand for a calendar node, built from dates or from a count of periods.

A trend is the period's number, a weekly cycle is six indicators, and a yearly cycle is the Fourier terms
sin(2πkt) and cos(2πkt), with t in years. Holidays are an indicator each.
"""

from collections.abc import Iterator

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.errors import DataError
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.holidays import dates_are_ambiguous, dates_end_periods, holiday_indicators

HARMONICS = 3  # A convention for a smooth season. `auto` adds higher ones where the data call for them.
_A_MONDAY = np.datetime64("2000-01-03")
_DAYS_IN_A_YEAR = 365.25
_PERIODS_IN_A_YEAR = {"day": _DAYS_IN_A_YEAR, "month": 12, "quarter": 4, "year": 1}
_WEEKS_IN_A_YEAR = 52


def node_calendar(graph: Graph, name: str, dataset: Dataset) -> dict[str, Floats]:
    """A calendar node's columns, as `calendar_columns` gives them.

    A trend or a cycle spans its own lags, but holidays need columns for each lag with which they act.
    """
    details = graph.details(name)
    if details.country is None:
        return calendar_columns(str(details.calendar), dataset)
    if dataset.dates is None:
        raise DataError(
            f"The holidays of '{name}' need dates, but the periods are only numbered.",
            "Use a time column of dates, or give the node `columns:` that mark the holidays.",
        )
    return {
        f"[{holiday}, t-{lag}]" if lag else f"[{holiday}]": indicator
        for lag in sorted({0, *_delays(graph, name, frozenset())})
        for holiday, indicator in holiday_indicators(details.country, dataset, lag).items()
    }


def _delays(graph: Graph, node: str, passed: frozenset[str]) -> Iterator[int]:
    """How long a node takes to reach each measured one, directly or by way of latent nodes alone."""
    for edge in graph.edges:
        if edge.source != node or edge.bidirected:
            continue
        if edge.target not in graph.latent:
            yield edge.lag
        elif edge.target not in passed:
            onward = set(_delays(graph, edge.target, passed | {edge.target}))
            yield from (edge.lag + delay for delay in onward)


def calendar_columns(
    kind: str, dataset: Dataset, harmonics: range = range(1, HARMONICS + 1)
) -> dict[str, Floats]:
    """Columns by the suffix of their name, each with one value for every period from the first."""
    assert dataset.period is not None
    periods = np.arange(dataset.period.max() + 1, dtype=float)
    if kind == "trend":
        return {"": periods}
    days = None
    if dataset.dates is not None:
        days = np.zeros(len(periods))
        days[dataset.period] = (dataset.dates - _A_MONDAY) / np.timedelta64(1, "D")
    if kind == "weekly":
        weekday = np.floor(periods if days is None else days) % 7
        return {f"[day {day + 1}]": (weekday == day).astype(float) for day in range(1, 7)}
    length = _PERIODS_IN_A_YEAR.get(dataset.spacing or "", _WEEKS_IN_A_YEAR)
    # Months differ in length, so they are counted, not dated.
    years = periods / length if days is None or length <= 12 else days / _DAYS_IN_A_YEAR
    return {
        f"[{wave.__name__} {order}]": wave(2 * np.pi * order * years)
        for order in harmonics
        for wave in (np.sin, np.cos)
        if 2 * order < length or (2 * order == length and wave is np.cos)
    }


def calendar_note(name: str, kind: str, dataset: Dataset) -> Note | None:
    """What had to be assumed for want of dates, or about their meaning."""
    if kind == "holidays" and dates_are_ambiguous(dataset):
        return Note("graphs.dates_open_periods", name=name, is_last_day=dates_end_periods(dataset))
    if kind == "trend" or dataset.dates is not None or dataset.spacing in _PERIODS_IN_A_YEAR:
        return None
    if kind == "yearly":
        return Note("estimates.assumed_calendar", name=name, cycle="year", periods=_WEEKS_IN_A_YEAR)
    return Note("estimates.assumed_calendar", name=name, cycle="week", periods=7)
