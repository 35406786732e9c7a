"""Which periods of a table hold each of a country's public holidays and big retail days."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from causal_dag.errors import DataError
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.times.headers import ends_periods

Days = NDArray[np.datetime64]

_DAY = np.timedelta64(1, "D")
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_ESTIMATED = re.compile(r" \([^()]*estimated\)$")  # A lunar holiday is the same one, announced or not.
_THURSDAY = 3


def holiday_indicators(country: str | None, dataset: Dataset, lag: int = 0) -> dict[str, NDArray[np.float64]]:
    """For each holiday that falls in the table, by name, a 0 or 1 for every period from the first.

    With a ``lag``, the 1 comes that many periods after the holiday. With no ``country``, they are the retail
    days and Easter.
    """
    assert dataset.period is not None
    periods, first, last = _spans(dataset, lag)
    earliest, latest = np.array([first[0], last[-1]]).astype("datetime64[Y]").astype(int) + 1970
    indicators: dict[str, NDArray[np.float64]] = {}
    for name, days in _holiday_dates(country, range(earliest, min(latest + 1, date.max.year))).items():
        holds = np.searchsorted(days, first, "left") < np.searchsorted(days, last, "right")
        if holds.any():
            indicators[name] = np.zeros(periods[-1] + 1)
            indicators[name][periods[holds]] = 1.0
    return indicators


def any_holiday(country: str, dataset: Dataset, lag: int = 0) -> NDArray[np.float64]:
    """All of `holiday_indicators` as one."""
    assert dataset.period is not None
    none = np.zeros(dataset.period.max() + 1)
    return np.asarray(np.max([none, *holiday_indicators(country, dataset, lag).values()], axis=0))


def dates_are_ambiguous(dataset: Dataset) -> bool:
    """Whether it matters that a date could be its period's first day or its last."""
    return dataset.spacing is not None and dataset.spacing.endswith(("week", "weeks", "days"))


def dates_end_periods(dataset: Dataset) -> bool:
    """Whether the time column's header, such as week_ending, says that a date is its period's last day."""
    return ends_periods(dataset.time_column or "")


def _spans(dataset: Dataset, lag: int) -> tuple[NDArray[np.int64], Days, Days]:
    """The distinct periods, with the first and the last day of the period ``lag`` before each."""
    assert dataset.period is not None
    assert dataset.dates is not None
    periods, rows = np.unique(dataset.period, return_index=True)
    days = dataset.dates[rows].astype("datetime64[D]")
    if len(days) < 2:
        raise DataError("Holidays need two periods or more, which show how long a period is.")
    months = days.astype("datetime64[M]")
    are_month_ends = bool(((days + _DAY).astype("datetime64[M]") != months).all())
    ends = are_month_ends or dates_end_periods(dataset)
    count = _MONTHS.get(dataset.spacing or "")
    if count and (are_month_ends or np.ptp(days - months) == 0):
        opening = months - lag * count - (count - 1 if ends else 0)
        return periods, opening.astype("datetime64[D]"), (opening + count).astype("datetime64[D]") - _DAY
    # Weeks and fiscal months may differ in length, so a period runs to its neighbour where it has one.
    jumps = np.diff(days) / _DAY
    usual = round(float(np.median(jumps / np.diff(periods))))
    between = np.where(np.diff(periods) == 1, jumps, usual)
    lengths = np.concatenate([[usual], between] if ends else [between, [usual]])
    further = (np.maximum(lengths, 1).astype(int) - 1) * _DAY
    days = days - lag * usual * _DAY
    return (periods, days - further, days) if ends else (periods, days, days + further)


@lru_cache(maxsize=16)
def _holiday_dates(country: str | None, years: range) -> dict[str, Days]:
    dates: dict[str, list[date]] = {}
    for name, day in sorted(_holidays(country, years) if country else _widely_kept_days(years)):
        dates.setdefault(name, []).append(day)
    return {name: np.array(days, "datetime64[D]") for name, days in dates.items()}


def _holidays(country: str, years: range) -> Iterator[tuple[str, date]]:
    import holidays

    # A language is named, so that the names do not follow the user's locale.
    plain = holidays.country_holidays(country)
    language = "en_US" if "en_US" in plain.supported_languages else plain.default_language
    public = holidays.country_holidays(country, years=years, observed=False, language=language)
    for day in public:
        for name in public.get_list(day):
            yield _ESTIMATED.sub("", name), day
    for year in years:
        yield from _retail_days(year).items()


def _widely_kept_days(years: range) -> Iterator[tuple[str, date]]:
    from dateutil.easter import easter

    for year in years:
        yield "Easter", easter(year)
        yield from _retail_days(year).items()


def _retail_days(year: int) -> dict[str, date]:
    november = date(year, 11, 1)
    fourth_thursday = november + timedelta(days=(_THURSDAY - november.weekday()) % 7 + 21)
    return {
        "Valentine's Day": date(year, 2, 14),
        "Black Friday": fourth_thursday + timedelta(days=1),
        "Cyber Monday": fourth_thursday + timedelta(days=4),
        "Christmas Eve": date(year, 12, 24),
        "New Year's Eve": date(year, 12, 31),
    }
