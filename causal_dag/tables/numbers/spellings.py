"""What one cell of text means as a number, under each decimal convention."""

import re
from typing import NamedTuple

_CURRENCY = (
    r"(?:[A-Z]{0,3}[$¢£¥\u20a0-\u20c0฿￥円元]|USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF"
    r"|RON|INR|BRL|MXN|ARS|CLP|COP|ZAR|SGD|HKD|TWD|KRW|IDR|MYR|THB|PHP|VND|TRY|RUB|AED|SAR|ILS"
    r"|NGN|KES|EGP|UAH|PKR|BDT|QAR|KWD|PEN|BGN|ISK|TL|lei|S/|kr\.?|Fr\.|Rs\.?|Rp|zł|Kč|Ft)"
)
_MARK = rf"(?:[-+()%\s]|{_CURRENCY})"
_NUMBER = re.compile(rf"({_MARK}{{0,12}})([0-9.,](?:[0-9.,' ]*[0-9.])?)([eE][-+]?[0-9]+)?({_MARK}{{0,12}})")
_PLAIN = re.compile(r"[-+]?([0-9]+)(?:\.([0-9]*))?(?:[eE][-+]?[0-9]+)?")
_SIGNS = {"#": 1.0, "+#": 1.0, "-#": -1.0, "#-": -1.0, "(#)": -1.0}  # The digits stand at #.
_TO_ASCII = str.maketrans(
    "−–‒－\u00a0\u2009\u202f\u2007’ʼ０１２３４５６７８９．，％",
    "----    ''0123456789.,%",
    "\u200b\u200e\u200f",
)


def _digits_pattern(decimal: str, group: str) -> re.Pattern[str]:
    western = rf"[1-9]\d{{0,2}}([{group}' ])\d{{3}}(?:\1\d{{3}})*"
    indian = rf"[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return re.compile(rf"(?:\d+|{western}|{indian})(?:[{decimal}]\d*)?|[{decimal}]\d+")


_CONVENTIONS = [
    (_digits_pattern(".", ","), str.maketrans("", "", ",' ")),
    (_digits_pattern(",", "."), str.maketrans(",", ".", ".' ")),
]

_ERROR_CELL = re.compile(r"#(?:N/A|NV|N/D|[^\W\d_][\w/]*[!?]|[¡¿]\S+|#+)|Err:\d+")
_PLACEHOLDER = re.compile(
    rf"(?i:n\.?/?a\.?|<na>|nat|null|\\N|none|nil|missing|[-+]?(?:nan|inf|infinity|∞|[\d.]+e\+?\d{{3,}}))|[.?]?"
    rf"|{_CURRENCY}?\s*[-–—]+\s*{_CURRENCY}?"
)
_NUMBER_WITH_WORD = re.compile(rf"(?:\W|{_CURRENCY}){{0,4}}\d[\d.,' ]*\D{{0,12}}")

TRUTH_VALUES = {
    **dict.fromkeys(["true", "yes", "y", "wahr", "vrai", "verdadero", "ja", "oui", "sí"], 1.0),
    **dict.fromkeys(["false", "no", "n", "falsch", "faux", "falso", "nein", "non"], 0.0),
}


class Number(NamedTuple):
    """A cell's value with a decimal point and with a decimal comma; None where it cannot be that."""

    with_point: float | None
    with_comma: float | None
    percent: bool = False
    currency: str = ""
    is_bound: bool = False  # The cell says that the value is under this, as in <1.


def parse_number(text: str) -> Number | None:
    if (plain := _PLAIN.fullmatch(text)) and len(plain[2] or "") != 3:
        return Number(float(text), float(text) if plain[2] is None else None)
    if text.startswith("<") and (bound := parse_number(text[1:].lstrip("< "))):
        return bound._replace(is_bound=True)
    if text.startswith('="'):  # How some exports keep a spreadsheet from reformatting a cell.
        text = text[2:].removesuffix('"')
    match = _NUMBER.fullmatch(text.translate(_TO_ASCII).removeprefix("'"))
    if not match:
        return None
    before, digits, exponent, after = match.groups("")
    marks = f"{before}#{after}"
    currencies = re.findall(_CURRENCY, marks)
    if len(currencies) == 2 and "$" in currencies:  # As in $5 CAD.
        currencies.remove("$")
    signs = re.sub(rf"{_CURRENCY}|[\s%]", "", marks)
    sign = _SIGNS.get(signs)
    if sign is None or len(currencies) + marks.count("%") > 1:
        return None
    percent = "%" in marks
    if exponent and percent:
        return None
    # As an exponent, a percentage is exactly the number that its fraction would have been read as.
    scale = "e-2" if percent else exponent
    point, comma = (
        sign * float(digits.translate(table) + scale) if pattern.fullmatch(digits) else None
        for pattern, table in _CONVENTIONS
    )
    if exponent and point is not None and comma is not None and point != comma:
        point, comma = (None, comma) if "," in digits else (point, None)  # A mantissa is never grouped.
    return None if point is None and comma is None else Number(point, comma, percent, "".join(currencies))


def is_error_cell(text: str) -> bool:
    return _ERROR_CELL.fullmatch(text) is not None


def stands_for_nothing(text: str) -> bool:
    """Whether, among numbers or dates, this is a way of writing that there is no value."""
    return _PLACEHOLDER.fullmatch(text) is not None or is_error_cell(text)


def looks_numeric(text: str) -> bool:
    """Also true of what cannot be read, such as 1.2k or >10, but is plainly no label."""
    return _NUMBER_WITH_WORD.fullmatch(text) is not None or parse_number(text) is not None
