"""What a header says about time."""

import re
from functools import lru_cache

from causal_dag.tables.headers import header_key, words_of

_WEEK_WORDS = "week|wk|woche|kw|semaine|semana|settimana"
_MONTH_WORDS = "month|monat|mois|mes"
_YEAR_WORDS = "year|yr|fy|jahr|année|año|ano|anno|jaar"
_TIME_WORDS = f"date|datum|fecha|day|quarter|period|time|{_WEEK_WORDS}|{_MONTH_WORDS}|{_YEAR_WORDS}"
_HEADER = (
    r"(?:(?:iso|year|date|fiscal|calendar|kalender)_?){{0,2}}(?:{})"
    r"(?:_?(?:id|key|index|no|num|number|of_year|start|starting|end|ending|range))?(?:_date)?"
)
_ENDING = r"(?:week|wk|period)?end(?:ing|ed|s|date)?"
_START_WORDS = r"(?:week|wk|period)?start(?:ing|ed|s|date)?|begin(?:ning|s|n)?|from|von|début|inicio"


@lru_cache(maxsize=4096)
def _is(words: str, header: str) -> bool:
    return re.fullmatch(_HEADER.format(words), header_key(header)) is not None


@lru_cache(maxsize=4096)
def _has(words: str, header: str) -> bool:
    return any(re.fullmatch(words, word) for word in words_of(header))


def names_time(header: str) -> bool:
    """Such as week, fiscal_year or date_key. Under these, any whole numbers may count periods."""
    return _is(_TIME_WORDS, header) or numbers_periods(header)


def numbers_periods(header: str) -> bool:
    """Such as Google Analytics' Nth week, which is the time even where it repeats."""
    return re.fullmatch(rf"nth_?(?:{_TIME_WORDS}|hour)", header_key(header)) is not None


def names_years(header: str) -> bool:
    return _is(_YEAR_WORDS, header)


def names_part_of_a_year(header: str) -> bool:
    return _is(f"{_WEEK_WORDS}|{_MONTH_WORDS}", header)


def names_months(header: str) -> bool:
    return _is(_MONTH_WORDS, header)


def names_days(header: str) -> bool:
    return re.fullmatch(r"(?:day|tag|jour|día|dia)(?:_?of_?(?:the_)?month)?", header_key(header)) is not None


def names_hours(header: str) -> bool:
    return (
        re.match(r"(?:hour|time|stunde|uhrzeit|heure|hora)(?:_?of_?(?:the_)?day|$)", header_key(header))
        is not None
    )


def hints_at_time(header: str) -> bool:
    """Such as report_date or Nth week, but also day_rate."""
    words = f"{_TIME_WORDS}|dt|ds|data|yyyymm(?:dd)?"
    return (
        names_time(header) or _has(words, header) or re.fullmatch(r".*date|t", header_key(header)) is not None
    )


def speaks_of_weeks(header: str) -> bool:
    return re.search(_WEEK_WORDS, header.casefold()) is not None


def speaks_of_weeks_or_months(header: str) -> bool:
    return _has(f"{_WEEK_WORDS}|{_MONTH_WORDS}", header)


def ends_periods(header: str) -> bool:
    """Such as week_ending, under which a date is its period's last day."""
    return _has(f"{_ENDING}|stop|until|to|through|bis|ende|fin", header)


def starts_periods(header: str) -> bool:
    return _has(_START_WORDS, header)
