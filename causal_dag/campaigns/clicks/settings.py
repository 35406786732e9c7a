"""What a click model is told once, and keeps for life."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from causal_dag.errors import OptionError
from causal_dag.tables.headers import header_key

Names = str | Iterable[str]
_BITS = range(4, 31)


@dataclass(frozen=True)
class Settings:
    """Each is a flag of `clicks`. With no ``features``, they are yet to be chosen from the log."""

    label: str
    features: tuple[str, ...] = ()
    crosses: tuple[tuple[str, ...], ...] = ()
    time: str | None = None
    alpha: float = 0.1
    beta: float = 1.0
    l1: float = 1.0
    l2: float = 1.0
    bits: int = 22
    keep_negatives: float = 1.0

    def __post_init__(self) -> None:
        for name, expected, holds in (
            ("alpha", "above 0", lambda value: value > 0),
            ("beta", "0 or more", lambda value: value >= 0),
            ("l1", "0 or more", lambda value: value >= 0),
            ("l2", "0 or more", lambda value: value >= 0),
            ("keep_negatives", "above 0 and at most 1", lambda value: 0 < value <= 1),
        ):
            value = getattr(self, name)
            if not (isinstance(value, Real) and math.isfinite(value) and holds(value)):  # type: ignore[no-untyped-call]
                raise OptionError(f"{_flag(name)} must be a number {expected}, not {value!r}.")
            object.__setattr__(self, name, float(value))
        bits: object = self.bits
        if not isinstance(bits, Integral) or int(bits) not in _BITS:
            raise OptionError(f"--bits must be a whole number from {_BITS[0]} to {_BITS[-1]}, not {bits!r}.")
        object.__setattr__(self, "bits", int(bits))
        if header_key(self.label) in map(header_key, self.inputs):
            raise OptionError(f"'{self.label}' is the label, so it cannot be a feature.", "Take it out.")

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that a prediction needs."""
        return names([*self.features, *(name for cross in self.crosses for name in cross)])

    def require_same(self, given: dict[str, Any]) -> None:
        """A weight means nothing under other settings than it was learnt with."""
        changed = replace(self, **given)
        for name in given:
            if _comparable(getattr(changed, name)) != _comparable(saved := getattr(self, name)):
                had = f"{_flag(name)} {_typed(saved)}" if saved not in (None, ()) else f"no {_flag(name)}"
                raise OptionError(
                    f"The saved model was learnt with {had}, and cannot go on with {_typed(given[name])}.",
                    f"Leave out {_flag(name)}, or start a new model.",
                )


def names(given: Names | None) -> tuple[str, ...]:
    """Column names, each once and in one order. Commas separate names, except in a list in Python."""
    items = given.split(",") if isinstance(given, str) else () if given is None else given
    found = {header_key(name): name for item in items if (name := str(item).strip())}
    return tuple(found[key] for key in sorted(found))


def crosses(given: Iterable[Names]) -> tuple[tuple[str, ...], ...]:
    """From ``"a:b,a:c"``, ``["a:b"]`` or ``[("a", "b")]``."""
    found = {}
    for item in filter(None, given.split(",") if isinstance(given, str) else given):
        cross = names(item.split(":") if isinstance(item, str) else item)
        if len(cross) < 2:
            raise OptionError(f"The cross '{item}' needs two or more columns.", "Write publisher:device.")
        found[_comparable(cross)] = cross
    return tuple(found[key] for key in sorted(found))


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _comparable(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_comparable, value))
    return header_key(value) if isinstance(value, str) else value


def _typed(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(":".join(item) if isinstance(item, tuple) else item for item in value)
    return f"{value:g}" if isinstance(value, float) else str(value)
