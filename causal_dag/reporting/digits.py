"""The one rule for an estimate's digits: no more than its interval supports.

The margin, which is half the interval's width, keeps two significant digits. The estimate and the ends are
rounded to the same place, so 2.0402 from 1.3314 to 2.7490 reads as 2.04 (1.33 to 2.75). The JSON and the
results themselves keep every digit.
"""

import math
from typing import Protocol

from causal_dag.core.words import number

_MARGIN_DIGITS = 2
_MOST_DIGITS = 6  # An exact fit has a margin of rounding error alone.
_MOST_DECIMALS = 8  # Past these, an exponent is easier to read.
_LARGEST_PLAIN = 1e15


class HasInterval(Protocol):
    @property
    def value(self) -> float: ...
    @property
    def interval(self) -> tuple[float, float]: ...


class Rounded:
    """An estimate and its interval as text."""

    def __init__(self, value: float, interval: tuple[float, float]) -> None:
        self._decimals = _supported_decimals(value, *interval)
        self.value = self.like(value)
        self.low = self.end(interval[0])
        self.high = self.end(interval[1])
        self.span = f"{self.low} to {self.high}"

    def __str__(self) -> str:
        return f"{self.value} ({self.span})"

    @property
    def cells(self) -> tuple[str, str, str]:
        return self.value, self.low, self.high

    def like(self, other: float) -> str:
        """Another figure on the same scale, to the same place."""
        if self._decimals is None or not math.isfinite(other):
            return number(other)
        kept = round(float(other), self._decimals)
        if self._decimals > _MOST_DECIMALS or abs(kept) >= _LARGEST_PLAIN:
            return f"{kept:z.{_MOST_DIGITS}g}"
        return f"{kept:z,.{max(self._decimals, 0)}f}"

    def end(self, end: float) -> str:
        """An interval's end never rounds to zero, since its sign says whether there may be no effect."""
        if self._decimals is not None and end and round(float(end), self._decimals) == 0:
            return significant(end, 1)
        return self.like(end)


def rounded(estimate: HasInterval) -> Rounded:
    return Rounded(estimate.value, estimate.interval)


def rounded_by_error(value: float, std_error: float) -> Rounded:
    """For an estimate that is given without an interval: two standard errors are its margin."""
    return Rounded(value, (value - 2 * std_error, value + 2 * std_error))


def significant(value: float, digits: int) -> str:
    """For a figure with no interval. Whole digits are rounded too, as in 1,250,000."""
    return number(float(f"{value:.{digits}g}"), digits)


def std_error_text(std_error: float) -> str:
    return significant(std_error, _MARGIN_DIGITS)


def _supported_decimals(value: float, low: float, high: float) -> int | None:
    """Negative for tens and beyond. None where the interval is unbounded, unknown or a single point."""
    margin = (high - low) / 2
    if not 0 < margin < math.inf:
        return None
    if low < value < high:
        # The long tail of a skewed interval must not round away its short side.
        margin = min(margin, max(2 * min(value - low, high - value), margin / 100))
    supported = _place(margin, _MARGIN_DIGITS)
    return min(supported, max(_place(max(abs(low), abs(high)), _MOST_DIGITS), 0))


def _place(size: float, digits: int) -> int:
    """The decimal place of the last of so many significant digits."""
    exponent = int(f"{size:.{digits - 1}e}".partition("e")[2])
    return digits - 1 - exponent
