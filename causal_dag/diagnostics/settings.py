"""What a user may say about a diagnosis, beyond the options of the estimate."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from causal_dag.diagnostics.gaps import NORMAL_QUANTILE
from causal_dag.diagnostics.lift_test import Lift
from causal_dag.errors import OptionError

Numbers = float | str | Iterable[float | str]
"""A number, a comma-separated list or a collection."""

_MOST_FAKES = 100_000


@dataclass(frozen=True)
class Settings:
    negative_controls: tuple[str, ...]
    benchmarks: tuple[str, ...]
    multiples: tuple[tuple[float, float], ...]  # For the treatment, and for the outcome.
    noisy_control: str | None
    reliability: float | None
    lift: Lift | None
    fakes: int | None
    seed: int

    def __post_init__(self) -> None:
        if self.reliability is not None and not 0 < self.reliability <= 1:
            raise OptionError(f"--reliability is {self.reliability:g}, but must be above 0 and at most 1.")
        if self.reliability is not None and self.noisy_control is None:
            raise OptionError("--reliability belongs to one control.", "Name it with --noisy-control.")
        if self.fakes is not None and not (isinstance(self.fakes, int) and 0 <= self.fakes <= _MOST_FAKES):
            raise OptionError(
                f"--fakes is '{self.fakes}', but must be a whole number from 0 to {_MOST_FAKES:,}."
            )
        if not (hasattr(self.seed, "__index__") and self.seed >= 0):
            raise OptionError(f"--seed is '{self.seed}', but must be a whole number, 0 or more.")


def read_multiples(of_treatment: Numbers, of_outcome: Numbers | None) -> tuple[tuple[float, float], ...]:
    kd = _numbers("--multiples", of_treatment)
    ky = kd if of_outcome is None else _numbers("--outcome-multiples", of_outcome)
    if len(kd) != len(ky) or min(*kd, *ky) < 0:
        raise OptionError(
            "--multiples must be 0 or more, with as many --outcome-multiples if those are given.",
            "Write them like 1,2,3.",
        )
    return tuple(zip(kd, ky, strict=True))


def read_lift(value: float | None, std_error: float | None, interval: Numbers | None) -> Lift | None:
    if value is None and std_error is None and interval is None:
        return None
    if (std_error is None) == (interval is None) or (value is None and interval is None):
        raise OptionError(
            "A lift test needs its result and one measure of its precision.",
            "Give --lift with --lift-se, or --lift-interval LOW,HIGH.",
        )
    centre = read_number("--lift", value)
    if interval is None:
        noise = read_number("--lift-se", std_error)
        assert centre is not None and noise is not None
        if noise < 0:
            raise OptionError(f"--lift-se is {noise:g}, but must be 0 or more.")
        return Lift(centre, noise)
    ends = _numbers("--lift-interval", interval)
    centre = sum(ends) / 2 if centre is None else centre
    if len(ends) != 2 or not ends[0] <= centre <= ends[1]:
        raise OptionError("--lift-interval must be LOW,HIGH: a 95% interval that holds any --lift given.")
    return Lift(centre, (ends[1] - ends[0]) / (2 * NORMAL_QUANTILE))


def read_number(flag: str, given: float | None) -> float | None:
    if given is None:
        return None
    first, *others = _numbers(flag, given)
    if others:
        raise OptionError(f"{flag} takes one number, but got '{given}'.")
    return first


def _numbers(flag: str, given: Numbers) -> list[float]:
    items = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    try:
        values = [float(item) for item in items]
    except (TypeError, ValueError):
        values = []
    if not (values and all(map(math.isfinite, values))):
        raise OptionError(f"Cannot read {flag} '{given}' as finite numbers.")
    return values
