"""What one cell of text means as a date, under each order of day, month and year."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

UNIX_SECONDS = (6e8, 4e9)  # Numbers that pass for seconds since 1970: 1989 to 2096.
ORDERS = ("dmy", "mdy", "ymd")

# English, German, French, Spanish, Portuguese, Italian and Dutch, without accents.
_MONTH_NAMES = (
    "january januar janner janvier enero janeiro gennaio januari",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, len(name))
    if name[:length] != "jui"  # Both juin and juillet.
}
_FILLER = re.compile(
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|st|nd|rd|th|er|of|de|at|m|w|c|e|wc"
    r"|week|ending|starting|commencing|r|[年月日년월일]"
    r"|mo|di|mi|do|fr|sa|so|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch"
    r"|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|lunes|martes|miercoles|jueves|viernes|sabado|domingo"
)
_CLOCK = re.compile(
    r"(?:t|,?\s+|(?<=\d{4}):)(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)?\s*(?:([ap])\.?m\.?)?"
    r"\s*(z|utc|gmt|[ecmp][sd]?t|ces?t|bst|ist|jst|ae[sd]t)?\s*(?:([-+])(\d\d):?(\d\d)?)?(?: \([a-z ]+\))?$"
)
_YEAR = r"(?:fy\W?)?(?P<year>\d{4}|\d\d)"
_WEEK = r"(?:w|wk|cw|kw|week)\W?(?P<week>\d\d?)"
_QUARTER = r"(?:q|qtr)\W?(?P<quarter>[1-4])"
_NAMED_PERIODS = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}\W*{_WEEK}(?:-(?P<weekday>[1-7]))?",
        rf"{_WEEK}\W+(?:of )?{_YEAR}",
        rf"{_YEAR}\W*{_QUARTER}",
        rf"{_QUARTER}\W*{_YEAR}",
    )
]
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_RANGE = re.compile(
    r"\s+(?:-|–|to|bis)\s+|\s*[~—]\s*|(?<=\d{4}-\d\d-\d\d)[/–]|(?<=[./]\d{4})[-–](?=\d\d?[./])"
    r"|(?<=\d{8})[-–](?=\d{8})|(?<=\d)[-–](?=[^\W\d]{3,}\.? \d\d?,)"  # The last as in Jan 3-Jan 9, 2022.
)
# What says again, or says how, a week is dated: "1 w/e 01/09/22", "WE 01/09/22", "W2 (2022-01-09)".
_WEEK_BEFORE_A_DATE = re.compile(r"^(?:\d\d? ?w/e|we\b|(?:w|wk|week) ?\d\d?(?= ?\())\W*(?=.*\d\D+\d+\D+\d)")
_PACKED_DAY = re.compile(r"^((?:19|20)\d\d)(\d\d)(\d\d)$")
_YEAR_AND_NUMBER = [
    re.compile(r"(?P<year>(?:19|20)\d\d)(?:[-/_ |]|\.(?=\d\d)(?!00))(?P<part>\d\d?)"),
    re.compile(r"(?i)fy ?(?P<year>(?:20)?\d\d)\W*(?:p|m|period ?)(?P<part>0?\d|1[0-2])"),
    re.compile(r"(?P<part>\d\d?)[-/.](?P<year>(?:19|20)\d\d)"),
]
_DAY_OF_A_MONTH = re.compile(r"\d\d?\W*[^\W\d]+\.?|[^\W\d]+\W*\d\d?")


class Moment(NamedTuple):
    local: datetime
    offset: timedelta | None = None  # From UTC, where the cell gives one.
    last_day: datetime | None = None  # Where the cell is a range.


def parse_date(text: str) -> Mapping[str, Moment]:
    """The moment under each order that fits. A spelling that allows no doubt fits all of them."""
    if len(text) > 80:
        return {}
    if _ISO_DAY.fullmatch(text):
        day = _day(*text.split("-"))
        return dict.fromkeys(ORDERS, Moment(day)) if day else {}
    text = unicodedata.normalize("NFKD", text.casefold())
    text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", text))
    text, *ends = _RANGE.split(_WEEK_BEFORE_A_DATE.sub("", text))  # A range stands for its first day.
    if not ends:
        return _parse_moment(text)
    text, end = (_PACKED_DAY.sub(r"\1-\2-\3", part) for part in (text, ends[0]))
    last = _parse_moment(end)
    if _DAY_OF_A_MONTH.fullmatch(text) and len(re.findall(r"\d+", end)) == 2:
        start = _start_before(text, end)
        return (
            dict.fromkeys(ORDERS, Moment(start, None, last["mdy"].local if "mdy" in last else None))
            if start
            else {}
        )
    return {
        order: first._replace(last_day=last[order].local) if order in last else first
        for order, first in _parse_moment(text).items()
    }


def _parse_moment(text: str) -> Mapping[str, Moment]:
    time_of_day = timedelta(0)
    offset = None
    if clock := _CLOCK.search(text):
        hour, minute, second, fraction, half, zone, sign, zone_hours, zone_minutes = clock.groups("0")
        hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half == "p")
        if hours > 23 or int(minute) > 59:
            return {}
        seconds = int(second) + float(fraction.replace(",", "."))
        time_of_day = timedelta(hours=hours, minutes=int(minute), seconds=seconds)
        if sign != "0" or zone in ("z", "utc", "gmt"):
            offset = timedelta(hours=int(zone_hours), minutes=int(zone_minutes)) * (-1 if sign == "-" else 1)
        text = text[: clock.start()]
    return {order: Moment(day + time_of_day, offset) for order, day in _parse_day(text).items()}


def year_and_part(text: str) -> int | None:
    """202407 for 2024-07 or 07/2024, which may be a month or a week, and for 2024-W07 or FY24 W07."""
    for pattern in _YEAR_AND_NUMBER:
        if match := pattern.fullmatch(text):
            return 100 * _full_year(match["year"]) + int(match["part"])
    if names_a_week(text):
        parts = _named_parts(text.strip().casefold())
        return 100 * _full_year(parts["year"]) + int(parts["week"])
    return None


def months_named(text: str) -> int:
    """How many months a date such as 2023, 2023Q1 or March 2023 spans. 0 for a week, a day or a time."""
    text = text.strip().casefold()
    if re.fullmatch(r"(?:fy\W?)?\d{4}|fy\W?\d\d", text):
        return 12
    if period := _named_parts(text):
        return 3 if "quarter" in period else 0
    digits = re.findall(r"[0-9]+", text)
    if len(digits) == 1:
        return int(len(text) == 6 or not text.isdigit())
    return int(len(digits) == 2 and not re.search(r"[^\W\d_年月년월m]", text))


def names_a_week(text: str) -> bool:
    period = _named_parts(text.strip().casefold())
    return "week" in period and not period.get("weekday")


def _named_parts(text: str) -> Mapping[str, str]:
    matches = (pattern.fullmatch(text) for pattern in _NAMED_PERIODS)
    return next((match.groupdict() for match in matches if match), {})


def _start_before(start: str, end: str) -> datetime | None:
    """The first day of "Dec 30 - Jan 5, 2025", where only the last has a year."""
    year = re.findall(r"\d+", end)[-1]
    first, last = (_parse_day(day).get("mdy") for day in (f"{start} {year}", end))
    if first and last and first > last:
        return _parse_day(f"{start} {first.year - 1}").get("mdy")
    return first


@lru_cache(maxsize=1024)
def _parse_day(text: str) -> Mapping[str, datetime]:
    if parts := _named_parts(text):
        return _in_any_order(_named_period(parts))
    digits = re.findall(r"[0-9]+", text)
    words = [word for word in re.findall(r"[^\W\d_]+", text) if not _FILLER.fullmatch(word)]
    if len(words) > 1 or (words and words[0] not in _MONTHS):
        return {}
    if words:
        return _with_month_name(str(_MONTHS[words[0]]), digits)
    if len(digits) == 2:
        year, month = sorted(digits, key=len, reverse=True)
        return _in_any_order(_day(year, month, "1") if re.fullmatch(r"(?:19|20)\d\d", year) else None)
    if len(digits) != 3:
        return {}
    first, second, third = digits
    if len(first) == 4:
        return _in_any_order(_day(first, second, third))
    return _valid(dmy=_day(third, second, first), mdy=_day(third, first, second), ymd=_day(*digits))


def _with_month_name(month: str, digits: list[str]) -> Mapping[str, datetime]:
    if len(digits) == 1:
        return _in_any_order(_day(digits[0], month, "1"))
    if len(digits) != 2:
        return {}
    first, second = digits
    year_last = _day(second, month, first)
    if len(first) == 4 or len(second) == 4:
        return _in_any_order(year_last or _day(first, month, second))
    return _valid(dmy=year_last, mdy=year_last, ymd=_day(first, month, second))


def _named_period(parts: Mapping[str, str]) -> datetime | None:
    if "quarter" in parts:
        return _day(parts["year"], str(3 * int(parts["quarter"]) - 2), "1")
    new_year = _day(parts["year"], "1", "1")
    return new_year and iso_week(new_year.year, int(parts["week"]), int(parts.get("weekday") or 1))


def month_number(name: str) -> int:
    """1 to 12, or 0 for what names no month."""
    moment = None if re.search(r"\d", name) else parse_date(f"{name} 2000").get("dmy")
    return moment.local.month if moment else 0


def iso_week(year: int, week: int, weekday: int = 1) -> datetime | None:
    try:
        return datetime.fromisocalendar(year, week, weekday)
    except ValueError:
        return None


def _day(year: str, month: str, day: str) -> datetime | None:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    try:
        return datetime(_full_year(year), int(month), int(day))
    except ValueError:
        return None


def _full_year(year: str) -> int:
    return int(year) + (0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000)  # As strptime does.


def _in_any_order(day: datetime | None) -> Mapping[str, datetime]:
    return dict.fromkeys(ORDERS, day) if day else {}


def _valid(**days: datetime | None) -> Mapping[str, datetime]:
    return {order: day for order, day in days.items() if day}
