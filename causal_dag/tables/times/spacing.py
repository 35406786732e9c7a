"""Find the step of a set of dates or counters, and number the periods."""

from dataclasses import dataclass

import numpy as np

from causal_dag.tables.cells import DAY, Array

_HOUR = DAY // 24
_UNITS = {"week": 7 * DAY, "day": DAY, "hour": _HOUR, "minute": _HOUR // 60, "second": _HOUR // 3600}
_MONTH_UNITS = {"year": 12, "quarter": 3, "month": 1}
_MEAN_MONTH = 30.436875 * DAY
# How far from a whole step a date may fall: a 9-day week at the turn of a year, or a 5-week fiscal month.
_SLACK = 0.3
# Judgements: a day or an hour is a closed one if it has under this share of the rows of the commonest,
_RARELY_OPEN = 0.25
# and a table follows such a timetable if this share of its rows do.
_FOLLOWS_A_TIMETABLE = 0.8


@dataclass(frozen=True)
class Spacing:
    name: str
    periods: Array  # For each distinct time, whole steps since the first.
    # The share of neighbouring times that are one step apart.
    regularity: float
    rounded: bool = False
    # The first time that is no whole number of steps after the one before. If set, `periods` is void.
    first_uneven: int | None = None
    has_closed_times: bool = False  # Days of the week, or times of day, that are no periods.

    @property
    def is_even(self) -> bool:
        return self.first_uneven is None and self.regularity >= 0.5


def one_step(spacing: str) -> str:
    """The name of a spacing as a length of time: "one week", or "2 weeks"."""
    return f"one {spacing}" if spacing[0].isalpha() else spacing


def find_spacing(times: Array) -> Spacing:
    """``times`` are sorted and distinct."""
    if len(times) < 2:
        return Spacing("period", np.zeros(len(times), np.int64), 1.0)
    if times.dtype.kind != "M":
        return _in_whole_steps(times, {"period": 1})
    ticks = times.view(np.int64)
    if ticks[1] - ticks[0] >= 28 * DAY and (months := _as_months(times)) is not None:
        return _in_whole_steps(months, _MONTH_UNITS)
    exact = _in_whole_steps(ticks, _UNITS)
    if exact.regularity == 1:
        return exact
    best = exact
    if exact.first_uneven is not None:
        nearest = _in_nearest_steps(ticks)
        best = nearest if nearest.first_uneven is None or nearest.regularity > exact.regularity else exact
    timetable = _in_open_steps(ticks)
    return timetable if timetable and timetable.regularity > best.regularity else best


def _as_months(times: Array) -> Array | None:
    """Month numbers, if each date is on one day of its month, or as near to it as the month allows."""
    days = times.astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    day_of_month = (days - months).view(np.int64)
    last_day = (days + np.timedelta64(1, "D")).astype("datetime64[M]") != months
    monthly = (last_day | (day_of_month == day_of_month.max())).all() and (months[1:] > months[:-1]).all()
    return months.view(np.int64) if monthly else None


def _name(step: int, units: dict[str, int]) -> str:
    for unit, size in units.items():
        if step % size == 0:
            return unit if step == size else f"{step // size:,} {unit}s"
    return f"{step / 1e6:g} seconds"


def _typical(jumps: Array) -> int:
    middle = (len(jumps) - 1) // 2
    return int(np.partition(jumps, middle)[middle])


def _in_whole_steps(ticks: Array, units: dict[str, int]) -> Spacing:
    jumps = ticks[1:] - ticks[:-1]
    step = int(jumps.min())
    if step == jumps.max():
        return Spacing(_name(step, units), np.arange(len(ticks)), 1.0)
    # One stray date must not turn a weekly series into a daily one that is nearly all gaps.
    if np.mean(jumps == step) < 0.2 and (typical := _typical(jumps)) > 3 * step:
        step = typical
    off_step = jumps % step != 0
    first_uneven = int(off_step.argmax()) + 1 if off_step.any() else None
    return Spacing(
        _name(step, units),
        (ticks - ticks[0]) // step,
        float(np.mean(jumps == step)),
        first_uneven=first_uneven,
    )


def _in_nearest_steps(ticks: Array) -> Spacing:
    jumps = np.diff(ticks)
    typical = _typical(jumps)
    known = {"day": DAY, "week": 7 * DAY} | {name: size * _MEAN_MONTH for name, size in _MONTH_UNITS.items()}
    name, step = min(known.items(), key=lambda unit: abs(typical / unit[1] - 1))
    if abs(typical / step - 1) > 0.1:
        name = _name(typical, _UNITS)
        step = typical
    steps = np.rint(jumps / step)
    error = np.abs(jumps - steps * step)
    off_step = (steps == 0) | (error > _SLACK * step)
    return Spacing(
        name,
        np.concatenate([[0], steps.cumsum()]).astype(np.int64),
        float(np.mean((steps == 1) & ~off_step)),
        rounded=bool(error.max() > _HOUR),  # An hour is only daylight saving.
        first_uneven=int(off_step.argmax()) + 1 if off_step.any() else None,
    )


def _in_open_steps(ticks: Array) -> Spacing | None:
    """Count only the days of the week, or the times of day, that the table usually has."""
    step = int(np.gcd.reduce(np.diff(ticks)))
    cycle = next((span for span in (7 * DAY, DAY) if step < span < (ticks[-1] - ticks[0]) / 2), 0)
    if not cycle or DAY % step or step < _UNITS["minute"]:
        return None
    cycles, slots = np.divmod(ticks // step, cycle // step)
    seen = np.bincount(slots, minlength=cycle // step)
    is_open = seen > _RARELY_OPEN * seen.max()
    if is_open.all() or is_open.sum() < 2:
        return None
    open_before = cycles * is_open.sum() + (is_open.cumsum() - is_open)[slots]
    missed = np.diff(open_before) - is_open[slots[:-1]]
    if (regularity := float(np.mean(missed == 0))) < _FOLLOWS_A_TIMETABLE:
        return None
    name = _name(step, _UNITS)
    periods = np.concatenate([[0], (1 + missed).cumsum()])
    return Spacing(
        f"open {name}" if name in _UNITS else f"{name} while open", periods, regularity, has_closed_times=True
    )
