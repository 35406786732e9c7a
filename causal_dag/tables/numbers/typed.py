"""An option's number as people type it: 2,000,000, $2.5m, 250k or 20%."""

import re
from contextlib import suppress
from typing import Any

from causal_dag.core.options.kinds import Number
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.tables.numbers.spellings import parse_number

_MULTIPLES = {
    **dict.fromkeys(["k", "thousand"], 1e3),
    **dict.fromkeys(["m", "mm", "mn", "mio", "million"], 1e6),
    **dict.fromkeys(["b", "bn", "billion"], 1e9),
}
_MULTIPLE = re.compile(rf"(?<=\d)\s*({'|'.join(_MULTIPLES)})\b", re.IGNORECASE)


def multiple_in(text: str) -> float:
    """What a word such as k or million makes of the digits before it."""
    found = _MULTIPLE.search(text)
    return _MULTIPLES[found[1].lower()] if found else 1.0


def typed_number(name: str, value: object) -> tuple[float, bool] | None:
    """The number, and whether it is a percentage, which comes as a share. None if it is no number.

    A comma before three digits parts thousands, as in all that this package prints. A point there is refused.
    """
    if not isinstance(value, str):
        with suppress(ValueError):
            return float(str(value)), False
        return None
    multiple = multiple_in(value)
    number = parse_number(_MULTIPLE.sub("", value, count=1).strip().replace("_", " "))
    if number is None or number.is_bound or (number.percent and multiple > 1):
        return None
    readings = [each for each in (number.with_point, number.with_comma) if each is not None]
    if abs(readings[-1]) > abs(readings[0]) and multiple == 1 and not number.percent:
        raise OptionError(
            f"'{value}' under {flag(name)} could be {readings[0]:g} or {readings[1]:.0f}.",
            "Write it as one of those, or with a fourth decimal.",
        )
    return multiple * readings[0], number.percent


class Money(Number):
    metavar = "AMOUNT"

    def parse(self, name: str, value: Any) -> float:
        typed = typed_number(name, value)
        return super().parse(name, value if typed is None or typed[1] else typed[0])


class Share(Number):
    """As 0.2 or as 20%."""

    def parse(self, name: str, value: Any) -> float:
        is_percent = isinstance(value, str) and "%" in value
        typed = typed_number(name, value) if is_percent else None
        return super().parse(name, value if typed is None else typed[0])
